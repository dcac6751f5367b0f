//! Finds two programs in the game's archive, and prints the host1x words that bind each and load its uniforms.

use std::error::Error;

use ar20c::bind::{Binder, Channel, DrawState};
use ar20c::{Archive, Program};

static SHADERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shaders.ar20a"));

type Uniforms = &'static [(&'static str, &'static [f32])];

const SPARK: Uniforms =
    &[("scale", &[0.25, 0.25]), ("offset", &[-1.0, -1.0]), ("tint", &[1.0, 0.5, 0.0, 1.0])];

const HILL: Uniforms = &[
    ("transform", &[1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, -1.0, 0.0, 0.0, -2.0, 0.0]),
    ("lamps[0].direction", &[0.0, 1.0, 0.0]),
    ("lamps[0].color", &[1.0, 1.0, 0.75]),
    ("fog_color", &[0.5, 0.5, 0.625]),
];

fn print(name: &str, what: &str, words: &[u32]) {
    println!("{name} {what}:{}", words.iter().map(|word| format!(" {word:08x}")).collect::<String>());
}

fn draw(archive: &Archive, name: &str, uniforms: Uniforms) -> Result<(), Box<dyn Error>> {
    let program = Program::from_container(archive.get(name).ok_or("there is no program of that name")?)?;
    let binder = Binder::new(&program)?;
    print(name, "bind", &binder.bind(&mut Channel::new(None, 0)).words);
    let upload = binder.upload(&DrawState::default(), |scalar| {
        let (_, values) = uniforms.iter().find(|(name, _)| *name == scalar.name)?;
        values.get(scalar.index as usize).copied()
    })?;
    print(name, "upload", &upload.words);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let archive = Archive::parse(SHADERS)?;
    draw(&archive, "mesh-day-fog", HILL)?;
    draw(&archive, "sprite-added", SPARK)
}
