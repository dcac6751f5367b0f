//! Runs a graph: the meaning of the IR, which every pass must keep.
//!
//! [`run`] knows loops, quads and fetches, and leaves the numbers to an [`Arithmetic`]. Every [`Environment`] is
//! one, in f32. A lane is a vertex, or a pixel of a quad: bit 0 is set on the right, and bit 1 in the row with the
//! larger `gl_FragCoord.y`.

use std::array::from_fn;

use smallvec::SmallVec;

use super::{Graph, Op, Table, Value};
use crate::model::interface::TextureKind;

/// What a run computes with.
pub(crate) trait Arithmetic {
    type Number: Copy + Default;

    /// The most times that all the loops of one run may repeat together.
    const MOST_REPEATS: usize;

    /// `value`, which is `op` on `args`: a leaf, or an operation that depends on nothing but its operands.
    fn operation(&self, value: Value, op: Op, args: &[Self::Number], lane: usize) -> Self::Number;

    /// The `channel` of a `fetch` in one `lane`, given its operands in all `lanes`.
    fn texel(&self, fetch: Op, lanes: &[&[Self::Number]], lane: usize, channel: Op) -> Self::Number;

    /// The change across a quad, given the start and the end of its two rows or columns.
    fn derivative(&self, lines: [[Self::Number; 2]; 2]) -> Self::Number;

    /// The value of a boolean, if it is certain.
    fn truth(number: Self::Number) -> Option<bool>;

    /// What the users of `value` get, once it has been computed as `number`.
    fn settled(&self, _value: Value, _lane: usize, number: Self::Number) -> Self::Number {
        number
    }
}

/// A loop repeats too often, or it is in doubt whether it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Endless;

/// The `wanted` values in each of `lanes`, which must be a quad if one is a derivative.
///
/// A lane that has left a loop keeps its variables while the others go on.
pub(crate) fn run<A: Arithmetic, const LANES: usize>(
    graph: &Graph,
    wanted: &Table<bool>,
    arithmetic: &A,
    lanes: [usize; LANES],
) -> Result<Table<[A::Number; LANES]>, Endless> {
    let mut values = graph.table([A::Number::default(); LANES]);
    // Which loops are on a later trip, so that their variables keep their values.
    let mut repeating = graph.table(false);
    let (mut rest, mut repeats) = (graph.values_from(0), 0);
    while let Some(&value) = rest.split_off_first() {
        let (op, args) = (graph[value].op, graph.args(value));
        let read = |args: &[Value], lane: usize| -> SmallVec<[A::Number; 8]> {
            args.iter().map(|&arg| values[arg][lane]).collect()
        };
        match op {
            _ if !wanted[value] => continue,
            Op::Loop => repeating[value] = false,
            Op::Carried if repeating[args[0]] => {}
            Op::Carried | Op::After => values[value] = values[args[1]],
            Op::Repeat => {
                let mut goes_on = false;
                for lane in 0..LANES {
                    if !A::truth(values[args[1]][lane]).ok_or(Endless)? {
                        let next: SmallVec<[A::Number; 8]> =
                            args[2..].chunks_exact(2).map(|pair| values[pair[1]][lane]).collect();
                        args[2..]
                            .chunks_exact(2)
                            .zip(next)
                            .for_each(|(pair, next)| values[pair[0]][lane] = next);
                        goes_on = true;
                    }
                }
                if goes_on {
                    repeats = Some(repeats + 1).filter(|&count| count <= A::MOST_REPEATS).ok_or(Endless)?;
                    repeating[args[0]] = true;
                    rest = graph.values_from(args[0].index() + 1);
                }
            }
            Op::Sample { .. } => {}
            Op::Texel(_) | Op::FloatTexel(_) => {
                let (fetch, operands) = (graph[args[0]].op, graph.args(args[0]));
                let operands: [_; LANES] = from_fn(|lane| read(operands, lane));
                let operands = operands.each_ref().map(|lane| &lane[..]);
                values[value] = from_fn(|lane| arithmetic.texel(fetch, &operands, lane, op));
            }
            Op::Ddx | Op::Ddy => {
                let lines = if op == Op::Ddx { [[0, 1], [2, 3]] } else { [[0, 2], [1, 3]] };
                let lines = lines.map(|line| line.map(|lane| values[args[0]][lane % LANES]));
                values[value] = [arithmetic.derivative(lines); LANES];
            }
            _ => values[value] = from_fn(|i| arithmetic.operation(value, op, &read(args, i), lanes[i])),
        }
        values[value] = from_fn(|i| arithmetic.settled(value, lanes[i], values[value][i]));
    }
    Ok(values)
}

/// What a run in f32 reads from outside.
#[cfg_attr(not(test), allow(dead_code))]
pub(crate) trait Environment {
    /// The value of an operation without operands, such as a uniform or an input, or of an `Opaque`.
    fn leaf(&self, op: Op, lane: usize) -> f32;

    /// The texel at `coordinates`, which are without any bias or level.
    fn sample(&self, sampler: u32, kind: TextureKind, coordinates: &[f32]) -> [f32; 4];
}

impl<E: Environment> Arithmetic for E {
    type Number = f32;

    const MOST_REPEATS: usize = 1 << 20;

    fn operation(&self, _: Value, op: Op, args: &[f32], lane: usize) -> f32 {
        op.evaluate(args).unwrap_or_else(|| self.leaf(op, lane))
    }

    fn texel(&self, fetch: Op, lanes: &[&[f32]], lane: usize, channel: Op) -> f32 {
        let (Op::Sample { sampler, kind, .. }, Op::Texel(channel) | Op::FloatTexel(channel)) =
            (fetch, channel)
        else {
            return 0.0;
        };
        self.sample(sampler, kind, &lanes[lane][..kind.coordinates()])[usize::from(channel)]
    }

    fn derivative(&self, [[a, b], [c, d]]: [[f32; 2]; 2]) -> f32 {
        (b - a + d - c) / 2.0
    }

    fn truth(number: f32) -> Option<bool> {
        Some(number != 0.0)
    }
}

/// Every value of one vertex.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn run_vertex(
    graph: &Graph,
    environment: &impl Environment,
    lane: usize,
) -> Result<Table<f32>, Endless> {
    let values = run(graph, &graph.table(true), environment, [lane])?;
    Ok(graph.tabulate(|value, _| values[value][0]))
}

/// Every value of the four pixels of a quad, whose loops must end.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn run_quad(graph: &Graph, environment: &impl Environment) -> Table<[f32; 4]> {
    run(graph, &graph.table(true), environment, [0, 1, 2, 3]).expect("the loops end")
}
