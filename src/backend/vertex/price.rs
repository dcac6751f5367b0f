//! What it costs to move work to the vertex stage.
//!
//! The compiler does not know how many pixels a draw has for each vertex. So a move must save clocks in proportion to
//! what it adds to the vertex program, or else a whole clock for each instruction, which pays wherever there are more
//! pixels than vertices.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::operand::LANES;
use crate::ir::{Graph, Op, Output, Sink, Table};

/// So many instructions are never charged for. A program of two or three is for rectangles, which have few vertices.
const FREE_INSTRUCTIONS: usize = 6;
/// One per cent more vertex instructions weighs as much as this many per cent more clocks.
const WEIGHT: f32 = 0.25;
/// A constant is loaded once for a draw, not for each vertex, so it takes this many to weigh as one instruction.
const CONSTANTS_PER_INSTRUCTION: usize = 4;

/// What a vertex program takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub instructions: usize,
    pub constants: usize,
}

/// What a fragment program is charged for the work that it has moved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Handicap {
    factor: f32,
    most: f32,
}

impl Handicap {
    pub const NONE: Handicap = Handicap { factor: 1.0, most: 0.0 };

    /// For a vertex program that grows from `before` to `after`.
    pub fn new(before: Size, after: Size) -> Handicap {
        let constants = after.constants.saturating_sub(before.constants) / CONSTANTS_PER_INSTRUCTION;
        let (before, after) = (before.instructions + FREE_INSTRUCTIONS, after.instructions + constants);
        if after <= before {
            return Handicap::NONE;
        }
        let factor = libm::powf(after as f32 / before as f32, WEIGHT);
        Handicap { factor, most: (after - before) as f32 }
    }

    /// The clocks at which a program with this handicap is as good as one of `clocks` with the `other`.
    pub fn even_with(self, clocks: u32, other: Handicap) -> f32 {
        let charged = (clocks as f32 * other.factor).min(clocks as f32 + other.most);
        (charged / self.factor).max(charged - self.most)
    }
}

/// The most instructions of a program for which `estimate` was good enough.
pub(crate) fn most_expected(estimate: Size) -> usize {
    estimate.instructions + estimate.instructions / 2 + 2
}

/// About how much a graph takes, at a small part of the cost of finding out.
///
/// Values whose expressions differ only in components and literals are taken to share instructions by fours.
pub(crate) fn estimate(graph: &Graph) -> Size {
    let live = graph.live();
    // For each family, its values, the instructions for four of them, and whether each could be a dot.
    let mut families: FxHashMap<u64, (usize, usize, bool)> = FxHashMap::default();
    let (mut functions, mut scalars) = (0, 0usize);
    let hashes = graph.tabulate(|value, hashes: &Table<u64>| {
        let (op, args) = (graph[value].op, graph.args(value));
        let mut hasher = FxHasher::default();
        match op {
            _ if !live[value] => return 0,
            Op::Neg | Op::Abs | Op::Sat | Op::Not => return hashes[args[0]],
            Op::Input { variable, .. } => variable.hash(&mut hasher),
            Op::Uniform(scalar) => (scalar.stage, scalar.uniform).hash(&mut hasher),
            _ => args.iter().for_each(|&arg| hasher.write_u64(hashes[arg])),
        }
        std::mem::discriminant(&op).hash(&mut hasher);
        scalars += usize::from(matches!(op, Op::Uniform(_) | Op::Const(_) | Op::Driver(_)));
        let steps = match op {
            _ if args.is_empty() => 0,
            Op::Add if args.iter().any(|&arg| graph[arg].op == Op::Mul) => 0,
            Op::Rcp | Op::Rsq | Op::Sqrt | Op::Log2 | Op::Exp2 | Op::Sin | Op::Cos => {
                functions += 1 + usize::from(op == Op::Sqrt);
                0
            }
            Op::Dot => args.len() / 2,
            Op::Mix | Op::Select | Op::Repeat => 2,
            _ => 1,
        };
        if steps > 0 {
            families.entry(hasher.finish()).or_insert((0, steps, op == Op::Dot)).0 += 1;
        }
        hasher.finish()
    });
    let cost = |&(count, steps, is_dot): &(usize, usize, bool)| {
        let by_lanes = steps * count.div_ceil(LANES);
        if is_dot { by_lanes.min(count * steps.div_ceil(LANES)) } else { by_lanes }
    };
    // An instruction writes one export. So each output vector takes one for each family in it: a move for an input,
    // and otherwise one more than is counted above only where the family is spread over more vectors than it needs.
    let location = |sink| if let Sink::Varying(place) = sink { Some(place.location) } else { None };
    let is_computed = |output: &&Output| !graph.args(output.value).is_empty();
    let computed: Vec<u64> = graph.outputs.iter().filter(is_computed).map(|it| hashes[it.value]).collect();
    let mut writes: Vec<_> = graph.outputs.iter().map(|it| (hashes[it.value], location(it.sink))).collect();
    writes.sort_unstable();
    let spread = |family: &[(u64, Option<u32>)]| {
        let counted = if computed.contains(&family[0].0) { family.len().div_ceil(LANES) } else { 0 };
        family.chunk_by(|a, b| a == b).count().saturating_sub(counted)
    };
    let moves: usize = writes.chunk_by(|a, b| a.0 == b.0).map(spread).sum();
    // About half of the special functions run beside other work.
    let instructions = families.values().map(cost).sum::<usize>() + moves + functions / 2;
    Size { instructions, constants: scalars.div_ceil(LANES) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_pays_for_its_instructions_and_for_its_constants() {
        let saves_enough = |instructions, constants, clocks: f32| {
            let handicap =
                Handicap::new(Size { instructions: 2, constants: 4 }, Size { instructions, constants });
            clocks < handicap.even_with(20, Handicap::NONE)
        };
        assert!(saves_enough(8, 7, 19.0));
        assert!(!saves_enough(16, 4, 17.0) && saves_enough(16, 4, 16.0));
        assert!(!saves_enough(8, 36, 17.0));
    }
}
