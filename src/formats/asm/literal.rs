//! The fragment language's numbers. grate's assembler truncates them, so only an exact decimal is safe.

use crate::isa::number::{FX10_STEP, Part};

const FP20_SIGN: u32 = 1 << 19;
/// The fraction bits of an f32 that an fp20 lacks.
const DROPPED_BITS: u32 = 10;
/// The difference of the two exponent biases, at the place of fp20's exponent.
const REBIAS: u32 = (127 - 31) << 13;
const FX10_CODES: u32 = 1 << 10;

/// The code that grate's assembler makes of a float, unless it would be an unrelated number.
pub(super) fn code(part: Part, value: f32) -> Result<u32, &'static str> {
    if value == 0.0 {
        return Ok(0);
    }
    if part == Part::Fp20 {
        let magnitude = (value.abs().to_bits() >> DROPPED_BITS).wrapping_sub(REBIAS);
        let sign = if value < 0.0 { FP20_SIGN } else { 0 };
        return (magnitude < FP20_SIGN)
            .then_some(sign | magnitude)
            .ok_or("an fp20 is from 2^-31 to below 2^33");
    }
    if value < 0.0 {
        return Err("grate's assembler makes 0 of a negative fx10 on ARM; write the value plus 4");
    }
    Some((value / FX10_STEP) as u32).filter(|&code| code < FX10_CODES).ok_or("an fx10 literal is below 4")
}

/// The float that gives `code`. An fx10 is spelled unsigned: -0.5 is 3.5.
pub(super) fn spell(part: Part, code: u32) -> String {
    let value = match (part, code) {
        (_, 0) => 0.0,
        (Part::Fp20, _) => {
            let magnitude = f32::from_bits((code % FP20_SIGN + REBIAS) << DROPPED_BITS);
            if code & FP20_SIGN != 0 { -magnitude } else { magnitude }
        }
        _ => (code % FX10_CODES) as f32 * FX10_STEP,
    };
    // The shortest decimal of the f64 reads back exactly, and has no exponent.
    let text = f64::from(value).to_string();
    if text.contains('.') { text } else { text + ".0" }
}

/// `register` with `code` in `part` of it.
pub(super) fn insert(register: u32, part: Part, code: u32) -> u32 {
    let kept = match part {
        Part::Fp20 => 0,
        Part::Fx10Low => register & !(FX10_CODES - 1),
        Part::Fx10High => register % FX10_CODES,
    };
    kept | part.place(code)
}
