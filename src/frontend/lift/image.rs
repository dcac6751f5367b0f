//! Images and samplers, and their entries in the interface.
//!
//! An image or sampler is a constant that numbers a [`Handle`], so it passes through variables, calls and selects
//! like any scalar.

use smallvec::SmallVec;
use spirv::{Dim, Op as Spv};

use super::Lifter;
use super::bounds::Bounds;
use super::expr::Expr;
use super::leaf::Walk;
use super::refusal::{self, Refusal};
use super::types::{Kind, TypeId};
use crate::ir::Op;
use crate::model::interface::{
    Binding, Descriptor, SIZE_SUFFIX, Sampler, Scalar, Shape, TextureKind, Uniform, UniformScalar,
};
use crate::model::source::Origin;

/// An image, a sampler, or both in one.
pub(super) struct Handle {
    name: String,
    descriptor: Descriptor,
    location: Option<u32>,
    origin: Origin,
    pub image: Result<Image, &'static Refusal>,
    /// For each sampler handle that it has been read through, the interface's sampler.
    pairs: SmallVec<[(u32, u32); 1]>,
    /// The interface's uniform that holds its size, once that is needed.
    size: Option<u32>,
}

/// A type of image that AR20 can sample.
#[derive(Clone, Copy)]
pub(super) struct Image {
    pub kind: TextureKind,
    /// The number of coordinates, without the layer. A 1D image is a 2D image of one row.
    pub dimensions: usize,
    /// An input attachment, which is a texture of the target's size.
    pub is_attachment: bool,
}

impl<'a> Lifter<'a> {
    pub(super) fn add_handle(&mut self, walk: &mut Walk, origin: Origin) -> u32 {
        let (image, is_combined) = match self.types[walk.ty].kind {
            Kind::SampledImage(image) => (self.image(image), true),
            _ => (self.image(walk.ty), false),
        };
        let (name, descriptor, location) = (std::mem::take(&mut walk.name), walk.descriptor, walk.location);
        let number = self.variables.handles.len() as u32;
        let pairs = SmallVec::new();
        self.variables.handles.push(Handle { name, descriptor, location, origin, image, pairs, size: None });
        if let (Ok(image), true) = (image, is_combined) {
            self.sampler(number, number, image.kind);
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
        let (kind, dimensions) = match dim {
            _ if !is_float => return Err(&refusal::INTEGER_TEXTURE),
            Some(Dim::Dim1D) => (flat, 1),
            Some(Dim::Dim2D) => (flat, 2),
            Some(Dim::DimSubpassData) if !is_layered => (flat, 2),
            Some(Dim::DimCube) if !is_layered => (TextureKind::Cube, 3),
            _ => return Err(&refusal::TEXTURE_KIND),
        };
        Ok(Image { kind, dimensions, is_attachment: dim == Some(Dim::DimSubpassData) })
    }

    /// The interface's entry for an image that is read through a sampler.
    pub(super) fn sampler(&mut self, image: u32, sampler: u32, kind: TextureKind) -> u32 {
        let separate =
            self.variables.handles.get(sampler as usize).filter(|_| sampler != image).map(|it| it.descriptor);
        let handle = &mut self.variables.handles[image as usize];
        if let Some(&(_, index)) = handle.pairs.iter().find(|pair| pair.0 == sampler) {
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
            view: Default::default(),
            origin,
        });
        handle.pairs.push((sampler, index));
        index
    }

    /// The width, height and layers of an image. AR20 cannot ask for them, so they are a uniform.
    pub(super) fn image_size(&mut self, image: u32) -> Expr<'a> {
        let (math, stage) = (self.math, self.stage);
        let (handle, uniforms) = (&mut self.variables.handles[image as usize], &mut self.interface.uniforms);
        let uniform = *handle.size.get_or_insert_with(|| {
            uniforms.push(Uniform {
                name: if handle.name.is_empty() { String::new() } else { handle.name.clone() + SIZE_SUFFIX },
                shape: Shape { scalar: Scalar::I32, components: 3, columns: 1, dimensions: SmallVec::new() },
                binding: Binding::TextureSize { image: handle.descriptor, location: handle.location },
                origin: math.origin.get(),
            });
            uniforms.len() as u32 - 1
        });
        Expr::from_fn(math, 3, |index| {
            let value = math.leaf(Op::Uniform(UniformScalar { stage, uniform, index: index as u32 }));
            math.assume(value, Bounds::whole(1.0, f32::INFINITY));
            value
        })
    }
}
