//! Images, and textures of one level with GL's filtering. A cube map is not seamless.

use std::array::from_fn;

use serde::Deserialize;

use crate::model::interface::TextureKind;

/// A rectangle of RGBA8 pixels, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    /// Gives `None` unless there are `width * height` pixels, and at least one.
    pub fn new(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Option<Image> {
        let whole = !pixels.is_empty() && pixels.len() as u64 == u64::from(width) * u64::from(height);
        whole.then_some(Image { width, height, pixels })
    }

    /// The pixels in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Red, green, blue and alpha of each pixel, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    pub(crate) fn upside_down(self) -> Image {
        Image { pixels: self.pixels.rchunks(self.width as usize).flatten().copied().collect(), ..self }
    }

    fn sample(&self, s: f32, t: f32, filter: Filter, wrap: Wrap) -> [f32; 4] {
        let (x, y) = (f64::from(s) * f64::from(self.width), f64::from(t) * f64::from(self.height));
        let texel = |x: f64, y: f64| {
            let index = wrap.index(y, self.height) * self.width as usize + wrap.index(x, self.width);
            self.pixels[index].map(|byte| f32::from(byte) / 255.0)
        };
        if filter == Filter::Nearest {
            return texel(x, y);
        }
        let (x, y) = (x - 0.5, y - 0.5);
        let mix =
            |a: [f32; 4], b: [f32; 4], at: f64| from_fn(|i| a[i] + (b[i] - a[i]) * (at - at.floor()) as f32);
        let row = |y| mix(texel(x, y), texel(x + 1.0, y), x);
        mix(row(y), row(y + 1.0), y)
    }
}

/// How texels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Filter {
    /// The four nearest texels are blended.
    #[default]
    Linear,
    /// The nearest texel is taken.
    Nearest,
}

/// What lies beyond the edges of a 2D texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texture's mirror image.
    Mirror,
    /// The texels of the edge.
    Clamp,
}

impl Wrap {
    fn index(self, position: f64, size: u32) -> usize {
        let (index, size) = (position.floor() as i64, i64::from(size));
        (match self {
            Wrap::Repeat => index.rem_euclid(size),
            Wrap::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
            Wrap::Clamp => index.clamp(0, size - 1),
        }) as usize
    }
}

/// A 2D texture, a 2D array or a cube map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    kind: TextureKind,
    /// One image, six faces, or any number of layers; never none.
    faces: Vec<Image>,
    filter: Filter,
    wrap: Wrap,
}

impl Texture {
    /// A 2D texture.
    pub fn new(image: Image, filter: Filter, wrap: Wrap) -> Texture {
        Texture { kind: TextureKind::D2, faces: vec![image], filter, wrap }
    }

    /// A 2D array. Gives `None` if there is no layer.
    pub fn array(layers: Vec<Image>, filter: Filter, wrap: Wrap) -> Option<Texture> {
        (!layers.is_empty()).then_some(Texture { kind: TextureKind::Array, faces: layers, filter, wrap })
    }

    /// A cube map from its faces: +x, -x, +y, -y, +z, -z.
    pub fn cube(faces: [Image; 6], filter: Filter) -> Texture {
        Texture { kind: TextureKind::Cube, faces: faces.into(), filter, wrap: Wrap::Clamp }
    }

    pub(crate) fn upside_down(self) -> Texture {
        Texture { faces: self.faces.into_iter().map(Image::upside_down).collect(), ..self }
    }

    pub(crate) fn kind(&self) -> TextureKind {
        self.kind
    }

    /// The width, the height and the number of images.
    pub(crate) fn size(&self) -> [u32; 3] {
        [self.faces[0].width, self.faces[0].height, self.faces.len() as u32]
    }

    /// The filtered texel at s, t and any layer, or for a cube map in a direction. An image starts at t = 0.
    pub(crate) fn sample(&self, coordinates: &[f32]) -> [f32; 4] {
        let (face, s, t) = match *coordinates {
            [x, y, z] if self.kind == TextureKind::Cube => project(x, y, z),
            [s, t, layer] => ((layer.round() as usize).min(self.faces.len() - 1), s, t),
            _ => (0, coordinates[0], coordinates[1]),
        };
        self.faces[face].sample(s, t, self.filter, self.wrap)
    }
}

/// The face of a cube that a direction meets, and the place on it.
fn project(x: f32, y: f32, z: f32) -> (usize, f32, f32) {
    let (axis, major, s, t) = if x.abs() >= y.abs() && x.abs() >= z.abs() {
        (0, x, -z * x.signum(), -y)
    } else if y.abs() >= z.abs() {
        (1, y, x, z * y.signum())
    } else {
        (2, z, x * z.signum(), -y)
    };
    let place = |value: f32| (value / major.abs().max(f32::MIN_POSITIVE) + 1.0) / 2.0;
    (2 * axis + usize::from(major < 0.0), place(s), place(t))
}
