//! The rule for arithmetic. Every rewrite that can change a value asks here first.
//!
//! A shader means what it says, in the order written, with each operation rounded to its stage's format. A rewrite
//! stands only if, for all inputs that the ranges allow:
//!
//! 1. it is exact, or only drops a rounding;
//! 2. its error is within [`MULTIPLE`] times the bound of the source's own; or
//! 3. it and all others of its kind move no colour channel by more than [`ERROR_BOUND`].
//!
//! What is precise, and what feeds a floor, a fraction, a comparison or an index, allows the first kind alone. No
//! rewrite lets a guarded operation reach the result, or makes an overflow or a NaN. For that last promise it is assumed
//! that the format holds each varying, the plain product of two numbers that the shader is given, and a value times a
//! [modest](MODEST) factor.

use crate::ir::range::{Range, ranges};
use crate::ir::{Graph, Op, Sink, Table, Value};
use crate::isa::number::{FP20_BITS, FP20_MAX, FX10_STEP, round_fp20};

/// How many times larger than a sum its terms may be before they count as cancelling.
const MULTIPLE: f32 = 8.0;

/// The most that rewrites of the third kind add to a colour channel. fx10 temporaries may add as much again.
pub(super) const ERROR_BOUND: f32 = 1.0 / 256.0;

/// What opening a sum may lose of the part that cancels: two roundings of each side.
const LOSS: f32 = 4.0 / (1 << FP20_BITS) as f32;

/// Whole numbers up to this size stay exact in fp20 in any order of a short sum or product.
const SMALL_INTEGER: f32 = 64.0;

/// Multiples of a texel's step up to this size are exact in fp20.
const COARSE_LIMIT: u8 = 64;

/// A factor up to this size is taken to make no overflow, and one down to its reciprocal to undo none.
const MODEST: f32 = 16.0;

/// About the root of the largest fp20. A constant beyond it, or below its reciprocal, stays where it is written.
const STEEP: f32 = 65536.0;

/// The most factors of unknown size whose product is taken to fit fp20.
const SAFE_DEGREE: u8 = 2;

/// If any two given numbers have a product that fits fp20, this many have one that fits f32.
const MOST_DEGREE: u8 = 7;

/// Adding and subtracting a large number is a way to round, so such terms stay apart.
const LARGEST_TERM: f32 = 1024.0;

#[derive(Clone, Copy, Default)]
struct Marks {
    is_exact: bool,
    is_fixed: bool,
    is_open: bool,
    /// A constant or a pole, such as a reciprocal, can make it huge.
    is_steep: bool,
    may_be_undefined: bool,
    /// It is a difference, perhaps scaled and offset: it crosses zero somewhere on purpose.
    is_ramp: bool,
    /// The most factors of unknown size in one of its terms.
    degree: u8,
    /// If it is a sum of whole multiples of texels, and of constants as coarse: at most how large its terms are together.
    coarse_size: Option<u8>,
}

/// What the rule allows for one value, for a back end that has left the graph behind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Licence {
    /// See [`Rule::is_fixed`].
    pub is_fixed: bool,
    /// See [`Rule::is_open`].
    pub is_open: bool,
    /// See [`Rule::is_large`].
    pub is_large: bool,
    /// Its factors [may multiply out](Rule::may_multiply_out) an open sum.
    pub may_multiply_out: bool,
}

impl Licence {
    /// For a value that nothing is known of.
    pub const NONE: Licence =
        Licence { is_fixed: true, is_open: false, is_large: true, may_multiply_out: false };

    /// For work that includes that of an `operand`.
    pub fn including(self, operand: Licence) -> Licence {
        let may_multiply_out = self.may_multiply_out && operand.may_multiply_out;
        Licence { is_fixed: self.is_fixed || operand.is_fixed, may_multiply_out, ..self }
    }

    /// For work that serves both this value and an `other`.
    pub fn and(self, other: Licence) -> Licence {
        Licence {
            is_open: self.is_open && other.is_open,
            is_large: self.is_large || other.is_large,
            ..self.including(other)
        }
    }

    /// For a step on the way to the value.
    pub fn of_step(self) -> Licence {
        Licence { is_open: false, is_large: true, ..self }
    }
}

/// What the rule allows for each value of one graph.
pub(crate) struct Rule {
    pub ranges: Table<Range>,
    /// For each value, the most that each colour channel can change by a unit change of it.
    pub(super) gains: Table<[f32; 4]>,
    marks: Table<Marks>,
}

impl Rule {
    /// `leaf` knows the ranges of uniforms and inputs.
    pub fn new(graph: &Graph, leaf: impl Fn(Op) -> Range) -> Rule {
        Rule::with_ranges(graph, ranges(graph, leaf))
    }

    pub(super) fn with_ranges(graph: &Graph, ranges: Table<Range>) -> Rule {
        let (gains, stepped) = (gains(graph, &ranges), stepped(graph));
        let mut rule = Rule { ranges, gains, marks: Table::with_capacity(graph.len()) };
        let mut spent = [0.0; 4];
        for value in graph.values() {
            let mut marks = rule.mark(graph, value, stepped.get(value) == Some(&true));
            let lost = LOSS * rule.cancelled(graph, value);
            marks.is_open = !marks.is_fixed && (lost == 0.0 || rule.spend(&mut spent, value, lost));
            marks.is_ramp |= lost > 0.0;
            rule.marks.insert(value, marks);
        }
        rule
    }

    /// Whether `value` is rounded by itself, as written: by a decoration, or as integer arithmetic that another order
    /// could take out of the exact range.
    pub fn is_exact(&self, value: Value) -> bool {
        self.marks[value].is_exact
    }

    /// Whether `value` allows only rewrites of the first kind.
    pub fn is_fixed(&self, value: Value) -> bool {
        self.marks[value].is_fixed
    }

    /// Whether the terms of `value` may mix with those of what reads it. For a mix: whether it may be `a + (b - a) * t`.
    pub fn is_open(&self, value: Value) -> bool {
        self.marks[value].is_open
    }

    /// Whether the terms of the sum `value`, and those of its operands, give the same bits in any order.
    pub fn is_coarse(&self, value: Value) -> bool {
        self.marks[value].coarse_size.is_some()
    }

    pub fn licence(&self, graph: &Graph, value: Value) -> Licence {
        let Marks { is_fixed, is_open, .. } = self.marks[value];
        let args = graph.args(value);
        let may_multiply_out = (0..args.len()).all(|at| match graph[value].op {
            Op::Mul | Op::Dot => self.may_distribute(args[at], args[at ^ 1]),
            _ => self.may_multiply_out(args[at]),
        });
        Licence { is_fixed, is_open, is_large: self.is_large(value), may_multiply_out }
    }

    /// Whether `factor` must saturate as in fp20 before it meets `other`, since their product could overflow even f32.
    pub(super) fn must_saturate(&self, factor: Value, other: Value) -> bool {
        let (own, other) = (self.marks[factor], self.marks[other]);
        (own.is_steep && other.is_steep)
            || (own.degree > SAFE_DEGREE && own.degree.saturating_add(other.degree) > MOST_DEGREE)
    }

    /// Whether `factor` may multiply each term of an open sum. Terms that overflow could meet as NaN.
    pub fn may_multiply_out(&self, factor: Value) -> bool {
        !self.marks[factor].is_steep
    }

    /// Whether `factor` may multiply each term of this open `sum`, whose terms may be near the end of the format.
    pub fn may_distribute(&self, sum: Value, factor: Value) -> bool {
        let Marks { degree, is_fixed, .. } = self.marks[sum];
        // Even a factor of two is inexact where it makes both sides of a difference overflow.
        let may_clash =
            degree.saturating_add(is_fixed.into()) > SAFE_DEGREE && !self.ranges[sum].is_natural();
        self.may_multiply_out(factor) && !(may_clash && self.ranges[factor].size() > 1.0)
    }

    /// Whether `value` is a `1 - t` whose product with `x` may be `x - x * t`, if those two terms stay together. That is
    /// exact at 0 and 1, and elsewhere errs by no more than the rounding of `t` does.
    pub fn may_expand_complement(&self, graph: &Graph, value: Value) -> bool {
        let is_computed =
            |t: Value| !graph.args(t).is_empty() || matches!(graph[t].op, Op::Varying { flat: false, .. });
        !self.is_fixed(value) && graph.subtracted_from_one(value).is_some_and(is_computed)
    }

    /// Whether `power` may be products of its `base`. Their roundings together weigh as much as one of the base, so that
    /// must have been rounded itself.
    pub(super) fn may_multiply_power(&self, graph: &Graph, power: Value, base: Value) -> bool {
        let clamped = match (graph[base].op, graph.args(base)) {
            (Op::Sat | Op::Abs, &[x]) => x,
            (Op::Max, &[a, b]) => graph.as_const(a).map_or(a, |_| b),
            _ => base,
        };
        let unsigned = |value: Value| graph.operand_of(Op::Neg, value).unwrap_or(value);
        let is_rounded = match graph.operands_of(Op::Add, unsigned(clamped)) {
            Some((a, b)) => self.is_rounded(graph, a) || self.is_rounded(graph, b),
            None => self.is_rounded(graph, clamped),
        };
        is_rounded && !self.is_fixed(power)
    }

    /// Whether `value` has no result for some inputs, so that only a select or a product with 0 may hide it.
    pub fn may_be_undefined(&self, value: Value) -> bool {
        self.marks[value].may_be_undefined
    }

    /// Whether `value`, as a factor, counts towards [`may_gather`].
    pub fn is_large(&self, value: Value) -> bool {
        self.ranges[value].size() > MODEST
    }

    /// Whether the product of the varying `x` and the uniform `factor` fits at the vertices whenever it matters. Where a
    /// pixel would only be clamped, an overflow at one vertex moves the edge in the whole triangle.
    pub(super) fn may_interpolate(&self, x: Value, factor: Value) -> bool {
        let (own, other) = (self.marks[x], self.marks[factor]);
        !(other.is_steep
            || own.degree.saturating_add(other.degree) > SAFE_DEGREE
            || (own.is_ramp && self.is_large(factor)))
    }

    /// The range of `value` once it has crossed between the stages. A huge bound that is finite keeps it steep.
    pub(super) fn range_across(&self, value: Value) -> Range {
        let Range { low, high, whole } = self.ranges[value];
        let limit = if self.marks[value].is_steep { FP20_MAX } else { f32::INFINITY };
        Range { low: low.clamp(-limit, limit), high: high.clamp(-limit, limit), whole }
    }

    /// Adds what an `error` in `value` does to each channel to `spent`, unless that would pass the bound.
    pub(super) fn spend(&self, spent: &mut [f32; 4], value: Value, error: f32) -> bool {
        let total: [f32; 4] = std::array::from_fn(|channel| match self.gains[value][channel] {
            0.0 => spent[channel],
            gain => spent[channel] + gain * error,
        });
        let fits = total.iter().all(|&error| error <= ERROR_BOUND);
        *spent = if fits { total } else { *spent };
        fits
    }

    /// The marks of `value`, but for those that depend on what it cancels.
    fn mark(&self, graph: &Graph, value: Value, is_stepped: bool) -> Marks {
        use Op::*;
        let (op, args, range) = (graph[value].op, graph.args(value), self.ranges[value]);
        let (mut has_steep_operand, mut has_undefined_operand, mut has_ramp) = (false, false, false);
        for marks in args.iter().map(|&arg| self.marks[arg]) {
            has_steep_operand |= marks.is_steep;
            has_undefined_operand |= marks.may_be_undefined;
            has_ramp |= marks.is_ramp;
        }
        let is_exact = graph[value].precise || (range.whole && range.size() > SMALL_INTEGER);
        let is_extreme = |&arg: &Value| graph.as_const(arg).is_some_and(|k| k != 0.0 && !may_gather(k, 0));
        let is_root = matches!(op, Sqrt | Rsq | Log2);
        Marks {
            is_exact,
            is_fixed: is_exact
                || (is_stepped && !range.whole)
                || (matches!(op, Mul | Dot) && args.iter().any(is_extreme)),
            is_open: false,
            is_steep: range.size() > STEEP
                && (has_steep_operand
                    || matches!(op, Rcp | Rsq | Exp2 | Log2)
                    || (args.is_empty() && range.size().is_finite())),
            may_be_undefined: has_undefined_operand
                || (is_root && !self.ranges[args[0]].is_natural())
                || (has_steep_operand
                    && !is_root
                    && !matches!(op, Mul | Neg | Abs | Sat | Min | Max | Rcp | Exp2)),
            is_ramp: matches!(op, Neg | Add | Mul | Dot) && has_ramp,
            degree: if range.size() > STEEP { self.degree(op, args) } else { 0 },
            coarse_size: self.coarse_size(graph, value).filter(|&size| size <= COARSE_LIMIT),
        }
    }

    fn degree(&self, op: Op, args: &[Value]) -> u8 {
        let of = |index: usize| self.marks[args[index]].degree;
        let most = match op {
            Op::Mul | Op::Dot => (0..args.len()).step_by(2).map(|at| of(at).saturating_add(of(at + 1))).max(),
            Op::Mix => Some(of(0).max(of(1)).saturating_add(of(2))),
            Op::Rcp | Op::Rsq | Op::Exp2 | Op::Log2 | Op::Sample { .. } => None,
            _ => (0..args.len()).map(of).max(),
        };
        most.unwrap_or(1)
    }

    fn coarse_size(&self, graph: &Graph, value: Value) -> Option<u8> {
        let size = |value: Value| self.marks[value].coarse_size;
        let whole = |value: Value| graph.as_const(value).filter(|k| k.fract() == 0.0).map(|k| k.abs() as u8);
        match (graph[value].op, graph.args(value)) {
            (Op::Texel(_) | Op::Destination(_), _) => Some(1),
            (Op::Const(bits), _) => {
                let number = f32::from_bits(bits).abs();
                ((number / FX10_STEP) as u16 as f32 * FX10_STEP == number)
                    .then(|| (number as u8).saturating_add(1))
            }
            (Op::Neg, &[a]) => size(a),
            (Op::Add, &[a, b]) => size(a)?.checked_add(size(b)?),
            (Op::Mul, &[a, b]) => size(a).zip(size(b)).and_then(|(x, y)| {
                whole(b).map(|k| x.checked_mul(k)).or_else(|| whole(a).map(|k| y.checked_mul(k)))?
            }),
            _ => None,
        }
    }

    /// The most that the sum or mix `value` cancels, if opening it loses more than the source does.
    fn cancelled(&self, graph: &Graph, value: Value) -> f32 {
        let range = |value: Value| self.ranges[value];
        match (graph[value].op, graph.args(value)) {
            (Op::Add, &[a, b]) => {
                let (x, y) = (range(a), range(b));
                let opposed = |x: Range, y: Range| x.high.min(-y.low).max(0.0);
                let cancelled = opposed(x, y).max(opposed(y, x));
                // A rounded term has an error of its own, as large as any that another order adds.
                let is_meant = graph.is_subtracted(a) != graph.is_subtracted(b)
                    || !(self.is_rounded(graph, a) || self.is_rounded(graph, b));
                let is_slight = 2.0 * cancelled <= (MULTIPLE - 1.0) * range(value).least();
                // A texel is rounded to 8 bits, which no shader can count on but at 0 and 1.
                let is_blurred = [(a, b), (b, a)].into_iter().any(|(texel, offset)| {
                    matches!(graph[texel].op, Op::Texel(_))
                        && graph.as_const(offset).is_some_and(|k| k > -1.0)
                });
                if is_meant && !is_slight && !is_blurred { cancelled } else { 0.0 }
            }
            (Op::Mix, &[a, b, _]) if 2.0 * range(a).size() > MULTIPLE * range(b).least() => range(a).size(),
            _ => 0.0,
        }
    }

    /// Whether `value` is a product, or a sum of some, that is seldom exact.
    fn is_rounded(&self, graph: &Graph, value: Value) -> bool {
        let value = graph.operand_of(Op::Neg, value).unwrap_or(value);
        match graph[value].op {
            Op::Mul => !graph.args(value).iter().any(|&arg| graph.as_const(arg).is_some_and(is_power_of_two)),
            Op::Dot | Op::Mix => true,
            Op::Add => self.marks[value].is_open,
            _ => false,
        }
    }
}

/// Whether a product with `number` is exact.
pub(crate) fn is_power_of_two(number: f32) -> bool {
    number.is_normal() && number.to_bits() << 9 == 0
}

/// Whether the constant `k` and `large` factors that [are large](Rule::is_large) may be multiplied in any order. A
/// shader scales two large numbers down before it multiplies them, or by a third, to avoid an overflow.
pub(crate) fn may_gather(k: f32, large: u8) -> bool {
    match large {
        0 | 1 => (1.0 / STEEP..=STEEP).contains(&k.abs()),
        2 => (1.0 / MODEST..=STEEP).contains(&k.abs()),
        _ => false,
    }
}

/// Whether `(x + first) + second` may be `x + (first + second)`: the new term must be exact in either stage, since `x`
/// may cancel all of it but its error.
pub(super) fn may_join_terms(first: f32, second: f32) -> bool {
    let sum = round_fp20(first + second);
    let is_exact = sum - first == second && sum - second == first;
    is_exact && first.abs().max(second.abs()) <= LARGEST_TERM
}

/// The values whose last bit can become a whole step. The table is empty if there are none.
fn stepped(graph: &Graph) -> Table<bool> {
    let operands = |value: Value| match graph[value].op {
        Op::Floor | Op::Fract | Op::Lt | Op::Le | Op::Eq | Op::Ne => graph.args(value),
        Op::Pick => &graph.args(value)[..1],
        _ => &[],
    };
    if graph.values().all(|value| operands(value).is_empty()) {
        return Table::new();
    }
    let feeding = |among: &Table<bool>| {
        let roots = graph.values().filter(|&value| among[value]).flat_map(operands);
        graph.reached_until(roots.copied(), |value| matches!(graph[value].op, Op::Sample { .. }))
    };
    let all = feeding(&graph.live());
    if !graph.outputs.iter().any(|output| matches!(output.sink, Sink::Position(_))) {
        return all;
    }
    // Two pipelines must agree on the position, so no other output has a say in its form.
    let cone = graph.position_cone();
    let own = feeding(&cone);
    graph.tabulate(|value, _| if cone[value] { own[value] } else { all[value] })
}

/// The values whose sign shows in the picture even where they overflow. A square forgets it, and a huge angle, fraction
/// or texture coordinate has no bits left in the source either. But a clamp or a test on the way there keeps the sign,
/// unless it corrects a remainder.
pub(super) fn signs_shown(graph: &Graph) -> Table<bool> {
    use Op::*;
    let forgets = |value: Value| match graph[value].op {
        Mul | Dot => graph.args(value).chunks_exact(2).all(|pair| pair[0] == pair[1]),
        op => matches!(op, Sample { .. } | Sin | Cos | Fract),
    };
    let mut shown = graph.reached_until(graph.outputs.iter().map(|output| output.value), forgets);
    let keeps_sign = |&value: &Value| {
        matches!(graph[value].op, Sat | Min | Max | Lt | Le | Exp2 | Log2 | Sqrt | Rsq) && !shown[value]
    };
    let keepers: Vec<Value> = graph.values().filter(keeps_sign).collect();
    if !keepers.is_empty() {
        let is_multiple =
            |value| graph[value].op == Mul && graph.args(value).iter().any(|&arg| graph[arg].op == Floor);
        let kept = graph.reached_until(keepers, |value| forgets(value) || is_multiple(value));
        shown.iter_mut().for_each(|(value, shown)| *shown |= kept[value]);
    }
    shown
}

fn gains(graph: &Graph, ranges: &Table<Range>) -> Table<[f32; 4]> {
    let is_color = |sink: Sink| matches!(sink, Sink::Color { .. });
    if !graph.outputs.iter().any(|output| is_color(output.sink)) {
        return graph.table([f32::INFINITY; 4]);
    }
    let mut gains = graph.table([0.0; 4]);
    for output in &graph.outputs {
        match output.sink {
            Sink::Color { channel, .. } => gains[output.value][usize::from(channel)] += 1.0,
            _ => gains[output.value] = [f32::INFINITY; 4],
        }
    }
    for value in graph.values().rev() {
        let (args, gain) = (graph.args(value), gains[value]);
        let range = |index: usize| ranges[args[index]];
        for (index, arg) in args.iter().enumerate() {
            let slope = match (graph[value].op, index) {
                (Op::Neg | Op::Abs | Op::Sat | Op::Add | Op::Min | Op::Max | Op::Sin | Op::Cos, _)
                | (Op::Select, 1..) => 1.0,
                (Op::Mul | Op::Dot, _) => range(index ^ 1).size(),
                (Op::Mix, 0) => Range::of(1.0).plus(range(2).negated()).size(),
                (Op::Mix, 1) => range(2).size(),
                (Op::Mix, _) => range(1).plus(range(0).negated()).size(),
                _ => f32::INFINITY,
            };
            let total = &mut gains[*arg];
            // Zero times infinity is NaN, which `max` drops.
            *total = std::array::from_fn(|channel| total[channel] + (gain[channel] * slope).max(0.0));
        }
    }
    gains
}
