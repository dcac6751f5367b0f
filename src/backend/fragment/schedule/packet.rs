//! Fills one packet, and finds registers for its results.

use smallvec::SmallVec;

use super::plan::{Issue, Place, Time};
use super::problem::Unit;
use super::state::{Positions, State, members};
use crate::backend::fragment::machine::{Alu, Class, InstId, Operand, Source, Target};
use crate::isa::fragment::{EXEC_ENTRIES, IMMEDIATES, PACKET_SLOTS};

/// The halves of uniform registers that literals leave to uniforms when several passes are needed anyway.
const KEPT_FOR_UNIFORMS: u32 = 8;

/// The packet being filled.
pub(super) struct Packet {
    pub number: usize,
    now: Time,
    /// The positions of its slots.
    pub slots: SmallVec<[usize; PACKET_SLOTS]>,
    immediates: SmallVec<[u32; IMMEDIATES]>,
    /// Whether something that could have run before this packet waits for the next round.
    pub is_awaited: bool,
}

impl Packet {
    pub fn new(round: usize, number: usize) -> Packet {
        Packet {
            number,
            now: Time::packet(round, number),
            slots: SmallVec::new(),
            immediates: SmallVec::new(),
            is_awaited: false,
        }
    }

    /// Immediates take the place of the last slot.
    pub fn is_full(&self) -> bool {
        self.slots.len() + usize::from(!self.immediates.is_empty()) == PACKET_SLOTS
    }
}

impl State<'_> {
    /// Issues whatever is ready, the most pressing first, into `packet` and the front.
    pub(super) fn fill(&mut self, packet: &mut Packet, banned: Positions) {
        let debtors = members(self.frame.debts).map(|position| self.tables.window[position]);
        let creditors = debtors.chain(self.frame.shared).flat_map(|id| self.problem.users.of(id));
        let first = creditors.filter(|&&id| !self.has_run(id)).filter_map(|&id| self.position(id));
        for position in members(first.fold(0, |set, position| set | 1 << position) & !banned) {
            self.try_position(position, packet);
        }
        let mut standing = 0;
        while let Some(position) = self.next_ready(&mut standing) {
            if banned >> position & 1 == 0 {
                self.try_position(position, packet);
            }
            if packet.is_full() {
                break;
            }
        }
    }

    /// Whether an MFU instruction for `id` may add a clock to the front, in a round with `packets` packets.
    pub(super) fn may_lengthen(&self, id: InstId, packets: usize) -> bool {
        self.tactics.generous
            || self.is_head(id)
            || self.frame.round.front_clocks(self.tactics.rows) < packets as u32
            || self.is_urgent(id)
    }

    /// Whether `id` is the first pending instruction of the order, which must never be held back by choice.
    pub(super) fn is_head(&self, id: InstId) -> bool {
        self.position(id) == Some(self.frame.pending.trailing_zeros() as usize)
    }

    fn try_position(&mut self, position: usize, packet: &mut Packet) {
        let id = self.tables.window[position];
        let node = self.problem.node(id);
        let is_ready = |&input: &InstId| {
            self.time_of(input) < packet.now
                || (node.fuses == Some(input) && self.time_of(input) == packet.now)
        };
        if !node.after.iter().all(is_ready) {
            return;
        }
        match (node.unit, self.problem.machine.inst(id).alu()) {
            (_, Some(alu)) if !packet.is_full() => {
                self.try_slot(position, alu, packet);
            }
            (Unit::Front, _) if !node.is_load() || self.is_head(id) || self.is_wanted(id) => {
                let issued = self.try_front(position, self.may_lengthen(id, packet.number + 1));
                packet.is_awaited |= issued.is_none();
            }
            (Unit::Store, _) => packet.is_awaited |= self.frame.left.stores as usize > self.tactics.rows,
            _ => {}
        }
    }

    /// Whether the chain that ends in `link`, which is in this packet, can take one more product.
    fn can_extend(&self, mut link: InstId) -> bool {
        let mut length = 1;
        while let (true, Some(earlier)) = (self.tables.issues[link].fused, self.problem.node(link).fuses) {
            (link, length) = (earlier, length + 1);
        }
        // A fourth product arrives in place of the first slot's C.
        length < 3 || self.problem.machine.inst(link).alu().is_some_and(|alu| alu.c == Operand::ZERO)
    }

    fn try_slot(&mut self, position: usize, alu: &Alu, packet: &mut Packet) -> Option<()> {
        let id = self.tables.window[position];
        let link = self.problem.node(id).fuses.filter(|&link| self.time_of(link) == packet.now);
        link.is_none_or(|link| self.can_extend(link)).then_some(())?;
        let mut missing = false;
        for operand in [alu.a, alu.b, alu.c] {
            match operand.source {
                Source::Quad { inst, .. } if self.time_of(inst).is_just_before(packet.now) => return None,
                Source::Value { inst, .. }
                    if link != Some(inst) && !self.time_of(inst).is_just_before(packet.now) =>
                {
                    missing |= self.holding(self.problem.machine.register_of(operand.source)?).place
                        == Place::Nowhere;
                }
                _ => {}
            }
        }
        let is_in_reach = packet.number + 2 < EXEC_ENTRIES * self.tactics.rows;
        if (alu.target == Target::Quad && (self.frame.shared.is_some() || !is_in_reach))
            || (missing && self.available() & !self.frame.touched == 0)
        {
            packet.is_awaited = true;
            return None;
        }
        let effect = self.overtake(position)?;
        let mut issue = Issue { time: packet.now, fused: link.is_some(), ..Issue::NONE };
        let start = (missing || self.is_short_of_uniforms()).then(|| (self.mark(), packet.immediates.len()));
        if self.find_operands(id, alu, &mut issue, packet).is_none() {
            let (mark, immediates) = start?;
            self.restore(&mark);
            packet.immediates.truncate(immediates);
            packet.is_awaited |= missing;
            return None;
        }
        self.apply(&effect);
        self.issue(position, issue);
        if alu.target == Target::Quad {
            self.frame.shared = Some(id);
        }
        packet.slots.push(position);
        Some(())
    }

    fn is_short_of_uniforms(&self) -> bool {
        self.problem.machine.uniforms.len() as u32 * 2 > self.problem.uniform_room
    }

    /// Makes sure that each operand can be read, and notes where.
    fn find_operands(&mut self, id: InstId, alu: &Alu, issue: &mut Issue, packet: &mut Packet) -> Option<()> {
        let machine = &self.problem.machine;
        let sources = [alu.a.source, alu.b.source, alu.c.source];
        let in_registers = sources.map(|source| match source {
            Source::Value { inst, .. }
                if self.time_of(inst) != packet.now && !self.time_of(inst).is_just_before(packet.now) =>
            {
                machine.register_of(source)
            }
            _ => None,
        });
        // Those that are there already come first, so that loading another cannot evict them.
        for reg in in_registers.into_iter().flatten() {
            if let Place::Row(register) = self.holding(reg).place {
                self.frame.touched |= 1 << register;
            }
        }
        for index in 0..sources.len() {
            if let Some(reg) = in_registers[index] {
                if self.holding(reg).place == Place::Nowhere {
                    self.load(reg, id, self.may_lengthen(id, packet.number + 1))?;
                }
                issue.sources[index] = self.holding(reg).place;
            } else if let Source::Uniform(uniform) = sources[index] {
                issue.sources[index] = self.find_uniform(uniform, id, packet)?;
            }
        }
        Some(())
    }

    /// Gives a uniform a register of this pass. A literal becomes an immediate once those run short.
    fn find_uniform(&mut self, index: u32, user: InstId, packet: &mut Packet) -> Option<Place> {
        if self.tables.is_loaded[index as usize] {
            return Some(Place::Nowhere);
        }
        let (uniform, room) = (self.problem.machine.uniforms[index as usize], self.problem.uniform_room);
        let (used, loaded) = self.frame.uniform_halves;
        let kept = match self.problem.loaded_halves {
            _ if !uniform.is_literal() => 0,
            needed if needed <= room => needed - loaded,
            _ => KEPT_FOR_UNIFORMS,
        };
        if used + uniform.halves() + kept <= room {
            let halves = uniform.halves();
            self.frame.uniform_halves =
                (used + halves, loaded + if uniform.is_literal() { 0 } else { halves });
            self.tables.is_loaded[index as usize] = true;
            self.tables.loaded.push(index);
            return Some(Place::Nowhere);
        }
        if !uniform.is_literal() {
            self.wants_pass |= self.is_head(user);
            packet.is_awaited = true;
            return None;
        }
        if !packet.immediates.contains(&index) {
            (packet.immediates.len() < IMMEDIATES).then(|| packet.immediates.push(index))?;
        }
        (packet.slots.len() < PACKET_SLOTS - 1).then_some(Place::Immediate)
    }

    /// Gives each result of `packet` a place, or makes it a debt. Fails with the position of one that can have neither.
    pub(super) fn close(&mut self, packet: &Packet, allow_debts: bool) -> Result<(), usize> {
        (self.frame.debts, self.frame.just_touched) = (0, 0);
        let machine = &self.problem.machine;
        let mut results: SmallVec<[(u8, usize); PACKET_SLOTS]> = SmallVec::new();
        for &position in &packet.slots {
            let id = self.tables.window[position];
            if self.problem.node(id).group.is_some() && self.holding(machine.inst(id).reg).unread > 0 {
                let size = self.problem.size(machine.inst(id).reg);
                // Groups have the fewest choices, and what the next packet can use up needs no register at all.
                results
                    .push((if size > 1 { 0 } else { 1 + u8::from(self.can_be_debt(id, packet)) }, position));
            }
        }
        results.sort_by_key(|&(turn, _)| turn);
        for (turn, position) in results {
            let id = self.tables.window[position];
            match self.place_result(machine.inst(id).reg) {
                Some(place) => self.tables.issues[id].place = place,
                None if turn == 2 && allow_debts => self.frame.debts |= 1 << position,
                None => return Err(position),
            }
        }
        Ok(())
    }

    /// Whether the next packet might hold every user of a result.
    fn can_be_debt(&self, id: InstId, packet: &Packet) -> bool {
        let users = self.problem.users.of(id);
        let may_follow = |&user: &InstId| {
            let node = self.problem.node(user);
            let is_at_hand = |&input: &InstId| {
                self.has_run(input) || node.fuses == Some(input) || self.problem.node(input).is_load()
            };
            node.unit == Unit::Alu && self.position(user).is_some() && node.after.iter().all(is_at_hand)
        };
        matches!(self.problem.class(self.problem.machine.inst(id).reg), Class::Plain | Class::Boolean)
            && packet.number + 1 < EXEC_ENTRIES * self.tactics.rows
            && users.len() <= PACKET_SLOTS
            && users.iter().all(may_follow)
    }
}
