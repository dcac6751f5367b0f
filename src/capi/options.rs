//! Options for C callers. They are set by name, so that a new one changes no structure.

use std::ffi::{CString, c_char, c_int};

use super::{c_string, free, guarded, misuse, text};
use crate::model::options::Options;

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
/// The names are those of the command line, without the dashes, and take the same values. One that may be repeated
/// adds to earlier values. A switch takes "true" or "false": "verify", "whole-uniforms", "cross-stage", "spill",
/// "warnings-are-errors". "opt-level" takes "0", "1" or "2".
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
    let outcome =
        guarded(|| options.options.set(&name, &value).map_err(|cause| misuse(format!("`{name}`: {cause}"))));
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
