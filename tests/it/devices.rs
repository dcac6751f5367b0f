//! `ar20c glsl`, the vendor's container and the C library.

use std::fs;
use std::path::Path;

use ar20c::Program;
use serde_json::{Value, json};

use crate::sandbox::{SHADERS, Sandbox, testdata};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each load of a stage as text, whatever their order and whatever the container knows of blocks.
fn loads(list: &Value) -> Vec<String> {
    let keys = ["slot", "component", "register", "format", "uniform", "driver", "index"];
    let named = list.as_array().unwrap().iter().filter(|load| load["bits"].is_null());
    let mut loads: Vec<String> = named.map(|load| json!(keys.map(|key| &load[key])).to_string()).collect();
    loads.sort();
    loads
}

#[test]
fn a_cgbin_pair_links_by_name_and_keeps_every_load() {
    for name in SHADERS {
        let sandbox = Sandbox::with(name);
        sandbox.ok("ar20c compile v.spv f.spv --emit cgbin --stage vertex --verify -o v.cgbin");
        sandbox.ok("ar20c compile f.spv --emit cgbin --verify -o f.cgbin");
        sandbox.ok("ar20c link f.cgbin v.cgbin -o p.ar20");
        assert!(sandbox.ok("ar20c stats f.cgbin v.cgbin").contains("f.cgbin"));

        let mut options = ar20c::Options::default();
        options.whole_uniforms = true;
        let module = sandbox.read("f.spv");
        let direct =
            ar20c::Compiler::new().compile(&[ar20c::Input::new("f.spv", &module)], &options).unwrap().output;
        let direct = serde_json::to_value(direct.reflect()).unwrap()["fragment"].take();
        let read_back = sandbox.json("ar20c reflect --json p.ar20")["fragment"].take();
        assert_eq!(loads(&read_back["uniforms"]), loads(&direct["uniforms"]), "{name}");
        for (ours, theirs) in
            direct["passes"].as_array().unwrap().iter().zip(read_back["passes"].as_array().unwrap())
        {
            assert_eq!(
                (&ours["code"], loads(&ours["reloads"])),
                (&theirs["code"], loads(&theirs["reloads"])),
                "{name}"
            );
        }
        for key in ["discards", "reads_destination"] {
            assert_eq!(read_back[key], direct[key], "{name}");
        }
    }
}

#[test]
fn a_damaged_cgbin_is_refused_or_read_but_never_a_panic() {
    let sandbox = Sandbox::with("sprite");
    for stage in ["v", "f"] {
        sandbox.ok(&format!("ar20c compile {stage}.spv --emit cgbin -o stage.cgbin"));
        let bytes = sandbox.read("stage.cgbin");
        assert!(
            Program::from_cgbin(&bytes).is_ok() && Program::from_cgbin(&bytes[..bytes.len() - 1]).is_err()
        );
        for (at, change) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 0x10), (at, 0xff)]) {
            let mut damaged = bytes.clone();
            damaged[at] ^= change;
            if let Ok(program) = Program::from_cgbin(&damaged) {
                program.reflect();
            }
        }
    }
}

#[test]
fn what_a_cgbin_cannot_say_is_refused() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("flat.spv", fs::read(testdata("link/faults.frag.spv")).unwrap());
    assert!(
        sandbox.stderr(1, "ar20c compile flat.spv --emit cgbin -o out").contains("[E0403]: `shade` is flat")
    );
    let blended = "ar20c compile f.spv --emit cgbin --blend GL_FUNC_ADD,GL_CONSTANT_COLOR,GL_ONE -o out";
    assert!(
        sandbox
            .stderr(0, blended)
            .contains("warning[W0003]: the program needs the driver value `@BlendColor`")
    );
}

#[test]
fn a_missing_glslang_is_explained() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("a.frag", "void main() {}");
    assert!(sandbox.stderr(1, "ar20c glsl a.frag --out out --glslang ./absent").contains("glslang-tools"));
    assert!(!sandbox.path("out").exists());
}

const VERTEX: &str = "\u{feff}// No version, and the varyings in another order.\r
attribute vec4 input; uniform mat4 buffer;\r
varying vec2 taps[2]; varying mat2 turn; varying float flat;\r
void main() {\r
    taps[0] = input.xy; taps[1] = input.zw; turn = mat2(input); flat = input.x * gl_DepthRange.diff;\r
    gl_Position = buffer * input;\r
}\r
";

const FRAGMENT: &str = "#version 100
#extension GL_OES_standard_derivatives : enable
#include \"round.glsl\"
#if ADD
#pragma profilepragma blendoperation(gl_FragColor, GL_FUNC_ADD, GL_ONE, GL_ONE, GL_FUNC_ADD, GL_ONE, GL_ONE)
#endif
varying float flat; varying mat2 turn; varying vec2 taps[2];
uniform sampler2D texture;
void main() {
#ifdef GL_EXT_shader_texture_lod
#error AR20 lacks it
#endif
    gl_FragData[0] = texture2D(texture, turn * taps[1]) * round(flat);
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
#[ignore = "needs glslangValidator"]
fn es_100_keeps_its_names_lines_and_pragmas() {
    let sandbox = es_pair();
    for (add, blends) in [(1, true), (0, false)] {
        sandbox.ok(&format!("ar20c glsl a.vert a.frag -I shared -DADD={add} --out out"));
        let compile =
            "ar20c compile out/vert.spv out/frag.spv --no-cross-stage --verify --line-map lines -o p.ar20";
        assert_eq!(sandbox.stderr(0, compile).starts_with("a.frag:5: warning[W0010]"), blends);
        sandbox.ok(&format!("{compile} --pragmas -Werror"));
        let reflection = sandbox.json("ar20c reflect --json p.ar20");
        assert_eq!(reflection["fragment"]["reads_destination"], blends);
        assert_eq!(reflection["fragment"]["samplers"][0]["name"], "texture");
        assert_eq!(reflection["vertex"]["attributes"][0]["name"], "input");
        assert!(reflection["vertex"]["constants"].to_string().contains("depth_range"));
    }
    let lines: Value = serde_json::from_str(&sandbox.text("lines")).unwrap();
    let has = |file: &str, line: u32| {
        lines["fragment"].as_array().unwrap().iter().any(|row| row["file"] == file && row["line"] == line)
    };
    assert!(has("a.frag", 13) && has("shared/round.glsl", 2), "{lines}");
}

#[test]
#[ignore = "needs glslangValidator"]
fn stages_that_go_through_glsl_alone_still_match_by_name() {
    let sandbox = es_pair();
    sandbox.ok("ar20c glsl a.vert --out out");
    sandbox.ok("ar20c glsl a.frag --stage fragment -Ishared -DADD=0 --out out");
    sandbox.ok("ar20c compile out/vert.spv out/frag.spv -Werror -o p.ar20");
    sandbox
        .write("b.vert", "#version 300 es\nout vec2 b; out float a; void main() { a = 1.0; b = vec2(0); }");
    sandbox.write("b.frag", "#version 300 es\nin lowp float a; in lowp vec2 b; out lowp vec4 c; void main() { c.xyz = vec3(a, b); }");
    sandbox.ok("ar20c glsl b.frag b.vert --out out");
    sandbox.ok("ar20c check out/vert.spv out/frag.spv -Werror");
}

#[test]
#[ignore = "needs glslangValidator"]
fn the_errors_of_both_stages_have_their_lines() {
    let sandbox = es_pair();
    sandbox.write("a.vert", VERTEX.replace("buffer * input", "bufer * input"));
    let stderr = sandbox.stderr(1, "ar20c glsl a.vert a.frag --out out");
    assert!(stderr.starts_with("a.vert:6: error[E0110]: 'bufer' : undeclared identifier"), "{stderr}");
    assert!(
        stderr.contains("\na.frag:3: error[E0110]") && stderr.contains("#include \"round.glsl\""),
        "{stderr}"
    );
}

#[test]
#[ignore = "needs gcc, valgrind and glslangValidator"]
fn a_c_program_is_clean_under_valgrind() {
    let sandbox = Sandbox::with("sprite");
    // Cargo builds every crate type of the library for this test, and leaves them beside it.
    let test = std::env::current_exe().unwrap();
    let libraries = test.parent().unwrap();
    for (from, to) in
        [("include/ar20c.h", "ar20c.h"), ("tests/c/interfaces.c", "main.c"), ("tests/c/layout.c", "layout.c")]
    {
        fs::copy(Path::new(ROOT).join(from), sandbox.path(to)).unwrap();
    }
    for library in ["libar20c.so", "libar20c.a"] {
        fs::copy(libraries.join(library), sandbox.path(library)).unwrap();
    }
    sandbox.ok("gcc -Wall -Wextra -Werror -m32 -ffreestanding -fsyntax-only layout.c");
    sandbox.ok("gcc -Wall -Wextra -Werror main.c libar20c.a -lpthread -ldl -lm -o static");
    sandbox.ok("gcc -Wall -Wextra -Werror main.c ./libar20c.so -lpthread -o shared");
    assert_eq!(sandbox.ok("./static v.spv f.spv").trim(), env!("CARGO_PKG_VERSION"));
    sandbox.ok("valgrind --quiet --error-exitcode=9 --leak-check=full ./shared v.spv f.spv");
}

#[test]
#[ignore = "needs cbindgen 0.28 or later"]
fn the_header_is_up_to_date() {
    let status =
        std::process::Command::new(Path::new(ROOT).join("tools/build-header")).arg("--verify").status();
    assert!(status.unwrap().success(), "run tools/build-header");
}
