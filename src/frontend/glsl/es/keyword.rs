//! The words that each version of the language keeps for itself.

use super::Version;
use super::extension::Extensions;
use super::types::{Base, Dim, Numeric, Precision, Sampler, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Attribute,
    Break,
    Case,
    Centroid,
    Const,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    False,
    Flat,
    For,
    If,
    In,
    Inout,
    Invariant,
    Layout,
    Out,
    /// The word `precision`.
    DefaultPrecision,
    Precision(Precision),
    Return,
    Smooth,
    Struct,
    Switch,
    True,
    Type(Builtin),
    Uniform,
    Varying,
    While,
    Reserved,
}

/// A type that has a keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Builtin {
    Void,
    Numeric(Numeric),
    Sampler(Sampler),
}

impl From<Builtin> for Base {
    fn from(builtin: Builtin) -> Base {
        match builtin {
            Builtin::Void => Base::Void,
            Builtin::Numeric(numeric) => Base::Numeric(numeric),
            Builtin::Sampler(sampler) => Base::Sampler(sampler),
        }
    }
}

/// What a word is.
#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    pub keyword: Option<Keyword>,
    /// The type that it names instead under one of some extensions.
    pub extended: Option<(Extensions, Sampler)>,
}

impl Meaning {
    pub fn under(self, usable: Extensions) -> Option<Keyword> {
        match self.extended {
            Some((needed, sampler)) if usable.meets(needed) => Some(Keyword::Type(Builtin::Sampler(sampler))),
            _ => self.keyword,
        }
    }
}

pub(super) fn meaning(word: &str, version: Version) -> Meaning {
    let keyword =
        common(word).or_else(|| if version == Version::Es100 { es_100(word) } else { es_300(word) });
    let sampler = |dim, is_shadow| Sampler { dim, scalar: Scalar::Float, is_shadow };
    let extended = match (word, version) {
        ("samplerExternalOES", _) => Some((Extensions::EXTERNAL, sampler(Dim::External, false))),
        ("sampler2DArray", Version::Es100) => Some((Extensions::EXT_ARRAY, sampler(Dim::Array, false))),
        ("sampler2DArrayNV", Version::Es100) => Some((Extensions::NV_ARRAY, sampler(Dim::Array, false))),
        ("sampler2DShadow", Version::Es100) => Some((Extensions::SHADOW, sampler(Dim::Flat, true))),
        ("sampler3D", Version::Es100) => Some((Extensions::TEXTURE_3D, sampler(Dim::Volume, false))),
        _ => None,
    };
    Meaning { keyword, extended }
}

fn numeric(scalar: Scalar, columns: u8, rows: u8) -> Keyword {
    Keyword::Type(Builtin::Numeric(Numeric { scalar, rows, columns }))
}

fn common(word: &str) -> Option<Keyword> {
    use Keyword::*;
    Some(match word {
        "break" => Break,
        "const" => Const,
        "continue" => Continue,
        "discard" => Discard,
        "do" => Do,
        "else" => Else,
        "false" => False,
        // Reserved in ES 1.00, where the vendor's compiler takes it all the same.
        "flat" => Flat,
        "for" => For,
        "if" => If,
        "in" => In,
        "inout" => Inout,
        "invariant" => Invariant,
        "out" => Out,
        "precision" => DefaultPrecision,
        "lowp" => Precision(self::Precision::Low),
        "mediump" => Precision(self::Precision::Medium),
        "highp" => Precision(self::Precision::High),
        "return" => Return,
        "struct" => Struct,
        "true" => True,
        "uniform" => Uniform,
        "while" => While,
        "void" => Type(Builtin::Void),
        "float" => numeric(Scalar::Float, 1, 1),
        "int" => numeric(Scalar::Int, 1, 1),
        "bool" => numeric(Scalar::Bool, 1, 1),
        "sampler2D" | "samplerCube" => return sampler(word),
        "asm"
        | "class"
        | "union"
        | "enum"
        | "typedef"
        | "template"
        | "this"
        | "goto"
        | "inline"
        | "noinline"
        | "volatile"
        | "public"
        | "static"
        | "extern"
        | "external"
        | "interface"
        | "long"
        | "short"
        | "double"
        | "half"
        | "fixed"
        | "unsigned"
        | "superp"
        | "input"
        | "output"
        | "sampler1D"
        | "sampler1DShadow"
        | "sampler2DRect"
        | "sampler3DRect"
        | "sampler2DRectShadow"
        | "sizeof"
        | "cast"
        | "namespace"
        | "using" => Reserved,
        _ => match word.as_bytes() {
            [b'v', b'e', b'c', size @ b'2'..=b'4'] => numeric(Scalar::Float, 1, size - b'0'),
            [b'i', b'v', b'e', b'c', size @ b'2'..=b'4'] => numeric(Scalar::Int, 1, size - b'0'),
            [b'b', b'v', b'e', b'c', size @ b'2'..=b'4'] => numeric(Scalar::Bool, 1, size - b'0'),
            [b'h' | b'd' | b'f', b'v', b'e', b'c', b'2'..=b'4'] => Reserved,
            [b'm', b'a', b't', size @ b'2'..=b'4'] => numeric(Scalar::Float, size - b'0', size - b'0'),
            _ => return None,
        },
    })
}

fn es_100(word: &str) -> Option<Keyword> {
    match word {
        "attribute" => Some(Keyword::Attribute),
        "varying" => Some(Keyword::Varying),
        "packed" | "switch" | "default" | "sampler3D" | "sampler2DShadow" => Some(Keyword::Reserved),
        _ => None,
    }
}

fn es_300(word: &str) -> Option<Keyword> {
    use Keyword::*;
    Some(match word {
        "case" => Case,
        "centroid" => Centroid,
        "default" => Default,
        "layout" => Layout,
        "smooth" => Smooth,
        "switch" => Switch,
        "uint" => numeric(Scalar::Uint, 1, 1),
        "attribute" | "varying" | "coherent" | "restrict" | "readonly" | "writeonly" | "resource"
        | "atomic_uint" | "noperspective" | "patch" | "sample" | "subroutine" | "common" | "partition"
        | "active" | "filter" => Reserved,
        _ => match word.as_bytes() {
            [b'u', b'v', b'e', b'c', size @ b'2'..=b'4'] => numeric(Scalar::Uint, 1, size - b'0'),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
                numeric(Scalar::Float, columns - b'0', rows - b'0')
            }
            _ => return sampler(word),
        },
    })
}

/// The samplers of ES 3.00, and those samplers and images that it reserves.
fn sampler(word: &str) -> Option<Keyword> {
    let (scalar, rest) = match word.split_at_checked(1)? {
        ("i", rest) if !rest.starts_with("mage") => (Scalar::Int, rest),
        ("u", rest) => (Scalar::Uint, rest),
        _ => (Scalar::Float, word),
    };
    if let Some(shape) = rest.strip_prefix("image") {
        return matches!(shape, "1D" | "2D" | "3D" | "Cube" | "1DArray" | "2DArray" | "Buffer")
            .then_some(Keyword::Reserved);
    }
    let rest = rest.strip_prefix("sampler")?;
    let shadow = rest.strip_suffix("Shadow").filter(|&shape| scalar == Scalar::Float && shape != "3D");
    let dim = match shadow.unwrap_or(rest) {
        "2D" => Dim::Flat,
        "3D" => Dim::Volume,
        "Cube" => Dim::Cube,
        "2DArray" => Dim::Array,
        "1D" | "1DArray" | "2DRect" | "Buffer" | "2DMS" | "2DMSArray" => return Some(Keyword::Reserved),
        _ => return None,
    };
    Some(Keyword::Type(Builtin::Sampler(Sampler { dim, scalar, is_shadow: shadow.is_some() })))
}
