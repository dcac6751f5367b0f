//! Intervals of values, for choosing cheaper integer lowerings and for ending loops whose bound is clamped.
//!
//! The bounds hold under any rounding: those of sums and products are widened to whole numbers that fp20 holds,
//! and rounding never crosses such a number.

use crate::ir::{Graph, Op, Table, Value};

/// Every whole number up to this is an fp20.
const EXACT: f32 = 16384.0;

/// What is known of a value. The ends are included and may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub low: f32,
    pub high: f32,
    pub whole: bool,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: f32::NEG_INFINITY, high: f32::INFINITY, whole: false };

    pub const fn whole(low: f32, high: f32) -> Self {
        Bounds { low, high, whole: true }
    }

    const fn real(low: f32, high: f32) -> Self {
        Bounds { low, high, whole: false }
    }

    /// Whether the value is never negative.
    pub fn is_natural(self) -> bool {
        self.low >= 0.0
    }

    /// The largest magnitude.
    pub fn size(self) -> f32 {
        self.high.max(-self.low)
    }

    pub fn truncated(self) -> Self {
        Bounds::whole(self.low.trunc(), self.high.trunc())
    }

    /// The outcome of a comparison, if it is the same for all values.
    pub fn compare(self, op: Op, other: Bounds) -> Option<bool> {
        let apart = self.high < other.low || other.high < self.low;
        match op {
            Op::Lt if self.high < other.low => Some(true),
            Op::Lt if self.low >= other.high => Some(false),
            Op::Le if self.high <= other.low => Some(true),
            Op::Le if self.low > other.high => Some(false),
            Op::Eq | Op::Ne if apart => Some(op == Op::Ne),
            _ => None,
        }
    }

    fn union(self, other: Bounds) -> Self {
        Bounds {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            whole: self.whole && other.whole,
        }
    }

    /// The bounds of a rounded result that is exactly within `low..=high`.
    fn rounded(low: f32, high: f32, whole: bool) -> Self {
        let low = if low < -EXACT { f32::NEG_INFINITY } else { low.floor().min(EXACT) };
        let high = if high > EXACT { f32::INFINITY } else { high.ceil().max(-EXACT) };
        Bounds { low, high, whole }
    }

    fn times(self, other: Bounds) -> Self {
        let product = |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let corners = [self.low, self.high].map(|a| [product(a, other.low), product(a, other.high)]);
        let corners = corners.as_flattened().iter().copied();
        let (low, high) =
            (corners.clone().fold(f32::INFINITY, f32::min), corners.fold(f32::NEG_INFINITY, f32::max));
        Bounds::rounded(low, high, self.whole && other.whole)
    }
}

/// The bounds of the first values of a graph; it catches up when it is asked.
#[derive(Default)]
pub(super) struct BoundsTable(Table<Bounds>);

impl BoundsTable {
    pub fn get(&mut self, graph: &Graph, value: Value) -> Bounds {
        if let Some(number) = graph.as_const(value) {
            return of_constant(number);
        }
        for &next in graph.values_from(self.0.len()).iter().take_while(|&&next| next <= value) {
            self.0.insert(next, self.derive(graph, next));
        }
        self.0[value]
    }

    pub fn narrow(&mut self, graph: &Graph, value: Value, known: Bounds) {
        let old = self.get(graph, value);
        let (low, high) = (old.low.max(known.low), old.high.min(known.high));
        if let Some(entry) = self.0.get_mut(value).filter(|_| low <= high) {
            *entry = Bounds { low, high, whole: old.whole || known.whole };
        }
    }

    fn derive(&self, graph: &Graph, value: Value) -> Bounds {
        let args = graph.args(value);
        let arg = |index: usize| args.get(index).map_or(Bounds::ANY, |&arg| self.0[arg]);
        let (a, b) = (arg(0), arg(1));
        let whole = a.whole && b.whole;
        match graph[value].op {
            Op::Const(bits) => of_constant(f32::from_bits(bits)),
            _ if graph[value].boolean => Bounds::whole(0.0, 1.0),
            Op::Sat | Op::Fract | Op::Texel(_) => Bounds::real(0.0, 1.0),
            Op::FragCoord(_) => Bounds::real(0.0, f32::INFINITY),
            Op::Neg => Bounds { low: -a.high, high: -a.low, ..a },
            Op::Abs => Bounds { low: a.low.max(-a.high).max(0.0), high: a.size(), ..a },
            Op::Floor => Bounds::whole(a.low.floor(), a.high.floor()),
            Op::Min => Bounds { low: a.low.min(b.low), high: a.high.min(b.high), whole },
            Op::Max => Bounds { low: a.low.max(b.low), high: a.high.max(b.high), whole },
            Op::Add => Bounds::rounded(a.low + b.low, a.high + b.high, whole),
            Op::Mul => a.times(b),
            // A `Pick` is left out: with an index out of range it may give anything.
            Op::Select => b.union(arg(2)),
            _ => Bounds::ANY,
        }
    }
}

fn of_constant(number: f32) -> Bounds {
    Bounds { low: number, high: number, whole: number == number.trunc() }
}
