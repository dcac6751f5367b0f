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
    let power = |value| as_power(graph, value).filter(|&(base, _)| rule.may_multiply_power(graph, value, base));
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

impl Graph {
    /// The other factor of `value` and the number, if it is a product with a constant.
    pub fn scaled(&self, value: Value) -> Option<(Value, f32)> {
        let (a, b) = self.operands_of(Op::Mul, value)?;
        self.as_const(b).map(|k| (a, k)).or(self.as_const(a).map(|k| (b, k)))
    }
}

impl Rule {
    /// Whether `power` may be products of its `base`. Their roundings together weigh as much as one of the base, so that
    /// must have been rounded itself.
    pub(super) fn may_multiply_power(&self, graph: &Graph, power: Value, base: Value) -> bool {
        let clamped = match (graph[base].op, graph.args(base)) {
            (Op::Sat | Op::Abs, &[x]) => x,
            (Op::Max, &[a, b]) => graph.as_const(a).map_or(a, |_| b),
            _ => base,
        };
        let unsigned = |value: Value| graph.operand_of(Op::Neg, value).unwrap_or(value);
        let is_product = |value: Value| matches!(graph[unsigned(value)].op, Op::Mul | Op::Dot);
        let is_rounded = match graph.operands_of(Op::Add, unsigned(clamped)) {
            Some((a, b)) => is_product(a) || is_product(b),
            None => is_product(clamped),
        };
        is_rounded && !self.is_fixed(power)
    }

}
