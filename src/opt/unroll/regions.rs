//! The live loops of a graph as a tree: each with its body, its variables and the values that leave it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Graph, Lowering, Op, Table, Value};
use crate::model::source::Origin;

/// How many selects are looked through to find the variable that a result is the last value of.
const PAIRING_STEPS: usize = 16;

/// Work moves behind a loop if that spares each trip this many operations, and adds at most so many running values.
const LEAST_GAIN: usize = 3;
const MOST_ADDED: usize = 4;

/// The most steps of a head, and the most variables of a plain loop. More of those are likely a local array.
const HEAD_STEPS: usize = 8;
const PLAIN_VARIABLES: usize = 20;

/// One thing to do in a body.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Value(Value),
    /// An index into [`Regions::loops`].
    Loop(usize),
}

pub(super) struct Variable {
    pub carried: Value,
    pub initial: Value,
    pub next: Value,
    /// The exit depends on it.
    pub steers: bool,
}

/// A value that leaves a loop.
pub(super) struct Leaving {
    pub value: Value,
    /// A variable that can hold it once the loop has been left: nothing is lost if that one stops changing.
    pub holder: Option<usize>,
    /// It matters only where a flag has this value, as what a `return` gives does not where the loop just ends.
    pub wanted: Wanted,
}

type Wanted = Option<(Value, bool)>;

/// What an `After` gives. The lifter says that it matters only under a flag by a `Pick` of it and an `Undef`.
pub(super) fn given(graph: &Graph, after: Value) -> (Value, Wanted) {
    let value = graph.args(after)[1];
    match (graph[value].op, graph.args(value)) {
        (Op::Pick, &[flag, unset, given]) if graph[unset].op == Op::Undef && is_flag(graph, flag) => {
            (given, Some((flag, true)))
        }
        (Op::Pick, &[flag, given, unset]) if graph[unset].op == Op::Undef && is_flag(graph, flag) => {
            (given, Some((flag, false)))
        }
        _ => (value, None),
    }
}

fn is_flag(graph: &Graph, value: Value) -> bool {
    !matches!(graph[value].op, Op::Index(_))
}

pub(super) struct Region {
    /// Its `Loop` and its `Repeat`.
    start: Value,
    end: Value,
    pub origin: Origin,
    /// An [`Op::Exit`], or any other condition.
    pub exit: Value,
    pub body: Vec<Step>,
    pub variables: Vec<Variable>,
    pub leaving: Vec<Leaving>,
    /// What only the last trip needs of the body, to be done once after the loop, from the values that leave.
    pub tail: Vec<Step>,
    pub afters: Vec<Value>,
    /// The conditions in the body, outside inner loops, that the exit depends on.
    pub tests: Vec<Value>,
    /// The condition for another trip, if the exit is an [`Op::Exit`], and if it is short, the part of the body that
    /// this and the values that leave need.
    pub goes_on: Value,
    pub head: Option<Vec<Step>>,
    /// Nothing in the body gains from constants: it has few variables, and its tables are of uniforms.
    pub is_plain: bool,
}

pub(super) struct Regions {
    /// What is outside all loops.
    pub top: Vec<Step>,
    pub loops: Vec<Region>,
}

impl Regions {
    pub fn new(graph: &Graph, lowering: &dyn Lowering) -> Regions {
        let live = graph.live();
        let (mut top, mut loops) = (Vec::with_capacity(graph.len()), Vec::<Region>::new());
        let mut open: Vec<usize> = Vec::new();
        // The loop of each `Repeat`, and the next value of each `Carried`.
        let (mut closed, mut nexts) = (FxHashMap::default(), FxHashMap::default());
        for value in graph.values().filter(|&value| live[value]) {
            let (args, inner, number) = (graph.args(value), open.last().copied(), loops.len());
            let step = match (graph[value].op, inner) {
                (Op::Loop, _) => {
                    loops.push(Region::new(value, graph[value].origin));
                    open.push(number);
                    Step::Loop(number)
                }
                (Op::Repeat, Some(inner)) => {
                    (loops[inner].exit, loops[inner].end) = (args[1], value);
                    for pair in args[2..].chunks_exact(2).filter(|pair| live[pair[0]]) {
                        let (carried, initial, next) = (pair[0], graph.args(pair[0])[1], pair[1]);
                        loops[inner].variables.push(Variable { carried, initial, next, steers: false });
                        nexts.insert(carried, next);
                    }
                    closed.insert(value, inner);
                    open.pop();
                    continue;
                }
                (Op::After, _) => {
                    loops[closed[&args[0]]].afters.push(value);
                    continue;
                }
                // Those that read these take them apart.
                (Op::Carried | Op::Exit | Op::Index(_), _) => continue,
                // Of a table, only the entries that some trip picks are wanted.
                (_, Some(_)) if args.is_empty() => continue,
                _ => Step::Value(value),
            };
            inner.map_or(&mut top, |inner| &mut loops[inner].body).push(step);
        }
        let mut search = Search { graph, nexts, marks: graph.table(0), mark: 0, follows_all: false };
        for number in 0..loops.len() {
            // The loops inside this one follow it in the list.
            let end = loops[number].end;
            let inner = loops[number + 1..].iter().take_while(|inner| inner.start < end);
            let inner = inner.flat_map(|inner| inner.values().chain(inner.afters.iter().copied())).collect();
            loops[number].split_tail(&mut search, inner, lowering);
            loops[number].study(&mut search);
            loops[number].head = loops[number].find_head(graph);
        }
        Regions { top, loops }
    }
}

/// Marks what values depend on, within one loop.
struct Search<'a> {
    graph: &'a Graph,
    nexts: FxHashMap<Value, Value>,
    marks: Table<u32>,
    mark: u32,
    /// Whether an exit leads to all its operands, or only to the condition for going on.
    follows_all: bool,
}

impl Search<'_> {
    /// Marks all after `start` that `pending` depend on, in any trip, and shows `visit` what was not yet marked.
    fn spread(&mut self, start: Value, mut pending: Vec<Value>, mut visit: impl FnMut(Value)) {
        while let Some(value) = pending.pop() {
            if value <= start || std::mem::replace(&mut self.marks[value], self.mark) == self.mark {
                continue;
            }
            visit(value);
            match (self.graph[value].op, self.graph.args(value)) {
                (Op::Repeat, args) => pending.push(args[1]),
                (Op::Exit, args) if !self.follows_all => pending.push(args[1]),
                (Op::Carried, args) => pending.extend([args[1], self.nexts[&value]]),
                (_, args) => pending.extend_from_slice(args),
            }
        }
    }

    fn is_marked(&self, value: Value) -> bool {
        self.marks[value] == self.mark
    }
}

impl Region {
    fn new(start: Value, origin: Origin) -> Region {
        let (body, variables, leaving, tail, afters, tests) = Default::default();
        Region {
            start,
            end: start,
            origin,
            exit: start,
            body,
            variables,
            leaving,
            tail,
            afters,
            tests,
            goes_on: start,
            head: None,
            is_plain: false,
        }
    }

    fn values(&self) -> impl Iterator<Item = Value> {
        self.body.iter().filter_map(|&step| if let Step::Value(value) = step { Some(value) } else { None })
    }

    /// Finds the values that leave. For `if (hit) return shade(p);` that is `p`, and `shade` runs once, unless it is
    /// cheaper in every trip than the selects for its operands. `staying` are the values of the loops in the body.
    fn split_tail(&mut self, search: &mut Search, mut staying: Vec<Value>, lowering: &dyn Lowering) {
        let graph = search.graph;
        let results: Vec<(Value, Wanted)> = self.afters.iter().map(|&after| given(graph, after)).collect();
        let wrapped = self.afters.iter().zip(&results).filter(|it| it.1.1.is_some());
        let wrappers: FxHashSet<Value> = wrapped.map(|it| graph.args(*it.0)[1]).collect();
        let needs_constants = |value: &Value| match graph[*value].op {
            Op::Deferred(deferred) => lowering.needs_constants(deferred),
            op => matches!(op, Op::Pick | Op::Opaque(_)) && !wrappers.contains(value),
        };
        let is_held = |&entry: &Value| matches!(graph[entry].op, Op::Uniform(_) | Op::Const(_));
        let is_table =
            |value: Value| graph[value].op == Op::Pick && graph.args(value)[1..].iter().all(is_held);
        self.is_plain = self.variables.len() <= PLAIN_VARIABLES
            && self.values().chain(staying.iter().copied()).filter(needs_constants).all(is_table);
        staying.extend(self.values().filter(needs_constants).chain([self.exit]));
        staying.extend(results.iter().filter_map(|it| Some(it.1?.0)));
        staying.extend(self.variables.iter().map(|variable| variable.carried));
        (search.mark, search.follows_all) = (search.mark + 1, true);
        search.spread(self.start, staying, |_| {});
        let stays = |value: Value| {
            let is_part = matches!(graph[value].op, Op::Lane(_) | Op::Texel(_) | Op::FloatTexel(_));
            search.is_marked(value)
                || is_part && (graph.args(value)[0] < self.start || search.is_marked(graph.args(value)[0]))
        };
        let tail: Vec<Value> = self.values().filter(|&value| !stays(value)).collect();
        let want = |all: &mut BTreeMap<Value, Wanted>, value, wanted| {
            all.entry(value)
                .and_modify(|known| *known = known.filter(|_| *known == wanted))
                .or_insert(wanted);
        };
        let mut leaving = BTreeMap::new();
        results.iter().for_each(|&(value, wanted)| want(&mut leaving, value, wanted));
        let mut read = leaving.clone();
        for &value in tail.iter().rev() {
            let wanted = read.get(&value).copied();
            for &arg in graph.args(value) {
                match wanted {
                    Some(wanted) => want(&mut read, arg, wanted),
                    None if wrappers.contains(&value) => {}
                    None => want(&mut read, arg, None),
                }
            }
        }
        read.retain(|&value, _| value > self.start && !graph.args(value).is_empty() && stays(value));
        // Most selects there only say which exit was taken, and a constant decides them.
        let is_work = |value: &&Value| {
            !matches!(graph[**value].op, Op::Select | Op::Pick | Op::Neg | Op::Not | Op::Deferred(_))
        };
        let work = tail.iter().filter(is_work).count();
        if work + leaving.len() >= read.len() + LEAST_GAIN && read.len() <= leaving.len() + MOST_ADDED {
            self.body.retain(|step| !matches!(step, Step::Value(value) if tail.binary_search(value).is_ok()));
            self.tail = tail.into_iter().map(Step::Value).collect();
            leaving = read;
        }
        self.leaving =
            leaving.into_iter().map(|(value, wanted)| Leaving { value, holder: None, wanted }).collect();
    }

    fn find_head(&mut self, graph: &Graph) -> Option<Vec<Step>> {
        self.goes_on = (graph[self.exit].op == Op::Exit).then(|| graph.args(self.exit)[1])?;
        let mut pending: Vec<Value> = self.leaving.iter().map(|it| it.value).chain([self.goes_on]).collect();
        let mut head = Vec::new();
        while let Some(value) = pending.pop() {
            match (graph[value].op, graph.args(value)) {
                (_, args) if value < self.start || args.is_empty() || head.contains(&value) => {}
                (Op::Carried, args) if args[0] == self.start => {}
                (Op::Carried | Op::After | Op::Pick | Op::Opaque(_), _) => return None,
                _ if head.len() == HEAD_STEPS => return None,
                (_, args) => {
                    head.push(value);
                    pending.extend_from_slice(args);
                }
            }
        }
        head.sort_unstable();
        Some(head.into_iter().map(Step::Value).collect())
    }

    fn study(&mut self, search: &mut Search) {
        let graph = search.graph;
        (search.mark, search.follows_all) = (search.mark + 1, false);
        let mut conditions = Vec::new();
        search.spread(self.start, vec![self.exit], |value| match (graph[value].op, graph.args(value)) {
            (Op::Not | Op::And | Op::Or, args) => conditions.extend_from_slice(args),
            (Op::Select, args) => conditions.push(args[0]),
            (Op::Exit, args) => conditions.push(args[1]),
            _ => {}
        });
        conditions.push(self.exit);
        conditions.sort_unstable();
        self.tests = self.values().filter(|value| conditions.binary_search(value).is_ok()).collect();
        self.variables.iter_mut().for_each(|variable| variable.steers = search.is_marked(variable.carried));

        // A fetch should not have to wait for the tests of the trips before it.
        let fetches = self.values().filter(|&value| matches!(graph[value].op, Op::Sample { .. }));
        search.spread(self.start, fetches.collect(), |_| {});
        let mut holders = FxHashMap::default();
        for (number, variable) in
            self.variables.iter().enumerate().filter(|it| !search.is_marked(it.1.carried))
        {
            holders.extend([(variable.next, number), (variable.carried, number)]);
        }
        let mut is_taken = vec![false; self.variables.len()];
        for leaving in &mut self.leaving {
            let mut pending = vec![leaving.value];
            for _ in 0..PAIRING_STEPS {
                let Some(value) = pending.pop() else { break };
                if let Some(&number) = holders.get(&value).filter(|&&number| !is_taken[number]) {
                    (leaving.holder, is_taken[number]) = (Some(number), true);
                    break;
                }
                if graph[value].op == Op::Select {
                    pending.extend_from_slice(&graph.args(value)[1..]);
                }
            }
        }
    }
}
