//! Holds the product's imports to the layers of docs/architecture.md. Tests may import anything.

use std::path::{Path, PathBuf};

/// Each folder of `src`, with those that it may import. It may also import whatever they may.
const LAYERS: &[(&str, &[&str])] = &[
    ("isa", &[]),
    ("model", &["isa"]),
    ("ir", &["model"]),
    ("frontend", &["ir"]),
    ("opt", &["ir"]),
    ("link", &["ir"]),
    ("backend", &["opt", "link"]),
    ("sim", &["model"]),
    ("formats", &["sim"]),
    ("verify", &["sim", "ir"]),
    ("debug", &["formats", "link"]),
    ("driver", &["frontend", "backend", "debug", "verify"]),
    ("capi", &["driver"]),
    ("testing", &["driver"]),
];

/// All that the checkers may know of the passes that they check.
const MACHINE_TYPES: &str = "backend::fragment::machine";

fn may_import(layer: &str, other: &str) -> bool {
    let below = LAYERS.iter().find(|(name, _)| *name == layer).map_or(&[][..], |(_, below)| below);
    layer == other || below.iter().any(|next| may_import(next, other))
}

/// The paths in `text` that go against the layers, if it is the file `path` below `src`.
fn violations(path: &Path, text: &str) -> Vec<String> {
    let layer = path.iter().next().and_then(|folder| folder.to_str()).unwrap();
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let up_to_root = "super::".repeat(depth);
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut found = Vec::new();
    for line in product.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        let from_root = line.split("crate::").skip(1).chain(line.split(&up_to_root).skip(1));
        for rest in from_root {
            let other = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            // The re-exports of the crate's root are for those who may import everything.
            let is_root = !LAYERS.iter().any(|(name, _)| *name == other);
            let is_allowed = may_import(layer, if is_root { "driver" } else { other })
                || (layer == "verify" && rest.starts_with(MACHINE_TYPES));
            found.extend((!is_allowed).then(|| format!("{}: {line}", path.display())));
        }
    }
    found
}

fn product_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().is_some_and(|name| name != "tests"));
    let files = paths.flat_map(|path| if path.is_dir() { product_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn no_import_goes_against_the_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for file in product_files(&src) {
        let path = file.strip_prefix(&src).unwrap();
        // The command is a crate of its own, and sees only the public API.
        if !path.starts_with("bin") && path != Path::new("lib.rs") {
            assert!(
                LAYERS.iter().any(|(name, _)| path.starts_with(name)),
                "{} is in no layer",
                path.display()
            );
            found.extend(violations(path, &std::fs::read_to_string(&file).unwrap().replace('\r', "")));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn imports_from_above_beside_or_round_the_layers_are_found() {
    for (path, line, count) in [
        ("opt/a.rs", "use crate::isa::number;", 0),
        ("opt/a.rs", "use super::rule;", 0),
        ("opt/a.rs", "use crate::backend::vertex;", 1),
        ("opt/a.rs", "let x = crate::link::check();", 1),
        ("opt/a.rs", "use crate::Compiler;", 1),
        ("opt/a.rs", "use super::super::driver::Compiler;", 1),
        ("verify/a.rs", "use crate::backend::fragment::machine::Machine;", 0),
        ("verify/a.rs", "use crate::opt::rule::Rule;", 1),
    ] {
        assert_eq!(violations(Path::new(path), line).len(), count, "{line}");
    }
}
