//! Number formats: which values may be fx10.
//!
//! A value becomes fx10 only where that saves work, its range is proved to fit, and its rounding provably moves
//! no colour channel far. Together, the roundings chosen here add at most the [rule](super::rule)'s bound to a channel, for all
//! inputs. None reaches a comparison, a texture coordinate or a discard.

use super::rule::Rule;
use crate::ir::range::{Range, range_of};
use crate::ir::{Graph, Leaves, Op, Table, Value};
use crate::isa::number::{FX10_MAX, FX10_MIN, FX10_STEP};

/// The formats of one graph's values, and what the rule allows once they are rounded to those.
pub(crate) struct Facts {
    pub rule: Rule,
    narrow: Table<bool>,
    /// The TRAM column of each component of the graph's only varying, if its loader has fixed that.
    pub fixed_columns: Option<[u8; 4]>,
}

impl Facts {
    pub fn new(graph: &Graph, leaves: &Leaves) -> Facts {
        let live = graph.live();
        let wanted = complemented(graph, &live);
        let mut ranges: Table<Range> = Table::with_capacity(graph.len());
        let mut narrow = graph.table(false);
        let mut candidates = Vec::new();
        let fixed_columns = fixed_columns(graph, &live, leaves);
        for value in graph.values() {
            let (node, mut range) = (&graph[value], range_of(graph, value, &ranges, |op| leaves.range(op)));
            let is_varying = matches!(node.op, Op::Varying { .. });
            let is_fx10_already = matches!(node.op, Op::Const(_) | Op::Texel(_) | Op::Destination(_));
            if is_varying && fixed_columns.is_some() {
                // The fixed link program delivers fp20.
            } else if leaves.is_lowp(node.op) {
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
        let rule = Rule::with_ranges(graph, ranges);
        // Where the bound allows only some, `lowp` in the source says which.
        let is_hinted = |value: Value| matches!(graph[value].op, Op::Varying { place, .. } if leaves.varying(place).is_some_and(|it| it.hinted));
        candidates.sort_by_key(|&value| (!wanted[value], !is_hinted(value)));
        let mut spent = [0.0; 4];
        for value in candidates {
            let error = match graph[value].op {
                // Once at the vertices, and again when it is interpolated.
                Op::Varying { flat: false, .. } => FX10_STEP,
                _ => FX10_STEP / 2.0,
            };
            narrow[value] = rule.ranges[value].whole || rule.spend(&mut spent, value, error);
        }
        Facts { rule, narrow, fixed_columns }
    }

    /// Whether to keep a value as fx10.
    pub fn is_narrow(&self, value: Value) -> bool {
        self.narrow[value]
    }
}

/// Where libgrate's link programs put a shader's only varying: `fecd` for a `vec4`, and `fe` for a `vec2`.
fn fixed_columns(graph: &Graph, live: &Table<bool>, leaves: &Leaves) -> Option<[u8; 4]> {
    let values = graph.values().filter(|&value| leaves.options.fixed_varying && live[value]);
    let mut places = values.filter_map(|value| match graph[value].op {
        Op::Varying { place, .. } => Some(place),
        _ => None,
    });
    let first = places.next().filter(|first| places.all(|place| place.location == first.location))?;
    let inputs = &leaves.interfaces.fragment.inputs;
    let input = inputs.iter().find(|input| input.index_at(first.location, first.component).is_some())?;
    Some(if input.component + input.shape.components > 2 { [1, 0, 2, 3] } else { [2, 3, 0, 1] })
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
