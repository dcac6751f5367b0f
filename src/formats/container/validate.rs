//! Checks the indices and sizes of a loaded program once, so that the rest of the library can rely on them.
//!
//! The checksums catch accidents; this catches a file that another tool wrote wrongly. Instructions are left to
//! their decoders.

use crate::isa;
use crate::isa::block::Block;
use crate::model::interface::{Binding, DriverValue, Interface, Interfaces, Shape, Stage};
use crate::model::program::{CellSource, FragmentProgram, LoadSource, Program, VertexProgram};

const COMPONENTS: u8 = isa::vertex::LANES as u8;
const VERTEX_INSTRUCTIONS: usize = isa::vertex::MAX_INSTRUCTIONS;
const LINK_INSTRUCTIONS: usize = isa::link::MAX_INSTRUCTIONS;
/// Attribute slots, exports, texture units and TRAM rows each number this many.
const SLOTS: u8 = isa::vertex::ATTRIBUTES as u8;
const UNIFORM_REGISTERS: u8 = isa::fragment::UNIFORMS as u8;
const ROWS: u32 = isa::fragment::MAX_ROWS as u32;
const EXECS: u32 = isa::fragment::PASS_ENTRIES as u32;
/// The most that a spill instruction can name.
const SPILL_SLOTS: u32 = 1 << 18;

/// The name of the part that is out of range.
type Check = Result<(), &'static str>;

fn require(holds: bool, part: &'static str) -> Check {
    if holds { Ok(()) } else { Err(part) }
}

pub(crate) fn program(program: &Program) -> Check {
    let interfaces = &program.interfaces;
    interface(&interfaces.vertex)?;
    interface(&interfaces.fragment)?;
    host_programs(interfaces)?;
    program.vertex.iter().try_for_each(|stage| vertex(stage, interfaces))?;
    program.fragment.iter().try_for_each(|stage| fragment(stage, interfaces))?;
    require(program.link.len() <= LINK_INSTRUCTIONS, "the length of the link program")
}

fn shape(shape: &Shape) -> Check {
    let fits = |size| (1..=COMPONENTS).contains(&size);
    require(fits(shape.components) && fits(shape.columns) && !shape.dimensions.contains(&0), "a type")
}

fn interface(interface: &Interface) -> Check {
    for variable in interface.inputs.iter().chain(&interface.outputs) {
        shape(&variable.shape)?;
        require(variable.component < COMPONENTS, "a variable's component")?;
    }
    for uniform in &interface.uniforms {
        shape(&uniform.shape)?;
        if let Binding::Block { layout, .. } | Binding::Push { layout } = &uniform.binding {
            require(layout.array_strides.len() == uniform.shape.dimensions.len(), "a uniform's layout")?;
        }
    }
    Ok(())
}

fn host_programs(interfaces: &Interfaces) -> Check {
    for uniform in interfaces.vertex.uniforms.iter().chain(&interfaces.fragment.uniforms) {
        let Binding::Host { program } = &uniform.binding else { continue };
        let fits =
            uniform.shape.element_size() == 1 && uniform.shape.elements() as usize == program.results.len();
        require(fits && program.is_sound(), "a step of a host program")?;
        for input in program.inputs() {
            source(input, interfaces)?;
            let is_computed = matches!(input, LoadSource::Uniform(scalar)
                if matches!(interfaces.uniform(scalar).binding, Binding::Host { .. }));
            require(!is_computed, "an input of a host program")?;
        }
    }
    Ok(())
}

fn source(source: LoadSource, interfaces: &Interfaces) -> Check {
    match source {
        LoadSource::Uniform(scalar) => {
            let owner =
                if scalar.stage == Stage::Fragment { &interfaces.fragment } else { &interfaces.vertex };
            let shape = &owner.uniforms.get(scalar.uniform as usize).ok_or("a uniform")?.shape;
            require(scalar.index / shape.element_size() < shape.elements(), "a uniform's component")
        }
        LoadSource::Driver(DriverValue::BlendColor(channel)) => {
            require(channel < COMPONENTS, "a driver value")
        }
        LoadSource::Driver(DriverValue::DepthRange(component)) => require(component < 3, "a driver value"),
        LoadSource::Driver(_) | LoadSource::Bits(_) => Ok(()),
    }
}

fn vertex(vertex: &VertexProgram, interfaces: &Interfaces) -> Check {
    require((1..=VERTEX_INSTRUCTIONS).contains(&vertex.code.len()), "the length of the vertex program")?;
    for attribute in &vertex.attributes {
        let input = interfaces.vertex.inputs.get(attribute.variable as usize).ok_or("an attribute")?;
        require(attribute.slot < SLOTS && attribute.column < input.shape.vectors(), "an attribute")?;
    }
    for load in &vertex.constants {
        require(load.component < COMPONENTS, "a vertex constant")?;
        source(load.source, interfaces)?;
    }
    for export in &vertex.exports {
        require(export.export < SLOTS && export.lane < COMPONENTS, "an export")?;
        require(export.varying.component < COMPONENTS, "a varying")?;
    }
    require(vertex.point_size_export.is_none_or(|export| export < SLOTS), "the point size's export")
}

fn fragment(fragment: &FragmentProgram, interfaces: &Interfaces) -> Check {
    require(!fragment.passes.is_empty(), "the number of passes")?;
    for pass in &fragment.passes {
        let fits = matches!(pass.code[..], [_, _, 1..=ROWS, 1..=EXECS, ..]);
        require(fits, "the header of a pass")?;
        require(Block::decode(&pass.code).is_ok(), "a table of a pass")?;
    }
    for load in fragment.uniforms.iter().chain(fragment.passes.iter().flat_map(|pass| &pass.reloads)) {
        require(load.register < UNIFORM_REGISTERS, "a uniform register")?;
        source(load.source, interfaces)?;
    }
    let known = |&sampler: &u32| (sampler as usize) < interfaces.fragment.samplers.len();
    require(fragment.samplers.len() <= SLOTS.into() && fragment.samplers.iter().all(known), "a sampler")?;
    for cell in &fragment.cells {
        let source_fits = match cell.source {
            CellSource::Varying { place, .. } => place.component < COMPONENTS,
            CellSource::PointCoord(axis) => axis < 2,
            CellSource::PositionW | CellSource::Depth => true,
        };
        require(source_fits && cell.row < SLOTS && cell.column < COMPONENTS, "a TRAM cell")?;
    }
    require(fragment.spill_slots <= SPILL_SLOTS, "the number of spill slots")
}
