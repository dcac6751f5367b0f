//! The text forms of options, as the command line and `#pragma profilepragma` spell them.

use std::fmt;
use std::str::FromStr;

use crate::model::diagnostic::Code;
use crate::model::interface::{Descriptor, Stage};
use crate::model::options::{Blend, BlendEquation, BlendFactor, BlendRule, SpecValue, Specialization};

/// Why a text is not the option that it was given for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseOptionError(pub(crate) String);

impl fmt::Display for ParseOptionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParseOptionError {}

pub(crate) const EQUATIONS: [(&str, BlendEquation); 5] = [
    ("FUNC_ADD", BlendEquation::Add),
    ("FUNC_SUBTRACT", BlendEquation::Subtract),
    ("FUNC_REVERSE_SUBTRACT", BlendEquation::ReverseSubtract),
    ("MIN", BlendEquation::Min),
    ("MAX", BlendEquation::Max),
];

pub(crate) const FACTORS: [(&str, BlendFactor); 15] = [
    ("ZERO", BlendFactor::Zero),
    ("ONE", BlendFactor::One),
    ("SRC_COLOR", BlendFactor::SrcColor),
    ("ONE_MINUS_SRC_COLOR", BlendFactor::OneMinusSrcColor),
    ("SRC_ALPHA", BlendFactor::SrcAlpha),
    ("ONE_MINUS_SRC_ALPHA", BlendFactor::OneMinusSrcAlpha),
    ("DST_COLOR", BlendFactor::DstColor),
    ("ONE_MINUS_DST_COLOR", BlendFactor::OneMinusDstColor),
    ("DST_ALPHA", BlendFactor::DstAlpha),
    ("ONE_MINUS_DST_ALPHA", BlendFactor::OneMinusDstAlpha),
    ("CONSTANT_COLOR", BlendFactor::ConstantColor),
    ("ONE_MINUS_CONSTANT_COLOR", BlendFactor::OneMinusConstantColor),
    ("CONSTANT_ALPHA", BlendFactor::ConstantAlpha),
    ("ONE_MINUS_CONSTANT_ALPHA", BlendFactor::OneMinusConstantAlpha),
    ("SRC_ALPHA_SATURATE", BlendFactor::SrcAlphaSaturate),
];

/// Looks up one of GL's names, in any case and with or without `GL_`.
fn gl_name<T: Copy>(text: &str, what: &str, names: &[(&str, T)]) -> Result<T, ParseOptionError> {
    let upper = text.trim().to_ascii_uppercase();
    let bare = upper.strip_prefix("GL_").unwrap_or(&upper);
    names.iter().find(|&&(name, _)| name == bare).map(|&(_, value)| value).ok_or_else(|| {
        let known: Vec<String> = names.iter().map(|(name, _)| format!("GL_{name}")).collect();
        ParseOptionError(format!("`{}` is not a blend {what}; use one of {}", text.trim(), known.join(", ")))
    })
}

impl FromStr for BlendEquation {
    type Err = ParseOptionError;

    /// Reads a name such as `GL_FUNC_ADD`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        gl_name(text, "equation", &EQUATIONS)
    }
}

impl FromStr for BlendFactor {
    type Err = ParseOptionError;

    /// Reads a name such as `GL_SRC_ALPHA`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        gl_name(text, "factor", &FACTORS)
    }
}

impl FromStr for Blend {
    type Err = ParseOptionError;

    /// Reads `EQ,SRC,DST,EQA,SRCA,DSTA` in GL's names, or the first three alone for both colour and alpha.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let names: Vec<&str> = text.split(',').collect();
        if !matches!(names.len(), 3 | 6) {
            return Err(ParseOptionError(format!(
                "blending takes EQ,SRC,DST,EQA,SRCA,DSTA or EQ,SRC,DST, not {} names",
                names.len()
            )));
        }
        let rule =
            |names: &[&str]| Ok(BlendRule::new(names[0].parse()?, names[1].parse()?, names[2].parse()?));
        Ok(Blend::new(rule(&names[..3])?, rule(&names[names.len() - 3..])?))
    }
}

impl FromStr for Code {
    type Err = ParseOptionError;

    /// Reads the code of a warning, such as `W0001`. An error cannot be allowed, so its code is refused.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let warnings = || Code::ALL.iter().copied().filter(|code| code.as_str().starts_with('W'));
        warnings().find(|code| code.as_str().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let known: Vec<&str> = warnings().map(Code::as_str).collect();
            ParseOptionError(format!(
                "`{text}` is not the code of a warning; use one of {}",
                known.join(", ")
            ))
        })
    }
}

impl FromStr for Stage {
    type Err = ParseOptionError;

    /// Reads a stage's name, or the short form that glslang takes as a file extension.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.to_ascii_lowercase().replace(['-', '_'], " ").as_str() {
            "vertex" | "vert" | "vs" => Stage::Vertex,
            "fragment" | "frag" | "fs" => Stage::Fragment,
            "tessellation control" | "tesc" => Stage::TessellationControl,
            "tessellation evaluation" | "tese" => Stage::TessellationEvaluation,
            "geometry" | "geom" => Stage::Geometry,
            "compute" | "comp" => Stage::Compute,
            "task" => Stage::Task,
            "mesh" => Stage::Mesh,
            _ => {
                return Err(ParseOptionError(format!("`{text}` is not a stage; use `vertex` or `fragment`")));
            }
        })
    }
}

impl Descriptor {
    /// Whether an option's `pattern` means the texture or sampler of this `name` that is here.
    pub fn is_named(self, name: &str, pattern: &str) -> bool {
        let Some(place) = pattern.strip_prefix('@') else {
            let rest = name.strip_prefix(pattern).filter(|_| !name.is_empty());
            return pattern == "*" || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
        };
        let (numbers, own) =
            (place.split('.').map(|it| it.parse().ok()), [self.set, self.binding, self.element].map(Some));
        numbers.clone().eq(own) || numbers.eq(own.into_iter().take(2))
    }
}

impl FromStr for Specialization {
    type Err = ParseOptionError;

    /// Reads `[STAGE:]ID=VALUE`, where `ID` is the constant's id or name.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let malformed = || ParseOptionError("expected [STAGE:]ID=VALUE, such as `fragment:taps=4`".into());
        let (target, value) = text.split_once('=').ok_or_else(malformed)?;
        let (stage, constant) = match target.split_once(':') {
            Some((stage, constant)) => (Some(stage.trim().parse()?), constant.trim()),
            None => (None, target.trim()),
        };
        if constant.is_empty() || value.trim().is_empty() {
            return Err(malformed());
        }
        Ok(Specialization::new(stage, constant, SpecValue::Text(value.trim().into())))
    }
}

/// Reads a value for [`Options::color_mask`](crate::Options::color_mask): the letters of the channels that are
/// written (`RGB`), a digit for each channel (`1110`), or `none`.
pub fn parse_color_mask(text: &str) -> Result<[bool; 4], ParseOptionError> {
    let lower = text.to_ascii_lowercase();
    if matches!(lower.as_str(), "none" | "0") {
        return Ok([false; 4]);
    }
    if let Ok(digits) = <[u8; 4]>::try_from(lower.as_bytes())
        && digits.iter().all(|digit| b"01".contains(digit))
    {
        return Ok(digits.map(|digit| digit == b'1'));
    }
    if !lower.chars().all(|letter| "rgba-".contains(letter)) {
        return Err(ParseOptionError("expected letters of RGBA, four digits such as 1110, or `none`".into()));
    }
    Ok(['r', 'g', 'b', 'a'].map(|channel| lower.contains(channel)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blending_takes_one_rule_or_two() {
        let over = BlendRule::new(BlendEquation::Add, BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha);
        let most = BlendRule::new(BlendEquation::Max, BlendFactor::One, BlendFactor::Zero);
        let color = "GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA";
        assert_eq!(color.parse(), Ok(Blend::new(over, over)));
        assert_eq!(format!("{color}, max, one, zero").parse(), Ok(Blend::new(over, most)));
        assert!(format!("{color},GL_MAX").parse::<Blend>().is_err());
        assert!("GL_ONE,GL_ONE,GL_ONE".parse::<Blend>().unwrap_err().0.contains("GL_FUNC_ADD"));
    }

    #[test]
    fn specializations_may_name_a_stage() {
        let value = |text: &str| SpecValue::Text(text.into());
        assert_eq!("3=-0.5".parse(), Ok(Specialization::new(None, "3", value("-0.5"))));
        assert_eq!("frag:taps=4".parse(), Ok(Specialization::new(Some(Stage::Fragment), "taps", value("4"))));
        for wrong in ["taps", "=4", "taps=", "pixel:taps=4"] {
            assert!(wrong.parse::<Specialization>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_sampler_is_named_by_name_array_or_place() {
        let matches = |pattern| Descriptor { set: 1, binding: 2, element: 3 }.is_named("maps[3]", pattern);
        assert_eq!(["maps[3]", "maps", "*", "@1.2", "@1.2.3"].map(matches), [true; 5]);
        assert_eq!(["maps[2]", "map", "", "@1", "@1.2.0", "@0.2"].map(matches), [false; 6]);
    }

    #[test]
    fn color_masks_are_letters_or_digits() {
        assert_eq!(parse_color_mask("RgA"), Ok([true, true, false, true]));
        assert_eq!(parse_color_mask("0110"), Ok([false, true, true, false]));
        assert_eq!(parse_color_mask("none"), Ok([false; 4]));
        assert!(parse_color_mask("xyz").is_err() && parse_color_mask("110").is_err());
    }
}
