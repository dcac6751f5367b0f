//! The checked SPIR-V reader.
//!
//! [`Module::parse`] takes any bytes. It guarantees that the instructions tile the module, that each has a known
//! opcode and its required operands, that result ids are unique, and that every function is a list of terminated
//! blocks. It does not check what operands refer to: [`Module::definition`] and its like return `None` instead.
//! Its tables are sized by the length of the input, never by a number in it.

mod annotation;
mod grammar;
mod identify;
mod instruction;
mod parse;
mod semantic;
mod source;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op};

pub(crate) use crate::model::source_text::is_spirv;
pub(crate) use grammar::signature;
pub(crate) use instruction::Instruction;
pub(crate) use parse::is_specialized;
pub(crate) use semantic::Semantic;
pub(crate) use spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;

/// The largest module that is read, in bytes.
pub(crate) const MAX_MODULE_BYTES: usize = 64 << 20;

/// A SPIR-V id.
pub(crate) type Id = u32;

/// A module whose structure has been checked. It borrows the bytes unless they are big-endian.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module<'a> {
    words: Cow<'a, [[u8; 4]]>,
    /// For each small id, its slot plus 1, or 0.
    dense_slots: Vec<u32>,
    sparse_slots: FxHashMap<Id, u32>,
    /// One for each result id, in the module's order. An index into it is a slot.
    definitions: Vec<Definition>,
    annotations: Vec<annotation::Annotation>,
    /// For each member of each struct, the first of its annotations plus 1, or 0.
    member_annotations: Vec<u32>,
    sets: Vec<(Id, InstructionSet)>,
    execution_modes: Vec<u32>,
    /// The offsets of each `OpSource` and `DebugSource`.
    sources: Vec<u32>,
    /// The offsets of each `OpModuleProcessed`.
    processes: Vec<u32>,
    pub entry_points: Vec<EntryPoint>,
    /// The offsets of the types, specialization constants and variables outside functions, in order.
    pub globals: Vec<Global>,
    /// The offsets of each `DebugGlobalVariable`.
    pub debug_globals: Vec<u32>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    pub contents: Contents,
}

/// What occurs anywhere in a module.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contents {
    /// An `OpLine` or a `DebugSource`.
    pub lines: bool,
    pub loops: bool,
    /// An `OpIsNan` or an `OpIsInf`.
    pub tests_of_nan: bool,
    /// A `DebugValue`, or another instruction without effect that may name a value, as `debugPrintfEXT` does.
    pub idle_operands: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Definition {
    offset: u32,
    /// The index of a label's block, of a function, or of a struct's first member.
    index: u32,
    /// The first of its annotations plus 1, or 0.
    annotations: u32,
    annotation_count: u32,
}

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub(crate) struct EntryPoint {
    pub stage: Stage,
    pub name: String,
    pub function: Id,
    /// The global variables that it lists.
    pub interface: Vec<Id>,
}

/// A declaration outside functions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Global {
    pub offset: u32,
    /// The offset of the `OpLine` directly before it, or 0.
    pub line: u32,
}

/// An `OpFunction`; it has no blocks if it is only declared.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub offset: u32,
    pub blocks: Range<u32>,
    /// The slots of the ids that it defines.
    pub slots: Range<u32>,
    /// Its `DebugFunction`.
    described_by: Option<Id>,
}

/// A basic block, as the offsets of its notable instructions. 0 stands for none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Block {
    pub label: u32,
    pub last_phi: u32,
    pub merge: u32,
    pub terminator: u32,
    /// The debug position where it starts. glslang does not repeat a line in a new block, so this carries over.
    pub position: Position,
}

/// The offsets of the line instruction and the `DebugScope` that are in force, or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u32,
    pub scope: u32,
}

impl Position {
    /// Moves past an instruction, which is the debug instruction `op` if it is one.
    #[inline]
    pub fn follow(&mut self, op: Option<DebugOp>, instruction: Instruction<'_>) {
        match op {
            Some(DebugOp::DebugLine) => self.line = instruction.offset,
            Some(DebugOp::DebugNoLine) => self.line = 0,
            Some(DebugOp::DebugScope) => self.scope = instruction.offset,
            Some(DebugOp::DebugNoScope) => self.scope = 0,
            None if instruction.is(Op::Line) => self.line = instruction.offset,
            None if instruction.is(Op::NoLine) => self.line = 0,
            _ => {}
        }
    }
}

/// What an `OpExtInstImport` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    Glsl,
    /// Any version of `NonSemantic.Shader.DebugInfo`.
    Debug,
    /// A set that has no effect on results.
    Ignored,
    Unknown,
}

/// The diagnostic for a module that breaks the rules of SPIR-V.
#[cold]
pub(crate) fn invalid(message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(
        Diagnostic::error(Code::InvalidSpirv, message).help("build it again, or check it with spirv-val"),
    )
}

impl Module<'_> {
    /// The instruction at an offset, in words, that this module gave out.
    #[inline]
    pub fn at(&self, offset: u32) -> Instruction<'_> {
        Instruction::at(&self.words, offset)
    }

    /// The instructions from an offset that this module gave out to the end.
    pub fn instructions_from(&self, offset: u32) -> impl Iterator<Item = Instruction<'_>> {
        let at = |offset: u32| ((offset as usize) < self.words.len()).then(|| self.at(offset));
        std::iter::successors(at(offset), move |instruction| at(instruction.end()))
    }

    /// Every instruction.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.instructions_from(parse::HEADER_WORDS as u32)
    }

    /// The number of result ids.
    pub fn slot_count(&self) -> usize {
        self.definitions.len()
    }

    /// A dense number for an id that the module defines. Slots rise in the order of the definitions.
    #[inline]
    pub fn slot(&self, id: Id) -> Option<usize> {
        match self.dense_slots.get(id as usize) {
            Some(slot) => slot.checked_sub(1).map(|slot| slot as usize),
            None => self.sparse_slots.get(&id).map(|&slot| slot as usize),
        }
    }

    /// The instruction that defines the id in a slot.
    pub fn in_slot(&self, slot: usize) -> Instruction<'_> {
        self.at(self.definitions[slot].offset)
    }

    /// The instruction that defines an id.
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.slot(id).map(|slot| self.in_slot(slot))
    }

    /// The index of the block that a label starts.
    pub fn block_index(&self, label: Id) -> Option<u32> {
        self.index_of(label, Op::Label)
    }

    /// The index of a function.
    pub fn function_index(&self, function: Id) -> Option<u32> {
        self.index_of(function, Op::Function)
    }

    /// The `DebugFunction` that describes a function.
    pub fn debug_function(&self, function: Id) -> Option<Id> {
        self.functions[self.function_index(function)? as usize].described_by
    }

    fn index_of(&self, id: Id, op: Op) -> Option<u32> {
        let definition = self.definitions[self.slot(id)?];
        self.at(definition.offset).is(op).then_some(definition.index)
    }

    /// The set that an `OpExtInst` is from.
    #[inline]
    pub fn set_of(&self, instruction: Instruction<'_>) -> InstructionSet {
        let id = instruction.word(3);
        self.sets.iter().find(|set| set.0 == id).map_or(InstructionSet::Unknown, |set| set.1)
    }

    /// Which debug instruction this is, if it is one. Its operands start at word 5.
    pub fn debug_op(&self, instruction: Instruction<'_>) -> Option<DebugOp> {
        let extended = instruction.is(Op::ExtInst) || instruction.is(Op::ExtInstWithForwardRefsKHR);
        (extended && self.set_of(instruction) == InstructionSet::Debug)
            .then(|| DebugOp::from_u32(instruction.word(4)))?
    }

    /// The first word of an `OpConstant`.
    pub fn literal(&self, id: Id) -> Option<u32> {
        self.definition(id).filter(|constant| constant.is(Op::Constant)).map(|constant| constant.word(3))
    }

    /// The text of an `OpString`.
    pub fn string(&self, id: Id) -> Option<Cow<'_, str>> {
        self.definition(id).filter(|string| string.is(Op::String)).map(|string| string.string(2))
    }

    /// The execution modes of an entry point. A mode's operands start at word 3 of its instruction.
    pub fn execution_modes(
        &self,
        entry: &EntryPoint,
    ) -> impl Iterator<Item = (ExecutionMode, Instruction<'_>)> {
        self.mode_instructions(entry).filter_map(|mode| Some((ExecutionMode::from_u32(mode.word(2))?, mode)))
    }

    /// The instructions that give an entry point its execution modes, known or not.
    pub fn mode_instructions(&self, entry: &EntryPoint) -> impl Iterator<Item = Instruction<'_>> {
        let function = entry.function;
        self.execution_modes
            .iter()
            .map(|&offset| self.at(offset))
            .filter(move |mode| mode.word(1) == function)
    }
}
