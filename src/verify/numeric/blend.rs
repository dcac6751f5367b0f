//! Blending and the colour mask as OpenGL defines them, written apart from the compiler's.

use super::bound::{Bound, Format};
use super::trial::Trial;
use crate::ir::Op;
use crate::isa::number::{byte_to_fx10, from_fx10};
use crate::model::interface::DriverValue;
use crate::model::options::{BlendEquation, BlendFactor, Options};
use crate::sim::Bindings;

const ALPHA: usize = 3;
const FP20: Format = Format::FP20;

/// What a channel of target 0 becomes when the shader writes `color`.
pub(super) fn merge(color: [Bound; 4], channel: usize, options: &Options, trial: &Trial) -> Bound {
    let old = trial.destination.map(|byte| Bound::exact(from_fx10(byte_to_fx10(byte)).into()));
    let blend = match options.blend {
        _ if !options.color_mask[channel] => return old[channel],
        None => return color[channel],
        Some(blend) => blend,
    };
    let supplied = [0, 1, 2, 3].map(|index| trial.driver(DriverValue::BlendColor(index)));
    let constant = blend.constant.unwrap_or(supplied).map(|x| FP20.hold(Bound::exact(x.into())).saturated());
    let (new, rule) = (color.map(Bound::saturated), if channel == ALPHA { blend.alpha } else { blend.color });
    let term = |value: Bound, factor| FP20.mul(value, weight(factor, channel, [new, old, constant]));
    let (source, destination) = (term(new[channel], rule.source), term(old[channel], rule.destination));
    match rule.equation {
        BlendEquation::Add => FP20.add(source, destination),
        BlendEquation::Subtract => FP20.add(source, destination.negated()),
        BlendEquation::ReverseSubtract => FP20.add(destination, source.negated()),
        BlendEquation::Min => FP20.evaluate(Op::Min, &[new[channel], old[channel]]),
        BlendEquation::Max => FP20.evaluate(Op::Max, &[new[channel], old[channel]]),
    }
}

fn weight(factor: BlendFactor, channel: usize, [new, old, constant]: [[Bound; 4]; 3]) -> Bound {
    let one_minus = |value: Bound| FP20.add(Bound::exact(1.0), value.negated());
    match factor {
        BlendFactor::Zero => Bound::exact(0.0),
        BlendFactor::One => Bound::exact(1.0),
        BlendFactor::SrcColor => new[channel],
        BlendFactor::OneMinusSrcColor => one_minus(new[channel]),
        BlendFactor::SrcAlpha => new[ALPHA],
        BlendFactor::OneMinusSrcAlpha => one_minus(new[ALPHA]),
        BlendFactor::DstColor => old[channel],
        BlendFactor::OneMinusDstColor => one_minus(old[channel]),
        BlendFactor::DstAlpha => old[ALPHA],
        BlendFactor::OneMinusDstAlpha => one_minus(old[ALPHA]),
        BlendFactor::ConstantColor => constant[channel],
        BlendFactor::OneMinusConstantColor => one_minus(constant[channel]),
        BlendFactor::ConstantAlpha => constant[ALPHA],
        BlendFactor::OneMinusConstantAlpha => one_minus(constant[ALPHA]),
        BlendFactor::SrcAlphaSaturate if channel == ALPHA => Bound::exact(1.0),
        BlendFactor::SrcAlphaSaturate => FP20.evaluate(Op::Min, &[new[ALPHA], one_minus(old[ALPHA])]),
    }
}
