//! Compiling and linking for C callers, and what they get back.

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::OnceLock;

use super::options::ar20c_options;
use super::{bytes, c_string, free, guarded, misuse, text};
use crate::driver::{Compiled, Compiler, Input};
use crate::frontend::glsl::Glslang;
use crate::model::diagnostic::{Diagnostic, Error};
use crate::model::interface::Stage;
use crate::model::options::Options;
use crate::model::program::Program;

/// Status: done, perhaps with warnings.
pub const AR20C_OK: c_int = 0;
/// Status: the input was refused.
pub const AR20C_REFUSED: c_int = 1;
/// Status: a fault of the compiler itself.
pub const AR20C_INTERNAL_ERROR: c_int = 70;

/// Output: the program container.
pub const AR20C_CONTAINER: c_int = 0;
/// Output: the vertex instructions.
pub const AR20C_VERTEX_CODE: c_int = 1;
/// Output: the fragment program as AR20-BIN, one block for each pass.
pub const AR20C_FRAGMENT_CODE: c_int = 2;
/// Output: the link instructions.
pub const AR20C_LINK_CODE: c_int = 3;
/// Output: what `ar20c reflect --json` prints.
pub const AR20C_REFLECTION_JSON: c_int = 4;
/// Output: the errors and warnings, one JSON object a line. A refusal has this output too.
pub const AR20C_DIAGNOSTICS_JSON: c_int = 5;

/// The bytes of one input.
#[repr(C)]
pub struct ar20c_input {
    /// What diagnostics call it; may be null.
    pub name: *const c_char,
    /// Its bytes, at any alignment.
    pub data: *const c_void,
    /// Their number.
    pub size: usize,
}

/// A program, or why there is none. It never changes, so threads may share it. All pointers into it last until
/// `ar20c_result_free`.
pub struct ar20c_result {
    status: c_int,
    program: Option<Program>,
    diagnostics: Vec<Diagnostic>,
    log: CString,
    /// Each output with a zero byte after it, made when it is first asked for.
    outputs: [OnceLock<Option<Vec<u8>>>; AR20C_DIAGNOSTICS_JSON as usize + 1],
}

impl ar20c_result {
    /// # Safety
    /// `options` is null or came from `ar20c_options_new`.
    unsafe fn of(
        options: *const ar20c_options,
        work: impl FnOnce(&Options) -> Result<Compiled, Error>,
    ) -> *mut Self {
        let defaults = Options::default();
        // SAFETY: the caller's promise.
        let options = unsafe { options.as_ref() }.map_or(&defaults, |given| &given.options);
        let (status, program, diagnostics) = match guarded(|| work(options)) {
            Ok(compiled) => (AR20C_OK, Some(compiled.output), compiled.warnings),
            Err(error) if error.is_internal() => (AR20C_INTERNAL_ERROR, None, error.into_diagnostics()),
            Err(error) => (AR20C_REFUSED, None, error.into_diagnostics()),
        };
        let log = guarded(|| {
            Ok(diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>())
        });
        let log = c_string(&log.unwrap_or_default());
        Box::into_raw(Box::new(ar20c_result {
            status,
            program,
            diagnostics,
            log,
            outputs: Default::default(),
        }))
    }

    fn make(&self, kind: c_int) -> Option<Vec<u8>> {
        let program = self.program.as_ref();
        let mut output = match kind {
            AR20C_CONTAINER => program?.to_container(),
            AR20C_VERTEX_CODE => program?.vertex_code()?,
            AR20C_FRAGMENT_CODE => program?.fragment_code()?,
            AR20C_LINK_CODE => program?.link_code()?,
            AR20C_REFLECTION_JSON => program?.reflect().to_json().into(),
            _ => self
                .diagnostics
                .iter()
                .map(|diagnostic| diagnostic.to_json() + "\n")
                .collect::<String>()
                .into(),
        };
        output.push(0);
        Some(output)
    }
}

/// # Safety
/// `inputs` is null or `count` inputs, which live for `'a` with all that they point to.
unsafe fn named<'a>(inputs: *const ar20c_input, count: usize) -> Vec<(String, &'a [u8])> {
    // SAFETY: the caller's promise.
    let inputs = if inputs.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(inputs, count) } };
    let one = |(index, input): (usize, &ar20c_input)| {
        // SAFETY: the caller's promise.
        let (name, data) = unsafe { (text(input.name), bytes(input.data, input.size)) };
        (name.map_or_else(|| format!("<input {index}>"), Into::into), data)
    };
    inputs.iter().enumerate().map(one).collect()
}

/// Compiles the SPIR-V of a vertex shader, a fragment shader, or both, which it links. `options` may be null.
///
/// The result is never null; release it with `ar20c_result_free`.
///
/// # Safety
/// `inputs` points to `count` inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_compile(
    inputs: *const ar20c_input,
    count: usize,
    options: *const ar20c_options,
) -> *mut ar20c_result {
    // SAFETY: the caller's promise.
    let modules = unsafe { named(inputs, count) };
    let inputs: Vec<Input> = modules.iter().map(|(name, spirv)| Input::new(name, spirv)).collect();
    // SAFETY: the caller's promise.
    unsafe { ar20c_result::of(options, |options| Compiler::new().compile(&inputs, options)) }
}

/// As `ar20c_compile`, from GLSL, whose pragmas are applied. One source may be null. Only versions after ES 3.00 need
/// a `glslangValidator` on the search path.
///
/// # Safety
/// `vertex` and `fragment` are strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_compile_glsl(
    vertex: *const c_char,
    fragment: *const c_char,
    options: *const ar20c_options,
) -> *mut ar20c_result {
    // SAFETY: the caller's promise.
    let texts = unsafe {
        [(Stage::Vertex, "<vertex>", text(vertex)), (Stage::Fragment, "<fragment>", text(fragment))]
    };
    let sources: Vec<Input> = texts
        .iter()
        .filter_map(|(stage, name, text)| Some(Input::new(name, text.as_ref()?.as_bytes()).for_stage(*stage)))
        .collect();
    let work = |options: &Options| {
        if sources.is_empty() {
            return Err(misuse("there is no source"));
        }
        let Compiled { output, warnings } = Glslang::default().to_spirv(&sources, options)?;
        let inputs: Vec<Input> = sources
            .iter()
            .zip(&output.modules)
            .map(|(source, spirv)| Input::new(source.name, spirv))
            .collect();
        match Compiler::new().compile(&inputs, &Options { pragmas: true, ..options.clone() }) {
            Ok(compiled) => Ok(Compiled { warnings: [warnings, compiled.warnings].concat(), ..compiled }),
            Err(error) => Err([warnings, error.into_diagnostics()].concat().into()),
        }
    };
    // SAFETY: the caller's promise.
    unsafe { ar20c_result::of(options, work) }
}

/// Opens a container. Given two, each of a stage that was compiled alone, it links them.
///
/// # Safety
/// `inputs` points to `count` inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_link(
    inputs: *const ar20c_input,
    count: usize,
    options: *const ar20c_options,
) -> *mut ar20c_result {
    // SAFETY: the caller's promise.
    let containers = unsafe { named(inputs, count) };
    let open =
        |(name, data): &(String, &[u8])| Program::from_container(data).map_err(|error| error.in_module(name));
    let work = |options: &Options| match &containers[..] {
        [only] => Ok(Compiled { output: open(only)?, warnings: Vec::new() }),
        [first, second] => Program::link([(&first.0, open(first)?), (&second.0, open(second)?)], options),
        _ => Err(misuse("linking takes one or two containers")),
    };
    // SAFETY: the caller's promise.
    unsafe { ar20c_result::of(options, work) }
}

/// `AR20C_OK`, `AR20C_REFUSED` or `AR20C_INTERNAL_ERROR`.
///
/// # Safety
/// `result` came from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_result_status(result: *const ar20c_result) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { result.as_ref() }.map_or(AR20C_REFUSED, |result| result.status)
}

/// The errors and warnings as text, or "".
///
/// # Safety
/// `result` came from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_result_log(result: *const ar20c_result) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { result.as_ref() }.map_or(c"", |result| &result.log).as_ptr()
}

/// One of the outputs, such as `AR20C_CONTAINER`, or null if the result lacks it.
///
/// Unless `size` is null, it gets the number of bytes. A zero byte follows them, so the JSON is a string too.
///
/// # Safety
/// `result` came from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_result_output(
    result: *const ar20c_result,
    kind: c_int,
    size: *mut usize,
) -> *const c_void {
    // SAFETY: the caller's promise.
    let (result, size) = unsafe { (result.as_ref(), size.as_mut()) };
    let output = result.and_then(|result| {
        let slot = result.outputs.get(usize::try_from(kind).ok()?)?;
        slot.get_or_init(|| guarded(|| Ok(result.make(kind))).ok().flatten()).as_ref()
    });
    if let Some(size) = size {
        *size = output.map_or(0, |output| output.len() - 1);
    }
    output.map_or(std::ptr::null(), |output| output.as_ptr().cast())
}

/// Releases a result.
///
/// # Safety
/// `result` came from this library, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_result_free(result: *mut ar20c_result) {
    // SAFETY: the caller's promise.
    unsafe { free(result) }
}
