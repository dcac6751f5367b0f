//! A container draws the picture that the IR interpreter makes of its modules.

use super::*;
use crate::driver::{Compiler, Input};
use crate::ir::interpret::{Environment, run_quad, run_vertex};
use crate::ir::{Op, Shader, Sink, Value};
use crate::model::interface::{Interface, TextureKind};
use crate::model::options::Options;

const SIZE: [u32; 2] = [24, 12];
/// fp20 arithmetic, fx10 texels and the store each round.
const TOLERANCE: u8 = 3;

fn with_modules<T>(name: &str, work: impl FnOnce(&[Input]) -> T) -> T {
    let path = |stage| format!("{}/testdata/shaders/{name}.{stage}.spv", env!("CARGO_MANIFEST_DIR"));
    let modules = ["vert", "frag"].map(|stage| std::fs::read(path(stage)).unwrap());
    work(&modules.each_ref().map(|module| Input::new(name, module)))
}

fn compile(name: &str) -> Program {
    let options = Options { verify: true, ..Options::default() };
    let program = with_modules(name, |inputs| Compiler::new().compile(inputs, &options)).unwrap().output;
    Program::from_container(&program.to_container()).unwrap()
}

/// The draw in `testdata/draws`, at a small size.
fn draw_of(name: &str) -> Draw {
    let read =
        |file: &str| std::fs::read(format!("{}/testdata/draws/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let text = String::from_utf8(read(&format!("{name}.json"))).unwrap();
    Draw { size: SIZE, ..Draw::from_json(name, &text, |file| Ok(read(file))).unwrap() }
}

/// What one stage reads, by name.
struct Outside<'a> {
    draw: &'a Draw,
    interface: &'a Interface,
    /// A scalar of an input, for a lane.
    input: &'a dyn Fn(u32, u32, usize) -> f32,
    /// The first pixel of the quad.
    pixel: [u32; 2],
}

impl Environment for Outside<'_> {
    fn leaf(&self, op: Op, lane: usize) -> f32 {
        match op {
            Op::Uniform(scalar) => {
                self.draw.uniforms[&self.interface.uniforms[scalar.uniform as usize].name]
                    [scalar.index as usize]
            }
            Op::Input { variable, index } => (self.input)(variable, index, lane),
            Op::FragCoord(axis @ 0..=1) => {
                (self.pixel[usize::from(axis)] + (lane as u32 >> axis & 1)) as f32 + 0.5
            }
            _ => panic!("no value for {op:?}"),
        }
    }

    fn sample(&self, sampler: u32, _: TextureKind, coordinates: &[f32]) -> [f32; 4] {
        let texture = &self.draw.textures[&self.interface.samplers[sampler as usize].name];
        let upright = [coordinates[0], 1.0 - coordinates[1]];
        let coordinates = if texture.kind() == TextureKind::Cube { coordinates } else { &upright };
        texture.sample(Default::default(), &crate::sim::Lookup::at(coordinates)).unwrap()
    }
}

fn output(shader: &Shader, sink: Sink) -> Option<Value> {
    shader.graph.outputs.iter().find(|output| output.sink == sink).map(|output| output.value)
}

/// The perspective-correct weights of a point of the screen: they solve `sum(weight * position) ~ (x, y, 1)`.
fn weights(corners: [[f32; 4]; 3], point: [f32; 2]) -> [f32; 3] {
    let relative = corners.map(|[x, y, _, w]| [x - point[0] * w, y - point[1] * w]);
    let areas = [0, 1, 2].map(|i| {
        let (a, b) = (relative[(i + 1) % 3], relative[(i + 2) % 3]);
        a[0] * b[1] - a[1] * b[0]
    });
    areas.map(|area| area / areas.iter().sum::<f32>())
}

/// Draws one triangle with no machine code and no simulator.
fn interpret(name: &str, draw: &Draw) -> Image {
    let lift =
        |inputs: &[Input]| Compiler::new().session(inputs, &Options::default(), |session| session.lift_all());
    let shaders = with_modules(name, lift).unwrap().output;
    let [vertex, fragment] = &shaders[..] else { panic!("{name} is no pair") };
    let attribute = |variable: u32, index: u32, corner: usize| {
        let default = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(Vec::from);
        let given = draw.attributes.get(&vertex.interface.inputs[variable as usize].name);
        let values = given.map_or(&default[..], Vec::as_slice);
        values[corner % values.len()][index as usize]
    };
    let outside = Outside { draw, interface: &vertex.interface, input: &attribute, pixel: [0; 2] };
    let vertices = [0, 1, 2].map(|corner| run_vertex(&vertex.graph, &outside, corner).unwrap());
    let corners = vertices
        .each_ref()
        .map(|values| [0, 1, 2, 3].map(|i| values[output(vertex, Sink::Position(i)).unwrap()]));
    let at = |pixel: [u32; 2]| {
        weights(corners, [0, 1].map(|i| (2 * pixel[i] + 1) as f32 / draw.size[i] as f32 - 1.0))
    };

    let shade = |x: u32, y: u32| {
        let varying = |variable: u32, index: u32, lane: usize| {
            let (location, component) = fragment.interface.inputs[variable as usize].place(index);
            let mut outputs = (0..).zip(&vertex.interface.outputs);
            let sink = outputs.find_map(|(variable, out)| {
                Some(Sink::Output { variable, index: out.index_at(location, component)? })
            });
            let weights = at([x & !1 | lane as u32 & 1, y & !1 | lane as u32 >> 1]);
            (0..3)
                .map(|corner| weights[corner] * vertices[corner][output(vertex, sink.unwrap()).unwrap()])
                .sum()
        };
        let outside =
            Outside { draw, interface: &fragment.interface, input: &varying, pixel: [x & !1, y & !1] };
        let values = run_quad(&fragment.graph, &outside);
        let value = |sink| output(fragment, sink).map(|index| values[index][(x % 2 + y % 2 * 2) as usize]);
        let is_drawn = at([x, y]).iter().all(|&weight| weight > 0.0) && value(Sink::Discard) != Some(1.0);
        let color = [0, 1, 2, 3].map(|index| value(Sink::Output { variable: 0, index }).unwrap());
        if is_drawn { color } else { draw.clear }.map(|channel| (channel * 255.0).round() as u8)
    };
    draw.picture(shade)
}

#[test]
fn a_container_draws_what_the_interpreter_makes_of_its_modules() {
    for name in ["blur", "foliage", "lit", "palette", "planet", "sprite"] {
        let draw = draw_of(name);
        let (drawn, expected) = (compile(name).draw(&draw).unwrap(), interpret(name, &draw));
        for (index, (a, b)) in drawn.pixels().iter().zip(expected.pixels()).enumerate() {
            assert!(
                (0..4).all(|i| a[i].abs_diff(b[i]) <= TOLERANCE),
                "{name}, pixel {index}: {a:?}, not {b:?}"
            );
        }
        let colors = std::collections::BTreeSet::from_iter(drawn.pixels());
        assert!(colors.len() > 3, "{name} draws only {colors:?}");
    }
}

#[test]
fn a_program_without_names_binds_by_place() {
    let (mut program, named) = (compile("sprite"), draw_of("sprite"));
    let expected = program.draw(&named).unwrap();
    let interfaces = &mut program.interfaces;
    interfaces.vertex.inputs.iter_mut().for_each(|input| input.name.clear());
    interfaces.vertex.uniforms.iter_mut().for_each(|uniform| uniform.name.clear());
    interfaces.fragment.samplers[0].name.clear();

    let mut draw = Draw { clear: named.clear, ..Draw::new(SIZE[0], SIZE[1]) };
    for (location, name) in ["position", "texcoord", "color"].into_iter().enumerate() {
        draw.attributes.insert(format!("@{location}"), named.attributes[name].clone());
    }
    draw.textures.insert("@0.1".into(), named.textures["image"].clone());
    let screen = ["scale", "offset"].into_iter().flat_map(|name| &named.uniforms[name]);
    let screen = Buffer::uniform(0, 0, screen.flat_map(|value| value.to_le_bytes()).collect());
    // A buffer for one stage comes before one for both.
    draw.buffers = vec![Buffer { stage: Some(Stage::Vertex), ..screen }, Buffer::uniform(0, 0, vec![0; 16])];
    assert_eq!(program.draw(&draw).unwrap(), expected);

    draw.buffers[0].bytes.truncate(12);
    let error = program.draw(&draw).unwrap_err().to_string();
    assert!(error.contains("beyond the 12 bytes of the buffer at set 0, binding 0"), "{error}");
}

#[test]
fn a_texture_is_shown_upright_from_either_origin() {
    let image = Image::new(1, 2, vec![[255, 0, 0, 255], [0, 0, 255, 128]]).unwrap();
    assert_eq!(Image::from_png(&image.to_png()).unwrap(), image);
    let mut draw = Draw::new(1, 2);
    draw.uniforms = [("scale".into(), vec![1.0; 2]), ("offset".into(), vec![0.0; 2])].into();
    draw.attributes.insert("color".into(), vec![vec![1.0; 3]]);
    draw.textures.insert("image".into(), Texture::new(image.clone(), Filter::Nearest, Wrap::Clamp));
    for origin in [Corner::BottomLeft, Corner::TopLeft] {
        assert_eq!(compile("sprite").draw(&Draw { origin, ..draw.clone() }).unwrap(), image);
    }
}

#[test]
fn a_draw_that_does_not_fit_the_program_names_what_is_wrong() {
    let program = compile("sprite");
    let refusal = |change: &dyn Fn(&mut Draw)| {
        let mut draw = draw_of("sprite");
        change(&mut draw);
        program.draw(&draw).unwrap_err().to_string()
    };
    for (error, cause) in [
        (refusal(&|draw| draw.uniforms.clear()), "no value for uniform"),
        (
            refusal(&|draw| draw.uniforms.get_mut("scale").unwrap().push(1.0)),
            "`scale` has 2 number(s), and the draw gives 3",
        ),
        (refusal(&|draw| draw.textures.clear()), "no texture for sampler `image`"),
        (refusal(&|draw| drop(draw.attributes.remove("color"))), "no values for attribute `color`"),
        (
            refusal(&|draw| draw.attributes.get_mut("color").unwrap().clear()),
            "`color` has values for 0 vertices",
        ),
        (refusal(&|draw| draw.indices = Some(vec![0, 1, 3])), "index 3 is beyond the 3 vertices"),
        (refusal(&|draw| draw.indices = Some(vec![0, 1])), "no list of triangles"),
        (refusal(&|draw| draw.size = [9000, 1]), "a side has 1 to 8192"),
    ] {
        assert!(error.contains(cause), "{error}");
    }
}

/// `testdata/declared`, which has attributes that share a location, initializers and early tests.
fn declaring() -> Program {
    let modules = ["vert", "frag"]
        .map(|stage| crate::testing::testdata::files(&format!("declared/all.{stage}.spv")).remove(0).1);
    let inputs = modules.each_ref().map(|module| Input::new("all", module));
    Compiler::new().compile(&inputs, &Options::default()).unwrap().output
}

fn assert_draws(program: &Program, json: &str, expected: [u8; 4]) {
    let draw = Draw::from_json("d.json", json, |_| unreachable!("the draw names no file")).unwrap();
    let pixel = program.draw(&draw).unwrap().pixels()[0];
    assert!(
        pixel.iter().zip(expected).all(|(&got, wanted)| got.abs_diff(wanted) <= 1),
        "{pixel:?} for {json}"
    );
}

#[test]
fn components_initializers_and_early_tests_are_honoured() {
    let stored = crate::testing::testdata::files("containers/v1-declared.ar20").remove(0).1;
    for bytes in [declaring().to_container(), stored] {
        let program = Program::from_container(&bytes).unwrap();
        let draws = |rest: &str, expected| {
            assert_draws(&program, &format!(r#"{{"size": [2, 2], {rest}}}"#), expected)
        };
        draws(r#""attributes": {"@1": [[0.2, 0.4, 0.6]]}"#, [51, 102, 153, 128]);
        draws(
            r#""attributes": {"low": [[0.2]], "high": [[0.4, 0.6]]}, "uniforms": {"gain.steps": [4]}"#,
            [51, 102, 153, 255],
        );
        // The nearer triangle is discarded, and still hides the other.
        let triangles = r#""depth_test": true, "clear": [0, 0, 1, 1], "attributes": {
            "position": [[-1, -1, 0], [3, -1, 0], [-1, 3, 0], [-1, -1, 0.5], [3, -1, 0.5], [-1, 3, 0.5]],
            "low": [[0], [0], [0], [1], [1], [1]], "high": [[0, 0]]}"#;
        draws(triangles, [0, 0, 255, 255]);

        let reflection = program.reflect();
        let attributes = &reflection.vertex.unwrap().attributes;
        let high = attributes.iter().find(|attribute| attribute.name == "high").unwrap();
        assert_eq!((high.location, high.component, high.components), (Some(1), 1, 3));
        assert!(!reflection.fragment.unwrap().discards);
    }
}
