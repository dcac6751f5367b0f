//! The vendor's container and the C library.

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
        (options.whole_uniforms, options.fixed_varying) = (true, true);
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
fn a_cgbin_says_what_is_flat_and_a_stream_holds_the_same_code() {
    let sandbox = Sandbox::with("sprite");
    for stage in ["vert", "frag"] {
        sandbox.write("m.spv", fs::read(testdata(&format!("bind/mixed.{stage}.spv"))).unwrap());
        let code = ["cgbin", "stream"].map(|form| {
            sandbox.ok(&format!("ar20c compile m.spv --emit {form} -o {stage}.{form}"));
            let program = Program::from_any(&sandbox.read(&format!("{stage}.{form}"))).unwrap();
            (program.vertex_code(), program.fragment_code())
        });
        assert_eq!(code[0], code[1]);
    }
    sandbox.ok("ar20c link vert.cgbin frag.cgbin -o p.ar20");
    let link = Program::from_container(&sandbox.read("p.ar20")).unwrap().reflect().link.unwrap().code;
    let is_flat = |words: &[u32]| words[0] >> 16 == 0x2222 && words[1] >> 16 == 0xf;
    assert!(link.chunks(2).any(is_flat) && !link.chunks(2).all(is_flat), "{link:x?}");
}

#[test]
fn a_value_that_the_loader_does_not_supply_is_a_warning() {
    let sandbox = Sandbox::with("sprite");
    let blended = "ar20c compile f.spv --emit cgbin --blend GL_FUNC_ADD,GL_CONSTANT_COLOR,GL_ONE -o out";
    assert!(
        sandbox
            .stderr(0, blended)
            .contains("warning[W0003]: the program needs the driver value `@BlendColor`")
    );
    assert!(!sandbox.stderr(0, &blended.replace("cgbin", "stream")).contains("W0003"));
}

#[test]
#[ignore = "needs gcc and valgrind"]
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
