//! What a caller can ask of a compile.

use crate::isa::fragment::Dw;
use crate::model::diagnostic::Code;
use crate::model::fixed::FixedState;
use crate::model::format::{Border, Comparison, LogicOp, SamplerFormat, Surface, TargetFormat};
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

/// Blending for a colour output. AR20 has no blend unit, so it is compiled into the fragment program.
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

/// What is asked of one colour output. Where a field is `None`, that of the [`Options`] applies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TargetOptions {
    /// What its target holds; fixed point unless this says otherwise.
    pub format: Option<TargetFormat>,
    /// Its blending, or `Some(None)` for none.
    pub blend: Option<Option<Blend>>,
    /// Which of red, green, blue and alpha are written.
    pub color_mask: Option<[bool; 4]>,
    /// Its logic operation.
    pub logic_op: Option<LogicOp>,
    /// The index of the input attachment that is this same target, so that `subpassLoad` reads it in place.
    pub input_attachment: Option<u32>,
}

/// What happens to one colour output, from all the options that bear on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TargetState {
    pub format: TargetFormat,
    pub blend: Option<Blend>,
    pub color_mask: [bool; 4],
    pub logic_op: Option<LogicOp>,
}

impl TargetState {
    pub fn surface(&self) -> Surface {
        Surface { format: self.format, logic_op: self.logic_op.filter(|op| op.combines()) }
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
    /// The little-endian bytes of a constant that is not 32 bits wide.
    Bytes(Vec<u8>),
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
    /// Leave terms of uniforms alone to a program that the binder runs once a draw. `whole_uniforms` turns it off.
    pub host_uniforms: bool,
    /// Read a fragment shader's only varying from where libgrate's fixed link programs put it.
    pub fixed_varying: bool,
    /// Link a vertex shader that is given alone with a fragment stage that stores nothing.
    pub depth_only: bool,
    /// Check all the inputs against each other, but compile only this stage, as if it were alone.
    pub stage: Option<Stage>,
    /// Names of entry points, for modules that have several.
    pub entries: Vec<String>,
    /// Values for specialization constants.
    pub specializations: Vec<Specialization>,
    /// The shader follows Vulkan's clip depth of 0 to `w`, so write `2z - w`.
    pub clip_z_zero_to_one: bool,
    /// Blending, if any, for every colour output.
    pub blend: Option<Blend>,
    /// Which of red, green, blue and alpha are written, in every colour output.
    pub color_mask: [bool; 4],
    /// The logic operation of every colour output. It takes the place of blending, and leaves floats as they are.
    pub logic_op: Option<LogicOp>,
    /// What differs for each colour output.
    pub targets: [TargetOptions; Dw::TARGETS],
    /// The format of each texture that is not [`SamplerFormat::FixedUnsigned`], or for a shadow sampler not
    /// [`SamplerFormat::Depth16`].
    ///
    /// Here and in the next three lists, a name is that of a texture, of a sampler or of an array of either;
    /// `@SET.BINDING` or `@SET.BINDING.ELEMENT`; or `*` for all. The last entry that applies wins.
    pub sampler_formats: Vec<(String, SamplerFormat)>,
    /// The comparison of each shadow sampler that does not make the default one.
    pub sampler_comparisons: Vec<(String, Comparison)>,
    /// The border of each sampler that clamps to one.
    pub sampler_borders: Vec<(String, Border)>,
    /// Names of textures that the caller promises to have one level, and one filter for every scale.
    pub no_mipmaps: Vec<String>,
    /// Whether a program that discards stores depth.
    pub depth_mask: bool,
    /// Whether a program that discards stores stencil.
    pub stencil_mask: bool,
    /// Whether a program that discards stores coverage.
    pub coverage_mask: bool,
    /// Rely on the module's embedded source for `#pragma profilepragma`, without a warning that a build could lose it.
    pub pragmas: bool,
    /// Names of inputs and uniforms that the caller promises to suit fx10: -2 to 2 in steps of 1/256.
    pub lowp: Vec<String>,
    /// Decode the result and check it against the IR.
    pub verify: bool,
    /// Names of optional passes to leave out.
    pub disabled_passes: Vec<String>,
    /// Refuse the input if there is a warning.
    pub warnings_are_errors: bool,
    /// Warnings that are not reported, and so are no errors either.
    pub allowed: Vec<Code>,
    pub(crate) fixed: FixedState,
}

impl Options {
    /// The input attachment with this index plus `n` is always the target of colour output `n`. It is how a front end
    /// writes `gl_LastFragData[n]`.
    pub(crate) const TARGET_INPUT: u32 = 240;

    /// The state of a colour output, from 0 to 7.
    pub(crate) fn target(&self, output: u8) -> TargetState {
        let own = &self.targets[usize::from(output)];
        let (format, logic_op) = (own.format.unwrap_or_default(), own.logic_op.or(self.logic_op));
        TargetState {
            format,
            blend: own.blend.unwrap_or(self.blend).filter(|_| logic_op.is_none()),
            color_mask: own.color_mask.unwrap_or(self.color_mask),
            logic_op: logic_op.filter(|_| !format.is_float()),
        }
    }

    /// The colour output whose target is the input attachment with this index.
    pub(crate) fn target_of_input(&self, index: u32) -> Option<u8> {
        let is_it = |&output: &u8| {
            self.targets[usize::from(output)].input_attachment == Some(index)
                || index == Options::TARGET_INPUT + u32::from(output)
        };
        (0..Dw::TARGETS as u8).find(is_it)
    }
}

impl Default for Options {
    fn default() -> Self {
        Options {
            level: OptLevel::O1,
            cross_stage: true,
            spill: true,
            whole_uniforms: false,
            host_uniforms: false,
            fixed_varying: false,
            depth_only: false,
            stage: None,
            entries: Vec::new(),
            specializations: Vec::new(),
            clip_z_zero_to_one: false,
            blend: None,
            color_mask: [true; 4],
            logic_op: None,
            targets: Default::default(),
            sampler_formats: Vec::new(),
            sampler_comparisons: Vec::new(),
            sampler_borders: Vec::new(),
            no_mipmaps: Vec::new(),
            depth_mask: true,
            stencil_mask: true,
            coverage_mask: true,
            pragmas: false,
            lowp: Vec::new(),
            // The crate's own tests check every compile.
            verify: cfg!(test),
            disabled_passes: Vec::new(),
            warnings_are_errors: false,
            allowed: Vec::new(),
            fixed: FixedState::default(),
        }
    }
}
