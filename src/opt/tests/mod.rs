//! Tests of single passes, in text.
//!
//! A file in `testdata/ir` is a graph. Its first line names a pass, and its `;>` lines hold what that pass alone makes of
//! it. `AR20C_BLESS=1 cargo test opt::` writes those anew. Both versions also run in the interpreter.

#[cfg(feature = "glsl")]
mod pictures;

use super::host::hoist;
use super::magnitudes::fit;
use super::motion::Motion;
use super::regroup::regroup;
use super::rule::Rule;
use super::running::run_results;
use super::shorten::shorten;
use super::simplify::simplify;
use crate::ir::crossing::{Crossing, Placed};
use crate::ir::interpret::{Environment, run_vertex};
use crate::ir::range::Range;
use crate::ir::tests::{shader, text_of};
use crate::ir::{Context, Graph, Op, Sink, Value, VaryingFacts, parse};
use crate::model::dice::Dice;
use crate::model::host::HostProgram;
use crate::model::interface::{Binding, Interfaces, Stage, TextureKind, UniformScalar};
use crate::model::options::Options;
use crate::model::program::LoadSource;
use crate::model::source::Origin;
use crate::testing::testdata;

/// Inputs that depend on a seed. Many are 0, 1 or equal to another.
struct Seeded<'a> {
    seed: u64,
    /// What computes the varyings, unless they are inputs themselves.
    vertex: Option<&'a Graph>,
    /// What computes the second uniform.
    host: Option<&'a HostProgram>,
}

impl Environment for Seeded<'_> {
    fn leaf(&self, op: Op, _: usize) -> f32 {
        match (op, self.vertex, self.host) {
            (Op::Uniform(UniformScalar { uniform: 1, index, .. }), _, Some(host)) => {
                let input = |source| {
                    if let LoadSource::Uniform(it) = source { self.leaf(Op::Uniform(it), 0) } else { 0.0 }
                };
                host.run(input)[usize::from(host.results[index as usize])]
            }
            (Op::Varying { place, .. }, Some(vertex), _) => {
                let outputs = Seeded { vertex: None, ..*self }.outputs(vertex);
                outputs.into_iter().find(|output| output.0 == Sink::Varying(place)).unwrap().1
            }
            _ => Dice::of((self.seed, op)).pick(&[-2.5, -1.0, 0.0, 0.25, 0.7, 1.0, 3.0]),
        }
    }

    fn sample(&self, _: u32, _: TextureKind, coordinates: &[f32]) -> [f32; 4] {
        [0.0, 1.0, 2.0, 3.0].map(|channel| (coordinates[0] + channel * coordinates[1]).sin().abs())
    }
}

impl Seeded<'_> {
    /// The value of each sink. Several discards count as one.
    fn outputs(&self, graph: &Graph) -> std::collections::BTreeMap<Sink, f32> {
        let (values, mut outputs) = (run_vertex(graph, self, 0).unwrap(), std::collections::BTreeMap::new());
        for output in &graph.outputs {
            let value = values[output.value];
            outputs
                .entry(output.sink)
                .and_modify(|known: &mut f32| *known = known.max(value))
                .or_insert(value);
        }
        outputs
    }
}

/// What `pass` makes of `graph`, and the vertex graph or the host program that goes with it.
fn run(pass: &str, graph: &Graph) -> (Option<Graph>, Option<Graph>, Option<HostProgram>) {
    let [vertex, fragment] =
        [Stage::Vertex, Stage::Fragment].map(|stage| shader(stage, Graph::default()).interface);
    let (interfaces, options) = (Interfaces { vertex, fragment }, Options::default());
    let context =
        Context { host: &[], interfaces: &interfaces, sources: &Default::default(), options: &options };
    // Each varying is an input of the vertex graph, under its own name.
    let mut vertex = Graph::default();
    let crossing = |value| match graph[value].op {
        op @ Op::Varying { place, .. } => {
            Some(Crossing { place, value: vertex.add(op, &[], Origin::NONE), origin: Origin::NONE })
        }
        _ => None,
    };
    let crossings: Vec<Crossing> = graph.values().filter_map(crossing).collect();
    let facts = |it: &Crossing| VaryingFacts {
        place: it.place,
        range: Range::ANY,
        lowp: false,
        hinted: false,
        uniform: false,
    };
    let placed = Placed { graph: graph.clone(), varyings: crossings.iter().map(facts).collect() };
    let leaves = context.leaves(&placed.varyings);
    let result = match pass {
        "fold" => Some(graph.rebuild(|_, _, _| None)),
        "running" => run_results(graph),
        "simplify" => Some(simplify(graph, &leaves)),
        "magnitudes" => fit(graph, &leaves, &mut Vec::new()).unwrap(),
        "regroup" => regroup(graph, &leaves, false),
        "shorten" => shorten(graph, &leaves),
        "motion" => {
            let motion = Motion::new(&placed, &context).unwrap();
            let proposal = motion.proposals().next().unwrap();
            return (
                Some(proposal.fragment.graph.clone()),
                Some(motion.vertex_graph(proposal, &vertex, &crossings)),
                None,
            );
        }
        "host" => {
            let hoisted = hoist(graph, Stage::Fragment, &leaves).unwrap();
            let Binding::Host { program } = &hoisted.interfaces.fragment.uniforms[1].binding else {
                panic!()
            };
            return (Some(hoisted.graph), None, Some(program.clone()));
        }
        _ => panic!("`{pass}` names no pass"),
    };
    (result, None, None)
}

#[test]
fn each_pass_gives_the_text_that_its_tests_expect_and_keeps_the_results() {
    let files = testdata::files(".ir");
    assert!(!files.is_empty());
    for (path, text) in files {
        let text = String::from_utf8(text).unwrap().replace('\r', "");
        let input = text.split("\n;>").next().unwrap();
        let graph = parse(input).unwrap_or_else(|error| panic!("{path}: {error}"));
        let (result, vertex, host) =
            run(input.lines().next().unwrap().trim_start_matches("; pass: "), &graph);
        let result = result.unwrap_or_else(|| panic!("{path}: the pass changes nothing"));
        for seed in 0..200 {
            let before = Seeded { seed, vertex: None, host: None }.outputs(&graph);
            let after = Seeded { seed, vertex: vertex.as_ref(), host: host.as_ref() }.outputs(&result);
            for (sink, expected) in before.into_iter().filter(|output| output.1.is_finite()) {
                let is_near = (after[&sink] - expected).abs() <= 1e-5 * expected.abs().max(1.0);
                assert!(is_near, "{path}, seed {seed}: {sink} is {}, not {expected}", after[&sink]);
            }
        }
        let texts: String = vertex.iter().chain([&result]).map(text_of).collect();
        let lines: String = texts.lines().map(|line| format!(";> {line}\n")).collect();
        match std::env::var_os("AR20C_BLESS") {
            Some(_) => std::fs::write(path, format!("{input}\n{lines}")).unwrap(),
            None => assert!(text == format!("{input}\n{lines}"), "{path} now gives\n{lines}"),
        }
    }
}

/// The rule for a graph of these lines and its colour `%r`, in which `%x` and `%y` are any numbers and `%n` any integer.
fn rule_of<T>(lines: &str, ask: impl Fn(&Rule, Value) -> T) -> T {
    let text = format!("%x = varying.0.0 / %y = varying.0.1 / %n = floor %y / {lines} / color.0.0 = %r");
    let graph = parse(&text.replace(" / ", "\n")).unwrap();
    let last = graph.values().rfind(|&value| matches!(graph[value].op, Op::Add | Op::Mul)).unwrap();
    ask(&Rule::new(&graph, |_| Range::ANY), last)
}

#[test]
fn the_rule_opens_a_sum_only_where_little_can_be_lost() {
    let amplified = |gain| {
        format!(
            "%s = sin %x / %c = cos %x / %m = neg %c / %d = add %s %m / %k = {gain} / %r = dot %d %k %s %s"
        )
    };
    for (lines, expected) in [
        ("%p = mul %x %x / %r = add %p %y", true),
        ("%p = mul %x %x / %r = precise add %p %y", false),
        ("%p = mul %x %x / %a = add %p %y / %r = fract %a", false),
        ("%p = mul %n %n / %r = add %p %n", false),
        ("%k = 1e9 / %r = mul %x %k", false),
        (&amplified("2.0"), true),
        (&amplified("100.0"), false),
    ] {
        assert_eq!(rule_of(lines, |rule, last| rule.is_open(last)), expected, "{lines}");
    }
}

#[test]
fn a_sum_of_texels_has_any_order_only_while_fp20_holds_it() {
    for (factor, expected) in [("4.0", true), ("40.0", false), ("0.3", false)] {
        let lines = format!(
            "%s = sample.0 %x %y / %t = texel.0 %s / %k = {factor} / %m = mul %t %k / %r = add %m %m"
        );
        assert_eq!(rule_of(&lines, |rule, last| rule.is_coarse(last)), expected, "{factor}");
    }
}

#[test]
fn a_power_under_a_floor_keeps_its_logarithm() {
    for (last, expected) in [("sat", true), ("floor", false)] {
        let power = "%b = mul %x %x / %l = log2 %b / %k = 8.0 / %e = mul %l %k / %p = exp2 %e";
        let text = format!("%x = varying.0.0 / {power} / %r = {last} %p / color.0.0 = %r");
        let graph = parse(&text.replace(" / ", "\n")).unwrap();
        let multiplied = super::powers::multiply_powers(&graph, &Rule::new(&graph, |_| Range::ANY));
        assert_eq!(multiplied.is_some(), expected, "{last}");
    }
}

#[test]
fn a_product_of_three_unknown_numbers_is_neither_interpolated_nor_multiplied_out() {
    for (factor, expected) in [("%x", true), ("%square", false)] {
        let text = format!(
            "%x = varying.0.0 / %y = varying.0.1 / %square = mul %x %x / %k = 5.0 / %sum = dot {factor} %y %y %k / \
            %r = mul %sum %k / color.0.0 = %r"
        );
        let graph = parse(&text.replace(" / ", "\n")).unwrap();
        let (rule, args) = (Rule::new(&graph, |_| Range::ANY), graph.args(graph.outputs[0].value));
        assert_eq!(
            [rule.may_distribute(args[0], args[1]), rule.may_interpolate(args[0], args[1])],
            [expected; 2]
        );
    }
}

#[test]
fn a_pole_stays_steep_when_it_crosses_between_the_stages() {
    let range = rule_of("%p = rcp %x / %r = mul %p %y", |rule, last| rule.range_across(last));
    let graph = parse("%r = varying.0.0.flat\ncolor.0.0 = %r").unwrap();
    assert!(!Rule::new(&graph, |_| range).may_multiply_out(graph.outputs[0].value));
}
