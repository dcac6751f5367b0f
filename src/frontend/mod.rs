//! From what users write to the IR and its options: GLSL, SPIR-V, pragmas and pipeline files.

pub(crate) mod glsl;
pub(crate) mod lift;
pub(crate) mod pipeline;
pub(crate) mod pragmas;
pub(crate) mod read;
