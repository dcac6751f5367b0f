//! The check that keeps the scheduler out of dead ends.
//!
//! It tracks how many registers each position of the window needs if the pending instructions run in order. An
//! instruction that runs ahead changes that need at the positions that it overtakes, and may not raise it too far.

use smallvec::SmallVec;

use super::problem::Unit;
use super::state::{State, members};
use crate::backend::fragment::machine::Reg;

/// With more readers to go than this, a value is taken to outlive the window.
const MANY_READERS: u32 = 8;

/// What running an instruction early does to the positions that it overtakes.
pub(super) struct Overtaking {
    position: usize,
    /// The registers that it brings to life, and the position that would have done so otherwise.
    births: (i8, usize),
    /// For each operand that now dies sooner, the first position that no longer holds it.
    deaths: SmallVec<[usize; 4]>,
}

impl Overtaking {
    fn change_at(&self, position: usize) -> i8 {
        let births = if position < self.births.1 { self.births.0 } else { 0 };
        births - self.deaths.iter().filter(|&&from| position >= from).count() as i8
    }
}

impl State<'_> {
    fn is_counted(&self, reg: Reg) -> bool {
        self.problem.holds_a_row(reg) && self.holding(reg).spilled.is_none()
    }

    /// Works out the pressure at every position of a new window.
    pub(super) fn measure_pressure(&mut self) {
        let (problem, start) = (self.problem, self.tables.trail.len());
        let frame = &self.frame;
        let mut held = (frame.owned & !frame.cached).count_ones() as i32 + frame.claimed.count_ones() as i32;
        for position in 0..self.tables.window.len() {
            let node = problem.node(self.tables.window[position]);
            let newborn = node.group.filter(|&group| problem.holds_a_row(group) && !self.holding(group).born);
            let births = newborn.map_or(0, |group| i32::from(problem.size(group)));
            newborn.into_iter().for_each(|group| self.holding_mut(group).born = true);
            let mut before = held + if node.unit == Unit::Front { births } else { 0 };
            held += births;
            for &reg in &node.reads {
                if self.is_counted(reg) {
                    self.holding_mut(reg).unread -= 1;
                    held -= i32::from(self.holding(reg).unread == 0);
                } else {
                    before += i32::from(self.is_reloadable(reg));
                }
            }
            self.frame.pressure[position] = before.max(held).min(64) as i8;
        }
        self.restore_holdings(start);
    }

    /// The effect of running the instruction at `position` now, unless that leaves too few registers.
    pub(super) fn overtake(&self, position: usize) -> Option<Overtaking> {
        let id = self.tables.window[position];
        let node = self.problem.node(id);
        let mut effect = Overtaking { position, births: (0, 0), deaths: SmallVec::new() };
        let overtaken = self.frame.pending & ((1 << position) - 1);
        if overtaken == 0 {
            return Some(effect);
        }
        if let Some(group) =
            node.group.filter(|&group| self.problem.holds_a_row(group) && !self.holding(group).born)
        {
            let size = self.problem.size(group);
            let writes_group =
                |&other: &usize| self.problem.node(self.tables.window[other]).group == Some(group);
            let first_writer = if size > 1 { members(overtaken).find(writes_group) } else { None };
            effect.births = (size as i8, first_writer.unwrap_or(position));
        }
        for &reg in node.reads.iter().filter(|&&reg| self.is_counted(reg)) {
            let others =
                self.problem.readers.of(reg).iter().filter(|&&reader| reader != id && !self.has_run(reader));
            let last = match self.holding(reg).unread {
                1 => 0,
                2..=MANY_READERS => {
                    others.map(|&reader| self.position(reader).map_or(usize::MAX, |p| p + 1)).max()?
                }
                _ => usize::MAX,
            };
            effect.deaths.extend((last < position).then_some(last));
        }
        let limit = self.registers() as i8 + self.tactics.slack;
        let fits = |other: usize| {
            self.frame.pressure[other] + effect.births.0 <= limit || {
                let change = effect.change_at(other);
                change <= 0 || self.frame.pressure[other] + change <= limit
            }
        };
        (effect.births.0 == 0 || members(overtaken).all(fits)).then_some(effect)
    }

    pub(super) fn apply(&mut self, effect: &Overtaking) {
        let pressure = &mut self.frame.pressure[..effect.position];
        pressure[..effect.births.1]
            .iter_mut()
            .for_each(|need| *need = need.saturating_add(effect.births.0).min(100));
        for &from in &effect.deaths {
            pressure[from..].iter_mut().for_each(|need| *need = need.saturating_sub(1));
        }
    }
}
