//! Builds the project's shaders. The depfile goes to standard output, where it tells Cargo when to do so again.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=AR20C");
    let status = Command::new(env::var_os("AR20C").unwrap_or("ar20c".into()))
        .args(["build", "--verbose", "--depfile", "-", "--depfile-format", "cargo", "--out"])
        .arg(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"))
        .status()
        .expect("ar20c is installed");
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
