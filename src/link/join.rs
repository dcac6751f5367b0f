//! Writes the link program, which copies vertex exports into the TRAM cells that the fragment program reads.
//!
//! One instruction reads one export, writes one row, is flat or not as a whole, and sends each component to at most
//! one cell. So the cells that agree in export, row and flatness need as many instructions as their most copied
//! component has cells, and that is how many they get.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::isa::link::{self, Component, MAX_INSTRUCTIONS};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;
use crate::model::program::{Cell, CellSource, FragmentProgram, Part, VertexProgram};

/// The rank of the position among the enabled exports.
const POSITION: u8 = 0;

/// What an instruction does to the components that it reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Smooth,
    Flat,
    /// x is replaced by the window depth.
    Depth,
    /// x and y are replaced by the sprite coordinates.
    Sprite,
}

/// What the cells of one instruction have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    row: u8,
    rank: u8,
    mode: Mode,
}

/// An instruction, with the column and part that each component of the export goes to.
struct Instruction {
    route: Route,
    targets: [Option<(u8, Part)>; 4],
}

/// The fewest link instructions that fill the fragment program's cells.
pub(crate) fn instructions(vertex: &VertexProgram, fragment: &FragmentProgram) -> Outcome<Vec<[u32; 2]>> {
    let mut program: SmallVec<[Instruction; 8]> = SmallVec::new();
    for cell in &fragment.cells {
        let (route, lane) = route(vertex, cell);
        let open = program.iter().position(|other| other.route == route && other.targets[lane].is_none());
        let index = open.unwrap_or_else(|| {
            program.push(Instruction { route, targets: [None; 4] });
            program.len() - 1
        });
        program[index].targets[lane] = Some((cell.column, cell.part));
    }
    if program.len() > MAX_INSTRUCTIONS {
        return Err(Box::new(too_long(program.len())));
    }
    if program.is_empty() {
        // The count register cannot say zero, and this instruction skips every component.
        return Ok(vec![[0, 0]]);
    }
    // The order has no effect. This one is that of NVIDIA's driver, where it can be told without names.
    program.sort_by_key(|&Instruction { route, .. }| (route.rank, Reverse(route.row), route.mode));
    program.iter().map(encode).collect()
}

/// The route to a cell, and the component of the export that feeds it.
fn route(vertex: &VertexProgram, cell: &Cell) -> (Route, usize) {
    let (rank, lane, mode) = match cell.source {
        CellSource::PositionW => (POSITION, 3, Mode::Smooth),
        CellSource::Depth => (POSITION, 0, Mode::Depth),
        CellSource::PointCoord(axis) => (POSITION, axis, Mode::Sprite),
        CellSource::Varying { place, flat } => {
            // A varying that is never written may hold anything, but its cell must be filled.
            let export = vertex.exports.iter().find(|export| export.varying == place);
            let (number, lane) = export.map_or((0, place.component), |export| (export.export, export.lane));
            (vertex.export_rank(number) as u8, lane, if flat { Mode::Flat } else { Mode::Smooth })
        }
    };
    (Route { row: cell.row, rank, mode }, usize::from(lane % 4))
}

fn encode(instruction: &Instruction) -> Outcome<[u32; 2]> {
    let Route { row, rank, mode } = instruction.route;
    let mut components = instruction.targets.map(|target| Component {
        flat: mode == Mode::Flat,
        ..target.map_or_else(Component::default, |(column, part)| Component::to(column, part))
    });
    for (component, axis) in components.iter_mut().zip([Component::SPRITE_S, Component::SPRITE_T]) {
        if mode == Mode::Sprite {
            component.sprite = axis;
        }
    }
    let encoded = link::Instruction { rank, row, depth: mode == Mode::Depth, components, unknown: 0 }
        .with_primitive_flags()
        .encode();
    encoded.map_err(|error| Box::new(Diagnostic::internal("link", error)))
}

fn too_long(need: usize) -> Diagnostic {
    let message = format!("the varyings need {need} link instructions, but the limit is {MAX_INSTRUCTIONS}");
    Diagnostic::error(Code::Budget, message)
        .in_stage(Stage::Fragment)
        .note("a link instruction copies from one vertex export to one row of the interpolators' memory")
        .help("use fewer varyings, or compile both stages in one run so that they are laid out together")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::interface::VaryingPlace;
    use crate::model::program::Export;

    /// Locations 0 and 1 in exports 7 and 9.
    fn link(cells: &[(CellSource, u8, u8, Part)]) -> Outcome<Vec<[u32; 2]>> {
        let exports = (0..8).map(|index| Export {
            varying: VaryingPlace { location: u32::from(index / 4), component: index % 4 },
            export: 7 + 2 * (index / 4),
            lane: index % 4,
        });
        let vertex = VertexProgram {
            exports: exports.collect(),
            export_mask: 1 | 1 << 7 | 1 << 9,
            ..Default::default()
        };
        let cells = cells.iter().map(|&(source, row, column, part)| Cell { source, row, column, part });
        instructions(&vertex, &FragmentProgram { cells: cells.collect(), ..Default::default() })
    }

    fn varying(location: u32, component: u8, flat: bool) -> CellSource {
        CellSource::Varying { place: VaryingPlace { location, component }, flat }
    }

    #[test]
    fn a_vector_takes_one_instruction() {
        let halves = [(1, Part::Fx10Low), (1, Part::Fx10High), (0, Part::Fx10Low), (0, Part::Fx10High)];
        let cells: Vec<_> = (0..)
            .zip(halves)
            .map(|(lane, (column, part))| (varying(1, lane, false), 3, column, part))
            .collect();
        assert_eq!(link(&cells).unwrap(), [[2 << 3 | 3 << 9, 0x8495]]);
    }

    #[test]
    fn copies_and_flat_cells_take_their_own() {
        let sources = [varying(0, 0, false), varying(0, 0, false), varying(0, 1, false), varying(0, 2, true)];
        let cells: Vec<_> =
            (0..).zip(sources).map(|(column, source)| (source, 0, column, Part::Fp20)).collect();
        assert_eq!(link(&cells).unwrap(), [[8, 0xec], [8, 0x0d], [0x2222_0008, 0xf_0f00]]);
    }

    #[test]
    fn built_ins_and_unwritten_varyings_read_the_position() {
        let cells = [
            (CellSource::Depth, 1, 3, Part::Fp20),
            (CellSource::PositionW, 1, 0, Part::Fp20),
            (CellSource::PointCoord(0), 1, 1, Part::Fp20),
            (CellSource::PointCoord(1), 1, 2, Part::Fp20),
            (varying(5, 1, false), 2, 0, Part::Fp20),
        ];
        assert_eq!(link(&cells).unwrap(), [[0x400, 0xc0], [0x200, 0xc000], [0x201, 0xf], [0x95_0200, 0xed]]);
    }

    #[test]
    fn the_program_has_one_to_32_instructions() {
        assert_eq!(link(&[]).unwrap(), [[0, 0]]);
        let cells: Vec<_> =
            (0..33).map(|cell| (varying(0, 0, false), cell / 4, cell % 4, Part::Fp20)).collect();
        assert_eq!(link(&cells[..32]).unwrap().len(), 32);
        assert_eq!(link(&cells).unwrap_err().code, Code::Budget);
    }
}
