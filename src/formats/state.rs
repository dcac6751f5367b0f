//! The register values that follow from a linked program.

use serde::Serialize;

use crate::isa::link::Instruction;
use crate::model::program::{FragmentProgram, VertexProgram};

const VERTEX_IO: u32 = 0x120;
const LINK_SETUP: u32 = 0x343;
const EXECS_BEFORE_STORE: u32 = 0x546;
const PIXEL_PACKET: u32 = 0xe20;
const TRAM_SETUP: u32 = 0xe21;

/// The pixel pipeline has room for this many entries, one for each row of each pixel.
const PIPELINE_ENTRIES: u32 = 299;
/// The rows of the TRAM, which the primitives in flight share.
const TRAM_ROWS: u32 = 64;

/// Some bits of a register of the 3D class. The driver owns those outside `mask`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StateRegister {
    /// The word offset in the class.
    pub register: u32,
    /// The bits that follow from the program.
    pub mask: u32,
    /// Their value.
    pub value: u32,
}

/// The registers that a driver must set for these stages and their link program.
pub(crate) fn registers(
    vertex: &VertexProgram,
    fragment: &FragmentProgram,
    link: &[[u32; 2]],
) -> [StateRegister; 5] {
    let header = |word: usize| fragment.passes.last().and_then(|pass| pass.code.get(word)).copied();
    let (rows, execs) = (header(2).unwrap_or(1).clamp(1, 4), header(3).unwrap_or(1));
    let attributes = vertex.attributes.iter().fold(0, |mask, attribute| mask | 1 << (attribute.slot % 16));
    let tram_rows =
        link.iter().map(|&words| u32::from(Instruction::decode(words).row)).max().unwrap_or(0) + 1;
    let whole = |register, value| StateRegister { register, mask: u32::MAX, value };
    [
        whole(VERTEX_IO, attributes << 16 | u32::from(vertex.export_mask) | 1),
        StateRegister { register: LINK_SETUP, mask: 0x3e0, value: (link.len().max(1) as u32 - 1) << 5 },
        whole(EXECS_BEFORE_STORE, execs << 6),
        whole(PIXEL_PACKET, (PIPELINE_ENTRIES / (4 * rows)) << 24 | (rows - 1)),
        whole(TRAM_SETUP, (tram_rows << 8) | (TRAM_ROWS / tram_rows)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::program::{Attribute, Pass};

    #[test]
    fn registers_follow_from_the_last_pass_and_the_highest_row() {
        let attributes = [0, 3].map(|slot| Attribute { variable: 0, column: 0, slot }).to_vec();
        let vertex = VertexProgram { attributes, export_mask: 0x81, ..Default::default() };
        let passes = [64, 6].map(|execs| Pass { code: vec![0, 0, 2, execs], reloads: Vec::new() }).to_vec();
        let fragment = FragmentProgram { passes, ..Default::default() };
        let state = registers(&vertex, &fragment, &[[2 << 9, 0], [0, 0]]);
        assert_eq!(state.map(|register| register.value), [0x9_0081, 0x20, 6 << 6, 37 << 24 | 1, 3 << 8 | 21]);
    }
}
