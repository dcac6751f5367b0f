//! Counts what a timetable takes at every clock, and by how much that exceeds the machine.

use index_vec::index_vec;
use smallvec::SmallVec;

use super::model::{Demand, Model, Pool};
use super::timetable::Timetable;
use crate::backend::fragment::machine::{InstId, PerInst, PerReg, Reg};
use crate::backend::fragment::schedule::Unit;
use crate::isa::fragment::{IMMEDIATES, PACKET_SLOTS, ROW_REGISTERS};
use crate::opt::tuning;

/// The clocks at whose start a register holds a value, the end excluded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub from: u32,
    pub to: u32,
}

impl Span {
    pub fn clocks(self) -> std::ops::Range<usize> {
        self.from as usize..self.to as usize
    }
}

/// Where a life holds a register. Only a varying that is interpolated again has several.
pub(super) type Spans = SmallVec<[Span; 2]>;

/// One clock, or the end of the last.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub demand: Demand,
    /// For each pool, the registers in use.
    pub live: [i16; 3],
    /// The first clock of its round.
    pub start: u32,
    /// The first clock from this one on that starts a round.
    pub next_start: u32,
    /// The clocks of its round, if it is the first.
    pub length: i16,
}

/// The limits of a machine of some rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    rows: i16,
    registers: i16,
}

impl Limits {
    pub fn packet_excess(self, clock: &Clock) -> i32 {
        let Demand { slots, immediates, .. } = clock.demand;
        i32::from(
            (slots + immediates.min(1) - PACKET_SLOTS as i16).max(0)
                + (immediates - IMMEDIATES as i16).max(0),
        ) * tuning::slot_excess() as i32
    }

    pub fn register_excess(self, clock: &Clock) -> i32 {
        let [rows, conditions, quads] = clock.live;
        // The quad's registers do not outlast a round.
        let quads = (quads - i16::from(clock.length == 0)).max(0);
        i32::from((rows + (conditions - self.registers).max(0) - self.registers).max(0) + quads)
            * tuning::register_excess() as i32
    }

    pub fn front_excess(self, clock: &Clock) -> i32 {
        let demand = &clock.demand;
        let interpolating = ((demand.interpolations + 3) / ROW_REGISTERS as i16).max(demand.fed_fetches);
        let over = |count: i16| (count - self.rows).max(0);
        let mfu = (demand.functions + interpolating - clock.length).max(0);
        i32::from(mfu + over(demand.fetches) + over(demand.loads) + over(demand.stores))
            * tuning::front_excess() as i32
    }

    pub fn excess(self, clock: &Clock) -> i32 {
        self.packet_excess(clock) + self.register_excess(clock) + self.front_excess(clock)
    }
}

/// A timetable whose dependences hold, with its counts.
pub(super) struct Board<'a> {
    pub model: &'a Model,
    pub table: Timetable,
    pub limits: Limits,
    pub clocks: Vec<Clock>,
    /// For each operation, the first and the last time that leave room for its chains.
    pub windows: PerInst<(u32, u32)>,
    /// For each life.
    pub spans: PerReg<Spans>,
    /// 0 if the timetable is feasible, as far as counting shows.
    pub excess: i32,
}

impl<'a> Board<'a> {
    pub fn new(model: &'a Model) -> Board<'a> {
        Board {
            model,
            table: Timetable::default(),
            limits: Limits::default(),
            clocks: Vec::new(),
            windows: index_vec![(0, 0); model.units.len()],
            spans: index_vec![Spans::new(); model.lives.len()],
            excess: 0,
        }
    }

    /// The end of the last clock.
    pub fn end(&self) -> u32 {
        self.clocks.len() as u32 - 1
    }

    /// The first clock from `time` on that starts a round. It is beyond the end if there is none.
    pub fn at_or_after_start(&self, time: u32) -> u32 {
        self.clocks.get(time as usize).map_or(time, |clock| clock.next_start)
    }

    /// The first time from `time` on at which `op` can run.
    pub fn at_or_after(&self, op: InstId, time: u32) -> u32 {
        if self.model.units[op] == Unit::Alu { time } else { self.at_or_after_start(time) }
    }

    /// The last time up to `time` at which `op` can run.
    pub fn at_or_before(&self, op: InstId, time: u32) -> u32 {
        if self.model.units[op] == Unit::Alu { time } else { self.clocks[time as usize].start }
    }

    /// Counts its timetable anew, after moving each operation as little as its dependences ask. Fails if the rounds
    /// are too short for some chain.
    pub fn recount(&mut self) -> Option<()> {
        self.lay_out_clocks();
        self.find_windows()?;
        let model = self.model;
        for &op in &model.ops {
            let ready = model.before.of(op).iter().map(|edge| self.table.times[edge.op] + edge.lag);
            let (first, last) = self.windows[op];
            let wanted = self.table.times[op].min(last);
            let (early, late) = (self.at_or_before(op, wanted), self.at_or_after(op, wanted));
            let nearest = if wanted - early <= late - wanted { early } else { late };
            let time = self.at_or_after(op, ready.fold(nearest.max(first), u32::max));
            self.table.times[op] = time;
            let clock = self.clock_of(op, time);
            self.clocks[clock].demand.add(&model.demands[op], 1);
        }
        for (index, life) in model.lives.iter_enumerated() {
            let spans = self.spans_of(index);
            for span in &spans {
                self.clocks[span.clocks()].iter_mut().for_each(|clock| clock.live[life.pool as usize] += 1);
                self.clocks[span.from as usize].demand.interpolations += i16::from(life.varying.is_some());
            }
            self.spans[index] = spans;
        }
        self.excess = self.clocks.iter().map(|clock| self.limits.excess(clock)).sum();
        Some(())
    }

    fn lay_out_clocks(&mut self) {
        let rows = self.table.rows as i16;
        self.limits = Limits { rows, registers: rows * ROW_REGISTERS as i16 - self.table.reserved as i16 };
        self.clocks.clear();
        for &length in self.table.lengths.iter().chain(&[1]) {
            let start = self.clocks.len() as u32;
            let inner = Clock { start, next_start: start + length as u32, ..Clock::default() };
            self.clocks.push(Clock { next_start: start, length: length as i16, ..inner });
            self.clocks.extend(std::iter::repeat_n(inner, length - 1));
        }
    }

    fn find_windows(&mut self) -> Option<()> {
        let (model, end) = (self.model, self.end());
        for &op in model.ops.iter().rev() {
            let is_store = model.units[op] == Unit::Store;
            let mut last = end - u32::from(!is_store);
            for edge in model.after.of(op) {
                last = last.min(self.windows[edge.op].1.checked_sub(edge.lag)?);
            }
            self.windows[op].1 = self.at_or_before(op, last);
        }
        for &op in &model.ops {
            let ready = model.before.of(op).iter().map(|edge| self.windows[edge.op].0 + edge.lag);
            let first = self.at_or_after(op, ready.fold((model.units[op] == Unit::Store).into(), u32::max));
            (first <= self.windows[op].1).then_some(())?;
            self.windows[op].0 = first;
        }
        Some(())
    }

    /// The clock that counts the demand of `op` if it runs at `time`.
    pub fn clock_of(&self, op: InstId, time: u32) -> usize {
        match self.model.units[op] {
            Unit::Store => self.clocks[time as usize - 1].start as usize,
            _ => time as usize,
        }
    }

    /// The first clock at which a register holds what `op` writes.
    pub fn written_at(&self, op: InstId) -> u32 {
        let time = self.table.times[op];
        if self.model.units[op] == Unit::Alu { time + 1 } else { self.clock_of(op, time) as u32 }
    }

    /// Where a life holds a register, by the times of its writers and readers.
    pub fn spans_of(&self, index: Reg) -> Spans {
        let (model, life) = (self.model, &self.model.lives[index]);
        let reads = model.readers.of(index).iter().map(|&op| self.table.times[op]);
        let mut spans = Spans::new();
        if life.varying.is_none() {
            let from =
                model.writers.of(index).iter().fold(u32::MAX, |from, &op| from.min(self.written_at(op)));
            let to = reads.fold(0, u32::max) + 1;
            let is_forwarded = || life.forwards && to == from + 1 && self.clocks[from as usize].length == 0;
            if from < to && !is_forwarded() {
                spans.push(Span { from, to });
            }
            return spans;
        }
        let kept = self.table.kept[index];
        for time in reads {
            let read = Span { from: self.clocks[time as usize].start, to: time + 1 };
            match spans.iter_mut().rfind(|span| kept || span.from == read.from) {
                Some(span) => *span = Span { from: span.from.min(read.from), to: span.to.max(read.to) },
                None => spans.push(read),
            }
        }
        spans
    }

    /// Counts `op` at `to` in place of `from`.
    pub fn shift_demand(&mut self, op: InstId, from: u32, to: u32) {
        let (demand, limits) = (&self.model.demands[op], self.limits);
        for (time, times) in [(from, -1), (to, 1)] {
            let clock = self.clock_of(op, time);
            let clock = &mut self.clocks[clock];
            let excess = |clock: &Clock| {
                if demand.slots > 0 { limits.packet_excess(clock) } else { limits.front_excess(clock) }
            };
            self.excess -= excess(clock);
            clock.demand.add(demand, times);
            self.excess += excess(clock);
        }
    }

    /// Gives a life other spans, and returns those that it had.
    pub fn replace_spans(&mut self, index: Reg, new: Spans) -> Spans {
        let life = self.model.lives[index];
        let old = std::mem::take(&mut self.spans[index]);
        if let ([old], [new], None) = (&old[..], &new[..], life.varying) {
            // Only the ends change.
            for (a, b) in [(old.from, new.from), (new.to, old.to)] {
                self.hold(life.pool, Span { from: a.min(b), to: a.max(b) }, if b < a { 1 } else { -1 });
            }
        } else {
            for (spans, others, times) in [(&old, &new, -1), (&new, &old, 1)] {
                for &span in spans.iter().filter(|span| !others.contains(span)) {
                    self.hold(life.pool, span, times);
                    if life.varying.is_some() {
                        let clock = &mut self.clocks[span.from as usize];
                        self.excess -= self.limits.front_excess(clock);
                        clock.demand.interpolations += times;
                        self.excess += self.limits.front_excess(clock);
                    }
                }
            }
        }
        self.spans[index] = new;
        old
    }

    fn hold(&mut self, pool: Pool, span: Span, times: i16) {
        for clock in &mut self.clocks[span.clocks()] {
            self.excess -= self.limits.register_excess(clock);
            clock.live[pool as usize] += times;
            self.excess += self.limits.register_excess(clock);
        }
    }
}
