//! Parsers of the three languages, over one scanner. The first error stops them.

pub(super) mod alu;
pub(super) mod fragment;
pub(super) mod link;
pub(super) mod mfu;
mod scanner;
pub(super) mod vertex;
pub(super) mod vertex_instruction;

pub(super) use scanner::{MAX_NAME_BYTES, Parsed, Scanner};
