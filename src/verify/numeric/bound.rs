//! Intervals that hold what an expression may give under the rule for arithmetic.
//!
//! An operation is charged the rounding of its own result, and nothing if that is exact. The rule also lets a
//! compiler reorder products and sums written with `+`, and multiply those out. So their rounding is charged on
//! their `size`: the expression with every term made positive. A difference ends that. It is one term, as large as
//! its result, so code that multiplies it out or adds to one side first is out of bounds where the sides cancel.

use crate::ir::Op;
use crate::isa::number::FP20_MIN_POSITIVE;

/// No reordering joins more terms into one sum than this.
const MOST_TERMS: f64 = 32.0;

/// A difference whose sides are together at most this many times its result counts as a sum.
const MILD_CANCELLATION: f64 = 8.0;

/// `mix(a, b, t)` may be `a + (b - a) * t` where `a` is at most this many times `b`.
const MILD_MIX: f64 = 4.0;

/// A float format.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    /// The distance from 1 to the next float: twice the worst rounding, which leaves room for one more.
    step: f64,
    least: f64,
    /// A little under the greatest magnitude.
    most: f64,
    /// An overflow or a division by zero gives the greatest number, and not one that can turn into NaN.
    saturates: bool,
}

/// A value from `low` to `high`. An infinite end stands for an overflow that has saturated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bound {
    pub low: f64,
    pub high: f64,
    /// The most that any partial result of the sum that it is can be.
    size: f64,
    /// The most that any partial result of the product that it is can be; at least 1.
    reach: f64,
    terms: f64,
    /// Its terms and factors together. Three or more have other orders.
    parts: f64,
    /// If it is exact, a power of two that divides every partial result.
    grain: f64,
}

impl Default for Bound {
    fn default() -> Bound {
        Bound::exact(0.0)
    }
}

impl Bound {
    /// Anything, or no number at all.
    pub const UNKNOWN: Bound = Bound { low: f64::NAN, high: f64::NAN, ..Bound::ANY };

    /// Any number.
    const ANY: Bound = Bound {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        size: Format::FP20.most,
        reach: Format::FP20.most,
        terms: 1.0,
        parts: 1.0,
        grain: 0.0,
    };

    pub fn exact(value: f64) -> Bound {
        Bound::between(value, value)
    }

    pub fn near(value: f64, error: f64) -> Bound {
        Bound::between(value - error, value + error)
    }

    /// Anything from `a` to `b`, as one term.
    pub fn between(a: f64, b: f64) -> Bound {
        if a.is_nan() || b.is_nan() {
            return Bound::UNKNOWN;
        }
        let cap = |end: f64| if end.is_finite() { end.abs() } else { Format::FP20.most };
        let (size, spare_bits) = (cap(a).max(cap(b)), (a.to_bits() | 1 << 52).trailing_zeros());
        let power = f64::from_bits(a.to_bits() & 0x7ff << 52);
        let grain = if a == 0.0 { 1.0 } else { power * f64::EPSILON * (1u64 << spare_bits) as f64 };
        Bound { low: a.min(b), high: a.max(b), size, reach: size.max(1.0), terms: 1.0, parts: 1.0, grain }
    }

    /// This value as one term, which no rewrite looks into.
    pub fn sealed(self) -> Bound {
        Bound::between(self.low, self.high)
    }

    /// This value as one that may be computed from terms as large as `size`.
    pub fn of_size(self, size: f64) -> Bound {
        Bound { size: self.size.max(size), reach: self.reach.max(size), ..self }
    }

    pub fn size(self) -> f64 {
        self.size
    }

    /// The least magnitude.
    fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    pub fn is_known(self) -> bool {
        !self.low.is_nan()
    }

    /// Its value, if it has only one.
    pub fn value(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn admits(self, found: f32) -> bool {
        !self.is_known() || (self.low..=self.high).contains(&found.into())
    }

    /// The value of a boolean, if it is certain.
    pub fn truth(self) -> Option<bool> {
        self.value().map(|value| value != 0.0)
    }

    pub fn negated(self) -> Bound {
        Bound { low: -self.high, high: -self.low, ..self }
    }

    pub fn widened(self, error: f64) -> Bound {
        Bound { low: self.low - error, high: self.high + error, ..self }
    }

    /// Either of two values.
    pub fn or(self, other: Bound) -> Bound {
        self.beside(other, self.low.min(other.low), self.high.max(other.high))
    }

    /// A value from `low` to `high`, for which either of two may stand in a sum or a product.
    fn beside(self, other: Bound, low: f64, high: f64) -> Bound {
        if !self.is_known() || !other.is_known() {
            return Bound::UNKNOWN;
        }
        Bound {
            low,
            high,
            reach: self.reach.max(other.reach),
            terms: self.terms.max(other.terms),
            parts: self.parts.max(other.parts),
            grain: self.grain.min(other.grain),
            size: self.size.max(other.size),
        }
    }

    fn boolean(truth: Option<bool>) -> Bound {
        truth.map_or(Bound::between(0.0, 1.0), |truth| Bound::exact(f64::from(u8::from(truth))))
    }

    fn max(self, other: Bound) -> Bound {
        match () {
            _ if self.low >= other.high => self,
            _ if other.low >= self.high => other,
            _ => self.beside(other, self.low.max(other.low), self.high.max(other.high)),
        }
    }

    fn min(self, other: Bound) -> Bound {
        self.negated().max(other.negated()).negated()
    }

    pub fn saturated(self) -> Bound {
        self.max(Bound::exact(0.0)).min(Bound::exact(1.0)).sealed()
    }
}

impl Format {
    pub const F32: Format = Format { step: f32::EPSILON as f64, least: 1e-36, most: 1e36, saturates: false };
    pub const FP20: Format =
        Format { step: 1.0 / 8192.0, least: FP20_MIN_POSITIVE as f64, most: 8.5e9, saturates: true };

    /// `bound` after roundings of numbers whose sizes add up to `roundings`, unless it is exact.
    fn rounded(self, bound: Bound, roundings: f64) -> Bound {
        // In another order, a partial result may overflow or underflow.
        let reach = if bound.parts > 2.0 { bound.reach } else { 1.0 };
        if !bound.is_known() || !self.saturates && bound.reach > self.most {
            return Bound::UNKNOWN;
        }
        if reach > self.most {
            return Bound::ANY;
        }
        let is_exact = bound.low == bound.high
            && bound.size * self.step < 2.0 * bound.grain
            && (bound.grain >= self.least * reach || bound.size == 0.0);
        let Bound { low, high, .. } =
            if is_exact { bound } else { bound.widened(roundings * self.step + self.least * reach) };
        let saturated = |end: f64| if end > self.most { f64::INFINITY } else { end.max(-self.most) };
        Bound { low: -saturated(-low), high: saturated(high), ..bound }
    }

    /// A value once it has been converted to this format.
    pub fn hold(self, bound: Bound) -> Bound {
        self.rounded(bound, bound.size)
    }

    /// A number that has been rounded, so that no shader can count on its last bit unless it is 0 or 1 in size.
    pub fn blurred(self, bound: Bound) -> Bound {
        if matches!(bound.value().map(f64::abs), Some(0.0 | 1.0)) { bound } else { self.inexact(bound) }
    }

    /// A value that is charged one rounding, though it may need none.
    pub fn inexact(self, bound: Bound) -> Bound {
        bound.widened(bound.size * self.step)
    }

    /// A sum that may be taken in any order.
    pub fn add(self, a: Bound, b: Bound) -> Bound {
        let size = a.size + b.size;
        let sum = Bound {
            low: a.low + b.low,
            high: a.high + b.high,
            size,
            reach: a.reach.max(b.reach).max(size),
            terms: (a.terms + b.terms).min(MOST_TERMS),
            parts: (a.parts + b.parts).min(MOST_TERMS),
            grain: a.grain.min(b.grain),
        };
        // In the worst order, each term is rounded once for every other term.
        self.rounded(sum, a.size * b.terms + b.size * a.terms)
    }

    /// A sum that is taken by itself.
    pub fn add_alone(self, a: Bound, b: Bound) -> Bound {
        self.hold(Bound::between(a.low + b.low, a.high + b.high)).sealed()
    }

    /// `a + b`, where the source subtracts one of them, or adds two numbers that it is given.
    pub fn difference(self, a: Bound, b: Bound) -> Bound {
        let (alone, as_sum) = (self.add_alone(a, b), self.add(a, b));
        if a.sealed().size + b.sealed().size <= MILD_CANCELLATION * alone.size {
            return as_sum;
        }
        // Where a side is a sum, the other may meet one of its terms first.
        if a.terms + b.terms > 2.0 { as_sum.sealed() } else { alone }
    }

    /// A product that may be taken in any order.
    pub fn mul(self, a: Bound, b: Bound) -> Bound {
        if !a.is_known() || !b.is_known() {
            return Bound::UNKNOWN;
        }
        let times = |x: f64, y: f64| if x == 0.0 || y == 0.0 { 0.0 } else { x * y };
        let ends = [times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)];
        let product = Bound {
            low: ends.into_iter().fold(f64::INFINITY, f64::min),
            high: ends.into_iter().fold(f64::NEG_INFINITY, f64::max),
            size: a.size * b.size,
            reach: a.reach * b.reach,
            terms: a.terms.max(b.terms),
            parts: (a.parts + b.parts).min(MOST_TERMS),
            grain: a.grain * b.grain,
        };
        self.rounded(product, product.size)
    }

    /// `op` on `args`, for an operation that depends on nothing else. An `Add` counts as no difference.
    pub fn evaluate(self, op: Op, args: &[Bound]) -> Bound {
        match (op, args) {
            (Op::Const(bits), []) => self.hold(Bound::exact(f32::from_bits(bits).into())),
            (Op::Add, &[a, b]) => self.add(a, b),
            (Op::Mul, &[a, b]) => self.mul(a, b),
            (Op::Min, &[a, b]) => a.min(b),
            (Op::Max, &[a, b]) => a.max(b),
            (Op::Dot, _) => {
                let products = args.chunks_exact(2).map(|pair| self.mul(pair[0], pair[1]));
                products.reduce(|sum, product| self.add(sum, product)).unwrap_or(Bound::UNKNOWN)
            }
            (Op::Mix, &[a, b, t]) => {
                let rest = self.difference(Bound::exact(1.0), t.negated());
                let weighted = self.add(self.mul(a, rest), self.mul(b, t));
                let stepped = || self.add(a, self.mul(self.add(b, a.negated()), t));
                if a.least() <= MILD_MIX * b.size { weighted.or(stepped()) } else { weighted }
            }
            (Op::Lt | Op::Le | Op::Eq | Op::Ne, &[a, b]) => compare(op, self.add_alone(a, b.negated())),
            (Op::Not, &[a]) if a.is_known() => Bound::boolean(a.truth().map(|truth| !truth)),
            (Op::And | Op::Or, &[a, b]) => match [a.truth(), b.truth()] {
                truths if truths.contains(&Some(op == Op::Or)) => Bound::boolean(Some(op == Op::Or)),
                _ => a.or(b),
            },
            (Op::Select, &[condition, then, otherwise]) => match condition.truth() {
                Some(truth) => [otherwise, then][usize::from(truth)],
                None if condition.is_known() => then.or(otherwise),
                None => Bound::UNKNOWN,
            },
            (Op::Pick, [index, values @ ..]) => {
                let index = index.value().filter(|&index| index >= 0.0 && index.fract() == 0.0);
                index.and_then(|index| values.get(index as usize)).copied().unwrap_or(Bound::UNKNOWN)
            }
            (_, &[a]) if a.is_known() => self.unary(op, a),
            _ => Bound::UNKNOWN,
        }
    }

    fn unary(self, op: Op, a: Bound) -> Bound {
        let Bound { low, high, .. } = a;
        // A special function may be two of the hardware's, so it is never taken to be exact.
        let approximate = |bound: Bound| self.hold(Bound { grain: 0.0, ..bound }).sealed();
        let monotonic = |function: fn(f64) -> f64| {
            // Zero has no sign in fp20.
            let bound = Bound::between(function(low + 0.0), function(high + 0.0));
            if self.saturates || bound.low.is_finite() && bound.high.is_finite() {
                approximate(bound)
            } else {
                Bound::UNKNOWN
            }
        };
        // An angle is turned into turns first, which even in f64 rounds it.
        let reduction = 2.0 * f64::EPSILON * low.abs();
        let wave = |function: fn(f64) -> f64| match (high - low) / 2.0 {
            error if error < 1.0 => approximate(Bound::near(function(low + error), error + reduction)),
            _ => Bound::between(-1.0, 1.0),
        };
        match op {
            Op::Neg => a.negated(),
            Op::Abs => Bound { low: a.least(), high: high.max(-low), ..a },
            Op::Sat => a.saturated(),
            Op::Floor => self.hold(Bound::between(low.floor(), high.floor())),
            Op::Fract if low.floor() != high.floor() => Bound::between(0.0, 1.0),
            Op::Fract => self.hold(Bound::between(low - low.floor(), high - low.floor())),
            Op::Rcp if low >= 0.0 || high < 0.0 => monotonic(f64::recip),
            Op::Rcp if self.saturates => Bound::ANY,
            Op::Rsq if low >= 0.0 => monotonic(|x| x.sqrt().recip()),
            Op::Sqrt if low >= 0.0 => approximate(monotonic(f64::sqrt)).max(Bound::exact(0.0)),
            Op::Log2 if low >= 0.0 => monotonic(libm::log2),
            Op::Exp2 => monotonic(libm::exp2).max(Bound::exact(0.0)),
            Op::Sin => wave(libm::sin),
            Op::Cos => wave(libm::cos),
            _ => Bound::UNKNOWN,
        }
    }
}

/// The outcome of comparing `difference` with zero.
fn compare(op: Op, difference: Bound) -> Bound {
    let sign = |end: f64| f32::from(end > 0.0) - f32::from(end < 0.0);
    let (low, high) = (sign(difference.low), sign(difference.high));
    let outcome = |sign: f32| op.evaluate(&[sign, 0.0]) == Some(1.0);
    let is_certain = [(low + high).clamp(-1.0, 1.0), high].map(outcome) == [outcome(low); 2];
    if difference.is_known() { Bound::boolean(is_certain.then(|| outcome(low))) } else { Bound::UNKNOWN }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::number::round_fp20;

    const FP20: Format = Format::FP20;

    fn exact(number: f32) -> Bound {
        Bound::exact(round_fp20(number).into())
    }

    #[test]
    fn integers_stay_exact_as_long_as_the_format_holds_them() {
        let square = |x: f32| FP20.mul(exact(x), exact(x));
        assert_eq!(FP20.evaluate(Op::Eq, &[square(31.0), exact(961.0)]).truth(), Some(true));
        assert_eq!(FP20.evaluate(Op::Eq, &[square(131.0), exact(17162.0)]).truth(), None);
    }

    #[test]
    fn a_sum_is_bounded_in_every_order() {
        let terms = [0.3, 1000.1, 0.7, -1000.0].map(round_fp20);
        let sum = terms.map(exact).into_iter().reduce(|a, b| FP20.add(a, b)).unwrap();
        for order in [[0, 1, 2, 3], [1, 3, 0, 2], [3, 2, 0, 1]] {
            assert!(sum.admits(order.into_iter().fold(0.0, |sum, index| round_fp20(sum + terms[index]))));
        }
        assert!(!sum.admits(2.0));
    }

    #[test]
    fn a_difference_is_neither_multiplied_out_nor_added_to_first() {
        let [a, b, c] = [1000.125, 1000.0, 3.3].map(round_fp20);
        let difference = FP20.difference(exact(a), exact(-b));
        let (product, sum) = (FP20.mul(difference, exact(c)), FP20.add(difference, exact(c)));
        assert!(product.admits(round_fp20((a - b) * c)) && sum.admits(round_fp20(a - b + c)));
        assert!(!product.admits(round_fp20(a * c) - round_fp20(b * c)));
        assert!(!sum.admits(round_fp20(a + c) - b));
    }

    #[test]
    fn a_mix_keeps_its_second_operand_beside_a_far_first() {
        let mixed = FP20.evaluate(Op::Mix, &[1000.0, 0.3, 1.0].map(exact));
        assert!(mixed.admits(round_fp20(0.3)) && !mixed.admits(1000.0 + round_fp20(0.3 - 1000.0)));
    }

    #[test]
    fn a_division_by_zero_saturates_in_a_pixel_and_is_undefined_in_a_vertex() {
        let clamped = |format: Format, x| format.mul(exact(x), format.unary(Op::Rcp, exact(0.0))).saturated();
        assert_eq!([0.25, 0.0, -0.25].map(|x| clamped(FP20, x).value()), [1.0, 0.0, 0.0].map(Some));
        assert!(!clamped(Format::F32, 0.25).is_known());
    }

    #[test]
    fn only_the_side_that_is_taken_must_be_defined() {
        let root = FP20.evaluate(Op::Sqrt, &[exact(-1.0)]);
        let select = |condition| FP20.evaluate(Op::Select, &[exact(condition), root, exact(2.0)]);
        assert_eq!((select(0.0), select(1.0).is_known()), (exact(2.0), false));
        let either =
            |first| FP20.evaluate(Op::Or, &[exact(first), FP20.evaluate(Op::Lt, &[root, exact(1.0)])]);
        assert_eq!((either(1.0).truth(), either(0.0).is_known()), (Some(true), false));
    }
}
