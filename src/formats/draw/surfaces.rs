//! The surfaces of a draw: what each starts with, and the picture that one of them makes.

use super::{Corner, Draw, Image, MAX_SIZE, UNDEFINED_COLOR, invalid};
use crate::isa::fragment::Dw;
use crate::model::diagnostic::Outcome;
use crate::model::format::{CompareOp, LogicOp, TargetFormat};
use crate::model::program::Program;
use crate::sim::{Fault, Target};

/// The surface of one colour output. Its format is the one that the program was compiled for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// The colour that it starts with, in place of the draw's.
    pub clear: Option<[f32; 4]>,
    /// The picture that it starts with instead, which has the draw's size.
    pub image: Option<Image>,
    /// If it holds floats, those that the bytes 0 and 255 stand for, in `image` and when it is shown.
    pub range: [f32; 2],
}

impl Default for Surface {
    fn default() -> Self {
        Surface { clear: None, image: None, range: [0.0, 1.0] }
    }
}

fn format_of(program: &Program, output: u8) -> TargetFormat {
    program.fragment.as_ref().map(|stage| stage.surfaces[usize::from(output)].format).unwrap_or_default()
}

impl Draw {
    /// The surfaces before anything is drawn.
    pub(super) fn target(&self, program: &Program) -> Outcome<Target> {
        self.check_surfaces().map_err(invalid)?;
        let [width, height] = self.size;
        let mut target = Target::new(width, height, [0; 4]);
        (target.output, target.depth_range, target.logic_op) = (self.output, self.depth_range, self.logic_op);
        target.sprites_follow_y = self.origin == Corner::TopLeft;
        if self.depth_test || self.show_depth {
            let compare = if self.depth_test { self.depth_compare } else { CompareOp::Always };
            target.test_depth(compare, self.depth_write, self.clear_depth);
        }
        for output in 0..Dw::TARGETS as u8 {
            let (surface, [low, high]) = (self.targets.get(&output), self.range(program, output));
            let clear = surface.and_then(|surface| surface.clear).unwrap_or(self.clear);
            target.attach(output, format_of(program, output), clear);
            let pixels = surface.and_then(|surface| surface.image.as_ref()).map_or(&[][..], Image::pixels);
            for (pixel, index) in pixels.iter().zip(0..) {
                let y = if self.origin == Corner::BottomLeft {
                    height - 1 - index / width
                } else {
                    index / width
                };
                target.paint(
                    output,
                    index % width,
                    y,
                    pixel.map(|byte| low + (high - low) * f32::from(byte) / 255.0),
                );
            }
        }
        Ok(target)
    }

    fn check_surfaces(&self) -> Result<(), String> {
        let [width, height] = self.size;
        if !self.size.iter().all(|side| (1..=MAX_SIZE).contains(side)) {
            return Err(format!("the picture is {width} by {height} pixels; a side has 1 to {MAX_SIZE}"));
        }
        if let Some(output) =
            self.targets.keys().chain([&self.output]).find(|&&it| usize::from(it) >= Dw::TARGETS)
        {
            return Err(format!("there is no colour output {output}; they go from 0 to 7"));
        }
        if self.logic_op == LogicOp::Dynamic {
            return Err("the `logic_op` of a draw must be one of the 16 operations".into());
        }
        for (output, Surface { image, range: [low, high], .. }) in &self.targets {
            if let Some(image) = image.as_ref().filter(|image| [image.width(), image.height()] != self.size) {
                let (across, down) = (image.width(), image.height());
                return Err(format!(
                    "target {output} starts with {across} by {down} pixels, but the picture has {width} by {height}"
                ));
            }
            if low == high || !(high - low).is_finite() {
                return Err(format!("the `range` of target {output} needs two different numbers"));
            }
        }
        Ok(())
    }

    /// What the bytes 0 and 255 stand for in a colour output.
    fn range(&self, program: &Program, output: u8) -> [f32; 2] {
        let surface = self.targets.get(&output).filter(|_| format_of(program, output).is_float());
        surface.map_or([0.0, 1.0], |surface| surface.range)
    }

    /// The picture of the surface that the draw shows. `undefined` gets each such pixel, counted from the top left.
    pub(super) fn shown(
        &self,
        program: &Program,
        target: &Target,
        undefined: &mut dyn FnMut(Fault, [u32; 2]),
    ) -> Image {
        let ([width, height], [low, high]) = (self.size, self.range(program, self.output));
        let mut color =
            |x, y| target.color(self.output, x, y).map_err(|fault| undefined(fault, [x, self.window_row(y)]));
        if self.show_depth {
            let depths = self.rows(|x, y| color(x, y).map_or(0, |_| target.depth(x, y)));
            return Image::from_depths(width, height, &depths).expect("the size was checked");
        }
        let byte = |value: f32| ((value - low) / (high - low) * 255.0).round() as u8;
        self.picture(|x, y| color(x, y).map_or(UNDEFINED_COLOR, |color| color.map(byte)))
    }

    /// The picture, from each pixel by its `gl_FragCoord`.
    pub(super) fn picture(&self, pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Image {
        Image::new(self.size[0], self.size[1], self.rows(pixel)).expect("the size was checked")
    }

    /// Turns a row of the picture into that of `gl_FragCoord`, or back.
    pub(crate) fn window_row(&self, y: u32) -> u32 {
        if self.origin == Corner::BottomLeft { self.size[1] - 1 - y } else { y }
    }

    /// Something for each pixel, the top row first.
    fn rows<T>(&self, mut pixel: impl FnMut(u32, u32) -> T) -> Vec<T> {
        let [width, height] = self.size;
        (0..width * height).map(|index| pixel(index % width, self.window_row(index / width))).collect()
    }
}
