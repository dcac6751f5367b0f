//! What the reader needs of each opcode, from rspirv's grammar, in a table that an opcode indexes.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use spirv::Op;

/// The fixed part of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    /// Looking it up here is several times as fast as `Op::from_u32`.
    pub op: Op,
    /// The fewest words that it can have; 0 for an unknown opcode.
    pub min_words: u8,
    /// The word that holds its result id: 2 after a result type, 1 without, 0 if it has no result.
    pub result_word: u8,
}

const UNKNOWN: Signature = Signature { op: Op::Nop, min_words: 0, result_word: 0 };

/// The opcodes of the core specification are below this. Those of extensions reach past 6,000, and few modules have
/// one, so most processes need not fill a table of that size.
const CORE_OPCODES: usize = 512;

static CORE: LazyLock<Vec<Signature>> = LazyLock::new(|| table(CORE_OPCODES));
static ALL: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    table(INSTRUCTION_TABLE.iter().map(|instruction| instruction.opcode as usize + 1).max().unwrap_or(0))
});

/// The signatures of the first `count` opcodes.
fn table(count: usize) -> Vec<Signature> {
    let mut table = vec![UNKNOWN; count];
    for instruction in INSTRUCTION_TABLE.iter().filter(|instruction| (instruction.opcode as usize) < count) {
        let operands = instruction.operands;
        let required = operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        let result = operands.iter().take(2).position(|operand| operand.kind == OperandKind::IdResult);
        table[instruction.opcode as usize] = Signature {
            op: instruction.opcode,
            min_words: required as u8 + 1,
            result_word: result.map_or(0, |index| index as u8 + 1),
        };
    }
    table
}

/// The signature of an opcode.
#[inline]
pub(crate) fn signature(opcode: u32) -> Signature {
    CORE.get(opcode as usize).or_else(|| ALL.get(opcode as usize)).copied().unwrap_or(UNKNOWN)
}
