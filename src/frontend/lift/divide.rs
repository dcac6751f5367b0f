//! Quotients and roots that are rounded down, and remainders, for floats and integers alike.
//!
//! The hardware only has a reciprocal, and `x * (1 / y)` may fall just short of a whole quotient. So the nearest whole
//! number is taken as a guess, and the sign of what that leaves corrects it.

use super::expr::Expr;
use crate::ir::range::Range;
use crate::ir::{Op, Value};

/// Up to this size a whole quotient by a constant needs no correction, even in fp20 that rounds towards zero.
const SMALL_DIVIDEND: f32 = 1024.0;

/// The bits of an f32 that leave the greatest power of two in it.
const SIGN_AND_EXPONENT: u32 = !0 << (f32::MANTISSA_DIGITS - 1);

fn is_power_of_two(x: Expr<'_>) -> bool {
    x.as_const().is_some_and(|number| number != 0.0 && number.to_bits() & !SIGN_AND_EXPONENT == 0)
}

/// `x / y` as the source wrote it, remembered in case it is rounded later.
pub(super) fn quotient<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let result = x / y;
    for lane in 0..result.len() {
        if !is_power_of_two(y.lane(lane)) && x.math.op(result.get(lane)) == Op::Mul {
            x.math.quotients.borrow_mut().insert(result.get(lane), [x.get(lane), y.get(lane)]);
        }
    }
    result
}

/// The operation of a scalar, and the scalar without its negation or magnitude.
fn unsigned(x: Expr<'_>) -> (Op, Value) {
    let op = x.math.op(x.value());
    (op, if matches!(op, Op::Neg | Op::Abs) { x.math.args(x.value())[0] } else { x.value() })
}

/// The dividend and the divisor of a scalar that is a [`quotient`], or the negative or the magnitude of one.
fn as_quotient(x: Expr<'_>) -> Option<[Expr<'_>; 2]> {
    let (math, (op, inner)) = (x.math, unsigned(x));
    let [a, b] = math.quotients.borrow().get(&inner)?.map(|value| math.expr(value));
    Some(match op {
        Op::Neg => [-a, b],
        Op::Abs => [a.size(), b.size()],
        _ => [a, b],
    })
}

pub(super) fn floor(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| match as_quotient(x) {
        Some([a, b]) => floor_divide(a, b, true).0,
        None => floor_of_root(x).unwrap_or_else(|| x.floor()),
    })
}

/// The floor of a root or of its negative. A vertex takes roots by a reciprocal, so that of 49 is below 7.
fn floor_of_root(x: Expr<'_>) -> Option<Expr<'_>> {
    let (math, (op, root)) = (x.math, unsigned(x));
    let square = (math.op(root) == Op::Sqrt).then(|| math.expr(math.args(root)[0]))?;
    let guess = (math.expr(root) + 0.5).floor();
    if op == Op::Neg {
        return Some(-(guess + square.gt(guess * guess)));
    }
    let floor = guess - square.lt(guess * guess);
    math.assume(floor.value(), Range::whole(0.0, guess.bounds().high));
    Some(floor)
}

pub(super) fn fract(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| as_quotient(x).map_or_else(|| x.fract(), |[a, b]| (floor_divide(a, b, true).1 / b).sat()))
}

/// The quotient of two scalars rounded down, and the remainder with the divisor's sign.
///
/// With `is_wide`, the dividend may use all the bits of its format.
pub(super) fn floor_divide<'a>(a: Expr<'a>, b: Expr<'a>, is_wide: bool) -> (Expr<'a>, Expr<'a>) {
    let sign = a.math.number(1.0).with_sign_of(b);
    let (quotient, remainder) = by_magnitude(a * sign, b.size(), is_wide);
    (quotient, remainder * sign)
}

/// As [`floor_divide`], for a divisor that is not negative.
fn by_magnitude<'a>(a: Expr<'a>, b: Expr<'a>, is_wide: bool) -> (Expr<'a>, Expr<'a>) {
    let (dividend, divisor) = (a.bounds(), b.bounds());
    let is_whole = dividend.whole && divisor.whole;
    let (quotient, remainder) = match b.as_const() {
        _ if is_power_of_two(b) => ((a / b).floor(), (a / b).fract() * b),
        Some(1.0..) if is_whole && dividend.size() <= SMALL_DIVIDEND => {
            let quotient = (a / b + b.rcp() * 0.5).floor();
            (quotient, a - quotient * b)
        }
        known => {
            // Rounding to nearest gives the quotient or one more, however the reciprocal errs.
            let guess = (a * b.rcp() + 0.5).floor();
            // The multiple may need a bit more than the dividend has, which its two parts do not.
            let (rest, multiple) = match known.filter(|&b| is_wide && multiples_may_round(a, b)) {
                Some(b) => {
                    let high = f32::from_bits(b.to_bits() & SIGN_AND_EXPONENT);
                    (a - guess * high, guess * (b - high))
                }
                None => (a, guess * b),
            };
            let over = rest.lt(multiple);
            (guess - over, (rest - multiple) + over * b)
        }
    };
    if is_whole && divisor.low >= 1.0 && (!is_wide || dividend.size() < exact_limit(a) / 2.0) {
        a.math.assume(remainder.value(), Range::whole(0.0, divisor.high - 1.0));
    }
    if dividend.is_natural() && divisor.low >= 1.0 {
        a.math.assume(quotient.value(), Range::whole(0.0, (dividend.high / divisor.low).floor()));
    }
    (quotient, remainder)
}

/// The stage's floats hold every whole number up to this.
fn exact_limit(x: Expr<'_>) -> f32 {
    (1 << x.math.precision()) as f32
}

/// Whether `divisor` has few bits, so that its multiples are worth keeping exact, and one near `a` may round.
fn multiples_may_round(a: Expr<'_>, divisor: f32) -> bool {
    let spare_bits = divisor.to_bits().trailing_zeros();
    let grain =
        f32::from_bits(divisor.to_bits() & SIGN_AND_EXPONENT) * f32::EPSILON * (1u64 << spare_bits) as f32;
    spare_bits >= 16 && a.bounds().size() + divisor > exact_limit(a) * grain
}

/// `mod`: the remainder with the sign of the divisor, and always smaller.
pub(super) fn modulo<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    x.each_with(y, |x, y| {
        let sign = x.math.number(1.0).with_sign_of(y);
        let (x, y) = (x * sign, y.size());
        let (remainder, dividend) = (by_magnitude(x, y, true).1, x.bounds());
        let cannot_round = dividend.whole && y.bounds().whole && y.bounds().high <= exact_limit(x);
        let is_inside = match is_power_of_two(y) {
            true => cannot_round || dividend.is_natural(),
            false => cannot_round && dividend.size() < exact_limit(x) / 2.0,
        };
        // Just below a multiple the remainder rounds up to the divisor, and a huge dividend may leave anything.
        sign * if is_inside { remainder } else { remainder.abs().min(y * (1.0 - 1.0 / exact_limit(x))) }
    })
}

/// The remainder with the sign of the dividend.
pub(super) fn remainder<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    modulo(x.abs(), y.abs()).with_sign_of(x)
}
