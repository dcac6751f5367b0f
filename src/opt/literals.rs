//! Combines the literals of two operations in a row, so that one `mul`, `add` or `mad` does both.
//!
//! The rules look only at the expression itself, and none of them lets a large term swallow a small one.

use crate::ir::{Graph, Op, Value};
use crate::model::source::Origin;

/// Adding and subtracting a large number is a way to round, so such terms stay apart.
const LARGEST_TERM: f32 = 1024.0;

/// `value` as `op` on another value and a literal, unless it must be computed as written.
fn split(graph: &Graph, op: Op, value: Value) -> Option<(Value, f32)> {
    let (a, b) = graph.operands_of(op, value).filter(|_| !graph[value].precise)?;
    with_literal(graph, a, b)
}

fn with_literal(graph: &Graph, a: Value, b: Value) -> Option<(Value, f32)> {
    graph.as_const(b).map(|number| (a, number)).or_else(|| Some((b, graph.as_const(a)?)))
}

/// `value * factor + term`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    value: Value,
    factor: f32,
    term: f32,
}

impl Line {
    /// The shorter form of `op` on `args`, if it has one.
    pub fn of(graph: &Graph, op: Op, args: &[Value]) -> Option<Line> {
        let (Op::Add | Op::Mul, &[a, b]) = (op, args) else { return None };
        let (inner, number) = with_literal(graph, a, b)?;
        let sum = split(graph, Op::Add, inner);
        if op == Op::Add {
            let (value, term) = sum.filter(|sum| sum.1.abs().max(number.abs()) <= LARGEST_TERM)?;
            return Some(Line { value, factor: 1.0, term: term + number });
        }
        // Only a power of two scales the terms of a sum without rounding them.
        let is_power_of_two = number.to_bits() << 9 == 0;
        let (scaled, term) = sum.filter(|_| is_power_of_two).unwrap_or((inner, 0.0));
        let (value, factor) = split(graph, Op::Mul, scaled).unwrap_or((scaled, 1.0));
        let line = Line { value, factor: factor * number, term: term * number };
        (value != inner && line.factor.is_normal() && line.term.is_finite()).then_some(line)
    }

    pub fn build(self, graph: &mut Graph, origin: Origin) -> Value {
        let product = graph.with_const(Op::Mul, self.value, self.factor, origin);
        graph.with_const(Op::Add, product, self.term, origin)
    }
}
