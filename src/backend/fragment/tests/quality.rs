//! The clocks of the programs that applications draw most with.

use super::*;
use crate::backend::fragment::machine::Source;
use crate::ir::tests::shader;
use crate::model::interface::Interfaces;
use crate::model::options::Options;
use crate::model::program::Program;
use crate::model::source::SourceMap;

const OVER: &str = "GL_FUNC_ADD,GL_ONE,GL_ONE_MINUS_SRC_ALPHA";
const FETCH: &str = "%x = input.0.0 / %y = input.0.1 / %s = sample.0 %x %y";

/// A fragment shader linked to one that passes two vectors on, with the dumps of the link.
fn linked(fragment: &str, blend: Option<&str>) -> (Program, Trace) {
    let copies = "%p# = input.0.# / position.# = %p# / output.0.# = %p# / %c# = input.1.# / output.1.# = %c#";
    let (vertex, fragment) =
        (shader(Stage::Vertex, graph_of(&lanes(copies))), shader(Stage::Fragment, graph_of(fragment)));
    let interfaces = Interfaces { vertex: vertex.interface.clone(), fragment: fragment.interface.clone() };
    let options =
        Options { blend: blend.map(|blend| blend.parse().unwrap()), verify: true, ..Options::default() };
    let (sources, mut trace) =
        (SourceMap::default(), Trace { print_after: vec!["motion".into()], ..Trace::default() });
    let (vertex, fragment) = (Some(&vertex), Some(&fragment));
    let program = crate::driver::generate::generate(
        vertex,
        fragment,
        interfaces,
        &sources,
        &options,
        &mut trace,
        &mut vec![],
    );
    (program.unwrap(), trace)
}

fn clocks(fragment: &str, blend: Option<&str>) -> u32 {
    cost_of(&linked(fragment, blend).0.fragment.unwrap()).clocks
}

#[test]
fn a_blended_uniform_colour_takes_one_clock() {
    let tinted = lanes("%u# = uniform.fragment.0.# / %o# = mul %u# %k / output.0.# = %o#");
    assert_eq!(clocks(&format!("%k = uniform.fragment.0.4 / {tinted}"), Some(OVER)), 1);
}

#[test]
fn a_blended_texture_takes_one_clock_and_two_when_tinted() {
    assert_eq!(clocks(&format!("{FETCH} / {}", lanes("%t# = texel.# %s / output.0.# = %t#")), Some(OVER)), 1);
    let tinted = lanes("%t# = texel.# %s / %c# = input.1.# / %o# = mul %t# %c# / output.0.# = %o#");
    assert_eq!(clocks(&format!("{FETCH} / {tinted}"), Some(OVER)), 2);
}

#[test]
fn scaled_and_fixed_coordinates_cost_no_round() {
    let fetch =
        "%x = input.0.0 / %k = uniform.fragment.0.0 / %u = mul %x %k / %v = 0.5 / %s = sample.0 %u %v";
    assert_eq!(clocks(&format!("{fetch} / {}", lanes("%t# = texel.# %s / output.0.# = %t#")), None), 1);
}

#[test]
fn the_lanes_of_a_vector_share_a_guarded_division() {
    let guard = "%a = texel.3 %s / %z = 0.0 / %c = lt %z %a / %r = rcp %a";
    let divided = lanes("%t# = texel.# %s / %q# = mul %t# %r / %o# = select %c %q# %t# / output.0.# = %o#");
    assert_eq!(clocks(&format!("{FETCH} / {guard} / {divided}"), None), 3);
}

#[test]
fn an_index_that_moves_to_the_vertex_stage_is_clamped() {
    let table = lanes("%u# = uniform.fragment.0.#");
    let pick = "%k = uniform.fragment.0.4 / %i = floor %k / %o = pick %i %u0 %u1 %u2 %u3 / output.0.0 = %o";
    let (_, trace) = linked(&format!("{table} {pick}"), None);
    let vertex = graph_of(&trace.dumps.iter().rfind(|dump| dump.stage == Stage::Vertex).unwrap().text);
    let pick = vertex.values().find(|&value| vertex[value].op == Op::Pick).unwrap();
    let (above, last) = vertex.operands_of(Op::Min, vertex.args(pick)[0]).unwrap();
    let (_, first) = vertex.operands_of(Op::Max, above).unwrap();
    assert_eq!([first, last].map(|bound| vertex.as_const(bound)), [Some(0.0), Some(3.0)]);
}

#[test]
fn a_derivative_reads_all_four_pixels_of_its_quad() {
    let text = "%x = varying.0.0 / %p = mul %x %x / %d = ddx %p / color.0.0 = %d";
    let machine = compiled_alone(&placed(graph_of(text))).machine;
    let operands = machine.insts.iter().filter_map(|inst| inst.alu()).flat_map(|alu| alu.operands());
    let corner = |source| if let Source::Quad { corner, .. } = source { 1 << corner } else { 0 };
    assert_eq!(operands.fold(0, |corners, operand| corners | corner(operand.source)), 0b1111);
}

fn slots(text: &str) -> usize {
    compiled_alone(&placed(graph_of(text))).machine.insts.iter().filter(|inst| inst.alu().is_some()).count()
}

#[test]
fn three_booleans_join_in_one_slot() {
    let tests = lanes("%x# = varying.0.# / %y# = varying.1.# / %e# = eq %x# %y#");
    let of_two = slots(&format!("{tests} %a = and %e0 %e1 / discard = %a"));
    assert_eq!(slots(&format!("{tests} %a = and %e0 %e1 / %b = and %a %e2 / discard = %b")), of_two + 1);
    assert_eq!(
        slots(&format!("{tests} %a = and %e0 %e1 / %n = not %e2 / %b = and %a %n / discard = %b")),
        of_two + 1
    );
}

#[test]
fn a_comparison_and_its_opposite_share_a_slot() {
    let text = |second: &str| {
        let inputs = lanes("%x# = varying.0.#");
        format!(
            "{inputs} %a = lt %x0 %x1 / %b = {second} / %s = select %a %x2 %x3 / %t = select %b %s %x0 / color.0.0 = %t"
        )
    };
    assert_eq!(slots(&text("le %x1 %x0")) + 1, slots(&text("le %x2 %x0")));
}

#[test]
fn a_floor_and_a_fraction_take_one_special_function() {
    let text = "%x = varying.0.0 / %i = floor %x / %f = fract %x / %r = dot %i %i %f %f / color.0.0 = %r";
    let machine = compiled_alone(&placed(graph_of(text))).machine;
    assert_eq!(
        machine.insts.iter().filter(|inst| matches!(inst.kind, machine::Kind::Function(..))).count(),
        1
    );
}

#[test]
fn the_brightness_of_a_blur_fetches_each_texel_once() {
    let mut text = "%x = input.0.0 / %y = input.0.1 / %k = 0.03 / ".to_owned() + &lanes("%sum0_# = 0.0");
    for tap in 1..=12 {
        text +=
            &format!("%d{tap} = 0.{tap:02} / %x{tap} = add %x %d{tap} / %s{tap} = sample.0 %x{tap} %y / ");
        let earlier = tap - 1;
        text += &lanes(&format!("%t{tap}_# = texel.# %s{tap} / %sum{tap}_# = add %sum{earlier}_# %t{tap}_#"));
    }
    text += "%two = add %sum12_0 %sum12_1 / %all = add %two %sum12_2 / %r = mul %all %k / output.0.0 = %r";
    let clocks = clocks(&text, None);
    assert!(clocks <= 14, "{clocks}");
}

#[test]
fn tests_beside_a_guarded_root_are_joined_without_turning_them_round() {
    let tests = lanes("%x# = varying.0.# / %r# = sqrt %x# / %c# = lt %k %r#");
    let text = |op| {
        format!("%k = 0.3 / {tests} %a = {op} %c0 %c1 / %b = {op} %a %c2 / %c = {op} %b %c3 / color.0.0 = %c")
    };
    // The last test for 0 keeps its slot from writing two channels.
    assert_eq!(slots(&text("or")), slots(&text("and")) + 1);
}
