//! Gives each group a temporary and each cell a lane. Groups whose lives differ by lane share a temporary.

use super::code::Code;
use super::groups::Group;
use super::limits::{Excess, Resource, TEMPORARIES};
use super::live::{Lives, Places};
use super::operand::{Id, LANES};
use crate::model::source::Origin;
use index_vec::IndexVec;

/// For each group that is no export, its temporary.
pub(super) type Temporaries = IndexVec<Group, Option<u8>>;

/// The temporaries. The lanes are recorded in the groups.
pub(super) fn assign(code: &mut Code) -> Result<Temporaries, Excess> {
    let mut lives = Lives::new(code);
    for (place, pack) in code.packs.iter().enumerate() {
        // Neither unit may read what the other writes, so the first one's operands outlast the second.
        if pack.paired {
            code.packs[place - 1]
                .for_each_read(code.addresses, |id| lives.get_mut(code.groups.cell(id)).held.insert(place));
            code.packs[place - 1]
                .results()
                .for_each(|id| lives.get_mut(code.groups.cell(id)).held.insert(place));
        }
    }
    let mut registers: Temporaries = index_vec::index_vec![None; code.groups.len()];
    let mut busy: Vec<[Places; LANES]> = Vec::with_capacity(8);
    let mut overflow = Origin::NONE;
    for place in 0..code.packs.len() {
        let Some(result) = code.packs[place].results().next() else { continue };
        let group = code.groups.group(result);
        if registers[group].is_some() || code.groups.is_export(result) {
            continue;
        }
        let mut register = 0;
        loop {
            if register == busy.len() {
                busy.push(Default::default());
            }
            // A group always fits an empty register.
            if occupy(code, result, &lives, &mut busy[register]) {
                break;
            }
            register += 1;
        }
        if register >= TEMPORARIES {
            overflow = overflow.or(code.packs[place].origin);
        }
        registers[group] = Some(register as u8);
    }
    if busy.len() > TEMPORARIES {
        Err(Resource::Temporaries.exceeded(busy.len(), overflow))
    } else {
        Ok(registers)
    }
}

/// Puts the group of `value` in a register, if its cells find lanes that are free whenever they are used.
fn occupy(code: &mut Code, value: Id, lives: &Lives, busy: &mut [Places; LANES]) -> bool {
    let mut taken = code.groups.taken_lanes(value);
    let mut chosen = [(value, 0); LANES];
    let members = code.groups.members(value);
    let count = members.len();
    for (choice, &cell) in chosen.iter_mut().zip(members) {
        let life = lives.get(cell);
        let is_free = |&lane: &u8| {
            !busy[usize::from(lane)].meets(&life.held) && !busy[usize::from(lane)].meets(&life.writes)
        };
        let lane = match code.groups.lane(cell) {
            Some(lane) => Some(lane).filter(is_free),
            None => (0..LANES as u8).filter(|lane| taken >> lane & 1 == 0).find(is_free),
        };
        let Some(lane) = lane else { return false };
        taken |= 1 << lane;
        *choice = (cell, lane);
    }
    for &(cell, lane) in &chosen[..count] {
        code.groups.set_lane(cell, lane);
        busy[usize::from(lane)].add(&lives.get(cell).held);
        busy[usize::from(lane)].add(&lives.get(cell).writes);
    }
    true
}
