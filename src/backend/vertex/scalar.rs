//! Machine operations of one lane each: what lowering produces and packing reads.
//!
//! Lowering writes a `mov` wherever a result is clamped, predicated or exported, or starts a select or a loop
//! variable. [`Scalars::absorb_moves`] then lets each such move take over the operation that feeds it.

use std::ops::Range;

use super::layout::Columns;
use super::operand::{Addresses, BlockId, Id, Opcode, Operand, Test};
use crate::ir::Sink;
use crate::model::program::Attribute;
use crate::model::source::Origin;
use index_vec::IndexVec;

/// One operation. Its result is the value whose [`Id`] is its index.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub op: Opcode,
    /// A range of [`Scalars::operands`]. A dot has the two factors of each product in turn.
    pub args: Range<u32>,
    pub saturate: bool,
    pub test: Test,
    /// The value whose sign is tested, unless the test always passes.
    pub guard: Option<Id>,
    /// The value whose cell it writes. Where the test fails, that value stays.
    pub overwrites: Option<Id>,
    /// It is needed even if nothing reads it: an export, a jump or a loop variable's next value.
    pub root: bool,
    /// How many live nodes read or overwrite it.
    pub users: u32,
    pub block: BlockId,
    pub family: u32,
    pub origin: Origin,
}

impl Node {
    pub fn is_live(&self) -> bool {
        self.root || self.users > 0
    }
}

/// A program of scalar operations, operands first and in the order of their blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Scalars {
    pub nodes: IndexVec<Id, Node>,
    pub operands: Vec<Operand>,
    /// The indices that tables are read with. None of them reads a table.
    pub addresses: Addresses,
    pub columns: Columns,
    pub attributes: Vec<Attribute>,
    /// Whether any of their inputs has a `component`.
    pub keeps_components: bool,
    /// For a debugger: each node that is a value of the graph's lineage, with the position of that value. Sorted.
    pub lineage: Vec<(Id, u32)>,
    /// The node that writes each output, in the order of the sinks.
    pub outputs: Vec<(Sink, Id)>,
}

/// Whether two sinks are components of one vector.
pub(super) fn same_vector(a: Sink, b: Sink) -> bool {
    match (a, b) {
        (Sink::Position(_), Sink::Position(_)) => true,
        (Sink::Varying(a), Sink::Varying(b)) => a.location == b.location,
        _ => false,
    }
}

impl Scalars {
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[id]
    }

    pub fn args(&self, id: Id) -> &[Operand] {
        let range = &self.node(id).args;
        &self.operands[range.start as usize..range.end as usize]
    }

    /// The nodes that must come before a node.
    pub fn needs(&self, id: Id) -> impl Iterator<Item = Id> {
        let read = self.args(id).iter().filter_map(|arg| arg.needs(&self.addresses));
        read.chain(self.node(id).guard).chain(self.node(id).overwrites)
    }

    /// Fills in the lineage from what each value has become. A plain move is what it moves.
    pub fn trace_lineage(&mut self, operands: impl Iterator<Item = (u32, Operand)>) {
        self.lineage
            .extend(operands.filter(|it| it.1.is_plain()).filter_map(|(first, it)| Some((it.id()?, first))));
        self.lineage.sort_unstable();
        let mut moved = Vec::new();
        for (id, node) in self.nodes.iter_enumerated().filter(|_| !self.lineage.is_empty()) {
            if node.op == Opcode::Mov && !node.saturate && node.guard.is_none() && self.args(id)[0].is_plain()
            {
                let sources = self.args(id)[0].id().into_iter().flat_map(|source| self.ancestors(source));
                moved.extend(sources.map(|first| (id, first)));
            }
        }
        self.lineage.extend(moved);
        self.lineage.sort_unstable();
    }

    /// The positions of the values of the lineage that a node is.
    pub fn ancestors(&self, id: Id) -> impl Iterator<Item = u32> {
        let rest = &self.lineage[self.lineage.partition_point(|it| it.0 < id)..];
        rest.iter().take_while(move |it| it.0 == id).map(|it| it.1)
    }

    fn count_users(&mut self) {
        let mut users: IndexVec<Id, u32> = index_vec::index_vec![0; self.nodes.len()];
        for id in self.nodes.indices().rev() {
            self.nodes[id].users = users[id];
            if self.nodes[id].is_live() {
                self.needs(id).for_each(|needed| users[needed] += 1);
            }
        }
    }

    /// Folds moves into what they read, and counts each node's users.
    ///
    /// With `keep_signs`, no operand gains a negation.
    pub fn absorb_moves(&mut self, keep_signs: bool) {
        self.count_users();
        // For each move to an output, the number of moves to that vector which read the same value. A vector
        // that is also read elsewhere has 0: it is computed in a temporary, so that its lanes stay together.
        let mut readers: IndexVec<Id, u32> = index_vec::index_vec![1; self.nodes.len()];
        for vector in self.outputs.chunk_by(|a, b| same_vector(a.0, b.0)) {
            let source = |id: Id| self.args(id)[0].id();
            let count = |value| vector.iter().filter(|output| source(output.1) == Some(value)).count() as u32;
            let is_shared = vector
                .iter()
                .filter_map(|output| source(output.1))
                .any(|value| self.node(value).users > count(value));
            for &(_, id) in vector {
                readers[id] = source(id).filter(|_| !is_shared).map_or(0, count);
            }
        }
        for (id, &readers) in readers.iter_enumerated() {
            let node = self.node(id);
            if node.op == Opcode::Mov && node.is_live() && readers > 0 {
                self.absorb(id, readers, keep_signs);
            }
        }
        self.count_users();
    }

    /// `readers` counts this move and those that will share its instruction.
    fn absorb(&mut self, id: Id, readers: u32, keep_signs: bool) {
        let (operand, outer) = (self.args(id)[0], self.node(id).clone());
        let Some(inner) = operand.id().map(|source| self.node(source).clone()) else { return };
        let is_bare = !outer.saturate && outer.overwrites.is_none() && operand.is_plain();
        // Clamping a second copy of a shared operation costs no more than the move, and keeps lanes alike.
        let is_clamp = outer.saturate && !inner.op.is_scalar() && operand.is_plain();
        let is_broadcast = inner.users == readers && inner.op.has_lanes() && inner.overwrites.is_none();
        let is_free = inner.users == 1 || is_clamp || is_broadcast;
        let takes_sign = !keep_signs && !inner.saturate && (inner.op.is_affine() || inner.op == Opcode::Dot);
        if !is_free
            || inner.block != outer.block
            || operand.absolute
            || operand.negate && !takes_sign
            || inner.overwrites.is_some() && !is_bare
            || inner.op.is_scalar() && outer.guard.is_some()
        {
            return;
        }
        let mut args = inner.args.clone();
        if operand.negate {
            args = self.negated_args(&inner);
        }
        let conditional = if inner.overwrites.is_some() { &inner } else { &outer };
        self.nodes[id] = Node {
            op: inner.op,
            args,
            saturate: inner.saturate || outer.saturate,
            test: conditional.test,
            guard: conditional.guard,
            overwrites: conditional.overwrites,
            origin: inner.origin.or(outer.origin),
            ..outer
        };
    }

    /// New operands that give a sum or a product the other sign.
    fn negated_args(&mut self, node: &Node) -> Range<u32> {
        let start = self.operands.len() as u32;
        for (place, index) in node.args.clone().enumerate() {
            let operand = self.operands[index as usize];
            let is_second_factor = node.op.multiplies() && place % 2 == 1;
            self.operands.push(if is_second_factor { operand } else { operand.negated() });
        }
        start..self.operands.len() as u32
    }
}
