//! The TRAM cells of a schedule, and the link instructions that they cost.
//!
//! An interpolator reads only its own column, so a varying needs a cell in each column that it arrives in. One
//! link instruction fills cells of one row from one export, each component once.

use crate::backend::fragment::machine::Interpolant;
use crate::isa::fragment::{ROW_REGISTERS, TRAM_ROWS};
use crate::model::program::{CellSource, Part};

const LINK_INSTRUCTIONS: u32 = crate::isa::link::MAX_INSTRUCTIONS as u32;

/// One cell.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TramCell {
    pub content: Interpolant,
    exports: [Export; 2],
    pub row: u8,
    pub column: u8,
    /// The link instructions for this cell and those before it.
    links: u32,
}

/// The cells in use. They are only ever added, so that truncating undoes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tram {
    pub cells: Vec<TramCell>,
}

/// How a varying can reach a column.
#[derive(Clone, Copy, Debug)]
pub(super) enum Route {
    Known(u8),
    New { row: u8, links: u32 },
}

impl Route {
    /// How much of the TRAM and the link program it uses up.
    pub fn penalty(self) -> u32 {
        match self {
            Route::Known(_) => 0,
            Route::New { links, .. } => 1 + links,
        }
    }
}

impl Interpolant {
    /// What the cell holds; the clamp is the interpolator's.
    pub fn unclamped(self) -> Interpolant {
        match self {
            Interpolant::Fp20 { source, column, .. } => Interpolant::Fp20 { source, sat: false, column },
            other => other,
        }
    }

    /// The only column that can hold it, unless any can.
    pub fn column(self) -> Option<u8> {
        match self {
            Interpolant::Fp20 { column, .. } => column,
            Interpolant::Fx10 { .. } => None,
            Interpolant::Depth => Some(ROW_REGISTERS as u8 - 1),
        }
    }

    /// Those of both halves, which are the same unless the cell holds two values.
    fn exports(self) -> [Export; 2] {
        let export = |(source, _)| {
            let (vector, component) = match source {
                CellSource::Depth => (0, 0),
                CellSource::PositionW => (1, 0),
                CellSource::PointCoord(component) => (2, component),
                CellSource::Varying { place, flat } => {
                    (3 + 2 * u64::from(place.location) + u64::from(flat), place.component)
                }
            };
            Export { vector, component }
        };
        let mut parts = self.parts().map(export);
        let low = parts.next().expect("a cell has a first part");
        [low, parts.next().unwrap_or(low)]
    }

    /// What the link program puts in each part of the cell.
    pub fn parts(self) -> impl Iterator<Item = (CellSource, Part)> {
        let (first, second) = match self {
            Interpolant::Fp20 { source, .. } => ((source, Part::Fp20), None),
            Interpolant::Fx10 { low, high } => {
                ((low, Part::Fx10Low), high.map(|high| (high, Part::Fx10High)))
            }
            Interpolant::Depth => ((CellSource::Depth, Part::Fp20), None),
        };
        std::iter::once(first).chain(second)
    }
}

/// A source of a cell, in a form that is quick to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Export {
    /// Equal for the sources that one link instruction can carry together.
    vector: u64,
    component: u8,
}

impl Export {
    fn travels_with(self, other: Export) -> bool {
        self.vector == other.vector
    }
}

impl Tram {
    fn links(&self) -> u32 {
        self.cells.last().map_or(0, |cell| cell.links)
    }

    /// The cheapest way to have `content` in each column, where there is one.
    pub(super) fn routes(&self, content: Interpolant) -> [Option<Route>; ROW_REGISTERS] {
        let content = content.unclamped();
        let mut routes = [None; ROW_REGISTERS];
        let mut taken = [0u16; ROW_REGISTERS];
        let exports = content.exports();
        // For each part, the rows that a link instruction of its export fills, and those that hold it already.
        let (mut linked, mut present) = ([0u16; 2], [0u16; 2]);
        for (index, cell) in self.cells.iter().enumerate() {
            taken[usize::from(cell.column)] |= 1 << cell.row;
            if cell.exports == exports && cell.content == content {
                routes[usize::from(cell.column)] = Some(Route::Known(index as u8));
            }
            for (part, export) in exports.into_iter().enumerate() {
                linked[part] |=
                    u16::from(cell.exports.iter().any(|held| held.travels_with(export))) << cell.row;
                present[part] |= u16::from(cell.exports.contains(&export)) << cell.row;
            }
        }
        let shared = linked[0] & linked[1] & !present[0] & !present[1];
        let fresh_links = if exports[0].travels_with(exports[1]) { 1 } else { 2 };
        let columns = content.column().map_or(0..ROW_REGISTERS, |only| only.into()..usize::from(only) + 1);
        for column in columns {
            let free = !taken[column];
            let (rows, links) = if free & shared != 0 { (free & shared, 0) } else { (free, fresh_links) };
            let fits =
                (rows.trailing_zeros() as usize) < TRAM_ROWS && self.links() + links <= LINK_INSTRUCTIONS;
            routes[column] =
                routes[column].or(fits.then_some(Route::New { row: rows.trailing_zeros() as u8, links }));
        }
        routes
    }

    /// The index of the cell at the end of `route`.
    pub(super) fn take(&mut self, content: Interpolant, column: u8, route: Route) -> u8 {
        match route {
            Route::Known(index) => index,
            Route::New { row, links } => {
                self.cells.push(TramCell {
                    content: content.unclamped(),
                    exports: content.exports(),
                    row,
                    column,
                    links: self.links() + links,
                });
                self.cells.len() as u8 - 1
            }
        }
    }

    /// One cell for each of `contents`, if they all fit.
    pub fn with_home_cells(contents: &[Interpolant]) -> Option<Tram> {
        let mut tram = Tram::default();
        // The depth goes first, since only one column can hold it.
        let (depth, others): (Vec<Interpolant>, _) =
            contents.iter().partition(|&&content| content == Interpolant::Depth);
        for content in depth.into_iter().chain(others) {
            let routes = tram
                .routes(content)
                .into_iter()
                .zip(0..)
                .filter_map(|(route, column)| Some((route?, column)));
            let row = |route: Route| if let Route::New { row, .. } = route { row } else { 0 };
            let (route, column) = routes.min_by_key(|&(route, _)| (route.penalty(), row(route)))?;
            tram.take(content, column, route);
        }
        Some(tram)
    }
}
