//! Shorthands for [`Graph::add`].

use super::{Graph, Op, Value};
use crate::model::source::Origin;

impl Graph {
    /// A constant. Infinities become the largest floats, and NaN and negative zero become 0.
    pub fn constant(&mut self, number: f32) -> Value {
        let number = if number.is_nan() || number == 0.0 { 0.0 } else { number.clamp(f32::MIN, f32::MAX) };
        self.intern(Op::Const(number.to_bits()), &[], Origin::NONE)
    }

    /// The constant 1 or 0.
    pub fn boolean(&mut self, holds: bool) -> Value {
        self.constant(f32::from(u8::from(holds)))
    }

    pub fn unary(&mut self, op: Op, a: Value, origin: Origin) -> Value {
        self.add(op, &[a], origin)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value, origin: Origin) -> Value {
        self.add(op, &[a, b], origin)
    }

    /// `op` on a value and a number.
    pub fn with_const(&mut self, op: Op, a: Value, number: f32, origin: Origin) -> Value {
        let b = self.constant(number);
        self.add(op, &[a, b], origin)
    }

    /// `a - b`.
    pub fn sub(&mut self, a: Value, b: Value, origin: Origin) -> Value {
        let negated = self.add(Op::Neg, &[b], origin);
        self.add(Op::Add, &[a, negated], origin)
    }

    /// `a * b + c`.
    pub fn mad(&mut self, a: Value, b: Value, c: Value, origin: Origin) -> Value {
        let product = self.add(Op::Mul, &[a, b], origin);
        self.add(Op::Add, &[product, c], origin)
    }

    /// `a * (1 - t) + b * t`.
    pub fn weighted(&mut self, a: Value, b: Value, t: Value, origin: Origin) -> Value {
        let one = self.constant(1.0);
        let rest = self.sub(one, t, origin);
        let first = self.binary(Op::Mul, a, rest, origin);
        self.mad(b, t, first, origin)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value, origin: Origin) -> Value {
        self.add(Op::Select, &[condition, then, otherwise], origin)
    }
}
