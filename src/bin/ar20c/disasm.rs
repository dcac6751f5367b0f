//! `ar20c disasm`: lists machine code.

use std::path::PathBuf;

use ar20c::{Container, Program};

use crate::asm::LanguageName;
use crate::files;
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A container, bare AR20-BIN, or the vendor's .cgbin or .stream; `-` is standard input
    file: PathBuf,

    /// Show the source lines among the code
    #[arg(short = 'S', long)]
    source: bool,

    /// Read FILE as bare code of this kind
    #[arg(long, value_name = "KIND", conflicts_with = "source")]
    raw: Option<LanguageName>,
}

pub fn run(args: Args) -> Outcome {
    let bytes = files::read(&args.file)?;
    let list = |mut program: Program| {
        if !args.source {
            return program.listing();
        }
        program.load_sources(files::read_source);
        program.source_listing()
    };
    let listing = match args.raw {
        None if Container::is_container(&bytes) => Program::from_container(&bytes).and_then(list),
        None if Program::is_cgbin(&bytes) => Program::from_cgbin(&bytes).and_then(list),
        raw => ar20c::disassemble(&bytes, raw.map(Into::into)),
    };
    files::print(listing.map_err(|error| files::about(&args.file, error))?)
}
