//! The passes from graph to graph, and every rewrite that can change a value.

mod blend;
pub(crate) mod cost;
pub(crate) mod formats;
pub(crate) mod host;
pub(crate) mod magnitudes;
pub(crate) mod mobility;
pub(crate) mod motion;
pub(crate) mod outputs;
pub(crate) mod powers;
mod reassociate;
pub(crate) mod regroup;
pub(crate) mod rule;
pub(crate) mod running;
pub(crate) mod shorten;
pub(crate) mod simplify;
#[cfg(test)]
mod tests;
pub(crate) mod tuning;
pub(crate) mod unroll;
