//! Shaders compute what the specification says.

use super::*;
use crate::formats::draw::Buffer;

/// The value that `body` returns, which must be whole numbers from 0 to 16.
#[track_caller]
fn run(version: &str, declarations: &str, body: &str) -> [u8; 4] {
    let (output, name) = if version == "100" { ("", "gl_FragColor") } else { ("out vec4 color;", "color") };
    let fragment = format!(
        "#version {version}\nprecision highp float; uniform vec4 u; {output}\n{declarations}\n\
         vec4 result() {{ {body} }}\nvoid main() {{ {name} = result() / 16.0; }}"
    );
    sixteenths(&program(QUAD, &fragment), |_| {})
}

#[test]
fn operands_are_evaluated_from_left_to_right_and_only_where_needed() {
    let count = "float n = 0.0; float next() { return n += 1.0; }";
    assert_eq!(run("100", count, "return vec4(next(), next() * 2.0 + next(), n++, n);"), [1, 7, 3, 4]);
    let skipping = "bool a = u.x > 2.0 && next() > 0.0, b = u.x < 2.0 || next() > 0.0;
                    return vec4(a, b, u.y > 1.0 ? next() : next() + next(), n);";
    assert_eq!(run("100", count, skipping), [0, 1, 1, 1]);
    assert_eq!(
        run("100", "", "vec4 v = u; int i = 0; v[i++] += 5.0; v[++i] *= 2.0; return v;"),
        [6, 2, 6, 4]
    );
}

#[test]
fn arguments_are_copied_in_and_out() {
    let functions =
        "void f(inout float a, inout float b, out vec2 c, float d) { a += 1.0; c = vec2(b, d); d = 9.0; }";
    let body = "vec4 v = u; float other = v.x; f(v.x, other, v.wz, v.y); return v;";
    assert_eq!(run("100", functions, body), [2, 2, 2, 1]);
}

#[test]
fn swizzles_compose_on_both_sides() {
    let body = "vec4 v = u; v.wzy.xz = u.xx + u.zy; v.yx[int(u.x)] = 9.0; return v;";
    assert_eq!(run("100", "", body), [9, 3, 3, 4]);
}

#[test]
fn control_flow_takes_the_right_paths() {
    let loops = "vec4 r = vec4(0);
        for (int i = 0; i < 6; i++) { if (i == 1) continue; else if (float(i) > u.w) break; else r.x += 1.0; }
        int k = 0; do r.y += u.y; while (++k < 3);
        while (bool more = k > 1) { k--; r.z += float(more); }
        if (u.x > 0.0) { r.w = 5.0; return r; }
        return vec4(0);";
    assert_eq!(run("100", "", loops), [4, 6, 2, 5]);
    let pick = "float pick(int n) { float r = 0.0;
        switch (n) { case 1: r += 1.0; default: r += 2.0; case 2: r += 4.0; break; case 3: return 9.0; } return r; }";
    assert_eq!(
        run("300 es", pick, "ivec4 n = ivec4(u); return vec4(pick(n.x), pick(n.y), pick(n.z), pick(n.w));"),
        [7, 4, 9, 6]
    );
}

#[test]
fn names_are_hidden_from_the_end_of_their_declaration() {
    let declarations = "struct S { float length; }; float x = 3.0; float sin(int n) { return 7.0; }";
    let body =
        "float x = x + u.x; S S = S(x); { float x = 9.0; } return vec4(x, S.length, sin(1), sin(0.0));";
    assert_eq!(run("100", declarations, body), [4, 4, 7, 0]);
}

/// The checker folds the first form, and the back end computes the second.
#[test]
fn constant_expressions_equal_what_is_computed_at_run_time() {
    let cases: [(&str, [u8; 4]); 12] = [
        ("vec4(mat2(#) * #.xy, #.xy * mat2(#))", [7, 10, 5, 11]),
        ("vec4(mat2(#) * mat2(#.yxxx))", [5, 8, 4, 6]),
        ("vec4(mat3(mat2(#))[2].z, mat3(#.z)[1].xy, mat2(mat4(#, #, #, #))[1].y)", [1, 0, 3, 2]),
        ("vec4(ivec2(#.zw * 1.75), bvec2(#.xy - 1.0))", [5, 7, 0, 1]),
        (
            "vec4(mod(#.w + 3.0, #.y + 0.5) * 2.0, step(2.5, #.yz), smoothstep(0.0, 4.0, #.y) * 8.0)",
            [4, 0, 1, 4],
        ),
        ("vec4(cross(#.xyz, #.yxx) + 4.0, distance(#.zw, vec2(0)))", [3, 9, 1, 5]),
        (
            "vec4(reflect(-#.xy, vec2(0, 1)).y, faceforward(-#.zw, #.xy, #.xy), refract(-#.xx, vec2(0, 1), 1.0).y + 2.0)",
            [2, 3, 4, 1],
        ),
        ("vec4(clamp(#.xw, 2.0, 3.0), mix(#.x, 9.0, 0.5), dot(#.y, #.z))", [2, 3, 5, 6]),
        (
            "vec4(mat2(#) == mat2(#.xyzx), # != #.xyzx, all(lessThan(#.xy, #.zw)), any(equal(ivec2(#), ivec2(2, 1))))",
            [0, 1, 1, 0],
        ),
        ("vec4(inverse(mat2(#))) * 2.0 + 5.0", [1, 7, 8, 4]),
        ("vec4(transpose(outerProduct(#.xy, #.yzw))[1], -determinant(mat2(#)))", [4, 6, 8, 2]),
        ("vec4(int(#.w) * 3 / 5, 7 % int(#.w), uint(#.z) << 2, float[](#.z, #.w)[1])", [2, 3, 12, 4]),
    ];
    for (expression, expected) in cases {
        let folded = format!("const vec4 r = {}; return r;", expression.replace('#', "c"));
        assert_eq!(run("300 es", "const vec4 c = vec4(1, 2, 3, 4);", &folded), expected, "{expression}");
        assert_eq!(
            run("300 es", "", &format!("return {};", expression.replace('#', "u"))),
            expected,
            "{expression}"
        );
    }
}

#[test]
fn a_global_initializer_that_is_not_constant_runs_before_main() {
    assert_eq!(run("100", "vec4 twice = u * 2.0; vec4 more = twice + 1.0;", "return more;"), [3, 5, 7, 9]);
}

#[test]
fn lowp_chooses_among_harmless_roundings_and_clamps_nothing() {
    let with = |a: &str, b: &str, top: f32| {
        let vertex = format!(
            "attribute vec4 p; uniform vec4 u; varying float a, b;
             void main() {{ gl_Position = p; a = clamp(u.w + p.z, 0.0, {top:?}); b = clamp(u.x / 8.0 + p.z, 0.0, 1.0); }}"
        );
        program(
            &vertex,
            &format!(
                "varying {a} float a; varying {b} float b; void main() {{ gl_FragColor = vec4(a * b); }}"
            ),
        )
    };
    assert_ne!(with("lowp", "mediump", 1.0).link_code(), with("mediump", "lowp", 1.0).link_code());
    assert_eq!(sixteenths(&with("lowp", "lowp", 9.0), |_| {}), [8; 4]);
}

#[test]
fn a_loop_counter_picks_the_colour_output() {
    let fragment = "#extension GL_EXT_draw_buffers : enable\nuniform mediump vec4 u;
        void main() { for (int i = 0; i < 3; i++) gl_FragData[i] = vec4(u[i] / 16.0); }";
    let program = program(QUAD, fragment);
    assert_eq!([0, 1, 2].map(|output| sixteenths(&program, |draw| draw.output = output)[0]), [1, 2, 3]);
}

#[test]
fn a_uniform_block_is_laid_out_as_std140() {
    let fragment = "#version 300 es\nprecision highp float; out vec4 color; struct S { bool on; vec2 v; };
        uniform B { float a; vec3 b; float c[2]; layout(row_major) mat2x3 m; S s[2]; };
        void main() { S copy = s[1]; color = vec4(b.z, c[1], m[1].z, copy.on ? copy.v.y : 0.0) / 16.0; }";
    let mut bytes = vec![0; 144];
    for (offset, bits) in
        [(24, 3f32.to_bits()), (48, 5f32.to_bits()), (100, 7f32.to_bits()), (128, 1), (140, 9f32.to_bits())]
    {
        bytes[offset..offset + 4].copy_from_slice(&bits.to_le_bytes());
    }
    let pixel = sixteenths(&program(QUAD, fragment), |draw| draw.buffers.push(Buffer::uniform(0, 0, bytes)));
    assert_eq!(pixel, [3, 5, 7, 9]);
}
