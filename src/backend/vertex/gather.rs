//! The moves that bring a column of operands into one temporary, and their reuse by other operations.

use smallvec::SmallVec;

use super::code::{Pack, Row};
use super::groups::{Groups, Mark};
use super::operand::{BlockId, Id, LANES, Opcode, Operand};

/// The family of gathered values.
const COPIES: u32 = u32::MAX;

/// A gathered column: each operand with the value that holds it.
struct Gathered {
    block: BlockId,
    held: SmallVec<[(Operand, Id); LANES]>,
}

/// A state of the moves and of the groups to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Undo {
    groups: Mark,
    packs: usize,
    columns: usize,
}

#[derive(Default)]
pub(super) struct Gathers {
    /// The moves, in the order of their results.
    pub packs: Vec<Pack>,
    columns: Vec<Gathered>,
    /// Whether a column is gathered anew for each reader, which shortens lives.
    forgetful: bool,
}

impl Gathers {
    pub fn new(forgetful: bool) -> Gathers {
        Gathers { forgetful, ..Gathers::default() }
    }

    pub fn mark(&self, groups: &Groups) -> Undo {
        Undo { groups: groups.mark(), packs: self.packs.len(), columns: self.columns.len() }
    }

    pub fn undo(&mut self, mark: Undo, groups: &mut Groups) {
        groups.undo(mark.groups);
        self.packs.truncate(mark.packs);
        self.columns.truncate(mark.columns);
    }

    pub fn is_known(&self, pack: &Pack, column: usize) -> bool {
        self.find(pack, column).is_some()
    }

    /// An earlier column that holds all of this one.
    ///
    /// It must need no value that this one does not, since that value may come from the pack itself.
    fn find(&self, pack: &Pack, column: usize) -> Option<usize> {
        self.columns.iter().rposition(|known| {
            let is_leaf = |operand: Operand| operand.id().is_none() && operand.address().is_none();
            let is_needed_anyway = |held: Operand| {
                pack.column(column)
                    .any(|own| own == held || held.address().is_some() && own.address() == held.address())
            };
            known.block == pack.block
                && pack.column(column).all(|own| known.held.iter().any(|held| held.0 == own))
                && known.held.iter().all(|held| is_leaf(held.0) || is_needed_anyway(held.0))
        })
    }

    /// Replaces a column of `pack` by values of one temporary.
    pub fn gather(&mut self, pack: &mut Pack, column: usize, groups: &mut Groups) {
        let known = self.find(pack, column);
        let place = known.unwrap_or_else(|| {
            let held = self.copy(pack, column, groups);
            self.columns.push(Gathered { block: pack.block, held });
            self.columns.len() - 1
        });
        for row in pack.rows_mut() {
            let held = self.columns[place].held.iter().find(|held| held.0 == row.args[column]);
            row.args[column] = held.map_or(row.args[column], |held| Operand::value(held.1));
        }
        if self.forgetful {
            self.columns.pop();
        }
    }

    /// Leaves in place the values whose register has room for the others, and copies those.
    fn copy(&mut self, pack: &Pack, column: usize, groups: &mut Groups) -> SmallVec<[(Operand, Id); LANES]> {
        let mut missing: SmallVec<[Operand; LANES]> = SmallVec::new();
        for operand in pack.column(column) {
            if !missing.contains(&operand) {
                missing.push(operand);
            }
        }
        let mut held: SmallVec<[(Operand, Id); LANES]> = SmallVec::new();
        for candidate in
            missing.clone().into_iter().filter(|operand| operand.is_plain()).filter_map(Operand::id)
        {
            let mark = groups.mark();
            let base = held.first().map_or(candidate, |held| held.1);
            let joined = groups.join(base, candidate);
            let is_inside = |operand: &Operand| {
                operand.is_plain() && operand.id().is_some_and(|id| groups.group(id) == groups.group(base))
            };
            let outside = missing.iter().filter(|operand| !is_inside(operand)).count();
            if joined && groups.members(base).len() + outside <= LANES {
                held.push((Operand::value(candidate), candidate));
                missing.retain(|operand| *operand != Operand::value(candidate));
            } else {
                groups.undo(mark);
            }
        }
        while let Some(&model) = missing.iter().find(|operand| !operand.is_literal()).or(missing.first()) {
            let mut copy = Pack::new(Opcode::Mov, pack.block, pack.origin);
            missing.retain(|&mut operand| {
                let Some(source) = read_beside(operand, model, groups) else { return true };
                let result = groups.add(COPIES, None);
                groups.join(held.first().map_or(result, |held| held.1), result);
                held.push((operand, result));
                copy.push(Row {
                    result,
                    args: [source, Operand::NONE, Operand::NONE, Operand::NONE],
                    ..Row::EMPTY
                });
                false
            });
            self.packs.push(copy);
        }
        held
    }
}

/// `operand` as a move that reads `model` can read it too, if it can.
fn read_beside(operand: Operand, model: Operand, groups: &Groups) -> Option<Operand> {
    if operand.is_literal() {
        return operand.beside(model);
    }
    let register =
        |operand: Operand| (operand.home(), operand.id().map(|id| groups.group(id)), operand.modifiers());
    (register(operand) == register(model)).then_some(operand)
}
