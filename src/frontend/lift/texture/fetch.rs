//! Each kind of fetch, built from those that the texture unit has.

use super::cube::Face;
use super::level::{Mipmap, derivatives, scale_of};
use super::texel::{Lod, Reader, Sheet};
use super::{Detail, Fetch};
use crate::frontend::lift::expr::Expr;
use crate::ir::Op;
use crate::model::format::Layers;
use crate::model::interface::SamplerState;

/// The texels round a point, in the order of a gather.
const CORNERS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];

impl<'a> Reader<'_, 'a> {
    /// `texture` and all its variants.
    pub fn sample(&mut self, fetch: Fetch<'a>) -> Expr<'a> {
        let (place, is_volume) = (self.place(&fetch), self.image.layers == Layers::Slices);
        let blends_comparisons = self.view.comparison.is_some_and(|comparison| comparison.linear);
        let blends_border = self.border.is_some() && !self.view.unfiltered;
        let differs_by_level = fetch.offset.is_some() || is_volume || blends_comparisons || blends_border;
        // Neighbours on two faces would make the texture unit take the smallest level.
        let lod = self.lod(&fetch, place, differs_by_level || self.image.layers == Layers::Faces);
        if !differs_by_level {
            let (place, sheet) = if self.image.layers == Layers::Own && self.image.is_cube() {
                (place, Sheet::Only)
            } else {
                self.on_sheet(place, &fetch)
            };
            let texel = self.read(place, sheet, lod);
            return self.bordered(texel, place, Mipmap { lod, scale: self.math.number(1.0) });
        }
        self.at_each_level(lod, |this, mipmap| {
            let (mut place, sheet) = this.on_sheet(place, &fetch);
            if let Some(offset) = fetch.offset {
                place = place + offset / this.sides(mipmap.scale);
            }
            let texel = match (is_volume, blends_comparisons) {
                (true, _) => this.between_slices(place, mipmap),
                (_, true) => return this.between_texels(place, sheet, mipmap),
                _ => this.read(place, sheet, mipmap.lod),
            };
            this.bordered(texel, place, mipmap)
        })
    }

    /// `texel`, which a unit that clamps to the edge has read at `place`, with the share of any border.
    ///
    /// Within half a texel of an edge, such a unit reads the edge where a linear filter would read the border.
    fn bordered(&mut self, texel: Expr<'a>, place: Expr<'a>, mipmap: Mipmap<'a>) -> Expr<'a> {
        let Some(border) = self.border else { return texel };
        let (is_linear, sides) = (self.is_linear(mipmap), self.sides(mipmap.scale));
        let axes = (0..place.len().min(sides.len())).filter(|&axis| border.axes[axis]);
        let [inside, share] = axes.fold([self.math.number(1.0); 2], |[inside, share], axis| {
            let x = place.lane(axis);
            let is_within = x.ge(0.0).binary(Op::And, x.lt(1.0));
            [inside.binary(Op::And, is_within), share * (x.min(1.0 - x) * sides.lane(axis) + 0.5).sat()]
        });
        self.read_border(border).ternary(Op::Mix, texel, is_linear.select(share, inside))
    }

    /// Whether the sampler filters this level.
    fn is_linear(&mut self, mipmap: Mipmap<'a>) -> Expr<'a> {
        match mipmap.lod {
            _ if self.view.unfiltered => self.math.number(0.0),
            Lod::Explicit(level) if level.bounds().high > 0.0 => level.gt(0.0).select(
                self.flag(SamplerState::MinifiesLinearly),
                self.flag(SamplerState::MagnifiesLinearly),
            ),
            _ => self.flag(SamplerState::MagnifiesLinearly),
        }
    }

    /// The coordinates without the layer, from 0 to 1 or as a direction. This also notes any reference.
    fn place(&mut self, fetch: &Fetch<'a>) -> Expr<'a> {
        let divisor = fetch.projective.then(|| fetch.coordinates.lane(self.image.dimensions));
        let projected = |value: Expr<'a>| divisor.map_or(value, |divisor| value / divisor);
        self.reference = fetch.reference.map(projected);
        let place = projected(fetch.coordinates.swizzle(self.image.axes()));
        if self.image.counts_texels { place / self.sides(self.math.number(1.0)) } else { place }
    }

    /// The level of detail of a fetch. It is explicit if the program `must_know` it.
    fn lod(&mut self, fetch: &Fetch<'a>, place: Expr<'a>, must_know: bool) -> Lod<'a> {
        let level = match fetch.detail {
            _ if !self.has_mipmaps => return Lod::Implicit,
            Detail::Level(level) => level,
            Detail::Gradients(gradients) => self.level_of(place, gradients),
            Detail::Implicit { bias } if must_know || fetch.least_level.is_some() => {
                let level = self.level_of(place, derivatives(place));
                bias.map_or(level, |bias| level + bias)
            }
            Detail::Implicit { bias } => return bias.map_or(Lod::Implicit, Lod::Bias),
        };
        Lod::Explicit(fetch.least_level.map_or(level, |least| level.max(least)))
    }

    /// The image that a fetch reads, and its place on that. A 3D texture keeps its three coordinates.
    fn on_sheet(&mut self, place: Expr<'a>, fetch: &Fetch<'a>) -> (Expr<'a>, Sheet<'a>) {
        // How the unit rounds a layer is not known, so it gets a whole one.
        let layer = self.image.is_layered.then(|| match fetch.coordinates.lane(self.image.dimensions) {
            layer if layer.bounds().whole => layer,
            layer => (layer + 0.5).floor(),
        });
        match (self.image.is_cube().then(|| Face::new(place)), layer) {
            (None, None) => (place, Sheet::Only),
            (None, Some(layer)) => (place, Sheet::Layer(layer)),
            (Some(face), None) => (face.place(), Sheet::Face(face)),
            (Some(face), Some(cube)) => {
                let first = (cube.max(0.0) * 6.0).min(self.size().lane(2) - 6.0);
                (face.place(), Sheet::Layer(first + face.number()))
            }
        }
    }

    /// A fetch from a 3D texture: the blend of the two slices round the third coordinate.
    fn between_slices(&mut self, place: Expr<'a>, mipmap: Mipmap<'a>) -> Expr<'a> {
        let (slices, wrap, r) =
            (self.sides(mipmap.scale).lane(2), self.state(SamplerState::WrapR), place.lane(2));
        let (repeats, mirrors) = (wrap.equals(1.0), wrap.equals(2.0));
        let turn = (r * mirrors.select(0.5, 1.0)).fract();
        let inside = mirrors.select(1.0 - (turn * 2.0 - 1.0).abs(), repeats.select(turn, r.sat()));
        let is_linear = self.is_linear(mipmap);
        let depth = inside * slices - is_linear.select(0.5, 0.0);
        let (first, last) = (depth.floor(), slices - 1.0);
        let near = first.lt(0.0).select(repeats.select(last, 0.0), first.min(last));
        let far = first.lt(last).select(first + 1.0, repeats.select(0.0, last));
        let [near, far] =
            [near, far].map(|slice| self.read(place.swizzle(&[0, 1]), Sheet::Layer(slice), mipmap.lod));
        near.ternary(Op::Mix, far, is_linear.select(depth - first, 0.0))
    }

    /// The comparisons of the four texels round a place, blended.
    fn between_texels(&mut self, place: Expr<'a>, sheet: Sheet<'a>, mipmap: Mipmap<'a>) -> Expr<'a> {
        let point = place * self.sides(mipmap.scale) - 0.5;
        let (first, weights) = (point.floor(), point - point.floor());
        let [d, c, b, a] = CORNERS.map(|corner| self.texel(first + self.pair(corner, first), sheet, mipmap));
        let [lower, upper] =
            [(a, b), (d, c)].map(|(left, right)| left.ternary(Op::Mix, right, weights.lane(0)));
        lower.ternary(Op::Mix, upper, weights.lane(1))
    }

    /// Two numbers, or the first alone if `like` has one lane.
    fn pair(&self, numbers: [f32; 2], like: Expr<'a>) -> Expr<'a> {
        Expr::from_fn(self.math, like.len().min(2), |axis| self.math.constant(numbers[axis]))
    }

    /// The texel with these whole coordinates.
    ///
    /// A coordinate of 14 bits can miss the centre of a texel, so the unit must not filter either.
    fn texel(&mut self, texel: Expr<'a>, sheet: Sheet<'a>, mipmap: Mipmap<'a>) -> Expr<'a> {
        let (math, sides) = (self.math, self.sides(mipmap.scale).swizzle(&[0, 1][..texel.len().min(2)]));
        let texel = if let Sheet::Face(_) = sheet { texel.max(0.0).min(sides - 1.0) } else { texel };
        let centre = texel.each(|whole| match (math.op(whole.value()), &math.args(whole.value())[..]) {
            (Op::Floor, &[pixel]) if matches!(math.op(pixel), Op::FragCoord(0 | 1)) => math.expr(pixel),
            _ => whole + 0.5,
        });
        self.view.unfiltered = true;
        let place = centre / sides;
        let texel = self.read(place, sheet, mipmap.lod);
        self.bordered(texel, place, mipmap)
    }

    /// The level that a `texelFetch` or a gather names.
    fn named_level(&self, fetch: &Fetch<'a>) -> Mipmap<'a> {
        let level = match fetch.detail {
            Detail::Level(level) if self.has_mipmaps => level,
            _ => self.math.number(0.0),
        };
        Mipmap { lod: Lod::Explicit(level), scale: scale_of(level) }
    }

    pub fn texel_fetch(&mut self, fetch: Fetch<'a>) -> Expr<'a> {
        let (image, mipmap) = (self.image, self.named_level(&fetch));
        let texel = fetch.coordinates.swizzle(image.axes());
        let texel = fetch.offset.map_or(texel, |offset| texel + offset);
        let sheet = match image.layers {
            Layers::Slices => Sheet::Layer(texel.lane(2)),
            _ if image.is_layered => Sheet::Layer(fetch.coordinates.lane(image.dimensions)),
            _ => Sheet::Only,
        };
        self.border = None;
        self.view.all_levels = mipmap.scale.as_const() != Some(1.0);
        self.texel(texel.swizzle(&[0, 1][..image.dimensions.min(2)]), sheet, mipmap)
    }

    pub fn gather(&mut self, fetch: Fetch<'a>, channel: usize) -> Expr<'a> {
        let (place, math) = (self.place(&fetch), self.math);
        let (place, sheet) = self.on_sheet(place, &fetch);
        let mipmap = Mipmap { lod: Lod::Explicit(math.number(0.0)), scale: math.number(1.0) };
        let first = (place * self.sides(mipmap.scale) - 0.5).floor();
        let first = fetch.offset.map_or(first, |offset| first + offset);
        let steps = fetch.offsets.unwrap_or_else(|| CORNERS.map(|corner| self.pair(corner, first)));
        let texels = steps.map(|step| self.texel(first + step, sheet, mipmap));
        Expr::from_fn(math, 4, |corner| texels[corner].get(channel))
    }

    /// An input attachment that is a texture of the target's size.
    pub fn attachment(&mut self) -> Expr<'a> {
        let math = self.math;
        let pixel = Expr::from_fn(math, 2, |axis| math.leaf(Op::FragCoord(axis as u8)));
        let place = pixel / self.sides(math.number(1.0));
        self.view.unfiltered = true;
        self.read(place, Sheet::Only, Lod::Implicit)
    }
}
