//! The linker: what passes between the stages, and between the program and the application.

pub(crate) mod join;
pub(crate) mod state;
