//! Factors a polynomial by Horner's rule, and pairs the operands of each sum and product.
//!
//! The same steps give the price alone, or build the values too.

use smallvec::SmallVec;

use super::polynomial::{Term, Terms};
use super::price::{Price, Pricing, sharers};
use super::trees::Readers;
use crate::ir::{Graph, Op, Table, Value};
use crate::model::source::Origin;
use crate::opt::mobility::Mobility;

/// Which factor is taken out of its terms first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pivot {
    None,
    /// The one in the most terms.
    Frequent,
    /// The one with the fewest readers, so that its coefficient can be shared.
    Private,
    /// The one that is ready last, so that its coefficient can be computed early or in the vertex stage.
    Late,
}

impl Pivot {
    pub const ALL: [Pivot; 4] = [Pivot::None, Pivot::Frequent, Pivot::Private, Pivot::Late];
}

/// A part of the result.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// In the new graph, if there is one.
    pub value: Value,
    pub price: Price,
    /// Equal parts have equal keys.
    key: u64,
    origin: Origin,
}

type Parts = SmallVec<[Part; 8]>;

pub(super) struct Factoring<'a> {
    pub pricing: Pricing,
    pub pivot: Pivot,
    /// For each value of the old graph.
    pub prices: &'a Table<Price>,
    /// The new graph, and the value there for each old one.
    pub target: Option<(&'a mut Graph, &'a Table<Value>)>,
}

impl Factoring<'_> {
    /// The sum of `terms`, whose last operation is from `origin`.
    pub fn polynomial(&mut self, terms: &[Term], origin: Origin) -> Part {
        let mut rest: SmallVec<[&Term; 8]> = terms.iter().collect();
        let mut summands = Parts::new();
        while let Some(pivot) = self.pick(&rest) {
            summands.push(self.group(rest.iter().copied().filter(|term| term.factors.contains(&pivot))));
            rest.retain(|term| !term.factors.contains(&pivot));
        }
        rest.iter().for_each(|term| summands.push(self.term(term, None)));
        self.pair_up(Op::Add, summands, origin)
    }

    /// The factor to take out next.
    fn pick(&self, terms: &[&Term]) -> Option<Value> {
        (terms.len() > 1 && self.pivot != Pivot::None).then_some(())?;
        let rank = |factor: Value| {
            let price = self.prices[factor];
            let count = terms.iter().filter(|term| term.factors.contains(&factor)).count() as u32;
            let stays = if self.pricing.moving { price.mobility as u32 } else { 0 };
            let (private, late) = (4 - sharers(price.readers), (4.0 * price.ready) as u32);
            match self.pivot {
                Pivot::Private => [u32::from(!self.pricing.moves(price.mobility)), private, count, late],
                Pivot::Late => [stays, late, count, private],
                _ => [count, stays, late, private],
            }
        };
        let factors = terms.iter().flat_map(|term| term.factors.iter().copied());
        let (rank, factor) = factors.map(|factor| (rank(factor), factor)).max_by_key(|&(rank, _)| rank)?;
        (self.pivot != Pivot::Frequent || rank[0] > 1).then_some(factor)
    }

    /// What all of `terms` have in common, times the sum of the rest.
    fn group<'t>(&mut self, terms: impl Iterator<Item = &'t Term> + Clone) -> Part {
        let mut first_two = terms.clone();
        if let (Some(term), None) = (first_two.next(), first_two.next()) {
            return self.term(term, None);
        }
        let mut terms: Terms = terms.cloned().collect();
        let origin = terms[0].origin;
        let mut common = Term { k: 1.0, readers: Readers::MAX, large: 0, factors: SmallVec::new(), origin };
        for factor in terms[0].factors.clone() {
            if terms.iter().all(|term| term.factors.contains(&factor)) {
                for term in &mut terms {
                    term.factors
                        .iter()
                        .position(|&own| own == factor)
                        .map(|index| term.factors.remove(index));
                }
                common.factors.push(factor);
            }
        }
        let size = terms[0].k.abs();
        if terms.iter().all(|term| term.k.abs() == size) {
            (common.k, common.readers) = (size, terms[0].readers);
            terms.iter_mut().for_each(|term| term.k /= size);
        }
        let sum = self.polynomial(&terms, origin);
        self.term(&common, Some(sum))
    }

    /// The product of `term` and `more`.
    fn term(&mut self, term: &Term, more: Option<Part>) -> Part {
        let origin = term.origin;
        let factor = |value: &Value| Part {
            value: self.target.as_ref().map_or(*value, |(_, map)| map[*value]),
            price: self.prices[*value],
            key: value.index() as u64,
            origin,
        };
        let mut parts = Parts::new();
        term.factors.iter().map(factor).chain(more).for_each(|part| parts.push(part));
        if parts.is_empty() {
            return self.constant(term.k, term);
        }
        // A sign or a factor of two is a modifier, wherever it stands.
        let is_modifier = [1.0, 2.0].contains(&term.k.abs());
        if !is_modifier {
            parts.push(self.constant(term.k.abs(), term));
        }
        let product = self.pair_up(Op::Mul, parts, origin);
        let modifier = self.constant(if is_modifier { term.k } else { term.k.signum() }, term);
        self.join(Op::Mul, product, modifier, origin)
    }

    fn constant(&mut self, number: f32, term: &Term) -> Part {
        Part {
            value: self.target.as_mut().map_or(Value::default(), |(graph, _)| graph.constant(number)),
            price: Price::constant(number, term.readers),
            key: u64::from(number.to_bits()) << 32,
            origin: term.origin,
        }
    }

    /// Joins the cheapest two parts until one is left.
    fn pair_up(&mut self, op: Op, mut parts: Parts, origin: Origin) -> Part {
        while parts.len() > 2 {
            let pairs = (1..parts.len()).flat_map(|late| (0..late).map(move |early| (early, late)));
            let costs =
                pairs.map(|(early, late)| (self.cost_of_pair(op, &parts[early], &parts[late]), early, late));
            let (_, early, late) = costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0, 1));
            let second = parts.remove(late);
            parts[early] = self.join(op, parts[early], second, second.origin.or(origin));
        }
        match parts[..] {
            [a, b] => self.join(op, a, b, origin),
            _ => parts[0],
        }
    }

    fn cost_of_pair(&self, op: Op, a: &Part, b: &Part) -> f32 {
        let (x, y) = (a.price, b.price);
        let mobility = if op == Op::Add { x.mobility.plus(y.mobility) } else { x.mobility.times(y.mobility) };
        let slot = self.pricing.slot(x.readers & y.readers, mobility);
        match op {
            // Selection orders a sum by itself.
            Op::Add => slot,
            _ if self.pricing.moves(mobility) => slot - f32::from(mobility == Mobility::Uniform) - 1.0,
            _ => {
                let ready = |price: Price| price.ready + f32::from(!price.is_operand());
                let squaring = if a.key == b.key { 0.2 } else { 0.0 };
                slot - squaring + self.pricing.latency / 2.0 * ready(x).max(ready(y))
            }
        }
    }

    fn join(&mut self, op: Op, a: Part, b: Part, origin: Origin) -> Part {
        let pricing = self.pricing;
        Part {
            value: self
                .target
                .as_mut()
                .map_or(a.value, |(graph, _)| graph.binary(op, a.value, b.value, origin)),
            price: if op == Op::Add {
                pricing.add(a.price, b.price)
            } else {
                pricing.multiply(a.price, b.price)
            },
            key: a
                .key
                .wrapping_add(b.key)
                .wrapping_add(u64::from(op == Op::Add))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15),
            origin,
        }
    }
}
