//! Resolves the indices in a [`Program`] to names and places.

use rustc_hash::FxHashMap;

use super::{
    Attribute, Constant, Descriptor, EntryPoint, Format, Fragment, Link, Load, Pass, Reflection, Sampler,
    Source, Storage, Target, UniformScalar, VERSION, Vertex, inputs,
};
use crate::formats::state;
use crate::model::format::{Layers, Surface};
use crate::model::interface::{self, Binding, DriverValue, Interface, Layout, Scalar, Shape, Stage};
use crate::model::program::{FragmentProgram, LoadSource, Part, Program, UniformLoad, VertexProgram};
use crate::model::resource::{Resource, ResourceKind};

const SCALAR_BYTES: u32 = 4;

impl Program {
    /// What a driver needs in order to bind the program.
    pub fn reflect(&self) -> Reflection {
        let resolver = Resolver::new(self);
        let stages = self.vertex.as_ref().zip(self.fragment.as_ref()).filter(|_| self.is_linked());
        let state = stages.map(|(vertex, fragment)| state::registers(vertex, fragment, &self.link));
        let interfaces =
            [(Stage::Vertex, &self.interfaces.vertex), (Stage::Fragment, &self.interfaces.fragment)];
        Reflection {
            modes: stages.map(|(vertex, fragment)| state::modes(vertex, fragment)).unwrap_or_default(),
            host: interfaces
                .iter()
                .flat_map(|&(stage, it)| inputs::host_programs(stage, it, &resolver))
                .collect(),
            vertex: self.vertex.as_ref().map(|vertex| resolver.vertex(vertex)),
            link: stages.map(|_| Link { code: self.link.as_flattened().to_vec() }),
            fragment: self.fragment.as_ref().map(|fragment| resolver.fragment(fragment)),
            state: state.into_iter().flatten().collect(),
            ..Reflection::new("ar20-program", &interfaces, self.resources.clone())
        }
    }
}

impl Reflection {
    fn new(format: &'static str, interfaces: &[(Stage, &Interface)], mut resources: Vec<Resource>) -> Self {
        // The indices mean nothing outside the program, and the JSON does not have them.
        resources.iter_mut().flat_map(|resource| &mut resource.users).for_each(|user| user.1 = 0);
        Reflection {
            format,
            version: VERSION,
            entry: None,
            vertex: None,
            link: None,
            fragment: None,
            state: Vec::new(),
            modes: Vec::new(),
            host: Vec::new(),
            blocks: interfaces.iter().flat_map(|&(stage, it)| inputs::blocks(stage, it)).collect(),
            specialization_constants: interfaces
                .iter()
                .flat_map(|&(stage, it)| inputs::constants(stage, it))
                .collect(),
            resources,
            file: None,
        }
    }

    pub(crate) fn of_shader(
        stage: Stage,
        name: &str,
        interface: &interface::Interface,
        resources: Vec<Resource>,
    ) -> Self {
        let entry = EntryPoint { stage, name: name.to_owned() };
        Reflection { entry: Some(entry), ..Reflection::new("ar20-module", &[(stage, interface)], resources) }
    }
}

pub(crate) struct Resolver<'a> {
    program: &'a Program,
    /// The location that the linker gave each uniform, by its stage and index.
    locations: FxHashMap<(Stage, u32), u32>,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut locations = FxHashMap::default();
        for resource in program.resources.iter().filter(|resource| resource.kind == ResourceKind::Uniform) {
            locations.extend(resource.users.iter().filter_map(|&user| Some((user, resource.location?))));
        }
        Resolver { program, locations }
    }

    fn vertex(&self, vertex: &VertexProgram) -> Vertex {
        let attributes = vertex.attributes.iter().map(|attribute| {
            let input = &self.program.interfaces.vertex.inputs[attribute.variable as usize];
            Attribute {
                name: input.name.clone(),
                column: attribute.column,
                components: vertex.first_component(input) + input.shape.components,
                component: vertex.first_component(input),
                slot: attribute.slot,
                location: (!input.vertex_index).then(|| input.location.saturating_add(attribute.column)),
                builtin: input.vertex_index.then_some("VertexIndex"),
            }
        });
        let constants = vertex.constants.iter().map(|load| Constant {
            slot: load.slot,
            component: load.component,
            source: self.source(load.source),
        });
        Vertex {
            code: vertex.code.as_flattened().to_vec(),
            attributes: attributes.collect(),
            constants: constants.collect(),
            point_size_export: vertex.point_size_export,
        }
    }

    fn fragment(&self, fragment: &FragmentProgram) -> Fragment {
        let passes = fragment
            .passes
            .iter()
            .map(|pass| Pass { code: pass.code.clone(), reloads: self.loads(&pass.reloads) });
        let samplers = fragment.samplers.iter().zip(0..).map(|(&index, unit)| {
            let sampler = &self.program.interfaces.fragment.samplers[index as usize];
            Sampler {
                name: sampler.name.clone(),
                kind: sampler.kind.name(),
                unit,
                image: descriptor(sampler.image),
                sampler: sampler.sampler.map(descriptor),
                format: sampler.view.format,
                unfiltered: sampler.view.unfiltered,
                all_levels: sampler.view.all_levels,
                comparison: sampler.view.comparison,
                layers: match sampler.view.layers {
                    Layers::Own => None,
                    Layers::Slices => Some("slices"),
                    Layers::Faces => Some("faces"),
                },
            }
        });
        Fragment {
            passes: passes.collect(),
            uniforms: self.loads(&fragment.uniforms),
            samplers: samplers.collect(),
            spill_slots: fragment.spill_slots,
            spill_bytes: state::spill_bytes(fragment),
            parking_bytes: state::parking_bytes(fragment),
            reads_point_coord: state::reads_point_coord(fragment),
            discards: fragment.discards,
            reads_destination: fragment.reads_destination,
            targets: targets(fragment),
        }
    }

    fn loads(&self, loads: &[UniformLoad]) -> Vec<Load> {
        let load = |load: &UniformLoad| Load {
            register: load.register,
            format: match load.part {
                Part::Fp20 => Format::Fp20,
                Part::Fx10Low => Format::Fx10Low,
                Part::Fx10High => Format::Fx10High,
            },
            source: self.source(load.source),
        };
        loads.iter().map(load).collect()
    }

    pub fn source(&self, source: LoadSource) -> Source {
        let interfaces = &self.program.interfaces;
        if let Some((wanted, step)) = interfaces.host_result(source) {
            let uniforms = interfaces.vertex.uniforms.iter().chain(&interfaces.fragment.uniforms);
            let programs = uniforms.filter_map(|uniform| match &uniform.binding {
                Binding::Host { program } => Some(program),
                _ => None,
            });
            let program = programs.take_while(|&program| !std::ptr::eq(program, wanted)).count() as u32;
            return Source::Host { program, step };
        }
        let driver = |driver, index| Source::Driver { driver, index };
        match source {
            LoadSource::Uniform(scalar) => Source::Uniform(self.uniform(scalar)),
            LoadSource::Bits(bits) => Source::Bits { bits },
            LoadSource::Driver(DriverValue::BlendColor(channel)) => driver("blend_color", channel),
            LoadSource::Driver(DriverValue::DepthRange(component)) => driver("depth_range", component),
            LoadSource::Driver(DriverValue::WindowYScale) => driver("window_y_scale", 0),
            LoadSource::Driver(DriverValue::WindowYOffset) => driver("window_y_offset", 0),
            LoadSource::Driver(DriverValue::InstanceIndex) => driver("instance_index", 0),
            LoadSource::Driver(DriverValue::BaseVertex) => driver("base_vertex", 0),
            LoadSource::Driver(DriverValue::BaseInstance) => driver("base_instance", 0),
            LoadSource::Driver(DriverValue::DrawIndex) => driver("draw_index", 0),
        }
    }

    /// A scalar that the application supplies.
    pub fn uniform(&self, scalar: interface::UniformScalar) -> UniformScalar {
        let uniform = self.program.interfaces.uniform(scalar);
        let offset = |layout| byte_offset(&uniform.shape, layout, scalar.index);
        let storage = match &uniform.binding {
            Binding::Block { descriptor: block, layout } => {
                Storage::Uniform { descriptor: descriptor(*block), offset: offset(layout) }
            }
            Binding::Push { layout } => Storage::Push { offset: offset(layout) },
            Binding::Loose { location } => Storage::Loose {
                location: self.locations.get(&(scalar.stage, scalar.uniform)).copied().or(*location),
            },
            &Binding::TextureSize { image, location } => {
                Storage::TextureSize { image: descriptor(image), location }
            }
            &Binding::SamplerState { image, sampler, location } => {
                Storage::SamplerState { image: descriptor(image), sampler: sampler.map(descriptor), location }
            }
            Binding::Host { .. } => unreachable!("nobody supplies the results of a host program"),
        };
        UniformScalar {
            name: uniform.name.clone(),
            index: scalar.index,
            stage: scalar.stage,
            scalar: scalar_name(uniform.shape.scalar),
            storage,
            initial: self.program.interfaces.initial_value(scalar),
        }
    }
}

/// The colour outputs whose surfaces are not plain.
fn targets(fragment: &FragmentProgram) -> Vec<Target> {
    let unusual =
        fragment.surfaces.into_iter().zip(0..).filter(|(surface, _)| *surface != Surface::default());
    unusual.map(|(Surface { format, logic_op }, output)| Target { output, format, logic_op }).collect()
}

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    super::SCALARS[scalar as usize]
}

pub(super) fn descriptor(
    interface::Descriptor { set, binding, element }: interface::Descriptor,
) -> Descriptor {
    Descriptor { set, binding, element }
}

/// Where the scalar with this flat index lies in its block.
pub(crate) fn byte_offset(shape: &Shape, layout: &Layout, index: u32) -> u32 {
    let components = u32::from(shape.components);
    let (row, column) = (index % components, index % shape.element_size() / components);
    let (strided, packed) = if layout.row_major && shape.columns > 1 { (row, column) } else { (column, row) };
    let mut offset = layout.offset.saturating_add(strided.saturating_mul(layout.matrix_stride));
    let mut element = index / shape.element_size();
    for (&length, &stride) in shape.dimensions.iter().zip(&layout.array_strides).rev() {
        offset = offset.saturating_add((element % length).saturating_mul(stride));
        element /= length;
    }
    offset.saturating_add(packed * SCALAR_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_follow_strides_and_matrix_order() {
        // mat2x3 m[2][3], at byte 64.
        let shape = Shape { scalar: Scalar::F32, components: 3, columns: 2, dimensions: [2, 3].into() };
        let by_column =
            Layout { offset: 64, array_strides: [144, 48].into(), matrix_stride: 16, row_major: false };
        let by_row = Layout { row_major: true, ..by_column.clone() };
        // m[1][2], column 1, row 2.
        let last = 35;
        assert_eq!(byte_offset(&shape, &by_column, last), 64 + 144 + 2 * 48 + 16 + 2 * 4);
        assert_eq!(byte_offset(&shape, &by_row, last), 64 + 144 + 2 * 48 + 2 * 16 + 4);
    }

    #[test]
    fn a_vector_in_a_row_major_block_is_packed() {
        let shape = Shape { scalar: Scalar::F32, components: 4, columns: 1, dimensions: Default::default() };
        let layout = Layout { offset: 16, row_major: true, ..Layout::default() };
        assert_eq!(byte_offset(&shape, &layout, 3), 28);
    }
}
