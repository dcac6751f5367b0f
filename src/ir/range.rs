//! Interval analysis: bounds that hold for all inputs, and which values are whole numbers.

use super::{Graph, Op, Table, Value};

/// What is known of a value whatever the inputs are. The bounds may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: f32,
    pub high: f32,
    pub whole: bool,
}

impl Range {
    pub const ANY: Range = Range::new(f32::NEG_INFINITY, f32::INFINITY);
    pub const UNIT: Range = Range::new(0.0, 1.0);
    pub const BOOLEAN: Range = Range { whole: true, ..Range::UNIT };
    pub const INTEGER: Range = Range { whole: true, ..Range::ANY };

    pub const fn new(low: f32, high: f32) -> Range {
        Range { low, high, whole: false }
    }

    pub fn is_within(self, low: f32, high: f32) -> bool {
        self.low >= low && self.high <= high
    }

    /// The largest magnitude.
    pub fn size(self) -> f32 {
        self.high.max(-self.low)
    }

    pub fn negated(self) -> Range {
        Range { low: -self.high, high: -self.low, ..self }
    }

    pub fn plus(self, other: Range) -> Range {
        Range { low: self.low + other.low, high: self.high + other.high, whole: self.whole && other.whole }
            .checked()
    }

    fn times(self, other: Range) -> Range {
        let product = |a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b] = [self.low, self.high].map(|x| [product(x, other.low), product(x, other.high)]);
        Range {
            low: a[0].min(a[1]).min(b[0].min(b[1])),
            high: a[0].max(a[1]).max(b[0].max(b[1])),
            whole: self.whole && other.whole,
        }
    }

    fn absolute(self) -> Range {
        Range { low: self.low.max(-self.high).max(0.0), high: self.size(), ..self }
    }

    fn union(self, other: Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            whole: self.whole && other.whole,
        }
    }

    /// The image under an approximate function that grows with its operand.
    fn through(self, op: Op) -> Range {
        const ROOM: f32 = 1.0 / 1024.0;
        let [low, high] = [self.low, self.high].map(|bound| op.evaluate(&[bound]).unwrap_or(f32::NAN));
        Range::new(low.min(high) - low.min(high).abs() * ROOM, low.max(high) + low.max(high).abs() * ROOM)
            .checked()
    }

    /// Infinities of opposite signs meet as NaN, and then nothing is known.
    fn checked(self) -> Range {
        let or = |bound: f32, unknown: f32| if bound.is_nan() { unknown } else { bound };
        Range { low: or(self.low, f32::NEG_INFINITY), high: or(self.high, f32::INFINITY), ..self }
    }
}

/// The range of `value`, given those of all earlier values. `leaf` knows uniforms and inputs.
pub(crate) fn range_of(
    graph: &Graph,
    value: Value,
    earlier: &Table<Range>,
    leaf: impl FnOnce(Op) -> Range,
) -> Range {
    let (node, args) = (&graph[value], graph.args(value));
    let arg = |index: usize| earlier[args[index]];
    let product = |a: usize| {
        if args[a] == args[a + 1] {
            arg(a).absolute().times(arg(a).absolute())
        } else {
            arg(a).times(arg(a + 1))
        }
    };
    match node.op {
        Op::Const(bits) => {
            let number = f32::from_bits(bits);
            Range { low: number, high: number, whole: number == number.trunc() }
        }
        _ if node.boolean => Range::BOOLEAN,
        Op::Uniform(_) | Op::Driver(_) | Op::Input { .. } | Op::Varying { .. } => leaf(node.op),
        Op::Texel(_) | Op::Destination(_) | Op::Fract | Op::FragCoord(2) => Range::UNIT,
        Op::FragCoord(0 | 1) => Range::new(0.0, f32::INFINITY),
        Op::Sin | Op::Cos => Range::new(-1.0, 1.0),
        Op::Neg => arg(0).negated(),
        Op::Abs => arg(0).absolute(),
        Op::Sat => Range { low: arg(0).low.clamp(0.0, 1.0), high: arg(0).high.clamp(0.0, 1.0), ..arg(0) },
        Op::Floor => Range { low: arg(0).low.floor(), high: arg(0).high.floor(), whole: true },
        Op::Exp2 => arg(0).through(Op::Exp2),
        Op::Sqrt => arg(0).absolute().through(Op::Sqrt),
        Op::Rsq => arg(0).absolute().through(Op::Rsq),
        Op::Rcp if arg(0).low > 0.0 || arg(0).high < 0.0 => arg(0).through(Op::Rcp),
        Op::Add => arg(0).plus(arg(1)),
        Op::Mul => product(0),
        Op::Dot => (2..args.len()).step_by(2).fold(product(0), |sum, pair| sum.plus(product(pair))),
        Op::Min => Range { high: arg(0).high.min(arg(1).high), ..arg(0).union(arg(1)) },
        Op::Max => Range { low: arg(0).low.max(arg(1).low), ..arg(0).union(arg(1)) },
        Op::Mix if arg(2).is_within(0.0, 1.0) => Range { whole: false, ..arg(0).union(arg(1)) },
        Op::Select | Op::Pick => (2..args.len()).fold(arg(1), |all, index| all.union(arg(index))),
        _ => Range::ANY,
    }
}

/// The range of every value.
pub(crate) fn ranges(graph: &Graph, leaf: impl Fn(Op) -> Range) -> Table<Range> {
    graph.tabulate(|value, ranges| range_of(graph, value, ranges, &leaf))
}
