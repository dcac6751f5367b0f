//! Tests of the text form, and a shader for the tests that are written in it.

use std::collections::BTreeSet;

use super::*;
use crate::model::interface::{Binding, Descriptor, Sampler, Scalar, Shape, TextureKind, Uniform, Variable};
use crate::model::source::{Origin, SourceMap};
use crate::testing::{random, testdata};
use crate::{Compiler, Input, Options};

/// The live values, numbered from 0.
pub(crate) fn text_of(graph: &Graph) -> String {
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
        lowp_inputs: Vec::new(),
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
