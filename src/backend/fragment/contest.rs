//! The equivalent programs of a search, and which of their schedules is the cheapest so far.
//!
//! Schedules with spills and without are ranked apart: one with spills is mostly the start of a better one.

use smallvec::SmallVec;

use super::bound::Bound;
use super::schedule::{Order, Problem, Schedule, Walk};
use crate::backend::vertex::price::Handicap;
use crate::isa::block::Cost;
use crate::isa::fragment::MAX_ROWS;

pub(super) const UNBEATEN: Cost = Cost { clocks: u32::MAX, execs: u32::MAX, rows: u32::MAX };

/// What has come of trying a candidate on some rows. The more promising compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seen {
    Clocks(u32),
    /// No attempt has ended.
    Failed,
    /// No order had the registers to begin.
    Crowded,
    Untried,
}

/// Whether a schedule keeps values in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum League {
    Fitting,
    Spilling,
}

/// Where a candidate comes from.
#[derive(Clone, Copy)]
pub(super) struct Descent {
    /// The number of the graph that it was selected from.
    pub graph: usize,
    /// Which proposal of motion it comes from. 0 moves nothing, and wins a tie in clocks.
    pub proposal: usize,
    /// What it is charged for the work that it adds to the vertex stage.
    pub handicap: Handicap,
}

/// One of the equivalent programs.
pub(super) struct Candidate {
    pub descent: Descent,
    pub problem: Problem,
    pub bound: Bound,
    /// Made when first needed.
    pub orders: SmallVec<[Order; 2]>,
    /// For each row count.
    pub seen: [Seen; MAX_ROWS],
    /// Its cheapest schedule in each league.
    schedules: [Option<Schedule>; 2],
}

impl Candidate {
    pub fn new(descent: Descent, problem: Problem) -> Candidate {
        let (bound, seen) = (Bound::new(&problem), [Seen::Untried; MAX_ROWS]);
        Candidate { descent, bound, problem, orders: SmallVec::new(), seen, schedules: [None, None] }
    }

    /// The index of the order that `walk` gives.
    pub fn order(&mut self, walk: Walk) -> usize {
        self.orders.iter().position(|order| order.walk == walk).unwrap_or_else(|| {
            self.orders.push(Order::new(&self.problem, walk));
            self.orders.len() - 1
        })
    }

    /// The order so far that needs the fewest registers.
    pub fn leanest(&self) -> Option<&Order> {
        self.orders.iter().min_by_key(|order| order.peak)
    }

    pub fn peak(&self) -> usize {
        self.leanest().map_or(usize::MAX, |order| order.peak as usize)
    }

    /// The lower bound on `rows` rows.
    pub fn least(&self, rows: usize) -> Cost {
        self.bound.cost(&self.problem, rows as u32)
    }

    pub fn schedule(&self, league: League) -> Option<&Schedule> {
        self.schedules[league as usize].as_ref()
    }

    pub fn take_schedule(&mut self, league: League) -> Option<Schedule> {
        self.schedules[league as usize].take()
    }
}

#[derive(Default)]
pub(super) struct Contest {
    pub candidates: Vec<Candidate>,
    /// For each league, the index of the candidate with its cheapest schedule.
    leaders: [Option<usize>; 2],
}

impl Contest {
    /// The index of the candidate that leads a league, and its cost.
    pub fn leader(&self, league: League) -> Option<(usize, Cost)> {
        let index = self.leaders[league as usize]?;
        Some((index, self.candidates[index].schedule(league)?.cost))
    }

    /// What a schedule of a candidate must cost less than to lead a league.
    pub fn to_beat(&self, index: usize, league: League) -> Cost {
        let Some((leader, cost)) = self.leader(league) else { return UNBEATEN };
        let (best, own) = (self.candidates[leader].descent, self.candidates[index].descent);
        let even = own.handicap.even_with(cost.clocks, best.handicap);
        match own.proposal {
            proposal if proposal == best.proposal => cost,
            0 => Cost { clocks: even as u32, ..UNBEATEN },
            _ if best.proposal != 0 && best.handicap == own.handicap => cost,
            _ => Cost { clocks: even.ceil() as u32, execs: 0, rows: 0 },
        }
    }

    /// Keeps a schedule if it is its candidate's cheapest in its league.
    pub fn enter(&mut self, index: usize, league: League, cost: Cost, schedule: impl FnOnce() -> Schedule) {
        if self.candidates[index].schedule(league).is_none_or(|own| cost < own.cost) {
            if cost < self.to_beat(index, league) {
                self.leaders[league as usize] = Some(index);
            }
            self.candidates[index].schedules[league as usize] = Some(schedule());
        }
    }

    pub fn may_win(&self, index: usize, rows: usize) -> bool {
        self.candidates[index].least(rows) < self.to_beat(index, League::Fitting)
    }

    /// Every pair of a candidate and a row count that may win, the most promising first.
    pub fn prospects(&self) -> SmallVec<[(usize, usize); 16]> {
        let all = (0..self.candidates.len()).flat_map(|index| (1..=MAX_ROWS).map(move |rows| (index, rows)));
        let mut prospects: SmallVec<[(usize, usize); 16]> =
            all.filter(|&(index, rows)| self.may_win(index, rows)).collect();
        prospects.sort_by_cached_key(|&(index, rows)| {
            let candidate = &self.candidates[index];
            (candidate.seen[rows - 1], candidate.least(rows))
        });
        prospects
    }

    /// The candidates that have a schedule in `league`, the leader and then the cheapest first.
    pub fn ranking(&self, league: League) -> SmallVec<[usize; 8]> {
        let cost = |index: usize| self.candidates[index].schedule(league).map(|schedule| schedule.cost);
        let mut ranking: SmallVec<[usize; 8]> =
            (0..self.candidates.len()).filter(|&index| cost(index).is_some()).collect();
        ranking.sort_by_key(|&index| (Some(index) != self.leaders[league as usize], cost(index)));
        ranking
    }
}
