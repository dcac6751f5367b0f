//! Runs a graph in f32: the meaning of the IR, which every pass must keep.

use smallvec::SmallVec;

use super::{Graph, Op, Value};
use crate::model::interface::TextureKind;

/// The most times that all the loops of one run may repeat together.
const MAX_ITERATIONS: usize = 1 << 20;

/// What a run reads from outside. A lane is a vertex, or a pixel of a quad: bit 0 is set on the right, bit 1 in
/// the row with the larger `gl_FragCoord.y`.
pub(crate) trait Environment {
    /// The value of an operation without operands, such as a uniform or an input, or of an `Opaque`.
    fn leaf(&self, op: Op, lane: usize) -> f32;

    /// The texel at `coordinates`, which are without the bias.
    fn sample(&self, sampler: u32, kind: TextureKind, coordinates: &[f32]) -> [f32; 4];
}

/// A loop did not end within [`MAX_ITERATIONS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Endless;

/// Every value of one vertex, by [`Value::index`].
pub(crate) fn run_vertex(
    graph: &Graph,
    environment: &impl Environment,
    lane: usize,
) -> Result<Vec<f32>, Endless> {
    let mut values = vec![0.0; graph.len()];
    // Which loops are on a later iteration, so that their variables keep their values.
    let mut repeating = vec![false; graph.len()];
    let (mut position, mut iterations) = (0, 0);
    while position < graph.len() {
        let value = graph.values_from(position)[0];
        let args = graph.args(value);
        match graph[value].op {
            Op::Loop => repeating[position] = false,
            Op::Carried if repeating[args[0].index()] => {}
            Op::Carried | Op::After => values[position] = values[args[1].index()],
            Op::Repeat if values[args[1].index()] == 0.0 => {
                iterations += 1;
                if iterations > MAX_ITERATIONS {
                    return Err(Endless);
                }
                let pairs = args[2..].chunks_exact(2);
                let next: Vec<f32> = pairs.clone().map(|pair| values[pair[1].index()]).collect();
                pairs.zip(next).for_each(|(pair, next)| values[pair[0].index()] = next);
                position = args[0].index();
                repeating[position] = true;
            }
            Op::Repeat | Op::Ddx | Op::Ddy => {}
            _ => values[position] = evaluate(graph, value, environment, lane, |arg| values[arg.index()]),
        }
        position += 1;
    }
    Ok(values)
}

/// Every value of the four pixels of a quad, by [`Value::index`]. A fragment graph has no loops.
pub(crate) fn run_quad(graph: &Graph, environment: &impl Environment) -> Vec<[f32; 4]> {
    let mut values: Vec<[f32; 4]> = Vec::with_capacity(graph.len());
    for value in graph.values() {
        let operand = || values[graph.args(value)[0].index()];
        values.push(match graph[value].op {
            Op::Ddx => [(operand()[1] - operand()[0] + operand()[3] - operand()[2]) / 2.0; 4],
            Op::Ddy => [(operand()[2] - operand()[0] + operand()[3] - operand()[1]) / 2.0; 4],
            _ => std::array::from_fn(|lane| {
                evaluate(graph, value, environment, lane, |arg| values[arg.index()][lane])
            }),
        });
    }
    values
}

fn evaluate(
    graph: &Graph,
    value: Value,
    environment: &impl Environment,
    lane: usize,
    read: impl Fn(Value) -> f32,
) -> f32 {
    let operands =
        |value: Value| graph.args(value).iter().map(|&arg| read(arg)).collect::<SmallVec<[f32; 8]>>();
    match graph[value].op {
        Op::Sample { .. } => 0.0,
        Op::Texel(channel) => {
            let fetch = graph.args(value)[0];
            let Op::Sample { sampler, kind, bias } = graph[fetch].op else { return 0.0 };
            let all = operands(fetch);
            environment.sample(sampler, kind, &all[..all.len() - usize::from(bias)])[usize::from(channel)]
        }
        op => op.evaluate(&operands(value)).unwrap_or_else(|| environment.leaf(op, lane)),
    }
}
