//! The `ar20c` command: a thin layer over the library, with one module for each subcommand.

mod asm;
mod bench;
mod build;
mod check;
mod compile;
mod completions;
mod debug;
mod depfile;
mod disasm;
mod emit;
mod files;
mod glsl;
mod link;
mod man;
mod objcopy;
mod options;
mod project;
mod reflect;
mod report;
mod run;
mod sources;
mod stats;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use report::{MessageFormat, Outcome, Reporter};

const EXIT_STATUSES: &str = "\
Exit status:
  0   done, perhaps with warnings
  1   the input was refused, or a check failed
  2   wrong command line
  70  a fault of ar20c itself";

/// Compiles SPIR-V shaders for AR20, the GPU of NVIDIA Tegra 2 and 3
#[derive(Parser)]
#[command(name = "ar20c", version, after_help = EXIT_STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How to print errors and warnings
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT", display_order = 900)]
    message_format: MessageFormat,
}

// Deferred, since describing the options of every subcommand costs as much as a small compile.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Compile GLSL or SPIR-V shaders to a program
    Compile(compile::Args),
    /// Join two stages that were compiled alone
    Link(link::Args),
    /// Check the interfaces of modules of any stages, without compiling them
    Check(check::Args),
    /// Compile a project, or many pipelines, in one run
    Build(build::Args),
    /// Print the interface of a container or of a SPIR-V module
    Reflect(reflect::Args),
    /// Show what programs cost, and where the clocks go
    Stats(stats::Args),
    /// List the code of a container, of AR20-BIN or of the vendor's binaries
    Disasm(disasm::Args),
    /// Assemble a program in one of grate's languages
    Asm(asm::Args),
    /// Draw a picture with a program, in the simulator
    Run(run::Args),
    /// Show the lines and variables of one pixel or vertex, beside an f32 reference
    Debug(debug::Args),
    /// Extract, dump or remove the sections of a container
    Objcopy(objcopy::Args),
    /// Turn GLSL into SPIR-V
    Glsl(glsl::Args),
    /// Time the compiler on a folder of modules, by pass
    Bench(bench::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Write the manual pages
    Man(man::Args),
}

impl Command {
    fn run(self, reporter: &Reporter) -> Outcome {
        match self {
            Command::Compile(args) => compile::run(args, reporter),
            Command::Link(args) => link::run(args, reporter),
            Command::Check(args) => check::run(args, reporter),
            Command::Build(args) => build::run(args, reporter),
            Command::Reflect(args) => reflect::run(args, reporter),
            Command::Stats(args) => stats::run(args, reporter),
            Command::Disasm(args) => disasm::run(args),
            Command::Asm(args) => asm::run(args),
            Command::Run(args) => run::run(args, reporter),
            Command::Debug(args) => debug::run(args),
            Command::Objcopy(args) => objcopy::run(args),
            Command::Glsl(args) => glsl::run(args, reporter),
            Command::Bench(args) => bench::run(args, reporter),
            Command::Completions(args) => completions::run(args),
            Command::Man(args) => man::run(args),
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let reporter = Reporter::new(cli.message_format);
    reporter.finish(|| cli.command.run(&reporter))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// A doc comment on a struct of arguments would take the place of a deferred subcommand's description.
    #[test]
    fn each_subcommand_keeps_its_description() {
        let mut built = super::Cli::command();
        built.build();
        for deferred in super::Cli::command().get_subcommands() {
            assert_eq!(built.find_subcommand(deferred.get_name()).unwrap().get_about(), deferred.get_about());
        }
    }
}
