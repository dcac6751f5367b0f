//! The surfaces that a draw reads and writes: one for each colour output, and one for depth.

use std::array::from_fn;

use super::fault::{Fault, Undefined};
use super::fragment::{Input, Output};
use crate::isa::fragment::{Dw, POSITION_OFFSET};
use crate::model::format::{CompareOp, LogicOp, TargetFormat};
use crate::model::interface::DriverValue;

/// One more than the greatest depth.
const DEPTH_SCALE: u32 = 1 << 20;

/// The nearest number that a channel of half floats holds, or with `packed` one of 11, 11 and 10 bits.
pub(super) fn round_float(value: f32, channel: usize, packed: bool) -> f32 {
    const LEAST_EXPONENT: i32 = -14;
    let fraction_bits = if packed { 6 - (channel / 2) as i32 } else { 10 };
    let largest = libm::ldexpf(2.0 - libm::ldexpf(1.0, -fraction_bits), 15);
    let value = value.clamp(if packed { 0.0 } else { -largest }, largest);
    let step = libm::ldexpf(1.0, (libm::frexpf(value).1 - 1).max(LEAST_EXPONENT) - fraction_bits);
    (value / step).round_ties_even() * step
}

fn byte(fraction: f32) -> u8 {
    (fraction * 255.0).round() as u8
}

/// The surface of one colour output. Its lists are in memory order, and empty until they differ from `clear`.
#[derive(Clone, Debug)]
struct Plane {
    format: TargetFormat,
    clear: [f32; 4],
    /// One of these two holds the pixels, by the format.
    bytes: Vec<[u8; 4]>,
    floats: Vec<[f32; 4]>,
    /// The first undefined value that reached each pixel.
    undefined: Vec<Option<Undefined>>,
}

impl Plane {
    fn new(format: TargetFormat, clear: [f32; 4]) -> Plane {
        let plane = Plane { format, clear, bytes: Vec::new(), floats: Vec::new(), undefined: Vec::new() };
        Plane { clear: plane.holding(clear), ..plane }
    }

    /// What the surface keeps of a colour. A channel that it lacks reads as 0, or as 1 for alpha.
    fn holding(&self, color: [f32; 4]) -> [f32; 4] {
        from_fn(|channel| match self.format {
            TargetFormat::FixedUnsigned => f32::from(byte(color[channel])) / 255.0,
            format if format.channels().place(channel as u8).is_none() => f32::from(channel == 3),
            format => round_float(color[channel], channel, format == TargetFormat::HalfFloatPacked),
        })
    }

    fn get(&self, index: usize) -> Result<[f32; 4], Undefined> {
        if let Some(&Some(undefined)) = self.undefined.get(index) {
            return Err(undefined);
        }
        let fixed = self.bytes.get(index).map(|bytes| bytes.map(|byte| f32::from(byte) / 255.0));
        Ok(fixed.or(self.floats.get(index).copied()).unwrap_or(self.clear))
    }

    fn set(&mut self, index: usize, color: [f32; 4], pixels: usize) {
        if self.format.is_float() {
            self.floats.resize(pixels, self.clear);
            self.floats[index] = self.holding(color);
        } else {
            self.bytes.resize(pixels, self.clear.map(byte));
            self.bytes[index] = color.map(byte);
        }
    }
}

#[derive(Clone, Debug)]
struct DepthTest {
    compare: CompareOp,
    writes: bool,
    depths: Vec<u32>,
}

/// A surface for each colour output, and a depth surface if the depth test is on.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(super) width: u32,
    pub(super) height: u32,
    /// Whether the first row in memory is GL's top row.
    pub flipped: bool,
    /// Whether a point's t grows with `gl_FragCoord.y`, as in Vulkan, and not against it.
    pub sprites_follow_y: bool,
    /// The colour output that is shown.
    pub output: u8,
    /// The window depths of clip z -1 and 1.
    pub depth_range: [f32; 2],
    /// The operation of the stores that leave it to the driver.
    pub logic_op: LogicOp,
    planes: [Plane; Dw::TARGETS],
    depth_test: Option<DepthTest>,
}

impl Target {
    /// Every surface is RGBA8, and starts as `clear`.
    pub fn new(width: u32, height: u32, clear: [u8; 4]) -> Target {
        Target {
            width,
            height,
            flipped: false,
            sprites_follow_y: false,
            output: 0,
            depth_range: [0.0, 1.0],
            logic_op: LogicOp::Copy,
            planes: from_fn(|_| {
                Plane::new(TargetFormat::FixedUnsigned, clear.map(|byte| f32::from(byte) / 255.0))
            }),
            depth_test: None,
        }
    }

    /// Gives a colour output a new surface.
    pub fn attach(&mut self, output: u8, format: TargetFormat, clear: [f32; 4]) {
        self.planes[usize::from(output)] = Plane::new(format, clear);
    }

    /// Sets the pixel of a colour output in GL's row `y`.
    pub fn paint(&mut self, output: u8, x: u32, y: u32, color: [f32; 4]) {
        let (index, pixels) = (self.index_of(x, y), self.pixels());
        self.planes[usize::from(output)].set(index, color, pixels);
    }

    /// From now on, draws a pixel only where its depth passes. With no `clear`, the surface starts beyond all depths.
    pub fn test_depth(&mut self, compare: CompareOp, writes: bool, clear: Option<f32>) {
        let clear = clear.map_or(DEPTH_SCALE, |clear| to_depth(clear.into()));
        self.depth_test = Some(DepthTest { compare, writes, depths: vec![clear; self.pixels()] });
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

    fn pixels(&self) -> usize {
        self.width as usize * self.height as usize
    }

    fn index_of(&self, x: u32, y: u32) -> usize {
        self.turn(y.into()) as usize * self.width as usize + x as usize
    }

    /// What a colour output holds in GL's row `y`, unless an undefined value has reached it.
    pub fn color(&self, output: u8, x: u32, y: u32) -> Result<[f32; 4], Fault> {
        self.load(output, self.index_of(x, y)).map_err(|undefined| undefined.reaches("the pixel"))
    }

    /// The [`Target::color`] of the output that is shown, as bytes.
    #[cfg(test)]
    pub fn pixel(&self, x: u32, y: u32) -> Result<[u8; 4], Fault> {
        Ok(self.color(self.output, x, y)?.map(byte))
    }

    /// The depth in GL's row `y`, as a 16-bit buffer holds it.
    pub fn depth(&self, x: u32, y: u32) -> u16 {
        let depth = self.depth_test.as_ref().map_or(DEPTH_SCALE, |test| test.depths[self.index_of(x, y)]);
        (depth.min(DEPTH_SCALE - 1) >> 4) as u16
    }

    /// The index of a pixel, by its row in memory, if it is on the target.
    pub(super) fn index(&self, x: u32, y: u32) -> Option<usize> {
        (x < self.width && y < self.height).then(|| y as usize * self.width as usize + x as usize)
    }

    pub(super) fn load(&self, output: u8, index: usize) -> Result<[f32; 4], Undefined> {
        self.planes[usize::from(output)].get(index)
    }

    /// The same for a quad, with NaN for what is undefined. A pixel beyond the edge reads 0.
    pub(super) fn colors_of(&self, output: u8, quad: &[Input; 4]) -> [[f32; 4]; 4] {
        quad.map(|pixel| {
            pixel.index.map_or([0.0; 4], |index| self.load(output, index).unwrap_or([f32::NAN; 4]))
        })
    }

    /// The same as bytes, for a surface that has them.
    pub(super) fn load_bytes(&self, output: u8, index: usize) -> Result<[u8; 4], Undefined> {
        Ok(self.load(output, index)?.map(byte))
    }

    pub(super) fn passes_depth_test(&self, index: usize, depth: u32) -> bool {
        self.depth_test.as_ref().is_none_or(|test| {
            let order = depth.cmp(&test.depths[index]);
            match test.compare {
                CompareOp::Less => order.is_lt(),
                CompareOp::LessOrEqual => order.is_le(),
                CompareOp::Equal => order.is_eq(),
                CompareOp::NotEqual => order.is_ne(),
                CompareOp::Greater => order.is_gt(),
                CompareOp::GreaterOrEqual => order.is_ge(),
                CompareOp::Always => true,
                CompareOp::Never => false,
            }
        })
    }

    /// `depth` is what to write to the depth surface, if anything.
    pub(super) fn write(&mut self, index: usize, output: &Output, depth: Option<u32>) {
        if let (Some(DepthTest { writes: true, depths, .. }), Some(depth)) = (&mut self.depth_test, depth) {
            depths[index] = depth;
        }
        let pixels = self.pixels();
        for ((plane, color), number) in self.planes.iter_mut().zip(output.colors).zip(0..) {
            if let Some(Ok(color)) = color {
                plane.set(index, color, pixels);
            }
            // A doubt about a store is one about every surface, but one mark is enough to report it.
            let doubt = output.undefined.filter(|_| number == self.output || color.is_some());
            if let Some(undefined) = doubt.or(color.and_then(Result::err)) {
                plane.undefined.resize(pixels, None);
                plane.undefined[index].get_or_insert(undefined);
            }
        }
    }
}

/// A window depth as a 20-bit fraction.
pub(super) fn to_depth(fraction: f64) -> u32 {
    ((fraction * f64::from(DEPTH_SCALE)) as u32).min(DEPTH_SCALE - 1)
}
