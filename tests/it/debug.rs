//! `debug`, and the pictures of `run` that show a variable, an error or an undefined pixel.

use ar20c::draw::{Image, UNDEFINED_COLOR};

use crate::sandbox::{Sandbox, testdata};

/// A folder with a fragment shader of `testdata/debug` and its partner as `p.ar20`, and a draw as `d.json`.
fn compiled(fragment: &str) -> Sandbox {
    let sandbox = Sandbox::with("planet");
    for (name, file) in [("v.spv", "grain.vert"), ("f.spv", fragment)] {
        sandbox.write(name, std::fs::read(testdata(&format!("debug/{file}.spv"))).unwrap());
    }
    sandbox.write("d.json", r#"{"size": [16, 16], "uniforms": {"ripples": 0}}"#);
    sandbox.ok("ar20c compile v.spv f.spv -o p.ar20");
    sandbox
}

#[test]
fn debug_names_the_line_of_the_hash() {
    let sandbox = compiled("grain.frag");
    let text = sandbox.ok("ar20c debug p.ar20 --draw d.json --pixel 5,9");
    assert!(text.contains("grain.frag:8  return fract(") && text.contains(">> return = "), "{text}");
    assert!(text.ends_with("The code and f32 first part at grain.frag:8.\n"), "{text}");
    let json = sandbox.json("ar20c debug p.ar20 --draw d.json --pixel 5,9 --json");
    let parting = &json["steps"][json["first_parting"].as_u64().unwrap() as usize];
    assert!(json["version"] == 1 && parting["line"] == 8 && parting["kind"] == "return", "{json}");
    assert!(sandbox.ok("ar20c debug p.ar20 --draw d.json --vertex 1").contains("middle = (1.5, -0.5)"));

    for line in ["", "--pixel 5", "--pixel 1,1 --vertex 0"] {
        sandbox.exits(2, &format!("ar20c debug p.ar20 --draw d.json {line}"));
    }
    sandbox.ok("ar20c objcopy p.ar20 --strip-debug");
    assert!(sandbox.stderr(1, "ar20c debug p.ar20 --draw d.json --pixel 5,9").contains("no variables"));
}

#[test]
fn run_draws_a_variable_or_its_error() {
    let sandbox = compiled("grain.frag");
    let first = || Image::from_png(&sandbox.read("a.png")).unwrap().pixels()[0];
    let range = sandbox.stderr(0, "ar20c run p.ar20 --draw d.json -o a.png --show uv --range -1,1");
    assert_eq!((first(), range.trim()), ([131, 251, 0, 255], "the values go from 0.03125 to 0.96875"));
    sandbox.ok("ar20c run p.ar20 --draw d.json -o a.png --show sky:12 --error --range 0,1");
    assert!(first()[..3].iter().all(|&byte| byte <= 1));
    assert!(
        sandbox
            .stderr(0, "ar20c run p.ar20 --draw d.json -o a.png --error")
            .contains("distance from f32 is 0.1")
    );
    assert!(
        sandbox
            .stderr(1, "ar20c run p.ar20 --draw d.json -o a.png --show sky:13")
            .contains("`sky` at line 13")
    );
}

#[test]
fn a_picture_with_undefined_pixels_is_written_and_the_run_fails() {
    let sandbox = compiled("paths.frag");
    let error = sandbox.stderr(1, "ar20c run p.ar20 --draw d.json -o a.png");
    assert!(error.starts_with("paths.frag:26: error[E0510]") && error.contains("--pixel 0,12"), "{error}");
    let picture = Image::from_png(&sandbox.read("a.png")).unwrap();
    assert_eq!(picture.pixels().iter().filter(|&&pixel| pixel == UNDEFINED_COLOR).count(), 64);
}
