//! Instructions on images: their operands, and the choice of an image at run time, which is done for each candidate.
//!
//! The texture unit fetches at a level that it finds or is given, and nothing else. The other files here build the
//! rest from such fetches and two uniforms, the texture's size and the state of its sampler.

mod cube;
mod fetch;
mod level;
mod texel;

use spirv::{ImageOperands, Op as Spv};

use self::texel::Reader;
use super::expr::Expr;
use super::image::Handle;
use super::types::TypeId;
use super::{Data, Lifter, refusal};
use crate::frontend::read::{Instruction, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::Outcome;
use crate::model::fixed::InputFormat;
use crate::model::format::SamplerFormat;
use crate::model::interface::{SamplerState, Stage};

/// The most choices that one fetch follows. Sixteen units are the most that can fit.
const MAX_CHOICES: u32 = 64;

/// The operands that speak of memory or of integer texels. No texture is written, or holds integers.
const HARMLESS: ImageOperands = ImageOperands::NON_PRIVATE_TEXEL
    .union(ImageOperands::VOLATILE_TEXEL)
    .union(ImageOperands::SIGN_EXTEND)
    .union(ImageOperands::ZERO_EXTEND)
    .union(ImageOperands::NONTEMPORAL);

/// What an instruction wants of an image.
#[derive(Clone, Copy)]
enum Request<'a> {
    Sample(Fetch<'a>),
    /// One texel, by its whole coordinates.
    Texel(Fetch<'a>),
    /// One channel of the four texels round a point.
    Gather(Fetch<'a>, usize),
    /// The texel of an input attachment under this fragment.
    Attachment,
    Size {
        level: Expr<'a>,
    },
    Levels,
    /// The level that a fetch at these coordinates would read.
    Detail(Expr<'a>),
}

/// Where a fetch gets its level of detail.
#[derive(Clone, Copy)]
enum Detail<'a> {
    Implicit { bias: Option<Expr<'a>> },
    Level(Expr<'a>),
    Gradients([Expr<'a>; 2]),
}

/// The operands of a fetch.
#[derive(Clone, Copy)]
struct Fetch<'a> {
    coordinates: Expr<'a>,
    projective: bool,
    /// What a shadow sampler compares with the depth.
    reference: Option<Expr<'a>>,
    detail: Detail<'a>,
    least_level: Option<Expr<'a>>,
    /// In texels.
    offset: Option<Expr<'a>>,
    /// One for each texel of a gather.
    offsets: Option<[Expr<'a>; 4]>,
}

impl<'a> Lifter<'a> {
    /// The result of an instruction on images; `None` for other instructions.
    pub(super) fn image_instruction(
        &mut self,
        op: Spv,
        ty: TypeId,
        instruction: Instruction<'_>,
    ) -> Outcome<Option<Data>> {
        let is_fragment = self.stage == Stage::Fragment;
        let request = match op {
            Spv::SampledImage => return self.construct(ty, instruction, 3).map(Some),
            Spv::Image => {
                let pair = self.expr(instruction.word(3))?;
                return self.new_data(ty, &[pair.value()]).map(Some);
            }
            Spv::ImageRead if is_fragment => Ok(Request::Attachment),
            Spv::ImageRead | Spv::ImageTexelPointer => Err(&refusal::STORAGE_IMAGE),
            Spv::ImageQuerySize => Ok(Request::Size { level: self.math.number(0.0) }),
            Spv::ImageQuerySizeLod => Ok(Request::Size { level: self.expr(instruction.word(4))? }),
            Spv::ImageQueryLevels => Ok(Request::Levels),
            Spv::ImageQueryLod if is_fragment => Ok(Request::Detail(self.expr(instruction.word(4))?)),
            Spv::ImageQueryLod => Err(&refusal::DERIVATIVE),
            Spv::ImageQueryFormat | Spv::ImageQueryOrder | Spv::ImageQuerySamples => {
                Err(&refusal::TEXTURE_QUERY)
            }
            _ if !(Spv::ImageSampleImplicitLod as u32..=Spv::ImageDrefGather as u32)
                .contains(&(op as u32)) =>
            {
                return Ok(None);
            }
            _ if !is_fragment => Err(&refusal::VERTEX_TEXTURE),
            Spv::ImageFetch => Ok(Request::Texel(self.fetch_operands(op, instruction)?)),
            Spv::ImageDrefGather => Ok(Request::Gather(self.fetch_operands(op, instruction)?, 0)),
            Spv::ImageGather => {
                let channel = self.expr(instruction.word(5))?.as_const().filter(|it| (0.0..4.0).contains(it));
                let channel =
                    channel.ok_or_else(|| invalid("the component of a gather is no constant from 0 to 3"))?;
                Ok(Request::Gather(self.fetch_operands(op, instruction)?, channel as usize))
            }
            _ => Ok(Request::Sample(self.fetch_operands(op, instruction)?)),
        };
        match request {
            Ok(request) => {
                let pair = self.expr(instruction.word(3))?;
                let answer = self.for_each_choice(pair.get(0), pair.get(1), request, &mut 0)?;
                let wanted = answer.len().min(self.types[ty].size as usize);
                self.new_data(ty, &answer.values()[..wanted]).map(Some)
            }
            Err(refusal) => self.opaque_data(ty, self.math.refusal(refusal), &[]).map(Some),
        }
    }

    fn fetch_operands(&mut self, op: Spv, instruction: Instruction<'_>) -> Outcome<Fetch<'a>> {
        use Spv::*;
        let projective = (ImageSampleProjImplicitLod as u32..=ImageSampleProjDrefExplicitLod as u32)
            .contains(&(op as u32));
        let compares = matches!(
            op,
            ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
        );
        let mut fetch = Fetch {
            coordinates: self.expr(instruction.word(4))?,
            projective,
            reference: compares.then(|| self.one_lane(instruction.word(5))).transpose()?,
            detail: Detail::Implicit { bias: None },
            least_level: None,
            offset: None,
            offsets: None,
        };
        let mut index = 5 + usize::from(compares || op == ImageGather);
        let operands = ImageOperands::from_bits_retain(instruction.word(index));
        let mut next = || {
            index += 1;
            instruction.word(index)
        };
        let counts =
            |operand: &Expr| operand.values().iter().any(|&value| operand.math.as_const(value) != Some(0.0));
        // The operands follow in the order of their bits.
        for operand in (0..u32::BITS).map(|bit| operands & ImageOperands::from_bits_retain(1 << bit)) {
            match operand {
                ImageOperands::BIAS => {
                    fetch.detail = Detail::Implicit { bias: Some(self.one_lane(next())?).filter(counts) }
                }
                ImageOperands::LOD => fetch.detail = Detail::Level(self.one_lane(next())?),
                ImageOperands::GRAD => {
                    fetch.detail = Detail::Gradients([self.expr(next())?, self.expr(next())?])
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    fetch.offset = Some(self.expr(next())?).filter(counts)
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    fetch.offsets = Some(self.four_offsets(next())?)
                }
                ImageOperands::MIN_LOD => fetch.least_level = Some(self.one_lane(next())?),
                ImageOperands::SAMPLE
                | ImageOperands::MAKE_TEXEL_AVAILABLE
                | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    next();
                }
                _ if HARMLESS.contains(operand) => {}
                _ => {
                    return Err(invalid(format!("the image operand {:#x} is not known", operand.bits())));
                }
            }
        }
        Ok(fetch)
    }

    fn one_lane(&mut self, id: u32) -> Outcome<Expr<'a>> {
        Ok(self.math.expr(self.scalar(id)?))
    }

    fn four_offsets(&mut self, id: u32) -> Outcome<[Expr<'a>; 4]> {
        let data = self.data(id)?;
        let scalars: &[Value; 8] = self.scalars[data.range()]
            .try_into()
            .map_err(|_| invalid("a gather needs four offsets of two numbers"))?;
        Ok([0, 2, 4, 6].map(|first| Expr::from_fn(self.math, 2, |axis| scalars[first + axis])))
    }

    /// Follows the choices in the handles to an answer of four lanes. The recursion is no deeper than [`MAX_CHOICES`].
    fn for_each_choice(
        &mut self,
        image: Value,
        sampler: Value,
        request: Request<'a>,
        choices: &mut u32,
    ) -> Outcome<Expr<'a>> {
        let math = self.math;
        let Some(chosen) = [image, sampler].into_iter().find(|&handle| math.as_const(handle).is_none())
        else {
            let number = |handle| math.as_const(handle).unwrap_or(0.0) as u32;
            return self.answer(number(image), number(sampler), request);
        };
        let (op, args) = (math.op(chosen), math.args(chosen));
        // Unrolling leaves one choice of a counter's.
        let is_counted = op == Op::Pick && math.follows_loop(args[0]);
        *choices += (args.len() as u32).div_ceil(if is_counted { 16 } else { 1 });
        Ok(match op {
            Op::Opaque(refusal) => self.refused(refusal),
            Op::Select | Op::Pick if *choices <= MAX_CHOICES => {
                let mut answers = Vec::new();
                for &choice in &args[1..] {
                    let replaced = |handle| if handle == chosen { choice } else { handle };
                    answers.push(self.for_each_choice(
                        replaced(image),
                        replaced(sampler),
                        request,
                        choices,
                    )?);
                }
                Expr::from_fn(math, 4, |lane| {
                    let choices = answers.iter().map(|answer| answer.get(lane));
                    math.emit(op, &std::iter::once(args[0]).chain(choices).collect::<Vec<_>>())
                })
            }
            _ => self.refused(math.refusal(&refusal::SAMPLER_CHOICE)),
        })
    }

    fn refused(&self, refusal: u32) -> Expr<'a> {
        Expr::from_fn(self.math, 4, |_| self.math.opaque(refusal, &[]))
    }

    fn answer(&mut self, handle: u32, sampler: u32, request: Request<'a>) -> Outcome<Expr<'a>> {
        let math = self.math;
        let image = self.variables.handles.get(handle as usize).map(|handle| handle.image);
        let image = match (request, image.ok_or_else(|| invalid("a texture instruction has no image"))?) {
            (Request::Attachment, Ok(image)) if image.is_attachment => image,
            (Request::Attachment, _) => return Ok(self.refused(math.refusal(&refusal::STORAGE_IMAGE))),
            (_, Err(refusal)) => return Ok(self.refused(math.refusal(refusal))),
            (_, Ok(image)) => image,
        };
        let Handle { target, input, .. } = self.variables.handles[handle as usize];
        if let Some(target) = target {
            let (format, origin) = (self.options.target(target).format, math.origin.get());
            let held =
                |channel: usize| math.graph.borrow_mut().destination(target, format, channel as u8, origin);
            return Ok(with_channels_of(input, Expr::from_fn(math, 4, held), 1));
        }
        let compares = matches!(
            request,
            Request::Sample(Fetch { reference: Some(_), .. })
                | Request::Gather(Fetch { reference: Some(_), .. }, _)
        );
        let mut reader = Reader::new(self, handle, sampler, image, compares);
        let answer = match request {
            Request::Sample(fetch) => reader.sample(fetch),
            Request::Texel(fetch) => reader.texel_fetch(fetch),
            Request::Gather(fetch, channel) => reader.gather(fetch, channel),
            // Two floats are bound as luminance and alpha.
            Request::Attachment if reader.view.format == SamplerFormat::HalfFloatLuminanceAlpha => {
                with_channels_of(input, reader.attachment(), 3)
            }
            Request::Attachment => with_channels_of(input, reader.attachment(), 1),
            Request::Size { level } => reader.query_size(level),
            Request::Levels if reader.has_mipmaps => reader.state(SamplerState::Levels),
            Request::Levels => math.number(1.0),
            Request::Detail(coordinates) => reader.query_level(coordinates),
        };
        Ok(answer.swizzle(&[0, 1, 2, 3]))
    }
}

/// The `texel` of an input attachment, whose green is in the lane `green`. A channel that it lacks is 0, or 1 for alpha.
fn with_channels_of(input: InputFormat, texel: Expr<'_>, green: usize) -> Expr<'_> {
    let InputFormat::Readable(_, count) = input else { return texel };
    let absent = |channel: usize| texel.math.constant(f32::from(channel == 3));
    Expr::from_fn(texel.math, 4, |channel| {
        if channel < count { texel.get([0, green, 2, 3][channel]) } else { absent(channel) }
    })
}
