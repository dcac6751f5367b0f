//! Gives a run of early exits one running result.
//!
//! Early returns, breaks and nested `if`s lift to `c0 ? a0 : (c1 ? a1 : (c2 ? a2 : ...))`, which can only be
//! evaluated from the inside. Where each exit builds on the work of the one before, that work must be done from the
//! outside, and every `a` and `c` waits in a register. This pass turns such a chain round: the result so far is
//! replaced while a flag says that no exit has been taken. That costs one operation for each exit and changes no value.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Graph, Op, Table, Value};
use crate::model::source::Origin;

/// A chain is turned round if it would keep this many values waiting.
const WAITING_VALUES: usize = 8;
/// How often, on average, each value is looked at in the search for dependences.
const STEPS_PER_VALUE: usize = 8;

/// One select of a chain.
#[derive(Clone, Copy)]
struct Link {
    select: Value,
    condition: Value,
    /// The chain goes on where the condition holds.
    goes_on_if: bool,
    arm: Value,
}

/// Selects, outermost first, each of which is the only reader of the next.
#[derive(Clone)]
struct Chain {
    links: Vec<Link>,
    /// The result if no exit is taken.
    last: Value,
    /// The conditions build on each other too, so the later ones may be anything once an exit is taken.
    runs_away: bool,
}

impl Chain {
    fn select(&self) -> fn(&mut Graph, Value, Value, Value, Origin) -> Value {
        if self.runs_away { shield } else { Graph::select }
    }
}

/// The graph with its long chains turned round, if it has any. It must have no loops.
pub(crate) fn run_results(graph: &Graph) -> Option<Graph> {
    let is_select = |value: Value| graph[value].op == Op::Select;
    graph
        .values()
        .find(|&value| is_select(value) && graph.args(value)[1..].iter().any(|&side| is_select(side)))?;
    let uses = graph.use_counts();
    let chains = worth_turning(graph, chains(graph, &uses));
    (!chains.is_empty()).then(|| turned(graph, &uses, &chains))
}

/// A select that stays one, even between booleans. Work that goes on after an exit can overflow, the comparison of a
/// NaN is not known to be 0 or 1, and a fragment program's `And` is a product.
pub(super) fn shield(
    graph: &mut Graph,
    condition: Value,
    then: Value,
    otherwise: Value,
    origin: Origin,
) -> Value {
    let precise = graph.precise;
    graph.precise |=
        graph[then].boolean && graph.as_const(then).is_none() && graph.as_const(condition).is_none();
    let chosen = graph.select(condition, then, otherwise, origin);
    graph.precise = precise;
    chosen
}

/// The chains of three selects or more.
fn chains(graph: &Graph, uses: &Table<u32>) -> Vec<Chain> {
    // The length of the chain that a select can hand to its only reader.
    let handed = |lengths: &Table<u32>, side: Value| if uses[side] == 1 { lengths[side] } else { 0 };
    let lengths = graph.tabulate(|value, lengths| match (graph[value].op, graph.args(value)) {
        (Op::Select, &[_, a, b]) => 1 + handed(lengths, a).max(handed(lengths, b)),
        _ => 0,
    });
    let (mut chains, mut is_taken) = (Vec::new(), graph.table(false));
    for head in graph.values().rev().filter(|&value| uses[value] > 0 && lengths[value] >= 3) {
        if is_taken[head] {
            continue;
        }
        let (mut links, mut last) = (Vec::with_capacity(lengths[head] as usize), head);
        for _ in 0..lengths[head] {
            let (select, args) = (last, graph.args(last));
            let goes_on_if = (handed(&lengths, args[1]), args[1]) > (handed(&lengths, args[2]), args[2]);
            let arm;
            (last, arm) = if goes_on_if { (args[1], args[2]) } else { (args[2], args[1]) };
            links.push(Link { select, condition: args[0], goes_on_if, arm });
            is_taken[select] = true;
        }
        chains.push(Chain { links, last, runs_away: false });
    }
    chains
}

/// The lanes of a vector start with the same condition, and are judged together.
fn worth_turning(graph: &Graph, mut chains: Vec<Chain>) -> Vec<Chain> {
    chains.sort_by_key(|chain| (chain.links[0].condition, std::cmp::Reverse(chain.links.len())));
    let mut search = Search { graph, seen: graph.table(0), mark: 0, steps: STEPS_PER_VALUE * graph.len() };
    let mut worthy = Vec::new();
    for lanes in chains.chunk_by(|a, b| a.links[0].condition == b.links[0].condition) {
        let is_computed =
            |chain: &&Chain| chain.links.iter().skip(1).any(|link| !graph.args(link.arm).is_empty());
        let width = 1 + lanes.iter().filter(is_computed).count();
        let (dependent, runs_away) = search.dependent_links(&lanes[0].links);
        if dependent > 0 && (1 + dependent) * width >= WAITING_VALUES {
            worthy.extend(lanes.iter().map(|chain| Chain { runs_away, ..chain.clone() }));
        }
    }
    worthy
}

struct Search<'a> {
    graph: &'a Graph,
    seen: Table<u32>,
    mark: u32,
    steps: usize,
}

impl Search<'_> {
    /// How many links need something that was computed for the link before, the first link aside, and whether any
    /// of their conditions does.
    fn dependent_links(&mut self, links: &[Link]) -> (usize, bool) {
        let latest = |so_far: Value, link: &Link| so_far.max(link.condition).max(link.arm);
        let mut from = latest(links[0].arm, &links[0]);
        let (mut count, mut by_condition) = (0, false);
        for pair in links[1..].windows(2) {
            let to = latest(from, &pair[0]);
            self.mark += 1;
            let is_by_condition = self.reads_between(pair[1].condition, from, to);
            count += usize::from(is_by_condition || self.reads_between(pair[1].arm, from, to));
            by_condition |= is_by_condition;
            from = to;
        }
        (count, by_condition || self.steps == 0)
    }

    /// Whether `reader` depends on a computed value after `from` and up to `to`.
    fn reads_between(&mut self, reader: Value, from: Value, to: Value) -> bool {
        let mut pending: SmallVec<[Value; 16]> = smallvec::smallvec![reader];
        while let (Some(value), 1..) = (pending.pop(), self.steps) {
            self.steps -= 1;
            let args = self.graph.args(value);
            if value > to && std::mem::replace(&mut self.seen[value], self.mark) != self.mark {
                pending.extend_from_slice(args);
            } else if from < value && value <= to && !args.is_empty() {
                return true;
            }
        }
        false
    }
}

fn turned(graph: &Graph, uses: &Table<u32>, chains: &[Chain]) -> Graph {
    let mut live = graph.tabulate(|value, _| uses[value] > 0);
    // Each link is taken as soon as its operands exist, so that the order of the values stays that of the source.
    let mut due: Vec<(Value, usize, usize)> = Vec::new();
    let mut heads = FxHashMap::default();
    for (number, chain) in chains.iter().enumerate() {
        let mut ready = chain.links[0].arm;
        for (place, link) in chain.links.iter().enumerate() {
            ready = ready.max(link.condition).max(link.arm);
            due.push((ready, number, place));
            live[link.select] = place == 0;
        }
        heads.insert(chain.links[0].select, number);
    }
    due.sort_unstable();
    let mut due = due.into_iter().peekable();
    // For each chain, the result so far and whether no exit has been taken.
    let mut states: Vec<Option<(Value, Value)>> = vec![None; chains.len()];
    graph.rebuild_where(&live, |new, old, _, map| {
        let precise = new.precise;
        while let Some((_, number, place)) = due.next_if(|&(ready, ..)| ready < old) {
            let link = chains[number].links[place];
            let (condition, arm, origin) = (map[link.condition], map[link.arm], graph[link.select].origin);
            new.precise = graph[link.select].precise;
            let goes_on = if link.goes_on_if { condition } else { new.unary(Op::Not, condition, origin) };
            let (select, never) = (chains[number].select(), new.boolean(false));
            states[number] = Some(states[number].map_or((arm, goes_on), |(result, active)| {
                (select(new, active, arm, result, origin), select(new, active, goes_on, never, origin))
            }));
        }
        new.precise = precise;
        let &number = heads.get(&old)?;
        let (result, active) = states[number]?;
        Some(chains[number].select()(new, active, map[chains[number].last], result, graph[old].origin))
    })
}
