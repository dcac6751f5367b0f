//! The symbols of a vertex stage: attributes, exports and constants.

use std::collections::BTreeMap;

use super::{
    Placed, add_variable, built_in, describe, inexpressible, not_whole, owned, variable_at, varying,
};
use crate::formats::cgbin::format::{Symbol, kind, resource};
use crate::model::diagnostic::Outcome;
use crate::model::interface::{Interfaces, Variable};
use crate::model::program::{LoadSource, VertexProgram};

/// The symbols of a vertex stage.
pub fn of_vertex(program: &VertexProgram, interfaces: &Interfaces) -> Outcome<Vec<Symbol>> {
    let mut symbols = of_vertex_interface(program, interfaces)?;
    vertex_constants(program, interfaces, &mut symbols)?;
    Ok(symbols)
}

/// Those of its attributes and outputs.
pub fn of_vertex_interface(program: &VertexProgram, interfaces: &Interfaces) -> Outcome<Vec<Symbol>> {
    let mut symbols = vec![built_in("gl_Position", "POSITION", kind::HIGHP + 3, resource::POSITION, Some(0))];
    symbols.extend(program.point_size_export.map(|export| {
        built_in("gl_PointSize", "PSIZE", kind::HIGHP, resource::POINT_SIZE, Some(export.into()))
    }));
    for (entry, input) in (0..).zip(&interfaces.vertex.inputs) {
        let own = program.attributes.iter().filter(|attribute| attribute.variable == entry);
        let bound: BTreeMap<_, _> = own
            .map(|attribute| {
                (attribute.column, (resource::ATTRIBUTE + u32::from(attribute.slot), Vec::new()))
            })
            .collect();
        if !bound.is_empty() {
            add_variable(&mut symbols, (&input.name, &input.shape, input.origin), kind::HIGHP, &bound)?;
        }
    }
    vertex_outputs(program, &interfaces.vertex.outputs, &mut symbols)?;
    Ok(symbols)
}

fn vertex_outputs(program: &VertexProgram, outputs: &[Variable], symbols: &mut Vec<Symbol>) -> Outcome<()> {
    let mut exports = BTreeMap::new();
    for export in &program.exports {
        let entry = variable_at(outputs, export.varying)?;
        let first = *exports.entry((entry, export.varying.location)).or_insert(export.export);
        if first != export.export || export.lane != export.varying.component {
            let message = format!(
                "`{}` has no export of its own, which the vendor's container needs",
                outputs[entry].name
            );
            return inexpressible(
                message,
                outputs[entry].origin,
                "pack the varyings into at most 15 vectors, the point size included",
            );
        }
    }
    // A varying that is declared and never written must still link, and may read anything.
    let declared = outputs.iter().enumerate().flat_map(|(entry, output)| {
        (0..output.shape.vectors()).map(move |vector| (entry, output.location.saturating_add(vector)))
    });
    for vector in declared {
        if exports.len() >= (resource::NONE - resource::VARYING) as usize {
            break;
        }
        exports.entry(vector).or_insert(0);
    }
    for (number, ((entry, location), export)) in exports.into_iter().enumerate() {
        symbols.push(Symbol {
            is_output: true,
            ..varying(&outputs[entry], location, number, export.into(), kind::HIGHP)?
        });
    }
    Ok(())
}

fn vertex_constants(
    program: &VertexProgram,
    interfaces: &Interfaces,
    symbols: &mut Vec<Symbol>,
) -> Outcome<()> {
    let mut placed = Placed::default();
    let mut literals: BTreeMap<u8, [u32; 4]> = BTreeMap::new();
    for load in &program.constants {
        let Some((owner, vector, component)) = owned(load.source, interfaces) else {
            if let LoadSource::Bits(bits) = load.source {
                literals.entry(load.slot).or_default()[usize::from(load.component)] = bits;
            }
            continue;
        };
        let locations = placed.locations(owner, vector);
        if locations.is_empty() {
            locations.push(load.slot.into());
        }
        let belongs =
            |source| owned(source, interfaces).is_some_and(|other| (other.0, other.1) == (owner, vector));
        let alone = program.constants.iter().all(|other| other.slot != load.slot || belongs(other.source));
        if !alone || component != load.component || locations[0] != u32::from(load.slot) {
            let (name, _, origin) = describe(owner, interfaces);
            return not_whole(name, origin);
        }
    }
    placed.add_to(symbols, interfaces, |_| kind::HIGHP)?;
    symbols.extend(literals.into_iter().enumerate().map(|(number, (slot, value))| Symbol {
        name: format!("internal-constant-{number}"),
        kind: kind::HIGHP + 3,
        resource: resource::UNIFORM,
        locations: vec![slot.into()],
        value: Some(value),
        ..Symbol::default()
    }));
    Ok(())
}
