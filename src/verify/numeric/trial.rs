//! Made-up inputs for any shader: uniforms, attributes, textures, a triangle and a target, all from one seed.
//!
//! An input is known by its name and binding, so two forms of a shader get the same values.

use std::array::from_fn;
use std::hash::Hash;

use super::bound::{Bound, Format};
use super::spread::Spread;
use crate::isa::fragment::Dw;
use crate::isa::number::{FP20_MAX, byte_to_fx10, from_fx10, round_fx10};
use crate::model::dice::Dice;
use crate::model::format::{Channels, Level, LogicOp};
use crate::model::interface::{
    Binding, DriverValue, Interfaces, Sampler, SamplerState, Scalar, TextureKind, UniformScalar,
};
use crate::model::options::Options;
use crate::model::program::LoadSource;
use crate::sim::{Bindings, Lookup, Target};

/// The corners of a triangle that covers a quad, in pixels from the quad's corner.
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]];
const DEPTHS: [f32; 3] = [-0.75, 0.875, 0.25];
const W: [f32; 3] = [1.0, 1.5, 0.75];

/// The most that a texture's phase changes along a unit of one coordinate.
const FREQUENCY: f64 = 2.0;

/// A texel of floats is within this size, which is far beyond that of fx10.
const FLOAT_TEXELS: f64 = 6.0;

pub(super) struct Trial<'a> {
    interfaces: &'a Interfaces,
    seed: u64,
    spread: Spread,
    width: u32,
    pub front_facing: bool,
    /// The empty target.
    pub target: Target,
    /// Whether each of its surfaces holds floats.
    floats: [bool; Dw::TARGETS],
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
        let mut target = Target::new(width, 2, [0; 4]);
        let formats = from_fn(|output| options.target(output as u8).format);
        for (format, output) in formats.into_iter().zip(0..) {
            let byte = |byte: f32| if format.is_float() { byte / 16.0 - 4.0 } else { byte / 255.0 };
            target.attach(output, format, from_fn(|_| byte(dice.below(256) as f32)));
        }
        (target.flipped, target.logic_op) = (dice.below(2) == 1, LogicOp::ALL[dice.below(16)]);
        let floats = formats.map(|format| format.is_float());
        Trial { interfaces, seed, spread, width, front_facing: dice.below(2) == 1, target, floats }
    }

    /// What a target holds before the draw.
    pub fn stored(&self, target: u8) -> [f32; 4] {
        self.target.color(target, 0, 0).expect("nothing has been drawn")
    }

    /// What a program that loads that gets.
    pub fn loaded(&self, target: u8) -> [Bound; 4] {
        let as_fx10 = |value: f32| from_fx10(byte_to_fx10((value * 255.0).round() as u8));
        let is_float = self.floats[usize::from(target)];
        self.stored(target).map(|value| Bound::exact(if is_float { value } else { as_fx10(value) }.into()))
    }

    fn scalar(&self, kind: Scalar, is_uniform: bool, key: impl Hash) -> f32 {
        self.spread.scalar(kind, is_uniform, Dice::of((self.seed, key)))
    }

    /// A number that stands for one which is not known.
    pub fn wild(&self) -> f32 {
        Dice::of((self.seed, "wild")).pick(&[FP20_MAX, -FP20_MAX, 0.0])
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

    fn sampler(&self, sampler: u32) -> &Sampler {
        &self.interfaces.fragment.samplers[sampler as usize]
    }

    /// A texture is a slow wave from 0 to 1, so a small error in the coordinates or the level is a small one in the
    /// texel. A cube map depends only on the direction.
    fn wave(&self, sampler: u32, channel: u8, coordinates: &[f64], (kind, level): (Level, f64)) -> f64 {
        let Sampler { name, image, view, .. } = self.sampler(sampler);
        let key = (self.seed, name, image, view, kind, channel);
        let random = |index: usize| 2.0 * fraction((key, index)) - 1.0;
        let along: f64 = coordinates.iter().enumerate().map(|(index, x)| x * random(index)).sum();
        let phase = along / self.divisor(sampler, coordinates) + level * random(4);
        0.5 + 0.5 * libm::sin(FREQUENCY * phase + 3.0 * random(3))
    }

    /// The major axis of a direction, or 1 for other coordinates.
    fn divisor(&self, sampler: u32, coordinates: &[f64]) -> f64 {
        let major = coordinates.iter().fold(f64::MIN_POSITIVE.sqrt(), |most, x| x.abs().max(most));
        if self.sampler(sampler).kind == TextureKind::Cube { major } else { 1.0 }
    }

    fn holds_floats(&self, sampler: u32) -> bool {
        self.sampler(sampler).view.format.channels(false) != Channels::Fixed
    }

    /// One channel of a fetch, rounded for its register. `operands` are the coordinates, then any bias or level.
    pub fn texel(&self, sampler: u32, channel: u8, operands: &[Bound], kind: Level) -> Bound {
        let (middle, doubt) = (|it: &Bound| (it.low + it.high) / 2.0, |it: &Bound| (it.high - it.low) / 2.0);
        let (coordinates, level) = operands.split_at(operands.len() - kind.operands());
        let values: Vec<f64> = coordinates.iter().map(middle).collect();
        let mut error: f64 = coordinates.iter().map(doubt).sum();
        if self.sampler(sampler).kind == TextureKind::Cube {
            let major = self.divisor(sampler, &values);
            error = if major > 2.0 * error { 8.0 * error / major } else { f64::INFINITY };
        }
        error += level.iter().map(doubt).sum::<f64>();
        let wave = || self.wave(sampler, channel, &values, (kind, level.iter().map(middle).sum()));
        let texel = if error <= 1.0 {
            Bound::near(wave(), error * FREQUENCY / 2.0).saturated()
        } else {
            Bound::between(0.0, 1.0)
        };
        if self.holds_floats(sampler) {
            let (low, high) = (stretched(texel.low), stretched(texel.high));
            return Format::FP20.hold(Bound::between(low, high).widened(f32::EPSILON.into())).sealed();
        }
        let [low, high] = [texel.low, texel.high].map(|end| f64::from(round_fx10(end as f32)));
        Bound::between(low, high)
    }
}

/// The float that a wave stands for.
fn stretched(wave: f64) -> f64 {
    (2.0 * wave - 1.0) * FLOAT_TEXELS
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "trial {} ({:?})", self.seed, self.spread)
    }
}

impl Bindings for Trial<'_> {
    fn uniform(&self, scalar: UniformScalar) -> f32 {
        let uniform = self.interfaces.uniform(scalar);
        let key = (scalar.stage, &uniform.name, &uniform.binding, scalar.index);
        let whole = |least: u32, most: u32| {
            (f64::from(least) + fraction((self.seed, key)) * f64::from(most - least + 1)).floor() as f32
        };
        // Code may rely on what is true of every texture.
        match uniform.binding {
            Binding::Host { .. } => {
                self.interfaces.value(LoadSource::Uniform(scalar), |source| match source {
                    LoadSource::Uniform(scalar) => self.uniform(scalar),
                    LoadSource::Driver(value) => self.driver(value),
                    LoadSource::Bits(_) => 0.0,
                })
            }
            Binding::TextureSize { .. } => whole(1, 18),
            Binding::SamplerState { .. } => match SamplerState::ALL.get(scalar.index as usize) {
                Some(SamplerState::Levels) => whole(1, 5),
                Some(SamplerState::LastLevel) => whole(0, 4),
                Some(SamplerState::WrapR) => whole(0, 2),
                _ => whole(0, 1),
            },
            _ => self.scalar(uniform.shape.scalar, true, key),
        }
    }

    fn driver(&self, value: DriverValue) -> f32 {
        match value {
            DriverValue::InstanceIndex => self.scalar(Scalar::U32, true, value),
            _ => self.target.driver_value(value).unwrap_or(fraction((self.seed, value)) as f32),
        }
    }

    fn sample(&self, sampler: u32, lookup: &Lookup) -> Option<[f32; 4]> {
        let coordinates: Vec<f64> = lookup.coordinates.iter().map(|&x| x.into()).collect();
        let level = (lookup.level, lookup.operand.into());
        let waves = [0, 1, 2, 3].map(|channel| self.wave(sampler, channel, &coordinates, level));
        Some(waves.map(|wave| if self.holds_floats(sampler) { stretched(wave) } else { wave } as f32))
    }
}
