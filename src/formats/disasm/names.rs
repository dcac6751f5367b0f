//! The names of what a driver loads, as the source would spell them.

use crate::isa::number::Part;
use crate::model::interface::{DriverValue, Interfaces, Shape, UniformScalar, Variable};
use crate::model::program::LoadSource;

pub(crate) const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

/// `name`, then the array indices and the column of the vector with this flat number.
fn vector(name: &str, shape: &Shape, number: u32) -> String {
    let columns = (shape.columns > 1).then_some(u32::from(shape.columns));
    let (mut indices, mut rest) = (String::new(), number);
    for length in shape.dimensions.iter().copied().chain(columns).rev() {
        indices.insert_str(0, &format!("[{}]", rest % length.max(1)));
        rest /= length.max(1);
    }
    format!("{name}{indices}")
}

/// One vector of a vertex input: `weights`, `model[2]`. A stripped module's goes by its location.
pub(crate) fn attribute(input: &Variable, column: u32) -> String {
    match input.name.as_str() {
        "" if input.vertex_index => "gl_VertexIndex".to_owned(),
        "" => format!("location{}", input.location.saturating_add(column)),
        name => vector(name, &input.shape, column),
    }
}

/// A uniform's own name. A stripped module's uniforms are numbered.
pub(crate) fn uniform(interfaces: &Interfaces, scalar: UniformScalar) -> String {
    match interfaces.uniform(scalar).name.as_str() {
        "" => format!("{}_uniform{}", scalar.stage.name(), scalar.uniform),
        name => name.to_owned(),
    }
}

/// The vector that holds a scalar: `tint`, `bones[3][1]`.
pub(crate) fn uniform_vector(interfaces: &Interfaces, scalar: UniformScalar) -> String {
    let shape = &interfaces.uniform(scalar).shape;
    vector(&uniform(interfaces, scalar), shape, scalar.index / u32::from(shape.components))
}

/// A driver value's name in reflection, and its component if it has several.
pub(crate) fn driver_vector(value: DriverValue) -> (&'static str, Option<u8>) {
    match value {
        DriverValue::BlendColor(channel) => ("blend_color", Some(channel)),
        DriverValue::DepthRange(component) => ("depth_range", Some(component)),
        DriverValue::WindowYScale => ("window_y_scale", None),
        DriverValue::WindowYOffset => ("window_y_offset", None),
        DriverValue::InstanceIndex => ("instance_index", None),
        DriverValue::BaseVertex => ("base_vertex", None),
        DriverValue::BaseInstance => ("base_instance", None),
        DriverValue::DrawIndex => ("draw_index", None),
    }
}

/// What a load puts in `part` of a fragment uniform, or with no part in a vertex constant: `tint.x`, `0.5`.
pub(crate) fn load(interfaces: &Interfaces, source: LoadSource, part: Option<Part>) -> String {
    let (name, lane) = match source {
        LoadSource::Bits(bits) => {
            return part.map_or(f32::from_bits(bits), |part| part.read(part.place(bits))).to_string();
        }
        LoadSource::Driver(value) => {
            let (name, lane) = driver_vector(value);
            (name.to_owned(), lane.map(u32::from))
        }
        LoadSource::Uniform(scalar) => {
            let components = u32::from(interfaces.uniform(scalar).shape.components);
            (uniform_vector(interfaces, scalar), (components > 1).then(|| scalar.index % components))
        }
    };
    match lane {
        Some(lane) => format!("{name}.{}", LANES[lane as usize % LANES.len()]),
        None => name,
    }
}
