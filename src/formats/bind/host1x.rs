//! The opcodes by which the host1x bus writes a device's registers.

pub(super) const SET_CLASS: u32 = 0;
pub(super) const INCR: u32 = 1;
pub(super) const NONINCR: u32 = 2;
pub(super) const MASK: u32 = 3;
pub(super) const IMM: u32 = 4;

pub(super) const HOST_CLASS: u32 = 1;
pub(super) const GR3D_CLASS: u32 = 0x60;

/// In every class: increments the syncpoint in the low byte, once the condition in the next byte holds.
pub(super) const INCREMENT_SYNCPOINT: u32 = 0;
/// The condition that the unit has finished reading for all earlier work.
pub(super) const READS_DONE: u32 = 2 << 8;
/// In the host's class: waits until a syncpoint has a value.
pub(super) const WAIT: u32 = 8;
/// In the host's class: waits until a syncpoint is some way past a wait base.
pub(super) const WAIT_FROM_BASE: u32 = 9;

/// Writes `values` to consecutive registers.
pub(super) fn incr(words: &mut Vec<u32>, register: u32, values: &[u32]) {
    words.push(INCR << 28 | register << 16 | values.len() as u32);
    words.extend(values);
}

/// Writes all of `values` to one register.
pub(crate) fn nonincr(words: &mut Vec<u32>, register: u32, values: &[u32]) {
    words.push(NONINCR << 28 | register << 16 | values.len() as u32);
    words.extend(values);
}

/// Writes a value that fits in the opcode itself.
pub(crate) fn imm(words: &mut Vec<u32>, register: u32, value: u16) {
    words.push(IMM << 28 | register << 16 | u32::from(value));
}

/// Sends the opcodes that follow to another unit.
pub(super) fn set_class(words: &mut Vec<u32>, class: u32) {
    words.push(SET_CLASS << 28 | class << 6);
}
