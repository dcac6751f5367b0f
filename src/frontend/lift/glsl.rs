//! The functions of GLSL.std.450 that take and give scalars and vectors.

use std::f32::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spirv::GlslStd450Op as Glsl;

use super::expr::Expr;
use super::{divide, integer};
use crate::ir::Op;
use crate::ir::range::Range;
use crate::model::interface::Stage;

/// `acos x = sqrt(1 - x) * P(x)` on 0..1 to within 5e-5: the minimax fit that is exact at 0.
const ACOS: [f32; 4] = [FRAC_PI_2, -0.213_301_3, 0.077_981_37, -0.021_641_4];
/// `atan x = x * P(x^2)` on 0..1 to within 2e-5 (Abramowitz and Stegun 4.4.47).
const ATAN: [f32; 5] = [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1];
/// Past this `tanh` is 1 in f32, and `exp` of twice as much still fits fp20.
const TANH_LIMIT: f32 = 10.0;
/// Keeps `atan(0, 0)` from dividing by zero.
const TINY: f32 = 1e-30;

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
        Glsl::Round => round(x),
        Glsl::RoundEven => round(x) - (x * 0.5).fract().equals(0.25),
        Glsl::Trunc => x.trunc(),
        Glsl::FAbs => x.abs(),
        Glsl::SAbs => x.each(|x| match x.math.as_integer(x.value()) {
            Some(number) => x.math.expr(x.math.integer(number.wrapping_abs())),
            None => x.abs(),
        }),
        Glsl::FSign => x.sign(),
        Glsl::SSign => integer::signed_to_float(x).sign(),
        Glsl::Floor => divide::floor(x),
        Glsl::Ceil => -divide::floor(-x),
        Glsl::Fract => divide::fract(x),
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
        Glsl::Asinh => ln(x.abs() + (x * x + 1.0).sqrt()).with_sign_of(x),
        Glsl::Acosh => ln(x + (x * x - 1.0).sqrt()),
        Glsl::Atanh => ((1.0 + x) / (1.0 - x)).log2() * (0.5 * LN_2),
        Glsl::Exp => folded(x, libm::expf, exp),
        Glsl::Log => folded(x, libm::logf, ln),
        Glsl::Exp2 => x.exp2(),
        Glsl::Log2 => x.log2(),
        Glsl::Sqrt => x.sqrt(),
        Glsl::InverseSqrt => x.rsq(),
        Glsl::Length => length(x),
        Glsl::Normalize if x.len() == 1 => x.math.number(1.0).with_sign_of(x),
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
            let smooth = t * t * (t * -2.0 + 3.0);
            // Its factors do not peak together. The three roundings may leave it just above 1.
            smooth.values().iter().for_each(|&lane| t.math.assume(lane, Range::new(0.0, 1.0 + 1.0 / 2048.0)));
            smooth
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

/// Halves go up. The sum with a half may itself round, so only a small number takes that way.
fn round(x: Expr<'_>) -> Expr<'_> {
    let is_small = |x: Expr<'_>| x.bounds().size() <= (1 << (x.math.precision() - 1)) as f32;
    x.each(|x| if is_small(x) { (x + 0.5).floor() } else { x.floor() + x.fract().ge(0.5) })
}

/// The root and the polynomial whose product is `acos |x|`. Signs go on the polynomial, which is ready first.
fn acos_factors(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let [c0, c1, c2, c3] = ACOS;
    let size = x.abs();
    // The clamp keeps a dot product that rounds past 1 from giving the root of a negative number.
    ((1.0 - size).sat().sqrt(), (((size * c3 + c2) * size + c1) * size + c0).with_sign_of(x))
}

fn asin(x: Expr<'_>) -> Expr<'_> {
    let (root, polynomial) = acos_factors(x);
    x.math.number(FRAC_PI_2).with_sign_of(x) - root * polynomial
}

fn acos(x: Expr<'_>) -> Expr<'_> {
    let (root, polynomial) = acos_factors(x);
    root * polynomial + x.compare(Op::Lt, 0.0).select(PI, 0.0)
}

/// `base + atan t` for `t` within -1..1. The terms go in pairs, which takes two steps fewer than Horner's rule.
fn turned<'a>(base: Expr<'a>, t: Expr<'a>) -> Expr<'a> {
    let [c0, c1, c2, c3, c4] = ATAN;
    let square = t * t;
    let fourth = square * square;
    (t * (square * c1 + c0) + base) + (t * fourth) * (fourth * c4 + (square * c3 + c2))
}

/// Records that the angles in `x` are no larger than `most`, but for the polynomial's error and rounding.
fn no_larger(x: Expr<'_>, most: f32) -> Expr<'_> {
    x.values().iter().for_each(|&lane| x.math.assume(lane, Range::new(-1.001 * most, 1.001 * most)));
    x
}

fn atan(x: Expr<'_>) -> Expr<'_> {
    let is_steep = x.abs().gt(1.0);
    let base = is_steep.select(x.math.number(FRAC_PI_2).with_sign_of(x), 0.0);
    no_larger(turned(base, is_steep.select(-x.rcp(), x)), FRAC_PI_2)
}

fn atan2<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    if y.is_const() && x.is_const() {
        let exact =
            |y: Expr<'a>, x: Expr<'a>| libm::atan2f(y.as_const().unwrap_or(0.0), x.as_const().unwrap_or(0.0));
        return y.each_with(x, |y, x| y.math.number(exact(y, x)));
    }
    let (is_steep, quarter) = (x.abs().lt(y.abs()), y.math.number(FRAC_PI_2).with_sign_of(y));
    // In fp20 the reciprocal of 0 is finite, but a vertex would get NaN.
    let run = is_steep.select(y, x) + if y.math.stage == Stage::Fragment { 0.0 } else { TINY };
    let base = is_steep.select(quarter, x.lt(0.0).select(quarter * 2.0, 0.0));
    no_larger(turned(base, is_steep.select(-x, y) / run), PI)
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
