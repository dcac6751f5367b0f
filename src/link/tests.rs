//! The interface checks, on shaders that glslang would not let through.

use super::check::{Checked, check};
use crate::ir::{Graph, Op, Shader, Sink};
use crate::model::diagnostic::{Code, Severity};
use crate::model::interface::*;
use crate::model::resource::ResourceKind;
use crate::model::source::Origin;

fn floats(components: u8, dimensions: &[u32]) -> Shape {
    Shape { scalar: Scalar::F32, components, columns: 1, dimensions: dimensions.into() }
}

fn variable(name: &str, location: u32, component: u8, shape: Shape) -> Variable {
    let (flat, patch, vertex_index) = (false, false, false);
    Variable {
        name: name.into(),
        shape,
        location,
        component,
        flat,
        patch,
        vertex_index,
        origin: Origin::NONE,
    }
}

fn loose(name: &str, location: Option<u32>, shape: Shape) -> Uniform {
    Uniform { name: name.into(), shape, binding: Binding::Loose { location }, origin: Origin::NONE }
}

fn scalars(shape: &Shape) -> std::ops::Range<u32> {
    0..shape.elements() * shape.element_size()
}

/// A shader that reads all its inputs and uniforms, and gives each scalar of its outputs a value of its own.
fn shader(stage: Stage, inputs: Vec<Variable>, outputs: Vec<Variable>, uniforms: Vec<Uniform>) -> Shader {
    let mut graph = Graph::default();
    let mut leaves = vec![Op::FrontFacing];
    for (variable, input) in (0..).zip(&inputs) {
        leaves.extend(scalars(&input.shape).map(|index| Op::Input { variable, index }));
    }
    for (uniform, declared) in (0..).zip(&uniforms) {
        leaves.extend(
            scalars(&declared.shape).map(|index| Op::Uniform(UniformScalar { stage, uniform, index })),
        );
    }
    let leaves: Vec<_> = leaves.into_iter().map(|leaf| graph.add(leaf, &[], Origin::NONE)).collect();
    let mut value =
        leaves.into_iter().reduce(|sum, leaf| graph.binary(Op::Add, sum, leaf, Origin::NONE)).unwrap();
    graph.output(Sink::Effect, value, Origin::NONE);
    for (variable, output) in (0..).zip(&outputs) {
        for index in scalars(&output.shape) {
            value = graph.unary(Op::Sin, value, Origin::NONE);
            graph.output(Sink::Output { variable, index }, value, Origin::NONE);
        }
    }
    let interface = Interface { inputs, outputs, uniforms, ..Interface::default() };
    Shader {
        stage,
        entry: "main".into(),
        graph,
        interface,
        refusals: vec![],
        warnings: vec![],
        loops: Default::default(),
    }
}

fn varyings(outputs: Vec<Variable>, inputs: Vec<Variable>) -> Checked {
    check(&[
        &shader(Stage::Fragment, inputs, vec![], vec![]),
        &shader(Stage::Vertex, vec![], outputs, vec![]),
    ])
}

fn uniforms(vertex: Vec<Uniform>, fragment: Vec<Uniform>) -> Checked {
    check(&[
        &shader(Stage::Vertex, vec![], vec![], vertex),
        &shader(Stage::Fragment, vec![], vec![], fragment),
    ])
}

fn messages(checked: &Checked) -> Vec<&str> {
    checked.diagnostics.iter().map(|diagnostic| &*diagnostic.message).collect()
}

#[test]
fn components_share_a_location_only_if_they_are_disjoint() {
    let outputs = vec![
        variable("normal", 0, 0, floats(3, &[4])),
        variable("alpha", 1, 3, floats(1, &[])),
        variable("uv", 3, 2, floats(2, &[])),
        variable("next", 4, 0, floats(4, &[])),
    ];
    let checked = varyings(outputs, vec![]);
    assert_eq!(
        messages(&checked),
        ["the vertex outputs `normal` and `uv` overlap at location 3, component 2"]
    );
}

#[test]
fn an_input_needs_an_output_under_every_scalar_that_is_read() {
    let halves = || vec![variable("a", 2, 0, floats(2, &[])), variable("b", 2, 2, floats(2, &[]))];
    assert_eq!(varyings(halves(), vec![variable("both", 2, 0, floats(4, &[]))]).diagnostics, []);
    let codes = |input| {
        varyings(halves(), vec![input]).diagnostics.iter().map(|found| found.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(variable("a", 2, 0, floats(2, &[2]))), [Code::Mismatch]);
    assert_eq!(codes(variable("a", 3, 0, floats(2, &[]))), [Code::Unmatched]);
    assert_eq!(codes(variable("a", 2, 2, floats(2, &[]))), [Code::DoubtfulInterface]);
}

#[test]
fn patch_variables_match_only_each_other() {
    let plain = variable("edge", 0, 0, floats(4, &[]));
    let patch = Variable { patch: true, ..plain.clone() };
    let control = shader(Stage::TessellationControl, vec![], vec![patch.clone()], vec![]);
    let evaluation = |input| shader(Stage::TessellationEvaluation, vec![input], vec![], vec![]);
    assert_eq!(check(&[&control, &evaluation(patch.clone())]).diagnostics, []);
    assert_eq!(check(&[&control, &evaluation(plain)]).diagnostics[0].code, Code::Unmatched);
    assert_eq!(
        messages(&varyings(vec![patch], vec![])),
        ["the vertex output `edge` has the qualifier `patch`"]
    );
}

#[test]
fn only_varyings_that_are_read_count() {
    let bands =
        |count| vec![variable("bands", 0, 0, floats(4, &[count])), variable("fog", 40, 0, floats(1, &[]))];
    assert_eq!(varyings(bands(30), bands(14)).diagnostics, []);
    let checked = varyings(bands(30), bands(15));
    let expected = "the vertex stage needs 61 varying components, but the limit is 60; `bands` takes 60";
    assert_eq!(messages(&checked), [expected]);
    assert_eq!(checked.diagnostics[0].notes[0], "the largest users: `bands` (60), `fog` (1)");
}

#[test]
fn each_column_of_an_attribute_takes_a_slot() {
    let matrices = |count| variable("", 0, 0, Shape { columns: 4, ..floats(2, &[count]) });
    let errors = |count| check(&[&shader(Stage::Vertex, vec![matrices(count)], vec![], vec![])]);
    assert_eq!(errors(4).diagnostics, []);
    assert!(
        messages(&errors(5))[0].ends_with("20 attribute slots, but the limit is 16; <location 0> takes 20")
    );
}

#[test]
fn uniforms_match_by_name_and_fill_the_holes() {
    let checked = uniforms(
        vec![
            loose("gain", Some(0), floats(4, &[])),
            loose("bias", Some(3), floats(4, &[])),
            loose("trio", None, floats(1, &[3])),
        ],
        vec![
            loose("bias", Some(0), floats(4, &[])),
            loose("tint", Some(3), floats(2, &[])),
            loose("pair", None, floats(1, &[2])),
        ],
    );
    assert_eq!(checked.diagnostics, []);
    let rows = checked.resources.iter().filter(|row| row.kind == ResourceKind::Uniform);
    let rows: Vec<_> = rows.map(|row| (&*row.name, row.location.unwrap(), row.users.len())).collect();
    assert_eq!(rows, [("gain", 0, 1), ("bias", 3, 2), ("trio", 4, 1), ("tint", 1, 1), ("pair", 7, 1)]);
}

#[test]
fn faults_of_uniforms_are_all_reported() {
    let checked = uniforms(
        vec![loose("fog", Some(0), floats(4, &[]))],
        vec![
            loose("fog", Some(0), floats(2, &[])),
            loose("lamps", Some(4), floats(4, &[3])),
            loose("sky", Some(6), floats(4, &[])),
        ],
    );
    let expected = [
        "the uniforms `lamps` and `sky` overlap at location 6",
        "the uniform `fog` has the type vec2 in the fragment stage, but vec4 in the vertex stage",
    ];
    assert_eq!(messages(&checked), expected);
    assert!(checked.diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Error));
}
