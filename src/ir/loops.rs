//! What the lifter leaves to the unroller, besides the regions themselves.
//!
//! How `x / i`, `1 << i` or `pow(x, i)` is best computed, and whether it can be at all, depends on what is known of
//! `i`. In a loop that differs from trip to trip, so such an operation stays an `Op::Deferred`, and the unroller
//! has the front end lower each copy of it.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use super::range::Range;
use super::{Graph, Value};
use crate::model::diagnostic::Diagnostic;

/// The most lanes of an operand or of the result of a deferred operation, and its most operands.
pub(crate) const DEFERRED_LANES: usize = 4;

/// An operation of the source on scalars and vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Deferred {
    /// Which one it is, in the front end's numbering.
    pub function: u16,
    /// The lanes of each operand, then zeros.
    pub widths: [u8; DEFERRED_LANES],
}

/// A graph under construction, with the front end's way of adding to it. New values get the graph's `precise`.
pub(crate) trait Builder {
    fn graph(&self) -> &RefCell<Graph>;

    fn range(&self, value: Value) -> Range;

    /// Adds a copy of `old`, a value of `from`, with all that the front end knows of it.
    fn copy(&self, from: &Graph, old: Value, args: &[Value]) -> Value;

    /// The lanes of `old`, an `Op::Deferred` of `from`, for these operands.
    fn lower(&self, from: &Graph, old: Value, args: &[Value]) -> [Value; DEFERRED_LANES];

    /// A new `Op::Opaque`.
    fn refuse(&self, diagnostic: Diagnostic) -> Value;

    /// The graph, and the refusals that its `Op::Opaque`s number.
    fn finish(self: Box<Self>) -> (Graph, Vec<Diagnostic>);
}

/// The front end's knowledge of a graph with loops.
pub(crate) trait Lowering {
    /// A builder with an empty graph.
    fn builder(&self) -> Box<dyn Builder + '_>;

    /// Whether the operation may be refused, or be far longer, unless its operands are constants.
    fn needs_constants(&self, deferred: Deferred) -> bool;
}

/// The state of a shader's loops.
#[derive(Clone, Default)]
pub(crate) struct Loops {
    /// Set while there is something to unroll: as lifted, or again with more loops kept.
    pub lowering: Option<Rc<dyn Lowering>>,
    /// The graph as lifted, once the shader's own is another.
    pub regions: Option<Graph>,
}

impl Loops {
    /// Whether a loop was unrolled that could have been kept.
    pub fn may_keep_more(&self) -> bool {
        self.regions.is_some()
    }
}

impl fmt::Debug for Loops {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loops").field("regions", &self.regions).finish_non_exhaustive()
    }
}
