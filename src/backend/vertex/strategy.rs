//! The choices that no rule settles for every shader. The driver tries several and keeps the shortest program.

use crate::model::options::OptLevel;

/// One set of choices. None of them changes how the position is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Strategy {
    /// Prefer dots to chains of `mad` wherever they need no moves.
    pub favour_dots: bool,
    /// Prefer a move and one operation to two operations.
    pub gathers: bool,
    /// Start from the vectors of the source as well as from those of the outputs.
    pub keeps_vectors: bool,
    /// How far a pack may move ahead of an order that keeps few values alive, if that is limited.
    pub window: Option<usize>,
}

impl Strategy {
    pub const DEFAULT: Strategy = Strategy::new(false, true, false);

    /// The other strategies, each with the lowest level that tries it on a program that fits already.
    pub const ALTERNATIVES: [(Strategy, OptLevel); 7] = [
        (Strategy::new(false, true, true), OptLevel::O2),
        (Strategy::new(true, true, false), OptLevel::O2),
        (Strategy::new(false, false, false), OptLevel::O2),
        (Strategy::new(false, false, true), OptLevel::O2),
        (Strategy::new(true, true, true), OptLevel::O2),
        (Strategy::new(true, false, false), OptLevel::O2),
        (Strategy::new(true, false, true), OptLevel::O2),
    ];

    const fn new(favour_dots: bool, gathers: bool, keeps_vectors: bool) -> Strategy {
        Strategy { favour_dots, gathers, keeps_vectors, window: None }
    }

    /// Whether it gives up instructions for temporaries.
    pub fn spares_registers(self) -> bool {
        self.window.is_some_and(|window| window <= 4)
    }

    /// The first place that is too far ahead to be taken next.
    pub fn horizon(self, ready: &[usize]) -> usize {
        self.window.and_then(|window| Some(ready.iter().min()? + window)).unwrap_or(usize::MAX)
    }
}
