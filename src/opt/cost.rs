//! What work costs a fragment program: the one estimate that regrouping, motion, selection and scheduling share.
//!
//! Each of those must choose before there is a schedule. The last word is the clocks of the schedules themselves.

use crate::ir::{Graph, Op, Value};
use crate::isa::fragment::PACKET_SLOTS;

/// What an MFU instruction counts as, in slots. It takes a clock, as a full packet does.
pub(crate) const FUNCTION_SLOTS: u32 = PACKET_SLOTS as u32;

/// What one operation takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    slots: u32,
    /// MFU instructions. Each is in a round after the one before.
    functions: u32,
    /// The packets, one after another, that its slots need.
    depth: u32,
    fetches: u32,
}

impl Cost {
    /// The cost of `value` alone, without its operands, and with nothing merged into it.
    pub fn of(graph: &Graph, value: Value) -> Cost {
        let (args, free) = (graph.args(value), Cost::default());
        let slots = |slots: usize| Cost { slots: slots as u32, depth: 1, ..free };
        match graph[value].op {
            _ if args.is_empty() => free,
            Op::Neg | Op::Abs | Op::Not | Op::Texel(_) | Op::FloatTexel(_) => free,
            // A clamp joins the slot that makes its operand, if there is one.
            Op::Sat => Cost { depth: 0, ..slots(1) },
            Op::Rcp | Op::Rsq | Op::Sqrt | Op::Log2 | Op::Fract => Cost { functions: 1, ..free },
            Op::Floor => Cost { functions: 1, ..slots(1) },
            Op::Exp2 | Op::Sin | Op::Cos => Cost { functions: 2, ..free },
            Op::Sample { .. } => Cost { fetches: 1, ..free },
            Op::Ddx | Op::Ddy => Cost { depth: 3, ..slots(4) },
            Op::Dot | Op::Pick => slots(args.len() / 2),
            _ => slots(1),
        }
    }

    /// All its work, in slots. A fetch has a unit of its own, which is seldom full.
    pub fn work(self) -> u32 {
        self.slots + FUNCTION_SLOTS * self.functions
    }

    /// The packets from its operands to its result, on few rows. The wait for its first round is half a round.
    pub fn latency(self) -> u32 {
        self.depth + (2 * (self.functions + self.fetches)).saturating_sub(1)
    }
}

/// The packets that waiting for a later round takes on `rows` rows, on average, in halves.
pub(crate) fn half_packets_to_next_round(rows: usize) -> u32 {
    rows as u32 + 3
}
