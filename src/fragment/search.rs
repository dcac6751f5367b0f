//! The search for the cheapest schedule: over equivalent programs, rows, orders and tactics.
//!
//! It counts steps, never time, so its result is the same on every machine. It skips whatever a lower bound shows
//! cannot win, and so stops at once on a program that reaches its bound.

use smallvec::SmallVec;

use super::bound::Bound;
use super::schedule::{Order, Problem, Random, Schedule, Scheduler, Tactics, Walk};
use crate::isa::block::Cost;
use crate::isa::fragment::{MAX_ROWS, ROW_REGISTERS};
use crate::options::OptLevel;

/// With more varyings than this, copies of some could leave no TRAM cell for another.
const MANY_VARYINGS: usize = 20;

const UNBEATEN: Cost = Cost { clocks: u32::MAX, execs: u32::MAX, rows: u32::MAX };

/// One of the equivalent programs.
pub(super) struct Candidate {
    /// Which of the linker's proposals it comes from. 0 moves nothing, and wins a tie in clocks.
    pub proposal: usize,
    pub problem: Problem,
    pub bound: Bound,
    /// Made when first needed; the one that needs the fewest registers comes first.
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
            seen: [u32::MAX; MAX_ROWS],
        }
    }

    fn add_orders(&mut self, walks: &[Walk]) {
        for &walk in walks {
            let order = Order::new(&self.problem, walk);
            if self.orders.iter().all(|known| known.insts != order.insts) {
                self.orders.push(order);
            }
        }
        self.orders.sort_by_key(|order| (order.peak, order.area));
    }
}

/// The state of a search.
pub(super) struct Search {
    pub candidates: Vec<Candidate>,
    /// The cheapest schedule so far, and the index of its candidate.
    pub best: Option<(usize, Schedule)>,
    level: OptLevel,
    scheduler: Scheduler,
    random: Random,
}

impl Search {
    pub fn new(level: OptLevel) -> Search {
        Search {
            candidates: Vec::new(),
            best: None,
            level,
            scheduler: Scheduler::default(),
            random: Random::new(1),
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

    fn attempt(&mut self, index: usize, order: usize, tactics: Tactics) {
        let to_beat = self.to_beat(index);
        // Near misses are followed to their end, since they show where more search may pay.
        let near = Cost { clocks: to_beat.clocks.saturating_add(1 + to_beat.clocks / 8), ..UNBEATEN };
        let candidate = &mut self.candidates[index];
        let tactics = Tactics {
            spills: tactics.rows == MAX_ROWS,
            home_cells: tactics.home_cells || candidate.problem.interpolants.len() > MANY_VARYINGS,
            ..tactics
        };
        let Some(cost) = self.scheduler.attempt(&candidate.problem, &candidate.orders[order], tactics, near)
        else {
            return;
        };
        candidate.seen[tactics.rows - 1] = candidate.seen[tactics.rows - 1].min(cost.clocks);
        if cost < to_beat {
            self.best = Some((index, self.scheduler.schedule(cost)));
        }
    }

    /// Every pair of a candidate from `first` on and a row count that may win, the most promising first.
    fn prospects(&self, first: usize) -> SmallVec<[(usize, usize); 16]> {
        let all =
            (first..self.candidates.len()).flat_map(|index| (1..=MAX_ROWS).map(move |rows| (index, rows)));
        let mut prospects: SmallVec<_> = all.filter(|&(index, rows)| self.may_win(index, rows)).collect();
        prospects.sort_by_key(|&(index, rows)| {
            let Candidate { bound, problem, seen, .. } = &self.candidates[index];
            (seen[rows - 1], bound.cost(problem, rows as u32))
        });
        prospects
    }

    /// Tries the usual tactics on the candidates from `first` on.
    pub fn survey(&mut self, first: usize) {
        for (index, rows) in self.prospects(first) {
            if !self.may_win(index, rows) || (self.level == OptLevel::O0 && self.best.is_some()) {
                continue;
            }
            if self.candidates[index].orders.is_empty() {
                self.candidates[index].add_orders(&[Walk::Source, Walk::Demand, Walk::Flood]);
            }
            if self.is_roomy(index, rows) {
                self.attempt(index, 0, Tactics::usual(rows));
            }
        }
    }

    /// Whether a candidate has a chance in so few registers. Results that are only read as `aN` need none.
    fn is_roomy(&self, index: usize, rows: usize) -> bool {
        let orders = &self.candidates[index].orders;
        rows == MAX_ROWS
            || orders.first().is_some_and(|order| order.peak as usize <= rows * ROW_REGISTERS + 3)
    }

    /// Tries random tactics until the level's steps are spent, mostly where the results have been best.
    pub fn improve(&mut self) {
        let size =
            self.candidates.iter().map(|candidate| candidate.problem.nodes.len() as u64).min().unwrap_or(0);
        let (attempts, steps) = match self.level {
            OptLevel::O0 => (0, 0),
            OptLevel::O1 => (200, 20_000 + 300 * size),
            OptLevel::O2 => (1000, 200_000 + 3000 * size),
        };
        let end = self.scheduler.steps + steps;
        for _ in 0..attempts {
            let mut prospects = self.prospects(0);
            prospects.retain(|&mut (index, rows)| {
                !self.candidates[index].orders.is_empty() && self.is_roomy(index, rows)
            });
            if prospects.is_empty() || self.scheduler.steps >= end {
                return;
            }
            let reach = self.random.below(prospects.len() as u32) + 1;
            let (index, rows) = prospects[self.random.below(reach) as usize];
            let order = self.random.below(self.candidates[index].orders.len() as u32) as usize;
            let tactics = Tactics::random(rows, &mut self.random);
            self.attempt(index, order, tactics);
        }
    }

    /// Schedules a candidate in the safe style, in ever more careful ways. The last one always works, unless the
    /// varyings exceed the TRAM.
    pub fn rescue(&mut self, index: usize) {
        self.candidates[index].add_orders(&[Walk::Selection]);
        let careful = Tactics { window: 16, slack: -2, home_cells: true, ..Tactics::usual(MAX_ROWS) };
        for tactics in
            [Tactics { home_cells: true, ..Tactics::usual(MAX_ROWS) }, careful, Tactics::last_resort()]
        {
            if self.best.is_none() {
                self.attempt(index, 0, tactics);
            }
        }
    }
}
