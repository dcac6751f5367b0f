//! The selection of sums, products and their relatives, as rules on forms.

use smallvec::smallvec;

use super::Selector;
use super::form::{Expr, Form, Term};
use crate::backend::fragment::machine::{Combine, Feed, Function, InstId, Interpolant, Kind, Operand};
use crate::ir::{Op, Value};
use crate::model::program::Part;
use crate::opt::rule::{Licence, is_power_of_two, may_gather};

impl Selector<'_> {
    pub(super) fn negate(&mut self, form: Form) -> Form {
        match form {
            Form::Const(k) => Form::Const(-k),
            Form::Expr(mut expr) if expr.test.is_none() && !expr.sat => {
                expr.negate_terms();
                expr.boolean = false;
                Form::Expr(expr)
            }
            form => Form::Operand(self.operand(form).negated()),
        }
    }

    pub(super) fn absolute(&mut self, form: Form) -> Form {
        Form::Operand(Operand { abs: true, neg: false, ..self.operand(form) })
    }

    pub(super) fn saturate(&mut self, form: Form) -> Form {
        if let Some(Interpolant::Fp20 { source, column, .. }) = self.as_varying(&form) {
            let inst = self.push(Kind::Varying(Interpolant::Fp20 { source, sat: true, column }));
            return Form::Operand(Operand::result(inst, Part::Fp20));
        }
        Form::Expr(Expr { sat: true, ..self.extensible(form, |_| true) })
    }

    /// `a + b`. An exact sum keeps its order; a precise one does not even take in a product.
    pub(super) fn add(&mut self, a: Form, b: Form, precise: bool, exact: bool) -> Form {
        if exact {
            let mut side = |form| if precise { self.rounded(form) } else { self.single_term(form) };
            let terms = smallvec![side(a), side(b)];
            return Form::Expr(Expr { exact, ..self.expr(Combine::Add, terms) });
        }
        let (mut terms, mut more) = (self.terms(a), self.terms(b));
        if terms.len() < more.len() {
            std::mem::swap(&mut terms, &mut more);
        }
        // A term is as late in the source as the addition that takes it in.
        more.iter_mut().for_each(|term| term.position = self.position);
        terms.append(&mut more);
        self.sum(terms)
    }

    /// `form` as a term that involves no further arithmetic.
    fn rounded(&mut self, form: Form) -> Term {
        let operand = self.operand(form);
        self.term(1.0, operand, Operand::ONE)
    }

    /// `form` with its terms kept to themselves, unless modifiers make them one.
    pub(super) fn closed(&mut self, form: Form) -> Form {
        match self.simplified(form) {
            Form::Expr(expr) => {
                let closed = expr.terms.len() > 1;
                Form::Expr(Expr { closed, licence: Licence { is_open: !closed, ..expr.licence }, ..expr })
            }
            form => form,
        }
    }

    /// The product of two operands of `user`, in the shape that the rule allows.
    pub(super) fn product_of(&mut self, a: Value, b: Value, user: Value) -> Form {
        let rule = &self.facts.rule;
        let mut is_closed = false;
        let [x, y] = [(a, b), (b, a)].map(|(value, other)| match self.take(value) {
            form if !rule.may_distribute(value, other) => self.closed(form),
            Form::Expr(expr) if expr.closed && rule.may_expand_complement(self.graph, value) => {
                is_closed = true;
                Form::Expr(Expr { closed: false, ..expr })
            }
            form => form,
        });
        let is_scaling = [a, b].iter().any(|&side| self.graph.as_const(side).is_some_and(is_power_of_two));
        let exact = rule.is_exact(user) || (rule.is_fixed(user) && !is_scaling);
        let is_summed =
            self.graph[user].op == Op::Mul && (self.uses[user].summed, self.uses[user].count) == (1, 1);
        let product = self.multiply(x, y, exact, is_summed);
        if is_closed { self.closed(product) } else { product }
    }

    /// With `is_summed`, a plain operand will be added to the product.
    fn multiply(&mut self, a: Form, b: Form, exact: bool, is_summed: bool) -> Form {
        let (a, b) = (self.simplified(a), self.simplified(b));
        let exact = exact || !may_gather(leading_constant(&a) * leading_constant(&b), 0);
        let (a, b) = match (a, b) {
            (Form::Const(k), other) | (other, Form::Const(k)) if !exact => return self.scaled(other, k),
            (Form::Expr(sum), other) | (other, Form::Expr(sum)) if !exact && distributes(&sum) => {
                // `a*c + b*c` is one slot, since operand D can borrow the register of B.
                let common = self.operand(other);
                let is_early = |term: &Term| self.ready_at(term.a) < self.ready_at(common);
                if !(is_summed && sum.terms.iter().all(is_early)) {
                    return self
                        .sum(sum.terms.iter().map(|term| self.term(term.k, term.a, common)).collect());
                }
                // The addition takes a second slot anyway, and this one can run before.
                (Form::Expr(sum), Form::Operand(common))
            }
            pair => pair,
        };
        let mut side = |form| match form {
            Form::Expr(_) if exact => self.rounded(form),
            form => self.factor(form),
        };
        let (a, b) = (side(a), side(b));
        self.sum(smallvec![self.term(a.k * b.k, a.a, b.a)])
    }

    /// `form` as an operand, if that takes no slot.
    fn simplified(&mut self, form: Form) -> Form {
        match form {
            Form::Expr(mut expr) if expr.is_open_sum() && expr.terms.len() == 2 => {
                self.tidy(&mut expr.terms);
                Form::Expr(expr)
            }
            form => form,
        }
    }

    /// `k * form`.
    fn scaled(&mut self, form: Form, k: f32) -> Form {
        let absorbs = |term: &Term| Term { k: term.k * k, ..*term }.fits_a_slot();
        let is_harmless = is_power_of_two(k) && (k.abs() <= 1.0 || self.licence.may_multiply_out);
        match form {
            Form::Expr(mut expr)
                if (expr.is_open_sum() || (expr.is_sum() && is_harmless))
                    && (expr.terms.len() == 1 || expr.terms.iter().all(absorbs)) =>
            {
                expr.terms.iter_mut().for_each(|term| term.k *= k);
                Form::Expr(Expr { boolean: false, ..expr })
            }
            Form::Expr(mut expr)
                if !expr.sat && is_scale(expr.scale * k.abs()) && (k > 0.0 || expr.test.is_none()) =>
            {
                if k < 0.0 {
                    expr.negate_terms();
                }
                Form::Expr(Expr { scale: expr.scale * k.abs(), boolean: false, ..expr })
            }
            form => {
                let term = self.factor(form);
                self.sum(smallvec![Term { k: term.k * k, ..term }])
            }
        }
    }

    pub(super) fn dot(&mut self, args: &[Value], dot: Value) -> Form {
        let (precise, exact) = (self.graph[dot].precise, self.facts.rule.is_exact(dot));
        let mut total = None;
        for pair in args.chunks_exact(2) {
            let product = self.product_of(pair[0], pair[1], dot);
            total = Some(match total {
                Some(total) => self.add(total, product, precise, exact),
                None => product,
            });
        }
        total.unwrap_or(Form::Const(0.0))
    }

    pub(super) fn mix(&mut self, operands: [Value; 3], mix: Value) -> Form {
        let [a, b, t] = operands.map(|value| self.take(value));
        let rule = &self.facts.rule;
        if let (Form::Const(t), false) = (&t, rule.is_fixed(mix)) {
            let (a, b) = (self.scaled(a, 1.0 - t), self.scaled(b, *t));
            return self.add(a, b, false, false);
        }
        let t = self.operand(t);
        let may_span = rule.is_open(mix) && rule.may_multiply_out(operands[2]);
        let rest = self.one_minus(t).or_else(|| {
            let rest = self
                .sum(smallvec![self.term(1.0, Operand::ONE, Operand::ONE), self.term(-1.0, t, Operand::ONE)]);
            (!may_span).then(|| self.operand(rest))
        });
        if let Some(rest) = rest {
            let (a, b) = (self.operand(a), self.operand(b));
            return self.sum(smallvec![self.term(1.0, a, rest), self.term(1.0, b, t)]);
        }
        let a = if matches!(a, Form::Const(_)) { a } else { Form::Operand(self.operand(a)) };
        let negated = self.negate(a.clone());
        let span = self.add(b, negated, false, false);
        let step = self.multiply(span, Form::Operand(t), false, true);
        self.add(step, a, false, false)
    }

    /// `1 - operand` as modifiers, where they can express it.
    fn one_minus(&self, operand: Operand) -> Option<Operand> {
        match operand {
            Operand { double: false, minus_one, abs: false, neg, .. } if minus_one == neg => {
                self.is_fx10(operand.source).then_some(Operand { minus_one: !neg, neg: !neg, ..operand })
            }
            _ => None,
        }
    }

    pub(super) fn extreme(&mut self, combine: Combine, a: Form, b: Form) -> Form {
        let terms = smallvec![self.single_term(a), self.single_term(b)];
        Form::Expr(self.expr(combine, terms))
    }

    /// `x - fract(x)`, which is exact only if it is rounded by itself.
    pub(super) fn floor(&mut self, value: Value) -> Form {
        let x = self.with(value, |this, form| Form::Operand(this.operand(form)));
        let fraction = self.fraction(value, x.clone());
        let negated = self.negate(fraction);
        self.add(x, negated, false, true)
    }

    /// The fraction of `value`, whose form is `x`. Its floor and its fraction share one special function.
    pub(super) fn fraction(&mut self, value: Value, x: Form) -> Form {
        if let Some(&known) = self.fractions.get(&value) {
            return Form::Operand(known);
        }
        let feed = self.feed(x);
        let fraction = Form::Fresh(self.push(Kind::Function(Function::Fract, feed)));
        let is_read = |op| self.graph.find(op, &[value]).is_some_and(|it| self.uses[it].count > 0);
        if !(is_read(Op::Floor) && is_read(Op::Fract)) {
            return fraction;
        }
        let shared = self.operand(fraction);
        self.fractions.insert(value, shared);
        Form::Operand(shared)
    }

    /// One special function after another, in place.
    pub(super) fn functions(&mut self, value: Value, functions: &[Function]) -> Form {
        let form = self.take(value);
        let mut feed = self.feed(form);
        let mut last = InstId::default();
        for &function in functions {
            last = self.push(Kind::Function(function, feed));
            feed = Feed::Inst(last);
        }
        Form::Fresh(last)
    }
}

/// Whether a slot can multiply its result by `k`.
pub(super) fn is_scale(k: f32) -> bool {
    [0.5, 1.0, 2.0, 4.0].contains(&k)
}

/// The constant that `form` would bring into a product.
fn leading_constant(form: &Form) -> f32 {
    match form {
        Form::Const(k) => *k,
        Form::Expr(expr) if expr.is_open_sum() && expr.terms.len() == 1 => expr.terms[0].k,
        _ => 1.0,
    }
}

/// Whether `sum` times an operand fits one slot.
fn distributes(sum: &Expr) -> bool {
    sum.is_open_sum() && sum.terms.len() == 2 && sum.terms.iter().all(Term::fits_an_operand)
}
