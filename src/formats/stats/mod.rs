//! What a program costs, what bounds it, and which source lines the clocks go to.
//!
//! The figures come from the machine code. Clocks follow a model, in which an EXEC takes as many as its ALU
//! packets or its MFU instructions, and at least one; no figure was measured on a device.

mod access;
mod diff;
mod html;
mod lines;
mod liveness;
mod report;
mod schedule;
mod text;

use serde::{Deserialize, Serialize};

pub use diff::{Change, Diff, FigureChange, LineChange};
pub use html::Page;
pub use report::{Budget, Figure, Findings, Report};

use crate::isa::block::Block;
use crate::model::diagnostic::Error;
use crate::model::program::{LowerBound, Program};
use schedule::{Schedule, Step, Unit};

/// The cost of a program. It serializes to one entry of `ar20c stats --json`, and displays as that command's text.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
/// let fragment = program.stats()?.fragment.expect("the program is linked");
/// let by_line: f64 = fragment.lines.iter().map(|line| line.cost).sum();
/// assert!((by_line - f64::from(fragment.clocks)).abs() < 1e-6);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// The vertex stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<VertexStats>,
    /// The fragment stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fragment: Option<FragmentStats>,
}

/// The cost of a vertex program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct VertexStats {
    /// The length of the program; a loop counts once.
    pub instructions: u32,
    /// The instructions that use the vector unit.
    pub vector_operations: u32,
    /// The instructions that use the scalar unit.
    pub scalar_operations: u32,
    /// The attribute slots that it reads.
    pub attributes: u32,
    /// The vec4 constants that it takes.
    pub constants: u32,
    /// The most temporaries that are live at once.
    pub registers: u32,
    /// The instructions, shared out among source lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineCost>,
    /// The same, among functions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionCost>,
}

/// The cost of a fragment program, for each fragment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FragmentStats {
    /// The sum over the EXECs of their clocks.
    pub clocks: u32,
    /// The EXECs of all passes.
    pub execs: u32,
    /// The EXECs that do nothing, and only fill their round.
    pub idle_execs: u32,
    /// The rows of four registers.
    pub rows: u32,
    /// The trips through the pipeline.
    pub rounds: u32,
    /// The passes.
    pub passes: u32,
    /// The ALU packets, of four slots each.
    pub alu_packets: u32,
    /// The slots that hold an operation.
    pub alu_slots: u32,
    /// The slots that immediates take.
    pub immediate_slots: u32,
    /// The MFU instructions.
    pub mfu_instructions: u32,
    /// The texture fetches.
    pub fetches: u32,
    /// The loads from surfaces, spills included.
    pub loads: u32,
    /// The stores to surfaces, spills included.
    pub stores: u32,
    /// The loads and stores that move spilled values.
    pub spill_moves: u32,
    /// The 20-bit slots in memory that spills take.
    pub spill_slots: u32,
    /// No schedule of the same operations takes fewer clocks.
    pub lower_bound: u32,
    /// What sets the lower bound: `alu`, `mfu`, `tex`, `store`, or `latency` for a chain of dependent operations.
    pub bound_by: String,
    /// The most registers that are live at once, of 16.
    pub registers: u32,
    /// The clocks, shared out among source lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineCost>,
    /// The same, among functions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionCost>,
    /// Where values go to memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spills: Vec<Spill>,
}

/// One source line's part of a stage's cost. Each EXEC or vertex instruction is shared equally among the
/// operations in it, so the parts sum to the total.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LineCost {
    /// The file, or `None` for the cost that no line accounts for, idle EXECs included.
    pub file: Option<String>,
    /// The line, from 1, or 0 without a file.
    pub line: u32,
    /// Fragment clocks, or vertex instructions.
    pub cost: f64,
    /// The cost as a fraction of the stage's total.
    pub share: f64,
    /// The operations that the line has a part in.
    pub operations: u32,
    /// The text of the line, if the source is at hand.
    pub text: Option<String>,
    /// The cost, with that of all that the line calls.
    pub with_callees: f64,
    /// The most registers that are live at one of its operations, or in what it calls.
    pub registers: u32,
}

/// One function's part of a stage's cost, over all its calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FunctionCost {
    /// Its name, without a signature.
    pub name: String,
    /// The cost of its own lines.
    pub cost: f64,
    /// The cost, with that of all that it calls.
    pub with_callees: f64,
}

/// One store of registers to memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Spill {
    /// The pass that makes it.
    pub pass: u32,
    /// The EXEC in that pass.
    pub exec: u32,
    /// Where the values that it saves were computed.
    pub values: Vec<SpillPlace>,
    /// Where one of them is next needed.
    pub needed_at: Option<SpillPlace>,
}

/// A line that a spill concerns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SpillPlace {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The variable that holds the value, if the module names one.
    pub variable: Option<String>,
}

impl Stats {
    /// Without what concerns single lines and functions.
    #[must_use]
    pub fn without_lines(mut self) -> Self {
        self.vertex.iter_mut().for_each(|it| (it.lines, it.functions) = Default::default());
        self.fragment.iter_mut().for_each(|it| (it.lines, it.functions, it.spills) = Default::default());
        self
    }

    /// The lines of the fragment and of the vertex stage.
    fn lines(&self) -> [&[LineCost]; 2] {
        [self.fragment.as_ref().map_or(&[], |it| &it.lines), self.vertex.as_ref().map_or(&[], |it| &it.lines)]
    }

    fn new(program: &Program, schedule: &Schedule) -> Self {
        let vertex = program.vertex.as_ref().map(|vertex| {
            let mut slots: Vec<u8> = vertex.constants.iter().map(|constant| constant.slot).collect();
            slots.sort_unstable();
            slots.dedup();
            VertexStats {
                instructions: vertex.code.len() as u32,
                vector_operations: count(&schedule.vertex, Unit::Vector),
                scalar_operations: count(&schedule.vertex, Unit::Scalar),
                attributes: vertex.attributes.len() as u32,
                constants: slots.len() as u32,
                registers: most_live(&schedule.vertex),
                lines: lines::costs(&schedule.vertex, &program.sources),
                functions: lines::functions(&schedule.vertex, &program.sources),
            }
        });
        let fragment = program.fragment.as_ref().map(|fragment| {
            let mut stats = FragmentStats::of_code(&schedule.blocks, &schedule.fragment);
            let (bound_by, lower_bound) = bound(fragment.lower_bound, &stats);
            (stats.bound_by, stats.lower_bound) = (bound_by.to_owned(), lower_bound);
            stats.spill_slots = fragment.spill_slots;
            stats.lines = lines::costs(&schedule.fragment, &program.sources);
            stats.functions = lines::functions(&schedule.fragment, &program.sources);
            stats.spills = lines::spills(&schedule.fragment, &program.sources);
            stats
        });
        Stats { vertex, fragment }
    }
}

impl FragmentStats {
    fn of_code(blocks: &[Block], steps: &[Step]) -> Self {
        let execs = || blocks.iter().flat_map(|block| &block.execs);
        let packets = blocks
            .iter()
            .flat_map(|block| block.execs.iter().flat_map(|exec| &block.packets[exec.alu.range()]));
        FragmentStats {
            clocks: steps.iter().map(|step| step.cost).sum(),
            execs: steps.len() as u32,
            idle_execs: steps.iter().filter(|step| step.operations.is_empty()).count() as u32,
            rows: blocks.iter().map(|block| block.rows.into()).max().unwrap_or(0),
            rounds: blocks.iter().map(|block| block.execs.len().div_ceil(block.rows.into()) as u32).sum(),
            passes: blocks.len() as u32,
            alu_packets: execs().map(|exec| u32::from(exec.alu.count)).sum(),
            alu_slots: count(steps, Unit::Alu),
            immediate_slots: packets.filter(|packet| packet.immediates.is_some()).count() as u32,
            mfu_instructions: execs().map(|exec| u32::from(exec.mfu.count)).sum(),
            fetches: count(steps, Unit::Tex),
            loads: count(steps, Unit::Load),
            stores: count(steps, Unit::Store),
            spill_moves: steps.iter().flat_map(|step| &step.operations).filter(|it| it.moves_spill).count()
                as u32,
            registers: most_live(steps),
            ..FragmentStats::default()
        }
    }
}

fn count(steps: &[Step], unit: Unit) -> u32 {
    steps.iter().flat_map(|step| &step.operations).filter(|operation| operation.unit == unit).count() as u32
}

fn most_live(steps: &[Step]) -> u32 {
    steps.iter().flat_map(|step| &step.operations).map(|operation| operation.live).max().unwrap_or(0)
}

/// The largest bound, with its cause. Code from another compiler has no recorded bounds, so they are counted.
fn bound(recorded: LowerBound, stats: &FragmentStats) -> (&'static str, u32) {
    let counted = LowerBound {
        alu: stats.alu_slots.div_ceil(schedule::PACKET_SLOTS as u32),
        mfu: stats.mfu_instructions,
        tex: stats.fetches,
        stores: stats.stores,
        latency: 0,
    };
    let LowerBound { alu, mfu, tex, stores, latency } =
        if recorded.clocks() == 0 { counted } else { recorded };
    // Of equal bounds the last is named: a busy unit tells a reader more than a chain does.
    let bounds = [("latency", latency), ("store", stores), ("mfu", mfu), ("tex", tex), ("alu", alu)];
    bounds.into_iter().max_by_key(|&(_, clocks)| clocks).expect("the list is not empty")
}

impl Program {
    /// What the program costs. It is an error if its code cannot be decoded.
    pub fn stats(&self) -> Result<Stats, Error> {
        Ok(Stats::new(self, &Schedule::of(self)?))
    }

    /// Fills in the source text that the modules did not embed. `read` gives the bytes of a file that they name.
    pub fn load_sources(&mut self, mut read: impl FnMut(&str) -> Option<Vec<u8>>) {
        for file in self.sources.files.iter_mut().filter(|file| file.text.is_none()) {
            file.text = read(&file.path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        }
    }
}

/// One self-contained page on which the source and the schedule of each named program light each other up.
pub fn html(programs: &[(&str, &Program)]) -> Result<String, Error> {
    let mut page = Page::default();
    programs.iter().try_for_each(|&(name, program)| page.add(name, program))?;
    Ok(page.to_string())
}
