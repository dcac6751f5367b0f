//! Where each cell is alive, through loops and predicated writes.

use smallvec::SmallVec;

use super::code::Code;
use super::limits::INSTRUCTIONS;
use super::operand::{Id, Opcode};
use index_vec::IndexVec;

/// The most packs that liveness is computed for. Two share an instruction, and copies may still vanish.
pub(super) const MAX_PACKS: usize = 2 * INSTRUCTIONS;

/// A set of places in the list of packs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Places([u64; MAX_PACKS / 64]);

impl Places {
    pub fn contains(&self, place: usize) -> bool {
        self.0[place / 64] >> (place % 64) & 1 == 1
    }

    pub fn insert(&mut self, place: usize) {
        self.0[place / 64] |= 1 << (place % 64);
    }

    pub fn remove(&mut self, place: usize) {
        self.0[place / 64] &= !(1 << (place % 64));
    }

    pub fn add(&mut self, other: &Places) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn meets(&self, other: &Places) -> bool {
        self.0.iter().zip(other.0).fold(0, |common, (own, other)| common | own & other) != 0
    }
}

/// The life of one cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Life {
    /// The packs that write it.
    pub writes: Places,
    /// The packs after which it holds a value that is still read.
    pub held: Places,
}

/// The lives of the cells that are written.
pub(super) struct Lives {
    /// For each cell, its place in `lives`.
    numbers: IndexVec<Id, u16>,
    lives: Vec<Life>,
}

impl Lives {
    pub fn new(code: &Code) -> Lives {
        let mut numbers: IndexVec<Id, u16> = index_vec::index_vec![u16::MAX; code.groups.len()];
        let mut lives: Vec<Life> = Vec::with_capacity(2 * code.packs.len());
        let mut jumps: SmallVec<[(usize, usize); 4]> = SmallVec::new();
        for (place, pack) in code.packs.iter().enumerate() {
            for id in pack.results() {
                let number = &mut numbers[code.groups.cell(id)];
                if *number == u16::MAX {
                    *number = lives.len() as u16;
                    lives.push(Life::default());
                }
                lives[usize::from(*number)].writes.insert(place);
            }
            if let Opcode::Jump(block) = pack.op {
                jumps.push((place, code.start_of(block)));
            }
        }
        let mut all = Lives { numbers, lives };
        for (place, pack) in code.packs.iter().enumerate() {
            pack.for_each_read(code.addresses, |id| {
                all.get_mut(code.groups.cell(id)).extend_to(place, code, &jumps)
            });
        }
        all
    }

    pub fn get(&self, cell: Id) -> &Life {
        &self.lives[usize::from(self.numbers[cell])]
    }

    pub fn get_mut(&mut self, cell: Id) -> &mut Life {
        &mut self.lives[usize::from(self.numbers[cell])]
    }
}

impl Life {
    /// Marks every path from an unconditional write to the read at `reader`.
    fn extend_to(&mut self, reader: usize, code: &Code, jumps: &[(usize, usize)]) {
        let mut pending: SmallVec<[usize; 4]> = SmallVec::new();
        let mut next = Some(reader);
        while let Some(place) = next.take().or_else(|| pending.pop()) {
            for &(from, _) in jumps.iter().filter(|jump| jump.1 == place) {
                if !self.held.contains(from) {
                    self.held.insert(from);
                    pending.push(from);
                }
            }
            let Some(before) = place.checked_sub(1).filter(|&before| !self.held.contains(before)) else {
                continue;
            };
            let pack = &code.packs[before];
            if pack.is_guarded() || !matches!(pack.op, Opcode::Jump(_)) {
                self.held.insert(before);
                next = (pack.is_guarded() || !self.writes.contains(before)).then_some(before);
            }
        }
    }
}
