//! The form of each sum of products: a chain of `mad`, or one `dp3` or `dp4`.
//!
//! A chain takes one instruction for each term and serves four rows at once; a dot takes one for each row and
//! needs each side in one register. The rows of a product are the sums of one family, and get one form. What
//! the position needs is judged by itself, and a sum gives up its terms only where the rule for arithmetic opens it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analysis::{Analysis, LITERALS};
use super::layout::{Layout, load_source};
use super::operand::LANES;
use crate::ir::{Op, Table, Value};

/// The most terms that nested sums are flattened into.
const MAX_TERMS: u8 = 16;

/// The cost of an instruction. A move that can probably share an instruction costs half.
const INSTRUCTION: usize = 2;
const MOVE: usize = 1;

/// `first * second`, or `first` alone. If one factor is constant, it is the second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summand {
    pub first: Value,
    pub second: Option<Value>,
    pub negate: bool,
}

pub(super) type Summands = SmallVec<[Summand; 8]>;

/// The sums that look alike.
#[derive(Clone, Copy, Debug)]
struct Rows {
    first: Value,
    last: Value,
    count: usize,
    dots: Option<bool>,
}

/// The forms of a graph's sums.
pub(super) struct Sums<'a> {
    facts: &'a Analysis<'a>,
    /// Prefer dots wherever they need no moves, which suits rows that do not end up in one register.
    favour_dots: bool,
    rows: FxHashMap<(bool, u32), Rows>,
    /// For a value that the sum which uses it can absorb, its number of terms; otherwise 0.
    terms: Table<u8>,
    /// Whether `favour_dots` made or would make a difference.
    pub had_choice: bool,
}

impl<'a> Sums<'a> {
    pub fn new(facts: &'a Analysis<'a>, favour_dots: bool) -> Self {
        let graph = facts.graph;
        let mut rows: FxHashMap<(bool, u32), Rows> = FxHashMap::default();
        for value in facts.values().filter(|&value| matches!(graph[value].op, Op::Add | Op::Dot)) {
            let new = Rows { first: value, last: value, count: 0, dots: None };
            let family = rows.entry((facts[value].in_position, facts[value].family)).or_insert(new);
            family.count += 1;
            if family.count <= 2 {
                family.last = value;
            }
        }
        let mut sums = Sums { facts, favour_dots, rows, terms: graph.table(0), had_choice: false };
        for value in facts.values().filter(|&value| !facts[value].used_whole && !graph[value].precise) {
            let (args, once) = (graph.args(value), facts[value].form_uses == 1);
            let absorbed = |side: usize| usize::from(sums.absorbed_terms(args[side], value));
            let is_open = || facts.rule().is_open(value);
            let terms = match graph[value].op {
                Op::Mul => 1,
                Op::Neg if once || absorbed(0) == 1 => absorbed(0),
                Op::Add if once && absorbed(0) > 0 && absorbed(1) > 0 && is_open() => {
                    absorbed(0) + absorbed(1)
                }
                Op::Dot if once && is_open() && !sums.is_dot(value, &sums.summands(value)) => args.len() / 2,
                _ => 0,
            };
            sums.terms[value] = if terms <= MAX_TERMS.into() { terms as u8 } else { 0 };
        }
        sums
    }

    /// The number of terms that `user` takes over from `value`, or 0 if it reads the result.
    fn absorbed_terms(&self, value: Value, user: Value) -> u8 {
        let (inner, outer) = (&self.facts[value], &self.facts[user]);
        let terms = self.terms[value];
        let repeats_work = inner.scope != outer.scope || terms > 1 && inner.in_position != outer.in_position;
        if repeats_work || self.facts.graph[user].precise { 0 } else { terms }
    }

    /// The terms of an `Add` or a `Dot`, in the order of the source.
    pub fn summands(&self, sum: Value) -> Summands {
        let graph = self.facts.graph;
        let mut summands = Summands::new();
        let mut pending: SmallVec<[(Value, bool, bool); 8]> = smallvec::smallvec![(sum, false, true)];
        while let Some((value, negate, open)) = pending.pop() {
            let args = graph.args(value);
            match graph[value].op {
                _ if !open => summands.push(Summand { first: value, second: None, negate }),
                Op::Mul | Op::Dot => {
                    summands.extend(args.chunks_exact(2).map(|pair| self.product(pair[0], pair[1], negate)));
                }
                op => {
                    let negate = negate != (op == Op::Neg);
                    pending.extend(
                        args.iter().rev().map(|&arg| (arg, negate, self.absorbed_terms(arg, value) > 0)),
                    );
                }
            }
        }
        summands
    }

    fn product(&self, a: Value, b: Value, negate: bool) -> Summand {
        let graph = self.facts.graph;
        for (first, unit) in [(a, b), (b, a)] {
            if let Some(number @ (1.0 | -1.0)) = graph.as_const(unit) {
                return Summand { first, second: None, negate: negate != (number < 0.0) };
            }
        }
        let (first, second) = if self.is_constant(a) && !self.is_constant(b) { (b, a) } else { (a, b) };
        Summand { first, second: Some(second), negate }
    }

    fn unsigned(&self, value: Value) -> Value {
        self.facts.graph.operand_of(Op::Neg, value).unwrap_or(value)
    }

    fn is_constant(&self, value: Value) -> bool {
        let op = self.facts.graph[self.unsigned(value)].op;
        op == Op::Pick || load_source(op).is_some()
    }

    /// Whether `sum`, which has these terms, becomes a dot.
    pub fn is_dot(&mut self, sum: Value, summands: &[Summand]) -> bool {
        let products = summands.iter().filter(|summand| summand.second.is_some()).count();
        if products < 2 && summands.len() < 3 || summands.len() > LANES || self.facts.graph[sum].precise {
            return false;
        }
        let key = (self.facts[sum].in_position, self.facts[sum].family);
        let rows = self.rows[&key];
        let dots = rows.dots.unwrap_or_else(|| self.prefers_dots(&rows));
        self.rows.insert(key, Rows { dots: Some(dots), ..rows });
        dots
    }

    fn prefers_dots(&mut self, rows: &Rows) -> bool {
        let (one, other) = (self.summands(rows.first), self.summands(rows.last));
        let sides = self.sides(&one);
        let addends = one.iter().filter(|summand| summand.second.is_none()).count();
        let has_constant_addend =
            one.iter().any(|term| term.second.is_none() && self.is_constant(term.first));
        let has_constant_factor =
            one.iter().any(|term| term.second.is_some_and(|second| self.is_constant(second)));
        let steps = one.len() - addends.min(1);
        let lead_in = if has_constant_addend && has_constant_factor { MOVE } else { 0 };
        let chain = (INSTRUCTION * steps + lead_in) * rows.count.div_ceil(LANES);

        let mut moves = 0;
        let mut matrix_is_computed = false;
        for (side, other) in sides.iter().zip(self.sides(&other)) {
            let shared = *side == other;
            moves += self.moves_to_gather(side) * if shared { MOVE } else { INSTRUCTION * rows.count };
            matrix_is_computed |= !shared && side.iter().flatten().any(|&value| !self.is_constant(value));
        }
        // Two terms need a third that is 0, which only a constant has for nothing.
        if one.len() == 2 && !sides[1].iter().flatten().all(|&value| self.is_constant(value)) {
            moves += MOVE;
        }
        // Products that the source adds itself are most likely lanes of vectors, whatever their families say.
        if moves > 0 && self.facts.graph[rows.first].op == Op::Add {
            return false;
        }
        let facts = &self.facts[rows.first];
        let is_added =
            self.facts.graph[rows.first].op == Op::Dot && !facts.used_whole && facts.form_uses == 1;
        let dots = INSTRUCTION * (rows.count + usize::from(is_added)) + moves;
        // A computed matrix stays in columns, so that all its products agree on its registers.
        let cheaper = dots <= chain && !(matrix_is_computed && rows.count > 2);
        let open = !facts.in_position && moves <= MOVE && !cheaper && one.len() > 2;
        self.had_choice |= open;
        cheaper || open && self.favour_dots
    }

    /// An estimate of the moves that bring these values, where `None` is 1, into one register.
    fn moves_to_gather(&self, side: &[Option<Value>]) -> usize {
        let graph = self.facts.graph;
        let pooled = matches!(self.facts.layout, Layout::Free);
        let has_spare_one = side.iter().flatten().any(|&value| match graph[value].op {
            Op::Input { variable, .. } => {
                pooled && self.facts.interfaces.vertex.inputs[variable as usize].shape.components < 4
            }
            _ => false,
        });
        let mut families: SmallVec<[u32; LANES]> = SmallVec::new();
        let mut has_temporary = false;
        for value in side {
            let family = match value.map(|value| (value, graph[self.unsigned(value)].op)) {
                None if has_spare_one => continue,
                None => LITERALS,
                Some((_, Op::Uniform(_) | Op::Driver(_))) if pooled => LITERALS,
                Some((value, op)) => {
                    has_temporary |= !self.is_constant(value) && !matches!(op, Op::Input { .. });
                    self.facts[value].family
                }
            };
            if !families.contains(&family) {
                families.push(family);
            }
        }
        if families.len() > 1 { families.len() - usize::from(has_temporary) } else { 0 }
    }

    /// The two operands of a dot with these terms. A term alone is multiplied by 1, which is `None`.
    fn sides(&self, summands: &[Summand]) -> [SmallVec<[Option<Value>; LANES]>; 2] {
        let pair = |summand: &Summand| match summand.second {
            None if self.is_constant(summand.first) => [None, Some(summand.first)],
            second => [Some(summand.first), second],
        };
        [0, 1].map(|side| summands.iter().map(|summand| pair(summand)[side]).collect())
    }
}
