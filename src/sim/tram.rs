//! The link program: it copies the exports of a primitive's vertices into the cells of the TRAM.

use super::fault::{Cause, Place, Undefined, Value};
use super::vertex::Vertex;
use crate::isa::fragment::TRAM_ROWS;
use crate::isa::link::{Component, Instruction};
use crate::isa::number::Part;
use crate::isa::vertex::EXPORTS;

/// The vertex that flat components come from: the last, as in GL.
const PROVOKING_VERTEX: usize = 2;

/// A component at the three vertices, rounded to its format.
type Corners = Result<[f32; 3], Undefined>;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// By [`Part`].
    parts: [Option<Corners>; 3],
    has_depth: bool,
}

/// The varyings of one primitive. A line repeats its second vertex, and a point its only one.
pub(super) struct Tram {
    rows: Vec<[Cell; 4]>,
}

impl Tram {
    /// For a point, `sprite` tells whether its t grows with GL's rows.
    pub fn link(
        code: &[Instruction],
        export_mask: u16,
        vertices: [&Vertex; 3],
        sprite: Option<bool>,
    ) -> Tram {
        let used = code.iter().map(|link| usize::from(link.row) + 1).max().unwrap_or(0);
        let mut rows = vec![[Cell::default(); 4]; used.min(TRAM_ROWS)];
        for (index, link) in code.iter().enumerate() {
            let place = Place::Link(index as u8);
            let mut enabled = (0..EXPORTS).filter(|export| export_mask >> export & 1 != 0);
            let Some(export) = enabled.nth(link.rank.into()) else { continue };
            for (lane, component) in link.components.iter().enumerate() {
                let Some(part) = component.part else { continue };
                let cell = &mut rows[usize::from(link.row)][usize::from(component.column)];
                if link.depth && lane == 0 {
                    cell.has_depth = true;
                    continue;
                }
                if component.sprite != 0 {
                    // A point's weights are its s and its t upwards.
                    cell.parts[part as usize] = Some(match sprite {
                        None => Err(Undefined { cause: Cause::NoPoint, place }),
                        Some(_) if component.sprite == Component::SPRITE_S => Ok([1.0, 0.0, 0.0]),
                        Some(true) => Ok([0.0, 1.0, 0.0]),
                        Some(false) => Ok([1.0, 0.0, 1.0]),
                    });
                    continue;
                }
                let corner = |vertex: usize| {
                    let vertex = vertices[if component.flat { PROVOKING_VERTEX } else { vertex }];
                    match vertex.value(export, lane, place)? {
                        value if value.is_nan() => Err(Undefined { cause: Cause::NotANumber, place }),
                        value => Ok(part.read(part.place(part.encode(value)))),
                    }
                };
                cell.parts[part as usize] = Some(corner(0).and_then(|a| Ok([a, corner(1)?, corner(2)?])));
            }
        }
        Tram { rows }
    }

    fn cell(&self, row: u8, column: usize) -> Option<&Cell> {
        self.rows.get(usize::from(row)).map(|cells| &cells[column])
    }

    /// `weights` are those of the first two vertices. The result is not yet rounded.
    pub fn interpolate(&self, row: u8, column: usize, part: Part, weights: [f32; 2], place: Place) -> Value {
        let corners = self.cell(row, column).and_then(|cell| cell.parts[part as usize]);
        let [a, b, c] = corners.unwrap_or(Err(Undefined { cause: Cause::EmptyCell, place }))?;
        Ok(c + weights[0] * (a - c) + weights[1] * (b - c))
    }

    pub fn has_depth(&self, row: u8, column: usize) -> bool {
        self.cell(row, column).is_some_and(|cell| cell.has_depth)
    }
}
