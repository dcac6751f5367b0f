//! Selection: from the IR to machine operations, using all that a slot gives for free.
//!
//! Values are visited once, operands first. A value with one user is not computed on the spot: it stays a
//! [`Form`] that its user can merge into a longer sum, a clamp or a test. So nothing recurses, and the work is
//! linear in the graph. Only what the [rule for arithmetic](crate::opt::rule) has marked is merged inexactly.

mod arithmetic;
mod emit;
mod finish;
mod form;
mod hasten;
mod inputs;
mod logic;
mod outputs;
mod recompute;
mod terms;
pub(super) mod values;

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use self::emit::Emitter;
use self::form::{Expr, Form, Term};
pub(super) use self::hasten::Hastener;
pub(super) use self::recompute::{Thrift, recompute};
use super::machine::{Combine, Function, InstId, Machine, Operand, Source};
use crate::ir::{Graph, Op, Reader, Table, Use, Value};
use crate::isa::fragment::Dw;
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::options::Options;
use crate::opt::formats::Facts;
use crate::opt::rule::Licence;

/// Trades made in selection that only a schedule can judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// The fewest slots and the shortest chains.
    Fast,
    /// Copies the operands of each fetch and store just before it, so that any other value can be spilled.
    Safe,
}

/// How the users of a value read it.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Those that multiply it by a constant.
    scaled: u32,
    /// Those that multiply it by anything else.
    multiplied: u32,
    /// Those that add it to something that is no product.
    summed: u32,
    /// It is part of the division that a projective fetch does by itself.
    projected: bool,
    /// The earlier comparison that it is the complement of.
    complement_of: Option<Value>,
}

struct Selector<'a> {
    graph: &'a Graph,
    facts: &'a Facts,
    options: &'a Options,
    emitter: Emitter,
    uses: Table<Uses>,
    forms: Table<Form>,
    /// The differences of a value across the quad, from which both its derivatives follow.
    diagonals: FxHashMap<Value, [Operand; 2]>,
    /// The fractions of the values whose floors are needed too.
    fractions: FxHashMap<Value, Operand>,
    /// An fx10 varying whose register has a half to spare.
    spare_half: Option<InstId>,
    /// The load of each target's colour.
    color_loads: [Option<InstId>; Dw::TARGETS],
}

impl Deref for Selector<'_> {
    type Target = Emitter;

    fn deref(&self) -> &Emitter {
        &self.emitter
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Emitter {
        &mut self.emitter
    }
}

/// The machine operations that compute the outputs of `graph`, which must be legal.
pub(crate) fn select(graph: &Graph, facts: &Facts, options: &Options, style: Style) -> Outcome<Machine> {
    let mut selector = Selector::new(graph, facts, options, style);
    selector.values(|_, _| {})?;
    selector.outputs();
    Ok(finish::finish(selector.emitter.machine, style))
}

impl<'a> Selector<'a> {
    fn new(graph: &'a Graph, facts: &'a Facts, options: &'a Options, style: Style) -> Self {
        let mut selector = Selector {
            graph,
            facts,
            options,
            emitter: Emitter::new(style, graph.len() + 8),
            uses: kinds_of_uses(graph),
            forms: Table::with_capacity(graph.len()),
            diagonals: FxHashMap::default(),
            fractions: FxHashMap::default(),
            spare_half: None,
            color_loads: [None; _],
        };
        selector.find_projections();
        selector.find_complements();
        selector
    }

    /// Selects every value, and shows `seen` the form that each takes.
    fn values(&mut self, mut seen: impl FnMut(Value, &Form)) -> Outcome<()> {
        for value in self.graph.values() {
            let form = if self.uses[value].count > 0 { self.value(value)? } else { Form::Taken };
            seen(value, &form);
            self.forms.insert(value, form);
        }
        Ok(())
    }
}

fn is_product(graph: &Graph, value: Value) -> bool {
    matches!(graph[graph.operand_of(Op::Neg, value).unwrap_or(value)].op, Op::Mul | Op::Dot)
}

fn kinds_of_uses(graph: &Graph) -> Table<Uses> {
    let mut uses = graph.table(Uses::default());
    graph.uses(&graph.live()).for_each(|Use { value, reader }| {
        let uses_of_user = if let Reader::Value(user, _) = reader { uses[user] } else { Uses::default() };
        let entry = &mut uses[value];
        entry.count += 1;
        let Reader::Value(user, index) = reader else { return };
        let other = || graph.args(user)[index ^ 1];
        match graph[user].op {
            Op::Mul | Op::Dot if graph.as_const(other()).is_some() => entry.scaled += 1,
            Op::Mul if other() != value => entry.multiplied += 1,
            Op::Lt | Op::Le if !is_product(graph, other()) => entry.summed += 1,
            Op::Add if !is_product(graph, other()) => entry.summed += 1,
            Op::Neg if uses_of_user.summed == uses_of_user.count => entry.summed += 1,
            _ => {}
        }
    });
    uses
}

impl Selector<'_> {
    /// The form in which the users of `value` will find it.
    fn value(&mut self, value: Value) -> Outcome<Form> {
        let node = self.graph[value];
        self.origin = node.origin.or(self.origin);
        self.position = value.index() as u32;
        let merged = self.graph.args(value).iter().filter_map(|&arg| match &self.forms[arg] {
            Form::Expr(expr) => Some(expr.licence),
            _ => None,
        });
        let licence = merged.fold(self.facts.rule.licence(self.graph, value), Licence::including);
        let first = self.machine.insts.next_idx();
        self.licence = licence;
        let mut form = self.operation(value)?;
        match &mut form {
            // A sign or a factor on a closed sum leaves it closed.
            Form::Expr(expr) => {
                expr.licence = Licence { is_open: licence.is_open && !expr.closed, ..licence }
            }
            Form::Fresh(inst) | Form::Operand(Operand { source: Source::Value { inst, .. }, .. })
                if *inst >= first && self.machine.inst(*inst).alu().is_none() =>
            {
                self.machine.insts[*inst].licence = licence
            }
            _ => {}
        }
        if matches!(node.op, Op::Add | Op::Dot | Op::Mix) && !self.facts.rule.is_open(value) {
            form = self.closed(form);
        }
        Ok(match form {
            // The one reader of a product takes it in, even as `1 - x`.
            Form::Expr(expr)
                if self.facts.is_narrow(value)
                    && !(self.uses[value].summed == 1
                        && self.uses[value].count == 1
                        && expr.is_open_sum()
                        && expr.terms.len() == 1) =>
            {
                Form::Operand(self.compute_narrow(expr))
            }
            form if self.uses[value].count == 1 => form,
            Form::Expr(expr) if self.is_free_to_repeat(value, &expr) => Form::Expr(expr),
            form @ (Form::Expr(_) | Form::Fresh(_)) => Form::Operand(self.operand(form)),
            form => form,
        })
    }

    /// Whether every user of `value` can take in `expr` without a further slot.
    fn is_free_to_repeat(&self, value: Value, expr: &Expr) -> bool {
        let uses = self.uses[value];
        let factors: usize = expr.terms.iter().map(|term| term.factors()).sum();
        let is_product = expr.terms.len() == 1 && expr.terms[0].fits_a_slot();
        if uses.multiplied == uses.count && self.facts.rule.may_expand_complement(self.graph, value) {
            return expr.is_sum() && expr.terms.iter().all(Term::fits_an_operand);
        }
        expr.is_open_sum()
            && ((factors <= 1 && uses.scaled == uses.count) || (is_product && uses.summed == uses.count))
    }

    fn operation(&mut self, value: Value) -> Outcome<Form> {
        let graph = self.graph;
        let exact = self.facts.rule.is_exact(value);
        Ok(match (graph[value].op, graph.args(value)) {
            (op, []) => self.leaf(op, value)?,
            (Op::Neg, &[a]) => self.with(a, Self::negate),
            (Op::Abs, &[a]) => self.with(a, Self::absolute),
            (Op::Sat, &[a]) => self.with(a, Self::saturate),
            (Op::Floor, &[a]) => self.floor(a),
            _ if self.uses[value].projected => Form::Taken,
            (Op::Fract, &[a]) => self.with(a, |this, x| this.fraction(a, x)),
            (Op::Rcp, &[a]) => self.functions(a, &[Function::Rcp]),
            (Op::Rsq, &[a]) => self.functions(a, &[Function::Rsq]),
            (Op::Sqrt, &[a]) => self.functions(a, &[Function::Sqrt]),
            (Op::Log2, &[a]) => self.functions(a, &[Function::Log2]),
            (Op::Exp2, &[a]) => self.functions(a, &[Function::PreExp2, Function::Exp2]),
            (Op::Sin, &[a]) => self.functions(a, &[Function::PreSin, Function::Sin]),
            (Op::Cos, &[a]) => self.functions(a, &[Function::PreCos, Function::Cos]),
            (Op::Add, &[a, b]) if self.facts.rule.is_coarse(value) && !exact => {
                self.with_both(a, b, |this, a, b| this.add(a.opened(), b.opened(), false, false))
            }
            (Op::Add, &[a, b]) => {
                self.with_both(a, b, |this, a, b| this.add(a, b, graph[value].precise, exact))
            }
            (Op::Mul, &[a, b]) => self.product_of(a, b, value),
            (Op::Min, &[a, b]) => self.with_both(a, b, |this, a, b| this.extreme(Combine::Min, a, b)),
            (Op::Max, &[a, b]) => self.with_both(a, b, |this, a, b| this.extreme(Combine::Max, a, b)),
            (Op::Dot, args) => self.dot(args, value),
            (Op::Mix, &[a, b, t]) => self.mix([a, b, t], value),
            (op @ (Op::Lt | Op::Le | Op::Eq | Op::Ne), &[a, b]) => match self.uses[value].complement_of {
                Some(earlier) => self.with(earlier, Self::not),
                None => self.compare(op, a, b),
            },
            (Op::Not, &[a]) => self.with(a, Self::not),
            (op @ (Op::And | Op::Or), &[a, b]) if self.facts.rule.may_be_undefined(value) => {
                self.with_both(a, b, |this, a, b| this.connect_guarded(op, a, b))
            }
            (op @ (Op::And | Op::Or), &[a, b]) => self.with_both(a, b, |this, a, b| this.connect(op, a, b)),
            (Op::Select, &[condition, then, otherwise]) => self.select(condition, then, otherwise),
            (Op::Sample { sampler, kind, level, channels }, args) => {
                self.fetch(sampler, kind, level, channels, args)?
            }
            (Op::Texel(channel) | Op::FloatTexel(channel), &[fetch]) => self.texel(fetch, channel),
            (op @ (Op::Ddx | Op::Ddy), &[a]) => self.derivative(op, a),
            (op, _) => return Err(Diagnostic::internal("select", format!("{op:?} is not legal")).into()),
        })
    }

    /// The form of an operand. A sole user takes it away.
    fn take(&mut self, value: Value) -> Form {
        match &mut self.forms[value] {
            form if self.uses[value].count == 1 => std::mem::replace(form, Form::Taken),
            form => form.clone(),
        }
    }

    fn with(&mut self, a: Value, rule: impl FnOnce(&mut Self, Form) -> Form) -> Form {
        let a = self.take(a);
        rule(self, a)
    }

    fn with_both(&mut self, a: Value, b: Value, rule: impl FnOnce(&mut Self, Form, Form) -> Form) -> Form {
        let (a, b) = (self.take(a), self.take(b));
        rule(self, a, b)
    }
}
