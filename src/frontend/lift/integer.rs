//! Integer operations as exact float arithmetic.
//!
//! An integer is the float of its 32 bits read as signed, whatever its type: sums and products then need not know
//! the type, and `0xffffffffu` is -1. Constants fold in 32 bits. At run time, results are exact while operands
//! and results stay within [`exact_bits`].

use spirv::Op as Spv;

use super::divide::{self, floor_divide};
use super::expr::Expr;
use super::math::Math;
use super::refusal;
use crate::ir::Op;
use crate::ir::range::Range;
use crate::model::interface::Stage;

/// A bitwise operation on two run-time values goes bit by bit, so one must be below 2 to this power.
const MAX_BITWISE_BITS: u32 = 8;

/// Integers below 2 to this power in size are exact in every operation. Division sets the limit: it needs a
/// spare bit for rounding, and a first guess that is off by less than a half.
fn exact_bits(math: &Math) -> u32 {
    if math.stage == Stage::Fragment { 13 } else { 20 }
}

fn power(exponent: u32) -> f32 {
    (1u64 << exponent.min(32)) as f32
}

fn known(x: Expr<'_>) -> Option<i32> {
    x.math.as_integer(x.value())
}

fn integer(math: &Math, number: i32) -> Expr<'_> {
    math.expr(math.integer(number))
}

fn within(x: Expr<'_>, low: f32, high: f32) -> Expr<'_> {
    x.math.assume(x.value(), Range::whole(low, high));
    x
}

/// The nearest float, which also serves to compare with and to clamp to a constant that no float holds.
pub(super) fn signed_to_float(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| known(x).map_or(x, |number| x.math.number(number as f32)))
}

pub(super) fn unsigned_to_float(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| match known(x) {
        Some(number) => x.math.number(number.cast_unsigned() as f32),
        None => x + negative(x) * power(32),
    })
}

pub(super) fn float_to_unsigned(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| match (x.as_const(), x.bounds()) {
        (Some(number), _) => integer(x.math, number as i64 as i32),
        (_, bounds) if bounds.is_natural() => x.trunc(),
        _ => divide::floor(x.abs()),
    })
}

/// An operand of an unsigned comparison with `other`. The driver converts a `uint` as unsigned, so beside a value
/// that is never negative, a constant such as `0xffffffffu` is the huge float.
fn beside<'a>(x: Expr<'a>, other: Expr<'a>) -> Expr<'a> {
    if known(x).is_some_and(i32::is_negative) && other.bounds().is_natural() {
        unsigned_to_float(x)
    } else {
        signed_to_float(x)
    }
}

/// `a < b` for unsigned numbers, where a negative float stands for a huge one.
pub(super) fn unsigned_less<'a>(a: Expr<'a>, b: Expr<'a>, or_equal: bool) -> Expr<'a> {
    let op = if or_equal { Op::Le } else { Op::Lt };
    a.each_with(b, |a, b| {
        if let (Some(x), Some(y)) = (known(a).map(i32::cast_unsigned), known(b).map(i32::cast_unsigned)) {
            return integer(a.math, i32::from(x < y || or_equal && x == y));
        }
        let (a, b) = (beside(a, b), beside(b, a));
        let (less, a_small, b_huge) =
            (a.compare(op, b), a.math.number(0.0).compare(Op::Le, a), b.compare(Op::Lt, 0.0));
        b_huge.select(a_small | less, a_small & less)
    })
}

/// A signed comparison, or one for equality.
pub(super) fn compare<'a>(op: Op, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    a.each_with(b, |a, b| match (known(a), known(b)) {
        (Some(x), Some(y)) => a.math.number(x.cmp(&y) as i8 as f32).binary(op, 0.0),
        _ if a.value() == b.value() => a.math.number(0.0).binary(op, 0.0),
        _ if matches!(op, Op::Eq | Op::Ne) => beside(a, b).compare(op, beside(b, a)),
        _ => signed_to_float(a).compare(op, signed_to_float(b)),
    })
}

pub(super) fn min_max<'a>(op: Op, signed: bool, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    a.each_with(b, |a, b| {
        let plain = signed || a.bounds().is_natural() && b.bounds().is_natural();
        if plain && (known(a).is_none() || known(b).is_none()) {
            return signed_to_float(a).binary(op, signed_to_float(b));
        }
        let less = if signed { compare(Op::Lt, a, b) } else { unsigned_less(a, b, false) };
        if op == Op::Min { less.select(a, b) } else { less.select(b, a) }
    })
}

fn fold(op: Spv, a: i32, b: i32) -> Option<i32> {
    let (ua, ub) = (a.cast_unsigned(), b.cast_unsigned());
    // Dividing by zero is undefined, and happens in trips of a loop that are never taken.
    let remainder = a.checked_rem(b).unwrap_or(0);
    Some(match op {
        Spv::IAdd => a.wrapping_add(b),
        Spv::ISub => a.wrapping_sub(b),
        Spv::IMul => a.wrapping_mul(b),
        Spv::SDiv => a.checked_div(b).unwrap_or(0),
        Spv::UDiv => ua.checked_div(ub).unwrap_or(0).cast_signed(),
        Spv::SMod if remainder != 0 && (remainder < 0) != (b < 0) => remainder + b,
        Spv::SRem | Spv::SMod => remainder,
        Spv::UMod => ua.checked_rem(ub).unwrap_or(0).cast_signed(),
        Spv::ShiftLeftLogical => a.wrapping_shl(ub),
        Spv::ShiftRightArithmetic => a.wrapping_shr(ub),
        Spv::ShiftRightLogical => ua.wrapping_shr(ub).cast_signed(),
        Spv::BitwiseAnd => a & b,
        Spv::BitwiseOr => a | b,
        Spv::BitwiseXor => a ^ b,
        _ => return None,
    })
}

/// An arithmetic, shift or bitwise operation with two operands.
pub(super) fn binary<'a>(op: Spv, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    a.each_with(b, |a, b| {
        if let Some(number) = known(a).zip(known(b)).and_then(|(a, b)| fold(op, a, b)) {
            return integer(a.math, number);
        }
        match op {
            Spv::IAdd => exact(a) + exact(b),
            Spv::ISub => exact(a) - exact(b),
            Spv::IMul => exact(a) * exact(b),
            Spv::SDiv => {
                let size = divided(a.size(), b.size()).0;
                negative(a).binary(Op::Ne, negative(b)).select(-size, size)
            }
            Spv::SRem => divided(a.size(), b.size()).1.with_sign_of(a),
            Spv::SMod => divided(a, b).1,
            Spv::UDiv => divided_unsigned(a, b).0,
            Spv::UMod => divided_unsigned(a, b).1,
            Spv::ShiftLeftLogical => shift_left(a, b),
            Spv::ShiftRightArithmetic => shift_right(a, b),
            Spv::ShiftRightLogical => shift_right_logical(a, b),
            Spv::BitwiseAnd => and(a, b),
            Spv::BitwiseOr => (a - and(a, b)) + b,
            _ => (a - and(a, b)) + (b - and(a, b)),
        }
    })
}

/// An operand, which is refused if it is a constant that the stage would round.
fn exact(x: Expr<'_>) -> Expr<'_> {
    let bits = |size: u32| size.checked_shr(size.trailing_zeros()).map_or(0, |odd| odd.ilog2() + 1);
    match known(x) {
        Some(number) if x.is_const() && bits(number.unsigned_abs()) > x.math.precision() => {
            x.math.expr(x.math.refuse(&refusal::WIDE_INTEGER, &[]))
        }
        _ => x,
    }
}

/// An unsigned operand, which is refused if it is a constant of 2^31 or more.
fn unsigned(x: Expr<'_>) -> Expr<'_> {
    match known(x) {
        Some(..0) => x.math.expr(x.math.refuse(&refusal::WIDE_INTEGER, &[])),
        _ => x,
    }
}

fn negative(x: Expr<'_>) -> Expr<'_> {
    x.compare(Op::Lt, 0.0)
}

fn divided<'a>(a: Expr<'a>, b: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
    floor_divide(exact(a), exact(b), false)
}

/// The quotient and the remainder, where a negative float stands for one 2^32 greater.
fn divided_unsigned<'a>(a: Expr<'a>, b: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
    let (a, b) = (unsigned(a), unsigned(b));
    let (wrapped, size) = (negative(a), b.size());
    let (quotient, remainder) = match wrapped.as_const() {
        Some(0.0) => divided(a, size),
        _ => {
            let excess = wrap_modulo(size);
            let (quotient, remainder) = divided(a + wrapped * excess, size);
            (quotient + wrapped * ((power(32) - excess) / size + 0.5).floor(), remainder)
        }
    };
    let goes_once = wrapped & b.le(a);
    (negative(b).select(goes_once, quotient), negative(b).select(a - goes_once * b, remainder))
}

/// A number that 2^32 exceeds by a multiple of `b`, and no larger than `b`. It is built up seven bits at a
/// time, so that the products with the two halves of `b` are exact.
fn wrap_modulo(b: Expr<'_>) -> Expr<'_> {
    if let Some(known @ 1..) = known(b) {
        return integer(b.math, ((1i64 << 32) % i64::from(known)) as i32);
    }
    let low = low_bits(b, exact_bits(b.math) / 2);
    [11, 7, 7, 7].into_iter().fold(b.math.number(1.0), |rest, bits| {
        let times = (rest * power(bits) / b + 0.5).floor();
        (rest * power(bits) - times * (b - low)) - times * low
    })
}

/// 2 to the power of `amount`, or of its negative. `exp2` is approximate, so it is built bit by bit.
pub(super) fn power_of_two(amount: Expr<'_>, inverse: bool) -> Expr<'_> {
    let factor = |exponent: u32| if inverse { 1.0 / power(exponent) } else { power(exponent) };
    if let Some(bits) = known(amount) {
        return amount.math.number(factor(bits.cast_unsigned() % 32));
    }
    let bits = (amount.bounds().high.clamp(1.0, 31.0) as u32).ilog2() + 1;
    (0..bits)
        .fold(amount.math.number(1.0), |all, index| all * bit(amount, index).select(factor(1 << index), 1.0))
}

/// Whether a bit is set.
fn bit(x: Expr<'_>, index: u32) -> Expr<'_> {
    (x * (1.0 / power(index + 1))).fract().ge(0.5)
}

/// A long shift pushes bits out at the top, and what it leaves is short enough to be exact.
fn shift_left<'a>(a: Expr<'a>, amount: Expr<'a>) -> Expr<'a> {
    let kept = known(amount).map(|amount| 32 - amount.cast_unsigned() % 32);
    let overflows = |&bits: &u32| bits <= a.math.precision() && a.bounds().size() >= power(bits - 1);
    let field =
        kept.filter(overflows).map_or(a, |bits| sign_extended(low_bits(a, bits), a.math.number(power(bits))));
    exact(field) * power_of_two(amount, false)
}

/// Scaled by 2^-31, a small number would vanish with its sign.
fn shift_right<'a>(a: Expr<'a>, amount: Expr<'a>) -> Expr<'a> {
    match known(amount).map(|amount| amount.cast_unsigned() % 32) {
        Some(31) => -negative(a),
        _ => (exact(a) * power_of_two(amount, true).max(1.0 / power(30))).floor(),
    }
}

fn shift_right_logical<'a>(a: Expr<'a>, amount: Expr<'a>) -> Expr<'a> {
    let bits = known(amount).map(|amount| amount.cast_unsigned() % 32);
    if a.bounds().is_natural() && bits.is_some_and(|bits| is_beyond(a, bits)) {
        return too_high(a);
    }
    let (a, scale) = (unsigned(a), power_of_two(amount, true));
    match bits {
        Some(0) => a,
        Some(31) => negative(a),
        _ => shift_right(a, amount) + negative(a) * (scale.lt(1.0) * (scale * power(32))),
    }
}

/// Whether `x` may have a bit `index` that is no copy of its sign, and then more bits than the stage's floats.
fn is_beyond(x: Expr<'_>, index: u32) -> bool {
    index >= x.math.precision() && known(x).is_none() && x.bounds().size().is_infinite()
}

fn too_high(x: Expr<'_>) -> Expr<'_> {
    let cause = format!(
        "this mask or shift reaches above the {} bits that an integer of this stage has",
        x.math.precision()
    );
    let remedy = "split the word into shorter ones, or pass each flag as a bool";
    x.math.expr(x.math.refuse(refusal::unsupported(cause, remedy), x.values()))
}

/// The signed number whose bits are `field`, which is below `span`.
fn sign_extended<'a>(field: Expr<'a>, span: Expr<'a>) -> Expr<'a> {
    binary(Spv::ISub, field, signed_to_float(field).ge(span * 0.5) * span)
}

/// `x` modulo 2 to the power of `bits`.
fn low_bits(x: Expr<'_>, bits: u32) -> Expr<'_> {
    match bits {
        0 => x.math.number(0.0),
        32.. => x,
        _ if x.bounds().is_natural() && x.bounds().high < power(bits) => x,
        // What a negative number gives here is out of range anyway.
        31 => x + negative(x) * power(bits),
        _ => within((x * (1.0 / power(bits))).fract() * power(bits), 0.0, Range::of(power(bits) - 1.0).high),
    }
}

fn and<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let is_small = |x: &Expr<'_>| x.bounds().is_natural() && x.bounds().high < power(MAX_BITWISE_BITS);
    match (known(a), known(b)) {
        (_, Some(mask)) => mask_with(a, mask),
        (Some(mask), _) => mask_with(b, mask),
        _ => match [a, b].into_iter().filter(is_small).map(|x| x.bounds().high as u32).min() {
            Some(high) => (0..=high.max(1).ilog2())
                .fold(a.math.number(0.0), |sum, index| sum + (bit(a, index) & bit(b, index)) * power(index)),
            None => a.math.expr(a.math.refuse(&refusal::BITWISE, &[a.value(), b.value()])),
        },
    }
}

/// Each run of ones in the mask is the difference of two remainders.
fn mask_with(x: Expr<'_>, mask: i32) -> Expr<'_> {
    let (mut rest, mut sum) = (mask.cast_unsigned(), x.math.number(0.0));
    while rest != 0 {
        let start = rest.trailing_zeros();
        let end = start + (rest >> start).trailing_ones();
        sum = sum
            + match end {
                32 if start == 31 && !x.bounds().is_natural() => negative(x) * -power(31),
                _ if is_beyond(x, start) => return too_high(x),
                ..31 if end == start + 1 && start > 0 => bit(x, start) * power(start),
                // The remainders of a negative number would be too long.
                ..32 if end > x.math.precision() && start > 0 => {
                    low_bits((x * (1.0 / power(start))).floor(), end - start) * power(start)
                }
                _ => low_bits(x, end) - low_bits(x, start),
            };
        rest &= u32::MAX.checked_shl(end).unwrap_or(0);
    }
    if (0..1 << exact_bits(x.math)).contains(&mask) { within(sum, 0.0, mask as f32) } else { sum }
}

pub(super) fn negate(x: Expr<'_>) -> Expr<'_> {
    binary(Spv::ISub, x.math.number(0.0), x)
}

pub(super) fn complement(x: Expr<'_>) -> Expr<'_> {
    binary(Spv::ISub, x.math.number(-1.0), x)
}

/// The bits that a number that is not negative can have.
fn possible_bits(x: Expr<'_>) -> std::ops::Range<u32> {
    0..((x.bounds().size().max(1.0) as u32).ilog2() + 1).min(exact_bits(x.math))
}

pub(super) fn bit_count(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| {
        if let Some(number) = known(x) {
            return integer(x.math, number.count_ones() as i32);
        }
        let natural = negative(x).select(complement(x), x);
        let count = possible_bits(x)
            .skip(1)
            .fold(natural, |sum, index| sum - (natural * (1.0 / power(index))).floor());
        negative(x).select(32.0 - count, count)
    })
}

pub(super) fn bit_reverse(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| match known(x) {
        Some(number) => integer(x.math, number.reverse_bits()),
        None => x.math.expr(x.math.refuse(&refusal::BIT_PATTERN, &[x.value()])),
    })
}

/// `findMSB`: the highest bit that is set, or for a negative signed number, clear. -1 if there is none.
pub(super) fn highest_bit(x: Expr<'_>, signed: bool) -> Expr<'_> {
    x.each(|x| {
        if let Some(number) = known(x) {
            let number = if signed && number < 0 { !number } else { number };
            return integer(x.math, 31 - number.leading_zeros() as i32);
        }
        let natural = if signed { negative(x).select(complement(x), x) } else { x };
        let place = possible_bits(x).fold(x.math.number(-1.0), |sum, index| sum + natural.ge(power(index)));
        if signed { place } else { negative(x).select(31.0, place) }
    })
}

/// `findLSB`.
pub(super) fn lowest_bit(x: Expr<'_>) -> Expr<'_> {
    x.each(|x| match known(x) {
        Some(number) => integer(x.math, if number == 0 { -1 } else { number.trailing_zeros() as i32 }),
        None => {
            let divides = |index: u32| (x * (1.0 / power(index))).fract().equals(0.0);
            let zeros = possible_bits(x).skip(1).fold(x.math.number(0.0), |sum, index| sum + divides(index));
            x.equals(0.0).select(-1.0, zeros)
        }
    })
}

/// `bitfieldExtract`.
pub(super) fn extract_field<'a>(base: Expr<'a>, offset: Expr<'a>, count: Expr<'a>, signed: bool) -> Expr<'a> {
    binary(Spv::ShiftRightArithmetic, base, offset).each(|shifted| {
        let field = match (known(shifted), known(count)) {
            (_, Some(32..)) => return shifted,
            (Some(number), Some(count @ 0..)) => integer(base.math, number & !(-1 << count)),
            (_, Some(count)) => low_bits(shifted, count.max(0).cast_unsigned()),
            _ => (shifted * power_of_two(count, true)).fract() * power_of_two(count, false),
        };
        if signed { sign_extended(field, power_of_two(count, false)) } else { field }
    })
}

/// `bitfieldInsert`.
pub(super) fn insert_field<'a>(
    base: Expr<'a>,
    insert: Expr<'a>,
    offset: Expr<'a>,
    count: Expr<'a>,
) -> Expr<'a> {
    let (old, new) = (
        extract_field(base, offset, count, false),
        extract_field(insert, base.math.number(0.0), count, false),
    );
    binary(Spv::IAdd, base, binary(Spv::ShiftLeftLogical, binary(Spv::ISub, new, old), offset))
}
