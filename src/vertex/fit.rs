//! Decides whether lanes can be one operation, and what that costs.
//!
//! Lanes of different operations become one `mul`, `add` or `mad` through factors of 1 and terms of 0, and
//! literals take up signs that differ. Then each column of operands must come from one register under one pair
//! of modifiers, and the instruction may read one attribute and one constant. Moves gather what does not.

use smallvec::SmallVec;

use super::code::{COLUMNS, GUARD, Pack, Ports, Row};
use super::gather::{Gathers, Undo};
use super::groups::Groups;
use super::operand::{Home, Opcode, Operand};

/// The score of two operands that cannot be read together without a move.
const MISMATCH: u32 = 16;

type Args = [Operand; COLUMNS];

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
        let mismatched = self.line_up(&mut pack) >= MISMATCH;
        // A move to fill in a factor of 1, or to feed another move, is no better than two operations.
        if mismatched && (budget == 0 || is_promoted || op == Opcode::Mov) {
            return None;
        }
        let negative = op.multiplies() && factor_out_sign(&mut pack);
        let spent = |gathers: &Gathers| gathers.packs.len() - before;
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
        let moves = spent(&self.gathers);
        (moves <= budget).then_some(Fit { pack, moves })
    }

    /// Rewrites each row as the pack's operation, in the form most like the others. Returns how unlike they are.
    fn line_up(&self, pack: &mut Pack) -> u32 {
        let op = pack.op;
        let rows = pack.rows_mut();
        for operand in rows.iter_mut().flat_map(|row| &mut row.args) {
            *operand = operand.number().map_or(*operand, Operand::literal);
        }
        if rows.len() == 1 {
            return 0;
        }
        let variables =
            |row: &Row| row.args.iter().filter(|arg| !arg.is_literal() && **arg != Operand::NONE).count();
        let model =
            (0..rows.len()).rev().max_by_key(|&place| (variables(&rows[place]), rows[place].op)).unwrap_or(0);
        let mut best = (u32::MAX, [Row::EMPTY.args; 4]);
        // Exchanging the first two operands of every row changes nothing, so the model's are not exchanged.
        for form in forms(&rows[model], op).into_iter().step_by(if op.commutes() { 2 } else { 1 }) {
            let (mut total, mut chosen, mut reference) = (0, [form; 4], form);
            for (place, row) in rows.iter().enumerate().filter(|&(place, _)| place != model) {
                let scored =
                    forms(row, op).into_iter().map(|args| (self.distance(op, &reference, &args), args));
                let Some((score, args)) = scored.min_by_key(|scored| scored.0) else { return u32::MAX };
                (total, chosen[place]) = (total + score, args);
                for (known, arg) in reference.iter_mut().zip(args) {
                    if known.is_literal() && !arg.is_literal() {
                        *known = arg;
                    }
                }
            }
            if total < best.0 {
                best = (total, chosen);
            }
        }
        for (row, args) in rows.iter_mut().zip(best.1) {
            (row.op, row.args) = (op, args);
        }
        best.0
    }

    fn distance(&self, op: Opcode, model: &Args, row: &Args) -> u32 {
        let between = |column: usize| {
            let (mut a, mut b) = (model[column], row[column]);
            if op.multiplies() && column < 2 {
                (a.negate, b.negate) = (false, false);
            }
            match (a.id(), b.id()) {
                // An attribute has only its 0 and 1, which cannot take up a sign.
                _ if a.beside(b).or(b.beside(a)).is_some() => u32::from(a.home() != b.home()),
                _ if a.is_literal() || b.is_literal() => MISMATCH,
                _ if a.home() != b.home() || a.modifiers() != b.modifiers() => MISMATCH,
                (Some(x), Some(y)) if self.groups.group(x) != self.groups.group(y) => {
                    let apart = if self.groups.can_join(x, y) { 1 } else { MISMATCH };
                    apart + u32::from(self.groups.family(x) != self.groups.family(y))
                }
                _ => 0,
            }
        };
        (0..GUARD).map(between).sum::<u32>()
    }

    /// Reads a column from one register, if that needs no move.
    fn unify(&mut self, pack: &mut Pack, column: usize) -> bool {
        let Some(model) = pack.column(column).find(|operand| !operand.is_literal()) else { return true };
        if model == Operand::NONE {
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

/// The ways to write `row` as `op`. Where `op` commutes, each is followed by its mirror image.
fn forms(row: &Row, op: Opcode) -> SmallVec<[Args; 6]> {
    let [a, b, c, guard] = row.args;
    let (none, zero, one) = (Operand::NONE, Operand::ZERO, Operand::ONE);
    let forms: &[[Operand; 3]] = match (row.op, op) {
        (Opcode::Mov, Opcode::Mul) => &[[a, one, none]],
        (Opcode::Mov, Opcode::Add) => &[[a, zero, none]],
        (Opcode::Mov, Opcode::Mad) => &[[a, one, zero], [one, zero, a], [zero, zero, a]],
        (Opcode::Add, Opcode::Mad) => &[[a, one, b], [b, one, a]],
        (Opcode::Mul, Opcode::Mad) => &[[a, b, zero]],
        _ => &[[a, b, c]],
    };
    let mut all = SmallVec::new();
    for &[a, b, c] in forms {
        all.push([a, b, c, guard]);
        if op.commutes() {
            all.push([b, a, c, guard]);
        }
    }
    all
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
