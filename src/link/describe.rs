//! How messages and the resource list spell types and name variables, stripped ones included.

use std::fmt::Write;

use crate::model::format::Layers;
use crate::model::interface::{Binding, Sampler, Scalar, Shape, TextureKind, Uniform, Variable};

/// A type as GLSL spells it.
pub(crate) fn type_name(shape: &Shape) -> String {
    let (scalar, prefix) = match shape.scalar {
        Scalar::F32 => ("float", ""),
        Scalar::I32 => ("int", "i"),
        Scalar::U32 => ("uint", "u"),
        Scalar::Bool => ("bool", "b"),
    };
    let mut name = String::with_capacity(8);
    let digit = |count: u8| char::from(b'0' + count % 10);
    match (shape.columns, shape.components) {
        (1, 1) => name.push_str(scalar),
        (1, size) => name.extend(prefix.chars().chain("vec".chars()).chain([digit(size)])),
        (columns, rows) if columns == rows => name.extend("mat".chars().chain([digit(rows)])),
        (columns, rows) => name.extend("mat".chars().chain([digit(columns), 'x', digit(rows)])),
    }
    for length in &shape.dimensions {
        let _ = write!(name, "[{length}]");
    }
    name
}

pub(crate) fn sampler_type(sampler: &Sampler) -> String {
    let shape = match (sampler.kind, sampler.view.layers) {
        (TextureKind::D2, _) => "2D",
        (TextureKind::Cube, _) => "Cube",
        (TextureKind::Array, Layers::Own) => "2DArray",
        (TextureKind::Array, Layers::Slices) => "3D",
        (TextureKind::Array, Layers::Faces) => "CubeArray",
    };
    ["sampler", shape, if sampler.view.comparison.is_some() { "Shadow" } else { "" }].concat()
}

/// A name in backquotes or, in a stripped module, a place in angle brackets.
pub(crate) fn named_or(name: &str, place: impl FnOnce() -> String) -> String {
    if name.is_empty() { format!("<{}>", place()) } else { format!("`{name}`") }
}

pub(crate) fn variable(variable: &Variable) -> String {
    named_or(&variable.name, || match variable.component {
        0 => format!("location {}", variable.location),
        component => format!("location {}, component {component}", variable.location),
    })
}

pub(crate) fn uniform(uniform: &Uniform) -> String {
    named_or(&uniform.name, || match &uniform.binding {
        Binding::Block { descriptor, layout } => {
            format!("set {}, binding {}, offset {}", descriptor.set, descriptor.binding, layout.offset)
        }
        Binding::Push { layout } => format!("push constant at offset {}", layout.offset),
        Binding::Loose { location: Some(location) } => format!("location {location}"),
        Binding::Loose { location: None } => "no name".into(),
        Binding::TextureSize { image, .. } => format!("size of set {}, binding {}", image.set, image.binding),
        Binding::SamplerState { image, .. } => {
            format!("sampler of set {}, binding {}", image.set, image.binding)
        }
        Binding::Host { .. } => "computed on the host".into(),
    })
}

pub(crate) fn sampler(sampler: &Sampler) -> String {
    named_or(&sampler.name, || format!("set {}, binding {}", sampler.image.set, sampler.image.binding))
}
