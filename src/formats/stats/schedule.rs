//! A program's machine code as steps that take clocks, each with the operations that do work in it.

use super::access::{self, Access, FRAGMENT_PARTS, Row, VERTEX_PARTS};
use super::liveness;
use crate::formats::disasm::vertex::instruction as vertex_text;
use crate::formats::disasm::{self, fragment as text};
use crate::isa::block::{Block, Exec, Layout};
use crate::isa::fragment::{Dw, Mfu, Pseq, Slot};
use crate::isa::vertex::{INSTRUCTION_BYTES, Instruction, ScalarOp, VectorOp};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Interfaces;
use crate::model::program::{CodeLine, FragmentProgram, Program, VertexProgram};
use crate::model::source::Origin;

pub(super) const PACKET_SLOTS: usize = crate::isa::fragment::PACKET_SLOTS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Load,
    Mfu,
    Tex,
    Alu,
    Store,
    Vector,
    Scalar,
}

/// One word, instruction or slot that does work.
pub(super) struct Operation {
    pub unit: Unit,
    /// Which of the step's packets or MFU instructions holds it.
    pub issue: usize,
    /// Its slot in the packet.
    pub slot: usize,
    pub text: String,
    pub origins: Vec<Origin>,
    pub access: Access,
    /// Whether it is the store or the load of a spill.
    pub moves_spill: bool,
    /// The registers that hold a value that is still needed, just before or after it.
    pub live: u32,
    /// For the store of a spill, the origins of the values that it saves.
    pub spilled: Vec<Origin>,
}

impl Operation {
    pub fn new(unit: Unit, text: String, origins: Vec<Origin>, access: Access) -> Self {
        Operation {
            unit,
            issue: 0,
            slot: 0,
            text,
            origins,
            access,
            moves_spill: false,
            live: 0,
            spilled: Vec::new(),
        }
    }
}

/// An EXEC or a vertex instruction.
#[derive(Default)]
pub(super) struct Step {
    pub pass: usize,
    /// The round in its pass.
    pub round: usize,
    /// Its position in the pass, or in the vertex program.
    pub index: usize,
    /// Clocks, or 1 for a vertex instruction.
    pub cost: u32,
    /// For each packet, whether immediates take its last slot.
    pub packets: Vec<bool>,
    pub operations: Vec<Operation>,
}

#[derive(Default)]
pub(super) struct Schedule {
    pub vertex: Vec<Step>,
    pub fragment: Vec<Step>,
    pub blocks: Vec<Block>,
}

impl Schedule {
    pub fn of(program: &Program) -> Outcome<Self> {
        let mut schedule = Schedule {
            vertex: program.vertex.as_ref().map(vertex_steps).unwrap_or_default(),
            ..Schedule::default()
        };
        if let Some(fragment) = &program.fragment {
            schedule.add_fragment(fragment, &program.interfaces)?;
        }
        liveness::annotate(&mut schedule.vertex, VERTEX_PARTS);
        liveness::annotate(&mut schedule.fragment, FRAGMENT_PARTS);
        Ok(schedule)
    }

    fn add_fragment(&mut self, fragment: &FragmentProgram, interfaces: &Interfaces) -> Outcome<()> {
        let mut start = 0;
        for (pass, code) in fragment.passes.iter().map(|pass| &pass.code).enumerate() {
            let block = Block::decode(code).map_err(|error| {
                Diagnostic::error(Code::BadContainer, format!("pass {pass} is damaged: {error}"))
            })?;
            let decoded =
                DecodedPass { block: &block, layout: block.layout(), start, stage: fragment, interfaces };
            self.fragment.extend(
                block.execs.iter().enumerate().map(|(index, exec)| Step {
                    pass,
                    round: index / usize::from(block.rows),
                    index,
                    cost: exec.clocks(),
                    packets: block.packets[exec.alu.range()]
                        .iter()
                        .map(|packet| packet.immediates.is_some())
                        .collect(),
                    operations: decoded.operations(index, exec),
                }),
            );
            start += 4 * code.len() as u32;
            self.blocks.push(block);
        }
        Ok(())
    }
}

/// The known origins of the instruction at `offset`, the main one first.
fn origins_at(lines: &[CodeLine], offset: u32) -> Vec<Origin> {
    disasm::origins(lines, offset).filter(|origin| origin.is_known()).collect()
}

fn vertex_steps(vertex: &VertexProgram) -> Vec<Step> {
    let step = |(index, &words): (usize, &[u32; 4])| {
        let instruction = Instruction::decode(words);
        let mut origins = origins_at(&vertex.lines, index as u32 * INSTRUCTION_BYTES);
        let mut operations = Vec::new();
        let [of_vector, of_scalar] = access::vertex(&instruction);
        let mut add =
            |unit, text, origins, access| operations.push(Operation::new(unit, text, origins, access));
        let has_vector = instruction.vector != VectorOp::Nop;
        if instruction.scalar != ScalarOp::Nop {
            // The scalar operation's origin is the first.
            let own = if has_vector && origins.len() > 1 { vec![origins.remove(0)] } else { origins.clone() };
            add(
                Unit::Scalar,
                vertex_text(&Instruction { vector: VectorOp::Nop, ..instruction }),
                own,
                of_scalar,
            );
        }
        if has_vector {
            add(
                Unit::Vector,
                vertex_text(&Instruction { scalar: ScalarOp::Nop, ..instruction }),
                origins,
                of_vector,
            );
        }
        Step { index, cost: 1, operations, ..Step::default() }
    };
    vertex.code.iter().enumerate().map(step).collect()
}

struct DecodedPass<'a> {
    block: &'a Block,
    layout: Layout,
    /// The byte offset of the block in the fragment code.
    start: u32,
    stage: &'a FragmentProgram,
    interfaces: &'a Interfaces,
}

impl DecodedPass<'_> {
    fn operations(&self, index: usize, exec: &Exec) -> Vec<Operation> {
        let row = index % usize::from(self.block.rows);
        let mut operations = Vec::new();
        let mut add = |unit, (issue, slot), offset: u32, text, access| {
            let origins = origins_at(&self.stage.lines, self.start + offset);
            let moves_spill = match unit {
                Unit::Load => matches!(exec.pseq, Pseq::Spill { .. } | Pseq::SpillRow { .. }),
                Unit::Store => matches!(exec.dw, Dw::Spill { .. } | Dw::SpillRow { .. }),
                _ => false,
            };
            operations.push(Operation {
                issue,
                slot,
                moves_spill,
                ..Operation::new(unit, text, origins, access)
            });
        };
        let own = Row { index: row, stage: self.stage, interfaces: self.interfaces };
        if exec.pseq != Pseq::None {
            add(
                Unit::Load,
                (0, 0),
                self.layout.pseq(index),
                text::pseq(exec.pseq, row, self.stage),
                own.load(exec.pseq),
            );
        }
        for (issue, number) in exec.mfu.range().enumerate().filter(|&(_, at)| self.block.mfu[at] != Mfu::IDLE)
        {
            let mfu = &self.block.mfu[number];
            add(Unit::Mfu, (issue, 0), self.layout.mfu(number), text::mfu(mfu, row), own.mfu(mfu));
        }
        if let Some(tex) = exec.tex {
            add(
                Unit::Tex,
                (0, 0),
                self.layout.tex(index),
                text::tex(tex, row, self.stage, self.interfaces),
                own.fetch(tex),
            );
        }
        for (issue, number) in exec.alu.range().enumerate() {
            let packet = &self.block.packets[number];
            let slots = packet.operations().iter().enumerate();
            for (slot, operation) in slots.filter(|&(_, operation)| *operation != Slot::IDLE) {
                add(
                    Unit::Alu,
                    (issue, slot),
                    self.layout.slot(number, slot),
                    text::slot(packet, slot),
                    access::slot(operation),
                );
            }
        }
        if exec.dw != Dw::None {
            add(
                Unit::Store,
                (0, 0),
                self.layout.dw(index),
                text::dw(exec.dw, row, self.stage),
                own.store(exec.dw),
            );
        }
        operations
    }
}
