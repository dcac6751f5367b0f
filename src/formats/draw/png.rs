//! Images as PNG files.

use std::io::Cursor;

use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};

use super::{Image, MAX_SIZE, invalid};
use crate::model::diagnostic::Error;

impl Image {
    /// Reads a PNG file of any colour type, at 8 bits a channel.
    pub fn from_png(bytes: &[u8]) -> Result<Image, Error> {
        let unreadable = |error| invalid(format!("the file is not a PNG image that can be read: {error}"));
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::ALPHA | Transformations::normalize_to_color8());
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
        let pixels = match frame.color_type {
            ColorType::GrayscaleAlpha => {
                channels.as_chunks().0.iter().map(|&[v, alpha]| [v, v, v, alpha]).collect()
            }
            _ => channels.as_chunks().0.to_vec(),
        };
        Ok(Image::new(frame.width, frame.height, pixels).ok_or_else(|| invalid("the image has no pixels"))?)
    }

    /// The image as an RGBA PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, self.width(), self.height());
        encoder.set_color(ColorType::Rgba);
        encoder.set_depth(BitDepth::Eight);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(self.pixels().as_flattened())?;
            writer.finish()
        });
        written.expect("an image has all its pixels, and writing to memory cannot fail");
        bytes
    }
}
