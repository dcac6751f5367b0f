//! The arithmetic with which the IR's interpreter runs a graph on [`Bound`]s.
//!
//! Each value has two. What is `precise`, and what feeds a step, must be computed as written; a step is a `floor`,
//! a `fract`, a comparison or an index. Anything else may take the orders that the rule allows.

use smallvec::SmallVec;

use super::bound::{Bound, Format};
use super::trial::Trial;
use crate::ir::interpret::{self, Arithmetic};
use crate::ir::{Graph, Op, Sink, Table, Value};
use crate::sim::Bindings;

/// The outputs of one vertex or pixel.
#[derive(Clone, Debug)]
pub(super) struct Outputs(pub Vec<(Sink, Bound)>);

impl Outputs {
    pub fn get(&self, wanted: Sink) -> Bound {
        self.0.iter().find(|&&(sink, _)| sink == wanted).map_or(Bound::UNKNOWN, |&(_, bound)| bound)
    }
}

/// A graph, ready to be run.
pub(super) struct Source<'a> {
    graph: &'a Graph,
    live: Table<bool>,
    /// What the position needs is rewritten for its sake alone, whatever steps it feeds elsewhere.
    position: Table<bool>,
}

#[derive(Clone, Copy, Default)]
struct Bounds {
    free: Bound,
    written: Bound,
}

impl From<Bound> for Bounds {
    fn from(bound: Bound) -> Bounds {
        Bounds { free: bound, written: bound.sealed() }
    }
}

struct Run<'a> {
    source: &'a Source<'a>,
    format: Format,
    trial: &'a Trial<'a>,
    input: &'a dyn Fn(Op, usize) -> Bound,
}

impl Arithmetic for Run<'_> {
    type Number = Bounds;

    const MOST_REPEATS: usize = 2000;

    fn operation(&self, value: Value, op: Op, args: &[Bounds], lane: usize) -> Bounds {
        let (graph, format) = (self.source.graph, self.format);
        let each = |of: fn(&Bounds) -> Bound| args.iter().map(of).collect::<SmallVec<[Bound; 8]>>();
        let written = match (op, args) {
            (Op::Uniform(scalar), _) => format.hold(Bound::exact(self.trial.uniform(scalar).into())),
            (Op::Driver(value), _) => format.hold(Bound::exact(self.trial.driver(value).into())),
            (Op::Const(_), _) => format.evaluate(op, &[]),
            (_, []) => return (self.input)(op, lane).into(),
            (Op::Add, [a, b]) => format.add_alone(a.written, b.written),
            _ => format.evaluate(op, &each(|arg| arg.written)).sealed(),
        };
        let is_step = matches!(op, Op::Floor | Op::Fract | Op::Lt | Op::Le | Op::Eq | Op::Ne);
        if is_step || args.is_empty() || graph[value].precise {
            return written.into();
        }
        let (operands, mut free) = (graph.args(value), each(|arg| arg.free));
        // A weight that was computed or interpolated counts as rounded, though these inputs may leave it exact.
        let weight = if op == Op::Mix { Some(operands[2]) } else { graph.subtracted_from_one(value) };
        if weight.is_some_and(|weight| !matches!(graph[weight].op, Op::Const(_) | Op::Uniform(_))) {
            let index = if op == Op::Mix { 2 } else { usize::from(graph.as_const(operands[0]).is_some()) };
            free[index] = format.blurred(free[index]);
        }
        let is_subtracted =
            |arg: Value| graph[arg].op == Op::Neg || graph.as_const(arg).is_some_and(|number| number < 0.0);
        let is_given = |arg: Value| graph.args(arg).is_empty();
        let free = match (op, operands) {
            (Op::Add, &[a, b]) if is_subtracted(a) != is_subtracted(b) || is_given(a) && is_given(b) => {
                format.difference(free[0], free[1])
            }
            (Op::Pick, _) => {
                free[0] = args[0].written;
                format.evaluate(op, &free)
            }
            _ => format.evaluate(op, &free),
        };
        if self.source.position[value] { free.into() } else { Bounds { free, written } }
    }

    fn texel(&self, fetch: Op, lanes: &[&[Bounds]], lane: usize, channel: Op) -> Bounds {
        let (Op::Sample { sampler, level, .. }, Op::Texel(channel) | Op::FloatTexel(channel)) =
            (fetch, channel)
        else {
            return Bound::UNKNOWN.into();
        };
        let args: SmallVec<[Bound; 4]> = lanes[lane].iter().map(|arg| arg.free).collect();
        if !args.iter().all(|arg| arg.is_known()) {
            return Bound::UNKNOWN.into();
        }
        let texel = self.trial.texel(sampler, channel, &args, level);
        Bounds { free: self.format.blurred(texel), written: texel }
    }

    /// It may be that of either row or column, or their mean, which is a sum of four.
    fn derivative(&self, lines: [[Bounds; 2]; 2]) -> Bounds {
        let [a, b] = lines.map(|[from, to]| self.format.add(to.free, from.free.negated()));
        a.or(b).or(self.format.mul(self.format.add(a, b), Bound::exact(0.5))).into()
    }

    fn truth(number: Bounds) -> Option<bool> {
        number.written.truth()
    }
}

impl<'a> Source<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Source { graph, live: graph.live(), position: graph.position_cone() }
    }

    fn outputs<const LANES: usize>(&self, run: &Run, lanes: [usize; LANES]) -> Option<[Outputs; LANES]> {
        let values = interpret::run(self.graph, &self.live, run, lanes).ok()?;
        let outputs = || self.graph.outputs.iter();
        Some(std::array::from_fn(|lane| {
            Outputs(outputs().map(|output| (output.sink, values[output.value][lane].free)).collect())
        }))
    }

    /// The outputs of one vertex, unless it is in doubt whether or when a loop ends.
    pub fn vertex(&self, trial: &Trial, corner: usize) -> Option<Outputs> {
        let input = &|op, corner| match op {
            Op::Input { variable, index } => Bound::exact(trial.attribute(corner, variable, index).into()),
            _ => Bound::UNKNOWN,
        };
        self.outputs(&Run { source: self, format: Format::F32, trial, input }, [corner]).map(|[only]| only)
    }

    /// The outputs of the pixels of a quad. `input` gives a lane's varyings and built-ins.
    pub fn quad(&self, trial: &Trial, input: &dyn Fn(Op, usize) -> Bound) -> Option<[Outputs; 4]> {
        self.outputs(&Run { source: self, format: Format::FP20, trial, input }, [0, 1, 2, 3])
    }
}
