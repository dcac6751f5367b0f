//! Removes the copies into selects and loop variables whose source can be overwritten in place.

use smallvec::SmallVec;

use super::code::{Code, Pack};
use super::groups::Groups;
use super::live::Lives;
use super::operand::{Id, LANES, Opcode, Test};

pub(super) fn coalesce(code: &mut Code) {
    let is_candidate = |pack: &Pack, groups: &Groups| {
        let result = pack.rows()[0].result;
        pack.is_copy() && groups.is_rewritten(result) && !groups.is_export(result)
    };
    if !code.packs.iter().any(|pack| is_candidate(pack, &code.groups)) {
        return;
    }
    let mut lives = Lives::new(code);
    let mut removed = vec![false; code.packs.len()];
    // Backwards, so that the copies at the end of a loop, which run most often, have the first claim.
    for (place, pack) in code.packs.iter().enumerate().rev() {
        removed[place] =
            is_candidate(pack, &code.groups) && remove(pack, place, &mut code.groups, &mut lives);
    }
    let mut removed = removed.into_iter();
    code.packs.retain(|_| removed.next() == Some(false));
    join_jumps(code);
}

/// Where nothing is left between a loop's jump out and its jump back, one jump on the opposite test does.
fn join_jumps(code: &mut Code) {
    code.packs.dedup_by(|back, out| {
        let joins =
            matches!((out.op, back.op), (Opcode::Jump(after), Opcode::Jump(_)) if after == back.block + 1);
        if joins {
            (out.op, out.test) = (back.op, if out.test == Test::True { Test::False } else { Test::True });
        }
        joins
    });
}

/// Makes each source of the copy at `place` one cell with its result, if that changes no value that is read.
fn remove(copy: &Pack, place: usize, groups: &mut Groups, lives: &mut Lives) -> bool {
    let cells =
        copy.rows().iter().filter_map(|row| Some((groups.cell(row.result), groups.cell(row.args[0].id()?))));
    let pairs: SmallVec<[(Id, Id); LANES]> = cells.collect();
    let mut distinct: SmallVec<[Id; 2 * LANES]> = pairs.iter().flat_map(|pair| [pair.0, pair.1]).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let interferes = |&(result, source): &(Id, Id)| {
        let (mut result, source) = (*lives.get(result), lives.get(source));
        result.writes.remove(place);
        result.writes.meets(&source.held)
            || source.writes.meets(&result.held)
            || result.writes.meets(&source.writes)
    };
    if distinct.len() < 2 * pairs.len() || pairs.iter().any(interferes) || !groups.identify(&pairs) {
        return false;
    }
    for (result, source) in pairs {
        let source = *lives.get(source);
        let life = lives.get_mut(result);
        life.writes.remove(place);
        life.writes.add(&source.writes);
        life.held.add(&source.held);
    }
    true
}
