//! Interval analysis: bounds that hold for all inputs, and which values are whole numbers.
//!
//! Every bound is a number that fp20 holds, and no rounding crosses such a number. So the bounds hold in both stages
//! and under any rounding, and stay tight where the arithmetic is exact.

use super::{Graph, Op, Table, Value};
use crate::isa::fragment::POSITION_OFFSET;
use crate::isa::number::{FP20_BITS, FP20_MIN_POSITIVE};

/// The relative error that a special function is allowed.
const ROOM: f32 = 1.0 / 1024.0;

/// How many levels below a select its comparison still narrows a range: enough for `x < 0 ? -floor(abs(x)) : ...`.
const REFINED_LEVELS: u32 = 3;

/// What is known of a value whatever the inputs are. The bounds are included, and may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: f32,
    pub high: f32,
    pub whole: bool,
}

/// The least number with the bits of an fp20 that is not below `bound`. Infinities of opposite signs meet as NaN.
fn upward(bound: f64) -> f32 {
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - FP20_BITS)) - 1;
    match bound {
        _ if bound.is_nan() => f32::INFINITY,
        _ if bound.abs() < f64::from(FP20_MIN_POSITIVE) => f32::from(bound > 0.0) * FP20_MIN_POSITIVE,
        _ => f64::from_bits((bound.to_bits() + if bound > 0.0 { DROPPED } else { 0 }) & !DROPPED) as f32,
    }
}

impl Range {
    pub const ANY: Range = Range::new(f32::NEG_INFINITY, f32::INFINITY);
    pub const UNIT: Range = Range::new(0.0, 1.0);
    pub const BOOLEAN: Range = Range::whole(0.0, 1.0);
    pub const INTEGER: Range = Range { whole: true, ..Range::ANY };

    pub const fn new(low: f32, high: f32) -> Range {
        Range { low, high, whole: false }
    }

    pub const fn whole(low: f32, high: f32) -> Range {
        Range { low, high, whole: true }
    }

    /// That of a constant, which a fragment program may round either way.
    pub fn of(number: f32) -> Range {
        Range::rounded(number.into(), number.into(), number == number.trunc())
    }

    /// That of a result whose exact value is within `low..=high`.
    fn rounded(low: f64, high: f64, whole: bool) -> Range {
        Range { low: -upward(-low), high: upward(high), whole }
    }

    pub fn is_within(self, low: f32, high: f32) -> bool {
        self.low >= low && self.high <= high
    }

    /// Whether the value is never negative.
    pub fn is_natural(self) -> bool {
        self.low >= 0.0
    }

    /// The largest magnitude.
    pub fn size(self) -> f32 {
        self.high.max(-self.low)
    }

    /// The least magnitude.
    pub fn least(self) -> f32 {
        self.low.max(-self.high).max(0.0)
    }

    /// Whether it has neither bound, as most values of a shader.
    fn is_unbounded(self) -> bool {
        self.low == f32::NEG_INFINITY && self.high == f32::INFINITY
    }

    pub fn negated(self) -> Range {
        Range { low: -self.high, high: -self.low, ..self }
    }

    pub fn plus(self, other: Range) -> Range {
        if self.is_unbounded() || other.is_unbounded() {
            return Range { whole: self.whole && other.whole, ..Range::ANY };
        }
        let sum = |a: f32, b: f32| f64::from(a) + f64::from(b);
        Range::rounded(sum(self.low, other.low), sum(self.high, other.high), self.whole && other.whole)
    }

    fn times(self, other: Range) -> Range {
        if self.is_unbounded() && other.size() > 0.0 || other.is_unbounded() && self.size() > 0.0 {
            return Range { whole: self.whole && other.whole, ..Range::ANY };
        }
        let product = |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { f64::from(a) * f64::from(b) };
        let [a, b] = [self.low, self.high].map(|x| [product(x, other.low), product(x, other.high)]);
        let (low, high) = (a[0].min(a[1]).min(b[0].min(b[1])), a[0].max(a[1]).max(b[0].max(b[1])));
        Range::rounded(low, high, self.whole && other.whole)
    }

    fn absolute(self) -> Range {
        Range { low: self.least(), high: self.size(), ..self }
    }

    fn union(self, other: Range) -> Range {
        let whole = self.whole && other.whole;
        Range { low: self.low.min(other.low), high: self.high.max(other.high), whole }
    }

    /// What both say, unless they contradict each other.
    fn meet(self, other: Range) -> Option<Range> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Range { low, high, whole: self.whole || other.whole })
    }

    /// The image under an approximate function that only grows, or only falls.
    fn through(self, op: Op) -> Range {
        let [a, b] = [self.low, self.high].map(|bound| op.evaluate(&[bound + 0.0]).unwrap_or(f32::NAN));
        Range::new(a.min(b), a.max(b)).times(Range::new(1.0 - ROOM, 1.0 + ROOM))
    }

    /// The outcome of a comparison, if it is the same for all values.
    pub fn compare(self, op: Op, other: Range) -> Option<bool> {
        match op {
            Op::Lt if self.high < other.low => Some(true),
            Op::Lt if self.low >= other.high => Some(false),
            Op::Le => other.compare(Op::Lt, self).map(|above| !above),
            Op::Eq | Op::Ne if self.meet(other).is_none() => Some(op == Op::Ne),
            _ => None,
        }
    }
}

/// Whether `x * scale` is a lane of a normalized vector.
fn is_unit_lane(graph: &Graph, x: Value, scale: Value) -> bool {
    let square = graph.operand_of(Op::Rsq, scale).filter(|&square| graph[square].op == Op::Dot);
    square.map(|square| graph.args(square)).is_some_and(|args| {
        args.len() <= 8 && args.contains(&x) && args.chunks_exact(2).all(|pair| pair[0] == pair[1])
    })
}

/// The range of a value that has operands, from theirs.
fn derive(graph: &Graph, value: Value, of: impl Fn(Value) -> Range) -> Range {
    let args = graph.args(value);
    let arg = |index: usize| of(args[index]);
    let product = |first: usize| match (args[first], args[first + 1]) {
        (a, b) if a == b => Some(of(a).absolute()).map_or(Range::ANY, |size| size.times(size)),
        (a, b) if is_unit_lane(graph, a, b) || is_unit_lane(graph, b, a) => {
            Range::new(-1.0 - ROOM, 1.0 + ROOM)
        }
        (a, b) => of(a).times(of(b)),
    };
    let a = arg(0);
    match graph[value].op {
        _ if graph[value].boolean => Range::BOOLEAN,
        Op::Texel(_) | Op::Fract => Range::UNIT,
        Op::Sin | Op::Cos => Range::new(-1.0, 1.0),
        Op::Neg => a.negated(),
        Op::Abs => a.absolute(),
        Op::Sat => Range { low: a.low.clamp(0.0, 1.0), high: a.high.clamp(0.0, 1.0), ..a },
        Op::Floor => Range::whole(a.low.floor(), a.high.floor()),
        Op::Exp2 => a.through(Op::Exp2),
        op @ (Op::Sqrt | Op::Rsq | Op::Log2) => a.absolute().through(op),
        Op::Rcp if a.least() > 0.0 => a.through(Op::Rcp),
        Op::Add => a.plus(arg(1)),
        Op::Mul => product(0),
        Op::Dot => {
            let add = |sum: Range, pair| if sum == Range::ANY { sum } else { sum.plus(product(pair)) };
            (2..args.len()).step_by(2).fold(product(0), add)
        }
        Op::Min => Range { high: a.high.min(arg(1).high), ..a.union(arg(1)) },
        Op::Max => Range { low: a.low.max(arg(1).low), ..a.union(arg(1)) },
        Op::Mix if arg(2).is_within(0.0, 1.0) => Range { whole: false, ..a.union(arg(1)) },
        Op::Mix => {
            // Each of the two products is rounded.
            let error = a.union(arg(1)).size() * (1.0 + arg(2).size()) * ROOM;
            let mixed = a.plus(arg(1).plus(a.negated()).times(arg(2)));
            if error.is_finite() { mixed.plus(Range::new(-error, error)) } else { Range::ANY }
        }
        Op::Select | Op::Pick => (2..args.len()).fold(arg(1), |all, index| all.union(arg(index))),
        _ => Range::ANY,
    }
}

/// The range of `value` where `subject` is known to be within `narrowed`.
fn given(graph: &Graph, value: Value, known: (Value, Range), earlier: &Table<Range>, levels: u32) -> Range {
    let (subject, narrowed) = known;
    match graph.args(value).len() {
        _ if value == subject => narrowed,
        1..=3 if value > subject && levels > 0 => {
            let found = derive(graph, value, |arg| given(graph, arg, known, earlier, levels - 1));
            found.meet(earlier[value]).unwrap_or(earlier[value])
        }
        _ => earlier[value],
    }
}

/// The range of a select on a comparison, each of whose sides knows how that came out.
fn refined(graph: &Graph, select: Value, earlier: &Table<Range>) -> Option<Range> {
    let &[condition, then, otherwise] = graph.args(select) else { return None };
    let (op @ (Op::Lt | Op::Le), &[a, b]) = (graph[condition].op, graph.args(condition)) else { return None };
    let side = |value: Value, (less, more): (Value, Value), is_strict: bool| {
        let (lower, upper) = (earlier[less], earlier[more]);
        let gap = f32::from(is_strict && lower.whole && upper.whole);
        let below = Range { high: upper.plus(Range::of(-gap)).high, ..Range::ANY };
        let above = Range { low: lower.plus(Range::of(gap)).low, ..Range::ANY };
        let mut range = earlier[value];
        for (subject, limit) in [(less, below), (more, above)] {
            let narrowed = earlier[subject].meet(limit).filter(|&narrowed| narrowed != earlier[subject]);
            let found = narrowed.map(|it| given(graph, value, (subject, it), earlier, REFINED_LEVELS));
            range = found.and_then(|found| found.meet(range)).unwrap_or(range);
        }
        range
    };
    Some(side(then, (a, b), op == Op::Lt).union(side(otherwise, (b, a), op == Op::Le)))
}

/// The range of `value`, given those of all earlier values. `leaf` knows uniforms and inputs.
pub(crate) fn range_of(
    graph: &Graph,
    value: Value,
    earlier: &Table<Range>,
    leaf: impl FnOnce(Op) -> Range,
) -> Range {
    let from_operands = || derive(graph, value, |arg| earlier[arg]);
    match graph[value].op {
        Op::Const(bits) => Range::of(f32::from_bits(bits)),
        _ if graph[value].boolean => Range::BOOLEAN,
        op @ (Op::Uniform(_) | Op::Driver(_) | Op::Input { .. } | Op::Varying { .. }) => leaf(op),
        Op::Destination(_) | Op::FragCoord(2) => Range::UNIT,
        // Further out, the position registers would skip pixels.
        Op::FragCoord(0 | 1) => Range::new(0.0, POSITION_OFFSET),
        _ if graph.args(value).is_empty() => Range::ANY,
        Op::Select => refined(graph, value, earlier).unwrap_or_else(from_operands),
        _ => from_operands(),
    }
}

/// The range of every value.
pub(crate) fn ranges(graph: &Graph, leaf: impl Fn(Op) -> Range) -> Table<Range> {
    graph.tabulate(|value, ranges| range_of(graph, value, ranges, &leaf))
}

/// The ranges of a graph that is still growing. The table catches up when it is asked.
#[derive(Default)]
pub(crate) struct Ranges(Table<Range>);

impl Ranges {
    /// The range of `value`. `leaf` knows uniforms and inputs.
    pub fn get(&mut self, graph: &Graph, value: Value, leaf: impl Fn(Op) -> Range) -> Range {
        if let Some(number) = graph.as_const(value) {
            return Range::of(number);
        }
        self.0.set_capacity(graph.len());
        for &next in graph.values_from(self.0.len()).iter().take_while(|&&next| next <= value) {
            self.0.insert(next, range_of(graph, next, &self.0, &leaf));
        }
        self.0[value]
    }

    /// Records what holds for `value` wherever it is used. Values that were already derived from it do not learn it.
    pub fn narrow(&mut self, graph: &Graph, value: Value, known: Range) {
        let met = self.get(graph, value, |_| Range::ANY).meet(known);
        if let Some((entry, met)) = self.0.get_mut(value).zip(met) {
            *entry = met;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The range of the last value of a text, in which `%x` is any number and `%n` any integer.
    fn last(lines: &str) -> (f32, f32) {
        let text = format!("%x = input.0.0 / %n = floor %x / %0 = 0.0 / %6 = 6.0 / {lines}");
        let graph = crate::ir::parse(&text.replace(" / ", "\n")).unwrap();
        let range = ranges(&graph, |_| Range::ANY)[graph.values().next_back().unwrap()];
        (range.low, range.high)
    }

    #[test]
    fn exact_numbers_stay_tight_and_others_take_in_both_neighbours() {
        assert_eq!(last("%s = sin %x / %h = 0.5 / %p = mul %s %h / %r = add %p %6"), (5.5, 6.5));
        assert_eq!(last("%r = 0.3"), (9830.0 / 32768.0, 9831.0 / 32768.0));
        assert_eq!(last("%r = 1e-20"), (0.0, FP20_MIN_POSITIVE));
    }

    #[test]
    fn a_select_knows_its_own_comparison() {
        let capped = "%c = lt %6 %n / %d = lt %n %0 / %i = select %d %0 %n / %r = select %c %6 %i";
        assert_eq!(last(capped), (0.0, 6.0));
        assert_eq!(last("%c = lt %n %6 / %r = select %c %n %0"), (f32::NEG_INFINITY, 5.0));
        let truncated = "%m = min %x %6 / %a = abs %m / %f = floor %a / %g = neg %f / %c = lt %m %0";
        assert_eq!(last(&format!("{truncated} / %r = select %c %g %f")), (f32::NEG_INFINITY, 6.0));
    }
}
