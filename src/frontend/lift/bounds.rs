//! An older name for ranges.

pub(super) use crate::ir::range::Range as Bounds;
