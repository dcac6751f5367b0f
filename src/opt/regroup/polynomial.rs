//! Multiplies a tree out, into a sum of products.

use smallvec::{SmallVec, smallvec};

use super::price::Price;
use super::trees::{Readers, Role, Trees};
use crate::ir::{Op, Table, Value};
use crate::model::source::Origin;
use crate::opt::rule::may_gather;

const MOST_TERMS: usize = 16;
const MOST_FACTORS: usize = 12;

/// Values with several readers in a tree are visited once for each, so visits need a limit of their own.
const MOST_VISITS: u32 = 96;

/// `k` times its factors.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub k: f32,
    /// The trees that read every constant in `k`.
    pub readers: Readers,
    /// How many of the factors are large.
    pub large: u8,
    /// In the order of the graph.
    pub factors: SmallVec<[Value; 4]>,
    pub origin: Origin,
}

pub(super) type Terms = SmallVec<[Term; 4]>;

/// How far a tree is multiplied out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Sums in products stay.
    Sums,
    Products,
    /// For a tree that would have too many terms: dot products stay.
    ProductsAroundDots,
}

/// A tree as a polynomial.
pub(super) struct Expansion {
    pub terms: Terms,
    /// Whether a factor is a sum that could have been multiplied out.
    pub has_sums: bool,
}

impl Expansion {
    /// Whether two terms share a factor.
    pub fn has_common_factor(&self) -> bool {
        self.terms.iter().enumerate().any(|(index, term)| {
            self.terms[..index]
                .iter()
                .flat_map(|other| &other.factors)
                .any(|factor| term.factors.contains(factor))
        })
    }

    /// The polynomial of the tree of `root`, unless it is too large.
    pub fn new(trees: &Trees, root: Value, prices: &Table<Price>, reach: Reach) -> Option<Expansion> {
        let mut expander = Expander { trees, prices, reach, visits: 0, has_sums: false };
        let terms = expander.operation(root)?;
        let is_safe = |term: &Term| term.factors.len() <= MOST_FACTORS;
        (!terms.is_empty() && terms.iter().all(is_safe))
            .then_some(Expansion { terms, has_sums: expander.has_sums })
    }
}

struct Expander<'a> {
    trees: &'a Trees<'a>,
    prices: &'a Table<Price>,
    reach: Reach,
    visits: u32,
    has_sums: bool,
}

impl Expander<'_> {
    /// `value` as one term.
    fn whole(&self, value: Value) -> Terms {
        let origin = Origin::NONE;
        smallvec![match self.trees.graph.as_const(value) {
            Some(k) =>
                Term { k, readers: self.prices[value].readers, large: 0, factors: SmallVec::new(), origin },
            None => {
                let large = self.trees.rule.is_large(value).into();
                Term { k: 1.0, readers: Readers::MAX, large, factors: smallvec![value], origin }
            }
        }]
    }

    fn operand(&mut self, value: Value) -> Option<Terms> {
        self.visits += 1;
        (self.visits <= MOST_VISITS).then_some(())?;
        // `1 - x` of an fx10 is a mere modifier.
        let is_modifier = self.trees.graph[value].op == Op::Add
            && self.trees.uses(value) == 1
            && self.prices[value].is_operand();
        let stays = self.reach == Reach::ProductsAroundDots && self.trees.graph[value].op == Op::Dot;
        if is_modifier || stays || !matches!(self.trees.role(value), Role::Inner | Role::Scaled) {
            return Some(self.whole(value));
        }
        let mut terms = self.operation(value)?;
        // The lane of a unit vector has large factors, but the source has squared one of them without harm.
        terms.iter_mut().filter(|_| !self.trees.rule.is_large(value)).for_each(|term| term.large = 0);
        Some(terms)
    }

    fn operation(&mut self, value: Value) -> Option<Terms> {
        let (node, args) = (&self.trees.graph[value], self.trees.graph.args(value));
        let mut terms = match (node.op, args) {
            (Op::Neg, &[a]) => negated(self.operand(a)?),
            (Op::Add, &[a, b]) => sum(self.operand(a)?, self.operand(b)?)?,
            (Op::Mix, &[a, b, t]) => {
                let ends = sum(self.product(b, t, node.origin)?, negated(self.product(a, t, node.origin)?))?;
                sum(self.operand(a)?, ends)?
            }
            _ => args.chunks_exact(2).try_fold(Terms::new(), |total, pair| {
                sum(total, self.product(pair[0], pair[1], node.origin)?)
            })?,
        };
        terms.iter_mut().for_each(|term| term.origin = term.origin.or(node.origin));
        Some(terms)
    }

    /// Two sums are never multiplied out, since a square of a difference would then cancel badly.
    fn product(&mut self, a: Value, b: Value, origin: Origin) -> Option<Terms> {
        let (mut left, mut right) = (self.operand(a)?, self.operand(b)?);
        self.has_sums |= left.len() > 1 || right.len() > 1;
        let stays = |sum, factor| self.reach == Reach::Sums || !self.trees.rule.may_distribute(sum, factor);
        if right.len() > 1 && (stays(b, a) || left.len() > 1) {
            right = self.whole(b);
        }
        if left.len() > 1 && (stays(a, b) || a == b) {
            left = self.whole(a);
        }
        let gathers = |left: &Terms, right: &Terms| {
            left.iter().all(|x| right.iter().all(|y| may_gather(x.k * y.k, x.large + y.large)))
        };
        if !gathers(&left, &right) {
            let ways = [(left, self.whole(b)), (self.whole(a), right)];
            let way = ways.into_iter().find(|(left, right)| gathers(left, right));
            (left, right) = way.unwrap_or_else(|| (self.whole(a), self.whole(b)));
        }
        let pairs = left.iter().flat_map(|x| right.iter().map(move |y| (x, y)));
        let product = |(x, y): (&Term, &Term)| {
            let mut factors = x.factors.clone();
            factors.extend_from_slice(&y.factors);
            factors.sort_unstable();
            Term { k: x.k * y.k, readers: x.readers & y.readers, large: x.large + y.large, factors, origin }
        };
        Some(pairs.map(product).collect())
    }
}

fn negated(mut terms: Terms) -> Terms {
    terms.iter_mut().for_each(|term| term.k = -term.k);
    terms
}

fn sum(mut terms: Terms, more: Terms) -> Option<Terms> {
    for term in more {
        match terms.iter_mut().find(|like| like.factors == term.factors) {
            Some(like) => (like.k, like.readers) = (like.k + term.k, like.readers & term.readers),
            None => terms.push(term),
        }
    }
    terms.retain(|term| term.k != 0.0);
    (terms.len() <= MOST_TERMS).then_some(terms)
}
