//! Compiles a shader pair, writes its container and says how to bind it.
//!
//! ```text
//! cargo run --example compile -- testdata/shaders/lit.vert.spv testdata/shaders/lit.frag.spv lit.ar20
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use ar20c::{Compiler, Input, Options};

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [vertex, fragment, output] = &arguments[..] else {
        eprintln!("usage: compile VERTEX.spv FRAGMENT.spv OUT.ar20");
        return ExitCode::from(2);
    };
    match compile(vertex, fragment, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn compile(vertex: &str, fragment: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let modules = [fs::read(vertex)?, fs::read(fragment)?];
    let inputs = [Input::new(vertex, &modules[0]), Input::new(fragment, &modules[1])];
    let compiled = Compiler::new().compile(&inputs, &Options::default())?;
    for warning in &compiled.warnings {
        eprintln!("{warning}");
    }
    let program = compiled.output;
    fs::write(output, program.to_container())?;

    let reflection = program.reflect();
    for attribute in reflection.vertex.iter().flat_map(|vertex| &vertex.attributes) {
        println!("attribute slot {}: {}", attribute.slot, attribute.name);
    }
    for sampler in reflection.fragment.iter().flat_map(|fragment| &fragment.samplers) {
        println!("texture unit {}: {}", sampler.unit, sampler.name);
    }
    Ok(())
}
