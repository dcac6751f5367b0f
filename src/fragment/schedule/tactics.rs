//! The choices that one attempt at a schedule makes, where no rule is best for all programs.

/// A small generator with a fixed seed, so that a search is the same on every machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    /// A number below `bound`, or 0 if that is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * u64::from(bound)) >> 32) as u32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }
}

/// How one attempt schedules.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tactics {
    pub rows: usize,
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
    /// The most that chance adds to a latency or to a register's penalty.
    pub noise: u32,
    pub seed: u32,
    /// Whether values may be spilled.
    pub spills: bool,
    /// Whether each varying gets a TRAM cell beforehand, so that copies cannot crowd it out.
    pub home_cells: bool,
}

impl Tactics {
    /// What serves most programs.
    pub fn usual(rows: usize) -> Tactics {
        Tactics {
            rows,
            window: 96,
            slack: 0,
            least_fill: 3,
            generous: true,
            prefetch: false,
            order_weight: 1,
            noise: 0,
            seed: 0,
            spills: false,
            home_cells: false,
        }
    }

    /// One instruction a round.
    pub fn last_resort() -> Tactics {
        Tactics { window: 1, spills: true, home_cells: true, ..Tactics::usual(4) }
    }

    /// Tactics drawn at random.
    pub fn random(rows: usize, random: &mut Random) -> Tactics {
        Tactics {
            window: random.pick(&[24, 48, 96, 120]),
            slack: random.pick(&[-1, 0, 0, 1, 1, 2, 4]),
            least_fill: random.pick(&[1, 2, 3, 3, 4, 4, 5]),
            generous: random.pick(&[true, true, false]),
            prefetch: random.pick(&[true, false]),
            order_weight: random.pick(&[0, 0, 1, 2, 4, 16]),
            noise: random.pick(&[0, 4, 8, 16, 32]),
            seed: random.below(u32::MAX),
            ..Tactics::usual(rows)
        }
    }
}
