//! Moves operations until a timetable exceeds nothing.
//!
//! Each move is aimed at one clock that has too much, and pushes along whatever depends on what it shifts. A move
//! that adds excess is kept only by chance.

use smallvec::SmallVec;

use super::board::{Board, Spans};
use super::model::Model;
use super::timetable::Timetable;
use crate::backend::fragment::machine::{InstId, Reg};
use crate::backend::fragment::schedule::Unit;
use crate::model::dice::Dice;
use crate::opt::tuning;

/// How many lives or operations a search for one at some clock passes in the time of one move.
const SCANNED_PER_MOVE: usize = 128;
/// How many operations are counted anew in the time of one move.
const COUNTED_PER_MOVE: usize = 4;

pub(super) struct Repair<'a> {
    pub board: Board<'a>,
    /// The board on which a change to the rounds is tried.
    trial: Board<'a>,
    pub dice: &'a mut Dice,
    /// The moves that are left.
    pub budget: isize,
    focus: usize,
    /// The operations that this move has shifted, with their old times, and the lives with their old spans.
    shifted: Vec<(InstId, u32)>,
    changed: Vec<(Reg, Spans)>,
    toggled: Option<Reg>,
    stack: Vec<(InstId, u32)>,
    /// The lives that hold a register at the focus and the operations near it, as they were when it was chosen.
    held: Vec<Reg>,
    near: Vec<InstId>,
}

impl<'a> Repair<'a> {
    pub fn new(model: &'a Model, dice: &'a mut Dice, budget: usize) -> Repair<'a> {
        Repair {
            board: Board::new(model),
            trial: Board::new(model),
            dice,
            budget: budget as isize,
            focus: 0,
            shifted: Vec::new(),
            changed: Vec::new(),
            toggled: None,
            stack: Vec::new(),
            held: Vec::new(),
            near: Vec::new(),
        }
    }

    /// Takes up `base`, or else the present timetable, after `edit`, if that has at most `most` excess.
    pub fn try_edit(
        &mut self,
        base: Option<&Timetable>,
        most: i32,
        edit: impl FnOnce(&mut Timetable, &mut Dice),
    ) -> bool {
        self.trial.table.copy_from(base.unwrap_or(&self.board.table));
        edit(&mut self.trial.table, self.dice);
        let counted = self.trial.recount();
        let cost = self.board.model.ops.len() / COUNTED_PER_MOVE;
        self.budget -= 1 + if counted.is_some() { cost } else { cost / 4 } as isize;
        let is_taken = counted.is_some() && self.trial.excess <= most;
        if is_taken {
            std::mem::swap(&mut self.board, &mut self.trial);
        }
        is_taken
    }

    /// Moves until nothing is in excess, or until `patience` moves have brought no progress.
    pub fn run(&mut self, patience: usize) -> bool {
        let size = self.board.model.ops.len();
        let (mut least, mut deadline) = (i32::MAX, 0);
        let mut regrid_at = self.budget - (size * tuning::moves_per_regrid() / 16) as isize;
        while self.board.excess > 0 {
            if self.board.excess < least {
                (least, deadline) = (self.board.excess, (self.budget - patience as isize).max(0));
            }
            if self.budget <= deadline {
                return false;
            }
            self.refocus();
            if self.budget <= regrid_at {
                let (focus, most) = (self.focus, self.board.excess + tuning::regrid_excess() as i32);
                self.try_edit(None, most, |table, dice| table.regrid(focus, dice));
                regrid_at = self.budget - (size * tuning::moves_per_regrid() / 16) as isize;
                continue;
            }
            for _ in 0..4 + size / 32 {
                if self.board.limits.excess(&self.board.clocks[self.focus]) == 0 {
                    break;
                }
                self.step();
            }
        }
        true
    }

    /// Adds a round where there is excess, and more of them the more there is.
    pub fn stretch(&mut self) {
        let mut clocks: SmallVec<[usize; 8]> = SmallVec::new();
        for _ in 0..=self.board.excess as usize / tuning::excess_per_stretch() {
            self.refocus();
            clocks.push(self.focus.min(self.board.table.clocks() - 1));
        }
        clocks.sort_unstable_by(|a, b| b.cmp(a));
        clocks.dedup();
        self.try_edit(None, i32::MAX, |table, dice| {
            clocks.iter().for_each(|&clock| table.add_round(clock, dice))
        });
    }

    /// Counts on one register less, so that the others are easier to place.
    pub fn reserve_a_register(&mut self) {
        self.try_edit(None, i32::MAX, |table, _| table.reserved += 1);
    }

    /// Picks a clock that has too much.
    fn refocus(&mut self) {
        let Board { model, table, clocks, limits, spans, .. } = &self.board;
        let first = self.dice.below(clocks.len());
        let focus = (first..clocks.len()).chain(0..first).find(|&at| limits.excess(&clocks[at]) > 0);
        self.focus = focus.unwrap_or(first);
        let (focus, clock) = (self.focus as u32, &clocks[self.focus]);
        self.held.clear();
        if limits.register_excess(clock) + limits.front_excess(clock) > 0 {
            let holds = |spans: &Spans| spans.iter().any(|span| span.from <= focus && focus < span.to);
            self.held.extend(spans.iter_enumerated().filter(|(_, spans)| holds(spans)).map(|(life, _)| life));
        }
        let reach = (clock.length as u32).max(2);
        self.near.clear();
        self.near
            .extend(model.ops.iter().filter(|&&op| (table.times[op] + 2).wrapping_sub(focus) <= reach + 2));
        self.budget -= 1 + (model.ops.len() / SCANNED_PER_MOVE) as isize;
    }

    fn step(&mut self) {
        self.budget -= 1;
        let before = self.board.excess;
        if self.propose().is_some() {
            self.count_move();
            let worse = self.board.excess - before;
            if (0..worse).all(|_| self.dice.below(256) < tuning::heat()) {
                self.shifted.clear();
                self.changed.clear();
                self.toggled = None;
                return;
            }
            for &(op, old) in &self.shifted {
                self.board.shift_demand(op, self.board.table.times[op], old);
            }
            for (life, spans) in self.changed.drain(..).rev() {
                self.board.replace_spans(life, spans);
            }
        }
        let table = &mut self.board.table;
        self.shifted.drain(..).for_each(|(op, old)| table.times[op] = old);
        self.toggled.take().into_iter().for_each(|life| table.kept[life] ^= true);
    }

    fn count_move(&mut self) {
        let (board, model) = (&mut self.board, self.trial.model);
        for &(op, old) in &self.shifted {
            board.shift_demand(op, old, board.table.times[op]);
        }
        let touched = self.shifted.iter().flat_map(|&(op, _)| model.touched.of(op)).chain(&self.toggled);
        for &life in touched {
            let spans = board.spans_of(life);
            if spans != board.spans[life] {
                self.changed.push((life, board.replace_spans(life, spans)));
            }
        }
        self.budget -= self.shifted.len() as isize / 2;
    }

    /// Changes some times, without counting them. Fails if the chosen move is impossible or too large.
    fn propose(&mut self) -> Option<()> {
        let (board, focus) = (&self.board, self.focus);
        let (clock, limits) = (&board.clocks[focus], board.limits);
        if self.dice.below(16) < tuning::drift() {
            let op = *self.near.get(self.dice.below(self.near.len()))?;
            return self.nudge(op);
        }
        let (packet, front) = (limits.packet_excess(clock), limits.front_excess(clock));
        let choice = self.dice.below((packet + front + limits.register_excess(clock)) as usize) as i32;
        if choice >= packet + front {
            let life = *self.held.get(self.dice.below(self.held.len()))?;
            return self.vacate(life);
        }
        let is_there = |&op: &InstId| {
            let is_slot = board.model.units[op] == Unit::Alu;
            is_slot == (choice < packet) && board.clock_of(op, board.table.times[op]) == focus
        };
        let mut ops = self.near.iter().copied().filter(is_there);
        let is_loaded = |&life: &Reg| choice >= packet && board.model.lives[life].varying.is_some();
        let mut varyings = self.held.iter().copied().filter(is_loaded);
        let count = ops.clone().count();
        let index = self.dice.below(count + varyings.clone().count());
        match index.checked_sub(count) {
            None => self.nudge(ops.nth(index)?),
            Some(index) => self.vacate(varyings.nth(index)?),
        }
    }

    /// A small distance, most often 0.
    fn extra(&mut self) -> u32 {
        (self.dice.below(256) as u32 | 256).trailing_zeros()
    }

    /// Shifts an operation a little, either way.
    fn nudge(&mut self, op: InstId) -> Option<()> {
        let (time, (first, last)) = (self.board.table.times[op], self.board.windows[op]);
        let distance = 1 + self.extra();
        if time < last && (time == first || self.dice.below(2) == 0) {
            self.delay(op, (time + distance).min(last))
        } else {
            (time > first).then_some(())?;
            self.advance(op, time.saturating_sub(distance).max(first))
        }
    }

    /// Makes a life end before the focus, or begin after it.
    fn vacate(&mut self, life: Reg) -> Option<()> {
        let (model, focus) = (self.board.model, self.focus as u32);
        let (readers, extra) = (model.readers.of(life), self.extra());
        let is_varying = model.lives[life].varying.is_some();
        let span = *self.board.spans[life].iter().find(|span| span.clocks().contains(&self.focus))?;
        if is_varying && self.dice.below(3) == 0 {
            self.board.table.kept[life] ^= true;
            self.toggled = Some(life);
            return Some(());
        }
        let is_in = |this: &Self, op: InstId| span.clocks().contains(&(this.board.table.times[op] as usize));
        let later = |this: &Self, op: InstId| match model.units[op] {
            _ if is_varying => this.board.at_or_after_start(focus + 1),
            Unit::Alu => focus,
            Unit::Front | Unit::None => focus + 1,
            Unit::Store => this.board.at_or_after_start(focus + 1) + 1,
        };
        let starters = if is_varying { readers } else { model.writers.of(life) };
        let can_delay = starters
            .iter()
            .all(|&op| (is_varying && !is_in(self, op)) || later(self, op) <= self.board.windows[op].1);
        let can_advance = readers.iter().all(|&op| !is_in(self, op) || self.board.windows[op].0 < focus);
        if can_delay && (!can_advance || self.dice.below(2) == 0) {
            for &op in starters {
                if !is_varying || is_in(self, op) {
                    self.delay(op, (later(self, op) + extra).min(self.board.windows[op].1))?;
                }
            }
        } else if can_advance {
            for &op in readers {
                if is_in(self, op) {
                    self.advance(op, (focus - 1).saturating_sub(extra).max(self.board.windows[op].0))?;
                }
            }
        }
        (!self.shifted.is_empty()).then_some(())
    }

    /// Runs `op` at `time` or later, which must lie in its window.
    fn delay(&mut self, op: InstId, time: u32) -> Option<()> {
        self.stack.clear();
        self.stack.push((op, time));
        while let Some((op, time)) = self.stack.pop() {
            if self.board.table.times[op] < time {
                let time = self.board.at_or_after(op, time);
                self.set_time(op, time)?;
                self.stack
                    .extend(self.board.model.after.of(op).iter().map(|edge| (edge.op, time + edge.lag)));
            }
        }
        Some(())
    }

    /// Runs `op` at `time` or earlier, which must lie in its window.
    fn advance(&mut self, op: InstId, time: u32) -> Option<()> {
        self.stack.clear();
        self.stack.push((op, time));
        while let Some((op, time)) = self.stack.pop() {
            if self.board.table.times[op] > time {
                let time = self.board.at_or_before(op, time);
                self.set_time(op, time)?;
                self.stack
                    .extend(self.board.model.before.of(op).iter().map(|edge| (edge.op, time - edge.lag)));
            }
        }
        Some(())
    }

    fn set_time(&mut self, op: InstId, time: u32) -> Option<()> {
        let old = std::mem::replace(&mut self.board.table.times[op], time);
        if !self.shifted.iter().any(|&(other, _)| other == op) {
            self.shifted.push((op, old));
        }
        (self.shifted.len() <= tuning::most_pushed()).then_some(())
    }
}
