//! Turns forms into instructions.
//!
//! A sum becomes a chain of slots, each adding one product to the one before. The scheduler may later put
//! neighbours of a chain in one packet.

use index_vec::Idx;
use rustc_hash::FxHashMap;

use super::Style;
use super::arithmetic::is_scale;
use super::form::{Expr, Form, Term};
use super::terms::SHORT_SUM;
use crate::backend::fragment::machine::{
    Alu, Combine, Feed, Inst, InstId, Interpolant, Kind, Machine, Operand, PerInst, Reg, Source, Target,
    Test, Uniform,
};
use crate::backend::fragment::schedule::Problem;
use crate::isa::number::{FP20_MIN_POSITIVE, round_fx10, to_fp20, to_fx10};
use crate::model::program::{LoadSource, Part};
use crate::model::source::Origin;
use crate::opt::rule::Licence;

/// More than the packets of any round, so that terms are put in order by their rounds first.
const ROUND: u32 = 16;

/// The most slots of one chain that always fit a packet.
const MOST_LINKS: u8 = 3;

/// Among how many of the latest operands an equal one is looked for.
const RECENT: usize = 4;

/// When an instruction's result can be read at the earliest.
#[derive(Clone, Copy, Default)]
struct Ready {
    time: u32,
    /// The slots of its chain that share its packet, itself included.
    links: u8,
}

/// A machine program that is being written.
pub(super) struct Emitter {
    pub machine: Machine,
    pub style: Style,
    /// Of the work being emitted.
    pub origin: Origin,
    pub position: u32,
    pub licence: Licence,
    ready: PerInst<Ready>,
    uniform_index: FxHashMap<Uniform, u32>,
    /// The single slots that were computed as operands.
    operands: Vec<InstId>,
    /// The operand that holds the complement of the boolean that an instruction writes.
    complements: FxHashMap<InstId, Operand>,
}

impl Emitter {
    /// An empty program with room for `insts` instructions.
    pub fn new(style: Style, insts: usize) -> Emitter {
        Emitter {
            machine: Machine { insts: PerInst::<Inst>::with_capacity(insts), ..Machine::default() },
            style,
            origin: Origin::NONE,
            position: 0,
            licence: Licence::NONE,
            ready: PerInst::with_capacity(insts),
            uniform_index: FxHashMap::default(),
            operands: Vec::new(),
            complements: FxHashMap::default(),
        }
    }

    /// One that goes on after the instructions of `problem`.
    pub fn after(problem: &Problem) -> Emitter {
        let Machine { insts, uniforms, samplers, .. } = &problem.machine;
        let mut emitter = Emitter::new(Style::Fast, 2 * insts.len());
        uniforms.iter().for_each(|&uniform| _ = emitter.uniform(uniform));
        emitter.machine.samplers.clone_from(samplers);
        for (&inst, node) in insts.iter().zip(&problem.nodes) {
            emitter.append(inst, node.fuses);
        }
        emitter
    }

    /// Appends an instruction for the work being emitted.
    pub(super) fn push(&mut self, kind: Kind) -> InstId {
        self.append(self.inst(kind, self.origin, self.position), None)
    }

    fn inst(&self, kind: Kind, origin: Origin, position: u32) -> Inst {
        Inst { kind, reg: Reg::NONE, origin, position, licence: self.licence.of_step() }
    }

    /// Appends `inst`, which may share a packet with the slot `link`.
    fn append(&mut self, inst: Inst, link: Option<InstId>) -> InstId {
        let others =
            inst.inputs().iter().filter(|&&input| Some(input) != link).map(|&it| self.time(it)).max();
        let alone = |time| Ready { time, links: 1 };
        self.ready.push(match (inst.kind, others, link.map(|link| self.ready[link])) {
            (Kind::Alu(_), others, Some(link)) if link.time > others.unwrap_or(0) => match link.links {
                MOST_LINKS => alone(link.time + 1),
                links => Ready { links: links + 1, ..link },
            },
            (Kind::Alu(_), others, _) => alone(others.unwrap_or(0) + 1),
            (_, Some(others), _) => alone((others / ROUND + 1) * ROUND),
            (_, None, _) => alone(0),
        });
        self.machine.insts.push(inst)
    }

    /// Drops the instructions from `first` on.
    pub fn take_back(&mut self, first: InstId) {
        self.machine.insts.truncate(Idx::index(first));
        self.ready.truncate(Idx::index(first));
        self.operands.truncate(self.operands.partition_point(|&inst| inst < first));
    }

    /// When the result of `inst` can be read at the earliest: rounds count for more than any number of packets.
    pub fn time(&self, inst: InstId) -> u32 {
        self.ready[inst].time
    }

    pub(super) fn uniform(&mut self, uniform: Uniform) -> Operand {
        let uniforms = &mut self.machine.uniforms;
        let index = *self.uniform_index.entry(uniform).or_insert_with(|| {
            uniforms.push(uniform);
            uniforms.len() as u32 - 1
        });
        Operand::new(Source::Uniform(index))
    }

    /// A number as an operand. One too small for fp20 becomes the smallest there is, as it often guards a division.
    pub(super) fn literal(&mut self, number: f32) -> Operand {
        let size = number.abs();
        let operand = match size {
            0.0 => return Operand::ZERO,
            1.0 | 2.0 => Operand { double: size == 2.0, ..Operand::ONE },
            _ => {
                let narrow = round_fx10(size) == size;
                let bits = if narrow { to_fx10(size) } else { to_fp20(size.max(FP20_MIN_POSITIVE)) };
                self.uniform(Uniform { source: LoadSource::Bits(bits), narrow })
            }
        };
        Operand { neg: number < 0.0, ..operand }
    }

    /// Whether the modifier "minus one" works on a source.
    pub(super) fn is_fx10(&self, source: Source) -> bool {
        match source {
            Source::Value { part, .. } => part != Part::Fp20,
            Source::Uniform(index) => self.machine.uniforms[index as usize].narrow,
            _ => source == Source::Face,
        }
    }

    /// The varying that `form` is, with no modifier.
    pub(super) fn as_varying(&self, form: &Form) -> Option<Interpolant> {
        let Form::Operand(operand) = form else { return None };
        match self.machine.inst(operand.source.writer()?).kind {
            Kind::Varying(interpolant) if operand.is_plain() => Some(interpolant),
            _ => None,
        }
    }

    /// `form` as an operand, computed now if need be.
    pub(super) fn operand(&mut self, form: Form) -> Operand {
        match form {
            Form::Const(number) => self.literal(number),
            Form::Operand(operand) => operand,
            Form::Fresh(inst) => Operand::result(inst, Part::Fp20),
            Form::Complement(operand) => self.complement(operand),
            Form::Taken | Form::Fetch(_) => {
                unreachable!("a value is read after its last use, or a fetch as a number")
            }
            form => {
                let mut expr = self.expression(form);
                match self.as_modifiers(&mut expr) {
                    Some(operand) => operand,
                    None => {
                        let target = if expr.boolean { Target::Boolean } else { Target::Row(Part::Fp20) };
                        let first = self.machine.insts.next_idx();
                        let last = self.compute(expr, target);
                        Operand::result(if last == first { self.once(last) } else { last }, Part::Fp20)
                    }
                }
            }
        }
    }

    /// The slot `last`, or an equal one from just before in its place. The lanes of a vector often need the same.
    fn once(&mut self, last: InstId) -> InstId {
        let is_equal = |&&earlier: &&InstId| self.machine.inst(earlier).kind == self.machine.inst(last).kind;
        let Some(&earlier) = self.operands.iter().rev().take(RECENT).find(is_equal) else {
            self.operands.push(last);
            return last;
        };
        let licence = self.machine.inst(last).licence;
        self.machine.insts[earlier].licence = self.machine.inst(earlier).licence.and(licence);
        self.take_back(last);
        earlier
    }

    fn complement(&mut self, operand: Operand) -> Operand {
        let writer = operand.source.writer().filter(|_| !self.is_fx10(operand.source));
        if let Some(&known) = writer.and_then(|writer| self.complements.get(&writer)) {
            return known;
        }
        let expr = self.expression(Form::Complement(operand));
        let complement = Operand::result(self.compute(expr, Target::Boolean), Part::Fp20);
        self.complements.extend(writer.map(|writer| (writer, complement)));
        complement
    }

    /// `form` as the work of a slot, which for an operand is a copy.
    pub(super) fn expression(&mut self, form: Form) -> Expr {
        match form {
            Form::Complement(operand) => self.tested(Form::Operand(operand), Test::Zero),
            Form::Negative { operand, complement: true } => {
                self.tested(Form::Operand(operand), Test::NotNegative)
            }
            Form::Negative { operand, .. } => self.tested(Form::Operand(operand.negated()), Test::Positive),
            form => self.extensible(form, |_| true),
        }
    }

    /// The operand that equals `expr`, if modifiers can do all its work.
    pub(super) fn as_modifiers(&mut self, expr: &mut Expr) -> Option<Operand> {
        if expr.combine != Combine::Add || !expr.is_bare() {
            return None;
        }
        self.tidy(&mut expr.terms);
        match expr.terms[..] {
            [term] if term.fits_an_operand() => Some(self.factors(term).0),
            _ => None,
        }
    }

    /// `expr` as an fx10.
    pub(super) fn compute_narrow(&mut self, mut expr: Expr) -> Operand {
        let free = self.as_modifiers(&mut expr);
        free.unwrap_or_else(|| Operand::result(self.compute(expr, Target::Row(Part::Fx10Low)), Part::Fx10Low))
    }

    /// `form` in a register of its own, as fp20.
    pub(super) fn feed(&mut self, form: Form) -> Feed {
        match (self.as_varying(&form), form) {
            (Some(varying @ Interpolant::Fp20 { .. }), _) if self.style != Style::Safe => {
                Feed::Varying(varying)
            }
            (_, Form::Fresh(inst)) if self.style != Style::Safe => Feed::Inst(inst),
            (_, form) => Feed::Inst(self.private(form, Part::Fp20)),
        }
    }

    /// A slot that writes `form` for one user alone.
    pub(super) fn private(&mut self, mut form: Form, part: Part) -> InstId {
        if self.style == Style::Safe {
            form = Form::Operand(self.operand(form));
        }
        let expr = self.expression(form);
        self.compute(expr, Target::Row(part))
    }

    /// Operands whose product is `term`. The second is one if the first suffices.
    pub(super) fn factors(&mut self, term: Term) -> (Operand, Operand) {
        if term.factors() == 0 {
            return (self.literal(term.k), Operand::ONE);
        }
        if let Some(pair) = term.without_literal() {
            return pair;
        }
        let k = self.literal(term.k);
        if term.factors() == 1 {
            return (term.a, k);
        }
        let (early, late) =
            if self.ready_at(term.a) <= self.ready_at(term.b) { (term.a, term.b) } else { (term.b, term.a) };
        (self.product(&term, (early, k)), late)
    }

    fn product(&mut self, term: &Term, (a, b): (Operand, Operand)) -> Operand {
        let inst = self.inst(Kind::Alu(Alu::mad(a, b, Operand::ZERO)), term.origin, term.position);
        Operand::result(self.append(inst, None), Part::Fp20)
    }

    pub fn ready_at(&self, operand: Operand) -> u32 {
        operand.source.writer().map_or(0, |inst| self.time(inst))
    }

    /// Emits `expr` and returns its last slot.
    pub(super) fn compute(&mut self, mut expr: Expr, target: Target) -> InstId {
        let (first, licence) =
            (self.machine.insts.next_idx(), std::mem::replace(&mut self.licence, expr.licence));
        let last = match expr.combine {
            Combine::Add => self.chain(&mut expr),
            Combine::Select => self.choice(&expr),
            _ => self.two_sided(&expr),
        };
        let alu = Alu {
            combine: expr.combine,
            test: expr.test,
            scale: expr.scale,
            sat: expr.sat,
            target,
            exact: expr.exact,
            ..last
        };
        self.licence = licence;
        let link = alu.c.source.writer().filter(|&link| link >= first && alu.c.is_plain() && alu.d.is_none());
        self.append(
            Inst { licence: expr.licence, ..self.inst(Kind::Alu(alu), expr.origin, expr.position) },
            link,
        )
    }

    /// Emits all but the last slot of a sum, and returns that.
    fn chain(&mut self, expr: &mut Expr) -> Alu {
        self.tidy(&mut expr.terms);
        if let ([term], None) = (&mut expr.terms[..], expr.test)
            && !term.fits_a_slot()
            && is_scale(expr.scale * term.k.abs())
        {
            expr.scale *= term.k.abs();
            term.k = term.k.signum();
        }
        let mut links: smallvec::SmallVec<[(Term, (Operand, Operand)); 4]> =
            expr.terms.iter().map(|&term| (term, self.factors(term))).collect();
        if links.len() > SHORT_SUM {
            self.take_channels_together(&mut links);
        }
        let ready = |(a, b): (Operand, Operand)| self.ready_at(a).max(self.ready_at(b));
        if links.len() <= SHORT_SUM && self.style == Style::Fast {
            // Sums over the same texels take them in the same order, so that none waits in its registers.
            let fetch = |operand: Operand| {
                operand.source.writer().filter(|&inst| matches!(self.machine.inst(inst).kind, Kind::Fetch(_)))
            };
            links.sort_by_key(|&(_, (a, b))| (ready((a, b)), fetch(a).max(fetch(b))));
        } else {
            // A lone operand that waits for nothing can still join the first slot.
            let is_early_operand =
                |(a, b): (Operand, Operand)| b == Operand::ONE && a.source.writer().is_none();
            links.sort_by_key(|link| if is_early_operand(link.1) { 0 } else { link.0.position });
        }
        let reach = links.len().min(4);
        let mut pairs = (1..reach).flat_map(|late| (0..late).map(move |early| (early, late)));
        let paired =
            pairs.find_map(|(early, late)| Some((early, late, either_way(links[early].1, links[late].1)?)));
        let (mut slot, mut term) = match paired {
            Some((early, late, slot)) => {
                let term = links.remove(late).0;
                let position = term.position.max(links.remove(early).0.position);
                (slot, Term { position, ..term })
            }
            None => {
                let (term, (a, b)) = links.remove(0);
                (Alu::mad(a, b, Operand::ZERO), term)
            }
        };
        let mut link = None;
        for (next, (a, b)) in links {
            let mut inst = self.inst(Kind::Alu(slot), term.origin, term.position);
            inst.licence.is_open = true;
            let sum = self.append(inst, link);
            (slot, link) = (Alu::mad(a, b, Operand::result(sum, Part::Fp20)), Some(sum));
            term = Term { position: next.position.max(term.position), ..next };
        }
        slot
    }

    fn two_sided(&mut self, expr: &Expr) -> Alu {
        let (first, second) = (self.factors(expr.terms[0]), self.factors(expr.terms[1]));
        either_way(first, second)
            .unwrap_or_else(|| Alu::mad(first.0, first.1, self.product(&expr.terms[1], second)))
    }

    fn choice(&mut self, expr: &Expr) -> Alu {
        let (then, otherwise) = (self.factors(expr.terms[0]), self.factors(expr.terms[1]));
        let b = if then.1 == Operand::ONE { then.0 } else { self.product(&expr.terms[0], then) };
        beside((expr.condition, b), otherwise)
            .unwrap_or_else(|| Alu::mad(expr.condition, b, self.product(&expr.terms[1], otherwise)))
    }
}

/// A slot with `a` and `b` as they are, and the product `second` in C and D.
fn beside((a, b): (Operand, Operand), second: (Operand, Operand)) -> Option<Alu> {
    if second.1 == Operand::ONE {
        return Some(Alu::mad(a, b, second.0));
    }
    [second, (second.1, second.0)].into_iter().find_map(|(mut c, mut d)| {
        if !d.source.shares_register(b.source) && !d.source.shares_register(c.source) {
            return None;
        }
        c.neg ^= std::mem::take(&mut d.neg);
        if d.double && !d.minus_one && !c.double && !c.minus_one {
            (c.double, d.double) = (true, false);
        }
        (!d.double).then(|| Alu { d: Some(d), ..Alu::mad(a, b, c) })
    })
}

/// A slot with the product `first` in A and B, and `second` in C and D.
pub(super) fn two_products(first: (Operand, Operand), second: (Operand, Operand)) -> Option<Alu> {
    beside(first, second).or_else(|| beside((first.1, first.0), second))
}

fn either_way(first: (Operand, Operand), second: (Operand, Operand)) -> Option<Alu> {
    two_products(first, second).or_else(|| two_products(second, first))
}
