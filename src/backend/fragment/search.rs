//! The search for the cheapest schedule: over equivalent programs, rows, orders and tactics.
//!
//! It counts steps, never time, so its result is the same on every machine. It skips whatever a lower bound shows
//! cannot win, and so stops at once on a program that reaches its bound.

use smallvec::SmallVec;

use super::bound::Bound;
use super::schedule::{Order, Problem, Schedule, Scheduler, Tactics, Walk};
use crate::isa::block::Cost;
use crate::isa::fragment::{MAX_ROWS, ROW_REGISTERS};
use crate::model::dice::Dice;
use crate::model::options::{OptLevel, Options};

/// With more varyings than this, copies of some could leave no TRAM cell for another.
const MANY_VARYINGS: usize = 20;

const UNBEATEN: Cost = Cost { clocks: u32::MAX, execs: u32::MAX, rows: u32::MAX };

// What stands for clocks where no attempt has ended, where no order had the registers to begin, and before either.
const FAILED: u32 = u32::MAX - 2;
const CROWDED: u32 = u32::MAX - 1;
const UNTRIED: u32 = u32::MAX;

/// One of the equivalent programs.
pub(super) struct Candidate {
    /// Which of the linker's proposals it comes from. 0 moves nothing, and wins a tie in clocks.
    pub proposal: usize,
    pub problem: Problem,
    pub bound: Bound,
    /// Made when first needed.
    orders: SmallVec<[Order; 3]>,
    /// For each row count, the fewest clocks seen.
    seen: [u32; MAX_ROWS],
}

impl Candidate {
    pub fn new(proposal: usize, problem: Problem) -> Candidate {
        Candidate {
            proposal,
            bound: Bound::new(&problem),
            problem,
            orders: SmallVec::new(),
            seen: [UNTRIED; MAX_ROWS],
        }
    }

    /// The index of the order that `walk` gives.
    fn order(&mut self, walk: Walk) -> usize {
        self.orders.iter().position(|order| order.walk == walk).unwrap_or_else(|| {
            self.orders.push(Order::new(&self.problem, walk));
            self.orders.len() - 1
        })
    }
}

/// How far a search goes.
#[derive(Clone, Copy)]
struct Effort {
    /// For each turn after the first, how many of the most promising prospects it tries.
    widths: &'static [usize],
    /// How many single attempts may follow, and the steps that they may take for each instruction.
    attempts: usize,
    steps: u64,
}

impl Effort {
    fn of(options: &Options) -> Effort {
        const SHORT_LIST: &[usize] = &[3, 2, 2, 1, 1];
        match options.level {
            OptLevel::O0 => Effort { widths: &[], attempts: 0, steps: 0 },
            OptLevel::O1 if options.cross_stage => Effort { widths: SHORT_LIST, attempts: 0, steps: 0 },
            // What is not spent on proposals goes to the one program that there is.
            OptLevel::O1 => Effort { widths: SHORT_LIST, attempts: 24, steps: 100 },
            OptLevel::O2 => Effort { widths: &[8; 5], attempts: 300, steps: 2000 },
        }
    }
}

/// The state of a search.
pub(super) struct Search {
    pub candidates: Vec<Candidate>,
    /// The cheapest schedule so far, and the index of its candidate.
    pub best: Option<(usize, Schedule)>,
    level: OptLevel,
    effort: Effort,
    scheduler: Scheduler,
    random: Dice,
}

impl Search {
    pub fn new(options: &Options) -> Search {
        Search {
            candidates: Vec::new(),
            best: None,
            level: options.level,
            effort: Effort::of(options),
            scheduler: Scheduler::default(),
            random: Dice(1),
        }
    }

    /// What a schedule of a candidate must cost less than.
    fn to_beat(&self, candidate: usize) -> Cost {
        let Some((best, schedule)) = &self.best else { return UNBEATEN };
        let moves = |index: usize| self.candidates[index].proposal != 0;
        match (moves(*best), moves(candidate)) {
            (false, true) => Cost { execs: 0, rows: 0, ..schedule.cost },
            (true, false) => Cost { execs: u32::MAX, ..schedule.cost },
            _ => schedule.cost,
        }
    }

    fn may_win(&self, candidate: usize, rows: usize) -> bool {
        let Candidate { bound, problem, .. } = &self.candidates[candidate];
        bound.cost(problem, rows as u32) < self.to_beat(candidate)
    }

    /// Whether the best schedule needs no spills.
    pub fn fits_in_registers(&self) -> bool {
        self.best.as_ref().is_some_and(|(_, schedule)| schedule.spilled_lines == 0)
    }

    fn attempt(&mut self, index: usize, tactics: Tactics) {
        let to_beat = self.to_beat(index);
        // Near misses are followed to their end, since they show where more search may pay.
        let near = Cost { clocks: to_beat.clocks.saturating_add(1 + to_beat.clocks / 8), ..UNBEATEN };
        let candidate = &mut self.candidates[index];
        let order = candidate.order(tactics.walk);
        // Results that are only read as `aN` need no register, so a few too many may still work out.
        if tactics.rows < MAX_ROWS && candidate.orders[order].peak as usize > tactics.rows * ROW_REGISTERS + 3
        {
            candidate.seen[tactics.rows - 1] = candidate.seen[tactics.rows - 1].min(CROWDED);
            return;
        }
        let tactics = Tactics {
            spills: tactics.rows == MAX_ROWS,
            home_cells: tactics.home_cells || candidate.problem.interpolants.len() > MANY_VARYINGS,
            ..tactics
        };
        let cost = self.scheduler.attempt(&candidate.problem, &candidate.orders[order], tactics, near);
        let seen = &mut candidate.seen[tactics.rows - 1];
        *seen = cost.map_or(FAILED, |cost| cost.clocks).min(*seen);
        if let Some(cost) = cost.filter(|&cost| cost < to_beat) {
            self.best = Some((index, self.scheduler.schedule(cost)));
        }
    }

    /// Every pair of a candidate and a row count that may win, the most promising first.
    fn prospects(&self) -> SmallVec<[(usize, usize); 16]> {
        let all = (0..self.candidates.len()).flat_map(|index| (1..=MAX_ROWS).map(move |rows| (index, rows)));
        let mut prospects: SmallVec<_> = all.filter(|&(index, rows)| self.may_win(index, rows)).collect();
        prospects.sort_by_key(|&(index, rows)| {
            let Candidate { bound, problem, seen, .. } = &self.candidates[index];
            (seen[rows - 1], bound.cost(problem, rows as u32))
        });
        prospects
    }

    /// Tries the first tactics on every prospect that is new.
    pub fn survey(&mut self) {
        for (index, rows) in self.prospects() {
            let is_new = self.candidates[index].seen[rows - 1] == UNTRIED;
            if is_new && self.may_win(index, rows) && (self.level > OptLevel::O0 || self.best.is_none()) {
                let tactics = Tactics::of_turn(0, rows, &mut self.random);
                self.attempt(index, tactics);
            }
        }
    }

    /// Tries other tactics as far as the level allows, mostly where the results have been best.
    pub fn improve(&mut self) {
        let effort = self.effort;
        for (turn, &width) in (1..).zip(effort.widths) {
            let mut left = width;
            for (index, rows) in self.prospects() {
                if (left > 0 || self.best.is_none()) && self.is_worth_turn(index, rows, turn) {
                    let tactics = Tactics::of_turn(turn, rows, &mut self.random);
                    self.attempt(index, tactics);
                    left = left.saturating_sub(1);
                }
            }
        }
        let size = self.candidates.iter().map(|candidate| candidate.problem.nodes.len()).min().unwrap_or(0);
        let end = self.scheduler.steps + effort.steps * (size as u64 + 50);
        for turn in (effort.widths.len() + 1..).take(effort.attempts) {
            let mut prospects = self.prospects();
            prospects.retain(|&mut (index, rows)| self.is_worth_turn(index, rows, turn));
            if prospects.is_empty() || self.scheduler.steps >= end {
                return;
            }
            let reach = self.random.below(prospects.len()) + 1;
            let (index, rows) = prospects[self.random.below(reach)];
            let tactics = Tactics::of_turn(turn, rows, &mut self.random);
            self.attempt(index, tactics);
        }
    }

    /// At the default level, the later turns go only where they could save a clock.
    fn is_worth_turn(&self, index: usize, rows: usize, turn: usize) -> bool {
        let Candidate { bound, problem, seen, .. } = &self.candidates[index];
        let saves_clock = bound.cost(problem, rows as u32).clocks < self.to_beat(index).clocks;
        self.may_win(index, rows)
            && seen[rows - 1] != CROWDED
            && (saves_clock || turn < 2 || self.level == OptLevel::O2)
    }

    /// Whether the one candidate reaches as few clocks as its fetches and stores take, which no motion can beat.
    pub fn reaches_floor(&mut self) -> bool {
        let units = self.candidates[0].bound.units;
        let floor = units.tex.max(units.stores).max(1);
        if units.clocks() <= floor {
            self.survey();
        }
        self.best.as_ref().is_some_and(|(_, schedule)| schedule.cost.clocks <= floor)
    }

    /// Schedules a candidate in the safe style, in ever more careful ways. The last one always works, unless the
    /// varyings exceed the TRAM.
    pub fn rescue(&mut self, index: usize) {
        let careful = Tactics { window: 16, slack: -2, home_cells: true, ..Tactics::usual(MAX_ROWS) };
        for tactics in
            [Tactics { home_cells: true, ..Tactics::usual(MAX_ROWS) }, careful, Tactics::last_resort()]
        {
            if self.best.is_none() {
                self.attempt(index, tactics);
            }
        }
    }
}
