//! What selection needs to know of each IR value: its users, its loop, and the vector that it came from.

use std::cell::OnceCell;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::layout::Layout;
use crate::ir::range::Range;
use crate::ir::{Graph, Op, Reader, Sink, Table, Use, Value};
use crate::model::interface::{Binding, Interfaces, UniformScalar};
use crate::opt::rule::Rule;

/// The scope of a value outside all loops.
pub(super) const TOP: u32 = 0;

/// The family of all literals.
pub(super) const LITERALS: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Facts {
    pub live: bool,
    /// The position needs it.
    pub in_position: bool,
    pub uses: u32,
    /// The uses that may decide its arithmetic form: for what the position needs, only the position's.
    pub form_uses: u32,
    /// One of those uses is not as a term of a sum.
    pub used_whole: bool,
    /// One more than the index of the innermost loop that it varies in, or [`TOP`].
    pub scope: u32,
    /// A hash of its expression that ignores components, so the components of one vector share it.
    pub family: u32,
}

/// The facts of a graph's values.
pub(super) struct Analysis<'a> {
    pub graph: &'a Graph,
    pub interfaces: &'a Interfaces,
    pub layout: &'a Layout,
    rule: OnceCell<Rule>,
    /// The live `Repeat` and `After` values, in order.
    pub repeats: Vec<Value>,
    pub afters: Vec<Value>,
    facts: Table<Facts>,
}

impl std::ops::Index<Value> for Analysis<'_> {
    type Output = Facts;

    fn index(&self, value: Value) -> &Facts {
        &self.facts[value]
    }
}

impl<'a> Analysis<'a> {
    pub fn new(graph: &'a Graph, live: &Table<bool>, interfaces: &'a Interfaces, layout: &'a Layout) -> Self {
        let cone = graph.position_cone();
        let facts = graph.tabulate(|value, _| Facts {
            live: live[value],
            in_position: cone[value],
            ..Facts::default()
        });
        let mut analysis = Analysis {
            graph,
            interfaces,
            layout,
            rule: OnceCell::new(),
            repeats: Vec::new(),
            afters: Vec::new(),
            facts,
        };
        analysis.note_uses(live);
        analysis.find_scopes_and_families();
        analysis
    }

    /// The rule for arithmetic, which only a shader with a sum inside a sum needs.
    pub fn rule(&self) -> &Rule {
        self.rule.get_or_init(|| Rule::new(self.graph, |_| Range::ANY))
    }

    /// The live values, operands first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.graph.values().filter(|&value| self[value].live)
    }

    /// The live variables of the loop that `repeat` closes, each with its next value.
    pub fn variables(&self, repeat: Value) -> impl Iterator<Item = (Value, Value)> {
        let pairs = self.graph.args(repeat)[2..].chunks_exact(2);
        pairs.map(|pair| (pair[0], pair[1])).filter(|&(carried, _)| self[carried].live)
    }

    fn note_uses(&mut self, live: &Table<bool>) {
        let graph = self.graph;
        graph.uses(live).for_each(|Use { value, reader }| {
            let (by_position, whole) = match reader {
                Reader::Output(sink) => (matches!(sink, Sink::Position(_)), true),
                Reader::Value(user, _) => {
                    let (op, user) = (graph[user].op, self[user]);
                    (user.in_position, op != Op::Add && (op != Op::Neg || user.used_whole))
                }
            };
            let used = &mut self.facts[value];
            used.uses += 1;
            if by_position || !used.in_position {
                used.form_uses += 1;
                used.used_whole |= whole;
            }
        });
    }

    fn find_scopes_and_families(&mut self) {
        let graph = self.graph;
        let mut open: SmallVec<[u32; 4]> = SmallVec::new();
        for value in graph.values() {
            if !self[value].live {
                continue;
            }
            let args = graph.args(value);
            let scope = match graph[value].op {
                Op::Loop => {
                    open.push(value.index() as u32 + 1);
                    value.index() as u32 + 1
                }
                Op::Repeat => {
                    self.repeats.push(value);
                    open.pop();
                    open.last().copied().unwrap_or(TOP)
                }
                Op::After => {
                    self.afters.push(value);
                    self[args[0]].scope
                }
                // An inner loop opens later than those around it.
                _ => args.iter().map(|&arg| self[arg].scope).max().unwrap_or(TOP),
            };
            let family = self.family(value);
            let facts = &mut self.facts[value];
            (facts.scope, facts.family) = (scope, family);
        }
    }

    fn family(&self, value: Value) -> u32 {
        let mut hasher = FxHasher::default();
        let args = self.graph.args(value);
        match self.graph[value].op {
            Op::Const(_) | Op::Undef => return LITERALS,
            Op::Neg => return self[args[0]].family,
            Op::Loop | Op::Repeat => value.index().hash(&mut hasher),
            Op::Pick => (args[0].index(), self[args[1]].family).hash(&mut hasher),
            // What the host computes has no shape, so any four can share a register.
            Op::Uniform(scalar)
                if matches!(self.interfaces.uniform(scalar).binding, Binding::Host { .. }) =>
            {
                return LITERALS;
            }
            Op::Uniform(scalar) => {
                // Where the layout is free, a matrix can be read by rows as well as by columns.
                let shape = &self.interfaces.uniform(scalar).shape;
                let free = matches!(self.layout, Layout::Free);
                let unit = if free { shape.element_size() } else { shape.components.into() };
                Op::Uniform(UniformScalar { index: scalar.index / unit, ..scalar }).hash(&mut hasher);
            }
            Op::Input { variable, index } => {
                let size = u32::from(self.interfaces.vertex.inputs[variable as usize].shape.components);
                Op::Input { variable, index: index / size }.hash(&mut hasher);
            }
            op => {
                std::mem::discriminant(&op).hash(&mut hasher);
                args.iter().for_each(|&arg| hasher.write_u32(self[arg].family ^ 1));
            }
        }
        hasher.finish() as u32
    }
}
