//! Does once what both sides of a select do: `c ? f(a) : f(b)` is `f(c ? a : b)`, which changes no value.
//!
//! The lanes of a vector then often share the select too. Along a chain of selects, one copy of `f` serves them all.

use smallvec::SmallVec;

use super::Rewriter;
use crate::ir::{Graph, Op, Reader, Table, Use, Value};

/// The most operations that are looked at below one select.
const MOST_LEVELS: usize = 16;

/// The least work, in slots, that makes up for a longer path from the condition, and for joining two conditions.
const LEAST_WORK: u32 = 2;
const LEAST_WORK_IN_CHAIN: u32 = 3;

/// Who reads a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Unread,
    /// Only one side of the selects on a condition, directly or through other such values.
    Of(Value, usize),
    Shared,
}

pub(super) fn sides(graph: &Graph, live: &Table<bool>) -> Table<Side> {
    let mut sides = graph.table(Side::Unread);
    for Use { value, reader } in graph.uses(live) {
        let side = match reader {
            Reader::Value(user, index @ 1..) if graph[user].op == Op::Select => {
                Side::Of(graph.args(user)[0], index)
            }
            Reader::Value(user, _) => sides[user],
            Reader::Output(_) => Side::Shared,
        };
        sides[value] = if [Side::Unread, side].contains(&sides[value]) { side } else { Side::Shared };
    }
    sides
}

/// Two expressions that differ in one place.
struct Match {
    /// The operations of the first from the outside, each with the operand that leads on.
    path: SmallVec<[(Value, usize); 8]>,
    ends: [Value; 2],
    work: u32,
}

impl Rewriter<'_> {
    pub(super) fn merged(&mut self, condition: Value, [then, otherwise]: [Value; 2]) -> Option<Value> {
        let found = self.matched([then, otherwise]);
        if found.work >= LEAST_WORK {
            return Some(self.around(condition, &found));
        }
        // `c ? f(a) : (d ? f(b) : z)` is `c || d ? f(c ? a : b) : z`, whichever side each is on.
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(outer, inner)| {
            let (first, link) = ([then, otherwise][outer], [otherwise, then][outer]);
            let is_link = self.graph[link].op == Op::Select && self.is_private(link);
            let &[next, p, q] = Some(self.graph.args(link)).filter(|_| is_link)? else { return None };
            let found =
                Some(self.matched([first, [p, q][inner]])).filter(|it| it.work >= LEAST_WORK_IN_CHAIN)?;
            let [here, there] = [(condition, outer), (next, inner)].map(|(condition, side)| {
                if side == 0 { condition } else { self.graph.unary(Op::Not, condition, self.origin) }
            });
            let (either, merged) =
                (self.graph.binary(Op::Or, here, there, self.origin), self.around(here, &found));
            Some(self.graph.select(either, merged, [q, p][inner], self.origin))
        })
    }

    fn matched(&self, ends: [Value; 2]) -> Match {
        let mut found = Match { path: SmallVec::new(), ends, work: 0 };
        while let Some((index, ends)) = self.difference(found.ends).filter(|_| found.path.len() < MOST_LEVELS)
        {
            // A select takes in a product, so two multiples cost less than a multiple of a select.
            let are_multiples = self.graph[found.ends[0]].op == Op::Mul
                && ends.iter().all(|&end| self.graph.as_const(end).is_some());
            if are_multiples {
                break;
            }
            found.work += match self.graph[found.ends[0]].op {
                Op::Neg | Op::Abs | Op::Sat | Op::Not => 0,
                _ if self.graph.args(found.ends[0]).len() == 1 => LEAST_WORK_IN_CHAIN,
                _ => 1,
            };
            found.path.push((found.ends[0], index));
            found.ends = ends;
        }
        found
    }

    /// If `a` and `b` are one operation on the same operands but one: which that is in `a`, and what it is in each.
    fn difference(&self, [a, b]: [Value; 2]) -> Option<(usize, [Value; 2])> {
        let graph = &*self.graph;
        let (op, x, y) = (graph[a].op, graph.args(a), graph.args(b));
        // A fetch or a derivative looks at neighbours, where the condition may differ.
        let is_plain =
            |value: Value| graph[value].op == op && !graph[value].precise && self.is_private(value);
        (is_plain(a)
            && is_plain(b)
            && x.len() == y.len()
            && x.len() <= 8
            && op.evaluate(&[0.0; 8][..x.len()]).is_some())
        .then_some(())?;
        let crossed = op.is_commutative() && (x[0] == y[1] || x[1] == y[0]);
        let pairs = (0..x.len()).map(|index| (index, [x[index], y[index ^ usize::from(crossed)]]));
        let mut differing = pairs.filter(|(_, [x, y])| x != y);
        let (index, ends) = differing.next().filter(|_| differing.next().is_none())?;
        // A difference must stay one that the rule can see.
        let keeps_sign = op != Op::Add || graph.is_subtracted(ends[0]) == graph.is_subtracted(ends[1]);
        keeps_sign.then_some((index, ends))
    }

    /// The common operations of a match, on a select between its ends.
    fn around(&mut self, condition: Value, found: &Match) -> Value {
        let (graph, origin) = (&mut *self.graph, self.origin);
        let inner = match found.ends.map(|end| graph.is_subtracted(end)) {
            [true, true] => {
                let [a, b] = found.ends.map(|end| graph.unary(Op::Neg, end, origin));
                let size = graph.select(condition, a, b, origin);
                graph.unary(Op::Neg, size, origin)
            }
            _ => graph.select(condition, found.ends[0], found.ends[1], origin),
        };
        found.path.iter().rev().fold(inner, |inner, &(value, index)| {
            let mut args: SmallVec<[Value; 8]> = graph.args(value).into();
            args[index] = inner;
            graph.add(graph[value].op, &args, graph[value].origin)
        })
    }
}
