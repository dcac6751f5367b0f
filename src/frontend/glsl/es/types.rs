//! The types of the language.

use super::source::Span;
use super::token::{Name, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Float,
    Int,
    Uint,
    Bool,
}

impl Scalar {
    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::Int | Scalar::Uint)
    }

    pub fn name(self) -> &'static str {
        ["float", "int", "uint", "bool"][self as usize]
    }

    /// What the names of its vectors and samplers start with.
    fn prefix(self) -> &'static str {
        ["", "i", "u", "b"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precision {
    Low,
    Medium,
    High,
}

/// A scalar, a vector, which is one column, or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Numeric {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

impl Numeric {
    pub const fn vector(scalar: Scalar, rows: u8) -> Self {
        Numeric { scalar, rows, columns: 1 }
    }

    pub fn size(self) -> usize {
        usize::from(self.rows * self.columns)
    }

    pub fn is_scalar(self) -> bool {
        self.rows == 1
    }

    pub fn is_matrix(self) -> bool {
        self.columns > 1
    }

    pub fn column(self) -> Self {
        Numeric { columns: 1, ..self }
    }

    pub fn component(self) -> Self {
        Numeric::vector(self.scalar, 1)
    }

    /// The same shape of another scalar.
    pub fn of(self, scalar: Scalar) -> Self {
        Numeric { scalar, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Dim {
    Flat,
    Volume,
    Cube,
    /// Layers of flat images.
    Array,
    /// An EGL image, which is sampled as a flat one.
    External,
}

impl Dim {
    /// The coordinates within one layer.
    pub fn axes(self) -> u8 {
        if matches!(self, Dim::Volume | Dim::Cube) { 3 } else { 2 }
    }

    /// The coordinates, with the layer.
    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self == Dim::Array)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Sampler {
    pub dim: Dim,
    pub scalar: Scalar,
    pub is_shadow: bool,
}

/// A type that is no array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    /// The type of what has had an error. No further error is given about it.
    Error,
    Void,
    Numeric(Numeric),
    Sampler(Sampler),
    /// An index into [`Structs`].
    Struct(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Type {
    pub base: Base,
    /// The number of elements, or 0 if it is no array. There are no arrays of arrays.
    pub length: u32,
}

impl From<Base> for Type {
    fn from(base: Base) -> Type {
        Type { base, length: 0 }
    }
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Type {
        Base::Numeric(numeric).into()
    }
}

impl Type {
    pub const ERROR: Type = Type { base: Base::Error, length: 0 };
    pub const VOID: Type = Type { base: Base::Void, length: 0 };
    pub const FLOAT: Type = Type::vector(Scalar::Float, 1);
    pub const INT: Type = Type::vector(Scalar::Int, 1);
    pub const UINT: Type = Type::vector(Scalar::Uint, 1);
    pub const BOOL: Type = Type::vector(Scalar::Bool, 1);
    pub const VEC4: Type = Type::vector(Scalar::Float, 4);
    /// The length of an array that takes its own from an initializer or from arguments.
    pub const OPEN: u32 = u32::MAX;

    pub const fn vector(scalar: Scalar, rows: u8) -> Type {
        Type { base: Base::Numeric(Numeric::vector(scalar, rows)), length: 0 }
    }

    pub fn is_error(self) -> bool {
        self.base == Base::Error
    }

    pub fn is_array(self) -> bool {
        self.length > 0
    }

    pub fn element(self) -> Type {
        self.base.into()
    }

    pub fn numeric(self) -> Option<Numeric> {
        match self {
            Type { base: Base::Numeric(numeric), length: 0 } => Some(numeric),
            _ => None,
        }
    }

    /// What `[]` gives, and the number of them.
    pub fn indexed(self) -> Option<(Type, u32)> {
        match self.numeric() {
            _ if self.is_array() => Some((self.element(), self.length)),
            Some(matrix) if matrix.is_matrix() => Some((matrix.column().into(), matrix.columns.into())),
            Some(vector) if !vector.is_scalar() => Some((vector.component().into(), vector.rows.into())),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub name: Name,
    pub ty: Type,
    pub precision: Option<Precision>,
    /// Whether the matrices in this member of a uniform block are stored by rows.
    pub is_row_major: bool,
    pub at: Span,
}

/// A struct or the type of a uniform block.
pub(super) struct Struct {
    pub name: Name,
    pub members: Vec<Member>,
    pub is_block: bool,
    pub at: Span,
    facts: Facts,
}

/// What a type holds, at any depth.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// A sampler counts as one.
    pub scalars: u32,
    /// The locations that it takes as an input or output, and as a uniform.
    pub vectors: u32,
    pub uniform_locations: u32,
    /// The levels of structs.
    pub depth: u32,
    pub has_array: bool,
    pub has_sampler: bool,
    pub has_bool: bool,
    pub has_integer: bool,
}

#[derive(Default)]
pub(super) struct Structs(Vec<Struct>);

impl std::ops::Index<u32> for Structs {
    type Output = Struct;

    fn index(&self, index: u32) -> &Struct {
        &self.0[index as usize]
    }
}

impl Structs {
    pub fn add(&mut self, name: Name, members: Vec<Member>, is_block: bool, at: Span) -> Base {
        let facts =
            members.iter().map(|member| self.facts(member.ty)).fold(Facts::default(), |all, one| Facts {
                scalars: all.scalars.saturating_add(one.scalars),
                vectors: all.vectors.saturating_add(one.vectors),
                uniform_locations: all.uniform_locations.saturating_add(one.uniform_locations),
                depth: all.depth.max(one.depth + 1),
                has_array: all.has_array || one.has_array,
                has_sampler: all.has_sampler || one.has_sampler,
                has_bool: all.has_bool || one.has_bool,
                has_integer: all.has_integer || one.has_integer,
            });
        self.0.push(Struct { name, members, is_block, at, facts });
        Base::Struct(self.0.len() as u32 - 1)
    }

    pub fn facts(&self, ty: Type) -> Facts {
        let one = Facts { scalars: 1, vectors: 1, uniform_locations: 1, ..Facts::default() };
        let element = match ty.base {
            Base::Error | Base::Void => one,
            Base::Sampler(_) => Facts { has_sampler: true, ..one },
            Base::Struct(index) => self[index].facts,
            Base::Numeric(numeric) => Facts {
                scalars: numeric.size() as u32,
                vectors: numeric.columns.into(),
                has_bool: numeric.scalar == Scalar::Bool,
                has_integer: numeric.scalar.is_integer(),
                ..one
            },
        };
        let count = ty.length.max(1);
        Facts {
            scalars: element.scalars.saturating_mul(count),
            vectors: element.vectors.saturating_mul(count),
            uniform_locations: element.uniform_locations.saturating_mul(count),
            has_array: element.has_array || ty.is_array(),
            ..element
        }
    }

    /// The members of a struct that is no array, or none.
    pub fn members(&self, ty: Type) -> &[Member] {
        match ty {
            Type { base: Base::Struct(index), length: 0 } => &self[index].members,
            _ => &[],
        }
    }

    /// A type as a shader writes it.
    pub fn spell(&self, ty: Type, names: &Names) -> String {
        let base = match ty.base {
            Base::Error => "?".into(),
            Base::Void => "void".into(),
            Base::Numeric(Numeric { scalar, rows: 1, .. }) => scalar.name().into(),
            Base::Numeric(Numeric { scalar, rows, columns: 1 }) => format!("{}vec{rows}", scalar.prefix()),
            Base::Numeric(Numeric { rows, columns, .. }) if rows == columns => format!("mat{rows}"),
            Base::Numeric(Numeric { rows, columns, .. }) => format!("mat{columns}x{rows}"),
            Base::Sampler(Sampler { dim, scalar, is_shadow }) => {
                let dim = ["2D", "3D", "Cube", "2DArray", "ExternalOES"][dim as usize];
                format!("{}sampler{dim}{}", scalar.prefix(), if is_shadow { "Shadow" } else { "" })
            }
            Base::Struct(index) if self[index].name == Name::NONE => "struct".into(),
            Base::Struct(index) => names[self[index].name].into(),
        };
        match ty.length {
            0 => base,
            Type::OPEN => format!("{base}[]"),
            length => format!("{base}[{length}]"),
        }
    }
}
