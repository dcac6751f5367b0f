//! Why a fragment program cannot be scheduled, or not without spills.

use index_vec::index_vec;
use std::collections::BTreeMap;

use super::machine::{InstId, PerReg, Reg};
use super::schedule::{Dw, Problem, Schedule, Time, Tram};
use crate::isa::fragment::{MAX_ROWS, ROW_REGISTERS};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::source::{Origin, SourceMap};

/// How many lines a refusal names.
const NAMED_LINES: usize = 4;

pub(super) fn unschedulable(problem: &Problem) -> Diagnostic {
    if Tram::with_home_cells(&problem.interpolants).is_some() {
        return Diagnostic::internal("schedule", "the last resort found no schedule");
    }
    let message =
        format!("the {} interpolated values do not fit the link program", problem.interpolants.len());
    Diagnostic::error(Code::Budget, message)
        .in_stage(Stage::Fragment)
        .note("there are 64 cells for varyings, and 32 link instructions that each carry one location")
        .help("use fewer varyings, or pack small ones into vectors")
}

/// The refusal of `--no-spill`, with the lines whose values are alive where the most are.
pub(super) fn spills(problem: &Problem, schedule: &Schedule, sources: &SourceMap) -> Diagnostic {
    let machine = &problem.machine;
    let time = |id: InstId| schedule.issues[id].time;
    // For each register, the round after its first write, that of its last read, and who wrote it.
    let mut lives: PerReg<Option<(usize, usize, Origin)>> = index_vec![None; machine.registers.len()];
    for (id, node) in problem.nodes.iter_enumerated().filter(|&(id, _)| time(id) != Time::NEVER) {
        let inst = machine.inst(id);
        let written: &[Reg] = if inst.alu().is_some() { &[inst.reg] } else { &node.reads };
        for &reg in written.iter().filter(|&&reg| node.group.is_some() && problem.holds_a_row(reg)) {
            let last = problem.readers.of(reg).iter().map(|&reader| time(reader).round()).max().unwrap_or(0);
            lives[reg].get_or_insert((time(id).round() + 1, last, inst.origin));
        }
    }
    let mut changes = vec![0; schedule.rounds.len() + 1];
    for &(first, last, _) in lives.iter().flatten() {
        changes[first] += 1;
        changes[last + 1] -= 1;
    }
    (1..changes.len()).for_each(|round| changes[round] += changes[round - 1]);
    let peak = (0..changes.len()).max_by_key(|&round| changes[round]).unwrap_or(0);
    let mut lines = BTreeMap::new();
    for &(_, _, origin) in lives.iter().flatten().filter(|&&(first, last, _)| (first..=last).contains(&peak))
    {
        if let Some(site) = sources.site(origin) {
            lines.entry((site.file, site.line)).or_insert((0, origin)).0 += 1;
        }
    }
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_key(|&(_, (count, _))| std::cmp::Reverse(count));
    let fronts = schedule.rounds.iter().flat_map(|round| &round.fronts);
    let first_spill = fronts
        .filter_map(|front| if let Dw::Spill { origin, .. } = front.dw { Some(origin) } else { None })
        .next();
    let message = format!(
        "the shader does not fit the {} registers, and `--no-spill` forbids keeping values in memory",
        MAX_ROWS * ROW_REGISTERS
    );
    let refusal = Diagnostic::error(Code::FragmentLimit, message)
        .in_stage(Stage::Fragment)
        .help("use each result before computing the next, move work to the vertex shader, or allow spills")
        .at(lines.first().map(|&(_, (_, origin))| origin).or(first_spill).unwrap_or(Origin::NONE));
    lines.iter().take(NAMED_LINES).fold(refusal, |refusal, &((file, line), (count, _))| {
        let path = &sources.files[file as usize].path;
        refusal.note(format!(
            "{path}:{line} holds {count} of the {} values that are alive at the worst point",
            changes[peak]
        ))
    })
}
