//! The formats of textures and render targets, and the other state of both that is compiled into a program.
//!
//! No instruction names a format. The texture unit and the surfaces take theirs from descriptors, which the driver
//! must write to match the code.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::isa::number::Part;
use crate::model::option_text::ParseOptionError;

/// Declares a public enum whose variants are read and written by name. The first is the default.
macro_rules! named {
    ($(#[$meta:meta])* $name:ident, $what:literal {
        $(#[$first_meta:meta])* $first:ident = $first_text:literal $(| $first_alias:literal)*,
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $(#[$first_meta])* #[default] #[serde(rename = $first_text $(, alias = $first_alias)*)] $first,
            $($(#[$variant_meta])* #[serde(rename = $text $(, alias = $alias)*)] $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[$name] = &[Self::$first, $(Self::$variant),*];

            /// Its name in options, draw files and reflection.
            pub fn name(self) -> &'static str {
                match self {
                    Self::$first => $first_text,
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl FromStr for $name {
            type Err = ParseOptionError;

            /// Reads its name, in any case and with or without `GL_`.
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let lower = text.trim().to_ascii_lowercase().replace('-', "_");
                match lower.strip_prefix("gl_").unwrap_or(&lower) {
                    $first_text $(| $first_alias)* => Ok(Self::$first),
                    $($text $(| $alias)* => Ok(Self::$variant),)*
                    _ => {
                        let known: Vec<&str> = Self::ALL.iter().map(|known| known.name()).collect();
                        let (text, known) = (text.trim(), known.join(", "));
                        Err(ParseOptionError(format!("`{text}` is not a {}; use one of {known}", $what)))
                    }
                }
            }
        }
    };
}

named! {
    /// What a texture holds, as far as the code must know.
    SamplerFormat, "sampler format" {
        /// Up to four channels from 0 to 1, of at most 8 bits. Compressed formats are among them.
        FixedUnsigned = "fixed_unsigned",
        /// The same, but each channel `x` stands for `2x - 1`.
        FixedSigned = "fixed_signed",
        /// Four half floats. Red and green take one fetch, and blue and alpha another.
        HalfFloat = "half_float",
        /// Red, green and blue as packed floats. Alpha is 1.
        HalfFloatPacked = "half_float_packed",
        /// Two half floats: one for red, green and blue, and one for alpha.
        HalfFloatLuminanceAlpha = "half_float_luminance_alpha",
        /// A 16-bit depth buffer, bound as 8-bit luminance and alpha. The depth is in red.
        Depth16 = "depth16",
    }
}

named! {
    /// What a render target holds, as far as the code must know.
    TargetFormat, "target format" {
        /// Up to four channels from 0 to 1, of at most 8 bits.
        FixedUnsigned = "fixed_unsigned",
        /// Four half floats.
        HalfFloat = "half_float",
        /// Red, green and blue as packed floats.
        HalfFloatPacked = "half_float_packed",
        /// Two half floats, which take red and green.
        HalfFloatLuminanceAlpha = "half_float_luminance_alpha",
    }
}

named! {
    /// When a value passes a comparison with the depth that is stored.
    #[allow(missing_docs, reason = "the variants are Vulkan's names")]
    CompareOp, "comparison" {
        LessOrEqual = "less_or_equal" | "lequal",
        Less = "less",
        Equal = "equal",
        NotEqual = "not_equal" | "notequal",
        Greater = "greater",
        GreaterOrEqual = "greater_or_equal" | "gequal",
        Always = "always",
        Never = "never",
    }
}

named! {
    /// How the bits of the shader's colour combine with those of the target. The order is GL's and Vulkan's.
    #[allow(missing_docs, reason = "the variants are Vulkan's names")]
    LogicOp, "logic operation" {
        Clear = "clear",
        And = "and",
        AndReverse = "and_reverse",
        Copy = "copy",
        AndInverted = "and_inverted",
        NoOp = "no_op" | "noop",
        Xor = "xor",
        Or = "or",
        Nor = "nor",
        Equivalent = "equivalent" | "equiv",
        Invert = "invert",
        OrReverse = "or_reverse",
        CopyInverted = "copy_inverted",
        OrInverted = "or_inverted",
        Nand = "nand",
        Set = "set",
        /// Whichever the driver sets for the draw.
        Dynamic = "dynamic",
    }
}

impl LogicOp {
    /// Its number in GL, in Vulkan and in the register that selects it.
    pub fn code(self) -> Option<u8> {
        (self != LogicOp::Dynamic).then_some(self as u8)
    }

    /// Whether the store must combine two colours. Arithmetic gives the operations that read only one.
    pub(crate) fn combines(self) -> bool {
        use LogicOp::*;
        !matches!(self, Clear | Copy | NoOp | Invert | CopyInverted | Set)
    }
}

/// The comparison that a shadow sampler makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// When the reference passes.
    pub op: CompareOp,
    /// Whether the results of the four nearest texels are blended.
    pub linear: bool,
}

impl FromStr for Comparison {
    type Err = ParseOptionError;

    /// Reads `OP`, `OP,nearest` or `OP,linear`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (op, filter) = text.split_once(',').unwrap_or((text, "nearest"));
        let linear = match filter.trim().to_ascii_lowercase().trim_start_matches("gl_") {
            "nearest" => false,
            "linear" => true,
            _ => return Err(ParseOptionError(format!("`{filter}` is neither `nearest` nor `linear`"))),
        };
        Ok(Comparison { op: op.parse()?, linear })
    }
}

/// What a sampler that clamps to a border gives outside the texture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Border {
    /// As the shader gets it. A shadow sampler compares with its red.
    pub color: [f32; 4],
    /// Whether s, t and r have the border.
    pub axes: [bool; 3],
}

impl FromStr for Border {
    type Err = ParseOptionError;

    /// Reads `R,G,B,A`, or that and the letters of the axes, as in `1,1,1,1,st`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts: Vec<&str> = text.split(',').map(str::trim).collect();
        let (numbers, axes) = if let [numbers @ .., axes] = &parts[..]
            && parts.len() == 5
        {
            (numbers, *axes)
        } else {
            (&parts[..], "str")
        };
        let numbers: Option<Vec<f32>> =
            numbers.iter().map(|text| text.parse().ok().filter(|it: &f32| it.is_finite())).collect();
        let color = numbers.and_then(|numbers| numbers.try_into().ok());
        match color.filter(|_| !axes.is_empty() && axes.chars().all(|axis| "str".contains(axis))) {
            Some(color) => Ok(Border { color, axes: ['s', 't', 'r'].map(|axis| axes.contains(axis)) }),
            None => Err(ParseOptionError(
                "expected four numbers, then perhaps letters of `str` for the axes".into(),
            )),
        }
    }
}

/// Where a fetch gets its level of detail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    /// From the coordinates of the quad's pixels.
    #[default]
    Implicit,
    /// The same, plus an operand.
    Bias,
    /// From an operand.
    Explicit,
}

impl Level {
    /// The operands that it adds to the coordinates.
    pub fn operands(self) -> usize {
        usize::from(self != Level::Implicit)
    }
}

/// The channels that one fetch, load or store carries. All but `Fixed` have one fp20 in each register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Channels {
    /// Four fx10 in two registers.
    #[default]
    Fixed,
    RedGreen,
    BlueAlpha,
    RedAlpha,
    Rgb,
    Rgba,
}

impl Channels {
    /// Their numbers, in the order of the registers.
    pub fn list(self) -> &'static [u8] {
        match self {
            Channels::Fixed | Channels::Rgba => &[0, 1, 2, 3],
            Channels::RedGreen => &[0, 1],
            Channels::BlueAlpha => &[2, 3],
            Channels::RedAlpha => &[0, 3],
            Channels::Rgb => &[0, 1, 2],
        }
    }

    /// Each channel, with its register counted from the first, and the part of that register.
    pub fn places(self) -> impl Iterator<Item = (u8, u8, Part)> {
        self.list().iter().zip(0..).map(move |(&channel, index)| match self {
            Channels::Fixed => (channel, index / 2, [Part::Fx10Low, Part::Fx10High][usize::from(index % 2)]),
            _ => (channel, index, Part::Fp20),
        })
    }

    /// The register and part of one channel, if it is among them.
    pub fn place(self, channel: u8) -> Option<(u8, Part)> {
        self.places().find(|place| place.0 == channel).map(|(_, register, part)| (register, part))
    }

    pub fn registers(self) -> u8 {
        if self == Channels::Fixed { 2 } else { self.list().len() as u8 }
    }
}

impl SamplerFormat {
    /// What a fetch gives. `second_half` asks for the rest of a texel that takes two.
    pub(crate) fn channels(self, second_half: bool) -> Channels {
        match self {
            SamplerFormat::FixedUnsigned | SamplerFormat::FixedSigned | SamplerFormat::Depth16 => {
                Channels::Fixed
            }
            SamplerFormat::HalfFloat if second_half => Channels::BlueAlpha,
            SamplerFormat::HalfFloat => Channels::RedGreen,
            SamplerFormat::HalfFloatPacked => Channels::Rgb,
            SamplerFormat::HalfFloatLuminanceAlpha => Channels::RedAlpha,
        }
    }
}

impl TargetFormat {
    /// What a load gives and a store takes.
    pub(crate) fn channels(self) -> Channels {
        match self {
            TargetFormat::FixedUnsigned => Channels::Fixed,
            TargetFormat::HalfFloat => Channels::Rgba,
            TargetFormat::HalfFloatPacked => Channels::Rgb,
            TargetFormat::HalfFloatLuminanceAlpha => Channels::RedGreen,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        self != TargetFormat::FixedUnsigned
    }
}

/// What the layers of an array texture stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Layers {
    /// Themselves, if there are any.
    #[default]
    Own,
    /// The slices of a 3D texture. Those of a smaller level are in its first layers.
    Slices,
    /// The faces of an array of cube maps, six for each.
    Faces,
}

/// How a texture unit must be set up, beyond what the application's image and sampler say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct View {
    pub format: SamplerFormat,
    /// It takes the nearest texel of the nearest level, whatever the sampler's filters are.
    pub unfiltered: bool,
    /// It reaches every level of the texture, even if the sampler uses no mipmaps.
    pub all_levels: bool,
    /// The comparison that the code makes in the sampler's place.
    pub comparison: Option<Comparison>,
    pub layers: Layers,
}

/// How the surface of a colour output must be set up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Surface {
    pub format: TargetFormat,
    /// The operation that its store goes through.
    pub logic_op: Option<LogicOp>,
}
