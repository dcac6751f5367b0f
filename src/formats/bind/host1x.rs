//! The opcodes by which the host1x bus writes a device's registers.

const INCR: u32 = 1 << 28;
const NONINCR: u32 = 2 << 28;
const IMM: u32 = 4 << 28;

/// Writes `values` to consecutive registers.
pub(super) fn incr(words: &mut Vec<u32>, register: u32, values: &[u32]) {
    words.push(INCR | register << 16 | values.len() as u32);
    words.extend(values);
}

/// Writes all of `values` to one register.
pub(super) fn nonincr(words: &mut Vec<u32>, register: u32, values: &[u32]) {
    words.push(NONINCR | register << 16 | values.len() as u32);
    words.extend(values);
}

/// Writes a value that fits in the opcode itself.
pub(super) fn imm(words: &mut Vec<u32>, register: u32, value: u16) {
    words.push(IMM | register << 16 | u32::from(value));
}
