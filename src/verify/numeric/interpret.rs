//! Runs a graph on [`Bound`]s.

use smallvec::SmallVec;

use super::bound::{Bound, Format};
use super::trial::Trial;
use crate::ir::{Graph, Op, Sink, Table, Value};

/// The most times that the loops of one vertex are followed.
const MAX_ITERATIONS: usize = 2000;

/// The outputs of one vertex or pixel.
#[derive(Clone, Debug)]
pub(super) struct Outputs {
    pub values: Vec<(Sink, Bound)>,
    /// Whether some value on the way was undefined, even if no output depends on it. The simulator then may call
    /// an output undefined that is not, as it does not know that a comparison always gives 0 or 1.
    pub saw_unknown: bool,
}

impl Outputs {
    fn new(graph: &Graph, saw_unknown: bool, value: impl Fn(Value) -> Bound) -> Outputs {
        Outputs {
            values: graph.outputs.iter().map(|output| (output.sink, value(output.value))).collect(),
            saw_unknown,
        }
    }

    pub fn get(&self, wanted: Sink) -> Bound {
        self.values.iter().find(|&&(sink, _)| sink == wanted).map_or(Bound::UNKNOWN, |&(_, bound)| bound)
    }
}

/// The outputs of one vertex, unless it is in doubt whether or when a loop ends.
pub(super) fn vertex(graph: &Graph, live: &Table<bool>, trial: &Trial, corner: usize) -> Option<Outputs> {
    let mut values = vec![Bound::exact(0.0); graph.len()];
    // Which loops are on a later iteration, so that their variables keep their values.
    let mut repeating = vec![false; graph.len()];
    let (mut position, mut iterations, mut saw_unknown) = (0, 0, false);
    while position < graph.len() {
        let value = graph.values_from(position)[0];
        let args = graph.args(value);
        match graph[value].op {
            _ if !live[value] => {}
            Op::Loop => repeating[position] = false,
            Op::Carried if repeating[args[0].index()] => {}
            Op::Carried | Op::After => values[position] = values[args[1].index()],
            Op::Repeat if values[args[1].index()].truth()? => {}
            Op::Repeat => {
                iterations = Some(iterations + 1).filter(|&count| count <= MAX_ITERATIONS)?;
                let pairs = args[2..].chunks_exact(2);
                let next: Vec<Bound> = pairs.clone().map(|pair| values[pair[1].index()]).collect();
                pairs.zip(next).for_each(|(pair, next)| values[pair[0].index()] = next);
                position = args[0].index();
                repeating[position] = true;
            }
            Op::Input { variable, index } => {
                values[position] = Bound::exact(trial.attribute(corner, variable, index).into());
            }
            op => values[position] = evaluate(Format::F32, op, args, trial, |arg| values[arg.index()]),
        }
        saw_unknown |= !values[position].is_known();
        position += 1;
    }
    Some(Outputs::new(graph, saw_unknown, |value| values[value.index()]))
}

/// The outputs of the pixels of a quad. Bit 0 of a lane is set on the right, and bit 1 in the row with the larger
/// `gl_FragCoord.y`. `input` gives a lane's varyings and built-ins.
pub(super) fn quad(
    graph: &Graph,
    live: &Table<bool>,
    trial: &Trial,
    input: impl Fn(Op, usize) -> Bound,
) -> [Outputs; 4] {
    let mut values = vec![[Bound::exact(0.0); 4]; graph.len()];
    for value in graph.values().filter(|&value| live[value]) {
        let (op, args) = (graph[value].op, graph.args(value));
        let change = |from: usize, to: usize| {
            let lanes = &values[args[0].index()];
            Format::FP20.add(lanes[to], lanes[from].negated())
        };
        // A derivative may be that of either row or column, or their mean, which is a sum of four.
        let either = |a: Bound, b: Bound| {
            let mean = Format::FP20.mul(Format::FP20.add(a, b), Bound::exact(0.5));
            a.or(b).or(mean)
        };
        values[value.index()] = std::array::from_fn(|lane| match op {
            Op::Ddx => either(change(0, 1), change(2, 3)),
            Op::Ddy => either(change(0, 2), change(1, 3)),
            Op::Input { .. } | Op::FragCoord(_) | Op::FrontFacing => input(op, lane),
            Op::Sample { .. } => Bound::exact(0.0),
            Op::Texel(channel) => texel(graph, args[0], channel, trial, |arg| values[arg.index()][lane]),
            _ => evaluate(Format::FP20, op, args, trial, |arg| values[arg.index()][lane]),
        });
    }
    let saw_unknown = values.as_flattened().iter().any(|bound| !bound.is_known());
    std::array::from_fn(|lane| Outputs::new(graph, saw_unknown, |value| values[value.index()][lane]))
}

fn evaluate(format: Format, op: Op, args: &[Value], trial: &Trial, read: impl Fn(Value) -> Bound) -> Bound {
    use crate::sim::Bindings;
    match op {
        Op::Uniform(scalar) => format.hold(Bound::exact(trial.uniform(scalar).into())),
        Op::Driver(value) => format.hold(Bound::exact(trial.driver(value).into())),
        _ => format.evaluate(op, &args.iter().map(|&arg| read(arg)).collect::<SmallVec<[Bound; 8]>>()),
    }
}

fn texel(graph: &Graph, fetch: Value, channel: u8, trial: &Trial, read: impl Fn(Value) -> Bound) -> Bound {
    let Op::Sample { sampler, bias, .. } = graph[fetch].op else { return Bound::UNKNOWN };
    let operands: SmallVec<[Bound; 4]> = graph.args(fetch).iter().map(|&arg| read(arg)).collect();
    trial.texel(sampler, channel, &operands[..operands.len() - usize::from(bias)])
}
