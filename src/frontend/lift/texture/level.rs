//! Levels of detail, where the program must know which ones a fetch reads, and the size of each.

use super::cube::Face;
use super::texel::{Lod, Reader};
use crate::frontend::lift::expr::Expr;
use crate::frontend::lift::integer;
use crate::ir::Op;
use crate::ir::range::Range;
use crate::model::format::{Channels, Layers};
use crate::model::interface::SamplerState;

/// No texture has a level beyond this one.
const LAST_LEVEL: f32 = 15.0;

/// The square of the fewest texels to a pixel that are told apart. It keeps 0 from the logarithm.
const LEAST_SQUARE: f32 = 1.0 / (1 << 24) as f32;

/// A level that reads the largest image, but with the minification filter.
const JUST_MINIFIED: f32 = 1.0 / 1024.0;

/// What is added to a level before it is rounded down to the nearest. A tie goes to the larger image.
const NEARLY_HALF: f32 = 0.5 - 1.0 / 1024.0;

/// One level that a fetch reads.
#[derive(Clone, Copy)]
pub(super) struct Mipmap<'a> {
    /// What makes the texture unit read this level alone.
    pub lod: Lod<'a>,
    /// Its sides over those of the largest level, before they are rounded.
    pub scale: Expr<'a>,
}

/// The scale of a level, which is a whole number.
pub(super) fn scale_of(level: Expr<'_>) -> Expr<'_> {
    (-level).exp2()
}

/// The changes of a place from one pixel to the next, in x and in y.
pub(super) fn derivatives(place: Expr<'_>) -> [Expr<'_>; 2] {
    [Op::Ddx, Op::Ddy].map(|op| place.apply(op))
}

impl<'a> Reader<'_, 'a> {
    /// The sides of the level of this scale: one for each coordinate, or two for the face of a cube.
    pub fn sides(&mut self, scale: Expr<'a>) -> Expr<'a> {
        let largest = self.size().swizzle(&[0, 1, 2][..self.image.sides()]);
        // The half leaves room for a scale that is a little off.
        if scale.as_const() == Some(1.0) { largest } else { ((largest + 0.5) * scale).max(1.0).floor() }
    }

    /// The level of detail at `place`, if that changes by `gradients` from one pixel to the next.
    pub fn level_of(&mut self, place: Expr<'a>, gradients: [Expr<'a>; 2]) -> Expr<'a> {
        let sides = self.sides(self.math.number(1.0));
        let face = self.image.is_cube().then(|| Face::new(place));
        let [x, y] = gradients.map(|gradient| {
            let texels = face.map_or(gradient, |face| face.gradient(gradient)) * sides;
            if texels.len() == 1 { texels * texels } else { texels.dot(texels) }
        });
        x.max(y).max(LEAST_SQUARE).log2() * 0.5
    }

    /// A level of detail within those that the sampler reaches.
    fn reached(&mut self, level: Expr<'a>) -> Expr<'a> {
        let last = self.state(SamplerState::LastLevel);
        self.math.assume(last.value(), Range::whole(0.0, LAST_LEVEL));
        level.max(0.0).min(last)
    }

    /// A level that is not negative, rounded down, and the scale of that. Its bits give the scale two rounds sooner
    /// than an exponential does, but take registers that texels of floats need.
    fn rounded_down(&self, level: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let has_room = self.view.format.channels(false) == Channels::Fixed;
        (level.floor(), if has_room { integer::power_of_two(level, true) } else { scale_of(level.floor()) })
    }

    /// What `read` gives at a level of detail, for work that differs from level to level.
    ///
    /// The texture unit would use one place on both of the levels that it blends, so each is fetched by itself.
    pub fn at_each_level(
        &mut self,
        lod: Lod<'a>,
        read: impl Fn(&mut Self, Mipmap<'a>) -> Expr<'a>,
    ) -> Expr<'a> {
        let level = match lod {
            Lod::Explicit(level) if self.has_mipmaps && level.bounds().high > 0.0 => level,
            _ => return read(self, Mipmap { lod, scale: self.math.number(1.0) }),
        };
        let reached = self.reached(level);
        if level.bounds().whole {
            return read(self, Mipmap { lod, scale: scale_of(reached) });
        }
        if self.view.unfiltered {
            let (nearest, scale) = self.rounded_down(reached + NEARLY_HALF);
            return read(self, Mipmap { lod: Lod::Explicit(nearest), scale });
        }
        let blends = self.flag(SamplerState::BlendsLevels);
        let (first, scale) = self.rounded_down(reached + blends.select(0.0, NEARLY_HALF));
        let larger = read(self, Mipmap { lod: Lod::Explicit(first.max(level.min(JUST_MINIFIED))), scale });
        let smaller = read(self, Mipmap { lod: Lod::Explicit(first + 1.0), scale: scale * 0.5 });
        larger.ternary(Op::Mix, smaller, blends.select(reached - first, 0.0))
    }

    /// `textureSize`.
    pub fn query_size(&mut self, level: Expr<'a>) -> Expr<'a> {
        // An integer that the shader sees must not rest on the accuracy of a special function.
        let scale = integer::power_of_two(level.max(0.0).min(LAST_LEVEL), true);
        let (sides, layers) = (self.sides(scale), self.layers());
        Expr::from_fn(self.math, 4, |lane| if lane < sides.len() { sides.get(lane) } else { layers.value() })
    }

    /// The number of layers, as the shader counts them.
    pub fn layers(&mut self) -> Expr<'a> {
        let images = self.size().lane(2);
        if self.image.layers == Layers::Faces { ((images + 0.5) * (1.0 / 6.0)).floor() } else { images }
    }

    /// `textureQueryLod`: the level that would be read, and the level of detail before any limit.
    pub fn query_level(&mut self, coordinates: Expr<'a>) -> Expr<'a> {
        let place = coordinates.swizzle(self.image.axes());
        let level = self.level_of(place, derivatives(place));
        let read = match self.has_mipmaps {
            true => {
                let reached = self.reached(level);
                self.flag(SamplerState::BlendsLevels).select(reached, (reached + NEARLY_HALF).floor())
            }
            false => self.math.number(0.0),
        };
        Expr::from_fn(self.math, 2, |lane| [read, level][lane].value())
    }
}
