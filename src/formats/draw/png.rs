//! Images as PNG files.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::{Image, MAX_SIZE, invalid};
use crate::model::diagnostic::Error;

impl Image {
    /// Reads a PNG file of any colour type, at 8 bits a channel. A file of 16-bit greys keeps them as depths.
    pub fn from_png(bytes: &[u8]) -> Result<Image, Error> {
        let unreadable = |error| invalid(format!("the file is not a PNG image that can be read: {error}"));
        let mut decoder = Decoder::new(Cursor::new(bytes));
        let header = decoder.read_header_info().map_err(unreadable)?;
        let has_depths = (header.color_type, header.bit_depth) == (ColorType::Grayscale, BitDepth::Sixteen);
        if !has_depths {
            decoder.set_transformations(Transformations::ALPHA | Transformations::normalize_to_color8());
        }
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let (width, height) = reader.info().size();
        let Some(size) = reader.output_buffer_size().filter(|_| width.max(height) <= MAX_SIZE) else {
            return Err(invalid(format!(
                "the image is {width} by {height} pixels; a side has at most {MAX_SIZE}"
            ))
            .into());
        };
        let mut channels = vec![0; size];
        let frame = reader.next_frame(&mut channels).map_err(unreadable)?;
        let channels = &channels[..frame.buffer_size()];
        let image = match frame.color_type {
            _ if has_depths => {
                let depths: Vec<u16> =
                    channels.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
                Image::from_depths(frame.width, frame.height, &depths)
            }
            ColorType::GrayscaleAlpha => {
                let pixels = channels.as_chunks().0.iter().map(|&[v, alpha]| [v, v, v, alpha]);
                Image::new(frame.width, frame.height, pixels.collect())
            }
            _ => Image::new(frame.width, frame.height, channels.as_chunks().0.to_vec()),
        };
        Ok(image.ok_or_else(|| invalid("the image has no pixels"))?)
    }

    /// The image as a PNG file: RGBA, or 16-bit grey for an image of depths.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, self.width(), self.height());
        let depths: Option<Vec<u8>> =
            self.has_depths().then(|| self.depths().flat_map(u16::to_be_bytes).collect());
        encoder.set_color(if depths.is_some() { ColorType::Grayscale } else { ColorType::Rgba });
        encoder.set_depth(if depths.is_some() { BitDepth::Sixteen } else { BitDepth::Eight });
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(depths.as_deref().unwrap_or(self.pixels().as_flattened()))?;
            writer.finish()
        });
        written.expect("an image has all its pixels, and writing to memory cannot fail");
        bytes
    }
}
