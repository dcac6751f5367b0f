//! Checks that the link program fills each cell that the fragment program reads, from the right export.

use crate::isa::link::{Component, Instruction};
use crate::isa::vertex::EXPORTS;
use crate::model::program::{Cell, CellSource, FragmentProgram, VertexProgram};

/// What one component of a link instruction delivers.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Export { export: Option<u8>, lane: u8, flat: bool },
    Depth,
    Sprite(u8),
}

pub(super) fn check(
    code: &[Instruction],
    vertex: &VertexProgram,
    fragment: &FragmentProgram,
) -> Result<(), String> {
    for cell in &fragment.cells {
        let (wanted, found) = (wanted(cell.source, vertex), delivered(code, cell, vertex.export_mask));
        if wanted.is_none() || found != wanted.as_slice() {
            return Err(format!("the link program fills {cell:?} with {found:?}, not {wanted:?}"));
        }
    }
    Ok(())
}

fn wanted(source: CellSource, vertex: &VertexProgram) -> Option<Content> {
    Some(match source {
        CellSource::Varying { place, flat } => {
            let export = vertex.exports.iter().find(|export| export.varying == place)?;
            Content::Export { export: Some(export.export), lane: export.lane, flat }
        }
        CellSource::PositionW => Content::Export { export: Some(0), lane: 3, flat: false },
        CellSource::Depth => Content::Depth,
        CellSource::PointCoord(0) => Content::Sprite(Component::SPRITE_S),
        CellSource::PointCoord(_) => Content::Sprite(Component::SPRITE_T),
    })
}

fn delivered(code: &[Instruction], cell: &Cell, export_mask: u16) -> Vec<Content> {
    let mut contents = Vec::new();
    for instruction in code.iter().filter(|instruction| instruction.row == cell.row) {
        let export = (0..EXPORTS as u8).filter(|n| export_mask >> n & 1 != 0).nth(instruction.rank.into());
        for (component, lane) in instruction.components.iter().zip(0..) {
            if (component.column, component.part) == (cell.column, Some(cell.part)) {
                contents.push(match component.sprite {
                    0 if instruction.depth && lane == 0 => Content::Depth,
                    0 => Content::Export { export, lane, flat: component.flat },
                    sprite => Content::Sprite(sprite),
                });
            }
        }
    }
    contents
}
