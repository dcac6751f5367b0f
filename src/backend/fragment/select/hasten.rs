//! Shortens the longest chains of a selected program, with slots that its packets have to spare.
//!
//! A slot that waits for another can often do that one's work itself: `(x * a) * b` is `x * (a * b)` if `x` comes last,
//! and `(c ? a : b) + d` is `c ? a + d : b + d`. That saves a clock only if every slot of the longest chains at some
//! clock is so rewritten. It may cost slots and registers, so the result is one more candidate for the search.

use index_vec::index_vec;
use smallvec::{SmallVec, smallvec};

use super::emit::{Emitter, two_products};
use super::finish::{pair_channels, rename_inputs, with_registers};
use super::form::{Expr, Form, Term, Terms};
use crate::backend::fragment::bound::critical_clocks;
use crate::backend::fragment::machine::{
    Alu, Combine, Inst, InstId, Kind, Machine, Operand, PerInst, Source, Target,
};
use crate::backend::fragment::schedule::Problem;
use crate::isa::number::{from_fp20, from_fx10};
use crate::model::program::{LoadSource, Part};
use crate::opt::rule::{Licence, may_gather};

/// The most terms of a rewritten sum. More could not share a packet.
const MOST_TERMS: usize = 4;

/// How many slots back a factor is taken.
const MOST_DEPTH: u32 = 2;

/// Slots that together replace `slot`, which the last of them does.
struct Rewrite {
    slot: InstId,
    last: InstId,
}

/// The rewrites that take one clock out of the longest chains.
struct Cut {
    rewrites: SmallVec<[Rewrite; 4]>,
    /// The slots that it adds.
    cost: isize,
}

/// The ways to make a program a clock shorter, the cheapest first.
pub(crate) struct Hastener<'a> {
    problem: &'a Problem,
    emitter: Emitter,
    cuts: Vec<Cut>,
}

impl<'a> Hastener<'a> {
    /// For a schedule on `rows` rows with room for `spare` more slots.
    pub fn new(problem: &'a Problem, rows: usize, spare: isize) -> Hastener<'a> {
        let mut hastener = Hastener { problem, emitter: Emitter::after(problem), cuts: Vec::new() };
        let mut slots = critical_clocks(problem, rows);
        slots.retain(|&(_, id)| !matches!(problem.users.of(id), &[user] if hastener.link(user) == Some(id)));
        slots.sort_unstable();
        for level in slots.chunk_by(|a, b| a.0 == b.0) {
            let first = hastener.emitter.machine.insts.next_idx();
            match hastener.cut(level.iter().map(|&(_, id)| id)).filter(|cut| cut.cost <= spare) {
                Some(cut) => hastener.cuts.push(cut),
                None => hastener.emitter.take_back(first),
            }
        }
        hastener.cuts.sort_by_key(|cut| -cut.cost);
        hastener
    }

    fn inst(&self, id: InstId) -> &Inst {
        self.emitter.machine.inst(id)
    }

    /// The slot before `id` whose terms may mix with its own.
    fn link(&self, id: InstId) -> Option<InstId> {
        let link = self.problem.nodes.get(id)?.fuses.filter(|&link| self.inst(link).licence.is_open)?;
        let (own, earlier) = (self.inst(id).alu()?, self.inst(link).alu()?);
        (own.combine == Combine::Add && !earlier.exact).then_some(link)
    }

    fn cut(&mut self, slots: impl Iterator<Item = InstId>) -> Option<Cut> {
        let first = self.emitter.machine.insts.len();
        let (mut rewrites, mut replaced) = (SmallVec::<[Rewrite; 4]>::new(), SmallVec::<[InstId; 8]>::new());
        for slot in slots {
            let (expr, target) = (self.expr_of(slot)?, self.inst(slot).alu()?.target);
            let late = self.emitter.time(slot) - 1;
            let link = self.problem.node(slot).fuses;
            let operands = expr.terms.iter().flat_map(|term| [term.a, term.b]).chain([expr.condition]);
            // One that only waits for its link follows that.
            if operands
                .filter(|it| it.source.writer() != link || link.is_none())
                .all(|it| self.ready(it) < late)
            {
                continue;
            }
            let last = self.sooner(expr, target, late).filter(|&last| self.emitter.time(last) <= late)?;
            rewrites.push(Rewrite { slot, last });
            replaced.extend(std::iter::successors(Some(slot), |&id| self.link(id)));
        }
        // A slot that only those read is likely to go too.
        let inputs = replaced.iter().flat_map(|&id| &self.problem.node(id).after);
        let is_freed = |id: InstId| {
            self.problem.users.of(id).iter().all(|user| replaced.contains(user))
                && !self.emitter.machine.insts.raw[first..].iter().any(|inst| inst.inputs().contains(&id))
        };
        let mut freed: SmallVec<[InstId; 8]> = inputs.copied().filter(|&id| is_freed(id)).collect();
        freed.extend(replaced.iter().copied());
        freed.sort_unstable();
        freed.dedup();
        let cost = (self.emitter.machine.insts.len() - first) as isize - freed.len() as isize;
        (!rewrites.is_empty()).then_some(Cut { rewrites, cost })
    }

    fn ready(&self, operand: Operand) -> u32 {
        self.emitter.ready_at(operand)
    }

    /// The term `a * b`, with literals as its constant.
    fn term(&self, a: Operand, b: Operand) -> Term {
        let mut k = 1.0;
        let [a, b] = [a, b].map(|operand| {
            let uniform = match operand.source {
                Source::Uniform(index) if !operand.minus_one => {
                    Some(self.emitter.machine.uniforms[index as usize])
                }
                _ => None,
            };
            k *= match (operand.source, uniform.map(|uniform| (uniform.source, uniform.narrow))) {
                (Source::Zero, _) => 0.0,
                (_, Some((LoadSource::Bits(bits), true))) => from_fx10(bits),
                (_, Some((LoadSource::Bits(bits), false))) => from_fp20(bits),
                _ => return operand,
            };
            Operand { source: Source::One, abs: false, ..operand }
        });
        self.emitter.term(k, a, b)
    }

    /// The work of a slot and of its links, unless it must stay as it is.
    fn expr_of(&self, id: InstId) -> Option<Expr> {
        let Inst { origin, position, mut licence, .. } = *self.inst(id);
        let alu = *self.inst(id).alu().filter(|alu| !alu.exact && alu.target != Target::Quad)?;
        let (mut terms, mut slot) = (Terms::new(), id);
        loop {
            let inst = self.inst(slot);
            let &Alu { a, b, c, d, .. } = inst.alu()?;
            let reads_quad = [a, b, c].iter().any(|operand| matches!(operand.source, Source::Quad { .. }));
            (!reads_quad).then_some(())?;
            licence = licence.including(inst.licence);
            let term = |a, b| Term { origin: inst.origin, position: inst.position, ..self.term(a, b) };
            terms.push(if alu.combine == Combine::Select { term(b, Operand::ONE) } else { term(a, b) });
            match self.link(slot).filter(|_| terms.len() < MOST_TERMS) {
                Some(link) => slot = link,
                None => {
                    let is_absent = alu.combine == Combine::Add && c == Operand::ZERO;
                    terms.extend((!is_absent).then(|| term(c, d.unwrap_or(Operand::ONE))));
                    break;
                }
            }
        }
        let condition = if alu.combine == Combine::Select { alu.a } else { Operand::ZERO };
        let Alu { test, scale, sat, .. } = alu;
        let expr = self.emitter.expr(alu.combine, terms);
        Some(Expr { condition, test, scale, sat, licence, origin, position, ..expr })
    }

    /// The work that `operand` is the plain or scaled result of.
    fn behind(&self, operand: Operand) -> Option<Expr> {
        let Source::Value { inst, part: Part::Fp20, .. } = operand.source else { return None };
        self.expr_of(inst).filter(|_| !operand.abs)
    }

    /// Emits `expr` so that it reads nothing that is only ready at `late`.
    fn sooner(&mut self, mut expr: Expr, target: Target, late: u32) -> Option<InstId> {
        (self.emitter.origin, self.emitter.position) = (expr.origin, expr.position);
        self.emitter.licence = expr.licence;
        if let Some(merged) = self.merged_copy(&expr).or_else(|| self.as_select(&expr, late)) {
            return Some(self.emitter.compute(merged, target));
        }
        let mut terms = Terms::new();
        for &term in &expr.terms {
            terms.extend(self.sooner_term(term, late, expr.licence, MOST_DEPTH)?);
        }
        let most = if expr.combine == Combine::Add { MOST_TERMS } else { 2 };
        (terms.len() <= most).then_some(())?;
        if expr.combine == Combine::Dual {
            let [low, high] = [terms[0], terms[1]].map(|term| self.emitter.factors(term));
            let both = Alu { combine: Combine::Dual, sat: expr.sat, target, ..two_products(low, high)? };
            return Some(self.emitter.push(Kind::Alu(both)));
        }
        expr.terms = terms;
        Some(self.emitter.compute(expr, target))
    }

    /// A slot that only copies, tests, scales or clamps another's result, with that one's work. It is exact.
    fn merged_copy(&self, expr: &Expr) -> Option<Expr> {
        let (Combine::Add, &[term @ Term { k: 1.0, .. }]) = (expr.combine, &expr.terms[..]) else {
            return None;
        };
        let inner = self.behind(term.a).filter(|_| term.factors() == 1)?;
        let licence = Licence { is_open: false, ..expr.licence.including(inner.licence) };
        // The slots of a longer sum may be rounded together or apart, so two copies of one could differ.
        (!licence.is_fixed || term.a.source.writer().is_some_and(|slot| self.link(slot).is_none()))
            .then_some(())?;
        match (inner.is_bare(), expr.test.is_none() && expr.scale == 1.0) {
            (true, _) => Some(Expr { test: expr.test, scale: expr.scale, sat: expr.sat, licence, ..inner }),
            (_, true) => Some(Expr { sat: inner.sat || expr.sat, licence, ..inner }),
            _ => None,
        }
    }

    /// A sum that reads a select, as a select of two sums.
    fn as_select(&mut self, expr: &Expr, late: u32) -> Option<Expr> {
        let is_late = |term: &&Term| self.ready(term.a).max(self.ready(term.b)) >= late;
        let mut late_terms = expr.terms.iter().filter(is_late);
        let term =
            *late_terms.next().filter(|_| late_terms.next().is_none() && expr.combine == Combine::Add)?;
        let (chosen, other) = if self.ready(term.a) >= late { (term.a, term.b) } else { (term.b, term.a) };
        let select =
            self.behind(chosen).filter(|inner| inner.combine == Combine::Select && inner.is_bare())?;
        let is_plain = |side: &Term| side.factors() == 0 || (side.factors() == 1 && side.k.abs() == 1.0);
        let is_exact = |side: &Term| side.k == 0.0 || (side.k.abs() == 1.0 && other == Operand::ONE);
        let is_fixed = expr.licence.including(select.licence).is_fixed;
        let is_allowed = |side| is_plain(side) && (!is_fixed || (is_exact(side) && expr.terms.len() <= 2));
        (select.terms.iter().all(is_allowed) && self.ready(other) < late && expr.test.is_none())
            .then_some(())?;
        let mut sides = Terms::new();
        for side in &select.terms {
            let own = Term { k: term.k * side.k, ..self.emitter.term(1.0, side.a, other) };
            (own.k == 0.0 || may_gather(own.k, 0)).then_some(())?;
            let others = expr.terms.iter().filter(|it| !it.is_like(&term));
            let mut sum: Terms = others.copied().chain([own]).collect();
            (sum.len() == expr.terms.len()).then_some(())?;
            self.emitter.tidy(&mut sum);
            sides.push(self.emitter.single_term(self.emitter.sum(sum)));
        }
        Some(Expr { combine: Combine::Select, terms: sides, condition: select.condition, ..expr.clone() })
    }

    /// `term` as terms whose operands are ready before `late`.
    fn sooner_term(&mut self, term: Term, late: u32, licence: Licence, depth: u32) -> Option<Terms> {
        let (last, other) =
            if self.ready(term.a) >= self.ready(term.b) { (term.a, term.b) } else { (term.b, term.a) };
        if self.ready(last) < late {
            return Some(smallvec![term]);
        }
        let inner =
            self.behind(last).filter(|inner| inner.combine == Combine::Add && inner.test.is_none())?;
        let licence = licence.including(inner.licence);
        let may_open = inner.terms.len() == 1 || (inner.licence.is_open && licence.may_multiply_out);
        (may_open && !inner.sat && !licence.is_fixed && self.ready(other) < late).then_some(())?;
        let mut terms = Terms::new();
        for own in &inner.terms {
            let k = term.k * own.k * inner.scale;
            let mut factors: SmallVec<[Operand; 3]> = [own.a, own.b, other].into_iter().collect();
            factors.retain(|factor| factor.source != Source::One);
            may_gather(k, factors.iter().filter(|&&factor| self.is_large(factor)).count() as u8)
                .then_some(())?;
            factors.sort_by_key(|&factor| self.ready(factor));
            let at = |term: Term| Term { origin: own.origin, position: term.position, ..term };
            let mut whole = self.emitter.term(k, factors.pop().unwrap_or(Operand::ONE), Operand::ONE);
            let rest = self.emitter.term(
                k,
                *factors.first().unwrap_or(&Operand::ONE),
                *factors.get(1).unwrap_or(&Operand::ONE),
            );
            if rest.factors() < 2 && (Term { b: rest.a, ..whole }).fits_a_slot() {
                whole.b = rest.a;
            } else {
                // A sign or a factor of two stays outside, so that the terms can share the rest.
                let outside = if [2.0, 4.0].contains(&k.abs()) { 2.0 } else { 1.0 } * k.signum();
                let mut early = self.emitter.expr(Combine::Add, smallvec![Term { k: k / outside, ..rest }]);
                if self.ready(rest.a).max(self.ready(rest.b)) + 1 >= late {
                    early.terms = self.sooner_term(
                        early.terms[0],
                        late.checked_sub(1)?,
                        licence,
                        depth.checked_sub(1)?,
                    )?;
                }
                early.licence.is_large = factors.iter().any(|&factor| self.is_large(factor)) || k.abs() > 1.0;
                let early = self.emitter.operand(Form::Expr(early));
                whole = self.emitter.term(outside, whole.a, early);
            }
            terms.push(at(whole));
        }
        Some(terms)
    }

    fn is_large(&self, operand: Operand) -> bool {
        let is_large = |inst: InstId| self.inst(inst).licence.is_large;
        !self.emitter.is_fx10(operand.source) && operand.source.writer().is_none_or(is_large)
    }

    /// The program with the cheapest cut that has not been given yet.
    pub fn next_machine(&mut self) -> Option<Machine> {
        let cut = self.cuts.pop()?;
        let all = &self.emitter.machine;
        let mut machine =
            Machine { uniforms: all.uniforms.clone(), samplers: all.samplers.clone(), ..Machine::default() };
        let mut copies: PerInst<Option<InstId>> = index_vec![None; all.insts.len()];
        for id in self.problem.nodes.indices() {
            let last =
                cut.rewrites.iter().find(|rewrite| rewrite.slot == id).map_or(id, |rewrite| rewrite.last);
            copies[id] = Some(copy(all, last, &mut machine, &mut copies));
        }
        pair_channels(&mut machine);
        Some(with_registers(machine))
    }
}

/// Appends the instruction `id` of `from`, after those of its operands that have no copy yet.
fn copy(from: &Machine, id: InstId, to: &mut Machine, copies: &mut PerInst<Option<InstId>>) -> InstId {
    let mut inst = *from.inst(id);
    rename_inputs(&mut inst, |input| {
        let new = copies[input].unwrap_or_else(|| copy(from, input, to, copies));
        *copies[input].insert(new)
    });
    to.insts.push(inst)
}
