//! A random program: two shaders as typed trees, and the options to compile them with.

use spirv::{BuiltIn, GlslStd450Op, Op};

use super::flags::Flag;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Void,
    /// With its number of lanes.
    Float(u32),
    Bool(u32),
    Int,
    /// With its number of rows and of columns.
    Matrix(u32),
    Sampler2D,
    SamplerCube,
    SamplerArray,
    Sampler3D,
}

pub(super) const FLOAT: Type = Type::Float(1);
pub(super) const VEC4: Type = Type::Float(4);
pub(super) const BOOL: Type = Type::Bool(1);

impl Type {
    pub fn lanes(self) -> u32 {
        match self {
            Type::Float(lanes) | Type::Bool(lanes) => lanes,
            _ => 1,
        }
    }

    /// Whether a [`Kind::Constant`] may have it.
    pub fn is_numeric(self) -> bool {
        matches!(self, Type::Float(_) | Type::Bool(_) | Type::Int)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Both stages may read it.
    Uniform,
    Attribute,
    Varying {
        flat: bool,
    },
    /// It starts as zero, and every function of its stage sees it.
    Local,
    Color,
    BuiltIn(BuiltIn),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub role: Role,
    pub ty: Type,
    /// Its length, if it is an array.
    pub length: Option<u32>,
}

/// The name of the variable with this index.
pub(super) fn name(variable: usize) -> String {
    format!("v{variable}_")
}

/// What a node does. The comments name its children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// The same number in every lane.
    Constant(f32),
    /// The index, for an array.
    Load(usize),
    /// The value, then the index for an array.
    Store(usize),
    /// A vector or a scalar, of which the node takes as many lanes as its type has.
    Swizzle([u32; 4]),
    /// The instruction's operands.
    Core(Op),
    /// As `Core`, with `NoContraction`.
    Precise(Op),
    Glsl(GlslStd450Op),
    /// The sampler, the coordinates, any reference, then the image operands. An offset is a constant, and no child.
    Sample(Op, spirv::ImageOperands),

    Block,
    /// The condition and two statements.
    If,
    /// The condition, the body, and the statement that `Continue` leads to.
    Loop {
        tests_last: bool,
    },
    /// The selector, then the cases from 0, which fall through. The last is the default.
    Switch,
    /// The body of a function.
    Call,
    /// Where there is nothing to leave, this and `Continue` do nothing.
    Break,
    Continue,
    Return,
    Discard,
}

/// An expression, or a statement if its type is void. Any node may be replaced by another of its type.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(kind: Kind, ty: Type, children: impl Into<Vec<Node>>) -> Node {
        Node { kind, ty, children: children.into() }
    }

    pub fn statement(kind: Kind, children: impl Into<Vec<Node>>) -> Node {
        Node::new(kind, Type::Void, children)
    }

    pub fn constant(ty: Type, number: f32) -> Node {
        Node::new(Kind::Constant(number), ty, [])
    }

    /// An instruction whose result has the type of its first operand.
    pub fn core<const N: usize>(op: Op, operands: [Node; N]) -> Node {
        Node::new(Kind::Core(op), operands[0].ty, operands)
    }

    /// A function whose result has the type of its first operand.
    pub fn glsl<const N: usize>(function: GlslStd450Op, operands: [Node; N]) -> Node {
        Node::new(Kind::Glsl(function), operands[0].ty, operands)
    }

    pub fn load(variable: usize, ty: Type) -> Node {
        Node::new(Kind::Load(variable), ty, [])
    }

    pub fn stored_in(self, variable: usize) -> Node {
        Node::statement(Kind::Store(variable), [self])
    }

    /// The result of the same operands, as another type.
    pub fn typed(self, ty: Type) -> Node {
        Node { ty, ..self }
    }

    /// `op` on this and a number.
    pub fn with(self, op: Op, number: f32) -> Node {
        let number = Node::constant(self.ty, number);
        Node::core(op, [self, number])
    }

    pub fn clamped(self, low: f32, high: f32) -> Node {
        let [low, high] = [low, high].map(|bound| Node::constant(self.ty, bound));
        let function = if self.ty == Type::Int { GlslStd450Op::SClamp } else { GlslStd450Op::FClamp };
        Node::glsl(function, [self, low, high])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub variables: Vec<Variable>,
    /// The bodies of the vertex and the fragment shader.
    pub stages: [Node; 2],
    pub flags: Vec<Flag>,
}
