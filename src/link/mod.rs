//! The linker: what passes between the stages, and between the program and the application.

mod budget;
mod check;
mod compiled;
mod describe;
pub(crate) mod join;
pub(crate) mod motion;
pub(crate) mod place;
pub(crate) mod pragmas;
mod resources;
pub(crate) mod state;
mod uniforms;
mod usage;
mod varyings;

pub(crate) use check::check;

#[cfg(test)]
mod tests;
