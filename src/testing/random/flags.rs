//! The options of a random program, as a list from which shrinking can drop any.

use std::fmt;

use super::tree::{Role, Type, Variable, name};
use crate::model::dice::Dice;
use crate::model::format::{CompareOp, LogicOp, SamplerFormat, TargetFormat};
use crate::model::option_text::{EQUATIONS, FACTORS, parse_color_mask};
use crate::model::options::{OptLevel, Options};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Flag {
    Level(OptLevel),
    NoCrossStage,
    ClipZ,
    Blend(String),
    ColorMask(String),
    NoDepth,
    NoStencil,
    NoCoverage,
    Lowp(String),
    WholeUniforms,
    /// Any option by its name, with its value.
    Set(&'static str, String),
    /// Compile each stage alone, then link them.
    Apart,
}

pub(super) fn generate(dice: &mut Dice, variables: &[Variable]) -> Vec<Flag> {
    let mut rule = || [dice.pick(&EQUATIONS).0, dice.pick(&FACTORS).0, dice.pick(&FACTORS).0].join(",");
    let (color, alpha) = (rule(), rule());
    let blends = [&format!("{color},{alpha}"), &color, "FUNC_ADD,SRC_ALPHA,ONE_MINUS_SRC_ALPHA"];
    let chances = [
        (3, Flag::Level(dice.pick(&[OptLevel::O0, OptLevel::O0, OptLevel::O2]))),
        (4, Flag::Blend(dice.pick(&blends).into())),
        (10, Flag::ColorMask(format!("{:04b}", dice.below(16)))),
        (6, Flag::NoCrossStage),
        (10, Flag::ClipZ),
        (6, Flag::NoDepth),
        (6, Flag::NoStencil),
        (6, Flag::NoCoverage),
        (12, Flag::WholeUniforms),
        (12, Flag::Apart),
    ];
    let mut flags: Vec<Flag> =
        chances.into_iter().filter(|&(odds, _)| dice.one_in(odds)).map(|(_, flag)| flag).collect();
    if dice.one_in(8) {
        for (index, variable) in variables.iter().enumerate() {
            let is_input = matches!(variable.role, Role::Uniform | Role::Attribute | Role::Varying { .. });
            if is_input && matches!(variable.ty, Type::Float(_)) && dice.one_in(2) {
                flags.push(Flag::Lowp(name(index)));
            }
        }
    }
    let outputs = variables.iter().filter(|variable| variable.role == Role::Color).count();
    if dice.one_in(if outputs > 1 { 2 } else { 6 }) {
        let is_masked = flags.iter().any(|flag| matches!(flag, Flag::ColorMask(_)));
        (0..outputs).for_each(|output| flags.extend(target_flags(dice, output, &alpha, is_masked)));
    }
    let is_sampler =
        |ty| matches!(ty, Type::Sampler2D | Type::SamplerCube | Type::SamplerArray | Type::Sampler3D);
    for index in (0..variables.len()).filter(|&index| is_sampler(variables[index].ty)) {
        let format = format!("{}={}", name(index), dice.pick(SamplerFormat::ALL));
        let comparison =
            format!("{}={},{}", name(index), dice.pick(CompareOp::ALL), dice.pick(&["nearest", "linear"]));
        let chances = [
            (6, "sampler-format", format),
            (6, "sampler-compare", comparison),
            (12, "no-mipmaps", name(index)),
        ];
        flags.extend(
            chances.into_iter().filter(|it| dice.one_in(it.0)).map(|(_, name, value)| Flag::Set(name, value)),
        );
    }
    // A copy of the dice, so that each seed that a test names keeps its shaders.
    let mut dice = Dice::of(dice.0);
    for index in (0..variables.len()).filter(|&index| is_sampler(variables[index].ty)) {
        let border = format!("{}=1,0.25,0,0.5,{}", name(index), dice.pick(&["s", "st", "str"]));
        flags.extend(dice.one_in(12).then_some(Flag::Set("sampler-border", border)));
    }
    flags.extend(dice.one_in(8).then(|| Flag::Set("host-uniforms", "true".into())));
    flags
}

/// A format, and then blending, a mask or a logic operation, for one colour output.
fn target_flags(dice: &mut Dice, output: usize, blend: &str, is_masked: bool) -> Vec<Flag> {
    let maskable = [LogicOp::Xor, LogicOp::And, LogicOp::OrInverted, LogicOp::Invert];
    let has_mask = dice.one_in(4);
    let chances = [
        (dice.one_in(2), "target-format", dice.pick(TargetFormat::ALL).to_string()),
        (dice.one_in(3), "target-blend", blend.to_owned()),
        (has_mask, "target-mask", format!("{:04b}", dice.below(16))),
        (
            dice.one_in(3),
            "target-logic-op",
            dice.pick(if is_masked || has_mask { &maskable } else { LogicOp::ALL }).to_string(),
        ),
    ];
    chances
        .into_iter()
        .filter(|it| it.0)
        .map(|(_, name, value)| Flag::Set(name, format!("{output}={value}")))
        .collect()
}

pub(super) fn options(flags: &[Flag]) -> Options {
    let mut options = Options { verify: true, ..Options::default() };
    for flag in flags {
        match flag {
            Flag::Level(level) => options.level = *level,
            Flag::NoCrossStage => options.cross_stage = false,
            Flag::ClipZ => options.clip_z_zero_to_one = true,
            Flag::Blend(text) => options.blend = Some(text.parse().unwrap()),
            Flag::ColorMask(text) => options.color_mask = parse_color_mask(text).unwrap(),
            Flag::NoDepth => options.depth_mask = false,
            Flag::NoStencil => options.stencil_mask = false,
            Flag::NoCoverage => options.coverage_mask = false,
            Flag::Lowp(name) => options.lowp.push(name.clone()),
            Flag::WholeUniforms => options.whole_uniforms = true,
            Flag::Set(name, value) => options.set(name, value).unwrap(),
            Flag::Apart => {}
        }
    }
    options
}

/// As `ar20c compile` takes it. What has no flag there is a comment.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Flag::Level(level) => write!(f, "-{level:?}"),
            Flag::NoCrossStage => write!(f, "--no-cross-stage"),
            Flag::ClipZ => write!(f, "--clip-z zero-to-one"),
            Flag::Blend(text) => write!(f, "--blend {text}"),
            Flag::ColorMask(text) => write!(f, "--color-mask {text}"),
            Flag::NoDepth => write!(f, "--depth-mask false"),
            Flag::NoStencil => write!(f, "--stencil-mask false"),
            Flag::NoCoverage => write!(f, "--coverage-mask false"),
            Flag::Lowp(name) => write!(f, "--lowp {name}"),
            Flag::WholeUniforms => write!(f, "`# with Options::whole_uniforms`"),
            Flag::Set(name, value) if value == "true" => write!(f, "--{name}"),
            Flag::Set(name, value) => write!(f, "--{name} {value}"),
            Flag::Apart => write!(f, "`# each stage alone, then linked`"),
        }
    }
}
