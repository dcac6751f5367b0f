//! The state of a schedule in the making, and how to go back to an earlier one.

use super::plan::{Issue, Place, Round, Time};
use super::problem::{Problem, Work};
use super::{Order, Tactics, Tram};
use crate::backend::fragment::machine::{Class, InstId, PerInst, PerReg, Reg};
use crate::isa::fragment::{MAX_ROWS, ROW_REGISTERS};
use crate::model::dice::Dice;

pub(super) const MAX_REGISTERS: usize = MAX_ROWS * ROW_REGISTERS;

/// The most instructions that a round chooses from.
pub(super) const MAX_WINDOW: usize = 128;

/// A set of positions in the window.
pub(super) type Positions = u128;

/// What is known of one virtual register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Holding {
    /// Its readers that have not run.
    pub unread: u32,
    pub place: Place,
    /// Whether something has been written to its group.
    pub born: bool,
    /// Four times the line that it was spilled to, plus the column.
    pub spilled: Option<u32>,
}

/// The part of the state that is small enough to copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub round: Round,
    pub owners: [Option<Reg>; MAX_REGISTERS],
    /// The registers that have an owner.
    pub owned: u16,
    /// Those whose owner can be loaded again, and so may be overwritten.
    pub cached: u16,
    /// Those that this round has used, which its front therefore cannot load.
    pub touched: u16,
    /// Those that only the previous packet's write has touched.
    pub just_touched: u16,
    /// Those that a colour will take once their owners are done.
    pub claimed: u16,
    /// The halves of condition registers in use.
    pub conditions: u16,
    /// The slot whose value the quad's registers hold.
    pub shared: Option<InstId>,
    /// The positions that have not run.
    pub pending: Positions,
    /// The standings of those among them whose inputs have all run.
    pub ready: Positions,
    /// The positions of the previous packet whose results have no register.
    pub debts: Positions,
    /// For each position, the registers needed there if all before it run in order.
    pub pressure: [i8; MAX_WINDOW],
    pub left: Work,
    /// The halves of this pass's uniform registers in use, and how many of them hold no literal.
    pub uniform_halves: (u32, u32),
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    frame: Frame,
    trail: usize,
    issued: usize,
    cells: usize,
    uniforms: usize,
}

/// Buffers that one attempt leaves to the next.
#[derive(Default)]
pub(crate) struct Scheduler {
    pub(super) issues: PerInst<Issue>,
    pub(super) holdings: PerReg<Holding>,
    pub(super) trail: Vec<(Reg, Holding)>,
    pub(super) issued: Vec<InstId>,
    pub(super) rounds: Vec<Round>,
    pub(super) tram: Tram,
    pub(super) spilled_lines: u32,
    /// For each uniform, whether this pass has it in a register; and those that it has, in order.
    pub(super) is_loaded: Vec<bool>,
    pub(super) loaded: Vec<u32>,
    pub(super) priorities: PerInst<i64>,
    /// The instructions that this round chooses from, in order.
    pub(super) window: Vec<InstId>,
    /// For each instruction in the window, its position there.
    pub(super) positions: PerInst<u8>,
    /// The window's positions, the most pressing first.
    pub(super) ranked: Vec<u8>,
    /// For each position, its standing: where it is in `ranked`.
    pub(super) standings: Vec<u8>,
    /// The state before each packet of the round, and the positions banned from that packet.
    pub(super) marks: Vec<(Mark, Positions)>,
}

/// One attempt at a schedule.
pub(super) struct State<'a> {
    pub problem: &'a Problem,
    pub order: &'a Order,
    pub tactics: Tactics,
    pub random: Dice,
    pub frame: Frame,
    pub tables: &'a mut Scheduler,
    /// The rank in the order of the first instruction beyond the window.
    pub horizon: usize,
    /// The most rounds that must follow an instruction of the window.
    pub longest_wait: u32,
    /// Whether a slot of this round found no uniform register.
    pub wants_pass: bool,
}

impl State<'_> {
    pub fn mark(&self) -> Mark {
        let Scheduler { trail, issued, tram, loaded, .. } = &*self.tables;
        Mark {
            frame: self.frame,
            trail: trail.len(),
            issued: issued.len(),
            cells: tram.cells.len(),
            uniforms: loaded.len(),
        }
    }

    /// Undoes the changes to holdings since the trail had this length.
    pub fn restore_holdings(&mut self, trail: usize) {
        let tables = &mut *self.tables;
        for (reg, holding) in tables.trail.drain(trail..).rev() {
            tables.holdings[reg] = holding;
        }
    }

    pub fn restore(&mut self, mark: &Mark) {
        self.restore_holdings(mark.trail);
        let tables = &mut *self.tables;
        self.frame = mark.frame;
        tables.issued.drain(mark.issued..).for_each(|id| tables.issues[id] = Issue::NONE);
        tables.loaded.drain(mark.uniforms..).for_each(|uniform| tables.is_loaded[uniform as usize] = false);
        tables.tram.cells.truncate(mark.cells);
    }

    pub fn holding(&self, reg: Reg) -> &Holding {
        &self.tables.holdings[reg]
    }

    pub fn holding_mut(&mut self, reg: Reg) -> &mut Holding {
        self.tables.trail.push((reg, *self.holding(reg)));
        &mut self.tables.holdings[reg]
    }

    pub fn time_of(&self, id: InstId) -> Time {
        self.tables.issues[id].time
    }

    pub fn has_run(&self, id: InstId) -> bool {
        self.time_of(id) != Time::NEVER
    }

    pub fn has_inputs(&self, id: InstId) -> bool {
        self.problem.node(id).after.iter().all(|&input| self.has_run(input))
    }

    /// The position of the most pressing instruction that is ready, from `standing` on, which moves past it.
    pub fn next_ready(&self, standing: &mut u32) -> Option<usize> {
        let rest = self.frame.ready.checked_shr(*standing).filter(|&rest| rest != 0)?;
        *standing += rest.trailing_zeros() + 1;
        Some(self.tables.ranked[*standing as usize - 1].into())
    }

    /// The number of the round being filled.
    pub fn round(&self) -> usize {
        self.tables.rounds.len()
    }

    pub fn registers(&self) -> usize {
        self.tactics.rows * ROW_REGISTERS
    }

    /// The position in the window of an instruction that has not run.
    pub fn position(&self, id: InstId) -> Option<usize> {
        ((self.order.rank[id] as usize) < self.horizon).then(|| self.tables.positions[id].into())
    }

    /// Whether a value can be loaded again after its register is overwritten.
    pub fn is_reloadable(&self, reg: Reg) -> bool {
        self.holding(reg).spilled.is_some() || matches!(self.problem.class(reg), Class::Varying(_))
    }

    /// Whether putting off an instruction until the next round must add a round.
    pub fn is_urgent(&self, id: InstId) -> bool {
        let wait = self.problem.node(id).rounds_after;
        wait >= self.longest_wait && wait + 1 >= self.frame.left.rounds(self.tactics.rows as u32)
    }

    /// Records that the instruction at `position` runs, and lets go of what it was the last to read.
    pub fn issue(&mut self, position: usize, issue: Issue) {
        let id = self.tables.window[position];
        let (problem, node) = (self.problem, self.problem.node(id));
        self.tables.issues[id] = issue;
        self.tables.issued.push(id);
        self.frame.pending &= !(1 << position);
        self.frame.ready &= !(1 << self.tables.standings[position]);
        for &user in problem.users.of(id) {
            if let Some(position) = self.position(user).filter(|_| self.has_inputs(user)) {
                self.frame.ready |= 1 << self.tables.standings[position];
            }
        }
        self.frame.left.count_of(&problem.machine.inst(id).kind).into_iter().for_each(|count| *count -= 1);
        if let Some(group) = node.group.filter(|&group| !self.holding(group).born) {
            self.holding_mut(group).born = true;
        }
        for &reg in &node.reads {
            self.holding_mut(reg).unread -= 1;
            if self.holding(reg).unread == 0 {
                self.release(reg);
            }
        }
    }
}

/// The members of a set, lowest first.
pub(super) fn members(mut set: Positions) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(member)
    })
}
