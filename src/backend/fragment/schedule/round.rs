//! The scheduler's outer loops: over rounds, and over the packets of each.

use super::packet::Packet;
use super::plan::{Issue, Place, Round, Schedule};
use super::problem::{Problem, Unit};
use super::state::{Frame, Holding, MAX_WINDOW, Positions, Scheduler, State, members};
use super::{Order, Tactics, Tram};
use crate::backend::fragment::machine::{InstId, Kind, Store};
use crate::isa::block::Cost;
use crate::isa::fragment::{EXEC_ENTRIES, PACKET_SLOTS, PASS_ENTRIES};
use crate::model::dice::Dice;
use crate::opt::cost;

/// How often a round goes back over unpaid debts before it allows no more of them.
const DEBT_RETRIES: u32 = 8;

/// The latency of a packet, in the units of priorities.
const PACKET: i64 = 16;

/// What a pass holds so far: EXECs, MFU instructions and packets.
type Entries = [usize; 3];

impl Scheduler {
    /// Schedules `problem` by these tactics. Returns the cost, if they lead to one below `to_beat`.
    pub fn attempt(
        &mut self,
        problem: &Problem,
        order: &Order,
        tactics: Tactics,
        to_beat: Cost,
    ) -> Option<Cost> {
        self.reset(problem, tactics)?;
        let frame = Frame {
            round: Round { starts_pass: true, ..Round::default() },
            owners: [None; _],
            owned: 0,
            cached: 0,
            touched: 0,
            just_touched: 0,
            claimed: 0,
            conditions: 0,
            shared: None,
            pending: 0,
            ready: 0,
            debts: 0,
            pressure: [0; _],
            left: problem.work,
            uniform_halves: (0, 0),
        };
        let random = Dice(tactics.seed.into());
        let mut state = State {
            problem,
            order,
            tactics,
            random,
            frame,
            tables: self,
            horizon: 0,
            longest_wait: 0,
            wants_pass: false,
        };
        state.prioritize();
        state.run(to_beat)
    }

    /// The schedule that the last attempt found, at that cost.
    pub fn schedule(&self, cost: Cost) -> Schedule {
        let Scheduler { rounds, issues, tram, spilled_lines, .. } = self;
        Schedule {
            cost,
            rounds: rounds.clone(),
            issues: issues.clone(),
            tram: tram.clone(),
            spilled_lines: *spilled_lines,
        }
    }

    /// Whether the last attempt spilled.
    pub fn has_spilled(&self) -> bool {
        self.spilled_lines > 0
    }

    fn reset(&mut self, problem: &Problem, tactics: Tactics) -> Option<()> {
        fn refill<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
            list.clear();
            list.extend(items);
        }
        let unread = problem.machine.registers.indices().map(|reg| problem.readers.of(reg).len() as u32);
        refill(
            &mut self.holdings.raw,
            unread.map(|unread| Holding { unread, place: Place::Nowhere, born: false, spilled: None }),
        );
        refill(&mut self.issues.raw, problem.nodes.iter().map(|_| Issue::NONE));
        refill(&mut self.is_loaded, problem.machine.uniforms.iter().map(|_| false));
        self.positions.resize(problem.nodes.len(), 0);
        self.priorities.resize(problem.nodes.len(), 0);
        self.spilled_lines = 0;
        self.issued.clear();
        self.rounds.clear();
        self.loaded.clear();
        self.window.clear();
        self.tram.cells.clear();
        if tactics.home_cells {
            self.tram = Tram::with_home_cells(&problem.interpolants)?;
        }
        Some(())
    }
}

impl State<'_> {
    /// Ranks each instruction by the chain behind it and its place in the order. An input outranks its users.
    fn prioritize(&mut self) {
        let (problem, tactics) = (self.problem, self.tactics);
        let round = PACKET * i64::from(cost::half_packets_to_next_round(tactics.rows)) / 2;
        for &id in self.order.insts.iter().rev() {
            let chain = problem.users.of(id).iter().map(|&user| {
                let latency = match (problem.node(id).unit, problem.node(user).fuses) {
                    _ if problem.rounds_between(id, user) > 0 => round,
                    (Unit::Alu, fuses) if fuses != Some(id) => PACKET,
                    _ => PACKET / 4,
                };
                self.tables.priorities[user] + latency
            });
            // Depth, stencil and coverage take a store each, which other work can hide if the kill comes early.
            let own = match problem.machine.inst(id).kind {
                Kind::Store(Store::Depth | Store::Stencil | Store::Coverage) => 3 * PACKET,
                _ => 0,
            };
            self.tables.priorities[id] =
                chain.max().unwrap_or(own) + self.random.below(tactics.noise as usize) as i64;
        }
        for (rank, &id) in self.order.insts.iter().enumerate() {
            self.tables.priorities[id] -= rank as i64 * i64::from(tactics.order_weight);
        }
    }

    fn run(&mut self, to_beat: Cost) -> Option<Cost> {
        let rows = self.tactics.rows;
        let mut cost = Cost { clocks: 0, execs: 0, rows: rows as u32 };
        let mut entries: Entries = [0; 3];
        let mut idled = false;
        while self.tables.issued.len() < self.order.insts.len() || self.round() == 0 {
            self.open_window();
            let (start, issued) = (self.mark(), self.tables.issued.len());
            self.fill_round();
            let round = self.frame.round;
            let grown: Entries = std::array::from_fn(|kind| entries[kind] + round.entries(rows)[kind]);
            let is_stuck = self.tables.issued.len() == issued && !self.tables.window.is_empty();
            if !round.starts_pass
                && (grown.iter().any(|&count| count > PASS_ENTRIES) || (is_stuck && self.wants_pass))
            {
                self.restore(&start);
                self.start_pass(&mut entries);
                continue;
            }
            if is_stuck {
                self.restore(&start);
                if self.tactics.spills && self.spill_one(0) {
                    continue;
                }
                // An idle round has all its stores free for spills.
                (self.tactics.spills && !idled).then_some(())?;
            }
            (idled, entries) = (is_stuck, grown);
            cost.clocks += self.frame.round.clocks(rows);
            cost.execs += rows as u32;
            let rounds_left = self.frame.left.rounds(rows as u32).max(self.rounds_waited_for()) * rows as u32;
            let least =
                Cost { clocks: self.frame.left.clocks().max(rounds_left), execs: rounds_left, rows: 0 };
            (cost + least < to_beat).then_some(())?;
            self.tables.rounds.push(std::mem::take(&mut self.frame.round));
            (self.frame.touched, self.frame.just_touched) = (0, 0);
            if self.wants_pass {
                self.start_pass(&mut entries);
            }
        }
        Some(cost)
    }

    /// The fewest further rounds that the chains from the pending instructions need.
    fn rounds_waited_for(&self) -> u32 {
        let waits = members(self.frame.pending)
            .map(|position| self.problem.node(self.tables.window[position]).rounds_after + 1);
        waits.max().unwrap_or(0)
    }

    fn start_pass(&mut self, entries: &mut Entries) {
        let tables = &mut *self.tables;
        tables.loaded.drain(..).for_each(|uniform| tables.is_loaded[uniform as usize] = false);
        self.frame.uniform_halves = (0, 0);
        self.frame.round.starts_pass = true;
        *entries = [0; 3];
    }

    /// Drops what has run from the window, tops it up from the order, and spills if it needs too many registers.
    fn open_window(&mut self) {
        let (problem, tables) = (self.problem, &mut *self.tables);
        tables.trail.clear();
        tables.window.retain(|&id| tables.issues[id].time == Issue::NONE.time);
        // A derivative must run in the round that shares its operand.
        while let Some(&next) = self.order.insts.get(self.horizon)
            && (tables.window.len() < self.tactics.window
                || (problem.reads_quad(next) && tables.window.len() < MAX_WINDOW))
        {
            tables.window.push(next);
            self.horizon += 1;
        }
        tables.window.iter().zip(0..).for_each(|(&id, position)| tables.positions[id] = position);
        // Plain numbers sort fastest: the priority, with the position in the low byte.
        let mut keys = [0; MAX_WINDOW];
        let keys = &mut keys[..tables.window.len()];
        (0..).zip(&tables.window).for_each(|(at, &id)| keys[at as usize] = -tables.priorities[id] << 8 | at);
        keys.sort_unstable();
        tables.ranked.clear();
        tables.ranked.extend(keys.iter().map(|&key| key as u8));
        tables.standings.resize(tables.window.len(), 0);
        (0..).zip(&tables.ranked).for_each(|(standing, &at)| tables.standings[usize::from(at)] = standing);
        self.frame.pending =
            Positions::MAX.checked_shr(Positions::BITS - tables.window.len() as u32).unwrap_or(0);
        let ready =
            self.tables.window.iter().zip(&self.tables.standings).filter(|(id, _)| self.has_inputs(**id));
        self.frame.ready = ready.fold(0, |set, (_, standing)| set | 1 << standing);
        self.longest_wait = self.rounds_waited_for().saturating_sub(1);
        self.wants_pass = false;
        self.measure_pressure();
        if self.tactics.spills && self.order.peak as usize > self.registers() {
            self.relieve_pressure();
        }
    }

    fn fill_round(&mut self) {
        self.frame.round.packets = self.fill_packets() as u8;
        let packets = usize::from(self.frame.round.packets);
        let mut standing = 0;
        while let Some(position) = self.next_ready(&mut standing) {
            let id = self.tables.window[position];
            let node = self.problem.node(id);
            let is_fetch = matches!(self.problem.machine.inst(id).kind, Kind::Fetch(_));
            let is_function = matches!(self.problem.machine.inst(id).kind, Kind::Function(..));
            if node.unit == Unit::Front
                && (!node.is_load() || is_function || (is_fetch && self.tactics.prefetch))
            {
                self.try_front(position, self.may_lengthen(id, packets));
            }
        }
        // The colour and the depth have the fewest rows to choose from.
        let turn = |id: InstId| match self.problem.machine.inst(id).kind {
            Kind::Store(Store::Color { .. }) => Some(0),
            Kind::Store(Store::Depth) => Some(1),
            Kind::Store(Store::Stencil) => Some(2),
            Kind::Store(Store::Coverage) => Some(3),
            _ => None,
        };
        let stores = members(self.frame.pending)
            .filter_map(|position| Some((turn(self.tables.window[position])?, position)));
        let mut stores: smallvec::SmallVec<[(u8, usize); 4]> = stores.collect();
        stores.sort_unstable();
        for (_, position) in stores {
            if self.has_inputs(self.tables.window[position]) {
                self.try_store(position);
            }
        }
    }

    /// Fills the round's packets and returns how many there are.
    fn fill_packets(&mut self) -> usize {
        let (round, most) = (self.round(), EXEC_ENTRIES * self.tactics.rows);
        let (mut number, mut retries) = (0, 0);
        self.tables.marks.clear();
        loop {
            if self.tables.marks.len() == number {
                self.tables.marks.push((self.mark(), 0));
            }
            let (debts, shared) = (self.frame.debts, self.frame.shared);
            let front_clocks = self.frame.round.front_clocks(self.tactics.rows);
            let mut packet = Packet::new(round, number);
            if number < most {
                self.fill(&mut packet, self.tables.marks[number].1);
            }
            let is_unpaid = |&position: &usize| {
                self.holding(self.problem.machine.inst(self.tables.window[position]).reg).unread > 0
            };
            let (blamed_packet, position) = if let Some(position) = members(debts).find(is_unpaid) {
                retries += 1;
                (number - 1, position)
            } else if let Some(share) = shared.filter(|_| number == most) {
                (self.time_of(share).packet_number(), self.tables.positions[share].into())
            } else if packet.slots.is_empty() && shared.is_none() {
                return number;
            } else if debts == 0
                && shared.is_none()
                && number as u32 >= front_clocks
                && !self.is_worth_a_clock(&packet)
            {
                let (mark, _) = self.tables.marks[number];
                self.restore(&mark);
                return number;
            } else if let Err(position) = self.close(&packet, retries < DEBT_RETRIES) {
                (number, position)
            } else {
                number += 1;
                continue;
            };
            number = blamed_packet;
            self.tables.marks.truncate(number + 1);
            self.tables.marks[number].1 |= 1 << position;
            let (mark, _) = self.tables.marks[number];
            self.restore(&mark);
        }
    }

    /// Whether a packet that lengthens its round is better than leaving its work to the next round.
    fn is_worth_a_clock(&self, packet: &Packet) -> bool {
        !packet.is_awaited
            || packet.slots.len() + usize::from(packet.is_full() && packet.slots.len() < PACKET_SLOTS)
                >= self.tactics.least_fill
            || packet.slots.iter().any(|&position| self.is_urgent(self.tables.window[position]))
    }
}
