//! Regroups sums and products, so that they take fewer slots and packets.
//!
//! Each [tree](trees) of arithmetic is multiplied out to a [polynomial], which is [factored](factor) again in a
//! few ways. The way with the lowest [price] replaces the tree, if it beats what the source wrote. That finds:
//!
//! - work that the lanes of a vector can share: `mix(t.r, grey, d) * a` is `t.r * p + q`;
//! - work that the vertex stage can do: `(t.r * u + v) * w` is `t.r * (u * w) + v * w`;
//! - factors common to a sum: the dot product of two normalized vectors needs neither of them;
//! - shallow products, and powers by squaring.
//!
//! Before that, [`collect`] shortens chains that are too long for a tree.
//!
//! A tree ends at whatever the [rule](super::rule) does not let it open. A tree has a bounded size, so the work is linear in the graph.

mod collect;
mod factor;
mod polynomial;
mod price;
mod trees;

use self::factor::{Factoring, Pivot};
use self::polynomial::{Expansion, Reach};
use self::price::{Price, Pricing};
use self::trees::{Role, Trees};
use crate::ir::{Graph, Leaves, Table, Value};
use crate::model::options::OptLevel;

/// How much cheaper a regrouped tree must be, in slots.
const MARGIN: f32 = 0.1;

/// Below this many values, a second regrouping is quick and one slot may be a whole clock.
const SMALL_GRAPH: usize = 60;

/// A regrouped copy of `graph`, if anything is worth regrouping. It holds dead values.
///
/// With `moving`, work that the vertex stage can do counts as nearly free.
pub(crate) fn regroup(graph: &Graph, leaves: &Leaves, moving: bool) -> Option<Graph> {
    let collected = collect::collect(graph, leaves);
    let first = once(collected.as_ref().unwrap_or(graph), leaves, moving).or(collected)?;
    // Work that the lanes now share has one reader where it had several, so trees may have joined.
    let again = leaves.options.level == OptLevel::O2 || (moving && first.len() < SMALL_GRAPH);
    again.then(|| once(&first, leaves, moving)).flatten().or(Some(first))
}

fn once(graph: &Graph, leaves: &Leaves, moving: bool) -> Option<Graph> {
    let trees = Trees::new(graph, leaves)?;
    let pricing = Pricing::new(graph.len(), moving);
    let mut prices: Table<Price> = Table::with_capacity(graph.len());
    let mut plans: Vec<(Value, Expansion, Pivot)> = Vec::new();
    for value in graph.values() {
        let mut price = pricing.as_written(&trees, value, &prices);
        if trees.role(value) == (Role::Root { nested: true })
            && (price.is_compound() || moving)
            && let Some((cheaper, expansion, pivot)) = cheapest(&trees, value, &prices, pricing, price)
        {
            price = cheaper;
            plans.push((value, expansion, pivot));
        }
        prices.insert(value, pricing.as_read(&trees, value, price));
    }
    plans.first()?;
    let mut plans = plans.iter().peekable();
    Some(graph.rebuild_where(&trees.live(), |new, old, _, map| {
        let (_, expansion, pivot) = plans.next_if(|(root, ..)| *root == old)?;
        let mut factoring = Factoring { pricing, pivot: *pivot, prices: &prices, target: Some((new, map)) };
        Some(factoring.polynomial(&expansion.terms, graph[old].origin).value)
    }))
}

/// The best way to compute the tree of `root`, if it costs less than `written`.
fn cheapest(
    trees: &Trees,
    root: Value,
    prices: &Table<Price>,
    pricing: Pricing,
    written: Price,
) -> Option<(Price, Expansion, Pivot)> {
    let mut best = None;
    let mut lowest = pricing.score(written) - MARGIN;
    for reach in [Reach::Sums, Reach::Products, Reach::ProductsAroundDots] {
        let Some(expansion) = Expansion::new(trees, root, prices, reach) else { continue };
        let pivots: &[Pivot] = if expansion.has_common_factor() { &Pivot::ALL } else { &[Pivot::None] };
        let (mut chosen, goes_on) = (None, reach == Reach::Sums && expansion.has_sums);
        for &pivot in pivots {
            let mut factoring = Factoring { pricing, pivot, prices, target: None };
            let price = factoring.polynomial(&expansion.terms, Default::default()).price;
            if pricing.score(price) < lowest {
                (lowest, chosen) = (pricing.score(price) - MARGIN / 10.0, Some((price, pivot)));
            }
        }
        best = chosen.map(|(price, pivot)| (price, expansion, pivot)).or(best);
        if !goes_on {
            break;
        }
    }
    best
}
