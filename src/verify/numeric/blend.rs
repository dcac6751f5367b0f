//! Blending as OpenGL defines it, written apart from the compiler's.

use super::bound::{Bound, Format};
use super::trial::Trial;
use crate::ir::Op;
use crate::model::interface::DriverValue;
use crate::model::options::{BlendEquation, BlendFactor, TargetState};
use crate::sim::Bindings;

const ALPHA: usize = 3;
const FP20: Format = Format::FP20;

/// What a channel of a target becomes when the shader writes `color`.
pub(super) fn merge(
    color: [Bound; 4],
    channel: usize,
    target: u8,
    state: &TargetState,
    trial: &Trial,
) -> Bound {
    let Some(blend) = state.blend else { return color[channel] };
    let clamped = |value: Bound| if state.format.is_float() { value } else { value.saturated() };
    let supplied = [0, 1, 2, 3].map(|index| trial.driver(DriverValue::BlendColor(index)));
    let constant = blend.constant.unwrap_or(supplied).map(|x| clamped(FP20.hold(Bound::exact(x.into()))));
    let (new, old) = (color.map(clamped), trial.loaded(target));
    let rule = if channel == ALPHA { blend.alpha } else { blend.color };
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
