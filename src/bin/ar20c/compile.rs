//! `ar20c compile`: GLSL or SPIR-V shaders to a program.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ar20c::{Compiler, Diagnostic, Error, Input, Options, Stage};
use clap::builder::PossibleValuesParser;

use crate::depfile::{DepfileOptions, Rule};
use crate::emit::{Form, Request};
use crate::files;
use crate::options::CompileOptions;
use crate::report::{Failure, Outcome, Reporter};
use crate::sources::{GlslOptions, Plan};

const COMPILER_WORK: &str = "Compiler work";

#[derive(clap::Args)]
pub struct Args {
    /// A vertex shader, a fragment shader or both, as SPIR-V or as GLSL in NAME.vert and NAME.frag; or a pipeline file,
    /// NAME.json. `-` is standard input
    #[arg(value_name = "INPUT", required_unless_present = "list_passes")]
    inputs: Vec<PathBuf>,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT", required_unless_present = "list_passes")]
    output: Option<PathBuf>,

    /// What to write
    #[arg(long, value_name = "KIND", default_value = "elf")]
    emit: Form,

    /// The stage to write, for the kinds that hold one; the default is the fragment stage
    #[arg(long)]
    stage: Option<Stage>,

    /// The C name of the program, for `--emit c` and `--emit structs`
    #[arg(long, value_name = "NAME", default_value = "ar20_shader")]
    symbol: String,

    /// Also write the file and line of each byte offset in the bare code, as JSON
    #[arg(long, value_name = "FILE")]
    line_map: Option<PathBuf>,

    /// List the passes, and compile nothing
    #[arg(long, help_heading = COMPILER_WORK)]
    list_passes: bool,

    /// Print the program to standard error after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names())]
    #[arg(help_heading = COMPILER_WORK)]
    print_after: Vec<String>,

    /// Print the time of each pass to standard error
    #[arg(long, help_heading = COMPILER_WORK)]
    time_passes: bool,

    #[command(flatten)]
    depfile: DepfileOptions,

    #[command(flatten)]
    glsl: GlslOptions,

    #[command(flatten)]
    options: CompileOptions,
}

/// Files to write, with their contents.
type Outputs = Vec<(PathBuf, Vec<u8>)>;

fn pass_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Compiler::passes().map(|(name, _)| name).chain(["all"]))
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let Some(output) = args.output.as_deref().filter(|_| !args.list_passes) else {
        return files::print(
            Compiler::passes().map(|(name, job)| format!("{name:10} {job}\n")).collect::<String>(),
        );
    };
    args.check(output)?;
    let plan = Plan::of_arguments(&args.inputs, &args.glsl, args.options.to_options())?;
    reporter.diagnostics(&plan.warnings);
    let modules = plan.load()?;

    let mut compiler = Compiler::new();
    args.print_after.iter().for_each(|pass| compiler.print_after(pass));
    if args.time_passes {
        compiler.time_passes();
    }
    let (options, mut warnings) = (modules.options(&plan.options), modules.warnings.clone());
    let outputs = args.compile(&mut compiler, &modules.inputs(), &options, output, &mut warnings);
    reporter.diagnostics(&warnings);
    // The dumps matter most when a pass has failed.
    reporter.text(&compiler.take_dumps());
    if args.time_passes {
        reporter.text(&time_report(&compiler.take_times()));
    }
    let mut outputs = outputs.map_err(|error| files::about(&args.inputs[0], error))?;
    let prerequisites = plan.named_files().chain(&modules.included).cloned().collect();
    outputs.extend(
        args.depfile.render(&[Rule { targets: vec![output.to_owned()], prerequisites }], &args.inputs)?,
    );
    if args.emit == Form::Asm {
        files::keep_inputs([], outputs.iter().map(|(path, _)| path))?;
        files::create_folder(output)?;
    }
    files::write_all(&outputs)
}

impl Args {
    /// Refuses options that contradict each other.
    fn check(&self, output: &Path) -> Outcome {
        let conflict = if self.stage.is_some() && !self.emit.holds_one_stage() && self.emit != Form::Ir {
            "this kind of output holds both stages, so `--stage` does not apply to it"
        } else if self.line_map.is_some() && self.emit == Form::Ir {
            "`--emit ir` makes no code for `--line-map` to describe; the IR shows its lines itself"
        } else if self.emit == Form::Asm && files::is_stream(output) {
            "`--emit asm` writes several files, so OUT must be a folder"
        } else {
            let outputs = [&self.output, &self.line_map, &self.depfile.depfile];
            return files::keep_inputs(&self.inputs, outputs.into_iter().flatten());
        };
        Err(Failure::Usage(conflict.to_owned()))
    }

    fn compile(
        &self,
        compiler: &mut Compiler,
        inputs: &[Input],
        options: &Options,
        to: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Outputs, Error> {
        let mut request = Request { form: self.emit, stage: self.stage, symbol: &self.symbol };
        if self.emit.is_compiled_alone() {
            request.stage = self.stage.or_else(|| Compiler::new().check(inputs, options).ok()?.output.pop());
        }
        let mut line_map = None;
        let parts = if self.emit == Form::Ir {
            request.ir(compiler, inputs, options, warnings)?
        } else {
            let compiled = compiler.compile(inputs, &request.options(options))?;
            warnings.extend(compiled.warnings);
            line_map = self.line_map.clone().map(|path| (path, (compiled.output.line_map() + "\n").into()));
            request.render(compiler, &compiled.output, options, warnings)?
        };
        let path = |file: Option<&str>| file.map_or(to.to_owned(), |file| to.join(file));
        Ok(parts.into_iter().map(|(file, bytes)| (path(file), bytes)).chain(line_map).collect())
    }
}

fn time_report(times: &[(&str, Duration)]) -> String {
    let total: Duration = times.iter().map(|&(_, time)| time).sum();
    let mut text = format!("{:10} {:>12} {:>6}\n", "pass", "microseconds", "share");
    for &(pass, time) in times.iter().chain([&("total", total)]) {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        let _ = writeln!(text, "{pass:10} {:12.1} {share:5.1}%", time.as_secs_f64() * 1e6);
    }
    text
}
