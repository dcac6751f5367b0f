//! Rewrites a vertex graph into one of fewer instructions.
//!
//! Each rule looks only at the expression itself, so that two shaders with the same position compute it alike.

use std::cell::LazyCell;

use super::reassociate::Products;
use super::rule::{Rule, is_power_of_two, may_join_terms};
use crate::ir::{Graph, Leaves, Op, Value};
use crate::model::source::Origin;

/// A shorter copy of `graph`, if there is one.
pub(crate) fn shorten(graph: &Graph, leaves: &Leaves) -> Option<Graph> {
    let live = LazyCell::new(|| graph.live());
    let products = Products::find(graph, |value| live[value]);
    let may_change = |value: Value| match (graph[value].op, graph.args(value)) {
        (Op::Mix, _) => true,
        (Op::Rcp, &[a]) => graph[a].op == Op::Sqrt,
        (op, args) => Line::of(graph, op, args).is_some(),
    };
    if products.is_empty() && !graph.values().any(|value| may_change(value) && live[value]) {
        return None;
    }
    let rule = Rule::new(graph, |op| leaves.range(op));
    Some(graph.rebuild_where(&live, |new, old, args, _| {
        let origin = graph[old].origin;
        match (graph[old].op, args) {
            _ if rule.is_fixed(old) => None,
            (Op::Mix, &[a, b, t]) if rule.is_open(old) => {
                let span = new.sub(b, a, origin);
                Some(new.mad(span, t, a, origin))
            }
            (Op::Rcp, &[a]) => new.operand_of(Op::Sqrt, a).map(|x| new.unary(Op::Rsq, x, origin)),
            (Op::Dot, _) => products.rewrite(new, old, args, origin),
            (op, _) => Line::of(new, op, args).map(|line| line.build(new, origin)),
        }
    }))
}

/// `value` as `op` on another value and a literal, unless it must be computed as written.
fn split(graph: &Graph, op: Op, value: Value) -> Option<(Value, f32)> {
    let (a, b) = graph.operands_of(op, value).filter(|_| !graph[value].precise)?;
    graph.beside_const(a, b)
}

/// `value * factor + term`, which one `mul`, `add` or `mad` computes.
pub(super) struct Line {
    value: Value,
    factor: f32,
    term: f32,
}

impl Line {
    /// `op` on `args` with its literal joined to those of the operations before it, if there are any.
    pub fn of(graph: &Graph, op: Op, args: &[Value]) -> Option<Line> {
        let (Op::Add | Op::Mul, &[a, b]) = (op, args) else { return None };
        let (inner, number) = graph.beside_const(a, b)?;
        let sum = split(graph, Op::Add, inner);
        if op == Op::Add {
            let (value, term) = sum.filter(|sum| may_join_terms(sum.1, number))?;
            return Some(Line { value, factor: 1.0, term: term + number });
        }
        let (scaled, term) = sum.filter(|_| is_power_of_two(number)).unwrap_or((inner, 0.0));
        let (value, factor) = split(graph, Op::Mul, scaled).unwrap_or((scaled, 1.0));
        let line = Line { value, factor: factor * number, term: term * number };
        (value != inner && line.factor.is_normal() && line.term.is_finite()).then_some(line)
    }

    pub fn build(self, graph: &mut Graph, origin: Origin) -> Value {
        let product = graph.with_const(Op::Mul, self.value, self.factor, origin);
        graph.with_const(Op::Add, product, self.term, origin)
    }
}
