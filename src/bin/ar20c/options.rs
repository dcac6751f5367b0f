//! The options that every compiling subcommand shares.

use ar20c::Options;
use clap::ValueEnum;
use clap::builder::TypedValueParser;

/// A name and a value for [`Options::set`].
type Setting = (&'static str, String);

// What selects the code in a module.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Modules")]
pub struct ModuleOptions {
    /// The entry point of a module that has several; give it once for each stage
    #[arg(long = "entry", value_name = "NAME", value_parser = setting("entry"))]
    entries: Vec<Setting>,

    /// Set a specialization constant, by its id or name
    #[arg(long = "spec", value_name = "[STAGE:]ID=VALUE", value_parser = setting("spec"))]
    specializations: Vec<Setting>,

    #[command(flatten)]
    warnings: WarningOptions,
}

// What becomes of warnings.
#[derive(clap::Args, Clone)]
pub struct WarningOptions {
    /// With `-Werror`, refuse the input if there is a warning
    #[arg(short = 'W', value_name = "error", hide_possible_values = true, overrides_with = "warnings")]
    warnings: Option<Warnings>,

    /// Allow the warning with this code: it is not shown, and is no error under `-Werror`
    #[arg(short = 'A', long = "allow", value_name = "CODE", value_delimiter = ',', value_parser = setting("allow"))]
    allowed: Vec<Setting>,
}

// What shapes the machine code.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Code generation")]
pub struct CompileOptions {
    /// 0: the least work that still fits; 1: the default; 2: the most search
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "level", value_parser = setting("opt-level"))]
    level: Option<Setting>,

    /// Link, but move no computation between the stages
    #[arg(long)]
    no_cross_stage: bool,

    /// Refuse a fragment program that would spill to memory
    #[arg(long)]
    no_spill: bool,

    /// Keep each uniform whole and in its own stage, for loaders that copy a vector to one place
    #[arg(long)]
    whole_uniforms: bool,

    /// Let the binder compute terms of uniforms alone, once a draw
    #[arg(long)]
    host_uniforms: bool,

    /// Read a fragment shader's only varying from where libgrate's fixed link programs put it
    #[arg(long)]
    fixed_varying: bool,

    /// Link a vertex shader that is given alone with a fragment stage that stores nothing
    #[arg(long)]
    depth_only: bool,

    /// Promise that an input or uniform suits fx10: -2 to 2, in steps of 1/256
    #[arg(long, value_name = "NAME", value_parser = setting("lowp"))]
    lowp: Vec<Setting>,

    /// Decode the result and check it against the IR
    #[arg(long)]
    verify: bool,

    /// Leave out a pass that `compile --list-passes` marks as optional
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = setting("disable-pass"))]
    disable_pass: Vec<Setting>,

    #[command(flatten)]
    state: StateOptions,

    #[command(flatten)]
    module: ModuleOptions,
}

// Pipeline state that AR20 has no unit for, and so takes in its programs.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Pipeline state")]
struct StateOptions {
    /// The clip depth that the vertex shader follows: minus-one-to-one, the default, or Vulkan's zero-to-one
    #[arg(long, value_name = "RANGE", value_parser = setting("clip-z"))]
    clip_z: Option<Setting>,

    /// Blend every colour output with its target, in GL's names: GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA,...
    #[arg(long, value_name = "EQ,SRC,DST,EQA,SRCA,DSTA", value_parser = setting("blend"))]
    blend: Option<Setting>,

    /// The colour channels to write, as letters (RGB) or digits (1110); all by default
    #[arg(long, value_name = "RGBA", value_parser = setting("color-mask"))]
    color_mask: Option<Setting>,

    /// Combine every colour output with its target bit by bit: and, or, xor, invert, ..., or dynamic
    #[arg(long, value_name = "OP", value_parser = setting("logic-op"))]
    logic_op: Option<Setting>,

    /// What the target of colour output N holds: fixed_unsigned, half_float, half_float_packed or
    /// half_float_luminance_alpha
    #[arg(long, value_name = "N=FORMAT", value_parser = setting("target-format"))]
    target_format: Vec<Setting>,

    /// As --blend for colour output N alone; `none` turns its blending off
    #[arg(long, value_name = "N=EQ,SRC,DST,...", value_parser = setting("target-blend"))]
    target_blend: Vec<Setting>,

    /// As --color-mask for colour output N alone
    #[arg(long, value_name = "N=RGBA", value_parser = setting("target-mask"))]
    target_mask: Vec<Setting>,

    /// As --logic-op for colour output N alone
    #[arg(long, value_name = "N=OP", value_parser = setting("target-logic-op"))]
    target_logic_op: Vec<Setting>,

    /// The target of colour output N is also the input attachment with this index
    #[arg(long, value_name = "N=INDEX", value_parser = setting("target-input"))]
    target_input: Vec<Setting>,

    /// What a texture holds: fixed_unsigned, fixed_signed, half_float, half_float_packed,
    /// half_float_luminance_alpha or depth16
    #[arg(long, value_name = "NAME=FORMAT", value_parser = setting("sampler-format"))]
    sampler_format: Vec<Setting>,

    /// The comparison of a shadow sampler, less_or_equal by default; `linear` blends those of four texels
    #[arg(long, value_name = "NAME=OP[,linear]", value_parser = setting("sampler-compare"))]
    sampler_compare: Vec<Setting>,

    /// The sampler clamps to a border of this colour, on the axes of `str` that follow it or else on all
    #[arg(long, value_name = "NAME=R,G,B,A[,AXES]", value_parser = setting("sampler-border"))]
    sampler_border: Vec<Setting>,

    /// Promise that a texture has one level and one filter, so that no code works out a level for it
    #[arg(long, value_name = "NAME", value_parser = setting("no-mipmaps"))]
    no_mipmaps: Vec<Setting>,

    /// Whether a program that discards stores depth; true by default
    #[arg(long, value_name = "BOOL", value_parser = setting("depth-mask"))]
    depth_mask: Option<Setting>,

    /// Whether a program that discards stores stencil; true by default
    #[arg(long, value_name = "BOOL", value_parser = setting("stencil-mask"))]
    stencil_mask: Option<Setting>,

    /// Whether a program that discards stores coverage; true by default
    #[arg(long, value_name = "BOOL", value_parser = setting("coverage-mask"))]
    coverage_mask: Option<Setting>,

    /// Rely on embedded source for `#pragma profilepragma`, without a warning that a build could lose it
    #[arg(long)]
    pragmas: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Warnings {
    Error,
}

/// Checks a value with the library's setter, so that the command refuses what the library would.
fn setting(name: &'static str) -> impl TypedValueParser<Value = Setting> {
    move |value: &str| Options::default().set(name, value).map(|()| (name, value.to_owned()))
}

/// `options` with `settings`, which the parser has checked, and each switch that is given.
fn options_with<'a>(
    mut options: Options,
    settings: impl Iterator<Item = &'a Setting>,
    switches: &[(bool, &str, &str)],
) -> Options {
    let switches = switches.iter().filter(|(given, ..)| *given).map(|&(_, name, value)| (name, value));
    for (name, value) in settings.map(|(name, value)| (*name, value.as_str())).chain(switches) {
        options.set(name, value).expect("the parser has checked the value");
    }
    options
}

impl ModuleOptions {
    /// The library's options, with the default for all others.
    pub fn to_options(&self) -> Options {
        self.over(Options::default())
    }

    fn over(&self, options: Options) -> Options {
        self.warnings.over(options_with(options, self.entries.iter().chain(&self.specializations), &[]))
    }
}

impl WarningOptions {
    /// `options` with those that the command line gives.
    pub fn over(&self, options: Options) -> Options {
        options_with(
            options,
            self.allowed.iter(),
            &[(self.warnings.is_some(), "warnings-are-errors", "true")],
        )
    }
}

impl CompileOptions {
    /// The library's options.
    pub fn to_options(&self) -> Options {
        self.over(Options::default())
    }

    /// `options` with those that the command line gives.
    pub fn over(&self, options: Options) -> Options {
        let state = &self.state;
        let settings = [
            self.level.as_slice(),
            &self.lowp,
            &self.disable_pass,
            state.clip_z.as_slice(),
            state.blend.as_slice(),
            state.color_mask.as_slice(),
            state.logic_op.as_slice(),
            &state.target_format,
            &state.target_blend,
            &state.target_mask,
            &state.target_logic_op,
            &state.target_input,
            &state.sampler_format,
            &state.sampler_compare,
            &state.sampler_border,
            &state.no_mipmaps,
            state.depth_mask.as_slice(),
            state.stencil_mask.as_slice(),
            state.coverage_mask.as_slice(),
        ];
        let switches = [
            (self.no_cross_stage, "cross-stage", "false"),
            (self.no_spill, "spill", "false"),
            (self.whole_uniforms, "whole-uniforms", "true"),
            (self.fixed_varying, "fixed-varying", "true"),
            (self.depth_only, "depth-only", "true"),
            (self.host_uniforms, "host-uniforms", "true"),
            (self.verify, "verify", "true"),
            (state.pragmas, "pragmas", "true"),
        ];
        options_with(self.module.over(options), settings.into_iter().flatten(), &switches)
    }
}
