//! What each channel of a target may hold after a draw: the colour's bounds, as the surface stores them.

use std::array::from_fn;
use std::fmt;

use super::blend;
use super::bound::Bound;
use super::trial::Trial;
use crate::isa::number::{fx10_to_byte, to_fx10};
use crate::model::format::{LogicOp, TargetFormat};
use crate::model::options::TargetState;

/// The rule lets fx10 temporaries move a channel by one step of fx10, and rewrites that ranges bound by another.
const COLOR_ERROR: f64 = 2.0 / 256.0;

/// A channel counts as judged if it may take no more bytes than this, or a float varies by no larger a part of 256.
const JUDGED_BYTES: f64 = 10.0;

/// From `low` to `high`: bytes, or for a target of floats the floats.
#[derive(Clone, Copy)]
pub(super) struct Allowed {
    low: f64,
    high: f64,
    is_float: bool,
    /// The operation that those bytes go through, with the old byte.
    logic: Option<(LogicOp, u8)>,
}

impl Allowed {
    /// Each channel of `target` when the shader writes `color` unless it is `killed`; `None` if that is undefined.
    pub fn of(
        color: [Bound; 4],
        killed: Bound,
        target: u8,
        state: &TargetState,
        trial: &Trial,
    ) -> [Option<Allowed>; 4] {
        let is_float = state.format.is_float();
        let between = |low, high| Allowed { low, high, is_float, logic: None };
        from_fn(|channel| {
            let old = f64::from(trial.stored(target)[channel]);
            let old = if is_float { old } else { (old * 255.0).round() };
            let is_written =
                state.color_mask[channel] && state.format.channels().place(channel as u8).is_some();
            let bound = blend::merge(color, channel, target, state, trial);
            let byte = |value: f64| f64::from(fx10_to_byte(to_fx10(value as f32)));
            match killed.truth() {
                Some(true) => Some(between(old, old)),
                _ if !killed.is_known() || is_written && !bound.is_known() => None,
                _ if !is_written => Some(between(old, old)),
                None => Some(if is_float { between(f64::MIN, f64::MAX) } else { between(0.0, 255.0) }),
                Some(false) if is_float => Some(between(
                    -rounded_up(-bound.low, state.format, true),
                    rounded_up(bound.high, state.format, false),
                )),
                Some(false) => {
                    let logic = state
                        .logic_op
                        .map(|op| if op == LogicOp::Dynamic { trial.target.logic_op } else { op });
                    let bytes = between(byte(bound.low - COLOR_ERROR), byte(bound.high + COLOR_ERROR));
                    Some(Allowed { logic: logic.map(|op| (op, old as u8)), ..bytes })
                }
            }
        })
    }

    /// `found` is a float, or a byte over 255.
    pub fn admits(self, found: f32) -> bool {
        let found = if self.is_float { found.into() } else { (f64::from(found) * 255.0).round() };
        match self.logic {
            Some((op, old)) => {
                (self.low as u8..=self.high as u8).any(|new| combine(op, new, old) == found as u8)
            }
            None => (self.low..=self.high).contains(&found),
        }
    }

    pub fn is_narrow(self) -> bool {
        let unit = if self.is_float { self.low.abs().max(1.0) / 256.0 } else { 1.0 };
        self.high - self.low < JUDGED_BYTES * unit
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to {}{}", self.low, self.high, if self.is_float { "" } else { " over 255" })?;
        self.logic.map_or(Ok(()), |(op, old)| write!(f, ", through `{op}` with {old}"))
    }
}

/// The most that a surface of floats may make of `value`, or if that `is_negated`, minus the least.
fn rounded_up(value: f64, format: TargetFormat, is_negated: bool) -> f64 {
    let is_packed = format == TargetFormat::HalfFloatPacked;
    let (step, largest) = if is_packed { (1.0 / 64.0, 64512.0) } else { (1.0 / 2048.0, 65504.0) };
    // Packed floats have no sign.
    let least = if is_packed && !is_negated { 0.0 } else { -largest };
    let value = value.max(least);
    value + step * value.abs().max(1.0 / 16384.0)
}

fn combine(op: LogicOp, new: u8, old: u8) -> u8 {
    match op {
        LogicOp::Clear => 0,
        LogicOp::And => new & old,
        LogicOp::AndReverse => new & !old,
        LogicOp::Copy | LogicOp::Dynamic => new,
        LogicOp::AndInverted => !new & old,
        LogicOp::NoOp => old,
        LogicOp::Xor => new ^ old,
        LogicOp::Or => new | old,
        LogicOp::Nor => !(new | old),
        LogicOp::Equivalent => !(new ^ old),
        LogicOp::Invert => !old,
        LogicOp::OrReverse => new | !old,
        LogicOp::CopyInverted => !new,
        LogicOp::OrInverted => !new | old,
        LogicOp::Nand => !(new & old),
        LogicOp::Set => u8::MAX,
    }
}
