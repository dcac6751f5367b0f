//! `ar20c reflect`: the interface of a container or of a SPIR-V module.

use std::path::PathBuf;

use ar20c::reflect::Reflection;
use ar20c::{Archive, Compiler, Container, Error, Input};

use crate::files;
use crate::options::ModuleOptions;
use crate::report::{Outcome, Reporter};

#[derive(clap::Args)]
pub struct Args {
    /// A container, an archive, or a SPIR-V module of any stage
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
    if Archive::is_archive(&bytes) {
        return files::print(args.of_archive(&bytes).map_err(|error| files::about(&args.file, error))?);
    }
    let reflections = if Container::is_container(&bytes) {
        vec![args.of_container(&bytes).map_err(|error| files::about(&args.file, error))?]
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

impl Args {
    fn of_container(&self, bytes: &[u8]) -> Result<Reflection, Error> {
        let reflection = Reflection::of_container(&Container::parse(bytes)?)?;
        Ok(if self.json && !self.sections { reflection.without_sections() } else { reflection })
    }

    /// Each program under its name.
    fn of_archive(&self, bytes: &[u8]) -> Result<String, Error> {
        let mut parts = Vec::new();
        for (name, container) in Archive::parse(bytes)?.members() {
            let reflection = self.of_container(container)?;
            parts.push(match self.json {
                true => format!("{}: {}", serde_json::Value::from(name), reflection.to_json()),
                false => format!("== {} ==\n{reflection}", name.escape_debug()),
            });
        }
        Ok(if self.json { format!("{{{}}}\n", parts.join(", ")) } else { parts.join("\n") })
    }
}
