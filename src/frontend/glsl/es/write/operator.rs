//! The instructions for operators.

use spirv::Op;

use super::{Id, Ids, Writer};
use crate::frontend::glsl::es::tree::{Binary, Unary};
use crate::frontend::glsl::es::types::{Numeric, Scalar, Type};

/// The instruction for an operator on each component.
fn instruction(operator: Binary, scalar: Scalar) -> Op {
    let of = |float, int, uint| match scalar {
        Scalar::Float => float,
        Scalar::Int => int,
        _ => uint,
    };
    match operator {
        Binary::Sequence => unreachable!("a comma is no instruction"),
        Binary::Or => Op::LogicalOr,
        Binary::And => Op::LogicalAnd,
        Binary::Equal if scalar == Scalar::Bool => Op::LogicalEqual,
        Binary::Xor | Binary::NotEqual if scalar == Scalar::Bool => Op::LogicalNotEqual,
        Binary::BitOr => Op::BitwiseOr,
        Binary::Xor | Binary::BitXor => Op::BitwiseXor,
        Binary::BitAnd => Op::BitwiseAnd,
        Binary::Equal => of(Op::FOrdEqual, Op::IEqual, Op::IEqual),
        Binary::NotEqual => of(Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual),
        Binary::Less => of(Op::FOrdLessThan, Op::SLessThan, Op::ULessThan),
        Binary::Greater => of(Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan),
        Binary::LessEqual => of(Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual),
        Binary::GreaterEqual => of(Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual),
        Binary::ShiftLeft => Op::ShiftLeftLogical,
        Binary::ShiftRight if scalar == Scalar::Int => Op::ShiftRightArithmetic,
        Binary::ShiftRight => Op::ShiftRightLogical,
        Binary::Add => of(Op::FAdd, Op::IAdd, Op::IAdd),
        Binary::Subtract => of(Op::FSub, Op::ISub, Op::ISub),
        Binary::Multiply => of(Op::FMul, Op::IMul, Op::IMul),
        Binary::Divide => of(Op::FDiv, Op::SDiv, Op::UDiv),
        Binary::Remainder => of(Op::FMod, Op::SMod, Op::UMod),
    }
}

impl Writer<'_> {
    /// The matrix whose columns `column` makes from their indices.
    fn by_columns(&mut self, ty: Numeric, mut column: impl FnMut(&mut Self, u32) -> Id) -> Id {
        let columns: Ids = (0..ty.columns).map(|index| column(self, index.into())).collect();
        self.emit(Op::CompositeConstruct, ty, &columns)
    }

    pub(super) fn unary(&mut self, operator: Unary, ty: Numeric, value: Id) -> Id {
        let op = match operator {
            Unary::Plus => return value,
            Unary::Negate if ty.is_matrix() => {
                return self.by_columns(ty, |it, index| {
                    let column = it.extract(value, ty.column().into(), index);
                    it.emit(Op::FNegate, ty.column(), &[column])
                });
            }
            Unary::Negate if ty.scalar == Scalar::Float => Op::FNegate,
            Unary::Negate => Op::SNegate,
            Unary::Not => Op::LogicalNot,
            Unary::Complement => Op::Not,
        };
        self.emit(op, ty, &[value])
    }

    /// An operator on two scalars or vectors of the shape of `operands`.
    pub(super) fn each(&mut self, operator: Binary, operands: Numeric, result: Numeric, x: Id, y: Id) -> Id {
        self.emit(instruction(operator, operands.scalar), result, &[x, y])
    }

    /// An operator on each component. A scalar stands for all.
    pub(super) fn componentwise(
        &mut self,
        operator: Binary,
        operands: [(Id, Numeric); 2],
        result: Numeric,
    ) -> Id {
        let [x, y] = operands.map(|(value, ty)| self.splat(value, ty, result.rows));
        if !result.is_matrix() {
            return self.each(operator, operands[0].1, result, x, y);
        }
        self.by_columns(result, |it, index| {
            let [x, y] = [(x, operands[0].1), (y, operands[1].1)].map(|(value, ty)| {
                if ty.is_matrix() { it.extract(value, ty.column().into(), index) } else { value }
            });
            it.each(operator, result, result.column(), x, y)
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        (x, left): (Id, Type),
        (y, right): (Id, Type),
        ty: Type,
    ) -> Id {
        let is_comparison = matches!(operator, Binary::Equal | Binary::NotEqual);
        let (Some(a), Some(b), Some(result), false) =
            (left.numeric(), right.numeric(), ty.numeric(), is_comparison)
        else {
            return self.compare(operator, left, x, y);
        };
        let by_scalar = if result.is_matrix() { Op::MatrixTimesScalar } else { Op::VectorTimesScalar };
        let (op, operands) = match (a.is_matrix(), b.is_matrix()) {
            _ if operator != Binary::Multiply || a.scalar != Scalar::Float || a == b && !a.is_matrix() => {
                return self.componentwise(operator, [(x, a), (y, b)], result);
            }
            _ if b.is_scalar() => (by_scalar, [x, y]),
            _ if a.is_scalar() => (by_scalar, [y, x]),
            (true, true) => (Op::MatrixTimesMatrix, [x, y]),
            (true, false) => (Op::MatrixTimesVector, [x, y]),
            (false, _) => (Op::VectorTimesMatrix, [x, y]),
        };
        self.emit(op, ty, &operands)
    }

    /// `==` or `!=` on whole values.
    fn compare(&mut self, operator: Binary, ty: Type, x: Id, y: Id) -> Id {
        let (on_vector, on_parts) =
            if operator == Binary::Equal { (Op::All, Op::LogicalAnd) } else { (Op::Any, Op::LogicalOr) };
        if let Some(vector) = ty.numeric().filter(|it| !it.is_matrix()) {
            let each = self.each(operator, vector, vector.of(Scalar::Bool), x, y);
            return if vector.is_scalar() { each } else { self.emit(on_vector, Type::BOOL, &[each]) };
        }
        let mut all = None;
        for (index, part) in (0..).zip(Self::parts(self.tree, ty)) {
            if self.is_full() {
                break;
            }
            let [x, y] = [x, y].map(|whole| self.extract(whole, part, index));
            let one = self.compare(operator, part, x, y);
            all = Some(all.map_or(one, |all| self.emit(on_parts, Type::BOOL, &[all, one])));
        }
        all.unwrap_or(x)
    }
}
