//! Runs the tools that ignored tests need.

use std::path::Path;
use std::process::Command;

/// What a tool writes when given `arguments`, an input and `-o`, unless it fails.
pub(crate) fn output_of(tool: &str, arguments: &[&str], input: &Path) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.spv");
    let run = Command::new(tool).args(arguments).arg(input).arg("-o").arg(&output).output().expect(tool);
    run.status.success().then(|| std::fs::read(output).unwrap())
}

/// A module after some passes of spirv-opt.
pub(crate) fn optimized(module: &[u8], passes: &[&str]) -> Option<Vec<u8>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    // The validator refuses a loose boolean uniform, which OpenGL has.
    output_of("spirv-opt", &[passes, &["--skip-validation"]].concat(), file.path())
}
