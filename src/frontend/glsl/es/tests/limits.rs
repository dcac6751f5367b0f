//! Text past a limit is refused, and text within it needs no more stack than a test's thread has.

use super::*;
use crate::frontend::glsl::es::limits::{MESSAGES, NESTING};

fn in_main(body: &str) -> String {
    format!("uniform vec4 u; vec4 f(vec4 v) {{ return v; }} void main() {{ vec4 v; {body} }}")
}

#[test]
fn nesting_has_a_limit() {
    for (open, middle, close) in [
        ("(", "u", ")"),
        ("f(", "u", ")"),
        ("- ", "u", ""),
        ("", "u", ".wzyx"),
        ("v = ", "u", ""),
        ("u.x > 0.0 ? f(u) : ", "u", ""),
        ("{", "u;", "}"),
        ("for (;;) ", "u", ""),
        ("if (true) {", "u;", "}"),
    ] {
        let nested = |depth| in_main(&format!("{}{middle}{};", open.repeat(depth), close.repeat(depth)));
        assert_eq!(said(translate(Stage::Vertex, &nested(NESTING.0 - 4))), [""; 0], "{open}");
        assert_says(Stage::Vertex, &nested(10 * NESTING.0), "limit of 128 levels");
    }
    assert_says(Stage::Vertex, &format!("#if {}", "(".repeat(1000)), "limit of 128 levels");
}

#[test]
fn runs_of_operators_and_of_else_if_have_none() {
    let sum = in_main(&format!("gl_Position = u{};", " + u".repeat(3000)));
    let chain = in_main(&("if (u.x > 0.0) v = u; else ".repeat(500) + "return;"));
    assert!(translate(Stage::Vertex, &sum).is_ok() && translate(Stage::Vertex, &chain).is_ok());
}

#[test]
fn what_grows_from_little_text_has_a_limit() {
    let doubling = |first: &str, step: &str, steps: usize| {
        let step = |n: usize| step.replace('@', &(n + 1).to_string()).replace('$', &n.to_string());
        first.to_owned() + &(0..steps).map(step).collect::<String>()
    };
    assert_says(
        Stage::Vertex,
        &(doubling("#define M0(x) x x x x\n", "#define M@(x) M$(M$(x))\n", 8) + "M8(1)"),
        "tokens",
    );
    assert_says(
        Stage::Vertex,
        &format!("#define F(x) x\n{}1{}", "F(".repeat(99), ")".repeat(99)),
        "macro calls",
    );
    assert_says(
        Stage::Vertex,
        &doubling("struct S0 { mat4 a; };", "struct S@ { S$ a, b; };", 30),
        "scalars in a type",
    );
    assert_says(
        Stage::Vertex,
        &doubling("struct S0 { int a; };", "struct S@ { S$ a; };", 40),
        "nested structs",
    );
    assert_says(Stage::Vertex, "uniform mat4 m[2000000000];", "scalars in a type");
    assert_says(Stage::Vertex, &"a".repeat(2000), "characters in a name");
}

#[test]
fn messages_have_a_limit() {
    assert_eq!(said(translate(Stage::Vertex, &in_main(&"1 + 1.0;".repeat(100)))).len(), MESSAGES);
}
