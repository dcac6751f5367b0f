//! Includes that need no file system, for tests and the fuzzer.

use std::io;
use std::path::{Path, PathBuf};

use super::Files;

/// Files to include, each a path and a text.
pub(crate) struct Memory<'a>(pub &'a [(&'a str, &'a str)]);

impl Memory<'_> {
    fn text(&self, path: &Path) -> Option<&str> {
        self.0.iter().find(|file| Path::new(file.0) == path).map(|file| file.1)
    }
}

impl Files for Memory<'_> {
    fn identify(&self, path: &Path) -> Option<PathBuf> {
        self.text(path).map(|_| path.to_owned())
    }

    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        Ok(self.text(path).ok_or(io::ErrorKind::NotFound)?.bytes().take(most).collect())
    }
}
