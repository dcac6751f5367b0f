//! Symbolic values, as fingerprints.
//!
//! A term is an element of the field of 2^61 - 1. Literals map to it exactly, sums and products are the field's,
//! and every other operation is a hash of its name and operands. So two terms are equal if their expressions differ
//! only in the order of sums and products, and otherwise with a chance near 2^-60. A term takes constant room, however
//! long its expression is.

use std::hash::Hash;
use std::ops::{Add, Mul, Neg};

use crate::model::dice::Dice;
use crate::model::program::Part;

const MODULUS_BITS: i32 = 61;
const MODULUS: u64 = (1 << MODULUS_BITS) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term(u64);

impl Term {
    pub const ZERO: Term = Term(0);
    pub const ONE: Term = Term(1);

    /// A value of which nothing is known but `name`.
    #[inline]
    pub fn of(name: impl Hash) -> Term {
        Term(Dice::of(name).0 % MODULUS)
    }

    /// The term of a number below twice the modulus.
    fn reduced(number: u64) -> Term {
        Term(if number >= MODULUS { number - MODULUS } else { number })
    }

    /// A zero or a normal float.
    pub fn number(number: f32) -> Term {
        if number == 0.0 {
            return Term::ZERO;
        }
        let bits = number.abs().to_bits();
        let (significand, exponent) = (bits & 0x7f_ffff | 0x80_0000, (bits >> 23) as i32 - 150);
        // 2^61 is 1 here, which gives the negative powers of two.
        let size = Term(significand.into()) * Term(1 << exponent.rem_euclid(MODULUS_BITS));
        if number < 0.0 { -size } else { size }
    }

    /// The result of an operation that has no algebra.
    #[inline]
    pub fn through(self, operation: &str) -> Term {
        Term::of((operation, self))
    }

    /// As [`Term::through`], for two operands that may be exchanged.
    pub fn with(self, operation: &str, other: Term) -> Term {
        Term::of((operation, self.min(other), self.max(other)))
    }

    /// An operand's modifiers, in the hardware's order.
    pub fn modified(self, [double, minus_one, abs, negate]: [bool; 4]) -> Term {
        let term = if double { self + self } else { self };
        let term = if minus_one { term + -Term::ONE } else { term };
        let term = if abs { term.through("abs") } else { term };
        if negate { -term } else { term }
    }

    /// A slot's test, scale and clamp, in the hardware's order.
    pub fn finished(self, test: Option<&str>, scale: f32, saturate: bool) -> Term {
        let term = test.map_or(self, |test| self.through(test));
        let term = if scale == 1.0 { term } else { term * Term::number(scale) };
        if saturate { term.through("sat") } else { term }
    }
}

impl Add for Term {
    type Output = Term;

    fn add(self, other: Term) -> Term {
        Term::reduced(self.0 + other.0)
    }
}

impl Mul for Term {
    type Output = Term;

    fn mul(self, other: Term) -> Term {
        let product = u128::from(self.0) * u128::from(other.0);
        Term::reduced((product as u64 & MODULUS) + (product >> MODULUS_BITS) as u64)
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term::reduced(MODULUS - self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Half {
    /// What reading it as fx10 gives.
    fx10: Term,
    /// The fp20 that it is a half of, if it is one.
    fp20: Option<Term>,
}

/// The content of a 20-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Word([Half; 2]);

impl Word {
    /// What nothing has written. The selected program never depends on it.
    pub const UNWRITTEN: Word = Word([Half { fx10: Term(0x0123_4567_89ab_cdef), fp20: None }; 2]);

    pub fn fp20(term: Term) -> Word {
        let fp20 = Some(term);
        Word([Half { fx10: term.through("low"), fp20 }, Half { fx10: term.through("high"), fp20 }])
    }

    /// Two values that are fx10 already.
    pub fn pair(low: Term, high: Term) -> Word {
        Word([Half { fx10: low, fp20: None }, Half { fx10: high, fp20: None }])
    }

    /// `term` rounded to the format of `part`. Any other half is unwritten.
    pub fn rounded(part: Part, term: Term) -> Word {
        match part {
            Part::Fp20 => Word::fp20(term),
            _ => {
                let rounded = term.through("fx10");
                Word::UNWRITTEN.taking(Word::pair(rounded, rounded), part.halves())
            }
        }
    }

    /// Two values, each rounded to fx10.
    pub fn dual(low: Term, high: Term) -> Word {
        Word::pair(low.through("fx10"), high.through("fx10"))
    }

    /// Known bits.
    pub fn literal(bits: u32) -> Word {
        let read = |part: Part| Term::number(part.read(bits));
        let fp20 = Some(read(Part::Fp20));
        Word([Half { fx10: read(Part::Fx10Low), fp20 }, Half { fx10: read(Part::Fx10High), fp20 }])
    }

    /// This word with the low half (1), the high half (2) or both from `other`.
    pub fn taking(self, other: Word, halves: u8) -> Word {
        let half = |half: usize| if halves >> half & 1 != 0 { other.0[half] } else { self.0[half] };
        Word([half(0), half(1)])
    }

    /// The term in a part, if that was written as this part.
    pub fn held(self, part: Part) -> Option<Term> {
        let [low, high] = self.0;
        match part {
            Part::Fp20 => low.fp20.filter(|_| low.fp20 == high.fp20),
            Part::Fx10Low => low.fp20.is_none().then_some(low.fx10),
            Part::Fx10High => high.fp20.is_none().then_some(high.fx10),
        }
    }

    pub fn read(self, part: Part) -> Term {
        let [low, high] = self.0;
        match (part, low.fp20) {
            (Part::Fx10Low, _) => low.fx10,
            (Part::Fx10High, _) => high.fx10,
            (Part::Fp20, Some(term)) if high.fp20 == low.fp20 => term,
            (Part::Fp20, _) => Term::of(("halves", low.fx10, high.fx10)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_arithmetic() {
        let number = Term::number;
        assert_eq!(number(0.375) * number(-8.0) + number(4.0), Term::ONE);
        assert_eq!(number(0.25).modified([true, true, false, true]), number(0.5));
        assert_ne!(number(0.5), number(0.5 + f32::EPSILON));
    }

    #[test]
    fn a_register_is_whole_only_while_both_halves_stay() {
        let (x, y) = (Term::of("x"), Term::of("y"));
        let rejoined = Word::UNWRITTEN.taking(Word::fp20(x), 1).taking(Word::fp20(x), 2);
        assert_eq!(rejoined.read(Part::Fp20), x);
        assert_ne!(rejoined.taking(Word::fp20(y), 2).read(Part::Fp20), x);
        assert_ne!(rejoined.read(Part::Fx10Low), Word::rounded(Part::Fx10Low, x).read(Part::Fx10Low));
    }
}
