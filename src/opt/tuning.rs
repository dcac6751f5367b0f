//! Every number that was found by measuring, and not by reason. `tools/retune` finds them again.
//!
//! None can change what a program computes. In a build with the feature `tuning`, the variable `AR20C_TUNE_name`
//! overrides a row.

/// Declares a function for each row of `name = value in least..=most`.
macro_rules! table {
    ($($(#[$doc:meta])* $name:ident = $value:literal in $least:literal..=$most:literal;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub(crate) fn $name() -> usize {
            #[cfg(feature = "tuning")]
            {
                static GIVEN: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
                    let text = std::env::var(concat!("AR20C_TUNE_", stringify!($name)));
                    text.ok().and_then(|text| text.parse().ok()).unwrap_or($value)
                });
                *GIVEN
            }
            #[cfg(not(feature = "tuning"))]
            $value
        }
    )*};
}

// The search for a fragment schedule.
table! {
    /// How many more tactics the default level tries after the first.
    turns = 3 in 1..=6;
    /// How many it tries while every schedule spills.
    turns_to_fit = 9 in 3..=16;
    /// On how many prospects it tries each.
    width = 2 in 1..=4;
    /// By how many registers an order may exceed the rows and still be tried. What is only read as `aN` needs none.
    forwarded = 3 in 0..=4;
    /// A program of more instructions gets only the first proposal, and is not refined.
    longest = 320 in 100..=600;
    /// The moves, for each operation, that refining may take to save clocks on one row count.
    moves = 40 in 2..=60;
    /// They are all spent if the clocks are this many times their distance from the bound, and fewer if it is nearer.
    gap_weight = 2 in 1..=16;
    /// Fewer moves than this are not worth the preparation.
    fewest_moves = 100 in 10..=1000;
    /// By how many registers an order may exceed fewer rows, and still be refined for them.
    crowding = 1 in 0..=4;
    /// The moves, for each operation, that refining may take to avoid spills.
    moves_against_spills = 60 in 30..=100;
    /// An order that needs this many registers more than there are is not refined out of its spills.
    hopeless_excess = 2 in 1..=8;
}

// The prices of regrouping, in hundredths of a slot.
table! {
    /// The values from which a graph counts as long.
    long_graph = 300 in 100..=1000;
    /// A packet of latency in a short graph.
    short_latency = 90 in 20..=300;
    /// The same in a long one.
    long_latency = 30 in 5..=150;
    /// What the readers of a vector's lane times a reciprocal pay for it together.
    scaling = 150 in 50..=400;
    /// A value that the vertex stage computes, which needs an interpolator and a register.
    crossing = 35 in 5..=100;
}

// The tactics of the round scheduler.
table! {
    /// How many registers more than exist an instruction may count on when it runs ahead.
    slack = 3 in 0..=6;
    /// The slots that a packet must use to be worth a clock of its own.
    least_fill = 4 in 1..=5;
    /// For the order by demand, how many instructions a round chooses from.
    demand_window = 24 in 12..=120;
    /// How much their places in that order count against the chains behind them.
    demand_weight = 16 in 0..=32;
    /// For the source's order, how many instructions a round chooses from.
    source_window = 48 in 12..=120;
    /// How much their places in that order count against the chains behind them.
    source_weight = 16 in 0..=32;
    /// For the backward order, how many instructions a round chooses from.
    backward_window = 48 in 12..=120;
    /// How much their places in that order count against the chains behind them.
    backward_weight = 4 in 0..=32;
    /// For the flooding order, how many instructions a round chooses from.
    flood_window = 96 in 12..=120;
    /// How much their places in that order count against the chains behind them.
    flood_weight = 1 in 0..=32;
    /// For an order that is kept, how many instructions a round chooses from.
    kept_window = 64 in 12..=120;
    /// How much their places in that order count against the chains behind them.
    kept_weight = 4 in 0..=32;
}

// Shortening the longest chains.
table! {
    /// How many times in a row they may be shortened.
    hastenings = 4 in 0..=8;
    /// How many rewrites are tried each time, until one lowers the bound.
    hastening_misses = 3 in 0..=8;
}

// Computing values again.
table! {
    /// The registers that it tries to leave free in the order of a schedule that spills.
    spare_in_time = 1 in 0..=4;
    /// The most slots that one value may take there.
    cheap_recomputation = 2 in 1..=4;
    /// The registers that it tries to leave free in the leanest order.
    spare_registers = 3 in 1..=6;
    /// The most slots that one value may take there.
    dear_recomputation = 4 in 1..=6;
    /// For how many instructions a value must lie unused before it is given up.
    least_idleness = 8 in 2..=32;
}

// The repair of a timetable.
table! {
    /// Of 256, the chance to keep a move that adds one to the excess.
    heat = 32 in 10..=160;
    /// The excess of one slot too many in a packet.
    slot_excess = 2 in 1..=6;
    /// The excess of one register too many for a clock.
    register_excess = 2 in 1..=6;
    /// The excess of one operation too many in a front.
    front_excess = 3 in 1..=8;
    /// The most operations that one move may shift.
    most_pushed = 12 in 3..=24;
    /// Of 16 moves, how many just let an operation drift.
    drift = 1 in 0..=8;
    /// The moves between two changes to the rounds, for every 16 operations.
    moves_per_regrid = 24 in 2..=64;
    /// How much excess a change to the rounds may add.
    regrid_excess = 4 in 0..=16;
    /// How many ways to drop a clock are compared.
    cuts = 2 in 1..=8;
    /// The moves without progress, for each operation, after which another way to drop a clock is tried.
    patience = 6 in 2..=40;
    /// The same for every four operations, after which a timetable that must avoid spills gets another round.
    patience_to_stretch = 20 in 2..=40;
    /// With more excess than this after it has had one, it is given up.
    stubborn_excess = 24 in 12..=100;
    /// The excess for which it gets one round more.
    excess_per_stretch = 40 in 5..=200;
}
