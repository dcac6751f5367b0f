//! `ar20c check`: the interface checks alone.

use std::path::PathBuf;

use ar20c::Compiler;

use crate::options::ModuleOptions;
use crate::report::{Outcome, Reporter};
use crate::sources::{GlslOptions, Plan};

#[derive(clap::Args)]
pub struct Args {
    /// The modules of one program, of any stages and in any order; or GLSL sources, or a pipeline file
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    glsl: GlslOptions,

    #[command(flatten)]
    options: ModuleOptions,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let plan = Plan::of_arguments(&args.inputs, &args.glsl, args.options.to_options())?;
    reporter.diagnostics(&plan.warnings);
    let modules = plan.load()?;
    reporter.diagnostics(&modules.warnings);
    reporter.warnings(Compiler::new().check(&modules.inputs(), &modules.options(&plan.options))?);
    Ok(())
}
