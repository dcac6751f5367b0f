//! `ar20c objcopy`: takes a container apart.

use std::path::{Path, PathBuf};

use ar20c::{Code, Container, Diagnostic};

use crate::files;
use crate::report::{Failure, Outcome};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true).multiple(true))]
pub struct Args {
    /// The container
    file: PathBuf,

    /// Write the container here; without it, removing or adding sections changes FILE in place
    #[arg(short, long, value_name = "OUT", group = "action")]
    output: Option<PathBuf>,

    /// Write a valid container with this section alone, beside the reflection and build ID
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment, group = "action")]
    extract_section: Vec<(String, PathBuf)>,

    /// Write the bytes of this section
    #[arg(long, value_name = "NAME=FILE", value_parser = assignment, group = "action")]
    dump_section: Vec<(String, PathBuf)>,

    /// Remove this section
    #[arg(short = 'R', long, value_name = "NAME", group = "action")]
    remove_section: Vec<String>,

    /// Remove lines, inlined calls and embedded source
    #[arg(short = 'g', long, group = "action")]
    strip_debug: bool,

    /// Add the bind words that the C runtime reads, which containers of release 0.1 lack
    #[arg(long, group = "action")]
    upgrade: bool,
}

fn assignment(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, file)| !name.is_empty() && !file.is_empty());
    parts.map(|(name, file)| (name.to_owned(), file.into())).ok_or("expected NAME=FILE")
}

pub fn run(args: Args) -> Outcome {
    let parts = args.extract_section.iter().chain(&args.dump_section);
    files::keep_inputs([&args.file], parts.map(|(_, path)| path))?;
    let bytes = files::read(&args.file)?;
    let mut container = Container::parse(&bytes).map_err(|error| files::about(&args.file, error))?;
    if args.upgrade {
        container.upgrade().map_err(|error| files::about(&args.file, error))?;
    }
    let missing = |name: &str| no_such_section(&args.file, &container, name);

    let mut outputs = Vec::new();
    for (name, path) in &args.extract_section {
        outputs.push((path, container.extract(name).ok_or_else(|| missing(name))?.to_bytes()));
    }
    for (name, path) in &args.dump_section {
        outputs.push((path, container.section(name).ok_or_else(|| missing(name))?.data().to_vec()));
    }
    for name in &args.remove_section {
        container.section(name).ok_or_else(|| missing(name))?;
    }

    container.retain(|section| {
        let named = args.remove_section.iter().any(|name| name == section.name());
        !(named || args.strip_debug && section.is_debug())
    });
    let in_place =
        (args.strip_debug || args.upgrade || !args.remove_section.is_empty()).then_some(&args.file);
    outputs.extend(args.output.as_ref().or(in_place).map(|path| (path, container.to_bytes())));
    // The parts have been held against the input above; the container may take its place.
    files::release(&args.file);
    files::write_all(&outputs)
}

fn no_such_section(path: &Path, container: &Container, name: &str) -> Failure {
    let names: Vec<_> = container.sections().iter().map(|section| section.name()).collect();
    let error = Diagnostic::error(Code::BadOption, format!("the container has no section `{name}`"));
    files::about(path, error.note(format!("it has {}", names.join(", "))).into())
}
