//! Each feature of textures, targets and primitives, at each level, against the picture that llvmpipe draws.
//!
//! `tools/draw-expected` makes the pictures from `testdata/pictures/cases.json`.

use std::collections::BTreeMap;
use std::fs;

use ar20c::draw::{Draw, Image};
use ar20c::{Compiler, Input, Options, Program};
use serde::Deserialize;

use crate::sandbox::testdata;

/// fp20 arithmetic, fx10 texels and the store each round, and so do llvmpipe's filters.
const TOLERANCE: u8 = 3;
/// Of a 16-bit depth.
const DEPTH_TOLERANCE: u16 = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    vertex: Option<String>,
    fragment: String,
    /// The specialization constant that picks the feature.
    mode: u32,
    /// Each is `NAME=VALUE`.
    #[serde(default)]
    options: Vec<String>,
    tolerance: Option<u8>,
    draw: serde_json::Value,
}

fn read(file: &str) -> Vec<u8> {
    fs::read(testdata(&format!("pictures/{file}"))).unwrap_or_else(|error| panic!("{file}: {error}"))
}

impl Case {
    /// The program, after a trip through a container.
    fn compile(&self, level: &str) -> Result<Program, ar20c::Error> {
        let mut options = Options::default();
        let fixed = [("opt-level", level), ("spec", &format!("0={}", self.mode)), ("verify", "true")];
        for (name, value) in self.options.iter().filter_map(|option| option.split_once('=')).chain(fixed) {
            options.set(name, value).unwrap();
        }
        let names = [self.vertex.as_deref().unwrap_or("screen.vert"), &self.fragment];
        let modules = names.map(|name| read(&format!("{name}.spv")));
        let inputs = [0, 1].map(|stage| Input::new(names[stage], &modules[stage]));
        Program::from_container(&Compiler::new().compile(&inputs, &options)?.output.to_container())
    }

    fn check(&self, name: &str, level: &str) -> Result<(), String> {
        let draw = Draw::from_json(name, &self.draw.to_string(), |file| Ok(read(file))).unwrap();
        let drawn =
            self.compile(level).and_then(|program| program.draw(&draw)).map_err(|error| error.to_string())?;
        let expected = Image::from_png(&read(&format!("expected/{name}.png"))).unwrap();
        assert_eq!([drawn.width(), drawn.height()], [expected.width(), expected.height()]);
        let differs = |(a, b): &(&[u8; 4], &[u8; 4])| {
            (0..4).any(|channel| a[channel].abs_diff(b[channel]) > self.tolerance.unwrap_or(TOLERANCE))
        };
        let wrong: Vec<_> =
            drawn.pixels().iter().zip(expected.pixels()).enumerate().filter(|it| differs(&it.1)).collect();
        if let Some((index, (found, wanted))) = wrong.first() {
            return Err(format!(
                "{} pixels differ; number {index} is {found:?}, not {wanted:?}",
                wrong.len()
            ));
        }
        match drawn
            .depths()
            .zip(expected.depths())
            .find(|(a, b)| draw.show_depth && a.abs_diff(*b) > DEPTH_TOLERANCE)
        {
            Some((found, wanted)) => Err(format!("a depth is {found}, not {wanted}")),
            None => Ok(()),
        }
    }
}

/// Checks the cases of one fragment shader.
fn check(shader: &str) {
    let mut cases: BTreeMap<String, Case> = serde_json::from_slice(&read("cases.json")).unwrap();
    cases.retain(|_, case| case.fragment == shader);
    assert!(!cases.is_empty());
    let mut failures = String::new();
    for (name, case) in &cases {
        let failure = |level| Some(format!("{name} at -O{level}: {}\n", case.check(name, level).err()?));
        failures.extend(["0", "1", "2"].into_iter().find_map(failure));
    }
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn levels_offsets_gathers_queries_and_formats_of_2d_textures() {
    check("flat.frag");
}

#[test]
fn arrays_volumes_and_cube_maps() {
    check("layered.frag");
}

#[test]
fn shadow_samplers_and_depth_textures() {
    check("shadow.frag");
}

#[test]
fn formats_blending_masks_and_logic_operations_of_each_target() {
    check("targets.frag");
}

#[test]
fn a_shader_reads_its_own_targets() {
    check("reading.frag");
}

#[test]
fn points_lines_strips_depth_and_clipping() {
    check("shapes.frag");
}
