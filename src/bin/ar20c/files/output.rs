//! Writes outputs so that they harm nothing.
//!
//! A plain file is written beside its place and then renamed, so a failed run leaves the old one as it was. Whatever
//! else a name leads to is written through. Links are followed, never replaced. All outputs of one call are checked
//! before the first is written.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use ar20c::Code;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use super::identity::Identity;
use super::{is_stream, name, protect};
use crate::report::{Failure, Outcome};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

static STDOUT: LazyLock<Option<Identity>> = LazyLock::new(|| Identity::of_stream(io::stdout()));
static STDERR: LazyLock<Option<Identity>> = LazyLock::new(|| Identity::of_stream(io::stderr()));

/// How an output gets to where its name leads.
enum Route {
    /// By the descriptor that the caller opened, which keeps its position and its appending.
    Stdout,
    Stderr,
    /// A FIFO, a device, or a file that another process holds open.
    Through,
    /// A plain file at a path without links, with what is there now.
    Replace(PathBuf, Option<Metadata>),
}

struct Destination {
    route: Route,
    identity: Option<Identity>,
}

/// What two outputs may not share. Hard links are distinct, since each name is replaced alone.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Stdout,
    Open(Identity),
    /// A hash of the path, since a build has many.
    Path([u8; 16]),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_stream(path) {
            return Ok(Destination { route: Route::Stdout, identity: *STDOUT });
        }
        let found = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if ends_as_folder || found.as_ref().is_some_and(Metadata::is_dir) {
            return Err(ErrorKind::IsADirectory.into());
        }
        let identity = found.as_ref().and_then(|found| Identity::of(path, found));
        let route = match found {
            Some(_) if identity.is_some() && identity == *STDOUT => Route::Stdout,
            Some(_) if identity.is_some() && identity == *STDERR => Route::Stderr,
            Some(found) if !found.is_file() => Route::Through,
            found => follow(path)?.map_or(Route::Through, |target| Route::Replace(target, found)),
        };
        Ok(Destination { route, identity })
    }

    fn claim(&self) -> Option<Claim> {
        match &self.route {
            Route::Stdout => Some(Claim::Stdout),
            Route::Stderr | Route::Through => self.identity.map(Claim::Open),
            Route::Replace(target, _) => {
                Some(Claim::Path(xxh3_128(target.as_os_str().as_encoded_bytes()).to_le_bytes()))
            }
        }
    }
}

/// The path without links that `path` leads to, whether or not anything is there yet. `None` if it leads to an open
/// descriptor, as `/dev/fd/3` does: that link's text is no name to write to.
fn follow(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut rest = std::path::absolute(path)?;
    let mut links = 0;
    'again: loop {
        let mut target = PathBuf::new();
        let mut parts = rest.components();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                // As the system does, or `absent/../input` would pass for a new file.
                fs::metadata(&target)?;
                target.pop();
                continue;
            }
            target.push(part);
            let Ok(text) = fs::read_link(&target) else { continue };
            target.pop();
            let is_last = parts.clone().next().is_none();
            if is_last && target.starts_with("/proc") && target.ends_with("fd") {
                return Ok(None);
            }
            links += 1;
            if links > MAX_LINKS {
                return Err(io::Error::other("too many levels of symbolic links"));
            }
            rest = target.join(text).components().chain(parts).collect();
            continue 'again;
        }
        return Ok(Some(target));
    }
}

/// The outputs of one run, which must differ from each other and from every input so far.
#[derive(Default)]
pub struct Claims(BTreeSet<Claim>);

/// An output's name, and where it leads at present.
pub struct Probe(PathBuf, Option<Destination>);

impl Probe {
    pub fn of(path: PathBuf) -> Self {
        let destination = Destination::of(&path).ok();
        Probe(path, destination)
    }
}

impl Claims {
    /// Refuses an output that is an input or an earlier output. That it cannot be written is left for later.
    pub fn add(&mut self, Probe(path, destination): Probe) -> Outcome {
        destination.map_or(Ok(()), |destination| self.take(&path, &destination))
    }

    fn take(&mut self, path: &Path, destination: &Destination) -> Outcome {
        let fault = if destination.identity.is_some_and(Identity::is_protected) {
            "would replace an input"
        } else if destination.claim().is_some_and(|claim| !self.0.insert(claim)) {
            "is the same file as another output"
        } else {
            return Ok(());
        };
        Err(Failure::Usage(format!("the output `{}` {fault}", output_name(path).escape_debug())))
    }
}

/// Refuses, before any work is done, what [`write_all`] would refuse at the end.
pub fn keep_inputs<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Outcome {
    inputs.into_iter().for_each(|path| protect(path));
    let mut claims = Claims::default();
    outputs.into_iter().try_for_each(|path| claims.add(Probe::of(path.clone())))
}

/// Writes `text` to standard output.
pub fn print(text: impl AsRef<[u8]>) -> Outcome {
    write(Path::new("-"), text)
}

/// Replaces the file at `path` whole, or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
    write_all(&[(path, bytes.as_ref())])
}

/// Writes several outputs. No file is replaced until all have been written.
pub fn write_all(outputs: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Outcome {
    let mut claims = Claims::default();
    let mut routed = Vec::with_capacity(outputs.len());
    for (path, bytes) in outputs {
        let path = path.as_ref();
        let destination = Destination::of(path).map_err(|error| cannot_write(path, error))?;
        claims.take(path, &destination)?;
        routed.push((path, bytes.as_ref(), destination.route));
    }
    let mut staged = Vec::new();
    for (path, bytes, route) in &routed {
        if let Route::Replace(target, old) = route {
            let file = stage(target, old.as_ref(), bytes).map_err(|error| cannot_write(path, error))?;
            staged.push((path, file.into_temp_path(), target));
        }
    }
    for (path, bytes, route) in &routed {
        let written = match route {
            Route::Stdout => send(io::stdout().lock(), bytes),
            Route::Stderr => send(io::stderr().lock(), bytes),
            Route::Through => File::options().append(true).open(path).and_then(|file| send(file, bytes)),
            Route::Replace(..) => Ok(()),
        };
        written.map_err(|error| cannot_write(path, error))?;
    }
    for (path, file, target) in staged {
        file.persist(target).map_err(|failed| cannot_write(path, failed.error))?;
    }
    Ok(())
}

/// As [`write_all`], in folders that may not exist yet.
pub fn write_with_folders(outputs: &[(PathBuf, Vec<u8>)]) -> Outcome {
    outputs.iter().filter_map(|(path, _)| path.parent()).try_for_each(create_folder)?;
    write_all(outputs)
}

/// Makes the folder at `path` with its parents, or the one that a dangling link there names.
pub fn create_folder(path: &Path) -> Outcome {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(follow(path).ok().flatten().as_deref().unwrap_or(path))
        .map_err(|error| Failure::file(name(path), Code::Io, format!("cannot create the folder: {error}")))
}

/// A temporary file beside `target` with `bytes`, and with the owner and mode of the file that it will replace.
fn stage(target: &Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if old.is_some() {
        // Nobody may open it in the moment before it has its mode.
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    // Opened here, so that a new output gets the permissions of any new file and errors do not name it.
    let folder = target.parent().unwrap_or(target);
    let mut file = tempfile::Builder::new().prefix(".ar20c-").make_in(folder, |at| options.open(at))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and others only to a group of their own.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        // A file system without modes, such as FAT, refuses this and has nothing to keep.
        let _ = file.as_file().set_permissions(old.permissions());
    }
    Ok(file)
}

fn send(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}

fn output_name(path: &Path) -> String {
    if is_stream(path) { "<stdout>".to_owned() } else { name(path) }
}

fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::file(output_name(path), Code::Io, format!("cannot write the output: {error}"))
}
