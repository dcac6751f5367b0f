//! Describes a stage's interface as symbols and link records, or says why the container cannot.

mod fragment;
mod vertex;

use std::collections::BTreeMap;

pub use fragment::{LinkRecord, fragment_inputs, of_fragment};
pub use vertex::{of_vertex, of_vertex_interface};

use super::format::{Piece, Symbol, driver_symbol, resource, type_code};
use crate::isa::number::{from_fp20, from_fx10, to_fp20};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::{DriverValue, Interfaces, Scalar, Shape, Stage, Variable, VaryingPlace};
use crate::model::program::LoadSource;
use crate::model::source::Origin;

/// The most elements of one array that get a record. Those before the last one in use need one too.
pub const MAX_ELEMENTS: u32 = 1 << 16;

pub fn inexpressible<T>(message: String, origin: Origin, help: &str) -> Outcome<T> {
    Err(Box::new(Diagnostic::error(Code::Inexpressible, message).at(origin).help(help)))
}

fn not_whole<T>(name: &str, origin: Origin) -> Outcome<T> {
    let message =
        format!("`{name}` does not lie whole in a vector of its own, as the vendor's container needs");
    inexpressible(message, origin, "compile the stage alone, with `Options::whole_uniforms`")
}

pub fn named(name: &str, origin: Origin) -> Outcome<&str> {
    if name.is_empty() {
        let message = "the vendor's container binds by name, and this module has no names".into();
        return inexpressible(message, origin, "compile a module that has not been stripped");
    }
    Ok(name)
}

/// The name of one vector of a variable. An array of arrays counts its elements flat.
fn vector_name(name: &str, shape: &Shape, vector: u32) -> String {
    let columns = u32::from(shape.columns);
    let indices = [(!shape.dimensions.is_empty(), vector / columns), (columns > 1, vector % columns)];
    indices
        .iter()
        .filter(|index| index.0)
        .fold(name.to_owned(), |name, (_, index)| format!("{name}[{index}]"))
}

/// Adds the records of a variable: one for each vector, and one before the columns of each matrix.
/// `bound` has the resource and locations of the vectors that are used.
fn add_variable(
    symbols: &mut Vec<Symbol>,
    (name, shape, origin): (&str, &Shape, Origin),
    floats: u32,
    bound: &BTreeMap<u32, (u32, Vec<u32>)>,
) -> Outcome<()> {
    let (name, columns) = (named(name, origin)?, u32::from(shape.columns));
    let elements = bound.keys().next_back().map_or(0, |last| last / columns + 1);
    if elements > MAX_ELEMENTS {
        let message = format!(
            "`{name}` needs {elements} records in the vendor's container, but the limit is {MAX_ELEMENTS}"
        );
        return inexpressible(message, origin, "shorten the array");
    }
    let record = |name, columns, bound: Option<&(u32, Vec<u32>)>| {
        let (resource, locations) = bound.cloned().unwrap_or((resource::NONE, Vec::new()));
        let kind = type_code(shape.scalar, floats, shape.components, columns);
        Symbol { name, kind, resource, locations, ..Symbol::default() }
    };
    for element in 0..elements {
        let vectors = element * columns..(element + 1) * columns;
        if columns > 1 {
            let whole = vector_name(name, &Shape { columns: 1, ..shape.clone() }, element);
            symbols.push(record(
                whole,
                shape.columns,
                bound.range(vectors.clone()).next().map(|first| first.1),
            ));
        }
        symbols.extend(vectors.map(|vector| record(vector_name(name, shape, vector), 1, bound.get(&vector))));
    }
    Ok(())
}

fn built_in(name: &str, semantic: &str, kind: u32, resource: u32, location: Option<u32>) -> Symbol {
    let is_output = !matches!(resource, resource::FRAG_COORD | resource::POINT_COORD);
    let locations = location.into_iter().collect();
    Symbol {
        name: name.into(),
        kind,
        resource,
        locations,
        semantic: semantic.into(),
        is_output,
        ..Symbol::default()
    }
}

/// The record of one vector of a varying. It includes the components before its first, so that both stages agree.
fn varying(variable: &Variable, location: u32, number: usize, place: u32, floats: u32) -> Outcome<Symbol> {
    let name =
        vector_name(named(&variable.name, variable.origin)?, &variable.shape, location - variable.location);
    let kind = type_code(variable.shape.scalar, floats, variable.component + variable.shape.components, 1);
    let resource = resource::VARYING + number as u32;
    if resource >= resource::NONE {
        let message = format!("`{name}` is one varying more than the vendor's container can number");
        return inexpressible(message, variable.origin, "pack small varyings into vectors");
    }
    let flat = variable.flat || variable.shape.scalar != Scalar::F32;
    Ok(Symbol { name, kind, resource, locations: vec![place], flat, ..Symbol::default() })
}

fn variable_at(variables: &[Variable], place: VaryingPlace) -> Outcome<usize> {
    let found =
        variables.iter().position(|variable| variable.index_at(place.location, place.component).is_some());
    // The vendor compiler fills both halves of a cell from a lone fx10, and so names a component past its end.
    let found = found
        .or_else(|| variables.iter().position(|variable| variable.index_at(place.location, 0).is_some()));
    let message = || format!("the varying at location {} belongs to no variable", place.location);
    found
        .map_or_else(|| inexpressible(message(), Origin::NONE, "compile the stage alone from its module"), Ok)
}

/// What has a record of its own: a uniform, or a symbol that the driver fills.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Uniform(Stage, u32),
    Driver(&'static str),
}

/// The locations of each vector of each owner.
#[derive(Default)]
struct Placed(BTreeMap<Owner, BTreeMap<u32, (u32, Vec<u32>)>>);

impl Placed {
    fn locations(&mut self, owner: Owner, vector: u32) -> &mut Vec<u32> {
        &mut self.0.entry(owner).or_default().entry(vector).or_insert((resource::UNIFORM, Vec::new())).1
    }

    /// `floats` gives the precision of an owner from its locations.
    fn add_to(
        self,
        symbols: &mut Vec<Symbol>,
        interfaces: &Interfaces,
        floats: impl Fn(&[u32]) -> u32,
    ) -> Outcome<()> {
        for (owner, bound) in self.0 {
            let floats =
                floats(&bound.values().flat_map(|(_, locations)| locations.clone()).collect::<Vec<_>>());
            let (name, shape, origin) = describe(owner, interfaces);
            add_variable(symbols, (name, &shape, origin), floats, &bound)?;
        }
        Ok(())
    }
}

fn describe(owner: Owner, interfaces: &Interfaces) -> (&str, Shape, Origin) {
    match owner {
        Owner::Uniform(stage, uniform) => {
            let uniform =
                interfaces.uniform(crate::model::interface::UniformScalar { stage, uniform, index: 0 });
            (&uniform.name, uniform.shape.clone(), uniform.origin)
        }
        Owner::Driver(name) => {
            let components = if name == driver_symbol(DriverValue::BlendColor(0)).0 { 4 } else { 1 };
            (
                name,
                Shape { scalar: Scalar::F32, components, columns: 1, dimensions: Default::default() },
                Origin::NONE,
            )
        }
    }
}

/// The owner, vector and component of what is not a literal.
fn owned(source: LoadSource, interfaces: &Interfaces) -> Option<(Owner, u32, u8)> {
    match source {
        LoadSource::Uniform(scalar) => {
            let size = u32::from(interfaces.uniform(scalar).shape.components);
            Some((
                Owner::Uniform(scalar.stage, scalar.uniform),
                scalar.index / size,
                (scalar.index % size) as u8,
            ))
        }
        LoadSource::Driver(value) => {
            let (name, component) = driver_symbol(value);
            Some((Owner::Driver(name), 0, component))
        }
        LoadSource::Bits(_) => None,
    }
}

/// The container holds literals as floats, which the driver encodes again.
fn add_literal(literals: &mut Vec<(Piece, f32)>, piece: Piece, bits: u32) {
    if piece.fx10 {
        literals.push((piece, from_fx10(bits)));
    } else if from_fp20(bits).is_normal() && to_fp20(from_fp20(bits)) == bits {
        literals.push((piece, from_fp20(bits)));
    } else {
        // Two fx10 in one register need not spell an fp20, but any 20 bits spell two fx10.
        let half = |high: u8| {
            (Piece { half: piece.half + high, fx10: true, ..piece }, from_fx10(bits >> (10 * high) & 0x3ff))
        };
        literals.extend([half(0), half(1)]);
    }
}
