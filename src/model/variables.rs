//! The source variables of one stage: what the source computes for them, and where the code keeps that.
//!
//! Nothing here influences machine code. Numbers are indices into the lists of [`Variables`].

use std::fmt::Write;
use std::ops::Range;

use super::format::Level;
use super::interface::{DriverValue, Scalar, Stage, UniformScalar};
use super::source::Origin;
use crate::isa::number::Part;

/// All that is known of a stage's variables. It is empty unless its module has debug information.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variables {
    /// The parts of a type precede it.
    pub types: Vec<Type>,
    pub variables: Vec<Variable>,
    pub events: Vec<Event>,
    /// The shader as written, unrolled and with all that only its variables need. Operands precede their users.
    pub values: Vec<Value>,
    /// The operands of all values, in order.
    pub args: Vec<u32>,
    pub results: Vec<Result>,
    /// The bytes of each instruction, packet or word of the code, in the order in which they run.
    pub steps: Vec<Range<u32>>,
    /// In the order of their values, then of their steps.
    pub homes: Vec<Home>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Scalar(Scalar),
    Vector { part: u32, count: u32 },
    Matrix { part: u32, count: u32 },
    Array { part: u32, count: u32 },
    Struct { name: String, members: Vec<Member> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub name: String,
    pub ty: u32,
}

/// A variable, once for each inlined call of its function.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: u32,
    pub role: Role,
    /// Its declaration.
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Local,
    Parameter,
    Global,
}

/// Something that a line does. A loop may do it many times, each with its own [`Operation::Note`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub origin: Origin,
    pub action: Action,
}

/// The comments name the values that are noted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// The part of type `ty` that starts at the variable's scalar `first`, once it is written.
    Write {
        variable: u32,
        first: u32,
        ty: u32,
    },
    /// The whole variable, where it is read after paths have joined.
    Read {
        variable: u32,
    },
    /// The condition or selector.
    Branch {
        ty: u32,
    },
    /// The result.
    Return {
        ty: u32,
    },
    Discard,
    /// The arguments of a `debugPrintfEXT`.
    Print {
        format: String,
        types: Vec<u32>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub operation: Operation,
    /// A range of [`Variables::args`].
    pub args: Range<u32>,
}

/// An operation of the IR, in a form that containers can hold whatever becomes of the IR.
#[derive(Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub(crate) enum Operation {
    /// What nothing wrote, or what AR20 cannot compute.
    Unknown,
    /// `reached, previous, values...`: where `reached` is 1, a link after `previous` in the chain of events.
    Note(u32),
    Const(u32),
    Uniform(UniformScalar),
    Driver(DriverValue),
    Input { variable: u32, index: u32 },
    FragCoord(u8),
    FrontFacing,
    PointCoord(u8),
    Sample { sampler: u32, level: Level },
    Texel(u8),
    FloatTexel(u8),
    Neg, Abs, Sat, Floor, Fract, Rcp, Rsq, Sqrt, Log2, Exp2, Sin, Cos, Add, Mul, Min, Max, Dot, Mix,
    Lt, Le, Eq, Ne, Not, And, Or, Select, Pick, Ddx, Ddy, Loop, Carried, Repeat, After,
    /// What the target of a colour output held.
    Destination { target: u8, channel: u8 },
}

/// A value that leaves the stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Result {
    pub target: Target,
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Position(u8),
    PointSize,
    /// A varying or a colour.
    Output {
        location: u32,
        component: u8,
    },
    Discard,
    /// The last link in the chain of events.
    Notes,
}

/// A register that holds a value when some steps begin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Home {
    pub value: u32,
    pub register: Register,
    pub steps: Range<u32>,
}

/// The kinds of register. A vertex program has the first four, and a fragment program the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Temporary,
    Attribute,
    Export,
    Constant,
    Row,
    Result,
    Condition,
    Uniform,
}

/// One lane of a vertex register, or the whole or a half of a fragment register, by its number in DWARF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Register(pub u16);

/// Each file with its first register among those of its stage, and its name in listings.
const FILES: [(File, u16, &str); 8] = [
    (File::Temporary, 0, "r"),
    (File::Attribute, 32, "v"),
    (File::Export, 48, "o"),
    (File::Constant, 64, "c"),
    (File::Row, 0, "r"),
    (File::Result, 16, "a"),
    (File::Condition, 20, "cr"),
    (File::Uniform, 32, "u"),
];

impl Register {
    /// `part` is a lane, or a [`Part`] as a number.
    pub fn new(file: File, index: usize, part: usize) -> Register {
        Register(4 * (FILES[file as usize].1 + index as u16) + part as u16)
    }

    /// Its file, its index there, and its lane or part.
    pub fn split(self, stage: Stage) -> (File, usize, usize) {
        let files = if stage == Stage::Vertex { &FILES[..4] } else { &FILES[4..] };
        let (file, first, _) = files[files.partition_point(|file| file.1 <= self.0 / 4) - 1];
        (file, usize::from(self.0 / 4 - first), usize::from(self.0 % 4))
    }

    pub fn part(self) -> Part {
        [Part::Fp20, Part::Fx10Low, Part::Fx10High, Part::Fp20][usize::from(self.0 % 4)]
    }

    pub fn name(self, stage: Stage) -> String {
        let (file, index, lane) = self.split(stage);
        let suffix =
            if stage == Stage::Vertex { [".x", ".y", ".z", ".w"][lane] } else { self.part().suffix() };
        format!("{}{index}{suffix}", FILES[file as usize].2)
    }
}

impl Variables {
    pub const NONE: Variables = Variables {
        types: Vec::new(),
        variables: Vec::new(),
        events: Vec::new(),
        values: Vec::new(),
        args: Vec::new(),
        results: Vec::new(),
        steps: Vec::new(),
        homes: Vec::new(),
    };

    pub fn args(&self, value: u32) -> &[u32] {
        let args = &self.values[value as usize].args;
        &self.args[args.start as usize..args.end as usize]
    }

    pub fn homes(&self, value: u32) -> &[Home] {
        let homes = &self.homes[self.homes.partition_point(|home| home.value < value)..];
        &homes[..homes.iter().take_while(|home| home.value == value).count()]
    }

    /// Each note that can be reached, in order, with its event and the values that it notes.
    pub fn notes(&self) -> impl Iterator<Item = (&Event, &[u32])> {
        (0..).zip(&self.values).filter_map(|(index, value)| match value.operation {
            Operation::Note(event)
                if self.values[self.args(index)[0] as usize].operation != Operation::Const(0) =>
            {
                Some((&self.events[event as usize], &self.args(index)[2..]))
            }
            _ => None,
        })
    }

    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        let declarations = self.variables.iter().map(|variable| variable.origin);
        declarations.chain(self.events.iter().map(|event| event.origin))
    }

    pub fn origins_mut(&mut self) -> impl Iterator<Item = &mut Origin> {
        let declarations = self.variables.iter_mut().map(|variable| &mut variable.origin);
        declarations.chain(self.events.iter_mut().map(|event| &mut event.origin))
    }

    /// The number of scalars in each type.
    pub fn sizes(&self) -> Vec<u32> {
        let mut sizes: Vec<u32> = Vec::with_capacity(self.types.len());
        for ty in &self.types {
            sizes.push(match *ty {
                Type::Scalar(_) => 1,
                Type::Vector { part, count } | Type::Matrix { part, count } | Type::Array { part, count } => {
                    sizes[part as usize].saturating_mul(count)
                }
                Type::Struct { ref members, .. } => {
                    members.iter().fold(0, |size, member| sizes[member.ty as usize].saturating_add(size))
                }
            });
        }
        sizes
    }

    /// What GLSL calls a type.
    pub fn type_name(&self, mut ty: u32) -> String {
        let mut dimensions = String::new();
        while let Type::Array { part, count } = self.types[ty as usize] {
            let _ = write!(dimensions, "[{count}]");
            ty = part;
        }
        let names = |ty: u32| match self.types[ty as usize] {
            Type::Scalar(Scalar::I32) => ("int", "i"),
            Type::Scalar(Scalar::U32) => ("uint", "u"),
            Type::Scalar(Scalar::Bool) => ("bool", "b"),
            _ => ("float", ""),
        };
        let digit = |count: u32| ["0", "1", "2", "3", "4"].get(count as usize).copied().unwrap_or("N");
        let [a, b, c, d] = match self.types[ty as usize] {
            Type::Vector { part, count } => [names(part).1, "vec", digit(count), ""],
            Type::Matrix { part, count } => match self.types[part as usize] {
                Type::Vector { count: rows, .. } if rows != count => ["mat", digit(count), "x", digit(rows)],
                _ => ["mat", digit(count), "", ""],
            },
            Type::Struct { ref name, .. } => [name, "", "", ""],
            _ => [names(ty).0, "", "", ""],
        };
        [a, b, c, d, &dimensions].concat()
    }
}
