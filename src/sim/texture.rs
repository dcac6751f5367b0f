//! Textures, with their levels and the state of their samplers.

use std::sync::Arc;

use serde::Deserialize;

use super::Image;
use crate::model::interface::{SamplerState, TextureKind};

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

/// What lies beyond the edges of a texture.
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
    pub(super) fn index(self, position: f64, size: u32) -> usize {
        let (index, size) = (position.floor() as i64, i64::from(size));
        (match self {
            Wrap::Repeat => index.rem_euclid(size),
            Wrap::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
            Wrap::Clamp => index.clamp(0, size - 1),
        }) as usize
    }
}

/// A 2D texture, a 2D array, a cube map or a 3D texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    kind: TextureKind,
    /// Its layers are slices, of which each level has half as many.
    is_volume: bool,
    /// For each level, the largest first: one image, six faces, or any number of layers. Nothing is empty.
    pub(super) levels: Arc<Vec<Vec<Image>>>,
    pub(super) mag_filter: Filter,
    pub(super) min_filter: Filter,
    /// `None` reads the largest level alone.
    pub(super) mip_filter: Option<Filter>,
    pub(super) wrap: Wrap,
    /// The bits of the floats that the bytes 0 and 255 stand for.
    range: [u32; 2],
}

impl Texture {
    fn of(kind: TextureKind, images: Vec<Image>, filter: Filter, wrap: Wrap) -> Texture {
        Texture {
            kind,
            is_volume: false,
            levels: Arc::new(vec![images]),
            mag_filter: filter,
            min_filter: filter,
            mip_filter: Some(Filter::Linear),
            wrap,
            range: [0f32, 1.0].map(f32::to_bits),
        }
    }

    /// A 2D texture.
    pub fn new(image: Image, filter: Filter, wrap: Wrap) -> Texture {
        Texture::of(TextureKind::D2, vec![image], filter, wrap)
    }

    /// A 2D array, or with six layers for each an array of cube maps. Gives `None` if there is no layer.
    pub fn array(layers: Vec<Image>, filter: Filter, wrap: Wrap) -> Option<Texture> {
        (!layers.is_empty()).then(|| Texture::of(TextureKind::Array, layers, filter, wrap))
    }

    /// A 3D texture, from r = 0 on. Gives `None` if there is no slice, or if they differ in size.
    pub fn volume(slices: Vec<Image>, filter: Filter, wrap: Wrap) -> Option<Texture> {
        let size = |image: &Image| [image.width(), image.height()];
        slices.iter().all(|slice| size(slice) == size(&slices[0])).then_some(())?;
        Some(Texture { is_volume: true, ..Texture::array(slices, filter, wrap)? })
    }

    /// A cube map from its faces: +x, -x, +y, -y, +z, -z.
    pub fn cube(faces: [Image; 6], filter: Filter) -> Texture {
        Texture::of(TextureKind::Cube, faces.into(), filter, Wrap::Clamp)
    }

    /// The texture with one more level, unless `images` do not have the [`next_size`](Texture::next_size).
    pub fn with_level(mut self, images: Vec<Image>) -> Option<Texture> {
        let size = self.next_size()?;
        let fits = |image: &Image| [image.width(), image.height(), images.len() as u32] == size;
        (!images.is_empty() && images.iter().all(fits)).then_some(())?;
        Arc::make_mut(&mut self.levels).push(images);
        Some(self)
    }

    /// The texture with all the levels that it lacks, each averaged from the one before.
    pub fn with_mipmaps(mut self) -> Texture {
        while let Some([_, _, count]) = self.next_size() {
            let (last, count) = (&self.levels[self.levels.len() - 1], count as usize);
            let covered =
                |index: usize| &last[index * last.len() / count..((index + 1) * last.len()).div_ceil(count)];
            let level = (0..count).map(|index| Image::halved(covered(index))).collect();
            Arc::make_mut(&mut self.levels).push(level);
        }
        self
    }

    /// The width, the height and the number of images of the next smaller level, if there can be one.
    pub fn next_size(&self) -> Option<[u32; 3]> {
        let last = &self.levels[self.levels.len() - 1];
        let ([width, height], count) = (last[0].half_size(), last.len() as u32);
        let next = [width, height, if self.is_volume { (count / 2).max(1) } else { count }];
        (next != [last[0].width(), last[0].height(), count]).then_some(next)
    }

    /// The texture with another filter for where it is minified, and with `between_levels` for its mipmaps. `None`
    /// reads the largest level alone. At first, a texture has one filter and blends its levels.
    pub fn with_minification(self, filter: Filter, between_levels: Option<Filter>) -> Texture {
        Texture { min_filter: filter, mip_filter: between_levels, ..self }
    }

    /// The texture with the bytes 0 and 255 standing for these numbers, where a program reads it as floats.
    pub fn with_range(self, range: [f32; 2]) -> Texture {
        Texture { range: range.map(f32::to_bits), ..self }
    }

    pub(super) fn range(&self) -> [f32; 2] {
        self.range.map(f32::from_bits)
    }

    pub(crate) fn upside_down(&self) -> Texture {
        let levels = self.levels.iter().map(|images| images.iter().map(Image::upside_down).collect());
        Texture { levels: Arc::new(levels.collect()), ..self.clone() }
    }

    pub(crate) fn kind(&self) -> TextureKind {
        self.kind
    }

    /// Whether its levels are those of a 3D texture (`true`) or of an array. With one level it can be either.
    pub(crate) fn has_levels_of_volume(&self) -> Option<bool> {
        (self.levels.len() > 1).then_some(self.is_volume)
    }

    /// The width, the height and the number of images.
    pub(crate) fn size(&self) -> [u32; 3] {
        let images = &self.levels[0];
        [images[0].width(), images[0].height(), images.len() as u32]
    }

    /// What a driver tells a program of it.
    pub(crate) fn state(&self, state: SamplerState) -> u32 {
        let levels = self.levels.len() as u32;
        match state {
            SamplerState::Levels => levels,
            SamplerState::LastLevel => self.mip_filter.map_or(0, |_| levels - 1),
            SamplerState::BlendsLevels => (self.mip_filter == Some(Filter::Linear)).into(),
            SamplerState::MagnifiesLinearly => (self.mag_filter == Filter::Linear).into(),
            SamplerState::MinifiesLinearly => (self.min_filter == Filter::Linear).into(),
            SamplerState::WrapR => match self.wrap {
                Wrap::Clamp => 0,
                Wrap::Repeat => 1,
                Wrap::Mirror => 2,
            },
        }
    }
}
