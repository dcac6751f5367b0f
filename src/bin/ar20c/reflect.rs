//! `ar20c reflect`: the interface of a container or of a SPIR-V module.

use std::path::PathBuf;

use ar20c::reflect::Reflection;
use ar20c::{Compiler, Container, Input};

use crate::files;
use crate::options::ModuleOptions;
use crate::report::{Outcome, Reporter};

#[derive(clap::Args)]
pub struct Args {
    /// A container, or a SPIR-V module of any stage
    file: PathBuf,

    /// Print JSON, with the code and everything else that a driver needs
    #[arg(long)]
    json: bool,

    /// Add a container's sections and build ID to the JSON; the text always has them
    #[arg(long)]
    sections: bool,

    #[command(flatten)]
    options: ModuleOptions,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let bytes = files::read(&args.file)?;
    let reflections = if Container::is_container(&bytes) {
        let reflection = Container::parse(&bytes).and_then(|container| Reflection::of_container(&container));
        let reflection = reflection.map_err(|error| files::about(&args.file, error))?;
        vec![if args.json && !args.sections { reflection.without_sections() } else { reflection }]
    } else {
        let name = files::name(&args.file);
        reporter.warnings(Compiler::new().reflect(Input::new(&name, &bytes), &args.options.to_options())?)
    };
    if !args.json {
        return files::print(reflections.iter().map(Reflection::to_string).collect::<Vec<_>>().join("\n"));
    }
    // A module with entry points of several stages gives a list, so that the output is always one JSON value.
    files::print(match &reflections[..] {
        [one] => one.to_json() + "\n",
        all => format!("[{}]\n", all.iter().map(Reflection::to_json).collect::<Vec<_>>().join(", ")),
    })
}
