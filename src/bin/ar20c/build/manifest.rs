//! Remembers what each output was built from.
//!
//! The manifest is a cache. One that is missing, damaged or of another version only makes everything build again, and
//! since it holds a hash of each output, one that is stale cannot make a wrong file look up to date.

use std::fmt::Write;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use ar20c::{Options, Stage};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::files;
use crate::report::Outcome;

const FILE_NAME: &str = ".ar20c-manifest";
const HEADER: &str = "ar20c-manifest 1";

/// A hash of an output's name, and one of its bytes with all that they follow from.
pub type Entry = (u64, u64);

pub struct Manifest {
    path: PathBuf,
    /// Sorted by name.
    entries: Vec<Entry>,
}

/// All that an output follows from: the release, the options and the modules.
pub struct Recipe {
    name: u64,
    inputs: Xxh3,
}

impl Recipe {
    pub fn new<'a>(
        name: &Path,
        options: &Options,
        modules: impl Iterator<Item = (Option<Stage>, &'a Vec<u8>)>,
    ) -> Self {
        let mut inputs = Xxh3::new();
        inputs.update(format!("{} {options:?}", env!("CARGO_PKG_VERSION")).as_bytes());
        for (stage, module) in modules {
            inputs.update(format!("{stage:?} {}", module.len()).as_bytes());
            inputs.update(module);
        }
        Recipe { name: xxh3_64(name.as_os_str().as_encoded_bytes()), inputs }
    }

    /// The record that this recipe gave `output`.
    pub fn entry(&self, output: &[u8]) -> Entry {
        let mut hash = self.inputs.clone();
        hash.update(output);
        (self.name, hash.digest())
    }
}

impl Manifest {
    /// The manifest in an output folder, or an empty one.
    pub fn load(folder: &Path) -> Self {
        let path = folder.join(FILE_NAME);
        let mut lines =
            File::open(&path).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
        let entry = |line: String| {
            let (name, hash) = line.split_once(' ')?;
            Some((u64::from_str_radix(name, 16).ok()?, u64::from_str_radix(hash, 16).ok()?))
        };
        let known = lines.next().is_some_and(|header| header == HEADER);
        let mut entries: Vec<Entry> = if known { lines.filter_map(entry).collect() } else { Vec::new() };
        entries.sort_unstable();
        Manifest { path, entries }
    }

    /// Whether the file at `output` is what `recipe` gave before.
    pub fn is_current(&self, recipe: &Recipe, output: &Path) -> bool {
        let Ok(index) = self.entries.binary_search_by_key(&recipe.name, |entry| entry.0) else {
            return false;
        };
        files::read_old_output(output).is_some_and(|bytes| recipe.entry(&bytes) == self.entries[index])
    }

    /// Writes the manifest with the entries of `built` in place of older ones. Those of other pipelines stay.
    pub fn save_with(self, mut built: Vec<Entry>) -> Outcome {
        if built.is_empty() {
            return Ok(());
        }
        built.extend(self.entries);
        built.sort_by_key(|entry| entry.0);
        built.dedup_by_key(|entry| entry.0);
        let mut text = format!("{HEADER}\n");
        for (name, hash) in built {
            let _ = writeln!(text, "{name:016x} {hash:016x}");
        }
        files::write(&self.path, text)
    }
}
