//! Values as sums of multiples of other values, which shows that `start + 3` is past `start + 2`.
//!
//! The sums are those of real numbers. They are exact for integers; for other values the user allows for rounding.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{Graph, Op, Value};

/// A longer sum counts as one value.
const MOST_TERMS: usize = 4;
/// How far down a value is taken apart. A counter's earlier values are remembered, so it is one step.
const DEPTH: u32 = 12;

/// Values in order, each with a factor that is not 0.
pub(super) type Terms = SmallVec<[(Value, f64); MOST_TERMS]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    pub terms: Terms,
    pub constant: f64,
    /// The sum of the sizes of the constants that went into it.
    pub size: f64,
}

impl Linear {
    fn of_value(value: Value) -> Linear {
        Linear { terms: smallvec![(value, 1.0)], ..Linear::default() }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: f64, other: &Linear) -> Linear {
        for &(value, own) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(place) => self.terms[place].1 += factor * own,
                Err(place) => self.terms.insert(place, (value, factor * own)),
            }
        }
        self.terms.retain(|term| term.1 != 0.0);
        self.constant += factor * other.constant;
        self.size += factor.abs() * other.size;
        self
    }

    pub fn times(&self, factor: f64) -> Linear {
        Linear::default().plus(factor, self)
    }
}

/// The sums of the values that have been asked for.
#[derive(Default)]
pub(super) struct Sums(FxHashMap<Value, Linear>);

impl Sums {
    pub fn of(&mut self, graph: &Graph, value: Value) -> Linear {
        self.within(graph, value, DEPTH)
    }

    /// `a - b`.
    pub fn difference(&mut self, graph: &Graph, a: Value, b: Value) -> Linear {
        self.of(graph, a).plus(-1.0, &self.of(graph, b))
    }

    fn within(&mut self, graph: &Graph, value: Value, depth: u32) -> Linear {
        if let Some(constant) = graph.as_const(value).map(f64::from) {
            return Linear { terms: Terms::new(), constant, size: constant.abs() };
        }
        if let Some(known) = self.0.get(&value) {
            return known.clone();
        }
        let mut part = |value| self.within(graph, value, depth - 1);
        let sum = match (graph[value].op, graph.args(value)) {
            _ if depth == 0 => return Linear::of_value(value),
            (Op::Neg, &[a]) => part(a).times(-1.0),
            (Op::Add, &[a, b]) => part(a).plus(1.0, &part(b)),
            (Op::Mul, &[a, b]) => match (graph.as_const(a), graph.as_const(b)) {
                (Some(factor), _) => part(b).times(factor.into()),
                (_, Some(factor)) => part(a).times(factor.into()),
                _ => return Linear::of_value(value),
            },
            _ => return Linear::of_value(value),
        };
        let is_usable = sum.terms.len() <= MOST_TERMS
            && sum.size.is_finite()
            && sum.terms.iter().all(|term| term.1.is_normal());
        let sum = if is_usable { sum } else { Linear::of_value(value) };
        self.0.insert(value, sum.clone());
        sum
    }
}
