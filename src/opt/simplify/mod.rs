//! Rewrites a fragment graph into cheaper equals, by rules that know the ranges of values.
//!
//! Afterwards each `Discard` is a condition that one slot can test.

mod conditions;
mod merge;
mod selects;
mod signs;
mod vectors;

use std::cell::LazyCell;

use self::merge::Side;
use self::selects::Gated;
use super::mobility::{Mobility, mobilities};
use super::rule::{Rule, is_power_of_two, may_gather};
use super::shorten::Line;
use crate::ir::range::{Range, range_of};
use crate::ir::{Graph, Leaves, Node, Op, Output, Sink, Table, Value};
use crate::model::source::Origin;

/// A legal graph that computes the same as `graph`.
pub(crate) fn simplify(graph: &Graph, leaves: &Leaves) -> Graph {
    let mut ranges: Table<Range> = Table::with_capacity(graph.len());
    let live = graph.live();
    let sides = LazyCell::new(|| merge::sides(graph, &live));
    let rule = LazyCell::new(|| Rule::new(graph, |op| leaves.range(op)));
    let has_selects = graph.values().any(|value| graph[value].op == Op::Select);
    let uses = LazyCell::new(|| graph.use_counts());
    let mobility = LazyCell::new(|| mobilities(graph, leaves, &rule));
    let (mut shared, mut cosines) = (Table::new(), Vec::new());
    let mut legal = graph.rebuild_where(&live, |new, old, args, map| {
        for &value in new.values_from(ranges.len()) {
            ranges.insert(value, range_of(new, value, &ranges, |op| leaves.range(op)));
        }
        let Node { op, origin, precise, .. } = graph[old];
        let mut rewriter = Rewriter {
            graph: new,
            ranges: &ranges,
            shared: &shared,
            is_fixed: &|| rule.is_fixed(old),
            is_sole_reader: &|index| {
                let operand = graph.args(old)[index];
                uses[operand] == 1 && graph.scaled(operand).is_none_or(|(inner, _)| uses[inner] == 1)
            },
            cosines: &mut cosines,
            origin,
        };
        let cheaper = match (op, args) {
            _ if precise => None,
            // Written out, its lanes share `1 - t`. An fx10 weight has that for free, and selection knows it.
            (Op::Mix, &[a, b, t]) if !matches!(rewriter.graph[t].op, Op::Texel(_) | Op::Destination(_)) => {
                (!rule.is_open(old)).then(|| new.weighted(a, b, t, origin))
            }
            (Op::Select, &[condition, then, otherwise]) => {
                rewriter.select(condition, [then, otherwise]).or_else(|| {
                    let gated =
                        Gated::of(graph, old, &uses).filter(|it| mobility[it.product] == Mobility::Fixed)?;
                    Some(gated.build(new, map, condition, origin))
                })
            }
            _ => rewriter.cheaper(op, args),
        };
        let value = cheaper.unwrap_or_else(|| new.add(op, args, origin));
        if has_selects && sides[old] == Side::Shared {
            shared.insert(value, ());
        }
        Some(value)
    });
    split_discards(&mut legal, leaves);
    legal
}

/// A kill for each side of an `||` spares the slot that would join them, unless one side guards the other.
fn split_discards(graph: &mut Graph, leaves: &Leaves) {
    const MOST_KILLS: usize = 8;
    let mut index = 0;
    let mut kills = 1;
    let mut rule = None;
    while let Some(&output) = graph.outputs.get(index).filter(|_| kills < MOST_KILLS) {
        let mut is_defined = || {
            !rule
                .get_or_insert_with(|| Rule::new(graph, |op| leaves.range(op)))
                .may_be_undefined(output.value)
        };
        match graph.operands_of(Op::Or, output.value).filter(|_| output.sink == Sink::Discard && is_defined())
        {
            Some((a, b)) => {
                graph.outputs[index].value = a;
                graph.outputs.push(Output { value: b, ..output });
                kills += 1;
            }
            None => index += 1,
        }
    }
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    ranges: &'a Table<Range>,
    /// The values that more than one side of a select reads.
    shared: &'a Table<()>,
    /// Whether the value allows only exact rewrites.
    is_fixed: &'a dyn Fn() -> bool,
    /// Whether nothing else reads the operand of that number, or what that is a multiple of.
    is_sole_reader: &'a dyn Fn(usize) -> bool,
    /// The cosines that are no dot products.
    cosines: &'a mut Vec<Value>,
    origin: Origin,
}

impl Rewriter<'_> {
    fn range(&self, value: Value) -> Range {
        self.ranges[value]
    }

    fn is_private(&self, value: Value) -> bool {
        !self.shared.contains_key(value)
    }

    fn cheaper(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let origin = self.origin;
        if let Some(test) = self.of_sign(op, args) {
            return Some(test);
        }
        match (op, args) {
            (Op::Sat, &[a]) if self.range(a).is_within(0.0, 1.0) => Some(a),
            (Op::Abs, &[a]) if self.range(a).low >= 0.0 => Some(a),
            (Op::Floor, &[a]) => self.floor(a),
            (Op::Fract, &[a]) if self.range(a).low.floor() == self.range(a).high.floor() => {
                self.floor(a).map(|floor| self.graph.sub(a, floor, origin))
            }
            (Op::Rcp, &[a]) if matches!(self.graph[a].op, Op::Exp2 | Op::Mul) => self.inverse_power(a),
            (Op::Rcp | Op::Log2, &[a]) => {
                let inner = self.graph[a].op;
                let undone = match (op, inner) {
                    (Op::Rcp, Op::Sqrt) => Some(Op::Rsq),
                    (Op::Rcp, Op::Rsq) => Some(Op::Sqrt),
                    (Op::Rcp, Op::Rcp) | (Op::Log2, Op::Exp2) => None,
                    _ => return None,
                };
                // The reciprocal of a root only drops a rounding.
                let is_allowed = inner == Op::Sqrt || !(self.is_fixed)();
                let x = Some(self.graph.args(a)[0]).filter(|_| is_allowed && !self.graph[a].precise)?;
                Some(undone.map_or(x, |op| self.graph.unary(op, x, origin)))
            }
            (Op::Sqrt, &[a]) => {
                let (x, _) =
                    self.graph.operands_of(Op::Mul, a).filter(|(x, y)| x == y && !self.graph[a].precise)?;
                Some(self.graph.unary(Op::Abs, x, origin))
            }
            (Op::Dot, _) => Some(self.reflected_dot(args).unwrap_or_else(|| self.dot(args))),
            (Op::Min | Op::Max, &[a, b]) => self.extreme(op, a, b).or_else(|| self.extreme(op, b, a)),
            (Op::Add, &[a, b]) => self.remainder(a, b).or_else(|| self.remainder(b, a)).or_else(|| {
                let line = Line::of(self.graph, op, args).filter(|_| !(self.is_fixed)())?;
                Some(line.build(self.graph, origin))
            }),
            (Op::Eq | Op::Ne, &[a, b]) if a == b => Some(self.graph.boolean(op == Op::Eq)),
            (Op::Lt | Op::Le | Op::Eq | Op::Ne, &[a, b]) => match self.range(a).compare(op, self.range(b)) {
                Some(holds) => Some(self.graph.boolean(holds)),
                None => self.without_root(op, args).or_else(|| self.without_clamp(op, args)),
            },
            (Op::And | Op::Or, &[a, b]) => self.paired(op, a, b),
            (Op::Mul, &[a, b]) if self.graph[a].boolean && self.graph[b].boolean => {
                Some(self.graph.binary(Op::And, a, b, origin))
            }
            (Op::Mul, &[a, b]) => {
                self.unit_texel(a, b).or_else(|| self.unit_texel(b, a)).or_else(|| self.cubic(a, b))
            }
            _ => None,
        }
    }

    /// `t * t * (k + m * t)`, as in a smoothstep, in the order that takes two slots.
    fn cubic(&mut self, square: Value, line: Value) -> Option<Value> {
        let graph = &*self.graph;
        let (t, _) = graph.operands_of(Op::Mul, square).filter(|(a, b)| a == b && !graph[square].precise)?;
        let (a, b) = graph.operands_of(Op::Add, line)?;
        let (slope, _) = graph.beside_const(a, b)?;
        let (x, _) = graph.scaled(graph.operand_of(Op::Neg, slope).unwrap_or(slope))?;
        (x == t && self.range(t).is_within(-1.0, 1.0) && (self.is_sole_reader)(0) && !(self.is_fixed)())
            .then_some(())?;
        let inner = self.graph.binary(Op::Mul, t, line, self.origin);
        Some(self.graph.binary(Op::Mul, t, inner, self.origin))
    }

    /// The reciprocal of a power, or of a modest multiple of one, as the power of the negative.
    fn inverse_power(&mut self, divisor: Value) -> Option<Value> {
        let (graph, origin) = (&mut *self.graph, self.origin);
        let (power, k) = graph.scaled(divisor).unwrap_or((divisor, 1.0));
        let exponent =
            graph.operand_of(Op::Exp2, power).filter(|_| !graph[power].precise && !graph[divisor].precise)?;
        (may_gather(k, 2) && !(self.is_fixed)() && (self.is_sole_reader)(0)).then_some(())?;
        let negated = graph.unary(Op::Neg, exponent, origin);
        let inverse = graph.unary(Op::Exp2, negated, graph[power].origin);
        Some(graph.with_const(Op::Mul, inverse, 1.0 / k, origin))
    }

    /// The floor of `x` without the special function, where it has two values at most.
    fn floor(&mut self, x: Value) -> Option<Value> {
        let Range { low, high, whole } = self.range(x);
        let (low, high) = (low.floor(), high.floor());
        if whole {
            return Some(x);
        }
        let step = (high - low <= 1.0).then(|| self.graph.constant(high))?;
        let reached = if low == high {
            self.graph.boolean(false)
        } else {
            self.graph.binary(Op::Le, step, x, self.origin)
        };
        Some(self.graph.with_const(Op::Add, reached, low, self.origin))
    }

    /// A bound that cannot bind is dropped, and one side of the free clamp serves where the other cannot bind.
    fn extreme(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (range, other) = (self.range(a), self.range(b));
        if (op == Op::Min && range.high <= other.low) || (op == Op::Max && range.low >= other.high) {
            return Some(a);
        }
        let clamps = match (op, self.graph.as_const(b)?) {
            (Op::Min, 1.0) => range.low >= 0.0,
            (Op::Max, 0.0) => range.high <= 1.0 || (self.is_cosine(a) && !(self.is_fixed)()),
            _ => false,
        };
        clamps.then(|| self.graph.unary(Op::Sat, a, self.origin))
    }

    /// `x - floor(x)`, and `x - y * floor(x / y)` for a power of two, as a fraction.
    fn remainder(&mut self, x: Value, subtracted: Value) -> Option<Value> {
        let (graph, origin) = (&mut *self.graph, self.origin);
        let whole = graph.operand_of(Op::Neg, subtracted)?;
        if graph.operand_of(Op::Floor, whole) == Some(x) {
            return Some(graph.unary(Op::Fract, x, origin));
        }
        let (floor, divisor) = graph.scaled(whole)?;
        let quotient = graph.operand_of(Op::Floor, floor)?;
        (is_power_of_two(divisor) && graph.scaled(quotient)? == (x, 1.0 / divisor)).then_some(())?;
        let fraction = graph.unary(Op::Fract, quotient, origin);
        Some(graph.with_const(Op::Mul, fraction, divisor, origin))
    }
}
