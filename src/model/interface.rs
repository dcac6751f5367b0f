//! What a shader exchanges with the outside: inputs, outputs, uniforms and samplers.
//!
//! Structs, and arrays of structs or samplers, are taken apart, so that every entry is an array of zero or
//! more dimensions of scalars, vectors or matrices. Its scalars are counted flat: matrices by column, the last
//! array index fastest, no padding.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::model::format::View;
use crate::model::host::HostProgram;
use crate::model::source::Origin;

/// A shader stage. AR20 runs only `Vertex` and `Fragment`; the others can be checked and reflected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    /// The vertex stage.
    Vertex,
    /// The tessellation control stage.
    TessellationControl,
    /// The tessellation evaluation stage.
    TessellationEvaluation,
    /// The geometry stage.
    Geometry,
    /// The fragment stage.
    Fragment,
    /// A compute shader or kernel.
    Compute,
    /// A task shader.
    Task,
    /// A mesh shader.
    Mesh,
    /// Any of the ray tracing stages.
    RayTracing,
}

impl Stage {
    /// The stage's name in messages and reflection.
    pub fn name(self) -> &'static str {
        match self {
            Stage::Vertex => "vertex",
            Stage::TessellationControl => "tessellation control",
            Stage::TessellationEvaluation => "tessellation evaluation",
            Stage::Geometry => "geometry",
            Stage::Fragment => "fragment",
            Stage::Compute => "compute",
            Stage::Task => "task",
            Stage::Mesh => "mesh",
            Stage::RayTracing => "ray tracing",
        }
    }
}

/// The type of a scalar in the source. In the IR all of them are floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    F32,
    I32,
    U32,
    Bool,
}

/// The type of an interface entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub scalar: Scalar,
    /// The components of each vector, 1 to 4.
    pub components: u8,
    /// The columns of a matrix, or 1.
    pub columns: u8,
    /// Array lengths, outermost first.
    pub dimensions: SmallVec<[u32; 2]>,
}

impl Shape {
    /// The number of array elements; 1 if it is no array.
    pub fn elements(&self) -> u32 {
        self.dimensions.iter().fold(1, |count, &length| count.saturating_mul(length))
    }

    /// The scalars in one array element.
    pub fn element_size(&self) -> u32 {
        u32::from(self.components) * u32::from(self.columns)
    }

    /// The number of vectors, which is the number of locations that an input or output takes.
    pub fn vectors(&self) -> u32 {
        self.elements().saturating_mul(self.columns.into())
    }
}

/// An attribute, a varying or a colour output.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    /// Empty in a stripped module.
    pub name: String,
    /// Without the per-vertex array of tessellation and geometry stages.
    pub shape: Shape,
    pub location: u32,
    /// The component at which each of its vectors starts.
    pub component: u8,
    pub flat: bool,
    pub patch: bool,
    /// Whether this is `gl_VertexIndex`, which the driver feeds as an attribute. It has no location.
    pub vertex_index: bool,
    /// Its declaration, or else its first use.
    pub origin: Origin,
}

impl Variable {
    /// The location of a varying that is to match by its name, in stages that never meet before they are linked.
    ///
    /// A location is only a label, so a large one costs nothing. It has 24 bits of hash, and leaves room for more
    /// vectors than the hardware has.
    pub fn location_for(name: &str) -> u32 {
        ((xxhash_rust::xxh3::xxh3_64(name.as_bytes()) >> 40) as u32) << 6
    }

    /// The location and component of the scalar with this flat index.
    pub fn place(&self, index: u32) -> (u32, u8) {
        let size = u32::from(self.shape.components);
        (self.location.saturating_add(index / size), self.component + (index % size) as u8)
    }

    /// The flat index of its scalar at this location and component, if it has one there.
    pub fn index_at(&self, location: u32, component: u8) -> Option<u32> {
        let vector = location.checked_sub(self.location).filter(|&vector| vector < self.shape.vectors())?;
        let lane = component.checked_sub(self.component).filter(|&lane| lane < self.shape.components)?;
        vector.checked_mul(self.shape.components.into())?.checked_add(lane.into())
    }
}

/// A descriptor's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The element in an array of descriptors, or 0.
    pub element: u32,
}

/// Where a uniform's scalars lie in the bytes of its block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub offset: u32,
    /// One for each of the shape's dimensions.
    pub array_strides: SmallVec<[u32; 2]>,
    pub matrix_stride: u32,
    pub row_major: bool,
}

/// How the application supplies a uniform.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binding {
    Block {
        descriptor: Descriptor,
        layout: Layout,
    },
    Push {
        layout: Layout,
    },
    Loose {
        location: Option<u32>,
    },
    /// No source declares it: it is the width, height and layers of the texture at this descriptor or location.
    TextureSize {
        image: Descriptor,
        location: Option<u32>,
    },
    /// No source declares it: it is each [`SamplerState`] of the texture at this descriptor or location.
    SamplerState {
        image: Descriptor,
        /// The sampler object, where it is separate.
        sampler: Option<Descriptor>,
        location: Option<u32>,
    },
    /// No source declares it: the binder computes it from other uniforms.
    Host {
        program: HostProgram,
    },
}

/// What follows a texture's name in the name of the uniform that holds its size.
pub(crate) const SIZE_SUFFIX: &str = ".size";

/// What code that does part of the texture unit's work must know of a texture and its sampler. These are the
/// integers of one uniform, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SamplerState {
    /// The number of levels that the texture has.
    Levels,
    /// The smallest level that the sampler reaches: 0 if its filter uses no mipmaps.
    LastLevel,
    /// 1 if the sampler blends two levels.
    BlendsLevels,
    /// 1 if its magnification filter is linear.
    MagnifiesLinearly,
    /// 1 if its minification filter is linear.
    MinifiesLinearly,
    /// What lies beyond the slices of a 3D texture: 0 for the edge, 1 for a repeat, 2 for a mirror image.
    WrapR,
}

impl SamplerState {
    pub const ALL: [SamplerState; 6] = {
        use SamplerState::*;
        [Levels, LastLevel, BlendsLevels, MagnifiesLinearly, MinifiesLinearly, WrapR]
    };
    /// What follows a texture's name in the name of the uniform.
    pub const SUFFIX: &str = ".sampler";
}

/// A uniform that is no sampler.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Uniform {
    /// The variable's name, then `.member` and, for arrays of structs, `[i]`.
    pub name: String,
    pub shape: Shape,
    pub binding: Binding,
    pub origin: Origin,
}

/// The kinds of texture that AR20 samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureKind {
    D2,
    Cube,
    /// Layers of 2D images.
    Array,
}

impl TextureKind {
    /// The number of coordinates in a fetch.
    pub fn coordinates(self) -> usize {
        if self == TextureKind::D2 { 2 } else { 3 }
    }

    /// Its name in reflection and listings.
    pub fn name(self) -> &'static str {
        match self {
            TextureKind::D2 => "2d",
            TextureKind::Cube => "cube",
            TextureKind::Array => "2d_array",
        }
    }
}

/// One image with the sampler that it is read through; it takes one texture unit.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sampler {
    /// The image's name, with `[i]` for an element of an array.
    pub name: String,
    pub kind: TextureKind,
    pub image: Descriptor,
    /// The sampler object, where it is separate from the image.
    pub sampler: Option<Descriptor>,
    /// The explicit uniform location, in a module for OpenGL.
    pub location: Option<u32>,
    /// One image may take a unit for each of several views.
    pub view: View,
    pub origin: Origin,
}

/// A specialization constant. Its values are the bits of a 32-bit scalar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SpecConstant {
    /// Empty in a stripped module.
    pub name: String,
    pub id: u32,
    pub scalar: Scalar,
    pub default: u32,
    /// What was compiled in.
    pub value: u32,
}

/// The interface of one entry point. The IR refers to entries by their index.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Interface {
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    pub uniforms: Vec<Uniform>,
    pub samplers: Vec<Sampler>,
    pub constants: Vec<SpecConstant>,
    /// Whether depth and stencil are written before the shader runs, even if it then discards.
    pub early_tests: bool,
    /// The f32 bits that initializers give to the scalars that are read, by uniform and flat index.
    pub initial_values: BTreeMap<(u32, u32), u32>,
    /// The inputs that the source calls `lowp`. That is a hint, which promises nothing of their values.
    pub lowp_inputs: Vec<u32>,
}

/// The interfaces of a program's two stages. An absent stage has an empty one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Interfaces {
    pub vertex: Interface,
    pub fragment: Interface,
}

impl Interfaces {
    /// What a scalar holds until the application sets its uniform, if that has an initializer.
    pub fn initial_value(&self, scalar: UniformScalar) -> Option<f32> {
        let owner = if scalar.stage == Stage::Fragment { &self.fragment } else { &self.vertex };
        owner.initial_values.get(&(scalar.uniform, scalar.index)).copied().map(f32::from_bits)
    }

    /// The uniform that a scalar belongs to.
    pub fn uniform(&self, scalar: UniformScalar) -> &Uniform {
        let owner = if scalar.stage == Stage::Fragment { &self.fragment } else { &self.vertex };
        &owner.uniforms[scalar.uniform as usize]
    }
}

/// One scalar of a uniform. It names the stage that declared it, and keeps that when it moves to the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct UniformScalar {
    pub stage: Stage,
    /// An index into that stage's [`Interface::uniforms`].
    pub uniform: u32,
    /// The flat index of the scalar.
    pub index: u32,
}

/// A value that the driver supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum DriverValue {
    /// Red, green, blue or alpha.
    BlendColor(u8),
    /// Near, far, or far minus near.
    DepthRange(u8),
    /// 1, or -1 on a flipped target.
    WindowYScale,
    /// What makes `posy * scale + offset` GL's row number.
    WindowYOffset,
    /// `gl_InstanceIndex`.
    InstanceIndex,
    /// `gl_BaseVertex`.
    BaseVertex,
    /// `gl_BaseInstance`.
    BaseInstance,
    /// `gl_DrawID`.
    DrawIndex,
}

/// One scalar that passes from the vertex to the fragment stage.
///
/// A stage compiled alone uses the locations of its source. In a linked program the linker numbers them anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VaryingPlace {
    pub location: u32,
    pub component: u8,
}
