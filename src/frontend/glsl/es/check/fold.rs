//! Computes constant expressions. Each operation is done in 64 bits and rounded to 32, alike on every machine.
//!
//! The operands have passed the rules of types.

use smallvec::SmallVec;
use spirv::{GlslStd450Op as Std, Op};

use crate::frontend::glsl::es::tree::{Binary, Intrinsic, Unary};
use crate::frontend::glsl::es::types::{Base, Numeric, Scalar, Structs, Type};

pub(super) type Scalars = SmallVec<[u32; 16]>;
type Constant<'a> = (Type, &'a [u32]);

fn number(bits: u32, scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Float => f32::from_bits(bits).into(),
        Scalar::Int => bits.cast_signed().into(),
        Scalar::Uint | Scalar::Bool => bits.into(),
    }
}

fn bits(number: f64, scalar: Scalar) -> u32 {
    match scalar {
        // Machines differ in the NaN that they make.
        Scalar::Float if number.is_nan() => 0x7fc0_0000,
        Scalar::Float => (number as f32).to_bits(),
        Scalar::Int | Scalar::Uint => number as i64 as u32,
        Scalar::Bool => (number != 0.0).into(),
    }
}

pub(super) fn convert(value: u32, from: Scalar, to: Scalar) -> u32 {
    bits(number(value, from), to)
}

pub(super) fn unary(operator: Unary, scalar: Scalar, value: &[u32]) -> Scalars {
    let each = |&x: &u32| match operator {
        Unary::Plus => x,
        Unary::Negate => bits(-number(x, scalar), scalar),
        Unary::Not => x ^ 1,
        Unary::Complement => !x,
    };
    value.iter().map(each).collect()
}

fn scalar_binary(operator: Binary, scalar: Scalar, x: u32, y: u32) -> u32 {
    let (a, b) = (number(x, scalar), number(y, scalar));
    match (operator, scalar) {
        (Binary::Equal, _) => (a == b).into(),
        (Binary::NotEqual, _) => (a != b).into(),
        (Binary::Less, _) => (a < b).into(),
        (Binary::Greater, _) => (a > b).into(),
        (Binary::LessEqual, _) => (a <= b).into(),
        (Binary::GreaterEqual, _) => (a >= b).into(),
        (Binary::Add, Scalar::Float) => bits(a + b, scalar),
        (Binary::Subtract, Scalar::Float) => bits(a - b, scalar),
        (Binary::Multiply, Scalar::Float) => bits(a * b, scalar),
        (Binary::Divide, Scalar::Float) => bits(a / b, scalar),
        (Binary::Divide, Scalar::Uint) => x.checked_div(y).unwrap_or(x),
        (Binary::Remainder, Scalar::Uint) => x.checked_rem(y).unwrap_or(0),
        (Binary::ShiftRight, Scalar::Uint) => x.wrapping_shr(y),
        _ => operator.on_integers(x.cast_signed(), y.cast_signed()).cast_unsigned(),
    }
}

/// The operator on each pair of components; a scalar stands for all.
fn each_pair(operator: Binary, scalar: Scalar, x: &[u32], y: &[u32]) -> Scalars {
    (0..x.len().max(y.len()))
        .map(|lane| scalar_binary(operator, scalar, x[lane % x.len()], y[lane % y.len()]))
        .collect()
}

fn is_equal(ty: Type, x: &[u32], y: &[u32], structs: &Structs) -> bool {
    match ty.base {
        Base::Numeric(Numeric { scalar, .. }) => {
            x.iter().zip(y).all(|(&x, &y)| number(x, scalar) == number(y, scalar))
        }
        _ => {
            let members = (0..ty.length.max(1)).flat_map(|_| structs.members(ty.element()));
            let mut end = 0;
            members.into_iter().all(|member| {
                let part = end..end + structs.facts(member.ty).scalars as usize;
                end = part.end;
                is_equal(member.ty, &x[part.clone()], &y[part], structs)
            })
        }
    }
}

pub(super) fn binary(
    operator: Binary,
    (left, x): Constant,
    (right, y): Constant,
    structs: &Structs,
) -> Scalars {
    let is_comparison = matches!(operator, Binary::Equal | Binary::NotEqual);
    let Some((a, b)) = left.numeric().zip(right.numeric()).filter(|_| !is_comparison) else {
        return Scalars::from_slice(&[(is_equal(left, x, y, structs) == (operator == Binary::Equal)).into()]);
    };
    if operator != Binary::Multiply || a.is_scalar() || b.is_scalar() || !a.is_matrix() && !b.is_matrix() {
        return each_pair(operator, a.scalar, x, y);
    }
    // A vector on the left is one row.
    let (rows, inner) = (if a.is_matrix() { usize::from(a.rows) } else { 1 }, usize::from(b.rows));
    let entry = |index: usize| {
        let (column, row) = (index / rows, index % rows);
        let term = |k: usize| {
            number(x[k * rows + row], Scalar::Float) * number(y[column * inner + k], Scalar::Float)
        };
        bits((0..inner).map(term).sum(), Scalar::Float)
    };
    (0..rows * usize::from(b.columns)).map(entry).collect()
}

pub(super) fn construct(ty: Type, arguments: &[Constant]) -> Scalars {
    let Some(wanted) = ty.numeric() else {
        return arguments.iter().flat_map(|argument| argument.1).copied().collect();
    };
    let mut given = Scalars::new();
    for (ty, value) in arguments {
        let from = ty.numeric().map_or(wanted.scalar, |numeric| numeric.scalar);
        given.extend(value.iter().map(|&bits| convert(bits, from, wanted.scalar)));
    }
    let source = arguments[0].0.numeric().filter(|it| it.is_matrix() && wanted.is_matrix());
    let entry = |index: usize| {
        let (column, row) = (index as u8 / wanted.rows, index as u8 % wanted.rows);
        match source {
            Some(source) if column < source.columns && row < source.rows => {
                given[usize::from(column * source.rows + row)]
            }
            Some(_) => convert((column == row).into(), Scalar::Bool, Scalar::Float),
            None if given.len() > 1 => given[index],
            None if wanted.is_matrix() && column != row => 0,
            None => given[0],
        }
    };
    (0..wanted.size()).map(entry).collect()
}

/// A function of up to three numbers that works on each component alone.
fn componentwise(intrinsic: Intrinsic, [x, y, z]: [f64; 3]) -> Option<f64> {
    let function = match intrinsic {
        Intrinsic::Extended(function) => function,
        Intrinsic::Select => return Some(if z == 0.0 { x } else { y }),
        Intrinsic::Core(Op::FMod) => return Some(x - y * libm::floor(x / y)),
        Intrinsic::Core(Op::LogicalNot) => return Some(1.0 - x),
        Intrinsic::Core(Op::IsNan) => return Some(x.is_nan().into()),
        Intrinsic::Core(Op::IsInf) => return Some(x.is_infinite().into()),
        Intrinsic::Core(Op::DPdx | Op::DPdy | Op::Fwidth) => return Some(0.0),
        _ => return None,
    };
    Some(match function {
        Std::Radians => x.to_radians(),
        Std::Degrees => x.to_degrees(),
        Std::Sin => libm::sin(x),
        Std::Cos => libm::cos(x),
        Std::Tan => libm::tan(x),
        Std::Asin => libm::asin(x),
        Std::Acos => libm::acos(x),
        Std::Atan => libm::atan(x),
        Std::Atan2 => libm::atan2(x, y),
        Std::Sinh => libm::sinh(x),
        Std::Cosh => libm::cosh(x),
        Std::Tanh => libm::tanh(x),
        Std::Asinh => libm::asinh(x),
        Std::Acosh => libm::acosh(x),
        Std::Atanh => libm::atanh(x),
        Std::Pow => libm::pow(x, y),
        Std::Exp => libm::exp(x),
        Std::Log => libm::log(x),
        Std::Exp2 => libm::exp2(x),
        Std::Log2 => libm::log2(x),
        Std::Sqrt => x.sqrt(),
        Std::InverseSqrt => x.sqrt().recip(),
        Std::FAbs | Std::SAbs => x.abs(),
        Std::FSign | Std::SSign => f64::from(x > 0.0) - f64::from(x < 0.0),
        Std::Floor => x.floor(),
        Std::Ceil => x.ceil(),
        Std::Trunc => x.trunc(),
        Std::Round | Std::RoundEven => x.round_ties_even(),
        Std::Fract => x - x.floor(),
        Std::FMin | Std::SMin | Std::UMin => libm::fmin(x, y),
        Std::FMax | Std::SMax | Std::UMax => libm::fmax(x, y),
        Std::FClamp | Std::SClamp | Std::UClamp => libm::fmin(libm::fmax(x, y), z),
        Std::FMix => x * (1.0 - z) + y * z,
        Std::Step => (y >= x).into(),
        Std::SmoothStep => {
            let t = ((z - x) / (y - x)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        _ => return None,
    })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The signed determinant of a square matrix without one column and one row.
fn cofactor(matrix: &[f64], column: usize, row: usize) -> f64 {
    let side = matrix.len().isqrt();
    let kept = (0..matrix.len()).filter(|index| index / side != column && index % side != row);
    let minor = determinant(&kept.map(|index| matrix[index]).collect::<Vec<_>>());
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}

fn determinant(matrix: &[f64]) -> f64 {
    match matrix {
        [only] => *only,
        _ => (0..matrix.len().isqrt()).map(|row| matrix[row] * cofactor(matrix, 0, row)).sum(),
    }
}

/// Component `lane` of a function that looks at whole vectors or matrices.
fn geometric(intrinsic: Intrinsic, [a, b, c]: [&[f64]; 3], result: Numeric, lane: usize) -> Option<f64> {
    let (column, row) = (lane / usize::from(result.rows), lane % usize::from(result.rows));
    Some(match intrinsic {
        Intrinsic::Core(Op::Dot) => dot(a, b),
        Intrinsic::Core(Op::Any) => a.contains(&1.0).into(),
        Intrinsic::Core(Op::All) => (!a.contains(&0.0)).into(),
        Intrinsic::Core(Op::Transpose) => a[row * usize::from(result.columns) + column],
        Intrinsic::Core(Op::OuterProduct) => a[row] * b[column],
        Intrinsic::Extended(Std::Determinant) => determinant(a),
        Intrinsic::Extended(Std::MatrixInverse) => cofactor(a, row, column) / determinant(a),
        Intrinsic::Extended(Std::Length) => dot(a, a).sqrt(),
        Intrinsic::Extended(Std::Distance) => {
            a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
        }
        Intrinsic::Extended(Std::Normalize) => a[lane] / dot(a, a).sqrt(),
        Intrinsic::Extended(Std::Cross) => {
            a[(lane + 1) % 3] * b[(lane + 2) % 3] - a[(lane + 2) % 3] * b[(lane + 1) % 3]
        }
        Intrinsic::Extended(Std::FaceForward) if dot(c, b) < 0.0 => a[lane],
        Intrinsic::Extended(Std::FaceForward) => -a[lane],
        Intrinsic::Extended(Std::Reflect) => a[lane] - 2.0 * dot(a, b) * b[lane],
        Intrinsic::Extended(Std::Refract) => {
            let (cosine, ratio) = (dot(a, b), c[0]);
            let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            if k < 0.0 { 0.0 } else { ratio * a[lane] - (ratio * cosine + k.sqrt()) * b[lane] }
        }
        _ => return None,
    })
}

/// The value of a built-in function; `None` for `modf` and for packing and unpacking.
pub(super) fn intrinsic(
    intrinsic: Intrinsic,
    arguments: &[(Numeric, &[u32])],
    result: Numeric,
) -> Option<Scalars> {
    match (intrinsic, arguments) {
        (Intrinsic::Each(operator), [(ty, x), (_, y)]) => return Some(each_pair(operator, ty.scalar, x, y)),
        (Intrinsic::Core(Op::Bitcast), [(_, x)]) => return Some(Scalars::from_slice(x)),
        _ => {}
    }
    let numbers: [SmallVec<[f64; 4]>; 3] = std::array::from_fn(|index| match arguments.get(index) {
        Some((ty, value)) => value.iter().map(|&bits| number(bits, ty.scalar)).collect(),
        None => SmallVec::from_slice(&[0.0]),
    });
    let numbers = numbers.each_ref().map(|numbers| &numbers[..]);
    let lane = |lane: usize| {
        let value = componentwise(intrinsic, numbers.map(|all| all[lane % all.len()]));
        Some(bits(value.or_else(|| geometric(intrinsic, numbers, result, lane))?, result.scalar))
    };
    (0..result.size()).map(lane).collect()
}
