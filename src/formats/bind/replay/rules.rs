//! What the registers must say for the code that is loaded. The simulator has no queues and no memory system, so a
//! mistake in these would not show in its picture.

use super::Fault;
use super::gpu::Gpu;
use crate::formats::state::register;
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, Pseq};
use crate::isa::link::Instruction;
use crate::model::program::Pass;

/// Requires `holds` of the value of a register.
fn check(gpu: &Gpu, register: u32, holds: impl Fn(u32) -> bool, need: &str) -> Result<u32, Fault> {
    let value = gpu.register(register)?;
    if holds(value) { Ok(value) } else { Err(format!("register {register:#x} is {value:08x}, but {need}")) }
}

fn check_address(gpu: &Gpu, register: u32, buffer: &str) -> Result<u32, Fault> {
    let need = format!("it must hold the address of the {buffer} buffer, a multiple of 32");
    check(gpu, register, |address| address != 0 && address % 32 == 0, &need)
}

pub(super) fn geometry(gpu: &Gpu, link: &[[u32; 2]]) -> Result<(), Fault> {
    let link: Vec<Instruction> = link.iter().copied().map(Instruction::decode).collect();
    let used = link.iter().map(|instruction| u32::from(instruction.row) + 1).max().unwrap_or(1);
    let fits = |value: u32| {
        (used..=64).contains(&(value >> 8)) && (1..=64).contains(&((value >> 8) * (value & 0xff)))
    };
    check(gpu, register::TRAM_SETUP, fits, &format!("each primitive needs {used} of the TRAM's 64 rows"))?;
    check(gpu, register::LINK_SETUP, |value| value >> 18 == 0xb8e0_0000 >> 18, "its top bits must be b8e0")?;
    for component in link.iter().flat_map(|instruction| &instruction.components) {
        if component.flat && !component.constant_along_length
            || component.sprite != 0 && !component.constant_across_width
        {
            return Err("a flat or sprite link instruction lacks its flags for lines and points".into());
        }
        if component.sprite != 0 {
            // Max S, max T, min S and min T, either way up.
            let corner = |index| gpu.register(register::SPRITE_CORNERS + index).map(f32::from_bits);
            if !matches!(
                [corner(0)?, corner(1)?, corner(2)?, corner(3)?],
                [1.0, 0.0, 0.0, 1.0] | [1.0, 1.0, 0.0, 0.0]
            ) {
                return Err("the corners of a sprite do not span 0 to 1".into());
            }
        }
    }
    Ok(())
}

/// The export whose x gives the size of points.
pub(super) fn point_size(gpu: &Gpu, export_mask: u16) -> Result<u8, Fault> {
    let names_an_export = |value: u32| value >> 4 == 0x140 && value & 15 < export_mask.count_ones();
    let rank =
        check(gpu, register::POINT_SETUP, names_an_export, "it must name the export of the point size")? & 15;
    Ok((0..16).filter(|export| export_mask >> export & 1 != 0).nth(rank as usize).unwrap_or(0))
}

/// Whether it is left to the program to write depth and stencil.
pub(super) fn writes_late(gpu: &Gpu) -> Result<bool, Fault> {
    let late =
        check(gpu, register::LATE_WRITES, |value| matches!(value, 0x48 | 0x60), "it must be 48 or 60")?
            == 0x60;
    let need = format!("bit 6 must be {} with this value in 0x40f", if late { "clear" } else { "set" });
    check(gpu, register::STENCIL_CONTROL, |value| (value & 0x40 == 0) == late, &need)?;
    check(
        gpu,
        register::DEPTH_CONTROL,
        |value| !late || value & 0x100 == 0,
        "a program that discards writes the depth itself",
    )?;
    Ok(late)
}

/// Checks the pixel pipeline's set-up and buffers, and returns the spill slots that the passes use.
pub(super) fn sequencer(gpu: &Gpu, passes: &[Pass]) -> Result<u32, Fault> {
    let decode =
        |pass: &Pass| Block::decode(&pass.code).map_err(|error| format!("in the fragment code, {error}"));
    let blocks: Vec<Block> = passes.iter().map(decode).collect::<Result<_, _>>()?;
    let (rows, execs) = blocks.last().map_or((1, 1), |last| (u32::from(last.rows), last.execs.len() as u32));
    let lines = blocks.iter().flat_map(|block| &block.execs).flat_map(|exec| match (exec.pseq, exec.dw) {
        (_, Dw::Spill { slot, .. }) => Some(u32::from(slot) / 4),
        (_, Dw::SpillRow { line, .. }) => Some(u32::from(line)),
        (Pseq::Spill { .. } | Pseq::SpillRow { .. }, _) => Some(0),
        _ => None,
    });
    let spill_lines = lines.max().map_or(0, |last| last + 1);

    let fills = |value: u32| (value >> 24) * 4 * rows < 300 && (value >> 24) > 0 && value & 0xff_fffc == 0;
    let quads = 1
        + (check(gpu, register::PIXEL_PACKET, fills, "its quads must fit the pipeline's 300 entries")? >> 24);
    let goes_round = blocks.len() > 1 || execs > rows;
    let limits_entries = |value: u32| value & 7 == 7 && (!goes_round || value >> 4 & 0x3ff == 300);
    check(
        gpu,
        register::SEQUENCER_SETUP,
        limits_entries,
        "it must end in 7 or f, and have 300 in bits 4 to 13 for several rounds",
    )?;
    if !goes_round {
        check(
            gpu,
            register::EXECS_BEFORE_STORE,
            |value| value == execs << 6,
            &format!("the program has {execs} EXECs"),
        )?;
    }
    if blocks.len() > 1 {
        check_address(gpu, register::PARKING_ADDRESS, "parking")?;
    }
    if spill_lines > 0 {
        check(gpu, register::SEQUENCER_SETUP, |value| value & 8 == 0, "bit 3 must be clear for spills")?;
        let describes = |value: u32| value & 0xff == 0x50 && value >> 8 == 64 * quads;
        check(
            gpu,
            register::SPILL_FORMAT,
            describes,
            &format!("spills need format 50 and a stride of {:x}", 64 * quads),
        )?;
        check_address(gpu, register::SPILL_ADDRESS, "spill")?;
    }
    Ok(4 * spill_lines)
}
