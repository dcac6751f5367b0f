//! Number formats: which values may be fx10, and which sums must stay as they are written.
//!
//! A value becomes fx10 only where that saves work, its range is proved to fit, and its rounding provably moves
//! no colour channel far. Together, the roundings chosen here add at most [`ERROR_BOUND`] to a channel, for all
//! inputs. None reaches a comparison, a texture coordinate or a discard.

use crate::ir::range::{Range, range_of};
use crate::ir::{Graph, Leaves, Op, Sink, Table, Value};
use crate::isa::number::{FX10_MAX, FX10_MIN, FX10_STEP};

/// The most that fx10 temporaries add to a colour channel.
const ERROR_BOUND: f32 = 1.0 / 256.0;

/// Whole numbers up to this size stay exact in fp20 in any order of a short sum or product.
const SMALL_INTEGER: f32 = 64.0;

/// Whether a value must be computed as written: by a decoration, or as integer arithmetic that another order
/// could take out of the exact range.
pub(crate) fn is_exact(graph: &Graph, value: Value, range: Range) -> bool {
    graph[value].precise || (range.whole && range.size() > SMALL_INTEGER)
}

/// The formats of one graph's values.
pub(crate) struct Facts {
    exact: Table<bool>,
    narrow: Table<bool>,
}

impl Facts {
    pub fn new(graph: &Graph, leaves: &Leaves) -> Facts {
        let live = graph.live();
        let wanted = complemented(graph, &live);
        let mut ranges: Table<Range> = Table::with_capacity(graph.len());
        let mut narrow = graph.table(false);
        let mut candidates = Vec::new();
        for value in graph.values() {
            let (node, mut range) = (&graph[value], range_of(graph, value, &ranges, |op| leaves.range(op)));
            let is_varying = matches!(node.op, Op::Varying { .. });
            let is_fx10_already = matches!(node.op, Op::Const(_) | Op::Texel(_) | Op::Destination(_));
            if leaves.is_lowp(node.op) {
                narrow[value] = !(leaves.options.whole_uniforms && matches!(node.op, Op::Uniform(_)));
            } else if (wanted[value] || (is_varying && live[value]))
                && !is_fx10_already
                && !node.precise
                && range.is_within(FX10_MIN, FX10_MAX)
            {
                // Later ranges must hold for the rounded value too.
                range.low = (range.low / FX10_STEP).floor() * FX10_STEP;
                range.high = (range.high / FX10_STEP).ceil() * FX10_STEP;
                candidates.push(value);
            }
            ranges.insert(value, range);
        }
        if !candidates.is_empty() {
            candidates.sort_by_key(|&value| !wanted[value]);
            spend_error(graph, &ranges, &candidates, &mut narrow);
        }
        Facts { exact: graph.tabulate(|value, _| is_exact(graph, value, ranges[value])), narrow }
    }

    pub fn is_exact(&self, value: Value) -> bool {
        self.exact[value]
    }

    /// Whether to keep a value as fx10.
    pub fn is_narrow(&self, value: Value) -> bool {
        self.narrow[value]
    }
}

/// The values `x` whose `1 - x` is needed, which only an fx10 gets for free.
fn complemented(graph: &Graph, live: &Table<bool>) -> Table<bool> {
    let mut wanted = graph.table(false);
    for value in graph.values().filter(|&value| live[value]) {
        let x = match (graph[value].op, graph.args(value)) {
            (Op::Mix, &[_, _, t]) => Some(t),
            _ => graph.subtracted_from_one(value),
        };
        x.into_iter().for_each(|x| wanted[x] = true);
    }
    wanted
}

/// Makes candidates fx10, in order, while no channel's error passes the bound.
fn spend_error(graph: &Graph, ranges: &Table<Range>, candidates: &[Value], narrow: &mut Table<bool>) {
    let gains = gains(graph, ranges);
    let mut spent = [0.0; 4];
    for &value in candidates {
        let error = match graph[value].op {
            // Once at the vertices, and again when it is interpolated.
            Op::Varying { flat: false, .. } => FX10_STEP,
            _ => FX10_STEP / 2.0,
        };
        let total: [f32; 4] = std::array::from_fn(|channel| spent[channel] + gains[value][channel] * error);
        if ranges[value].whole {
            narrow[value] = true;
        } else if total.iter().all(|&error| error <= ERROR_BOUND) {
            (narrow[value], spent) = (true, total);
        }
    }
}

/// For each value, the most that each colour channel can change by a unit change of it.
fn gains(graph: &Graph, ranges: &Table<Range>) -> Table<[f32; 4]> {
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
                (Op::Mix, 0) => Range::new(1.0, 1.0).plus(range(2).negated()).size(),
                (Op::Mix, 1) => range(2).size(),
                (Op::Mix, _) => range(1).plus(range(0).negated()).size(),
                _ => f32::INFINITY,
            };
            for (total, gain) in
                gains[*arg].iter_mut().zip(gain).filter(|&(_, gain)| gain > 0.0 && slope > 0.0)
            {
                *total += gain * slope;
            }
        }
    }
    gains
}
