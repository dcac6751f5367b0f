//! Turns a timetable and its registers into a [`Schedule`].

use index_vec::index_vec;

use super::board::Board;
use super::place::{CONDITIONS, Tenant};
use crate::backend::fragment::machine::{Addressing, Alu, Feed, InstId, Interpolant, Kind, Source, Store};
use crate::backend::fragment::schedule::{Dw, Front, Issue, Place, Problem, Pseq, Round, Schedule, Time};
use crate::isa::block::Cost;
use crate::isa::fragment::{PASS_ENTRIES, ROW_REGISTERS};

struct Builder<'a> {
    problem: &'a Problem,
    board: &'a Board<'a>,
    /// For each clock, the number of its round.
    numbers: Vec<usize>,
    schedule: Schedule,
}

/// The schedule, unless its varyings exceed the TRAM or the link program.
pub(super) fn schedule(problem: &Problem, board: &Board, tenants: &[Tenant]) -> Option<Schedule> {
    let (model, lengths) = (board.model, &board.table.lengths);
    let numbers =
        lengths.iter().enumerate().flat_map(|(number, &length)| std::iter::repeat_n(number, length));
    let schedule = Schedule {
        rounds: vec![Round::default(); lengths.len()],
        issues: index_vec![Issue::NONE; problem.nodes.len()],
        ..Schedule::default()
    };
    let mut builder = Builder { problem, board, numbers: numbers.collect(), schedule };
    for &op in &model.ops {
        if let Some(alu) = problem.machine.inst(op).alu() {
            builder.slot(op, alu);
        }
    }
    for tenant in tenants {
        builder.tenant(tenant, tenant.place?)?;
    }
    Some(builder.finish())
}

impl Builder<'_> {
    fn time(&self, op: InstId) -> u32 {
        self.board.table.times[op]
    }

    fn slot(&mut self, op: InstId, alu: &Alu) {
        let time = self.time(op);
        let (round, packet) = (self.numbers[time as usize], time - self.board.clocks[time as usize].start);
        let packets = &mut self.schedule.rounds[round].packets;
        *packets = (*packets).max(packet as u8 + 1);
        let sources = [alu.a, alu.b, alu.c].map(|operand| match operand.source {
            Source::Uniform(index) if self.board.model.is_immediate[index as usize] => Place::Immediate,
            _ => Place::Nowhere,
        });
        let fused = self.problem.node(op).fuses.is_some_and(|link| self.time(link) == time);
        let time = Time::packet(round, packet as usize);
        self.schedule.issues[op] = Issue { time, sources, fused, ..Issue::NONE };
    }

    /// Records where the slots find a tenant, and puts its other operations in their rows.
    fn tenant(&mut self, tenant: &Tenant, base: usize) -> Option<()> {
        let (model, machine) = (self.board.model, &self.problem.machine);
        for ((span, life), place) in
            tenant.spans.iter().zip(tenant.life.into_iter().flat_map(|first| first.group(4))).zip(base..)
        {
            let held = match place.checked_sub(CONDITIONS) {
                Some(half) => Place::Condition(half as u8),
                None => Place::Row(place as u8),
            };
            for &op in model.writers.of(life).iter().filter(|&&op| machine.inst(op).alu().is_some()) {
                self.schedule.issues[op].place = held;
            }
            let mut first_reader = None;
            for &op in model.readers.of(life) {
                let is_served = span.clocks().contains(&(self.time(op) as usize));
                let Some(alu) = machine.inst(op).alu().filter(|_| is_served) else { continue };
                first_reader = first_reader.or(Some(op));
                for (index, operand) in [alu.a, alu.b, alu.c].into_iter().enumerate() {
                    let issues = &mut self.schedule.issues;
                    let is_forwarded = |writer: InstId| issues[writer].time.is_just_before(issues[op].time);
                    if machine.register_of(operand.source) == Some(life)
                        && !operand.source.writer().is_some_and(is_forwarded)
                    {
                        issues[op].sources[index] = held;
                    }
                }
            }
            if let Some(varying) = model.lives[life].varying {
                self.interpolate(self.numbers[span.from as usize], place, varying, first_reader?)?;
            }
        }
        tenant.ops.iter().try_for_each(|&op| self.front_or_store(op, base))
    }

    fn front(&mut self, round: usize, register: usize) -> &mut Front {
        &mut self.schedule.rounds[round].fronts[register / ROW_REGISTERS]
    }

    fn interpolate(
        &mut self,
        round: usize,
        register: usize,
        varying: Interpolant,
        user: InstId,
    ) -> Option<()> {
        let origin = self.problem.machine.inst(user).origin;
        let front = &mut self.schedule.rounds[round].fronts[register / ROW_REGISTERS];
        front.interpolate(&mut self.schedule.tram, register % ROW_REGISTERS, varying, origin)
    }

    /// Issues an operation whose group starts at the register `base`.
    fn front_or_store(&mut self, op: InstId, base: usize) -> Option<()> {
        let machine = &self.problem.machine;
        let round = self.numbers[self.board.clock_of(op, self.time(op))];
        let inst = machine.inst(op);
        let (mut time, mut register) = (Time::front(round), base);
        match inst.kind {
            Kind::Function(_, feed) => {
                register += usize::from(machine.registers[inst.reg].offset);
                if let Feed::Varying(varying) = feed {
                    self.interpolate(round, register, varying, op)?;
                }
                self.front(round, base).add_function(op);
            }
            Kind::Fetch(fetch) => {
                for (feed, register) in fetch.feeds.into_iter().zip(base..) {
                    if let Some(Feed::Varying(varying)) = feed {
                        self.interpolate(round, register, varying, op)?;
                    }
                }
                let front = self.front(round, base);
                front.fetch = Some(op);
                front.mfu += u8::from(fetch.addressing != Addressing::Plain);
            }
            Kind::Store(store) => {
                match store {
                    Store::Depth => self.interpolate(round, base, Interpolant::Depth, op)?,
                    Store::Stencil => self.front(round, base).pseq = Pseq::Stencil(op),
                    Store::Color(color) if color.logic => self.front(round, base).pseq = Pseq::Raw(op),
                    _ => {}
                }
                (self.front(round, base).dw, time) = (Dw::Store(op), Time::stores(round));
            }
            _ => self.front(round, base).pseq = Pseq::Color(op),
        }
        self.schedule.issues[op] = Issue { time, place: Place::Row(register as u8), ..Issue::NONE };
        Some(())
    }

    /// Splits the rounds into passes, and adds up their cost.
    fn finish(mut self) -> Schedule {
        let rows = self.board.table.rows;
        let mut cost = Cost { clocks: 0, execs: 0, rows: rows as u32 };
        let mut entries = [PASS_ENTRIES; 3];
        for round in &mut self.schedule.rounds {
            let own = round.entries(rows);
            round.starts_pass = entries.iter().zip(own).any(|(sum, own)| sum + own > PASS_ENTRIES);
            entries =
                std::array::from_fn(|kind| own[kind] + if round.starts_pass { 0 } else { entries[kind] });
            cost.clocks += round.clocks(rows);
            cost.execs += rows as u32;
        }
        Schedule { cost, ..self.schedule }
    }
}
