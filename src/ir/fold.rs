//! The simplifications of [`Graph::add`].
//!
//! Each rule gives the same number as the operation that it replaces, and looks at most two levels down. A rule that
//! builds values builds them from operands of operands, so the rewriting ends. Those that drop an operand which could
//! be infinite or NaN, such as `x * 0`, leave precise values alone.

use smallvec::SmallVec;

use super::{Graph, Op, Value};
use crate::model::source::Origin;

impl Graph {
    /// A simpler value equal to `op` on one or more `args`, if there is one.
    pub(super) fn fold(&mut self, op: Op, args: &[Value], origin: Origin) -> Option<Value> {
        if args.iter().all(|&arg| matches!(self[arg].op, Op::Const(_) | Op::Undef)) && op != Op::Select {
            let numbers: SmallVec<[f32; 8]> =
                args.iter().map(|&arg| self.as_const(arg).unwrap_or(0.0)).collect();
            if let Some(number) = op.evaluate(&numbers) {
                return Some(self.constant(number));
            }
        }
        match (op, args) {
            (Op::Dot, _) if !self.precise => self.fold_dot(args, origin),
            (Op::Pick, [index, values @ ..]) => self.fold_pick(*index, values),
            (Op::Select, &[condition, then, otherwise]) => {
                self.fold_select(condition, then, otherwise, origin)
            }
            (Op::Mix, &[a, b, t]) if !self.precise => self.fold_mix(a, b, t, origin),
            (Op::After, &[_, value]) => self.args(value).is_empty().then_some(value),
            (_, &[a]) => self.fold_unary(op, a, origin),
            (_, &[a, b]) if op.is_commutative() => {
                self.fold_binary(op, a, b, origin).or_else(|| self.fold_binary(op, b, a, origin))
            }
            (Op::Lt | Op::Le, &[a, b]) if a == b && !self.precise => Some(self.boolean(op == Op::Le)),
            _ => None,
        }
    }

    /// The operand of `value`, if it is the unary operation `op`.
    #[inline]
    pub fn operand_of(&self, op: Op, value: Value) -> Option<Value> {
        self[value].op.is(op).then(|| self.args(value)[0])
    }

    /// The operands of `value`, if it is the binary operation `op`.
    #[inline]
    pub fn operands_of(&self, op: Op, value: Value) -> Option<(Value, Value)> {
        self[value].op.is(op).then(|| (self.args(value)[0], self.args(value)[1]))
    }

    /// The other factor of `value` and the number, if it is a product with a constant.
    pub fn scaled(&self, value: Value) -> Option<(Value, f32)> {
        let (a, b) = self.operands_of(Op::Mul, value)?;
        self.beside_const(a, b)
    }

    /// If one of two operands is a constant: the other, and the number.
    pub fn beside_const(&self, a: Value, b: Value) -> Option<(Value, f32)> {
        self.as_const(b).map(|k| (a, k)).or(self.as_const(a).map(|k| (b, k)))
    }

    /// The `x` of `value`, if it is `1 - x`.
    pub fn subtracted_from_one(&self, value: Value) -> Option<Value> {
        let (a, b) = self.operands_of(Op::Add, value)?;
        let (_, negated) = [(a, b), (b, a)].into_iter().find(|&(one, _)| self.as_const(one) == Some(1.0))?;
        self.operand_of(Op::Neg, negated)
    }

    /// Whether adding `value` is written as a subtraction.
    pub fn is_subtracted(&self, value: Value) -> bool {
        self[value].op == Op::Neg || self.as_const(value).is_some_and(|number| number < 0.0)
    }

    fn is_unit(&self, value: Value) -> bool {
        self[value].boolean
            || matches!(self[value].op, Op::Sat | Op::Fract | Op::Texel(_) | Op::Destination(_))
    }

    fn are_complements(&self, a: Value, b: Value) -> bool {
        self.operand_of(Op::Not, a) == Some(b) || self.operand_of(Op::Not, b) == Some(a)
    }

    fn fold_unary(&mut self, op: Op, a: Value, origin: Origin) -> Option<Value> {
        match (op, self[a].op) {
            (Op::Neg, Op::Neg) | (Op::Not, Op::Not) => Some(self.args(a)[0]),
            (Op::Abs | Op::Cos, Op::Neg | Op::Abs) => Some(self.unary(op, self.args(a)[0], origin)),
            (Op::Abs | Op::Sat, _) if self.is_unit(a) => Some(a),
            (Op::Floor, Op::Floor) | (Op::Fract, Op::Fract) => Some(a),
            (Op::Floor, _) if self[a].boolean => Some(a),
            (Op::Fract, Op::Floor) | (Op::Ddx | Op::Ddy, Op::Const(_) | Op::Undef | Op::Uniform(_)) => {
                Some(self.constant(0.0))
            }
            _ => None,
        }
    }

    /// The rules of the commutative operations, for one order of the operands.
    fn fold_binary(&mut self, op: Op, a: Value, b: Value, origin: Origin) -> Option<Value> {
        match (op, self.as_const(b)) {
            (Op::Add | Op::Or, Some(0.0)) | (Op::Mul | Op::And, Some(1.0)) => Some(a),
            (Op::And, Some(0.0)) | (Op::Or, Some(1.0)) => Some(b),
            (Op::Mul, Some(0.0)) if !self.precise => Some(b),
            (Op::Mul, Some(-1.0)) => Some(self.unary(Op::Neg, a, origin)),
            (Op::Add, _) if self.operand_of(Op::Neg, b) == Some(a) && !self.precise => {
                Some(self.constant(0.0))
            }
            (Op::Min | Op::Max | Op::And | Op::Or, _) if a == b => Some(a),
            // `x != x` is the usual test for NaN.
            (Op::Eq | Op::Ne, _) if a == b && self[a].boolean => Some(self.boolean(op == Op::Eq)),
            (Op::Eq | Op::Ne, Some(number)) if self[a].boolean => Some(match number {
                0.0 | 1.0 if (number == 1.0) == (op == Op::Eq) => a,
                0.0 | 1.0 => self.unary(Op::Not, a, origin),
                _ => self.boolean(op == Op::Ne),
            }),
            (Op::Min, Some(1.0)) => self.fold_clamp(a, Op::Max, 0.0, origin),
            (Op::Max, Some(0.0)) => self.fold_clamp(a, Op::Min, 1.0, origin),
            (Op::And | Op::Or, _) => self.fold_logic(op, a, b),
            _ => None,
        }
    }

    /// One side of a clamp to 0..1, on a value that may be `inner` with `bound`, the other side.
    fn fold_clamp(&mut self, value: Value, inner: Op, bound: f32, origin: Origin) -> Option<Value> {
        if self.is_unit(value) {
            return Some(value);
        }
        let (a, b) = self.operands_of(inner, value)?;
        let (clamped, _) =
            [(a, b), (b, a)].into_iter().find(|&(_, other)| self.as_const(other) == Some(bound))?;
        Some(self.unary(Op::Sat, clamped, origin))
    }

    /// The laws that bring the predicates of two paths back together where the paths meet.
    fn fold_logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let dual = if op == Op::And { Op::Or } else { Op::And };
        if self.are_complements(a, b) {
            return Some(self.boolean(op == Op::Or));
        }
        if let Some((x, y)) = self.operands_of(op, a) {
            if x == b || y == b {
                return Some(a);
            }
            if self.are_complements(x, b) || self.are_complements(y, b) {
                return Some(self.boolean(op == Op::Or));
            }
        }
        let (x, y) = self.operands_of(dual, a)?;
        if x == b || y == b {
            return Some(b);
        }
        let (u, v) = self.operands_of(dual, b)?;
        let pairings = [(x, y, u, v), (x, y, v, u), (y, x, u, v), (y, x, v, u)];
        pairings.into_iter().find(|&(p, c, q, d)| p == q && self.are_complements(c, d)).map(|(p, ..)| p)
    }

    fn fold_select(
        &mut self,
        condition: Value,
        then: Value,
        otherwise: Value,
        origin: Origin,
    ) -> Option<Value> {
        if let Some(number) = self.as_const(condition) {
            return Some(if number != 0.0 { then } else { otherwise });
        }
        if then == otherwise || self[then].op == Op::Undef || self[condition].op == Op::Undef {
            return Some(otherwise);
        }
        if self[otherwise].op == Op::Undef {
            return Some(then);
        }
        if let Some(opposite) = self.operand_of(Op::Not, condition) {
            return Some(self.select(opposite, otherwise, then, origin));
        }
        let side = |value: Value, side: usize| match (self[value].op, self.args(value)) {
            (Op::Select, args) if args[0] == condition => args[side],
            _ => value,
        };
        let sides = (side(then, 1), side(otherwise, 2));
        if sides != (then, otherwise) {
            return Some(self.select(condition, sides.0, sides.1, origin));
        }
        // A fragment program computes logic with products, through which a NaN on the side not taken would leak.
        if self.precise || !self[then].boolean || !self[otherwise].boolean {
            return None;
        }
        let (op, negated, other) = match (self.as_const(then), self.as_const(otherwise)) {
            (_, Some(0.0)) => (Op::And, false, then),
            (Some(1.0), _) => (Op::Or, false, otherwise),
            (Some(_), _) => (Op::And, true, otherwise),
            (_, Some(_)) => (Op::Or, true, then),
            _ if otherwise == condition => (Op::And, false, then),
            _ if then == condition => (Op::Or, false, otherwise),
            _ => return None,
        };
        let condition = if negated { self.unary(Op::Not, condition, origin) } else { condition };
        Some(self.binary(op, condition, other, origin))
    }

    fn fold_mix(&mut self, a: Value, b: Value, t: Value, origin: Origin) -> Option<Value> {
        if a == b {
            return Some(a);
        }
        if self[t].boolean {
            return Some(self.select(t, b, a, origin));
        }
        (self.as_const(a) == Some(0.0)).then(|| self.binary(Op::Mul, b, t, origin))
    }

    fn fold_pick(&mut self, index: Value, values: &[Value]) -> Option<Value> {
        if let Some(number) = self.as_const(index) {
            return values.get(number as usize).or(values.last()).copied();
        }
        let first = *values.first()?;
        (self[index].op == Op::Undef || values.iter().all(|&value| value == first)).then_some(first)
    }

    /// Drops the products with zero.
    fn fold_dot(&mut self, args: &[Value], origin: Origin) -> Option<Value> {
        let counts = |pair: &&[Value]| pair.iter().all(|&factor| self.as_const(factor) != Some(0.0));
        if args.len() > 2 && args.chunks_exact(2).all(|pair| counts(&pair)) {
            return None;
        }
        let kept: SmallVec<[Value; 8]> = args.chunks_exact(2).filter(counts).flatten().copied().collect();
        match kept[..] {
            [] => Some(self.constant(0.0)),
            [a, b] => Some(self.binary(Op::Mul, a, b, origin)),
            _ => (kept.len() < args.len()).then(|| self.add(Op::Dot, &kept, origin)),
        }
    }
}
