//! The words that load constants and uniforms, with the literals in place and a gap for every other value.

use super::{Commands, Place, host1x};
use crate::formats::state::register;
use crate::isa::fragment::UNIFORMS;
use crate::isa::number::Part;
use crate::model::program::{LoadSource, Program, UniformLoad, VertexProgram};

/// Where one value goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub place: Place,
    /// `None` for a vertex constant, which is an f32.
    pub part: Option<Part>,
    pub source: LoadSource,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    /// The memory holds the passes' reloads, end to end.
    pub commands: Commands,
    /// The number of words that each pass reloads with.
    pub reload_words: Vec<usize>,
    /// In the order of their places.
    pub patches: Vec<Patch>,
}

impl Template {
    pub fn new(program: &Program) -> Self {
        let mut template = Template::default();
        program.vertex.iter().for_each(|vertex| template.constants(vertex));
        if let Some(fragment) = &program.fragment {
            template.registers(&fragment.uniforms, false);
            for pass in &fragment.passes {
                let start = template.commands.memory.len();
                template.registers(&pass.reloads, true);
                template.reload_words.push(template.commands.memory.len() - start);
            }
        }
        template.patches.sort_by_key(|patch| patch.place);
        template
    }

    fn constants(&mut self, vertex: &VertexProgram) {
        let Some(last) = vertex.constants.iter().map(|constant| usize::from(constant.slot)).max() else {
            return;
        };
        let words = &mut self.commands.words;
        host1x::imm(words, register::CONSTANT_INDEX, 0);
        let first = words.len() + 1;
        host1x::nonincr(words, register::CONSTANTS, &[0; 1024][..4 * (last + 1)]);
        self.patches.reserve(vertex.constants.len());
        for constant in &vertex.constants {
            let index = first + 4 * usize::from(constant.slot) + usize::from(constant.component);
            self.add(Place { in_memory: false, index }, None, constant.source);
        }
    }

    /// One write for each run of registers, since a register between two runs may hold a value that must stay.
    fn registers(&mut self, loads: &[UniformLoad], in_memory: bool) {
        let mut left = loads.iter().fold(0u64, |mask, load| mask | 1 << load.register);
        let words = if in_memory { &mut self.commands.memory } else { &mut self.commands.words };
        let mut indices = [0; UNIFORMS];
        while left != 0 {
            let first = left.trailing_zeros();
            let count = (left >> first).trailing_ones();
            let run = &mut indices[first as usize..][..count as usize];
            run.iter_mut().zip(words.len() + 1..).for_each(|(entry, index)| *entry = index);
            host1x::incr(words, register::UNIFORMS + first, &[0; UNIFORMS][..count as usize]);
            left &= u64::MAX << (first + count);
        }
        for load in loads {
            let place = Place { in_memory, index: indices[usize::from(load.register)] };
            self.add(place, Some(load.part), load.source);
        }
    }

    fn add(&mut self, place: Place, part: Option<Part>, source: LoadSource) {
        match source {
            LoadSource::Bits(bits) => {
                *place.of(&mut self.commands) |= part.map_or(bits, |part| part.place(bits))
            }
            _ => self.patches.push(Patch { place, part, source }),
        }
    }
}
