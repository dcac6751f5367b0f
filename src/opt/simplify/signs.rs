//! Rules for `sign(x)`, which shaders without branches use as a comparison. All are exact.

use super::Rewriter;
use crate::ir::{Op, Value};

impl Rewriter<'_> {
    /// The `x` of `value`, if it is `sign(x)`, and the test for `x > 0`.
    fn as_sign(&self, value: Value) -> Option<(Value, Value)> {
        let graph = &*self.graph;
        let (above, below) = graph.operands_of(Op::Add, value)?;
        let (zero, x) =
            graph.operands_of(Op::Lt, above).filter(|&(zero, _)| graph.as_const(zero) == Some(0.0))?;
        (graph.operands_of(Op::Lt, graph.operand_of(Op::Neg, below)?)? == (x, zero)).then_some((x, above))
    }

    /// A cheaper equal of an operation on a sign.
    pub(super) fn of_sign(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        matches!(op, Op::Sat | Op::Abs | Op::Max | Op::Mul).then_some(())?;
        let (index, (x, is_positive)) =
            (0..args.len()).find_map(|index| Some((index, self.as_sign(args[index])?)))?;
        match (op, args.get(index ^ 1)) {
            (Op::Sat, _) => Some(is_positive),
            (Op::Abs, _) => Some(self.graph.with_const(Op::Ne, x, 0.0, self.origin)),
            (Op::Max, Some(&other)) if self.graph.as_const(other) == Some(0.0) => Some(is_positive),
            (Op::Mul, Some(&other)) if other == x => Some(self.graph.unary(Op::Abs, x, self.origin)),
            _ => None,
        }
    }
}
