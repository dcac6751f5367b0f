//! The selection of comparisons, boolean connectives and selects.
//!
//! A complement costs nothing: it flips a test, picks another formula or exchanges the sides of a select.

use smallvec::smallvec;

use super::Selector;
use super::form::{Expr, Form, Term};
use crate::backend::fragment::machine::{Combine, Function, Kind, Operand, Test};
use crate::ir::{Op, Value};

impl Selector<'_> {
    /// The boolean that says whether `form` passes `test`.
    pub(super) fn tested(&mut self, form: Form, test: Test) -> Expr {
        let expr = self.extensible(form, Expr::is_bare);
        Expr { test: Some(test), boolean: true, origin: self.origin, ..expr }
    }

    pub(super) fn compare(&mut self, op: Op, a: Value, b: Value) -> Form {
        let exact =
            self.facts.rule.is_exact(a) || self.facts.rule.is_exact(b) || matches!(op, Op::Eq | Op::Ne);
        let precise = self.graph[a].precise || self.graph[b].precise;
        let (a, b) = (self.take(a), self.take(b));
        let difference = match (a, b) {
            (Form::Const(0.0), b) => b,
            (a, Form::Const(0.0)) => self.negate(a),
            (a, b) => {
                let negated = self.negate(a);
                self.add(b, negated, precise, exact)
            }
        };
        if let Some(form) = self.sign_test(op, &difference) {
            return form;
        }
        match op {
            Op::Lt => Form::Expr(self.tested(difference, Test::Positive)),
            Op::Le => Form::Expr(self.tested(difference, Test::NotNegative)),
            Op::Eq => Form::Expr(self.tested(difference, Test::Zero)),
            _ => {
                let equal = Form::Expr(self.tested(difference, Test::Zero));
                Form::Complement(self.operand(equal))
            }
        }
    }

    /// The comparison of 0 with an operand, as a sign that a select can test by itself.
    fn sign_test(&self, op: Op, difference: &Form) -> Option<Form> {
        let &Form::Operand(operand) = difference else { return None };
        // A zero that `frc` made can select as negative once it is negated.
        let writer = operand.source.writer().map(|inst| self.machine.inst(inst).kind);
        if matches!(writer, Some(Kind::Function(Function::Fract, _))) {
            return None;
        }
        Some(match op {
            Op::Lt => Form::Negative { operand: operand.negated(), complement: false },
            Op::Le => Form::Negative { operand, complement: true },
            _ => Form::Negative {
                operand: Operand { abs: true, neg: true, ..operand },
                complement: op == Op::Eq,
            },
        })
    }

    pub(super) fn not(&mut self, form: Form) -> Form {
        match form {
            Form::Complement(operand) => Form::Operand(operand),
            Form::Negative { operand, complement } => Form::Negative { operand, complement: !complement },
            Form::Expr(mut expr)
                if matches!(expr.test, Some(Test::Positive | Test::NotNegative)) && expr.scale == 1.0 =>
            {
                expr.negate_terms();
                let strict = expr.test == Some(Test::Positive);
                Form::Expr(Expr {
                    test: Some(if strict { Test::NotNegative } else { Test::Positive }),
                    ..expr
                })
            }
            Form::Expr(expr) if expr.is_bare() => Form::Expr(self.tested(Form::Expr(expr), Test::Zero)),
            form => Form::Complement(self.operand(form)),
        }
    }

    /// A boolean as an operand, and whether the operand holds its complement.
    pub(super) fn literal_boolean(&mut self, form: Form) -> (Operand, bool) {
        match form {
            Form::Complement(operand) => (operand, true),
            form => (self.operand(form), false),
        }
    }

    /// `a && b` or `a || b`, in one slot.
    pub(super) fn connect(&mut self, op: Op, a: Form, b: Form) -> Form {
        let (a, b) = match self.connect_with_test(op, a, b) {
            Ok(form) => return form,
            Err(pair) => *pair,
        };
        let (mut a, mut b) = (self.literal_boolean(a), self.literal_boolean(b));
        if a.1 {
            std::mem::swap(&mut a, &mut b);
        }
        let (x, y) = (self.term(1.0, a.0, Operand::ONE), self.term(1.0, b.0, Operand::ONE));
        let (product, minus_y) = (self.term(1.0, a.0, b.0), Term { k: -y.k, ..y });
        let (terms, test) = match (op, a.1, b.1) {
            (Op::And, false, false) => (smallvec![product], None),
            (Op::And, false, true) => (smallvec![x, minus_y], Some(Test::Positive)),
            (Op::And, true, _) => (smallvec![x, y], Some(Test::Zero)),
            (_, false, false) => (smallvec![x, y], Some(Test::Positive)),
            (_, false, true) => (smallvec![x, minus_y], Some(Test::NotNegative)),
            (_, true, _) => (smallvec![product], Some(Test::Zero)),
        };
        Form::Expr(Expr { test, boolean: true, ..self.expr(Combine::Add, terms) })
    }

    /// `a && b` or `a || b` where one side may be undefined while the other decides. Only a product with 0 hides it.
    pub(super) fn connect_guarded(&mut self, op: Op, a: Form, b: Form) -> Form {
        let [a, b] = [a, b].map(|form| {
            let undecided = if op == Op::And { form } else { self.not(form) };
            self.operand(undecided)
        });
        let product = self.expr(Combine::Add, smallvec![self.term(1.0, a, b)]);
        Form::Expr(Expr { test: (op == Op::Or).then_some(Test::Zero), boolean: true, ..product })
    }

    /// `x + y > 0 && c` as `x*c + y*c > 0`, which takes one slot where the comparison alone did.
    fn connect_with_test(&mut self, op: Op, a: Form, b: Form) -> Result<Form, Box<(Form, Form)>> {
        let takes_factor = |expr: &Expr| {
            op == Op::And
                && expr.combine == Combine::Add
                && expr.test == Some(Test::Positive)
                && expr.scale == 1.0
                && expr.terms.len() <= 2
                && expr.terms.iter().all(Term::fits_an_operand)
        };
        match (a, b) {
            (Form::Expr(expr), other) | (other, Form::Expr(expr))
                if takes_factor(&expr) && !matches!(other, Form::Complement(_)) =>
            {
                let flag = self.operand(other);
                let terms = expr.terms.iter().map(|term| self.term(term.k, term.a, flag)).collect();
                Ok(Form::Expr(Expr { terms, exact: true, position: self.position, ..expr }))
            }
            pair => Err(Box::new(pair)),
        }
    }

    pub(super) fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Form {
        let boolean = self.graph[then].boolean && self.graph[otherwise].boolean;
        let (mut then, mut otherwise) = (self.take(then), self.take(otherwise));
        let mut condition = self.take(condition);
        if matches!((&condition, &then), (Form::Expr(_), Form::Const(0.0))) {
            condition = self.not(condition);
            std::mem::swap(&mut then, &mut otherwise);
        }
        let (negative, complement, flag) = match condition {
            Form::Negative { operand, complement } => (operand, complement, None),
            form => {
                let (flag, complement) = self.literal_boolean(form);
                (flag.negated(), complement, Some(flag))
            }
        };
        if complement {
            std::mem::swap(&mut then, &mut otherwise);
        }
        if let (Some(flag), Form::Const(0.0)) = (flag, &otherwise) {
            // In the ALU, zero times anything is zero, so this product hides the side that is not taken.
            let then = self.factor(then);
            return self.sum(smallvec![self.term(then.k, then.a, flag)]);
        }
        let terms = smallvec![self.single_term(then), self.single_term(otherwise)];
        Form::Expr(Expr { condition: negative, boolean, ..self.expr(Combine::Select, terms) })
    }
}
