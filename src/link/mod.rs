//! The linker: what passes between the stages, and between the program and the application.

mod budget;
mod check;
mod compiled;
pub(crate) mod describe;
pub(crate) mod join;
pub(crate) mod place;
mod resources;
mod uniforms;
mod usage;
mod varyings;

pub(crate) use check::check;

#[cfg(test)]
mod tests;
