//! Writes a `.stream`: one stage with the tables that NVIDIA's GL driver takes from `glShaderBinary` and from its
//! compiler.
//!
//! The driver checks little but the sum and the version, and finds each section by its position in the table.

mod state;
#[cfg(test)]
pub(crate) mod tests;
mod uniforms;

use rustc_hash::FxHashMap;

use super::format::{Symbol, key, resource, type_of};
use super::symbols::{self, LinkRecord};
use super::write::Traffic;
use crate::formats::bind::host1x;
use crate::formats::bind::sequencer::Tables;
use crate::formats::bind::uploads::Template;
use crate::formats::state::register;
use crate::isa::link::MAX_INSTRUCTIONS;
use crate::isa::to_bytes;
use crate::isa::vertex::ATTRIBUTES;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Scalar;
use crate::model::options::Options;
use crate::model::program::{FragmentProgram, Program, VertexProgram};
use uniforms::{Uniforms, gl_type};

pub(crate) const VERTEX_MAGIC: u32 = 0x2683_6d1f;
pub(crate) const FRAGMENT_MAGIC: u32 = 0x2683_6d2f;
/// That of Tegra 2.
const VERSION: u32 = 0x1_0008;
const TABLE_START: usize = 5;
const ENTRIES: usize = 19;

/// A section's position in the table, and its kind.
type Entry = (usize, u32);

const NAMES: Entry = (0, 1);
const ATTRIBUTE_RECORDS: Entry = (1, 2);
const OUTPUTS: Entry = (2, 3);
const LINKS: Entry = (2, 4);
const BUILT_IN_LINKS: Entry = (4, 7);
const UNIFORM_RECORDS: Entry = (5, 8);
const PLACEMENTS: Entry = (6, 13);
const SAMPLERS: Entry = (7, 14);
const TARGET_STATE: Entry = (8, 22);
const LOGIC_STATE: Entry = (9, 23);
const VERTEX_FACTS: Entry = (10, 16);
const FRAGMENT_FACTS: Entry = (10, 15);
const CONSTANTS: Entry = (12, 18);
const CODE: Entry = (13, 19);
const TABLES: Entry = (14, 20);
const RELOCATIONS: Entry = (15, 21);

struct Stream {
    words: Vec<u32>,
    names: Vec<u8>,
    offsets: FxHashMap<String, u32>,
}

impl Stream {
    fn new(magic: u32) -> Stream {
        let mut words = vec![0, magic, VERSION, TABLE_START as u32, ENTRIES as u32];
        words.resize(TABLE_START + 4 * ENTRIES, 0);
        Stream { words, names: Vec::new(), offsets: FxHashMap::default() }
    }

    fn name(&mut self, name: &str) -> u32 {
        *self.offsets.entry(name.to_owned()).or_insert_with(|| {
            self.names.extend(name.bytes().chain([0]));
            (self.names.len() - name.len() - 1) as u32
        })
    }

    fn section(&mut self, (position, kind): Entry, count: usize, words: &[u32]) {
        if !words.is_empty() {
            let entry = [kind, self.words.len() as u32, count as u32, 4 * words.len() as u32];
            self.words[TABLE_START + 4 * position..][..4].copy_from_slice(&entry);
            self.words.extend(words);
        }
    }

    fn records<const SIZE: usize>(&mut self, entry: Entry, records: &[[u32; SIZE]]) {
        self.section(entry, records.len(), records.as_flattened());
    }

    /// A section whose count is of bytes.
    fn bytes(&mut self, entry: Entry, words: &[u32]) {
        self.section(entry, 4 * words.len(), words);
    }

    fn uniforms(&mut self, uniforms: &Uniforms) {
        let records: Vec<[u32; 9]> = (uniforms.records.iter())
            .map(|(name, [kind, elements, list, offset, flags])| {
                [self.name(name), *kind, *elements, *elements, *list, *offset, *flags, u32::MAX, 0]
            })
            .collect();
        self.records(UNIFORM_RECORDS, &records);
        self.section(PLACEMENTS, uniforms.placements.len(), &uniforms.placements);
        self.section(SAMPLERS, uniforms.samplers.len(), &uniforms.samplers);
        self.bytes(CONSTANTS, &uniforms.constants);
    }

    fn finish(mut self) -> Vec<u8> {
        let mut names = std::mem::take(&mut self.names);
        let count = names.len();
        names.resize(count.next_multiple_of(4), 0);
        self.section(
            NAMES,
            count,
            &names.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect::<Vec<_>>(),
        );
        self.words[0] = self.words.iter().fold(0, |sum, &word| sum.wrapping_add(word));
        to_bytes(&self.words)
    }
}

fn is_varying(symbol: &Symbol) -> bool {
    (resource::VARYING..resource::NONE).contains(&symbol.resource)
}

/// The first words of an output or a link record.
fn varying_record(stream: &mut Stream, symbol: &Symbol) -> [u32; 3] {
    [stream.name(&symbol.name), type_of(symbol.kind).1.into(), symbol.flat.into()]
}

pub fn vertex(program: &Program, vertex: &VertexProgram) -> Outcome<Vec<u8>> {
    let mut stream = Stream::new(VERTEX_MAGIC);
    let symbols = symbols::of_vertex_interface(vertex, &program.interfaces)?;
    let attribute_mask = vertex.attributes.iter().fold(0, |mask, attribute| mask | 1 << attribute.slot);

    // A matrix has a record for each column, so one that is not read needs a slot too: any that is not enabled.
    let spare = (!attribute_mask as u32).trailing_zeros().min(ATTRIBUTES as u32 - 1);
    let inputs = symbols.iter().filter(|symbol| !symbol.is_output);
    let attributes: Vec<[u32; 3]> = inputs
        .map(|symbol| {
            let (_, components, columns) = type_of(symbol.kind);
            let slot =
                if symbol.resource == resource::NONE { spare } else { symbol.resource - resource::ATTRIBUTE };
            Ok([stream.name(&symbol.name), gl_type(&symbol.name, Scalar::F32, components, columns)?, slot])
        })
        .collect::<Outcome<_>>()?;
    stream.records(ATTRIBUTE_RECORDS, &attributes);

    let mut outputs: Vec<&Symbol> = symbols.iter().filter(|symbol| is_varying(symbol)).collect();
    outputs.sort_by_key(|symbol| &symbol.name);
    let outputs: Vec<[u32; 4]> = (outputs.into_iter())
        .map(|symbol| {
            let [name, components, flat] = varying_record(&mut stream, symbol);
            [name, components, flat, vertex.export_rank(symbol.locations[0] as u8)]
        })
        .collect();
    stream.records(OUTPUTS, &outputs);

    let uniforms = Uniforms::of_vertex(program, vertex)?;
    stream.uniforms(&uniforms);
    let facts = [
        vertex.point_size_export.is_some().into(),
        uniforms.store_bytes,
        4 * uniforms.constants.len() as u32,
        uniforms.elements,
        vertex.point_size_export.map_or(0, |export| vertex.export_rank(export)),
        0,
        attribute_mask as u32,
        vertex.export_mask.into(),
        0,
    ];
    stream.records(VERTEX_FACTS, &[facts]);
    let mut code = Vec::new();
    host1x::imm(&mut code, register::VERTEX_CODE_INDEX, 0);
    host1x::nonincr(&mut code, register::VERTEX_CODE, vertex.code.as_flattened());
    stream.bytes(CODE, &code);
    Ok(stream.finish())
}

pub fn fragment(program: &Program, fragment: &FragmentProgram, options: &Options) -> Outcome<Vec<u8>> {
    let mut stream = Stream::new(FRAGMENT_MAGIC);
    let mut symbols = Vec::new();
    let records = symbols::fragment_inputs(fragment, &program.interfaces.fragment.inputs, &mut symbols)?;
    links(&mut stream, &symbols, records)?;

    let template = Template::new(program);
    let uniforms = Uniforms::of_fragment(program, fragment, &template)?;
    stream.uniforms(&uniforms);
    let (traffic, _) = Traffic::of(fragment)?;
    stream.records(TARGET_STATE, &state::targets(fragment, traffic.targets, options).map(|word| [word]));
    stream.records(LOGIC_STATE, &[[state::logic(fragment)]]);
    let tables = if fragment.passes.len() > 1 {
        Tables::new(&fragment.passes, &template.reload_words)
    } else {
        Tables::default()
    };

    let [blend_color, y_offset, y_scale] = uniforms.driver_lists;
    let flags = [fragment.discards, blend_color.is_some(), y_offset.is_some(), y_scale.is_some()];
    let mut facts = [0; 31];
    facts[..18].copy_from_slice(&[
        (0..).zip(flags).map(|(bit, flag)| u32::from(flag) << bit).sum::<u32>()
            | u32::from(traffic.kills && !fragment.discards) << 5,
        fragment.passes.len() as u32,
        traffic.unmasked(fragment.discards),
        traffic.loads,
        0,
        fragment.passes[0].code[2],
        fragment.passes[0].code[3],
        if fragment.spill_slots > 0 { 0x8014 } else { 0x2015 },
        fragment.spill_slots.div_ceil(4),
        0,
        uniforms.store_bytes,
        4 * uniforms.constants.len() as u32,
        4 * (uniforms.constants.len() - template.commands.memory.len()) as u32,
        4 * tables.first_words as u32,
        uniforms.elements,
        blend_color.unwrap_or(0),
        y_offset.unwrap_or(0),
        y_scale.unwrap_or(0),
    ]);
    // The lists of a rotated screen's matrix, which the code never reads.
    facts[19..29].fill(u32::MAX);
    stream.records(FRAGMENT_FACTS, &[facts]);
    stream
        .bytes(CODE, &fragment.passes.iter().flat_map(|pass| pass.code.iter().copied()).collect::<Vec<_>>());
    stream.bytes(TABLES, &tables.words);
    let relocations = tables.addresses.iter().flat_map(|&(word, base)| [word as u32, base as u32]);
    stream.bytes(RELOCATIONS, &relocations.collect::<Vec<_>>());
    Ok(stream.finish())
}

/// The driver makes one link instruction of each record.
fn links(stream: &mut Stream, symbols: &[Symbol], records: Vec<LinkRecord>) -> Outcome<()> {
    if records.len() > MAX_INSTRUCTIONS {
        let message = format!(
            "the varyings need {} link instructions, but the limit is {MAX_INSTRUCTIONS}",
            records.len()
        );
        return Err(Diagnostic::error(Code::Budget, message).help("use fewer varyings").into());
    }
    let (mut named, mut built_in) = (Vec::new(), Vec::new());
    for (key, row, nibbles) in records {
        let (row, nibbles) = (u32::from(row), u32::from(nibbles));
        match key {
            key::FRAG_COORD => built_in.push([-2i32 as u32, 4, 0, nibbles, row]),
            key::POINT_COORD => built_in.push([-1i32 as u32, 2, 0, nibbles, row]),
            _ => {
                let symbol =
                    symbols.iter().find(|symbol| is_varying(symbol) && symbol.locations == [u32::from(key)]);
                named.push((symbol.expect("each key was given to a symbol"), nibbles, row));
            }
        }
    }
    named.sort_by_key(|&(symbol, ..)| &symbol.name);
    let named: Vec<[u32; 5]> = (named.into_iter())
        .map(|(symbol, nibbles, row)| {
            let [name, components, flat] = varying_record(stream, symbol);
            [name, components, flat, nibbles, row]
        })
        .collect();
    stream.records(LINKS, &named);
    stream.records(BUILT_IN_LINKS, &built_in);
    Ok(())
}
