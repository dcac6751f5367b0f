//! Fills idle lanes with unrelated work, from the inputs forwards.
//!
//! Two packs that are ready together become one if that needs no move, so the program never gets longer. Packs
//! with idle lanes wait until nothing else is ready, which gives them the most partners to choose from.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::code::{Code, Pack};
use super::fit::Fitter;
use super::gather::Gathers;
use super::groups::Groups;
use super::operand::{LANES, Opcode};
use super::order::Order;
use super::strategy::Strategy;

/// The most partners that are tried for one pack.
const MAX_TRIES: usize = 12;

pub(super) fn merge(code: &mut Code, strategy: Strategy, for_assembler: bool) {
    let has_room = |pack: &Pack| pack.op.has_lanes() && pack.rows().len() < LANES;
    if code.packs.iter().filter(|pack| has_room(pack)).count() < 2 && !code.packs.iter().any(Pack::is_guarded)
    {
        return;
    }
    let mut order = Order::new(code);
    let mut fitter =
        Fitter { groups: std::mem::take(&mut code.groups), gathers: Gathers::default(), for_assembler };
    let mut packs = Vec::with_capacity(code.packs.len());
    while order.advance(code) {
        let horizon = strategy.horizon(&order.ready);
        let candidates = || order.ready.iter().copied().filter(|&place| place < horizon);
        // A select waits too: if the other readers of its default come first, it can overwrite that in place.
        let is_urgent = |&place: &usize| {
            let pack = &code.packs[place];
            !has_room(pack) && !pack.is_guarded() && !starts_select(pack, &fitter.groups)
        };
        let highest = || candidates().max_by_key(|&place| (order.heights[place], Reverse(place)));
        let Some(first) = candidates().find(is_urgent).or_else(highest) else { break };
        let mut pack = code.packs[first];
        let mut taken: SmallVec<[usize; LANES]> = smallvec::smallvec![first];
        if has_room(&pack) {
            let fits =
                |&place: &usize| place != first && may_merge(&pack, &code.packs[place], &fitter.groups);
            let mut partners: SmallVec<[usize; 16]> = candidates().filter(fits).collect();
            partners.sort_by_key(|&place| {
                let (other, groups) = (&code.packs[place], &fitter.groups);
                let (own, theirs) = (pack.rows()[0].result, other.rows()[0].result);
                let apart = groups.group(own) != groups.group(theirs);
                (apart, other.op != pack.op, Reverse(order.heights[place]), Reverse(other.rows().len()))
            });
            for place in partners.into_iter().take(MAX_TRIES) {
                if let Some(merged) = merged(&pack, &code.packs[place], &mut fitter) {
                    pack = merged;
                    taken.push(place);
                }
            }
        }
        taken.into_iter().for_each(|place| order.take(place));
        packs.push(pack);
    }
    (code.packs, code.groups) = (packs, fitter.groups);
}

/// Whether it is a copy into a select or a loop variable, which coalescing may remove.
fn starts_select(pack: &Pack, groups: &Groups) -> bool {
    pack.is_copy() && groups.is_rewritten(pack.rows()[0].result)
}

fn may_merge(a: &Pack, b: &Pack, groups: &Groups) -> bool {
    let (x, y) = (a.rows()[0].result, b.rows()[0].result);
    let copies = [a, b].map(|pack| starts_select(pack, groups) || pack.is_copy() && groups.is_export(x));
    a.rows().len() + b.rows().len() <= LANES
        && (a.op == b.op || a.op.is_affine() && b.op.is_affine())
        && (a.saturate, a.test) == (b.saturate, b.test)
        && copies[0] == copies[1]
        && groups.can_join(x, y)
}

fn merged(a: &Pack, b: &Pack, fitter: &mut Fitter) -> Option<Pack> {
    if !may_merge(a, b, &fitter.groups) {
        return None;
    }
    let mut draft = *a;
    b.rows().iter().for_each(|&row| draft.push(row));
    draft.origin = if a.op == Opcode::Mov && b.op != Opcode::Mov {
        b.origin.or(a.origin)
    } else {
        a.origin.or(b.origin)
    };
    let mark = fitter.mark();
    fitter.groups.join(a.rows()[0].result, b.rows()[0].result);
    let fit = fitter.fit(&draft, 0);
    if fit.is_none() {
        fitter.undo(mark);
    }
    fit.map(|fit| fit.pack)
}
