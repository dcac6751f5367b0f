//! Lower bounds on the cost of a selected program, whatever its schedule.

use super::machine::{Addressing, Feed, Kind};
use super::schedule::{Problem, Unit};
use crate::isa::block::Cost;
use crate::isa::fragment::ROW_REGISTERS;
use crate::model::program::LowerBound;

/// What a program needs at least.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub units: LowerBound,
    /// The rounds of its longest chain.
    rounds: u32,
    /// The registers that the front of some round must fill.
    loaded: u32,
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
        let work = problem.work;
        let units = LowerBound {
            alu: work.slots.div_ceil(4),
            mfu: work.functions
                + addressed
                + interpolating_fetches.max(varyings.div_ceil(ROW_REGISTERS as u32)),
            tex: work.fetches,
            stores: work.stores,
            latency: latency(problem),
        };
        Bound {
            units,
            rounds: problem.nodes.iter().map(|node| node.rounds_after + 1).max().unwrap_or(1),
            loaded,
        }
    }

    /// The least cost on `rows` rows.
    pub fn cost(&self, problem: &Problem, rows: u32) -> Cost {
        let rounds =
            self.rounds.max(problem.work.rounds(rows)).max(self.loaded.div_ceil(ROW_REGISTERS as u32 * rows));
        Cost { clocks: self.units.clocks().max(rounds * rows), execs: rounds * rows, rows }
    }
}

/// The clocks of the longest chain. A front and the first packet of its round share a clock.
fn latency(problem: &Problem) -> u32 {
    let mut clocks: Vec<u32> = Vec::with_capacity(problem.nodes.len());
    for (id, node) in problem.nodes.iter().enumerate() {
        let after = node.after.iter().map(|&input| {
            let in_packets = node.unit == Unit::Alu && problem.node(input).unit == Unit::Alu;
            let waits =
                problem.rounds_between(input, id as u32) > 0 || (in_packets && node.fuses != Some(input));
            clocks[input as usize] + u32::from(waits)
        });
        clocks.push(after.max().unwrap_or(1));
    }
    clocks.into_iter().max().unwrap_or(1)
}
