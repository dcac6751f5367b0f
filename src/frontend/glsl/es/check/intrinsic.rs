//! The built-in functions, other than those of textures.
//!
//! A signature has a letter for each parameter, then `>` and a letter for the result:
//!
//! | Letters | Stand for |
//! |---|---|
//! | `f i u b` | `float`, `int`, `uint`, `bool` |
//! | `F I U B` | the same or vectors of them, all of one size |
//! | `V J W C` | vectors of them, all of one size |
//! | `2 3`, `v` | `vec2`, `vec3`; any `vec` |
//! | `M`, `Q` | matrices of one shape; a square one |
//! | `T`, `O` | the transposed matrix; the outer product |

use spirv::{GlslStd450Op as Std, Op};

use super::{Checker, fold};
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::token::Token;
use crate::frontend::glsl::es::tree::Intrinsic::{Core, Each, Extended, Select};
use crate::frontend::glsl::es::tree::{Arguments, Binary, ExprId, ExprKind, Intrinsic};
use crate::frontend::glsl::es::types::{Numeric, Scalar, Type};
use crate::model::interface::Stage;

/// A name, what it does, and its signatures.
type Row = (&'static str, Intrinsic, &'static str);

/// The one that writes to an argument.
pub(super) const MODF: Intrinsic = Extended(Std::Modf);

const ES_100: &[Row] = &[
    ("dot", Core(Op::Dot), "FF>f"),
    ("mix", Extended(Std::FMix), "FFF>F FFf>F"),
    ("min", Extended(Std::FMin), "FF>F Ff>F"),
    ("max", Extended(Std::FMax), "FF>F Ff>F"),
    ("clamp", Extended(Std::FClamp), "FFF>F Fff>F"),
    ("radians", Extended(Std::Radians), "F>F"),
    ("degrees", Extended(Std::Degrees), "F>F"),
    ("sin", Extended(Std::Sin), "F>F"),
    ("cos", Extended(Std::Cos), "F>F"),
    ("tan", Extended(Std::Tan), "F>F"),
    ("asin", Extended(Std::Asin), "F>F"),
    ("acos", Extended(Std::Acos), "F>F"),
    ("atan", Extended(Std::Atan), "F>F"),
    ("atan", Extended(Std::Atan2), "FF>F"),
    ("pow", Extended(Std::Pow), "FF>F"),
    ("exp", Extended(Std::Exp), "F>F"),
    ("log", Extended(Std::Log), "F>F"),
    ("exp2", Extended(Std::Exp2), "F>F"),
    ("log2", Extended(Std::Log2), "F>F"),
    ("sqrt", Extended(Std::Sqrt), "F>F"),
    ("inversesqrt", Extended(Std::InverseSqrt), "F>F"),
    ("abs", Extended(Std::FAbs), "F>F"),
    ("sign", Extended(Std::FSign), "F>F"),
    ("floor", Extended(Std::Floor), "F>F"),
    ("ceil", Extended(Std::Ceil), "F>F"),
    ("fract", Extended(Std::Fract), "F>F"),
    ("mod", Core(Op::FMod), "FF>F Ff>F"),
    ("step", Extended(Std::Step), "FF>F fF>F"),
    ("smoothstep", Extended(Std::SmoothStep), "FFF>F ffF>F"),
    ("length", Extended(Std::Length), "F>f"),
    ("distance", Extended(Std::Distance), "FF>f"),
    ("cross", Extended(Std::Cross), "33>3"),
    ("normalize", Extended(Std::Normalize), "F>F"),
    ("faceforward", Extended(Std::FaceForward), "FFF>F"),
    ("reflect", Extended(Std::Reflect), "FF>F"),
    ("refract", Extended(Std::Refract), "FFf>F"),
    ("matrixCompMult", Each(Binary::Multiply), "MM>M"),
    ("lessThan", Each(Binary::Less), "VV>C JJ>C WW>C"),
    ("lessThanEqual", Each(Binary::LessEqual), "VV>C JJ>C WW>C"),
    ("greaterThan", Each(Binary::Greater), "VV>C JJ>C WW>C"),
    ("greaterThanEqual", Each(Binary::GreaterEqual), "VV>C JJ>C WW>C"),
    ("equal", Each(Binary::Equal), "VV>C JJ>C WW>C CC>C"),
    ("notEqual", Each(Binary::NotEqual), "VV>C JJ>C WW>C CC>C"),
    ("any", Core(Op::Any), "C>b"),
    ("all", Core(Op::All), "C>b"),
    ("not", Core(Op::LogicalNot), "C>C"),
];

/// For fragment shaders; in ES 1.00 they are an extension.
const DERIVATIVES: &[Row] =
    &[("dFdx", Core(Op::DPdx), "F>F"), ("dFdy", Core(Op::DPdy), "F>F"), ("fwidth", Core(Op::Fwidth), "F>F")];

const ES_300: &[Row] = &[
    ("sinh", Extended(Std::Sinh), "F>F"),
    ("cosh", Extended(Std::Cosh), "F>F"),
    ("tanh", Extended(Std::Tanh), "F>F"),
    ("asinh", Extended(Std::Asinh), "F>F"),
    ("acosh", Extended(Std::Acosh), "F>F"),
    ("atanh", Extended(Std::Atanh), "F>F"),
    ("abs", Extended(Std::SAbs), "I>I"),
    ("sign", Extended(Std::SSign), "I>I"),
    ("trunc", Extended(Std::Trunc), "F>F"),
    ("round", Extended(Std::Round), "F>F"),
    ("roundEven", Extended(Std::RoundEven), "F>F"),
    ("modf", MODF, "FF>F"),
    ("min", Extended(Std::SMin), "II>I Ii>I"),
    ("min", Extended(Std::UMin), "UU>U Uu>U"),
    ("max", Extended(Std::SMax), "II>I Ii>I"),
    ("max", Extended(Std::UMax), "UU>U Uu>U"),
    ("clamp", Extended(Std::SClamp), "III>I Iii>I"),
    ("clamp", Extended(Std::UClamp), "UUU>U Uuu>U"),
    ("mix", Select, "FFB>F"),
    ("isnan", Core(Op::IsNan), "F>B"),
    ("isinf", Core(Op::IsInf), "F>B"),
    ("floatBitsToInt", Core(Op::Bitcast), "F>I"),
    ("floatBitsToUint", Core(Op::Bitcast), "F>U"),
    ("intBitsToFloat", Core(Op::Bitcast), "I>F"),
    ("uintBitsToFloat", Core(Op::Bitcast), "U>F"),
    ("packSnorm2x16", Extended(Std::PackSnorm2x16), "2>u"),
    ("packUnorm2x16", Extended(Std::PackUnorm2x16), "2>u"),
    ("packHalf2x16", Extended(Std::PackHalf2x16), "2>u"),
    ("unpackSnorm2x16", Extended(Std::UnpackSnorm2x16), "u>2"),
    ("unpackUnorm2x16", Extended(Std::UnpackUnorm2x16), "u>2"),
    ("unpackHalf2x16", Extended(Std::UnpackHalf2x16), "u>2"),
    ("outerProduct", Core(Op::OuterProduct), "vv>O"),
    ("transpose", Core(Op::Transpose), "M>T"),
    ("determinant", Extended(Std::Determinant), "Q>f"),
    ("inverse", Extended(Std::MatrixInverse), "Q>Q"),
];

fn scalar_of(letter: u8) -> Scalar {
    match letter {
        b'i' | b'I' | b'J' => Scalar::Int,
        b'u' | b'U' | b'W' => Scalar::Uint,
        b'b' | b'B' | b'C' => Scalar::Bool,
        _ => Scalar::Float,
    }
}

/// The result, if arguments of these types fit the signature.
fn result_of(signature: &str, types: &[Type]) -> Option<Numeric> {
    let [parameters @ .., _, result] = signature.as_bytes() else { return None };
    if parameters.len() != types.len() {
        return None;
    }
    // The first generic argument gives the others their shape.
    let shape = parameters
        .iter()
        .position(u8::is_ascii_uppercase)
        .map_or(types[0], |first| types[first])
        .numeric()?;
    let meant = |letter: u8| {
        let scalar = scalar_of(letter);
        match letter {
            b'f' | b'i' | b'u' | b'b' => Some(Numeric::vector(scalar, 1)),
            b'2' | b'3' => Some(Numeric::vector(scalar, letter - b'0')),
            b'M' => shape.is_matrix().then_some(shape),
            b'Q' => (shape.is_matrix() && shape.rows == shape.columns).then_some(shape),
            b'T' => Some(Numeric { rows: shape.columns, columns: shape.rows, scalar }),
            b'O' => Some(Numeric { columns: types[1].numeric()?.rows, ..shape }),
            b'V' | b'J' | b'W' | b'C' if shape.is_scalar() => None,
            _ => Some(Numeric::vector(scalar, shape.rows)),
        }
    };
    let fits = |(&letter, ty): (&u8, &Type)| match (letter, ty.numeric()) {
        (b'v', Some(given)) => !given.is_scalar() && given == Numeric::vector(Scalar::Float, given.rows),
        (_, given) => given.is_some() && given == meant(letter),
    };
    parameters.iter().zip(types).all(fits).then(|| meant(*result))?
}

/// A signature as the specification would write its parameters.
fn spell(name: &str, signature: &str) -> String {
    let word = |letter: u8| match letter {
        b'f' | b'i' | b'u' | b'b' => scalar_of(letter).name(),
        b'F' => "genType",
        b'I' => "genIType",
        b'U' => "genUType",
        b'B' => "genBType",
        b'J' => "ivec",
        b'W' => "uvec",
        b'C' => "bvec",
        b'2' => "vec2",
        b'3' => "vec3",
        b'M' | b'Q' => "mat",
        _ => "vec",
    };
    format!(
        "{name}({})",
        signature.bytes().take_while(|&letter| letter != b'>').map(word).collect::<Vec<_>>().join(", ")
    )
}

impl Checker<'_> {
    /// Each overload of a name in this version and stage, with the extensions of which it needs one.
    fn overloads<'n>(
        &self,
        name: &'n str,
    ) -> impl Iterator<Item = (Intrinsic, &'static str, Extensions)> + use<'n> {
        let is_old = self.is_es_100();
        let derivatives = if self.stage == Stage::Fragment { DERIVATIVES } else { &[] };
        let tables = [
            (ES_100, Extensions::NONE),
            (derivatives, if is_old { Extensions::DERIVATIVES } else { Extensions::NONE }),
            (if is_old { &[] } else { ES_300 }, Extensions::NONE),
        ];
        tables.into_iter().flat_map(move |(table, needed)| {
            let rows = table.iter().filter(move |row| row.0 == name);
            rows.flat_map(move |row| row.2.split(' ').map(move |signature| (row.1, signature, needed)))
        })
    }

    /// The overloads of a name, for a message.
    pub(super) fn intrinsic_forms(&self, name: Token) -> Vec<String> {
        let text = &self.names[name.name];
        let shown = self.overloads(text).filter(|overload| !(self.is_es_100() && overload.1.contains('W')));
        shown.map(|overload| spell(text, overload.1)).collect()
    }

    /// What a call with these types would do, its result, and the extensions of which it needs one.
    pub(super) fn find_intrinsic(
        &self,
        name: Token,
        types: &[Type],
    ) -> Option<(Intrinsic, Numeric, Extensions)> {
        self.overloads(&self.names[name.name]).find_map(|(intrinsic, signature, needed)| {
            Some((intrinsic, result_of(signature, types)?, needed))
        })
    }

    pub(super) fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Numeric,
        arguments: Arguments,
        name: Token,
    ) -> ExprId {
        if intrinsic == MODF {
            self.check_writable(arguments[1]);
        }
        let value = |&argument: &ExprId| Some((self.ty(argument).numeric()?, self.tree.constant(argument)?));
        let values: Option<Vec<_>> = arguments.iter().map(value).collect();
        let folded = values.and_then(|values| fold::intrinsic(intrinsic, &values, result));
        self.folded_or(folded, ExprKind::Intrinsic(intrinsic, arguments), result.into(), name.at)
    }
}
