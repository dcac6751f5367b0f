//! Finds the variables that are read where only some paths have set them.
//!
//! A join keeps the value of the path that has one and drops the condition, so the graph alone cannot tell. This keeps
//! that condition beside the cell. It errs towards silence: a read under a related condition is taken to be guarded.

use rustc_hash::FxHashMap;

use super::math::Math;
use crate::ir::{Graph, Op, Value};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::source::Origin;

/// Each read that is weighed costs a sweep of the graph.
const MOST_READS: usize = 64;

/// A cell's `value` is only a guess where `unset` holds.
#[derive(Clone, Copy)]
struct Partial {
    value: Value,
    unset: Value,
    /// Of the guard under which the paths joined.
    depth: usize,
}

struct Read {
    partial: Partial,
    /// Its place among the lifter's scalars.
    scalar: usize,
    /// The condition of the path that reads, if it has taken a decision since the join.
    under: Option<Value>,
    origin: Origin,
}

#[derive(Default)]
pub(super) struct Unset {
    cells: FxHashMap<usize, Partial>,
    reads: Vec<Read>,
}

impl Unset {
    /// What `cell` holds once `choose` has joined its two `sides`.
    pub fn join(
        &mut self,
        math: &Math,
        cell: usize,
        sides: [Value; 2],
        depth: usize,
        choose: impl Fn(Value, Value) -> Value,
    ) -> Value {
        let value = choose(sides[0], sides[1]);
        let partial = self.cells.get(&cell).filter(|partial| sides.contains(&partial.value)).copied();
        if partial.is_some() || sides.iter().any(|&side| math.op(side) == Op::Undef) {
            let [a, b] = sides.map(|side| match partial {
                Some(partial) if partial.value == side => partial.unset,
                _ => math.constant(f32::from(math.op(side) == Op::Undef)),
            });
            self.cells.insert(cell, Partial { value, unset: choose(a, b), depth });
        }
        value
    }

    /// Whether `value`, which `cell` holds, may be a guess.
    pub fn is_partial(&self, math: &Math, cell: u32, value: Value) -> bool {
        let partial = self.cells.get(&(cell as usize)).filter(|_| self.reads.len() < MOST_READS);
        partial.is_some_and(|it| it.value == value && math.as_const(it.unset) != Some(0.0))
    }

    /// Notes that such a `cell` is loaded into `scalar`, on a path with this predicate and depth.
    pub fn read(&mut self, cell: u32, scalar: usize, (predicate, depth): (Value, usize), origin: Origin) {
        let partial = self.cells[&(cell as usize)];
        self.reads.push(Read {
            partial,
            scalar,
            under: (depth > partial.depth).then_some(predicate),
            origin,
        });
    }

    /// Notes that the `scalar` with `value` is stored in `cell`. A mere copy between locals, as for a call, is no read.
    pub fn write(&mut self, cell: usize, value: Value, scalar: usize, is_local: bool) {
        if let Some(copy) = self.reads.iter().rposition(|read| is_local && read.scalar == scalar) {
            self.cells.insert(cell, self.reads.remove(copy).partial);
        } else if self.cells.get(&cell).is_some_and(|partial| partial.value == value) {
            self.cells.remove(&cell);
        }
    }

    /// A warning for each line that uses such a value.
    pub fn warnings(&self, graph: &Graph) -> Vec<Diagnostic> {
        let live = std::cell::LazyCell::new(|| graph.live());
        let are_related = |a: Value, b: Value| {
            let (a, b) = (graph.reached_from([a]), graph.reached_from([b]));
            graph.values().any(|value| a[value] && b[value] && graph.as_const(value).is_none())
        };
        let is_used = |Read { partial, under, .. }: &&Read| {
            // A constant may have been folded into what reads it.
            (graph.as_const(partial.value).is_some() || live[partial.value])
                && !under.is_some_and(|under| are_related(under, partial.unset))
        };
        let mut origins: Vec<Origin> = self.reads.iter().filter(is_used).map(|read| read.origin).collect();
        origins.dedup();
        origins.into_iter().map(|origin| warning("is not set on every path to here", origin)).collect()
    }
}

/// A warning for the first value that an output needs and that computes with a variable which nothing has set.
pub(crate) fn never_set(graph: &Graph) -> Option<Diagnostic> {
    let computes = |&value: &Value| {
        graph.args(value).iter().any(|&arg| graph[arg].op == Op::Undef)
            && !matches!(graph[value].op, Op::Pick | Op::Carried | Op::Repeat | Op::After | Op::Opaque(_))
    };
    let live = std::cell::LazyCell::new(|| graph.live());
    let value = graph.values().filter(computes).find(|&value| live[value])?;
    Some(warning("has not been set", graph[value].origin))
}

fn warning(state: &str, origin: Origin) -> Diagnostic {
    Diagnostic::warning(
        Code::MaybeUnset,
        format!("this reads a variable that {state}, so its value is undefined"),
    )
    .help("initialize the variable where it is declared")
    .at(origin)
}
