//! Traces and pictures of the shaders in `testdata/debug`.

mod dwarf;

use super::{Debugger, Kind, Outcome, Step, Trace, View};
use crate::formats::draw::{Draw, UNDEFINED_COLOR};
use crate::model::options::{OptLevel, Options};
use crate::model::program::Program;
use crate::model::variables::{Operation, Variables};
use crate::testing::testdata;
use crate::{Compiler, Input};

const SIZE: u32 = 16;
const LEVELS: [OptLevel; 3] = [OptLevel::O0, OptLevel::O1, OptLevel::O2];

fn file(name: &str) -> Vec<u8> {
    testdata::files(&format!("debug/{name}")).remove(0).1
}

fn compile(names: &[&str], options: &Options) -> Program {
    let modules: Vec<Vec<u8>> = names.iter().map(|name| file(&format!("{name}.spv"))).collect();
    let inputs: Vec<Input> = modules.iter().map(|module| Input::new("a.spv", module)).collect();
    Compiler::new().compile(&inputs, options).unwrap().output
}

/// A fragment shader with its partner, as a container gives them back.
fn program(fragment: &str, level: OptLevel) -> Program {
    let program = compile(&["grain.vert", fragment], &Options { level, ..Options::default() });
    Program::from_container(&program.to_container()).unwrap()
}

fn draw(ripples: f32) -> Draw {
    Draw { uniforms: [("ripples".into(), vec![ripples])].into(), ..Draw::new(SIZE, SIZE) }
}

fn line_with(name: &str, text: &str) -> Option<u32> {
    let source = String::from_utf8(file(name)).unwrap();
    (1..).zip(source.lines()).find(|line| line.1.contains(text)).map(|line| line.0)
}

fn named<'a>(trace: &'a Trace, name: &str) -> Vec<&'a Step> {
    trace.steps.iter().filter(|step| step.name.as_deref() == Some(name)).collect()
}

#[test]
fn the_sine_hash_is_where_the_code_first_parts_from_f32() {
    for level in LEVELS {
        let (program, draw) = (program("grain.frag", level), draw(0.0));
        let debugger = Debugger::new(&program, &draw).unwrap();
        let traces = (0..SIZE).map(|x| debugger.pixel(x, x * 5 % SIZE).unwrap());
        let partings: Vec<Step> =
            traces.filter_map(|trace| Some(trace.steps[trace.first_parting?].clone())).collect();
        assert!(partings.len() >= 14, "{level:?}: {partings:?}");
        for step in partings {
            assert_eq!(
                (step.line, step.function.as_deref()),
                (line_with("grain.frag", "43758"), Some("hash"))
            );
            assert!(step.kind == Kind::Return && step.registers[0].is_some(), "{step:?}");
        }
    }
}

#[test]
fn a_trace_has_the_lines_that_ran_with_their_values() {
    for level in LEVELS {
        let (program, draw) = (program("paths.frag", level), draw(0.0));
        let debugger = Debugger::new(&program, &draw).unwrap();
        // Here `uv` is (13/32, 17/32), so the loop is left before its third trip.
        let trace = debugger.pixel(6, 7).unwrap();
        assert_eq!(
            (trace.outcome, trace.first_parting, &trace.vertices[..]),
            (Outcome::Drawn, None, &[0, 1, 2][..])
        );
        let values =
            |name| named(&trace, name).iter().flat_map(|step| step.machine.clone()).collect::<Vec<_>>();
        assert_eq!(values("uv"), [0.40625, 0.53125]);
        assert_eq!((values("sum"), values("i")), (vec![0.0, 0.8125, 1.625], vec![0.0, 1.0, 2.0]));
        assert_eq!((values("lamp.place"), values("lamp.power[1]")), (vec![0.8125, 1.0625], vec![0.40625]));
        let printed: Vec<_> = trace.steps.iter().filter_map(|step| step.text.as_deref()).collect();
        assert_eq!(printed, ["trip 0: 2.44 at 0.406, 0.531", "trip 1: 4.88 at 0.406, 0.531"]);
        assert_eq!(named(&trace, "blend")[0].line, line_with("paths.frag", "float blend"));
        let (result, reference) = (trace.result.unwrap(), trace.reference.unwrap());
        assert!((0..4).all(|i| (result[i] - reference[i]).abs() < 0.01), "{trace}");

        let discarded = debugger.pixel(3, 0).unwrap();
        let kinds: Vec<Kind> = discarded.steps.iter().map(|step| step.kind).collect();
        assert_eq!(
            (discarded.outcome, &kinds[..]),
            (Outcome::Discarded, &[Kind::Input, Kind::Branch, Kind::Discard][..])
        );
    }
}

#[test]
fn an_undefined_pixel_is_marked_and_explained() {
    let (program, draw) = (program("paths.frag", OptLevel::O1), draw(0.0));
    let (picture, line) = (program.picture(&draw).unwrap(), line_with("paths.frag", "sqrt").unwrap());
    let marked: Vec<bool> = picture.image.pixels().iter().map(|&pixel| pixel == UNDEFINED_COLOR).collect();
    assert_eq!(marked, (0..SIZE * SIZE).map(|index| index / SIZE >= 12).collect::<Vec<_>>());
    let error = picture.undefined.unwrap().to_string();
    assert!(error.starts_with(&format!("paths.frag:{line}")) && error.contains("64 pixel(s)"), "{error}");
    assert!(error.contains("--pixel 0,12") && program.draw(&draw).is_err(), "{error}");

    let trace = Debugger::new(&program, &draw).unwrap().pixel(0, 12).unwrap();
    assert!(trace.outcome == Outcome::Undefined && named(&trace, "color")[0].machine[2].is_nan(), "{trace}");
    assert!(trace.to_string().contains(&format!("undefined. paths.frag:{line}: ")), "{trace}");
}

#[test]
fn a_vertex_is_traced_through_a_loop_that_the_code_keeps() {
    let (program, draw) = (program("grain.frag", OptLevel::O1), draw(3.0));
    let debugger = Debugger::new(&program, &draw).unwrap();
    let trace = debugger.vertex(1).unwrap();
    let lifts: Vec<f32> = named(&trace, "lift").iter().map(|step| step.machine[0]).collect();
    assert_eq!((&lifts[..], trace.result), (&[0.0, 0.125, 0.25, 0.375][..], Some([3.0, -1.0, 0.0, 1.0])));
    let [uv, position] = ["uv", "gl_Position"].map(|name| named(&trace, name)[0]);
    assert_eq!(uv.machine, [2.375, 0.375]);
    assert!(uv.registers.iter().chain(&position.registers[..2]).all(Option::is_some), "{trace}");
    assert!(debugger.vertex(3).unwrap_err().to_string().contains("no vertex 3"));
    assert!(debugger.pixel(SIZE, 0).unwrap_err().to_string().contains("outside the picture"));
}

#[test]
fn a_variable_and_its_distance_from_f32_are_drawn() {
    let (program, draw) = (program("grain.frag", OptLevel::O1), draw(0.0));
    let debugger = Debugger::new(&program, &draw).unwrap();
    let view =
        |name: &str| View { variable: Some(name.into()).filter(|_| !name.is_empty()), ..View::default() };
    let (image, range) = debugger.show(&view("uv")).unwrap();
    assert_eq!((image.pixels()[1], range), ([24, 247, 0, 255], Some([1.0 / 32.0, 31.0 / 32.0])));
    let (image, _) = debugger.show(&View { range: Some([0.0, 100.0]), ..view("phase") }).unwrap();
    assert_eq!(image.pixels()[0], [194, 194, 194, 255]);
    let worst = |name| debugger.show(&View { error: true, ..view(name) }).unwrap().1.unwrap()[1];
    assert!(worst("sky") < 0.005 && worst("grain") > 0.5 && (0.1..0.21).contains(&worst("")));
    let unknown = debugger.show(&view("skye")).unwrap_err().to_string();
    assert!(unknown.contains("no value to `skye`") && unknown.contains("`sky`"), "{unknown}");
    assert!(debugger.show(&View { line: Some(1), ..view("sky") }).is_err());
}

#[test]
fn variables_change_no_code_and_survive_a_link() {
    let off = Options { disabled_passes: vec!["variables".into()], ..Options::default() };
    let [with, without] = [&Options::default(), &off].map(|it| compile(&["grain.vert", "paths.frag"], it));
    assert_eq!((with.vertex_code(), with.fragment_code()), (without.vertex_code(), without.fragment_code()));
    let draw = draw(0.0);
    let error = Debugger::new(&without, &draw).unwrap().pixel(0, 0).unwrap_err().to_string();
    assert!(error.contains("no variables of a fragment shader"), "{error}");

    let stages = ["grain.vert", "paths.frag"].map(|name| (name, compile(&[name], &Options::default())));
    let linked = Program::link(stages, &Options::default()).unwrap().output;
    let lines = |program: &Program| {
        let trace = Debugger::new(program, &draw).unwrap().pixel(6, 7).unwrap();
        trace.steps.into_iter().map(|step| (step.source, step.name, step.reference)).collect::<Vec<_>>()
    };
    assert_eq!(lines(&Program::from_container(&linked.to_container()).unwrap()), lines(&with));
}

#[test]
fn a_stored_container_still_traces() {
    let (program, draw) =
        (Program::from_container(&testdata::files("v1-variables.ar20")[0].1).unwrap(), draw(1.0));
    let trace = Debugger::new(&program, &draw).unwrap().pixel(6, 7).unwrap();
    assert_eq!(named(&trace, "lamp.place")[0].machine, [1.0625, 1.3125]);
    assert!(
        trace.to_string().contains("printf: trip 0: 3.19 at 0.531, 0.656") && trace.first_parting.is_none(),
        "{trace}"
    );
}

#[test]
fn a_shader_that_reads_its_target_is_traced_with_the_colour_from_before_its_store() {
    let compiled = ["0=fixed_unsigned", "0=half_float"].map(|format| {
        let mut options = Options::default();
        options.set("target-format", format).unwrap();
        compile(&["grain.vert", "haze.frag"], &options).to_container()
    });
    // The second of two triangles sees what the first one stored.
    let corners = vec![vec![-1.0, -1.0], vec![3.0, -1.0], vec![-1.0, 3.0]];
    let draw = Draw {
        clear: [1.0, 0.0, 0.5, 1.0],
        indices: Some(vec![0, 1, 2, 0, 1, 2]),
        attributes: [("corner".into(), corners)].into(),
        ..draw(0.0)
    };
    for container in compiled.iter().chain([&testdata::files("v1-destination.ar20")[0].1]) {
        let program = Program::from_container(container).unwrap();
        let trace = Debugger::new(&program, &draw).unwrap().pixel(1, 2).unwrap();
        let old = named(&trace, "old")[0];
        for found in [&old.machine, &old.reference] {
            assert!(found.iter().zip([0.75, 0.25, 0.5, 0.75]).all(|(a, b)| (a - b).abs() < 0.01), "{trace}");
        }
    }
}

#[test]
fn a_number_out_of_range_in_a_container_is_refused() {
    let faults: [fn(&mut Variables); 4] = [
        |all| all.args[0] = u32::MAX,
        |all| all.homes[0].steps.end = u32::MAX,
        |all| all.results[0].value = u32::MAX,
        |all| all.values[0].operation = Operation::Repeat,
    ];
    let sound = program("grain.frag", OptLevel::O1).to_container();
    for fault in faults {
        let mut program = Program::from_container(&sound).unwrap();
        // Without lines there is no DWARF, whose writer trusts its numbers.
        let fragment = program.fragment.as_mut().unwrap();
        fragment.lines.clear();
        fault(&mut fragment.variables);
        assert!(
            Program::from_container(&program.to_container()).unwrap_err().to_string().contains("damaged")
        );
    }
}
