//! The arithmetic with which the IR's interpreter runs a graph on [`Bound`]s.

use super::bound::{Bound, Format};
use super::trial::Trial;
use crate::ir::interpret::{self, Arithmetic};
use crate::ir::{Graph, Op, Sink, Table, Value};
use crate::sim::Bindings;

/// The outputs of one vertex or pixel.
#[derive(Clone, Debug)]
pub(super) struct Outputs {
    pub values: Vec<(Sink, Bound)>,
    /// Whether some value on the way was undefined, even if no output depends on it. The simulator then may call
    /// an output undefined that is not, as it does not know that a comparison always gives 0 or 1.
    pub saw_unknown: bool,
}

impl Outputs {
    pub fn get(&self, wanted: Sink) -> Bound {
        self.values.iter().find(|&&(sink, _)| sink == wanted).map_or(Bound::UNKNOWN, |&(_, bound)| bound)
    }
}

struct Bounded<'a> {
    format: Format,
    trial: &'a Trial<'a>,
    input: &'a dyn Fn(Op, usize) -> Bound,
}

impl Arithmetic for Bounded<'_> {
    type Number = Bound;

    const MOST_REPEATS: usize = 2000;

    fn operation(&self, _: Value, op: Op, args: &[Bound], lane: usize) -> Bound {
        match op {
            Op::Uniform(scalar) => self.format.hold(Bound::exact(self.trial.uniform(scalar).into())),
            Op::Driver(value) => self.format.hold(Bound::exact(self.trial.driver(value).into())),
            Op::Input { .. } | Op::FragCoord(_) | Op::FrontFacing => (self.input)(op, lane),
            _ => self.format.evaluate(op, args),
        }
    }

    fn texel(&self, fetch: Op, args: &[Bound], channel: Op) -> Bound {
        let (Op::Sample { sampler, kind, .. }, Op::Texel(channel)) = (fetch, channel) else {
            return Bound::UNKNOWN;
        };
        self.trial.texel(sampler, channel, &args[..kind.coordinates()])
    }

    /// It may be that of either row or column, or their mean, which is a sum of four.
    fn derivative(&self, lines: [[Bound; 2]; 2]) -> Bound {
        let [a, b] = lines.map(|[from, to]| self.format.add(to, from.negated()));
        a.or(b).or(self.format.mul(self.format.add(a, b), Bound::exact(0.5)))
    }

    fn truth(number: Bound) -> Option<bool> {
        number.truth()
    }
}

fn outputs<const LANES: usize>(
    graph: &Graph,
    live: &Table<bool>,
    arithmetic: &Bounded,
    lanes: [usize; LANES],
) -> Option<[Outputs; LANES]> {
    let values = interpret::run(graph, live, arithmetic, lanes).ok()?;
    let saw_unknown = values.values().flatten().any(|bound| !bound.is_known());
    Some(std::array::from_fn(|lane| Outputs {
        values: graph.outputs.iter().map(|output| (output.sink, values[output.value][lane])).collect(),
        saw_unknown,
    }))
}

/// The outputs of one vertex, unless it is in doubt whether or when a loop ends.
pub(super) fn vertex(graph: &Graph, live: &Table<bool>, trial: &Trial, corner: usize) -> Option<Outputs> {
    let input = &|op, corner| match op {
        Op::Input { variable, index } => Bound::exact(trial.attribute(corner, variable, index).into()),
        _ => Bound::UNKNOWN,
    };
    outputs(graph, live, &Bounded { format: Format::F32, trial, input }, [corner]).map(|[only]| only)
}

/// The outputs of the pixels of a quad. `input` gives a lane's varyings and built-ins.
pub(super) fn quad(
    graph: &Graph,
    live: &Table<bool>,
    trial: &Trial,
    input: impl Fn(Op, usize) -> Bound,
) -> Option<[Outputs; 4]> {
    outputs(graph, live, &Bounded { format: Format::FP20, trial, input: &input }, [0, 1, 2, 3])
}
