//! Where each variable is at each step of the code.
//!
//! A scalar takes the value of a note from the step at which the code has that value until it has the next. The
//! value is in its homes. One that has none, because the code merged it into a longer operation, is given as an
//! expression over its operands for as long as those have homes. At all other steps the scalar has no location.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::model::variables::{Action, Operation, Register, Variables};

/// The most operations in one expression, and the most ranges of steps that one value has expressions for.
const MOST_OPERATIONS: u32 = 24;
const MOST_RANGES: usize = 4;

/// One step of an expression on a stack of floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    Register(Register),
    Constant(u32),
    /// Takes as many operands as it has in the IR. It is never a `Dot`.
    Apply(Operation),
}

/// Operands come first.
pub(crate) type Expression = SmallVec<[Token; 2]>;

/// Expressions for ranges of steps that rise and do not overlap.
pub(crate) type Places = Vec<(Range<u32>, Expression)>;

/// For each variable, its scalars that have a place, in order, each with its index.
pub(crate) fn locate(variables: &Variables) -> Vec<Vec<(u32, Places)>> {
    let ready = ready_steps(variables);
    // The variable and scalar that each noted value is for, the step from which it is, and the value.
    let mut changes: Vec<(u32, u32, u32, u32)> = Vec::new();
    let mut now = 0;
    for (event, values) in variables.notes() {
        let (variable, first) = match event.action {
            Action::Write { variable, first, .. } => (variable, first),
            Action::Read { variable } => (variable, 0),
            _ => continue,
        };
        // What the code need not compute is there when the line before it is done.
        let step = |value: u32| Some(ready[value as usize]).filter(|&step| step > 0).unwrap_or(now);
        changes.extend((first..).zip(values).map(|(scalar, &value)| (variable, scalar, step(value), value)));
        now = values.iter().map(|&value| step(value)).max().unwrap_or(now);
    }
    changes.sort_by_key(|change| (change.0, change.1));
    changes.dedup_by_key(|change| (change.0, change.1, change.3));

    let (mut all, last) = (vec![Vec::new(); variables.variables.len()], variables.steps.len() as u32);
    for changes in changes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (mut places, mut start) = (Places::new(), 0);
        for (index, &(_, _, step, value)) in changes.iter().enumerate() {
            start = step.max(start);
            let end = changes
                .get(index + 1)
                .map_or(last, |next| next.2.max(start + u32::from(step < next.2)).min(last));
            if start < end {
                places.extend(expressions(variables, value, start..end, &mut { MOST_OPERATIONS }));
            }
            start = end;
        }
        if !places.is_empty() {
            all[changes[0].0 as usize].push((changes[0].1, places));
        }
    }
    all
}

/// For each value, the first step at which the code has it or all that it is made of.
fn ready_steps(variables: &Variables) -> Vec<u32> {
    let (mut ready, mut homes) =
        (Vec::with_capacity(variables.values.len()), variables.homes.iter().peekable());
    for value in 0..variables.values.len() as u32 {
        let first = homes.next_if(|home| home.value == value).map(|home| home.steps.start);
        while homes.next_if(|home| home.value == value).is_some() {}
        let operands = || variables.args(value).iter().map(|&arg| ready[arg as usize]).max().unwrap_or(0);
        ready.push(first.unwrap_or_else(operands));
    }
    ready
}

/// How to find `value` during the steps of `window`.
fn expressions(variables: &Variables, value: u32, window: Range<u32>, budget: &mut u32) -> Places {
    use Operation::*;
    let (homes, operation) = (variables.homes(value), variables.values[value as usize].operation);
    if let Const(bits) = operation {
        return vec![(window, smallvec![Token::Constant(bits)])];
    }
    let (mut places, mut start) = (Places::new(), window.start);
    for home in homes {
        let steps = home.steps.start.max(start)..home.steps.end.min(window.end);
        if !steps.is_empty() {
            start = steps.end;
            places.push((steps, smallvec![Token::Register(home.register)]));
        }
    }
    let is_plain = matches!(
        operation,
        Neg | Abs
            | Sat
            | Rcp
            | Add
            | Mul
            | Min
            | Max
            | Dot
            | Mix
            | Lt
            | Le
            | Eq
            | Ne
            | Not
            | And
            | Or
            | Select
    );
    if !places.is_empty() || !is_plain || *budget == 0 {
        return places;
    }
    *budget -= 1;
    places.push((window, Expression::new()));
    for (index, &arg) in variables.args(value).iter().enumerate() {
        let mut longer = Places::new();
        for (steps, before) in places {
            for (steps, operand) in expressions(variables, arg, steps, budget) {
                let joins = [Token::Apply(Mul), Token::Apply(Add)];
                let joins = if operation == Dot && index % 2 == 1 { &joins[..index.min(2)] } else { &[] };
                longer.push((steps, before.iter().chain(&operand).chain(joins).copied().collect()));
            }
        }
        longer.truncate(MOST_RANGES);
        places = longer;
    }
    if operation != Dot {
        places.iter_mut().for_each(|place| place.1.push(Token::Apply(operation)));
    }
    places
}
