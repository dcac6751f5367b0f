//! What the reader needs of each opcode, from rspirv's grammar, in a table that an opcode indexes.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};

/// The fixed part of an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signature {
    /// The fewest words that it can have; 0 for an unknown opcode.
    pub min_words: u8,
    /// The word that holds its result id: 2 after a result type, 1 without, 0 if it has no result.
    pub result_word: u8,
}

pub(super) static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let mut table = Vec::new();
    for instruction in INSTRUCTION_TABLE.iter() {
        let operands = instruction.operands;
        let required = operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        let result = operands.iter().take(2).position(|operand| operand.kind == OperandKind::IdResult);
        let opcode = instruction.opcode as usize;
        table.resize(table.len().max(opcode + 1), Signature::default());
        table[opcode] = Signature {
            min_words: required as u8 + 1,
            result_word: result.map_or(0, |index| index as u8 + 1),
        };
    }
    table
});

/// The signature of an opcode.
pub(crate) fn signature(opcode: u32) -> Signature {
    SIGNATURES.get(opcode as usize).copied().unwrap_or_default()
}
