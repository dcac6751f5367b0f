//! `ar20c man`: manual pages, made from the same text as `--help`.

use std::path::PathBuf;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::report::Outcome;
use crate::{Cli, files};

#[derive(clap::Args)]
pub struct Args {
    /// Write a page for ar20c and one for each subcommand to this folder, instead of printing the first
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let mut main = Cli::command().disable_help_subcommand(true);
    main.build();
    let Some(folder) = args.out else { return files::print(page(&main).1) };
    files::create_folder(&folder)?;
    let pages = std::iter::once(&main).chain(main.get_subcommands()).map(page);
    files::write_all(&pages.map(|(name, roff)| (folder.join(name), roff)).collect::<Vec<_>>())
}

/// The file name and the text of a command's page.
fn page(command: &Command) -> (String, Vec<u8>) {
    let man = Man::new(command.clone());
    let mut roff = Vec::new();
    man.render(&mut roff).expect("writing to memory cannot fail");
    (man.get_filename(), roff)
}
