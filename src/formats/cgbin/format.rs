//! The records and codes of the vendor's container, for its writer and its reader. All are seen in vendor output.

use crate::model::interface::{DriverValue, Scalar};

pub const VERTEX_MAGIC: u32 = 0x1b5d;
pub const FRAGMENT_MAGIC: u32 = 0x1b5e;
pub const VERSION: u32 = 13;
pub const HEADER_WORDS: usize = 12;
pub const SYMBOL_WORDS: usize = 12;
pub const NO_LOCATION: u32 = u32::MAX;

/// What a symbol is bound to. Some are the first of a run.
pub mod resource {
    pub const SAMPLER: u32 = 0x800;
    pub const ATTRIBUTE: u32 = 0x841;
    pub const UNIFORM: u32 = 0x882;
    pub const POSITION: u32 = 0x8c3;
    pub const POINT_SIZE: u32 = 0x905;
    pub const FRAG_COORD: u32 = 0x945;
    pub const POINT_COORD: u32 = 0x946;
    pub const COLOR: u32 = 0xac5;
    pub const VARYING: u32 = 0xc94;
    /// The resource of a symbol that is not used, which ends the run of varyings.
    pub const NONE: u32 = 0xcb8;
    /// The length of the runs of samplers and attributes.
    pub const SLOTS: u32 = 16;
}

/// How a link record names its source.
pub mod key {
    pub const FRAG_COORD: u8 = 4;
    pub const POINT_COORD: u8 = 6;
    pub const FIRST_VARYING: u8 = 7;
}

/// Words of the information block.
pub mod info {
    pub const VERTEX_WORDS: usize = 12;
    pub const INSTRUCTIONS: usize = 0;
    pub const ATTRIBUTE_MASK: usize = 3;
    pub const EXPORT_MASK: usize = 4;

    pub const FRAGMENT_WORDS: usize = 36;
    /// A count, then an offset.
    pub const LINKS: usize = 0;
    /// A count, then an offset.
    pub const PASSES: usize = 2;
    /// The surfaces loaded, and flags.
    pub const LOADS: usize = 4;
    pub const STORES: usize = 5;
    pub const STORES_COLOR: usize = 6;
    /// A byte for each unit.
    pub const SAMPLER_KINDS: usize = 8;
    pub const SAMPLERS_USED: usize = 12;
    pub const SPILL_LINES: usize = 26;

    /// In `LOADS`: the first of three bits that say that depth, stencil and coverage are not masked off.
    pub const FIRST_MASK_BIT: u32 = 16;
    pub const DISCARDS: u32 = 1 << 19;
}

/// The bit of each surface in the masks of loads and stores, but for those of colours.
pub mod surface {
    pub const DEPTH: u32 = 1;
    pub const STENCIL: u32 = 4;
    pub const COVERAGE: u32 = 8;
    pub const SPILL: u32 = 16;
}

/// Type codes. Each float scalar is followed by its vectors of 2 to 4, and then by matrices.
pub mod kind {
    pub const MEDIUMP: u32 = 0x401;
    pub const HIGHP: u32 = 0x415;
    pub const SAMPLER_2D: u32 = 0x42a;
    pub const SAMPLER_CUBE: u32 = 0x42d;
    pub const LOWP: u32 = 0x42e;
    pub const MADE_FP20: u32 = 0x443;
    pub const MADE_FX10: u32 = 0x444;
    pub const INT: u32 = 0x445;
    pub const BOOL: u32 = 0x45a;
    pub const SAMPLER_ARRAY: u32 = 0x473;
}

/// The code of a type. `floats` is the code of the float scalar of its precision.
pub fn type_code(scalar: Scalar, floats: u32, components: u8, columns: u8) -> u32 {
    let (components, columns) = (u32::from(components), u32::from(columns));
    match scalar {
        Scalar::F32 if columns > 1 => floats + 4 * columns + components - 1,
        Scalar::F32 => floats + components - 1,
        _ => {
            (if scalar == Scalar::Bool { kind::BOOL } else { kind::INT })
                + if components > 1 { components } else { 0 }
        }
    }
}

/// The scalar, components and columns of a type. One that is not known counts as a float.
pub fn type_of(code: u32) -> (Scalar, u8, u8) {
    let floats = [kind::MEDIUMP, kind::HIGHP, kind::LOWP].map(|floats| (Scalar::F32, floats));
    let shapes = (1..=4).flat_map(|columns| (1..=4).map(move |components| (components, columns)));
    let mut all = shapes.flat_map(|(components, columns)| {
        let scalars = floats.into_iter().chain([(Scalar::I32, 0), (Scalar::Bool, 0)]);
        scalars.map(move |(scalar, floats)| (scalar, floats, components, columns))
    });
    all.find(|&(scalar, floats, components, columns)| type_code(scalar, floats, components, columns) == code)
        .map_or((Scalar::F32, 1, 1), |(scalar, _, components, columns)| (scalar, components, columns))
}

/// The symbol that holds a driver value, and the component of it.
pub fn driver_symbol(value: DriverValue) -> (&'static str, u8) {
    match value {
        DriverValue::BlendColor(channel) => ("@BlendColor", channel),
        DriverValue::DepthRange(0) => ("gl_DepthRange.near", 0),
        DriverValue::DepthRange(1) => ("gl_DepthRange.far", 0),
        DriverValue::DepthRange(_) => ("gl_DepthRange.diff", 0),
        DriverValue::WindowYScale => ("@Wpos_Y_Xform_Scale", 0),
        DriverValue::WindowYOffset => ("@Wpos_Y_Xform_Offset", 0),
        DriverValue::InstanceIndex => ("gl_InstanceID", 0),
        DriverValue::BaseVertex => ("gl_BaseVertex", 0),
        DriverValue::BaseInstance => ("gl_BaseInstance", 0),
        DriverValue::DrawIndex => ("gl_DrawID", 0),
    }
}

/// The driver value in a component of the symbol called `name`.
pub fn driver_value(name: &str, component: u8) -> Option<DriverValue> {
    let scalars = [
        DriverValue::WindowYScale,
        DriverValue::WindowYOffset,
        DriverValue::InstanceIndex,
        DriverValue::BaseVertex,
        DriverValue::BaseInstance,
        DriverValue::DrawIndex,
    ];
    let mut all =
        (0..3).map(DriverValue::DepthRange).chain(scalars).chain([DriverValue::BlendColor(component)]);
    all.find(|&value| driver_symbol(value) == (name, component))
}

/// Where some components of a fragment uniform lie: one after the other, from a half of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Twice the register, plus 1 for its high half.
    pub half: u8,
    /// One bit for each component that is stored.
    pub components: u8,
    pub fx10: bool,
    /// The pass that reloads it, or `None` if it stays for the whole program.
    pub pass: Option<u16>,
}

impl Piece {
    pub fn encode(self) -> u32 {
        let pass = u32::from(self.pass.unwrap_or(u16::MAX));
        pass << 16 | u32::from(self.fx10) << 15 | u32::from(self.components) << 8 | u32::from(self.half)
    }

    pub fn decode(word: u32) -> Piece {
        let pass = Some((word >> 16) as u16).filter(|&pass| pass != u16::MAX);
        Piece { half: word as u8, components: (word >> 8 & 15) as u8, fx10: word >> 15 & 1 != 0, pass }
    }

    /// The half at which its stored component number `count` starts.
    pub fn half_after(self, count: u32) -> u32 {
        u32::from(self.half) + count * if self.fx10 { 1 } else { 2 }
    }
}

/// A symbol record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Symbol {
    pub name: String,
    pub kind: u32,
    pub resource: u32,
    /// The first goes in the record, and the others in a list of their own.
    pub locations: Vec<u32>,
    /// The bits of four f32 that the driver must load.
    pub value: Option<[u32; 4]>,
    pub semantic: String,
    pub is_output: bool,
    pub flat: bool,
}

/// In word 10 of a symbol, whose lowest bit says that it is used.
pub const FLAT: u32 = 2;

/// The name of an array and the index of the element that `name` is, if it is one.
pub fn split_index(name: &str) -> Option<(&str, u32)> {
    let (base, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((base, index.parse::<u16>().ok()?.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_have_the_codes_of_the_vendor() {
        let known = [
            (0x404, Scalar::F32, kind::MEDIUMP, 4, 1),
            (0x40f, Scalar::F32, kind::MEDIUMP, 3, 3),
            (0x428, Scalar::F32, kind::HIGHP, 4, 4),
            (0x437, Scalar::F32, kind::LOWP, 2, 2),
            (0x445, Scalar::I32, 0, 1, 1),
            (0x447, Scalar::I32, 0, 2, 1),
            (0x45e, Scalar::Bool, 0, 4, 1),
        ];
        for (code, scalar, floats, components, columns) in known {
            assert_eq!(type_code(scalar, floats, components, columns), code);
            assert_eq!(type_of(code), (scalar, components, columns));
        }
    }

    #[test]
    fn a_piece_skips_absent_components() {
        let piece = Piece::decode(0xffff_0a24);
        assert_eq!(piece, Piece { half: 36, components: 0b1010, fx10: false, pass: None });
        assert_eq!((piece.encode(), piece.half_after(1)), (0xffff_0a24, 38));
    }
}
