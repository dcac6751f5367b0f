//! Writes a schedule as AR20-BIN, with the loads, cells and lines that go with it.

mod front;
mod packet;
mod uniforms;

use index_vec::index_vec;
use smallvec::SmallVec;

use self::uniforms::Layout;
pub(super) use self::uniforms::padding;
use super::Context;
use super::machine::{InstId, Kind, Machine, PerInst, Store, Target};
use super::schedule::{self, Problem, Round, Schedule, Time};
use crate::isa::block::{self, Block};
use crate::isa::fragment::{EXEC_ENTRIES, MAX_ROWS, Packet, ROW_REGISTERS, SPILL_SLOTS};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::format::Surface;
use crate::model::program::{Cell, CodeLine, FragmentProgram, Pass};
use crate::model::source::Origin;

/// A working part of a block, by its index there.
#[derive(Clone, Copy)]
enum Site {
    Pseq(usize),
    Mfu(usize),
    Tex(usize),
    Slot(usize, usize),
    Dw(usize),
}

impl Site {
    /// Its offset and size in bytes.
    fn span(self, layout: &block::Layout) -> (u32, u32) {
        match self {
            Site::Pseq(exec) => (layout.pseq(exec), 4),
            Site::Mfu(index) => (layout.mfu(index), 8),
            Site::Tex(exec) => (layout.tex(exec), 4),
            Site::Slot(packet, slot) => (layout.slot(packet, slot), 8),
            Site::Dw(exec) => (layout.dw(exec), 4),
        }
    }
}

struct Encoder<'a> {
    problem: &'a Problem,
    machine: &'a Machine,
    schedule: &'a Schedule,
    uniforms: Layout,
    /// For each line that the schedule spills to, the line of the spill surface that it uses.
    lines: Vec<u16>,
    /// For each slot that has been written, its number in its packet.
    slots: PerInst<u8>,
    /// The cells that some interpolator reads.
    used_cells: u64,
    pass: usize,
    block: Block,
    sites: Vec<(Site, Origin)>,
}

/// The machine code of a schedule. Its lower bound is left for the caller to fill.
pub(super) fn encode(problem: &Problem, schedule: &Schedule, context: &Context) -> Outcome<FragmentProgram> {
    let machine = &problem.machine;
    let (lines, line_count) = reuse_lines(schedule);
    let mut encoder = Encoder {
        problem,
        machine,
        schedule,
        uniforms: Layout::new(machine, schedule, context),
        lines,
        slots: index_vec![0; machine.insts.len()],
        used_cells: 0,
        pass: 0,
        block: Block::default(),
        sites: Vec::with_capacity(machine.insts.len() + 8),
    };
    let early_tests = context.interfaces.fragment.early_tests;
    let mut program = FragmentProgram {
        samplers: machine.samplers.clone(),
        spill_slots: line_count * ROW_REGISTERS as u32,
        discards: machine.writes(Target::Kill) && !early_tests,
        early_tests,
        ..FragmentProgram::default()
    };
    for inst in &machine.insts {
        let (target, loads) = match inst.kind {
            Kind::LoadColor(load) => (load.target, true),
            Kind::Store(Store::Color(color)) => (color.target, color.logic),
            _ => continue,
        };
        // A store follows the load of its target, so it has the last word on the logic operation.
        let surface = context.options.target(target).surface();
        let logic_op = surface.logic_op.filter(|_| matches!(inst.kind, Kind::Store(_)));
        program.surfaces[usize::from(target)] = Surface { logic_op, ..surface };
        program.reads_destination |= loads;
    }
    encoder.passes(&mut program)?;
    for (_, cell) in
        schedule.tram.cells.iter().enumerate().filter(|(index, _)| encoder.used_cells >> index & 1 != 0)
    {
        let parts = cell.content.parts();
        program.cells.extend(parts.map(|(source, part)| Cell {
            source,
            row: cell.row,
            column: cell.column,
            part,
        }));
    }
    program.uniforms = encoder.uniforms.fixed;
    Ok(program)
}

/// Gives each spill a line of the surface that no value still needs. Returns those, and how many there are.
fn reuse_lines(schedule: &Schedule) -> (Vec<u16>, u32) {
    let mut last_load = vec![0; schedule.spilled_lines as usize];
    let fronts = || {
        schedule
            .rounds
            .iter()
            .enumerate()
            .flat_map(|(number, round)| round.fronts.iter().map(move |front| (number, front)))
    };
    for (number, front) in fronts() {
        if let schedule::Pseq::Reload { line, .. } = front.pseq {
            last_load[line as usize] = number;
        }
    }
    let mut lines = vec![0; last_load.len()];
    let mut busy_until: PerInst<usize> = PerInst::new();
    for (number, front) in fronts() {
        if let schedule::Dw::Spill { line, .. } = front.dw {
            let free = busy_until.iter().position(|&until| until < number).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(free + 1), 0);
            busy_until[free] = last_load[line as usize].max(number);
            lines[line as usize] = u16::try_from(free).unwrap_or(u16::MAX);
        }
    }
    (lines, busy_until.len() as u32)
}

impl Encoder<'_> {
    fn passes(&mut self, program: &mut FragmentProgram) -> Outcome<()> {
        let schedule = self.schedule;
        if program.spill_slots > SPILL_SLOTS {
            return Err(too_many_spills(program.spill_slots).into());
        }
        let mut slots = schedule.in_time_order();
        slots.retain(|&id| self.machine.inst(id).alu().is_some());
        let (mut slots, mut number, mut offset) = (&slots[..], 0, 0);
        for rounds in schedule.rounds.chunk_by(|_, next| !next.starts_pass) {
            let resets_counters = rounds.len() < schedule.rounds.len();
            self.block = Block { resets_counters, ..Block::new(schedule.cost.rows as u8) };
            for round in rounds {
                self.round(number, round, &mut slots);
                number += 1;
            }
            let layout = self.block.layout();
            program.lines.extend(self.sites.drain(..).map(|(site, origin)| {
                let (start, size) = site.span(&layout);
                CodeLine { offset: offset + start, size, origin }
            }));
            offset += layout.size();
            let code = self.block.encode().map_err(|error| Diagnostic::internal("encode", error))?;
            program.passes.push(Pass { code, reloads: self.uniforms.reloads(self.pass) });
            self.pass += 1;
        }
        program.lines.sort_by_key(|line| line.offset);
        Ok(())
    }

    /// Appends the EXECs of a round, taking its slots from the front of `slots`.
    fn round(&mut self, number: usize, round: &Round, slots: &mut &[InstId]) {
        let mut packets: SmallVec<[Packet; MAX_ROWS * EXEC_ENTRIES]> = SmallVec::new();
        for index in 0..usize::from(round.packets) {
            let now = Time::packet(number, index);
            let (these, rest) =
                slots.split_at(slots.iter().take_while(|&&id| self.schedule.issues[id].time == now).count());
            packets.push(self.packet(these, self.block.packets.len() + index));
            *slots = rest;
        }
        let rows = usize::from(self.block.rows);
        let (mut packets, mut has_weights) = (&packets[..], false);
        for (front, count) in round.fronts[..rows].iter().zip(spread(round, rows)) {
            let (these, rest) = packets.split_at(count);
            self.exec(front, these, &mut has_weights);
            packets = rest;
        }
    }
}

fn too_many_spills(need: u32) -> Diagnostic {
    let message = format!("the shader keeps {need} values in memory at once, but the limit is {SPILL_SLOTS}");
    Diagnostic::error(crate::model::diagnostic::Code::FragmentLimit, message)
        .in_stage(crate::model::interface::Stage::Fragment)
        .help("use smaller local arrays, or split the work over several draws")
}

/// How many packets each EXEC of a round gets: one each from the first on, then as many as hide behind its MFU
/// instructions, then evenly.
fn spread(round: &Round, rows: usize) -> [usize; MAX_ROWS] {
    let mut counts = [0; MAX_ROWS];
    for _ in 0..round.packets {
        let cost = |&row: &usize| {
            (counts[row] > 0, counts[row] >= usize::from(round.fronts[row].mfu.max(1)), counts[row])
        };
        let row = (0..rows).filter(|&row| counts[row] < EXEC_ENTRIES).min_by_key(cost).unwrap_or(0);
        counts[row] += 1;
    }
    counts
}
