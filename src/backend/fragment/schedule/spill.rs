//! Spills and reloads.
//!
//! A spill is added in hindsight to the stores of the round before. The value stays in its register until that is
//! needed, and from then on is loaded on demand, like a varying.

use super::plan::{Dw, Pseq};
use super::state::{State, members};
use crate::backend::fragment::machine::{InstId, Reg};
use crate::isa::fragment::ROW_REGISTERS;

/// How many positions ahead the pressure is relieved.
const LOOKAHEAD: usize = 20;

/// The registers that spilling keeps free beyond the order's needs, so that packets can still be filled.
const HEADROOM: i8 = 2;

impl State<'_> {
    /// Spills until the next instructions in the order have room.
    pub(super) fn relieve_pressure(&mut self) {
        let limit = self.registers() as i8 - HEADROOM;
        let near = LOOKAHEAD.min(self.tables.window.len());
        while let Some(position) = self.frame.pressure[..near].iter().position(|&need| need > limit) {
            if !self.spill_one(self.order.rank[self.tables.window[position]] + 1) {
                return;
            }
            self.measure_pressure();
        }
    }

    /// The rank of the next instruction that reads `reg`, unless one of those that remain works on it in place.
    fn next_read(&self, reg: Reg) -> Option<u32> {
        let mut next = u32::MAX;
        for &reader in self.problem.readers.of(reg).iter().filter(|&&reader| !self.has_run(reader)) {
            self.problem.machine.inst(reader).alu()?;
            next = next.min(self.order.rank[reader]);
        }
        Some(next)
    }

    /// Spills the value that is read last, if that is at rank `from` or later. The round must be empty.
    pub(super) fn spill_one(&mut self, from: u32) -> bool {
        let Some(previous) = self.tables.rounds.last() else { return false };
        let can_store =
            |register: &usize| !matches!(previous.fronts[register / ROW_REGISTERS].dw, Dw::Store(_));
        let held = members((self.frame.owned & !self.frame.cached).into()).filter(can_store);
        let victims = held.filter_map(|register| {
            let reg = self.frame.owners[register]?;
            Some((self.next_read(reg).filter(|&next| next >= from)?, register, reg))
        });
        let Some((next, register, reg)) = victims.max() else { return false };
        let origin = self.problem.machine.inst(self.order.insts[next as usize]).origin;
        let column = register % ROW_REGISTERS;
        let previous = self.round() - 1;
        let dw = &mut self.tables.rounds[previous].fronts[register / ROW_REGISTERS].dw;
        let (line, columns) = match *dw {
            Dw::Spill { line, columns, .. } => (line, columns),
            _ => (self.tables.spilled_lines, 0),
        };
        *dw = Dw::Spill { line, columns: columns | 1 << column, origin };
        self.tables.spilled_lines = self.tables.spilled_lines.max(line + 1);
        self.holding_mut(reg).spilled = Some(line * ROW_REGISTERS as u32 + column as u32);
        self.frame.cached |= 1 << register;
        true
    }

    /// Loads a spilled value for a slot of this round. Values of one line share a load if they keep their columns.
    pub(super) fn reload(&mut self, reg: Reg, user: InstId) -> Option<()> {
        let slot = self.holding(reg).spilled?;
        let (line, column) = (slot / ROW_REGISTERS as u32, slot as usize % ROW_REGISTERS);
        let scored = members((self.available() & !self.frame.touched).into()).filter_map(|register| {
            let keeps_column = register % ROW_REGISTERS == column;
            let penalty = match self.frame.round.fronts[register / ROW_REGISTERS].pseq {
                Pseq::None => 30 + 8 * u32::from(!keeps_column),
                Pseq::Reload { line: other, columns }
                    if other == line && keeps_column && are_in_place(columns) =>
                {
                    0
                }
                _ => return None,
            };
            Some((penalty + self.penalty(register, 1), register))
        });
        let (_, register) = scored.min()?;
        let front = &mut self.frame.round.fronts[register / ROW_REGISTERS];
        let mut columns =
            if let Pseq::Reload { columns, .. } = front.pseq { columns } else { Default::default() };
        columns[register % ROW_REGISTERS] = Some(column as u8);
        front.pseq = Pseq::Reload { line, columns };
        front.origin = front.origin.or(self.problem.machine.inst(user).origin);
        self.frame.touched |= 1 << register;
        self.occupy(register, reg);
        Some(())
    }
}

fn are_in_place(columns: [Option<u8>; ROW_REGISTERS]) -> bool {
    columns.iter().zip(0..).all(|(from, to)| from.is_none_or(|from| from == to))
}
