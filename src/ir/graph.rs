//! The graph of values and its one constructor, which folds, deduplicates and records the origin.

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use slotmap::{Key, SecondaryMap, SlotMap, new_key_type};

use super::{Op, Sink};
use crate::model::source::Origin;

new_key_type! {
    /// A value of one [`Graph`].
    pub(crate) struct Value;
}

/// What an analysis knows of each value.
pub(crate) type Table<T> = SecondaryMap<Value, T>;

impl Value {
    /// The value's position in its graph, from 0, which is its number in text. Values compare in that order.
    #[inline]
    pub fn index(self) -> usize {
        // Nothing is ever removed, so the slotmap hands out its slots in order, from 1.
        (self.data().as_ffi() as u32).wrapping_sub(1) as usize
    }
}

/// What is known of a value besides its operands, which [`Graph::args`] gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub origin: Origin,
    /// `NoContraction` or `Invariant` applies: compute it as written, whatever else the shader does.
    pub precise: bool,
    /// It is known to be 0 or 1.
    pub boolean: bool,
    first_arg: u32,
    arg_count: u32,
}

impl Node {
    #[inline]
    fn args<'a>(&self, all: &'a [Value]) -> &'a [Value] {
        &all[self.first_arg as usize..][..self.arg_count as usize]
    }

    /// Whether it is `op` on `args`.
    fn is(&self, op: Op, args: &[Value], all: &[Value]) -> bool {
        let own = self.args(all);
        self.op == op && (own == args || op.is_commutative() && own.iter().rev().eq(args))
    }
}

/// A value that leaves the shader.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    pub sink: Sink,
    pub value: Value,
    /// The last statement that wrote it.
    pub origin: Origin,
}

/// One reading of a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub value: Value,
    pub reader: Reader,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reader {
    Output(Sink),
    /// A value and the number of its operand. What a `Repeat` reads for a loop's variable, that variable reads.
    Value(Value, usize),
}

/// The values of one shader, operands first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: SlotMap<Value, Node>,
    /// The keys of `nodes`, which a slotmap cannot walk backwards.
    order: Vec<Value>,
    args: Vec<Value>,
    /// Values by the hash of their operation and operands. A collision only costs a duplicate.
    known: FxHashMap<u64, Value>,
    /// `false` for every value, once that has been asked for. A table is several times cheaper to copy than to fill.
    unmarked: OnceCell<Table<bool>>,
    pub outputs: Vec<Output>,
    /// For a debugger: positions in the graph that the passes began with, and the value here that each has become.
    /// [`Graph::rebuild_where`] keeps it. It is empty unless it was [started](Graph::start_lineage).
    pub lineage: Vec<(u32, Value)>,
    /// While set, new values are marked [`Node::precise`].
    pub precise: bool,
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self.nodes[value]
    }
}

impl Graph {
    /// An empty graph with room for `values` values.
    pub fn with_capacity(values: usize) -> Self {
        Graph {
            nodes: SlotMap::with_capacity_and_key(values),
            order: Vec::with_capacity(values),
            args: Vec::with_capacity(2 * values),
            known: FxHashMap::with_capacity_and_hasher(values, Default::default()),
            ..Graph::default()
        }
    }

    /// A copy with room for so many more values.
    pub fn with_room(&self, values: usize) -> Graph {
        let mut copy = Graph { unmarked: OnceCell::new(), ..self.clone() };
        copy.nodes.reserve(values);
        copy.order.reserve(values);
        copy.args.reserve(6 * values);
        copy
    }

    /// The number of values, dead ones included.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every value, operands first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone {
        self.order.iter().copied()
    }

    /// The values from the one whose [`Value::index`] is `start`.
    pub fn values_from(&self, start: usize) -> &[Value] {
        &self.order[start..]
    }

    /// A table with `entry` for every value.
    pub fn table<T: Clone>(&self, entry: T) -> Table<T> {
        let mut table = Table::with_capacity(self.len());
        // From the last, so that the table gets all its slots at once.
        table.extend(self.values().rev().map(|value| (value, entry.clone())));
        table
    }

    /// A table filled in one sweep. `entry` gets a value and the entries of those before it.
    pub fn tabulate<T>(&self, mut entry: impl FnMut(Value, &Table<T>) -> T) -> Table<T> {
        let mut table = Table::with_capacity(self.len());
        for value in self.values() {
            let entry = entry(value, &table);
            table.insert(value, entry);
        }
        table
    }

    /// The operands of a value.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        self.nodes[value].args(&self.args)
    }

    /// The number that a value is, if it is a constant.
    #[inline]
    pub fn as_const(&self, value: Value) -> Option<f32> {
        match self[value].op {
            Op::Const(bits) => Some(f32::from_bits(bits)),
            _ => None,
        }
    }

    /// The value of `op` on `args`: an existing one, a simpler one, or a new one from `origin`.
    pub fn add(&mut self, op: Op, args: &[Value], origin: Origin) -> Value {
        let folded = if args.is_empty() { None } else { self.fold(op, args, origin) };
        folded.unwrap_or_else(|| self.intern(op, args, origin))
    }

    /// As [`Graph::add`], but without simplifying.
    pub fn intern(&mut self, op: Op, args: &[Value], origin: Origin) -> Value {
        let Graph { nodes, args: all_args, known, .. } = self;
        // These are new each time.
        let entry = (!matches!(op, Op::Loop | Op::Carried | Op::Repeat)).then(|| known.entry(hash(op, args)));
        if let Some(Entry::Occupied(old)) = &entry
            && let node = &mut nodes[*old.get()]
            && node.is(op, args, all_args)
        {
            node.precise |= self.precise;
            node.origin = node.origin.or(origin);
            return *old.get();
        }
        let boolean = match op {
            Op::Lt | Op::Le | Op::Eq | Op::Ne | Op::Not | Op::And | Op::Or | Op::FrontFacing => true,
            Op::Const(bits) => bits == 0 || bits == 1f32.to_bits(),
            Op::Select | Op::Pick | Op::After => args.iter().skip(1).all(|&arg| nodes[arg].boolean),
            _ => false,
        };
        let (first_arg, arg_count) = (all_args.len() as u32, args.len() as u32);
        // A call to `memcpy` would cost more than these few copies.
        args.iter().for_each(|&arg| all_args.push(arg));
        let value = nodes.insert(Node { op, origin, precise: self.precise, boolean, first_arg, arg_count });
        if let Some(entry) = entry {
            entry.insert_entry(value);
        }
        self.order.push(value);
        self.unmarked.take();
        value
    }

    /// The value that is `op` on `args`, if there is one.
    pub fn find(&self, op: Op, args: &[Value]) -> Option<Value> {
        self.known.get(&hash(op, args)).copied().filter(|&old| self[old].is(op, args, &self.args))
    }

    /// Makes each value the start of its own [`Graph::lineage`].
    pub fn start_lineage(&mut self) {
        self.lineage = (0..).zip(self.values()).collect();
    }

    /// Gives a value another origin, as when a store to a named variable labels it.
    pub fn set_origin(&mut self, value: Value, origin: Origin) {
        self.nodes[value].origin = origin;
    }

    /// Marks `roots` and all that they depend on as [`Node::precise`].
    pub fn make_precise(&mut self, roots: impl IntoIterator<Item = Value>) {
        let reached = self.reached_from(roots);
        for (value, node) in &mut self.nodes {
            node.precise |= reached[value];
        }
    }

    /// Sends a value to a sink.
    pub fn output(&mut self, sink: Sink, value: Value, origin: Origin) {
        self.outputs.push(Output { sink, value, origin });
    }

    /// For each value, whether an output needs it.
    pub fn live(&self) -> Table<bool> {
        self.reached_from(self.outputs.iter().map(|output| output.value))
    }

    /// For each value, whether the position needs it.
    pub fn position_cone(&self) -> Table<bool> {
        let positions = self.outputs.iter().filter(|output| matches!(output.sink, Sink::Position(_)));
        self.reached_from(positions.map(|output| output.value))
    }

    /// Every reading by an output or a `live` value: the outputs first, then the values from the last.
    pub fn uses<'a>(&'a self, live: &'a Table<bool>) -> impl Iterator<Item = Use> {
        let by_value = move |user: Value| {
            let (args, is_repeat) = (self.args(user), self[user].op == Op::Repeat);
            args.iter().enumerate().filter_map(move |(index, &value)| {
                let user = if is_repeat && index >= 2 { args[index & !1] } else { user };
                live[user].then_some(Use { value, reader: Reader::Value(user, index) })
            })
        };
        let outputs = self.outputs.iter().map(|it| Use { value: it.value, reader: Reader::Output(it.sink) });
        outputs.chain(self.values().rev().filter(|&user| live[user]).flat_map(by_value))
    }

    /// For each value, how often it is read.
    pub fn use_counts(&self) -> Table<u32> {
        let mut counts = self.table(0);
        self.uses(&self.live()).for_each(|it| counts[it.value] += 1);
        counts
    }

    /// For each value, whether one of `roots` needs it. A loop variable that only feeds itself is not needed.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = Value>) -> Table<bool> {
        self.reached_until(roots, |_| false)
    }

    /// As [`Graph::reached_from`], but a value for which `is_cut` holds needs no operands.
    pub fn reached_until(
        &self,
        roots: impl IntoIterator<Item = Value>,
        is_cut: impl Fn(Value) -> bool,
    ) -> Table<bool> {
        let mut reached = self.unmarked.get_or_init(|| self.table(false)).clone();
        for root in roots {
            reached[root] = true;
        }
        for (place, &value) in self.order.iter().enumerate().rev() {
            if !reached[value] || is_cut(value) {
                continue;
            }
            let node = &self[value];
            if matches!(node.op, Op::Repeat) {
                self.reach_through_loops(&self.order[..=place], &mut reached, &is_cut);
                break;
            }
            node.args(&self.args).iter().for_each(|&arg| reached[arg] = true);
        }
        reached
    }

    /// Goes on with the sweep of [`Graph::reached_until`] from the last of `values`, which closes a loop.
    fn reach_through_loops(
        &self,
        values: &[Value],
        reached: &mut Table<bool>,
        is_cut: &dyn Fn(Value) -> bool,
    ) {
        // A loop's variable needs its next value, which the sweep has passed. Such values are followed at once.
        let (mut nexts, mut passed) = (FxHashMap::default(), Vec::new());
        for &place in values.iter().rev() {
            let mut current = Some(place).filter(|_| reached[place]);
            while let Some(value) = current {
                let (mut args, mut next) = (self.args(value), None);
                match self[value].op {
                    _ if is_cut(value) => args = &[],
                    Op::Repeat => {
                        nexts.extend(args[2..].chunks_exact(2).map(|pair| (pair[0], pair[1])));
                        args = &args[..2];
                    }
                    Op::Carried => next = nexts.get(&value).copied(),
                    _ => {}
                }
                if value == place && next.is_none() {
                    args.iter().for_each(|&arg| reached[arg] = true);
                    break;
                }
                // Backwards, so that the `Repeat` of an `After` is followed before the value that leaves it.
                for needed in args.iter().rev().copied().chain(next) {
                    if !std::mem::replace(&mut reached[needed], true) && needed > place {
                        passed.push(needed);
                    }
                }
                current = passed.pop();
            }
        }
    }

    /// A copy of the live values and the outputs, folded again.
    ///
    /// `replace` gets the new graph, an old value and its new operands, and may give the value to use for it.
    pub fn rebuild(&self, mut replace: impl FnMut(&mut Graph, Value, &[Value]) -> Option<Value>) -> Graph {
        self.rebuild_where(&self.live(), |new, old, args, _| replace(new, old, args))
    }

    /// As [`Graph::rebuild`], for the values marked `live`. `replace` also gets the new value of each earlier
    /// one, and must replace any value with an operand that is not marked.
    pub fn rebuild_where(
        &self,
        live: &Table<bool>,
        mut replace: impl FnMut(&mut Graph, Value, &[Value], &Table<Value>) -> Option<Value>,
    ) -> Graph {
        let mut new = Graph::with_capacity(live.values().filter(|&&live| live).count() + 8);
        let mut map = self.table(Value::null());
        let mut args = Vec::with_capacity(8);
        for value in self.values().filter(|&value| live[value]) {
            let node = &self[value];
            args.clear();
            if node.op == Op::Repeat {
                let pairs = self.args(value).chunks_exact(2).filter(|pair| live[pair[0]]);
                args.extend(pairs.flatten().map(|&arg| map[arg]));
            } else {
                args.extend(self.args(value).iter().map(|&arg| map[arg]));
            }
            new.precise = node.precise;
            map[value] =
                replace(&mut new, value, &args, &map).unwrap_or_else(|| new.add(node.op, &args, node.origin));
        }
        new.precise = false;
        new.lineage.reserve(self.lineage.len());
        new.lineage
            .extend(self.lineage.iter().filter(|it| live[it.1]).map(|&(first, old)| (first, map[old])));
        new.outputs.extend(self.outputs.iter().map(|old| Output { value: map[old.value], ..*old }));
        new
    }
}

#[inline]
fn hash(op: Op, args: &[Value]) -> u64 {
    let mut hasher = FxHasher::default();
    op.hash(&mut hasher);
    match *args {
        // The operands keep their order in the graph, which helps the vertex back end to line up lanes.
        [a, b] if op.is_commutative() => {
            (a.index().min(b.index()), a.index().max(b.index())).hash(&mut hasher)
        }
        _ => args.iter().for_each(|arg| hasher.write_usize(arg.index())),
    }
    hasher.finish()
}
