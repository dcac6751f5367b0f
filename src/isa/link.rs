//! Link instructions: each copies one vertex export into one TRAM row.

use super::EncodeError;
use super::field::{Bits, fields};
use super::number::Part;

/// The most instructions in a link program.
pub(crate) const MAX_INSTRUCTIONS: usize = 32;

// The first word is bits 0 to 31. Fields of a component are those of component 0.
fields! {
    DEPTH: 0..=0, Hardware;
    EXPORT_RANK: 3..=6, Hardware;
    TRAM_ROW: 9..=14, Hardware;
    CONSTANT_ACROSS_WIDTH: 16..=16, Vendor;
    CONSTANT_ALONG_LENGTH: 17..=17, Vendor;
    SPRITE: 18..=19, Hardware;
    COLUMN: 32..=33, Vendor;
    FORMAT: 34..=35, Vendor;
    FLAT: 48..=48, Hardware;
}

/// How far apart the fields of two components are, but for `FLAT`.
const STRIDE: u32 = 4;
/// What each code of `FORMAT` means.
const FORMATS: [Option<Part>; 4] = [None, Some(Part::Fx10Low), Some(Part::Fx10High), Some(Part::Fp20)];

/// What becomes of one component of the export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Component {
    /// `None` skips the component.
    pub part: Option<Part>,
    pub column: u8,
    /// Takes the provoking vertex's value. Only all four or none is known to work.
    pub flat: bool,
    /// On a point, replaces the value: 0, [`Component::SPRITE_S`] or [`Component::SPRITE_T`].
    pub sprite: u8,
    pub constant_across_width: bool,
    pub constant_along_length: bool,
}

impl Component {
    /// The code of the sprite coordinate s.
    pub const SPRITE_S: u8 = 1;
    /// The code of the sprite coordinate t.
    pub const SPRITE_T: u8 = 2;

    /// Sends the component, interpolated, to `part` of the cell in `column`.
    pub fn to(column: u8, part: Part) -> Component {
        Component { part: Some(part), column, ..Component::default() }
    }
}

/// One link instruction. The default skips everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    /// The export's rank among the enabled ones.
    pub rank: u8,
    pub row: u8,
    /// Replaces component x by the vertex's window z.
    pub depth: bool,
    /// By the export's component, not by column.
    pub components: [Component; 4],
    /// Bits that the other fields do not explain.
    pub unknown: u64,
}

impl Instruction {
    /// Puts the depth in column 3 of `row`.
    pub fn depth(row: u8) -> Instruction {
        let mut instruction = Instruction { row, depth: true, ..Instruction::default() };
        instruction.components[0] = Component::to(3, Part::Fp20);
        instruction
    }

    /// With the flags that NVIDIA's driver sets for points and lines: on all the components of a flat instruction,
    /// and on both coordinates of a sprite.
    pub fn with_primitive_flags(mut self) -> Instruction {
        for component in &mut self.components {
            component.constant_along_length |= component.flat;
            component.constant_across_width |= component.sprite != 0;
        }
        self
    }

    fn bits(&self) -> Bits {
        let mut bits =
            Bits::default().put(DEPTH, self.depth).put(EXPORT_RANK, self.rank).put(TRAM_ROW, self.row);
        for (i, component) in self.components.iter().enumerate() {
            bits = bits
                .put(CONSTANT_ACROSS_WIDTH.nth(i, STRIDE), component.constant_across_width)
                .put(CONSTANT_ALONG_LENGTH.nth(i, STRIDE), component.constant_along_length)
                .put(SPRITE.nth(i, STRIDE), component.sprite)
                .put(COLUMN.nth(i, STRIDE), component.column)
                .put(FORMAT.nth(i, STRIDE), component.part.map_or(0, Part::halves))
                .put(FLAT.nth(i, 1), component.flat);
        }
        bits
    }

    /// Whether every bit that is set has a known meaning.
    pub fn is_established(&self) -> bool {
        self.unknown == 0 && !self.bits().relies_on_conjecture
    }

    pub fn encode(&self) -> Result<[u32; 2], EncodeError> {
        let bits = self.bits().finish()? as u64 ^ self.unknown;
        Ok([bits as u32, (bits >> 32) as u32])
    }

    pub fn decode([first, second]: [u32; 2]) -> Instruction {
        let bits = u64::from(second) << 32 | u64::from(first);
        let instruction = Instruction {
            rank: EXPORT_RANK.byte(bits),
            row: TRAM_ROW.byte(bits),
            depth: DEPTH.flag(bits),
            components: std::array::from_fn(|i| Component {
                part: FORMATS[FORMAT.nth(i, STRIDE).get(bits) as usize],
                column: COLUMN.nth(i, STRIDE).byte(bits),
                flat: FLAT.nth(i, 1).flag(bits),
                sprite: SPRITE.nth(i, STRIDE).byte(bits),
                constant_across_width: CONSTANT_ACROSS_WIDTH.nth(i, STRIDE).flag(bits),
                constant_along_length: CONSTANT_ALONG_LENGTH.nth(i, STRIDE).flag(bits),
            }),
            unknown: 0,
        };
        Instruction { unknown: instruction.bits().unexplained(bits) as u64, ..instruction }
    }
}
