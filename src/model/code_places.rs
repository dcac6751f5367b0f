//! Finds the source of a thing in finished code, so that a warning about the code has a line.

use crate::isa::block::Block;
use crate::isa::fragment::{Dw, Register};
use crate::isa::vertex::{INSTRUCTION_BYTES, Instruction, Source};
use crate::model::program::{CodeLine, FragmentProgram, LoadSource, Program, VertexProgram};
use crate::model::source::Origin;

/// The first origin that is known of the instructions at `offsets`.
fn first_known(lines: &[CodeLine], offsets: impl IntoIterator<Item = u32>) -> Origin {
    let at = |offset: u32| {
        let rest = &lines[lines.partition_point(|line| line.offset < offset)..];
        rest.iter().take_while(|line| line.offset == offset).map(|line| line.origin).find(|it| it.is_known())
    };
    offsets.into_iter().find_map(at).unwrap_or_default()
}

impl FragmentProgram {
    /// Each pass with its number and its byte offset.
    fn blocks(&self) -> impl Iterator<Item = (usize, u32, Block)> {
        let mut end = 0;
        self.passes.iter().enumerate().filter_map(move |(number, pass)| {
            let start = end;
            end += 4 * pass.code.len() as u32;
            Some((number, start, Block::decode(&pass.code).ok()?))
        })
    }

    /// Where the first value that is spilled is needed again.
    pub(crate) fn first_spill(&self) -> Origin {
        let offsets = self.blocks().flat_map(|(_, start, block)| {
            let layout = block.layout();
            let spills = block
                .execs
                .iter()
                .enumerate()
                .filter(|it| matches!(it.1.dw, Dw::Spill { .. } | Dw::SpillRow { .. }));
            spills.map(|(index, _)| start + layout.dw(index)).collect::<Vec<_>>()
        });
        first_known(&self.lines, offsets).or(self.start_of_pass(0))
    }

    /// The first line that a pass, or one after it, has code of.
    pub(crate) fn start_of_pass(&self, pass: usize) -> Origin {
        let start: usize = self.passes.iter().take(pass).map(|pass| 4 * pass.code.len()).sum();
        first_known(&self.lines, self.lines.iter().map(|line| line.offset).filter(|&it| it as usize >= start))
    }

    fn first_use(&self, source: LoadSource) -> Origin {
        let offsets = self.blocks().flat_map(|(number, start, block)| {
            let loads =
                self.uniforms.iter().chain(&self.passes[number].reloads).filter(|it| it.source == source);
            let places: Vec<_> = loads.map(|load| (Register::uniform(load.register), load.part)).collect();
            let mut offsets = Vec::new();
            for (index, packet) in block.packets.iter().enumerate() {
                for (position, slot) in packet.operations().iter().enumerate() {
                    let mut operands = [slot.a, slot.b, slot.c].into_iter().chain(slot.operand_d());
                    if operands.any(|operand| places.contains(&(operand.register, operand.part))) {
                        offsets.push(start + block.layout().slot(index, position));
                    }
                }
            }
            offsets
        });
        first_known(&self.lines, offsets)
    }
}

impl VertexProgram {
    fn first_use(&self, source: LoadSource) -> Origin {
        let Some(load) = self.constants.iter().find(|load| load.source == source) else {
            return Origin::NONE;
        };
        let reads = |words: &[u32; 4]| {
            let Instruction { a, b, c, constant, .. } = Instruction::decode(*words);
            constant == u16::from(load.slot)
                && [a, b, c]
                    .iter()
                    .any(|it| it.source == Source::Constant && it.swizzle.contains(&load.component))
        };
        let readers = self.code.iter().zip(0..).filter(|(words, _)| reads(words));
        first_known(&self.lines, readers.map(|(_, index)| index * INSTRUCTION_BYTES))
    }
}

impl Program {
    /// The first line that reads a loaded value.
    pub(crate) fn first_use(&self, source: LoadSource) -> Origin {
        let in_vertex = self.vertex.as_ref().map_or(Origin::NONE, |stage| stage.first_use(source));
        in_vertex.or(self.fragment.as_ref().map_or(Origin::NONE, |stage| stage.first_use(source)))
    }
}
