//! Texture features that the compiler builds from plain fetches and a uniform.

use ar20c::Program;
use ar20c::draw::{Corner, Draw, Filter, Image, Texture, Wrap};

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
