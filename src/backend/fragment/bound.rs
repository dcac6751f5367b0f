//! Lower bounds on the cost of a selected program, whatever its schedule.

use index_vec::index_vec;
use smallvec::{SmallVec, smallvec};

use super::machine::{Addressing, Feed, InstId, Kind, PerInst};
use super::schedule::{Problem, Unit, Work};
use crate::isa::block::Cost;
use crate::isa::fragment::{MAX_ROWS, PACKET_SLOTS, ROW_REGISTERS};
use crate::model::program::LowerBound;

/// What a program needs at least.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub units: LowerBound,
    /// The rounds of its longest chain.
    rounds: u32,
    /// The registers that the front of some round must fill.
    loaded: u32,
    /// For each row count, the clocks of the longest chain.
    chains: [u32; MAX_ROWS],
    /// For each row count, the clocks that the work takes which must come early or late.
    crowded: [u32; MAX_ROWS],
}

impl Bound {
    pub fn new(problem: &Problem) -> Bound {
        let (mut addressed, mut interpolating_fetches, mut varyings, mut loaded) = (0, 0, 0, 0);
        let is_varying = |feed: &Feed| matches!(feed, Feed::Varying(_));
        for inst in &problem.machine.insts {
            match &inst.kind {
                Kind::Fetch(fetch) => {
                    let interpolated =
                        fetch.feeds.iter().flatten().filter(|feed| is_varying(feed)).count() as u32;
                    addressed += u32::from(fetch.addressing != Addressing::Plain);
                    interpolating_fetches += u32::from(interpolated > 0);
                    varyings += interpolated;
                    loaded += 2;
                }
                Kind::Varying(_) | Kind::Function(_, Feed::Varying(_)) => {
                    (varyings, loaded) = (varyings + 1, loaded + 1)
                }
                Kind::LoadColor(_) => loaded += 2,
                _ => {}
            }
        }
        let (work, earliest) = (problem.work, earliest(problem));
        let chains: [u32; MAX_ROWS] = std::array::from_fn(|row| longest_chain(&earliest, row + 1));
        let rounds = problem.nodes.iter().map(|node| node.rounds_after + 1).max().unwrap_or(1);
        // By the rounds that must follow it.
        let mut early: SmallVec<[Work; 16]> = smallvec![Work::default(); rounds as usize];
        for (inst, node) in problem.machine.insts.iter().zip(&problem.nodes) {
            early[node.rounds_after as usize].count_of(&inst.kind).into_iter().for_each(|count| *count += 1);
        }
        let crowded = std::array::from_fn(|row| {
            crowded_end(problem, &earliest, row + 1, chains[row]).max(early_work(&early, row as u32 + 1))
        });
        let units = LowerBound {
            alu: work.slots.div_ceil(PACKET_SLOTS as u32),
            mfu: work.functions
                + addressed
                + interpolating_fetches.max(varyings.div_ceil(ROW_REGISTERS as u32)),
            tex: work.fetches,
            stores: work.stores,
            latency: chains[0],
        };
        Bound { units, rounds, loaded, chains, crowded }
    }

    /// The clocks of the longest chain on `rows` rows.
    pub fn chain(&self, rows: usize) -> u32 {
        self.chains[rows - 1]
    }

    /// The least cost on `rows` rows.
    pub fn cost(&self, problem: &Problem, rows: u32) -> Cost {
        let rounds =
            self.rounds.max(problem.work.rounds(rows)).max(self.loaded.div_ceil(ROW_REGISTERS as u32 * rows));
        let clocks = self.units.clocks().max(rounds * rows).max(self.crowded[rows as usize - 1]);
        Cost { clocks, execs: rounds * rows, rows }
    }
}

/// The earliest that an instruction can run on some rows. A round takes at least a clock for each row, and its front
/// shares a clock with its first packet.
#[derive(Clone, Copy, Default)]
struct Earliest {
    /// The first clock of its round.
    start: u32,
    clock: u32,
}

impl Earliest {
    fn next_round(self, rows: usize) -> u32 {
        (self.start + rows as u32).max(self.clock + 1)
    }

    /// The earliest for an instruction that depends on this one.
    fn after(self, wait: Wait, rows: usize) -> Earliest {
        match wait {
            Wait::Round => Earliest { start: self.next_round(rows), clock: self.next_round(rows) },
            Wait::Packets(packets) => Earliest { clock: self.clock + packets, ..self },
        }
    }
}

/// How long an instruction waits for an input.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Round,
    Packets(u32),
}

impl Wait {
    fn of(problem: &Problem, input: InstId, user: InstId) -> Wait {
        let node = problem.node(user);
        let in_packets = node.unit == Unit::Alu && problem.node(input).unit == Unit::Alu;
        match problem.rounds_between(input, user) {
            0 => Wait::Packets(u32::from(in_packets && node.fuses != Some(input))),
            _ => Wait::Round,
        }
    }
}

/// For each instruction and row count.
fn earliest(problem: &Problem) -> PerInst<[Earliest; MAX_ROWS]> {
    let mut all: PerInst<[Earliest; MAX_ROWS]> = PerInst::with_capacity(problem.nodes.len());
    for (id, node) in problem.nodes.iter_enumerated() {
        let mut own = [Earliest::default(); MAX_ROWS];
        for &input in &node.after {
            let wait = Wait::of(problem, input, id);
            for ((own, input), rows) in own.iter_mut().zip(&all[input]).zip(1..) {
                let Earliest { start, clock } = input.after(wait, rows);
                *own = Earliest { start: own.start.max(start), clock: own.clock.max(clock) };
            }
        }
        all.push(own);
    }
    all
}

/// The clocks of the longest chain on `rows` rows.
fn longest_chain(earliest: &PerInst<[Earliest; MAX_ROWS]>, rows: usize) -> u32 {
    earliest.iter().map(|all| all[rows - 1].next_round(rows)).fold(rows as u32, u32::max)
}

/// The clocks that the slots take on `rows` rows, since none can run before its earliest clock.
fn crowded_end(problem: &Problem, earliest: &PerInst<[Earliest; MAX_ROWS]>, rows: usize, chain: u32) -> u32 {
    let mut slots: SmallVec<[u32; 64]> = smallvec![0; chain as usize];
    for (all, _) in earliest.iter().zip(&problem.nodes).filter(|(_, node)| node.unit == Unit::Alu) {
        slots[all[rows - 1].clock as usize] += 1;
    }
    let full =
        slots.iter().zip(0..).fold(0, |full, (&slots, clock)| full.max(clock * PACKET_SLOTS as u32) + slots);
    full.div_ceil(PACKET_SLOTS as u32).max(chain)
}

/// The clocks that the fronts take on `rows` rows, with the rounds that must follow each.
fn early_work(work: &[Work], rows: u32) -> u32 {
    let mut sum = Work::default();
    let ends = work.iter().zip(0..work.len() as u32).rev().map(|(own, rounds_after)| {
        sum = Work {
            slots: sum.slots + own.slots,
            functions: sum.functions + own.functions,
            fetches: sum.fetches + own.fetches,
            stores: 0,
        };
        sum.clocks().max(sum.rounds(rows) * rows) + rounds_after * rows
    });
    ends.max().unwrap_or(0)
}

/// The slots that the longest chains on `rows` rows wait for, each with its earliest clock.
pub(super) fn critical_clocks(problem: &Problem, rows: usize) -> Vec<(u32, InstId)> {
    let all = earliest(problem);
    let (at, end) = (|id: InstId| all[id][rows - 1], longest_chain(&all, rows));
    // For each instruction, whether the end waits for the start of its round, and for its own clock.
    let mut awaited: PerInst<(bool, bool)> = index_vec![(false, false); all.len()];
    let ends_round = |own: Earliest| (true, own.clock + 1 > own.start + rows as u32);
    let mut slots = Vec::new();
    for (id, node) in problem.nodes.iter_enumerated().rev() {
        let own = at(id);
        if problem.users.of(id).is_empty() && own.next_round(rows) == end {
            awaited[id] = ends_round(own);
        }
        let (start, clock) = awaited[id];
        slots.extend((clock && node.unit == Unit::Alu).then_some((own.clock, id)));
        for &input in &node.after {
            let wait = Wait::of(problem, input, id);
            let after = at(input).after(wait, rows);
            let tight = (start && after.start == own.start, clock && after.clock == own.clock);
            let tight =
                if wait == Wait::Round && (tight.0 || tight.1) { ends_round(at(input)) } else { tight };
            awaited[input] = (awaited[input].0 || tight.0, awaited[input].1 || tight.1);
        }
    }
    slots
}
