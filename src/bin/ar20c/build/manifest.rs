//! Remembers what each output was built from.
//!
//! The manifest is a cache. One that is missing, damaged or of another version only makes everything build again, and
//! since it holds a hash of each output, one that is stale cannot make a wrong file look up to date.

use std::fmt::Write;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ar20c::Options;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::files;
use crate::report::Outcome;
use crate::sources::Modules;

pub const FILE_NAME: &str = ".ar20c-manifest";
const HEADER: &str = "ar20c-manifest 1";

/// A hash of an output's name, and one of its bytes with all that they follow from.
pub type Entry = (u64, u64);

pub struct Manifest {
    /// Sorted by name.
    entries: Vec<Entry>,
}

/// A hash of all that an output follows from: the compiler, the options and the modules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipe(u128);

impl Recipe {
    /// The part that stands for the compiler: the bytes of this executable, which change with any source file,
    /// dependency or feature. If they cannot be read, nothing counts as up to date.
    pub fn of_compiler() -> Self {
        let hash = || -> io::Result<u128> {
            let mut file = File::open(std::env::current_exe()?)?;
            let (mut buffer, mut hash) = (vec![0; 1 << 16], 0u128);
            loop {
                // A file gives whole buffers until its end, and a short read would only cost a rebuild.
                let size = file.read(&mut buffer[16..])?;
                if size == 0 {
                    return Ok(hash);
                }
                buffer[..16].copy_from_slice(&hash.to_le_bytes());
                hash = xxh3_128(&buffer[..16 + size]);
            }
        };
        Recipe(hash().unwrap_or_else(|_| RandomState::new().hash_one(()).into()))
    }

    /// This recipe with a program's options and modules.
    pub fn with(self, options: &Options, modules: &Modules) -> Self {
        let mut hash = Xxh3::new();
        hash.update(format!("{} {options:?}", self.0).as_bytes());
        for (stage, module) in modules.contents() {
            hash.update(format!("{stage:?} {}", module.len()).as_bytes());
            hash.update(module);
        }
        Recipe(hash.digest128())
    }

    /// This recipe with something else that an output follows from.
    pub fn and(self, text: &str) -> Self {
        Recipe(xxh3_128(format!("{} {text}", self.0).as_bytes()))
    }

    /// The record that this recipe gave `output` for the file `name` in the output folder.
    pub fn entry(self, name: &Path, output: &[u8]) -> Entry {
        (key(name), xxh3_64_with_seed(output, xxh3_64(&self.0.to_le_bytes())))
    }
}

/// A container goes by its pipeline's name, and any other file by its own.
fn key(name: &Path) -> u64 {
    let name = name.as_os_str().as_encoded_bytes();
    name.strip_suffix(b".ar20").map_or_else(|| xxh3_64_with_seed(name, 1), xxh3_64)
}

impl Manifest {
    /// The manifest in an output folder, or an empty one.
    pub fn load(folder: &Path) -> Self {
        let file = Some(folder.join(FILE_NAME)).filter(|path| path.is_file()).map(File::open);
        let mut lines =
            file.into_iter().flatten().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
        let entry = |line: String| {
            let (name, hash) = line.split_once(' ')?;
            Some((u64::from_str_radix(name, 16).ok()?, u64::from_str_radix(hash, 16).ok()?))
        };
        let known = lines.next().is_some_and(|header| header == HEADER);
        let mut entries: Vec<Entry> = if known { lines.filter_map(entry).collect() } else { Vec::new() };
        entries.sort_unstable();
        Manifest { entries }
    }

    /// The bytes of the file `name` in `folder`, if they are what `recipe` gave before.
    pub fn current(&self, recipe: Recipe, folder: &Path, name: &Path) -> Option<Vec<u8>> {
        let index = self.entries.binary_search_by_key(&key(name), |entry| entry.0).ok()?;
        files::read_old_output(&folder.join(name))
            .filter(|bytes| recipe.entry(name, bytes) == self.entries[index])
    }
}

/// Puts `built` in the manifest of `folder`. All other entries stay, even those that another build has just added.
pub fn record(folder: &Path, mut built: Vec<Entry>) -> Outcome {
    if built.is_empty() {
        return Ok(());
    }
    let _held = lock(folder);
    built.extend(Manifest::load(folder).entries);
    built.sort_by_key(|entry| entry.0);
    built.dedup_by_key(|entry| entry.0);
    let mut text = format!("{HEADER}\n");
    for (name, hash) in built {
        let _ = writeln!(text, "{name:016x} {hash:016x}");
    }

    files::write(&folder.join(FILE_NAME), text)
}

/// Keeps other builds from the manifest until the result is dropped. The lock is on the folder, since the manifest
/// is replaced. Where there are no locks, a lost entry costs one compile.
fn lock(folder: &Path) -> Option<File> {
    let folder = File::open(folder.join(".")).ok()?;
    #[cfg(unix)]
    rustix::io::retry_on_intr(|| rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive))
        .ok()?;
    Some(folder)
}
