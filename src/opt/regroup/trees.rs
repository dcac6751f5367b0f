//! Splits a graph into trees: regions of sums and products whose inner values nothing else reads.

use crate::ir::{Graph, Leaves, Op, Table, Value};
use crate::opt::mobility::{Mobility, mobilities};
use crate::opt::rule::Rule;

/// Longer accumulations are cut into several trees, which keeps their order and so few values alive.
const MOST_VALUES: u8 = 24;

/// A set of trees, or of other readers. Far apart ones may share a bit, which only blurs a price.
pub(super) type Readers = u64;

/// The part that a value plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Dead,
    /// It is not arithmetic that may be regrouped.
    Other,
    /// The result of a tree. One that is not `nested` is a plain sum of products, and stays so.
    Root {
        nested: bool,
    },
    Inner,
    /// A vector's lane times a reciprocal, read by several trees and by nothing else. Each may take the two apart.
    Scaled,
}

#[derive(Clone, Copy)]
struct Entry {
    role: Role,
    readers: Readers,
    uses: u32,
    /// The root of the one tree that reads it, until a second reader comes.
    owner: Option<Value>,
    /// For a root, the size of its tree.
    size: u8,
    has_other_readers: bool,
}

/// The trees of a graph.
pub(super) struct Trees<'a> {
    pub graph: &'a Graph,
    entries: Table<Entry>,
    pub rule: Rule,
    pub mobility: Table<Mobility>,
}

fn is_arithmetic(op: Op) -> bool {
    matches!(op, Op::Neg | Op::Add | Op::Mul | Op::Dot | Op::Mix)
}

/// Whether `value` multiplies the result of more arithmetic, or is a mix that no single slot can do.
fn nests(graph: &Graph, value: Value, is_inside: impl Fn(Value) -> bool) -> bool {
    let is_compound = |&arg: &Value| {
        let unsigned = graph.operand_of(Op::Neg, arg).unwrap_or(arg);
        is_arithmetic(graph[unsigned].op) && is_inside(unsigned)
    };
    match graph[value].op {
        Op::Mul | Op::Dot => graph.args(value).iter().any(is_compound),
        Op::Mix => !matches!(graph[graph.args(value)[2]].op, Op::Texel(_) | Op::Destination(_)),
        _ => false,
    }
}

impl<'a> Trees<'a> {
    /// The trees of `graph`, unless none is nested.
    pub fn new(graph: &'a Graph, leaves: &Leaves) -> Option<Trees<'a>> {
        graph.values().find(|&value| nests(graph, value, |_| true))?;
        let unread =
            Entry { role: Role::Dead, readers: 0, uses: 0, owner: None, size: 0, has_other_readers: false };
        let rule = Rule::new(graph, |op| leaves.range(op));
        let mut trees = Trees { graph, entries: graph.table(unread), rule, mobility: Table::new() };
        let mut reader: Readers = 1;
        for output in &graph.outputs {
            trees.read(output.value, reader, None);
            reader = reader.rotate_left(1);
        }
        // For each root, its own bit.
        let mut bits = graph.table(0);
        for value in graph.values().rev() {
            let (role, root) = trees.role_of(value);
            trees.entries[value].role = role;
            let readers = match role {
                Role::Dead => continue,
                Role::Scaled => trees.readers(value),
                Role::Inner => bits[root],
                _ if graph.args(value).is_empty() => continue,
                _ => {
                    reader = reader.rotate_left(1);
                    bits[root] = reader;
                    reader
                }
            };
            trees.entries[root].size += 1;
            let owner = matches!(role, Role::Inner | Role::Root { .. }).then_some(root);
            graph.args(value).iter().for_each(|&arg| trees.read(arg, readers, owner));
        }
        trees.mark_nested().then(|| Trees { mobility: mobilities(graph, leaves, &trees.rule), ..trees })
    }

    fn read(&mut self, value: Value, readers: Readers, owner: Option<Value>) {
        let entry = &mut self.entries[value];
        entry.owner = owner.filter(|_| entry.uses == 0 || entry.owner == owner);
        entry.readers |= readers;
        entry.uses += 1;
        entry.has_other_readers |= owner.is_none();
    }

    /// The role of a value whose readers are all known, and its root.
    fn role_of(&self, value: Value) -> (Role, Value) {
        let (graph, entry) = (self.graph, &self.entries[value]);
        let (op, args) = (graph[value].op, graph.args(value));
        let is_reciprocal = |arg: &Value| matches!(graph[*arg].op, Op::Rsq | Op::Rcp);
        let role = match entry.owner {
            _ if entry.uses == 0 => Role::Dead,
            _ if !is_arithmetic(op) || self.rule.is_fixed(value) => Role::Other,
            _ if op == Op::Mix && (self.is_narrow_mix(value) || !self.rule.is_open(value)) => Role::Other,
            _ if !self.rule.is_open(value) => Role::Root { nested: false },
            Some(root) if self.entries[root].size < MOST_VALUES => {
                return (Role::Inner, root);
            }
            _ if op == Op::Mul && !entry.has_other_readers && args.iter().any(is_reciprocal) => Role::Scaled,
            _ => Role::Root { nested: false },
        };
        (role, value)
    }

    fn mark_nested(&mut self) -> bool {
        let mut any = false;
        for value in self.graph.values() {
            let root = match self.role(value) {
                Role::Root { .. } => value,
                Role::Inner => self.entries[value].owner.unwrap_or(value),
                _ => continue,
            };
            if nests(self.graph, value, |arg| matches!(self.role(arg), Role::Inner | Role::Scaled)) {
                (self.entries[root].role, any) = (Role::Root { nested: true }, true);
            }
        }
        any
    }

    /// Whether the weight of a mix is an fx10 or will likely become one, so that the mix takes one slot.
    fn is_narrow_mix(&self, mix: Value) -> bool {
        let args = self.graph.args(mix);
        self.is_fx10(args[2]) || args.iter().all(|&arg| self.rule.ranges[arg].is_within(0.0, 1.0))
    }

    pub fn is_fx10(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Texel(_) | Op::Destination(_))
    }

    pub fn role(&self, value: Value) -> Role {
        self.entries[value].role
    }

    pub fn readers(&self, value: Value) -> Readers {
        self.entries[value].readers
    }

    pub fn uses(&self, value: Value) -> u32 {
        self.entries[value].uses
    }

    pub fn live(&self) -> Table<bool> {
        self.graph.tabulate(|value, _| self.role(value) != Role::Dead)
    }
}
