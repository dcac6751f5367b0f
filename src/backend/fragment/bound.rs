//! Lower bounds on the cost of a selected program, whatever its schedule.

use super::machine::{Addressing, Feed, Kind, PerInst};
use super::schedule::{Problem, Unit};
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
        let (work, chains) = (problem.work, chains(problem));
        let units = LowerBound {
            alu: work.slots.div_ceil(PACKET_SLOTS as u32),
            mfu: work.functions
                + addressed
                + interpolating_fetches.max(varyings.div_ceil(ROW_REGISTERS as u32)),
            tex: work.fetches,
            stores: work.stores,
            latency: chains[0],
        };
        Bound {
            units,
            rounds: problem.nodes.iter().map(|node| node.rounds_after + 1).max().unwrap_or(1),
            loaded,
            chains,
        }
    }

    /// The least cost on `rows` rows.
    pub fn cost(&self, problem: &Problem, rows: u32) -> Cost {
        let rounds =
            self.rounds.max(problem.work.rounds(rows)).max(self.loaded.div_ceil(ROW_REGISTERS as u32 * rows));
        let clocks = self.units.clocks().max(rounds * rows).max(self.chains[rows as usize - 1]);
        Cost { clocks, execs: rounds * rows, rows }
    }
}

/// For each row count, the clocks of the longest chain. A round takes at least a clock for each row, and its front
/// shares a clock with its first packet.
fn chains(problem: &Problem) -> [u32; MAX_ROWS] {
    // For each instruction and row count, the earliest start of its round, and its own earliest clock.
    let mut earliest: PerInst<[(u32, u32); MAX_ROWS]> = PerInst::with_capacity(problem.nodes.len());
    let round_after = |(start, clock): (u32, u32), rows: usize| (start + rows as u32).max(clock + 1);
    let mut ends = [1, 2, 3, 4];
    for (id, node) in problem.nodes.iter_enumerated() {
        let mut own = [(0, 0); MAX_ROWS];
        for &input in &node.after {
            let waits = problem.rounds_between(input, id) > 0;
            let in_packets = node.unit == Unit::Alu && problem.node(input).unit == Unit::Alu;
            let lag = u32::from(in_packets && node.fuses != Some(input));
            for ((own, &(start, clock)), rows) in own.iter_mut().zip(&earliest[input]).zip(1..) {
                let next = round_after((start, clock), rows);
                let (start, clock) = if waits { (next, next) } else { (start, clock + lag) };
                *own = (own.0.max(start), own.1.max(clock));
            }
        }
        (0..MAX_ROWS).for_each(|row| ends[row] = ends[row].max(round_after(own[row], row + 1)));
        earliest.push(own);
    }
    ends
}
