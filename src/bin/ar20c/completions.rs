//! `ar20c completions`: a completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::report::Outcome;
use crate::{Cli, files};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write a script for
    shell: Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ar20c", &mut script);
    files::print(script)
}
