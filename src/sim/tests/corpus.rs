//! Runs a program on a case of the corpus: three draws of 8x8 pixels, with llvmpipe's results.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::model::interface::{DriverValue, UniformScalar};
use crate::model::program::{LoadSource, Program};
use crate::sim::{Bindings, Checked, Fault, Filter, Image, Machine, Target, Texture, Wrap};

const SIZE: u32 = 8;
/// Where every draw's vertices are put for shading, whatever the shader wrote.
const POSITIONS: [[f32; 4]; 3] = [[-1.0, -1.0, 0.2, 1.0], [4.5, -1.5, 0.6, 1.5], [-0.75, 2.25, 0.45, 0.75]];
const POSITION_TOLERANCE: f32 = 1.0 / 4096.0;

/// The folder of test material beside the checkout.
pub(crate) fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

/// The entries of a folder, in order.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// The folder of every case.
pub(crate) fn cases() -> Vec<PathBuf> {
    let suites = entries(&shared("corpus")).into_iter().filter(|suite| suite.is_dir());
    suites.flat_map(|suite| entries(&suite)).filter(|case| case.join("case.json").exists()).collect()
}

pub(super) fn from_hex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap()).collect()
}

#[derive(Deserialize)]
pub(crate) struct Case {
    /// The equation and two factors for colour, then for alpha.
    pub blend: Option<[String; 6]>,
    draws: Vec<Draw>,
}

#[derive(Deserialize)]
struct Draw {
    uniforms: BTreeMap<String, Vec<f32>>,
    attributes: BTreeMap<String, [Vec<f32>; 3]>,
    textures: BTreeMap<String, Pattern>,
    clear: [u8; 4],
    blend_color: Option<[f32; 4]>,
    position: [[f32; 4]; 3],
    point_size: Option<[f32; 3]>,
    pixels: String,
    judged: String,
}

#[derive(Deserialize)]
struct Pattern {
    kind: String,
    seed: f64,
}

impl Pattern {
    fn face(&self, face: usize) -> Image {
        let channel = |texel: u32, c: u32| {
            let steps = texel % SIZE * (1 + (c & 1)) + texel / SIZE * (1 + (c >> 1));
            let angle = std::f64::consts::TAU * f64::from(steps) / f64::from(SIZE);
            (127.5 + 120.0 * (angle + self.seed + 1.7 * f64::from(c) + 0.9 * face as f64).sin()).round() as u8
        };
        let pixels = (0..SIZE * SIZE).map(|texel| [0, 1, 2, 3].map(|c| channel(texel, c)));
        Image::new(SIZE, SIZE, pixels.collect()).unwrap()
    }

    fn texture(&self) -> Texture {
        match self.kind.as_str() {
            "cube" => Texture::cube(std::array::from_fn(|face| self.face(face)), Filter::Linear),
            _ => Texture::new(self.face(0), Filter::Linear, Wrap::Repeat),
        }
    }
}

struct ByName<'a> {
    program: &'a Program,
    draw: &'a Draw,
    textures: BTreeMap<&'a String, Texture>,
    target: Target,
}

impl Bindings for ByName<'_> {
    fn uniform(&self, scalar: UniformScalar) -> f32 {
        self.program.interfaces.value(LoadSource::Uniform(scalar), |source| match source {
            LoadSource::Uniform(it) => {
                self.draw.uniforms[&self.program.interfaces.uniform(it).name][it.index as usize]
            }
            LoadSource::Driver(value) => self.driver(value),
            LoadSource::Bits(bits) => f32::from_bits(bits),
        })
    }

    fn driver(&self, value: DriverValue) -> f32 {
        match value {
            DriverValue::BlendColor(channel) => self.draw.blend_color.unwrap()[usize::from(channel)],
            _ => self.target.driver_value(value).unwrap_or(0.0),
        }
    }

    fn sample(&self, sampler: u32, lookup: &crate::sim::Lookup) -> Option<[f32; 4]> {
        let sampler = &self.program.interfaces.fragment.samplers[sampler as usize];
        self.textures[&sampler.name].sample(sampler.view.format, lookup)
    }
}

impl Case {
    pub fn load(folder: &Path) -> Case {
        serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap()
    }

    /// One scalar of a uniform in a draw.
    pub fn uniform(&self, draw: usize, name: &str, index: u32) -> f32 {
        self.draws[draw].uniforms[name][index as usize]
    }

    pub fn blend_color(&self, draw: usize) -> [f32; 4] {
        self.draws[draw].blend_color.unwrap_or_default()
    }

    /// The vertices and the pixels that `program` gives in a draw; `None` for a pixel that is undefined.
    pub fn outcome(&self, draw: usize, program: &Program, flipped: bool) -> (Corners, Vec<Option<[u8; 4]>>) {
        let (corners, target) =
            self.draws[draw].render(&Checked::new(program).unwrap(), flipped, false).unwrap();
        (corners, (0..SIZE * SIZE).map(|index| target.pixel(index % SIZE, index / SIZE).ok()).collect())
    }

    /// Whether `program` gives the expected positions, point sizes and pixels, on both kinds of target.
    /// A difference that comes from the rounding of texels alone is not the program's.
    pub fn check(&self, program: &Program) -> Result<(), String> {
        let checked = Checked::new(program).map_err(|fault| fault.to_string())?;
        let all_draws = |flipped, exact_texels| {
            self.draws.iter().enumerate().try_for_each(|(index, draw)| {
                match draw.difference(&checked, flipped, exact_texels) {
                    Ok(None) => Ok(()),
                    Ok(Some(difference)) => Err(format!("draw {index}: {difference}")),
                    Err(fault) => Err(format!("draw {index}: {fault}")),
                }
            })
        };
        [false, true]
            .into_iter()
            .try_for_each(|flipped| all_draws(flipped, false).or_else(|_| all_draws(flipped, true)))
    }
}

fn near(actual: &[f32], expected: &[f32]) -> bool {
    let scale = expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= scale * POSITION_TOLERANCE)
}

/// The position of each vertex, with its point size if the program writes one.
pub(crate) type Corners = Vec<([f32; 4], Option<f32>)>;

impl Draw {
    fn render(
        &self,
        checked: &Checked,
        flipped: bool,
        exact_texels: bool,
    ) -> Result<(Corners, Target), Fault> {
        let program = checked.program;
        let mut target = Target::new(SIZE, SIZE, self.clear);
        target.flipped = flipped;
        let textures = self.textures.iter().map(|(name, pattern)| (name, pattern.texture())).collect();
        let bindings = ByName { program, draw: self, textures, target: target.clone() };
        let mut machine = Machine::new(checked, &bindings)?;
        machine.exact_texels = exact_texels;
        let (mut corners, mut vertices) = (Vec::new(), Vec::new());
        for (corner, position) in POSITIONS.into_iter().enumerate() {
            let mut vertex = machine.run_vertex(|variable, index| {
                match &program.interfaces.vertex.inputs[variable as usize] {
                    input if input.vertex_index => corner as f32,
                    input => self.attributes[&input.name][corner][index as usize],
                }
            })?;
            let export =
                self.point_size.and(program.vertex.as_ref()).and_then(|stage| stage.point_size_export);
            corners.push((vertex.position()?, export.map(|export| vertex.export(export, 0)).transpose()?));
            vertex.set_position(position);
            vertices.push(vertex);
        }
        machine.draw([&vertices[0], &vertices[1], &vertices[2]], &mut target)?;
        Ok((corners, target))
    }

    fn difference(
        &self,
        checked: &Checked,
        flipped: bool,
        exact_texels: bool,
    ) -> Result<Option<String>, Fault> {
        let (corners, target) = self.render(checked, flipped, exact_texels)?;
        for (corner, (position, size)) in corners.into_iter().enumerate() {
            if !near(&position, &self.position[corner]) {
                return Ok(Some(format!("position {position:?}, not {:?}", self.position[corner])));
            }
            if let Some(expected) = self.point_size.map(|sizes| sizes[corner])
                && !size.is_some_and(|size| near(&[size], &[expected]))
            {
                return Ok(Some(format!("point size {size:?}, not {expected}")));
            }
        }
        self.pixel_difference(&target)
    }

    fn pixel_difference(&self, target: &Target) -> Result<Option<String>, Fault> {
        let tolerance = if self.textures.is_empty() { 2 } else { 3 };
        let judged = u64::from_str_radix(&self.judged, 16).unwrap();
        for (index, expected) in (0..).zip(from_hex(&self.pixels).chunks(4)) {
            let (x, y) = (index % SIZE, index / SIZE);
            if judged >> index & 1 != 0 {
                let pixel = target.pixel(x, y)?;
                if pixel.iter().zip(expected).any(|(a, b)| a.abs_diff(*b) > tolerance) {
                    return Ok(Some(format!("pixel ({x}, {y}) is {pixel:?}, not {expected:?}")));
                }
            }
        }
        Ok(None)
    }
}
