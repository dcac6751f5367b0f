//! Made-up inputs for any shader: uniforms, attributes, textures, a triangle and a target, all from one seed.
//!
//! An input is known by its name and binding, so two forms of a shader get the same values.

use std::array::from_fn;
use std::hash::Hash;

use super::bound::Bound;
use super::spread::Spread;
use crate::isa::number::round_fx10;
use crate::model::dice::Dice;
use crate::model::interface::{DriverValue, Interfaces, Sampler, Scalar, UniformScalar};
use crate::model::options::Options;
use crate::sim::{Bindings, Target};

/// The corners of a triangle that covers a quad, in pixels from the quad's corner.
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]];
const DEPTHS: [f32; 3] = [-0.75, 0.875, 0.25];
const W: [f32; 3] = [1.0, 1.5, 0.75];

/// The most that a texture's phase changes along a unit of one coordinate.
const FREQUENCY: f64 = 2.0;

pub(super) struct Trial<'a> {
    interfaces: &'a Interfaces,
    seed: u64,
    spread: Spread,
    width: u32,
    pub front_facing: bool,
    /// The empty target.
    pub target: Target,
    pub destination: [u8; 4],
}

/// A number from 0 to 1 that depends only on `key`.
fn fraction(key: impl Hash) -> f64 {
    Dice::of(key).below(1 << 24) as f64 / f64::from(1 << 24)
}

impl<'a> Trial<'a> {
    /// `literals` are those of the shaders.
    pub fn new(interfaces: &'a Interfaces, options: &Options, literals: &[f32], seed: u64) -> Self {
        let (spread, width) =
            if options.lowp.is_empty() { Spread::of(seed, literals) } else { (Spread::Lowp, 2) };
        let mut dice = Dice::of((seed, "target"));
        let destination = from_fn(|_| dice.below(256) as u8);
        let mut target = Target::new(width, 2, destination);
        target.flipped = dice.below(2) == 1;
        Trial { interfaces, seed, spread, width, front_facing: dice.below(2) == 1, target, destination }
    }

    fn scalar(&self, kind: Scalar, is_uniform: bool, key: impl Hash) -> f32 {
        self.spread.scalar(kind, is_uniform, Dice::of((self.seed, key)))
    }

    /// `of` each of the three vertices. It is asked only once where they are alike.
    pub fn corners<T: Clone>(&self, mut of: impl FnMut(usize) -> T) -> [T; 3] {
        if self.spread.is_flat() {
            let first = of(0);
            return [first.clone(), first.clone(), first];
        }
        from_fn(of)
    }

    pub fn attribute(&self, corner: usize, variable: u32, index: u32) -> f32 {
        let input = &self.interfaces.vertex.inputs[variable as usize];
        self.scalar(input.shape.scalar, false, (corner, &input.name, input.place(index)))
    }

    /// The pixel of a lane of the quad, which is the target's last.
    pub fn pixel(&self, lane: usize) -> (u32, u32) {
        (self.width - 2 + lane as u32 % 2, lane as u32 / 2)
    }

    /// A back face is upside down.
    pub fn triangle(&self) -> [[f32; 4]; 3] {
        from_fn(|i| {
            let x = 1.0 + (CORNERS[i][0] - 2.0) * 2.0 / self.width as f32;
            let y = if self.front_facing { CORNERS[i][1] - 1.0 } else { 1.0 - CORNERS[i][1] };
            [x, y, DEPTHS[i], 1.0].map(|lane| lane * W[i])
        })
    }

    /// The perspective-correct weights of the corners at a lane's pixel, and its depth.
    pub fn weights(&self, lane: usize) -> ([f64; 3], f64) {
        let along =
            [lane % 2, (lane / 2) ^ usize::from(!self.front_facing)].map(|it| (it as f64 + 0.5) / 4.0);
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
        let values: Vec<f64> = coordinates.iter().map(|bound| (bound.low + bound.high) / 2.0).collect();
        let mut error: f64 = coordinates.iter().map(|bound| (bound.high - bound.low) / 2.0).sum();
        if values.len() == 3 {
            error =
                if divisor(&values) > 2.0 * error { 8.0 * error / divisor(&values) } else { f64::INFINITY };
        }
        if error > 1.0 {
            return Bound::between(0.0, 1.0);
        }
        let texel = Bound::near(self.wave(sampler, channel, &values), error * FREQUENCY / 2.0).saturated();
        let [low, high] = [texel.low, texel.high].map(|end| f64::from(round_fx10(end as f32)));
        Bound::between(low, high)
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "trial {} ({:?})", self.seed, self.spread)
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
        self.scalar(uniform.shape.scalar, true, (scalar.stage, &uniform.name, &uniform.binding, scalar.index))
    }

    fn driver(&self, value: DriverValue) -> f32 {
        match value {
            DriverValue::InstanceIndex => self.scalar(Scalar::U32, true, value),
            _ => self.target.driver_value(value).unwrap_or(fraction((self.seed, value)) as f32),
        }
    }

    fn sample(&self, sampler: u32, coordinates: &[f32]) -> [f32; 4] {
        let coordinates: Vec<f64> = coordinates.iter().map(|&x| x.into()).collect();
        [0, 1, 2, 3].map(|channel| self.wave(sampler, channel, &coordinates) as f32)
    }
}
