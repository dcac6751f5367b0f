//! What breaks a rule gets one message, at the right place.

use super::*;

const HEAD: &str = "precision mediump float; uniform vec4 u; uniform sampler2D s; struct S { float a; };";

#[test]
fn statements_that_break_a_rule_are_refused() {
    for (body, part) in [
        ("float x = 1;", "`x` is `float`, but its initializer is `int`"),
        ("u * 2;", "`*` cannot be applied to `vec4` and `int`"),
        ("mat2(1) * u;", "`mat2` and `vec4`"),
        ("u < u;", "`<` cannot be applied"),
        ("1 % 2;", "GLSL ES 1.00 has no operator `%`"),
        ("-true;", "`-` cannot be applied to `bool`"),
        ("u.x = 1.0;", "cannot write to the uniform `u`"),
        ("gl_FragCoord.x++;", "cannot write to the input"),
        ("vec2 v; v.xx = v;", "repeats a component"),
        ("const int n = 1; n = 2;", "cannot write to a constant"),
        ("u.xg;", "no swizzle"),
        ("u.xy.z;", "too short"),
        ("u[4];", "the index 4 is outside `vec4`"),
        ("u[1.0];", "must be an integer"),
        ("S(1.0).b;", "`S` has no member `b`"),
        ("S(1);", "argument 1 of `S` must be `float`"),
        ("vec3(u.xy);", "needs 3 components, and gets 2"),
        ("vec2(u.xy, 1.0);", "has all its components"),
        ("s == s;", "cannot compare"),
        ("float a[2], b[2]; a = b;", "cannot assign `float[2]`"),
        ("float a[0];", "above 0"),
        ("int n = 2; float a[n];", "constant integer expression"),
        ("const float c = u.x;", "not a constant expression"),
        ("if (1) ;", "must be a `bool`"),
        ("true ? 1 : 1.0;", "two sides"),
        ("float x; int x;", "already declared"),
        ("for (int i = 0; i < 2; i++) { int i; }", "already declared"),
        ("{ float x; } x; x;", "the variable `x` is not declared"),
        ("float sin; sin(1.0);", "not a function here"),
        ("texture2D(s, u.x);", "there is no `texture2D(sampler2D, float)`"),
        ("texture2DLod(s, u.xy, 0.0);", "has no function `texture2DLod`"),
        ("texture2DLodEXT(s, u.xy, 0.0);", "error: `texture2DLodEXT` belongs to the extension"),
        ("max(u.x, 0);", "there is no `max(float, int)`"),
        ("break;", "must be in a loop"),
        ("return 1.0;", "cannot return a value"),
        ("uniform float x;", "cannot qualify a local variable"),
        ("lowp const float x = 1.0;", "cannot follow"),
        ("lowp bool b;", "cannot qualify `bool`"),
        ("float half;", "reserved word"),
        ("float gl_Mine;", "reserved"),
        ("int n = 09;", "not a number"),
        ("gl_FragColor = u; gl_FragData[0] = u;", "not both"),
        ("gl_Position;", "not declared"),
        ("main();", "recursive"),
    ] {
        assert_says(Stage::Fragment, &format!("{HEAD} void main() {{ {body} }}"), part);
    }
}

#[test]
fn declarations_that_break_a_rule_are_refused() {
    for (text, part) in [
        ("varying int n;", "floats, vectors or matrices"),
        ("attribute vec2 a[2];", "cannot be an array"),
        ("uniform float x = 1.0;", "cannot have an initializer"),
        ("sampler2D s;", "only uniforms and parameters"),
        ("invariant uniform float x;", "not a varying"),
        ("out vec4 v;", "`attribute` and `varying`"),
        ("uniform samplerExternalOES s;", "the type `samplerExternalOES` is not declared"),
        ("void f() {} void f() {}", "defined twice"),
        ("void f(); int f() { return 1; }", "another result"),
        ("void f(int n); void f(out int n) {}", "other qualifiers"),
        ("float sin(float x) { return x; }", "built in"),
        ("void f() { discard; }", "must be in a fragment shader"),
        ("void g(); void f() { g(); } void g() { f(); }", "recursive"),
        ("struct S { int a; int a; };", "two members"),
        ("#version 300 es\nvoid[2] f() {}", "no arrays of `void`"),
        ("#version 300 es\nout int n;", "must be `flat`"),
        ("#version 300 es\nvarying float x;", "reserved word in GLSL ES 3.00"),
        ("#version 300 es\nlayout(location = 0) out float x;", "does not allow this `layout`"),
        ("#version 300 es\nvoid f() { switch (1) { case 1: case 1: break; } }", "already has this label"),
        ("#version 300 es\nuniform B { float x; }; float x;", "already declared"),
    ] {
        assert_says(Stage::Vertex, &format!("{text}\nvoid main() {{}}"), part);
    }
    assert_says(Stage::Vertex, "void f(); void main() { f(); }", "`f` is called, but never defined");
    assert_says(Stage::Vertex, "", "1:1 error: the shader does not define `void main()`");
}

#[test]
fn common_liberties_are_warnings() {
    assert_says(
        Stage::Fragment,
        "float a, b; void main() { vec2 c; }",
        "warning: a fragment shader has no default",
    );
    for (text, part) in [
        ("float x = 1.0f + 2.0f;", "suffix `f`"),
        ("vec4 x = u;", "not a constant expression"),
        ("void f() { dFdx(u); }", "GL_OES_standard_derivatives"),
        ("void f() { gl_FragData[1] = u; }", "more than one element"),
        ("void f() {};", "empty declaration"),
        ("\n#extension GL_OES_texture_3D : enable\n", "before all code"),
        ("float \\\n x;", "1:92 warning: GLSL ES 1.00 has no line continuation"),
    ] {
        let text = format!("{HEAD} {text} void main() {{}}");
        assert_says(Stage::Fragment, &text, part);
        assert!(translate(Stage::Fragment, &text).is_ok(), "{text}");
    }
}

#[test]
fn several_errors_come_at_once_and_none_follows_from_another() {
    let text = "#define HALF(x) (x / 2)\n\
                void main() {\n\
                \tfloat a = (1.0;\n\
                \t/* é */ float b = HALF(a)\n\
                \tfor (int i = 0; i < ; i++) { a += b; }\n\
                \tVec c = missing(a) + b; c.x = missing;\n\
                }";
    let expected = [
        "3:16 error: expected `)`, found `;`",
        "4:20 error: `/` cannot be applied to `float` and `int`",
        "4:20 error: expected `;` after `)`",
        "5:22 error: expected an expression, found `;`",
        "6:2 error: the type `Vec` is not declared",
        "6:10 error: the function `missing` is not declared",
    ];
    assert_eq!(said(translate(Stage::Vertex, text)), expected);
}

#[test]
fn a_message_quotes_the_line_as_it_was_written() {
    let error = translate(Stage::Vertex, "void main() {\r#line 70 \"b.glsl\"\r  oops;\r}").err().unwrap();
    assert!(error.to_string().starts_with("b.glsl:70:3: error[E0110]"), "{error}");
    assert!(error.to_string().contains("70 |   oops;"), "{error}");
}

#[test]
fn the_stages_of_a_pair_must_agree() {
    for (vertex, fragment, expected) in [
        (
            "varying vec3 v;",
            "varying vec2 v;",
            "error: the varying `v` is `vec2` here, but `vec3` in the vertex shader",
        ),
        ("flat varying vec2 v;", "varying vec2 v;", "error: the varying `v` is `flat` in only one stage"),
        (
            "",
            "varying vec2 v;",
            "warning: the varying `v` is used here, but the vertex shader does not declare it",
        ),
        (
            "uniform vec2 v; void f() { v; }",
            "uniform vec2 v;",
            "warning: the uniform `v` has another precision",
        ),
        (
            "uniform struct S { int a; } v; void f() { v; }",
            "uniform struct S { int b; } v;",
            "error: the uniform `v` has other members",
        ),
    ] {
        let fragment = format!("precision mediump float; {fragment} void main() {{ v; }}");
        let all = said(translate_pair(&format!("{vertex} void main() {{}}"), &fragment));
        assert!(matches!(&all[..], [only] if only.contains(expected)), "{all:?}");
    }
}
