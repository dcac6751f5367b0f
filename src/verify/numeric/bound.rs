//! Numbers with error bounds that hold however the compiler may compute them.
//!
//! The compiler may reorder sums and products, multiply out, and move affine work to the vertices. So the rounding
//! of a result is bounded not by its own magnitude but by its `size`: its expression with every term made positive.
//! A result is exact if that size is a small enough multiple of a power of two that divides all its terms, which
//! is what lets integers decide comparisons and indices.

use crate::ir::Op;

/// No reordering joins more terms into one sum than this.
const MOST_TERMS: f64 = 32.0;

/// A float format.
#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    /// The distance from 1 to the next float: twice the worst rounding, which leaves room for one more.
    step: f64,
    /// The least magnitude, and about the reciprocal of the greatest.
    least: f64,
}

/// A value that lies within `error` of `value`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bound {
    pub value: f64,
    /// Infinite if the value is undefined or may overflow.
    pub error: f64,
    /// The most that any partial result of the sum that it is can be.
    size: f64,
    /// The most that any partial result of the product that it is can be; at least 1.
    reach: f64,
    terms: f64,
    /// If there is no error, a power of two that divides every partial result.
    grain: f64,
}

impl Default for Bound {
    fn default() -> Bound {
        Bound::exact(0.0)
    }
}

impl Bound {
    pub const UNKNOWN: Bound =
        Bound { value: 0.0, error: f64::INFINITY, size: 0.0, reach: 1.0, terms: 1.0, grain: 0.0 };

    pub fn exact(value: f64) -> Bound {
        Bound::near(value, 0.0)
    }

    pub fn near(value: f64, error: f64) -> Bound {
        let size = value.abs() + error;
        if !size.is_finite() {
            return Bound::UNKNOWN;
        }
        let spare_bits = (value.to_bits() | 1 << 52).trailing_zeros() as i32;
        let grain = if value == 0.0 { 1.0 } else { libm::ldexp(1.0, libm::ilogb(value) - 52 + spare_bits) };
        Bound { value, error, size, reach: size.max(1.0), terms: 1.0, grain }
    }

    /// Anything from `a` to `b`.
    pub fn between(a: f64, b: f64) -> Bound {
        let (middle, error) = ((a + b) / 2.0, (a - b).abs() / 2.0);
        // Both have been rounded, which must not leave an end outside.
        let is_inside =
            |end: f64| (end - middle).abs() <= error && (middle - error..=middle + error).contains(&end);
        let room = if is_inside(a) && is_inside(b) { 0.0 } else { 4.0 * f64::EPSILON * a.abs().max(b.abs()) };
        Bound::near(middle, error + room)
    }

    /// This value as one that may be computed from terms as large as `size`.
    pub fn of_size(self, size: f64) -> Bound {
        Bound { size: self.size.max(size), reach: self.reach.max(size), ..self }
    }

    pub fn size(self) -> f64 {
        self.size
    }

    pub fn low(self) -> f64 {
        self.value - self.error
    }

    pub fn high(self) -> f64 {
        self.value + self.error
    }

    pub fn is_known(self) -> bool {
        self.error.is_finite()
    }

    pub fn admits(self, found: f32) -> bool {
        !self.is_known() || (f64::from(found) - self.value).abs() <= self.error
    }

    /// The value of a boolean, if it is certain.
    pub fn truth(self) -> Option<bool> {
        (self.error == 0.0).then_some(self.value != 0.0)
    }

    pub fn negated(self) -> Bound {
        Bound { value: -self.value, ..self }
    }

    /// Either of two values.
    pub fn or(self, other: Bound) -> Bound {
        let both = Bound::between(self.low().min(other.low()), self.high().max(other.high()));
        both.standing_for(self).standing_for(other)
    }

    /// This value where `other` may take its place in a sum or a product.
    fn standing_for(self, other: Bound) -> Bound {
        Bound {
            reach: self.reach.max(other.reach),
            terms: self.terms.max(other.terms),
            grain: self.grain.min(other.grain),
            ..self.of_size(other.size)
        }
    }

    fn boolean(truth: Option<bool>) -> Bound {
        truth.map_or(Bound::between(0.0, 1.0), |truth| Bound::exact(f64::from(u8::from(truth))))
    }

    fn max(self, other: Bound) -> Bound {
        match () {
            _ if !self.is_known() || !other.is_known() => Bound::UNKNOWN,
            _ if self.low() >= other.high() => self,
            _ if other.low() >= self.high() => other,
            _ => Bound::between(self.low().max(other.low()), self.high().max(other.high()))
                .standing_for(self)
                .standing_for(other),
        }
    }

    fn min(self, other: Bound) -> Bound {
        self.negated().max(other.negated()).negated()
    }

    pub fn saturated(self) -> Bound {
        self.max(Bound::exact(0.0)).min(Bound::exact(1.0))
    }
}

impl Format {
    pub const F32: Format = Format { step: f32::EPSILON as f64, least: 1e-36 };
    pub const FP20: Format = Format { step: 1.0 / 8192.0, least: 1.0 / (1 << 30) as f64 };

    /// `bound` after `roundings`, in units of the format's step, unless it is exact.
    fn rounded(self, bound: Bound, roundings: f64) -> Bound {
        if !bound.is_known() || bound.reach * self.least > 1.0 {
            return Bound::UNKNOWN;
        }
        if bound.error == 0.0
            && bound.size * self.step < 2.0 * bound.grain
            && bound.grain >= self.least * bound.reach
        {
            return bound;
        }
        Bound { error: bound.error + roundings * self.step + self.least * bound.reach, ..bound }
    }

    /// A value once it has been converted to this format.
    pub fn hold(self, bound: Bound) -> Bound {
        self.rounded(bound, bound.size)
    }

    pub fn add(self, a: Bound, b: Bound) -> Bound {
        let size = a.size + b.size;
        let sum = Bound {
            value: a.value + b.value,
            error: a.error + b.error,
            size,
            reach: a.reach.max(b.reach).max(size),
            terms: (a.terms + b.terms).min(MOST_TERMS),
            grain: a.grain.min(b.grain),
        };
        // In the worst order, each term is rounded once for every other term.
        self.rounded(sum, a.size * b.terms + b.size * a.terms)
    }

    pub fn mul(self, a: Bound, b: Bound) -> Bound {
        let product = Bound {
            value: a.value * b.value,
            error: a.error * b.value.abs() + b.error * a.value.abs() + a.error * b.error,
            size: a.size * b.size,
            reach: a.reach * b.reach,
            terms: a.terms.max(b.terms),
            grain: a.grain * b.grain,
        };
        self.rounded(product, product.size)
    }

    /// `op` on `args`, for an operation that depends on nothing else.
    pub fn evaluate(self, op: Op, args: &[Bound]) -> Bound {
        let difference = |a: Bound, b: Bound| self.add(a, b.negated());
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
            (Op::Mix, &[a, b, t]) => self.add(self.mul(a, difference(Bound::exact(1.0), t)), self.mul(b, t)),
            (Op::Lt | Op::Le | Op::Eq | Op::Ne, &[a, b]) => Bound::boolean(compare(op, difference(a, b))),
            (Op::Not, &[a]) => Bound::boolean(a.truth().map(|truth| !truth)),
            (Op::And | Op::Or, &[a, b]) => {
                let (decisive, truths) = (Some(op == Op::Or), [a.truth(), b.truth()]);
                Bound::boolean(if truths.contains(&decisive) { decisive } else { truths[0].and(truths[1]) })
            }
            (Op::Select, &[condition, then, otherwise]) => match condition.truth() {
                Some(truth) => [otherwise, then][usize::from(truth)],
                None if condition.is_known() => then.or(otherwise),
                None => Bound::UNKNOWN,
            },
            (Op::Pick, [index, values @ ..]) if index.error == 0.0 && index.value >= 0.0 => {
                let picked = values.get(index.value as usize).filter(|_| index.value.fract() == 0.0);
                picked.copied().unwrap_or(Bound::UNKNOWN)
            }
            (_, &[a]) if a.is_known() => self.unary(op, a),
            _ => Bound::UNKNOWN,
        }
    }

    fn unary(self, op: Op, a: Bound) -> Bound {
        let (low, high) = (a.low(), a.high());
        // A special function may be two of the hardware's, so it is never taken to be exact.
        let approximate = |bound: Bound| self.hold(Bound { grain: 0.0, ..bound });
        let monotonic = |function: fn(f64) -> f64| approximate(Bound::between(function(low), function(high)));
        match op {
            Op::Neg => a.negated(),
            Op::Abs => Bound { value: a.value.abs(), ..a },
            Op::Sat => a.saturated(),
            Op::Floor if a.error == 0.0 && a.value.fract() == 0.0 => a,
            Op::Floor => self.hold(Bound::between(low.floor(), high.floor())),
            Op::Fract if low.floor() != high.floor() => Bound::between(0.0, 1.0),
            Op::Fract => self.hold(Bound::near(a.value - low.floor(), a.error)),
            Op::Rcp if low > 0.0 || high < 0.0 => monotonic(f64::recip),
            Op::Rsq if low > 0.0 => monotonic(|x| x.sqrt().recip()),
            Op::Sqrt if low >= 0.0 => approximate(monotonic(f64::sqrt)),
            Op::Log2 if low > 0.0 => monotonic(libm::log2),
            Op::Exp2 => monotonic(libm::exp2),
            Op::Sin => approximate(Bound::near(libm::sin(a.value), a.error.min(2.0))),
            Op::Cos => approximate(Bound::near(libm::cos(a.value), a.error.min(2.0))),
            _ => Bound::UNKNOWN,
        }
    }
}

/// The outcome of comparing `difference` with zero, if it is certain.
fn compare(op: Op, difference: Bound) -> Option<bool> {
    let is_certain = difference.error == 0.0 || difference.value.abs() > difference.error;
    let sign = if difference.value == 0.0 { 0.0 } else { difference.value.signum() as f32 };
    is_certain.then(|| op.evaluate(&[sign, 0.0]) == Some(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::number::round_fp20;

    const FP20: Format = Format::FP20;

    #[test]
    fn integers_stay_exact_as_long_as_the_format_holds_them() {
        let square = |x: f64| FP20.mul(Bound::exact(x), Bound::exact(x));
        assert_eq!(FP20.evaluate(Op::Eq, &[square(31.0), Bound::exact(961.0)]).truth(), Some(true));
        assert_eq!(FP20.evaluate(Op::Eq, &[square(131.0), Bound::exact(17161.0)]).truth(), None);
    }

    #[test]
    fn a_sum_is_bounded_in_every_order() {
        let terms = [0.3, 1000.1, 0.7, -1000.0].map(round_fp20);
        let sum =
            terms.map(|term| Bound::exact(term.into())).into_iter().reduce(|a, b| FP20.add(a, b)).unwrap();
        for order in [[0, 1, 2, 3], [1, 3, 0, 2], [3, 2, 0, 1]] {
            assert!(sum.admits(order.into_iter().fold(0.0, |sum, index| round_fp20(sum + terms[index]))));
        }
        assert!(!sum.admits(2.0));
    }

    #[test]
    fn an_interval_holds_its_ends() {
        for low in (1..1000).map(|step| f64::from(step) / 99_991.0) {
            let bound = Bound::between(low, 1.0);
            assert!(bound.admits(1.0) && bound.low() <= low && bound.high() >= 1.0, "{low}");
        }
    }

    #[test]
    fn only_the_side_that_is_taken_must_be_defined() {
        let root = FP20.evaluate(Op::Sqrt, &[Bound::exact(-1.0)]);
        let select =
            |condition| FP20.evaluate(Op::Select, &[Bound::exact(condition), root, Bound::exact(2.0)]);
        assert_eq!((select(0.0), select(1.0).is_known()), (Bound::exact(2.0), false));
    }
}
