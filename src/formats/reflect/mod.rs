//! What a driver needs in order to bind a program, as data, as JSON and as text.
//!
//! The types here serialize to the JSON of `ar20c reflect --json`, and deserialize from it. A release may add fields
//! and keys; a change to the meaning of one changes the JSON's `version`.

mod build;
mod inputs;
mod json;
mod lines;
mod text;

pub(crate) use build::{Resolver, byte_offset};
pub(crate) use json::SCALARS;
use json::{Word, hex};
use serde::{Deserialize, Serialize};

use crate::formats::container::Container;
use crate::model::diagnostic::Error;
use crate::model::format::{Comparison, LogicOp, SamplerFormat, TargetFormat};
use crate::model::interface::Stage;

pub use crate::formats::state::StateRegister;
pub use crate::model::host::HostOp;
pub use crate::model::resource::{Resource, ResourceKind};
pub use inputs::{Block, HostProgram, HostStep, Member, SpecializationConstant};

const VERSION: u32 = 1;

/// The interface of a compiled program, or of a module that has not been compiled.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
/// let reflection = program.reflect();
/// for attribute in reflection.vertex.iter().flat_map(|vertex| &vertex.attributes) {
///     println!("feed {} to slot {}", attribute.name, attribute.slot);
/// }
/// assert!(reflection.to_json().contains(r#""format": "ar20-program""#));
/// assert_eq!(serde_json::from_str::<ar20c::reflect::Reflection>(&reflection.to_json())?, reflection);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    #[serde(deserialize_with = "json::word")]
    format: Word,
    #[serde(deserialize_with = "json::version")]
    version: u32,
    /// The entry point, for a module.
    #[serde(flatten)]
    pub entry: Option<EntryPoint>,
    /// The compiled vertex stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<Vertex>,
    /// The link program, if both stages are present.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
    /// The compiled fragment stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fragment: Option<Fragment>,
    /// The registers that give the sizes of a linked program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<StateRegister>,
    /// The registers that depend on its kind: the sequencer's set-up, spills, `discard` and the point size.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<StateRegister>,
    /// What the binder computes for [`Source::Host`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host: Vec<HostProgram>,
    /// The layout of each uniform buffer, and of the push constants.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    /// What `--spec` can set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub specialization_constants: Vec<SpecializationConstant>,
    /// Each live input, output, uniform and sampler.
    #[serde(with = "json::resources")]
    pub resources: Vec<Resource>,
    #[serde(flatten)]
    file: Option<File>,
}

impl Reflection {
    /// The reflection of a container, with its build ID and a list of its sections.
    pub fn of_container(container: &Container) -> Result<Self, Error> {
        let sections = container.sections().iter().map(|section| SectionRow {
            name: section.name().to_owned(),
            address: section.address(),
            size: section.data().len(),
        });
        let file = File { build_id: container.build_id().map(hex), sections: sections.collect() };
        Ok(Reflection { file: Some(file), ..container.program()?.reflect() })
    }

    /// Without what [`Reflection::of_container`] adds, so that a stripped container gives an equal value.
    #[must_use]
    pub fn without_sections(self) -> Self {
        Reflection { file: None, ..self }
    }

    /// The reflection as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct File {
    build_id: Option<String>,
    sections: Vec<SectionRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SectionRow {
    name: String,
    address: u32,
    size: usize,
}

/// The entry point of a module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its stage.
    #[serde(with = "json::stage")]
    pub stage: Stage,
    /// Its name.
    #[serde(rename = "entry")]
    pub name: String,
}

/// The vertex stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Vertex {
    /// Four words an instruction, the most significant first.
    #[serde(with = "json::code")]
    pub code: Vec<u32>,
    /// What to feed to each attribute slot.
    pub attributes: Vec<Attribute>,
    /// What to put in the constants, as f32.
    pub constants: Vec<Constant>,
    /// The export whose x is the point size.
    pub point_size_export: Option<u8>,
}

/// One vector of a vertex input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attribute {
    /// The input's name; empty in a stripped module.
    pub name: String,
    /// Counts the vectors of a matrix or array.
    pub column: u32,
    /// How many components of the location the slot takes: the declared size of the vector, plus `component`.
    pub components: u8,
    /// The component of the location, and of the slot, at which the vector starts.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub component: u8,
    /// The attribute slot, 0 to 15.
    pub slot: u8,
    /// The location of this vector, unless it is a built-in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// `VertexIndex`, which the driver feeds as an attribute.
    #[serde(default, deserialize_with = "json::some_word", skip_serializing_if = "Option::is_none")]
    pub builtin: Option<Word>,
}

/// One component of a vertex constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Constant {
    /// The constant, 0 to 255.
    pub slot: u8,
    /// 0 for x to 3 for w.
    pub component: u8,
    /// Its value.
    #[serde(flatten)]
    pub source: Source,
}

/// The link program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// Two words an instruction.
    #[serde(with = "json::code")]
    pub code: Vec<u32>,
}

/// The fragment stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fragment {
    /// In the order in which they run.
    pub passes: Vec<Pass>,
    /// Loads that the driver performs once, before the draw.
    pub uniforms: Vec<Load>,
    /// What to bind to each texture unit.
    pub samplers: Vec<Sampler>,
    /// The 20-bit spill slots that each pixel needs.
    pub spill_slots: u32,
    /// The size of the buffer that holds them.
    #[serde(default)]
    pub spill_bytes: u32,
    /// The size of the buffer in which pixels wait between passes.
    #[serde(default)]
    pub parking_bytes: u32,
    /// Whether it reads `gl_PointCoord`, so that the corners of sprites must be set.
    #[serde(default)]
    pub reads_point_coord: bool,
    /// Whether the program can discard, so that depth and stencil must not be written early.
    pub discards: bool,
    /// Whether it loads the colour surface, as blending does.
    pub reads_destination: bool,
    /// The colour outputs that hold floats or go through a logic operation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
}

/// What the code expects of the surface of a colour output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The colour output, 0 to 7.
    pub output: u8,
    /// What the surface must hold.
    pub format: TargetFormat,
    /// The operation that the driver must select, if the store goes through one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logic_op: Option<LogicOp>,
}

/// One pass of a fragment program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pass {
    /// One AR20-BIN block, header included.
    #[serde(with = "json::code")]
    pub code: Vec<u32>,
    /// Loads that the sequencer performs each time before the pass runs.
    pub reloads: Vec<Load>,
}

/// One fragment uniform register, or half of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Load {
    /// The register, 0 to 31.
    pub register: u8,
    /// The number format, and the half that an fx10 takes.
    pub format: Format,
    /// Its value.
    #[serde(flatten)]
    pub source: Source,
}

/// How a value lies in a 20-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// A float in all 20 bits.
    Fp20,
    /// A fixed-point number in bits 0 to 9.
    Fx10Low,
    /// A fixed-point number in bits 10 to 19.
    Fx10High,
}

/// Where a constant or a uniform register gets its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Source {
    /// One scalar of a uniform.
    Uniform(UniformScalar),
    /// One component of a value that the driver knows.
    #[non_exhaustive]
    Driver {
        /// `blend_color`, `depth_range`, `window_y_scale`, `window_y_offset`, `instance_index`,
        /// `base_vertex`, `base_instance` or `draw_index`.
        #[serde(deserialize_with = "json::word")]
        driver: Word,
        /// The component.
        index: u8,
    },
    /// A value of a [`HostProgram`]. There is none unless `--host-uniforms` asks for them.
    #[non_exhaustive]
    Host {
        /// The position of the program in [`Reflection::host`].
        #[serde(rename = "host")]
        program: u32,
        /// The step.
        step: u16,
    },
    /// A literal.
    #[non_exhaustive]
    Bits {
        /// Already encoded in the load's format.
        bits: u32,
    },
}

/// One scalar of a uniform, by name and by its place in the application's memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UniformScalar {
    /// The uniform's name; empty in a stripped module.
    #[serde(rename = "uniform")]
    pub name: String,
    /// The scalar, counted flat: matrices by column, the last array index fastest, no padding.
    pub index: u32,
    /// The stage that declares it, which need not be the one that loads it.
    #[serde(with = "json::stage")]
    pub stage: Stage,
    /// `f32`, `i32`, `u32` or `bool`.
    #[serde(deserialize_with = "json::word")]
    pub scalar: Word,
    /// Where the application keeps it.
    #[serde(flatten)]
    pub storage: Storage,
    /// Its value until the application sets the uniform, if that has an initializer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial: Option<f32>,
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

impl UniformScalar {
    /// Its value as a float, from the little-endian bytes of its block. `None` if it is in no block, or past the end.
    pub fn read(&self, block: &[u8]) -> Option<f32> {
        let (Storage::Uniform { offset, .. } | Storage::Push { offset }) = self.storage else { return None };
        let bits = u32::from_le_bytes(*block.get(offset as usize..)?.first_chunk()?);
        Some(match self.scalar {
            "i32" => bits as i32 as f32,
            "u32" => bits as f32,
            "bool" => f32::from(bits != 0),
            _ => f32::from_bits(bits),
        })
    }
}

/// Where the application keeps a scalar of a uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "block", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Storage {
    /// In a uniform buffer.
    #[non_exhaustive]
    Uniform {
        /// The buffer.
        #[serde(flatten)]
        descriptor: Descriptor,
        /// The scalar's byte offset.
        offset: u32,
    },
    /// In the push constants.
    #[non_exhaustive]
    Push {
        /// The scalar's byte offset.
        offset: u32,
    },
    /// Outside any block, as in OpenGL.
    #[non_exhaustive]
    Loose {
        /// The location of the uniform's first element.
        #[serde(skip_serializing_if = "Option::is_none")]
        location: Option<u32>,
    },
    /// Nowhere: the scalars are the width, height and layers of a texture's largest level.
    #[non_exhaustive]
    #[serde(rename = "texture_size")]
    TextureSize {
        /// The texture.
        #[serde(flatten)]
        image: Descriptor,
        /// The location of its sampler, in a module for OpenGL.
        #[serde(skip_serializing_if = "Option::is_none")]
        location: Option<u32>,
    },
    /// Nowhere: the scalars are the levels of a texture; the last level that its sampler reaches; 1 or 0 for
    /// whether that blends levels, magnifies linearly and minifies linearly; and its wrap in r, which is 0 to clamp,
    /// 1 to repeat and 2 to mirror.
    #[non_exhaustive]
    #[serde(rename = "sampler_state")]
    SamplerState {
        /// The texture.
        #[serde(flatten)]
        image: Descriptor,
        /// The sampler object, where it is separate.
        #[serde(skip_serializing_if = "Option::is_none")]
        sampler: Option<Descriptor>,
        /// The location of its sampler, in a module for OpenGL.
        #[serde(skip_serializing_if = "Option::is_none")]
        location: Option<u32>,
    },
}

/// A descriptor's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Descriptor {
    /// The descriptor set.
    pub set: u32,
    /// The binding in the set.
    pub binding: u32,
    /// The element in an array of descriptors, or 0.
    pub element: u32,
}

/// One texture unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampler {
    /// The image's name; empty in a stripped module.
    pub name: String,
    /// `2d`, `cube` or `2d_array`.
    #[serde(deserialize_with = "json::word")]
    pub kind: Word,
    /// The unit, 0 to 15.
    pub unit: u8,
    /// The image, or the combined image and sampler.
    #[serde(flatten)]
    pub image: Descriptor,
    /// The sampler object, where it is separate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Descriptor>,
    /// What the texture must hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: SamplerFormat,
    /// The unit must take the nearest texel of the nearest level, whatever the sampler's filters are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unfiltered: bool,
    /// The unit must reach every level of the texture, even if the sampler uses no mipmaps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all_levels: bool,
    /// The comparison that the code makes in the place of a shadow sampler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// What the layers of a `2d_array` stand for: the `slices` of a 3D texture, or the `faces` of cube maps.
    #[serde(default, deserialize_with = "json::some_word", skip_serializing_if = "Option::is_none")]
    pub layers: Option<Word>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
