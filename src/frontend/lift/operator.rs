//! What each arithmetic, logical and comparing instruction computes from scalars and vectors.

use smallvec::SmallVec;
use spirv::Op as Spv;

use super::expr::Expr;
use super::{divide, integer, refusal};
use crate::ir::{Op, Value};
use crate::model::interface::Stage;

/// Whether [`unary`], [`binary`] or [`further`] knows the operation, or it is a bit cast or works on matrices.
pub(super) fn is_arithmetic(op: Spv) -> bool {
    let between = |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(op as u32));
    between(Spv::ConvertFToU, Spv::QuantizeToF16)
        || between(Spv::Bitcast, Spv::Dot)
        || between(Spv::Any, Spv::IsInf)
        || between(Spv::LogicalEqual, Spv::FwidthCoarse)
        || matches!(op, Spv::VectorExtractDynamic | Spv::VectorInsertDynamic | Spv::Transpose | Spv::FmaKHR)
}

pub(super) fn derivative(op: Op, x: Expr<'_>) -> Expr<'_> {
    if x.math.stage == Stage::Fragment {
        return x.apply(op);
    }
    x.each(|x| x.math.expr(x.math.refuse(&refusal::DERIVATIVE, x.values())))
}

pub(super) fn unary(op: Spv, x: Expr<'_>) -> Option<Expr<'_>> {
    Some(match op {
        Spv::FNegate => -x,
        Spv::SNegate => integer::negate(x),
        Spv::Not => integer::complement(x),
        Spv::LogicalNot => !x,
        Spv::Any => x.reduce(Op::Or),
        Spv::All => x.reduce(Op::And),
        // fp20 has no such numbers, and GLSL ES then lets the answer be no.
        Spv::IsNan | Spv::IsInf if x.math.stage == Stage::Fragment => x.each(|x| x.math.number(0.0)),
        Spv::IsNan => x.binary(Op::Ne, x),
        // An infinite constant is kept as the largest float.
        Spv::IsInf => x.abs().ge(f32::MAX),
        Spv::ConvertFToS => x.trunc(),
        Spv::ConvertFToU => integer::float_to_unsigned(x),
        Spv::ConvertSToF => integer::signed_to_float(x),
        Spv::ConvertUToF => integer::unsigned_to_float(x),
        Spv::FConvert | Spv::SConvert | Spv::UConvert => x,
        Spv::BitCount => integer::bit_count(x),
        Spv::BitReverse => integer::bit_reverse(x),
        Spv::DPdx | Spv::DPdxFine | Spv::DPdxCoarse => derivative(Op::Ddx, x),
        Spv::DPdy | Spv::DPdyFine | Spv::DPdyCoarse => derivative(Op::Ddy, x),
        Spv::Fwidth | Spv::FwidthFine | Spv::FwidthCoarse => {
            derivative(Op::Ddx, x).abs() + derivative(Op::Ddy, x).abs()
        }
        _ => return None,
    })
}

pub(super) fn binary<'a>(op: Spv, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    Some(match op {
        Spv::FAdd => a + b,
        Spv::FSub => a - b,
        Spv::FMul | Spv::VectorTimesScalar => a * b,
        Spv::FDiv => divide::quotient(a, b),
        Spv::FMod => divide::modulo(a, b),
        Spv::FRem => divide::remainder(a, b),
        Spv::Dot => a.dot(b),
        Spv::IAdd | Spv::ISub | Spv::IMul | Spv::SDiv | Spv::UDiv | Spv::SRem | Spv::SMod | Spv::UMod => {
            integer::binary(op, a, b)
        }
        Spv::ShiftLeftLogical | Spv::ShiftRightLogical | Spv::ShiftRightArithmetic => {
            integer::binary(op, a, b)
        }
        Spv::BitwiseAnd | Spv::BitwiseOr | Spv::BitwiseXor => integer::binary(op, a, b),
        Spv::LogicalAnd => a & b,
        Spv::LogicalOr => a | b,
        Spv::FOrdEqual | Spv::FUnordEqual | Spv::LogicalEqual => a.equals(b),
        Spv::FOrdNotEqual | Spv::FUnordNotEqual | Spv::LogicalNotEqual => a.binary(Op::Ne, b),
        Spv::FOrdLessThan | Spv::FUnordLessThan => a.compare(Op::Lt, b),
        Spv::FOrdGreaterThan | Spv::FUnordGreaterThan => b.compare(Op::Lt, a),
        Spv::FOrdLessThanEqual | Spv::FUnordLessThanEqual => a.compare(Op::Le, b),
        Spv::FOrdGreaterThanEqual | Spv::FUnordGreaterThanEqual => b.compare(Op::Le, a),
        Spv::IEqual => integer::compare(Op::Eq, a, b),
        Spv::INotEqual => integer::compare(Op::Ne, a, b),
        Spv::SLessThan => integer::compare(Op::Lt, a, b),
        Spv::SGreaterThan => integer::compare(Op::Lt, b, a),
        Spv::SLessThanEqual => integer::compare(Op::Le, a, b),
        Spv::SGreaterThanEqual => integer::compare(Op::Le, b, a),
        Spv::ULessThan | Spv::ULessThanEqual => integer::unsigned_less(a, b, op == Spv::ULessThanEqual),
        Spv::UGreaterThan | Spv::UGreaterThanEqual => {
            integer::unsigned_less(b, a, op == Spv::UGreaterThanEqual)
        }
        Spv::VectorExtractDynamic => {
            let args: SmallVec<[Value; 5]> = b.values()[..1].iter().chain(a.values()).copied().collect();
            a.math.expr(a.math.emit(Op::Pick, &args))
        }
        _ => return None,
    })
}

/// The operations with three or four operands.
pub(super) fn further<'a>(op: Spv, operands: &[Expr<'a>]) -> Option<Expr<'a>> {
    Some(match (op, operands) {
        (Spv::VectorInsertDynamic, &[vector, value, index]) => {
            let lanes = Expr::from_fn(vector.math, vector.len(), |lane| vector.math.constant(lane as f32));
            index.equals(lanes).select(value, vector)
        }
        (Spv::FmaKHR, &[a, b, c]) => a * b + c,
        (Spv::BitFieldSExtract | Spv::BitFieldUExtract, &[base, offset, count]) => {
            integer::extract_field(base, offset, count, op == Spv::BitFieldSExtract)
        }
        (Spv::BitFieldInsert, &[base, insert, offset, count]) => {
            integer::insert_field(base, insert, offset, count)
        }
        _ => return None,
    })
}
