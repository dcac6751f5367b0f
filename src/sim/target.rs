//! The surfaces that a draw writes.

use super::fault::{Fault, Undefined};
use super::fragment::Output;
use crate::isa::fragment::POSITION_OFFSET;
use crate::model::interface::DriverValue;

/// The depth of a pixel that nothing has drawn: beyond every 20-bit depth.
const FAR: u32 = 1 << 20;

/// One RGBA8 colour surface, and a depth surface if the depth test is on.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(super) width: u32,
    pub(super) height: u32,
    /// Whether the first row in memory is GL's top row.
    pub flipped: bool,
    /// The colour output that the surface is bound to.
    pub output: u8,
    /// The window depths of clip z -1 and 1.
    pub depth_range: [f32; 2],
    /// In memory order.
    colors: Vec<[u8; 4]>,
    depths: Option<Vec<u32>>,
    /// The first undefined value that reached each pixel; empty until there is one.
    undefined: Vec<Option<Undefined>>,
}

impl Target {
    pub fn new(width: u32, height: u32, clear: [u8; 4]) -> Target {
        Target {
            width,
            height,
            flipped: false,
            output: 0,
            depth_range: [0.0, 1.0],
            colors: vec![clear; width as usize * height as usize],
            depths: None,
            undefined: Vec::new(),
        }
    }

    /// From now on, draws a pixel only where it is nearer than what is there.
    pub fn test_depth(&mut self) {
        self.depths = Some(vec![FAR; self.colors.len()]);
    }

    /// The driver values that follow from the target.
    pub fn driver_value(&self, value: DriverValue) -> Option<f32> {
        let [near, far] = self.depth_range;
        match value {
            DriverValue::WindowYScale => Some(if self.flipped { -1.0 } else { 1.0 }),
            DriverValue::WindowYOffset if self.flipped => Some(POSITION_OFFSET + self.height as f32 - 1.0),
            DriverValue::WindowYOffset => Some(-POSITION_OFFSET),
            DriverValue::DepthRange(index) => [near, far, far - near].get(usize::from(index)).copied(),
            DriverValue::BlendColor(_) | DriverValue::InstanceIndex => None,
            DriverValue::BaseVertex | DriverValue::BaseInstance | DriverValue::DrawIndex => None,
        }
    }

    /// Turns a row in memory into GL's row, or back.
    pub(super) fn turn(&self, y: i64) -> i64 {
        if self.flipped { i64::from(self.height) - 1 - y } else { y }
    }

    /// The pixel in GL's row `y`, unless an undefined value has reached it.
    pub fn pixel(&self, x: u32, y: u32) -> Result<[u8; 4], Fault> {
        let index = self.turn(y.into()) as usize * self.width as usize + x as usize;
        match self.undefined.get(index) {
            Some(Some(undefined)) => Err(undefined.reaches(format_args!("pixel ({x}, {y})"))),
            _ => Ok(self.colors[index]),
        }
    }

    /// The index of a pixel, by its row in memory, if it is on the target.
    pub(super) fn index(&self, x: u32, y: u32) -> Option<usize> {
        (x < self.width && y < self.height).then(|| y as usize * self.width as usize + x as usize)
    }

    pub(super) fn color(&self, index: usize) -> [u8; 4] {
        self.colors[index]
    }

    pub(super) fn passes_depth_test(&self, index: usize, depth: u32) -> bool {
        self.depths.as_ref().is_none_or(|depths| depth < depths[index])
    }

    /// `depth` is what to write to the depth surface, if anything.
    pub(super) fn write(&mut self, index: usize, output: &Output, depth: Option<u32>) {
        if let (Some(depths), Some(depth)) = (&mut self.depths, depth) {
            depths[index] = depth;
        }
        let color = output.colors[usize::from(self.output)];
        if let Some(Ok(color)) = color {
            self.colors[index] = color;
        }
        if let Some(undefined) = output.undefined.or(color.and_then(Result::err)) {
            self.undefined.resize(self.colors.len(), None);
            self.undefined[index].get_or_insert(undefined);
        }
    }
}
