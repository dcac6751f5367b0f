//! Turns forms into terms and expressions, and tidies the terms of a sum.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::emit::Emitter;
use super::form::{Expr, Form, Term, Terms};
use crate::backend::fragment::machine::{Combine, Kind, Operand, Source, Test};
use crate::isa::number::FP20_MIN_POSITIVE;

/// Sums up to this length are searched for like terms, and put in the order in which their terms are ready.
/// Longer ones keep the source's order, which tends to need the fewest registers.
pub(super) const SHORT_SUM: usize = 8;

impl Emitter {
    /// An expression from the value being selected.
    pub(super) fn expr(&self, combine: Combine, terms: Terms) -> Expr {
        Expr {
            combine,
            terms,
            condition: Operand::ZERO,
            test: None,
            scale: 1.0,
            sat: false,
            exact: false,
            closed: false,
            boolean: false,
            of_flags: false,
            licence: self.licence.of_step(),
            origin: self.origin,
            position: self.position,
        }
    }

    pub(super) fn sum(&self, terms: Terms) -> Form {
        Form::Expr(self.expr(Combine::Add, terms))
    }

    /// The term `k * a * b`, with the signs and factors of two that are mere modifiers moved into `k`.
    pub(super) fn term(&self, mut k: f32, mut a: Operand, mut b: Operand) -> Term {
        for factor in [&mut a, &mut b] {
            if std::mem::take(&mut factor.neg) {
                k = -k;
            }
            if !factor.minus_one && std::mem::take(&mut factor.double) {
                k *= 2.0;
            }
        }
        if a.source == Source::One {
            (a, b) = (b, Operand::ONE);
        }
        Term { k, a, b, origin: self.origin, position: self.position }
    }

    /// The terms that `form` adds to a sum.
    pub(super) fn terms(&mut self, form: Form) -> Terms {
        match form {
            Form::Expr(expr) if expr.is_open_sum() => expr.terms,
            form => smallvec![self.single_term(form)],
        }
    }

    /// `form` as one term.
    pub(super) fn single_term(&mut self, form: Form) -> Term {
        match form {
            Form::Const(k) => self.term(k, Operand::ONE, Operand::ONE),
            Form::Expr(expr) if expr.is_open_sum() && expr.terms.len() == 1 => expr.terms[0],
            form => self.factor(form),
        }
    }

    /// `form` as a term with at most one factor.
    pub(super) fn factor(&mut self, form: Form) -> Term {
        match form {
            Form::Const(k) => self.term(k, Operand::ONE, Operand::ONE),
            Form::Expr(expr)
                if expr.is_open_sum() && expr.terms.len() == 1 && expr.terms[0].factors() < 2 =>
            {
                expr.terms[0]
            }
            form => {
                let operand = self.operand(form);
                self.term(1.0, operand, Operand::ONE)
            }
        }
    }

    /// `form` as an expression that a test, scale or clamp can be added to, if `fits` it.
    pub(super) fn extensible(&mut self, form: Form, fits: impl Fn(&Expr) -> bool) -> Expr {
        match form {
            Form::Expr(expr) if fits(&expr) => expr,
            form => {
                let term = self.factor(form);
                self.expr(Combine::Add, smallvec![term])
            }
        }
    }

    /// The boolean that says whether `form` passes `test`.
    pub(super) fn tested(&mut self, form: Form, test: Test) -> Expr {
        let expr = self.extensible(form, Expr::is_bare);
        let of_flags = expr.of_flags && expr.boolean && test == Test::Zero;
        Expr { of_flags, test: Some(test), boolean: true, origin: self.origin, ..expr }
    }

    /// If a sum has several channels of its texels, as the brightness of a blur does, puts each term where its texel is
    /// fetched. Channel after channel, all the texels would have to wait. Each term comes with its factors.
    pub(super) fn take_channels_together(&self, terms: &mut [(Term, (Operand, Operand))]) {
        let fetched_at = |&(_, (a, b)): &(Term, (Operand, Operand))| {
            let writers = [a, b].map(|operand| operand.source.writer().map(|inst| self.machine.inst(inst)));
            let mut computed =
                writers.into_iter().flatten().filter(|inst| !matches!(inst.kind, Kind::Varying(_)));
            let only = computed.next().filter(|_| computed.next().is_none())?;
            matches!(only.kind, Kind::Fetch(_)).then_some(only.position)
        };
        let mut seen = FxHashSet::default();
        if !terms.iter().filter_map(fetched_at).all(|position| seen.insert(position)) {
            terms.iter_mut().for_each(|term| term.0.position = fetched_at(term).unwrap_or(term.0.position));
        }
    }

    /// Merges like terms, and turns a constant into the modifier "minus one" where that removes a term.
    pub(super) fn tidy(&self, terms: &mut Terms) {
        for later in (1..terms.len()).rev() {
            let term = terms[later];
            let reach = if term.factors() == 0 || terms.len() <= SHORT_SUM { later } else { 0 };
            let merges = |other: &&mut Term| {
                other.is_like(&term) && Term { k: other.k + term.k, ..term }.fits_a_slot()
            };
            if let Some(earlier) = terms[..reach].iter_mut().rfind(merges) {
                earlier.k += term.k;
                terms.remove(later);
            }
        }
        terms.retain(|term| term.k.abs() >= FP20_MIN_POSITIVE || (term.factors() == 0 && term.k != 0.0));
        let Some(constant) = terms.iter().position(|term| term.factors() == 0) else {
            return terms.extend(terms.is_empty().then(|| self.term(0.0, Operand::ONE, Operand::ONE)));
        };
        let k = -terms[constant].k;
        let absorbs = |term: &&mut Term| {
            term.factors() == 1
                && term.a.is_plain()
                && self.is_fx10(term.a.source)
                && [k, 2.0 * k].contains(&term.k)
        };
        if let Some(term) = terms.iter_mut().find(absorbs) {
            term.a = Operand { double: term.k != k, minus_one: true, ..term.a };
            term.k = k;
            terms.remove(constant);
        }
    }
}
