//! One texture as an instruction reads it: a fetch by the texture unit, and what its result means in each format.

use smallvec::SmallVec;

use super::cube::Face;
use crate::frontend::lift::Lifter;
use crate::frontend::lift::expr::Expr;
use crate::frontend::lift::image::Image;
use crate::frontend::lift::math::Math;
use crate::ir::{Op, Value};
use crate::model::format::{Border, Channels, CompareOp, Level, SamplerFormat, View};
use crate::model::interface::SamplerState;

/// The level of detail as the texture unit takes it.
#[derive(Clone, Copy)]
pub(super) enum Lod<'a> {
    Implicit,
    Bias(Expr<'a>),
    Explicit(Expr<'a>),
}

/// Which of a texture's images a place is on.
#[derive(Clone, Copy)]
pub(super) enum Sheet<'a> {
    /// The place says it all: the texture has one image, or the place is a direction.
    Only,
    /// A whole number.
    Layer(Expr<'a>),
    Face(Face<'a>),
}

pub(super) struct Reader<'l, 'a> {
    lifter: &'l mut Lifter<'a>,
    pub math: &'a Math,
    handle: u32,
    sampler: u32,
    pub image: Image,
    pub view: View,
    /// Whether the level of detail can make a difference.
    pub has_mipmaps: bool,
    /// What lies outside it, where the unit would repeat its edge.
    pub border: Option<Border>,
    /// What each texel's depth is compared with.
    pub reference: Option<Expr<'a>>,
}

impl<'l, 'a> Reader<'l, 'a> {
    pub fn new(lifter: &'l mut Lifter<'a>, handle: u32, sampler: u32, image: Image, compares: bool) -> Self {
        let image =
            Image { counts_texels: image.counts_texels || lifter.is_unnormalized(handle, sampler), ..image };
        let view = lifter.view(handle, sampler, image, compares);
        let has_mipmaps = !image.counts_texels && !lifter.lacks_mipmaps(handle, sampler);
        let border = lifter.border(handle, sampler).filter(|_| !image.is_cube());
        Reader {
            math: lifter.math,
            lifter,
            handle,
            sampler,
            image,
            view,
            has_mipmaps,
            border,
            reference: None,
        }
    }

    /// The width, height and layers of the largest level.
    pub fn size(&mut self) -> Expr<'a> {
        self.lifter.image_size(self.handle)
    }

    pub fn state(&mut self, state: SamplerState) -> Expr<'a> {
        self.lifter.sampler_state(self.handle, self.sampler, state)
    }

    /// A state that is 0 or 1, as a condition.
    pub fn flag(&mut self, state: SamplerState) -> Expr<'a> {
        self.state(state).gt(0.0)
    }

    /// The texel at a place, as four lanes. For a shadow sampler each is the result of the comparison.
    pub fn read(&mut self, place: Expr<'a>, sheet: Sheet<'a>, lod: Lod<'a>) -> Expr<'a> {
        let math = self.math;
        let place = if let Sheet::Face(face) = sheet { face.direction(place) } else { place };
        let mut args: SmallVec<[Value; 4]> = SmallVec::from_slice(place.values());
        args.extend((place.len() == 1).then(|| math.constant(0.5)));
        if let Sheet::Layer(layer) = sheet {
            args.push(layer.value());
        }
        // Only a malformed module has another number of coordinates.
        args.resize(self.image.kind.coordinates(), args[0]);
        let (level, operand) = match lod {
            Lod::Bias(bias) if self.has_mipmaps => (Level::Bias, Some(bias)),
            Lod::Explicit(level) if self.has_mipmaps => (Level::Explicit, Some(level)),
            _ => (Level::Implicit, None),
        };
        args.extend(operand.map(Expr::value));
        let sampler = self.lifter.unit(self.handle, self.sampler, self.image.kind, self.view);
        let texel = self.decoded(|channels| {
            math.emit(Op::Sample { sampler, kind: self.image.kind, level, channels }, &args)
        });
        self.tested(texel)
    }

    /// What [`Reader::read`] would give for a texel of the border's colour.
    pub fn read_border(&self, border: Border) -> Expr<'a> {
        let [red, green, blue, alpha] = border.color;
        let color = match self.view.format {
            SamplerFormat::FixedUnsigned => border.color.map(|channel| channel.clamp(0.0, 1.0)),
            SamplerFormat::FixedSigned => border.color.map(|channel| channel.clamp(-1.0, 1.0)),
            SamplerFormat::HalfFloat => border.color,
            SamplerFormat::HalfFloatPacked => [red, green, blue, 1.0],
            SamplerFormat::HalfFloatLuminanceAlpha => [red, red, red, alpha],
            SamplerFormat::Depth16 => [red.clamp(0.0, 1.0), 0.0, 0.0, 1.0],
        };
        self.tested(Expr::from_fn(self.math, 4, |channel| self.math.constant(color[channel])))
    }

    /// A texel after the comparison, if there is one.
    fn tested(&self, texel: Expr<'a>) -> Expr<'a> {
        match (self.reference, self.view.comparison) {
            (Some(reference), Some(comparison)) => {
                self.compared(reference, comparison.op, texel.lane(0)).swizzle(&[0; 4])
            }
            _ => texel,
        }
    }

    /// Red, green, blue and alpha. A fetch whose channels nothing reads is dead, and so costs nothing.
    fn decoded(&self, fetch: impl Fn(Channels) -> Value) -> Expr<'a> {
        let (math, format) = (self.math, self.view.format);
        let channel = |channel: usize| match format.channels(channel >= 2) {
            Channels::Fixed => math.emit(Op::Texel(channel as u8), &[fetch(Channels::Fixed)]),
            Channels::Rgb if channel == 3 => math.constant(1.0),
            Channels::RedAlpha if channel < 3 => math.emit(Op::FloatTexel(0), &[fetch(Channels::RedAlpha)]),
            channels => math.emit(Op::FloatTexel(channel as u8), &[fetch(channels)]),
        };
        let texel = Expr::from_fn(math, 4, channel);
        match format {
            SamplerFormat::FixedSigned => texel * 2.0 - 1.0,
            SamplerFormat::Depth16 => {
                // An fx10 is its byte over 256, and one step more from 128 on. The high byte must lose that step.
                let (low, high) = (texel.lane(0), texel.lane(3));
                let depth = high + (low - high.ge(0.5)) * (1.0 / 256.0);
                let lanes = [depth.value(), math.constant(0.0), math.constant(0.0), math.constant(1.0)];
                Expr::from_fn(math, 4, |lane| lanes[lane])
            }
            _ => texel,
        }
    }

    fn compared(&self, reference: Expr<'a>, op: CompareOp, depth: Expr<'a>) -> Expr<'a> {
        let is_fixed = self.view.format.channels(false) == Channels::Fixed;
        let reference = if is_fixed { reference.sat() } else { reference };
        match op {
            CompareOp::LessOrEqual => reference.le(depth),
            CompareOp::Less => reference.lt(depth),
            CompareOp::Equal => reference.equals(depth),
            CompareOp::NotEqual => reference.binary(Op::Ne, depth),
            CompareOp::Greater => reference.gt(depth),
            CompareOp::GreaterOrEqual => reference.ge(depth),
            CompareOp::Always => self.math.number(1.0),
            CompareOp::Never => self.math.number(0.0),
        }
    }
}
