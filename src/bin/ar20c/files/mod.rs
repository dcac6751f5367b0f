//! Reads inputs and writes outputs. `-` stands for standard input or output.
//!
//! Every file that is read here is remembered, and no output may replace it. So a command that reads and writes
//! through this module cannot destroy an input, even one that only another input names.

mod identity;
mod output;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ar20c::{Code, Error, Program};

pub use output::{Claims, Probe, create_folder, keep_inputs, print, write, write_all, write_with_folders};

use crate::report::{Failure, Outcome};
use identity::Identity;

/// The most that is read of one file, so that an endless stream ends in a message.
const MAX_INPUT_MIB: u64 = 256;
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Whether `path` stands for a standard stream.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Makes the file at `path` an input, which no output may replace.
pub fn protect(path: &Path) {
    Identity::of_input(path).into_iter().for_each(Identity::protect);
}

/// Lets an output replace the input at `path`, for a command that is asked to work in place.
pub fn release(path: &Path) {
    Identity::of_input(path).into_iter().for_each(Identity::release);
}

/// The bytes of a file, or of standard input.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    // A pipe gives its bytes once, and `build` reads some inputs again.
    static PIPES: Mutex<BTreeMap<PathBuf, Outcome<Vec<u8>>>> = Mutex::new(BTreeMap::new());
    protect(path);
    if !is_stream(path) && path.is_file() {
        return read_unprotected(path);
    }
    let mut pipes = PIPES.lock().unwrap_or_else(PoisonError::into_inner);
    pipes.entry(path.to_owned()).or_insert_with(|| read_unprotected(path)).clone()
}

/// The bytes of an output of an earlier run, if it is a plain file.
pub fn read_old_output(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| read_unprotected(path).ok())?
}

fn read_unprotected(path: &Path) -> Outcome<Vec<u8>> {
    let limit = MAX_INPUT_MIB << 20;
    let mut bytes = Vec::new();
    let read = if is_stream(path) {
        io::stdin().lock().take(limit + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(limit) as usize + 1);
            file.take(limit + 1).read_to_end(&mut bytes)
        })
    };
    match read {
        Ok(size) if size as u64 > limit => {
            let message = format!("the file is larger than the limit of {MAX_INPUT_MIB} MiB");
            Err(Failure::file(name(path), Code::InputLimit, message))
        }
        Ok(_) => Ok(bytes),
        Err(error) => Err(Failure::file(name(path), Code::Io, format!("cannot read the file: {error}"))),
    }
}

/// The text of a UTF-8 file, without its byte order mark.
pub fn read_text(path: &Path) -> Outcome<String> {
    let text = String::from_utf8(read(path)?).map_err(|error| {
        Failure::file(name(path), Code::Io, format!("the file is not UTF-8 text: {error}"))
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

/// The path of a file that the file at `path` calls `name`.
pub fn beside(path: &Path, name: &str) -> PathBuf {
    let joined = path.parent().unwrap_or(Path::new("")).join(name);
    // Only the command line can mean a standard stream.
    if is_stream(&joined) { Path::new(".").join(joined) } else { joined }
}

/// The program in the container at `path`, ours or the vendor's.
pub fn read_program(path: &Path) -> Outcome<Program> {
    let bytes = read(path)?;
    let open = if Program::is_cgbin(&bytes) { Program::from_cgbin } else { Program::from_container };
    open(&bytes).map_err(|error| about(path, error))
}

/// Names the file at `path` in an error about its contents.
pub fn about(path: &Path, error: Error) -> Failure {
    error.in_module(&name(path)).into()
}

/// A source file that debug information names. It must be a plain file, since opening a pipe could block.
pub fn read_source(path: &str) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() <= MAX_SOURCE_BYTES)?;
    protect(path.as_ref());
    fs::read(path).ok()
}
