//! Which physical register a value gets.

use super::plan::Place;
use super::state::{State, members};
use crate::backend::fragment::machine::{Class, InstId, Reg};
use crate::isa::fragment::ROW_REGISTERS;

// Penalties on a choice of register, from the worst down.
/// A colour's other register is still in use.
const HALF_FREE_COLOR: u32 = 60;
/// A value must be loaded again.
const EVICTS: u32 = 24;
/// The row has a fetch or a special function waiting already.
const BUSY_ROW: u32 = 14;
/// This round's front could still have loaded the register.
const UNTOUCHED: u32 = 10;
/// It is one of a free pair, which a fetch could have used.
const SPLITS_PAIR: u32 = 5;

/// The set of `size` registers from `base`.
pub(super) fn span(base: usize, size: u8) -> u16 {
    ((1u16 << size) - 1) << base
}

impl State<'_> {
    /// The registers that a new value may take.
    pub(super) fn available(&self) -> u16 {
        let frame = &self.frame;
        (u16::MAX >> (16 - self.registers())) & (!frame.owned | frame.cached) & !frame.claimed
    }

    /// The first registers of the groups of `size` that lie within `free`.
    pub(super) fn bases(size: u8, free: u16) -> impl Iterator<Item = usize> {
        let pairs = free & free >> 1;
        let bases = match size {
            1 => free,
            2 => pairs & 0x5555,
            3 => pairs & free >> 2 & 0x1111,
            _ => pairs & pairs >> 2 & 0x1111,
        };
        members(bases.into())
    }

    /// What taking `registers` costs others, whatever it is taken for.
    pub(super) fn penalty(&mut self, base: usize, size: u8) -> u32 {
        let splits_pair = size == 1 && self.available() & 1 << (base ^ 1) != 0;
        EVICTS * (span(base, size) & self.frame.cached).count_ones()
            + SPLITS_PAIR * u32::from(splits_pair)
            + self.random.below(self.tactics.register_noise as usize) as u32
    }

    /// Makes `reg` the owner of a register.
    pub(super) fn occupy(&mut self, register: usize, reg: Reg) {
        if let Some(evicted) = self.frame.owners[register].replace(reg) {
            self.holding_mut(evicted).place = Place::Nowhere;
        }
        self.holding_mut(reg).place = Place::Row(register as u8);
        let bit = 1 << register;
        self.frame.owned |= bit;
        self.frame.claimed &= !bit;
        self.frame.cached = self.frame.cached & !bit | if self.is_reloadable(reg) { bit } else { 0 };
    }

    pub(super) fn occupy_group(&mut self, base: usize, group: Reg) {
        (0..self.problem.size(group))
            .for_each(|offset| self.occupy(base + usize::from(offset), group + usize::from(offset)));
    }

    /// Takes a value out of its register.
    pub(super) fn release(&mut self, reg: Reg) {
        match std::mem::replace(&mut self.holding_mut(reg).place, Place::Nowhere) {
            Place::Row(register) => {
                let keep = !(1 << register);
                self.frame.owners[usize::from(register)] = None;
                self.frame.owned &= keep;
                self.frame.cached &= keep;
                // A result that was only read as `aN` is never written.
                self.frame.touched &= keep | !self.frame.just_touched;
                self.frame.just_touched &= keep;
            }
            Place::Condition(half) => self.frame.conditions &= !(1 << half),
            Place::Nowhere if self.problem.class(reg) == Class::Quad => self.frame.shared = None,
            _ => {}
        }
    }

    /// Finds the place for a result of the packet that is closing.
    pub(super) fn place_result(&mut self, reg: Reg) -> Option<Place> {
        let register = self.problem.machine.registers[reg];
        let group = reg - usize::from(register.offset);
        let free_condition = self.frame.conditions.trailing_ones() as usize;
        match (register.class, self.holding(reg).place) {
            (Class::Quad, _) => return Some(Place::Nowhere),
            (Class::Boolean, _) if free_condition < self.registers() => {
                self.frame.conditions |= 1 << free_condition;
                self.holding_mut(reg).place = Place::Condition(free_condition as u8);
            }
            (Class::Color, Place::Nowhere) => self.claim_color(group, register.offset)?,
            (_, Place::Nowhere) => {
                let base = self.best_base(register.class, register.size)?;
                self.occupy_group(base, group);
            }
            _ => {}
        }
        let place = self.holding(reg).place;
        if let Place::Row(number) = place {
            let bit = 1 << number;
            if self.frame.claimed & bit != 0 && self.frame.owners[usize::from(number)] != Some(reg) {
                (self.frame.owned & !self.frame.cached & bit == 0).then_some(())?;
                self.occupy(number.into(), reg);
            }
            if matches!(register.class, Class::Plain | Class::Boolean) {
                self.frame.just_touched |= bit & !self.frame.touched;
            }
            self.frame.touched |= bit;
        }
        Some(place)
    }

    /// The number of groups in a row that wait for the MFU or for a fetch.
    fn waiting_in_row(&self, row: usize) -> u32 {
        let waits = |&&owner: &&Reg| {
            let register = self.problem.machine.registers[owner];
            let is_front =
                |&reader: &InstId| !self.has_run(reader) && self.problem.machine.inst(reader).alu().is_none();
            matches!(register.class, Class::Function | Class::Texel)
                && self.problem.readers.of(owner).iter().take(4).any(is_front)
        };
        self.frame.owners[row * ROW_REGISTERS..][..ROW_REGISTERS].iter().flatten().filter(waits).count()
            as u32
    }

    fn best_base(&mut self, class: Class, size: u8) -> Option<usize> {
        let mut busy = [0; 4];
        if matches!(class, Class::Function | Class::Texel) && self.tactics.rows > 1 {
            (0..self.tactics.rows).for_each(|row| busy[row] = BUSY_ROW * self.waiting_in_row(row));
        }
        State::bases(size, self.available()).min_by_key(|&base| {
            let untouched = (span(base, size) & !self.frame.touched).count_ones();
            self.penalty(base, size) + UNTOUCHED * untouched + busy[base / ROW_REGISTERS]
        })
    }

    /// Picks the registers for a colour. Those that are not written yet may still be in use.
    fn claim_color(&mut self, group: Reg, offset: u8) -> Option<()> {
        let (available, size) = (self.available(), self.problem.size(group));
        let candidates =
            State::bases(size, !self.frame.claimed).filter(|base| available >> offset >> base & 1 != 0);
        let base = candidates.min_by_key(|&base| {
            let (in_use, untouched) = (span(base, size) & !available, span(base, size) & !self.frame.touched);
            self.penalty(base, size)
                + HALF_FREE_COLOR * in_use.count_ones()
                + UNTOUCHED * untouched.count_ones()
        })?;
        self.frame.claimed |= span(base, size);
        (0..size).for_each(|index| {
            self.holding_mut(group + usize::from(index)).place = Place::Row(base as u8 + index)
        });
        Some(())
    }
}
