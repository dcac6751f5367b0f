//! The binder against the simulator, by way of replay; against the C runtime; and against NVIDIA's driver.

mod captures;
mod replay;
mod runtime;

use std::collections::BTreeMap;

use super::*;
use crate::driver::{Compiler, Input};
use crate::formats::draw::{Draw, Filter, Image, Texture, Wrap};
use crate::formats::reflect::{Reflection, Storage};
use crate::model::dice::Dice;
use crate::model::host::{HostOp, HostProgram, HostStep};
use crate::model::interface::{self, Binding, DriverValue, Stage};
use crate::model::options::Options;

const MEMORY: u32 = 0x4000_0000;

fn compile(vertex: &str, fragment: &str) -> Program {
    let modules = [(vertex, "vert"), (fragment, "frag")]
        .map(|(name, stage)| std::fs::read(format!("testdata/{name}.{stage}.spv")).unwrap());
    let inputs = modules.each_ref().map(|module| Input::new("test.spv", module));
    Compiler::new().compile(&inputs, &Options { verify: false, ..Options::default() }).unwrap().output
}

fn pair(name: &str) -> Program {
    compile(name, name)
}

/// Programs of every kind: of one round, of several passes with reloads, that spill, that discard, and with a host
/// program.
fn programs() -> &'static [Program; 5] {
    static PROGRAMS: std::sync::OnceLock<[Program; 5]> = std::sync::OnceLock::new();
    PROGRAMS.get_or_init(|| {
        let [skin, palette, spill, mixed] =
            ["bind/skin", "shaders/palette", "bind/spill", "bind/mixed"].map(pair);
        let kind = |program: &Program| program.fragment.clone().unwrap();
        assert!(kind(&palette).passes.len() > 1 && kind(&spill).spill_slots > 0 && kind(&mixed).discards);
        let hosted = with_host_program(mixed.clone());
        [skin, palette, spill, mixed, hosted]
    })
}

/// The program with each float uniform `u` replaced by `sqrt(u * u + instance) * 0.75`.
fn with_host_program(mut program: Program) -> Program {
    let (mut host, interfaces) = (HostProgram::default(), program.interfaces.clone());
    host.steps = vec![HostStep::Driver(DriverValue::InstanceIndex), HostStep::Constant(0.75f32.to_bits())];
    let constants = program.vertex.iter_mut().flat_map(|it| &mut it.constants).map(|load| &mut load.source);
    let uniforms = program.fragment.iter_mut().flat_map(|it| &mut it.uniforms).map(|load| &mut load.source);
    for source in constants.chain(uniforms) {
        let LoadSource::Uniform(scalar) = *source else { continue };
        if interfaces.uniform(scalar).shape.scalar == interface::Scalar::F32 {
            let (at, apply) = (host.steps.len() as u16, |op, a, b| HostStep::Apply { op, a, b, c: 0 });
            host.steps.extend([
                HostStep::Uniform(scalar),
                apply(HostOp::Mul, at, at),
                apply(HostOp::Add, at + 1, 0),
            ]);
            host.steps.extend([apply(HostOp::Sqrt, at + 2, 0), apply(HostOp::Mul, at + 3, 1)]);
            let (uniform, index) = (interfaces.fragment.uniforms.len() as u32, host.results.len() as u32);
            *source =
                LoadSource::Uniform(interface::UniformScalar { stage: Stage::Fragment, uniform, index });
            host.results.push(at + 4);
        }
    }
    program.interfaces.fragment.uniforms.push(host.into_uniform());
    program
}

/// A container with bind words, a host program and specialization constants, which may never be written again.
fn stored() -> (Vec<u8>, Program) {
    let file = std::fs::read("testdata/containers/v1-bind.ar20").unwrap();
    let program = Program::from_container(&file).unwrap();
    (file, program)
}

fn channel() -> Channel {
    Channel { memory: MEMORY, parking: 0x5000_0000, spill: 0x6000_0000, ..Channel::new(Some(22), 3) }
}

fn state() -> DrawState {
    DrawState { instance_index: 1, ..DrawState::default() }
}

/// A value that depends on the name and the index alone: a float from 0 to 1, or else 0, 1 or 2.
fn value(name: &str, index: u32, is_float: bool) -> f32 {
    let mut dice = Dice::of((name, index));
    if is_float { dice.below(1000) as f32 / 1000.0 } else { dice.below(3) as f32 }
}

fn scalar_value(scalar: &UniformScalar) -> f32 {
    let value = value(&scalar.name, scalar.index, scalar.scalar == "f32");
    if scalar.scalar == "bool" { value.min(1.0) } else { value }
}

/// The bytes of each buffer, as an application lays them out from the reflection.
fn buffers(binder: &Binder, value: impl Fn(&UniformScalar) -> f32) -> Vec<Vec<u8>> {
    let mut buffers: Vec<_> =
        binder.buffers().iter().map(|buffer| vec![0xff; buffer.size as usize]).collect();
    for scalar in binder.values.iter().flatten() {
        let (storage, offset) = match scalar.storage {
            Storage::Uniform { descriptor, offset } => {
                (Storage::Uniform { descriptor, offset: 0 }, Some(offset))
            }
            Storage::Push { offset } => (Storage::Push { offset: 0 }, Some(offset)),
            other => (other, None),
        };
        let holds = |it: &Buffer| {
            (it.stage, it.storage) == (scalar.stage, storage) && (offset.is_some() || it.name == scalar.name)
        };
        let bytes = &mut buffers[binder.buffers().iter().position(holds).unwrap()];
        let value = value(scalar);
        let bits = if scalar.scalar == "f32" { value.to_bits() } else { value as i64 as u32 };
        bytes[offset.unwrap_or(4 * scalar.index) as usize..][..4].copy_from_slice(&bits.to_le_bytes());
    }
    buffers
}

fn slices(buffers: &[Vec<u8>]) -> Vec<&[u8]> {
    buffers.iter().map(Vec::as_slice).collect()
}

/// A draw that covers the picture, with the values of [`scalar_value`] and [`state`].
fn draw(program: &Program) -> Draw {
    let mut draw = Draw::new(4, 4);
    draw.instance = 1;
    let interfaces = &program.interfaces;
    for uniform in interfaces.vertex.uniforms.iter().chain(&interfaces.fragment.uniforms) {
        let (shape, scalar) = (&uniform.shape, uniform.shape.scalar);
        let most = if scalar == interface::Scalar::Bool { 1.0 } else { 2.0 };
        let values = (0..shape.elements() * shape.element_size())
            .map(|index| value(&uniform.name, index, scalar == interface::Scalar::F32).min(most));
        if !matches!(uniform.binding, Binding::Host { .. }) {
            draw.uniforms.insert(uniform.name.clone(), values.collect());
        }
    }
    let texels = (0..16u8).map(|texel| [16 * texel, 255 - 9 * texel, 70 * (texel % 4), 255]).collect();
    let image = Image::new(4, 4, texels).unwrap();
    for sampler in &interfaces.fragment.samplers {
        let texture = match sampler.kind {
            interface::TextureKind::Cube => Texture::cube([(); 6].map(|()| image.clone()), Filter::Linear),
            _ => Texture::new(image.clone(), Filter::Linear, Wrap::Repeat),
        };
        draw.textures.insert(sampler.name.clone(), texture);
    }
    draw
}

fn recording(bind: &Commands, upload: &Commands) -> Recording {
    let mut recording = Recording::default();
    recording.add(bind, MEMORY);
    recording.add(upload, MEMORY);
    recording
}

#[test]
fn buffers_and_single_scalars_give_the_same_words() {
    for program in programs() {
        let binder = Binder::new(program).unwrap();
        let by_scalar = binder.upload(&state(), |scalar| Some(scalar_value(scalar))).unwrap();
        let mut buffers = buffers(&binder, scalar_value);
        assert_eq!(binder.upload_buffers(&state(), &slices(&buffers)).unwrap(), by_scalar);
        if let Some(last) = buffers.last_mut() {
            last.pop();
            assert!(
                binder.upload_buffers(&state(), &slices(&buffers)).unwrap_err().to_string().contains("needs")
            );
        }
    }
}

#[test]
fn a_palette_of_matrices_is_a_few_runs() {
    let runs = Binder::new(&programs()[0]).unwrap().by_buffer.runs;
    assert_eq!(runs.iter().map(|run| run.width * run.rows).sum::<u32>(), 52 * 16);
    assert!(runs.len() <= 4, "{runs:?}");
}

#[test]
fn a_bind_waits_only_when_the_tram_is_divided_anew() {
    let [one_row, several] = [0, 3].map(|index| Binder::new(&programs()[index]).unwrap());
    let wait = |offset: u32| [0x2000_0001, 0x216, 0x40, 0x2009_0001, 0x1603_0000 | offset, 0x1800];
    let mut channel = channel();
    assert!(one_row.bind(&mut channel).words.starts_with(&wait(1)));
    assert_eq!(one_row.bind(&mut channel).words[0], 0x1402_0001);
    assert!(several.bind(&mut channel).words.starts_with(&wait(2)));
    assert_eq!(one_row.bind(&mut Channel::new(None, 0)).words[0], 0x1402_0001);
}

#[test]
fn discard_clears_the_early_writes_and_keeps_the_drivers_other_bits() {
    let [plain, discards] = [0, 3].map(|index| Binder::new(&programs()[index]).unwrap());
    let tests_on = || Channel { stencil_control: 0x68, depth_control: 0x318, ..Channel::new(None, 0) };
    assert_eq!(plain.bind(&mut tests_on()).words[..4], [0x1402_0001, 0x68, 0x1403_0001, 0x318]);
    assert_eq!(discards.bind(&mut tests_on()).words[..4], [0x1402_0001, 0x28, 0x1403_0001, 0x218]);
    assert_eq!([plain.merge_register(0x403, 0x318), discards.merge_register(0x403, 0x318)], [0x318, 0x218]);
}

#[test]
fn one_varying_lies_where_libgrates_link_programs_put_it() {
    // A vec4 and a vec2, from the export after the position to row 0.
    let cases = [
        ("colour", "skin", 0xfecd, 1),
        ("textured", "textured", 0xfe, 1),
        ("colour", "swizzled", 0xfecd, 99),
    ];
    for ((vertex, fragment, nibbles, execs), level) in cases.into_iter().flat_map(|it| [(it, "0"), (it, "1")])
    {
        let mut options = Options { whole_uniforms: true, fixed_varying: true, ..Options::default() };
        options.set("opt-level", level).unwrap();
        let stages = [(vertex, "vert"), (fragment, "frag")].map(|(name, stage)| {
            let module = std::fs::read(format!("testdata/bind/{name}.{stage}.spv")).unwrap();
            let program = Compiler::new().compile(&[Input::new(name, &module)], &options).unwrap().output;
            (name, Program::from_cgbin(&program.to_cgbin(&options).unwrap().output).unwrap())
        });
        let mut program = Program::link(stages, &options).unwrap().output;
        program.link = vec![[1 << 3, nibbles]];
        let free = compile(&format!("bind/{vertex}"), &format!("bind/{fragment}"));
        let [fixed, free] = [&program, &free].map(|it| it.draw(&draw(it)).unwrap());
        let mut channels = fixed.pixels().as_flattened().iter().zip(free.pixels().as_flattened());
        assert!(
            channels.all(|(a, b)| a.abs_diff(*b) <= 2) && fixed.pixels()[0] != fixed.pixels()[15],
            "{fragment}"
        );
        assert!(program.fragment.unwrap().passes[0].code[3] <= execs, "{fragment}");
    }
}

#[test]
fn a_vertex_shader_alone_binds_and_draws_no_colour() {
    let module = std::fs::read("testdata/bind/colour.vert.spv").unwrap();
    let options = Options { depth_only: true, ..Options::default() };
    let compiled = Compiler::new().compile(&[Input::new("colour.vert.spv", &module)], &options).unwrap();
    assert_eq!(compiled.warnings, []);
    let (program, draw) =
        (compiled.output, Draw { clear: [0.0, 0.0, 1.0, 1.0], depth_test: true, ..Draw::new(2, 2) });
    let replayed = program.replayed(&program.record(&draw).unwrap()).unwrap();
    assert_eq!(replayed.draw(&draw).unwrap().pixels(), [[0, 0, 255, 255]; 4]);
    assert_eq!(program.vertex.unwrap().export_mask, 1, "the varying is dropped");
}

#[test]
fn a_stored_container_keeps_its_constants_and_its_host_program() {
    let reflection = stored().1.reflect();
    assert_eq!(reflection.specialization_constants.iter().map(|it| it.id).sum::<u32>(), 3 + 7 + 8);
    let json = serde_json::to_value(&reflection.host[0].steps[3..7]).unwrap();
    assert_eq!([0, 1, 2, 3].map(|step| json[step]["op"].as_str().unwrap()), ["mul", "add", "sqrt", "mul"]);
}

#[test]
fn an_initializer_is_a_buffer_to_start_with() {
    let binder = Binder::new(&pair("declared/all")).unwrap();
    let initial =
        |name: &str| binder.buffers().iter().find(|it| it.name == name).unwrap().initial.clone().unwrap();
    assert_eq!(initial("gain.steps"), 2u32.to_le_bytes());
    assert_eq!(initial("gain.scales")[12..], 0.25f32.to_le_bytes());
}

#[test]
fn reflection_comes_back_from_its_json_and_from_the_container() {
    for program in programs() {
        let reflection = program.reflect();
        assert_eq!(serde_json::from_str::<Reflection>(&reflection.to_json()).unwrap(), reflection);
        assert_eq!(Program::from_container(&program.to_container()).unwrap().reflect(), reflection);
    }
}

#[test]
fn reflection_has_the_layout_of_blocks_and_the_constants() {
    let json = serde_json::to_value(programs()[3].reflect()).unwrap();
    let sizes: Vec<_> =
        json["blocks"].as_array().unwrap().iter().map(|block| block["size"].clone()).collect();
    assert_eq!(sizes, [24, 3 * 48 + 5 * 16 + 16, 28]);
    let turns = serde_json::json!({
        "name": "object.turns", "scalar": "f32", "components": 3, "columns": 3, "offset": 0, "dimensions": [3],
        "array_strides": [48], "matrix_stride": 16, "row_major": true,
    });
    assert_eq!((&json["blocks"][1]["members"][0], &json["blocks"][1]["binding"]), (&turns, &2.into()));
    let constants = programs()[3].reflect().specialization_constants;
    let listed: Vec<_> = constants.iter().map(|it| (it.id, it.name.as_str(), it.default.as_str())).collect();
    assert_eq!(listed.len(), 3);
    assert!(
        [(3, "SPREAD", "0.25"), (7, "BANDS", "4"), (8, "SIGNED", "true")]
            .iter()
            .all(|it| listed.contains(it))
    );
}
