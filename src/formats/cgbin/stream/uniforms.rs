//! The uniforms and samplers of a stream, and the placements by which the driver copies their values.
//!
//! The driver keeps each stage's values in a store of its own. Each element of a uniform has a list of placements,
//! each of which converts one component and puts it among the constants.

use std::collections::BTreeMap;

use crate::formats::bind::uploads::Template;
use crate::formats::cgbin::format::{driver_symbol, split_index};
use crate::formats::cgbin::symbols::{MAX_ELEMENTS, inexpressible, named};
use crate::isa::number::Part;
use crate::model::diagnostic::Outcome;
use crate::model::format::SamplerFormat;
use crate::model::interface::{DriverValue, Scalar, TextureKind};
use crate::model::program::{FragmentProgram, LoadSource, Program, VertexProgram};
use crate::model::source::Origin;

// The formats of placements of floats. Those of ints and of bools follow at this distance.
const SAMPLER: u32 = 3;
const VERTEX_CONSTANT: u32 = 4;
const FP20: u32 = 5;
const FP20_RELOADED: u32 = 6;
const FX10: u32 = 8;
const FX10_RELOADED: u32 = 11;
const NEXT_TYPE: u32 = 9;

const IS_ARRAY: u32 = 2;
/// The last half of a word that a placement can name.
const MAX_PLACE: usize = 0xffff;

/// The sections that describe one stage's uniforms.
#[derive(Default)]
pub(super) struct Uniforms {
    /// In the order of their names: the GL type, the elements, the first list, the offset in the store and flags.
    pub records: Vec<(String, [u32; 5])>,
    pub placements: Vec<u32>,
    pub samplers: Vec<u32>,
    /// The literals: vertex constants, or the fixed uniform registers and then the reloads.
    pub constants: Vec<u32>,
    pub store_bytes: u32,
    pub elements: u32,
    /// The lists of the blend colour, and of the offset and the scale of `gl_FragCoord.y`.
    pub driver_lists: [Option<u32>; 3],
}

/// One uniform, with the placements of each element that has any.
struct Entry {
    gl_type: u32,
    scalars: u32,
    /// `None` unless it is an array.
    length: Option<u32>,
    lists: BTreeMap<u32, Vec<u32>>,
}

#[derive(Default)]
struct Collector {
    by_name: BTreeMap<String, Entry>,
    driver: [Vec<u32>; 3],
}

/// The type's number in GL. There are no unsigned integers in GL ES 2.
pub(super) fn gl_type(name: &str, scalar: Scalar, components: u8, columns: u8) -> Outcome<u32> {
    let (alone, vec2) = match scalar {
        Scalar::F32 if columns == 1 => (0x1406, 0x8b50),
        Scalar::F32 if columns == components => (0, 0x8b5a),
        Scalar::F32 => {
            let message = format!("`{name}` is a matrix that is not square, which GL ES 2 cannot set");
            return inexpressible(message, Origin::NONE, "use an array of vectors");
        }
        Scalar::I32 | Scalar::U32 => (0x1404, 0x8b53),
        Scalar::Bool => (0x8b56, 0x8b57),
    };
    Ok(if components == 1 { alone } else { vec2 + u32::from(components) - 2 })
}

impl Collector {
    /// Has the driver copy `source` to `place`, in a `format` for floats.
    fn place(&mut self, program: &Program, source: LoadSource, place: usize, format: u32) -> Outcome<()> {
        if place > MAX_PLACE {
            let message = "the program reloads more uniforms than a stream can place".to_owned();
            return inexpressible(message, Origin::NONE, "read fewer uniforms");
        }
        let placement = |component: u32, format| (place as u32) << 16 | component << 8 | format;
        let (list, placement) = match source {
            LoadSource::Bits(_) => return Ok(()),
            LoadSource::Driver(DriverValue::BlendColor(channel)) => {
                (&mut self.driver[0], placement(channel.into(), format))
            }
            LoadSource::Driver(DriverValue::WindowYOffset) => (&mut self.driver[1], placement(0, format)),
            LoadSource::Driver(DriverValue::WindowYScale) => (&mut self.driver[2], placement(0, format)),
            LoadSource::Driver(value) => {
                let entry = Entry { gl_type: 0x1406, scalars: 1, length: None, lists: BTreeMap::new() };
                (self.list(driver_symbol(value).0, entry, 0), placement(0, format))
            }
            LoadSource::Uniform(scalar) => {
                let uniform = program.interfaces.uniform(scalar);
                let (name, shape) = (named(&uniform.name, uniform.origin)?, &uniform.shape);
                if shape.elements() > MAX_ELEMENTS {
                    let message =
                        format!("`{name}` has more than the {MAX_ELEMENTS} elements that a stream can list");
                    return inexpressible(message, uniform.origin, "shorten the array");
                }
                let gl_type = gl_type(name, shape.scalar, shape.components, shape.columns);
                let entry = Entry {
                    gl_type: gl_type.map_err(|error| error.at(uniform.origin))?,
                    scalars: shape.element_size(),
                    length: (!shape.dimensions.is_empty()).then(|| shape.elements()),
                    lists: BTreeMap::new(),
                };
                let type_number = match shape.scalar {
                    Scalar::F32 => 0,
                    Scalar::I32 | Scalar::U32 => 1,
                    Scalar::Bool => 2,
                };
                let (element, component) = (scalar.index / entry.scalars, scalar.index % entry.scalars);
                (self.list(name, entry, element), placement(component, format + NEXT_TYPE * type_number))
            }
        };
        list.push(placement);
        Ok(())
    }

    fn list(&mut self, name: &str, entry: Entry, element: u32) -> &mut Vec<u32> {
        let length = entry.length;
        let known = self.by_name.entry(name.to_owned()).or_insert(entry);
        known.length = known.length.max(length);
        known.lists.entry(element).or_default()
    }

    /// Adds a uniform for each sampler or array of them, and returns their descriptions.
    fn samplers(&mut self, program: &Program, fragment: &FragmentProgram) -> Outcome<Vec<u32>> {
        let mut descriptions = Vec::new();
        for (unit, &entry) in (0..).zip(&fragment.samplers) {
            let sampler = &program.interfaces.fragment.samplers[entry as usize];
            // A `.cgbin` that skips a unit is read with a neighbour in its place.
            if fragment.samplers[unit as usize + 1..].contains(&entry) {
                continue;
            }
            let whole = named(&sampler.name, sampler.origin)?;
            let (name, element) =
                split_index(whole).map_or((whole, None), |(name, element)| (name, Some(element)));
            let (gl_type, kind) = match sampler.kind {
                TextureKind::D2 => (0x8b5e, 0),
                TextureKind::Cube => (0x8b60, 1),
                TextureKind::Array => (0x8dc1, 3),
            };
            let format = match sampler.view.format {
                SamplerFormat::FixedUnsigned | SamplerFormat::Depth16 => 1,
                SamplerFormat::FixedSigned => 2,
                SamplerFormat::HalfFloatLuminanceAlpha => 3,
                SamplerFormat::HalfFloatPacked => 4,
                SamplerFormat::HalfFloat => 5,
            };
            let entry =
                Entry { gl_type, scalars: 1, length: element.map(|last| last + 1), lists: BTreeMap::new() };
            self.list(name, entry, element.unwrap_or(0)).push((descriptions.len() as u32) << 16 | SAMPLER);
            descriptions.push(format << 24 | kind << 16 | unit << 8);
        }
        Ok(descriptions)
    }

    fn finish(self, constants: Vec<u32>) -> Uniforms {
        let mut uniforms = Uniforms { constants, ..Uniforms::default() };
        for ((placements, list), scalars) in
            self.driver.into_iter().zip(&mut uniforms.driver_lists).zip([4, 1, 1])
        {
            if !placements.is_empty() {
                *list = Some(uniforms.placements.len() as u32);
                uniforms.placements.extend(placements.into_iter().chain([0]));
                uniforms.store_bytes += 4 * scalars;
            }
        }
        for (name, mut entry) in self.by_name {
            let (elements, flags) = entry.length.map_or((1, 0), |length| (length, IS_ARRAY));
            let record =
                [entry.gl_type, elements, uniforms.placements.len() as u32, uniforms.store_bytes, flags];
            uniforms.records.push((name, record));
            // The driver reads a list for every declared element, if the other stage has one.
            for element in 0..elements {
                uniforms.placements.extend(entry.lists.remove(&element).into_iter().flatten().chain([0]));
            }
            uniforms.store_bytes += 4 * entry.scalars * elements;
            uniforms.elements += elements;
        }
        uniforms
    }
}

impl Uniforms {
    pub fn of_vertex(program: &Program, vertex: &VertexProgram) -> Outcome<Uniforms> {
        let slots = vertex.constants.iter().map(|load| usize::from(load.slot) + 1).max().unwrap_or(0);
        let (mut collector, mut constants) = (Collector::default(), vec![0; 4 * slots]);
        for load in &vertex.constants {
            let place = 4 * usize::from(load.slot) + usize::from(load.component);
            if let LoadSource::Bits(bits) = load.source {
                constants[place] = bits;
            }
            collector.place(program, load.source, place, VERTEX_CONSTANT)?;
        }
        Ok(collector.finish(constants))
    }

    /// `template` has the words of the program's reloads.
    pub fn of_fragment(
        program: &Program,
        fragment: &FragmentProgram,
        template: &Template,
    ) -> Outcome<Uniforms> {
        let fixed = fragment.uniforms.iter().map(|load| usize::from(load.register) + 1).max().unwrap_or(0);
        let (mut collector, mut constants) = (Collector::default(), vec![0; fixed]);
        let mut place = |source, word: usize, part, [fp20, fx10]: [u32; 2]| {
            let (half, format) =
                (usize::from(part == Part::Fx10High), if part == Part::Fp20 { fp20 } else { fx10 });
            collector.place(program, source, 2 * word + half, format)
        };
        for load in &fragment.uniforms {
            if let LoadSource::Bits(bits) = load.source {
                constants[usize::from(load.register)] |= load.part.place(bits);
            }
            place(load.source, load.register.into(), load.part, [FP20, FX10])?;
        }
        constants.extend(&template.commands.memory);
        for patch in template.patches.iter().filter(|patch| patch.place.in_memory) {
            let part = patch.part.unwrap_or(Part::Fp20);
            place(patch.source, fixed + patch.place.index, part, [FP20_RELOADED, FX10_RELOADED])?;
        }
        let samplers = collector.samplers(program, fragment)?;
        Ok(Uniforms { samplers, ..collector.finish(constants) })
    }
}
