//! What AR20 cannot do: each cause with its way round.

use spirv::{Decoration, Op};

use crate::model::diagnostic::{Code, Diagnostic};

/// A cause of refusal that needs no details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Refusal {
    cause: &'static str,
    remedy: &'static str,
}

impl From<&Refusal> for Diagnostic {
    fn from(refusal: &Refusal) -> Diagnostic {
        unsupported(refusal.cause, refusal.remedy)
    }
}

pub(super) fn unsupported(cause: impl Into<String>, remedy: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, cause).help(remedy)
}

macro_rules! refusals {
    ($($name:ident: $cause:literal, $remedy:literal;)*) => {
        $(pub(super) const $name: Refusal = Refusal { cause: $cause, remedy: $remedy };)*
    };
}

refusals! {
    POINTER_VALUE: "AR20 has no addressable memory for buffer references or variable pointers",
        "pass the data in a uniform block, and index it";
    WIDE_TYPE: "AR20 has no 64-bit numbers and no 8-bit or 16-bit integers", "use float, int and uint";
    NARROW_UNIFORM: "uniforms are 32 bits wide, and this one is not", "declare it as float, int or uint";
    WIDE_INTEGER: "this integer constant has more bits than AR20's floats hold, and it has no integer unit",
        "use smaller numbers; write a hash in floats, or read it from a texture";
    BITWISE: "AR20 has no integer unit for a bitwise operation on two run-time values of unknown size",
        "make one operand a constant, or mask it to 8 bits first";
    BIT_PATTERN: "AR20 cannot reach the bits of a number", "pass the unpacked values as floats";
    VERTEX_TEXTURE: "AR20 can sample a texture only in the fragment stage",
        "sample in the fragment shader, or pass the data as an attribute or uniform";
    TEXTURE_QUERY: "AR20 cannot query a texture's samples or format", "pass the value as a uniform";
    TEXTURE_KIND: "AR20 has no multisample or buffer textures, and no layered input attachments",
        "resolve or copy the data into a 2D texture";
    INPUT_FORMAT: "the pipeline gives this input attachment a format that AR20 cannot read",
        "use a UNORM format of at most 8 bits a channel, 16-bit floats, or `VK_FORMAT_D16_UNORM`";
    INTEGER_TEXTURE: "AR20 has no integer textures", "use a normalized format, and scale the result";
    SAMPLER_CHOICE: "the sampler is chosen at run time from too many, and AR20 must fetch from each",
        "choose among at most 16 samplers, or use a texture atlas";
    STORAGE_IMAGE: "AR20 has no storage images, and no input attachments of integers or several samples",
        "render colours to a texture, and sample it in a later draw";
    DERIVATIVE: "derivatives exist only in the fragment stage", "compute it in the fragment shader";
    DISCARD: "only a fragment shader can discard", "discard in the fragment shader";
    NO_PERSPECTIVE: "AR20 interpolates with perspective only, so an input cannot be noperspective",
        "multiply it by gl_Position.w in the vertex shader, and by gl_FragCoord.w here";
    PER_VERTEX: "AR20 runs no stage that sees the vertices of a primitive", "compute it in the vertex shader";
    SECOND_SOURCE: "dual-source blending is not supported", "blend in two draws";
    ROUNDING: "AR20 can round to a 16-bit float only to the nearest", "remove the FPRoundingMode decoration";
    UPPER_ORIGIN: "OpenGL's rows count from the bottom, and `origin_upper_left` needs the target's height",
        "remove the qualifier, and subtract gl_FragCoord.y from the height in a uniform";
    FEEDBACK: "AR20 has no transform feedback, so this output cannot be captured",
        "remove its xfb_offset, and compute the captured values on the CPU";
    YCBCR: "the pipeline gives this sampler a Y'CbCr conversion, and AR20 has no unit for that",
        "bind each plane as a texture with a plain sampler, and convert to RGB in the shader";
    REDUCTION: "the pipeline gives this sampler a minimum or maximum reduction mode, and AR20 only averages",
        "fetch the four texels, and combine them in the shader";
    INTEGER_TARGET: "AR20 has no integer render targets", "write a float from 0 to 1";
}

/// Why what has the decoration with this number cannot be compiled.
pub(super) fn of_decoration(number: u32) -> Diagnostic {
    let name = Decoration::from_u32(number).map_or(number.to_string(), |known| format!("{known:?}"));
    unsupported(format!("AR20 cannot honour the decoration {name}"), "remove the qualifier that gives it")
}

/// Why an instruction that the lifter does not know cannot be compiled.
pub(super) fn of_instruction(op: Op) -> Diagnostic {
    let name = format!("{op:?}");
    let families = [
        ("Atomic", "atomic operations", "compute the value on the CPU"),
        ("Barrier", "barriers", "split the work into draws"),
        ("Group", "subgroup operations", "use dFdx and dFdy to reach neighbouring pixels"),
        ("Ray", "ray tracing", "use a cube map or a shadow map"),
        ("Emit", "geometry stage", "build the geometry on the CPU"),
    ];
    match families.into_iter().find(|family| name.contains(family.0)) {
        Some((_, what, remedy)) => unsupported(format!("AR20 has no {what} (Op{name})"), remedy),
        None => unsupported(format!("AR20 has no equivalent of Op{name}"), "keep to the features of GLSL ES"),
    }
}
