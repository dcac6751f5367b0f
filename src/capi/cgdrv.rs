//! The interface of the vendor's `libcgdrv.so`, so that this library can stand in for it.
#![allow(non_snake_case, reason = "the names are the vendor's")]

use std::borrow::Cow;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use super::{bytes, c_string, free, guarded, misuse, text};
use crate::driver::{Compiled, Compiler, Input};
use crate::frontend::glsl::Glslang;
use crate::frontend::pragmas;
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
    /// The `.stream`, or null.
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

/// The options that the driver's `arguments` ask for: each is `-po` and then `-NAME,ARGUMENT,...`.
fn driver_options(arguments: &[Cow<str>]) -> Result<Options, Error> {
    let mut options =
        Options { pragmas: true, whole_uniforms: true, fixed_varying: true, ..Options::default() };
    for pair in arguments.chunks(2) {
        let option = &pair[usize::from(pair.len() == 2 && pair[0] == "-po")];
        let refuse =
            |cause: &str| misuse(format!("cannot honour the option `{}`: {cause}", option.escape_debug()));
        if pair.len() < 2 || pair[0] != "-po" {
            return Err(refuse("each option must follow a `-po`"));
        }
        let mut parts = option.trim_start_matches('-').split(',').map(str::trim);
        match parts.next().unwrap_or_default() {
            // Missing components of attributes have their defaults anyway, and the other two only allow something.
            "useAttributeDefaults" | "enableRotations" | "enableTramConstants" => {}
            "nonp2mipmap" | "nonp2mipmapSampler" => {
                return Err(refuse("a texture with mipmaps must have sides that are powers of two"));
            }
            name => pragmas::set(name, &parts.collect::<Vec<_>>(), &mut options)
                .map_err(|cause| refuse(&cause))?,
        }
    }
    Ok(options)
}

fn compile(
    language: c_int,
    stage: c_int,
    source: &[u8],
    options: &Options,
) -> Result<Compiled<[Vec<u8>; 2]>, Error> {
    const NAME: &str = "<source>";
    let stage = match stage {
        CGDRV_VERTEX => Stage::Vertex,
        CGDRV_FRAGMENT => Stage::Fragment,
        _ => return Err(misuse(format!("the stage must be 1 for vertex or 2 for fragment, not {stage}"))),
    };
    let source = if is_spirv(source) {
        source
    } else if language == CGDRV_GLSL_ES {
        // Some callers count the string's terminator.
        &source[..source.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
    } else {
        return Err(misuse(format!(
            "the source is not SPIR-V, so the language must be 1 for GLSL ES, not {language}"
        )));
    };
    let Compiled { output: translated, mut warnings } =
        Glslang::default().to_spirv(&[Input::new(NAME, source).for_stage(stage)], options)?;
    let compiled =
        Compiler::new().compile(&[Input::new(NAME, &translated.modules[0]).for_stage(stage)], options)?;
    let stream = compiled.output.to_stream(options).map_err(|error| error.in_module(NAME))?;
    let binary = compiled.output.to_cgbin(options).map_err(|error| error.in_module(NAME))?;
    // Those of the `.cgbin` include the stream's.
    warnings.extend(compiled.warnings.into_iter().chain(binary.warnings));
    Ok(Compiled { output: [binary.output, stream.output], warnings })
}

/// A context, for one thread at a time. Release it with `CgDrv_Delete`.
#[unsafe(no_mangle)]
pub extern "C" fn CgDrv_Create() -> *mut CgDrv {
    Box::into_raw(Box::new(Context::new(Buffers::default()))).cast()
}

/// Compiles one stage from GLSL or SPIR-V, and applies its pragmas. Returns 0, or 1 if there was an error.
///
/// `arguments` is null, or strings up to a null one, in which "-po" comes before each option of the vendor's driver,
/// such as "-depthmask,false". An option that cannot be honoured is an error. `unused` is ignored.
///
/// # Safety
/// `context` came from `CgDrv_Create`, `source` points to `length` bytes, and `arguments` is as above.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CgDrv_Compile(
    context: *mut CgDrv,
    language: c_int,
    stage: c_int,
    source: *const c_char,
    length: usize,
    arguments: *const *const c_char,
    unused: *const c_void,
) -> c_int {
    let _ = unused;
    // SAFETY: the caller's promise.
    let argument = |index| unsafe { text(*arguments.add(index)) };
    let arguments: Vec<_> = (0..).take_while(|_| !arguments.is_null()).map_while(argument).collect();
    // SAFETY: the caller's promise.
    let (Some(context), source) =
        (unsafe { (context.cast::<Context>().as_mut(), bytes(source.cast(), length)) })
    else {
        return 1;
    };
    let lines = if is_spirv(source) { 0 } else { source.split_inclusive(|&byte| byte == b'\n').count() };
    let outcome = guarded(|| compile(language, stage, source, &driver_options(&arguments)?));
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
