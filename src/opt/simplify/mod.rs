//! Rewrites a fragment graph into cheaper equals, by rules that know the ranges of values.
//!
//! Afterwards each `Discard` is a condition that one slot can test.

mod selects;
mod vectors;

use std::cell::LazyCell;

use super::rule::{Rule, is_power_of_two};
use crate::ir::range::{Range, range_of};
use crate::ir::{Graph, Leaves, Op, Output, Sink, Table, Value};
use crate::model::source::Origin;

/// A legal graph that computes the same as `graph`.
pub(crate) fn simplify(graph: &Graph, leaves: &Leaves) -> Graph {
    let mut ranges: Table<Range> = Table::with_capacity(graph.len());
    let live = graph.live();
    let uses = LazyCell::new(|| graph.use_counts());
    let rule = LazyCell::new(|| Rule::new(graph, |op| leaves.range(op)));
    let mut legal = graph.rebuild_where(&live, |new, old, args, _| {
        for &value in new.values_from(ranges.len()) {
            ranges.insert(value, range_of(new, value, &ranges, |op| leaves.range(op)));
        }
        let is_fixed = || rule.is_fixed(old);
        let mut rewriter =
            Rewriter { graph: new, ranges: &ranges, is_fixed: &is_fixed, origin: graph[old].origin };
        match graph[old].op {
            _ if graph[old].precise => None,
            // Written out, its lanes share `1 - t`. An fx10 weight has that for free, and selection knows it.
            Op::Mix
                if !rule.is_open(old)
                    && !matches!(rewriter.graph[args[2]].op, Op::Texel(_) | Op::Destination(_)) =>
            {
                Some(rewriter.graph.weighted(args[0], args[1], args[2], graph[old].origin))
            }
            Op::Select => {
                let is_private = |side: usize| uses[graph.args(old)[side]] == 1;
                rewriter.select(args[0], [args[1], args[2]], [is_private(1), is_private(2)])
            }
            op => rewriter.cheaper(op, args),
        }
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
    /// Whether the value allows only exact rewrites.
    is_fixed: &'a dyn Fn() -> bool,
    origin: Origin,
}

impl Rewriter<'_> {
    fn range(&self, value: Value) -> Range {
        self.ranges[value]
    }

    fn cheaper(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let origin = self.origin;
        match (op, args) {
            (Op::Sat, &[a]) if self.range(a).is_within(0.0, 1.0) => Some(a),
            (Op::Abs, &[a]) if self.range(a).low >= 0.0 => Some(a),
            (Op::Floor, &[a]) if self.range(a).whole => Some(a),
            (Op::Rcp, &[a]) => {
                let roots = [(Op::Sqrt, Op::Rsq), (Op::Rsq, Op::Sqrt)];
                let (x, op) =
                    roots.into_iter().find_map(|(inner, op)| Some((self.graph.operand_of(inner, a)?, op)))?;
                (!(self.is_fixed)()).then(|| self.graph.unary(op, x, origin))
            }
            (Op::Min | Op::Max, &[a, b]) => self.extreme(op, a, b).or_else(|| self.extreme(op, b, a)),
            (Op::Add, &[a, b]) => self.remainder(a, b).or_else(|| self.remainder(b, a)),
            (Op::Eq | Op::Ne, &[a, b]) if a == b => Some(self.graph.boolean(op == Op::Eq)),
            (Op::Lt | Op::Le | Op::Eq | Op::Ne, &[a, b]) => {
                self.range(a).compare(op, self.range(b)).map(|holds| self.graph.boolean(holds))
            }
            (Op::Mul, &[a, b]) => self.unit_texel(a, b).or_else(|| self.unit_texel(b, a)),
            _ => None,
        }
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
        let scaled = |graph: &Graph, value: Value| {
            let (a, b) = graph.operands_of(Op::Mul, value)?;
            graph.as_const(b).map(|k| (a, k)).or(graph.as_const(a).map(|k| (b, k)))
        };
        let (floor, divisor) = scaled(graph, whole)?;
        let quotient = graph.operand_of(Op::Floor, floor)?;
        (is_power_of_two(divisor) && scaled(graph, quotient)? == (x, 1.0 / divisor)).then_some(())?;
        let fraction = graph.unary(Op::Fract, quotient, origin);
        Some(graph.with_const(Op::Mul, fraction, divisor, origin))
    }
}
