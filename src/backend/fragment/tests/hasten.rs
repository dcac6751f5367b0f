//! Rewrites that trade slots for a shorter chain. Each program is verified against its source.

use super::quality::{FETCH, clocks};
use super::*;

/// A texel's length, which is ready a round later than anything else.
fn late() -> String {
    format!("{FETCH} / %r = texel.0 %s / %g = texel.1 %s / %d = dot %r %r %g %g / %late = sqrt %d")
}

/// Three channels that are `%p` times a channel of the texel.
const SCALED: &str = "%b = texel.2 %s / %o0 = mul %p %r / %o1 = mul %p %g / output.0.0 = %o0 / output.0.1 = %o1";

#[test]
fn a_factor_goes_to_the_operands_that_are_ready_first() {
    let product = |marks: &str| format!("{} / %k = 0.7 / %p = mul %late %k{marks} / {SCALED}", late());
    assert_eq!(clocks(&product(""), None), 2);
    // What a fraction is taken of stays as it is written.
    assert_eq!(clocks(&product(" / %f = floor %p / output.0.2 = %f"), None), 3);
}

#[test]
fn a_difference_is_not_multiplied_out_to_save_a_clock() {
    let text = format!("{} / %u = uniform.fragment.0.0 / %n = neg %u / %p = add %late %n / {SCALED}", late());
    assert_eq!(clocks(&text, None), 3);
}

#[test]
fn a_minimum_receives_a_product_in_its_own_packet() {
    let inputs = lanes("%x# = varying.0.#");
    let text = format!("{inputs} %a = mul %x0 %x1 / %b = mul %x2 %x3 / %m = min %a %b / color.0.0 = %m");
    let compiled = compiled_alone(&placed(graph_of(&text)));
    assert_eq!(cost_of(&compiled.program).clocks, 1);
    in_context(|it| crate::verify::fragment(&compiled.machine, &compiled.program, it.interfaces)).unwrap();
}

#[test]
fn a_high_power_becomes_products_where_rounds_are_dear() {
    let text = |base: &str| {
        // Four stores take four rows.
        let stores = lanes("color.#.0 = %p");
        format!(
            "{} %d = dot %x0 %x1 %x2 %x3 / %b = sat {base} / %l = log2 %b / %k = 64.0 / %e = mul %l %k / %p = exp2 %e / {stores}",
            lanes("%x# = varying.0.# / %y# = varying.1.# / %z# = varying.2.# / %m# = min %y# %z# / color.#.1 = %m#")
        )
    };
    let functions = |base| {
        let machine = compiled_alone(&placed(graph_of(&text(base)))).machine;
        machine.insts.iter().filter(|inst| matches!(inst.kind, machine::Kind::Function(..))).count()
    };
    assert_eq!(functions("%d"), 0);
    // The products would err more than the logarithm of a number that nothing has rounded.
    assert_eq!(functions("%x0"), 3);
}

#[test]
fn sums_of_the_same_texels_take_each_once() {
    let tap = |index: usize| {
        let (x, y) = (index % 3, index / 3);
        format!("%x{index} = varying.0.{x} / %y{index} = varying.1.{y} / %s{index} = sample.0 %x{index} %y{index} / %t{index} = texel.0 %s{index} / %n{index} = neg %t{index} / ")
    };
    let sum = |name: &str, terms: [&str; 6]| {
        let add = |at: usize| format!("%{name}{at} = add %{} %{} / ", if at == 1 { terms[0].into() } else { format!("{name}{}", at - 1) }, terms[at]);
        (1..6).map(add).collect::<String>()
    };
    let taps: String = [0, 1, 2, 3, 5, 6, 7, 8].map(tap).concat();
    let sums = sum("h", ["n0", "n1", "n2", "t6", "t7", "t8"]) + &sum("v", ["n6", "n3", "n0", "t8", "t5", "t2"]);
    let text = format!("{taps}{sums} %d = dot %h5 %h5 %v5 %v5 / %l = sqrt %d / color.0.0 = %l");
    assert!(cost_of(&compiled_alone(&placed(graph_of(&text))).program).clocks <= 10);
}
