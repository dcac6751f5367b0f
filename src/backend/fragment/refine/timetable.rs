//! A clock for every operation and a length for every round, and the edits that change the rounds.

use index_vec::index_vec;

use super::model::Model;
use crate::backend::fragment::machine::{PerInst, PerReg};
use crate::backend::fragment::schedule::{Schedule, Time, Unit};
use crate::isa::fragment::EXEC_ENTRIES;
use crate::model::dice::Dice;

/// A schedule without registers. It need not be feasible.
#[derive(Clone, Debug, Default)]
pub(in crate::backend::fragment) struct Timetable {
    pub(super) rows: usize,
    /// The registers that are not counted on.
    pub(super) reserved: usize,
    /// The clocks of each round.
    pub(super) lengths: Vec<usize>,
    /// For each instruction. A front has the first clock of its round, and a store that of the next.
    pub(super) times: PerInst<u32>,
    /// For each life of a varying, whether it stays in its register and is not interpolated again.
    pub(super) kept: PerReg<bool>,
}

impl Timetable {
    /// The times of `schedule`, for a program of `rows` rows.
    pub fn of(schedule: &Schedule, model: &Model, rows: usize) -> Timetable {
        let lengths: Vec<usize> =
            schedule.rounds.iter().map(|round| round.clocks(schedule.cost.rows as usize) as usize).collect();
        let mut starts = vec![0];
        lengths.iter().for_each(|&length| starts.push(starts[starts.len() - 1] + length as u32));
        let time = |(time, unit): (Time, &Unit)| match unit {
            Unit::None => 0,
            Unit::Front => starts[time.round()],
            Unit::Alu => starts[time.round()] + time.packet_number() as u32,
            Unit::Store => starts[time.round() + 1],
        };
        let times = schedule.issues.iter().map(|issue| issue.time).zip(&model.units).map(time).collect();
        let mut table =
            Timetable { rows, reserved: 0, lengths, times, kept: index_vec![false; model.lives.len()] };
        table.mend(&mut Dice(0));
        table
    }

    pub fn clocks(&self) -> usize {
        self.lengths.iter().sum()
    }

    pub(super) fn copy_from(&mut self, other: &Timetable) {
        (self.rows, self.reserved) = (other.rows, other.reserved);
        self.lengths.clone_from(&other.lengths);
        self.times.clone_from(&other.times);
        self.kept.clone_from(&other.kept);
    }

    fn start(&self, round: usize) -> usize {
        self.lengths[..round].iter().sum()
    }

    pub(super) fn round_at(&self, clock: usize) -> usize {
        let mut end = 0;
        let holds = |length: &usize| {
            end += length;
            clock < end
        };
        self.lengths.iter().position(holds).unwrap_or(self.lengths.len() - 1)
    }

    /// Drops a clock, whose operations join those of the one before.
    pub(super) fn cut(&mut self, clock: usize, dice: &mut Dice) {
        let round = self.round_at(clock);
        self.lengths[round] -= 1;
        let last_to_stay = if clock > self.start(round) { clock - 1 } else { clock } as u32;
        self.times.iter_mut().for_each(|time| *time -= u32::from(*time > last_to_stay));
        self.mend(dice);
    }

    /// Adds an empty clock after `clock`.
    pub(super) fn stretch(&mut self, clock: usize) {
        let round = self.round_at(clock);
        self.lengths[round] += 1;
        self.times.iter_mut().for_each(|time| *time += u32::from(*time > clock as u32));
    }

    /// Splits the round of `clock` in two, after adding the clocks for a round.
    pub(super) fn add_round(&mut self, clock: usize, dice: &mut Dice) {
        let round = self.round_at(clock);
        let (start, length) = (self.start(round), self.lengths[round]);
        let clock = start + dice.below(length);
        (0..self.rows).for_each(|_| self.stretch(clock));
        let first = (clock + 1 - start).clamp(self.rows, length);
        self.lengths[round] = first;
        self.lengths.insert(round + 1, length + self.rows - first);
    }

    /// Changes the rounds near `clock` at random, keeping the number of clocks.
    pub(super) fn regrid(&mut self, clock: usize, dice: &mut Dice) {
        let (rows, count) = (self.rows, self.lengths.len());
        let round = self.round_at(clock);
        let other = if round + 1 == count || (round > 0 && dice.below(2) == 0) {
            round.saturating_sub(1)
        } else {
            round + 1
        };
        let (length, other_length) = (self.lengths[round], self.lengths[other]);
        match dice.below(4) {
            0 if length >= 2 * rows => {
                let first = rows + dice.below(length - 2 * rows + 1);
                self.lengths[round] = first;
                self.lengths.insert(round + 1, length - first);
            }
            1 if other != round && length + other_length <= EXEC_ENTRIES * rows => {
                self.lengths[round] += other_length;
                self.lengths.remove(other);
            }
            2 if other != round && length.max(other_length) > rows => {
                let gives = other_length == rows || (length > rows && dice.below(2) == 0);
                let (from, to) = if gives { (round, other) } else { (other, round) };
                self.lengths[from] -= 1;
                self.lengths[to] += 1;
            }
            _ => {
                // A clock comes from elsewhere, from a round that can spare it if there is one.
                let first = dice.below(count);
                let spare = (first..count).chain(0..first).find(|&at| at != round && self.lengths[at] > rows);
                let from = spare.unwrap_or(first);
                let cut = self.start(from) + dice.below(self.lengths[from]);
                let clock = clock.min(self.clocks() - 1);
                self.stretch(clock);
                self.cut(cut + usize::from(cut > clock), dice);
            }
        }
        self.mend(dice);
    }

    /// Joins each round that is too short to a neighbour, and halves each that is too long.
    pub(super) fn mend(&mut self, dice: &mut Dice) {
        while let Some(short) = self.lengths.iter().position(|&length| length < self.rows) {
            if self.lengths.len() == 1 {
                self.lengths[0] = self.rows;
                break;
            }
            let length = self.lengths.remove(short);
            let heir = short.saturating_sub(dice.below(2)).min(self.lengths.len() - 1);
            self.lengths[heir] += length;
        }
        while let Some(long) = self.lengths.iter().position(|&length| length > EXEC_ENTRIES * self.rows) {
            let half = self.lengths[long] / 2;
            self.lengths[long] -= half;
            self.lengths.insert(long, half);
        }
    }
}
