//! Packs scalar operations into vector ones, from the outputs backwards.
//!
//! An output vector is a group. Packing the operations that write a group makes a group of each column of their
//! operands, and so the vectors of the source are found again, along with any others that the outputs suggest.
//! Nodes are taken deepest first, and only with nodes whose users are all packed, so the packs have no cycle.

use smallvec::SmallVec;

use super::code::{Code, GUARD, Pack, Row};
use super::fit::Fitter;
use super::gather::Gathers;
use super::groups::Groups;
use super::operand::{BlockId, Id, LANES, Opcode, Operand};
use super::scalar::Scalars;
use super::strategy::Strategy;
use index_vec::IndexVec;

/// The cost of an operation. A move costs a little less or a little more, as the strategy breaks the tie.
const OPERATION: usize = 10;

/// No instruction needs more moves than it has operands.
const ANY_MOVES: usize = 4 * LANES;

struct Packer<'a> {
    scalars: &'a Scalars,
    fitter: Fitter,
    move_cost: usize,
    /// For each node, its users that are not yet packed.
    waiting: IndexVec<Id, u32>,
    /// For each cell, its last value that is not yet packed.
    top: IndexVec<Id, Option<Id>>,
    /// The packs, last first.
    packs: Vec<Pack>,
}

/// The cells of the nodes, each in a group of its own.
pub(super) fn cells(scalars: &Scalars) -> Groups {
    let mut groups = Groups::with_capacity(scalars.nodes.len() + 4 * LANES);
    for node in scalars.nodes.iter() {
        groups.add(node.family, node.overwrites.filter(|_| node.is_live()));
    }
    groups
}

/// Packs the live nodes. In `groups`, the outputs are joined already.
pub(super) fn pack<'a>(
    scalars: &'a Scalars,
    groups: Groups,
    strategy: Strategy,
    for_assembler: bool,
) -> Code<'a> {
    let count = scalars.nodes.len();
    let mut top: IndexVec<Id, _> = index_vec::index_vec![None; count];
    let mut depths: IndexVec<Id, u32> = index_vec::index_vec![0; count];
    let mut order: Vec<(BlockId, u32, Id)> = Vec::with_capacity(count);
    for (id, node) in scalars.nodes.iter_enumerated().filter(|(_, node)| node.is_live()) {
        top[groups.cell(id)] = Some(id);
        depths[id] = scalars.needs(id).map(|needed| depths[needed] + 1).max().unwrap_or(0);
        order.push((node.block, depths[id], id));
    }
    order.sort_unstable();
    let mut packer = Packer {
        scalars,
        fitter: Fitter { groups, gathers: Gathers::new(strategy.spares_registers()), for_assembler },
        move_cost: if strategy.gathers { OPERATION - 1 } else { OPERATION + 1 },
        waiting: scalars.nodes.iter().map(|node| node.users).collect(),
        top,
        packs: Vec::with_capacity(count / 2),
    };
    if strategy.keeps_vectors {
        packer.join_families(&order);
    }
    for &(_, _, id) in order.iter().rev() {
        if packer.top[packer.fitter.groups.cell(id)] == Some(id) {
            packer.pack_with_mates(id);
        }
    }
    packer.finish()
}

impl<'a> Packer<'a> {
    /// Joins the nodes that look like the components of one vector of the source.
    fn join_families(&mut self, order: &[(BlockId, u32, Id)]) {
        let groups = &mut self.fitter.groups;
        let has_lanes = |&id: &Id| self.scalars.node(id).op.has_lanes() && !groups.is_export(id);
        let nodes = order.iter().map(|entry| entry.2).filter(has_lanes);
        let mut nodes: Vec<(u32, Id)> = nodes.map(|id| (groups.family(id), id)).collect();
        nodes.sort_unstable();
        for family in nodes.chunk_by(|a, b| a.0 == b.0).filter(|family| family.len() <= LANES) {
            for &(_, id) in family {
                groups.join(family[0].1, id);
            }
        }
    }

    /// The ready nodes of `id`'s group that could share its instruction, `id` first.
    fn mates(&self, id: Id) -> SmallVec<[Id; LANES]> {
        let node = self.scalars.node(id);
        let mut mates = smallvec::smallvec![id];
        if node.op.has_lanes() {
            let tops = self.fitter.groups.members(id).iter().filter_map(|&cell| *self.top.get(cell)?);
            mates.extend(tops.filter(|&other| {
                let mate = self.scalars.node(other);
                other != id
                    && self.waiting[other] == 0
                    && (mate.block, mate.test) == (node.block, node.test)
                    && (mate.saturate == node.saturate || self.ignores_clamp(other) || self.ignores_clamp(id))
                    && (mate.op == node.op || mate.op.is_affine() && node.op.is_affine())
            }));
        }
        mates
    }

    fn ignores_clamp(&self, id: Id) -> bool {
        self.scalars.node(id).op == Opcode::Mov
            && self.scalars.args(id)[0].number().is_some_and(|number| (0.0..=1.0).contains(&number))
    }

    /// The rows of the `mates` that `subset` has a bit for, unless only some of them may be clamped.
    fn draft(&self, mates: &[Id], subset: usize) -> Option<Pack> {
        let mut ids: SmallVec<[Id; LANES]> =
            (0..mates.len()).filter(|place| subset >> place & 1 == 1).map(|place| mates[place]).collect();
        ids.sort_unstable();
        let first = self.scalars.node(ids[0]);
        let mut pack = Pack::new(first.op, first.block, first.origin);
        pack.test = first.test;
        pack.saturate = ids.iter().any(|&id| self.scalars.node(id).saturate);
        for id in ids {
            let node = self.scalars.node(id);
            if node.saturate != pack.saturate && !self.ignores_clamp(id) {
                return None;
            }
            // The line of an instruction is that of its work, not of a move that came along.
            if node.op > pack.op {
                (pack.op, pack.origin) = (node.op, node.origin.or(pack.origin));
            }
            pack.origin = pack.origin.or(node.origin);
            let mut row = Row { op: node.op, result: id, ..Row::EMPTY };
            row.args[GUARD] = node.guard.map_or(Operand::NONE, Operand::value);
            let args = self.scalars.args(id);
            let width = if node.op == Opcode::Dot { 2 } else { args.len() };
            for start in (0..args.len().max(1)).step_by(width.max(1)) {
                row.args[..width].copy_from_slice(&args[start..][..width]);
                pack.push(row);
            }
        }
        Some(pack)
    }

    /// The subset of `mates` with the first one that leads to the cheapest packing of them all.
    fn best_subset(&mut self, mates: &[Id]) -> usize {
        let all = (1_usize << mates.len()) - 1;
        // For each subset: its cost as one pack, and as the best partition with that partition's first part.
        let (mut whole, mut split) = ([usize::MAX / 2; 1 << LANES], [(0, 0); 1 << LANES]);
        for subset in 1..=all {
            let mark = self.fitter.mark();
            let budget = subset.count_ones() as usize + 1;
            if let Some(fit) = self.draft(mates, subset).and_then(|draft| self.fitter.fit(&draft, budget)) {
                whole[subset] = OPERATION + fit.moves * self.move_cost;
            }
            self.fitter.undo(mark);
            let lowest = subset & subset.wrapping_neg();
            let parts = (1..=subset).rev().filter(|part| part & subset == *part && part & lowest != 0);
            let costs = parts.map(|part| (whole[part].saturating_add(split[subset & !part].0), part));
            split[subset] = costs.min_by_key(|cost| cost.0).unwrap_or((0, lowest));
        }
        split[all].1
    }

    fn pack_with_mates(&mut self, id: Id) {
        let mates = self.mates(id);
        // Any split costs two operations, so all lanes with one cheap move need no further search.
        let budget = if mates.len() == 1 { ANY_MOVES } else { usize::from(self.move_cost < OPERATION) };
        let all = self.draft(&mates, (1 << mates.len()) - 1);
        let fit = all.and_then(|draft| self.fitter.fit(&draft, budget)).or_else(|| {
            let subset = self.best_subset(&mates);
            self.fitter.fit(&self.draft(&mates, subset)?, ANY_MOVES)
        });
        let pack = fit.expect("a single lane always fits").pack;
        let lanes = if pack.op == Opcode::Dot { 1 } else { pack.rows().len() };
        for row in &pack.rows()[..lanes] {
            self.top[self.fitter.groups.cell(row.result)] = self.scalars.node(row.result).overwrites;
            self.scalars.needs(row.result).for_each(|needed| self.waiting[needed] -= 1);
        }
        self.packs.push(pack);
    }

    /// The packs in order, with each gathering move before its first reader.
    fn finish(self) -> Code<'a> {
        let Fitter { groups, gathers, .. } = self.fitter;
        let first_copy = self.scalars.nodes.next_idx();
        let addresses = &self.scalars.addresses;
        let mut placed = vec![false; gathers.packs.len()];
        let mut packs = Vec::with_capacity(self.packs.len() + placed.len());
        for pack in self.packs.iter().rev() {
            pack.for_each_read(addresses, |id| {
                if id >= first_copy {
                    let place = gathers.packs.partition_point(|copy| copy.rows()[0].result <= id) - 1;
                    if !std::mem::replace(&mut placed[place], true) {
                        packs.push(gathers.packs[place]);
                    }
                }
            });
            packs.push(*pack);
        }
        Code { packs, groups, addresses }
    }
}
