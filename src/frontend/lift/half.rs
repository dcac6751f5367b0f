//! Rounds to the numbers that a 16-bit float holds. Such floats are otherwise carried in the stage's wider format.

use spirv::{Decoration, FPRoundingMode, Op};

use super::expr::Expr;
use super::types::TypeId;
use super::{Data, Lifter, refusal};
use crate::frontend::read::Id;
use crate::model::diagnostic::Outcome;

const SIGNIFICANT_BITS: u32 = 11;
const LARGEST: f32 = 65504.0;
const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
/// Stands for the infinity that fragment code lacks. It is near the largest fp20.
const HUGE: f32 = (1u64 << 32) as f32;

impl Lifter<'_> {
    /// `OpQuantizeToF16`, or an `OpFConvert` to 16 bits, with the result `id`.
    pub(super) fn round_to_half(&mut self, op: Op, ty: TypeId, id: Id, operand: Id) -> Outcome<Data> {
        let mode = self.module.decoration(id, Decoration::FPRoundingMode);
        if mode.is_some_and(|mode| mode != FPRoundingMode::RTE as u32) {
            return self.opaque_data(ty, self.math.refusal(&refusal::ROUNDING), &[]);
        }
        let x = self.expr(operand)?;
        // The roundings of the steps are the point, so no rewrite may cancel them.
        let was_precise = std::mem::replace(&mut self.math.graph.borrow_mut().precise, true);
        let rounded = x.each(|x| match x.as_const() {
            Some(number) => x.math.number(of_constant(number, op == Op::QuantizeToF16)),
            None if op == Op::QuantizeToF16 => quantize(x),
            None => nearest(x),
        });
        self.math.graph.borrow_mut().precise = was_precise;
        self.new_data(ty, rounded.values())
    }
}

/// Veltkamp's splitting, which keeps the leading bits of `x`.
fn nearest(x: Expr<'_>) -> Expr<'_> {
    let spread = x * (1u32 << (x.math.precision() - SIGNIFICANT_BITS)) as f32 + x;
    spread - (spread - x)
}

/// As [`nearest`], within the range of a 16-bit float.
fn quantize(x: Expr<'_>) -> Expr<'_> {
    let rounded = nearest(x.max(-2.0 * LARGEST).min(2.0 * LARGEST));
    let size = rounded.abs();
    size.lt(SMALLEST_NORMAL).select(0.0, size.gt(LARGEST).select(x.lt(0.0).select(-HUGE, HUGE), rounded))
}

fn of_constant(number: f32, flushes: bool) -> f32 {
    let exponent = f32::from_bits(number.abs().max(SMALLEST_NORMAL).to_bits() & f32::INFINITY.to_bits());
    let step = exponent / (1u32 << (SIGNIFICANT_BITS - 1)) as f32;
    match (number / step).round_ties_even() * step {
        rounded if rounded.abs() < SMALLEST_NORMAL && flushes => 0.0,
        rounded if rounded.abs() <= LARGEST => rounded,
        _ => HUGE.copysign(number),
    }
}
