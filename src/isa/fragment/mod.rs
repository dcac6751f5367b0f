//! The instructions of the fragment pipeline's five units, and the sizes of its memories.

mod alu;
mod memory;
mod mfu;
mod operand;

pub(crate) use alu::{AluOp, Packet, Scale, Slot, Test, WriteMask};
pub(crate) use memory::{Dw, Pair, Pseq, Tex};
pub(crate) use mfu::{Interpolator, Mfu, MulDest, MulSource, Multiplier, SfuOp, SfuRegister};
pub(crate) use operand::{Operand, OperandD, Register, RegisterKind};

/// The most rows that a program may declare.
pub(crate) const MAX_ROWS: usize = 4;
/// The registers of one row.
pub(crate) const ROW_REGISTERS: usize = 4;
/// The most EXECs, MFU instructions or packets in one pass.
pub(crate) const PASS_ENTRIES: usize = 64;
/// The most MFU instructions or packets in one EXEC.
pub(crate) const EXEC_ENTRIES: usize = 3;
/// The uniform registers.
pub(crate) const UNIFORMS: usize = 32;
/// The texture units.
pub(crate) const SAMPLERS: usize = 16;
/// The TRAM rows that an interpolator can name.
pub(crate) const TRAM_ROWS: usize = 16;
/// The slots of a packet.
pub(crate) const PACKET_SLOTS: usize = 4;
/// The immediates that a packet may hold in place of its last slot.
pub(crate) const IMMEDIATES: usize = 3;
/// The spill slots that a load can name.
pub(crate) const SPILL_SLOTS: u32 = 1024;
/// What `posx` and `posy` hold for pixel 0.
pub(crate) const POSITION_OFFSET: f32 = 8192.0;
/// The uniform registers in which a write to `u0` lands for the four pixels of a quad, row by row.
pub(crate) const QUAD_UNIFORMS: [u8; 4] = [0, 8, 16, 24];

/// A 64-bit instruction as it is stored: high word first.
fn split(bits: u64) -> [u32; 2] {
    [(bits >> 32) as u32, bits as u32]
}

fn join([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
