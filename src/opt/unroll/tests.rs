//! The pass alone, on graphs in text. The front end's tests have loops in GLSL.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Unroll, unroll};
use crate::ir::interpret::{Environment, run_vertex};
use crate::ir::range::{Range, ranges};
use crate::ir::{self, Builder, DEFERRED_LANES, Graph, Lowering, Op, Shader, Value};
use crate::model::diagnostic::Diagnostic;
use crate::model::interface::{Stage, TextureKind};
use crate::model::source::SourceMap;
use crate::opt::running::run_results;
use crate::{Compiler, Input, Options, SpecValue, Specialization};

/// A front end that defers nothing.
#[derive(Default)]
struct Plain {
    graph: RefCell<Graph>,
    refusals: RefCell<Vec<Diagnostic>>,
}

impl Lowering for Plain {
    fn builder(&self) -> Box<dyn Builder> {
        Box::new(Plain::default())
    }

    fn needs_constants(&self, _: ir::Deferred) -> bool {
        false
    }
}

impl Builder for Plain {
    fn graph(&self) -> &RefCell<Graph> {
        &self.graph
    }

    fn range(&self, value: Value) -> Range {
        ranges(&self.graph.borrow(), |_| Range::ANY)[value]
    }

    fn copy(&self, from: &Graph, old: Value, args: &[Value]) -> Value {
        self.graph.borrow_mut().add(from[old].op, args, from[old].origin)
    }

    fn lower(&self, _: &Graph, _: Value, _: &[Value]) -> [Value; DEFERRED_LANES] {
        panic!("nothing is deferred")
    }

    fn refuse(&self, diagnostic: Diagnostic) -> Value {
        let (mut graph, origin) = (self.graph.borrow_mut(), diagnostic.origin);
        let (number, serial) = (self.refusals.borrow().len(), graph.boolean(false));
        self.refusals.borrow_mut().push(diagnostic);
        graph.add(Op::Opaque(number as u32), &[serial], origin)
    }

    fn finish(self: Box<Self>) -> (Graph, Vec<Diagnostic>) {
        (self.graph.into_inner(), self.refusals.into_inner())
    }
}

struct Inputs([f32; 2]);

impl Environment for Inputs {
    fn leaf(&self, op: Op, _: usize) -> f32 {
        if let Op::Input { index, .. } = op { self.0[index as usize] } else { 0.0 }
    }

    fn sample(&self, _: u32, _: TextureKind, _: &[f32]) -> [f32; 4] {
        [0.0; 4]
    }
}

fn assert_same_results(a: &Graph, b: &Graph) {
    assert_eq!(ir::verify(b), Ok(()));
    for inputs in (0..40).map(|step| Inputs([0.11 * step as f32 - 0.3, (step % 7) as f32 - 1.0])) {
        let results = |graph: &Graph| {
            let values = run_vertex(graph, &inputs, 0).unwrap();
            graph.outputs.iter().map(|output| values[output.value]).collect::<Vec<_>>()
        };
        assert_eq!(results(a), results(b));
    }
}

fn unrolled(text: &str, stage: Stage, eagerness: Unroll) -> Shader {
    let before = ir::parse(text).unwrap();
    let mut shader = ir::tests::shader(stage, before.clone());
    shader.loops.lowering = Some(Rc::new(Plain::default()));
    unroll(&mut shader, eagerness);
    assert_same_results(&before, &shader.graph);
    shader
}

/// The operations in order, without operands and leaves.
fn operations(graph: &Graph) -> String {
    let text = ir::print(graph, &SourceMap::default());
    let lines = text.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    lines.filter(|words| words.len() > 3).map(|words| words[2]).collect::<Vec<_>>().join(" ")
}

/// `for (i = 0; i < 3; i++) { if (!(TEST)) break; s = sin(s); }`
fn with_break(test: &str) -> String {
    format!(
        "%x = input.0.0\n %n = input.0.1\n %0 = 0.0\n %1 = 1.0\n %3 = 3.0
        %loop = loop\n %i = carried %loop %0\n %s = carried %loop %x
        %counted = lt %i %3\n %test = {test}\n %on = and %counted %test
        %sine = sin %s\n %next = add %i %1\n %exit = exit %1 %on %0 %0
        %end = repeat %loop %exit %i %next %s %sine\n %last = after %end %s\n output.0.0 = %last"
    )
}

#[test]
fn a_variable_holds_its_own_result() {
    let graph = unrolled(&with_break("ne %i %n"), Stage::Fragment, Unroll::Eager).graph;
    assert_eq!(operations(&graph), "ne sin select ne sin and select ne sin and select");
}

#[test]
fn a_test_that_implies_the_earlier_ones_needs_no_flag() {
    let graph = unrolled(&with_break("lt %i %n"), Stage::Fragment, Unroll::Eager).graph;
    assert_eq!(operations(&graph), "lt sin select lt sin select lt sin select");
}

#[test]
fn a_variable_that_decides_the_exit_is_left_alone() {
    let graph = unrolled(&with_break("lt %n %s"), Stage::Fragment, Unroll::Eager).graph;
    assert_eq!(operations(&graph), "lt sin lt sin lt sin select select select");
}

#[test]
fn a_flag_is_no_product_with_a_test_that_may_be_nan() {
    let text =
        with_break("lt %s %n").replace("output.0.0 = %last", "%k = after %end %test\n output.0.0 = %k");
    let graph = unrolled(&text, Stage::Fragment, Unroll::Eager).graph;
    assert_eq!(operations(&graph), "lt sin lt sin precise lt sin precise lt precise");
}

#[test]
fn what_only_the_last_trip_needs_is_done_once() {
    let shading = "%a = cos %s\n %b = mul %a %i\n %c = fract %b\n %d = add %c %s\n %end =";
    let text = with_break("lt %i %n").replace("%end =", shading).replace("after %end %s", "after %end %d");
    let graph = unrolled(&text, Stage::Fragment, Unroll::Eager).graph;
    assert!(
        operations(&graph).ends_with("select cos mul fract add")
            && operations(&graph).matches("cos").count() == 1
    );
}

#[test]
fn a_vertex_loop_is_kept_on_request_without_lifting_it_again() {
    let mut shader = unrolled(&with_break("lt %i %n"), Stage::Vertex, Unroll::Eager);
    let first = shader.graph.clone();
    assert!(shader.loops.may_keep_more() && !operations(&first).contains("repeat"));
    unroll(&mut shader, Unroll::Never);
    assert!(!shader.loops.may_keep_more() && operations(&shader.graph).contains("repeat"));
    assert_same_results(&first, &shader.graph);
}

/// `if (a > n) return a;` for each of `count` values `a`, which follow from each other or all from the input.
fn returns(count: usize, in_turn: bool) -> Graph {
    let mut text = "%a0 = input.0.0\n %n = input.0.1\n".to_owned();
    for k in 1..=count {
        let from = if in_turn { k - 1 } else { 0 };
        text += &format!(
            "%k{k} = {k}.5\n %m{k} = mul %a{from} %k{k}\n %a{k} = sin %m{k}\n %c{k} = lt %n %a{k}\n"
        );
    }
    text += &format!("%r{} = neg %a{count}\n", count + 1);
    text.extend((1..=count).rev().map(|k| format!("%r{k} = select %c{k} %a{k} %r{}\n", k + 1)));
    ir::parse(&(text + "output.0.0 = %r1")).unwrap()
}

#[test]
fn exits_that_build_on_each_other_get_a_running_result() {
    let graph = returns(6, true);
    let turned = run_results(&graph).unwrap();
    assert_same_results(&graph, &turned);
    assert_eq!(
        operations(&turned),
        format!("mul sin lt {}neg select", "mul sin lt not select precise ".repeat(5))
    );
    assert!(run_results(&returns(6, false)).is_none() && run_results(&returns(3, true)).is_none());
}

#[test]
fn breaks_and_returns_compile_without_spills() {
    let module = include_bytes!("../../../testdata/lift/exits.frag.spv");
    for shape in 0..3 {
        let specializations = vec![Specialization::new(None, "shape", SpecValue::Bits(shape))];
        let options = Options { specializations, ..Options::default() };
        let program = Compiler::new().compile(&[Input::new("exits", module)], &options).unwrap().output;
        assert_eq!(program.fragment.unwrap().spill_slots, 0, "shape {shape}");
    }
}
