//! `ar20c check`: the interface checks alone.

use std::path::PathBuf;

use ar20c::Compiler;

use crate::files;
use crate::options::ModuleOptions;
use crate::report::{Outcome, Reporter};

#[derive(clap::Args)]
pub struct Args {
    /// The modules of one program, of any stages and in any order
    #[arg(required = true, value_name = "INPUT.spv")]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    options: ModuleOptions,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let modules = files::Modules::read(&args.inputs)?;
    reporter.warnings(Compiler::new().check(&modules.inputs(), &args.options.to_options())?);
    Ok(())
}
