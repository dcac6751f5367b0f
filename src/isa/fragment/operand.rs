//! The registers that the ALU can name, and the operands of a slot with their modifiers.

use std::fmt;

use crate::isa::field::{Bits, fields};
use crate::isa::number::Part;

// Operands A, B and C.
fields! {
    TIMES_TWO: 0..=0, Vendor;
    NEGATE: 1..=1, Vendor;
    ABSOLUTE: 2..=2, Vendor;
    FX10: 3..=3, Vendor;
    MINUS_ONE: 4..=4, Vendor;
    HIGH_HALF: 5..=5, Vendor;
    REGISTER: 6..=12, Vendor;
}

// Operand D.
fields! {
    D_FX10: 0..=0, Vendor;
    D_ABSOLUTE: 1..=1, Vendor;
    D_PRESENT: 2..=2, Vendor;
    D_MINUS_ONE: 3..=3, Vendor;
    D_HIGH_HALF: 4..=4, Vendor;
    D_FROM_C: 5..=5, Vendor;
}

/// A register as the ALU numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Register(pub u8);

/// What a register number means, with the index among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegisterKind {
    Row(u8),
    /// Named in grate's notes and used by no known program.
    Global(u8),
    /// A slot's result in the previous packet.
    Result(u8),
    Immediate(u8),
    /// 0 in the low half and 1 in the high half; a write is dropped.
    Constant,
    Uniform(u8),
    Condition(u8),
    PosX,
    PosY,
    Face,
    Kill,
    Unknown,
}

impl Register {
    /// Reads as the fx10 constants 0 and 1.
    pub const CONSTANT: Register = Register(31);
    /// As a destination: the result is only readable by the next packet.
    pub const NONE: Register = Register(31);
    pub const POSX: Register = Register(72);
    pub const POSY: Register = Register(73);
    pub const FACE: Register = Register(75);
    pub const KILL: Register = Register(76);

    /// `r0` to `r15`.
    pub const fn row(index: u8) -> Register {
        debug_assert!(index < 16);
        Register(index)
    }

    /// `a0` to `a3`: that slot's result in the previous packet.
    pub const fn result(slot: u8) -> Register {
        debug_assert!(slot < 4);
        Register(24 + slot)
    }

    /// One of the packet's three immediates.
    pub const fn immediate(index: u8) -> Register {
        debug_assert!(index < 3);
        Register(28 + index)
    }

    /// `u0` to `u31`.
    pub const fn uniform(index: u8) -> Register {
        debug_assert!(index < 32);
        Register(32 + index)
    }

    /// `c0` to `c7`, with a boolean in each half.
    pub const fn condition(index: u8) -> Register {
        debug_assert!(index < 8);
        Register(64 + index)
    }

    pub const fn kind(self) -> RegisterKind {
        match self.0 {
            n @ 0..=15 => RegisterKind::Row(n),
            n @ 16..=23 => RegisterKind::Global(n - 16),
            n @ 24..=27 => RegisterKind::Result(n - 24),
            n @ 28..=30 => RegisterKind::Immediate(n - 28),
            31 => RegisterKind::Constant,
            n @ 32..=63 => RegisterKind::Uniform(n - 32),
            n @ 64..=71 => RegisterKind::Condition(n - 64),
            72 => RegisterKind::PosX,
            73 => RegisterKind::PosY,
            75 => RegisterKind::Face,
            76 => RegisterKind::Kill,
            _ => RegisterKind::Unknown,
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind() {
            RegisterKind::Row(n) => write!(f, "r{n}"),
            RegisterKind::Global(n) => write!(f, "g{n}"),
            RegisterKind::Result(n) => write!(f, "a{n}"),
            RegisterKind::Immediate(n) => write!(f, "imm{n}"),
            RegisterKind::Constant => f.write_str("_"),
            RegisterKind::Uniform(n) => write!(f, "u{n}"),
            RegisterKind::Condition(n) => write!(f, "c{n}"),
            RegisterKind::PosX => f.write_str("posx"),
            RegisterKind::PosY => f.write_str("posy"),
            RegisterKind::Face => f.write_str("face"),
            RegisterKind::Kill => f.write_str("kill"),
            RegisterKind::Unknown => write!(f, "reg{}", self.0),
        }
    }
}

fn part(fx10: bool, high: bool) -> Part {
    match (fx10, high) {
        (false, _) => Part::Fp20,
        (true, false) => Part::Fx10Low,
        (true, true) => Part::Fx10High,
    }
}

/// Operand A, B or C. The modifiers apply in the order of the fields: `-|2x - 1|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub register: Register,
    pub part: Part,
    pub times_two: bool,
    /// Works on fx10 reads only.
    pub minus_one: bool,
    pub abs: bool,
    pub negate: bool,
}

impl Operand {
    pub const ZERO: Operand = Operand::new(Register::CONSTANT, Part::Fx10Low);
    pub const ONE: Operand = Operand::new(Register::CONSTANT, Part::Fx10High);

    /// A read with no modifiers.
    pub const fn new(register: Register, part: Part) -> Operand {
        Operand { register, part, times_two: false, minus_one: false, abs: false, negate: false }
    }

    /// What the modifiers make of `value`.
    pub fn modify(self, value: f32) -> f32 {
        let value = if self.times_two { value * 2.0 } else { value };
        let value = if self.minus_one { value - 1.0 } else { value };
        let value = if self.abs { value.abs() } else { value };
        if self.negate { -value } else { value }
    }

    #[inline]
    pub(super) fn bits(self) -> Bits {
        Bits::default()
            .put(TIMES_TWO, self.times_two)
            .put(NEGATE, self.negate)
            .put(ABSOLUTE, self.abs)
            .put(FX10, self.part != Part::Fp20)
            .put(MINUS_ONE, self.minus_one)
            .put(HIGH_HALF, self.part == Part::Fx10High)
            .put(REGISTER, self.register.0)
    }

    pub(super) fn decode(bits: u32) -> Operand {
        Operand {
            register: Register(REGISTER.byte(bits)),
            part: part(FX10.flag(bits), HIGH_HALF.flag(bits)),
            times_two: TIMES_TWO.flag(bits),
            minus_one: MINUS_ONE.flag(bits),
            abs: ABSOLUTE.flag(bits),
            negate: NEGATE.flag(bits),
        }
    }
}

/// Operand D, which borrows the register number of B or C and nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OperandD {
    /// Whether the register is C's; otherwise it is B's.
    pub from_c: bool,
    pub part: Part,
    pub minus_one: bool,
    pub abs: bool,
}

impl OperandD {
    #[inline]
    pub(super) fn bits(self) -> Bits {
        Bits::default()
            .put(D_FX10, self.part != Part::Fp20)
            .put(D_ABSOLUTE, self.abs)
            .put(D_PRESENT, true)
            .put(D_MINUS_ONE, self.minus_one)
            .put(D_HIGH_HALF, self.part == Part::Fx10High)
            .put(D_FROM_C, self.from_c)
    }

    pub(super) fn decode(bits: u32) -> Option<OperandD> {
        D_PRESENT.flag(bits).then(|| OperandD {
            from_c: D_FROM_C.flag(bits),
            part: part(D_FX10.flag(bits), D_HIGH_HALF.flag(bits)),
            minus_one: D_MINUS_ONE.flag(bits),
            abs: D_ABSOLUTE.flag(bits),
        })
    }
}
