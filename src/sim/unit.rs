//! A texture unit: levels of detail and filters as in GL. A cube map is not seamless.

use std::array::from_fn;

use super::target::round_float;
use super::{Filter, Image, Texture, Wrap};
use crate::model::format::{Layers, Level, SamplerFormat, View};
use crate::model::interface::TextureKind;

/// What a fetch asks of its unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookup<'a> {
    /// s, t and any layer, or for a cube map a direction. An image starts at t = 0.
    pub coordinates: &'a [f32],
    /// How they change from one pixel of the quad to the next, in x and in y, if all four have them.
    pub gradients: Option<[[f32; 3]; 2]>,
    pub level: Level,
    /// The bias or the explicit level, or else 0.
    pub operand: f32,
}

impl<'a> Lookup<'a> {
    /// A fetch from the largest level, magnified.
    #[cfg(test)]
    pub fn at(coordinates: &'a [f32]) -> Self {
        Lookup { coordinates, gradients: None, level: Level::Explicit, operand: 0.0 }
    }
}

impl Texture {
    /// The texture as a driver binds it to a unit with this view.
    pub(crate) fn bound(mut self, view: View) -> Texture {
        if view.all_levels {
            self.mip_filter = self.mip_filter.or(Some(Filter::Nearest));
        }
        if view.unfiltered {
            (self.mag_filter, self.min_filter) = (Filter::Nearest, Filter::Nearest);
            self.mip_filter = self.mip_filter.map(|_| Filter::Nearest);
        }
        if view.layers == Layers::Faces {
            self.wrap = Wrap::Clamp;
        }
        self
    }

    /// The filtered texel, before it is rounded for a register. `None` if it needs gradients and has none.
    pub(crate) fn sample(&self, format: SamplerFormat, lookup: &Lookup) -> Option<[f32; 4]> {
        let face = match *lookup.coordinates {
            [x, y, z] if self.kind() == TextureKind::Cube => Some(Face::new([x, y, z])),
            _ => None,
        };
        let (layer, place) = match (face, lookup.coordinates) {
            (Some(face), _) => (face.number(), face.place()),
            (None, at) => (at.get(2).map_or(0, |layer| layer.round() as usize), [at[0], at[1]]),
        };
        let read = |level: usize, filter| {
            let images = &self.levels[level];
            self.filtered(&images[layer.min(images.len() - 1)], format, place, filter)
        };
        let last = self.mip_filter.map_or(0, |_| self.levels.len() - 1);
        if last == 0 && self.min_filter == self.mag_filter {
            return Some(read(0, self.mag_filter));
        }
        let detail = match lookup.level {
            Level::Explicit => lookup.operand,
            Level::Implicit | Level::Bias => self.detail(lookup.gradients?, face) + lookup.operand,
        };
        if detail <= 0.0 || detail.is_nan() {
            return Some(read(0, self.mag_filter));
        }
        let level = detail.min(last as f32);
        Some(match self.mip_filter {
            Some(Filter::Linear) if level.fract() > 0.0 => {
                let [larger, smaller] = [0, 1].map(|step| read(level as usize + step, self.min_filter));
                mix(larger, smaller, level.fract())
            }
            _ => read((level - 0.5).ceil() as usize, self.min_filter),
        })
    }

    /// The logarithm of the texels to a pixel.
    fn detail(&self, gradients: [[f32; 3]; 2], face: Option<Face>) -> f32 {
        let [width, height, _] = self.size();
        let [x, y] = gradients.map(|gradient| {
            let [s, t] = face.map_or([gradient[0], gradient[1]], |face| face.gradient(gradient));
            libm::hypotf(s * width as f32, t * height as f32)
        });
        libm::log2f(x.max(y))
    }

    fn filtered(&self, image: &Image, format: SamplerFormat, [s, t]: [f32; 2], filter: Filter) -> [f32; 4] {
        let (width, height) = (image.width(), image.height());
        let (x, y) = (f64::from(s) * f64::from(width), f64::from(t) * f64::from(height));
        let texel = |x: f64, y: f64| {
            self.texel(image, self.wrap.index(y, height) * width as usize + self.wrap.index(x, width), format)
        };
        if filter == Filter::Nearest {
            return texel(x, y);
        }
        let (x, y) = (x - 0.5, y - 0.5);
        let row = |y| mix(texel(x, y), texel(x + 1.0, y), (x - x.floor()) as f32);
        mix(row(y), row(y + 1.0), (y - y.floor()) as f32)
    }

    /// What the unit makes of one pixel of an image.
    fn texel(&self, image: &Image, index: usize, format: SamplerFormat) -> [f32; 4] {
        let fraction = |byte: u8| f32::from(byte) / 255.0;
        let (pixel, [low, high]) = (image.pixels()[index], self.range());
        match format {
            SamplerFormat::FixedUnsigned | SamplerFormat::FixedSigned => pixel.map(fraction),
            SamplerFormat::Depth16 => {
                let [luminance, alpha] = image.depth(index).to_le_bytes();
                [luminance, luminance, luminance, alpha].map(fraction)
            }
            _ => from_fn(|channel| {
                let value = low + (high - low) * fraction(pixel[channel]);
                round_float(value, channel, format == SamplerFormat::HalfFloatPacked)
            }),
        }
    }
}

fn mix(a: [f32; 4], b: [f32; 4], weight: f32) -> [f32; 4] {
    from_fn(|channel| a[channel] + (b[channel] - a[channel]) * weight)
}

/// The face of a cube that a direction meets. A tie goes to the later axis.
#[derive(Clone, Copy)]
struct Face {
    direction: [f32; 3],
    axis: usize,
}

impl Face {
    fn new(direction: [f32; 3]) -> Face {
        let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap_or(0);
        Face { direction, axis }
    }

    fn number(self) -> usize {
        2 * self.axis + usize::from(self.direction[self.axis] < 0.0)
    }

    /// A vector along the face's s, its t and its normal, over the direction's own size along that.
    fn along(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        let faces = [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]];
        faces[self.number()].map(|part| part / self.direction[self.axis].abs().max(f32::MIN_POSITIVE))
    }

    fn place(self) -> [f32; 2] {
        let [s, t, _] = self.along(self.direction);
        [s, t].map(|part| (part + 1.0) / 2.0)
    }

    fn gradient(self, gradient: [f32; 3]) -> [f32; 2] {
        let (point, change) = (self.along(self.direction), self.along(gradient));
        from_fn(|axis| (change[axis] - point[axis] * change[2]) / 2.0)
    }
}
