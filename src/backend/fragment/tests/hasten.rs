//! Rewrites that trade slots for a shorter chain.

use super::machine::Kind;
use super::*;

fn compiled(text: &str) -> Compiled {
    compiled_alone(&placed(graph_of(text)))
}

#[test]
fn a_factor_goes_to_the_operands_that_are_ready_first() {
    let texel = "%x = varying.0.0 / %y = varying.0.1 / %s = sample.0 %x %y / ".to_owned()
        + &lanes("%t# = texel.# %s");
    let late =
        "%d = dot %t0 %t0 %t1 %t1 / %late = sqrt %d / %p = mul %late %t2 / %a = mul %p %t0 / %b = mul %p %t1";
    let colors = "color.0.0 = %a / color.0.1 = %b / color.0.2 = %b / color.0.3 = %a";
    assert_eq!(cost_of(&compiled(&format!("{texel} {late} / {colors}")).program).clocks, 2);
}

/// Whether the chain to the colour `%r` can be shortened. `%s` and `%t` are within 0..1, and `%u` and `%w` any numbers.
/// The maxima `%small` and `%large` of those come a packet later.
fn can_shorten(lines: &str) -> bool {
    let inputs = lanes("%x# = varying.0.#") + "%s = sat %x0 / %t = sat %x1 / %u = abs %x2 / %w = abs %x3";
    let text = format!("{inputs} / %small = max %s %t / %large = max %u %w / {lines} / color.0.0 = %r");
    let placed = placed(graph_of(&text));
    in_context(|context| {
        let Legal { graph, facts, .. } = Legal::new(Cow::Borrowed(&placed.graph), &placed.varyings, context);
        let machine = select::select(&graph, &facts, context.options, Style::Fast).unwrap();
        select::Hastener::new(&Problem::new(machine, 0), 1, 8).next_machine().is_some()
    })
}

#[test]
fn a_chain_is_shortened_only_as_the_rule_allows() {
    let tested = "%k = 0.3 / %r = lt %k %o";
    let tested_twice = "%k = 0.0 / %r = lt %k %p / %g = le %k %p / color.0.1 = %g";
    for (lines, expected) in [
        ("%p = mul %small %s / %r = mul %p %t", true),
        ("%p = precise mul %small %s / %r = mul %p %t", false),
        (&format!("%p = mul %small %s / %o = mul %p %t / {tested}"), false),
        ("%p = mul %large %s / %r = mul %p %w", true),
        ("%p = mul %large %u / %r = mul %p %w", false),
        ("%p = dot %small %s %t %t / %r = dot %p %u %s %t", true),
        ("%n = neg %u / %p = add %large %n / %r = dot %p %w %s %t", false),
        (
            "%q = rcp %x2 / %p = dot %small %s %t %t / %r = dot %p %q %s %t / %g = dot %p %t %s %s / color.0.1 = %g",
            false,
        ),
        (&format!("%p = dot %large %s %large %t / {tested_twice}"), true),
        (&format!("%p = dot %large %s %t %u %x2 %x3 / {tested_twice}"), false),
        ("%c = lt %s %t / %p = select %c %u %w / %r = dot %p %t %s %s", true),
        ("%c = lt %s %t / %p = select %c %u %w / %o = dot %p %t %s %s / %r = fract %o", false),
    ] {
        assert_eq!(can_shorten(lines), expected, "{lines}");
    }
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
