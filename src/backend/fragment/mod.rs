//! The fragment back end: legalize, select, schedule and encode.
//!
//! It takes the linker's proposals, which compute the same colours with different work left to the fragment
//! stage, and compiles the one that takes the fewest clocks.

mod bound;
mod contest;
mod encode;
pub(crate) mod machine;
mod picks;
mod print;
mod refine;
mod refusal;
mod schedule;
mod search;
mod select;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::contest::{Candidate, Descent, League};
use self::machine::Machine;
use self::schedule::Problem;
use self::search::Search;
use self::select::Style;
use self::select::values::Values;
use crate::backend::vertex::price::Handicap;
use crate::ir::crossing::Placed;
use crate::ir::trace::Trace;
use crate::ir::{Context, Graph, VaryingFacts};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Stage;
use crate::model::program::FragmentProgram;
use crate::opt::formats::Facts;
use crate::opt::powers::multiply_powers;

/// The proposal that won, compiled.
pub(crate) struct Compiled {
    pub proposal: usize,
    /// What the code was scheduled from, for checking it.
    pub machine: Machine,
    pub program: FragmentProgram,
    /// For a debugger, if the graph has a lineage.
    pub values: Option<Values>,
}

/// A graph that selection can take, with its formats.
struct Legal<'a> {
    graph: Cow<'a, Graph>,
    facts: Facts,
    varyings: &'a [VaryingFacts],
}

impl<'a> Legal<'a> {
    fn new(graph: Cow<'a, Graph>, varyings: &'a [VaryingFacts], context: &Context) -> Legal<'a> {
        let graph = picks::lower(&graph).map_or(graph, Cow::Owned);
        Legal { facts: Facts::new(&graph, &context.leaves(varyings)), graph, varyings }
    }
}

/// A graph that computes the same colours, with work moved to the vertex stage.
#[derive(Clone, Copy)]
pub(crate) struct Offer<'a> {
    pub placed: &'a Placed,
    /// What it is charged for the work that it adds to the vertex stage.
    pub handicap: Handicap,
}

/// A search, with the graphs that its candidates are selected from.
struct Job<'a, 'b> {
    context: &'b Context<'b>,
    trace: &'b mut Trace,
    legal: Vec<Legal<'a>>,
    search: Search<'b>,
}

impl<'a, 'b> Job<'a, 'b> {
    /// Adds the next proposal as a candidate.
    fn consider(&mut self, Offer { placed, handicap }: Offer<'a>) -> Outcome<()> {
        let legal = || Legal::new(Cow::Borrowed(&placed.graph), &placed.varyings, self.context);
        let graph = self.legal.len();
        self.legal.push(self.trace.time("legalize", legal));
        self.select(Descent { graph, proposal: graph, handicap }, Style::Fast)
    }

    /// Tries the leader with products in place of its powers.
    fn consider_powers(&mut self) -> Outcome<()> {
        let Some(descent) = self.search.slow_rounds() else { return Ok(()) };
        let Legal { graph, facts, varyings } = &self.legal[descent.graph];
        let legal =
            || Some(Legal::new(Cow::Owned(multiply_powers(graph, &facts.rule)?), varyings, self.context));
        let Some(legal) = self.trace.time("legalize", legal) else { return Ok(()) };
        self.legal.push(legal);
        self.select(Descent { graph: self.legal.len() - 1, ..descent }, Style::Fast)?;
        self.schedule(Search::challenge);
        Ok(())
    }

    fn select(&mut self, descent: Descent, style: Style) -> Outcome<()> {
        self.trace.time("select", || {
            let Legal { graph, facts, .. } = &self.legal[descent.graph];
            let machine = select::select(graph, facts, self.context.options, style)?;
            let padding = encode::padding(&machine, self.context);
            self.search.contest.candidates.push(Candidate::new(descent, Problem::new(machine, padding)));
            Ok(())
        })
    }

    fn schedule<T>(&mut self, step: impl FnOnce(&mut Search<'b>) -> T) -> T {
        self.trace.time("schedule", || step(&mut self.search))
    }

    /// Leaves the cheapest schedule that it finds in the search.
    fn run(
        &mut self,
        placed: &'a Placed,
        mut offer: impl FnMut(usize, &mut Trace) -> Option<Offer<'a>>,
    ) -> Outcome<()> {
        self.consider(Offer { placed, handicap: Handicap::NONE })?;
        if self.schedule(Search::reaches_floor) {
            return Ok(());
        }
        offer(0, self.trace).into_iter().try_for_each(|first| self.consider(first))?;
        self.schedule(Search::survey);
        if self.search.wants_more_candidates() {
            while let Some(next) = offer(self.legal.len() - 1, self.trace) {
                self.consider(next)?;
            }
            self.schedule(Search::survey);
        }
        self.schedule(Search::improve);
        self.consider_powers()?;
        if self.search.verdict().is_none() {
            self.select(self.search.contest.candidates[0].descent, Style::Safe)?;
            self.schedule(|search| search.rescue(search.contest.candidates.len() - 1));
        }
        self.schedule(Search::avoid_spills);
        self.schedule(Search::hasten);
        self.schedule(Search::refine);
        Ok(())
    }
}

/// Compiles the cheapest of `placed` and the offers of motion, which count as proposals from 1.
///
/// `offer` gives them by their index, the most promising first. One is only asked for if it could save a clock.
pub(crate) fn compile<'a>(
    placed: &'a Placed,
    offer: impl FnMut(usize, &mut Trace) -> Option<Offer<'a>>,
    context: &Context,
    trace: &mut Trace,
) -> Outcome<Compiled> {
    let mut job = Job { context, trace, legal: Vec::new(), search: Search::new(context.options) };
    job.run(placed, offer)?;
    let Job { legal, mut search, trace, .. } = job;
    let league = search.verdict().unwrap_or(League::Spilling);
    let index = search.contest.leader(league).map_or(0, |(index, _)| index);
    let mut winner = search.contest.candidates.swap_remove(index);
    let schedule = winner.take_schedule(league).ok_or_else(|| refusal::unschedulable(&winner.problem))?;
    let Candidate { descent, problem, bound, .. } = winner;
    if league == League::Spilling && !context.options.spill {
        return Err(refusal::spills(&problem, &schedule, context.sources).into());
    }
    trace.graph("legalize", Stage::Fragment, &legal[descent.graph].graph, context.sources);
    trace.dump("select", Stage::Fragment, || print::selected(&problem.machine, context.sources));
    trace
        .dump("schedule", Stage::Fragment, || print::scheduled(&problem.machine, &schedule, context.sources));
    let program = trace.time("encode", || encode::encode(&problem, &schedule, context))?;
    let Legal { graph, facts, .. } = &legal[descent.graph];
    let values = trace.time("variables", || select::values::values(graph, facts, context.options));
    Ok(Compiled {
        values,
        proposal: descent.proposal,
        machine: problem.machine,
        program: FragmentProgram { lower_bound: bound.units, ..program },
    })
}
