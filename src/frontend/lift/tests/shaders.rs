//! Tests on the shaders in testdata/lift, which have full debug information.

use super::{Unroll, count, lifted, lifted_with, live_refusals, run};
use crate::frontend::read::Module;
use crate::ir::{Op, Shader, Sink};
use crate::model::diagnostic::Code;
use crate::model::dice::Dice;
use crate::model::interface::{Binding, Stage};
use crate::model::options::{Options, SpecValue, Specialization};
use crate::model::source::{Origin, SourceMap};

const CONTROL: &[u8] = include_bytes!("../../../../testdata/lift/terrain.tesc.spv");
const EVALUATION: &[u8] = include_bytes!("../../../../testdata/lift/terrain.tese.spv");
const LOOPS: &[u8] = include_bytes!("../../../../testdata/lift/loops.frag.spv");
const INDEXING: &[u8] = include_bytes!("../../../../testdata/lift/indexing.frag.spv");
const REFUSED: &[u8] = include_bytes!("../../../../testdata/lift/refused.frag.spv");
const PRECISE: &[u8] = include_bytes!("../../../../testdata/lift/precise.vert.spv");
pub(super) const MODULES: [&[u8]; 6] = [CONTROL, EVALUATION, LOOPS, INDEXING, REFUSED, PRECISE];

fn origin_of(shader: &Shader, op: Op) -> Origin {
    shader.graph.values().map(|value| shader.graph[value]).find(|node| node.op == op).unwrap().origin
}

/// The function and line of an origin, and of each call around it.
fn places(sources: &SourceMap, origin: Origin) -> Vec<(&str, u32)> {
    sources
        .chain(origin)
        .map(|site| (&*sources.functions[site.function.unwrap() as usize].name, site.line))
        .collect()
}

#[test]
fn a_tessellation_control_shader_keeps_its_lines_loop_and_barrier() {
    let (shader, sources) = lifted(CONTROL);
    assert_eq!(shader.stage, Stage::TessellationControl);
    assert_eq!(places(&sources, origin_of(&shader, Op::Exp2)), [("level", 16), ("main", 27)]);
    let label = sources.site(origin_of(&shader, Op::Sqrt)).unwrap().variable.unwrap();
    assert_eq!(sources.variables[label as usize], "away");
    assert!(sources.files[0].text.as_ref().unwrap().contains("barrier();"));
    assert_eq!(count(&shader, |op| op == Op::Repeat), 1);
    let barrier =
        live_refusals(&shader).into_iter().find(|refusal| refusal.message.contains("barrier")).unwrap();
    assert_eq!(places(&sources, barrier.origin), [("main", 25)]);
    let outputs: Vec<_> = shader
        .interface
        .outputs
        .iter()
        .map(|it| (&*it.name, it.location, it.patch, it.shape.vectors()))
        .collect();
    assert_eq!(outputs, [("ground", 0, false, 1), ("closeness", 1, true, 1)]);
}

#[test]
fn a_tessellation_evaluation_shader_unrolls_past_an_early_return() {
    let (shader, sources) = lifted(EVALUATION);
    assert_eq!((count(&shader, |op| op == Op::Sin), count(&shader, |op| op == Op::Loop)), (3, 0));
    assert_eq!(places(&sources, origin_of(&shader, Op::Sin)), [("waves", 17), ("main", 24)]);
    assert!(shader.loops.may_keep_more() && shader.interface.inputs.iter().any(|input| input.patch));
    let (kept, _) = lifted_with(EVALUATION, &Options::default(), Unroll::Never).unwrap();
    assert_eq!((count(&kept, |op| op == Op::Sin), count(&kept, |op| op == Op::Loop)), (1, 1));
}

#[test]
fn fragment_loops_end_at_a_constant_a_clamp_or_an_array() {
    let (shader, _) = lifted(LOOPS);
    assert!(live_refusals(&shader).is_empty());
    assert_eq!(shader.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), [Code::AssumedBound]);
    assert!(shader.warnings[0].message.contains("at most 4 trips"));
    assert_eq!(run(&shader, &[1.5, 2.0, 3.0, 0.0]).unwrap(), [3.0, 20.0, 3.0, 1.0]);
    assert_eq!(run(&shader, &[1.0, 7.0, 4.0, 0.0]).unwrap(), [2.0, 30.0, 6.0, 0.0]);
    assert_eq!(run(&shader, &[1.0, 7.0, 4.0, 10.0]), None);
}

#[test]
fn a_discard_adds_nothing_to_later_predicates() {
    let (shader, _) = lifted(LOOPS);
    let graph = &shader.graph;
    let discard = graph.outputs.iter().find(|output| output.sink == Sink::Discard).unwrap().value;
    let (first, second) = graph.operands_of(Op::Or, discard).unwrap();
    assert_eq!([graph[first].op, graph[second].op], [Op::Lt; 2]);
}

#[test]
fn a_specialization_sets_a_trip_count() {
    let with = |stage, constant: &str, text: &str| {
        let specializations = vec![Specialization::new(stage, constant, SpecValue::Text(text.into()))];
        let (shader, _) =
            lifted_with(LOOPS, &Options { specializations, ..Options::default() }, Unroll::Eager)
                .map_err(|error| error.code)?;
        Ok(run(&shader, &[1.0, 0.0, 0.0, 0.0]).unwrap()[0])
    };
    assert_eq!(with(None, "7", "5"), Ok(5.0));
    assert_eq!(with(Some(Stage::Fragment), "taps", "3"), Ok(3.0));
    assert_eq!(with(Some(Stage::Vertex), "taps", "3"), Ok(2.0));
    assert_eq!(with(None, "taps", "1.5"), Err(Code::BadOption));
}

#[test]
fn run_time_indices_reach_uniforms_locals_and_images() {
    let (shader, _) = lifted(INDEXING);
    assert_eq!(count(&shader, |op| op == Op::Pick), 3);
    assert_eq!(run(&shader, &[2.0, 3.0, 2.0, 0.0]).unwrap(), [27.0, 50.0, 1.0, 2.0]);
    assert_eq!(run(&shader, &[0.0, 4.0, 1.0, 0.0]).unwrap(), [9.0, 2.0, 1.0, 1.0]);
    let last = &shader.interface.samplers[2];
    assert_eq!((&*last.name, last.image.element, last.sampler.unwrap().binding), ("sheets[2]", 2, 4));
}

#[test]
fn a_huge_array_of_structs_lists_what_is_used_with_its_layout() {
    let uniforms = lifted(INDEXING).0.interface.uniforms;
    assert!(uniforms.len() < 8);
    let layout = |name: &str| match &uniforms.iter().find(|uniform| uniform.name == name).unwrap().binding {
        Binding::Block { descriptor, layout } if (descriptor.set, descriptor.binding) == (1, 2) => {
            (layout.offset, layout.array_strides.to_vec(), layout.row_major)
        }
        other => panic!("{other:?}"),
    };
    assert_eq!(layout("scene.turn"), (0, vec![32], true));
    assert_eq!(layout("scene.lamps[700].reach"), (96 + 700 * 48 + 16, vec![16], false));
    assert_eq!(layout("scene.grid"), (96 + 1000 * 48, vec![80, 16], false));
}

#[test]
fn only_live_uses_are_refused_each_at_its_line() {
    let (shader, sources) = lifted(REFUSED);
    let mut refusals = live_refusals(&shader);
    refusals.sort_by_key(|refusal| sources.site(refusal.origin).unwrap().line);
    let expected =
        [(11, "multisample"), (12, "trip count"), (13, "`counters`"), (14, "bits"), (15, "gl_FragDepth")];
    assert_eq!(refusals.len(), expected.len(), "{refusals:#?}");
    for (refusal, (line, word)) in refusals.into_iter().zip(expected) {
        assert_eq!(sources.site(refusal.origin).unwrap().line, line);
        assert!(refusal.message.contains(word) && refusal.help.is_some(), "{refusal:?}");
    }
}

#[test]
fn invariant_and_precise_mark_their_own_expressions() {
    let graph = lifted(PRECISE).0.graph;
    let is_precise = |op| graph.values().any(|value| graph[value].op == op && graph[value].precise);
    assert_eq!([Op::Sin, Op::Add, Op::Cos].map(is_precise), [false, true, true]);
}

#[test]
fn scrambled_debug_information_leaves_the_graph_alone() {
    let shape = |bytes: &[u8]| {
        let graph = lifted(bytes).0.graph;
        // Refusals are numbered by line, so their numbers may differ.
        let op = |value| if let Op::Opaque(_) = graph[value].op { Op::Opaque(0) } else { graph[value].op };
        graph.values().map(|value| (op(value), graph.args(value).to_vec())).collect::<Vec<_>>()
    };
    let mut random = Dice::of(5);
    for original in MODULES {
        let (module, expected) = (Module::parse(original).unwrap(), shape(original));
        for _ in 0..8 {
            let mut words = original.as_chunks::<4>().0.to_vec();
            for instruction in module.instructions().filter(|&it| module.debug_op(it).is_some()) {
                let index = 4 + random.below(instruction.len() - 4);
                let word = random.below(if index == 4 { 110 } else { module.slot_count() }) as u32;
                words[instruction.offset as usize + index] = word.to_le_bytes();
            }
            assert_eq!(shape(words.as_flattened()), expected);
        }
    }
}
