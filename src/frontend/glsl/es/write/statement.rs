//! Statements, as structured control flow.

use rspirv::dr::Operand;
use spirv::{LoopControl, Op, SelectionControl};

use super::{Id, Writer, references};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::tree::{Arm, Case, ExprId, Loop, Statement, VariableId};

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    end: Id,
    next_trip: Id,
}

impl Writer<'_> {
    /// Leaves out what follows a jump.
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        if self.block.is_none() || self.is_full() {
            return;
        }
        match *statement {
            Statement::Expression(at, value) => {
                self.start_statement(at);
                self.value(value);
            }
            Statement::Declare(variable, value) => {
                self.start_statement(self.tree.variables[variable].at);
                let value = value.map(|value| self.value(value));
                self.declare(variable, value);
            }
            Statement::Block(at, ref statements) => {
                let outer = self.debug.scope;
                if statements.iter().any(|statement| matches!(statement, Statement::Declare(..))) {
                    self.describe_block(at);
                }
                self.statements(statements);
                self.debug.scope = outer;
            }
            Statement::If(ref arms, ref otherwise) => self.selection(arms, otherwise.as_deref()),
            Statement::Loop(ref it) => self.repetition(it),
            Statement::Switch(at, selector, ref cases) => self.switch(at, selector, cases),
            Statement::Break(at) => self.leave(at, Op::Branch, &[self.exits.end]),
            Statement::Continue(at) => self.leave(at, Op::Branch, &[self.exits.next_trip]),
            Statement::Discard(at) => self.leave(at, Op::Kill, &[]),
            Statement::Return(at, value) => {
                self.start_statement(at);
                let value = value.map(|value| self.value(value));
                self.leave_function(value);
            }
        }
    }

    fn declare(&mut self, variable: VariableId, value: Option<Id>) {
        self.describe_local(variable, None);
        if let Some(value) = value {
            let pointer = self.variable(variable);
            self.store(pointer, value);
        }
    }

    fn leave(&mut self, at: Span, op: Op, operands: &[Id]) {
        self.start_statement(at);
        self.mark_position();
        self.end_block(op, references(operands).collect());
    }

    pub(super) fn leave_function(&mut self, value: Option<Id>) {
        self.mark_position();
        let op = if value.is_some() { Op::ReturnValue } else { Op::Return };
        self.end_block(op, references(value.as_slice()).collect());
    }

    fn selection_merge(&mut self, merge: Id) {
        self.mark_position();
        self.append(
            Op::SelectionMerge,
            None,
            vec![Operand::IdRef(merge), Operand::SelectionControl(SelectionControl::NONE)],
        );
    }

    /// Ends the block with a choice between two labels.
    pub(super) fn select(&mut self, condition: Id, [yes, no]: [Id; 2], merge: Id) {
        self.selection_merge(merge);
        self.end_block(Op::BranchConditional, references(&[condition, yes, no]).collect());
    }

    fn selection(&mut self, arms: &[Arm], otherwise: Option<&Statement>) {
        let mut merges = Vec::with_capacity(arms.len());
        for (index, arm) in arms.iter().enumerate() {
            self.start_statement(arm.at);
            let (condition, yes, merge) = (self.value(arm.condition), self.id(), self.id());
            let no = if index + 1 < arms.len() || otherwise.is_some() { self.id() } else { merge };
            self.select(condition, [yes, no], merge);
            self.begin_block(yes);
            self.statement(&arm.body);
            self.jump(merge);
            if no != merge {
                self.begin_block(no);
            }
            merges.push(merge);
        }
        otherwise.into_iter().for_each(|otherwise| self.statement(otherwise));
        for merge in merges.into_iter().rev() {
            self.jump(merge);
            self.begin_block(merge);
        }
    }

    /// Ends the block with the test of a loop, which goes on at `label`.
    fn test(&mut self, it: &Loop, label: Id) {
        let Some((condition, variable)) = it.condition else { return self.jump(label) };
        self.start_statement(if it.tests_first { it.at } else { self.tree.expressions[condition].at });
        let value = self.value(condition);
        variable.into_iter().for_each(|variable| self.declare(variable, Some(value)));
        self.mark_position();
        self.end_block(Op::BranchConditional, references(&[value, label, self.exits.end]).collect());
    }

    fn repetition(&mut self, it: &Loop) {
        let [header, first, next_trip, end] = std::array::from_fn(|_| self.id());
        let outer = std::mem::replace(&mut self.exits, Exits { end, next_trip });
        self.jump(header);
        self.begin_block(header);
        self.start_statement(it.at);
        self.mark_position();
        let control = Operand::LoopControl(LoopControl::NONE);
        self.append(Op::LoopMerge, None, references(&[end, next_trip]).chain([control]).collect());
        self.jump(first);
        self.begin_block(first);
        if it.tests_first && it.condition.is_some() {
            let body = self.id();
            self.test(it, body);
            self.begin_block(body);
        }
        self.statement(&it.body);
        self.jump(next_trip);
        self.begin_block(next_trip);
        if let Some(step) = it.step {
            self.start_statement(self.tree.expressions[step].at);
            self.value(step);
        }
        if it.tests_first {
            self.jump(header);
        } else {
            self.test(it, header);
        }
        self.exits = outer;
        self.begin_block(end);
    }

    fn switch(&mut self, at: Span, selector: ExprId, cases: &[Case]) {
        self.start_statement(at);
        let (selector, end) = (self.value(selector), self.id());
        let labels: Vec<Id> = cases.iter().map(|_| self.id()).collect();
        let mut operands: Vec<Operand> = references(&[selector, end]).collect();
        for (case, &label) in cases.iter().zip(&labels) {
            // Numbers beside `default` add nothing to it.
            if case.labels.contains(&None) {
                operands[1] = Operand::IdRef(label);
                continue;
            }
            operands.extend(
                case.labels
                    .iter()
                    .flatten()
                    .flat_map(|&number| [Operand::LiteralBit32(number), Operand::IdRef(label)]),
            );
        }
        self.selection_merge(end);
        self.end_block(Op::Switch, operands);
        let outer = (std::mem::replace(&mut self.exits.end, end), self.debug.scope);
        self.describe_block(at);
        for (case, label) in cases.iter().zip(labels) {
            self.jump(label);
            self.begin_block(label);
            self.statements(&case.body);
        }
        self.jump(end);
        (self.exits.end, self.debug.scope) = outer;
        self.begin_block(end);
    }
}
