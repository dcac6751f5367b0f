//! Proposes whole powers as chains of products.
//!
//! A logarithm and an exponential take three rounds, which on several rows are longer than the products.

use super::rule::Rule;
use crate::ir::{Graph, Op, Value};
use crate::model::source::Origin;

/// No higher power is shorter as products.
const MOST_EXPONENT: f32 = 256.0;

/// The base and the exponent of `value`, if it is a whole power.
fn as_power(graph: &Graph, value: Value) -> Option<(Value, u32)> {
    let (logarithm, exponent) = graph.scaled(graph.operand_of(Op::Exp2, value)?)?;
    let base = graph.operand_of(Op::Log2, logarithm)?;
    (exponent.fract() == 0.0 && (2.0..=MOST_EXPONENT).contains(&exponent)).then_some((base, exponent as u32))
}

/// A copy of `graph` with products for its whole powers, if it has any that `rule` allows so.
pub(crate) fn multiply_powers(graph: &Graph, rule: &Rule) -> Option<Graph> {
    let power =
        |value| as_power(graph, value).filter(|&(base, _)| rule.may_multiply_power(graph, value, base));
    graph.values().find_map(power)?;
    let multiplied = graph.rebuild_where(&graph.live(), |new, old, _, map| {
        power(old).map(|(base, exponent)| products(new, map[base], exponent, graph[old].origin))
    });
    Some(multiplied)
}

/// The low squares are multiplied while the high ones are made, so the chain is at most one longer than those.
fn products(graph: &mut Graph, base: Value, exponent: u32, origin: Origin) -> Value {
    let (mut square, mut product) = (base, graph.constant(1.0));
    for bit in 0..=exponent.ilog2() {
        if bit > 0 {
            square = graph.binary(Op::Mul, square, square, origin);
        }
        if exponent >> bit & 1 == 1 {
            product = graph.binary(Op::Mul, product, square, origin);
        }
    }
    product
}
