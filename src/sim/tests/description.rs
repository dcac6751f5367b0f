//! Makes a program of its JSON description, in which the judge prints the vendor's binaries.

use serde_json::Value as Json;

use super::corpus::from_hex;
use super::{input, sampler};
use crate::isa::number::Part;
use crate::isa::to_words;
use crate::model::interface::{Binding, DriverValue, Interfaces, Stage, TextureKind, Uniform, UniformScalar};
use crate::model::program::{
    Attribute, ConstantLoad, FragmentProgram, LoadSource, Pass, Program, UniformLoad, VertexProgram,
};
use crate::model::source::Origin;

/// The register whose low half enables the exports.
const ENABLE_REGISTER: u32 = 0x120;

fn number(json: &Json) -> u32 {
    json.as_u64().unwrap() as u32
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

fn list(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().unwrap().iter()
}

fn code(json: &Json) -> Vec<u32> {
    to_words(&from_hex(text(&json["code"]))).unwrap()
}

pub(super) fn program(json: &Json) -> Program {
    let mut interfaces = Interfaces::default();
    let enables = list(&json["state"]).find(|state| state["register"] == ENABLE_REGISTER).unwrap();
    Program {
        vertex: Some(vertex(&json["vertex"], number(&enables["value"]) as u16, &mut interfaces)),
        link: code(&json["link"]).as_chunks().0.to_vec(),
        fragment: Some(fragment(&json["fragment"], &mut interfaces)),
        interfaces,
        ..Program::default()
    }
}

/// Each load gets a uniform of its own, since only the name matters.
fn source(load: &Json, interfaces: &mut Interfaces) -> LoadSource {
    if let Some(bits) = load.get("bits") {
        return LoadSource::Bits(number(bits));
    }
    let index = number(&load["index"]);
    let Some(name) = load.get("uniform") else {
        return LoadSource::Driver(match text(&load["driver"]) {
            "blend_color" => DriverValue::BlendColor(index as u8),
            "depth_range" => DriverValue::DepthRange(index as u8),
            "window_y_scale" => DriverValue::WindowYScale,
            "window_y_offset" => DriverValue::WindowYOffset,
            other => panic!("unknown driver value {other}"),
        });
    };
    let uniforms = &mut interfaces.vertex.uniforms;
    uniforms.push(Uniform {
        name: text(name).to_owned(),
        shape: input("", 1, index + 1).shape,
        binding: Binding::Loose { location: None },
        origin: Origin::NONE,
    });
    LoadSource::Uniform(UniformScalar { stage: Stage::Vertex, uniform: uniforms.len() as u32 - 1, index })
}

fn vertex(json: &Json, export_mask: u16, interfaces: &mut Interfaces) -> VertexProgram {
    let mut stage = VertexProgram {
        code: code(json).as_chunks().0.to_vec(),
        export_mask,
        point_size_export: json["point_size_export"].as_u64().map(|export| export as u8),
        ..VertexProgram::default()
    };
    for (variable, attribute) in (0..).zip(list(&json["attributes"])) {
        let (column, components) = (number(&attribute["column"]), number(&attribute["components"]) as u8);
        interfaces.vertex.inputs.push(input(text(&attribute["name"]), components, column + 1));
        stage.attributes.push(Attribute { variable, column, slot: number(&attribute["slot"]) as u8 });
    }
    for load in list(&json["constants"]) {
        let (slot, component) = (number(&load["slot"]) as u8, number(&load["component"]) as u8);
        stage.constants.push(ConstantLoad { slot, component, source: source(load, interfaces) });
    }
    stage
}

fn uniform_loads(json: &Json, interfaces: &mut Interfaces) -> Vec<UniformLoad> {
    let load = |load: &Json| UniformLoad {
        register: number(&load["register"]) as u8,
        part: match text(&load["format"]) {
            "fx10_low" => Part::Fx10Low,
            "fx10_high" => Part::Fx10High,
            _ => Part::Fp20,
        },
        source: source(load, interfaces),
    };
    list(json).map(load).collect()
}

fn fragment(json: &Json, interfaces: &mut Interfaces) -> FragmentProgram {
    let mut samplers = Vec::new();
    for (index, entry) in (0..).zip(list(&json["samplers"])) {
        let kind = if entry["kind"] == "cube" { TextureKind::Cube } else { TextureKind::D2 };
        interfaces.fragment.samplers.push(sampler(text(&entry["name"]), kind));
        let unit = number(&entry["unit"]) as usize;
        samplers.resize(samplers.len().max(unit + 1), index);
        samplers[unit] = index;
    }
    let pass = |pass: &Json| Pass { code: code(pass), reloads: uniform_loads(&pass["reloads"], interfaces) };
    FragmentProgram {
        passes: list(&json["passes"]).map(pass).collect(),
        uniforms: uniform_loads(&json["uniforms"], interfaces),
        samplers,
        spill_slots: number(&json["spill_slots"]),
        discards: json["discards"] == true,
        reads_destination: json["reads_destination"] == true,
        ..FragmentProgram::default()
    }
}
