//! Where a value becomes fx10, and where it must not.

use super::*;

/// Whether the weight `%t` of `mix(%a, %b, %t)`, in `%m`, is kept as an fx10.
fn narrows_weight(before: &str, after: &str) -> bool {
    let texels =
        "%x = varying.0.0 / %y = varying.0.1 / %s = sample.0 %x %y / %r = texel.0 %s / %g = texel.1 %s";
    let placed = placed(graph_of(&format!("{texels} / {before} / %m = mix %a %b %t / {after}")));
    let graph = &placed.graph;
    let mix = graph.values().find(|&value| graph[value].op == Op::Mix).unwrap();
    in_context(|context| Facts::new(graph, &context.leaves(&placed.varyings)).is_narrow(graph.args(mix)[2]))
}

const COLORS: &str = "%a = mul %r %r / %b = mul %g %g";

#[test]
fn a_clamped_weight_between_two_colours_is_narrow() {
    assert!(narrows_weight(&format!("{COLORS} / %t = sat %x"), "color.0.0 = %m"));
}

#[test]
fn a_weight_of_unknown_range_is_wide() {
    assert!(!narrows_weight(&format!("{COLORS} / %t = mul %x %r"), "color.0.0 = %m"));
}

#[test]
fn a_weight_is_wide_where_its_rounding_would_be_amplified() {
    assert!(!narrows_weight("%a = mul %r %r / %b = mul %g %y / %t = sat %x", "color.0.0 = %m"));
    let weight = format!("{COLORS} / %t = sat %x");
    assert!(narrows_weight(&weight, "%k = 1.5 / %o = mul %m %k / color.0.0 = %o"));
    assert!(!narrows_weight(&weight, "%k = 2.5 / %o = mul %m %k / color.0.0 = %o"));
}

#[test]
fn a_weight_is_wide_where_it_reaches_a_step_or_a_fetch() {
    let weight = format!("{COLORS} / %t = sat %x");
    assert!(!narrows_weight(&weight, "%c = lt %m %r / discard = %c / color.0.0 = %m"));
    assert!(!narrows_weight(&weight, "%f = sample.0 %m %y / %o = texel.0 %f / color.0.0 = %o"));
}
