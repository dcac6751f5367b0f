//! Fills the front of a round, and its stores: everything but the packets.

use super::plan::{Dw, Issue, Place, Pseq, Time};
use super::registers::span;
use super::state::{State, members};
use crate::backend::fragment::machine::{Addressing, Class, Feed, InstId, Interpolant, Kind, Reg, Store};
use crate::isa::fragment::{EXEC_ENTRIES, ROW_REGISTERS};

/// The penalty on a register for each clock that loading it adds to the front.
const LENGTHENS: u32 = 40;
/// The penalty for taking the last free pair that a fetch of its row, or the colour load, could use.
const BLOCKS_FETCH: u32 = 8;
/// The penalty for the first use of a row, which is best kept whole.
const OPENS_ROW: u32 = 3;

/// What a front operation needs of its row.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// For each register of its group, what to interpolate there first.
    varyings: [Option<Interpolant>; ROW_REGISTERS],
    /// MFU instructions besides the interpolation.
    mfu: u8,
    tex: bool,
    pseq: bool,
}

impl State<'_> {
    /// The clocks that `needs` adds to the front in the row of `base`, if the row has room.
    fn added_clocks(&self, base: usize, needs: &Needs, may_lengthen: bool) -> Option<u32> {
        let front = &self.frame.round.fronts[base / ROW_REGISTERS];
        let interpolates = needs.varyings.iter().any(Option::is_some) && !front.interpolates();
        let mfu = front.mfu + needs.mfu + u8::from(interpolates);
        let added = u32::from(mfu.max(1) - front.mfu.max(1));
        let taken = (needs.tex && front.fetch.is_some()) || (needs.pseq && front.pseq != Pseq::None);
        (usize::from(mfu) <= EXEC_ENTRIES && !taken && (added == 0 || may_lengthen)).then_some(added)
    }

    /// The best untouched registers for a group of `size` with these needs.
    fn choose_untouched(&mut self, size: u8, needs: &Needs, may_lengthen: bool) -> Option<usize> {
        let free = self.available() & !self.frame.touched;
        State::bases(size, free).next()?;
        let routes = needs.varyings.map(|varying| varying.map(|varying| self.tables.tram.routes(varying)));
        let awaits_color = self.problem.color_loads.iter().any(|&load| !self.has_run(load));
        let scored = State::bases(size, free).filter_map(|base| {
            let (row, column) = (base / ROW_REGISTERS, base % ROW_REGISTERS);
            let mut penalty = LENGTHENS * self.added_clocks(base, needs, may_lengthen)?;
            for (offset, routes) in
                routes.iter().enumerate().filter_map(|(offset, routes)| Some((offset, routes.as_ref()?)))
            {
                penalty += routes[column + offset]?.penalty();
            }
            let front = &self.frame.round.fronts[row];
            let pairs_left = State::bases(2, free & !span(base, size) & span(row * ROW_REGISTERS, 4)).count();
            let blocks_fetch =
                !needs.tex && front.fetch.is_none() && pairs_left == 0 && self.frame.left.fetches > 0;
            let blocks_color =
                !needs.pseq && awaits_color && State::bases(2, free & !span(base, size)).next().is_none();
            penalty += BLOCKS_FETCH * u32::from(blocks_fetch || blocks_color)
                + OPENS_ROW * u32::from(front.mfu == 0);
            Some((penalty + self.penalty(base, size), base))
        });
        scored.min().map(|(_, base)| base)
    }

    fn interpolate(&mut self, register: usize, varying: Interpolant, user: InstId) -> Option<()> {
        let (front, origin) =
            (&mut self.frame.round.fronts[register / ROW_REGISTERS], self.problem.machine.inst(user).origin);
        front.interpolate(&mut self.tables.tram, register % ROW_REGISTERS, varying, origin)?;
        self.frame.touched |= 1 << register;
        Some(())
    }

    /// Brings a varying or a spilled value into a register for a slot of this round.
    pub(super) fn load(&mut self, reg: Reg, user: InstId, may_lengthen: bool) -> Option<()> {
        let Class::Varying(varying) = self.problem.class(reg) else { return self.reload(reg, user) };
        let needs = Needs { varyings: [Some(varying), None, None, None], ..Needs::default() };
        let register = self.choose_untouched(1, &needs, may_lengthen)?;
        self.interpolate(register, varying, user)?;
        self.occupy(register, reg);
        Some(())
    }

    /// Whether a slot would run in this round if it had the result of the load `id`.
    pub(super) fn is_wanted(&self, id: InstId) -> bool {
        let is_at_hand = |&input: &InstId| self.has_run(input) || self.problem.node(input).is_load();
        let wants = |&user: &InstId| {
            self.position(user).is_some() && self.problem.node(user).after.iter().all(is_at_hand)
        };
        self.problem.users.of(id).iter().any(wants)
    }

    /// Puts a special function, a fetch or the colour load in this round's front. Its inputs have run.
    pub(super) fn try_front(&mut self, position: usize, may_lengthen: bool) -> Option<()> {
        let id = self.tables.window[position];
        let (machine, node) = (&self.problem.machine, self.problem.node(id));
        let is_in_time = |&input: &InstId| {
            self.time_of(input).round() + self.problem.rounds_between(input, id) as usize <= self.round()
        };
        node.after.iter().all(is_in_time).then_some(())?;
        let (inst, group) = (machine.inst(id), node.group?);
        let (offset, size) = (usize::from(machine.registers[inst.reg].offset), self.problem.size(group));
        let varying =
            |feed: Option<Feed>| if let Some(Feed::Varying(varying)) = feed { Some(varying) } else { None };
        let mut needs = Needs::default();
        match inst.kind {
            Kind::Function(_, feed) => (needs.varyings[offset], needs.mfu) = (varying(Some(feed)), 1),
            Kind::Fetch(fetch) => {
                let mfu = u8::from(fetch.addressing != Addressing::Plain);
                needs = Needs { varyings: fetch.feeds.map(varying), mfu, tex: true, pseq: false };
            }
            _ => needs.pseq = true,
        }
        let effect = self.overtake(position)?;
        let placed = self.holding(inst.reg).place;
        let base = match placed {
            Place::Row(register) => {
                let base = usize::from(register) - offset;
                let is_touched = |index: usize| {
                    needs.varyings[index].is_some() && self.frame.touched & 1 << (base + index) != 0
                };
                self.added_clocks(base, &needs, may_lengthen)
                    .filter(|_| !(0..size.into()).any(is_touched))?;
                base
            }
            _ => self.choose_untouched(size, &needs, may_lengthen)?,
        };
        let start = needs.varyings.iter().any(Option::is_some).then(|| self.mark());
        for (index, varying) in needs.varyings.into_iter().enumerate() {
            if let (Some(varying), Some(start)) = (varying, &start)
                && self.interpolate(base + index, varying, id).is_none()
            {
                self.restore(start);
                return None;
            }
        }
        if placed == Place::Nowhere {
            self.occupy_group(base, group);
        }
        self.enter_front(id, base, base + offset, needs.mfu);
        self.apply(&effect);
        self.issue(
            position,
            Issue {
                time: Time::front(self.round()),
                place: Place::Row((base + offset) as u8),
                ..Issue::NONE
            },
        );
        Some(())
    }

    fn enter_front(&mut self, id: InstId, base: usize, register: usize, mfu: u8) {
        let inst = self.problem.machine.inst(id);
        let front = &mut self.frame.round.fronts[base / ROW_REGISTERS];
        self.frame.touched |= match inst.kind {
            Kind::Function(..) => {
                front.add_function(id);
                1 << register
            }
            Kind::Fetch(_) => {
                front.fetch = Some(id);
                front.mfu += mfu;
                span(base, self.problem.size(inst.reg))
            }
            _ => {
                front.pseq = Pseq::Color(id);
                span(base, self.problem.size(inst.reg))
            }
        };
    }

    /// Loads the raw pixel for the store `id`, whose colour is at `base`, into the two registers after that.
    fn load_raw(&mut self, id: InstId, base: usize) -> Option<()> {
        let (pair, frame) = (span(base + 2, 2), &mut self.frame);
        let front = &mut frame.round.fronts[base / ROW_REGISTERS];
        let in_use = frame.owned & !frame.cached | frame.touched;
        (front.pseq == Pseq::None && in_use & pair == 0).then_some(())?;
        front.pseq = Pseq::Raw(id);
        frame.touched |= pair;
        let group = self.problem.machine.inst(id).reg;
        (2..4).for_each(|offset| self.occupy(base + offset, group + offset));
        Some(())
    }

    /// Puts a store in this round. Its inputs have run.
    pub(super) fn try_store(&mut self, position: usize) -> Option<()> {
        let id = self.tables.window[position];
        let inst = self.problem.machine.inst(id);
        let can_store = |row: &usize| self.frame.round.fronts[*row].dw == Dw::None;
        let storing_rows =
            (0..self.tactics.rows).filter(can_store).fold(0, |set, row| set | span(row * ROW_REGISTERS, 4));
        let untouched = self.available() & !self.frame.touched & storing_rows;
        let register = match inst.kind {
            Kind::Store(Store::Color(color)) => match self.holding(inst.reg).place {
                Place::Row(register) if storing_rows & 1 << register != 0 => {
                    if color.logic {
                        self.load_raw(id, register.into())?;
                    }
                    usize::from(register)
                }
                _ => return None,
            },
            Kind::Store(Store::Depth) => {
                let needs =
                    Needs { varyings: [Some(Interpolant::Depth), None, None, None], ..Needs::default() };
                let scored = members((untouched & 0x8888).into())
                    .filter_map(|r| Some((self.added_clocks(r, &needs, true)?, r)));
                let (_, register) = scored.min()?;
                self.interpolate(register, Interpolant::Depth, id)?;
                register
            }
            Kind::Store(Store::Stencil) => {
                let can_load =
                    |register: &usize| self.frame.round.fronts[register / ROW_REGISTERS].pseq == Pseq::None;
                let register = members((untouched & 0x5555).into()).find(can_load)?;
                self.frame.round.fronts[register / ROW_REGISTERS].pseq = Pseq::Stencil(id);
                register
            }
            _ => members(storing_rows.into()).next()?,
        };
        if matches!(inst.kind, Kind::Store(Store::Depth | Store::Stencil)) {
            self.frame.owners[register].into_iter().for_each(|evicted| self.release(evicted));
            self.frame.touched |= 1 << register;
        }
        self.frame.round.fronts[register / ROW_REGISTERS].dw = Dw::Store(id);
        self.issue(
            position,
            Issue { time: Time::stores(self.round()), place: Place::Row(register as u8), ..Issue::NONE },
        );
        Some(())
    }
}
