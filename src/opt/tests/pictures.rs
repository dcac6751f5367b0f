//! Shaders whose pictures depend on the rule for arithmetic, at every level and with work moved or not.

use crate::formats::draw::Draw;
use crate::{Code, Compiled, Compiler, Error, GlslSource, Glslang, Input, Options, Stage};

/// `uv.x` is 0.25 and 0.75 in the two pixels, and `wide` a thousand times that.
const VERTEX: &str = "uv = position.xy * 0.5 + 0.5; wide = uv.x * 1000.0;";

/// Compiles two bodies of `main`. The fragment's sets `r`, which is drawn in red; both can read `u.x` to `u.w`.
fn compile(vertex: &str, fragment: &str, options: &Options) -> Result<Compiled, Error> {
    let head = "#version 300 es\nprecision highp float; precision highp int; uniform vec4 u;";
    let vertex = format!(
        "{head} in vec4 position; out vec2 uv; out float wide; void main() {{ gl_Position = position; {vertex} }}"
    );
    let fragment = format!(
        "{head} in vec2 uv; in float wide; out vec4 color; void main() {{ float r;\n{fragment}\ncolor = vec4(r, 0, 0, 1); }}"
    );
    let modules = [(Stage::Vertex, "a.vert", &vertex), (Stage::Fragment, "a.frag", &fragment)]
        .map(|(stage, name, text)| Glslang::default().compile(GlslSource::new(stage, name, text)).unwrap());
    Compiler::new().compile(&[Input::new("a.vert", &modules[0]), Input::new("a.frag", &modules[1])], options)
}

fn check(vertex: &str, fragment: &str, u: [f32; 4], expected: [f32; 2]) {
    for setting in ["opt-level=0", "opt-level=1", "opt-level=2", "cross-stage=false", "host-uniforms=true"] {
        let (mut options, (name, value)) = (Options::default(), setting.split_once('=').unwrap());
        options.set(name, value).unwrap();
        let mut draw = Draw::new(2, 1);
        draw.uniforms.insert("u".into(), u.into());
        let picture = compile(vertex, fragment, &options).and_then(|compiled| compiled.output.draw(&draw));
        let picture = picture.unwrap_or_else(|error| panic!("{fragment} with {setting}: {error}"));
        let found = [0, 1].map(|pixel| f32::from(picture.pixels()[pixel][0]) / 255.0);
        let is_near = (0..2).all(|pixel| (found[pixel] - expected[pixel]).abs() < 0.01);
        assert!(is_near, "{vertex} {fragment} with {setting}: {found:?}, not {expected:?}");
    }
}

#[test]
fn a_difference_keeps_what_is_left_of_it() {
    for (fragment, u, expected) in [
        ("r = (u.x - u.y) * u.z;", [1800.5, 1800.0, 0.7, 0.0], [0.35; 2]),
        ("r = (u.x + u.y) * u.z;", [1800.5, -1800.0, 0.7, 0.0], [0.35; 2]),
        ("r = (floor(u.x) - u.y) + u.z;", [8000.0, 8000.0, 0.3, 0.0], [0.3; 2]),
        ("r = (gl_FragCoord.x - u.x) * 1e10;", [1.0, 0.0, 0.0, 0.0], [0.0, 1.0]),
        ("r = ((u.x - 1000.0) + 0.03125) * 8.0;", [1000.0, 0.0, 0.0, 0.0], [0.25; 2]),
        ("r = (1.0 - u.x) * u.y;", [1.0 - 1.0 / 4096.0, 1500.0, 0.0, 0.0], [0.366; 2]),
        ("r = mix(u.x, uv.x, u.y);", [1e6, 1.0, 0.0, 0.0], [0.25, 0.75]),
        ("r = mix(20000.0, uv.x, clamp(wide, 0.0, 1.0));", [0.0; 4], [0.25, 0.75]),
        ("r = float(((int(u.x) & 1023) - 1000) * 99 + int(u.y)) / 500.0;", [1001.0, 1.0, 0.0, 0.0], [0.2; 2]),
    ] {
        check(VERTEX, fragment, u, expected);
    }
    check(
        "uv.x = (u.x * position.w - u.y * position.w) + u.z;",
        "r = uv.x;",
        [1e9, 1e9, 0.25, 0.0],
        [0.25; 2],
    );
    for vertex in [
        "(u.x - u.y) + position.xy * 0.5 + 0.5",
        "mix(u.xy, position.xy * 0.5 + 0.5, u.z)",
        "(u.x * u.z - u.y * u.z) + (position.xy * 0.5 + u.z * 0.5)",
    ] {
        check(&format!("uv = {vertex};"), "r = uv.x;", [1e9, 1e9, 1.0, 0.0], [0.25, 0.75]);
    }
}

#[test]
fn no_rewrite_makes_an_overflow_or_an_undefined_pixel() {
    for (fragment, u, expected) in [
        ("float h = uv.x - 0.5; r = h < 0.0 || sqrt(h) > 0.6 ? 1.0 : 0.25;", [0.0; 4], [1.0, 0.25]),
        ("float h = uv.x - 0.5; r = 1.0; if (h > 0.0) r = step(0.6, sqrt(h));", [0.0; 4], [1.0, 0.0]),
        ("float h = uv.x - 0.5; if (h < 0.0 || log2(h) > 0.0) discard; r = 1.0;", [0.0; 4], [0.0, 1.0]),
        (
            "bool a = uv.x < u.x, b = sqrt(uv.x - u.x) > 0.6; r = float(a || b) * 0.5 + (a ? u.y : b ? u.z : u.w);",
            [0.5, 0.25, 0.0, 0.1],
            [0.75, 0.1],
        ),
        ("r = smoothstep(u.x, u.x + u.y, uv.x);", [0.7, 0.0, 0.0, 0.0], [0.0, 1.0]),
        ("r = fract(clamp((uv.x - 0.7) / u.x, -1.0, 1.0) * 0.25);", [0.0; 4], [0.75, 0.25]),
        ("r = clamp((uv.x - 0.7) / u.x, 0.0, 1.0); r *= r;", [0.0; 4], [0.0, 1.0]),
        ("r = clamp((uv.x * 1e4 + u.z * 1e4) * u.x * u.y, 0.0, 1.0);", [5e4, 5e4, -0.7, 0.0], [0.0, 1.0]),
        (
            "float t = abs(u.w - uv.x); r = step(1.0, (u.x * t - u.y * t) * 4.0);",
            [6e9, 5e9, 0.0, -0.5],
            [1.0; 2],
        ),
        ("r = (wide - u.x) * u.y;", [700.0, 1e9, 0.0, 0.0], [0.0, 1.0]),
        ("r = uv.x + clamp(u.y / (u.x - 1.0), 0.0, 1.0);", [1.0, 0.0, 0.0, 0.0], [0.25, 0.75]),
        ("r = uv.x + clamp(u.y / (u.x * u.z + u.w * u.z), 0.0, 1.0);", [1.0, 0.0, 1.0, -1.0], [0.25, 0.75]),
        ("r = uv.x * (1.0 / (u.x * u.y));", [0.0, -1.5, 0.0, 0.0], [1.0; 2]),
        ("float q = u.y / u.x; r = uv.x + q * q * u.z;", [0.0, 100.0, 0.0, 0.0], [0.25, 0.75]),
        (
            "r = u.x; for (int i = 0; i < 4; i++) r *= r; r = uv.x + r * u.y;",
            [1e3, 0.0, 0.0, 0.0],
            [0.25, 0.75],
        ),
        ("r = uv.x + u.x / u.y + normalize(u.xyz).x;", [0.0; 4], [0.25, 0.75]),
        ("r = uv.x * pow(u.x, u.y);", [0.0; 4], [0.25, 0.75]),
        ("r = uv.x + step(0.0, u.x) * sqrt(u.x);", [-1.0, 0.0, 0.0, 0.0], [0.25, 0.75]),
        ("vec2 d = u.xy * 1e-5; r = dot(d, d) * uv.x;", [1e5, 0.0, 0.0, 0.0], [0.25, 0.75]),
        ("r = u.x * 1e-5 * 1e-5 * u.y;", [1e5, 5e4, 0.0, 0.0], [0.5; 2]),
    ] {
        check(VERTEX, fragment, u, expected);
    }
    check(
        "uv = vec2(isnan(u.x / u.y * 0.0), isinf(u.x / u.y));",
        "r = uv.x * 0.5 + uv.y * 0.25;",
        [1.0, 0.0, 0.0, 0.0],
        [0.75; 2],
    );
}

#[test]
fn a_quotient_and_its_remainder_agree_at_a_multiple() {
    for (fragment, u, expected) in [
        ("r = mod(u.x, 7.0) / 8.0;", [7377.0, 0.0, 0.0, 0.0], 0.75),
        ("r = mod(u.x, u.y) / 8.0 + floor(u.x / u.y) / -8.0;", [-39.0, 13.0, 0.0, 0.0], 0.375),
        ("r = float(int(u.x / 13.0)) / 4.0 + fract(u.x / 13.0);", [26.0, 0.0, 0.0, 0.0], 0.5),
        ("r = float((uint(u.x) - 1u) % uint(u.y)) / 8.0;", [0.0, 7.0, 0.0, 0.0], 0.375),
        ("r = floor(sqrt(u.x)) / 14.0 + float(int(sqrt(u.y))) / 24.0;", [49.0, 48.0, 0.0, 0.0], 0.75),
        ("r = ceil(sqrt(u.x)) / 22.0 + ceil(sqrt(u.y)) / 48.0;", [121.0, 122.0, 0.0, 0.0], 0.75),
        ("r = round(u.x) - u.y;", [8193.0, 8193.0, 0.0, 0.0], 0.0),
    ] {
        check(VERTEX, fragment, u, [expected; 2]);
    }
}

#[test]
fn the_host_takes_the_uniform_terms_of_both_stages() {
    let (vertex, fragment) = ("uv = position.xy * exp2(u.x) + 0.5;", "r = uv.x * uv.x * sin(u.y) / u.z;");
    check(vertex, fragment, [-1.0, 0.5, 0.5, 0.0], [0.06, 0.539]);
    let options = Options { host_uniforms: true, verify: true, cross_stage: false, ..Options::default() };
    let listing = compile(vertex, fragment, &options).unwrap().output.listing().unwrap();
    assert!(
        listing.contains("@host") && !["ex2", "presin"].iter().any(|it| listing.contains(it)),
        "{listing}"
    );
}

#[test]
fn huge_markers_keep_their_order() {
    check(VERTEX, "float t = uv.x < 0.5 ? u.x : 1e30; r = t > 1e20 ? 1.0 : 0.5;", [3.0; 4], [0.5, 1.0]);
}

#[test]
fn what_fp20_cannot_compute_is_reported_at_its_line() {
    for (fragment, expected) in [
        ("r = fract(sin(uv.x) * 43758.5);", Some(Code::LostPrecision)),
        ("r = fract(sin(uv.x) * 6.0) + fract(gl_FragCoord.x * 0.7) + uv.x / (uv.y + 1e-10);", None),
        ("r = (uv.x < 0.5 ? u.x : 1e30) * 1e-30;", Some(Code::Unsupported)),
        ("r = log2(uv.x < 0.5 ? u.x : 1e30);", Some(Code::LostPrecision)),
        ("r = 1e30; if (uv.x < r) r = uv.x; r = sqrt(r);", None),
        ("r = float(uint(u.x) & 0x8000u);", Some(Code::Unsupported)),
        ("float a; if (uv.x > 0.5) a = 1.0; r = a + 0.1;", Some(Code::MaybeUnset)),
        ("float a; for (int i = 0; i < 2; i++) a += uv[i]; r = a;", Some(Code::MaybeUnset)),
        ("float a; r = 0.0; if (uv.x > 0.5) a = uv.y; if (uv.x > 0.5) r = a + 0.1;", None),
        ("float a; bool b = uv.x > 0.5; if (b) a = 1.0; if (!b) a = uv.y; r = a + 0.1;", None),
    ] {
        let found = match compile(VERTEX, fragment, &Options::default()) {
            Ok(compiled) => compiled.warnings,
            Err(error) => error.diagnostics().to_vec(),
        };
        assert_eq!(found.first().map(|it| it.code), expected, "{fragment}");
        assert!(found.iter().all(|it| it.to_string().starts_with("a.frag:3")), "{found:?}");
    }
}
