//! Finds a value for each uniform and a texture for each sampler that a program reads.
//!
//! Buffers are read by the reflection alone, as a driver would read them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Corner, Draw, Texture, invalid};
use crate::formats::reflect::{self, Storage};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::format::{Layers, SamplerFormat};
use crate::model::interface::Stage;
use crate::model::interface::{
    Descriptor, DriverValue, SIZE_SUFFIX, Sampler, SamplerState, TextureKind, UniformScalar,
};
use crate::model::program::{LoadSource, Program};
use crate::model::variables::Operation;
use crate::sim::{Bindings, Lookup, Target};

/// The entry for `name`, or else for the first of `places` that has one.
pub(super) fn find<'a, T>(map: &'a BTreeMap<String, T>, name: &str, places: &[String]) -> Option<&'a T> {
    map.get(name).or_else(|| places.iter().find_map(|place| map.get(place)))
}

/// What messages call something: its name, or else its first place.
pub(super) fn label<'a>(name: &'a str, places: &'a [String]) -> &'a str {
    places.first().filter(|_| name.is_empty()).map_or(name, String::as_str)
}

pub(crate) struct Inputs {
    values: FxHashMap<LoadSource, f32>,
    /// By the index in the fragment interface.
    textures: FxHashMap<u32, (Texture, SamplerFormat)>,
}

impl Inputs {
    /// Reports each uniform and texture that the draw lacks, once.
    pub fn new(program: &Program, draw: &Draw, target: &Target) -> Result<Inputs, Vec<Diagnostic>> {
        let mut inputs = Inputs { values: FxHashMap::default(), textures: FxHashMap::default() };
        let (mut errors, resolver) = (Vec::new(), reflect::Resolver::new(program));
        // What only a debugger's reference reads may be missing.
        let noted = || {
            [Stage::Vertex, Stage::Fragment]
                .into_iter()
                .flat_map(|it| program.variables(it))
                .flat_map(|it| &it.values)
        };
        let noted_sources = noted().filter_map(|value| match value.operation {
            Operation::Uniform(scalar) => Some((LoadSource::Uniform(scalar), false)),
            Operation::Driver(value) => Some((LoadSource::Driver(value), false)),
            _ => None,
        });
        for (source, is_needed) in program.supplied_values().map(|it| (it, true)).chain(noted_sources) {
            let value = match source {
                LoadSource::Bits(_) => continue,
                LoadSource::Driver(value) => Ok(driver_value(draw, target, value)),
                LoadSource::Uniform(scalar) => {
                    let shape = &program.interfaces.uniform(scalar).shape;
                    uniform(
                        draw,
                        &resolver.uniform(scalar),
                        shape.elements().saturating_mul(shape.element_size()),
                    )
                }
            };
            match value {
                Ok(value) => drop(inputs.values.insert(source, value)),
                Err(error) => errors.extend(is_needed.then_some(*error)),
            }
        }
        if errors.is_empty() {
            for source in program.loaded_values().filter(|source| !matches!(source, LoadSource::Bits(_))) {
                let value = program.interfaces.value(source, |input| inputs.values[&input]);
                inputs.values.insert(source, value);
            }
        }
        let noted_samplers =
            program.fragment.iter().flat_map(|stage| &stage.variables.values).filter_map(|value| {
                if let Operation::Sample { sampler, .. } = value.operation {
                    Some((sampler, false))
                } else {
                    None
                }
            });
        let mut samplers: BTreeMap<u32, bool> = noted_samplers.collect();
        samplers
            .extend(program.fragment.iter().flat_map(|stage| &stage.samplers).map(|&index| (index, true)));
        for (index, is_needed) in samplers {
            let sampler = &program.interfaces.fragment.samplers[index as usize];
            match texture(draw, sampler) {
                Ok(texture) => {
                    drop(inputs.textures.insert(index, (texture.bound(sampler.view), sampler.view.format)))
                }
                Err(error) => errors.extend(is_needed.then_some(*error)),
            }
        }
        let mut seen = FxHashSet::default();
        errors.retain(|error| seen.insert(error.message.clone()));
        if errors.is_empty() { Ok(inputs) } else { Err(errors) }
    }

    /// NaN if the draw has none.
    pub fn value(&self, source: LoadSource) -> f32 {
        self.values.get(&source).copied().unwrap_or(f32::NAN)
    }
}

fn driver_value(draw: &Draw, target: &Target, value: DriverValue) -> f32 {
    match value {
        DriverValue::BlendColor(channel) => draw.blend_color[usize::from(channel) % 4],
        DriverValue::InstanceIndex => draw.instance as f32,
        // There is one draw, and it starts at vertex and instance 0.
        _ => target.driver_value(value).unwrap_or(0.0),
    }
}

/// One scalar of a uniform of `size` scalars.
fn uniform(draw: &Draw, scalar: &reflect::UniformScalar, size: u32) -> Outcome<f32> {
    let (places, descriptor, block) = match scalar.storage {
        Storage::TextureSize { image, location } | Storage::SamplerState { image, location, .. } => {
            let places = texture_places([image.set, image.binding, image.element], location);
            return texture_fact(draw, scalar, &places);
        }
        Storage::Loose { location } => (Vec::from_iter(location.map(|n| format!("@{n}"))), None, None),
        Storage::Push { .. } => (Vec::new(), None, Some("the push constants".to_owned())),
        Storage::Uniform { descriptor: reflect::Descriptor { set, binding, element }, .. } => (
            Vec::new(),
            Some([set, binding, element]),
            Some(format!("the buffer at set {set}, binding {binding}")),
        ),
    };
    let name = label(&scalar.name, &places);
    if let Some(values) = find(&draw.uniforms, &scalar.name, &places) {
        let wrong_size =
            || invalid(format!("uniform `{name}` has {size} number(s), and the draw gives {}", values.len()));
        let value = values.get(scalar.index as usize).filter(|_| values.len() == size as usize);
        return Ok(*value.ok_or_else(wrong_size)?);
    }
    if let Some(initial) = scalar.initial {
        return Ok(initial);
    }
    let subject =
        if name.is_empty() { "a uniform with no name".to_owned() } else { format!("uniform `{name}`") };
    let missing = invalid(format!("the draw has no value for {subject}"));
    let Some(block) = block else {
        return Err(missing.help(format!("give its {size} number(s) under `uniforms`")).into());
    };
    let buffers = draw.buffers.iter().filter(|buffer| buffer.descriptor == descriptor);
    let buffers = buffers.filter(|buffer| buffer.stage.is_none_or(|stage| stage == scalar.stage));
    let Some(buffer) = buffers.max_by_key(|buffer| buffer.stage.is_some()) else {
        return Err(missing
            .help(format!("give its {size} number(s) under `uniforms`, or {block} under `buffers`"))
            .into());
    };
    let too_short = || invalid(format!("{subject} lies beyond the {} bytes of {block}", buffer.bytes.len()));
    Ok(scalar.read(&buffer.bytes).ok_or_else(too_short)?)
}

/// The keys that a texture has besides its name.
fn texture_places([set, binding, element]: [u32; 3], location: Option<u32>) -> Vec<String> {
    let places = [
        (element == 0).then(|| format!("@{set}.{binding}")),
        Some(format!("@{set}.{binding}.{element}")),
        location.map(|location| format!("@{location}")),
    ];
    places.into_iter().flatten().collect()
}

/// One scalar of a texture's size or of the state of its sampler.
fn texture_fact(draw: &Draw, scalar: &reflect::UniformScalar, places: &[String]) -> Outcome<f32> {
    let is_size = matches!(scalar.storage, Storage::TextureSize { .. });
    let name = scalar
        .name
        .strip_suffix(if is_size { SIZE_SUFFIX } else { SamplerState::SUFFIX })
        .unwrap_or_default();
    let missing = || invalid(format!("the draw has no texture for sampler `{}`", label(name, places)));
    let texture = find(&draw.textures, name, places).ok_or_else(missing)?;
    let facts: &[u32] =
        if is_size { &texture.size() } else { &SamplerState::ALL.map(|state| texture.state(state)) };
    Ok(facts[scalar.index as usize % facts.len()] as f32)
}

fn texture(draw: &Draw, sampler: &Sampler) -> Outcome<Texture> {
    let Descriptor { set, binding, element } = sampler.image;
    let places = texture_places([set, binding, element], sampler.location);
    let name = label(&sampler.name, &places);
    let layers = sampler.view.layers;
    let needs = match (sampler.kind, layers) {
        (TextureKind::D2, _) => "one PNG `file`",
        (TextureKind::Cube, _) => "the six `faces` of a cube map",
        (TextureKind::Array, Layers::Own) => "the `layers` of an array",
        (TextureKind::Array, Layers::Slices) => "the `slices` of a 3D texture",
        (TextureKind::Array, Layers::Faces) => "six `layers` for each cube map of an array",
    };
    let fits = |texture: &Texture| {
        texture.kind() == sampler.kind
            && texture.has_levels_of_volume().is_none_or(|is_volume| is_volume == (layers == Layers::Slices))
            && (layers != Layers::Faces || texture.size()[2].is_multiple_of(6))
    };
    let is_cube = sampler.kind == TextureKind::Cube || layers == Layers::Faces;
    match find(&draw.textures, &sampler.name, &places) {
        Some(texture) if !fits(texture) => Err(invalid(format!("sampler `{name}` needs {needs}")).into()),
        // The faces of a cube have one orientation in every API.
        Some(texture) if is_cube || draw.origin == Corner::TopLeft => Ok(texture.clone()),
        Some(texture) => Ok(texture.upside_down()),
        None => {
            let missing = invalid(format!("the draw has no texture for sampler `{name}`"));
            Err(missing.help(format!("give {needs} under `textures`")).into())
        }
    }
}

impl Bindings for Inputs {
    fn uniform(&self, scalar: UniformScalar) -> f32 {
        self.values[&LoadSource::Uniform(scalar)]
    }

    fn driver(&self, value: DriverValue) -> f32 {
        self.values[&LoadSource::Driver(value)]
    }

    fn sample(&self, sampler: u32, lookup: &Lookup) -> Option<[f32; 4]> {
        let (texture, format) = self.textures.get(&sampler)?;
        texture.sample(*format, lookup)
    }
}
