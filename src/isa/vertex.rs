//! Vertex instructions: 128 bits that hold a vector and a scalar operation.
//!
//! The two share three operands, one attribute index, one constant index and one export.

use super::field::{Bits, codes, fields};
use super::{EncodeError, Evidence};

/// The most instructions in a program.
pub(crate) const MAX_INSTRUCTIONS: usize = 256;
/// The size of an instruction.
pub(crate) const INSTRUCTION_BYTES: u32 = 16;
/// The temporary registers.
pub(crate) const TEMPORARIES: usize = 32;
/// The components of a register.
pub(crate) const LANES: usize = 4;
/// The attribute slots.
pub(crate) const ATTRIBUTES: usize = 16;
/// The constant registers.
pub(crate) const CONSTANTS: usize = 256;
/// The exports; 0 is the position.
pub(crate) const EXPORTS: usize = 16;
/// The entries of the stack.
pub(crate) const STACK_DEPTH: usize = 8;
/// The number of condition registers.
pub(crate) const CONDITION_REGISTERS: usize = 2;
/// Where the vendor's compiler puts the first varying. The point size comes just before it.
pub(crate) const FIRST_VARYING_EXPORT: usize = 7;

fields! {
    END: 0..=0, Vendor;
    RELATIVE_CONSTANT: 1..=1, Vendor;
    EXPORT: 2..=6, Vendor;
    SCALAR_DESTINATION: 7..=12, Vendor;
    VECTOR_MASK: 13..=16, Vendor;
    SCALAR_MASK: 17..=20, Vendor;
    OPERAND_C: 21..=37, Vendor;
    OPERAND_B: 38..=54, Vendor;
    OPERAND_A: 55..=71, Vendor;
    ATTRIBUTE_INDEX: 72..=75, Vendor;
    CONSTANT_INDEX: 76..=85, Vendor;
    VECTOR_OPCODE: 86..=90, Vendor;
    SCALAR_OPCODE: 91..=95, Vendor;
    ADDRESS_COMPONENT: 96..=97, Vendor;
    PREDICATE_SWIZZLE: 98..=105, Vendor;
    PASS_LESS: 106..=106, Vendor;
    PASS_EQUAL: 107..=107, Vendor;
    PASS_GREATER: 108..=108, Vendor;
    PREDICATED: 109..=109, Vendor;
    CONDITION_SET: 110..=110, Vendor;
    VECTOR_DESTINATION: 111..=116, Vendor;
    ABSOLUTE_A: 117..=117, Vendor;
    ABSOLUTE_B: 118..=118, Vendor;
    ABSOLUTE_C: 119..=119, Vendor;
    ZERO_ADDRESS: 120..=120, Hardware;
    CONDITION_REGISTER: 121..=121, Vendor;
    SATURATE: 122..=122, Vendor;
    RELATIVE_ATTRIBUTE: 123..=123, Hardware;
    RELATIVE_EXPORT: 124..=124, Hardware;
    CONDITION_WRITE: 125..=125, Vendor;
    EXPORT_VECTOR: 126..=126, Vendor;
}

// An operand.
fields! {
    KIND: 0..=1, Vendor;
    TEMPORARY: 2..=7, Vendor;
    SWIZZLE: 8..=15, Vendor;
    NEGATE: 16..=16, Vendor;
}

const NO_TEMPORARY: u8 = 63;
const NO_EXPORT: u8 = 31;

codes! {
    /// An operation of the vector unit.
    VectorOp {
        Nop = 0, "nop";
        Mov = 1, "mov";
        Mul = 2, "mul";
        /// A + C.
        Add = 3, "add";
        Mad = 4, "mad";
        Dp3 = 5, "dp3";
        Dph = 6, "dph";
        Dp4 = 7, "dp4";
        Dst = 8, "dst";
        Min = 9, "min";
        Max = 10, "max";
        Slt = 11, "slt";
        Sge = 12, "sge";
        /// `A0` = floor A. The destination field must be even.
        Arl = 13, "arl";
        Frc = 14, "frc";
        Flr = 15, "flr";
        Seq = 16, "seq";
        Sfl = 17, "sfl";
        Sgt = 18, "sgt";
        Sle = 19, "sle";
        Sne = 20, "sne";
        Str = 21, "str";
        Ssg = 22, "ssg";
        Arr = 23, "arr";
        Ara = 24, "ara";
        Txl = 25, "txl";
        Push = 26, "push";
        Pop = 27, "pop";
    }
}

impl VectorOp {
    /// Whether it reads A, B and C.
    pub fn reads(self) -> [bool; 3] {
        use VectorOp::*;
        match self {
            Nop | Sfl | Str | Ara | Txl | Push | Pop => [false; 3],
            Mov | Arl | Frc | Flr | Ssg | Arr => [true, false, false],
            Mul | Dp3 | Dph | Dp4 | Dst | Min | Max | Slt | Sge | Seq | Sgt | Sle | Sne => {
                [true, true, false]
            }
            Add => [true, false, true],
            Mad => [true; 3],
        }
    }

    /// Whether the result goes to `A0`.
    pub fn writes_address(self) -> bool {
        matches!(self, VectorOp::Arl | VectorOp::Arr | VectorOp::Ara)
    }

    pub fn evidence(self) -> Evidence {
        use VectorOp::*;
        match self {
            Dph | Dst | Sfl | Str | Txl => Evidence::Conjecture,
            Ssg | Arr | Ara | Push | Pop => Evidence::Hardware,
            _ => Evidence::Vendor,
        }
    }
}

codes! {
    /// An operation of the scalar unit, on the first component of the swizzled C.
    ScalarOp {
        Nop = 0, "nop";
        /// Moves all four components.
        Mov = 1, "mov";
        Rcp = 2, "rcp";
        Rcc = 3, "rcc";
        Rsq = 4, "rsq";
        Exp = 5, "exp";
        Log = 6, "log";
        Lit = 7, "lit";
        Bra = 9, "bra";
        Call = 11, "call";
        Ret = 12, "ret";
        Lg2 = 13, "lg2";
        Ex2 = 14, "ex2";
        Sin = 15, "sin";
        Cos = 16, "cos";
        Push = 19, "push";
        Pop = 20, "pop";
    }
}

impl ScalarOp {
    /// Whether it reads C and has a result.
    pub fn computes(self) -> bool {
        use ScalarOp::*;
        !matches!(self, Nop | Bra | Call | Ret | Push | Pop)
    }

    pub fn jumps(self) -> bool {
        matches!(self, ScalarOp::Bra | ScalarOp::Call | ScalarOp::Ret)
    }

    pub fn evidence(self) -> Evidence {
        use ScalarOp::*;
        match self {
            Rcc | Exp | Log | Lit => Evidence::Conjecture,
            Call | Ret | Push | Pop => Evidence::Hardware,
            _ => Evidence::Vendor,
        }
    }
}

/// For each component from x, the component that it reads.
pub(crate) type Swizzle = [u8; 4];

/// `xyzw`.
pub(crate) const IDENTITY: Swizzle = [0, 1, 2, 3];

/// x's source is in the top two bits.
fn swizzle_bits(swizzle: Swizzle) -> Bits {
    fields! { SWIZZLE_COMPONENT: 0..=1, Vendor; }
    (0..4).fold(Bits::default(), |bits, i| bits.put(SWIZZLE_COMPONENT.nth(3 - i, 2), swizzle[i]))
}

fn swizzle_from(byte: u8) -> Swizzle {
    [6, 4, 2, 0].map(|shift| byte >> shift & 3)
}

/// Turns a mask with x in bit 0 into the hardware's, with x in bit 3, or back.
fn mirror(mask: u8) -> u8 {
    mask & 0xf0 | mask.reverse_bits() >> 4
}

/// The register file that an operand reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// What grate's assembler puts in an operand that is not read.
    Undefined,
    Temporary(u8),
    /// The instruction's one attribute.
    Attribute,
    /// The instruction's one constant.
    Constant,
}

/// Operand A, B or C. Negation follows the absolute value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub source: Source,
    pub swizzle: Swizzle,
    pub abs: bool,
    pub negate: bool,
}

impl Operand {
    /// What the vendor's compiler puts in an operand that is not read.
    pub const UNUSED: Operand = Operand::new(Source::Attribute, IDENTITY);

    /// A read with no modifiers.
    pub const fn new(source: Source, swizzle: Swizzle) -> Operand {
        Operand { source, swizzle, abs: false, negate: false }
    }

    fn bits(self) -> Bits {
        let (kind, temporary): (u8, u8) = match self.source {
            Source::Undefined => (0, 0),
            Source::Temporary(number) => (1, number),
            Source::Attribute => (2, 0),
            Source::Constant => (3, 0),
        };
        Bits::default()
            .put(KIND, kind)
            .put(TEMPORARY, temporary)
            .nest(SWIZZLE, swizzle_bits(self.swizzle))
            .put(NEGATE, self.negate)
    }

    fn decode(bits: u32, abs: bool) -> Operand {
        let source = match KIND.get(bits) {
            0 => Source::Undefined,
            1 => Source::Temporary(TEMPORARY.byte(bits)),
            2 => Source::Attribute,
            _ => Source::Constant,
        };
        Operand { source, swizzle: swizzle_from(SWIZZLE.byte(bits)), abs, negate: NEGATE.flag(bits) }
    }
}

/// Where one unit's result goes. The export, if it takes this result, has the same mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Dest {
    pub temporary: Option<u8>,
    /// x is bit 0 and w is bit 3; the encoder turns that round.
    pub mask: u8,
}

/// A test of a condition register. Jumps always obey it; writes only if it is `applied`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Predicate {
    pub applied: bool,
    pub swizzle: Swizzle,
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Predicate {
    pub const ALWAYS: Predicate =
        Predicate { applied: false, swizzle: IDENTITY, less: true, equal: true, greater: true };
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub vector: VectorOp,
    pub vector_dest: Dest,
    pub scalar: ScalarOp,
    pub scalar_dest: Dest,
    pub a: Operand,
    pub b: Operand,
    /// Its swizzle also holds the target of a jump.
    pub c: Operand,
    pub attribute: u8,
    pub constant: u16,
    pub export: Option<u8>,
    /// Whether the export takes the vector result; otherwise it takes the scalar result.
    pub export_vector: bool,
    /// Clamps both results to 0..1.
    pub saturate: bool,
    pub predicate: Predicate,
    /// The condition register that is tested and updated, 0 or 1.
    pub condition_register: u8,
    /// Records the result's sign in the condition register.
    pub update_condition: bool,
    /// The component of `A0` that the relative indices add.
    pub address_component: u8,
    pub relative_constant: bool,
    pub relative_attribute: bool,
    pub relative_export: bool,
    /// Reads `A0` as zero.
    pub zero_address: bool,
    /// The program ends after this instruction.
    pub end: bool,
    /// Bits that the other fields do not explain.
    pub unknown: u128,
}

impl Instruction {
    /// Does nothing, with each field as the vendor's compiler leaves it when unused.
    pub const IDLE: Instruction = Instruction {
        vector: VectorOp::Nop,
        vector_dest: Dest { temporary: None, mask: 0 },
        scalar: ScalarOp::Nop,
        scalar_dest: Dest { temporary: None, mask: 0 },
        a: Operand::UNUSED,
        b: Operand::UNUSED,
        c: Operand::UNUSED,
        attribute: 0,
        constant: 0,
        export: None,
        export_vector: false,
        saturate: false,
        predicate: Predicate::ALWAYS,
        condition_register: 0,
        update_condition: false,
        address_component: 0,
        relative_constant: false,
        relative_attribute: false,
        relative_export: false,
        zero_address: false,
        end: false,
        unknown: 0,
    };

    /// The two bits of `update_condition`, as they show in `unknown` when only one is set.
    pub const UPDATE_BITS: [u128; 2] = [CONDITION_SET.mask(), CONDITION_WRITE.mask()];

    /// The instruction that `bra` or `call` goes to.
    pub fn target(&self) -> u8 {
        self.c.swizzle.iter().fold(0, |target, component| target << 2 | component & 3)
    }

    pub fn set_target(&mut self, target: u8) {
        self.c.swizzle = swizzle_from(target);
    }

    fn bits(&self) -> Bits {
        Bits::default()
            .put(END, self.end)
            .put(RELATIVE_CONSTANT, self.relative_constant)
            .put(EXPORT, self.export.unwrap_or(NO_EXPORT))
            .put(SCALAR_DESTINATION, self.scalar_dest.temporary.unwrap_or(NO_TEMPORARY))
            .put(VECTOR_MASK, mirror(self.vector_dest.mask))
            .put(SCALAR_MASK, mirror(self.scalar_dest.mask))
            .nest(OPERAND_C, self.c.bits())
            .nest(OPERAND_B, self.b.bits())
            .nest(OPERAND_A, self.a.bits())
            .put(ATTRIBUTE_INDEX, self.attribute)
            .put(CONSTANT_INDEX, self.constant)
            .put(VECTOR_OPCODE, self.vector)
            .put(SCALAR_OPCODE, self.scalar)
            .put(ADDRESS_COMPONENT, self.address_component)
            .nest(PREDICATE_SWIZZLE, swizzle_bits(self.predicate.swizzle))
            .put(PASS_LESS, self.predicate.less)
            .put(PASS_EQUAL, self.predicate.equal)
            .put(PASS_GREATER, self.predicate.greater)
            .put(PREDICATED, self.predicate.applied)
            .put(CONDITION_SET, self.update_condition)
            .put(VECTOR_DESTINATION, self.vector_dest.temporary.unwrap_or(NO_TEMPORARY))
            .put(ABSOLUTE_A, self.a.abs)
            .put(ABSOLUTE_B, self.b.abs)
            .put(ABSOLUTE_C, self.c.abs)
            .put(ZERO_ADDRESS, self.zero_address)
            .put(CONDITION_REGISTER, self.condition_register)
            .put(SATURATE, self.saturate)
            .put(RELATIVE_ATTRIBUTE, self.relative_attribute)
            .put(RELATIVE_EXPORT, self.relative_export)
            .put(CONDITION_WRITE, self.update_condition)
            .put(EXPORT_VECTOR, self.export_vector)
    }

    /// Four words, most significant first.
    pub fn encode(&self) -> Result<[u32; 4], EncodeError> {
        let bits = self.bits().finish()? ^ self.unknown;
        Ok([96, 64, 32, 0].map(|shift| (bits >> shift) as u32))
    }

    pub fn decode(words: [u32; 4]) -> Instruction {
        let bits = words.iter().fold(0, |bits, &word| bits << 32 | u128::from(word));
        let dest = |temporary: u8, mask: u8| Dest {
            temporary: (temporary != NO_TEMPORARY).then_some(temporary),
            mask: mirror(mask),
        };
        let instruction = Instruction {
            vector: VectorOp::from_code(VECTOR_OPCODE.get(bits)),
            vector_dest: dest(VECTOR_DESTINATION.byte(bits), VECTOR_MASK.byte(bits)),
            scalar: ScalarOp::from_code(SCALAR_OPCODE.get(bits)),
            scalar_dest: dest(SCALAR_DESTINATION.byte(bits), SCALAR_MASK.byte(bits)),
            a: Operand::decode(OPERAND_A.get(bits), ABSOLUTE_A.flag(bits)),
            b: Operand::decode(OPERAND_B.get(bits), ABSOLUTE_B.flag(bits)),
            c: Operand::decode(OPERAND_C.get(bits), ABSOLUTE_C.flag(bits)),
            attribute: ATTRIBUTE_INDEX.byte(bits),
            constant: CONSTANT_INDEX.get(bits) as u16,
            export: Some(EXPORT.byte(bits)).filter(|&export| export != NO_EXPORT),
            export_vector: EXPORT_VECTOR.flag(bits),
            saturate: SATURATE.flag(bits),
            predicate: Predicate {
                applied: PREDICATED.flag(bits),
                swizzle: swizzle_from(PREDICATE_SWIZZLE.byte(bits)),
                less: PASS_LESS.flag(bits),
                equal: PASS_EQUAL.flag(bits),
                greater: PASS_GREATER.flag(bits),
            },
            condition_register: CONDITION_REGISTER.byte(bits),
            update_condition: CONDITION_SET.flag(bits) && CONDITION_WRITE.flag(bits),
            address_component: ADDRESS_COMPONENT.byte(bits),
            relative_constant: RELATIVE_CONSTANT.flag(bits),
            relative_attribute: RELATIVE_ATTRIBUTE.flag(bits),
            relative_export: RELATIVE_EXPORT.flag(bits),
            zero_address: ZERO_ADDRESS.flag(bits),
            end: END.flag(bits),
            unknown: 0,
        };
        Instruction { unknown: instruction.bits().unexplained(bits), ..instruction }
    }
}
