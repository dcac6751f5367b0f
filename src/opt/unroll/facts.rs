//! Proves that no invocation is left in a loop.
//!
//! The range analysis bounds each value by itself. What it cannot know is added here: the conditions that an
//! invocation has passed to be still in the loop, and how the two sides of a comparison hang together. When
//! those facts contradict each other, the trip is the last.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::linear::{Linear, Sums};
use crate::ir::{Builder, Op, Value};

/// The most conditions that one question looks at.
const FUEL: u32 = 48;
/// The most minima and maxima that one bound looks into, one inside another.
const EXTREMES: u32 = 3;
/// By which part of its constants a counter that is not whole must be past its bound. Nearer than that, rounding
/// decides whether there is another trip.
const MARGIN: f64 = 1.0 / 1024.0;

/// The facts contradict each other.
pub(super) struct Impossible;

/// The terms of a sum, scaled so that the first factor is 1.
type Key = SmallVec<[(Value, u64); 4]>;

/// What holds for every invocation that is still in one loop.
pub(super) struct Facts<'a> {
    builder: &'a dyn Builder,
    truths: FxHashMap<Value, bool>,
    /// The least and the greatest value of sums.
    limits: FxHashMap<Key, [f64; 2]>,
    fuel: u32,
    /// How far in all the latest comparisons are from failing, among those where that is known.
    pub slack: Option<f64>,
}

fn key(sum: &Linear) -> Option<(Key, f64)> {
    let scale = sum.terms.first()?.1;
    Some((sum.terms.iter().map(|&(value, factor)| (value, (factor / scale).to_bits())).collect(), scale))
}

impl<'a> Facts<'a> {
    pub fn new(builder: &'a dyn Builder) -> Self {
        Facts { builder, truths: FxHashMap::default(), limits: FxHashMap::default(), fuel: 0, slack: None }
    }

    fn parts(&self, value: Value) -> (Op, SmallVec<[Value; 3]>) {
        let graph = self.builder.graph().borrow();
        (graph[value].op, graph.args(value).iter().take(3).copied().collect())
    }

    fn difference(&self, sums: &mut Sums, a: Value, b: Value) -> Linear {
        sums.difference(&self.builder.graph().borrow(), a, b)
    }

    /// Whether a sum is one of integers, so that no operation in it has rounded.
    fn is_whole(&self, sum: &Linear) -> bool {
        let is_whole =
            |&(value, factor): &(Value, f64)| factor.fract() == 0.0 && self.builder.range(value).whole;
        sum.constant.fract() == 0.0 && sum.terms.iter().all(is_whole)
    }

    fn are_whole(&self, a: Value, b: Value) -> bool {
        self.builder.range(a).whole && self.builder.range(b).whole
    }

    /// Whether `condition` is known to hold, or not to.
    pub fn truth(&mut self, condition: Value) -> Option<bool> {
        self.fuel = FUEL;
        self.look_up(condition)
    }

    fn look_up(&mut self, condition: Value) -> Option<bool> {
        if let Some(&holds) = self.truths.get(&condition) {
            return Some(holds);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let (op, args) = self.parts(condition);
        match (op, &args[..]) {
            (Op::Const(bits), _) => Some(bits != 0),
            (Op::Not, &[a]) => self.look_up(a).map(|holds| !holds),
            // In a long chain the latest condition is the second operand.
            (Op::And | Op::Or, &[a, b]) => {
                let decisive = op == Op::Or;
                match self.look_up(b) {
                    Some(holds) if holds == decisive => Some(decisive),
                    second => self.look_up(a).filter(|&holds| holds == decisive || second.is_some()),
                }
            }
            (Op::Select, &[choice, a, b]) => {
                self.look_up(choice).and_then(|it| self.look_up(if it { a } else { b }))
            }
            _ => None,
        }
    }

    /// Adds the fact that `condition` holds, or that it does not.
    pub fn assume(&mut self, sums: &mut Sums, condition: Value, holds: bool) -> Result<(), Impossible> {
        (self.fuel, self.slack) = (FUEL, None);
        self.add(sums, condition, holds)
    }

    fn add(&mut self, sums: &mut Sums, condition: Value, holds: bool) -> Result<(), Impossible> {
        let (op, args) = self.parts(condition);
        let known = match op {
            Op::Const(bits) => Some(bits != 0),
            _ => self.truths.insert(condition, holds),
        };
        if let Some(known) = known {
            return if known == holds { Ok(()) } else { Err(Impossible) };
        }
        let Some(fuel) = self.fuel.checked_sub(1) else { return Ok(()) };
        self.fuel = fuel;
        match (op, &args[..], holds) {
            (Op::Not, &[a], _) => self.add(sums, a, !holds),
            (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                self.add(sums, b, holds)?;
                self.add(sums, a, holds)
            }
            (Op::And | Op::Or, &[a, b], _) => match (self.look_up(a), self.look_up(b)) {
                (Some(first), _) if first != holds => self.add(sums, b, holds),
                (_, Some(second)) if second != holds => self.add(sums, a, holds),
                _ => Ok(()),
            },
            (Op::Select, &[choice, a, b], _) => match self.look_up(choice) {
                Some(first) => self.add(sums, if first { a } else { b }, holds),
                None => Ok(()),
            },
            (Op::Lt | Op::Le, &[a, b], true) => self.ordered(sums, a, b, op == Op::Lt),
            (Op::Lt | Op::Le, &[a, b], false) => self.ordered(sums, b, a, op == Op::Le),
            (Op::Eq, &[a, b], true) | (Op::Ne, &[a, b], false) => {
                self.ordered(sums, a, b, false)?;
                self.ordered(sums, b, a, false)
            }
            (Op::Eq | Op::Ne, &[a, b], _) => self.unequal(sums, a, b),
            _ => Ok(()),
        }
    }

    /// Adds `a < b`, or `a <= b`.
    fn ordered(&mut self, sums: &mut Sums, a: Value, b: Value, strict: bool) -> Result<(), Impossible> {
        let (low, high) = (self.builder.range(a).low, self.builder.range(b).high);
        if low > high || strict && low == high {
            return Err(Impossible);
        }
        // What is left says that `excess` is at most 0.
        let mut excess = self.difference(sums, a, b);
        if self.are_whole(a, b) && self.is_whole(&excess) {
            excess.constant += f64::from(u8::from(strict));
        } else if excess.terms.iter().any(|term| term.1.abs() < MARGIN) {
            // This is what rounding left of a factor, as in `r / 3.0 * 3.0 - r`.
            return self.note_slack(f64::from(high) - f64::from(low));
        } else {
            excess.constant -= excess.size * MARGIN;
        }
        let least = self.least(sums, &excess, EXTREMES);
        self.note_slack(-least.max(f64::from(low) - f64::from(high)))?;
        self.limit(&excess);
        // A limit on a magnitude holds for both signs.
        if let [(magnitude, factor @ 0.0..)] = excess.terms[..]
            && let (Op::Abs, args) = self.parts(magnitude)
        {
            let inner = sums.of(&self.builder.graph().borrow(), args[0]);
            let rounding = if self.is_whole(&inner) { 0.0 } else { factor * inner.size * MARGIN };
            let rest = Linear { constant: excess.constant - rounding, ..Linear::default() };
            [factor, -factor].into_iter().for_each(|factor| self.limit(&rest.clone().plus(factor, &inner)));
        }
        Ok(())
    }

    /// Records that `excess` is at most 0.
    fn limit(&mut self, excess: &Linear) {
        if let Some((key, scale)) = key(excess) {
            let [low, high] = self.limits.entry(key).or_insert([f64::NEG_INFINITY, f64::INFINITY]);
            let limit = -excess.constant / scale;
            if scale > 0.0 { *high = high.min(limit) } else { *low = low.max(limit) }
        }
    }

    /// Adds `a != b`, which tells something only of integers at the end of their range.
    fn unequal(&mut self, sums: &mut Sums, a: Value, b: Value) -> Result<(), Impossible> {
        let difference = self.difference(sums, a, b);
        if !self.are_whole(a, b) {
            return Ok(());
        }
        let Some((key, scale)) = key(&difference) else {
            return if difference.constant == 0.0 && self.is_whole(&difference) {
                Err(Impossible)
            } else {
                Ok(())
            };
        };
        let terms = difference.terms.iter().map(|&(value, factor)| (value, factor / scale)).collect();
        let sum = Linear { terms, ..Linear::default() };
        if !self.is_whole(&sum) {
            return Ok(());
        }
        let excluded = -difference.constant / scale;
        let low = self.least(sums, &sum, EXTREMES).ceil();
        let high = -self.least(sums, &sum.times(-1.0), EXTREMES).ceil();
        let (low, high) =
            (low + f64::from(u8::from(low == excluded)), high - f64::from(u8::from(high == excluded)));
        self.limits.insert(key, [low, high]);
        self.note_slack(high - low)
    }

    fn note_slack(&mut self, slack: f64) -> Result<(), Impossible> {
        if slack.is_finite() {
            self.slack = Some(self.slack.unwrap_or(0.0) + slack);
        }
        if slack < 0.0 { Err(Impossible) } else { Ok(()) }
    }

    /// A number that the sum is not below.
    fn least(&self, sums: &mut Sums, sum: &Linear, extremes: u32) -> f64 {
        let limited = |key: &Key, scale: f64| {
            self.limits.get(key).map_or(f64::NEG_INFINITY, |ends| scale * ends[usize::from(scale < 0.0)])
        };
        let term = |&(value, factor): &(Value, f64)| {
            let range = self.builder.range(value);
            let own = factor * f64::from(if factor > 0.0 { range.low } else { range.high });
            own.max(limited(&Key::from_slice(&[(value, 1f64.to_bits())]), factor))
        };
        let whole = key(sum).map_or(0.0, |(key, scale)| limited(&key, scale));
        let mut least = sum.constant + whole.max(sum.terms.iter().map(term).sum());
        // A maximum is at least each of its operands.
        for (place, &(value, factor)) in sum.terms.iter().enumerate().filter(|_| extremes > 0) {
            let (op, args) = self.parts(value);
            for &arg in args.iter().filter(|_| op == if factor > 0.0 { Op::Max } else { Op::Min }) {
                let (mut rest, operand) = (sum.clone(), sums.of(&self.builder.graph().borrow(), arg));
                rest.terms.remove(place);
                if !self.builder.range(arg).whole {
                    rest.constant -= factor.abs() * operand.size * MARGIN;
                }
                least = least.max(self.least(sums, &rest.plus(factor, &operand), extremes - 1));
            }
        }
        least
    }

    /// The outcome of a comparison of integers that lie a fixed distance apart.
    pub fn decide(&self, sums: &mut Sums, comparison: Value) -> Option<bool> {
        let (op @ (Op::Lt | Op::Le | Op::Eq | Op::Ne), args) = self.parts(comparison) else { return None };
        let difference = self.difference(sums, args[0], args[1]);
        let is_fixed =
            difference.terms.is_empty() && self.are_whole(args[0], args[1]) && self.is_whole(&difference);
        is_fixed.then(|| op.evaluate(&[difference.constant as f32, 0.0]) == Some(1.0))
    }
}
