//! Fetches and size queries. One whose image is chosen at run time is done for each candidate.

use smallvec::SmallVec;
use spirv::{ImageOperands, Op as Spv};

use super::expr::Expr;
use super::image::Image;
use super::types::TypeId;
use super::{Data, Lifter, integer, refusal};
use crate::frontend::read::{Instruction, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::format::{Channels, Level};
use crate::model::interface::{Stage, TextureKind};

/// The most choices that one fetch follows. Sixteen units are the most that can fit.
const MAX_CHOICES: u32 = 64;

/// What an instruction wants of an image.
#[derive(Clone, Copy)]
enum Request<'a> {
    Fetch(Fetch<'a>),
    /// The texel of an input attachment under this fragment.
    Attachment,
    Size {
        level: Expr<'a>,
    },
}

/// The operands of a fetch.
#[derive(Clone, Copy)]
struct Fetch<'a> {
    coordinates: Expr<'a>,
    projective: bool,
    bias: Option<Value>,
    /// In texels.
    offset: Option<Expr<'a>>,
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
            _ if !(Spv::ImageSampleImplicitLod as u32..=Spv::ImageQuerySamples as u32)
                .contains(&(op as u32)) =>
            {
                return Ok(None);
            }
            _ if op as u32 >= Spv::ImageQueryFormat as u32 => Err(&refusal::TEXTURE_QUERY),
            _ if !is_fragment => Err(&refusal::VERTEX_TEXTURE),
            Spv::ImageSampleImplicitLod | Spv::ImageSampleProjImplicitLod => {
                self.fetch_operands(op, instruction)?.map(Request::Fetch).ok_or(&refusal::EXPLICIT_LOD)
            }
            Spv::ImageSampleExplicitLod | Spv::ImageSampleProjExplicitLod => Err(&refusal::EXPLICIT_LOD),
            Spv::ImageFetch | Spv::ImageGather => Err(&refusal::TEXEL_FETCH),
            _ => Err(&refusal::SHADOW),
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

    /// `None` if the fetch has an operand besides a bias and an offset, which bounds its level of detail.
    fn fetch_operands(&mut self, op: Spv, instruction: Instruction<'_>) -> Outcome<Option<Fetch<'a>>> {
        let operands = ImageOperands::from_bits_retain(instruction.word(5));
        let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
        if !(offsets | ImageOperands::BIAS).contains(operands) {
            return Ok(None);
        }
        let has_bias = operands.contains(ImageOperands::BIAS);
        let bias = has_bias.then(|| self.scalar(instruction.word(6))).transpose()?;
        let offset_id = operands.intersects(offsets).then(|| instruction.word(6 + usize::from(has_bias)));
        let offset = offset_id.map(|id| self.expr(id)).transpose()?;
        let counts = |&value: &Value| self.math.as_const(value) != Some(0.0);
        Ok(Some(Fetch {
            bias: bias.filter(counts),
            offset: offset.filter(|offset| offset.values().iter().any(counts)),
            coordinates: self.expr(instruction.word(4))?,
            projective: op == Spv::ImageSampleProjImplicitLod,
        }))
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
        Ok(match (request, image.ok_or_else(|| invalid("a texture instruction has no image"))?) {
            (Request::Attachment, Ok(image)) if image.is_attachment => {
                let pixel = Expr::from_fn(math, 2, |axis| math.leaf(Op::FragCoord(axis as u8)));
                let coordinates = pixel / self.image_size(handle).swizzle(&[0, 1]);
                let fetch = Fetch { coordinates, projective: false, bias: None, offset: None };
                self.fetch(handle, sampler, image, fetch)
            }
            (Request::Attachment, _) => self.refused(math.refusal(&refusal::STORAGE_IMAGE)),
            (_, Err(refusal)) => self.refused(math.refusal(refusal)),
            (Request::Fetch(fetch), Ok(image)) => self.fetch(handle, sampler, image, fetch),
            (Request::Size { level }, Ok(image)) => {
                let size = self.image_size(handle);
                let sides = match level.as_const() {
                    Some(0.0) => size,
                    _ => (size * integer::power_of_two(level, true)).floor().max(1.0),
                };
                let layers = size.get(2);
                Expr::from_fn(math, 4, |lane| if lane < image.dimensions { sides.get(lane) } else { layers })
            }
        })
    }

    fn fetch(&mut self, handle: u32, sampler: u32, image: Image, fetch: Fetch<'a>) -> Expr<'a> {
        let (math, kind) = (self.math, image.kind);
        let sampler = self.sampler(handle, sampler, kind);
        let origin = &mut self.interface.samplers[sampler as usize].origin;
        *origin = origin.or(math.origin.get());
        let axes = &[0, 1, 2][..image.dimensions];
        let mut place = fetch.coordinates.swizzle(axes);
        if fetch.projective {
            place = place / fetch.coordinates.lane(image.dimensions);
        }
        if let Some(offset) = fetch.offset {
            place = place + offset.swizzle(axes) / self.image_size(handle).swizzle(axes);
            let message = "this texel offset is right only where the largest mipmap level is sampled";
            let help = "use a texture without mipmaps, or add the offset to the coordinates yourself";
            self.warn_once(Code::BaseLevelOffset, message, help);
        }
        let mut args: SmallVec<[Value; 4]> = SmallVec::from_slice(place.values());
        args.extend((image.dimensions == 1).then(|| math.constant(0.5)));
        if kind == TextureKind::Array {
            // How the unit rounds a layer is not known, so it gets a whole one.
            let layer = fetch.coordinates.lane(image.dimensions);
            args.push(if layer.bounds().whole { layer } else { (layer + 0.5).floor() }.value());
            let message = "no open driver has run a fetch from an array texture";
            self.warn_once(Code::Untested, message, "try it on a device, or use a texture atlas");
        }
        args.extend(fetch.bias);
        let level = if fetch.bias.is_some() { Level::Bias } else { Level::Implicit };
        let sample = math.emit(Op::Sample { sampler, kind, level, channels: Channels::Fixed }, &args);
        Expr::from_fn(math, 4, |channel| math.emit(Op::Texel(channel as u8), &[sample]))
    }

    fn warn_once(&mut self, code: Code, message: &str, help: &str) {
        if !self.warnings.iter().any(|warning| warning.message == message) {
            let warning = Diagnostic::warning(code, message).help(help);
            self.warnings.push(warning.at(self.math.origin.get()).in_stage(self.stage));
        }
    }
}
