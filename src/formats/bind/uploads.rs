//! The words that load constants and uniforms, with the literals in place and a gap for every other value.

use super::{Commands, Place, host1x};
use crate::formats::reflect::{Format, Fragment, Load, Source, Vertex};
use crate::isa::fragment::UNIFORMS;
use crate::isa::number::Part;

const CONSTANT_INDEX: u32 = 0x207;
const CONSTANT_DATA: u32 = 0x208;
const FIRST_UNIFORM: u32 = 0x820;

/// Where one value goes.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    pub place: Place,
    /// `None` for a vertex constant, which is an f32.
    pub part: Option<Part>,
    pub source: Source,
}

impl Patch {
    /// The bits that `value` adds to its word.
    pub fn encode(&self, value: f32) -> u32 {
        self.part.map_or(value.to_bits(), |part| part.place(part.encode(value)))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Template {
    /// The memory holds the passes' reloads, end to end.
    pub commands: Commands,
    /// The number of words that each pass reloads with.
    pub reload_words: Vec<usize>,
    pub patches: Vec<Patch>,
}

impl Template {
    pub fn new(vertex: Option<&Vertex>, fragment: Option<&Fragment>) -> Self {
        let mut template = Template::default();
        vertex.into_iter().for_each(|vertex| template.constants(vertex));
        let Some(fragment) = fragment else { return template };
        template.registers(&fragment.uniforms, false);
        for pass in &fragment.passes {
            let start = template.commands.memory.len();
            template.registers(&pass.reloads, true);
            template.reload_words.push(template.commands.memory.len() - start);
        }
        template
    }

    fn constants(&mut self, vertex: &Vertex) {
        let Some(last) = vertex.constants.iter().map(|constant| usize::from(constant.slot)).max() else {
            return;
        };
        let words = &mut self.commands.words;
        host1x::imm(words, CONSTANT_INDEX, 0);
        let first = words.len() + 1;
        host1x::nonincr(words, CONSTANT_DATA, &vec![0; 4 * (last + 1)]);
        for constant in &vertex.constants {
            let index = first + 4 * usize::from(constant.slot) + usize::from(constant.component);
            self.add(Place { in_memory: false, index }, None, &constant.source);
        }
    }

    /// One write for each run of registers, since a register between two runs may hold a value that must stay.
    fn registers(&mut self, loads: &[Load], in_memory: bool) {
        let mut registers: Vec<u8> = loads.iter().map(|load| load.register).collect();
        registers.sort_unstable();
        registers.dedup();
        let words = if in_memory { &mut self.commands.memory } else { &mut self.commands.words };
        let mut indices = [0; UNIFORMS];
        for run in registers.chunk_by(|a, b| a + 1 == *b) {
            for (&register, index) in run.iter().zip(words.len() + 1..) {
                indices[usize::from(register)] = index;
            }
            host1x::incr(words, FIRST_UNIFORM + u32::from(run[0]), &[0; UNIFORMS][..run.len()]);
        }
        for load in loads {
            let part = match load.format {
                Format::Fp20 => Part::Fp20,
                Format::Fx10Low => Part::Fx10Low,
                Format::Fx10High => Part::Fx10High,
            };
            self.add(
                Place { in_memory, index: indices[usize::from(load.register)] },
                Some(part),
                &load.source,
            );
        }
    }

    fn add(&mut self, place: Place, part: Option<Part>, source: &Source) {
        match *source {
            Source::Bits { bits } => {
                *place.of(&mut self.commands) |= part.map_or(bits, |part| part.place(bits))
            }
            _ => self.patches.push(Patch { place, part, source: source.clone() }),
        }
    }
}
