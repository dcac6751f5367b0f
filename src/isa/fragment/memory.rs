//! The one-word instructions that touch memory: PSEQ loads, TEX fetches and DW stores.
//!
//! Several bits of the PSEQ and DW words have no known meaning, so each is one of a few whole forms
//! from the vendor's output, with fields filled in.

use crate::isa::EncodeError;
use crate::isa::field::{Bits, codes, fields};

fields! {
    SAMPLER: 0..=3, Vendor;
    TEX_COORDINATES: 4..=4, Vendor;
    TEX_RESULT: 5..=5, Vendor;
    TEX_SECOND_HALF: 7..=7, Vendor;
    TEX_ENABLE: 10..=10, Vendor;
    TEX_FEEDS_FETCH: 11..=11, Vendor;
    TEX_BIAS: 12..=12, Vendor;
    TEX_LEVEL: 13..=13, Hardware;
}

fields! {
    LOAD_PAIR: 1..=1, Vendor;
    LOAD_SURFACE: 16..=19, Vendor;
    LOAD_FEEDS_FETCH: 21..=21, Vendor;
    LOAD_REGISTER: 0..=1, Vendor;
    LOAD_HALVES: 2..=3, Vendor;
    LOAD_SLOT: 6..=15, Vendor;
    LOAD_MASK: 0..=7, Vendor;
    LOAD_LINE: 8..=15, Vendor;
}

fields! {
    STORE_SURFACE: 2..=5, Vendor;
    STORE_PAIR: 15..=15, Vendor;
    STORE_REGISTER: 10..=11, Vendor;
    STORE_HALVES: 12..=13, Vendor;
    STORE_SLOT: 14..=23, Vendor;
    STORE_MASK: 10..=17, Vendor;
    STORE_LINE: 18..=25, Vendor;
}

codes! {
    /// Two registers of the EXEC's row. A colour lies in them as red, green, blue and alpha in the
    /// low and high half of the first, then of the second.
    Pair {
        M01 = 0, "m0 m1";
        M23 = 1, "m2 m3";
    }
}

impl Pair {
    /// The pair that `mk` belongs to.
    pub fn containing(k: u8) -> Pair {
        if k & 2 == 0 { Pair::M01 } else { Pair::M23 }
    }

    pub fn other(self) -> Pair {
        Pair::containing(self.first() ^ 2)
    }

    /// The first register's number in the row.
    pub fn first(self) -> u8 {
        2 * self as u8
    }
}

/// A texture fetch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tex {
    pub sampler: u8,
    /// Holds s and t; the other pair holds r, and the bias or level.
    pub coordinates: Pair,
    pub result: Pair,
    pub bias: bool,
    /// The fourth register is the level of detail. Beside `bias` it has no effect.
    pub level: bool,
    /// The vendor's compiler sets this when the result feeds a later fetch.
    pub feeds_fetch: bool,
    /// Blue and alpha of a four-channel half-float texel.
    pub second_half: bool,
    /// Bits that the other fields do not explain.
    pub unknown: u32,
}

impl Tex {
    fn bits(&self) -> Bits {
        Bits::default()
            .put(SAMPLER, self.sampler)
            .put(TEX_COORDINATES, self.coordinates)
            .put(TEX_RESULT, self.result)
            .put(TEX_SECOND_HALF, self.second_half)
            .put(TEX_ENABLE, true)
            .put(TEX_FEEDS_FETCH, self.feeds_fetch)
            .put(TEX_BIAS, self.bias)
            .put(TEX_LEVEL, self.level)
    }

    pub fn encode(&self) -> Result<u32, EncodeError> {
        Ok(self.bits().finish()? as u32 ^ self.unknown)
    }

    /// The word 0 is no fetch.
    pub fn decode(word: u32) -> Option<Tex> {
        let tex = Tex {
            sampler: SAMPLER.byte(word),
            coordinates: Pair::from_code(TEX_COORDINATES.get(word)),
            result: Pair::from_code(TEX_RESULT.get(word)),
            bias: TEX_BIAS.flag(word),
            level: TEX_LEVEL.flag(word),
            feeds_fetch: TEX_FEEDS_FETCH.flag(word),
            second_half: TEX_SECOND_HALF.flag(word),
            unknown: 0,
        };
        (word != 0).then(|| Tex { unknown: tex.bits().unexplained(word) as u32, ..tex })
    }
}

/// A load from a surface, before the EXEC's MFU instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Pseq {
    #[default]
    None,
    /// The old colour of an output, laid out like a texel. A float surface fills the row from `m0`.
    Color {
        target: u8,
        pair: Pair,
        /// As in [`Tex`].
        feeds_fetch: bool,
    },
    /// The stencil, into the low half of the pair's first register.
    Stencil(Pair),
    /// The old pixel of an output as the surface holds it, for a logic operation.
    Raw {
        target: u8,
        pair: Pair,
    },
    /// A spill slot into `m[register]`; `halves` is 1 for the low half, 2 for the high, or both.
    Spill {
        register: u8,
        halves: u8,
        slot: u16,
    },
    /// Slots `4 * line` on into the row; `mask` has the halves of each register, `m0` lowest.
    SpillRow {
        mask: u8,
        line: u16,
    },
    Unknown(u32),
}

impl Pseq {
    pub fn encode(&self) -> Result<u32, EncodeError> {
        let bits = match *self {
            Pseq::None => Bits::default(),
            Pseq::Color { target, pair, feeds_fetch } => Bits::fixed(0x0080_0008)
                .put(LOAD_SURFACE, surface(target)?)
                .put(LOAD_PAIR, pair)
                .put(LOAD_FEEDS_FETCH, feeds_fetch),
            Pseq::Stencil(pair) => Bits::fixed(0x0082_0008).put(LOAD_PAIR, pair),
            // The field names the pair that is left for the colour.
            Pseq::Raw { target, pair } => {
                Bits::fixed(0x0080_0010).put(LOAD_SURFACE, surface(target)?).put(LOAD_PAIR, pair.other())
            }
            Pseq::Spill { register, halves, slot } => Bits::fixed(0x0124_0000)
                .put(LOAD_REGISTER, register)
                .put(LOAD_HALVES, halves)
                .put(LOAD_SLOT, slot),
            Pseq::SpillRow { mask, line } => {
                Bits::fixed(0x01a4_0000).put(LOAD_MASK, mask).put(LOAD_LINE, line)
            }
            Pseq::Unknown(word) => Bits::fixed(word),
        };
        Ok(bits.finish()? as u32)
    }

    pub fn decode(word: u32) -> Pseq {
        let pair = Pair::from_code(LOAD_PAIR.get(word));
        let target = target_of(LOAD_SURFACE.byte(word));
        let forms = [
            Pseq::None,
            Pseq::Color { target, pair, feeds_fetch: LOAD_FEEDS_FETCH.flag(word) },
            Pseq::Stencil(pair),
            Pseq::Raw { target, pair: pair.other() },
            Pseq::Spill {
                register: LOAD_REGISTER.byte(word),
                halves: LOAD_HALVES.byte(word),
                slot: LOAD_SLOT.get(word) as u16,
            },
            Pseq::SpillRow { mask: LOAD_MASK.byte(word), line: LOAD_LINE.get(word) as u16 },
        ];
        forms.into_iter().find(|form| form.encode() == Ok(word)).unwrap_or(Pseq::Unknown(word))
    }
}

/// A store to a surface, after all packets of the round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Dw {
    #[default]
    None,
    /// Colour output `target`, 0 to 7. A float surface takes the row from `m0`.
    Color {
        target: u8,
        pair: Pair,
    },
    /// The colour in `m0 m1`, combined by the logic operation with the raw pixel in `m2 m3`.
    LogicOp {
        target: u8,
    },
    /// The depth that was loaded into `m3`.
    Depth,
    /// The stencil that was loaded into the low half of the pair's first register.
    Stencil(Pair),
    Coverage,
    /// `m[register]` to a spill slot; `halves` is 1 for the low half, 2 for the high, or both.
    Spill {
        register: u8,
        halves: u8,
        slot: u16,
    },
    /// The row to slots `4 * line` on; `mask` has the halves of each register, `m0` lowest.
    SpillRow {
        mask: u8,
        line: u16,
    },
    Unknown(u32),
}

impl Dw {
    /// The number of colour outputs.
    pub const TARGETS: usize = 8;
    /// The surface of each colour output.
    pub const SURFACES: [u8; Dw::TARGETS] = [1, 5, 6, 7, 8, 9, 10, 11];

    fn pair_store(surface: u8, pair: Pair) -> Bits {
        Bits::fixed(0x0002_0001).put(STORE_SURFACE, surface).put(STORE_PAIR, pair)
    }

    /// A colour store to any surface, which is how grate's language spells one.
    pub fn to_surface(surface: u8, pair: Pair) -> Result<Dw, EncodeError> {
        Ok(Dw::decode(Dw::pair_store(surface, pair).finish()? as u32))
    }

    pub fn encode(&self) -> Result<u32, EncodeError> {
        let bits = match *self {
            Dw::None => Bits::default(),
            Dw::Color { target, pair } => Dw::pair_store(surface(target)?, pair),
            Dw::LogicOp { target } => Bits::fixed(0x0002_4001).put(STORE_SURFACE, surface(target)?),
            Dw::Depth => Bits::fixed(0x0001_0001),
            Dw::Stencil(pair) => Bits::fixed(0x0002_0409).put(STORE_PAIR, pair),
            Dw::Coverage => Bits::fixed(0x0002_008d),
            Dw::Spill { register, halves, slot } => Bits::fixed(0x152)
                .put(STORE_REGISTER, register)
                .put(STORE_HALVES, halves)
                .put(STORE_SLOT, slot),
            Dw::SpillRow { mask, line } => Bits::fixed(0x153).put(STORE_MASK, mask).put(STORE_LINE, line),
            Dw::Unknown(word) => Bits::fixed(word),
        };
        Ok(bits.finish()? as u32)
    }

    pub fn decode(word: u32) -> Dw {
        let pair = Pair::from_code(STORE_PAIR.get(word));
        let target = target_of(STORE_SURFACE.byte(word));
        let forms = [
            Dw::None,
            Dw::Color { target, pair },
            Dw::LogicOp { target },
            Dw::Depth,
            Dw::Stencil(pair),
            Dw::Coverage,
            Dw::Spill {
                register: STORE_REGISTER.byte(word),
                halves: STORE_HALVES.byte(word),
                slot: STORE_SLOT.get(word) as u16,
            },
            Dw::SpillRow { mask: STORE_MASK.byte(word), line: STORE_LINE.get(word) as u16 },
        ];
        forms.into_iter().find(|form| form.encode() == Ok(word)).unwrap_or(Dw::Unknown(word))
    }
}

fn surface(target: u8) -> Result<u8, EncodeError> {
    Dw::SURFACES.get(usize::from(target)).copied().ok_or(EncodeError::Conflict("there are 8 colour outputs"))
}

/// The colour output on a surface. Any other surface gives 0, and so a form that does not encode back.
fn target_of(surface: u8) -> u8 {
    Dw::SURFACES.iter().position(|&own| own == surface).unwrap_or(0) as u8
}
