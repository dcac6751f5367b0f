//! The symbols and link records of a fragment stage: varyings, uniforms, samplers and outputs.

use super::{Placed, add_literal, built_in, named, owned, variable_at, varying};
use crate::formats::cgbin::format::{Piece, Symbol, key, kind, resource};
use crate::model::diagnostic::Outcome;
use crate::model::interface::{Interfaces, TextureKind, Variable};
use crate::model::program::{CellSource, FragmentProgram, LoadSource, Part, UniformLoad};

/// Copies from one source to one TRAM row: the key, the row, and a nibble for each component.
pub type LinkRecord = (u8, u8, u16);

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
                TextureKind::Array => kind::SAMPLER_ARRAY,
            },
            resource: resource::SAMPLER + unit,
            ..Symbol::default()
        });
    }
    fragment_uniforms(program, interfaces, &mut symbols)?;
    Ok((symbols, links))
}

/// Adds the symbols of the varyings and built-ins that are read, and returns their link records.
pub fn fragment_inputs(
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
            CellSource::Varying { place, .. } => {
                let entry = variable_at(inputs, place)?;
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
        // The driver turns a record of the depth into an instruction of another form, so that holds nothing else.
        match links.iter_mut().find(|link| {
            key != key::FRAG_COORD
                && (link.0, link.1) == (key, cell.row)
                && link.2 >> (4 * component) & 15 == 0
        }) {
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
