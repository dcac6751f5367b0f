//! Turns each `Pick` into selects, since a fragment program cannot index its registers.
//!
//! This comes after the linker's proposals: the vertex processor can index, and may take the `Pick` as it is.

use crate::ir::{Graph, Op, Value};
use crate::model::source::Origin;

/// Up to this many choices, a `Pick` becomes a tree. A longer one is a chain of such trees, which holds fewer values.
const TREE: usize = 4;

/// A copy of `graph` without `Pick`, if it has one.
pub(super) fn lower(graph: &Graph) -> Option<Graph> {
    graph.values().find(|&value| graph[value].op == Op::Pick)?;
    Some(graph.rebuild(|new, old, args| {
        let (&index, values) = args.split_first().filter(|_| graph[old].op == Op::Pick)?;
        Some(Picker { graph: new, index, origin: graph[old].origin }.pick(values))
    }))
}

struct Picker<'a> {
    graph: &'a mut Graph,
    index: Value,
    origin: Origin,
}

impl Picker<'_> {
    fn pick(&mut self, values: &[Value]) -> Value {
        let mut picked = self.tree(0, &values[..values.len().min(TREE)]);
        for (first, &value) in values.iter().enumerate().skip(TREE) {
            picked = self.below(first, picked, value);
        }
        picked
    }

    fn tree(&mut self, first: usize, values: &[Value]) -> Value {
        if let [value] = values {
            return *value;
        }
        let (low, high) = values.split_at(values.len() / 2);
        let sides = (self.tree(first, low), self.tree(first + low.len(), high));
        self.below(first + low.len(), sides.0, sides.1)
    }

    /// `index < bound ? then : otherwise`.
    fn below(&mut self, bound: usize, then: Value, otherwise: Value) -> Value {
        let is_below = self.graph.with_const(Op::Lt, self.index, bound as f32 - 0.5, self.origin);
        self.graph.select(is_below, then, otherwise, self.origin)
    }
}
