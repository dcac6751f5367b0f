//! The lifter's view of the range analysis.

pub(super) use crate::ir::range::Range as Bounds;
use crate::ir::range::Ranges;
use crate::ir::{Graph, Value};

#[derive(Default)]
pub(super) struct BoundsTable(Ranges);

impl BoundsTable {
    pub fn get(&mut self, graph: &Graph, value: Value) -> Bounds {
        self.0.get(graph, value, |_| Bounds::ANY)
    }

    pub fn narrow(&mut self, graph: &Graph, value: Value, known: Bounds) {
        self.0.narrow(graph, value, known);
    }
}
