//! Options for C callers. They are set by name, so that a new one changes no structure.

use std::ffi::{CString, c_char, c_int};

use super::{c_string, free, guarded, misuse, text};
use crate::model::options::{OptLevel, Options};

/// The options of a compile. Several threads may compile with one at once, as long as none changes it.
#[derive(Default)]
pub struct ar20c_options {
    pub(super) options: Options,
    error: CString,
}

/// Options with the defaults of `ar20c compile`. Release them with `ar20c_options_free`.
#[unsafe(no_mangle)]
pub extern "C" fn ar20c_options_new() -> *mut ar20c_options {
    Box::into_raw(Box::default())
}

/// Sets an option, and returns 0; or returns 1, and `ar20c_options_error` tells why.
///
/// "entry", "spec", "lowp", "blend", "clip-z", "color-mask", "depth-mask", "stencil-mask" and "coverage-mask" take
/// what they take on the command line, and the first three add to earlier values. "opt-level" takes "0", "1" or "2".
/// "cross-stage", "pragmas", "verify" and "warnings-are-errors" take "true" or "false".
///
/// # Safety
/// `options` came from `ar20c_options_new`. `name` and `value` are strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_options_set(
    options: *mut ar20c_options,
    name: *const c_char,
    value: *const c_char,
) -> c_int {
    // SAFETY: the caller's promise.
    let (Some(options), name, value) = (unsafe { (options.as_mut(), text(name), text(value)) }) else {
        return 1;
    };
    let (name, value) = (name.unwrap_or_default(), value.unwrap_or_default());
    let outcome = guarded(|| {
        set(&mut options.options, &name, &value).map_err(|cause| misuse(format!("`{name}`: {cause}")))
    });
    options.error =
        outcome.as_ref().err().map(|error| c_string(&error.diagnostics()[0].message)).unwrap_or_default();
    outcome.is_err().into()
}

/// Why the last `ar20c_options_set` failed, or "". The text lasts until the next.
///
/// # Safety
/// `options` came from `ar20c_options_new`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_options_error(options: *const ar20c_options) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { options.as_ref() }.map_or(c"there are no options", |options| &options.error).as_ptr()
}

/// Releases options.
///
/// # Safety
/// `options` came from `ar20c_options_new`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ar20c_options_free(options: *mut ar20c_options) {
    // SAFETY: the caller's promise.
    unsafe { free(options) }
}

fn set(options: &mut Options, name: &str, value: &str) -> Result<(), Box<dyn std::error::Error>> {
    match (name, value) {
        ("opt-level", "0") => options.level = OptLevel::O0,
        ("opt-level", "1") => options.level = OptLevel::O1,
        ("opt-level", "2") => options.level = OptLevel::O2,
        ("opt-level", _) => return Err("expected 0, 1 or 2".into()),
        ("clip-z", "zero-to-one" | "minus-one-to-one") => options.clip_z_zero_to_one = value == "zero-to-one",
        ("clip-z", _) => return Err("expected `zero-to-one` or `minus-one-to-one`".into()),
        ("entry", _) => options.entries.push(value.into()),
        ("spec", _) => options.specializations.push(value.parse()?),
        ("lowp", _) => options.lowp.push(value.into()),
        ("blend", _) => options.blend = Some(value.parse()?),
        ("color-mask", _) => options.color_mask = crate::parse_color_mask(value)?,
        ("depth-mask", _) => options.depth_mask = value.parse()?,
        ("stencil-mask", _) => options.stencil_mask = value.parse()?,
        ("coverage-mask", _) => options.coverage_mask = value.parse()?,
        ("cross-stage", _) => options.cross_stage = value.parse()?,
        ("pragmas", _) => options.pragmas = value.parse()?,
        ("verify", _) => options.verify = value.parse()?,
        ("warnings-are-errors", _) => options.warnings_are_errors = value.parse()?,
        _ => return Err("there is no such option".into()),
    }
    Ok(())
}
