//! Runs the passes under each strategy that is worth trying, and keeps the shortest program.

use super::analysis::Analysis;
use super::code::Code;
use super::layout::Layout;
use super::limits::{Excess, INSTRUCTIONS, Resource};
use super::live::MAX_PACKS;
use super::operand::LANES;
use super::scalar::Scalars;
use super::strategy::Strategy;
use super::sums::Sums;
use super::{coalesce, encode, exports, legalize, lower, merge, order, pack, pair, registers, staging};
use crate::ir::trace::Trace;
use crate::ir::{Context, Graph, Table};
use crate::model::interface::Stage;
use crate::model::program::VertexProgram;
use crate::model::source::{Origin, SourceMap};

/// No instruction stands for more IR values: two units, four lanes, three operands with their modifiers.
const VALUES_PER_INSTRUCTION: usize = 128;

/// The windows that are tried in turn when the temporaries run out.
const WINDOWS: [usize; 4] = [64, 24, 4, 1];

struct Search<'a> {
    facts: &'a Analysis<'a>,
    /// The scalar operations without and with [`Strategy::favour_dots`], once they are lowered.
    lowered: [Option<Scalars>; 2],
    dots_matter: bool,
    trace: &'a mut Trace,
}

/// The shortest program that the strategies of the level give or, if none fits, that any strategy gives.
pub(super) fn shortest(
    graph: &Graph,
    live: &Table<bool>,
    context: &Context,
    layout: &Layout,
    trace: &mut Trace,
) -> Result<VertexProgram, Excess> {
    refuse_huge(graph, live)?;
    let legal = trace.time("legalize", || {
        let graph = legalize::legalize(graph, live, layout)?;
        Some((graph.live(), graph))
    });
    let (live, graph) = legal.as_ref().map_or((live, graph), |(live, graph)| (live, graph));
    if legal.is_some() {
        refuse_huge(graph, live)?;
    }
    trace.graph("legalize", Stage::Vertex, graph, context.sources);
    let facts = trace.time("select", || Analysis::new(graph, live, context.interfaces, layout));

    let mut search = Search { facts: &facts, lowered: [None, None], dots_matter: false, trace };
    let mut best = search.fitting(Strategy::DEFAULT);
    for (strategy, least_level) in Strategy::ALTERNATIVES {
        let wanted = match &best {
            Ok(_) => context.options.level >= least_level,
            Err(excess) => excess.may_pass(),
        };
        if wanted && (search.dots_matter || !strategy.favour_dots) {
            let other = search.fitting(strategy);
            let size = |outcome: &Result<(VertexProgram, Strategy), Excess>| match outcome {
                Ok((program, _)) => program.code.len(),
                Err(excess) => INSTRUCTIONS + excess.need,
            };
            if size(&other) < size(&best) {
                best = other;
            }
        }
    }
    let (program, strategy) = best?;
    search.dump(strategy, context.sources);
    Ok(program)
}

fn refuse_huge(graph: &Graph, live: &Table<bool>) -> Result<(), Excess> {
    let limit = INSTRUCTIONS * VALUES_PER_INSTRUCTION;
    let origins = graph.values().filter(|&value| live[value]).map(|value| graph[value].origin);
    if graph.len() > limit { refuse_beyond(limit, 2 * LANES, origins) } else { Ok(()) }
}

/// Refuses more than `limit` items, of which about `density` make an instruction.
fn refuse_beyond(limit: usize, density: usize, origins: impl Iterator<Item = Origin>) -> Result<(), Excess> {
    let (count, origin) = origins.fold((0, Origin::NONE), |(count, first), origin| {
        (count + 1, if count <= density * INSTRUCTIONS { origin.or(first) } else { first.or(origin) })
    });
    if count > limit {
        Err(Resource::EstimatedInstructions.exceeded(count / density, origin))
    } else {
        Ok(())
    }
}

impl Search<'_> {
    /// The program of a strategy, in the first order that the temporaries suffice for.
    fn fitting(&mut self, mut strategy: Strategy) -> Result<(VertexProgram, Strategy), Excess> {
        let mut windows = WINDOWS.into_iter();
        loop {
            match (self.attempt(strategy), windows.next()) {
                (Err(excess), Some(window)) if excess.resource == Resource::Temporaries => {
                    strategy.window = Some(window)
                }
                (outcome, _) => return outcome.map(|program| (program, strategy)),
            }
        }
    }

    fn attempt(&mut self, strategy: Strategy) -> Result<VertexProgram, Excess> {
        let (facts, trace) = (self.facts, &mut *self.trace);
        let scalars = match &mut self.lowered[usize::from(strategy.favour_dots)] {
            Some(scalars) => scalars,
            empty => empty.insert(trace.time("select", || {
                let mut sums = Sums::new(facts, strategy.favour_dots);
                let scalars = lower::lower(facts, &mut sums);
                self.dots_matter |= sums.had_choice;
                scalars
            })?),
        };
        let mut code = trace.time("select", || select(scalars, strategy, facts.layout))?;
        let registers = trace.time("schedule", || schedule(&mut code, scalars, strategy, facts.layout))?;
        trace.time("encode", || encode::encode(&code, &registers, scalars, facts.layout))
    }

    /// Repeats the passes of the winning strategy for those who want to see them.
    fn dump(&mut self, strategy: Strategy, sources: &SourceMap) {
        let (Some(scalars), layout) = (&self.lowered[usize::from(strategy.favour_dots)], self.facts.layout)
        else {
            return;
        };
        for (pass, scheduled) in [("select", false), ("schedule", true)] {
            self.trace.dump(pass, Stage::Vertex, || {
                let Ok(mut code) = select(scalars, strategy, layout) else { return String::new() };
                if scheduled && schedule(&mut code, scalars, strategy, layout).is_err() {
                    return String::new();
                }
                code.print(sources)
            });
        }
    }
}

fn select<'a>(scalars: &'a Scalars, strategy: Strategy, layout: &Layout) -> Result<Code<'a>, Excess> {
    let origins = scalars.nodes.iter().filter(|node| node.is_live()).map(|node| node.origin);
    refuse_beyond(MAX_PACKS * LANES, LANES, origins)?;
    let for_assembler = matches!(layout, Layout::Whole(_));
    let mut groups = pack::cells(scalars);
    exports::group(scalars, &mut groups, !for_assembler)?;
    let mut code = pack::pack(scalars, groups, strategy, for_assembler);
    if strategy.window.is_some() {
        order::depth_first(&mut code);
    }
    merge::merge(&mut code, strategy, for_assembler);
    Ok(code)
}

/// Orders and pairs the packs, and returns the temporary of each group.
fn schedule(
    code: &mut Code,
    scalars: &Scalars,
    strategy: Strategy,
    layout: &Layout,
) -> Result<registers::Temporaries, Excess> {
    refuse_beyond(MAX_PACKS, 1, code.packs.iter().map(|pack| pack.origin))?;
    coalesce::coalesce(code);
    exports::choose_lanes(&scalars.outputs, &mut code.groups);
    exports::mirror(code);
    let for_assembler = matches!(layout, Layout::Whole(_));
    let may_stage = strategy.window.is_none() && code.packs.len() < MAX_PACKS;
    let staged = may_stage.then(|| staging::stage(code)).flatten();
    pair::pair(code, strategy, for_assembler);
    if let Some(mut staged) = staged {
        pair::pair(&mut staged, strategy, for_assembler);
        if staged.instruction_count() < code.instruction_count() {
            *code = staged;
        }
    }
    registers::assign(code)
}
