//! Collects like terms in a long chain of sums and constant factors.
//!
//! A filter that is unrolled over the same few inputs, `r = r * 0.9 + x * 0.1` many times over, is one short sum of
//! those inputs. The trees of the other steps are too small to see that.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Graph, Leaves, Op, Table, Value};
use crate::opt::rule::{Rule, may_gather};

/// A shorter chain fits a tree.
const LEAST_DEPTH: u16 = 12;
/// The most different terms of a collected sum.
const MOST_TERMS: usize = 8;

/// A sum of multiples of values, of which a constant is one.
#[derive(Clone)]
struct Sum {
    terms: SmallVec<[(Value, f64); 4]>,
    /// The number of terms as written.
    written: usize,
}

/// The operands of a linear operation, each with its factor.
fn parts(graph: &Graph, value: Value) -> SmallVec<[(Value, f32); 2]> {
    match (graph[value].op, graph.args(value)) {
        (Op::Neg, &[a]) => smallvec![(a, -1.0)],
        (Op::Add, &[a, b]) => smallvec![(a, 1.0), (b, 1.0)],
        (Op::Mul, _) => graph.scaled(value).into_iter().collect(),
        _ => SmallVec::new(),
    }
}

/// A copy of `graph` with its long chains collected, if that makes any much shorter.
pub(super) fn collect(graph: &Graph, leaves: &Leaves) -> Option<Graph> {
    (graph.len() > 2 * usize::from(LEAST_DEPTH)).then_some(())?;
    let depths: Table<u16> = graph.tabulate(|value, depths: &Table<u16>| {
        parts(graph, value).iter().map(|part| depths[part.0].saturating_add(1)).max().unwrap_or(0)
    });
    depths.values().find(|&&depth| depth >= LEAST_DEPTH)?;
    let uses = graph.use_counts();
    // Most long chains add up different things, which is plain before the rule is asked.
    worthy(graph, &uses, &depths, |_| true)?;
    let rule = Rule::new(graph, |op| leaves.range(op));
    let sums = worthy(graph, &uses, &depths, |value| rule.is_open(value))?;
    let live = graph.tabulate(|value, _| uses[value] > 0);
    let collected = graph.rebuild_where(&live, |new, old, _, map| {
        let factors =
            sums.get(old)?.terms.iter().map(|&(value, factor)| [map[value], new.constant(factor as f32)]);
        let args: SmallVec<[Value; 2 * MOST_TERMS]> = factors.flatten().collect();
        Some(new.add(Op::Dot, &args, graph[old].origin))
    });
    Some(collected.rebuild(|_, _, _| None))
}

/// The sums that are much shorter than their chains, if there are any. `is_open` is the rule's.
fn worthy(
    graph: &Graph,
    uses: &Table<u32>,
    depths: &Table<u16>,
    is_open: impl Fn(Value) -> bool,
) -> Option<Table<Sum>> {
    let mut sums: Table<Sum> = Table::with_capacity(graph.len());
    for value in graph.values().filter(|&value| uses[value] > 0 && depths[value] > 0 && is_open(value)) {
        let mut sum = Sum { terms: SmallVec::new(), written: 0 };
        let parts = parts(graph, value);
        // One product can be repeated for nothing.
        let is_inner = |part: Value, sum: &Sum| uses[part] == 1 || sum.written == 1;
        for &(part, factor) in &parts {
            let alone = Sum { terms: smallvec![(part, 1.0)], written: 1 };
            let inner = sums.get(part).filter(|sum| is_inner(part, sum)).unwrap_or(&alone);
            sum.written += inner.written;
            for &(term, own) in &inner.terms {
                match sum.terms.binary_search_by_key(&term, |known| known.0) {
                    Ok(place) => sum.terms[place].1 += own * f64::from(factor),
                    Err(place) => sum.terms.insert(place, (term, own * f64::from(factor))),
                }
            }
        }
        if sum.terms.len() <= MOST_TERMS && sum.terms.iter().all(|term| may_gather(term.1 as f32, 0)) {
            for part in parts.iter().filter(|part| uses[part.0] == 1) {
                sums.remove(part.0);
            }
            sums.insert(value, sum);
        }
    }
    sums.retain(|value, sum| depths[value] >= LEAST_DEPTH && 2 * sum.written >= 3 * sum.terms.len() + 2);
    (!sums.is_empty()).then_some(sums)
}
