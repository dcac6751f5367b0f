//! MFU instructions: a special function, two multipliers and four interpolators.
//!
//! They reach only the four registers of their EXEC's row, `m0` to `m3`.

use super::{join, split};
use crate::isa::EncodeError;
use crate::isa::field::{Bits, codes, fields};

// An instruction.
fields! {
    INTERPOLATOR: 0..=6, Vendor;
    MULTIPLIER: 32..=42, Vendor;
    SFU_OPERATION: 54..=57, Vendor;
    SFU_REGISTER: 58..=63, Vendor;
}

// An interpolator.
fields! {
    SATURATE: 0..=0, Vendor;
    FORMAT: 1..=2, Vendor;
    TRAM_ROW: 3..=6, Vendor;
}

// A multiplier.
fields! {
    FIRST_SOURCE: 0..=3, Vendor;
    SECOND_SOURCE: 4..=7, Vendor;
    DESTINATION: 8..=10, Vendor;
}

codes! {
    /// A special function. It overwrites the register that it reads.
    SfuOp {
        Idle = 0, "nop";
        Rcp = 1, "rcp";
        Rsq = 2, "rsq";
        Lg2 = 3, "lg2";
        Ex2 = 4, "ex2";
        Sqrt = 5, "sqrt";
        Sin = 6, "sin";
        Cos = 7, "cos";
        Frc = 8, "frc";
        PreEx2 = 9, "preex2";
        PreSin = 10, "presin";
        PreCos = 11, "precos";
    }
}

impl SfuOp {
    /// The operation that must prepare this one's operand, in an earlier round.
    pub fn preparation(self) -> Option<SfuOp> {
        match self {
            SfuOp::Ex2 => Some(SfuOp::PreEx2),
            SfuOp::Sin => Some(SfuOp::PreSin),
            SfuOp::Cos => Some(SfuOp::PreCos),
            _ => None,
        }
    }
}

/// What the special function reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SfuRegister(pub u8);

impl SfuRegister {
    /// The rasteriser's perspective divisor; only in [`Mfu::BARY`].
    pub const DIVISOR: SfuRegister = SfuRegister(4);
    /// The major axis of `m0, m1, m2`; only in [`Mfu::CUBE`].
    pub const MAJOR_AXIS: SfuRegister = SfuRegister(10);

    /// `m0` to `m3`.
    pub const fn row(k: u8) -> SfuRegister {
        debug_assert!(k < 4);
        SfuRegister(k)
    }

    /// `k`, if this is `mk`.
    pub fn as_row(self) -> Option<u8> {
        (self.0 < 4).then_some(self.0)
    }
}

/// A factor of a multiplier. It sees the result of the same instruction's special function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MulSource(pub u8);

impl MulSource {
    /// The special function's result; only in [`Mfu::BARY`].
    pub const SFU: MulSource = MulSource(10);
    /// The barycentric coefficients; only in [`Mfu::BARY`].
    pub const COEFFICIENTS: [MulSource; 2] = [MulSource(11), MulSource(12)];
    /// 1.0, which makes a move.
    pub const ONE: MulSource = MulSource(13);

    /// `m0` to `m3`.
    pub const fn row(k: u8) -> MulSource {
        debug_assert!(k < 4);
        MulSource(k)
    }

    /// `k`, if this is `mk`.
    pub fn as_row(self) -> Option<u8> {
        (self.0 < 4).then_some(self.0)
    }
}

/// Where a multiplier writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MulDest(pub u8);

impl MulDest {
    pub const NONE: MulDest = MulDest(0);
    /// The multiplier's own barycentric weight; only in [`Mfu::BARY`].
    pub const WEIGHT: MulDest = MulDest(1);

    /// `m0` to `m3`.
    pub const fn row(k: u8) -> MulDest {
        debug_assert!(k < 4);
        MulDest(4 + k)
    }

    /// `k`, if this is `mk`.
    pub fn as_row(self) -> Option<u8> {
        (4..8).contains(&self.0).then(|| self.0 - 4)
    }
}

/// An fp20 product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Multiplier {
    pub dest: MulDest,
    pub sources: [MulSource; 2],
}

impl Multiplier {
    pub const IDLE: Multiplier = Multiplier { dest: MulDest::NONE, sources: [MulSource(0); 2] };

    /// `m[dest] = m[a] * m[b]`.
    pub const fn product(dest: u8, a: u8, b: u8) -> Multiplier {
        Multiplier { dest: MulDest::row(dest), sources: [MulSource::row(a), MulSource::row(b)] }
    }

    const fn weight(index: usize) -> Multiplier {
        Multiplier { dest: MulDest::WEIGHT, sources: [MulSource::SFU, MulSource::COEFFICIENTS[index]] }
    }

    fn bits(self) -> Bits {
        Bits::default()
            .put(FIRST_SOURCE, self.sources[0].0)
            .put(SECOND_SOURCE, self.sources[1].0)
            .put(DESTINATION, self.dest.0)
    }

    fn decode(bits: u32) -> Multiplier {
        Multiplier {
            dest: MulDest(DESTINATION.byte(bits)),
            sources: [FIRST_SOURCE, SECOND_SOURCE].map(|field| MulSource(field.byte(bits))),
        }
    }
}

/// Interpolator `k` reads column `k` of a TRAM row and writes `mk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Interpolator {
    Idle,
    /// One fp20, clamped to 0..1 with `saturate`.
    Fp20 {
        row: u8,
        saturate: bool,
    },
    /// Two fx10.
    Fx10 {
        row: u8,
    },
    /// The fragment's depth as a 20-bit fraction. Only interpolator 3 has this, and needs no weights.
    Depth {
        row: u8,
    },
}

impl Interpolator {
    const FORMAT_NONE: u32 = 0;
    const FORMAT_FP20: u32 = 1;
    const FORMAT_FX10: u32 = 2;

    fn bits(self) -> Bits {
        let (format, saturate, row) = match self {
            Interpolator::Idle => (Self::FORMAT_NONE, false, 0),
            Interpolator::Fp20 { row, saturate } => (Self::FORMAT_FP20, saturate, row),
            Interpolator::Fx10 { row } => (Self::FORMAT_FX10, false, row),
            Interpolator::Depth { row } => (Self::FORMAT_NONE, true, row),
        };
        Bits::default().put(SATURATE, saturate).put(FORMAT, format).put(TRAM_ROW, row)
    }

    fn decode(bits: u32) -> Interpolator {
        let (row, saturate) = (TRAM_ROW.byte(bits), SATURATE.flag(bits));
        match FORMAT.get(bits) {
            Self::FORMAT_FP20 => Interpolator::Fp20 { row, saturate },
            Self::FORMAT_FX10 => Interpolator::Fx10 { row },
            Self::FORMAT_NONE if saturate => Interpolator::Depth { row },
            _ => Interpolator::Idle,
        }
    }
}

/// One MFU instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mfu {
    pub sfu: SfuOp,
    pub sfu_register: SfuRegister,
    pub multipliers: [Multiplier; 2],
    pub interpolators: [Interpolator; 4],
    /// Bits that the other fields do not explain.
    pub unknown: u64,
}

impl Mfu {
    pub const IDLE: Mfu = Mfu {
        sfu: SfuOp::Idle,
        sfu_register: SfuRegister(0),
        multipliers: [Multiplier::IDLE; 2],
        interpolators: [Interpolator::Idle; 4],
        unknown: 0,
    };

    /// Makes the round's barycentric weights. It may carry interpolators.
    pub const BARY: Mfu = Mfu {
        sfu: SfuOp::Rcp,
        sfu_register: SfuRegister::DIVISOR,
        multipliers: [Multiplier::weight(0), Multiplier::weight(1)],
        ..Mfu::IDLE
    };

    /// Divides `m0` and `m1` by `m2`, leaving the reciprocal in `m2`.
    pub const PROJ: Mfu = Mfu {
        multipliers: [Multiplier::product(0, 2, 0), Multiplier::product(1, 2, 1)],
        ..Mfu::special(SfuOp::Rcp, 2)
    };

    /// Turns the direction in `m0, m1, m2` into what a cube fetch reads.
    pub const CUBE: Mfu = Mfu { sfu_register: SfuRegister::MAJOR_AXIS, ..Mfu::PROJ };

    /// A special function of `mk`, alone.
    pub const fn special(sfu: SfuOp, k: u8) -> Mfu {
        Mfu { sfu, sfu_register: SfuRegister::row(k), ..Mfu::IDLE }
    }

    /// The clamp of interpolator `k`, as it shows in `unknown` beside fx10.
    pub fn saturate_bit(k: usize) -> u64 {
        SATURATE.nth(k, INTERPOLATOR.width).mask() as u64
    }

    /// Whether this is `form`, apart from its interpolators.
    pub fn has_form(&self, form: Mfu) -> bool {
        Mfu { interpolators: form.interpolators, ..*self } == form
    }

    fn bits(&self) -> Bits {
        let mut bits = Bits::default().put(SFU_OPERATION, self.sfu).put(SFU_REGISTER, self.sfu_register.0);
        for (k, interpolator) in self.interpolators.iter().enumerate() {
            bits = bits.nest(INTERPOLATOR.nth(k, INTERPOLATOR.width), interpolator.bits());
        }
        for (k, multiplier) in self.multipliers.iter().enumerate() {
            bits = bits.nest(MULTIPLIER.nth(k, MULTIPLIER.width), multiplier.bits());
        }
        bits
    }

    pub fn encode(&self) -> Result<[u32; 2], EncodeError> {
        Ok(split(self.bits().finish()? as u64 ^ self.unknown))
    }

    pub fn decode(words: [u32; 2]) -> Mfu {
        let bits = join(words);
        let mfu = Mfu {
            sfu: SfuOp::from_code(SFU_OPERATION.get(bits)),
            sfu_register: SfuRegister(SFU_REGISTER.byte(bits)),
            multipliers: [0, 1].map(|k| Multiplier::decode(MULTIPLIER.nth(k, MULTIPLIER.width).get(bits))),
            interpolators: [0, 1, 2, 3]
                .map(|k| Interpolator::decode(INTERPOLATOR.nth(k, INTERPOLATOR.width).get(bits))),
            unknown: 0,
        };
        Mfu { unknown: mfu.bits().unexplained(bits) as u64, ..mfu }
    }
}
