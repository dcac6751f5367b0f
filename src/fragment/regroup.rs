//! Regroups sums and products, so that their parts can be shared between lanes or moved to the vertex stage.
//!
//! `(t.r * a) * k` in four lanes is eight products, but `t.r * (a * k)` is five. Exact values keep their grouping.

use smallvec::SmallVec;

use super::facts::{Leaves, is_exact};
use crate::ir::range::ranges;
use crate::ir::{Graph, Op, Value};

/// Longer trees are left as they are: they are accumulations, whose order keeps few values alive.
const MOST_OPERANDS: usize = 12;

/// How freely a value can move to the vertex stage, from the most free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mobility {
    /// It depends on constants and uniforms alone.
    Uniform,
    /// It is the same over a primitive.
    Flat,
    /// It is an affine function of smooth varyings, so it can be interpolated itself.
    Affine,
    Fixed,
}

/// The operands of a tree of one operation, and whether each is negated.
type Operands = SmallVec<[(Value, bool); MOST_OPERANDS]>;

struct Trees<'a> {
    graph: &'a Graph,
    /// For each value, the operation of the tree that it is an inner node of.
    inside: Vec<Option<Op>>,
    loose: Vec<bool>,
}

impl<'a> Trees<'a> {
    fn new(graph: &'a Graph, leaves: &Leaves) -> Trees<'a> {
        let ranges = ranges(graph, |op| leaves.range(op));
        let loose: Vec<bool> =
            graph.values().map(|value| !is_exact(graph, value, ranges[value.index()])).collect();
        let mut uses = vec![0u32; graph.len()];
        let mut inside = vec![None; graph.len()];
        graph.outputs.iter().for_each(|output| uses[output.value.index()] += 2);
        for value in graph.values().rev() {
            let (index, op) = (value.index(), graph[value].op);
            inside[index] = inside[index]
                .filter(|&tree| uses[index] == 1 && loose[index] && (op == tree || op == Op::Neg));
            let tree =
                inside[index].or(Some(op).filter(|op| matches!(op, Op::Add | Op::Mul) && loose[index]));
            for arg in graph.args(value).iter().filter(|_| uses[index] > 0).collect::<SmallVec<[_; 8]>>() {
                uses[arg.index()] += 1;
                inside[arg.index()] = tree;
            }
        }
        Trees { graph, inside, loose }
    }

    /// The operands of the tree whose root is `root`, if it is one and is short.
    fn operands(&self, root: Value) -> Option<Operands> {
        let is_root = matches!(self.graph[root].op, Op::Add | Op::Mul)
            && self.loose[root.index()]
            && self.inside[root.index()].is_none();
        is_root.then_some(())?;
        let is_sum = self.graph[root].op == Op::Add;
        let (mut operands, mut stack) = (Operands::new(), Operands::new());
        stack.push((root, false));
        while let Some((value, negated)) = stack.pop() {
            match (self.graph.args(value), value == root || self.inside[value.index()].is_some()) {
                (&[a], true) => stack.push((a, !negated)),
                (&[a, b], true) => stack.extend([(b, negated && is_sum), (a, negated)]),
                _ => operands.push((value, negated)),
            }
            (operands.len() + stack.len() <= MOST_OPERANDS).then_some(())?;
        }
        Some(operands)
    }
}

/// A regrouped copy of `graph`, if anything is worth regrouping.
///
/// With `mobility`, what can move to the vertex stage is put together first.
pub(crate) fn regroup(graph: &Graph, leaves: &Leaves, mobility: Option<&[Mobility]>) -> Option<Graph> {
    let trees = Trees::new(graph, leaves);
    // For each value, the number of sums and of products that it is an operand of.
    let mut counts = vec![[0u32; 2]; graph.len()];
    let mut long: Vec<(Value, Operands)> = Vec::new();
    for (root, operands) in graph.values().filter_map(|root| Some((root, trees.operands(root)?))) {
        operands
            .iter()
            .for_each(|(value, _)| counts[value.index()][usize::from(graph[root].op == Op::Mul)] += 1);
        long.extend((operands.len() > 2).then_some((root, operands)));
    }
    long.retain_mut(|(root, operands)| {
        let op = graph[*root].op;
        put_in_order(graph, op, operands, mobility, |value| counts[value.index()][usize::from(op == Op::Mul)])
    });
    if long.is_empty() {
        return None;
    }
    let mut long = long.iter().peekable();
    Some(graph.rebuild_where(&graph.live(), |new, old, _, map| {
        while long.next_if(|(root, _)| root.index() < old.index()).is_some() {}
        let (_, operands) = long.next_if(|(root, _)| *root == old)?;
        let (op, origin) = (graph[old].op, graph[old].origin);
        let signed = |new: &mut Graph, value: Value, negated: bool| {
            if negated { new.unary(Op::Neg, value, origin) } else { value }
        };
        let mut total = None;
        for &(value, negated) in operands {
            let operand = signed(new, map[value.index()], negated && op == Op::Add);
            total = Some(total.map_or(operand, |total| new.binary(op, total, operand, origin)));
        }
        let negations = operands.iter().filter(|&&(_, negated)| negated && op == Op::Mul).count();
        Some(signed(new, total?, negations % 2 == 1))
    }))
}

/// Moves to the front the operands that gain by being combined first. Returns whether there are such.
fn put_in_order(
    graph: &Graph,
    op: Op,
    operands: &mut Operands,
    mobility: Option<&[Mobility]>,
    count: impl Fn(Value) -> u32,
) -> bool {
    // A factor of two is a free modifier, and constants in a sum are gathered by selection.
    let is_free =
        |value: Value| graph.as_const(value).is_some_and(|k| op == Op::Add || [2.0, 4.0].contains(&k.abs()));
    let mobility = |value: Value| mobility.map_or(Mobility::Fixed, |all| all[value.index()]);
    let mut affine = 0;
    let mut keys: SmallVec<[(u32, (Value, bool)); MOST_OPERANDS]> = SmallVec::new();
    for &(value, negated) in operands.iter() {
        affine += usize::from(mobility(value) == Mobility::Affine);
        let key = match mobility(value) {
            Mobility::Uniform => u32::from(count(value) < 2),
            Mobility::Affine if op == Op::Add || affine == 1 => 2,
            _ if count(value) > 1 && !is_free(value) => u32::MAX / 2 - count(value),
            _ => u32::MAX,
        };
        keys.push((key, (value, negated)));
    }
    let movable =
        keys.iter().filter(|&&(key, (value, _))| key <= 2 && (op == Op::Add || !is_free(value))).count();
    let shared = keys.iter().filter(|&&(_, (value, _))| count(value) > 1 && !is_free(value)).count();
    if movable < 2 {
        let rank = |value: Value| {
            if count(value) > 1 && !is_free(value) { u32::MAX / 2 - count(value) } else { u32::MAX }
        };
        keys.iter_mut().for_each(|(key, (value, _))| *key = rank(*value));
    }
    // Shared operands get one order in every lane, so that their results are the same values.
    keys.sort_by_key(|&(key, (value, _))| (key, if key == u32::MAX { 0 } else { value.index() }));
    let changed = keys.iter().map(|&(_, operand)| operand).ne(operands.iter().copied());
    *operands = keys.into_iter().map(|(_, operand)| operand).collect();
    (movable >= 2 || (shared >= 2 && shared < operands.len())) && (changed || op == Op::Mul || movable >= 2)
}
