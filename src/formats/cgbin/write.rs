//! Lays out a `.cgbin`.

use super::format::{self, HEADER_WORDS, NO_LOCATION, SYMBOL_WORDS, Symbol, info, resource, surface};
use super::symbols;
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, Pseq, Register};
use crate::isa::to_bytes;
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::{Interfaces, TextureKind};
use crate::model::program::{FragmentProgram, Pass, VertexProgram};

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
            u32::from(symbol.resource != resource::NONE) | if symbol.flat { format::FLAT } else { 0 },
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
    let (traffic, decoded) = Traffic::of(program)?;
    // This container leaves it to the driver to reset the upload counters before each pass.
    let encode = |block| Block { resets_counters: false, ..block }.encode().map_err(internal);
    let blocks: Vec<Vec<u32>> = decoded.into_iter().map(encode).collect::<Outcome<_>>()?;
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
pub(super) struct Traffic {
    pub loads: u32,
    pub stores: u32,
    pub targets: u32,
    /// Whether any packet can kill.
    pub kills: bool,
}

fn internal(error: impl std::fmt::Display) -> Box<Diagnostic> {
    Box::new(Diagnostic::internal("cgbin", error))
}

impl Traffic {
    /// The traffic of a program, and its passes.
    pub fn of(program: &FragmentProgram) -> Outcome<(Traffic, Vec<Block>)> {
        let decode = |pass: &Pass| Block::decode(&pass.code).map_err(internal);
        let blocks: Vec<Block> = program.passes.iter().map(decode).collect::<Outcome<_>>()?;
        let mut slots = blocks.iter().flat_map(|block| &block.packets).flat_map(|packet| &packet.slots);
        let mut traffic =
            Traffic { kills: slots.any(|slot| slot.dest == Register::KILL), ..Traffic::default() };
        blocks.iter().flat_map(|block| &block.execs).for_each(|exec| traffic.add(exec.pseq, exec.dw));
        Ok((traffic, blocks))
    }

    /// A bit each for depth, stencil and coverage, unless the program `discards` and does not store it.
    pub fn unmasked(&self, discards: bool) -> u32 {
        let surfaces = [surface::COVERAGE, surface::STENCIL, surface::DEPTH];
        surfaces
            .iter()
            .fold(0, |bits, surface| bits << 1 | u32::from(!discards || self.stores & surface != 0))
    }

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
    words[info::LOADS] |= traffic.unmasked(program.discards) << info::FIRST_MASK_BIT;
    words[info::STORES] = traffic.stores;
    words[info::STORES_COLOR] = u32::from(traffic.targets != 0);
    for (unit, &entry) in program.samplers.iter().enumerate() {
        let kind = match interfaces.fragment.samplers[entry as usize].kind {
            TextureKind::D2 => 1,
            TextureKind::Cube => 2,
            TextureKind::Array => 3,
        };
        words[info::SAMPLER_KINDS + unit / 4] |= kind << (8 * (unit % 4));
        words[info::SAMPLERS_USED + unit / 4] |= 1 << (8 * (unit % 4));
    }
    words[info::SPILL_LINES] = program.spill_slots.div_ceil(4);
    FRAGMENT_CONSTANTS.iter().for_each(|&(word, value)| words[word] = value);
    words
}
