//! Gives the outputs their exports and lanes, and lets an operation write a temporary and an export at once.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::code::{Code, Pack};
use super::groups::{Class, Group, Groups};
use super::limits::{EXPORTS, Excess, Resource};
use super::operand::{Id, LANES};
use super::scalar::{Scalars, same_vector};
use crate::ir::Sink;
use crate::isa::vertex::FIRST_VARYING_EXPORT;
use crate::model::program::{Export, VertexProgram};

/// Makes a group of each output vector. Small varyings share groups where there would be too many.
pub(super) fn group(scalars: &Scalars, groups: &mut Groups, may_share: bool) -> Result<(), Excess> {
    let mut varyings: SmallVec<[Id; EXPORTS]> = SmallVec::new();
    let mut count = 0;
    for vector in scalars.outputs.chunk_by(|a, b| same_vector(a.0, b.0)) {
        let (sink, first) = vector[0];
        for &(_, id) in vector {
            groups.join(first, id);
        }
        if matches!(sink, Sink::Varying(_)) {
            varyings.push(first);
        }
        groups.set_class(
            first,
            if varyings.last() == Some(&first) { Class::SharedExport } else { Class::SealedExport },
        );
        count += 1;
    }
    if count > EXPORTS {
        varyings.sort_by_key(|&id| Reverse(groups.members(id).len()));
        let mut open: Vec<Id> = Vec::new();
        for &id in &varyings {
            match open.iter().position(|&other| groups.join(other, id)) {
                Some(_) => count -= 1,
                None if groups.members(id).len() < LANES => open.push(id),
                None => {}
            }
        }
    }
    if count > EXPORTS {
        let last = scalars.outputs.last().map(|output| scalars.node(output.1).origin);
        return Err(Resource::Exports.exceeded(count, last.unwrap_or_default()));
    }
    if !may_share {
        varyings.iter().for_each(|&id| groups.set_class(id, Class::SealedExport));
    }
    Ok(())
}

/// Gives each output the lane of its own component, or a free one where varyings share an export.
pub(super) fn choose_lanes(outputs: &[(Sink, Id)], groups: &mut Groups) {
    for &(sink, id) in outputs {
        let own = match sink {
            Sink::Position(component) => component,
            Sink::Varying(place) => place.component,
            _ => 0,
        };
        let taken = groups.taken_lanes(id);
        groups.set_lane(id, if taken >> own & 1 == 0 { own } else { taken.trailing_ones() as u8 });
    }
}

/// Removes each copy to an export whose sources' own operations can write the export as well.
pub(super) fn mirror(code: &mut Code) {
    for place in (0..code.packs.len()).rev() {
        let copy = code.packs[place];
        let result = copy.rows()[0].result;
        if copy.is_copy()
            && code.groups.is_export(result)
            && !code.groups.is_rewritten(result)
            && absorb(code, place)
        {
            code.packs.remove(place);
        }
    }
}

fn absorb(code: &mut Code, place: usize) -> bool {
    let (copy, groups) = (code.packs[place], &code.groups);
    let export = copy.rows()[0].result;
    let Some(mut lanes) = wanted_lanes(&copy, groups) else { return false };
    let sources = lanes.len();
    let mut writers: SmallVec<[usize; LANES]> = SmallVec::new();
    for (other, pack) in code.packs.iter().enumerate() {
        if pack.results().any(|id| lanes[..sources].iter().any(|lane| lane.0 == groups.cell(id))) {
            // The program cannot end in a jump, so its last block keeps an instruction.
            let is_last = code.start_of(copy.block) + 1 == code.packs.len();
            if other > place || is_last || pack.mirror.is_some() {
                return false;
            }
            writers.push(other);
        }
    }
    // One mask serves both writes, so the writers' other results must fall in lanes that the export leaves idle.
    let mut taken = groups.taken_lanes(export) | groups.taken_lanes(lanes[0].0);
    for cell in writers.iter().flat_map(|&writer| code.packs[writer].results()).map(|id| groups.cell(id)) {
        if lanes.iter().all(|lane| lane.0 != cell) {
            let lane = groups.lane(cell).unwrap_or(taken.trailing_ones() as u8);
            if usize::from(lane) == LANES || groups.taken_lanes(export) >> lane & 1 == 1 {
                return false;
            }
            taken |= 1 << lane;
            lanes.push((cell, lane));
        }
    }
    lanes.into_iter().for_each(|(cell, lane)| code.groups.set_lane(cell, lane));
    writers.into_iter().for_each(|writer| code.packs[writer].mirror = Some(export));
    true
}

/// Each source cell of a copy to an export with its lane in the export, if it can have that lane.
fn wanted_lanes(copy: &Pack, groups: &Groups) -> Option<SmallVec<[(Id, u8); LANES]>> {
    let mut lanes: SmallVec<[(Id, u8); LANES]> = SmallVec::new();
    for row in copy.rows() {
        let (cell, lane) = (groups.cell(row.args[0].id()?), groups.lane(row.result)?);
        let is_free = groups.lane(cell).map_or(groups.taken_lanes(cell) >> lane & 1 == 0, |own| own == lane);
        if !is_free || lanes.iter().any(|known| known.0 == cell) {
            return None;
        }
        lanes.push((cell, lane));
    }
    Some(lanes)
}

/// Numbers the exports and records them in `program`. Returns the export of each group.
pub(super) fn number(
    outputs: &[(Sink, Id)],
    groups: &Groups,
    program: &mut VertexProgram,
) -> SmallVec<[(Group, u8); EXPORTS]> {
    let mut numbers: SmallVec<[(Group, u8); EXPORTS]> = SmallVec::new();
    for &(_, id) in outputs {
        if numbers.iter().all(|known| known.0 != groups.group(id)) {
            numbers.push((groups.group(id), 0));
        }
    }
    // The sinks are in order: the position, the point size, the varyings.
    let has_point_size = outputs.iter().any(|output| output.0 == Sink::PointSize);
    let first = (FIRST_VARYING_EXPORT - usize::from(has_point_size)).min(EXPORTS + 1 - numbers.len()) as u8;
    numbers.iter_mut().skip(1).zip(first..).for_each(|(entry, number)| entry.1 = number);
    program.export_mask = numbers.iter().fold(0, |mask, entry| mask | 1 << entry.1);
    program.point_size_export = has_point_size.then_some(first);
    let placed = outputs.iter().filter_map(|&(sink, id)| {
        let Sink::Varying(varying) = sink else { return None };
        let export = numbers.iter().find(|entry| entry.0 == groups.group(id))?.1;
        Some(Export { varying, export, lane: groups.lane(id)? })
    });
    program.exports = placed.collect();
    numbers
}
