//! Values that are not computed yet, in shapes that a later operation can still merge with.

use smallvec::SmallVec;

use crate::backend::fragment::machine::{Combine, InstId, Operand, Source, Test};
use crate::model::source::Origin;
use crate::opt::rule::Licence;

/// How a value is available to its users.
#[derive(Clone, Debug)]
pub(super) enum Form {
    /// It is dead, or its one user has taken it.
    Taken,
    Const(f32),
    Operand(Operand),
    /// The complement of a boolean.
    Complement(Operand),
    /// The boolean `operand < 0`, or its complement. A select tests that for free.
    Negative {
        operand: Operand,
        complement: bool,
    },
    /// The result of a special function, which its one user may overwrite.
    Fresh(InstId),
    Fetch(InstId),
    Expr(Expr),
}

impl Form {
    /// The form with terms that may join any sum.
    pub fn opened(self) -> Form {
        match self {
            Form::Expr(expr) => Form::Expr(Expr { closed: false, ..expr }),
            form => form,
        }
    }
}

/// `k * a * b`. An absent factor is one, and `a` is absent only if `b` is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub k: f32,
    pub a: Operand,
    pub b: Operand,
    pub origin: Origin,
    pub position: u32,
}

impl Term {
    /// The number of factors besides `k`.
    pub fn factors(&self) -> usize {
        usize::from(self.a.source != Source::One) + usize::from(self.b.source != Source::One)
    }

    /// The term as two operands with modifiers alone, if `k` needs no literal.
    pub fn without_literal(&self) -> Option<(Operand, Operand)> {
        let (mut a, mut b) = (self.a, self.b);
        let mut size = self.k.abs();
        for factor in [&mut a, &mut b] {
            if (size == 2.0 || size == 4.0) && !factor.double && !factor.minus_one {
                factor.double = true;
                size /= 2.0;
            }
        }
        a.neg ^= self.k < 0.0;
        (size == 1.0).then_some((a, b))
    }

    /// Whether operands A and B can hold it.
    pub fn fits_a_slot(&self) -> bool {
        self.factors() < 2 || self.without_literal().is_some()
    }

    /// Whether one operand can hold it.
    pub fn fits_an_operand(&self) -> bool {
        self.factors() == 0 || self.without_literal().is_some_and(|(_, b)| b == Operand::ONE)
    }

    /// Whether the two differ in `k` alone.
    pub fn is_like(&self, other: &Term) -> bool {
        (self.a, self.b) == (other.a, other.b) || (self.a, self.b) == (other.b, other.a)
    }
}

pub(super) type Terms = SmallVec<[Term; 2]>;

/// The work of one slot, or for a sum of several.
#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub combine: Combine,
    /// The terms of a sum, the two sides of a minimum or maximum, or what a select picks from.
    pub terms: Terms,
    /// A select picks the first term if this is negative.
    pub condition: Operand,
    pub test: Option<Test>,
    pub scale: f32,
    pub sat: bool,
    /// Nothing may be added to it before it is rounded.
    pub exact: bool,
    /// Its terms must meet each other before any other term or factor. It may still fuse with what follows.
    pub closed: bool,
    /// It is 0 or 1.
    pub boolean: bool,
    /// Its terms are booleans or their products, joined by a connective.
    pub of_flags: bool,
    pub licence: Licence,
    pub origin: Origin,
    pub position: u32,
}

impl Expr {
    /// Whether it has no test, scale or clamp.
    pub fn is_bare(&self) -> bool {
        self.test.is_none() && self.scale == 1.0 && !self.sat
    }

    /// Whether it is a bare sum that need not be rounded by itself.
    pub fn is_sum(&self) -> bool {
        self.combine == Combine::Add && self.is_bare() && !self.exact
    }

    /// Whether its terms can join another sum.
    pub fn is_open_sum(&self) -> bool {
        self.is_sum() && !self.closed
    }

    /// Negates what the test, scale and clamp apply to.
    pub fn negate_terms(&mut self) {
        self.terms.iter_mut().for_each(|term| term.k = -term.k);
        self.of_flags = false;
        self.combine = match self.combine {
            Combine::Min => Combine::Max,
            Combine::Max => Combine::Min,
            other => other,
        };
    }
}
