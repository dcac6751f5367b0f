//! The live loops of a graph as a tree: each with its body, its variables and the values that leave it.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Op, Table, Value};
use crate::model::source::Origin;

/// How many selects are looked through to find the variable that a result is the last value of.
const PAIRING_STEPS: usize = 16;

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
    pub after: Value,
    pub value: Value,
    /// A variable that can hold it once the loop has been left: nothing is lost if that one stops changing.
    pub holder: Option<usize>,
}

pub(super) struct Region {
    pub start: Value,
    pub origin: Origin,
    /// An [`Op::Exit`], or any other condition.
    pub exit: Value,
    pub body: Vec<Step>,
    pub variables: Vec<Variable>,
    pub leaving: Vec<Leaving>,
    /// The conditions in the body, outside inner loops, that the exit depends on.
    pub tests: Vec<Value>,
}

pub(super) struct Regions {
    /// What is outside all loops.
    pub top: Vec<Step>,
    pub loops: Vec<Region>,
}

impl Regions {
    pub fn new(graph: &Graph) -> Regions {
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
                    loops[inner].exit = args[1];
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
                    let leaving = Leaving { after: value, value: args[1], holder: None };
                    loops[closed[&args[0]]].leaving.push(leaving);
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
        let mut search = Search { graph, nexts, marks: graph.table(0), mark: 0 };
        loops.iter_mut().for_each(|region| region.study(&mut search));
        Regions { top, loops }
    }
}

/// Marks what values depend on, within one loop.
struct Search<'a> {
    graph: &'a Graph,
    nexts: FxHashMap<Value, Value>,
    marks: Table<u32>,
    mark: u32,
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
                (Op::Exit, args) => pending.push(args[1]),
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
        let (body, variables, leaving, tests) = Default::default();
        Region { start, origin, exit: start, body, variables, leaving, tests }
    }

    fn values(&self) -> impl Iterator<Item = Value> {
        self.body.iter().filter_map(|&step| if let Step::Value(value) = step { Some(value) } else { None })
    }

    fn study(&mut self, search: &mut Search) {
        let graph = search.graph;
        search.mark += 1;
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
