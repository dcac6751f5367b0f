//! Rules for selects. Most move the select inwards, where the lanes of a vector can share it.

use super::Rewriter;
use crate::ir::{Graph, Op, Table, Value};
use crate::model::source::Origin;

/// What a select picks when its condition holds, and when it does not.
type Sides = [Value; 2];

/// `c ? x + k * s : x`, as where a light is added if it is on. It can be `x + k * (c ? s : 0)`, whose select the lanes share.
pub(super) struct Gated {
    /// `k * s`. It must stay in the fragment, where 0 times any `k` is 0.
    pub product: Value,
    /// Which side of the select has it.
    side: usize,
    x: Value,
    k: Value,
    s: Value,
}

impl Gated {
    pub fn of(graph: &Graph, select: Value, uses: &Table<u32>) -> Option<Gated> {
        let is_own = |value: Value| uses[value] == 1 && !graph[value].precise;
        let either_way =
            |op, value| graph.operands_of(op, value).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        (0..2).find_map(|side| {
            let (sum, x) = (graph.args(select)[1 + side], graph.args(select)[2 - side]);
            let (_, product) = either_way(Op::Add, sum).find(|&(a, b)| a == x && is_own(b) && is_own(sum))?;
            let is_given = |k: Value| graph.args(k).is_empty() || matches!(graph[k].op, Op::Texel(_));
            let (k, s) =
                either_way(Op::Mul, product).find(|&(k, s)| is_given(k) && uses[s] > 1 && !is_given(s))?;
            Some(Gated { product, side, x, k, s })
        })
    }

    /// In the graph `new`, which has the value `map[old]` for each earlier one.
    pub fn build(self, new: &mut Graph, map: &Table<Value>, condition: Value, origin: Origin) -> Value {
        let mut sides = [new.constant(0.0); 2];
        sides[self.side] = map[self.s];
        let gated = new.select(condition, sides[0], sides[1], origin);
        let product = new.binary(Op::Mul, map[self.k], gated, origin);
        new.binary(Op::Add, map[self.x], product, origin)
    }
}

impl Rewriter<'_> {
    /// A cheaper equal of a select.
    pub(super) fn select(&mut self, condition: Value, sides: Sides) -> Option<Value> {
        if sides.iter().any(|&side| self.graph[side].precise) {
            return None;
        }
        self.chosen_extreme(condition, sides)
            .or_else(|| (0..2).find_map(|side| self.guarded(condition, sides, side)))
            .or_else(|| self.merged(condition, sides))
    }

    /// `a < b ? a : b` as a minimum, and `a < b ? b : a` as a maximum. Where the other side of a clamp stands in place of
    /// one of the two, it goes round the result.
    fn chosen_extreme(&mut self, condition: Value, sides: Sides) -> Option<Value> {
        let (a, b) = [Op::Lt, Op::Le].into_iter().find_map(|op| self.graph.operands_of(op, condition))?;
        if let Some((op, _)) = [(Op::Min, [a, b]), (Op::Max, [b, a])].into_iter().find(|rule| rule.1 == sides)
        {
            return self.cheaper(op, &sides).or_else(|| Some(self.graph.add(op, &sides, self.origin)));
        }
        let (op, inner, x, bound) =
            if sides[0] == b { (Op::Max, Op::Min, a, b) } else { (Op::Min, Op::Max, b, a) };
        let (p, q) = self.graph.operands_of(inner, sides[1]).filter(|_| sides[0] == bound)?;
        let (_, other) = [(p, q), (q, p)].into_iter().find(|&(clamped, _)| clamped == x)?;
        let (low, high) = if op == Op::Max { (bound, other) } else { (other, bound) };
        (self.range(low).high <= self.range(high).low)
            .then(|| self.graph.binary(op, sides[1], bound, self.origin))
    }

    /// With `x + k` or `x * k` on one side, and on the other what that gives for some constant `k`, picks `k`.
    fn guarded(&mut self, condition: Value, mut sides: Sides, side: usize) -> Option<Value> {
        let (op, other) = (self.graph[sides[side]].op, sides[1 - side]);
        let private = self.is_private(sides[side]);
        let &[a, b] = self.graph.args(sides[side]) else { return None };
        let (x, k, neutral) = [(a, b), (b, a)].into_iter().find_map(|(x, k)| match op {
            Op::Add if x == other && self.graph.args(k).is_empty() => Some((x, k, 0.0)),
            Op::Mul if x == other && private => Some((x, k, 1.0)),
            // A texel is finite, so its product with zero is zero in the vertex stage too.
            Op::Mul if self.graph.as_const(other) == Some(0.0) && private => {
                matches!((self.graph[x].op, self.graph[k].op), (Op::Texel(_), Op::Rcp)).then_some((x, k, 0.0))
            }
            _ => None,
        })?;
        (sides[side], sides[1 - side]) = (k, self.graph.constant(neutral));
        let k = self.graph.select(condition, sides[0], sides[1], self.origin);
        Some(self.graph.binary(op, x, k, self.origin))
    }
}
