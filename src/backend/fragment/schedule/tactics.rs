//! The choices that one attempt at a schedule makes, where no rule is best for all programs.

use super::Walk;
use crate::isa::fragment::MAX_ROWS;
use crate::model::dice::Dice;

/// The tactics that a search tries first. Each was picked, by measuring on application shaders, for winning where
/// those before it lose.
#[rustfmt::skip]
const PROVEN: [Tactics; 6] = {
    use Walk::{Demand, Flood, Source};
    let usual = Tactics::usual(MAX_ROWS);
    [
        Tactics { walk: Demand, window: 24, slack: 4, least_fill: 4, generous: false, prefetch: true, order_weight: 16, noise: 4, ..usual },
        Tactics { walk: Source, window: 48, slack: 2, order_weight: 16, noise: 8, register_noise: 4, ..usual },
        Tactics { walk: Demand, slack: 4, least_fill: 4, generous: false, register_noise: 4, ..usual },
        Tactics { walk: Demand, slack: -1, least_fill: 5, prefetch: true, order_weight: 16, register_noise: 4, ..usual },
        Tactics { walk: Flood, window: 120, slack: 4, least_fill: 5, generous: false, order_weight: 0, noise: 16, ..usual },
        Tactics { walk: Flood, window: 48, slack: 4, prefetch: true, noise: 16, ..usual },
    ]
};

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

    /// One instruction a round.
    pub fn last_resort() -> Tactics {
        Tactics { window: 1, spills: true, home_cells: true, ..Tactics::usual(MAX_ROWS) }
    }

    /// The tactics for one turn of a search: first those that have proven best, then some drawn at random.
    pub fn of_turn(turn: usize, rows: usize, random: &mut Dice) -> Tactics {
        PROVEN.get(turn).map_or_else(|| Tactics::random(rows, random), |&proven| Tactics { rows, ..proven })
    }

    fn random(rows: usize, random: &mut Dice) -> Tactics {
        Tactics {
            walk: random.pick(&[Walk::Source, Walk::Demand, Walk::Flood]),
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
