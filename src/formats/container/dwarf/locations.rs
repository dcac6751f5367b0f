//! Where each variable is at each step of the code.
//!
//! A scalar takes the value of a note from the step at which the code has that value until it has the next. The
//! value is in its homes. One that has none, because the code merged it into a longer operation, is given as an
//! expression over its operands for as long as those have homes. At all other steps the scalar has no location.

use std::ops::Range;

use crate::model::variables::{Action, Home, Operation, Register, Variables};

/// The most operations in one expression, and the most ranges of steps that are tried for one value.
const MOST_OPERATIONS: u32 = 24;
const MOST_RANGES: usize = 8;

/// One step of an expression on a stack of floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    Register(Register),
    Constant(u32),
    /// Takes as many operands as it has in the IR. It is never a `Dot`.
    Apply(Operation),
}

/// Where one scalar of a variable is during some steps.
pub(crate) struct Place {
    pub scalar: u32,
    pub steps: Range<u32>,
    /// An expression, operands first, as a range of the tokens that come with the place.
    pub tokens: Range<usize>,
}

/// A scalar takes a value, from a step on.
#[derive(Clone, Copy)]
struct Change {
    variable: u32,
    scalar: u32,
    step: u32,
    value: u32,
}

/// Finds the places of a stage's variables, one variable at a time.
pub(crate) struct Locator<'a> {
    /// By variable, then by scalar, then in the order of the source.
    changes: Vec<Change>,
    finder: Finder<'a>,
}

struct Finder<'a> {
    all: &'a Variables,
    /// For each value its homes, and the first step at which the code has it or all that it is made of.
    values: Vec<(&'a [Home], u32)>,
    places: Vec<Place>,
    tokens: Vec<Token>,
}

impl<'a> Locator<'a> {
    pub fn new(all: &'a Variables) -> Self {
        let (mut values, mut rest) = (Vec::<(&[Home], u32)>::with_capacity(all.values.len()), &all.homes[..]);
        for value in 0..all.values.len() as u32 {
            let homes;
            (homes, rest) = rest.split_at(rest.iter().take_while(|home| home.value == value).count());
            let operands = || all.args(value).iter().map(|&arg| values[arg as usize].1).max().unwrap_or(0);
            values.push((homes, homes.first().map_or_else(operands, |home| home.steps.start)));
        }
        let (mut changes, mut now) = (Vec::with_capacity(4 * all.events.len()), 0);
        for (event, noted) in all.notes() {
            let (variable, first) = match event.action {
                Action::Write { variable, first, .. } => (variable, first),
                Action::Read { variable } => (variable, 0),
                _ => continue,
            };
            // What the code need not compute is there when the line before it is done.
            let step = |value: u32| Some(values[value as usize].1).filter(|&step| step > 0).unwrap_or(now);
            let change = |(scalar, &value)| Change { variable, scalar, step: step(value), value };
            changes.extend((first..).zip(noted).map(change));
            now = noted.iter().map(|&value| step(value)).max().unwrap_or(now);
        }
        changes.sort_by_key(|change| u64::from(change.variable) << 32 | u64::from(change.scalar));
        changes.dedup_by_key(|change| (change.variable, change.scalar, change.value));
        let finder = Finder { all, values, places: Vec::with_capacity(16), tokens: Vec::with_capacity(48) };
        Locator { changes, finder }
    }

    /// The places of a variable by scalar, those of each in rising steps that do not overlap; and their tokens.
    pub fn locate(&mut self, variable: u32) -> (&[Place], &[Token]) {
        let Locator { changes, finder } = self;
        finder.places.clear();
        finder.tokens.clear();
        let rest = &changes[changes.partition_point(|change| change.variable < variable)..];
        let own = &rest[..rest.partition_point(|change| change.variable == variable)];
        let last = finder.all.steps.len() as u32;
        for changes in own.chunk_by(|a, b| a.scalar == b.scalar) {
            let mut start = 0;
            for (index, &Change { scalar, step, value, .. }) in changes.iter().enumerate() {
                start = step.max(start);
                let until = |next: &Change| next.step.max(start + u32::from(step < next.step)).min(last);
                let end = changes.get(index + 1).map_or(last, until);
                if start < end {
                    finder.add_places(scalar, value, start..end);
                }
                start = end;
            }
        }
        (&finder.places, &finder.tokens)
    }
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> Option<Range<u32>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|steps| !steps.is_empty())
}

impl Finder<'_> {
    /// Adds how to find `value` during the steps of `window`.
    fn add_places(&mut self, scalar: u32, value: u32, mut window: Range<u32>) {
        let before = self.places.len();
        let is_constant = matches!(self.all.values[value as usize].operation, Operation::Const(_));
        for home in self.values[value as usize].0.iter().filter(|_| !is_constant) {
            let Some(steps) = overlap(&home.steps, &window) else { continue };
            window.start = steps.end;
            self.places.push(Place { scalar, steps, tokens: self.tokens.len()..self.tokens.len() + 1 });
            self.tokens.push(Token::Register(home.register));
        }
        if self.places.len() > before {
            return;
        }
        for _ in 0..MOST_RANGES {
            let (mut steps, first) = (window.clone(), self.tokens.len());
            let is_found = self.express(value, &mut steps, &mut { MOST_OPERATIONS });
            window.start = steps.end;
            if is_found {
                self.places.push(Place { scalar, steps, tokens: first..self.tokens.len() });
            } else {
                self.tokens.truncate(first);
            }
            if window.is_empty() {
                break;
            }
        }
    }

    /// Adds the tokens of `value`, if it can, and narrows `steps` to the first range in which they hold.
    fn express(&mut self, value: u32, steps: &mut Range<u32>, budget: &mut u32) -> bool {
        use Operation::*;
        let operation = self.all.values[value as usize].operation;
        if let Const(bits) = operation {
            self.tokens.push(Token::Constant(bits));
            return true;
        }
        for home in self.values[value as usize].0 {
            if let Some(shared) = overlap(&home.steps, steps) {
                *steps = shared;
                self.tokens.push(Token::Register(home.register));
                return true;
            }
        }
        let is_arithmetic = matches!(operation, Neg | Abs | Sat | Rcp | Add | Mul | Min | Max | Dot | Mix);
        let is_logic = matches!(operation, Lt | Le | Eq | Ne | Not | And | Or | Select);
        if !(is_arithmetic || is_logic) || *budget == 0 {
            return false;
        }
        *budget -= 1;
        for (index, &arg) in self.all.args(value).iter().enumerate() {
            if !self.express(arg, steps, budget) {
                return false;
            }
            if operation == Dot && index % 2 == 1 {
                self.tokens.extend([Mul, Add].into_iter().take(index).map(Token::Apply));
            }
        }
        if operation != Dot {
            self.tokens.push(Token::Apply(operation));
        }
        true
    }
}
