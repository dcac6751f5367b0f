//! Rewrites the IR into operations that the vertex processor has.
//!
//! Afterwards there is no `Mix` or `Sqrt`, and every `Pick` is a table that the address register can read.

use super::layout::Layout;
use super::limits::CONSTANTS;
use crate::ir::{Graph, Op, Table, Value};
use crate::model::source::Origin;

/// The height of the pieces of a table that is higher than the constant memory.
const TABLE_PIECE: usize = CONSTANTS / 2;

/// The legal form of `graph`, or `None` if it is legal as it is.
pub(super) fn legalize(graph: &Graph, live: &Table<bool>, layout: &Layout) -> Option<Graph> {
    let changes = |value: Value| match graph[value].op {
        Op::Mix | Op::Sqrt => true,
        Op::Pick => !is_table(graph, &graph.args(value)[1..], layout),
        _ => false,
    };
    if !graph.values().any(|value| live[value] && changes(value)) {
        return None;
    }
    Some(graph.rebuild(|new, old, args| {
        let origin = graph[old].origin;
        match (graph[old].op, args) {
            (Op::Mix, &[a, b, t]) => Some(new.weighted(a, b, t, origin)),
            // Not `x * rsq x`, which is NaN at 0.
            (Op::Sqrt, &[a]) => {
                let inverse = new.unary(Op::Rsq, a, origin);
                Some(new.unary(Op::Rcp, inverse, origin))
            }
            (Op::Pick, [index, entries @ ..]) => Some(pick(new, *index, entries, layout, origin)),
            _ => None,
        }
    }))
}

fn is_table(graph: &Graph, entries: &[Value], layout: &Layout) -> bool {
    entries.len() <= CONSTANTS && layout.stride(graph, entries).is_some()
}

/// A table, or selects between tables or single values.
fn pick(graph: &mut Graph, index: Value, entries: &[Value], layout: &Layout, origin: Origin) -> Value {
    let piece = match layout.stride(graph, entries) {
        None => 1,
        Some(_) if entries.len() <= CONSTANTS => entries.len(),
        Some(_) => entries.len().div_ceil(entries.len().div_ceil(TABLE_PIECE)),
    };
    let mut result = entries[0];
    for (number, entries) in entries.chunks(piece).enumerate() {
        let start = graph.constant((number * piece) as f32);
        let value = match *entries {
            [only] => only,
            _ => {
                let args = [&[graph.sub(index, start, origin)], entries].concat();
                graph.add(Op::Pick, &args, origin)
            }
        };
        result = if number == 0 {
            value
        } else {
            let reached = graph.binary(Op::Le, start, index, origin);
            graph.select(reached, value, result, origin)
        };
    }
    result
}
