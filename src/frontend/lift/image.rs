//! Images and samplers, and their entries in the interface.
//!
//! An image or sampler is a constant that numbers a [`Handle`], so it passes through variables, calls and selects
//! like any scalar.

use smallvec::{SmallVec, smallvec};
use spirv::{Dim, Op as Spv};

use super::Lifter;
use super::expr::Expr;
use super::leaf::Walk;
use super::refusal::{self, Refusal};
use super::types::{Kind, TypeId};
use crate::ir::Op;
use crate::ir::range::Range;
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::fixed::{InputFormat, SamplerNeed};
use crate::model::format::{Border, Layers, SamplerFormat, View};
use crate::model::interface::{
    Binding, Descriptor, SIZE_SUFFIX, Sampler, SamplerState, Scalar, Shape, Stage, TextureKind, Uniform,
    UniformScalar,
};
use crate::model::source::Origin;

/// An image, a sampler, or both in one.
pub(super) struct Handle {
    name: String,
    descriptor: Descriptor,
    location: Option<u32>,
    origin: Origin,
    pub image: Result<Image, &'static Refusal>,
    /// The colour output whose target it is, if it is an input attachment that is read in place.
    pub target: Option<u8>,
    /// What the pipeline says of it, if it is an input attachment.
    pub input: InputFormat,
    /// For each sampler handle and view that it has been read through, the interface's sampler.
    units: SmallVec<[(u32, View, u32); 1]>,
    /// The interface's uniform that holds its size, once that is needed.
    size: Option<u32>,
    /// The same for the state of each sampler handle.
    states: SmallVec<[(u32, u32); 1]>,
}

/// A type of image that AR20 can sample.
#[derive(Clone, Copy)]
pub(super) struct Image {
    /// What the texture unit takes it for.
    pub kind: TextureKind,
    pub layers: Layers,
    /// The number of coordinates, without the layer. A 1D image is a 2D image of one row.
    pub dimensions: usize,
    /// Whether a layer follows those.
    pub is_layered: bool,
    /// Whether they count texels, as those of a rectangle do.
    pub counts_texels: bool,
    /// An input attachment, which is a texture of the target's size.
    pub is_attachment: bool,
}

impl Image {
    pub fn is_cube(self) -> bool {
        self.kind == TextureKind::Cube || self.layers == Layers::Faces
    }

    /// The lanes of its coordinates.
    pub fn axes(self) -> &'static [usize] {
        &[0, 1, 2][..self.dimensions]
    }

    /// The number of its sides that halve from level to level.
    pub fn sides(self) -> usize {
        if self.is_cube() { 2 } else { self.dimensions }
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn add_handle(&mut self, walk: &mut Walk, origin: Origin) -> u32 {
        let (image, is_combined) = match self.types[walk.ty].kind {
            Kind::SampledImage(image) => (self.image(image), true),
            _ => (self.image(walk.ty), false),
        };
        let index = walk.attachment.filter(|_| image.is_ok_and(|image| image.is_attachment));
        let index = index.map(|first| first.saturating_add(walk.descriptor.element));
        let input = index.and_then(|index| self.options.fixed.inputs.get(index as usize));
        let input = input.copied().unwrap_or(InputFormat::Unknown);
        let number = self.variables.handles.len() as u32;
        self.variables.handles.push(Handle {
            name: std::mem::take(&mut walk.name),
            descriptor: walk.descriptor,
            location: walk.location,
            origin,
            image: if input == InputFormat::Unreadable { Err(&refusal::INPUT_FORMAT) } else { image },
            target: index.and_then(|index| self.options.target_of_input(index)),
            input,
            units: SmallVec::new(),
            size: None,
            states: SmallVec::new(),
        });
        if let (Ok(image), true) = (image, is_combined) {
            self.sampler(number, number, image.kind, self.view(number, number, image, false));
        }
        number
    }

    fn image(&self, ty: TypeId) -> Result<Image, &'static Refusal> {
        let declaration = self.module.definition(self.types[ty].id).filter(|it| it.is(Spv::TypeImage));
        let declaration = declaration.ok_or(&refusal::TEXTURE_KIND)?;
        let is_float =
            self.type_of(declaration.word(2)).is_ok_and(|ty| self.types[ty].scalar == Some(Scalar::F32));
        let (is_layered, is_multisampled) = (declaration.word(5) != 0, declaration.word(6) != 0);
        let dim = Dim::from_u32(declaration.word(3)).filter(|_| !is_multisampled);
        let flat = if is_layered { TextureKind::Array } else { TextureKind::D2 };
        let (kind, layers, dimensions) = match (dim, is_layered) {
            _ if !is_float => return Err(&refusal::INTEGER_TEXTURE),
            (Some(Dim::Dim1D), _) => (flat, Layers::Own, 1),
            (Some(Dim::Dim2D), _) | (Some(Dim::DimRect | Dim::DimSubpassData), false) => {
                (flat, Layers::Own, 2)
            }
            (Some(Dim::Dim3D), false) => (TextureKind::Array, Layers::Slices, 3),
            (Some(Dim::DimCube), false) => (TextureKind::Cube, Layers::Own, 3),
            (Some(Dim::DimCube), true) => (TextureKind::Array, Layers::Faces, 3),
            _ => return Err(&refusal::TEXTURE_KIND),
        };
        let (counts_texels, is_attachment) = (dim == Some(Dim::DimRect), dim == Some(Dim::DimSubpassData));
        Ok(Image { kind, layers, dimensions, is_layered, counts_texels, is_attachment })
    }

    /// The descriptor of a sampler handle that is not part of the image's.
    fn separate(&self, image: u32, sampler: u32) -> Option<Descriptor> {
        self.variables.handles.get(sampler as usize).filter(|_| sampler != image).map(|it| it.descriptor)
    }

    /// Whether an option's `pattern` means this image or its sampler.
    fn is_named(&self, image: u32, sampler: u32, pattern: &str) -> bool {
        let handles = [image, sampler].map(|number| self.variables.handles.get(number as usize));
        handles.into_iter().flatten().any(|handle| handle.descriptor.is_named(&handle.name, pattern))
    }

    /// Warns of each option that is meant for a texture and finds none, since the code would suit another format.
    pub(super) fn check_texture_names(&mut self) {
        let options = self.options;
        let formats = options.sampler_formats.iter().map(|entry| ("sampler-format", &entry.0));
        let comparisons = options.sampler_comparisons.iter().map(|entry| ("sampler-compare", &entry.0));
        let borders = options.sampler_borders.iter().map(|entry| ("sampler-border", &entry.0));
        let promises = options.no_mipmaps.iter().map(|pattern| ("no-mipmaps", pattern));
        for (option, pattern) in formats.chain(comparisons).chain(borders).chain(promises) {
            let is_meant = |handle: &Handle| handle.descriptor.is_named(&handle.name, pattern);
            if self.stage == Stage::Fragment && pattern != "*" && !self.variables.handles.iter().any(is_meant)
            {
                let warning = Diagnostic::warning(
                    Code::UnusedOption,
                    format!("`--{option} {pattern}` names no texture"),
                );
                let help = "`ar20c reflect` lists the names; without names, give `@SET.BINDING`";
                self.warnings.push(warning.help(help).in_stage(self.stage));
            }
        }
    }

    /// The descriptor that holds the state of the sampler.
    fn sampler_descriptor(&self, image: u32, sampler: u32) -> Descriptor {
        self.separate(image, sampler).unwrap_or(self.variables.handles[image as usize].descriptor)
    }

    /// What the pipeline has `fixed` for a sampler, or else the last of the `named` options that means it.
    fn asked<T: Copy>(
        &self,
        image: u32,
        sampler: u32,
        fixed: &[(Descriptor, T)],
        named: &[(String, T)],
    ) -> Option<T> {
        let descriptor = self.sampler_descriptor(image, sampler);
        let named = named.iter().rfind(|entry| self.is_named(image, sampler, &entry.0)).map(|entry| entry.1);
        fixed.iter().find(|entry| entry.0 == descriptor).map(|entry| entry.1).or(named)
    }

    pub(super) fn border(&self, image: u32, sampler: u32) -> Option<Border> {
        self.asked(image, sampler, &self.options.fixed.borders, &self.options.sampler_borders)
    }

    /// The view that the options ask for. `compares` tells whether the instruction is that of a shadow sampler.
    pub(super) fn view(&self, handle: u32, sampler: u32, image: Image, compares: bool) -> View {
        let options = self.options;
        let asked = self.asked(handle, sampler, &[], &options.sampler_formats);
        let format = match (self.variables.handles[handle as usize].input, asked) {
            (InputFormat::Readable(format, _), _) | (_, Some(format)) => format,
            _ if compares => SamplerFormat::Depth16,
            _ => SamplerFormat::FixedUnsigned,
        };
        let comparison = compares.then(|| {
            self.asked(handle, sampler, &options.fixed.comparisons, &options.sampler_comparisons)
                .unwrap_or_default()
        });
        // Neither a comparison nor the joining of two bytes can follow a filter.
        let unfiltered = compares || format == SamplerFormat::Depth16;
        View { format, unfiltered, all_levels: false, comparison, layers: image.layers }
    }

    /// Whether the sampler makes coordinates count texels.
    pub(super) fn is_unnormalized(&self, image: u32, sampler: u32) -> bool {
        self.options.fixed.sampler(self.sampler_descriptor(image, sampler)) == Some(SamplerNeed::Unnormalized)
    }

    /// Whether the user has promised that the level of detail makes no difference.
    pub(super) fn lacks_mipmaps(&self, image: u32, sampler: u32) -> bool {
        self.options.no_mipmaps.iter().any(|pattern| self.is_named(image, sampler, pattern))
    }

    /// The interface's entry for an image that is read through a sampler.
    fn sampler(&mut self, image: u32, sampler: u32, kind: TextureKind, view: View) -> u32 {
        let separate = self.separate(image, sampler);
        let handle = &mut self.variables.handles[image as usize];
        if let Some(&(.., index)) = handle.units.iter().find(|unit| (unit.0, unit.1) == (sampler, view)) {
            return index;
        }
        let Handle { descriptor, location, origin, .. } = *handle;
        let (name, index) = (handle.name.clone(), self.interface.samplers.len() as u32);
        self.interface.samplers.push(Sampler {
            name,
            kind,
            image: descriptor,
            sampler: separate,
            location,
            view,
            origin,
        });
        handle.units.push((sampler, view, index));
        index
    }

    /// The same for a fetch, whose line stands for the sampler's if that has none.
    pub(super) fn unit(&mut self, image: u32, sampler: u32, kind: TextureKind, view: View) -> u32 {
        let index = self.sampler(image, sampler, kind, view);
        let origin = &mut self.interface.samplers[index as usize].origin;
        *origin = origin.or(self.math.origin.get());
        index
    }

    /// Declares a uniform of integers that the driver fills from a texture.
    fn add_facts(
        &mut self,
        image: u32,
        suffix: &str,
        binding: Binding,
        shape: (u8, SmallVec<[u32; 2]>),
    ) -> u32 {
        let name = &self.variables.handles[image as usize].name;
        self.interface.uniforms.push(Uniform {
            name: if name.is_empty() { String::new() } else { name.clone() + suffix },
            shape: Shape { scalar: Scalar::I32, components: shape.0, columns: 1, dimensions: shape.1 },
            binding,
            origin: self.math.origin.get(),
        });
        self.interface.uniforms.len() as u32 - 1
    }

    /// The width, height and layers of an image. AR20 cannot ask for them, so they are a uniform.
    pub(super) fn image_size(&mut self, image: u32) -> Expr<'a> {
        let Handle { descriptor, location, size, .. } = self.variables.handles[image as usize];
        let binding = Binding::TextureSize { image: descriptor, location };
        let uniform =
            size.unwrap_or_else(|| self.add_facts(image, SIZE_SUFFIX, binding, (3, SmallVec::new())));
        self.variables.handles[image as usize].size = Some(uniform);
        Expr::from_fn(self.math, 3, |index| self.fact(uniform, index as u32, 1.0).value())
    }

    /// One number of the uniform that tells how an image is sampled.
    pub(super) fn sampler_state(&mut self, image: u32, sampler: u32, state: SamplerState) -> Expr<'a> {
        let handle = &self.variables.handles[image as usize];
        let known = handle.states.iter().find(|known| known.0 == sampler).map(|known| known.1);
        let (descriptor, location) = (handle.descriptor, handle.location);
        let uniform = known.unwrap_or_else(|| {
            let binding =
                Binding::SamplerState { image: descriptor, sampler: self.separate(image, sampler), location };
            let shape = (1, smallvec![SamplerState::ALL.len() as u32]);
            let uniform = self.add_facts(image, SamplerState::SUFFIX, binding, shape);
            self.variables.handles[image as usize].states.push((sampler, uniform));
            uniform
        });
        self.fact(uniform, state as u32, 0.0)
    }

    fn fact(&self, uniform: u32, index: u32, least: f32) -> Expr<'a> {
        let value = self.math.leaf(Op::Uniform(UniformScalar { stage: self.stage, uniform, index }));
        self.math.assume(value, Range::whole(least, f32::INFINITY));
        self.math.expr(value)
    }
}
