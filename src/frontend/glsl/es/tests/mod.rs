//! Tests of the front end as a whole: text in, and messages or pixels out.

mod limits;
mod modules;
mod preprocessor;
mod rules;
mod values;

use crate::formats::draw::Draw;
use crate::frontend::glsl::{GlslSource, Glslang, Translation};
use crate::model::diagnostic::{Diagnostic, Error};
use crate::model::interface::Stage;
use crate::{Compiler, Input, Options, Program};

const QUAD: &str = "attribute vec4 position; void main() { gl_Position = position; }";

fn translate(stage: Stage, text: &str) -> Result<Translation, Error> {
    Glslang::default().translate_all(&[GlslSource::new(stage, "a.glsl", text)])
}

fn translate_pair(vertex: &str, fragment: &str) -> Result<Translation, Error> {
    let sources = [
        GlslSource::new(Stage::Vertex, "a.vert", vertex),
        GlslSource::new(Stage::Fragment, "a.frag", fragment),
    ];
    Glslang::default().translate_all(&sources)
}

/// Each error and warning as `LINE:COLUMN SEVERITY: MESSAGE`.
fn said(outcome: Result<Translation, Error>) -> Vec<String> {
    let brief = |it: Diagnostic| {
        let place = it.place.expect("every message has a place");
        format!("{}:{} {}: {}", place.line, place.column.unwrap(), it.severity.name(), it.message)
    };
    outcome.map_or_else(Error::into_diagnostics, |it| it.warnings).into_iter().map(brief).collect()
}

/// Asserts that a source gets exactly one message, which has `part` in it.
#[track_caller]
fn assert_says(stage: Stage, text: &str, part: &str) {
    let all = said(translate(stage, text));
    assert!(matches!(&all[..], [only] if only.contains(part)), "{text}\nwanted: {part}\ngot: {all:#?}");
}

fn program(vertex: &str, fragment: &str) -> Program {
    let modules = translate_pair(vertex, fragment).unwrap_or_else(|error| panic!("{error}")).modules;
    let inputs: Vec<Input> = modules.iter().map(|module| Input::new("a.spv", module)).collect();
    Compiler::new().compile(&inputs, &Options::default()).unwrap_or_else(|error| panic!("{error}")).output
}

/// The one pixel that a program draws, in sixteenths. The uniform `u` is (1, 2, 3, 4).
fn sixteenths(program: &Program, change: impl FnOnce(&mut Draw)) -> [u8; 4] {
    let mut draw = Draw::new(1, 1);
    draw.uniforms.insert("u".into(), vec![1.0, 2.0, 3.0, 4.0]);
    change(&mut draw);
    let image = program.draw(&draw).unwrap_or_else(|error| panic!("{error}"));
    image.pixels()[0].map(|channel| (f32::from(channel) * 16.0 / 255.0).round() as u8)
}
