//! A shader after checking: every name is resolved, every expression has a type, and constants are folded.
//!
//! The writer gets only a tree without errors. No expression in it is deeper than the limit on nesting, if a run of
//! operators such as `a + b + c` counts as one level, so what walks the tree follows such a run in a loop.

use std::ops::Range;

use slotmap::{SlotMap, new_key_type};
use smallvec::SmallVec;
use spirv::{BuiltIn, GlslStd450Op};

use super::source::Span;
use super::token::{Kind, Name, Punct};
use super::types::{Precision, Structs, Type};

new_key_type! {
    pub(super) struct ExprId;
    pub(super) struct VariableId;
    pub(super) struct FunctionId;
}

#[derive(Default)]
pub(super) struct Tree {
    pub structs: Structs,
    /// In the order of their declarations, since none is ever removed.
    pub variables: SlotMap<VariableId, Variable>,
    pub functions: SlotMap<FunctionId, Function>,
    pub expressions: SlotMap<ExprId, Expr>,
    /// The bits of the scalars of constants. A boolean is 0 or 1.
    pub scalars: Vec<u32>,
    /// The initializers of global variables that are not constant. They run before `main`.
    pub prologue: Vec<(VariableId, ExprId)>,
    /// `main`, then all the functions that it can reach.
    pub reached: Vec<FunctionId>,
}

impl Tree {
    /// The scalars of an expression that is a constant.
    pub fn constant(&self, expr: ExprId) -> Option<&[u32]> {
        match &self.expressions[expr].kind {
            ExprKind::Constant(range) => Some(&self.scalars[range.start as usize..range.end as usize]),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Local,
    Parameter(Direction),
    Global,
    Uniform,
    Block,
    Input,
    Output,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub name: Name,
    pub ty: Type,
    pub storage: Storage,
    pub at: Span,
    pub precision: Option<Precision>,
    pub is_const: bool,
    pub is_flat: bool,
    pub is_centroid: bool,
    pub is_invariant: bool,
    /// Whether the language declares it, and not the shader.
    pub is_predeclared: bool,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    /// The constant that a global variable starts as.
    pub initial: Option<ExprId>,
    /// The render target whose pixel it starts as. An array takes one for each element.
    pub loaded_target: Option<u32>,
    /// The first place that names it, and the number of them.
    pub first_use: Option<Span>,
    pub uses: u32,
    /// How many of those have a constant index, and one more than the highest such index.
    pub indexed_uses: u32,
    pub reach: u32,
}

impl Variable {
    pub fn new(name: Name, ty: Type, storage: Storage, at: Span) -> Self {
        Variable {
            name,
            ty,
            storage,
            at,
            precision: None,
            is_const: false,
            is_flat: false,
            is_centroid: false,
            is_invariant: false,
            is_predeclared: false,
            built_in: None,
            location: None,
            initial: None,
            loaded_target: None,
            first_use: None,
            uses: 0,
            indexed_uses: 0,
            reach: 0,
        }
    }
}

pub(super) struct Function {
    pub name: Name,
    pub result: Type,
    pub parameters: Vec<VariableId>,
    /// Its definition, or else its first declaration.
    pub at: Span,
    pub body: Option<Body>,
    pub calls: Vec<(FunctionId, Span)>,
}

pub(super) struct Body {
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: Span,
}

pub(super) enum Statement {
    Expression(Span, ExprId),
    Declare(VariableId, Option<ExprId>),
    Block(Span, Vec<Statement>),
    /// An `if`, each `else if` after it, and the last `else`.
    If(Vec<Arm>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Switch(Span, ExprId, Vec<Case>),
    Break(Span),
    Continue(Span),
    Discard(Span),
    Return(Span, Option<ExprId>),
}

pub(super) struct Arm {
    pub at: Span,
    pub condition: ExprId,
    pub body: Statement,
}

pub(super) struct Loop {
    pub at: Span,
    /// With the variable that it initializes, if it declares one.
    pub condition: Option<(ExprId, Option<VariableId>)>,
    pub step: Option<ExprId>,
    pub body: Statement,
    /// False for `do`.
    pub tests_first: bool,
}

/// Statements with the labels before them. `None` is `default`.
pub(super) struct Case {
    pub labels: Vec<Option<u32>>,
    pub body: Vec<Statement>,
}

pub(super) type Arguments = SmallVec<[ExprId; 4]>;

pub(super) struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Its operator, or else its first token.
    pub at: Span,
    pub depth: u16,
    /// Whether it can be evaluated where the source skips it: it changes nothing, and no index in it can be too large.
    pub is_harmless: bool,
}

#[derive(Clone)]
pub(super) enum ExprKind {
    Error,
    /// A range of [`Tree::scalars`].
    Constant(Range<u32>),
    Variable(VariableId),
    Member(ExprId, u32),
    Index(ExprId, ExprId),
    Swizzle(ExprId, Lanes),
    Unary(Unary, ExprId),
    Binary(Binary, ExprId, ExprId),
    /// With the operator of `+=` and its like. A prefix `++` is `+= 1`.
    Assign(Option<Binary>, ExprId, ExprId),
    /// As `Assign`, but its value is the old one.
    Postfix(Binary, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Construct(Arguments),
    Call(FunctionId, Arguments),
    Intrinsic(Intrinsic, Arguments),
    Texture(Lookup, Arguments),
}

/// The components that a swizzle picks.
pub(super) type Lanes = SmallVec<[u8; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unary {
    Plus,
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binary {
    Sequence,
    Or,
    Xor,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Binary {
    /// The operator that a token is between two operands, other than a comma.
    pub fn written(kind: Kind) -> Option<Binary> {
        let Kind::Punct(punct) = kind else { return None };
        Some(match punct {
            Punct::Or => Binary::Or,
            Punct::Xor => Binary::Xor,
            Punct::And => Binary::And,
            Punct::Bar => Binary::BitOr,
            Punct::Caret => Binary::BitXor,
            Punct::Ampersand => Binary::BitAnd,
            Punct::Equal => Binary::Equal,
            Punct::NotEqual => Binary::NotEqual,
            Punct::Less => Binary::Less,
            Punct::Greater => Binary::Greater,
            Punct::LessEqual => Binary::LessEqual,
            Punct::GreaterEqual => Binary::GreaterEqual,
            Punct::Left => Binary::ShiftLeft,
            Punct::Right => Binary::ShiftRight,
            Punct::Plus => Binary::Add,
            Punct::Minus => Binary::Subtract,
            Punct::Star => Binary::Multiply,
            Punct::Slash => Binary::Divide,
            Punct::Percent => Binary::Remainder,
            _ => return None,
        })
    }

    /// A higher one binds more tightly.
    pub fn precedence(self) -> u8 {
        use Binary::*;
        match self {
            Sequence | Or | Xor | And | BitOr | BitXor | BitAnd => self as u8,
            Equal | NotEqual => 7,
            Less | Greater | LessEqual | GreaterEqual => 8,
            ShiftLeft | ShiftRight => 9,
            Add | Subtract => 10,
            Multiply | Divide | Remainder => 11,
        }
    }

    /// Its value on two `int`s or booleans. What the language leaves undefined gives some value.
    pub fn on_integers(self, a: i32, b: i32) -> i32 {
        match self {
            Binary::Sequence => b,
            Binary::Or => (a != 0 || b != 0).into(),
            Binary::Xor => ((a != 0) != (b != 0)).into(),
            Binary::And => (a != 0 && b != 0).into(),
            Binary::BitOr => a | b,
            Binary::BitXor => a ^ b,
            Binary::BitAnd => a & b,
            Binary::Equal => (a == b).into(),
            Binary::NotEqual => (a != b).into(),
            Binary::Less => (a < b).into(),
            Binary::Greater => (a > b).into(),
            Binary::LessEqual => (a <= b).into(),
            Binary::GreaterEqual => (a >= b).into(),
            Binary::ShiftLeft => a.wrapping_shl(b.cast_unsigned()),
            Binary::ShiftRight => a.wrapping_shr(b.cast_unsigned()),
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide => a.checked_div(b).unwrap_or(a),
            Binary::Remainder => a.checked_rem(b).unwrap_or(0),
        }
    }
}

/// What a built-in function does, unless it reads a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Intrinsic {
    Extended(GlslStd450Op),
    Core(spirv::Op),
    /// An operator, on each component.
    Each(Binary),
    /// `mix` by booleans.
    Select,
}

/// What a texture function does. Its arguments are the sampler, then those named here in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lookup {
    pub access: Access,
    pub level: Level,
    pub has_offset: bool,
    pub has_bias: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Plain,
    /// The last coordinate divides the others.
    Projective,
    /// The coordinates count texels.
    Texel,
    /// There are no coordinates, and the result is the size.
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Implicit,
    Explicit,
    /// Two arguments.
    Gradients,
}
