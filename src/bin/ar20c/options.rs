//! The options that every compiling subcommand shares.

use ar20c::{Blend, OptLevel, Options, Specialization};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, ValueEnum};

/// What selects the code in a module.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Modules")]
pub struct ModuleOptions {
    /// The entry point of a module that has several; give it once for each stage
    #[arg(long = "entry", value_name = "NAME")]
    entries: Vec<String>,

    /// Set a specialization constant, by its id or name
    #[arg(long = "spec", value_name = "[STAGE:]ID=VALUE")]
    specializations: Vec<Specialization>,

    /// With `-Werror`, refuse the input if there is a warning
    #[arg(short = 'W', value_name = "error", hide_possible_values = true, overrides_with = "warnings")]
    warnings: Option<Warnings>,
}

/// What shapes the machine code.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Code generation")]
pub struct CompileOptions {
    /// 0: the least work that still fits; 1: the default; 2: the most search
    #[arg(short = 'O', value_name = "LEVEL", default_value = "1", overrides_with = "level")]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    level: Level,

    /// Link, but move no computation between the stages
    #[arg(long)]
    no_cross_stage: bool,

    /// Keep each uniform whole and in its own stage, for loaders that copy a vector to one place
    #[arg(long)]
    whole_uniforms: bool,

    /// Promise that an input or uniform suits fx10: -2 to 2, in steps of 1/256
    #[arg(long, value_name = "NAME")]
    lowp: Vec<String>,

    /// Decode the result and check it against the IR
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    state: StateOptions,

    #[command(flatten)]
    module: ModuleOptions,
}

/// Pipeline state that AR20 has no unit for, and so takes in its programs.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Pipeline state")]
struct StateOptions {
    /// The clip depth that the vertex shader follows; Vulkan's is zero-to-one
    #[arg(long, value_name = "RANGE", default_value = "minus-one-to-one")]
    clip_z: ClipZ,

    /// Blend with the target, in GL's names: GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA,...
    #[arg(long, value_name = "EQ,SRC,DST,EQA,SRCA,DSTA")]
    blend: Option<Blend>,

    /// The colour channels to write, as letters (RGB) or digits (1110)
    #[arg(long, value_name = "RGBA", default_value = "RGBA", value_parser = ar20c::parse_color_mask)]
    color_mask: [bool; 4],

    /// Whether a program that discards stores depth
    #[arg(long, value_name = "BOOL", default_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    depth_mask: bool,

    /// Whether a program that discards stores stencil
    #[arg(long, value_name = "BOOL", default_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    stencil_mask: bool,

    /// Whether a program that discards stores coverage
    #[arg(long, value_name = "BOOL", default_value = "true", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    coverage_mask: bool,

    /// Also take blending and masks from `#pragma profilepragma` in embedded source
    #[arg(long)]
    pragmas: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Warnings {
    Error,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "0")]
    Least,
    #[value(name = "1")]
    Default,
    #[value(name = "2")]
    Most,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ClipZ {
    MinusOneToOne,
    ZeroToOne,
}

impl ModuleOptions {
    /// The library's options, with the default for all others.
    pub fn to_options(&self) -> Options {
        let mut options = Options::default();
        options.entries = self.entries.clone();
        options.specializations = self.specializations.clone();
        options.warnings_are_errors = self.warnings.is_some();
        options
    }
}

impl CompileOptions {
    /// The library's options.
    pub fn to_options(&self) -> Options {
        let mut options = self.module.to_options();
        options.level = match self.level {
            Level::Least => OptLevel::O0,
            Level::Default => OptLevel::O1,
            Level::Most => OptLevel::O2,
        };
        options.cross_stage = !self.no_cross_stage;
        options.whole_uniforms = self.whole_uniforms;
        options.lowp = self.lowp.clone();
        options.verify = self.verify;

        let state = &self.state;
        options.clip_z_zero_to_one = state.clip_z == ClipZ::ZeroToOne;
        options.blend = state.blend;
        options.color_mask = state.color_mask;
        options.depth_mask = state.depth_mask;
        options.stencil_mask = state.stencil_mask;
        options.coverage_mask = state.coverage_mask;
        options.pragmas = state.pragmas;
        options
    }
}
