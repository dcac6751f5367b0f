//! Pictures: what a texture is made of, and what a draw gives.

use std::array::from_fn;

/// A rectangle of RGBA8 pixels, row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
    /// For an image of 16-bit greys, the low byte of each; otherwise empty.
    low_bytes: Vec<u8>,
}

impl Image {
    /// Gives `None` unless there are `width * height` pixels, and at least one.
    pub fn new(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Option<Image> {
        let whole = !pixels.is_empty() && pixels.len() as u64 == u64::from(width) * u64::from(height);
        whole.then_some(Image { width, height, pixels, low_bytes: Vec::new() })
    }

    /// An image of 16-bit depths. Its [`pixels`](Image::pixels) are opaque greys of their high bytes.
    pub fn from_depths(width: u32, height: u32, depths: &[u16]) -> Option<Image> {
        let grey = |depth: &u16| (depth >> 8) as u8;
        let image = Image::new(width, height, depths.iter().map(grey).map(|v| [v, v, v, u8::MAX]).collect())?;
        Some(Image { low_bytes: depths.iter().map(|&depth| depth as u8).collect(), ..image })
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

    /// Each pixel as a depth, row by row: its red, stretched to 16 bits unless it has them.
    pub fn depths(&self) -> impl Iterator<Item = u16> {
        (0..self.pixels.len()).map(|index| self.depth(index))
    }

    pub(super) fn depth(&self, index: usize) -> u16 {
        let high = self.pixels[index][0];
        u16::from_be_bytes([high, self.low_bytes.get(index).copied().unwrap_or(high)])
    }

    pub(crate) fn has_depths(&self) -> bool {
        !self.low_bytes.is_empty()
    }

    pub(crate) fn upside_down(&self) -> Image {
        fn turned<T: Copy>(all: &[T], width: u32) -> Vec<T> {
            all.rchunks(width as usize).flatten().copied().collect()
        }
        Image {
            pixels: turned(&self.pixels, self.width),
            low_bytes: turned(&self.low_bytes, self.width),
            ..*self
        }
    }

    /// The sides of the next smaller level.
    pub(super) fn half_size(&self) -> [u32; 2] {
        [self.width, self.height].map(|side| (side / 2).max(1))
    }

    /// The next smaller level of `images`, which have one size. Each pixel is the mean of all that it covers.
    pub(super) fn halved(images: &[Image]) -> Image {
        let (first, [width, height]) = (&images[0], images[0].half_size());
        let covered =
            |at: u32, small: u32, large: u32| at * large / small..((at + 1) * large).div_ceil(small);
        let mean = |index: u32, value: &dyn Fn(&Image, usize) -> u16| {
            let (mut sum, mut count) = (0, 0);
            for y in covered(index / width, height, first.height) {
                for x in covered(index % width, width, first.width) {
                    sum += images
                        .iter()
                        .map(|image| u32::from(value(image, (y * first.width + x) as usize)))
                        .sum::<u32>();
                    count += images.len() as u32;
                }
            }
            ((sum + count / 2) / count) as u16
        };
        let indices = 0..width * height;
        if first.has_depths() {
            let depths: Vec<u16> = indices.map(|index| mean(index, &Image::depth)).collect();
            return Image::from_depths(width, height, &depths).expect("no side is 0");
        }
        let pixel =
            |index| from_fn(|channel| mean(index, &|image, at| image.pixels[at][channel].into()) as u8);
        Image { width, height, pixels: indices.map(pixel).collect(), low_bytes: Vec::new() }
    }
}
