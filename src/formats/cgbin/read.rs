//! Turns a `.cgbin` into a program of one stage. `None` means that the file contradicts itself.
//!
//! The container matches varyings by name, and a program by location. So each varying gets a hash of its name as its
//! location, and two stages that were read this way link as the vendor's driver would link them.

use rustc_hash::FxHashMap;

use super::format::{
    self, HEADER_WORDS, NO_LOCATION, Piece, SYMBOL_WORDS, Symbol, info, key, kind, resource, split_index,
};
use crate::isa::block::{Block, Exec};
use crate::isa::fragment::{Dw, Pseq};
use crate::isa::to_words;
use crate::model::format::{LogicOp, SamplerFormat};
use crate::model::interface::{
    Binding, Descriptor, Interface, SIZE_SUFFIX, Sampler, SamplerState, Shape, Stage, TextureKind, Uniform,
    UniformScalar, Variable, VaryingPlace,
};
use crate::model::program::{
    Attribute, Cell, CellSource, ConstantLoad, Export, FragmentProgram, LoadSource, Part, Pass, Program,
    UniformLoad, VertexProgram,
};
use crate::model::source::Origin;

/// Records can share their lists and names, so these bound the work that one of them can cause.
const MAX_NAME_BYTES: usize = 1024;
const MAX_FURTHER_LOCATIONS: u32 = 1024;

/// The halves of all the cells that a fragment program can reach.
const MAX_CELLS: usize = 128;

struct File<'a>(&'a [u8]);

impl File<'_> {
    fn bytes(&self, offset: u32, count: u32, size: usize) -> Option<&[u8]> {
        self.0.get(offset as usize..)?.get(..(count as usize).checked_mul(size)?)
    }

    fn words<const N: usize>(&self, offset: u32) -> Option<[u32; N]> {
        to_words(self.bytes(offset, N as u32, 4)?)?.try_into().ok()
    }

    fn text(&self, offset: u32) -> Option<String> {
        let rest = self.0.get(offset as usize..)?;
        let length = rest.iter().take(MAX_NAME_BYTES).position(|&byte| byte == 0)?;
        Some(String::from_utf8_lossy(&rest[..length]).into_owned())
    }

    fn symbols(&self, count: u32, offset: u32) -> Option<Vec<Symbol>> {
        // A sound file spends four bytes on each further location.
        let mut budget = self.0.len() / 4;
        let mut symbol = |record: &[u32]| {
            let &[kind, resource, _, location, name, value, further, _, direction, _, flags, ..] = record
            else {
                return None;
            };
            let mut locations = Vec::from_iter((location != NO_LOCATION).then_some(location));
            if further != 0 {
                let [count] = self.words(further).filter(|&[count]| count <= MAX_FURTHER_LOCATIONS)?;
                budget = budget.checked_sub(count as usize)?;
                locations.extend(to_words(self.bytes(further.checked_add(4)?, count, 4)?)?);
            }
            let value = if value == 0 { None } else { Some(self.words(value)?) };
            let is_output = direction == 0x1002;
            Some(Symbol {
                name: self.text(name)?,
                kind,
                resource,
                locations,
                value,
                semantic: String::new(),
                is_output,
                flat: flags & format::FLAT != 0,
            })
        };
        to_words(self.bytes(offset, count, 4 * SYMBOL_WORDS)?)?
            .chunks(SYMBOL_WORDS)
            .map(&mut symbol)
            .collect()
    }
}

pub fn program(bytes: &[u8]) -> Option<Program> {
    let file = File(bytes);
    let [magic, _, size, count, records, facts, code_size, code, ..] = file.words::<HEADER_WORDS>(0)?;
    (size as usize <= bytes.len()).then_some(())?;
    let (symbols, code) = (file.symbols(count, records)?, to_words(file.bytes(code, code_size, 1)?)?);
    let mut program = Program::default();
    if magic == format::VERTEX_MAGIC {
        let facts = file.words::<{ info::EXPORT_MASK + 1 }>(facts)?;
        program.vertex = Some(vertex(&symbols, &code, &facts, &mut program.interfaces.vertex)?);
    } else {
        let facts = file.words::<{ info::SPILL_LINES + 1 }>(facts)?;
        let links = file.bytes(facts[info::LINKS + 1], facts[info::LINKS], 6)?;
        let mut fragment = fragment(&symbols, &code, &facts, &mut program.interfaces.fragment)?;
        fragment.cells = cells(&symbols, links, &mut program.interfaces.fragment)?;
        program.fragment = Some(fragment);
    }
    Some(program)
}

/// Puts the records of array elements and matrix columns together again as variables.
#[derive(Default)]
struct Grouper {
    /// The columns of each matrix that has had its own record.
    matrices: FxHashMap<String, u8>,
    entries: FxHashMap<String, u32>,
    variables: Vec<(String, Shape)>,
}

impl Grouper {
    /// The variable and the vector of it that a record is, unless it is the record of a whole matrix.
    fn add(&mut self, symbol: &Symbol) -> Option<(u32, u32)> {
        let (scalar, components, columns) = format::type_of(symbol.kind);
        if columns > 1 {
            self.matrices.insert(symbol.name.clone(), columns);
            return None;
        }
        let column = split_index(&symbol.name)
            .and_then(|(base, column)| Some((base, column, *self.matrices.get(base)?)));
        let (whole, column, columns) = column.unwrap_or((&symbol.name, 0, 1));
        let (name, element) =
            split_index(whole).map_or((whole, None), |(base, element)| (base, Some(element)));
        let entry = *self.entries.entry(name.to_owned()).or_insert(self.variables.len() as u32);
        if entry as usize == self.variables.len() {
            self.variables.push((
                name.to_owned(),
                Shape { scalar, components, columns, dimensions: Default::default() },
            ));
        }
        let shape = &mut self.variables[entry as usize].1;
        if let Some(element) = element {
            shape.dimensions = [shape.elements().max(element + 1)].into_iter().collect();
        }
        Some((entry, element.unwrap_or(0) * u32::from(columns) + column))
    }

    /// What each component of a uniform's record loads; nothing for the record of a whole matrix.
    fn sources(&mut self, symbol: &Symbol, stage: Stage, encode: impl Fn(f32) -> u32) -> Vec<LoadSource> {
        let components = 0..format::type_of(symbol.kind).1;
        if let Some(value) = symbol.value {
            return value.map(|bits| LoadSource::Bits(encode(f32::from_bits(bits)))).to_vec();
        }
        if format::driver_value(&symbol.name, 0).is_some() {
            return components
                .filter_map(|lane| format::driver_value(&symbol.name, lane))
                .map(LoadSource::Driver)
                .collect();
        }
        let Some((uniform, vector)) = self.add(symbol) else { return Vec::new() };
        let first = vector * components.len() as u32;
        components
            .map(|lane| LoadSource::Uniform(UniformScalar { stage, uniform, index: first + u32::from(lane) }))
            .collect()
    }

    /// The uniforms, with each array as long as its records of unused elements say.
    fn into_uniforms(mut self, symbols: &[Symbol]) -> Vec<Uniform> {
        for symbol in symbols.iter().filter(|symbol| symbol.resource == resource::NONE) {
            let array =
                split_index(&symbol.name).and_then(|(name, index)| Some((*self.entries.get(name)?, index)));
            let Some((entry, index)) = array else { continue };
            self.variables[entry as usize]
                .1
                .dimensions
                .iter_mut()
                .for_each(|length| *length = (index + 1).max(*length));
        }
        let uniform = |(name, shape)| Uniform {
            name,
            shape,
            binding: Binding::Loose { location: None },
            origin: Origin::NONE,
        };
        self.variables.into_iter().map(uniform).collect()
    }
}

fn variable(name: String, shape: Shape, location: u32) -> Variable {
    Variable {
        name,
        shape,
        location,
        component: 0,
        flat: false,
        patch: false,
        vertex_index: false,
        origin: Origin::NONE,
    }
}

fn varying(symbol: &Symbol) -> Option<Variable> {
    let (scalar, components, columns) = format::type_of(symbol.kind);
    let is_varying = (resource::VARYING..resource::NONE).contains(&symbol.resource) && columns == 1;
    let shape = Shape { scalar, components, columns, dimensions: Default::default() };
    is_varying.then(|| Variable {
        flat: symbol.flat,
        ..variable(symbol.name.clone(), shape, Variable::location_for(&symbol.name))
    })
}

/// The number of `symbol` within the run of resources from `first`.
fn slot(symbol: &Symbol, first: u32) -> Option<u8> {
    symbol.resource.checked_sub(first).filter(|&slot| slot < resource::SLOTS).map(|slot| slot as u8)
}

fn vertex(
    symbols: &[Symbol],
    code: &[u32],
    facts: &[u32],
    interface: &mut Interface,
) -> Option<VertexProgram> {
    let (code, []) = code.as_chunks() else { return None };
    let mut program = VertexProgram {
        code: code.to_vec(),
        export_mask: facts[info::EXPORT_MASK] as u16 | 1,
        ..Default::default()
    };
    let (mut attributes, mut uniforms) = (Grouper::default(), Grouper::default());
    for symbol in symbols {
        let location = symbol.locations.first().and_then(|&location| u8::try_from(location).ok());
        if let Some(slot) = slot(symbol, resource::ATTRIBUTE) {
            let vector = attributes.add(symbol).filter(|_| facts[info::ATTRIBUTE_MASK] >> slot & 1 != 0);
            program.attributes.extend(vector.map(|(variable, column)| Attribute { variable, column, slot }));
        } else if symbol.resource == resource::UNIFORM {
            let sources = uniforms.sources(symbol, Stage::Vertex, f32::to_bits);
            let loads = |slot| {
                (0..).zip(sources).map(move |(component, source)| ConstantLoad { slot, component, source })
            };
            program.constants.extend(location.map(loads).into_iter().flatten());
        } else if symbol.resource == resource::POINT_SIZE {
            program.point_size_export = location;
        } else if let Some(output) = varying(symbol) {
            if let Some(export) =
                location.filter(|&export| export < 16 && program.export_mask >> export & 1 != 0)
            {
                let place = |component| VaryingPlace { location: output.location, component };
                program.exports.extend((0..output.shape.components).map(|lane| Export {
                    varying: place(lane),
                    export,
                    lane,
                }));
            }
            interface.outputs.push(output);
        }
    }
    let mut next = 0u32;
    for (name, shape) in attributes.variables {
        let location = next;
        next = next.saturating_add(shape.vectors());
        interface.inputs.push(variable(name, shape, location));
    }
    interface.uniforms = uniforms.into_uniforms(symbols);
    Some(program)
}

fn fragment(
    symbols: &[Symbol],
    code: &[u32],
    facts: &[u32],
    interface: &mut Interface,
) -> Option<FragmentProgram> {
    let blocks = Block::decode_all(code).ok()?;
    let resets_counters = blocks.len() > 1;
    let execs: Vec<Exec> = blocks.iter().flat_map(|block| &block.execs).copied().collect();
    let pass =
        |block| Some(Pass { code: Block { resets_counters, ..block }.encode().ok()?, reloads: Vec::new() });
    let mut program = FragmentProgram {
        passes: blocks.into_iter().map(pass).collect::<Option<_>>()?,
        spill_slots: facts[info::SPILL_LINES].checked_mul(4)?,
        discards: facts[info::LOADS] & info::DISCARDS != 0,
        ..FragmentProgram::default()
    };
    let mut uniforms = Grouper::default();
    for symbol in symbols {
        if let Some(unit) = slot(symbol, resource::SAMPLER).map(usize::from) {
            // A unit that no symbol names is never read, so any sampler will do for it.
            let entry = interface.samplers.len() as u32;
            program.samplers.resize(program.samplers.len().max(unit + 1), entry);
            program.samplers[unit] = entry;
            interface.samplers.push(sampler(symbol, unit as u32));
        } else if symbol.resource == resource::UNIFORM {
            // The record of a matrix has no location when its first column is unused, but its columns need it.
            uniforms.sources(symbol, Stage::Fragment, |_| 0);
            symbol
                .locations
                .iter()
                .try_for_each(|&word| add_loads(&mut program, &mut uniforms, symbol, Piece::decode(word)))?;
        }
    }
    interface.uniforms = uniforms.into_uniforms(symbols);
    execs.iter().for_each(|exec| declare(exec, &mut program, interface));
    interface.uniforms.iter_mut().for_each(|uniform| bind_to_texture(uniform, &interface.samplers));
    Some(program)
}

/// The file does not hold the state that it was compiled for. This notes what the words of `exec` give away.
fn declare(exec: &Exec, program: &mut FragmentProgram, interface: &mut Interface) {
    program.reads_destination |= matches!(exec.pseq, Pseq::Color { .. } | Pseq::Raw { .. });
    if let Dw::LogicOp { target } = exec.dw {
        program.surfaces[usize::from(target)].logic_op = Some(LogicOp::Dynamic);
    }
    let halved = exec.tex.filter(|tex| tex.second_half);
    if let Some(&entry) = halved.and_then(|tex| program.samplers.get(usize::from(tex.sampler))) {
        interface.samplers[entry as usize].view.format = SamplerFormat::HalfFloat;
    }
}

/// A sampler has no members, so a uniform that is named as one is its size or its state.
fn bind_to_texture(uniform: &mut Uniform, samplers: &[Sampler]) {
    let image = |suffix| {
        let name = uniform.name.strip_suffix(suffix)?;
        Some(samplers.iter().find(|sampler| sampler.name == name)?.image)
    };
    if let Some(image) = image(SIZE_SUFFIX) {
        uniform.binding = Binding::TextureSize { image, location: None };
    } else if let Some(image) = image(SamplerState::SUFFIX) {
        uniform.binding = Binding::SamplerState { image, sampler: None, location: None };
    }
}

fn sampler(symbol: &Symbol, unit: u32) -> Sampler {
    Sampler {
        name: symbol.name.clone(),
        kind: match symbol.kind {
            kind::SAMPLER_CUBE => TextureKind::Cube,
            kind::SAMPLER_ARRAY => TextureKind::Array,
            _ => TextureKind::D2,
        },
        image: Descriptor { binding: unit, ..Descriptor::default() },
        sampler: None,
        location: None,
        view: Default::default(),
        origin: Origin::NONE,
    }
}

fn add_loads(
    program: &mut FragmentProgram,
    uniforms: &mut Grouper,
    symbol: &Symbol,
    piece: Piece,
) -> Option<()> {
    let format = if piece.fx10 { Part::Fx10Low } else { Part::Fp20 };
    let sources = uniforms.sources(symbol, Stage::Fragment, |value| format.encode(value));
    let loads = match piece.pass {
        Some(pass) => &mut program.passes.get_mut(usize::from(pass))?.reloads,
        None => &mut program.uniforms,
    };
    let stored = (0..).zip(sources).filter(|(component, _)| piece.components >> component & 1 != 0);
    for (count, (_, source)) in (0..).zip(stored) {
        let half = piece.half_after(count);
        let part = if piece.fx10 && half % 2 == 1 { Part::Fx10High } else { format };
        loads.push(UniformLoad { register: (half / 2) as u8, part, source });
    }
    Some(())
}

fn cells(symbols: &[Symbol], links: &[u8], interface: &mut Interface) -> Option<Vec<Cell>> {
    let mut locations = FxHashMap::default();
    for symbol in symbols {
        if let Some(input) = varying(symbol) {
            locations.extend(symbol.locations.first().map(|&key| (key, (input.location, input.flat))));
            interface.inputs.push(input);
        }
    }
    let mut cells = Vec::new();
    for &[_, key, row, _, low, high] in links.as_chunks().0 {
        for component in 0..4 {
            let nibble = u16::from_le_bytes([low, high]) >> (4 * component) & 15;
            let parts = [Part::Fx10Low, Part::Fx10High, Part::Fp20];
            let Some(part) = parts.into_iter().find(|part| u16::from(part.halves()) == nibble >> 2) else {
                continue;
            };
            let source = match (key, component) {
                (key::FRAG_COORD, 2) => CellSource::Depth,
                (key::FRAG_COORD, 3) => CellSource::PositionW,
                (key::POINT_COORD, 0 | 1) => CellSource::PointCoord(component),
                _ => match locations.get(&key.into()) {
                    Some(&(location, flat)) => {
                        CellSource::Varying { place: VaryingPlace { location, component }, flat }
                    }
                    // Past 15 varyings the vendor compiler writes records that name none.
                    None => continue,
                },
            };
            let cell = Cell { source, row, column: nibble as u8 & 3, part };
            // The vendor compiler lists some records twice.
            if !cells.contains(&cell) {
                cells.push(cell);
            }
            (cells.len() <= MAX_CELLS).then_some(())?;
        }
    }
    Some(cells)
}
