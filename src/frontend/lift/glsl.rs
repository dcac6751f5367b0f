//! The functions of GLSL.std.450 that take and give scalars and vectors, and the float remainders.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spirv::GlslStd450Op as Glsl;

use super::expr::Expr;
use super::integer;
use crate::ir::Op;
use crate::model::interface::Stage;

/// `acos x = sqrt(1 - x) * P(x)` on 0..1 to within 7e-5 (Abramowitz and Stegun 4.4.45).
const ACOS: [f32; 4] = [1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3];
/// `atan x = x * P(x^2)` on 0..1 to within 2e-5 (Abramowitz and Stegun 4.4.47).
const ATAN: [f32; 5] = [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1];
/// Past this `tanh` is 1 in f32, and `exp` of twice as much still fits fp20.
const TANH_LIMIT: f32 = 10.0;
/// Keeps `atan(0, 0)` from dividing by zero; the smallest fp20 is just below it.
const TINY: f32 = 1e-9;

/// The result of a function, or `None` if it is not one of these or has the wrong number of operands.
pub(super) fn evaluate<'a>(function: Glsl, operands: &[Expr<'a>]) -> Option<Expr<'a>> {
    match *operands {
        [x] => unary(function, x),
        [a, b] => binary(function, a, b),
        [a, b, c] => ternary(function, a, b, c),
        _ => None,
    }
}

fn unary(function: Glsl, x: Expr<'_>) -> Option<Expr<'_>> {
    Some(match function {
        Glsl::Round => (x + 0.5).floor(),
        Glsl::RoundEven => {
            let up = (x + 0.5).floor();
            up - (x * 0.5).fract().equals(0.25)
        }
        Glsl::Trunc => x.trunc(),
        Glsl::FAbs => x.abs(),
        Glsl::SAbs => x.each(|x| match x.math.as_integer(x.value()) {
            Some(number) => x.math.expr(x.math.integer(number.wrapping_abs())),
            None => x.abs(),
        }),
        Glsl::FSign => x.sign(),
        Glsl::SSign => integer::signed_to_float(x).sign(),
        Glsl::Floor => x.floor(),
        Glsl::Ceil => -(-x).floor(),
        Glsl::Fract => x.fract(),
        Glsl::Radians => x * (PI / 180.0),
        Glsl::Degrees => x * (180.0 / PI),
        Glsl::Sin => x.sin(),
        Glsl::Cos => x.cos(),
        Glsl::Tan => x.sin() / x.cos(),
        Glsl::Asin => folded(x, libm::asinf, asin),
        Glsl::Acos => folded(x, libm::acosf, acos),
        Glsl::Atan => folded(x, libm::atanf, atan),
        Glsl::Sinh => (exp(x) - exp(-x)) * 0.5,
        Glsl::Cosh => (exp(x) + exp(-x)) * 0.5,
        Glsl::Tanh => 1.0 - ((x.min(TANH_LIMIT) * (2.0 * LOG2_E)).exp2() + 1.0).rcp() * 2.0,
        Glsl::Asinh => with_sign_of(x, ln(x.abs() + (x * x + 1.0).sqrt())),
        Glsl::Acosh => ln(x + (x * x - 1.0).sqrt()),
        Glsl::Atanh => ((1.0 + x) / (1.0 - x)).log2() * (0.5 * LN_2),
        Glsl::Exp => folded(x, libm::expf, exp),
        Glsl::Log => folded(x, libm::logf, ln),
        Glsl::Exp2 => x.exp2(),
        Glsl::Log2 => x.log2(),
        Glsl::Sqrt => x.sqrt(),
        Glsl::InverseSqrt => x.rsq(),
        Glsl::Length => length(x),
        Glsl::Normalize if x.len() == 1 => with_sign_of(x, x.math.number(1.0)),
        Glsl::Normalize => x * x.dot(x).rsq(),
        Glsl::FindILsb => integer::lowest_bit(x),
        Glsl::FindSMsb => integer::highest_bit(x, true),
        Glsl::FindUMsb => integer::highest_bit(x, false),
        _ => return None,
    })
}

fn binary<'a>(function: Glsl, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    Some(match function {
        Glsl::Atan2 => atan2(a, b),
        Glsl::Pow => pow(a, b),
        Glsl::FMin | Glsl::NMin => a.min(b),
        Glsl::FMax | Glsl::NMax => a.max(b),
        Glsl::SMin | Glsl::UMin => integer::min_max(Op::Min, function == Glsl::SMin, a, b),
        Glsl::SMax | Glsl::UMax => integer::min_max(Op::Max, function == Glsl::SMax, a, b),
        Glsl::Step => a.le(b),
        Glsl::Ldexp => a * b.exp2(),
        Glsl::Distance => length(a - b),
        Glsl::Cross => cross(a, b),
        Glsl::Reflect => a - b * (b.dot(a) * 2.0),
        _ => return None,
    })
}

fn ternary<'a>(function: Glsl, a: Expr<'a>, b: Expr<'a>, c: Expr<'a>) -> Option<Expr<'a>> {
    Some(match function {
        Glsl::FClamp | Glsl::NClamp if is_all(b, 0.0) && is_all(c, 1.0) => a.sat(),
        Glsl::FClamp | Glsl::NClamp => a.max(b).min(c),
        Glsl::SClamp | Glsl::UClamp => {
            let signed = function == Glsl::SClamp;
            integer::min_max(Op::Min, signed, integer::min_max(Op::Max, signed, a, b), c)
        }
        Glsl::FMix => a.ternary(Op::Mix, b, c),
        Glsl::SmoothStep => {
            let t = ((c - a) / (b - a)).sat();
            (t * t) * (t * -2.0 + 3.0)
        }
        Glsl::Fma => a * b + c,
        Glsl::FaceForward => c.dot(b).lt(0.0).select(a, -a),
        Glsl::Refract => {
            let cosine = b.dot(a);
            let k = 1.0 - (c * c) * (1.0 - cosine * cosine);
            k.lt(0.0).select(0.0, a * c - b * (c * cosine + k.sqrt()))
        }
        _ => return None,
    })
}

fn is_all(x: Expr<'_>, number: f32) -> bool {
    x.values().iter().all(|&value| x.math.as_const(value) == Some(number))
}

/// The true function of a constant, and its lowering otherwise.
fn folded<'a>(x: Expr<'a>, exact: fn(f32) -> f32, lower: fn(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
    if x.is_const() { x.each(|x| x.math.number(exact(x.as_const().unwrap_or(0.0)))) } else { lower(x) }
}

fn exp(x: Expr<'_>) -> Expr<'_> {
    (x * LOG2_E).exp2()
}

fn ln(x: Expr<'_>) -> Expr<'_> {
    x.log2() * LN_2
}

fn length(x: Expr<'_>) -> Expr<'_> {
    if x.len() == 1 { x.abs() } else { x.dot(x).sqrt() }
}

pub(super) fn cross<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    a.swizzle(&[1, 2, 0]) * b.swizzle(&[2, 0, 1]) - a.swizzle(&[2, 0, 1]) * b.swizzle(&[1, 2, 0])
}

fn with_sign_of<'a>(x: Expr<'a>, size: Expr<'a>) -> Expr<'a> {
    x.lt(0.0).select(-size, size)
}

/// Horner's rule; the constant term is first.
fn polynomial<'a>(x: Expr<'a>, coefficients: &[f32]) -> Expr<'a> {
    coefficients.iter().rev().fold(x.math.number(0.0), |sum, &coefficient| x * sum + coefficient)
}

fn acos_of_size(x: Expr<'_>) -> Expr<'_> {
    // The clamp keeps a dot product that rounds past 1 from giving the root of a negative number.
    (1.0 - x.abs()).sat().sqrt() * polynomial(x.abs(), &ACOS)
}

fn asin(x: Expr<'_>) -> Expr<'_> {
    with_sign_of(x, FRAC_PI_2 - acos_of_size(x))
}

fn acos(x: Expr<'_>) -> Expr<'_> {
    let angle = acos_of_size(x);
    x.lt(0.0).select(PI - angle, angle)
}

/// The angle from 0 to a right angle whose tangent is `rise / run`.
fn first_quadrant<'a>(rise: Expr<'a>, run: Expr<'a>, larger: Expr<'a>) -> Expr<'a> {
    let ratio = rise.min(run) / larger;
    let angle = ratio * polynomial(ratio * ratio, &ATAN);
    run.lt(rise).select(FRAC_PI_2 - angle, angle)
}

fn atan(x: Expr<'_>) -> Expr<'_> {
    with_sign_of(x, first_quadrant(x.abs(), x.math.number(1.0), x.abs().max(1.0)))
}

fn atan2<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    if y.is_const() && x.is_const() {
        let exact =
            |y: Expr<'a>, x: Expr<'a>| libm::atan2f(y.as_const().unwrap_or(0.0), x.as_const().unwrap_or(0.0));
        return y.each_with(x, |y, x| y.math.number(exact(y, x)));
    }
    // In fp20 the reciprocal of 0 is finite, but a vertex would get NaN.
    let larger = y.abs().max(x.abs());
    let larger = if y.math.stage == Stage::Fragment { larger } else { larger.max(TINY) };
    let angle = first_quadrant(y.abs(), x.abs(), larger);
    with_sign_of(y, x.lt(0.0).select(PI - angle, angle))
}

fn pow<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    match y.as_const().filter(|&exponent| is_all(y, exponent)) {
        _ if x.is_const() && y.is_const() => x.each_with(y, |x, y| {
            x.math.number(libm::powf(x.as_const().unwrap_or(0.0), y.as_const().unwrap_or(0.0)))
        }),
        Some(exponent) => constant_power(x, exponent).unwrap_or_else(|| (x.log2() * y).exp2()),
        None => (x.log2() * y).exp2(),
    }
}

/// A power as products and roots, where that is no longer than a logarithm, a product and an exponential.
fn constant_power(x: Expr<'_>, exponent: f32) -> Option<Expr<'_>> {
    // A fragment's exponential takes two steps, and special functions go one lane at a time in both stages.
    let most_products = if x.math.stage == Stage::Fragment || x.len() > 1 { 5 } else { 3 };
    let whole = exponent.abs() as u32;
    Some(match exponent {
        0.0 => x.each(|x| x.math.number(1.0)),
        0.5 => x.sqrt(),
        -0.5 => x.rsq(),
        1.5 => x * x.sqrt(),
        _ if whole as f32 == exponent.abs() && whole.ilog2() + whole.count_ones() - 1 <= most_products => {
            let power = (0..whole.ilog2())
                .rev()
                .fold(x, |power, bit| if whole >> bit & 1 == 1 { power * power * x } else { power * power });
            if exponent < 0.0 { power.rcp() } else { power }
        }
        _ => return None,
    })
}

/// `x / y`, where a constant's reciprocal is rounded away from zero so that a positive multiple of `y` never gives
/// a quotient just below the whole number.
fn quotient<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    if x.is_const() || !y.is_const() {
        return x / y;
    }
    let dropped = (1 << (f32::MANTISSA_DIGITS - x.math.precision())) - 1;
    x * y.each(|y| {
        let divisor = y.as_const().unwrap_or(1.0);
        let chopped = (1.0 / divisor).to_bits() & !dropped;
        let is_short = (f64::from(f32::from_bits(chopped)) * f64::from(divisor)) < 1.0;
        x.math.number(f32::from_bits(if is_short { chopped + dropped + 1 } else { chopped }))
    })
}

/// The remainder with the sign of the divisor.
pub(super) fn modulo<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let is_power_of_two =
        |&value: &_| y.math.as_const(value).is_some_and(|y| y != 0.0 && y.to_bits() << 9 == 0);
    if y.values().iter().all(is_power_of_two) { (x / y).fract() * y } else { x - y * quotient(x, y).floor() }
}

/// The remainder with the sign of the dividend.
pub(super) fn remainder<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    with_sign_of(x, modulo(x.abs(), y.abs()))
}

/// `modf`: the fraction and the whole part.
pub(super) fn split_whole(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    (x - x.trunc(), x.trunc())
}

/// `frexp`: the significand and the exponent.
pub(super) fn split_exponent(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    // The logarithm is approximate, so round it to nearest and then look at the result.
    let guess = (x.abs().log2() + 0.5).floor();
    let scaled = x * (-guess).exp2();
    let (is_zero, is_over) = (x.equals(0.0), scaled.abs().ge(1.0));
    (is_zero.select(0.0, is_over.select(scaled * 0.5, scaled)), is_zero.select(0.0, guess + is_over))
}
