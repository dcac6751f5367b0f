//! The search for the cheapest schedule: over equivalent programs, rows and orders, and then by refining the best.
//!
//! It counts steps, never time, so its result is the same on every machine. It skips whatever a lower bound shows
//! cannot win, and so stops at once on a program that reaches its bound.

use super::contest::League::{self, Fitting, Spilling};
use super::contest::{Candidate, Contest, Descent, Seen, UNBEATEN};
use super::refine::{self, Goal, Model, Timetable};
use super::schedule::{Order, Problem, Scheduler, Tactics, Walk};
use super::select::{self, Thrift};
use crate::isa::block::Cost;
use crate::isa::fragment::{MAX_ROWS, PACKET_SLOTS, ROW_REGISTERS};
use crate::model::dice::Dice;
use crate::model::options::{OptLevel, Options};
use crate::opt::tuning;

/// With more varyings than this, copies of some could leave no TRAM cell for another.
const MANY_VARYINGS: usize = 20;

/// A schedule that still does not fit at so many times its length will not fit at any.
const MOST_STRETCH: usize = 3;

/// No program of more instructions is refined, so that every compile ends soon.
const LONGEST: usize = 4096;

const REGISTERS: usize = MAX_ROWS * ROW_REGISTERS;

/// How far a search goes.
#[derive(Clone, Copy)]
struct Effort {
    /// How many more tactics are tried after the first, and each on how many of the most promising prospects.
    turns: usize,
    width: usize,
    /// For each instruction, the moves that refining may take to save clocks, and to avoid spills.
    moves: usize,
    moves_against_spills: usize,
    /// How many candidates are refined.
    refined: usize,
    /// A program of more instructions gets only the first proposal, and is not refined.
    longest: usize,
}

impl Effort {
    fn of(options: &Options) -> Effort {
        let usual = Effort {
            turns: tuning::turns(),
            width: tuning::width(),
            moves: tuning::moves(),
            moves_against_spills: tuning::moves_against_spills(),
            refined: 1,
            longest: tuning::longest(),
        };
        let effort = match options.level {
            OptLevel::O0 => Effort { turns: 0, moves: 0, ..usual },
            OptLevel::O1 => usual,
            OptLevel::O2 => Effort {
                turns: 12,
                width: 3,
                moves: 2 * usual.moves,
                moves_against_spills: 2 * usual.moves_against_spills,
                refined: 2,
                longest: 3 * usual.longest,
            },
        };
        if options.spill {
            return effort;
        }
        // The alternative to avoiding a spill is a refusal.
        Effort { moves_against_spills: 8 * usual.moves_against_spills, longest: LONGEST, ..effort }
    }
}

/// The state of a search.
pub(super) struct Search<'a> {
    pub contest: Contest,
    options: &'a Options,
    effort: Effort,
    scheduler: Scheduler,
    dice: Dice,
}

impl<'a> Search<'a> {
    pub fn new(options: &'a Options) -> Search<'a> {
        let effort = Effort::of(options);
        Search {
            contest: Contest::default(),
            options,
            effort,
            scheduler: Scheduler::default(),
            dice: Dice(1),
        }
    }

    fn is_long(&self, index: usize) -> bool {
        self.contest.candidates[index].problem.nodes.len() > self.effort.longest
    }

    fn fits(&self) -> bool {
        self.contest.leader(Fitting).is_some()
    }

    /// The league whose leader is the result, unless nothing has been scheduled.
    pub fn verdict(&self) -> Option<League> {
        [Fitting, Spilling].into_iter().find(|&league| self.contest.leader(league).is_some())
    }

    /// Whether further proposals are worth their time. They seldom save a clock, but often a spill.
    pub fn wants_more_candidates(&self) -> bool {
        self.verdict().is_none() || (!self.is_long(0) && (!self.fits() || self.options.level == OptLevel::O2))
    }

    /// Whether a long program is so near its bound that a further attempt would gain little for its time.
    fn is_near_enough(&self) -> bool {
        let is_near = |(index, cost): (usize, Cost)| {
            let least = self.contest.candidates.iter().map(|other| other.bound.units.clocks()).min();
            self.is_long(index) && least.is_some_and(|least| cost.clocks <= least + least / 8)
        };
        self.contest.leader(Fitting).is_some_and(is_near)
    }

    fn attempt(&mut self, index: usize, tactics: Tactics) {
        let (fitting, spilling) =
            (self.contest.to_beat(index, Fitting), self.contest.to_beat(index, Spilling));
        let candidate = &mut self.contest.candidates[index];
        let order = candidate.order(tactics.walk);
        let (peak, seen) = (candidate.orders[order].peak as usize, &mut candidate.seen[tactics.rows - 1]);
        if tactics.rows < MAX_ROWS && peak > tactics.rows * ROW_REGISTERS + tuning::forwarded() {
            *seen = Seen::Crowded.min(*seen);
            return;
        }
        // Near misses are followed to their end, since they show where more search may pay.
        let to_beat = if peak > REGISTERS + tuning::forwarded() && tactics.walk != Walk::Selection {
            fitting.min(spilling)
        } else {
            fitting
        };
        let near = Cost { clocks: to_beat.clocks.saturating_add(1 + to_beat.clocks / 8), ..UNBEATEN };
        let tactics = Tactics {
            spills: tactics.rows == MAX_ROWS,
            home_cells: tactics.home_cells || candidate.problem.interpolants.len() > MANY_VARYINGS,
            ..tactics
        };
        let cost = self.scheduler.attempt(&candidate.problem, &candidate.orders[order], tactics, near);
        *seen = cost.map_or(Seen::Failed, |cost| Seen::Clocks(cost.clocks)).min(*seen);
        if let Some(cost) = cost {
            let league = if self.scheduler.has_spilled() { Spilling } else { Fitting };
            self.contest.enter(index, league, cost, || self.scheduler.schedule(cost));
        }
    }

    fn take_turn(&mut self, index: usize, rows: usize, turn: usize) {
        if !self.is_near_enough() {
            let turn = if self.is_long(index) { self.leanest_turn(index, turn) } else { turn };
            let tactics = Tactics::of_turn(turn, rows, &mut self.dice);
            self.attempt(index, tactics);
        }
    }

    /// The turn that a long program takes in place of `turn`: it follows the orders that fit its registers first.
    fn leanest_turn(&mut self, index: usize, turn: usize) -> usize {
        let candidate = &mut self.contest.candidates[index];
        let mut turns: [_; Tactics::ORDERS] = std::array::from_fn(|turn| {
            let order = candidate.order(Tactics::of_turn(turn, MAX_ROWS, &mut self.dice).walk);
            let Order { peak, most_booleans, .. } = candidate.orders[order];
            let need = peak as usize + (most_booleans as usize).saturating_sub(REGISTERS);
            (need.saturating_sub(REGISTERS), turn)
        });
        turns.sort_unstable();
        turns.get(turn).map_or(turn, |&(_, turn)| turn)
    }

    /// Tries the first tactics on every prospect that is new.
    pub fn survey(&mut self) {
        for (index, rows) in self.contest.prospects() {
            let is_new = self.contest.candidates[index].seen[rows - 1] == Seen::Untried;
            if is_new
                && self.is_worth_rows(index, rows)
                && self.contest.may_win(index, rows)
                && (self.options.level > OptLevel::O0 || !self.fits())
            {
                self.take_turn(index, rows, 0);
            }
        }
    }

    /// Whether the one candidate reaches as few clocks as its fetches and stores take, which no motion can beat.
    pub fn reaches_floor(&mut self) -> bool {
        let units = self.contest.candidates[0].bound.units;
        let floor = units.tex.max(units.stores).max(1);
        if units.clocks() <= floor {
            self.survey();
        }
        self.contest.leader(Fitting).is_some_and(|(_, cost)| cost.clocks <= floor)
    }

    /// Tries other tactics as far as the level allows, where the results have been best.
    pub fn improve(&mut self) {
        // While nothing fits there are more turns, as one costs far less than working a schedule out of its spills.
        let (turns, turns_to_fit) = match self.is_long(0) {
            true => (self.effort.turns.min(1), Tactics::ORDERS - 1),
            false => (self.effort.turns, tuning::turns_to_fit()),
        };
        for turn in 1..=turns.max(turns_to_fit) {
            if turn > turns && self.fits() {
                return;
            }
            let mut left = if self.is_long(0) { 1 } else { self.effort.width };
            for (index, rows) in self.contest.prospects() {
                if (left > 0 || self.verdict().is_none()) && self.is_worth_turn(index, rows, turn) {
                    self.take_turn(index, rows, turn);
                    left = left.saturating_sub(1);
                }
            }
        }
    }

    /// A long program may run out of registers late, so it tries fewer rows only if they could save clocks.
    fn is_worth_rows(&self, index: usize, rows: usize) -> bool {
        let candidate = &self.contest.candidates[index];
        rows == MAX_ROWS
            || !self.is_long(index)
            || candidate.least(rows).clocks < candidate.least(MAX_ROWS).clocks
    }

    /// At the default level, the later turns go only where they could save a clock.
    fn is_worth_turn(&self, index: usize, rows: usize, turn: usize) -> bool {
        let candidate = &self.contest.candidates[index];
        let saves_clock = candidate.least(rows).clocks < self.contest.to_beat(index, Fitting).clocks;
        self.contest.may_win(index, rows)
            && self.is_worth_rows(index, rows)
            && candidate.seen[rows - 1] != Seen::Crowded
            && (saves_clock || turn < 2 || self.options.level == OptLevel::O2)
    }

    /// Schedules a candidate in the safe style, in ever more careful ways. The last one always works, unless the
    /// varyings exceed the TRAM.
    pub fn rescue(&mut self, index: usize) {
        let usual = Tactics { home_cells: true, ..Tactics::usual(MAX_ROWS) };
        for tactics in [usual, Tactics { window: 16, slack: -2, ..usual }, Tactics::last_resort()] {
            if self.verdict().is_none() {
                self.attempt(index, tactics);
            }
        }
    }

    /// While the leader waits for its longest chains, adds a candidate with shorter ones.
    pub fn hasten(&mut self) {
        let Some((mut index, cost)) = self.contest.leader(Fitting) else { return };
        if self.options.level == OptLevel::O0 || self.is_long(index) {
            return;
        }
        let rows = cost.rows as usize;
        for _ in 0..tuning::hastenings() {
            let goal = self.contest.to_beat(index, Fitting).clocks.min(cost.clocks) - 1;
            let Candidate { descent, problem, bound, .. } = &self.contest.candidates[index];
            let spare = (goal as usize * PACKET_SLOTS) as isize - problem.work.slots as isize;
            if bound.chain(rows) < goal || bound.units.mfu.max(bound.units.tex) > goal {
                return;
            }
            let mut hastener = select::Hastener::new(problem, rows, spare);
            let machines = std::iter::from_fn(|| hastener.next_machine()).take(tuning::hastening_misses());
            let mut candidates =
                machines.map(|it| Candidate::new(*descent, Problem::new(it, problem.padding)));
            let least = self.contest.candidates[index].least(rows).clocks;
            let Some(shorter) = candidates.find(|it| {
                it.bound.chain(rows) < bound.chain(rows) && it.least(rows).clocks <= least.min(goal)
            }) else {
                return;
            };
            index = self.contest.candidates.len();
            self.contest.candidates.push(shorter);
            self.challenge();
        }
    }

    /// Tries the last candidate wherever it could save a clock.
    pub fn challenge(&mut self) {
        let index = self.contest.candidates.len() - 1;
        for turn in 0..=self.effort.turns {
            for rows in 1..=MAX_ROWS {
                if self.is_worth_turn(index, rows, turn) {
                    self.take_turn(index, rows, turn);
                }
            }
        }
    }

    /// Where the leader comes from, if a round costs it so much that products may beat a power.
    pub fn slow_rounds(&self) -> Option<Descent> {
        let (index, cost) = self.contest.leader(self.verdict()?)?;
        (cost.rows > 1 && self.options.level > OptLevel::O0).then(|| self.contest.candidates[index].descent)
    }

    /// Works a schedule out of its spills: as it is, then with values computed again in its own order, and then in
    /// the order that needs the fewest registers.
    pub fn avoid_spills(&mut self) {
        let Some((index, cost)) = self.contest.leader(Spilling) else { return };
        if cost >= self.contest.to_beat(index, Fitting) || self.is_long(index) {
            return;
        }
        self.unspill(index);
        if !self.fits() || self.options.level == OptLevel::O2 {
            let candidate = &self.contest.candidates[index];
            let order = candidate.schedule(Spilling).map(|schedule| Order::of(&candidate.problem, schedule));
            let thrift = Thrift {
                registers: REGISTERS - tuning::spare_in_time(),
                slots: tuning::cheap_recomputation(),
            };
            self.recompute(index, order, thrift, tuning::slack() as i8);
        }
        let candidates = &self.contest.candidates;
        let leanest = (0..candidates.len())
            .min_by_key(|&index| (candidates[index].peak(), candidates[index].least(MAX_ROWS)));
        for times in [1, 2] {
            if let Some(index) = leanest.filter(|_| !self.fits()) {
                let thrift = Thrift {
                    registers: REGISTERS - times * tuning::spare_registers(),
                    slots: times * tuning::dear_recomputation(),
                };
                self.recompute(index, self.contest.candidates[index].leanest().cloned(), thrift, 0);
            }
        }
    }

    /// Adds a candidate that keeps to `order` and computes values again, and tries to fit it.
    fn recompute(&mut self, index: usize, order: Option<Order>, thrift: Thrift, slack: i8) {
        let Candidate { descent, problem, .. } = &self.contest.candidates[index];
        let Some(machine) = order.and_then(|order| select::recompute(problem, &order, thrift)) else {
            return;
        };
        let mut candidate = Candidate::new(*descent, Problem::new(machine, problem.padding));
        let tactics = Tactics { slack, ..Tactics::in_order() };
        candidate.order(tactics.walk);
        if candidate.peak() <= REGISTERS + tuning::hopeless_excess() {
            self.contest.candidates.push(candidate);
            self.attempt(self.contest.candidates.len() - 1, tactics);
            self.unspill(self.contest.candidates.len() - 1);
        }
    }

    fn unspill(&mut self, index: usize) {
        let (candidate, to_beat) = (&self.contest.candidates[index], self.contest.to_beat(index, Fitting));
        let is_hopeful = candidate.peak() <= REGISTERS + tuning::hopeless_excess();
        let Some(schedule) = candidate.schedule(Spilling).filter(|own| is_hopeful && own.cost < to_beat)
        else {
            return;
        };
        let Some(model) = Model::new(&candidate.problem) else { return };
        let moves = self.effort.moves_against_spills * candidate.problem.nodes.len();
        let start = Timetable::of(schedule, &model, MAX_ROWS);
        let goal =
            Goal { least: 0, most: (to_beat.clocks as usize).min(MOST_STRETCH * start.clocks()), moves };
        if let Some(found) = refine::fit(&candidate.problem, &model, &start, goal, &mut self.dice) {
            self.contest.enter(index, Fitting, found.cost, || found);
        }
    }

    /// Refines the most promising schedules to fewer clocks, on their rows and on one less.
    pub fn refine(&mut self) {
        for index in self.contest.ranking(Fitting).into_iter().take(self.effort.refined) {
            let mut model = None;
            (1..=MAX_ROWS).rev().for_each(|rows| self.shorten(index, rows, &mut model));
        }
    }

    fn shorten(&mut self, index: usize, rows: usize, model: &mut Option<Option<Model>>) {
        let (candidate, to_beat) = (&self.contest.candidates[index], self.contest.to_beat(index, Fitting));
        let Some(schedule) = candidate.schedule(Fitting) else { return };
        let has_room = rows == schedule.cost.rows as usize
            || (rows + 1 == schedule.cost.rows as usize
                && candidate.peak() <= rows * ROW_REGISTERS + tuning::crowding());
        let least = candidate.least(rows).clocks as usize;
        let most = (to_beat.clocks - u32::from(to_beat.execs < u32::MAX)) as usize;
        // The effort follows the share of the clocks that could be saved.
        let (gap, full) =
            ((most + 1).saturating_sub(least), self.effort.moves * candidate.problem.nodes.len());
        let weight = if self.options.level == OptLevel::O2 { most + 1 } else { tuning::gap_weight() };
        let moves = (full * weight * gap / (most + 1)).min(full);
        if !has_room || self.is_long(index) || moves < tuning::fewest_moves() {
            return;
        }
        let Some(model) = model.get_or_insert_with(|| Model::new(&candidate.problem)) else { return };
        let (start, goal) = (Timetable::of(schedule, model, rows), Goal { least, most, moves });
        if let Some(found) = refine::shorten(&candidate.problem, model, &start, goal, &mut self.dice) {
            self.contest.enter(index, Fitting, found.cost, || found);
        }
    }
}
