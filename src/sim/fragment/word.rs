//! A 20-bit register that knows, for each half, whether it holds a number.

use crate::isa::fragment::{Register, SfuOp};
use crate::isa::number::{Part, from_fp20};
use crate::sim::fault::{Cause, Place, Undefined, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Content {
    #[default]
    Unwritten,
    Number,
    /// A channel of a texel, kept unrounded beside its bits.
    Texel(f32),
    Undefined(Undefined),
    /// The result of this `pre` operation. Its format is unknown, so the bits are still the operand's.
    Prepared(SfuOp),
    /// One result of the cube set-up with this serial number. The bits are still the direction's.
    Cube {
        axis: u8,
        serial: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::sim) struct Word {
    bits: u32,
    halves: [Content; 2],
}

/// The bits of no half, the low half, the high half and both.
const HALF_BITS: [u32; 4] = [0, 0x003ff, 0xffc00, 0xfffff];

impl Word {
    pub(super) const fn from_bits(bits: u32) -> Word {
        Word { bits, halves: [Content::Number; 2] }
    }

    /// `value`, rounded, in `part`. The other half is unwritten.
    pub(super) fn new(part: Part, value: Value) -> Word {
        let mut word = Word::default();
        word.set(part, value);
        word
    }

    /// An fp20 that only its own consumer can read.
    pub(super) fn opaque(value: Value, content: Content) -> Word {
        let word = Word::new(Part::Fp20, value);
        if value.is_ok() { Word { halves: [content; 2], ..word } } else { word }
    }

    /// A channel of a texel in `half`, which reads back unrounded.
    pub(super) fn texel(half: Part, exact: f32) -> Word {
        Word { halves: [Content::Texel(exact); 2], ..Word::new(half, Ok(exact)) }
    }

    /// What the whole register holds, if its halves agree.
    pub(super) fn content(&self) -> Option<Content> {
        (self.halves[0] == self.halves[1]).then_some(self.halves[0])
    }

    /// The fp20 behind the opaque content `expected`. Anything else is undefined for `cause`.
    pub(super) fn open(&self, expected: Content, cause: Cause, place: Place) -> Value {
        match self.halves[0] {
            _ if self.halves == [expected; 2] => Ok(from_fp20(self.bits)),
            Content::Undefined(undefined) => Err(undefined),
            _ => Err(Undefined { cause, place }),
        }
    }

    /// The number in `part`. `register` and `place` name the read if there is none.
    #[inline]
    pub(super) fn get(&self, part: Part, register: Register, place: Place) -> Value {
        let content = match (part, self.halves) {
            (Part::Fx10High, [_, high]) | (Part::Fp20, [Content::Number | Content::Texel(_), high]) => high,
            (_, [low, _]) => low,
        };
        match content {
            Content::Texel(exact) if part != Part::Fp20 => Ok(exact),
            Content::Number | Content::Texel(_) => Ok(part.read(self.bits)),
            Content::Undefined(undefined) => Err(undefined),
            Content::Unwritten => Err(Undefined { cause: Cause::Unwritten(register, part), place }),
            Content::Prepared(_) | Content::Cube { .. } => Err(Undefined { cause: Cause::Opaque, place }),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, part: Part, value: Value) {
        let word = match value {
            Ok(value) => Word::from_bits(part.place(part.encode(value))),
            Err(undefined) => Word { bits: 0, halves: [Content::Undefined(undefined); 2] },
        };
        self.copy(word, part.halves());
    }

    /// Takes the low half (1), the high half (2) or both from `other`.
    #[inline]
    pub(super) fn copy(&mut self, other: Word, halves: u8) {
        let mask = HALF_BITS[usize::from(halves)];
        self.bits = self.bits & !mask | other.bits & mask;
        for half in 0..2 {
            if halves >> half & 1 != 0 {
                self.halves[half] = other.halves[half];
            }
        }
    }
}
