//! Tells when two names lead to one file, and remembers which files are inputs.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::is_stream;

static INPUTS: Mutex<BTreeSet<Identity>> = Mutex::new(BTreeSet::new());

/// A file, whatever name or link leads to it.
///
/// Terminals, sockets and other character devices have none: writing to one destroys nothing that was read from it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity(u64, u64);

fn inputs() -> MutexGuard<'static, BTreeSet<Identity>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Identity {
    pub fn of_input(path: &Path) -> Option<Self> {
        if is_stream(path) { Self::of_stream(io::stdin()) } else { Self::of(path, &fs::metadata(path).ok()?) }
    }

    pub fn protect(self) {
        inputs().insert(self);
    }

    pub fn release(self) {
        inputs().remove(&self);
    }

    pub fn is_protected(self) -> bool {
        inputs().contains(&self)
    }
}

#[cfg(unix)]
impl Identity {
    pub fn of(_path: &Path, found: &Metadata) -> Option<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        let kind = found.file_type();
        (!kind.is_char_device() && !kind.is_socket()).then(|| Identity(found.dev(), found.ino()))
    }

    pub fn of_stream(stream: impl std::os::fd::AsFd) -> Option<Self> {
        let file = fs::File::from(stream.as_fd().try_clone_to_owned().ok()?);
        Self::of(Path::new("-"), &file.metadata().ok()?)
    }
}

#[cfg(not(unix))]
impl Identity {
    pub fn of(path: &Path, _found: &Metadata) -> Option<Self> {
        let path = fs::canonicalize(path).ok()?;
        Some(Identity(0, xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes())))
    }

    pub fn of_stream<T>(_stream: T) -> Option<Self> {
        None
    }
}
