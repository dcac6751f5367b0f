//! `disasm`, `run`, `asm` and `--emit asm`, as a user calls them.

use ar20c::draw::Image;

use crate::sandbox::{Sandbox, line_with, testdata};

fn with_draw(name: &str) -> Sandbox {
    let sandbox = Sandbox::compiled(name);
    std::fs::create_dir(sandbox.path("scene")).unwrap();
    for (from, to) in [(format!("{name}.json").as_str(), "scene/d.json"), ("tiles.png", "scene/tiles.png")] {
        sandbox.write(to, std::fs::read(testdata(&format!("draws/{from}"))).unwrap());
    }
    sandbox
}

#[test]
fn a_listing_has_source_lines_and_names() {
    let sandbox = Sandbox::compiled("lit");
    let listing = sandbox.ok("ar20c disasm --source p.ar20");
    let lines: Vec<&str> = listing.lines().collect();
    let fetch = lines.iter().position(|line| line.contains(" tex ")).unwrap();
    let source = lines[..fetch].iter().rfind(|line| line.starts_with("  ; ")).unwrap();
    assert!(source.contains(&format!("lit.frag:{}", line_with("lit.frag", "texture("))), "{listing}");
    assert!(source.contains("texture(albedo"), "{listing}");
    assert!(lines.iter().any(|line| line.contains(" alu ") && line.contains("= light.color.x")), "{listing}");
    assert!(!sandbox.ok("ar20c disasm p.ar20").contains("lit.frag"));
}

#[test]
fn bare_code_and_the_vendors_container_are_listed() {
    let sandbox = Sandbox::with("sprite");
    sandbox.ok("ar20c compile f.spv --emit bin -o f.bin");
    sandbox.ok("ar20c compile f.spv --emit cgbin -o f.cgbin");
    sandbox.ok("ar20c compile v.spv --emit bin -o v.bin");
    assert!(sandbox.ok("ar20c disasm f.bin").contains("= unit 0 at"));
    assert!(sandbox.ok("ar20c disasm f.cgbin").contains("unit 0 = image"));
    assert!(sandbox.stderr(1, "ar20c disasm v.bin").contains("--raw vs"));
    assert!(sandbox.ok("ar20c disasm --raw vs v.bin").contains("o[0]"));
}

#[test]
fn run_finds_textures_beside_the_draw_and_needs_no_debug_information() {
    let sandbox = with_draw("sprite");
    sandbox.ok("ar20c run p.ar20 --draw scene/d.json -o a.png");
    let picture = Image::from_png(&sandbox.read("a.png")).unwrap();
    assert_eq!((picture.width(), picture.height(), picture.pixels()[0]), (256, 256, [26, 26, 51, 255]));
    assert_ne!(picture.pixels()[128 * 256 + 128], picture.pixels()[0]);

    sandbox.write("scene/d.json", format!("\u{feff}{}", sandbox.text("scene/d.json").replace('\n', "\r\n")));
    sandbox.ok("ar20c objcopy p.ar20 --strip-debug");
    sandbox.ok("ar20c run p.ar20 --draw scene/d.json -o b.png");
    assert_eq!(sandbox.read("a.png"), sandbox.read("b.png"));
}

#[test]
fn a_bad_draw_is_refused_and_leaves_the_picture() {
    let sandbox = with_draw("sprite");
    sandbox.write("a.png", "old");
    for (draw, cause) in [
        ("{\n  \"sise\": [1, 1]}", "scene/d.json:2:8: error[E0121]: unknown field `sise`"),
        (r#"{"version": 2}"#, "this release reads version 1"),
        (r#"{"textures": {"image": {"file": "d.json"}}}"#, "not a PNG image"),
        (r#"{"textures": {"image": {"file": "none.png"}}}"#, "none.png: error[E0002]"),
        (r#"{"buffers": [{"file": "tiles.png"}]}"#, "needs either a `binding`"),
        ("{}", "no value for uniform"),
        ("{}", "no texture for sampler `image`"),
    ] {
        sandbox.write("scene/d.json", draw);
        let error = sandbox.stderr(1, "ar20c run p.ar20 --draw scene/d.json -o a.png");
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(sandbox.text("a.png"), "old");
}

#[test]
fn emitted_assembly_assembles_to_the_bare_code() {
    let sandbox = Sandbox::with("planet");
    sandbox.ok("ar20c compile v.spv f.spv --whole-uniforms --emit bin -o direct.bin");
    sandbox.ok("ar20c compile v.spv f.spv --emit asm -o out");
    for language in ["vs", "fs", "lnk"] {
        sandbox.ok(&format!("ar20c asm {language} out/{language}.asm -o {language}.bin"));
    }
    assert_eq!(sandbox.read("fs.bin"), sandbox.read("direct.bin"));
    assert!(sandbox.text("out/fs.asm").contains("planet.frag:"));
    assert!(
        sandbox.stderr(1, "ar20c asm vs out/fs.asm -o vs.bin").starts_with("out/fs.asm:1:1: error[E0120]")
    );
}

#[test]
fn assembly_warns_of_driver_values_and_refuses_several_passes() {
    let sandbox = Sandbox::with("sprite");
    let blend = "ar20c compile v.spv f.spv --blend GL_FUNC_ADD,GL_CONSTANT_COLOR,GL_ZERO --emit asm";
    assert!(sandbox.stderr(0, &format!("{blend} -o out")).contains("do not supply `blend_color`"));
    assert!(sandbox.text("out/fs.asm").contains("\"blend_color.x\""));

    let sandbox = Sandbox::with("blur");
    let error = sandbox.stderr(1, "ar20c compile v.spv f.spv --spec RADIUS=40 --emit asm -o out");
    assert!(error.contains("cannot express a fragment program of"), "{error}");
    assert!(!sandbox.path("out").exists());
}
