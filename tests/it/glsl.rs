//! GLSL through the command: ES in the process, and later versions through glslangValidator.

use std::fs;

use serde_json::Value;

use crate::sandbox::Sandbox;

const VERTEX: &str = "\u{feff}// No version, and the varyings in another order.\r
attribute vec4 sample; uniform mat4 buffer;\r
varying vec2 taps[2]; varying mat2 turn; varying float smooth;\r
void main() {\r
    taps[0] = sample.xy; taps[1] = sample.zw; turn = mat2(sample); smooth = sample.x * gl_DepthRange.diff;\r
    gl_Position = buffer * sample;\r
}\r
";

const FRAGMENT: &str = "#version 100
precision mediump float;
#include \"round.glsl\"
#if ADD
#pragma profilepragma blendoperation(gl_FragColor, GL_FUNC_ADD, GL_ONE, GL_ONE, GL_FUNC_ADD, GL_ONE, GL_ONE)
#endif
varying float smooth; varying mat2 turn; varying vec2 taps[2];
uniform sampler2D texture;
void main() {
    gl_FragData[0] = texture2D(texture, turn * taps[1]) * round(smooth);
}
";

fn es_pair() -> Sandbox {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("a.vert", VERTEX);
    sandbox.write("a.frag", FRAGMENT);
    fs::create_dir(sandbox.path("shared")).unwrap();
    sandbox.write("shared/round.glsl", "float round(float x) {\n    return floor(x + 0.5);\n}\n");
    sandbox
}

#[test]
fn es_100_keeps_its_names_lines_and_pragmas() {
    let sandbox = es_pair();
    for (add, blends) in [(1, true), (0, false)] {
        sandbox.ok(&format!(
            "ar20c glsl a.vert a.frag -I shared -DADD={add} --glslang ./absent -Werror --out out"
        ));
        let options = "--no-cross-stage --verify --line-map lines";
        let compile = format!("ar20c compile out/vert.spv out/frag.spv {options} -o p.ar20");
        assert_eq!(sandbox.stderr(0, &compile).starts_with("a.frag:5: warning[W0010]"), blends);
        sandbox.ok(&format!(
            "ar20c compile a.vert a.frag -I shared -DADD={add} {options} -Werror -o direct.ar20"
        ));
        assert!(sandbox.read("direct.ar20") == sandbox.read("p.ar20"));
        let reflection = sandbox.json("ar20c reflect --json p.ar20");
        assert_eq!(reflection["fragment"]["reads_destination"], blends);
        assert_eq!(reflection["fragment"]["samplers"][0]["name"], "texture");
        assert_eq!(reflection["vertex"]["attributes"][0]["name"], "sample");
        assert!(reflection["vertex"]["constants"].to_string().contains("depth_range"));
    }
    let lines: Value = serde_json::from_str(&sandbox.text("lines")).unwrap();
    let has = |file: &str, line: u32| {
        lines["fragment"].as_array().unwrap().iter().any(|row| row["file"] == file && row["line"] == line)
    };
    assert!(has("a.frag", 10) && has("shared/round.glsl", 2), "{lines}");
}

#[test]
fn stages_that_go_through_glsl_alone_still_match_by_name() {
    let sandbox = es_pair();
    sandbox.ok("ar20c glsl a.vert --out out");
    sandbox.ok("ar20c glsl a.frag --stage fragment -Ishared -DADD=0 --out out");
    sandbox.ok("ar20c compile out/vert.spv out/frag.spv -Werror -o p.ar20");
}

#[test]
fn the_errors_of_both_stages_have_their_places() {
    let sandbox = es_pair();
    sandbox.write("a.vert", VERTEX.replace("buffer * sample", "bufer * sample"));
    let stderr = sandbox.stderr(1, "ar20c glsl a.vert a.frag -DADD --out out");
    assert!(
        stderr.starts_with("a.vert:6:19: error[E0110]: the variable `bufer` is not declared"),
        "{stderr}"
    );
    assert!(stderr.contains("\na.frag:3:10: error[E0110]: cannot find the include"), "{stderr}");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn only_the_encoding_of_comments_is_free() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("a.frag", b"// caf\xe9\nvoid main() {}");
    sandbox.ok("ar20c check a.frag");
    sandbox.write(
        "a.frag",
        "\u{feff}void main() {}".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert!(
        sandbox.stderr(1, "ar20c check a.frag").starts_with("a.frag: error[E0110]: this source is in UTF-16")
    );
}

#[test]
fn a_warning_is_shown_refused_or_allowed() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("a.frag", "void main() { gl_FragColor = vec4(1.0f); }");
    assert!(sandbox.stderr(0, "ar20c glsl a.frag --out out").starts_with("a.frag:1:35: warning[W0030]"));
    assert!(sandbox.stderr(1, "ar20c check a.frag -Werror").starts_with("a.frag:1:35: error[W0030]"));
    assert_eq!(sandbox.stderr(0, "ar20c glsl a.frag -Werror -A W0030 --out out"), "");
}

#[test]
fn a_later_version_needs_glslang_but_its_cycles_never_reach_it() {
    let sandbox = Sandbox::with("sprite");
    let command = "ar20c glsl a.frag --out out --glslang ./absent";
    sandbox.write("a.frag", "#version 450\nvoid main() {}");
    assert!(sandbox.stderr(1, command).contains("glslang-tools"));
    sandbox.write("a.frag", "#version 450\n#include \"a.frag\"\n");
    assert!(sandbox.stderr(1, command).contains("the includes form a cycle"));
}

const LATER: &str = "#version 330\n#extension GL_GOOGLE_include_directive : require\n";

#[test]
#[ignore = "needs glslangValidator"]
fn later_versions_match_by_name_and_give_the_same_bytes() {
    let sandbox = Sandbox::with("sprite");
    sandbox
        .write("a.vert", format!("{LATER}out vec2 b; out float a; void main() {{ a = 1.0; b = vec2(0); }}"));
    sandbox.write(
        "a.frag",
        format!("{LATER}in float a; in vec2 b; out vec4 c; void main() {{ c.xyz = vec3(a, b); }}"),
    );
    sandbox.ok("ar20c glsl a.frag a.vert --out pair");
    sandbox.ok("ar20c glsl a.frag a.vert --out again");
    assert!(sandbox.read("pair/frag.spv") == sandbox.read("again/frag.spv"));
    sandbox.ok("ar20c check pair/vert.spv pair/frag.spv -Werror");
    sandbox.ok("ar20c glsl a.vert --out alone");
    sandbox.ok("ar20c glsl a.frag --out alone");
    sandbox.ok("ar20c check alone/vert.spv alone/frag.spv -Werror");
}

#[test]
#[ignore = "needs glslangValidator"]
fn later_versions_include_beside_the_source_and_show_their_warnings() {
    let sandbox = Sandbox::with("sprite");
    fs::create_dir(sandbox.path("water")).unwrap();
    sandbox.write("tint.glsl", "#error the wrong file\n");
    sandbox.write("water/tint.glsl", "#extension GL_NO_such : enable\nconst vec4 TINT = vec4(1);\n");
    for mark in ["", "\u{feff}"] {
        sandbox.write(
            "water/a.frag",
            format!("{mark}{LATER}#include \"tint.glsl\"\nout vec4 c; void main() {{ c = TINT; }}"),
        );
        let stderr = sandbox.stderr(0, "ar20c compile water/a.frag --depfile rule -o p.ar20");
        assert!(stderr.contains("water/tint.glsl:1: warning[W0030]"), "{stderr}");
        assert!(sandbox.text("rule").contains("water/tint.glsl"));
    }
}

#[test]
#[ignore = "needs glslangValidator"]
fn later_versions_keep_the_pragma_of_an_included_file() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write(
        "a.frag",
        format!("{LATER}#include \"state.glsl\"\nout vec4 c; void main() {{ c = vec4(1); }}"),
    );
    for (state, loads) in [("#pragma profilepragma logicop(gl_FragColor)\n", true), ("// Nothing.\n", false)]
    {
        sandbox.write("state.glsl", state);
        sandbox.ok("ar20c compile a.frag -Werror -o p.ar20");
        assert_eq!(sandbox.ok("ar20c disasm p.ar20").contains("pseq"), loads, "{state}");
    }
}
