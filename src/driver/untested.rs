//! Warnings for what rests on the vendor compiler's output alone.

use crate::ir::{Graph, Op};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::program::{CellSource, FragmentProgram};

/// The most passes that an open driver has run.
const TESTED_PASSES: usize = 7;

/// `lifted` is the graph that `program` was made from.
pub(super) fn warnings(
    program: &FragmentProgram,
    lifted: &Graph,
) -> impl Iterator<Item = Diagnostic> + use<> {
    let warning = |message: String, help, origin| {
        Diagnostic::warning(Code::Untested, message).help(help).at(origin).in_stage(Stage::Fragment)
    };
    let spills = (program.spill_slots > 0).then(|| {
        let message = format!(
            "the program spills to {} slots in memory, which no open driver has run",
            program.spill_slots
        );
        warning(message, "keep fewer values alive at once: there are 16 registers", program.first_spill())
            .note(
                "this line needs the first value that is spilled; `ar20c stats --by-line` lists every spill",
            )
    });
    let passes = (program.passes.len() > TESTED_PASSES).then(|| {
        let message = format!(
            "the program has {} passes, and no open driver has run more than {TESTED_PASSES}",
            program.passes.len()
        );
        warning(message, "shorten the shader, or read fewer uniforms", program.start_of_pass(TESTED_PASSES))
    });
    let sprites =
        program.cells.iter().any(|cell| matches!(cell.source, CellSource::PointCoord(_))).then(|| {
            let reads = lifted
                .values()
                .map(|value| &lifted[value])
                .filter(|node| matches!(node.op, Op::PointCoord(_)));
            let origin = reads.map(|node| node.origin).find(|origin| origin.is_known());
            warning(
                "the link codes for gl_PointCoord are unknown, so the program uses a guess".to_owned(),
                "check it on a device, or draw quads with texture coordinates instead of points",
                origin.unwrap_or_else(|| program.start_of_pass(0)),
            )
        });
    [spills, passes, sprites].into_iter().flatten()
}
