//! The register values and the GPU memory that follow from a program, as NVIDIA's Tegra 2 driver has them.

use serde::{Deserialize, Serialize};

use crate::isa::link::Instruction;
use crate::model::program::{CellSource, FragmentProgram, VertexProgram};

/// Word offsets in the 3D class.
pub(crate) mod register {
    pub const VERTEX_IO: u32 = 0x120;
    pub const VERTEX_CODE_INDEX: u32 = 0x205;
    pub const VERTEX_CODE: u32 = 0x206;
    pub const CONSTANT_INDEX: u32 = 0x207;
    pub const CONSTANTS: u32 = 0x208;
    pub const LINK_CODE: u32 = 0x300;
    pub const LINK_SETUP: u32 = 0x343;
    pub const POINT_SETUP: u32 = 0x346;
    pub const POINT_SIZE: u32 = 0x347;
    /// The first of a sprite's max S, max T, min S and min T.
    pub const SPRITE_CORNERS: u32 = 0x348;
    pub const STENCIL_CONTROL: u32 = 0x402;
    pub const DEPTH_CONTROL: u32 = 0x403;
    pub const LATE_WRITES: u32 = 0x40f;
    pub const SEQUENCER_SETUP: u32 = 0x501;
    pub const SEQUENCER_START: u32 = 0x503;
    pub const SEQUENCER_TABLE: u32 = 0x520;
    pub const QUAD_COUNTER: u32 = 0x545;
    pub const EXECS_BEFORE_STORE: u32 = 0x546;
    pub const MFU_COUNTER: u32 = 0x603;
    pub const PACKET_COUNTER: u32 = 0x803;
    pub const UNIFORMS: u32 = 0x820;
    pub const SPILL_ADDRESS: u32 = 0xe04;
    pub const SPILL_FORMAT: u32 = 0xe14;
    pub const PIXEL_PACKET: u32 = 0xe20;
    pub const TRAM_SETUP: u32 = 0xe21;
    pub const EXEC_COUNTER: u32 = 0xe22;
    pub const PARKING_ADDRESS: u32 = 0xe2a;
}

/// The pixel pipeline has this many entries, one for each row of each pixel.
const PIPELINE_ENTRIES: u32 = 300;
/// How many of them the sequencer keeps filled while one pass goes round again.
const REFILL_ENTRIES: u32 = 200;
/// The rows of the TRAM, which the primitives in flight share.
const TRAM_ROWS: u32 = 64;
const PARKING_BYTES: u32 = 16 * (PIPELINE_ENTRIES + 17);
/// Four spill slots of each pixel of a quad.
const SPILL_BYTES_OF_QUAD: u32 = 64;
/// The low byte of the spill surface's descriptor: its format, and no tiling.
const SPILL_SURFACE: u32 = 0x50;
/// Sprites are on, and the size is component x of the export whose rank is in the low bits.
const SIZE_FROM_EXPORT: u32 = 0x1400;
const EARLY_STENCIL_WRITE: u32 = 1 << 6;
const EARLY_DEPTH_WRITE: u32 = 1 << 8;

/// Some bits of a register of the 3D class. The driver owns those outside `mask`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateRegister {
    /// The word offset in the class.
    pub register: u32,
    /// The bits that follow from the program.
    pub mask: u32,
    /// Their value.
    pub value: u32,
}

fn whole(register: u32, value: u32) -> StateRegister {
    StateRegister { register, mask: u32::MAX, value }
}

/// The rows of a program, and the EXECs of its last pass.
fn rows_and_execs(fragment: &FragmentProgram) -> (u32, u32) {
    let header = |word: usize| fragment.passes.last().and_then(|pass| pass.code.get(word)).copied();
    (header(2).unwrap_or(1).clamp(1, 4), header(3).unwrap_or(1))
}

/// The number of the last quad in flight.
fn last_quad(rows: u32) -> u32 {
    (PIPELINE_ENTRIES - 1) / (4 * rows)
}

/// The registers that give the sizes of these stages and their link program.
pub(crate) fn registers(
    vertex: &VertexProgram,
    fragment: &FragmentProgram,
    link: &[[u32; 2]],
) -> [StateRegister; 5] {
    let (rows, execs) = rows_and_execs(fragment);
    let attributes = vertex.attributes.iter().fold(0, |mask, attribute| mask | 1 << (attribute.slot % 16));
    let tram_rows =
        link.iter().map(|&words| u32::from(Instruction::decode(words).row)).max().unwrap_or(0) + 1;
    let links = link.len().max(1) as u32;
    [
        whole(register::VERTEX_IO, attributes << 16 | u32::from(vertex.export_mask) | 1),
        StateRegister { register: register::LINK_SETUP, mask: 0x3e0, value: (links - 1) << 5 },
        whole(register::EXECS_BEFORE_STORE, execs << 6),
        whole(register::PIXEL_PACKET, last_quad(rows) << 24 | (rows - 1)),
        whole(register::TRAM_SETUP, (tram_rows << 8) | (TRAM_ROWS / tram_rows)),
    ]
}

/// The registers that depend on the kind of program: whether it has several rounds or passes, spills, discards or
/// writes the point size.
pub(crate) fn modes(vertex: &VertexProgram, fragment: &FragmentProgram) -> Vec<StateRegister> {
    let mut modes = Vec::with_capacity(7);
    if let Some(export) = vertex.point_size_export {
        modes.push(whole(register::POINT_SETUP, SIZE_FROM_EXPORT | vertex.export_rank(export)));
        modes.push(whole(register::POINT_SIZE, 1f32.to_bits()));
    }
    // A program that discards writes depth and stencil itself, once it knows that the pixel stays.
    let stencil = if fragment.discards { 0 } else { EARLY_STENCIL_WRITE };
    modes.push(StateRegister {
        register: register::STENCIL_CONTROL,
        mask: EARLY_STENCIL_WRITE,
        value: stencil,
    });
    if fragment.discards {
        modes.push(StateRegister { register: register::DEPTH_CONTROL, mask: EARLY_DEPTH_WRITE, value: 0 });
    }
    modes.push(whole(register::LATE_WRITES, if fragment.discards { 0x60 } else { 0x48 }));
    modes.push(whole(register::SEQUENCER_SETUP, sequencer_setup(fragment)));
    if fragment.spill_slots > 0 {
        modes.push(whole(register::SPILL_FORMAT, spill_stride(fragment) << 8 | SPILL_SURFACE));
    }
    modes
}

fn sequencer_setup(fragment: &FragmentProgram) -> u32 {
    let (rows, execs) = rows_and_execs(fragment);
    let (most, least) = match fragment.passes.len() {
        1 if execs == rows => (0, 0),
        1 => (PIPELINE_ENTRIES, REFILL_ENTRIES),
        _ => (PIPELINE_ENTRIES, 0),
    };
    // Two quads with one number would share their spill slots.
    let numbers_may_repeat = u32::from(fragment.spill_slots == 0);
    least << 14 | most << 4 | numbers_may_repeat << 3 | 7
}

/// The bytes of one line of four spill slots.
fn spill_stride(fragment: &FragmentProgram) -> u32 {
    SPILL_BYTES_OF_QUAD * (last_quad(rows_and_execs(fragment).0) + 1)
}

/// The size of the buffer that the program spills to.
pub(crate) fn spill_bytes(fragment: &FragmentProgram) -> u32 {
    spill_stride(fragment) * fragment.spill_slots.div_ceil(4)
}

/// The size of the buffer in which quads wait between passes.
pub(crate) fn parking_bytes(fragment: &FragmentProgram) -> u32 {
    if fragment.passes.len() > 1 { PARKING_BYTES } else { 0 }
}

pub(crate) fn reads_point_coord(fragment: &FragmentProgram) -> bool {
    fragment.cells.iter().any(|cell| matches!(cell.source, CellSource::PointCoord(_)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::program::{Attribute, Pass};

    fn fragment(rows: u32, execs: &[u32], spill_slots: u32) -> FragmentProgram {
        let passes = execs.iter().map(|&execs| Pass { code: vec![0, 0, rows, execs], reloads: Vec::new() });
        FragmentProgram { passes: passes.collect(), spill_slots, ..Default::default() }
    }

    #[test]
    fn registers_follow_from_the_last_pass_and_the_highest_row() {
        let attributes = [0, 3].map(|slot| Attribute { variable: 0, column: 0, slot }).to_vec();
        let vertex = VertexProgram { attributes, export_mask: 0x81, ..Default::default() };
        let state = registers(&vertex, &fragment(2, &[64, 6], 0), &[[2 << 9, 0], [0, 0]]);
        assert_eq!(state.map(|register| register.value), [0x9_0081, 0x20, 6 << 6, 37 << 24 | 1, 3 << 8 | 21]);
    }

    #[test]
    fn each_kind_of_program_has_its_sequencer_setup() {
        let kinds = [(&[4][..], 0), (&[8], 0), (&[8], 1), (&[8, 4], 0), (&[8, 4], 1)];
        let setups = kinds.map(|(execs, spills)| sequencer_setup(&fragment(4, execs, spills)));
        assert_eq!(setups, [0xf, 0x32_12cf, 0x32_12c7, 0x12cf, 0x12c7]);
    }

    #[test]
    fn buffers_have_the_sizes_that_the_vendors_driver_gives_them() {
        let sizes = [1, 2, 3, 4].map(|rows| spill_bytes(&fragment(rows, &[12], 5)));
        assert_eq!(sizes, [0x12c0, 0x980, 0x640, 0x4c0].map(|stride| 2 * stride));
        assert_eq!([&[4][..], &[4, 4]].map(|execs| parking_bytes(&fragment(1, execs, 0))), [0, 0x13d0]);
    }
}
