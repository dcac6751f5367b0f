//! A view of one instruction. Reading past its end gives 0, which is no id, so no access can fail.

use std::borrow::Cow;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use spirv::Op;

/// One instruction of a module.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    words: &'a [[u8; 4]],
    /// Its place in the module, in words.
    pub offset: u32,
}

impl<'a> Instruction<'a> {
    /// The instruction at `offset`, whose word count has been checked.
    #[inline]
    pub(super) fn at(words: &'a [[u8; 4]], offset: u32) -> Self {
        let rest = &words[offset as usize..];
        Instruction { words: &rest[..(u32::from_le_bytes(rest[0]) >> 16) as usize], offset }
    }

    #[inline]
    pub fn opcode(self) -> u32 {
        self.word(0) & 0xffff
    }

    /// The operation. The reader refuses unknown ones.
    #[inline]
    pub fn op(self) -> Op {
        super::signature(self.opcode()).op
    }

    #[inline]
    pub fn is(self, op: Op) -> bool {
        self.opcode() == op as u32
    }

    /// The number of words, the opcode's included.
    #[inline]
    pub fn len(self) -> usize {
        self.words.len()
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn end(self) -> u32 {
        self.offset + self.words.len() as u32
    }

    /// A word, counting the opcode's as 0.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    }

    /// The words from `index` on.
    #[inline]
    pub fn words_from(self, index: usize) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        self.words.get(index..).unwrap_or_default().iter().map(|&word| u32::from_le_bytes(word))
    }

    /// The operands that the grammar calls plain ids, as far as each operand has one word.
    pub fn leading_ids(self) -> impl Iterator<Item = u32> + use<'a> {
        let kinds = INSTRUCTION_TABLE.get(self.op()).operands.iter().map(|operand| operand.kind);
        let operands = kinds.take_while(|&kind| kind != OperandKind::LiteralString).zip(self.words_from(1));
        operands.filter(|operand| operand.0 == OperandKind::IdRef).map(|operand| operand.1)
    }

    /// The whole pairs of words from `index` on.
    pub fn pairs_from(self, index: usize) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        let pairs = self.words.get(index..).unwrap_or_default().chunks_exact(2);
        pairs.map(|pair| (u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1])))
    }

    /// The bytes of the string that starts at word `index`, up to its zero or the end of the instruction.
    pub fn bytes(self, index: usize) -> &'a [u8] {
        let bytes = self.words.get(index..).unwrap_or_default().as_flattened();
        std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, std::ffi::CStr::to_bytes)
    }

    /// The string that starts at word `index`.
    pub fn string(self, index: usize) -> Cow<'a, str> {
        text(self.bytes(index))
    }
}

/// As [`String::from_utf8_lossy`], which is several times slower on valid text.
fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
