//! Scalars and vectors with arithmetic operators.
//!
//! An operation emits its lanes one after another, with the operands in the same order in each, which lets the
//! vertex back end put them together again. A scalar operand stands for every lane.

use super::divide;
use super::math::Math;
use crate::ir::range::Range;
use crate::ir::{Op, Value};

pub(super) const MAX_LANES: usize = 4;

/// One to four values.
#[derive(Clone, Copy)]
pub(super) struct Expr<'a> {
    pub math: &'a Math,
    lanes: [Value; MAX_LANES],
    len: usize,
}

/// An expression or a number.
pub(super) trait Operand<'a>: Copy {
    fn lift(self, math: &'a Math) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn lift(self, _: &'a Math) -> Expr<'a> {
        self
    }
}

impl<'a> Operand<'a> for f32 {
    fn lift(self, math: &'a Math) -> Expr<'a> {
        math.number(self)
    }
}

macro_rules! unary {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(self) -> Self {
            self.apply(Op::$op)
        }
    )*};
}

impl<'a> Expr<'a> {
    /// `len` is 1 to 4.
    pub fn from_fn(math: &'a Math, len: usize, mut lane: impl FnMut(usize) -> Value) -> Self {
        let mut lanes = [lane(0); MAX_LANES];
        (1..len).for_each(|index| lanes[index] = lane(index));
        Expr { math, lanes, len }
    }

    /// `None` unless there are one to four values.
    pub fn new(math: &'a Math, values: &[Value]) -> Option<Self> {
        (1..=MAX_LANES)
            .contains(&values.len())
            .then(|| Expr::from_fn(math, values.len(), |lane| values[lane]))
    }

    pub fn values(&self) -> &[Value] {
        &self.lanes[..self.len]
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// The value of the first lane.
    pub fn value(self) -> Value {
        self.lanes[0]
    }

    /// The value of a lane. Past the end it is the first, which spreads a scalar.
    pub fn get(self, lane: usize) -> Value {
        self.lanes[lane]
    }

    pub fn lane(self, lane: usize) -> Self {
        self.math.expr(self.lanes[lane])
    }

    pub fn swizzle(self, lanes: &[usize]) -> Self {
        Expr::from_fn(self.math, lanes.len(), |index| self.lanes[lanes[index]])
    }

    /// Applies a function to each lane on its own, for lowerings that depend on what is constant.
    pub fn each(self, lower: impl Fn(Self) -> Self) -> Self {
        Expr::from_fn(self.math, self.len, |lane| lower(self.lane(lane)).value())
    }

    pub fn each_with(self, other: Self, lower: impl Fn(Self, Self) -> Self) -> Self {
        Expr::from_fn(self.math, self.len.max(other.len), |lane| {
            lower(self.lane(lane), other.lane(lane)).value()
        })
    }

    /// The number in the first lane, if it is a constant.
    pub fn as_const(self) -> Option<f32> {
        self.math.as_const(self.value())
    }

    pub fn is_const(self) -> bool {
        self.values().iter().all(|&value| self.math.as_const(value).is_some())
    }

    /// What is known of the first lane.
    pub fn bounds(self) -> Range {
        self.math.bounds(self.value())
    }

    pub fn apply(self, op: Op) -> Self {
        Expr::from_fn(self.math, self.len, |lane| self.math.emit(op, &[self.lanes[lane]]))
    }

    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        let other = other.lift(self.math);
        let lane = |lane: usize| self.math.emit(op, &[self.lanes[lane], other.lanes[lane]]);
        Expr::from_fn(self.math, self.len.max(other.len), lane)
    }

    pub fn ternary(self, op: Op, b: impl Operand<'a>, c: impl Operand<'a>) -> Self {
        let (b, c) = (b.lift(self.math), c.lift(self.math));
        let lane = |lane: usize| self.math.emit(op, &[self.lanes[lane], b.lanes[lane], c.lanes[lane]]);
        Expr::from_fn(self.math, self.len.max(b.len).max(c.len), lane)
    }

    unary!(abs Abs, sat Sat, floor Floor, fract Fract, rcp Rcp, rsq Rsq, sqrt Sqrt);
    unary!(log2 Log2, exp2 Exp2, sin Sin, cos Cos);

    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Max, other)
    }

    pub fn lt(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Lt, other)
    }

    pub fn le(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Le, other)
    }

    pub fn gt(self, other: impl Operand<'a>) -> Self {
        other.lift(self.math).lt(self)
    }

    pub fn ge(self, other: impl Operand<'a>) -> Self {
        other.lift(self.math).le(self)
    }

    pub fn equals(self, other: impl Operand<'a>) -> Self {
        self.binary(Op::Eq, other)
    }

    /// `then` where this condition holds.
    pub fn select(self, then: impl Operand<'a>, otherwise: impl Operand<'a>) -> Self {
        self.ternary(Op::Select, then, otherwise)
    }

    /// A comparison that is decided where the bounds allow, so that a loop up to `min(n, 8)` ends.
    pub fn compare(self, op: Op, other: impl Operand<'a>) -> Self {
        self.each_with(other.lift(self.math), |a, b| {
            let is_open = !(a.is_const() && b.is_const());
            let decided = is_open.then(|| a.bounds().compare(op, b.bounds())).flatten();
            decided.map_or_else(|| a.binary(op, b), |holds| a.math.number(f32::from(u8::from(holds))))
        })
    }

    /// The lanes, combined from the left.
    pub fn reduce(self, op: Op) -> Self {
        (1..self.len).fold(self.lane(0), |all, lane| all.binary(op, self.lane(lane)))
    }

    pub fn dot(self, other: Self) -> Self {
        let pairs: [_; MAX_LANES] = std::array::from_fn(|lane| [self.lanes[lane], other.lanes[lane]]);
        self.math.expr(self.math.emit(Op::Dot, pairs[..self.len].as_flattened()))
    }

    /// -1, 0 or 1.
    pub fn sign(self) -> Self {
        self.gt(0.0) - self.lt(0.0)
    }

    /// Rounds towards zero.
    pub fn trunc(self) -> Self {
        if self.values().iter().all(|&value| self.math.bounds(value).whole) {
            return self;
        }
        let result = divide::floor(self.size()).with_sign_of(self);
        for lane in 0..self.len {
            let Range { low, high, .. } = self.lane(lane).bounds();
            self.math.assume(result.get(lane), Range::whole(low.trunc(), high.trunc()));
        }
        result
    }

    /// The magnitude, which costs nothing where the bounds show the sign.
    pub fn size(self) -> Self {
        self.each(|x| if x.bounds().is_natural() { x } else { x.abs() })
    }

    /// This magnitude, negated where `other` is negative.
    pub fn with_sign_of(self, other: Self) -> Self {
        other.compare(Op::Lt, 0.0).select(-self, self)
    }
}

macro_rules! operators {
    ($($trait:ident $name:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<'a, T: Operand<'a>> std::ops::$trait<T> for Expr<'a> {
            type Output = Expr<'a>;

            fn $name(self, other: T) -> Expr<'a> {
                let ($a, $b) = (self, other.lift(self.math));
                $body
            }
        }

        impl<'a> std::ops::$trait<Expr<'a>> for f32 {
            type Output = Expr<'a>;

            fn $name(self, other: Expr<'a>) -> Expr<'a> {
                std::ops::$trait::$name(other.math.number(self), other)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.binary(Op::Add, b);
    Sub sub |a, b| a.binary(Op::Add, b.apply(Op::Neg));
    Mul mul |a, b| a.binary(Op::Mul, b);
    Div div |a, b| divide(a, b);
    BitAnd bitand |a, b| a.binary(Op::And, b);
    BitOr bitor |a, b| a.binary(Op::Or, b);
}

fn divide<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let inverse = b.rcp();
    // A quotient of constants is rounded once, so that 3.0 / 3.0 is 1.
    Expr::from_fn(a.math, a.len.max(b.len), |lane| match (a.lane(lane).as_const(), b.lane(lane).as_const()) {
        (Some(a_number), Some(b_number)) => a.math.constant(a_number / b_number),
        _ => a.math.emit(Op::Mul, &[a.get(lane), inverse.get(lane)]),
    })
}

impl<'a> std::ops::Neg for Expr<'a> {
    type Output = Expr<'a>;

    fn neg(self) -> Expr<'a> {
        self.apply(Op::Neg)
    }
}

impl<'a> std::ops::Not for Expr<'a> {
    type Output = Expr<'a>;

    fn not(self) -> Expr<'a> {
        self.apply(Op::Not)
    }
}
