//! The choices that one attempt at a schedule makes, where no rule is best for all programs.

use super::Walk;
use crate::isa::fragment::MAX_ROWS;
use crate::model::dice::Dice;
use crate::opt::tuning;

/// How one attempt schedules.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tactics {
    pub rows: usize,
    /// The sequential order that it keeps close to.
    pub walk: Walk,
    /// How many of the next instructions in the order a round may take from.
    pub window: usize,
    /// How many registers more than exist an instruction may count on when it runs ahead. Results that are only
    /// read as `aN` need none, so more than 0 often works out.
    pub slack: i8,
    /// A packet that lengthens its round must use this many slots, or hold something urgent.
    pub least_fill: usize,
    /// Whether an MFU instruction may lengthen its round without being urgent.
    pub generous: bool,
    /// Whether to fetch texels that no slot of the round wants.
    pub prefetch: bool,
    /// How much an instruction's place in the order counts against the length of the chain behind it.
    pub order_weight: u32,
    /// The most that chance adds to a latency, and to a register's penalty.
    pub noise: u32,
    pub register_noise: u32,
    pub seed: u32,
    /// Whether values may be spilled.
    pub spills: bool,
    /// Whether each varying gets a TRAM cell beforehand, so that copies cannot crowd it out.
    pub home_cells: bool,
}

impl Tactics {
    /// The first so many turns each follow another order.
    pub const ORDERS: usize = 4;

    /// Middling choices, which the others depart from.
    pub const fn usual(rows: usize) -> Tactics {
        Tactics {
            rows,
            walk: Walk::Selection,
            window: 96,
            slack: 0,
            least_fill: 3,
            generous: true,
            prefetch: false,
            order_weight: 1,
            noise: 0,
            register_noise: 0,
            seed: 0,
            spills: false,
            home_cells: false,
        }
    }

    /// For a program that has been put in a good order already.
    pub fn in_order() -> Tactics {
        let (window, order_weight) = (tuning::kept_window(), tuning::kept_weight() as u32);
        Tactics { window, order_weight, ..Tactics::usual(MAX_ROWS) }
    }

    /// One instruction a round.
    pub fn last_resort() -> Tactics {
        Tactics { window: 1, spills: true, home_cells: true, ..Tactics::usual(MAX_ROWS) }
    }

    /// The tactics for one turn of a search: first each order with the tuned choices, then some drawn at random.
    pub fn of_turn(turn: usize, rows: usize, random: &mut Dice) -> Tactics {
        let orders: [_; Tactics::ORDERS] = [
            (Walk::Demand, tuning::demand_window(), tuning::demand_weight()),
            (Walk::Source, tuning::source_window(), tuning::source_weight()),
            (Walk::Backward, tuning::backward_window(), tuning::backward_weight()),
            (Walk::Flood, tuning::flood_window(), tuning::flood_weight()),
        ];
        let Some(&(walk, window, weight)) = orders.get(turn) else { return Tactics::random(rows, random) };
        Tactics {
            walk,
            window,
            slack: tuning::slack() as i8,
            least_fill: tuning::least_fill(),
            generous: turn % 2 == 1,
            prefetch: turn.is_multiple_of(2),
            order_weight: weight as u32,
            ..Tactics::usual(rows)
        }
    }

    fn random(rows: usize, random: &mut Dice) -> Tactics {
        Tactics {
            walk: random.pick(&[Walk::Source, Walk::Demand, Walk::Flood, Walk::Backward]),
            window: random.pick(&[16, 24, 48, 96]),
            slack: random.pick(&[-1, 0, 0, 1, 1, 2, 4]),
            least_fill: random.pick(&[1, 2, 3, 3, 4, 4, 5]),
            generous: random.pick(&[true, true, false]),
            prefetch: random.pick(&[true, false]),
            order_weight: random.pick(&[0, 1, 2, 4, 16, 32]),
            noise: random.pick(&[0, 4, 8, 16, 16]),
            register_noise: random.pick(&[0, 0, 4, 16]),
            seed: random.below(u32::MAX as usize) as u32,
            ..Tactics::usual(rows)
        }
    }
}
