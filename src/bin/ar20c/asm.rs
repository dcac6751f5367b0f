//! `ar20c asm`: assembles grate's languages.

use std::path::PathBuf;

use ar20c::asm::{self, Language};

use crate::files;
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The language of FILE
    language: LanguageName,

    /// The text; `-` is standard input
    file: PathBuf,

    /// Where to write the bare code; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LanguageName {
    /// A vertex program
    Vs,
    /// A fragment program
    Fs,
    /// A link program
    Lnk,
}

impl From<LanguageName> for Language {
    fn from(name: LanguageName) -> Language {
        match name {
            LanguageName::Vs => Language::Vertex,
            LanguageName::Fs => Language::Fragment,
            LanguageName::Lnk => Language::Link,
        }
    }
}

pub fn run(args: Args) -> Outcome {
    files::keep_inputs([&args.file], [&args.output])?;
    let text = files::read_text(&args.file)?;
    files::write(&args.output, asm::assemble(args.language.into(), &files::name(&args.file), &text)?)
}
