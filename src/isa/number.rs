//! The two formats of a 20-bit fragment register: one fp20, or two fx10.
//!
//! fp20 has a sign, 6 exponent bits with bias 31 and 13 fraction bits. Exponent 0 is zero and 63 is
//! an ordinary exponent, as the vendor's compiler has it. fx10 is a two's complement code over 256.

/// The smallest positive fp20, 2^-30.
pub(crate) const FP20_MIN_POSITIVE: f32 = 1.0 / (1u32 << 30) as f32;
/// The greatest fp20, (2 - 2^-13) * 2^32.
pub(crate) const FP20_MAX: f32 = 8_589_410_304.0;
/// The significant bits of an fp20.
pub(crate) const FP20_BITS: u32 = FP20_FRACTION_BITS + 1;
/// The least fx10.
pub(crate) const FX10_MIN: f32 = -2.0;
/// The greatest fx10.
pub(crate) const FX10_MAX: f32 = 2.0 - FX10_STEP;
/// The distance between two fx10.
pub(crate) const FX10_STEP: f32 = 1.0 / 256.0;

const FP20_SIGN: u32 = 1 << 19;
const FP20_FRACTION_BITS: u32 = 13;
/// How many more fraction bits an f32 has.
const DROPPED_BITS: u32 = 23 - FP20_FRACTION_BITS;
/// The difference of the two exponent biases, at the place of fp20's exponent.
const REBIAS: u32 = (127 - 31) << FP20_FRACTION_BITS;
const FX10_BITS: u32 = 10;
const FX10_MASK: u32 = (1 << FX10_BITS) - 1;

/// What a 20-bit register or TRAM cell holds, or which half of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Part {
    Fp20,
    Fx10Low,
    Fx10High,
}

impl Part {
    /// The halves that this part takes: 1 for the low one, 2 for the high one, or both.
    pub fn halves(self) -> u8 {
        match self {
            Part::Fp20 => 3,
            Part::Fx10Low => 1,
            Part::Fx10High => 2,
        }
    }

    /// What listings put after a register's name.
    pub fn suffix(self) -> &'static str {
        match self {
            Part::Fp20 => "",
            Part::Fx10Low => ".l",
            Part::Fx10High => ".h",
        }
    }

    /// The nearest code of this part's format, not yet shifted to its half.
    pub fn encode(self, value: f32) -> u32 {
        if self == Part::Fp20 { to_fp20(value) } else { to_fx10(value) }
    }

    /// Moves a code to where this part lies in a register.
    pub fn place(self, code: u32) -> u32 {
        if self == Part::Fx10High { code << FX10_BITS } else { code }
    }

    /// The value of this part of a register.
    pub fn read(self, register: u32) -> f32 {
        match self {
            Part::Fp20 => from_fp20(register),
            Part::Fx10Low => from_fx10(register),
            Part::Fx10High => from_fx10(register >> FX10_BITS),
        }
    }
}

/// The nearest fp20, with ties away from zero. Overflow clamps; underflow and NaN give 0.
pub(crate) fn to_fp20(value: f32) -> u32 {
    if value.is_nan() {
        return 0;
    }
    let rounded = (value.abs().to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    if rounded < REBIAS + (1 << FP20_FRACTION_BITS) {
        return 0;
    }
    let sign = if value < 0.0 { FP20_SIGN } else { 0 };
    sign | (rounded - REBIAS).min(FP20_SIGN - 1)
}

/// The value of the fp20 in the low 20 bits of `code`.
pub(crate) fn from_fp20(code: u32) -> f32 {
    let magnitude = code & (FP20_SIGN - 1);
    if magnitude >> FP20_FRACTION_BITS == 0 {
        return 0.0;
    }
    let value = f32::from_bits((magnitude + REBIAS) << DROPPED_BITS);
    if code & FP20_SIGN != 0 { -value } else { value }
}

/// The value of the nearest fp20.
pub(crate) fn round_fp20(value: f32) -> f32 {
    from_fp20(to_fp20(value))
}

/// Like [`round_fp20`], for the exact result of an operation. Going through the nearest f32 would round twice.
pub(crate) fn round_result(exact: f64) -> f32 {
    let beyond_f32 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    round_fp20(f64::from_bits(exact.to_bits() & !beyond_f32) as f32)
}

/// The nearest fx10, with ties away from zero. Overflow clamps; NaN gives 0.
pub(crate) fn to_fx10(value: f32) -> u32 {
    (value.clamp(FX10_MIN, FX10_MAX) / FX10_STEP).round() as i32 as u32 & FX10_MASK
}

/// The value of the fx10 in the low 10 bits of `code`.
pub(crate) fn from_fx10(code: u32) -> f32 {
    let spare = u32::BITS - FX10_BITS;
    ((code << spare) as i32 >> spare) as f32 * FX10_STEP
}

/// The value of the nearest fx10.
pub(crate) fn round_fx10(value: f32) -> f32 {
    from_fx10(to_fx10(value))
}

/// The byte that a store makes of an fx10: clamped to 0..1, with code 256 as 255.
pub(crate) fn fx10_to_byte(code: u32) -> u8 {
    let code = (from_fx10(code).clamp(0.0, 1.0) / FX10_STEP) as u32;
    (code - u32::from(code >= 128)) as u8
}

/// The fx10 that a load makes of a byte, taken to be the inverse of a store.
pub(crate) fn byte_to_fx10(byte: u8) -> u32 {
    u32::from(byte) + u32::from(byte >= 128)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fp20_matches_the_vendors_constants() {
        for (value, code) in [
            (1.0, 0x3e000),
            (0.3, 0x3a666),
            (-8192.0, 0xd8000),
            (67_108_864.0, 0x72000),
            (8191.5, 0x57fff),
            (5e9, 0x7e541),
            (1e20, 0x7ffff),
            (f32::NEG_INFINITY, 0xfffff),
            (1e-10, 0),
            (-0.0, 0),
            (FP20_MIN_POSITIVE, 0x2000),
            (1.0 + 1.0 / 16384.0, 0x3e001),
        ] {
            assert_eq!(to_fp20(value), code, "{value}");
        }
        assert_eq!(from_fp20(0x7ffff), FP20_MAX);
    }

    #[test]
    fn a_result_is_rounded_once() {
        let tie = 1.0 + 1.0 / 16384.0;
        assert_eq!([round_result(tie - 1e-12), round_result(tie)], [1.0, 1.0 + 1.0 / 8192.0]);
        assert_eq!(round_result(-1e300), -FP20_MAX);
    }

    #[test]
    fn fx10_rounds_and_clamps() {
        for (value, code) in [(1.0, 0x100), (-0.5, 0x380), (0.1, 26), (9.0, 0x1ff), (-9.0, 0x200)] {
            assert_eq!(to_fx10(value), code, "{value}");
        }
        assert_eq!([25, 128, 256, 0x1ff, 0x380].map(fx10_to_byte), [25, 127, 255, 255, 0]);
    }

    #[test]
    fn codes_survive_conversion() {
        assert!((0x2000..0x80000).step_by(7).all(|code| to_fp20(from_fp20(code)) == code));
        assert!((0..1024).all(|code| to_fx10(from_fx10(code)) == code));
        assert!((0..=255).all(|byte| fx10_to_byte(byte_to_fx10(byte)) == byte));
    }
}
