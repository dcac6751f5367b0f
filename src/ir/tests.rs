//! Tests of the text form, and tests of passes that are written in it.
//!
//! A file in `testdata/ir` is a graph. Its first line names a pass, and its `;>` lines hold what that pass makes of
//! it. `AR20C_BLESS=1 cargo test ir::` writes those anew. The result is also run against the input.

use std::collections::BTreeSet;

use super::interpret::{Environment, run_vertex};
use super::*;
use crate::ir::trace::Trace;
use crate::model::dice::Dice;
use crate::model::interface::{
    Binding, Descriptor, Interfaces, Sampler, Scalar, Shape, TextureKind, Uniform, Variable,
};
use crate::model::source::{Origin, SourceMap};
use crate::testing::{random, testdata};
use crate::{Compiler, Input, Options};

/// The live values, numbered from 0.
fn text_of(graph: &Graph) -> String {
    let print = |graph: &Graph| print(graph, &SourceMap::default());
    print(&parse(&print(graph)).unwrap())
}

/// The lines of a text without comments, with each value named by the order of its definition.
fn normalized(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| line.split(';').next().unwrap().trim()).filter(|it| !it.is_empty());
    let mut numbers = rustc_hash::FxHashMap::default();
    let mut rename = |word: &str| {
        let next = format!("%{}", numbers.len());
        if word.starts_with('%') {
            numbers.entry(word.to_owned()).or_insert(next).clone()
        } else {
            word.into()
        }
    };
    lines.map(|line| line.split(' ').map(&mut rename).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn every_dump_of_every_test_shader_parses_back() {
    let alone = testdata::files(".spv").into_iter().map(|(name, module)| (name, vec![module]));
    let pairs = (0..40).map(|seed| (format!("seed {seed}"), random::modules(seed).into()));
    let mut operations = BTreeSet::new();
    for (name, modules) in alone.chain(pairs) {
        let inputs: Vec<Input> = modules.iter().map(|module| Input::new(&name, module)).collect();
        let mut compiler = Compiler::new();
        ["optimize", "link", "legalize"].into_iter().for_each(|pass| compiler.print_after(pass));
        // What the hardware cannot run has its lifted form alone.
        let lifted = compiler.ir(&inputs, &Options::default()).unwrap().output;
        let outcome = compiler.compile(&inputs, &Options::default());
        assert!(!outcome.is_err_and(|error| error.is_internal()), "{name}");
        let dumps = compiler.take_dumps();
        let later = dumps.split("; ---- ").filter_map(|dump| Some(dump.split_once('\n')?.1));
        for text in lifted.iter().map(|(_, text)| text.as_str()).chain(later) {
            let graph = parse(text).unwrap_or_else(|error| panic!("{name}: {error}\n{text}"));
            assert_eq!(normalized(&print(&graph, &SourceMap::default())), normalized(text), "{name}");
            let words = graph.values().map(|value| graph[value].op.to_string());
            operations.extend(words.map(|word| word.split('.').next().unwrap().to_owned()));
        }
    }
    for rare in ["after", "opaque", "pick", "sample", "varying"] {
        assert!(operations.contains(rare), "no shader has `{rare}`");
    }
}

#[test]
fn the_operations_that_few_shaders_have_parse_back() {
    let text = "%0 = destination.2.1\n%1 = driver.depth_range.2\n%2 = precise ddx %0\n%3 = ddy %1\n\
        %4 = sample.3.cube.bias %0 %1 %2 %3\n%5 = texel.3 %4\n%6 = varying.7.2.flat\n\
        %7 = float_destination.7.3\n%8 = sample.1.level.blue_alpha %0 %1 %7\n%9 = float_texel.2 %8\n\
        float_color.7.0 = %9\ncolor.1.2 = %5\npoint_size = %6\n";
    assert_eq!(text_of(&parse(text).unwrap()), text);
}

#[test]
fn a_text_that_breaks_a_rule_is_refused_with_it() {
    const START: &str = "%x = input.0.0 / %l = loop / %i = carried %l %x / %n = add %i %x / %e = lt %x %n";
    for (lines, rule) in [
        ("%a = plus %x %x", "line 6: `plus` is no operation"),
        ("%a = texel.256 %x", "`texel.256` is no operation"),
        ("%a = neg %b", "`%b` is not defined above"),
        ("%x = 1.0", "`%x` is defined twice"),
        ("colour.0.0 = %x", "`colour.0.0` is no output"),
        ("%a neg %x", "expected `%name = operation"),
        ("%a = add %x", "wrong number of operands"),
        ("%a = inf", "out of range"),
        ("%a = frag_coord.4", "out of range"),
        ("%a = texel.0 %x", "of the wrong kind"),
        ("%s = sample.0 %x %x / %a = neg %s", "of the wrong kind"),
        ("%h = 0.5 / %a = select %h %x %x", "of the wrong kind"),
        ("position.4 = %x", "out of range"),
        ("position.0 = %x / position.0 = %x", "written twice"),
        ("%r = repeat %l %e %i %n / position.0 = %n", "without an `after`"),
        ("%r = repeat %l %e / %a = after %r %n / position.0 = %a", "one next value"),
        ("%r = repeat %l %e %i %n %i %x / %a = after %r %n / position.0 = %a", "one next value"),
        ("%r = repeat %l %e %i %n / %a = after %r %n / %b = add %a %i / position.0 = %b", "has ended"),
        (
            "%j = carried %l %n / %r = repeat %l %e %i %j %j %n / %a = after %r %j / point_size = %a",
            "own loop",
        ),
    ] {
        let error = parse(&format!("{START} / {lines}").replace(" / ", "\n")).unwrap_err();
        assert!(error.contains(rule), "{lines}: {error}");
    }
}

/// Inputs that depend on a seed. Many are 0, 1 or equal to another.
struct Seeded(u64);

impl Environment for Seeded {
    fn leaf(&self, op: Op, _: usize) -> f32 {
        Dice::of((self.0, op)).pick(&[-2.5, -1.0, 0.0, 0.25, 1.0, 3.0])
    }

    fn sample(&self, _: u32, _: TextureKind, coordinates: &[f32]) -> [f32; 4] {
        [coordinates[0].abs().fract(); 4]
    }
}

/// `graph` built again, which must give the same numbers.
fn folded(graph: &Graph) -> Graph {
    let folded = graph.rebuild(|_, _, _| None);
    for seed in 0..200 {
        let [before, after] = [graph, &folded].map(|graph| {
            let values = run_vertex(graph, &Seeded(seed), 0).unwrap();
            graph.outputs.iter().map(|output| values[output.value]).collect::<Vec<_>>()
        });
        assert_eq!(before, after);
    }
    folded
}

/// A shader with two vectors in, two out, an array of eight uniform floats and a 2D texture.
pub(crate) fn shader(stage: Stage, graph: Graph) -> Shader {
    let (name, origin) = (String::new, Origin::NONE);
    let vector = Shape { scalar: Scalar::F32, components: 4, columns: 1, dimensions: Default::default() };
    let shape = Shape { components: 1, dimensions: [8].into_iter().collect(), ..vector };
    let variables = [0, 1].map(|location| Variable {
        name: name(),
        shape: vector.clone(),
        location,
        component: 0,
        flat: false,
        patch: false,
        vertex_index: false,
        origin,
    });
    let (kind, image) = (TextureKind::D2, Descriptor::default());
    let interface = Interface {
        early_tests: false,
        initial_values: Default::default(),
        constants: Vec::new(),
        inputs: variables.to_vec(),
        outputs: variables[..if stage == Stage::Vertex { 2 } else { 1 }].to_vec(),
        uniforms: vec![Uniform {
            name: name(),
            shape,
            binding: Binding::Loose { location: Some(0) },
            origin,
        }],
        samplers: vec![Sampler {
            name: name(),
            kind,
            image,
            sampler: None,
            location: None,
            view: Default::default(),
            origin,
        }],
    };
    let (refusals, warnings) = (Vec::new(), Vec::new());
    Shader { stage, entry: name(), graph, interface, refusals, warnings, loops: Default::default() }
}

/// `graph` after `pass`, in a compile with `--verify` beside a partner that passes its inputs on.
fn compiled(graph: Graph, stage: Stage, pass: &str, cross_stage: bool) -> Graph {
    let copy = |variable: u32, sinks: &[&str]| {
        let line = |lane| {
            let writes = sinks.iter().map(|sink| format!("{sink}.{lane} = %{variable}{lane}\n"));
            format!("%{variable}{lane} = input.{variable}.{lane}\n{}", writes.collect::<String>())
        };
        (0..4).map(line).collect::<String>()
    };
    let [vertex, fragment] = match stage {
        Stage::Vertex => [graph, parse(&copy(0, &["output.0"])).unwrap()],
        _ => [parse(&(copy(0, &["position", "output.0"]) + &copy(1, &["output.1"]))).unwrap(), graph],
    };
    let (vertex, fragment) = (shader(Stage::Vertex, vertex), shader(Stage::Fragment, fragment));
    let interfaces = Interfaces { vertex: vertex.interface.clone(), fragment: fragment.interface.clone() };
    let mut trace = Trace { print_after: vec![pass.into()], ..Trace::default() };
    let (sources, options) = (SourceMap::default(), Options { cross_stage, ..Options::default() });
    crate::driver::generate::generate(
        Some(&vertex),
        Some(&fragment),
        &interfaces,
        &sources,
        &options,
        &mut trace,
        &mut vec![],
    )
    .unwrap();
    parse(&trace.dumps.iter().rfind(|dump| dump.stage == stage).unwrap().text).unwrap()
}

#[test]
fn each_pass_gives_the_text_that_its_tests_expect() {
    let files = testdata::files(".ir");
    assert!(!files.is_empty());
    for (path, text) in files {
        let text = String::from_utf8(text).unwrap().replace('\r', "");
        let input = text.split("\n;>").next().unwrap();
        let graph = parse(input).unwrap_or_else(|error| panic!("{path}: {error}"));
        let result = match input.lines().next().unwrap() {
            "; pass: fold" => folded(&graph),
            "; pass: legalize, vertex" => compiled(graph, Stage::Vertex, "legalize", false),
            "; pass: legalize, fragment" => compiled(graph, Stage::Fragment, "legalize", false),
            "; pass: link, fragment" => compiled(graph, Stage::Fragment, "motion", true),
            line => panic!("{path}: `{line}` names no pass"),
        };
        let lines: String = text_of(&result).lines().map(|line| format!(";> {line}\n")).collect();
        match std::env::var_os("AR20C_BLESS") {
            Some(_) => std::fs::write(path, format!("{input}\n{lines}")).unwrap(),
            None => assert!(text == format!("{input}\n{lines}"), "{path} now gives\n{lines}"),
        }
    }
}
