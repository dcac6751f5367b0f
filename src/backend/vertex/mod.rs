//! The vertex back end: from the scalar IR to four-wide instructions with two units.
//!
//! | Pass | Modules | Result |
//! |---|---|---|
//! | legalize | `legalize`, `literals`, `reassociate` | IR that the hardware has operations for |
//! | select | `analysis`, `sums`, `lower`; `pack`, `merge` | scalar machine operations; then vector ones |
//! | schedule | `coalesce`, `exports`, `staging`, `pair`, `registers` | instructions in order, with temporaries |
//! | encode | `constants`, `encode` | machine code and its tables |
//!
//! Selection and scheduling run once for each of a few strategies, and the shortest program wins. A program that
//! runs out of temporaries is tried again in an order that spares them, and one that runs out of constants with
//! a layout that repeats no uniform.

mod analysis;
mod coalesce;
mod code;
mod constants;
mod encode;
mod exports;
mod fit;
mod gather;
mod groups;
mod layout;
mod legalize;
mod limits;
mod line_up;
mod live;
mod lower;
mod merge;
mod operand;
mod order;
mod pack;
mod pair;
pub(crate) mod price;
mod registers;
mod scalar;
mod search;
mod staging;
mod strategy;
mod sums;
#[cfg(test)]
mod tests;

use self::layout::Layout;
use self::limits::{INSTRUCTIONS, Resource};
use crate::ir::trace::Trace;
use crate::ir::{Context, Graph, Op, Sink, Table};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::program::VertexProgram;

/// Compiles a graph whose sinks are `Position`, `PointSize` and `Varying`.
///
/// Its leaves are constants, uniforms of either stage, driver values and inputs. It may hold dead values.
pub(crate) fn compile(graph: &Graph, context: &Context, trace: &mut Trace) -> Outcome<VertexProgram> {
    let Context { interfaces, options, .. } = context;
    let live = graph.live();
    check(graph, &live)?;
    let mut attempt = |layout: &Layout| search::shortest(graph, &live, context, layout, trace);
    if options.whole_uniforms {
        return Ok(attempt(&Layout::whole(graph, &live, interfaces)?)?);
    }
    match attempt(&Layout::Free) {
        Err(excess) if excess.resource == Resource::Constants => Ok(attempt(&Layout::Tight)?),
        outcome => Ok(outcome?),
    }
}

/// Refuses what the linker should not have passed on, and more loops than there is room for jumps.
fn check(graph: &Graph, live: &Table<bool>) -> Outcome<()> {
    let misplaced = |what: &dyn std::fmt::Debug| {
        Box::new(Diagnostic::internal("legalize", format_args!("{what:?} in a vertex program")))
    };
    let is_export = |sink: Sink| matches!(sink, Sink::Position(_) | Sink::PointSize | Sink::Varying(_));
    if let Some(output) = graph.outputs.iter().find(|output| !is_export(output.sink)) {
        return Err(misplaced(&output.sink));
    }
    let (mut jumps, mut overflow) = (0, None);
    for node in graph.values().filter(|&value| live[value]).map(|value| &graph[value]) {
        match node.op {
            Op::Varying { .. }
            | Op::FragCoord(_)
            | Op::FrontFacing
            | Op::PointCoord(_)
            | Op::Destination(_)
            | Op::FloatDestination(_)
            | Op::Sample { .. }
            | Op::Texel(_)
            | Op::FloatTexel(_)
            | Op::Ddx
            | Op::Ddy
            | Op::Opaque(_) => return Err(misplaced(&node.op)),
            Op::Loop => {
                jumps += 2;
                overflow = overflow.or((jumps > INSTRUCTIONS).then_some(node.origin));
            }
            _ => {}
        }
    }
    overflow.map_or(Ok(()), |origin| Err(Resource::EstimatedInstructions.exceeded(jumps, origin).into()))
}
