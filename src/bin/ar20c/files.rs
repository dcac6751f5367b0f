//! Reads inputs and writes outputs. `-` stands for standard input or output.
//!
//! An output is written beside its place and then renamed, so a failed run leaves an existing file as it was.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ar20c::{Code, Error, Input, Program};
use tempfile::NamedTempFile;

use crate::report::{Failure, Outcome};

/// The most that is read of one file, so that an endless stream ends in a message.
const MAX_INPUT_MIB: u64 = 256;
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Whether `path` stands for a standard stream.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Refuses a command line on which an output names the same file as an input.
pub fn keep_inputs<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Outcome {
    let resolve =
        |path: &PathBuf| fs::canonicalize(path).ok().filter(|found| !is_stream(path) && found.is_file());
    let replaced: Vec<PathBuf> = outputs.into_iter().filter_map(resolve).collect();
    if !replaced.is_empty() && inputs.into_iter().filter_map(resolve).any(|input| replaced.contains(&input)) {
        return Err(Failure::Usage("the output would replace an input".to_owned()));
    }
    Ok(())
}

/// What messages call the input at `path`.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// The bytes of a file, or of standard input.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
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

/// The names and bytes of SPIR-V modules.
pub struct Modules(Vec<(String, Vec<u8>)>);

impl Modules {
    /// Reads each of `paths`.
    pub fn read(paths: &[impl AsRef<Path>]) -> Outcome<Self> {
        let paths = paths.iter().map(AsRef::as_ref);
        if paths.clone().filter(|path| is_stream(path)).count() > 1 {
            return Err(Failure::Usage("only one input can be `-`".to_owned()));
        }
        paths.map(|path| Ok((name(path), read(path)?))).collect::<Outcome<_>>().map(Modules)
    }

    /// The modules as the library takes them.
    pub fn inputs(&self) -> Vec<Input<'_>> {
        self.0.iter().map(|(name, bytes)| Input::new(name, bytes)).collect()
    }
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
    fs::read(path).ok()
}

/// Writes `text` to standard output.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    write(Path::new("-"), text)
}

/// Replaces the file at `path` whole, or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
    write_all(&[(path, bytes.as_ref())])
}

/// Writes several outputs. None is replaced until all have been written.
pub fn write_all(outputs: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Outcome {
    let mut staged = Vec::new();
    let mut streams = Vec::new();
    for (path, bytes) in outputs {
        let (path, bytes) = (path.as_ref(), bytes.as_ref());
        // Renaming over a device or a named pipe would replace it with a plain file.
        if is_stream(path) || fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            streams.push((path, bytes));
        } else {
            staged.push((path, stage(path, bytes).map_err(|error| cannot_write(path, error))?));
        }
    }
    for (path, bytes) in streams {
        write_stream(path, bytes).map_err(|error| cannot_write(path, error))?;
    }
    for (path, (file, target)) in staged {
        file.persist(target).map_err(|failed| cannot_write(path, failed.error))?;
    }
    Ok(())
}

/// Makes the folder at `path`, with its parents.
pub fn create_folder(path: &Path) -> Outcome {
    fs::create_dir_all(path)
        .map_err(|error| Failure::file(name(path), Code::Io, format!("cannot create the folder: {error}")))
}

/// A temporary file with `bytes`, and the path that it should take: the target, if `path` is a symbolic link.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    // Opened here, so that it gets the permissions of any new file and errors do not name it.
    let mut file = tempfile::Builder::new().prefix(".ar20c-").make_in(folder, |at| File::create_new(at))?;
    file.as_file_mut().write_all(bytes)?;
    Ok((file, target))
}

fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if !is_stream(path) {
        return fs::write(path, bytes);
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    let name = if is_stream(path) { "<stdout>".to_owned() } else { name(path) };
    Failure::file(name, Code::Io, format!("cannot write the output: {error}"))
}
