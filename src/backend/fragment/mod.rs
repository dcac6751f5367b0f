//! The fragment back end: legalize, select, schedule and encode.
//!
//! It takes the linker's proposals, which compute the same colours with different work left to the fragment
//! stage, and compiles the one that takes the fewest clocks.

mod bound;
mod encode;
pub(crate) mod machine;
mod picks;
mod print;
mod schedule;
mod search;
mod select;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::machine::Machine;
use self::schedule::Problem;
use self::search::{Candidate, Search};
use self::select::Style;
use crate::ir::crossing::Placed;
use crate::ir::trace::Trace;
use crate::ir::{Context, Graph};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;
use crate::model::options::OptLevel;
use crate::model::program::FragmentProgram;
use crate::opt::formats::Facts;

/// The proposal that won, compiled.
pub(crate) struct Compiled {
    pub proposal: usize,
    /// What the code was scheduled from, for checking it.
    pub machine: Machine,
    pub program: FragmentProgram,
}

/// A graph that selection can take, with its formats.
struct Legal<'a> {
    graph: Cow<'a, Graph>,
    facts: Facts,
}

impl<'a> Legal<'a> {
    fn new(placed: &'a Placed, context: &Context) -> Legal<'a> {
        let leaves = context.leaves(&placed.varyings);
        let graph = picks::lower(&placed.graph).map_or(Cow::Borrowed(&placed.graph), Cow::Owned);
        Legal { facts: Facts::new(&graph, &leaves), graph }
    }
}

/// Compiles the cheapest of `placed` and the proposals of motion, numbered in that order.
///
/// The proposals are only asked for if moving work could save a clock.
pub(crate) fn compile<'a>(
    placed: &'a Placed,
    proposals: impl FnOnce(&mut Trace) -> Vec<&'a Placed>,
    context: &Context,
    trace: &mut Trace,
) -> Outcome<Compiled> {
    let level = context.options.level;
    let mut legal = vec![trace.time("legalize", || Legal::new(placed, context))];
    let mut search = Search::new(context.options);
    let add = |search: &mut Search, trace: &mut Trace, legal: &[Legal], proposal: usize, style: Style| {
        trace.time("select", || {
            let Legal { graph, facts, .. } = &legal[proposal];
            let machine = select::select(graph, facts, context.options, style)?;
            let padding = encode::padding(&machine, context);
            search.candidates.push(Candidate::new(proposal, Problem::new(machine, padding)));
            Outcome::Ok(())
        })
    };
    add(&mut search, trace, &legal, 0, Style::Fast)?;
    if !trace.time("schedule", || search.reaches_floor()) {
        for proposal in proposals(trace) {
            legal.push(trace.time("legalize", || Legal::new(proposal, context)));
            add(&mut search, trace, &legal, legal.len() - 1, Style::Fast)?;
        }
        trace.time("schedule", || search.survey());
    }
    if !search.fits_in_registers() || level == OptLevel::O2 {
        (0..legal.len()).try_for_each(|proposal| add(&mut search, trace, &legal, proposal, Style::Lean))?;
        trace.time("schedule", || search.survey());
    }
    trace.time("schedule", || search.improve());
    if search.best.is_none() {
        add(&mut search, trace, &legal, 0, Style::Safe)?;
        trace.time("schedule", || search.rescue(search.candidates.len() - 1));
    }
    let Some((index, schedule)) = search.best else {
        return Err(unschedulable(&search.candidates[0].problem).into());
    };
    let Candidate { proposal, problem, bound, .. } = search.candidates.swap_remove(index);
    trace.graph("legalize", Stage::Fragment, &legal[proposal].graph, context.sources);
    trace.dump("select", Stage::Fragment, || print::selected(&problem.machine, context.sources));
    trace
        .dump("schedule", Stage::Fragment, || print::scheduled(&problem.machine, &schedule, context.sources));
    let program = trace.time("encode", || encode::encode(&problem, &schedule, context))?;
    Ok(Compiled {
        proposal,
        machine: problem.machine,
        program: FragmentProgram { lower_bound: bound.units, ..program },
    })
}

fn unschedulable(problem: &Problem) -> Diagnostic {
    if schedule::Tram::with_home_cells(&problem.interpolants).is_some() {
        return Diagnostic::internal("schedule", "the last resort found no schedule");
    }
    let message =
        format!("the {} interpolated values do not fit the link program", problem.interpolants.len());
    Diagnostic::error(Code::Budget, message)
        .in_stage(Stage::Fragment)
        .note("there are 64 cells for varyings, and 32 link instructions that each carry one location")
        .help("use fewer varyings, or pack small ones into vectors")
}
