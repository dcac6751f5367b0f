//! The interface of the vendor's `libcgdrv.so`, so that this library can stand in for it.
#![allow(non_snake_case, reason = "the names are the vendor's")]

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use super::{bytes, c_string, free, guarded, misuse};
use crate::driver::{Compiled, Compiler, Input};
use crate::frontend::glsl::{GlslSource, Glslang};
use crate::frontend::read::is_spirv;
use crate::model::diagnostic::{Diagnostic, Error, Severity};
use crate::model::interface::Stage;
use crate::model::options::Options;

/// The `language` of GLSL ES 1.00.
pub const CGDRV_GLSL_ES: c_int = 1;
/// The `stage` of a vertex shader.
pub const CGDRV_VERTEX: c_int = 1;
/// The `stage` of a fragment shader.
pub const CGDRV_FRAGMENT: c_int = 2;

/// The results of the last compile, which last until the next, `CgDrv_CleanUp` or `CgDrv_Delete`.
/// On a 32-bit target the layout is that of the vendor's library.
#[repr(C)]
pub struct CgDrv {
    /// Always 0.
    pub unknown0: u32,
    /// The first error, or null.
    pub error: *const c_char,
    /// The other errors and warnings, then "N lines, M errors.".
    pub log: *const c_char,
    /// The bytes of `stream`.
    pub stream_size: u32,
    /// A `.stream` that has only its header and its code, or null.
    pub stream: *mut c_void,
    /// Always 0.
    pub unknown20: u32,
    /// The `.cgbin`, or null.
    pub binary: *mut c_void,
    /// The bytes of `binary`.
    pub binary_size: u32,
    /// Not used.
    pub reserved: [u32; 12],
}

#[cfg(target_pointer_width = "32")]
const _: () = {
    use std::mem::offset_of;
    assert!(offset_of!(CgDrv, error) == 4 && offset_of!(CgDrv, log) == 8);
    assert!(offset_of!(CgDrv, stream_size) == 12 && offset_of!(CgDrv, stream) == 16);
    assert!(offset_of!(CgDrv, binary) == 24 && offset_of!(CgDrv, binary_size) == 28);
    assert!(size_of::<CgDrv>() == 80);
};

/// What a `CgDrv` pointer really points to: the public part first, then the buffers that it points into.
#[repr(C)]
struct Context {
    public: CgDrv,
    _buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    error: Option<CString>,
    log: Option<CString>,
    /// Words, since callers read both through pointers to words.
    stream: Vec<u32>,
    binary: Vec<u32>,
}

impl Context {
    fn new(mut buffers: Buffers) -> Self {
        let string = |text: &Option<CString>| text.as_ref().map_or(ptr::null(), |text| text.as_ptr());
        let start =
            |words: &mut Vec<u32>| if words.is_empty() { ptr::null_mut() } else { words.as_mut_ptr().cast() };
        let public = CgDrv {
            unknown0: 0,
            error: string(&buffers.error),
            log: string(&buffers.log),
            stream_size: 4 * buffers.stream.len() as u32,
            stream: start(&mut buffers.stream),
            unknown20: 0,
            binary_size: 4 * buffers.binary.len() as u32,
            binary: start(&mut buffers.binary),
            reserved: [0; 12],
        };
        Context { public, _buffers: buffers }
    }
}

impl Buffers {
    /// `outcome` has the `.cgbin` and the `.stream`.
    fn new(outcome: Result<Compiled<[Vec<u8>; 2]>, Error>, lines: usize) -> Self {
        let ([binary, stream], mut diagnostics) = match outcome {
            Ok(compiled) => (compiled.output, compiled.warnings),
            Err(error) => (Default::default(), error.into_diagnostics()),
        };
        let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
        let errors = diagnostics.iter().filter(|diagnostic| is_error(diagnostic)).count();
        let first = diagnostics.iter().position(is_error).map(|first| diagnostics.remove(first));
        let others: String = diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect();
        let words = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        Buffers {
            error: first.map(|error| c_string(&format!("{error}\n"))),
            log: Some(c_string(&format!("{others}{lines} lines, {errors} errors.\n"))),
            stream: words(&stream),
            binary: words(&binary),
        }
    }
}

fn compile(language: c_int, stage: c_int, source: &[u8]) -> Result<Compiled<[Vec<u8>; 2]>, Error> {
    const NAME: &str = "<source>";
    let stage = match stage {
        CGDRV_VERTEX => Stage::Vertex,
        CGDRV_FRAGMENT => Stage::Fragment,
        _ => return Err(misuse(format!("the stage must be 1 for vertex or 2 for fragment, not {stage}"))),
    };
    let translated;
    let spirv = if is_spirv(source) {
        source
    } else if language == CGDRV_GLSL_ES {
        // Some callers count the string's terminator.
        let text = String::from_utf8_lossy(source);
        translated = Glslang::default().compile(GlslSource::new(stage, NAME, text.trim_end_matches('\0')))?;
        &translated
    } else {
        return Err(misuse(format!(
            "the source is not SPIR-V, so the language must be 1 for GLSL ES, not {language}"
        )));
    };
    let options = Options { pragmas: true, whole_uniforms: true, ..Options::default() };
    let Compiled { output: program, mut warnings } =
        Compiler::new().compile(&[Input::new(NAME, spirv).for_stage(stage)], &options)?;
    let binary = program.to_cgbin(&options).map_err(|error| error.in_module(NAME))?;
    warnings.extend(binary.warnings);
    Ok(Compiled { output: [binary.output, program.to_stream()], warnings })
}

/// A context, for one thread at a time. Release it with `CgDrv_Delete`.
#[unsafe(no_mangle)]
pub extern "C" fn CgDrv_Create() -> *mut CgDrv {
    Box::into_raw(Box::new(Context::new(Buffers::default()))).cast()
}

/// Compiles one stage from SPIR-V, or from GLSL by way of the `glslangValidator` on the search path, and applies its
/// pragmas. Returns 0, or 1 if there was an error. The last two arguments are ignored.
///
/// # Safety
/// `context` came from `CgDrv_Create`, and `source` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CgDrv_Compile(
    context: *mut CgDrv,
    language: c_int,
    stage: c_int,
    source: *const c_char,
    length: usize,
    _unknown0: c_int,
    _unknown1: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    let (Some(context), source) =
        (unsafe { (context.cast::<Context>().as_mut(), bytes(source.cast(), length)) })
    else {
        return 1;
    };
    let lines = if is_spirv(source) { 0 } else { source.split_inclusive(|&byte| byte == b'\n').count() };
    let outcome = guarded(|| compile(language, stage, source));
    *context = Context::new(guarded(|| Ok(Buffers::new(outcome, lines))).unwrap_or_default());
    context.public.binary.is_null().into()
}

/// Releases the results of the last compile. The context can compile again.
///
/// # Safety
/// `context` came from `CgDrv_Create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CgDrv_CleanUp(context: *mut CgDrv) {
    // SAFETY: the caller's promise.
    if let Some(context) = unsafe { context.cast::<Context>().as_mut() } {
        *context = Context::new(Buffers::default());
    }
}

/// Releases a context and its results.
///
/// # Safety
/// `context` came from `CgDrv_Create`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CgDrv_Delete(context: *mut CgDrv) {
    // SAFETY: the caller's promise.
    unsafe { free(context.cast::<Context>()) }
}
