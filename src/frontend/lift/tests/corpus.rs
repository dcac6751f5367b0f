//! Lifts every case of the corpus, and compares what the interpreter computes with the case's reference.

use std::path::Path;

use serde_json::Value as Json;

use super::{Unroll, lifted_with, live_refusals};
use crate::ir::interpret::{Environment, run_quad, run_vertex};
use crate::ir::{Op, Shader, Sink};
use crate::model::interface::{DriverValue, TextureKind};
use crate::model::options::Options;

/// The width and height of the target and of every texture.
const SIZE: usize = 8;
/// The depth and the clip w of the three vertices, which lie at (-1, -1), (3, -1) and (-1, 3).
const CORNERS: [(f32, f32); 3] = [(0.2, 1.0), (0.4, 1.5), (0.6, 0.75)];
const COLOR_TOLERANCE: f32 = 3.0;
const POSITION_TOLERANCE: f32 = 1.0 / 4096.0;

/// The cases that the hardware cannot run, and a word of each refusal.
const REFUSED: [(&str, &str); 3] = [
    ("glsl-fs-vec4-indexing-temp-src-in-nested-loop-inner", "trip count"),
    ("glsl-fs-vec4-indexing-temp-src-in-nested-loop-outer", "trip count"),
    ("texture-lod", "level of detail"),
];

/// These compare constant varyings with `==`. The reference is red where its own interpolation rounds them, and
/// exact interpolation gives green.
const ROUNDED_IN_THE_REFERENCE: [&str; 3] =
    ["vs-output-array-vec2-index-wr", "vs-output-array-vec3-index-wr", "vs-output-array-vec4-index-wr"];

/// A varying's location and component, and its value at each vertex.
type Varying = ((u32, u8), [f32; 3]);

fn number(json: &Json) -> f32 {
    json.as_f64().expect("a number") as f32
}

struct Draw<'a> {
    json: &'a Json,
    shader: &'a Shader,
    /// For a fragment shader: its quad, and the three values of each varying.
    quad: (usize, usize),
    varyings: &'a [Varying],
}

impl Draw<'_> {
    fn pixel(&self, lane: usize) -> (usize, usize) {
        (self.quad.0 + lane % 2, self.quad.1 + lane / 2)
    }

    fn fragment_leaf(&self, op: Op, lane: usize) -> f32 {
        let (x, y) = self.pixel(lane);
        let centre = [x, y].map(|whole| whole as f32 + 0.5);
        let linear = [1.0 - (centre[0] + centre[1]) / 16.0, centre[0] / 16.0, centre[1] / 16.0];
        let weighted =
            |of: &dyn Fn(usize) -> f32| (0..3).map(|corner| linear[corner] * of(corner)).sum::<f32>();
        let inverse_w = weighted(&|corner| 1.0 / CORNERS[corner].1);
        match op {
            Op::FragCoord(axis @ 0..2) => centre[usize::from(axis)],
            Op::FragCoord(2) => weighted(&|corner| CORNERS[corner].0) * 0.5 + 0.5,
            Op::FragCoord(_) => inverse_w,
            Op::Input { variable, index } => {
                let input = &self.shader.interface.inputs[variable as usize];
                let values =
                    self.varyings.iter().find(|it| it.0 == input.place(index)).map_or([0.0; 3], |it| it.1);
                if input.flat {
                    values[2]
                } else {
                    // Differences keep a constant exact.
                    values[0]
                        + weighted(&|corner| (values[corner] - values[0]) / CORNERS[corner].1) / inverse_w
                }
            }
            _ => 1.0,
        }
    }
}

impl Environment for Draw<'_> {
    fn leaf(&self, op: Op, lane: usize) -> f32 {
        let interface = &self.shader.interface;
        let given = |json: &Json| json.as_f64().unwrap_or(f64::NAN) as f32;
        match op {
            Op::Uniform(it) => given(
                &self.json["uniforms"][&interface.uniforms[it.uniform as usize].name][it.index as usize],
            ),
            Op::Driver(DriverValue::InstanceIndex | DriverValue::DepthRange(0)) => 0.0,
            Op::Input { variable, index } if self.shader.stage == crate::Stage::Vertex => {
                let input = &interface.inputs[variable as usize];
                if input.vertex_index {
                    lane as f32
                } else {
                    given(&self.json["attributes"][&input.name][lane][index as usize])
                }
            }
            _ => self.fragment_leaf(op, lane),
        }
    }

    fn sample(&self, sampler: u32, kind: TextureKind, at: &[f32]) -> [f32; 4] {
        let name = &self.shader.interface.samplers[sampler as usize].name;
        let seed = self.json["textures"][name]["seed"].as_f64().unwrap_or(f64::NAN) as f32;
        let (face, s, t) =
            if kind == TextureKind::Cube { cube_face(at[0], at[1], at[2]) } else { (0, at[0], at[1]) };
        let [x, y] = [s, t].map(|coordinate| coordinate * SIZE as f32 - 0.5);
        let wrap = |whole: f32| {
            if kind == TextureKind::Cube { whole.clamp(0.0, 7.0) } else { whole.rem_euclid(8.0) }
        };
        std::array::from_fn(|channel| {
            let texel = |dx: f32, dy: f32| {
                let turns = wrap(x.floor() + dx) * (1 + channel % 2) as f32
                    + wrap(y.floor() + dy) * (1 + channel / 2) as f32;
                let phase =
                    std::f32::consts::TAU * turns / 8.0 + seed + 1.7 * channel as f32 + 0.9 * face as f32;
                (127.5 + 120.0 * phase.sin()).round() / 255.0
            };
            let row = |dy| texel(0.0, dy) + (texel(1.0, dy) - texel(0.0, dy)) * (x - x.floor());
            row(0.0) + (row(1.0) - row(0.0)) * (y - y.floor())
        })
    }
}

fn cube_face(x: f32, y: f32, z: f32) -> (usize, f32, f32) {
    let (axis, major, s, t) = if x.abs() >= y.abs().max(z.abs()) {
        (0, x, -z * x.signum(), -y)
    } else if y.abs() >= z.abs() {
        (1, y, x, z * y.signum())
    } else {
        (2, z, x * z.signum(), -y)
    };
    (2 * axis + usize::from(major < 0.0), 0.5 * s / major.abs() + 0.5, 0.5 * t / major.abs() + 0.5)
}

fn lifted(path: &Path, unroll: Unroll) -> Result<Shader, String> {
    let bytes = std::fs::read(path).unwrap();
    let (shader, _) = lifted_with(&bytes, &Options::default(), unroll).map_err(|error| error.message)?;
    match live_refusals(&shader).first() {
        Some(refusal) => Err(refusal.message.clone()),
        None => Ok(shader),
    }
}

/// Checks the positions and point sizes, and returns the varyings.
fn run_vertices(shader: &Shader, json: &Json) -> Result<Vec<Varying>, String> {
    let draw = Draw { json, shader, quad: (0, 0), varyings: &[] };
    let runs = [0, 1, 2].map(|lane| run_vertex(&shader.graph, &draw, lane).expect("loops end"));
    let (mut varyings, mut checked) = (Vec::new(), 0);
    for output in &shader.graph.outputs {
        let values = [0, 1, 2].map(|lane| runs[lane][output.value]);
        for (lane, value) in values.into_iter().enumerate() {
            let position = json["position"][lane].as_array().unwrap();
            let (expected, scale) = match output.sink {
                Sink::Position(axis) => (
                    number(&position[usize::from(axis)]),
                    position.iter().map(|it| number(it).abs()).fold(1.0, f32::max),
                ),
                Sink::PointSize => (number(&json["point_size"][lane]), value.max(1.0)),
                _ => continue,
            };
            checked += 1;
            if value.is_nan() || (value - expected).abs() > scale * POSITION_TOLERANCE {
                return Err(format!("{:?} is {value}, not {expected}", output.sink));
            }
        }
        if let Sink::Output { variable, index } = output.sink {
            varyings.push((shader.interface.outputs[variable as usize].place(index), values));
        }
    }
    if checked < 12 { Err("the position is not written".into()) } else { Ok(varyings) }
}

fn check_quad(draw: &Draw<'_>) -> Result<(), String> {
    let (graph, json) = (&draw.shader.graph, draw.json);
    let values = run_quad(graph, draw);
    let judged = u64::from_str_radix(json["judged"].as_str().unwrap(), 16).unwrap();
    for (lane, (x, y)) in [0, 1, 2, 3].map(|lane| (lane, draw.pixel(lane))) {
        let pixel = y * SIZE + x;
        let value_of = |is_it: &dyn Fn(Sink) -> bool| {
            graph.outputs.iter().find(|it| is_it(it.sink)).map(|it| values[it.value][lane])
        };
        for channel in (0..4).filter(|_| judged >> pixel & 1 == 1) {
            let outputs = &draw.shader.interface.outputs;
            let is_channel = |sink| matches!(sink, Sink::Output { variable, index } if outputs[variable as usize].place(index) == (0, channel as u8));
            let found = match value_of(&|sink| sink == Sink::Discard) {
                Some(1.0) => number(&json["clear"][channel]),
                _ => value_of(&is_channel).ok_or("a channel is not written")?.clamp(0.0, 1.0) * 255.0,
            };
            let expected =
                u8::from_str_radix(&json["pixels"].as_str().unwrap()[8 * pixel + 2 * channel..][..2], 16)
                    .unwrap();
            if found.is_nan() || (found - f32::from(expected)).abs() > COLOR_TOLERANCE {
                return Err(format!("channel {channel} of pixel {pixel} is {found}, not {expected}"));
            }
        }
    }
    Ok(())
}

fn check_case(folder: &Path, unroll: Unroll) -> Result<(), String> {
    let (vertex, fragment) =
        (lifted(&folder.join("vert.spv"), unroll)?, lifted(&folder.join("frag.spv"), unroll)?);
    if unroll == Unroll::Eager && vertex.loops.may_keep_more() {
        check_case(folder, Unroll::Never).map_err(|error| format!("with real loops, {error}"))?;
    }
    let case: Json = serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    for json in case["draws"].as_array().unwrap() {
        let varyings = run_vertices(&vertex, json)?;
        // Blending comes after the lifter, so such a case has no pixels to compare here.
        for quad in (0..SIZE * SIZE / 4).filter(|_| case["blend"].is_null()) {
            check_quad(&Draw {
                json,
                shader: &fragment,
                quad: (quad % 4 * 2, quad / 4 * 2),
                varyings: &varyings,
            })?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_corpus_lifts_and_draws_its_reference() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let children =
        |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = children(&corpus)
        .flat_map(|suite| children(&suite))
        .filter(|case| case.join("case.json").exists())
        .collect();
    assert!(!cases.is_empty(), "no cases below {}", corpus.display());
    let failure = |case: &std::path::PathBuf| {
        let error = check_case(case, Unroll::Eager).err()?;
        let is_expected = REFUSED.iter().any(|(name, word)| case.ends_with(name) && error.contains(word));
        let is_green = ROUNDED_IN_THE_REFERENCE.iter().any(|name| case.ends_with(name))
            && error.starts_with("channel 0")
            && error.ends_with("is 0, not 255");
        (!is_expected && !is_green).then(|| format!("{}: {error}", case.display()))
    };
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases fail:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}
