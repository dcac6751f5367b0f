//! `ar20c compile`: SPIR-V modules to a program.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ar20c::{Code, Compiler, Input, Program, Stage};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use crate::files;
use crate::options::CompileOptions;
use crate::report::{Failure, Outcome, Reporter};

const COMPILER_WORK: &str = "Compiler work";

#[derive(clap::Args)]
pub struct Args {
    /// A vertex module, a fragment module or both, in any order; `-` is standard input
    #[arg(value_name = "INPUT.spv", required_unless_present = "list_passes")]
    inputs: Vec<PathBuf>,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT", required_unless_present = "list_passes")]
    output: Option<PathBuf>,

    /// What to write
    #[arg(long, value_name = "KIND", default_value = "elf")]
    emit: Emit,

    /// The stage to write, for the kinds that hold one; the default is the fragment stage
    #[arg(long)]
    stage: Option<Stage>,

    /// The C name of the program, for `--emit c`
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
    options: CompileOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// The program container
    Elf,
    /// One stage's bare code: AR20-BIN, or vertex instructions
    Bin,
    /// grate's assembly languages; OUT is a folder that gets vs.asm, fs.asm and lnk.asm
    Asm,
    /// A C header with the code, its tables and the host1x words that bind it
    C,
    /// One stage, compiled alone, in the vendor compiler's container
    Cgbin,
    /// The IR as text, for modules of any stage
    Ir,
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
    let modules = files::Modules::read(&args.inputs)?;

    let mut compiler = Compiler::new();
    args.print_after.iter().for_each(|pass| compiler.print_after(pass));
    if args.time_passes {
        compiler.time_passes();
    }
    let outputs = args.compile(&mut compiler, &modules.inputs(), output, reporter);
    // The dumps matter most when a pass has failed.
    reporter.text(&compiler.take_dumps());
    if args.time_passes {
        reporter.text(&time_report(&compiler.take_times()));
    }
    files::write_all(&outputs?)
}

impl Args {
    /// Refuses options that contradict each other.
    fn check(&self, output: &Path) -> Outcome {
        let conflict = if self.stage.is_some() && !matches!(self.emit, Emit::Bin | Emit::Cgbin | Emit::Ir) {
            "this kind of output holds both stages, so `--stage` does not apply to it"
        } else if self.line_map.is_some() && self.emit == Emit::Ir {
            "`--emit ir` makes no code for `--line-map` to describe; the IR shows its lines itself"
        } else if self.emit == Emit::Asm && files::is_stream(output) {
            "`--emit asm` writes several files, so OUT must be a folder"
        } else if self.line_map.as_deref() == Some(output) {
            "`--line-map` and `--output` name the same file"
        } else {
            return files::keep_inputs(&self.inputs, self.output.iter().chain(&self.line_map));
        };
        Err(Failure::Usage(conflict.to_owned()))
    }

    fn compile(
        &self,
        compiler: &mut Compiler,
        inputs: &[Input],
        to: &Path,
        reporter: &Reporter,
    ) -> Outcome<Outputs> {
        let mut options = self.options.to_options();
        if self.emit == Emit::Ir {
            let mut stages = reporter.warnings(compiler.ir(inputs, &options)?);
            stages.retain(|&(stage, _)| self.stage.is_none_or(|wanted| wanted == stage));
            if stages.is_empty() {
                return Err(self.no_such_stage());
            }
            let texts: Vec<String> = stages.into_iter().map(|(_, text)| text).collect();
            return Ok(vec![(to.into(), texts.join("\n").into())]);
        }
        options.whole_uniforms |= matches!(self.emit, Emit::Asm | Emit::Cgbin);
        if self.emit == Emit::Cgbin {
            options.stage = self.stage.or_else(|| Compiler::new().check(inputs, &options).ok()?.output.pop());
        }
        let program = reporter.warnings(compiler.compile(inputs, &options)?);
        let about_input = |error| files::about(&self.inputs[0], error);
        let mut outputs: Outputs = match self.emit {
            Emit::Elf => vec![(to.into(), compiler.write_container(&program))],
            Emit::Bin => vec![(to.into(), self.bare_code(&program).ok_or_else(|| self.no_such_stage())?)],
            Emit::Asm => {
                let texts = program.to_assembly(&options).map_err(about_input)?;
                files::create_folder(to)?;
                let texts = reporter.warnings(texts).into_iter();
                texts.map(|(language, text)| (to.join(language.file_name()), text.into())).collect()
            }
            Emit::C => vec![(to.into(), program.to_c_header(&self.symbol).map_err(about_input)?.into())],
            Emit::Cgbin => {
                let cgbin = program.to_cgbin(&options).map_err(about_input)?;
                vec![(to.into(), reporter.warnings(cgbin))]
            }
            Emit::Ir => unreachable!("the IR needs no program"),
        };
        outputs.extend(self.line_map.clone().map(|path| (path, (program.line_map() + "\n").into())));
        Ok(outputs)
    }

    fn bare_code(&self, program: &Program) -> Option<Vec<u8>> {
        match self.stage {
            None => program.fragment_code().or_else(|| program.vertex_code()),
            Some(Stage::Vertex) => program.vertex_code(),
            Some(Stage::Fragment) => program.fragment_code(),
            Some(_) => None,
        }
    }

    fn no_such_stage(&self) -> Failure {
        let message = format!(
            "`--stage` asks for a {} shader, and no input is one",
            self.stage.map_or("", Stage::name)
        );
        Failure::file(files::name(&self.inputs[0]), Code::BadOption, message)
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
