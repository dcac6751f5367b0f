//! Rules that make a condition ready sooner. All are exact.

use super::Rewriter;
use crate::ir::{Op, Value};
use crate::isa::number::{from_fp20, round_fp20, to_fp20};

/// A limit between this and its reciprocal has a square well inside fp20.
const LARGEST_ROOT: f32 = 16384.0;

/// The least fp20 whose rounded root is above `limit`, or with `or_equal` at least that.
fn least_with_root_above(limit: f32, or_equal: bool) -> f32 {
    let limit = round_fp20(limit);
    // A root has the same rounding for three neighbours at most.
    let mut near = (to_fp20(limit * limit) - 4..).map(from_fp20);
    let passes = |root: f32| root > limit || (or_equal && root == limit);
    near.find(|number| passes(round_fp20(number.sqrt()))).unwrap_or(limit * limit)
}

impl Rewriter<'_> {
    /// `length(v) < 0.5` and the like, without the root.
    pub(super) fn without_root(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let side =
            (0..2).find(|&side| self.graph[args[side]].op == Op::Sqrt && matches!(op, Op::Lt | Op::Le))?;
        let square = self.graph.args(args[side])[0];
        let limit = self.graph.as_const(args[side ^ 1])?;
        let is_plain = self.range(square).is_natural() && !self.graph[args[side]].precise;
        (is_plain && (1.0 / LARGEST_ROOT..=LARGEST_ROOT).contains(&limit) && (self.is_sole_reader)(side))
            .then_some(())?;
        let is_below = side == 0;
        let least = self.graph.constant(least_with_root_above(limit, (op == Op::Lt) == is_below));
        let (op, a, b) = if is_below { (Op::Lt, square, least) } else { (Op::Le, least, square) };
        Some(self.graph.binary(op, a, b, self.origin))
    }

    /// A comparison with a constant, without a clamp or a magnitude that cannot change its outcome.
    pub(super) fn without_clamp(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        let graph = &*self.graph;
        let (side, limit) =
            (0..2).find_map(|side| Some((side, round_fp20(graph.as_const(args[side ^ 1])?))))?;
        let inside = |&value: &Value| match (graph[value].op, graph.args(value)) {
            (Op::Min, &[a, cap]) if graph.as_const(cap).is_some_and(|cap| limit < round_fp20(cap)) => Some(a),
            (Op::Max, &[a, floor])
                if graph.as_const(floor).is_some_and(|floor| limit > round_fp20(floor)) =>
            {
                Some(a)
            }
            (Op::Abs, &[a]) if limit == 0.0 && matches!(op, Op::Eq | Op::Ne) => Some(a),
            _ => None,
        };
        let mut args = [args[0], args[1]];
        args[side] = std::iter::successors(Some(inside(&args[side])?), inside).last()?;
        Some(self.graph.add(op, &args, self.origin))
    }

    /// `a && b && c && d` as two pairs, which one packet can join.
    pub(super) fn paired(&mut self, op: Op, chain: Value, last: Value) -> Option<Value> {
        let (pair, third) = self.graph.operands_of(op, chain)?;
        let is_joined = |value: Value| self.graph[value].op == op;
        (is_joined(pair) && !is_joined(third) && !is_joined(last) && (self.is_sole_reader)(0))
            .then_some(())?;
        let second = self.graph.binary(op, third, last, self.origin);
        Some(self.graph.binary(op, pair, second, self.origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_parts_the_numbers_as_their_roots_do() {
        for limit in (to_fp20(0.25)..to_fp20(1.0)).step_by(7).map(from_fp20).chain([1.0, 2.0, LARGEST_ROOT]) {
            let root = |code: u32| round_fp20(from_fp20(code).sqrt());
            let [reaches, passes] =
                [true, false].map(|or_equal| to_fp20(least_with_root_above(limit, or_equal)));
            assert!(root(reaches - 1) < limit && root(reaches) >= limit, "{limit}");
            assert!(root(passes - 1) <= limit && root(passes) > limit, "{limit}");
        }
    }
}
