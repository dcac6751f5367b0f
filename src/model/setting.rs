//! Options by name: the one way in for the command, the C library, pragmas, and pipeline and project files.

use std::str::FromStr;

use super::option_text::{ParseOptionError, parse_color_mask};
use super::options::{Blend, OptLevel, Options, TargetOptions};

type Setter = fn(&mut Options, &str) -> Result<(), ParseOptionError>;

/// Declares the table of names, each with the statement that stores its value.
macro_rules! settings {
    (|$options:ident, $text:ident| $($name:literal => $store:expr,)*) => {
        const SETTINGS: &[(&str, Setter)] = &[$(($name, |$options, $text| {
            $store;
            Ok(())
        })),*];
    };
}

settings! { |options, text|
    "entry" => options.entries.push(text.into()),
    "spec" => options.specializations.push(text.parse()?),
    "warnings-are-errors" => options.warnings_are_errors = boolean(text)?,
    "allow" => options.allowed.push(text.parse()?),

    "opt-level" => options.level = choice(text, &LEVELS)?,
    "cross-stage" => options.cross_stage = boolean(text)?,
    "spill" => options.spill = boolean(text)?,
    "whole-uniforms" => options.whole_uniforms = boolean(text)?,
    "fixed-varying" => options.fixed_varying = boolean(text)?,
    "depth-only" => options.depth_only = boolean(text)?,
    "host-uniforms" => options.host_uniforms = boolean(text)?,
    "lowp" => options.lowp.push(text.into()),
    "verify" => options.verify = boolean(text)?,
    "disable-pass" => options.disabled_passes.push(text.into()),

    "clip-z" => options.clip_z_zero_to_one = choice(text, &CLIP_DEPTHS)?,
    "blend" => options.blend = Some(text.parse()?),
    "color-mask" => options.color_mask = parse_color_mask(text)?,
    "logic-op" => options.logic_op = Some(text.parse()?),
    "target-format" => target(options, text, |own, value| value.parse().map(|it| own.format = Some(it)))?,
    "target-blend" => target(options, text, |own, value| blend(value).map(|it| own.blend = Some(it)))?,
    "target-mask" => target(options, text, |own, value| parse_color_mask(value).map(|it| own.color_mask = Some(it)))?,
    "target-logic-op" => target(options, text, |own, value| value.parse().map(|it| own.logic_op = Some(it)))?,
    "target-input" => target(options, text, |own, value| index(value).map(|it| own.input_attachment = Some(it)))?,
    "sampler-format" => options.sampler_formats.push(named(text)?),
    "sampler-compare" => options.sampler_comparisons.push(named(text)?),
    "sampler-border" => options.sampler_borders.push(named(text)?),
    "no-mipmaps" => options.no_mipmaps.push(text.into()),
    "depth-mask" => options.depth_mask = boolean(text)?,
    "stencil-mask" => options.stencil_mask = boolean(text)?,
    "coverage-mask" => options.coverage_mask = boolean(text)?,
    "pragmas" => options.pragmas = boolean(text)?,
}

const LEVELS: [(&str, OptLevel); 3] = [("0", OptLevel::O0), ("1", OptLevel::O1), ("2", OptLevel::O2)];
const CLIP_DEPTHS: [(&str, bool); 2] = [("minus-one-to-one", false), ("zero-to-one", true)];

impl Options {
    /// Sets an option by its name on the command line, without the dashes. One that may be repeated adds a value.
    ///
    /// A switch takes `true` or `false`. `-O` is `opt-level`, `-Werror` is `warnings-are-errors`, and `--no-spill`
    /// is `spill` set to `false`. After an error the options are as they were.
    ///
    /// ```
    /// let mut options = ar20c::Options::default();
    /// options.set("color-mask", "RGB")?;
    /// assert_eq!(options.color_mask, [true, true, true, false]);
    /// # Ok::<(), ar20c::ParseOptionError>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), ParseOptionError> {
        let Some((_, setter)) = SETTINGS.iter().find(|&&(known, _)| known == name) else {
            let names: Vec<&str> = Options::names().collect();
            return Err(ParseOptionError(format!(
                "there is no such option; use one of {}",
                names.join(", ")
            )));
        };
        setter(self, value)
    }

    /// [`Options::set`] for a value that a reader of another notation has already checked.
    pub(crate) fn put(&mut self, name: &str, value: impl ToString) {
        self.set(name, &value.to_string()).expect("the reader has checked the value");
    }

    /// The names that [`Options::set`] takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().map(|&(name, _)| name)
    }
}

/// Reads `N=VALUE`, and has `store` set the value for colour output `N`.
fn target(
    options: &mut Options,
    text: &str,
    store: fn(&mut TargetOptions, &str) -> Result<(), ParseOptionError>,
) -> Result<(), ParseOptionError> {
    let malformed = || ParseOptionError("expected N=VALUE, where N is a colour output from 0 to 7".into());
    let (number, value) = text.split_once('=').ok_or_else(malformed)?;
    let own = number.trim().parse().ok().and_then(|number: usize| options.targets.get_mut(number));
    store(own.ok_or_else(malformed)?, value.trim())
}

/// Reads `NAME=VALUE`.
fn named<T: FromStr<Err = ParseOptionError>>(text: &str) -> Result<(String, T), ParseOptionError> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value)) {
        None | Some(("", _)) => {
            Err(ParseOptionError("expected NAME=VALUE, with the name of a sampler".into()))
        }
        Some((name, value)) => Ok((name.to_owned(), value.parse()?)),
    }
}

fn blend(text: &str) -> Result<Option<Blend>, ParseOptionError> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { text.parse().map(Some) }
}

fn index(text: &str) -> Result<u32, ParseOptionError> {
    text.parse().map_err(|_| ParseOptionError(format!("`{text}` is not the index of an input attachment")))
}

fn boolean(text: &str) -> Result<bool, ParseOptionError> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true),
        "false" | "f" | "no" | "n" | "off" | "0" => Ok(false),
        _ => Err(ParseOptionError("expected `true` or `false`".into())),
    }
}

fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, ParseOptionError> {
    choices.iter().find(|&&(name, _)| name == text).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        ParseOptionError(format!("expected one of {}", names.join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_sets_its_field() {
        let mut options = Options::default();
        for (name, value) in [("depth-mask", "0"), ("whole-uniforms", "True"), ("lowp", "a"), ("lowp", "b")] {
            options.set(name, value).unwrap();
        }
        let lowp = vec!["a".into(), "b".into()];
        assert_eq!(options, Options { depth_mask: false, whole_uniforms: true, lowp, ..Options::default() });
    }

    #[test]
    fn a_refusal_changes_nothing_and_lists_what_is_allowed() {
        let mut options = Options::default();
        assert!(options.set("opt-level", "3").unwrap_err().0.contains("0, 1, 2"));
        assert!(options.set("colour-mask", "RGB").unwrap_err().0.contains("color-mask"));
        assert!(options.set("spill", "perhaps").is_err());
        assert_eq!(options, Options::default());
    }
}
