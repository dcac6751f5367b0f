//! Rewrites `(P * M) * v` as `P * (M * v)`, which takes 8 instructions in place of 20.
//!
//! A matrix product arrives as one `Dot` a row. Its vector is the side that several rows share; the other side
//! is a row of the matrix. If that row is itself made of dots which repeat a few factors, those factors are a
//! row of `P`. The position's rows are judged among themselves, so that no other output changes its form.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use crate::ir::{Graph, Op, Value};
use crate::isa::vertex::LANES;
use crate::model::source::Origin;

/// Each level of rewriting removes one product of matrices, and may start up to five more levels.
const MAX_DEPTH: u32 = 6;

/// The most rewrites for one row, which bounds the growth of the graph.
const MAX_STEPS: u32 = 256;

/// The products of a dot: an element of the matrix, then one of the vector.
type Terms = SmallVec<[[Value; 2]; LANES]>;

/// The dots that are rows of a matrix times a vector, with the side that the matrix is on.
pub(crate) struct Products(FxHashMap<Value, usize>);

impl Products {
    pub fn find(graph: &Graph, is_live: impl Fn(Value) -> bool) -> Products {
        let is_dot = |value: Value| graph[value].op == Op::Dot;
        let dots = || graph.values().filter(|&value| is_dot(value) && is_live(value));
        let factors = |dot: Value, side: usize| factor(graph, &terms(graph.args(dot), side)).is_some();
        let mut rows = FxHashMap::default();
        let reads_dot = |value: Value| is_dot(value) && graph.args(value).iter().any(|&arg| is_dot(arg));
        if !graph.values().any(|value| reads_dot(value) && (factors(value, 0) || factors(value, 1))) {
            return Products(rows);
        }
        let cone = graph.position_cone();
        let key = |dot: Value, side: usize| {
            let mut hasher = FxHasher::default();
            graph.args(dot).iter().skip(side).step_by(2).for_each(|arg| hasher.write_usize(arg.index()));
            (cone[dot], hasher.finish())
        };
        let mut sharers: FxHashMap<(bool, u64), u32> = FxHashMap::default();
        for (dot, side) in dots().flat_map(|dot| [(dot, 0), (dot, 1)]) {
            *sharers.entry(key(dot, side)).or_default() += 1;
        }
        for (dot, side) in dots().flat_map(|dot| [(dot, 0), (dot, 1)]) {
            if sharers[&key(dot, side)] < sharers[&key(dot, 1 - side)] && factors(dot, side) {
                rows.insert(dot, side);
            }
        }
        Products(rows)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The new form of the dot `old`, whose operands are `args` in `graph`.
    pub fn rewrite(&self, graph: &mut Graph, old: Value, args: &[Value], origin: Origin) -> Option<Value> {
        let side = *self.0.get(&old)?;
        Some(product(graph, &terms(args, side), origin, MAX_DEPTH, &mut { MAX_STEPS }))
    }
}

fn terms(args: &[Value], side: usize) -> Terms {
    args.chunks_exact(2).map(|pair| [pair[side], pair[1 - side]]).collect()
}

/// One element of `P`'s row, with the elements of `M` (or 1) and of the vector that it multiplies.
struct Factor {
    outer: Value,
    inner: SmallVec<[(Option<Value>, Value); LANES]>,
}

/// The row as a sum over at most four repeated factors, if it is one.
fn factor(graph: &Graph, row: &Terms) -> Option<SmallVec<[Factor; LANES]>> {
    if row.len() > LANES
        || !row.iter().any(|term| graph[term[0]].op == Op::Dot)
        || row.iter().any(|term| graph[term[0]].precise)
    {
        return None;
    }
    let on_side = |side: usize| {
        let mut factors: SmallVec<[Factor; LANES]> = SmallVec::new();
        let mut repeats = 0;
        for &[element, component] in row {
            let is_product = matches!(graph[element].op, Op::Dot | Op::Mul);
            let pairs = graph.args(element).chunks_exact(2).filter(|_| is_product);
            let products = pairs.map(|pair| (pair[side], Some(pair[1 - side])));
            for (outer, inner) in products.chain((!is_product).then_some((element, None))) {
                let known = factors.iter().position(|factor| factor.outer == outer);
                match known {
                    Some(known) => {
                        factors[known].inner.push((inner, component));
                        repeats += 1;
                    }
                    None if factors.len() == LANES => return None,
                    None => factors.push(Factor { outer, inner: smallvec::smallvec![(inner, component)] }),
                }
            }
        }
        (repeats >= 2).then_some(factors)
    };
    [0, 1].into_iter().filter_map(on_side).min_by_key(SmallVec::len)
}

fn product(graph: &mut Graph, row: &Terms, origin: Origin, depth: u32, steps: &mut u32) -> Value {
    let Some(factors) = factor(graph, row).filter(|_| depth > 0 && *steps > 0) else {
        return graph.add(Op::Dot, row.as_flattened(), origin);
    };
    *steps -= 1;
    let one = graph.constant(1.0);
    let mut outer = Terms::new();
    for factor in factors {
        let inner = factor.inner.iter().map(|&(element, component)| [element.unwrap_or(one), component]);
        outer.push([factor.outer, product(graph, &inner.collect(), origin, depth - 1, steps)]);
    }
    product(graph, &outer, origin, depth - 1, steps)
}
