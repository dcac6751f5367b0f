//! Rewrites the rows of a pack as one operation, each in the form whose operands are most like the others'.
//!
//! A `mov`, `add` or `mul` becomes a more general operation through factors of 1 and terms of 0, and the operands
//! of an operation that commutes may change places. Every form gives exactly the result of the row.

use super::code::{COLUMNS, GUARD, Pack, Row};
use super::groups::Groups;
use super::operand::{LANES, Opcode, Operand};

/// The score of two operands that cannot be read together without a move. Lesser scores never add up to it.
const MISMATCH: u32 = 16;

type Args = [Operand; COLUMNS];

/// Gives every row the pack's operation. If `strict`, fails where some operands cannot be read together.
pub(super) fn line_up(pack: &mut Pack, groups: &Groups, strict: bool) -> bool {
    let op = pack.op;
    let rows = pack.rows_mut();
    for operand in rows.iter_mut().flat_map(|row| &mut row.args).filter(|operand| !operand.is_plain()) {
        *operand = operand.number().map_or(*operand, Operand::literal);
    }
    if rows.len() == 1 {
        return true;
    }
    let rigidity = |&place: &usize| {
        let row = &rows[place];
        (row.args.iter().filter(|arg| !arg.is_literal() && !arg.is_none()).count(), row.op)
    };
    let model = (0..rows.len()).rev().max_by_key(rigidity).unwrap_or(0);
    let (mut limit, mut best) = (if strict { MISMATCH } else { u32::MAX }, None);
    // Exchanging the first two operands of every row changes nothing, so the model's are not exchanged.
    for form in (0..).map_while(|number| form(&rows[model], op, number)) {
        if let Some((score, chosen)) = follow(rows, model, form, op, groups, limit) {
            (limit, best) = (score, Some(chosen));
        }
    }
    let Some(best) = best else { return false };
    for (row, args) in rows.iter_mut().zip(best) {
        (row.op, row.args) = (op, args);
    }
    true
}

/// The forms of the rows that are nearest to the model's `reference`, if their score is below `limit`.
fn follow(
    rows: &[Row],
    model: usize,
    mut reference: Args,
    op: Opcode,
    groups: &Groups,
    limit: u32,
) -> Option<(u32, [Args; LANES])> {
    let (mut total, mut chosen) = (0, [reference; LANES]);
    for (place, row) in rows.iter().enumerate().filter(|&(place, _)| place != model) {
        let mut least = u32::MAX;
        'forms: for mut args in (0..).map_while(|number| form(row, op, number)) {
            for _ in 0..=usize::from(op.commutes()) {
                let score = (0..GUARD)
                    .map(|column| {
                        distance(reference[column], args[column], op.multiplies() && column < 2, groups)
                    })
                    .sum();
                if score < least {
                    (least, chosen[place]) = (score, args);
                }
                if score == 0 {
                    break 'forms;
                }
                args.swap(0, 1);
            }
        }
        total += least;
        if total >= limit {
            return None;
        }
        for (known, arg) in reference.iter_mut().zip(&chosen[place]) {
            if known.is_literal() && !arg.is_literal() {
                *known = *arg;
            }
        }
    }
    Some((total, chosen))
}

/// One of the ways to write `row` as `op`, numbered from 0.
fn form(row: &Row, op: Opcode, number: usize) -> Option<Args> {
    let [a, b, _, guard] = row.args;
    let (none, zero, one) = (Operand::NONE, Operand::ZERO, Operand::ONE);
    Some(match (row.op, op, number) {
        (Opcode::Mov, Opcode::Mul, 0) => [a, one, none, guard],
        (Opcode::Mov, Opcode::Add, 0) => [a, zero, none, guard],
        (Opcode::Mov, Opcode::Mad, 0) => [a, one, zero, guard],
        (Opcode::Mov, Opcode::Mad, 1) => [one, zero, a, guard],
        (Opcode::Mov, Opcode::Mad, 2) => [zero, zero, a, guard],
        (Opcode::Add, Opcode::Mad, 0) => [a, one, b, guard],
        (Opcode::Add, Opcode::Mad, 1) => [b, one, a, guard],
        (Opcode::Mul, Opcode::Mad, 0) => [a, b, zero, guard],
        (_, _, 0) => row.args,
        _ => return None,
    })
}

/// How ill two operands suit one column. The sign of a factor can move, so it does not count.
fn distance(mut a: Operand, mut b: Operand, are_factors: bool, groups: &Groups) -> u32 {
    if are_factors {
        (a.negate, b.negate) = (false, false);
    }
    if a.is_literal() || b.is_literal() {
        // An attribute has only its 0 and 1, which cannot take up a sign.
        return a.beside(b).or_else(|| b.beside(a)).map_or(MISMATCH, |_| u32::from(a.home() != b.home()));
    }
    match (a.id(), b.id()) {
        _ if a.modifiers() != b.modifiers() => MISMATCH,
        (Some(x), Some(y)) if !groups.can_join(x, y) => MISMATCH,
        (Some(x), Some(y)) => {
            u32::from(groups.family(x) != groups.family(y) && groups.group(x) != groups.group(y))
        }
        _ if a.home() != b.home() => MISMATCH,
        _ => 0,
    }
}
