//! Decides whether lanes can be one operation, and what that costs.
//!
//! Once the rows are lined up as one operation, literals take up signs that differ. Then each column of operands
//! must come from one register under one pair of modifiers, and the instruction may read one attribute and one
//! constant. Moves gather what does not.

use super::code::{COLUMNS, GUARD, Pack, Ports, Row};
use super::gather::{Gathers, Undo};
use super::groups::Groups;
use super::line_up::line_up;
use super::operand::{Home, Opcode, Operand};

/// The virtual registers and the moves that fitting has added so far.
pub(super) struct Fitter {
    pub groups: Groups,
    pub gathers: Gathers,
    /// Only a `mov` may take an absolute value, and no table is read with a modifier.
    pub for_assembler: bool,
}

/// Lanes made into one operation.
pub(super) struct Fit {
    pub pack: Pack,
    /// The moves that it added.
    pub moves: usize,
}

impl Fitter {
    pub fn mark(&self) -> Undo {
        self.gathers.mark(&self.groups)
    }

    pub fn undo(&mut self, mark: Undo) {
        self.gathers.undo(mark, &mut self.groups);
    }

    /// Makes one operation of the rows of `draft`, whose results are in one group, with at most `budget` moves.
    ///
    /// A single lane or a dot always fits if the budget allows. On failure nothing has changed.
    pub fn fit(&mut self, draft: &Pack, budget: usize) -> Option<Fit> {
        let mark = self.mark();
        let mut best: Option<(Opcode, usize)> = None;
        let candidates = self.candidates(draft);
        for (place, &op) in candidates.iter().enumerate() {
            let budget = best.map_or(budget, |(_, moves)| moves - 1);
            match self.fit_as(op, draft, budget) {
                Some(fit) if fit.moves == 0 || place + 1 == candidates.len() => return Some(fit),
                Some(fit) => best = Some((op, fit.moves)),
                None => {}
            }
            self.undo(mark);
        }
        best.and_then(|(op, moves)| self.fit_as(op, draft, moves))
    }

    /// The operations that could compute all the rows, simplest first.
    fn candidates<'a>(&self, draft: &'a Pack) -> &'a [Opcode] {
        use Opcode::{Add, Mad, Mov, Mul};
        let rows = draft.rows();
        let has = |op| rows.iter().any(|row| row.op == op);
        let must_stay = self.for_assembler && rows.iter().any(|row| row.args[0].absolute);
        let alike = rows.iter().all(|row| row.op == rows[0].op);
        if draft.op == Opcode::Dot || alike && (rows.len() == 1 || must_stay || !rows[0].op.is_affine()) {
            return std::slice::from_ref(&draft.op);
        }
        if must_stay || !rows.iter().all(|row| row.op.is_affine()) {
            return &[];
        }
        match (has(Mad), has(Mul), has(Add)) {
            (true, _, _) | (_, true, true) => &[Mad],
            (_, true, _) if alike => &[Mul],
            (_, true, _) => &[Mul, Mad],
            (_, _, true) => &[Add, Mad],
            _ => &[Mov, Mul, Add, Mad],
        }
    }

    fn fit_as(&mut self, op: Opcode, draft: &Pack, budget: usize) -> Option<Fit> {
        let before = self.gathers.packs.len();
        let mut pack = *draft;
        pack.op = op;
        let is_promoted = op != Opcode::Dot && pack.rows().iter().any(|row| row.op != op);
        // A move to fill in a factor of 1, or to feed another move, is no better than two operations.
        if !line_up(&mut pack, &self.groups, budget == 0 || is_promoted || op == Opcode::Mov) {
            return None;
        }
        let negative = op.multiplies() && factor_out_sign(&mut pack);

        for column in 0..COLUMNS {
            if !self.unify(&mut pack, column) {
                if budget == 0 || op == Opcode::Mov && column == 0 {
                    return None;
                }
                self.gathers.gather(&mut pack, column, &mut self.groups);
            }
        }
        while let Some(column) = self.crowding_column(&pack) {
            if budget == 0 {
                return None;
            }
            self.gathers.gather(&mut pack, column, &mut self.groups);
        }
        if negative {
            let column = usize::from(pack.rows()[0].args[0].address().is_some());
            pack.rows_mut().iter_mut().for_each(|row| row.args[column].negate ^= true);
        }
        let moves = self.gathers.packs.len() - before;
        (moves <= budget).then_some(Fit { pack, moves })
    }

    /// Reads a column from one register, if that needs no move.
    fn unify(&mut self, pack: &mut Pack, column: usize) -> bool {
        let Some(model) = pack.column(column).find(|operand| !operand.is_literal()) else { return true };
        if model.is_none() {
            return true;
        }
        let mark = self.groups.mark();
        let agrees = pack.column(column).all(|operand| match (model.id(), operand.id()) {
            _ if operand.is_literal() => operand.beside(model).is_some(),
            _ if operand.modifiers() != model.modifiers() => false,
            (Some(a), Some(b)) => self.groups.join(a, b),
            _ => operand.home() == model.home(),
        });
        if !agrees {
            self.groups.undo(mark);
            return false;
        }
        for row in pack.rows_mut() {
            row.args[column] = row.args[column].beside(model).unwrap_or(row.args[column]);
        }
        true
    }

    /// A column to move to a temporary, if the pack reads too many attributes or constants.
    fn crowding_column(&self, pack: &Pack) -> Option<usize> {
        let ports = pack.ports();
        if ports.fits() {
            return None;
        }
        let crowds = |&column: &usize| match pack.rows()[0].args[column].home() {
            Home::Attribute(_) => ports.attribute_conflict,
            Home::Constant { .. } => !ports.attribute_conflict,
            Home::None | Home::Temporary => false,
        };
        (0..GUARD).rev().filter(crowds).min_by_key(|&column| {
            let (mut own, mut rest) = (Ports::default(), Ports::default());
            for other in 0..GUARD {
                let ports = if other == column { &mut own } else { &mut rest };
                pack.column(other).for_each(|operand| ports.read(operand));
            }
            (!self.gathers.is_known(pack, column), !rest.fits(), own.terms().len())
        })
    }
}

/// Takes the signs off the factors, and returns whether the products must then all be negated.
///
/// A product whose sign differs from the others keeps it, in a literal if it has one.
fn factor_out_sign(pack: &mut Pack) -> bool {
    let sign = |row: &Row| row.args[0].negate != row.args[1].negate;
    let is_free = |row: &&Row| row.args[0].is_literal() || row.args[1].is_literal();
    let is_table = |operand: Operand| operand.address().is_some();
    let rows = pack.rows_mut();
    let negative = rows.iter().find(|row| !is_free(row)).is_some_and(sign)
        && !rows.iter().any(|row| is_table(row.args[0]) && is_table(row.args[1]));
    for row in rows {
        let differs = sign(row) != negative;
        (row.args[0].negate, row.args[1].negate) = (false, false);
        if differs {
            let side = usize::from(row.args[1].is_literal() || is_table(row.args[0]));
            row.args[side] = row.args[side].negated();
        }
    }
    negative
}
