//! The intermediate representation: pure scalar SSA values in a slotmap.
//!
//! Every value is one float. Integers are whole floats and booleans are 0 or 1. There are no branches: an `if`
//! is selects, and a loop is a region between [`Op::Loop`] and [`Op::Repeat`] until it is unrolled. Operands
//! precede their users, and a pass builds a new graph rather than editing one.

mod build;
pub(crate) mod crossing;
mod fold;
mod graph;
pub(crate) mod interpret;
mod leaves;
mod loops;
mod op;
#[cfg(any(test, feature = "fuzzing"))]
mod parse;
mod print;
pub(crate) mod range;
mod targets;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod trace;
mod verify;

pub(crate) use graph::{Graph, Node, Output, Reader, Table, Use, Value};
pub(crate) use leaves::{Context, Leaves, VaryingFacts};
pub(crate) use loops::{Builder, DEFERRED_LANES, Deferred, Loops, Lowering};
pub(crate) use op::{Op, Sink, TargetChannel};
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use verify::verify;

use crate::model::diagnostic::Diagnostic;
use crate::model::interface::{Interface, Stage};

/// One lifted entry point.
#[derive(Clone, Debug)]
pub(crate) struct Shader {
    pub stage: Stage,
    pub entry: String,
    pub graph: Graph,
    pub interface: Interface,
    /// Why each [`Op::Opaque`] cannot be compiled. One is reported only if an output needs its value.
    pub refusals: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub loops: Loops,
}
