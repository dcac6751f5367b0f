//! Compiles a pair of SPIR-V modules for AR20 while the crate builds.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use ar20c::{Compiler, Input, Options};

const MODULES: [&str; 2] =
    ["../../testdata/shaders/sprite.vert.spv", "../../testdata/shaders/sprite.frag.spv"];

fn compile() -> Result<(), Box<dyn std::error::Error>> {
    for path in MODULES {
        println!("cargo::rerun-if-changed={path}");
    }
    let (vertex, fragment) = (fs::read(MODULES[0])?, fs::read(MODULES[1])?);
    let mut options = Options::default();
    options.blend = Some("GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA".parse()?);

    let inputs = [Input::new(MODULES[0], &vertex), Input::new(MODULES[1], &fragment)];
    let compiled = Compiler::new().compile(&inputs, &options)?;
    for warning in &compiled.warnings {
        warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    Ok(fs::write(folder.join("sprite.ar20"), compiled.output.to_container())?)
}

fn main() -> ExitCode {
    // Returning the error from `main` would print its fields, and not the diagnostics.
    compile().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
