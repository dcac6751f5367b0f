//! What textures and targets ask of options, loaders and draws. `pictures` has what each feature draws.

use ar20c::draw::{Corner, Draw, Filter, Image, Primitive, Texture, Wrap};
use ar20c::{Compiler, Input, Options, Program};

use crate::sandbox::{Sandbox, compile, testdata};

fn module(name: &str) -> Vec<u8> {
    std::fs::read(testdata(&format!("textures/{name}.spv"))).unwrap()
}

fn program(fragment: &str) -> Program {
    Program::from_container(&compile(&["screen.vert", fragment].map(module)).to_container()).unwrap()
}

fn texel(x: u32, y: u32) -> [u8; 4] {
    [x as u8 * 8, y as u8 * 8, 0, 255]
}

fn picture(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let pixels = (0..width * height).map(|index| texel(index % width, index / width));
    Image::new(width, height, pixels.collect()).unwrap()
}

fn texture(width: u32, height: u32) -> Texture {
    Texture::new(picture(width, height, texel), Filter::Nearest, Wrap::Repeat)
}

fn draw(textures: &[(&str, Texture)]) -> Draw {
    let mut draw = Draw::new(6, 4);
    draw.origin = Corner::TopLeft;
    draw.textures.extend(textures.iter().map(|(name, texture)| (name.to_string(), texture.clone())));
    draw
}

#[test]
fn a_size_follows_the_texture_and_the_level() {
    let mut draw = draw(&[("images[0]", texture(5, 3)), ("images[1]", texture(22, 2))]);
    for (image, level, size) in [(0.0, 0.0, [5, 3]), (1.0, 0.0, [22, 2]), (1.0, 2.0, [5, 1])] {
        draw.uniforms = [("image".into(), vec![image]), ("level".into(), vec![level])].into();
        assert_eq!(program("sizes.frag").draw(&draw).unwrap().pixels()[0], [5, 3, size[0], size[1]]);
    }
}

#[test]
fn an_offset_moves_the_fetch_by_whole_texels() {
    let drawn = program("offset.frag").draw(&draw(&[("image", texture(6, 4))])).unwrap();
    assert_eq!(drawn, picture(6, 4, |x, y| texel((x + 1) % 6, (y + 3) % 4)));
}

#[test]
fn an_input_attachment_gives_the_texel_under_the_fragment() {
    let drawn = program("attachment.frag").draw(&draw(&[("@0.3", texture(6, 4))])).unwrap();
    assert_eq!(drawn, picture(6, 4, texel));
}

#[test]
fn an_array_gives_the_nearest_layer_that_it_has() {
    let layers = (0..3).map(|layer| picture(6, 4, |x, y| texel(x + layer, y))).collect();
    let mut draw = draw(&[("images", Texture::array(layers, Filter::Nearest, Wrap::Repeat).unwrap())]);
    for (wanted, layer) in [(-2.0, 0), (0.4, 0), (0.6, 1), (2.0, 2), (9.0, 2)] {
        draw.uniforms = [("layer".into(), vec![wanted])].into();
        let expected = picture(6, 4, |x, y| [(x + layer) as u8 * 8, y as u8 * 8, 0, 3]);
        assert_eq!(program("layers.frag").draw(&draw).unwrap(), expected);
    }
}

#[test]
fn every_loader_learns_that_it_must_supply_a_size() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("f.spv", module("attachment.frag"));
    sandbox.ok("ar20c compile f.spv -o f.ar20");
    let loads = sandbox.json("ar20c reflect --json f.ar20")["fragment"]["uniforms"].take();
    let sizes = loads.as_array().unwrap().iter().filter(|load| load["block"] == "texture_size");
    assert_eq!(sizes.map(|load| load["binding"].as_u64()).collect::<Vec<_>>(), [Some(3); 2]);
    assert!(sandbox.ok("ar20c compile f.spv --emit c -o -").contains("1u, AR20_BLOCK_TEXTURE_SIZE"));
    for kind in ["asm", "cgbin"] {
        let warnings = sandbox.stderr(0, &format!("ar20c compile f.spv --emit {kind} -o {kind}"));
        assert!(warnings.contains("`earlier.size`"), "{warnings}");
    }
}

/// A folder with the stages as `v.spv` and `f.spv`.
fn sandbox(fragment: &str) -> Sandbox {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("v.spv", module("screen.vert"));
    sandbox.write("f.spv", module(fragment));
    sandbox
}

#[test]
fn a_pragma_gives_a_format_as_the_option_does() {
    let sandbox = sandbox("pragmas.frag");
    sandbox.ok("ar20c compile v.spv f.spv --pragmas --verify -o p.ar20");
    let fragment = sandbox.json("ar20c reflect --json p.ar20")["fragment"].take();
    assert_eq!(fragment["samplers"][0]["format"], "half_float");
    assert_eq!(fragment["targets"][0]["format"], "half_float_packed");
    let listing = sandbox.ok("ar20c disasm p.ar20");
    let three = |line: &str| line.split_once("colour 0 = ").is_some_and(|it| it.1.matches('r').count() == 3);
    assert!(listing.contains("second half") && listing.lines().any(three), "{listing}");
}

#[test]
fn a_cgbin_gives_away_its_half_floats_its_logic_operation_and_the_facts_of_its_textures() {
    let sandbox = sandbox("offset.frag");
    let state = "--sampler-format image=half_float --logic-op dynamic -O0 -A W0001 -A W0003";
    sandbox.write("a.png", std::fs::read(testdata("pictures/images/wide0.png")).unwrap());
    let draw = r#"{"size": [4, 4], "logic_op": "copy_inverted", "textures": {"image": {"file": "a.png"}}}"#;
    sandbox.write("d.json", draw);
    sandbox.ok(&format!("ar20c compile v.spv f.spv {state} --no-cross-stage -o p.ar20"));
    sandbox.ok(&format!("ar20c compile f.spv {state} --emit cgbin -o f.cgbin"));
    sandbox.ok("ar20c compile v.spv --emit cgbin -o v.cgbin");
    sandbox.ok("ar20c link v.cgbin f.cgbin -A W0001 -o q.ar20");
    let [direct, read_back] = ["p", "q"].map(|name| {
        sandbox.ok(&format!("ar20c run {name}.ar20 --draw d.json -o {name}.png"));
        sandbox.read(&format!("{name}.png"))
    });
    assert_eq!(direct, read_back);
}

#[test]
fn an_option_for_a_texture_that_is_not_there_is_a_warning() {
    let sandbox = sandbox("offset.frag");
    let warnings = |name| {
        sandbox.stderr(0, &format!("ar20c compile v.spv f.spv --sampler-format {name}=half_float -o p.ar20"))
    };
    assert!(warnings("imgae").contains("`--sampler-format imgae` names no texture"));
    assert_eq!(["image", "@0.0", "*"].map(warnings), [""; 3]);
}

#[test]
fn a_mask_is_refused_where_the_logic_operation_cannot_spare_a_channel() {
    let sandbox = sandbox("offset.frag");
    let error = sandbox.stderr(1, "ar20c compile v.spv f.spv --logic-op nand --color-mask RGB -o p.ar20");
    assert!(
        error.contains("offset.frag:") && error.contains("colour mask and the logic operation `nand`"),
        "{error}"
    );
}

#[test]
fn every_fetch_load_and_store_has_its_line() {
    let sandbox = sandbox("pragmas.frag");
    sandbox.ok("ar20c compile v.spv f.spv --pragmas -o p.ar20 --line-map lines.json");
    let map: serde_json::Value = serde_json::from_slice(&sandbox.read("lines.json")).unwrap();
    let words = map["fragment"].as_array().unwrap().iter().filter(|row| row["size"] == 4);
    let mut lines: Vec<u64> = words.filter_map(|row| row["line"].as_u64()).collect();
    lines.sort_unstable();
    // Both halves of the texel, the load of the target, and the store.
    assert_eq!(lines, [10, 10, 11, 12]);
}

fn shapes(mode: &str) -> Program {
    let modules = ["vert", "frag"]
        .map(|stage| std::fs::read(testdata(&format!("pictures/shapes.{stage}.spv"))).unwrap());
    let mut options = Options::default();
    options.set("spec", &format!("0={mode}")).unwrap();
    Compiler::new().compile(&modules.each_ref().map(|it| Input::new("shapes", it)), &options).unwrap().output
}

#[test]
fn a_program_for_points_draws_points_without_being_told() {
    let covered = |program: &Program, positions: Option<&[[f32; 2]]>, primitive| {
        let mut draw = Draw::new(16, 16);
        draw.attributes.insert("paint".into(), vec![vec![1.0, 1.0, 1.0, 0.375]]);
        draw.attributes.extend(positions.map(|all| ("position".into(), all.iter().map(Vec::from).collect())));
        draw.primitive = primitive;
        program.draw(&draw).map(|image| image.pixels().iter().filter(|pixel| pixel[2] != 0).count())
    };
    let (plain, sprites, two) = (shapes("0"), shapes("1"), [[-0.5, 0.0], [0.5, 0.0]]);
    // A point has 4 by 4 pixels.
    assert_eq!(
        [covered(&plain, Some(&two[..1]), None), covered(&plain, Some(&two), None)].map(Result::unwrap),
        [16, 32]
    );
    assert_eq!([covered(&plain, None, None), covered(&sprites, None, None)].map(Result::unwrap), [256, 16]);
    let error = covered(&sprites, None, Some(Primitive::Triangles)).unwrap_err().to_string();
    assert!(error.contains("gl_PointCoord is read, but the primitive is no point"), "{error}");
}

#[test]
fn a_depth_picture_keeps_its_16_bits_in_a_file() {
    let image = Image::from_depths(2, 1, &[0x1234, 0xfffe]).unwrap();
    assert_eq!(Vec::from_iter(Image::from_png(&image.to_png()).unwrap().depths()), [0x1234, 0xfffe]);
}

#[test]
fn a_draw_file_names_the_level_or_target_that_does_not_fit() {
    let read = |file: &str| Ok(std::fs::read(testdata(&format!("pictures/images/{file}.png"))).unwrap());
    for (text, cause) in [
        (
            r#"{"textures": {"image": {"file": "wide0", "mipmaps": ["wide2"]}}}"#,
            "needs 1 image(s) of 8 by 4 pixels",
        ),
        (r#"{"textures": {"image": {"file": "wide4", "mipmaps": ["wide4"]}}}"#, "beyond the last"),
        (r#"{"textures": {"image": {"slices": ["wide0", "odd0"]}}}"#, "`slices` of one size"),
        (
            r#"{"targets": {"0": {"file": "start"}}}"#,
            "starts with 16 by 16 pixels, but the picture has 256 by 256",
        ),
        (r#"{"targets": {"8": {}}}"#, "no colour output 8"),
    ] {
        let drawn =
            Draw::from_json("draw.json", text, read).and_then(|draw| program("offset.frag").draw(&draw));
        assert!(drawn.as_ref().is_err_and(|error| error.to_string().contains(cause)), "{text}: {drawn:?}");
    }
}
