//! The GL state that a fragment stream says it was compiled for. The driver draws the same whatever it says, and
//! only compares it with the real state for `glValidateProgram`.

use crate::isa::fragment::Dw;
use crate::model::format::TargetFormat;
use crate::model::options::{BlendEquation, BlendFactor, Options};
use crate::model::program::FragmentProgram;

/// A word for each colour output, of which `stored` has a bit for each that the code writes.
pub(super) fn targets(fragment: &FragmentProgram, stored: u32, options: &Options) -> [u32; Dw::TARGETS] {
    std::array::from_fn(|output| {
        let state = options.target(output as u8);
        if stored >> output & 1 == 0 {
            return 0xf000_0000;
        }
        let mut nibbles = [0; 8];
        if let Some(blend) = state.blend {
            let (color, alpha) = (blend.color, blend.alpha);
            nibbles[..4].copy_from_slice(
                &[color.source, color.destination, alpha.source, alpha.destination].map(factor),
            );
            nibbles[4..6].copy_from_slice(&[color.equation, alpha.equation].map(equation));
        }
        nibbles[6] = match fragment.surfaces[output].format {
            TargetFormat::FixedUnsigned => 1,
            TargetFormat::HalfFloatLuminanceAlpha => 3,
            TargetFormat::HalfFloatPacked => 4,
            TargetFormat::HalfFloat => 5,
        };
        nibbles[7] = state.color_mask.iter().rev().fold(0, |mask, &writes| mask << 1 | u32::from(writes));
        nibbles.iter().rev().fold(0, |word, nibble| word << 4 | nibble)
    })
}

/// A bit for the surface of each output that goes through a logic operation.
pub(super) fn logic(fragment: &FragmentProgram) -> u32 {
    let combined =
        fragment.surfaces.iter().zip(Dw::SURFACES).filter(|(surface, _)| surface.logic_op.is_some());
    combined.map(|(_, number)| 1 << number).sum()
}

/// The driver has no `GL_MIN` or `GL_MAX`, so no state of its own matches those.
fn equation(equation: BlendEquation) -> u32 {
    match equation {
        BlendEquation::Add => 1,
        BlendEquation::Subtract => 2,
        BlendEquation::ReverseSubtract => 3,
        BlendEquation::Min | BlendEquation::Max => 0,
    }
}

fn factor(factor: BlendFactor) -> u32 {
    use BlendFactor::*;
    match factor {
        Zero => 0,
        One => 1,
        SrcColor => 2,
        OneMinusSrcColor => 3,
        DstColor => 4,
        OneMinusDstColor => 5,
        SrcAlpha => 6,
        OneMinusSrcAlpha => 7,
        DstAlpha => 8,
        OneMinusDstAlpha => 9,
        ConstantColor => 10,
        OneMinusConstantColor => 11,
        ConstantAlpha => 12,
        OneMinusConstantAlpha => 13,
        SrcAlphaSaturate => 14,
    }
}
