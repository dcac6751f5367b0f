//! Unrolls one loop, trip by trip, until no invocation can be left in it.
//!
//! A trip is open if some invocations may leave in it and others may go on. The later trips run for all of them,
//! and selects keep the results of those that have left. Where it can, a variable of the loop stops changing and so
//! holds its own result; then one value and one flag are all that lives from trip to trip.

use smallvec::SmallVec;

use super::facts::Facts;
use super::regions::{Leaving, Region};
use super::{Allowance, HALF_A_PROGRAM, Unroller};
use crate::ir::{Graph, Op, Value};
use crate::model::source::Origin;
use crate::opt::running::shield;

/// Why a loop is not unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Unbounded,
    TooLong,
    Endless,
}

/// The conditions of a trip, in the new graph. [`Op::Exit`] describes them.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub reached: Value,
    pub goes_on: Value,
    pub discarded: Value,
    pub overran: Value,
}

/// How the invocations that have left keep one result.
enum Kept {
    /// In this variable.
    Held(usize),
    /// For each open trip, its condition for going on and the result of those that do not.
    Listed(Vec<(Value, Value)>),
}

/// A loop that is being unrolled.
struct Run<'a> {
    region: &'a Region,
    facts: Facts<'a>,
    /// Whether an invocation has gone on in every trip so far.
    active: Value,
    /// For each value that leaves. It is empty until a trip is open.
    kept: Vec<Kept>,
    spent: Allowance,
    slack: f64,
    /// The exit depends on a variable that may overflow in trips which an invocation does not take.
    runs_away: bool,
}

impl<'a> Unroller<'a> {
    /// Gives the loop's results their values.
    pub(super) fn unroll(&mut self, region: &'a Region) -> Result<(), Reason> {
        let (outer, first_value) = (self.active, self.graph().len());
        let (facts, active) = (Facts::new(self.builder), self.graph().boolean(true));
        let mut run = Run {
            region,
            facts,
            active,
            kept: Vec::new(),
            spent: Allowance::NONE,
            slack: f64::INFINITY,
            runs_away: false,
        };
        let mut state: SmallVec<[Value; 8]> =
            region.variables.iter().map(|it| self.get(it.initial)).collect();
        // The results if the loop ends where it first leaves an array, and the trips before that one.
        let mut within_array: Option<(Vec<Value>, u32)> = None;
        let mut operations = 0;
        let outcome = loop {
            for (variable, &value) in region.variables.iter().zip(&state) {
                self.map.insert(variable.carried, value);
            }
            self.run(&region.body, &region.tests);
            let exit = self.exit(region);
            let Some(is_in_sight) = self.goes_on(&mut run, exit) else { break Ok(self.results(&run)) };
            let is_open = self.graph().as_const(exit.goes_on).is_none();
            if within_array.is_none() && run.facts.truth(exit.overran) == Some(true) {
                within_array = Some((self.results(&run), run.spent.trips));
            }
            run.spent.trips += 1;
            run.spent.open_trips += u32::from(is_open);
            run.spent.blind_trips += u32::from(!is_in_sight);
            let graph = self.graph();
            let added = graph.values_from(first_value + run.spent.values);
            operations += added.iter().filter(|&&value| !graph.args(value).is_empty()).count();
            run.spent.values += added.len();
            drop(graph);

            let next = self.advance(&mut run, exit.goes_on, &state);
            let stands_still = |(number, variable): (usize, &super::regions::Variable)| {
                !variable.steers || state[number] == next[number]
            };
            if !is_open && region.variables.iter().enumerate().all(stands_still) {
                break Err(if run.spent.open_trips == 0 { Reason::Endless } else { Reason::Unbounded });
            }
            if run.spent.blind_trips > self.allowance.blind_trips || !is_in_sight && within_array.is_some() {
                break Err(Reason::Unbounded);
            }
            if self.keeps_long_loops && region.is_plain && operations > HALF_A_PROGRAM {
                self.has_repeated = true;
                break Err(Reason::TooLong);
            }
            if run.spent.exceeds(self.allowance) || self.is_spent() {
                break Err(if run.spent.blind_trips == 0 { Reason::TooLong } else { Reason::Unbounded });
            }
            state = next;
            self.active = self.logic(Op::And, outer, run.active, region.origin);
        };
        self.active = outer;
        let results = match (outcome, within_array) {
            (Ok(results), _) => results,
            (Err(_), Some((results, trips))) if run.spent.open_trips > 0 => {
                self.warn_of_array_bound(trips, region.origin);
                results
            }
            (Err(reason), _) => return Err(reason),
        };
        self.has_repeated |= run.spent.trips > 0;
        self.leave(region, &results);
        Ok(())
    }

    pub(super) fn exit(&mut self, region: &Region) -> Exit {
        if let (Op::Exit, &[reached, goes_on, discarded, overran]) =
            (self.old[region.exit].op, self.old.args(region.exit))
        {
            let [reached, goes_on, discarded, overran] =
                [reached, goes_on, discarded, overran].map(|condition| {
                    let value = self.get(condition);
                    let is_unset = self.graph()[value].op == Op::Undef;
                    if is_unset { self.graph().boolean(false) } else { value }
                });
            return Exit { reached, goes_on, discarded, overran };
        }
        let (exit, mut new) = (self.get(region.exit), self.graph());
        let (reached, never) = (new.boolean(true), new.boolean(false));
        Exit { reached, goes_on: new.unary(Op::Not, exit, region.origin), discarded: never, overran: never }
    }

    /// `None` if no invocation that matters goes on to another trip. Otherwise, whether the end comes nearer.
    fn goes_on(&mut self, run: &mut Run, exit: Exit) -> Option<bool> {
        run.facts.assume(&mut self.sums, exit.reached, true).ok()?;
        run.facts.assume(&mut self.sums, exit.discarded, false).ok()?;
        run.facts.assume(&mut self.sums, exit.goes_on, true).ok()?;
        let slack = run.facts.slack.unwrap_or(f64::INFINITY);
        let is_nearer = slack < std::mem::replace(&mut run.slack, slack);
        let new = self.graph();
        let is_counted = run.region.tests.iter().any(|&test| new.as_const(self.map[test]).is_some());
        Some(is_counted || is_nearer && self.must_unroll)
    }

    /// The values of the variables in the next trip.
    fn advance(&mut self, run: &mut Run, goes_on: Value, state: &[Value]) -> SmallVec<[Value; 8]> {
        let region = run.region;
        let mut next: SmallVec<[Value; 8]> = region.variables.iter().map(|it| self.get(it.next)).collect();
        let is_open = self.graph().as_const(goes_on).is_none();
        let origin = if is_open { self.origin_of(goes_on).or(region.origin) } else { region.origin };
        let is_narrower = narrows(&self.graph(), goes_on, run.active);
        let before = run.active;
        run.active =
            if is_narrower { goes_on } else { self.and_then(run.runs_away, before, goes_on, origin) };
        for (number, leaving) in region.leaving.iter().enumerate() {
            let left = self.left(leaving, Some(goes_on));
            if is_open && run.kept.len() == number {
                // A constant should stay one, and holding a third value would take a second select.
                let suits = |&holder: &usize| {
                    self.graph().as_const(next[holder]).is_none()
                        && [state[holder], next[holder]].contains(&left)
                };
                run.kept.push(leaving.holder.filter(suits).map_or(Kept::Listed(Vec::new()), Kept::Held));
            }
            match run.kept.get_mut(number) {
                Some(Kept::Listed(list)) if is_open => {
                    let mut new = self.graph();
                    list.push((
                        goes_on,
                        on_exit(&new, left, goes_on).map_or(left, |holds| new.boolean(holds)),
                    ));
                }
                Some(&mut Kept::Held(holder)) => {
                    let (held, how) = (state[holder], (run.runs_away, leaving.value));
                    next[holder] = if !is_open || left == next[holder] {
                        self.choose(before, next[holder], held, how, origin)
                    } else {
                        let stopped = self.choose(before, left, held, how, origin);
                        self.choose(run.active, next[holder], stopped, how, origin)
                    };
                }
                _ => {}
            }
        }
        let graph = self.graph();
        let is_tame = |number: usize| match (graph[next[number]].op, graph.args(next[number])) {
            (Op::Add, &[a, b]) => {
                [(a, b), (b, a)].iter().any(|it| it.0 == state[number] && graph.args(it.1).is_empty())
            }
            (_, args) => args.is_empty() || next[number] == state[number],
        };
        let mut steering = (0..state.len()).filter(|&number| region.variables[number].steers);
        run.runs_away |= self.must_unroll && !run.kept.is_empty() && !steering.all(is_tame);
        next
    }

    /// What leaves in this trip, which is nothing if the way out does not want it.
    fn left(&mut self, leaving: &Leaving, goes_on: Option<Value>) -> Value {
        let Some((flag, wanted)) = leaving.wanted else { return self.get(leaving.value) };
        let (value, flag, mut new) = (self.get(leaving.value), self.get(flag), self.graph());
        let known = new.as_const(flag).map(|number| number != 0.0).or_else(|| on_exit(&new, flag, goes_on?));
        if known == Some(!wanted) { new.add(Op::Undef, &[], Origin::NONE) } else { value }
    }

    /// The values that leave the loop, if the trip that has just been copied is the last.
    fn results(&mut self, run: &Run) -> Vec<Value> {
        let region = run.region;
        let mut results = Vec::with_capacity(region.leaving.len());
        for (number, leaving) in region.leaving.iter().enumerate() {
            let (last, how) = (self.left(leaving, None), (run.runs_away, leaving.value));
            results.push(match run.kept.get(number) {
                None => last,
                Some(&Kept::Held(holder)) => {
                    let held = self.map[region.variables[holder].carried];
                    self.choose(run.active, last, held, how, region.origin)
                }
                Some(Kept::Listed(list)) if list.iter().all(|exit| exit.1 == list[0].1) => {
                    self.choose(run.active, last, list[0].1, how, region.origin)
                }
                Some(Kept::Listed(list)) => list.iter().rfold(last, |later, &(goes_on, left)| {
                    self.choose(goes_on, later, left, how, self.origin_of(goes_on).or(region.origin))
                }),
            });
        }
        results
    }

    fn origin_of(&self, value: Value) -> Origin {
        self.graph()[value].origin
    }

    pub(super) fn logic(&self, op: Op, a: Value, b: Value, origin: Origin) -> Value {
        self.graph().binary(op, a, b, origin)
    }

    fn and_then(&self, runs_away: bool, first: Value, second: Value, origin: Origin) -> Value {
        let mut new = self.graph();
        if runs_away {
            let never = new.boolean(false);
            shield(&mut new, first, second, never, origin)
        } else {
            new.binary(Op::And, first, second, origin)
        }
    }

    /// A select on behalf of the old value `leaving`.
    fn choose(
        &self,
        condition: Value,
        then: Value,
        otherwise: Value,
        (runs_away, leaving): (bool, Value),
        origin: Origin,
    ) -> Value {
        // Discards stay a list of alternatives, each of which can be a kill of its own.
        let alternatives = self.graph().operands_of(Op::Or, then);
        if let Some((earlier, added)) = alternatives.filter(|it| it.0 == otherwise) {
            return self.logic(Op::Or, earlier, self.and_then(runs_away, condition, added, origin), origin);
        }
        let mut new = self.graph();
        new.precise = self.old[leaving].precise;
        let chosen =
            if runs_away { shield } else { Graph::select }(&mut new, condition, then, otherwise, origin);
        new.precise = false;
        chosen
    }
}

/// The value of `flag` where the loop is left, if it is the very condition for that, or for going on.
fn on_exit(graph: &Graph, flag: Value, goes_on: Value) -> Option<bool> {
    let is_opposite =
        graph.operand_of(Op::Not, flag) == Some(goes_on) || graph.operand_of(Op::Not, goes_on) == Some(flag);
    (is_opposite || flag == goes_on && graph.as_const(flag).is_none()).then_some(is_opposite)
}

/// Whether `later` holds only where `earlier` does, as `3 < n` after `2 < n`. Then it needs no flag beside it.
fn narrows(graph: &Graph, later: Value, earlier: Value) -> bool {
    let opposites = graph.operand_of(Op::Not, later).zip(graph.operand_of(Op::Not, earlier));
    let (narrow, wide) = opposites.map_or((later, earlier), |(later, earlier)| (earlier, later));
    let op = graph[narrow].op;
    if !matches!(op, Op::Lt | Op::Le) || graph[wide].op != op {
        return false;
    }
    // Rounding never turns a step round.
    let step = |from: Value, to: Value| match graph.operands_of(Op::Add, to)? {
        (base, step) | (step, base) if base == from => graph.as_const(step),
        _ => None,
    };
    let is_at_most = |a: Value, b: Value| {
        a == b
            || graph.as_const(a).zip(graph.as_const(b)).is_some_and(|(a, b)| a <= b)
            || step(a, b).is_some_and(|step| step >= 0.0)
            || step(b, a).is_some_and(|step| step <= 0.0)
    };
    let (narrow, wide) = (graph.args(narrow), graph.args(wide));
    is_at_most(wide[0], narrow[0]) && is_at_most(narrow[1], wide[1])
}
