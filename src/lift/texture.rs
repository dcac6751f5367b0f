//! Images, samplers and fetches.
//!
//! An image or sampler is a constant that numbers a [`Handle`], so it passes through variables, calls and selects
//! like any scalar. A fetch through a handle that is chosen at run time fetches from each candidate.

use smallvec::SmallVec;
use spirv::{Dim, ImageOperands, Op as Spv};

use super::expr::Expr;
use super::refusal::{self, Refusal};
use super::types::{Kind, TypeId};
use super::variable::Walk;
use super::{Data, Lifter};
use crate::diagnostic::Outcome;
use crate::interface::{Descriptor, Sampler, Scalar, Stage, TextureKind};
use crate::ir::{Op, Value};
use crate::read::{Instruction, invalid};
use crate::source::Origin;

/// The most choices that one fetch follows. Sixteen units are the most that can fit.
const MAX_CHOICES: u32 = 64;

/// An image, a sampler, or both in one.
pub(super) struct Handle {
    name: String,
    descriptor: Descriptor,
    location: Option<u32>,
    origin: Origin,
    image: Result<Image, &'static Refusal>,
    /// For each sampler handle that it has been read through, the interface's sampler.
    pairs: SmallVec<[(u32, u32); 1]>,
}

#[derive(Clone, Copy)]
struct Image {
    kind: TextureKind,
    /// The number of coordinates. A 1D image is a 2D image of one row.
    dimensions: usize,
}

/// The operands of a fetch.
struct Fetch<'a> {
    coordinates: Expr<'a>,
    projective: bool,
    bias: Option<Value>,
    choices: u32,
}

impl<'a> Lifter<'a> {
    pub(super) fn add_handle(&mut self, walk: &mut Walk, origin: Origin) -> u32 {
        let (image, is_combined) = match self.types[walk.ty].kind {
            Kind::SampledImage(image) => (self.image(image), true),
            _ => (self.image(walk.ty), false),
        };
        let (name, descriptor, location) = (std::mem::take(&mut walk.name), walk.descriptor, walk.location);
        let number = self.variables.handles.len() as u32;
        self.variables.handles.push(Handle {
            name,
            descriptor,
            location,
            origin,
            image,
            pairs: SmallVec::new(),
        });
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
        let (layered, multisampled) = (declaration.word(5), declaration.word(6));
        match Dim::from_u32(declaration.word(3)).filter(|_| layered == 0 && multisampled == 0) {
            _ if !is_float => Err(&refusal::INTEGER_TEXTURE),
            Some(Dim::Dim1D) => Ok(Image { kind: TextureKind::D2, dimensions: 1 }),
            Some(Dim::Dim2D) => Ok(Image { kind: TextureKind::D2, dimensions: 2 }),
            Some(Dim::DimCube) => Ok(Image { kind: TextureKind::Cube, dimensions: 3 }),
            _ => Err(&refusal::TEXTURE_KIND),
        }
    }

    /// The interface's entry for an image that is read through a sampler.
    fn sampler(&mut self, image: u32, sampler: u32, kind: TextureKind) -> u32 {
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
            origin,
        });
        handle.pairs.push((sampler, index));
        index
    }

    /// The result of an instruction on images; `None` for other instructions.
    pub(super) fn image_instruction(
        &mut self,
        op: Spv,
        ty: TypeId,
        instruction: Instruction<'_>,
    ) -> Outcome<Option<Data>> {
        let refusal = match op {
            Spv::SampledImage => return self.construct(ty, instruction, 3).map(Some),
            Spv::Image => {
                let pair = self.expr(instruction.word(3))?;
                return self.new_data(ty, &[pair.value()]).map(Some);
            }
            Spv::ImageRead | Spv::ImageTexelPointer => &refusal::STORAGE_IMAGE,
            _ if !(Spv::ImageSampleImplicitLod as u32..=Spv::ImageQuerySamples as u32)
                .contains(&(op as u32)) =>
            {
                return Ok(None);
            }
            _ if op as u32 >= Spv::ImageQueryFormat as u32 => &refusal::TEXTURE_QUERY,
            _ if self.stage != Stage::Fragment => &refusal::VERTEX_TEXTURE,
            Spv::ImageSampleImplicitLod | Spv::ImageSampleProjImplicitLod => {
                match ImageOperands::from_bits_retain(instruction.word(5)) - ImageOperands::BIAS {
                    rest if rest.is_empty() => return self.sample(op, ty, instruction).map(Some),
                    rest if rest.contains(ImageOperands::MIN_LOD) => &refusal::EXPLICIT_LOD,
                    _ => &refusal::TEXEL_OFFSET,
                }
            }
            Spv::ImageSampleExplicitLod | Spv::ImageSampleProjExplicitLod => &refusal::EXPLICIT_LOD,
            Spv::ImageFetch | Spv::ImageGather => &refusal::TEXEL_FETCH,
            _ => &refusal::SHADOW,
        };
        self.opaque_data(ty, self.math.refusal(refusal), &[]).map(Some)
    }

    fn sample(&mut self, op: Spv, ty: TypeId, instruction: Instruction<'_>) -> Outcome<Data> {
        let (pair, coordinates) = (self.expr(instruction.word(3))?, self.expr(instruction.word(4))?);
        let bias = if instruction.word(5) == 0 { None } else { Some(self.scalar(instruction.word(6))?) };
        let bias = bias.filter(|&bias| self.math.as_const(bias) != Some(0.0));
        let mut fetch =
            Fetch { coordinates, projective: op == Spv::ImageSampleProjImplicitLod, bias, choices: 0 };
        let texel = self.fetch(pair.get(0), pair.get(1), &mut fetch)?;
        self.new_data(ty, texel.values())
    }

    /// Follows the choices in the handles. The recursion is no deeper than [`MAX_CHOICES`].
    fn fetch(&mut self, image: Value, sampler: Value, fetch: &mut Fetch<'a>) -> Outcome<Expr<'a>> {
        let math = self.math;
        let refused = |refusal: u32| Ok(Expr::from_fn(math, 4, |_| math.opaque(refusal, &[])));
        let Some(chosen) = [image, sampler].into_iter().find(|&handle| math.as_const(handle).is_none())
        else {
            let number = |handle| math.as_const(handle).unwrap_or(0.0) as u32;
            return match self.variables.handles.get(number(image) as usize).map(|handle| handle.image) {
                Some(Ok(kind)) => Ok(self.fetch_from(number(image), number(sampler), kind, fetch)),
                Some(Err(refusal)) => refused(math.refusal(refusal)),
                None => Err(invalid("a texture fetch has no image")),
            };
        };
        let (op, args) = (math.op(chosen), math.args(chosen));
        fetch.choices += args.len() as u32;
        match op {
            Op::Opaque(refusal) => refused(refusal),
            Op::Select | Op::Pick if fetch.choices <= MAX_CHOICES => {
                let mut texels = Vec::new();
                for &choice in &args[1..] {
                    let replaced = |handle| if handle == chosen { choice } else { handle };
                    texels.push(self.fetch(replaced(image), replaced(sampler), fetch)?);
                }
                Ok(Expr::from_fn(math, 4, |lane| {
                    let choices = texels.iter().map(|texel| texel.get(lane));
                    math.emit(op, &std::iter::once(args[0]).chain(choices).collect::<Vec<_>>())
                }))
            }
            _ => refused(self.nest.refusal.unwrap_or_else(|| math.refusal(&refusal::SAMPLER_CHOICE))),
        }
    }

    fn fetch_from(&mut self, handle: u32, sampler: u32, image: Image, fetch: &Fetch<'a>) -> Expr<'a> {
        let (math, kind) = (self.math, image.kind);
        let sampler = self.sampler(handle, sampler, kind);
        let origin = &mut self.interface.samplers[sampler as usize].origin;
        *origin = origin.or(math.origin.get());
        let mut place = fetch.coordinates.swizzle(&[0, 1, 2][..image.dimensions]);
        if fetch.projective {
            place = place / fetch.coordinates.lane(image.dimensions);
        }
        let mut args: SmallVec<[Value; 4]> = SmallVec::from_slice(place.values());
        args.extend((image.dimensions == 1).then(|| math.constant(0.5)));
        args.extend(fetch.bias);
        let sample = math.emit(Op::Sample { sampler, kind, bias: fetch.bias.is_some() }, &args);
        Expr::from_fn(math, 4, |channel| math.emit(Op::Texel(channel as u8), &[sample]))
    }
}
