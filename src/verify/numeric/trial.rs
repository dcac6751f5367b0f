//! Made-up inputs for any shader: uniforms, attributes, textures, a triangle and a target, all from one seed.
//!
//! An input is known by its name and binding, so two forms of a shader get the same values.

use std::array::from_fn;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::bound::Bound;
use crate::isa::number::{FX10_STEP, round_fx10};
use crate::model::interface::{DriverValue, Interfaces, Sampler, Scalar, UniformScalar};
use crate::model::options::Options;
use crate::sim::{Bindings, Target};

pub(super) const WIDTH: u32 = 4;
pub(super) const HEIGHT: u32 = 2;

/// Clip x and y of a triangle that covers the target, before they are multiplied by `w`.
const CORNERS: [[f32; 2]; 3] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
const DEPTHS: [f32; 3] = [-0.75, 0.875, 0.25];
const W: [f32; 3] = [1.0, 1.5, 0.75];

/// The most that a texture's phase changes along a unit of one coordinate.
const FREQUENCY: f64 = 2.0;

/// The floats that a trial draws.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    Unit,
    Signed,
    /// Many are far outside the range of fx10.
    Wide,
    /// Whatever the user has promised to suit fx10 does.
    Lowp,
}

pub(super) struct Trial<'a> {
    interfaces: &'a Interfaces,
    seed: u64,
    spread: Spread,
    pub front_facing: bool,
    /// The empty target.
    pub target: Target,
    pub destination: [u8; 4],
}

/// A number from 0 to 1 that depends only on `key`.
fn fraction(key: impl Hash) -> f64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    (hasher.finish() >> 40) as f64 / f64::from(1 << 24)
}

impl<'a> Trial<'a> {
    /// Three seeds in a row have all the spreads.
    pub fn new(interfaces: &'a Interfaces, options: &Options, seed: u64) -> Self {
        let spreads = [Spread::Unit, Spread::Signed, Spread::Wide];
        let spread = if options.lowp.is_empty() { spreads[(seed % 3) as usize] } else { Spread::Lowp };
        let destination = from_fn(|channel| (fraction((seed, "clear", channel)) * 256.0) as u8);
        let mut target = Target::new(WIDTH, HEIGHT, destination);
        target.flipped = seed % 2 == 1;
        Trial { interfaces, seed, spread, front_facing: seed % 4 < 2, target, destination }
    }

    fn scalar(&self, kind: Scalar, key: impl Hash) -> f32 {
        let (x, choice) = (fraction((self.seed, &key)), fraction((&key, self.seed, "choice")));
        (match (kind, self.spread) {
            (Scalar::F32, Spread::Unit) => x,
            (Scalar::F32, Spread::Signed) => 4.0 * x - 2.0,
            (Scalar::F32, Spread::Wide) => {
                (2.0 * x - 1.0) * [1.0, 4.0, 8.0, 30.0, 500.0][(choice * 5.0) as usize]
            }
            (Scalar::F32, Spread::Lowp) => (x * 256.0).floor() * f64::from(FX10_STEP),
            (Scalar::Bool, _) | (_, Spread::Lowp) => (2.0 * x).floor(),
            (Scalar::I32, Spread::Wide) => (24.0 * x).floor() - 8.0,
            (Scalar::I32 | Scalar::U32, _) => (4.0 * x).floor(),
        }) as f32
    }

    pub fn attribute(&self, corner: usize, variable: u32, index: u32) -> f32 {
        let input = &self.interfaces.vertex.inputs[variable as usize];
        self.scalar(input.shape.scalar, (corner, &input.name, input.place(index)))
    }

    fn mirror(&self) -> f32 {
        if self.front_facing { 1.0 } else { -1.0 }
    }

    pub fn triangle(&self) -> [[f32; 4]; 3] {
        from_fn(|i| [CORNERS[i][0] * self.mirror(), CORNERS[i][1], DEPTHS[i], 1.0].map(|lane| lane * W[i]))
    }

    /// The perspective-correct weights of the corners at a pixel, and its depth.
    pub fn weights(&self, x: u32, y: u32) -> ([f64; 3], f64) {
        let clip = |pixel: u32, size: u32| f64::from(2 * pixel + 1) / f64::from(size) - 1.0;
        let along =
            [clip(x, WIDTH) * f64::from(self.mirror()), clip(y, HEIGHT)].map(|clip| (clip + 1.0) / 4.0);
        let linear = [1.0 - along[0] - along[1], along[0], along[1]];
        let divided: [f64; 3] = from_fn(|i| linear[i] / f64::from(W[i]));
        let z: f64 = (0..3).map(|i| linear[i] * f64::from(DEPTHS[i])).sum();
        (divided.map(|weight| weight / divided.iter().sum::<f64>()), (z + 1.0) / 2.0)
    }

    /// A texture is a slow wave, so a small error in the coordinates is a small one in the texel. A cube map
    /// depends only on the direction.
    fn wave(&self, sampler: u32, channel: u8, coordinates: &[f64]) -> f64 {
        let Sampler { name, image, .. } = &self.interfaces.fragment.samplers[sampler as usize];
        let key = (self.seed, name, image.set, image.binding, image.element, channel);
        let random = |index: usize| 2.0 * fraction((key, index)) - 1.0;
        let along: f64 = coordinates.iter().enumerate().map(|(index, x)| x * FREQUENCY * random(index)).sum();
        0.5 + 0.5 * libm::sin(along / divisor(coordinates) + 3.0 * random(3))
    }

    /// One channel of a fetch, rounded to fx10.
    pub fn texel(&self, sampler: u32, channel: u8, coordinates: &[Bound]) -> Bound {
        let values: Vec<f64> = coordinates.iter().map(|bound| bound.value).collect();
        let mut error: f64 = coordinates.iter().map(|bound| bound.error).sum();
        if values.len() == 3 {
            error =
                if divisor(&values) > 2.0 * error { 8.0 * error / divisor(&values) } else { f64::INFINITY };
        }
        let texel = Bound::near(self.wave(sampler, channel, &values), error * FREQUENCY / 2.0).saturated();
        let [low, high] = [texel.low(), texel.high()].map(|end| f64::from(round_fx10(end as f32)));
        if texel.is_known() { Bound::between(low, high) } else { texel }
    }
}

/// The major axis of a direction, or 1 for two coordinates.
fn divisor(coordinates: &[f64]) -> f64 {
    match *coordinates {
        [x, y, z] => x.abs().max(y.abs()).max(z.abs()).max(f64::MIN_POSITIVE.sqrt()),
        _ => 1.0,
    }
}

impl Bindings for Trial<'_> {
    fn uniform(&self, scalar: UniformScalar) -> f32 {
        let uniform = self.interfaces.uniform(scalar);
        self.scalar(uniform.shape.scalar, (scalar.stage, &uniform.name, &uniform.binding, scalar.index))
    }

    fn driver(&self, value: DriverValue) -> f32 {
        match value {
            DriverValue::InstanceIndex => self.scalar(Scalar::U32, value),
            _ => self.target.driver_value(value).unwrap_or(fraction((self.seed, value)) as f32),
        }
    }

    fn sample(&self, sampler: u32, coordinates: &[f32]) -> [f32; 4] {
        let coordinates: Vec<f64> = coordinates.iter().map(|&x| x.into()).collect();
        [0, 1, 2, 3].map(|channel| self.wave(sampler, channel, &coordinates) as f32)
    }
}
