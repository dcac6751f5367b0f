//! Rewrites that trade slots for a shorter chain.

use super::machine::Kind;
use super::*;

fn compiled(text: &str) -> Compiled {
    compiled_alone(&placed(graph_of(text)))
}

/// The clocks of channels that are `%p` times a texel. `factor` makes that from `%late`, which takes a round more.
fn scaled_by(factor: &str) -> u32 {
    let texel =
        "%x = varying.0.0 / %y = varying.0.1 / %s = sample.0 %x %y / %r = texel.0 %s / %g = texel.1 %s";
    let late = "%b = texel.2 %s / %d = dot %r %r %g %g / %late = sqrt %d";
    let colors = "%o0 = mul %p %r / %o1 = mul %p %g / color.0.0 = %o0 / color.0.1 = %o1 / color.0.2 = %o1 / color.0.3 = %o0";
    cost_of(&compiled(&format!("{texel} / {late} / {factor} / {colors}")).program).clocks
}

#[test]
fn a_factor_goes_to_the_operands_that_are_ready_first() {
    assert_eq!(scaled_by("%p = mul %late %b"), 2);
}

#[test]
fn a_precise_product_keeps_its_order() {
    assert_eq!(scaled_by("%p = precise mul %late %b"), 3);
}

#[test]
fn a_difference_is_not_multiplied_out_to_save_a_clock() {
    assert_eq!(
        scaled_by("%k = 100.0 / %u = mul %b %k / %v = mul %late %k / %n = neg %u / %p = add %v %n"),
        3
    );
}

#[test]
fn a_minimum_receives_a_product_in_its_own_packet() {
    let inputs = lanes("%x# = varying.0.#");
    let text = format!("{inputs} %a = mul %x0 %x1 / %b = mul %x2 %x3 / %m = min %a %b / color.0.0 = %m");
    assert_eq!(cost_of(&compiled(&text).program).clocks, 1);
}

#[test]
fn a_power_becomes_products_where_rounds_are_dear() {
    let functions = |base: &str| {
        let inputs = lanes("%x# = varying.0.# / %y# = varying.1.# / %z# = varying.2.#");
        let power = "%l = log2 %b / %k = 8.0 / %e = mul %l %k / %p = exp2 %e";
        // Four fetches at once take several rows.
        let colors = lanes("%s# = sample.0 %y# %p / %t# = texel.0 %s# / %m# = min %z# %t# / color.0.# = %m#");
        let text = format!("{inputs} %d = dot %x0 %x1 %x2 %x3 / %b = sat {base} / {power} / {colors}");
        compiled(&text).machine.insts.iter().filter(|inst| matches!(inst.kind, Kind::Function(..))).count()
    };
    assert_eq!(functions("%d"), 0);
    // The products would err more than the logarithm of a number that nothing has rounded.
    assert_eq!(functions("%x0"), 3);
}
