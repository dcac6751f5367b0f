//! The selected program: machine operations on virtual registers, in no particular schedule.
//!
//! An ALU instruction is one slot. The operand of a special function, a fetch or a store is private to it, and
//! shares its virtual register with the result, because the hardware works on those in place.

use index_vec::IndexVec;
use smallvec::SmallVec;

use crate::model::format::{Channels, Level};
use crate::model::ids::id;
use crate::model::program::{CellSource, LoadSource, Part};
use crate::model::source::Origin;
use crate::opt::rule::Licence;

id! {
    /// One of [`Machine::insts`]. Operands precede their users.
    pub(crate) struct InstId;
}

id! {
    /// One of [`Machine::registers`].
    pub(crate) struct Reg;
}

impl Reg {
    /// What an instruction has before registers are given out, and after if it needs none.
    pub const NONE: Reg = Reg(u32::MAX);

    /// This register and those after it.
    pub fn group(self, size: u8) -> impl Iterator<Item = Reg> + Clone {
        (0..usize::from(size)).map(move |offset| self + offset)
    }
}

pub(crate) type PerInst<T> = IndexVec<InstId, T>;
pub(crate) type PerReg<T> = IndexVec<Reg, T>;

/// What an ALU operand reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Zero,
    One,
    PosX,
    PosY,
    Face,
    /// An index into [`Machine::uniforms`].
    Uniform(u32),
    /// A result of an instruction, `offset` registers after its first.
    Value {
        inst: InstId,
        offset: u8,
        part: Part,
    },
    /// What the pixel in one corner of the quad wrote with `inst`.
    Quad {
        inst: InstId,
        corner: u8,
    },
}

impl Source {
    /// The instruction that produces it.
    pub fn writer(self) -> Option<InstId> {
        match self {
            Source::Value { inst, .. } | Source::Quad { inst, .. } => Some(inst),
            _ => None,
        }
    }

    /// Whether both are in one register, so that operand D can borrow the other's number.
    pub fn shares_register(self, other: Source) -> bool {
        match (self, other) {
            (Source::Value { inst, offset, .. }, Source::Value { inst: i, offset: o, .. }) => {
                (inst, offset) == (i, o)
            }
            _ => self == other,
        }
    }
}

/// A source with its modifiers, which apply in the order of the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    pub source: Source,
    pub double: bool,
    /// Only on a source in fx10.
    pub minus_one: bool,
    pub abs: bool,
    pub neg: bool,
}

impl Operand {
    pub const ZERO: Operand = Operand::new(Source::Zero);
    pub const ONE: Operand = Operand::new(Source::One);

    pub const fn new(source: Source) -> Self {
        Operand { source, double: false, minus_one: false, abs: false, neg: false }
    }

    /// The first result of an instruction.
    pub fn result(inst: InstId, part: Part) -> Self {
        Operand::new(Source::Value { inst, offset: 0, part })
    }

    pub fn negated(self) -> Self {
        Operand { neg: !self.neg, ..self }
    }

    /// Whether it has no modifier.
    pub fn is_plain(self) -> bool {
        self == Operand::new(self.source)
    }
}

/// How a slot combines `a * b` with `c * d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combine {
    Add,
    Min,
    Max,
    /// `a < 0 ? b : c * d`.
    Select,
    /// No combination: the two products, as the halves of one register.
    Dual,
}

/// A comparison of the result with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    Zero,
    Positive,
    NotNegative,
}

/// Where a slot's result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A row register, or one half. A dual slot names the low half and writes both.
    Row(Part),
    /// 0 or 1: a condition register where one is free, else a row register as fp20.
    Boolean,
    /// The registers that a quad shares, for derivatives.
    Quad,
    Kill,
}

/// The work of one ALU slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alu {
    pub combine: Combine,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    /// In the register of `b` or `c`, and neither doubled nor negated.
    pub d: Option<Operand>,
    pub test: Option<Test>,
    /// 1, 2, 4 or 0.5; it follows the test.
    pub scale: f32,
    pub sat: bool,
    pub target: Target,
    /// Its sum must be rounded by itself, never as part of a longer one.
    pub exact: bool,
}

impl Alu {
    /// `a * b + c`, as fp20.
    pub fn mad(a: Operand, b: Operand, c: Operand) -> Self {
        let target = Target::Row(Part::Fp20);
        Alu {
            combine: Combine::Add,
            a,
            b,
            c,
            d: None,
            test: None,
            scale: 1.0,
            sat: false,
            target,
            exact: false,
        }
    }

    /// Whether it is a sum with no test, scale or clamp.
    pub fn is_bare_sum(&self) -> bool {
        self.combine == Combine::Add && self.test.is_none() && self.scale == 1.0 && !self.sat
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        [self.a, self.b, self.c].into_iter().chain(self.d)
    }
}

/// A special function. `Sin`, `Cos` and `Exp2` take the result of their preparation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Rcp,
    Rsq,
    Log2,
    Exp2,
    Sqrt,
    Sin,
    Cos,
    Fract,
    PreExp2,
    PreSin,
    PreCos,
}

/// What an interpolator delivers to one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interpolant {
    /// `column` is where the link program must put it, if that is not ours to choose.
    Fp20 {
        source: CellSource,
        sat: bool,
        column: Option<u8>,
    },
    Fx10 {
        low: CellSource,
        high: Option<CellSource>,
    },
    Depth,
}

/// The private operand of a special function or a fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    /// Interpolated for this use alone.
    Varying(Interpolant),
    /// An ALU instruction or special function with no other user.
    Inst(InstId),
}

/// What the MFU does to a fetch's coordinates first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addressing {
    Plain,
    /// Divides the first two by the third.
    Projective,
    Cube,
}

/// A texture fetch. The texel replaces the first coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fetch {
    pub unit: u8,
    pub addressing: Addressing,
    /// s, t, r and the bias or level, in consecutive registers.
    pub feeds: [Option<Feed>; 4],
    pub level: Level,
    pub channels: Channels,
    /// Its texel leads to the coordinates of another fetch, or to a derivative.
    pub dependent: bool,
}

/// A load of the colour that a target holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Load {
    pub target: u8,
    pub channels: Channels,
    /// As for a [`Fetch`].
    pub dependent: bool,
}

/// A store of a colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Color {
    pub target: u8,
    pub channels: Channels,
    /// The instruction that writes each of the channels; a dual one writes two. The last fills the list.
    pub writers: [InstId; 4],
    /// It goes through the logic operation, with the load of the raw pixel into the two registers after it.
    pub logic: bool,
}

/// What a store writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Store {
    Color(Color),
    /// With the load that it needs.
    Depth,
    /// With the load that it needs.
    Stencil,
    Coverage,
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Alu(Alu),
    /// A varying for the ALU. It is interpolated wherever it is needed, as often as it is.
    Varying(Interpolant),
    Function(Function, Feed),
    Fetch(Fetch),
    LoadColor(Load),
    /// Every store follows all kills and the load of its own target.
    Store(Store),
}

/// One machine operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Inst {
    pub kind: Kind,
    /// The first register of its result, or of what it stores.
    pub reg: Reg,
    pub origin: Origin,
    /// Where in the source's order its work lies.
    pub position: u32,
    /// What the rule for arithmetic allows for its result.
    pub licence: Licence,
}

impl Inst {
    /// The instructions whose results it reads. One may appear twice.
    pub fn inputs(&self) -> SmallVec<[InstId; 4]> {
        let fed = |feed: &Feed| if let Feed::Inst(inst) = *feed { Some(inst) } else { None };
        match &self.kind {
            Kind::Alu(alu) => {
                // This runs very often, and pushing avoids the set-up of `SmallVec::extend`.
                let mut inputs = SmallVec::new();
                alu.operands().filter_map(|operand| operand.source.writer()).for_each(|it| inputs.push(it));
                inputs
            }
            Kind::Function(_, feed) => fed(feed).into_iter().collect(),
            Kind::Fetch(fetch) => fetch.feeds.iter().flatten().filter_map(fed).collect(),
            Kind::Store(Store::Color(color)) => SmallVec::from_buf(color.writers),
            Kind::Varying(_) | Kind::LoadColor(_) | Kind::Store(_) => SmallVec::new(),
        }
    }

    pub fn alu(&self) -> Option<&Alu> {
        if let Kind::Alu(alu) = &self.kind { Some(alu) } else { None }
    }
}

/// What a virtual register is for, which decides where it may lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Any row register.
    Plain,
    Boolean,
    Quad,
    Varying(Interpolant),
    /// The operand and result of special functions.
    Function,
    /// The coordinates and texel of a fetch, or the loaded colour.
    Texel,
    /// A colour on its way to the store.
    Color,
}

/// A virtual register. It is number `offset` of a group of `size` that lie together, aligned in one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register {
    pub class: Class,
    pub offset: u8,
    pub size: u8,
}

/// A scalar that the driver loads. A literal may be an immediate instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Uniform {
    pub source: LoadSource,
    /// It is an fx10, and takes half a register.
    pub narrow: bool,
}

impl Uniform {
    pub fn is_literal(self) -> bool {
        matches!(self.source, LoadSource::Bits(_))
    }

    /// Its size in halves of a register.
    pub fn halves(self) -> u32 {
        if self.narrow { 1 } else { 2 }
    }
}

/// A selected fragment program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    pub insts: PerInst<Inst>,
    pub registers: PerReg<Register>,
    pub uniforms: Vec<Uniform>,
    /// For each texture unit, an index into the interface's samplers.
    pub samplers: Vec<u32>,
}

impl Machine {
    pub fn inst(&self, id: InstId) -> &Inst {
        &self.insts[id]
    }

    /// The virtual register that a source lies in.
    pub fn register_of(&self, source: Source) -> Option<Reg> {
        match source {
            Source::Value { inst, offset, .. } => Some(self.inst(inst).reg + usize::from(offset)),
            Source::Quad { inst, .. } => Some(self.inst(inst).reg),
            _ => None,
        }
    }

    /// Whether some slot writes `target`.
    pub fn writes(&self, target: Target) -> bool {
        self.insts.iter().any(|inst| inst.alu().is_some_and(|alu| alu.target == target))
    }
}
