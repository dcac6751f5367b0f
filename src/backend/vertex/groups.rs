//! Virtual registers: which values must lie in one register.
//!
//! Swizzles and write masks are free, so packing never chooses lanes. It only joins values into groups of at
//! most four cells. A cell is one lane; it has several values where they overwrite each other, as the two
//! sides of a select and the rounds of a loop variable do. Joins can be undone, so that a packing can be tried.

use super::operand::{Id, LANES};
use crate::model::ids::id;
use index_vec::{Idx, IndexVec};

id! {
    /// A virtual register. It has the number of the value that opened it.
    pub(super) struct Group;
}

impl Group {
    fn opener(self) -> Id {
        Id::from_usize(self.index())
    }
}

/// What kind of register a group becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Temporary,
    /// An export that further varyings may join.
    SharedExport,
    /// An export that stays as it is.
    SealedExport,
}

/// What is known of a value, of the cell that it opens, and of the group that this cell opened.
#[derive(Clone, Copy, Debug)]
struct Entry {
    cell: Id,
    family: u32,
    group: Group,
    /// Several values share the cell.
    rewritten: bool,
    lane: Option<u8>,
    class: Class,
    len: u8,
    members: [Id; LANES],
}

/// A state to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    values: usize,
    joins: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    entries: IndexVec<Id, Entry>,
    joins: Vec<(Group, Group)>,
}

impl Groups {
    pub fn with_capacity(values: usize) -> Groups {
        Groups { entries: IndexVec::with_capacity(values), joins: Vec::with_capacity(values) }
    }

    /// One more than the largest value, cell or group.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// A new value in a cell and a group of its own, or in the cell of the value that it `overwrites`.
    pub fn add(&mut self, family: u32, overwrites: Option<Id>) -> Id {
        let id = self.entries.next_idx();
        let cell = overwrites.map_or(id, |old| self.cell(old));
        let (class, members) = (Class::Temporary, [id; LANES]);
        self.entries.push(Entry {
            cell,
            family,
            group: Group::from_usize(id.index()),
            rewritten: false,
            lane: None,
            class,
            len: 1,
            members,
        });
        self.entries[cell].rewritten = cell != id;
        id
    }

    pub fn cell(&self, value: Id) -> Id {
        self.entries[value].cell
    }

    pub fn group(&self, value: Id) -> Group {
        self.entries[self.cell(value)].group
    }

    /// Equal for the values that were probably one vector in the source.
    pub fn family(&self, value: Id) -> u32 {
        self.entries[value].family
    }

    pub fn is_rewritten(&self, value: Id) -> bool {
        self.entries[self.cell(value)].rewritten
    }

    /// The cells of a value's group.
    pub fn members(&self, value: Id) -> &[Id] {
        let group = &self.entries[self.group(value).opener()];
        &group.members[..group.len.into()]
    }

    pub fn class(&self, value: Id) -> Class {
        self.entries[self.group(value).opener()].class
    }

    pub fn is_export(&self, value: Id) -> bool {
        self.class(value) != Class::Temporary
    }

    pub fn set_class(&mut self, value: Id, class: Class) {
        let group = self.group(value);
        self.entries[group.opener()].class = class;
    }

    /// The lane that a value must have, once that is decided.
    pub fn lane(&self, value: Id) -> Option<u8> {
        self.entries[self.cell(value)].lane
    }

    pub fn set_lane(&mut self, value: Id, lane: u8) {
        let cell = self.cell(value);
        self.entries[cell].lane = Some(lane);
    }

    /// The decided lanes of a value's group, one bit each.
    pub fn taken_lanes(&self, value: Id) -> u8 {
        self.members(value).iter().filter_map(|&cell| self.lane(cell)).fold(0, |mask, lane| mask | 1 << lane)
    }

    pub fn can_join(&self, a: Id, b: Id) -> bool {
        let (first, second) = (self.group(a), self.group(b));
        let (x, y) = (&self.entries[first.opener()], &self.entries[second.opener()]);
        first == second
            || usize::from(x.len + y.len) <= LANES && x.class == y.class && x.class != Class::SealedExport
    }

    /// Puts two values in one group, if they fit.
    pub fn join(&mut self, a: Id, b: Id) -> bool {
        let (into, from) = (self.group(a), self.group(b));
        if into == from || !self.can_join(a, b) {
            return into == from;
        }
        let moved = self.entries[from.opener()];
        moved.members[..moved.len.into()].iter().for_each(|&cell| self.enrol(cell, into));
        self.joins.push((into, from));
        true
    }

    fn enrol(&mut self, cell: Id, group: Group) {
        self.entries[cell].group = group;
        let entry = &mut self.entries[group.opener()];
        entry.members[usize::from(entry.len)] = cell;
        entry.len += 1;
    }

    pub fn mark(&self) -> Mark {
        Mark { values: self.entries.len(), joins: self.joins.len() }
    }

    /// Undoes the joins and forgets the values since `mark`.
    pub fn undo(&mut self, mark: Mark) {
        for (into, from) in self.joins.drain(mark.joins..).rev() {
            let moved = self.entries[from.opener()];
            self.entries[into.opener()].len -= moved.len;
            for &cell in &moved.members[..moved.len.into()] {
                self.entries[cell].group = from;
            }
        }
        self.entries.truncate(mark.values);
    }

    /// Makes one cell of each pair, if the two groups then fit a register. This cannot be undone.
    ///
    /// The first cells are of one group, the second cells are of one group, and no cell occurs twice.
    pub fn identify(&mut self, pairs: &[(Id, Id)]) -> bool {
        let (kept, dropped) = pairs[0];
        let into = self.group(kept);
        let mut cells: smallvec::SmallVec<[Id; 2 * LANES]> = self.members(kept).into();
        if into != self.group(dropped) {
            cells.extend_from_slice(self.members(dropped));
        }
        cells.retain(|cell| pairs.iter().all(|pair| pair.1 != *cell));
        if cells.len() > LANES {
            return false;
        }
        self.entries[into.opener()].len = 0;
        cells.iter().for_each(|&cell| self.enrol(cell, into));
        for entry in self.entries.iter_mut() {
            entry.cell = pairs.iter().find(|pair| pair.1 == entry.cell).map_or(entry.cell, |pair| pair.0);
        }
        pairs.iter().for_each(|pair| self.entries[pair.0].rewritten = true);
        true
    }
}
