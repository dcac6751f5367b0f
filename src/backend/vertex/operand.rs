//! Operations and operands, as they are from selection until registers are assigned.

pub(super) use crate::isa::vertex::LANES;
use crate::model::ids::id;

id! {
    /// A scalar value.
    pub(super) struct Id;
}
id! {
    /// A stretch of the program that is not jumped into. Blocks are numbered in their order.
    pub(super) struct BlockId(u16);
}
id! {
    /// A uniform scalar, or the entries of a table.
    pub(super) struct ColumnId(u16);
}
id! {
    /// The columns that can share a constant.
    pub(super) struct BankId(u16);
}
id! {
    /// An index that tables are read with.
    pub(super) struct Address(u16);
}

/// The value of each address.
pub(super) type Addresses = index_vec::IndexVec<Address, Operand>;

impl Id {
    pub const FIRST: Id = Id(0);
}

impl BlockId {
    pub const FIRST: BlockId = BlockId(0);
}

/// What one lane computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Opcode {
    Mov,
    Add,
    Mul,
    Mad,
    /// The sum of three or four products.
    Dot,
    Min,
    Max,
    Slt,
    Sle,
    Seq,
    Sne,
    Ssg,
    Frc,
    Flr,
    Rcp,
    Rsq,
    Lg2,
    Ex2,
    Sin,
    Cos,
    /// Goes to the first instruction of this block.
    Jump(BlockId),
}

impl Opcode {
    /// Whether only the scalar unit has it.
    pub fn is_scalar(self) -> bool {
        self >= Opcode::Rcp
    }

    /// Whether it is `mad`, or `mad` with a factor of 1 or a term of 0.
    pub fn is_affine(self) -> bool {
        self <= Opcode::Mad
    }

    /// Whether each lane of an instruction has a result of its own.
    pub fn has_lanes(self) -> bool {
        self != Opcode::Dot && !self.is_scalar()
    }

    /// Whether its first two operands are multiplied.
    pub fn multiplies(self) -> bool {
        matches!(self, Opcode::Mul | Opcode::Mad | Opcode::Dot)
    }

    /// Whether its first two operands may be exchanged.
    pub fn commutes(self) -> bool {
        self.multiplies()
            || matches!(self, Opcode::Add | Opcode::Min | Opcode::Max | Opcode::Seq | Opcode::Sne)
    }
}

/// What a boolean must be for a write or a jump to happen.
///
/// Only booleans are tested, since it is not known what a flag makes of NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Always,
    True,
    False,
}

/// One scalar that an instruction can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Term {
    None,
    Value(Id),
    /// `size` is the attribute's declared size if its other components may be read for their 0, 0, 0, 1.
    Attribute {
        slot: u8,
        component: u8,
        size: u8,
    },
    /// The bits of an f32.
    Literal(u32),
    /// A uniform or, with an address, the entry of a table. Columns of one bank can share a constant.
    Constant {
        column: ColumnId,
        bank: BankId,
        address: Address,
    },
}

/// The bank whose columns and literals can be combined at will.
pub(super) const FREE_BANK: BankId = BankId(0);

/// The address of a constant that is not indexed.
pub(super) const NO_ADDRESS: Address = Address(u16::MAX);

/// A term with the modifiers that cost nothing. The absolute value comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Operand {
    pub term: Term,
    pub negate: bool,
    pub absolute: bool,
}

/// The kind of register that an operand is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    None,
    Temporary,
    Attribute(u8),
    Constant { bank: BankId, address: Address },
}

impl Home {
    /// Where literals are.
    pub const FREE: Home = Home::Constant { bank: FREE_BANK, address: NO_ADDRESS };
}

impl Operand {
    pub const NONE: Operand = Operand::plain(Term::None);
    pub const ZERO: Operand = Operand::literal(0.0);
    pub const ONE: Operand = Operand::literal(1.0);

    pub const fn plain(term: Term) -> Operand {
        Operand { term, negate: false, absolute: false }
    }

    pub const fn value(id: Id) -> Operand {
        Operand::plain(Term::Value(id))
    }

    pub const fn literal(number: f32) -> Operand {
        Operand::plain(Term::Literal(if number == 0.0 { 0 } else { number.to_bits() }))
    }

    /// The number that it is, modifiers included.
    pub fn number(self) -> Option<f32> {
        let Term::Literal(bits) = self.term else { return None };
        let number = if self.absolute { f32::from_bits(bits).abs() } else { f32::from_bits(bits) };
        Some(if self.negate { -number } else { number })
    }

    pub fn is_none(self) -> bool {
        matches!(self.term, Term::None)
    }

    pub fn is_literal(self) -> bool {
        matches!(self.term, Term::Literal(_))
    }

    pub fn is_plain(self) -> bool {
        !self.negate && !self.absolute
    }

    pub fn modifiers(self) -> (bool, bool) {
        (self.negate, self.absolute)
    }

    pub fn id(self) -> Option<Id> {
        match self.term {
            Term::Value(id) => Some(id),
            _ => None,
        }
    }

    /// The index that it reads a table with.
    pub fn address(self) -> Option<Address> {
        match self.term {
            Term::Constant { address, .. } if address != NO_ADDRESS => Some(address),
            _ => None,
        }
    }

    /// The value that must be computed before it is read: itself, or its table's index.
    #[inline]
    pub fn needs(&self, addresses: &Addresses) -> Option<Id> {
        match self.term {
            Term::Value(id) => Some(id),
            Term::Constant { address, .. } if address != NO_ADDRESS => addresses[address].id(),
            _ => None,
        }
    }

    /// Its negation. A literal stays without modifiers.
    pub fn negated(self) -> Operand {
        self.number().map_or(Operand { negate: !self.negate, ..self }, |number| Operand::literal(-number))
    }

    pub fn home(self) -> Home {
        match self.term {
            Term::None => Home::None,
            Term::Value(_) => Home::Temporary,
            Term::Attribute { slot, .. } => Home::Attribute(slot),
            Term::Literal(_) => Home::FREE,
            Term::Constant { bank, address, .. } => Home::Constant { bank, address },
        }
    }

    /// This literal, read from the register of `other` under the modifiers of `other`, if it can be.
    pub fn beside(self, other: Operand) -> Option<Operand> {
        let number = self.number()?;
        let stored = if other.negate { -number } else { number };
        let term = match other.term {
            Term::Attribute { slot, size, .. } if stored == 0.0 && size < 3 => {
                Term::Attribute { slot, component: 2, size }
            }
            Term::Attribute { slot, size, .. } if stored == 1.0 && size < 4 => {
                Term::Attribute { slot, component: 3, size }
            }
            _ if other.home() == Home::FREE && (stored >= 0.0 || !other.absolute) => {
                Operand::literal(stored).term
            }
            _ => return None,
        };
        Some(Operand { term, ..other })
    }
}
