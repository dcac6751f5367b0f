//! Finds the files of `testdata/` for tests that take all of a kind.

use std::path::Path;

/// The path and content of each file whose path has `part`, in the order of the paths.
pub(crate) fn files(part: &str) -> Vec<(String, Vec<u8>)> {
    let (mut pending, mut files) = (vec![Path::new("testdata").to_owned()], Vec::new());
    while let Some(path) = pending.pop() {
        let name = path.to_string_lossy().replace('\\', "/");
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) if name.contains(part) => files.push((name, std::fs::read(path).unwrap())),
            Err(_) => {}
        }
    }
    files.sort();
    files
}
