//! Paths, the conditions under which they run, and how they join.
//!
//! A guard is a node in a tree of decisions, and its predicate is the conjunction up to the root. The paths that
//! exist at one time exclude each other, so two are told apart by the decisions below their common ancestor
//! alone. A path that is all that is left of an ancestor takes the ancestor's guard; that is how the predicate
//! gets short again after an `if`, and why the code after a discard has none.

use smallvec::SmallVec;

use super::cells::Cells;
use super::math::Math;
use super::unset::Unset;
use crate::ir::{Op, Value};
use crate::model::diagnostic::Outcome;
use crate::model::source::Origin;

/// An index into [`Guards`]; the default is the root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Guard(u32);

/// Some of the invocations, with the values of their variables.
#[derive(Clone, Default)]
pub(super) struct Path {
    pub guard: Guard,
    pub cells: Cells,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Guard,
    depth: u32,
    /// The condition and whether it holds. The root and the start of a loop have none.
    decision: Option<(Value, bool)>,
    origin: Origin,
    /// The paths on this node, and its children that have any.
    users: u32,
    /// Some of its invocations have joined a path that is not below it.
    leaked: bool,
    /// The condition was computed for a join, so using it costs instructions.
    derived: bool,
    /// The conjunction up to the root, once it has been asked for.
    predicate: Option<Value>,
}

pub(super) struct Guards {
    nodes: Vec<Node>,
    pub unset: Unset,
}

type Chain = SmallVec<[Guard; 4]>;

impl Guards {
    pub fn new() -> Self {
        Guards { nodes: vec![Node { users: 1, ..Node::default() }], unset: Unset::default() }
    }

    fn node(&self, guard: Guard) -> Node {
        self.nodes[guard.0 as usize]
    }

    fn node_mut(&mut self, guard: Guard) -> &mut Node {
        &mut self.nodes[guard.0 as usize]
    }

    pub fn depth(&self, guard: Guard) -> usize {
        self.node(guard).depth as usize
    }

    fn child(&mut self, parent: Guard, node: Node) -> Guard {
        self.nodes.push(Node { parent, depth: self.node(parent).depth + 1, users: 1, ..node });
        Guard(self.nodes.len() as u32 - 1)
    }

    /// Splits the path on `guard` in two: where the condition holds, and where it does not.
    pub fn fork(&mut self, guard: Guard, condition: Value, origin: Origin) -> [Guard; 2] {
        self.node_mut(guard).users += 1;
        [true, false].map(|holds| {
            self.child(guard, Node { decision: Some((condition, holds)), origin, ..Node::default() })
        })
    }

    /// Moves the path on `guard` to a node that nothing is lifted past. The caller later puts one back on `guard`.
    pub fn fence(&mut self, guard: Guard) -> Guard {
        self.child(guard, Node::default())
    }

    /// Ends a path whose invocations no longer matter.
    pub fn release(&mut self, mut guard: Guard) {
        loop {
            let node = self.node_mut(guard);
            node.users = node.users.saturating_sub(1);
            if node.users > 0 || node.decision.is_none() {
                return;
            }
            guard = node.parent;
        }
    }

    /// The path with the shortest guard that it can take.
    fn shortened(&self, mut path: Path) -> Path {
        loop {
            let node = self.node(path.guard);
            let parent = self.node(node.parent);
            if node.decision.is_none() || parent.users > 1 || parent.leaked {
                return path;
            }
            path.guard = node.parent;
        }
    }

    /// Whether `guard` holds.
    pub fn predicate(&mut self, math: &Math, guard: Guard) -> Value {
        let (mut known, mut chain) = (guard, Chain::new());
        while known != Guard::default() && self.node(known).predicate.is_none() {
            chain.push(known);
            known = self.node(known).parent;
        }
        let mut all = self.node(known).predicate.unwrap_or_else(|| math.constant(1.0));
        for &guard in chain.iter().rev() {
            all = self.narrowed(math, all, guard);
            self.node_mut(guard).predicate = Some(all);
        }
        all
    }

    /// Whether `guard` holds, given that its ancestor does.
    pub fn predicate_below(&self, math: &Math, guard: Guard, ancestor: Guard) -> Value {
        self.conjunction(math, &self.chains(guard, ancestor).1)
    }

    fn conjunction(&self, math: &Math, chain: &[Guard]) -> Value {
        chain.iter().fold(math.constant(1.0), |all, &guard| self.narrowed(math, all, guard))
    }

    /// `all`, and the decision of `guard`.
    fn narrowed(&self, math: &Math, all: Value, guard: Guard) -> Value {
        let Node { decision: Some((condition, holds)), origin, .. } = self.node(guard) else { return all };
        let decided = if holds { condition } else { math.emit_at(Op::Not, &[condition], origin) };
        math.emit_at(Op::And, &[all, decided], origin)
    }

    /// The common ancestor of two guards, and the way down from it to each.
    fn chains(&self, mut a: Guard, mut b: Guard) -> (Guard, Chain, Chain) {
        let (mut to_a, mut to_b) = (Chain::new(), Chain::new());
        while a != b {
            let (deeper, chain) =
                if self.depth(a) >= self.depth(b) { (&mut a, &mut to_a) } else { (&mut b, &mut to_b) };
            chain.push(*deeper);
            *deeper = self.node(*deeper).parent;
        }
        to_a.reverse();
        to_b.reverse();
        (a, to_a, to_b)
    }

    fn ancestor_depth(&self, a: &Path, b: &Path) -> usize {
        self.depth(self.chains(a.guard, b.guard).0)
    }

    /// Joins paths that have as many cells each. Neighbours with the deepest common ancestor go first.
    pub fn join_all(
        &mut self,
        math: &Math,
        mut paths: impl ExactSizeIterator<Item = Path>,
    ) -> Outcome<Option<Path>> {
        if paths.len() <= 1 {
            return Ok(paths.next().map(|path| self.shortened(path)));
        }
        let mut stack: SmallVec<[Path; 4]> = SmallVec::new();
        for next in paths.map(Some).chain([None]) {
            while let [.., a, b] = &stack[..] {
                if next.as_ref().is_some_and(|next| self.ancestor_depth(a, b) < self.ancestor_depth(b, next))
                {
                    break;
                }
                let last = stack.len() - 1;
                let b = stack.remove(last);
                self.join(math, &mut stack[last - 1], &b);
                math.check_size()?;
            }
            stack.extend(next);
        }
        Ok(stack.pop().map(|path| self.shortened(path)))
    }

    fn join(&mut self, math: &Math, a: &mut Path, b: &Path) {
        let (ancestor, to_a, to_b) = self.chains(a.guard, b.guard);
        let first = |chain: &Chain| chain.first().map_or(Node::default(), |&guard| self.node(guard));
        let siblings = first(&to_a)
            .decision
            .filter(|&(condition, holds)| first(&to_b).decision == Some((condition, !holds)));
        let cost = |chain: &Chain| (chain.iter().any(|&guard| self.node(guard).derived), chain.len());
        let (condition, is_a, origin) = match siblings {
            Some((condition, holds)) => (condition, holds, first(&to_a).origin),
            None if cost(&to_a) <= cost(&to_b) => {
                (self.conjunction(math, &to_a), true, self.node(a.guard).origin)
            }
            None => (self.conjunction(math, &to_b), false, self.node(b.guard).origin),
        };
        let choose = |a: Value, b: Value| {
            math.emit_at(Op::Select, &if is_a { [condition, a, b] } else { [condition, b, a] }, origin)
        };
        for cell in a.cells.differences(&b.cells).into_iter().filter(|&cell| cell < b.cells.len()) {
            let (sides, depth) = ([a.cells[cell], b.cells[cell]], self.depth(ancestor));
            a.cells.set(cell, self.unset.join(math, cell, sides, depth, choose));
        }

        let is_whole = |chain: &Chain| {
            chain.iter().all(|&guard| self.node(guard).users == 1 && !self.node(guard).leaked)
        };
        if is_whole(&to_a) && is_whole(&to_b) && self.node(ancestor).users == 2 && !self.node(ancestor).leaked
        {
            self.node_mut(ancestor).users = 1;
            a.guard = ancestor;
            return;
        }
        let either = match siblings {
            Some(_) => choose(self.conjunction(math, &to_a[1..]), self.conjunction(math, &to_b[1..])),
            None => {
                math.emit_at(Op::Or, &[self.conjunction(math, &to_a), self.conjunction(math, &to_b)], origin)
            }
        };
        let joined = self.child(
            ancestor,
            Node { decision: Some((either, true)), origin, derived: true, ..Node::default() },
        );
        self.node_mut(ancestor).users += 1;
        to_a.iter().chain(&to_b).for_each(|&guard| self.node_mut(guard).leaked = true);
        self.release(a.guard);
        self.release(b.guard);
        a.guard = joined;
    }
}
