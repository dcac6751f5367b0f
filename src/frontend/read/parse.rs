//! The one pass over a module's words that checks their structure and fills the tables of a [`Module`].

use std::borrow::Cow;

use spirv::{ExecutionModel, Op};

use super::grammar::{Signature, signature};
use super::{
    Block, DebugOp, Definition, EntryPoint, Function, Global, Id, Instruction, InstructionSet,
    MAX_MODULE_BYTES, Module, Position, identify, invalid,
};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;

pub(super) const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u32 = 6;
/// Ids up to this are looked up in a table even in a short module; spirv-remap spreads them that far.
const MIN_DENSE_IDS: usize = 1 << 13;
/// Room for the types and variables of most modules, and for their names and decorations.
const USUAL_DECLARATIONS: usize = 64;
/// The most instruction sets, which are searched in turn.
const MAX_SETS: usize = 64;
/// The most source files whose text is looked for. Further ones keep their lines.
const MAX_SOURCES: usize = 1024;

impl<'a> Module<'a> {
    /// Checks and indexes a module of either byte order.
    pub fn parse(bytes: &'a [u8]) -> Outcome<Self> {
        let words = split_words(bytes)?;
        let mut parser = Parser { bound: u32::from_le_bytes(words[3]), ..Parser::default() };
        parser.module.dense_slots = vec![0; (parser.bound as usize).min(words.len().max(MIN_DENSE_IDS))];
        parser.module.definitions.reserve(words.len().min(parser.bound as usize));
        parser.module.globals.reserve(USUAL_DECLARATIONS);
        parser.annotations.reserve(USUAL_DECLARATIONS);
        parser.run(&words)?;
        let mut module = Module { words, ..parser.module };
        module.annotate(&parser.annotations)?;
        Ok(module)
    }
}

pub(super) fn limit(message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Code::InputLimit, message))
}

fn split_words(bytes: &[u8]) -> Outcome<Cow<'_, [[u8; 4]]>> {
    if !super::is_spirv(bytes) {
        return Err(identify::not_spirv(bytes).into());
    }
    let length = bytes.len();
    if length > MAX_MODULE_BYTES {
        return Err(limit(format!("the module has {length} bytes; the limit is {MAX_MODULE_BYTES}")));
    }
    let (words, rest) = bytes.as_chunks::<4>();
    if words.len() < HEADER_WORDS {
        return Err(invalid("the module is truncated inside its header"));
    }
    if !rest.is_empty() {
        let cause = "it is truncated, has trailing bytes, or had its line endings converted";
        return Err(invalid(format!("the module's {length} bytes are not a multiple of 4: {cause}")));
    }
    let words: Cow<'_, [[u8; 4]]> = if u32::from_le_bytes(words[0]) == spirv::MAGIC_NUMBER {
        Cow::Borrowed(words)
    } else {
        words.iter().map(|&word| u32::from_be_bytes(word).to_le_bytes()).collect()
    };
    let [_, minor, major, _] = words[1].map(u32::from);
    if major != 1 || minor > NEWEST_MINOR_VERSION {
        let message = format!("SPIR-V version {major}.{minor} is not one of 1.0 to 1.{NEWEST_MINOR_VERSION}");
        let help = "build for an older version, such as glslang's --target-env spirv1.6";
        return Err(Diagnostic::error(Code::InvalidSpirv, message).help(help).into());
    }
    Ok(words)
}

/// Where in the module's structure the next instruction stands.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Outside,
    BetweenBlocks,
    InBlock,
}

#[derive(Default)]
struct Parser {
    module: Module<'static>,
    bound: u32,
    place: Place,
    position: Position,
    /// Where the instruction after the last `OpLine` starts.
    after_line: u32,
    has_memory_model: bool,
    /// Names and decorations precede their targets, so they wait for the end.
    annotations: Vec<u32>,
}

impl Parser {
    fn run(&mut self, words: &[[u8; 4]]) -> Outcome<()> {
        let mut offset = HEADER_WORDS;
        while let Some(&first) = words.get(offset) {
            let first = u32::from_le_bytes(first);
            let count = (first >> 16) as usize;
            let signature = signature(first & 0xffff);
            if signature.min_words == 0 || count < signature.min_words.into() || count > words.len() - offset
            {
                return Err(malformed(first, signature, &words[offset..], 4 * offset));
            }
            let instruction = Instruction::at(words, offset as u32);
            if signature.result_word != 0 {
                self.define(instruction.word(signature.result_word.into()), instruction)?;
            }
            self.record(signature.op, instruction)?;
            offset += count;
        }
        if self.place != Place::Outside {
            return Err(invalid("the module is truncated: its last function has no OpFunctionEnd"));
        }
        if !self.has_memory_model {
            return Err(invalid("the module is truncated or incomplete: it has no memory model"));
        }
        Ok(())
    }

    fn define(&mut self, id: Id, instruction: Instruction<'_>) -> Outcome<()> {
        if id == 0 || id >= self.bound {
            return Err(invalid(format!("the id %{id} is outside the header's bound of {}", self.bound)));
        }
        let module = &mut self.module;
        let slot = module.definitions.len() as u32;
        let repeated = match module.dense_slots.get_mut(id as usize) {
            Some(entry) => std::mem::replace(entry, slot + 1) != 0,
            None => module.sparse_slots.insert(id, slot).is_some(),
        };
        if repeated {
            return Err(invalid(format!("the id %{id} is defined twice")));
        }
        let index = if instruction.is(Op::TypeStruct) {
            let first = module.member_annotations.len();
            module.member_annotations.resize(first + instruction.len() - 2, 0);
            first
        } else if instruction.is(Op::Label) {
            module.blocks.len()
        } else {
            module.functions.len()
        };
        module.definitions.push(Definition {
            offset: instruction.offset,
            index: index as u32,
            ..Definition::default()
        });
        Ok(())
    }

    fn record(&mut self, op: Op, instruction: Instruction<'_>) -> Outcome<()> {
        let offset = instruction.offset;
        match op {
            Op::Line => {
                (self.position.line, self.after_line) = (offset, instruction.end());
                self.module.contents.lines = true;
            }
            Op::NoLine => self.position.line = 0,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match self.module.debug_op(instruction) {
                Some(DebugOp::DebugFunctionDefinition) => {
                    if let Some(function) = self.module.functions.last_mut() {
                        function.described_by = Some(instruction.word(5));
                    }
                }
                Some(DebugOp::DebugSource) if self.module.sources.len() < MAX_SOURCES => {
                    self.module.sources.push(offset);
                    self.module.contents.lines = true;
                }
                Some(DebugOp::DebugValue) => self.module.contents.idle_operands = true,
                Some(DebugOp::DebugGlobalVariable) => self.module.debug_globals.push(offset),
                op => self.position.follow(op, instruction),
            },
            op @ (Op::Function | Op::FunctionEnd | Op::Label) => self.delimit(op, offset)?,
            op if self.place == Place::Outside => self.record_global(op, instruction)?,
            Op::FunctionParameter | Op::Nop => {}
            op => self.record_in_block(op, offset)?,
        }
        Ok(())
    }

    fn delimit(&mut self, op: Op, offset: u32) -> Outcome<()> {
        let module = &mut self.module;
        let (blocks, slots) = (module.blocks.len() as u32, module.definitions.len() as u32);
        self.place = match (op, self.place, module.functions.last_mut()) {
            (Op::Function, Place::Outside, _) => {
                module.functions.push(Function {
                    offset,
                    blocks: blocks..blocks,
                    slots: slots..slots,
                    described_by: None,
                });
                Place::BetweenBlocks
            }
            (Op::Label, Place::BetweenBlocks, _) => {
                module.blocks.push(Block { label: offset, position: self.position, ..Block::default() });
                Place::InBlock
            }
            (Op::FunctionEnd, Place::BetweenBlocks, Some(function)) => {
                (function.blocks.end, function.slots.end) = (blocks, slots);
                self.position = Position::default();
                Place::Outside
            }
            (_, Place::InBlock, _) => {
                return Err(invalid(format!("the block before byte {} has no terminator", 4 * offset)));
            }
            _ => return Err(misplaced(op, offset)),
        };
        Ok(())
    }

    fn record_in_block(&mut self, op: Op, offset: u32) -> Outcome<()> {
        let (Place::InBlock, Some(block)) = (self.place, self.module.blocks.last_mut()) else {
            return Err(misplaced(op, offset));
        };
        match op {
            Op::Phi => block.last_phi = offset,
            Op::SelectionMerge => block.merge = offset,
            Op::LoopMerge => (block.merge, self.module.contents.loops) = (offset, true),
            Op::IsNan | Op::IsInf => self.module.contents.tests_of_nan = true,
            Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue => {
                block.terminator = offset
            }
            Op::Kill | Op::TerminateInvocation | Op::Unreachable => block.terminator = offset,
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                block.terminator = offset
            }
            _ => {}
        }
        if block.terminator != 0 {
            self.place = Place::BetweenBlocks;
        }
        Ok(())
    }

    fn record_global(&mut self, op: Op, instruction: Instruction<'_>) -> Outcome<()> {
        let (module, offset) = (&mut self.module, instruction.offset);
        match op {
            Op::Constant | Op::String | Op::Capability | Op::TypeForwardPointer => {}
            Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate => self.annotations.push(offset),
            Op::DecorateId | Op::DecorateString | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.annotations.push(offset)
            }
            Op::ModuleProcessed => module.processes.push(offset),
            Op::GroupDecorate | Op::GroupMemberDecorate => self.annotations.push(offset),
            Op::MemoryModel => self.has_memory_model = true,
            Op::Source if module.sources.len() < MAX_SOURCES => module.sources.push(offset),
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(offset),
            Op::EntryPoint => module.entry_points.push(entry_point(instruction)?),
            Op::ExtInstImport if module.sets.len() == MAX_SETS => {
                return Err(limit(format!("the module imports more than {MAX_SETS} instruction sets")));
            }
            Op::ExtInstImport => {
                let set = instruction_set(instruction.bytes(2));
                module.sets.push((instruction.word(1), set));
                module.contents.idle_operands |= set == InstructionSet::Ignored;
            }
            _ if op.is_type() || op == Op::Variable || is_specialized(op) => {
                let line = if self.after_line == offset { self.position.line } else { 0 };
                module.globals.push(Global { offset, line });
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether the value of a constant can depend on what is specialized, apart from its parts.
pub(crate) fn is_specialized(op: Op) -> bool {
    matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantOp)
}

fn instruction_set(name: &[u8]) -> InstructionSet {
    match name {
        b"GLSL.std.450" => InstructionSet::Glsl,
        _ if name.starts_with(b"NonSemantic.Shader.DebugInfo.") => InstructionSet::Debug,
        b"OpenCL.DebugInfo.100" | b"DebugInfo" => InstructionSet::Ignored,
        _ if name.starts_with(b"NonSemantic.") => InstructionSet::Ignored,
        _ => InstructionSet::Unknown,
    }
}

fn entry_point(instruction: Instruction<'_>) -> Outcome<EntryPoint> {
    let model = instruction.word(1);
    let stage = match ExecutionModel::from_u32(model) {
        Some(ExecutionModel::Vertex) => Stage::Vertex,
        Some(ExecutionModel::TessellationControl) => Stage::TessellationControl,
        Some(ExecutionModel::TessellationEvaluation) => Stage::TessellationEvaluation,
        Some(ExecutionModel::Geometry) => Stage::Geometry,
        Some(ExecutionModel::Fragment) => Stage::Fragment,
        Some(ExecutionModel::GLCompute | ExecutionModel::Kernel) => Stage::Compute,
        Some(ExecutionModel::TaskNV | ExecutionModel::TaskEXT) => Stage::Task,
        Some(ExecutionModel::MeshNV | ExecutionModel::MeshEXT) => Stage::Mesh,
        Some(_) => Stage::RayTracing,
        None => return Err(invalid(format!("an entry point has the unknown execution model {model}"))),
    };
    let interface = instruction.words_from(3 + instruction.bytes(3).len() / 4 + 1).collect();
    Ok(EntryPoint {
        stage,
        name: instruction.string(3).into_owned(),
        function: instruction.word(2),
        interface,
    })
}

fn misplaced(op: Op, offset: u32) -> Box<Diagnostic> {
    invalid(format!("the Op{op:?} at byte {} is out of place", 4 * offset))
}

/// Why the instruction that starts `rest`, at `byte`, cannot be read.
#[cold]
fn malformed(first: u32, signature: Signature, rest: &[[u8; 4]], byte: usize) -> Box<Diagnostic> {
    let (opcode, count) = (first & 0xffff, first >> 16);
    invalid(if first == spirv::MAGIC_NUMBER {
        format!("a second module starts at byte {byte}; modules are joined with spirv-link, not end to end")
    } else if rest.iter().all(|&word| word == [0; 4]) {
        format!("the module has trailing zero padding from byte {byte}")
    } else if signature.min_words == 0 {
        format!("the instruction at byte {byte} has the unknown opcode {opcode}")
    } else if count < signature.min_words.into() {
        format!("the instruction at byte {byte} has a word count of {count}, too few for opcode {opcode}")
    } else {
        format!("the module is truncated inside the instruction at byte {byte}")
    })
}
