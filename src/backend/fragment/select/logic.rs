//! The selection of comparisons, boolean connectives and selects.
//!
//! A complement costs nothing: it flips a test, picks another formula or exchanges the sides of a select.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Selector;
use super::form::{Expr, Form, Term};
use crate::backend::fragment::machine::{Combine, Function, Kind, Operand, Target, Test};
use crate::ir::{Op, Value};

/// The product of two booleans that `form` is, and whether it is the complement of that.
fn as_product(form: &Form) -> Option<(Term, bool)> {
    match form {
        Form::Expr(expr @ Expr { of_flags: true, boolean: true, combine: Combine::Add, scale: 1.0, .. }) => {
            let (&[term], None | Some(Test::Zero)) = (&expr.terms[..], expr.test) else { return None };
            (term.k == 1.0).then_some((term, expr.test.is_some()))
        }
        _ => None,
    }
}

impl Selector<'_> {
    /// Finds each comparison that is the complement of an earlier one, which then has one more use.
    pub(super) fn find_complements(&mut self) {
        let mut seen = FxHashMap::default();
        for value in self.graph.values() {
            let (op, opposite, a, b) = match (self.graph[value].op, self.graph.args(value)) {
                (Op::Eq, &[a, b]) => (Op::Eq, Op::Ne, a.min(b), a.max(b)),
                (Op::Ne, &[a, b]) => (Op::Ne, Op::Eq, a.min(b), a.max(b)),
                (Op::Lt, &[a, b]) => (Op::Lt, Op::Le, a, b),
                (Op::Le, &[a, b]) => (Op::Le, Op::Lt, b, a),
                _ => continue,
            };
            // A comparison with 0 often takes no slot.
            if self.uses[value].count == 0
                || [a, b].iter().any(|&side| self.graph.as_const(side) == Some(0.0))
            {
                continue;
            }
            match seen.get(&(opposite, a, b)) {
                Some(&earlier) => {
                    self.uses[value].complement_of = Some(earlier);
                    self.uses[earlier].count += 1;
                }
                None => drop(seen.insert((op, a, b), value)),
            }
        }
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
            // What is tested is never negative.
            Form::Expr(expr) if expr.of_flags && expr.test == Some(Test::Zero) && expr.scale == 1.0 => {
                let is_boolean = expr.combine != Combine::Add || expr.terms.len() == 1;
                Form::Expr(Expr { test: (!is_boolean).then_some(Test::Positive), ..expr })
            }
            Form::Expr(expr) if self.is_neither(&expr) => Form::Expr(Expr { test: None, ..expr }),
            Form::Expr(expr) if expr.is_bare() => Form::Expr(self.tested(Form::Expr(expr), Test::Zero)),
            form => Form::Complement(self.operand(form)),
        }
    }

    /// Whether `expr` tests the product of two booleans for 0.
    fn is_neither(&self, expr: &Expr) -> bool {
        let is_boolean = |operand: Operand| {
            let alu = operand.source.writer().and_then(|inst| self.machine.inst(inst).alu());
            operand.is_plain() && alu.is_some_and(|alu| alu.target == Target::Boolean)
        };
        (expr.combine, expr.test, expr.scale) == (Combine::Add, Some(Test::Zero), 1.0)
            && matches!(expr.terms[..], [Term { k: 1.0, a, b, .. }] if is_boolean(a) && is_boolean(b))
    }

    /// A boolean as an operand, and whether the operand holds its complement.
    pub(super) fn literal_boolean(&mut self, form: Form) -> (Operand, bool) {
        match form {
            Form::Complement(operand) => (operand, true),
            form => (self.operand(form), false),
        }
    }

    /// `a && b` or `a || b`, in one slot. That slot has room for a third boolean, if one side is a product of two.
    pub(super) fn connect(&mut self, op: Op, a: Form, b: Form) -> Form {
        if op == Op::And {
            return self.both(a, b);
        }
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.both(a, b);
        self.not(neither)
    }

    fn both(&mut self, a: Form, b: Form) -> Form {
        let (a, b) = match self.both_with_test(a, b) {
            Ok(form) => return form,
            Err(pair) => *pair,
        };
        let (a, b) = if as_product(&a).is_some() { (a, b) } else { (b, a) };
        let (x, x_is_complement) = as_product(&a).unwrap_or_else(|| self.flag(a));
        // A minimum can receive a second product in its own packet.
        let second = as_product(&b).filter(|&(_, is_complement)| !is_complement && !x_is_complement);
        let (y, y_is_complement) = second.unwrap_or_else(|| self.flag(b));
        let minus = |term: Term| Term { k: -term.k, ..term };
        let (combine, terms, test) = match (x_is_complement, y_is_complement) {
            (false, false) if x.factors() + y.factors() <= 2 => {
                (Combine::Add, smallvec![self.term(1.0, x.a, y.a)], None)
            }
            (false, false) => (Combine::Min, smallvec![x, y], None),
            (false, true) => (Combine::Add, smallvec![x, minus(y)], Some(Test::Positive)),
            (true, false) => (Combine::Add, smallvec![minus(x), y], Some(Test::Positive)),
            (true, true) => (Combine::Add, smallvec![x, y], Some(Test::Zero)),
        };
        Form::Expr(Expr { test, boolean: true, of_flags: true, ..self.expr(combine, terms) })
    }

    /// A boolean as a term of one factor, and whether that holds its complement.
    fn flag(&mut self, form: Form) -> (Term, bool) {
        let (operand, is_complement) = self.literal_boolean(form);
        (self.term(1.0, operand, Operand::ONE), is_complement)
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
    fn both_with_test(&mut self, a: Form, b: Form) -> Result<Form, Box<(Form, Form)>> {
        let takes_factor = |expr: &Expr| {
            expr.combine == Combine::Add
                && !expr.of_flags
                && expr.test == Some(Test::Positive)
                && expr.scale == 1.0
                && expr.terms.len() <= 2
                && expr.terms.iter().all(Term::fits_an_operand)
        };
        match (a, b) {
            (Form::Expr(expr), other) | (other, Form::Expr(expr))
                if takes_factor(&expr)
                    && !matches!(other, Form::Complement(_))
                    && as_product(&other).is_none() =>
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
        // Only the second side can be a product, and a zero there takes no select.
        let wants_swap = match (&then, &otherwise) {
            (Form::Const(0.0), _) => true,
            (_, Form::Const(0.0) | Form::Expr(_)) => false,
            (then, _) => matches!(then, Form::Expr(expr) if expr.is_open_sum() && expr.terms.len() == 1),
        };
        if wants_swap && matches!(condition, Form::Expr(_)) {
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
