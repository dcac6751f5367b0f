//! A finished schedule: when and where each instruction runs.

use super::Tram;
use crate::backend::fragment::machine::{InstId, Interpolant, PerInst};
use crate::isa::block::Cost;
use crate::isa::fragment::{EXEC_ENTRIES, MAX_ROWS, ROW_REGISTERS};
use crate::model::source::Origin;

/// A round and a phase in it: the front, one of its packets, or the stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(u32);

impl Time {
    pub const NEVER: Time = Time(u32::MAX);
    const PHASES: u32 = 16;

    pub fn front(round: usize) -> Time {
        Time(round as u32 * Time::PHASES)
    }

    /// The front is two phases before the first packet, so that it never seems to be the previous packet.
    pub fn packet(round: usize, packet: usize) -> Time {
        Time(Time::front(round).0 + 2 + packet as u32)
    }

    pub fn stores(round: usize) -> Time {
        Time(Time::front(round + 1).0 - 1)
    }

    pub fn round(self) -> usize {
        (self.0 / Time::PHASES) as usize
    }

    /// The number of a packet in its round.
    pub fn packet_number(self) -> usize {
        (self.0 % Time::PHASES) as usize - 2
    }

    /// Whether this is the packet just before `now`, whose results `now` reads as `aN`.
    pub fn is_just_before(self, now: Time) -> bool {
        self.0.wrapping_add(1) == now.0
    }
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Nowhere,
    Row(u8),
    /// Counts the halves of the condition registers.
    Condition(u8),
    Immediate,
}

/// When one instruction runs, and on which registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Issue {
    pub time: Time,
    /// The first register of its result, or of what it stores.
    pub place: Place,
    /// Where a slot finds A, B and C, unless the previous packet or a uniform register has them.
    pub sources: [Place; 3],
    /// It adds its product to the slot before it in its chain, in the same packet.
    pub fused: bool,
}

impl Issue {
    pub const NONE: Issue =
        Issue { time: Time::NEVER, place: Place::Nowhere, sources: [Place::Nowhere; 3], fused: false };
}

/// A row's load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pseq {
    #[default]
    None,
    Color(InstId),
    /// For this stencil store.
    Stencil(InstId),
    /// For this store through the logic operation.
    Raw(InstId),
    /// For each register, the column of the spilled line that it gets.
    Reload {
        line: u32,
        columns: [Option<u8>; ROW_REGISTERS],
    },
}

/// A row's store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dw {
    #[default]
    None,
    Store(InstId),
    /// One bit for each register that is saved. Lines are numbered in the order of their stores.
    Spill {
        line: u32,
        columns: u8,
        origin: Origin,
    },
}

/// What one EXEC does besides its packets.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Front {
    pub pseq: Pseq,
    /// For each register, an index into the TRAM's cells, and whether to clamp.
    pub interpolations: [Option<(u8, bool)>; ROW_REGISTERS],
    /// The special functions, in order.
    pub functions: [InstId; EXEC_ENTRIES],
    pub function_count: u8,
    pub fetch: Option<InstId>,
    pub dw: Dw,
    /// The MFU instructions: one for all interpolations, the functions, and one for a fetch's addressing.
    pub mfu: u8,
    /// The first instruction that made this row interpolate or reload.
    pub origin: Origin,
}

impl Front {
    pub fn interpolates(&self) -> bool {
        self.interpolations.iter().any(Option::is_some)
    }

    /// Interpolates `varying` into a register, if the TRAM has room for it in that column.
    pub fn interpolate(
        &mut self,
        tram: &mut Tram,
        column: usize,
        varying: Interpolant,
        user: Origin,
    ) -> Option<()> {
        let cell = tram.take(varying, column as u8, tram.routes(varying)[column]?);
        self.mfu += u8::from(!self.interpolates());
        self.interpolations[column] = Some((cell, varying != varying.unclamped()));
        self.origin = self.origin.or(user);
        Some(())
    }

    pub fn add_function(&mut self, id: InstId) {
        self.functions[usize::from(self.function_count)] = id;
        self.function_count += 1;
        self.mfu += 1;
    }
}

/// One trip through the pipeline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Round {
    pub fronts: [Front; MAX_ROWS],
    pub packets: u8,
    pub starts_pass: bool,
}

impl Round {
    pub fn clocks(&self, rows: usize) -> u32 {
        self.front_clocks(rows).max(self.packets.into())
    }

    /// The EXECs, MFU instructions and packets that it adds to its pass.
    pub fn entries(&self, rows: usize) -> [usize; 3] {
        [rows, self.fronts.iter().map(|front| usize::from(front.mfu)).sum(), self.packets.into()]
    }

    /// The clocks that the first `rows` fronts take, in which packets are free.
    pub fn front_clocks(&self, rows: usize) -> u32 {
        self.fronts[..rows].iter().map(|front| u32::from(front.mfu.max(1))).sum()
    }
}

/// A whole program, scheduled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    pub cost: Cost,
    pub rounds: Vec<Round>,
    /// For each instruction.
    pub issues: PerInst<Issue>,
    pub tram: Tram,
    pub spilled_lines: u32,
}

impl Schedule {
    /// The instructions that run, the earliest first.
    pub fn in_time_order(&self) -> Vec<InstId> {
        let time = |id: InstId| self.issues[id].time;
        let mut insts: Vec<InstId> = self.issues.indices().filter(|&id| time(id) != Time::NEVER).collect();
        insts.sort_unstable_by_key(|&id| (time(id), id));
        insts
    }
}
