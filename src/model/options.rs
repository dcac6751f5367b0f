//! What a caller can ask of a compile.

use crate::model::interface::Stage;

/// How much work the compiler spends on shorter code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// The least work that still fits the hardware.
    O0,
    /// The default.
    #[default]
    O1,
    /// The most search.
    O2,
}

/// How source and destination terms combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendEquation {
    /// Source plus destination.
    Add,
    /// Source minus destination.
    Subtract,
    /// Destination minus source.
    ReverseSubtract,
    /// The smaller of the two colours; the factors are ignored.
    Min,
    /// The larger of the two colours; the factors are ignored.
    Max,
}

/// What a colour is multiplied by before the equation, as in OpenGL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are OpenGL's names")]
pub enum BlendFactor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstColor,
    OneMinusDstColor,
    DstAlpha,
    OneMinusDstAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SrcAlphaSaturate,
}

/// An equation with its two factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BlendRule {
    /// How the two terms combine.
    pub equation: BlendEquation,
    /// The factor of the shader's colour.
    pub source: BlendFactor,
    /// The factor of the colour in the target.
    pub destination: BlendFactor,
}

impl BlendRule {
    /// A rule from its three parts.
    pub fn new(equation: BlendEquation, source: BlendFactor, destination: BlendFactor) -> Self {
        BlendRule { equation, source, destination }
    }
}

/// Blending for colour output 0. AR20 has no blend unit, so it is compiled into the fragment program.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendRule,
    /// For alpha.
    pub alpha: BlendRule,
    /// The blend colour, if it is known at compile time. Otherwise the driver supplies it.
    pub constant: Option<[f32; 4]>,
}

impl Blend {
    /// Blending whose blend colour, if it uses one, comes from the driver.
    pub fn new(color: BlendRule, alpha: BlendRule) -> Self {
        Blend { color, alpha, constant: None }
    }
}

/// The value of a specialization constant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// A literal such as `3`, `-0.5` or `true`, read by the constant's type.
    Text(String),
    /// The constant's 32 bits, as Vulkan passes them.
    Bits(u32),
}

/// A value for a specialization constant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Specialization {
    /// The stage that it applies to, or `None` for every stage that has the constant.
    pub stage: Option<Stage>,
    /// The constant's id in decimal, or its name.
    pub constant: String,
    /// Its value.
    pub value: SpecValue,
}

impl Specialization {
    /// A value for the constant with this id or name.
    pub fn new(stage: Option<Stage>, constant: impl Into<String>, value: SpecValue) -> Self {
        Specialization { stage, constant: constant.into(), value }
    }
}

/// The options of a compile. Start from [`Options::default`] and set fields, or call [`Options::set`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// How much to search.
    pub level: OptLevel,
    /// Whether computation may move from the fragment to the vertex stage.
    pub cross_stage: bool,
    /// Whether a fragment program may spill to memory. If not, one that would is refused.
    pub spill: bool,
    /// Keep each uniform whole, contiguous and in its own stage, for loaders that copy a vector to one place.
    pub whole_uniforms: bool,
    /// Check all the inputs against each other, but compile only this stage, as if it were alone.
    pub stage: Option<Stage>,
    /// Names of entry points, for modules that have several.
    pub entries: Vec<String>,
    /// Values for specialization constants.
    pub specializations: Vec<Specialization>,
    /// The shader follows Vulkan's clip depth of 0 to `w`, so write `2z - w`.
    pub clip_z_zero_to_one: bool,
    /// Blending, if any.
    pub blend: Option<Blend>,
    /// Which of red, green, blue and alpha are written.
    pub color_mask: [bool; 4],
    /// Whether a program that discards stores depth.
    pub depth_mask: bool,
    /// Whether a program that discards stores stencil.
    pub stencil_mask: bool,
    /// Whether a program that discards stores coverage.
    pub coverage_mask: bool,
    /// Also take blending and masks from `#pragma profilepragma` in embedded source.
    pub pragmas: bool,
    /// Names of inputs and uniforms that the caller promises to suit fx10: -2 to 2 in steps of 1/256.
    pub lowp: Vec<String>,
    /// Decode the result and check it against the IR.
    pub verify: bool,
    /// Names of optional passes to leave out.
    pub disabled_passes: Vec<String>,
    /// Refuse the input if there is a warning.
    pub warnings_are_errors: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            level: OptLevel::O1,
            cross_stage: true,
            spill: true,
            whole_uniforms: false,
            stage: None,
            entries: Vec::new(),
            specializations: Vec::new(),
            clip_z_zero_to_one: false,
            blend: None,
            color_mask: [true; 4],
            depth_mask: true,
            stencil_mask: true,
            coverage_mask: true,
            pragmas: false,
            lowp: Vec::new(),
            // The crate's own tests check every compile.
            verify: cfg!(test),
            disabled_passes: Vec::new(),
            warnings_are_errors: false,
        }
    }
}
