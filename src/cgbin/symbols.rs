//! Describes a stage's interface as symbols and link records, or says why the container cannot.

use std::collections::BTreeMap;

use super::format::{Piece, Symbol, driver_symbol, key, kind, resource, type_code};
use crate::diagnostic::{Code, Diagnostic, Outcome};
use crate::interface::{DriverValue, Interfaces, Scalar, Shape, Stage, TextureKind, Variable, VaryingPlace};
use crate::isa::number::{from_fp20, from_fx10, to_fp20};
use crate::program::{CellSource, FragmentProgram, LoadSource, Part, UniformLoad, VertexProgram};
use crate::source::Origin;

/// The most elements of one array that get a record. Those before the last one in use need one too.
const MAX_ELEMENTS: u32 = 1 << 16;

/// Copies from one source to one TRAM row: the key, the row, and a nibble for each component.
pub type LinkRecord = (u8, u8, u16);

fn inexpressible<T>(message: String, origin: Origin, help: &str) -> Outcome<T> {
    Err(Box::new(Diagnostic::error(Code::Inexpressible, message).at(origin).help(help)))
}

fn not_whole<T>(name: &str, origin: Origin) -> Outcome<T> {
    let message =
        format!("`{name}` does not lie whole in a vector of its own, as the vendor's container needs");
    inexpressible(message, origin, "compile the stage alone, with `Options::whole_uniforms`")
}

fn named(name: &str, origin: Origin) -> Outcome<&str> {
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
    Symbol { name: name.into(), kind, resource, locations, value: None, semantic: semantic.into(), is_output }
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
    Ok(Symbol { name, kind, resource, locations: vec![place], ..Symbol::default() })
}

fn variable_at(variables: &[Variable], place: VaryingPlace) -> Outcome<usize> {
    let found =
        variables.iter().position(|variable| variable.index_at(place.location, place.component).is_some());
    found.ok_or_else(|| Box::new(Diagnostic::internal("cgbin", "a varying belongs to no variable")))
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
            let uniform = interfaces.uniform(crate::interface::UniformScalar { stage, uniform, index: 0 });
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

/// The symbols of a vertex stage.
pub fn of_vertex(program: &VertexProgram, interfaces: &Interfaces) -> Outcome<Vec<Symbol>> {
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
    vertex_constants(program, interfaces, &mut symbols)?;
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

/// The symbols and link records of a fragment stage. `targets` has a bit for each colour output that it stores.
pub fn of_fragment(
    program: &FragmentProgram,
    interfaces: &Interfaces,
    targets: u32,
) -> Outcome<(Vec<Symbol>, Vec<LinkRecord>)> {
    let color = |target| {
        let (name, semantic) = match targets {
            1 => ("gl_FragColor".into(), "COLOR".into()),
            _ => (format!("gl_FragData[{target}]"), format!("COLOR{target}")),
        };
        built_in(&name, &semantic, kind::HIGHP + 3, resource::COLOR + target, None)
    };
    let mut symbols: Vec<Symbol> =
        (0..u32::BITS).filter(|target| targets >> target & 1 != 0).map(color).collect();
    let links = fragment_inputs(program, &interfaces.fragment.inputs, &mut symbols)?;
    for (unit, &entry) in (0..).zip(&program.samplers) {
        let sampler = &interfaces.fragment.samplers[entry as usize];
        symbols.push(Symbol {
            name: named(&sampler.name, sampler.origin)?.into(),
            kind: match sampler.kind {
                TextureKind::D2 => kind::SAMPLER_2D,
                TextureKind::Cube => kind::SAMPLER_CUBE,
                TextureKind::Array => {
                    let message = "how the vendor's container describes an array texture is not known";
                    let error = Diagnostic::error(Code::Inexpressible, message).at(sampler.origin);
                    return Err(error.help("use the default container, or `--emit c`").into());
                }
            },
            resource: resource::SAMPLER + unit,
            ..Symbol::default()
        });
    }
    fragment_uniforms(program, interfaces, &mut symbols)?;
    Ok((symbols, links))
}

fn fragment_inputs(
    program: &FragmentProgram,
    inputs: &[Variable],
    symbols: &mut Vec<Symbol>,
) -> Outcome<Vec<LinkRecord>> {
    let mut vectors = Vec::new();
    let mut links: Vec<LinkRecord> = Vec::new();
    for cell in &program.cells {
        let (key, component) = match cell.source {
            CellSource::Depth => (key::FRAG_COORD, 2),
            CellSource::PositionW => (key::FRAG_COORD, 3),
            CellSource::PointCoord(axis) => (key::POINT_COORD, axis),
            CellSource::Varying { place, flat } => {
                let entry = variable_at(inputs, place)?;
                if flat {
                    let message =
                        format!("`{}` is flat, which the vendor's container cannot say", inputs[entry].name);
                    return inexpressible(
                        message,
                        inputs[entry].origin,
                        "interpolate it, or use another output format",
                    );
                }
                let number = vectors
                    .iter()
                    .position(|&known| known == (entry, place.location))
                    .unwrap_or(vectors.len());
                let key = key::FIRST_VARYING + number as u8;
                if number == vectors.len() {
                    vectors.push((entry, place.location));
                    symbols.push(varying(&inputs[entry], place.location, number, key.into(), kind::MEDIUMP)?);
                }
                (key, place.component)
            }
        };
        let nibble = u16::from(cell.part.halves() << 2 | cell.column) << (4 * component);
        match links
            .iter_mut()
            .find(|link| (link.0, link.1) == (key, cell.row) && link.2 >> (4 * component) & 15 == 0)
        {
            Some(link) => link.2 |= nibble,
            None => links.push((key, cell.row, nibble)),
        }
    }
    let built_ins = [
        built_in("gl_FragCoord", "WPOS", kind::HIGHP + 3, resource::FRAG_COORD, Some(key::FRAG_COORD.into())),
        built_in("gl_PointCoord", "", kind::HIGHP + 1, resource::POINT_COORD, Some(key::POINT_COORD.into())),
    ];
    symbols.extend(
        built_ins
            .into_iter()
            .filter(|symbol| links.iter().any(|link| symbol.locations == [u32::from(link.0)])),
    );
    Ok(links)
}

fn fragment_uniforms(
    program: &FragmentProgram,
    interfaces: &Interfaces,
    symbols: &mut Vec<Symbol>,
) -> Outcome<()> {
    let reloads = (0..)
        .zip(&program.passes)
        .flat_map(|(pass, each)| each.reloads.iter().map(move |load| (Some(pass), load)));
    let mut loads: Vec<(Piece, &UniformLoad)> =
        (program.uniforms.iter().map(|load| (None, load)).chain(reloads))
            .map(|(pass, load)| {
                let half = 2 * load.register + u8::from(load.part == Part::Fx10High);
                (Piece { half, components: 1, fx10: load.part != Part::Fp20, pass }, load)
            })
            .collect();
    loads.sort_by_key(|(piece, _)| (piece.pass, piece.half));
    let mut placed = Placed::default();
    let mut literals = Vec::new();
    for (piece, load) in loads {
        if let LoadSource::Bits(bits) = load.source {
            add_literal(&mut literals, piece, bits);
        }
        let Some((owner, vector, component)) = owned(load.source, interfaces) else { continue };
        let locations = placed.locations(owner, vector);
        let goes_on = |last: Piece| {
            (last.fx10, last.pass) == (piece.fx10, piece.pass)
                && last.components >> component == 0
                && last.half_after(last.components.count_ones()) == u32::from(piece.half)
        };
        let last = locations.pop_if(|last| goes_on(Piece::decode(*last))).map(Piece::decode);
        let start = last.unwrap_or(Piece { components: 0, ..piece });
        locations.push(Piece { components: start.components | 1 << component, ..start }.encode());
    }
    let floats = |all: &[u32]| {
        if all.iter().all(|&word| Piece::decode(word).fx10) { kind::LOWP } else { kind::MEDIUMP }
    };
    placed.add_to(symbols, interfaces, floats)?;
    symbols.extend(literals.into_iter().enumerate().map(|(number, (piece, value))| Symbol {
        name: format!("@new_uniform_{number}"),
        kind: if piece.fx10 { kind::MADE_FX10 } else { kind::MADE_FP20 },
        resource: resource::UNIFORM,
        locations: vec![piece.encode()],
        value: Some([value.to_bits(), 0, 0, 0]),
        ..Symbol::default()
    }));
    Ok(())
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
