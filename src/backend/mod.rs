//! From graphs to machine code, for each of the two processors.

pub(crate) mod fragment;
pub(crate) mod vertex;
