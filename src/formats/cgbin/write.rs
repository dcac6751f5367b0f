//! Lays out a `.cgbin`, and the part of a `.stream` that libgrate reads.

use super::format::{self, HEADER_WORDS, NO_LOCATION, SYMBOL_WORDS, Symbol, info, resource, surface};
use super::symbols;
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, Pseq};
use crate::isa::to_bytes;
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::{Interfaces, TextureKind};
use crate::model::program::{FragmentProgram, Program, VertexProgram};

/// The information block and the code start on a multiple of this many bytes.
const ALIGNMENT: usize = 16;
/// Words of the information block that have one value in all vendor output, and whose meaning is not known.
const VERTEX_CONSTANTS: [(usize, u32); 1] = [(8, 0x24)];
const FRAGMENT_CONSTANTS: [(usize, u32); 2] = [(16, u32::MAX), (25, 1)];

/// A file that grows at its end, and whose header and records are filled in as their targets get offsets.
struct File(Vec<u8>);

impl File {
    fn with_symbols(symbols: &[Symbol]) -> File {
        let mut file = File(vec![0; 4 * (HEADER_WORDS + SYMBOL_WORDS * symbols.len())]);
        for (index, symbol) in symbols.iter().enumerate() {
            let record = file.record(symbol);
            file.set(HEADER_WORDS + SYMBOL_WORDS * index, &record);
        }
        file.set(3, &[symbols.len() as u32, 4 * HEADER_WORDS as u32]);
        file
    }

    fn set(&mut self, word: usize, words: &[u32]) {
        self.0[4 * word..][..4 * words.len()].copy_from_slice(&to_bytes(words));
    }

    fn add(&mut self, bytes: &[u8], alignment: usize) -> u32 {
        self.0.resize(self.0.len().next_multiple_of(alignment), 0);
        self.0.extend(bytes);
        (self.0.len() - bytes.len()) as u32
    }

    fn add_text(&mut self, text: &str) -> u32 {
        if text.is_empty() { 0 } else { self.add(&[text.as_bytes(), &[0]].concat(), 1) }
    }

    fn record(&mut self, symbol: &Symbol) -> [u32; SYMBOL_WORDS] {
        let is_made = symbol.value.is_some() || symbol.name.starts_with('@');
        let variability = match symbol.resource {
            resource::UNIFORM if symbol.value.is_some() && !symbol.name.starts_with('@') => 0x1007,
            resource::UNIFORM | resource::NONE | resource::SAMPLER..resource::ATTRIBUTE => 0x1006,
            _ => 0x1005,
        };
        let semantic =
            if symbol.name.starts_with('@') { symbol.name.to_uppercase() } else { symbol.semantic.clone() };
        let further = symbol.locations.get(1..).filter(|rest| !rest.is_empty());
        [
            symbol.kind,
            symbol.resource,
            variability,
            symbol.locations.first().copied().unwrap_or(NO_LOCATION),
            self.add_text(&symbol.name),
            symbol.value.map_or(0, |value| self.add(&to_bytes(&value), ALIGNMENT)),
            further.map_or(0, |rest| self.add(&to_bytes(&[&[rest.len() as u32], rest].concat()), 4)),
            self.add_text(&semantic),
            if symbol.is_output { 0x1002 } else { 0x1001 },
            u32::MAX - u32::from(is_made),
            u32::from(symbol.resource != resource::NONE),
            0,
        ]
    }

    /// Ends the file with the information block and the code. Returns the offset of the code.
    fn finish(&mut self, magic: u32, info: &[u32], code: &[u32]) -> u32 {
        let info = self.add(&to_bytes(info), ALIGNMENT);
        let start = self.add(&to_bytes(code), ALIGNMENT);
        self.set(0, &[magic, format::VERSION, self.0.len() as u32]);
        self.set(5, &[info, 4 * code.len() as u32, start]);
        start
    }
}

pub fn vertex(program: &VertexProgram, interfaces: &Interfaces) -> Outcome<Vec<u8>> {
    let mut file = File::with_symbols(&symbols::of_vertex(program, interfaces)?);
    let mut words = [0; info::VERTEX_WORDS];
    words[info::INSTRUCTIONS] = program.code.len() as u32;
    words[info::ATTRIBUTE_MASK] =
        program.attributes.iter().fold(0, |mask, attribute| mask | 1 << attribute.slot);
    words[info::EXPORT_MASK] = program.export_mask.into();
    VERTEX_CONSTANTS.iter().for_each(|&(word, value)| words[word] = value);
    file.finish(format::VERTEX_MAGIC, &words, program.code.as_flattened());
    Ok(file.0)
}

pub fn fragment(program: &FragmentProgram, interfaces: &Interfaces) -> Outcome<Vec<u8>> {
    let internal = |error: &dyn std::fmt::Display| Box::new(Diagnostic::internal("cgbin", error));
    let mut traffic = Traffic::default();
    let mut blocks = Vec::new();
    for pass in &program.passes {
        // This container leaves it to the driver to reset the upload counters before each pass.
        let block =
            Block { resets_counters: false, ..Block::decode(&pass.code).map_err(|error| internal(&error))? };
        block.execs.iter().for_each(|exec| traffic.add(exec.pseq, exec.dw));
        blocks.push(block.encode().map_err(|error| internal(&error))?);
    }
    let (symbols, links) = symbols::of_fragment(program, interfaces, traffic.targets)?;
    let mut file = File::with_symbols(&symbols);
    let records: Vec<u8> = links
        .iter()
        .flat_map(|&(key, row, nibbles)| [0, key, row, 0, nibbles as u8, (nibbles >> 8) as u8])
        .collect();

    let mut words = fragment_info(program, interfaces, &traffic);
    words[info::LINKS] = links.len() as u32;
    words[info::LINKS + 1] = if links.is_empty() { 0 } else { file.add(&records, 4) };
    let table = file.add(&vec![0; 8 * blocks.len()], 4);
    words[info::PASSES..][..2].copy_from_slice(&[blocks.len() as u32, table]);
    let mut offset = file.finish(format::FRAGMENT_MAGIC, &words, &blocks.concat());
    for (index, block) in blocks.iter().enumerate() {
        file.set(table as usize / 4 + 2 * index, &[4 * block.len() as u32, offset]);
        offset += 4 * block.len() as u32;
    }
    Ok(file.0)
}

/// The surfaces that a program loads and stores, and the colour outputs among the latter.
#[derive(Default)]
struct Traffic {
    loads: u32,
    stores: u32,
    targets: u32,
}

impl Traffic {
    fn add(&mut self, pseq: Pseq, dw: Dw) {
        self.loads |= match pseq {
            Pseq::Color { target, .. } | Pseq::Raw { target, .. } => 1 << Dw::SURFACES[usize::from(target)],
            Pseq::Stencil(_) => surface::STENCIL,
            Pseq::Spill { .. } | Pseq::SpillRow { .. } => surface::SPILL,
            Pseq::None | Pseq::Unknown(_) => 0,
        };
        self.stores |= match dw {
            Dw::Color { target, .. } | Dw::LogicOp { target } => {
                self.targets |= 1 << target;
                1 << Dw::SURFACES[usize::from(target)]
            }
            Dw::Depth => surface::DEPTH,
            Dw::Stencil(_) => surface::STENCIL,
            Dw::Coverage => surface::COVERAGE,
            Dw::Spill { .. } | Dw::SpillRow { .. } => surface::SPILL,
            Dw::None | Dw::Unknown(_) => 0,
        };
    }
}

fn fragment_info(
    program: &FragmentProgram,
    interfaces: &Interfaces,
    traffic: &Traffic,
) -> [u32; info::FRAGMENT_WORDS] {
    let mut words = [0; info::FRAGMENT_WORDS];
    words[info::LOADS] = traffic.loads | if program.discards { info::DISCARDS } else { 0 };
    for (bit, surface) in (info::FIRST_MASK_BIT..).zip([surface::DEPTH, surface::STENCIL, surface::COVERAGE])
    {
        words[info::LOADS] |= u32::from(!program.discards || traffic.stores & surface != 0) << bit;
    }
    words[info::STORES] = traffic.stores;
    words[info::STORES_COLOR] = u32::from(traffic.targets != 0);
    for (unit, &entry) in program.samplers.iter().enumerate() {
        let is_cube = interfaces.fragment.samplers[entry as usize].kind == TextureKind::Cube;
        words[info::SAMPLER_KINDS + unit / 4] |= (1 + u32::from(is_cube)) << (8 * (unit % 4));
        words[info::SAMPLERS_USED + unit / 4] |= 1 << (8 * (unit % 4));
    }
    words[info::SPILL_LINES] = program.spill_slots.div_ceil(4);
    FRAGMENT_CONSTANTS.iter().for_each(|&(word, value)| words[word] = value);
    words
}

/// A `.stream` of Tegra 2's version, with the code as its only section.
pub fn stream(program: &Program) -> Vec<u8> {
    const VERSION: u32 = 0x1_0008;
    const TABLE_START: usize = 5;
    const SECTIONS: usize = 19;
    const CODE_ENTRY: usize = 13;
    const CODE_KIND: u32 = 19;

    let (magic, code) = match (&program.vertex, &program.fragment) {
        (Some(vertex), _) => {
            // The host1x words that start an upload at instruction 0.
            let upload = [0x4205_0000, 0x2206_0000 + 4 * vertex.code.len() as u32];
            (0x2683_6d1f, [&upload, vertex.code.as_flattened()].concat())
        }
        (None, fragment) => {
            let passes = fragment.iter().flat_map(|fragment| &fragment.passes);
            (0x2683_6d2f, passes.flat_map(|pass| pass.code.iter().copied()).collect())
        }
    };
    let mut words = vec![0, magic, VERSION, TABLE_START as u32, SECTIONS as u32];
    words.resize(TABLE_START + 4 * SECTIONS, 0);
    let entry = [CODE_KIND, words.len() as u32, 4 * code.len() as u32, 4 * code.len() as u32];
    words[TABLE_START + 4 * CODE_ENTRY..][..4].copy_from_slice(&entry);
    words.extend(code);
    words[0] = words.iter().fold(0, |sum, &word| sum.wrapping_add(word));
    to_bytes(&words)
}
