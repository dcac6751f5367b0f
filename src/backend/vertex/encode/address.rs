//! Loads `A0`. One `arl` also takes the next indices that lie in the same register.

use smallvec::SmallVec;

use super::{Encoder, Step};
use crate::backend::vertex::code::Ports;
use crate::backend::vertex::operand::{Address, Home, Id, LANES, Operand};
use crate::isa::vertex::{Dest, VectorOp};
use crate::model::source::Origin;

impl Encoder<'_> {
    /// The lane of `A0` that holds `address` for the pack at `place`.
    pub(super) fn load_address(&mut self, address: Address, place: usize, origin: Origin) -> u8 {
        if let Some(lane) = self.addresses.iter().position(|&held| held == Some(address)) {
            return lane as u8;
        }
        let upcoming = self.upcoming(place);
        let is_wanted = |held: Option<Address>| upcoming.iter().any(|next| Some(next.0) == held);
        let free = (0..LANES as u8).filter(|&lane| !is_wanted(self.addresses[usize::from(lane)]));
        let register = |address: Address| {
            let operand = self.code.addresses[address];
            (operand.home(), operand.id().and_then(|id| self.register(id)), operand.modifiers())
        };
        let is_constant = matches!(register(address).0, Home::Constant { .. });
        let comes_along = |&&(other, computed): &&(Address, bool)| {
            other != address
                && computed
                && !is_constant
                && register(other) == register(address)
                && !self.addresses.contains(&Some(other))
        };
        let others = upcoming.iter().filter(comes_along).map(|next| next.0);
        let loaded: SmallVec<[(u8, Address); LANES]> =
            free.zip(std::iter::once(address).chain(others)).collect();

        let ports = Ports::of(self.code.addresses[address]);
        let (mut instruction, lanes) = self.open(&ports);
        let column = loaded.iter().map(|&(lane, address)| (lane, self.code.addresses[address]));
        instruction.a = self.operand(column, &ports, lanes);
        instruction.vector = VectorOp::Arl;
        // No temporary is written, but the field must be even.
        instruction.vector_dest =
            Dest { temporary: Some(0), mask: loaded.iter().fold(0, |mask, load| mask | 1 << load.0) };
        self.steps.push(Step { instruction, origins: [None, Some(origin)], results: [None; LANES] });
        loaded.iter().for_each(|&(lane, address)| self.addresses[usize::from(lane)] = Some(address));
        loaded[0].0
    }

    /// The next four addresses that the block reads from `place` on, and whether each has its value by then.
    fn upcoming(&self, place: usize) -> SmallVec<[(Address, bool); LANES]> {
        let (packs, groups) = (&self.code.packs[place..], &self.code.groups);
        let mut upcoming: SmallVec<[(Address, bool); LANES]> = SmallVec::new();
        for (distance, pack) in packs.iter().take_while(|pack| pack.block == packs[0].block).enumerate() {
            let Some(address) = pack.rows()[0].args.into_iter().find_map(Operand::address) else { continue };
            if upcoming.iter().all(|next| next.0 != address) {
                let cell = self.code.addresses[address].id().map(|id| groups.cell(id));
                let mut written = packs[..distance].iter().flat_map(|pack| pack.results());
                upcoming.push((address, written.all(|id| Some(groups.cell(id)) != cell)));
                if upcoming.len() == LANES {
                    break;
                }
            }
        }
        upcoming
    }

    /// Forgets the addresses that came from a cell that has been written again.
    pub(super) fn outdate_addresses(&mut self, cell: Id) {
        let code = self.code;
        for held in &mut self.addresses {
            *held = held.filter(|&address| {
                code.addresses[address].id().is_none_or(|id| code.groups.cell(id) != cell)
            });
        }
    }
}
