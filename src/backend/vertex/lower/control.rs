//! Selects as predicated writes, and loops as jumps.
//!
//! A loop is five blocks: what the exit and the code after the loop need, the jump out, the next values, their
//! copies into the loop's variables, and the jump back. Inner loops split the first and the third.

use super::Lowering;
use crate::backend::vertex::operand::{BlockId, Id, Opcode, Operand, Test};
use crate::ir::{Op, Value};

impl Lowering<'_, '_> {
    pub(super) fn select(&mut self, select: Value) -> Operand {
        let args = self.facts.graph.args(select);
        let (condition, then, otherwise) = (args[0], args[1], args[2]);
        let sides = [then, otherwise].map(|side| self.operand(side));
        // Literals are finite, so nothing can leak from the side not taken.
        if let [Some(then), Some(otherwise)] = sides.map(Operand::number)
            && then - otherwise + otherwise == then
        {
            let args = [self.operand(condition), Operand::literal(then - otherwise), sides[1]];
            return if otherwise == 0.0 {
                self.compute(Opcode::Mul, &args[..2])
            } else {
                self.compute(Opcode::Mad, &args)
            };
        }
        let inverted = self.moves_for_select(otherwise, then) < self.moves_for_select(then, otherwise);
        let (guard, test) = self.truth_test(condition, !inverted);
        let default = self.emit(Opcode::Mov, &[sides[usize::from(!inverted)]]);
        let id = self.emit(Opcode::Mov, &[sides[usize::from(inverted)]]);
        let node = self.node(id);
        (node.guard, node.test, node.overwrites) = (Some(guard), test, Some(default));
        Operand::value(id)
    }

    /// In halves, the moves that stay if `guarded` is written over `default`.
    fn moves_for_select(&self, guarded: Value, default: Value) -> u32 {
        let node = |value: Value| self.operands[value].id().map(|id| self.out.node(id));
        let is_private = |value: Value| {
            self.facts[value].uses == 1
                && self.operands[value].is_plain()
                && node(value).is_some_and(|node| node.block == self.block)
        };
        let takes_guard = node(guarded).is_some_and(|node| !node.op.is_scalar() && node.guard.is_none());
        let for_guarded = if is_private(guarded) && takes_guard { 0 } else { 2 };
        // A shared value may turn out to die here, and is then overwritten in place.
        let may_die = node(default).is_some() && self.operands[default].is_plain();
        for_guarded + if is_private(default) { 0 } else { 2 - u32::from(may_die) }
    }

    /// The test that passes where a boolean is `wanted`.
    fn truth_test(&mut self, condition: Value, wanted: bool) -> (Id, Test) {
        let opposite = self.facts.graph.operand_of(Op::Not, condition);
        let test = if wanted == opposite.is_none() { Test::True } else { Test::False };
        let operand = self.operand(opposite.unwrap_or(condition));
        let known =
            self.flags.iter().find(|&&(leaf, id)| leaf == operand && self.out.node(id).block == self.block);
        let id = operand.id().or(known.map(|flag| flag.1)).unwrap_or_else(|| {
            let id = self.emit(Opcode::Mov, &[operand]);
            self.flags.push((operand, id));
            id
        });
        (id, test)
    }

    /// Lowers the values of `scope` that `roots` need and that are not yet lowered.
    ///
    /// It calls itself for each level of loops, and `compile` bounds their number.
    pub(super) fn region(&mut self, roots: &[Value], scope: u32) {
        let graph = self.facts.graph;
        let mut seen = graph.table(false);
        let (mut pending, mut needed) = (roots.to_vec(), Vec::new());
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut seen[value], true) || self.operands[value] != Operand::NONE {
                continue;
            }
            if self.facts[value].scope == scope {
                needed.push(value);
            }
            if graph[value].op == Op::Repeat {
                pending.extend(self.needed_on_exit(value));
                pending.extend(self.facts.variables(value).flat_map(|(carried, next)| [carried, next]));
            } else {
                pending.extend_from_slice(graph.args(value));
            }
        }
        needed.sort_unstable();
        needed.into_iter().for_each(|value| self.value(value));
    }

    fn needed_on_exit(&self, repeat: Value) -> Vec<Value> {
        let graph = self.facts.graph;
        let afters = self.facts.afters.iter().map(|&after| graph.args(after));
        let leaving = afters.filter(|args| args[0] == repeat).map(|args| args[1]);
        leaving.chain([graph.args(repeat)[1]]).collect()
    }

    /// Lowers the loop that `repeat` closes. Whatever it reads from outside is lowered.
    pub(super) fn repeat(&mut self, repeat: Value) {
        let (facts, graph) = (self.facts, self.facts.graph);
        let (opening, exit) = (graph.args(repeat)[0], graph.args(repeat)[1]);
        let origin = graph[repeat].origin.or(graph[opening].origin).or(graph[exit].origin);
        for (carried, _) in facts.variables(repeat) {
            (self.family, self.origin) = (facts[carried].family, graph[carried].origin.or(origin));
            let initial = self.operand(graph.args(carried)[1]);
            self.operands[carried] = self.compute(Opcode::Mov, &[initial]);
        }
        self.block = self.block + 1;
        let head = self.block;
        self.region(&self.needed_on_exit(repeat), facts[opening].scope);
        self.origin = origin;
        let (guard, test) = self.truth_test(exit, true);
        let leave = self.jump(head);
        (self.node(leave).guard, self.node(leave).test) = (Some(guard), test);

        let next: Vec<Value> = facts.variables(repeat).map(|(_, next)| next).collect();
        self.region(&next, facts[opening].scope);
        self.origin = origin;
        self.advance(repeat);
        self.jump(head);
        self.node(leave).op = Opcode::Jump(self.block);
    }

    /// Gives all the variables their next values at once.
    fn advance(&mut self, repeat: Value) {
        let facts = self.facts;
        let variables: Vec<Option<Id>> =
            facts.variables(repeat).map(|(carried, _)| self.operand(carried).id()).collect();
        let mut copies = Vec::with_capacity(variables.len());
        for ((_, next), &variable) in facts.variables(repeat).zip(&variables) {
            let next = self.operand(next);
            if variable.map(Operand::value) != Some(next) {
                let reads = next.needs(&self.out.addresses);
                let is_overwritten = reads.is_some() && variables.contains(&reads);
                copies
                    .push((variable, if is_overwritten { self.compute(Opcode::Mov, &[next]) } else { next }));
            }
        }
        self.block = self.block + 1;
        for (variable, next) in copies {
            let id = self.emit(Opcode::Mov, &[next]);
            (self.node(id).overwrites, self.node(id).root) = (variable, true);
        }
    }

    fn jump(&mut self, target: BlockId) -> Id {
        self.block = self.block + 1;
        let id = self.emit(Opcode::Jump(target), &[]);
        self.node(id).root = true;
        self.block = self.block + 1;
        id
    }
}
