//! The C interface. `include/ar20c.h` is generated from this module by `tools/build-header`.
//!
//! Every function takes null pointers without harm, and no panic leaves one. Nothing is global, so any number of
//! threads may work at once, each with its own objects.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(non_camel_case_types, reason = "the names are C's")]

mod cgdrv;
mod options;
mod result;

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};

use crate::model::diagnostic::{Code, Diagnostic, Error};

/// The library's release, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn ar20c_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs `work`, and turns a panic into an internal error.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::from_panic(&*payload)))
}

fn misuse(message: impl Into<String>) -> Error {
    Diagnostic::error(Code::BadOption, message).into()
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// # Safety
/// `pointer` is null, or a string that lives for `'a`.
unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}

/// # Safety
/// `pointer` is null, or `size` bytes that live for `'a`.
unsafe fn bytes<'a>(pointer: *const c_void, size: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if pointer.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(pointer.cast(), size) } }
}

/// # Safety
/// `pointer` is null, or came from [`Box::into_raw`] and is not used again.
unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(pointer) });
    }
}
