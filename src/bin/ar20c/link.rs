//! `ar20c link`: joins two stages that were compiled alone.

use std::path::PathBuf;

use ar20c::{Code, Options, Program};

use crate::files;
use crate::report::{Outcome, Reporter};

#[derive(clap::Args)]
pub struct Args {
    /// A vertex stage that was compiled alone, or one in the vendor's container
    #[arg(value_name = "VERTEX.ar20")]
    vertex: PathBuf,

    /// A fragment stage of the same kind
    #[arg(value_name = "FRAGMENT.ar20")]
    fragment: PathBuf,

    /// Where to write the program; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// With `-Werror`, refuse the input if there is a warning
    #[arg(short = 'W', value_name = "error", value_parser = ["error"], hide_possible_values = true)]
    warnings: Option<String>,

    /// Allow the warning with this code: it is not shown, and is no error under `-Werror`
    #[arg(short = 'A', long = "allow", value_name = "CODE", value_delimiter = ',')]
    allowed: Vec<Code>,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    files::keep_inputs([&args.vertex, &args.fragment], [&args.output])?;
    let (vertex, fragment) = (files::name(&args.vertex), files::name(&args.fragment));
    let stages =
        [(&*vertex, files::read_program(&args.vertex)?), (&*fragment, files::read_program(&args.fragment)?)];
    let mut options = Options::default();
    options.warnings_are_errors = args.warnings.is_some();
    options.allowed = args.allowed;
    let program = reporter.warnings(Program::link(stages, &options)?);
    files::write(&args.output, program.to_container())
}
