//! The dependences between packs, and the ready list that reorders them.

use super::code::Code;
use super::operand::Id;
use index_vec::IndexVec;

const NONE: u32 = u32::MAX;

/// Which packs must precede which, within each block, and which of them can be taken next.
pub(super) struct Order {
    /// For each pack, its first entry in `edges`.
    first_edge: Vec<u32>,
    /// A later pack, and the next entry of the same earlier one.
    edges: Vec<(u32, u32)>,
    waiting: Vec<u32>,
    /// The length of the longest chain of packs that depend on each.
    pub heights: Vec<u32>,
    /// The packs of the current block whose predecessors are all taken.
    pub ready: Vec<usize>,
    /// The first pack of the next block.
    block_end: usize,
}

impl Order {
    pub fn new(code: &Code) -> Order {
        let count = code.packs.len();
        let mut order = Order {
            first_edge: vec![NONE; count],
            edges: Vec::with_capacity(3 * count),
            waiting: vec![0; count],
            heights: vec![0; count],
            ready: Vec::with_capacity(count),
            block_end: 0,
        };
        let cell = |id| code.groups.cell(id);
        let mut writers: IndexVec<Id, u32> = index_vec::index_vec![NONE; code.groups.len()];
        let mut rewrites = false;
        for (place, pack) in code.packs.iter().enumerate() {
            pack.for_each_read(code.addresses, |id| order.link(code, writers[cell(id)], place as u32));
            for id in pack.results() {
                let earlier = std::mem::replace(&mut writers[cell(id)], place as u32);
                rewrites |= earlier != NONE;
                order.link(code, earlier, place as u32);
            }
        }
        if rewrites {
            writers.raw.fill(NONE);
            for (place, pack) in code.packs.iter().enumerate().rev() {
                pack.for_each_read(code.addresses, |id| order.link(code, place as u32, writers[cell(id)]));
                pack.results().for_each(|id| writers[cell(id)] = place as u32);
            }
        }
        for place in (0..count).rev() {
            order.heights[place] =
                order.successors(place).map(|later| order.heights[later] + 1).max().unwrap_or(0);
        }
        order
    }

    fn link(&mut self, code: &Code, earlier: u32, later: u32) {
        if earlier == NONE
            || later == NONE
            || code.packs[earlier as usize].block != code.packs[later as usize].block
        {
            return;
        }
        let first = &mut self.first_edge[earlier as usize];
        if self.edges.get(*first as usize).is_none_or(|edge| edge.0 != later) {
            self.edges.push((later, *first));
            *first = self.edges.len() as u32 - 1;
            self.waiting[later as usize] += 1;
        }
    }

    pub fn successors(&self, place: usize) -> impl Iterator<Item = usize> {
        let edge = |number: u32| self.edges.get(number as usize);
        std::iter::successors(edge(self.first_edge[place]), move |last| edge(last.1))
            .map(|edge| edge.0 as usize)
    }

    /// Opens the next block if this one is done. Returns whether any pack is left.
    pub fn advance(&mut self, code: &Code) -> bool {
        if let (true, Some(first)) = (self.ready.is_empty(), code.packs.get(self.block_end)) {
            let start = std::mem::replace(&mut self.block_end, code.start_of(first.block + 1));
            self.ready.extend((start..self.block_end).filter(|&place| self.waiting[place] == 0));
        }
        !self.ready.is_empty()
    }

    /// Takes a ready pack, which may make others ready.
    pub fn take(&mut self, place: usize) {
        self.ready.retain(|&other| other != place);
        let mut next = self.first_edge[place];
        while let Some(&(later, following)) = self.edges.get(next as usize) {
            self.waiting[later as usize] -= 1;
            if self.waiting[later as usize] == 0 {
                self.ready.push(later as usize);
            }
            next = following;
        }
    }
}

/// Reorders the packs so that each is computed just before it is first needed, which keeps few values alive.
///
/// Of a pack's predecessors, the one with the longest chain behind it comes first.
pub(super) fn depth_first(code: &mut Code) {
    let order = Order::new(code);
    let count = code.packs.len();
    let mut predecessors: Vec<Vec<usize>> = vec![Vec::new(); count];
    let mut depths = vec![0_u32; count];
    for place in 0..count {
        for later in order.successors(place) {
            predecessors[later].push(place);
            depths[later] = depths[later].max(depths[place] + 1);
        }
    }
    predecessors.iter_mut().for_each(|earlier| earlier.sort_by_key(|&place| depths[place]));
    let mut pending: Vec<usize> = (0..count).rev().filter(|&place| order.heights[place] == 0).collect();
    let mut placed = vec![false; count];
    let mut packs = Vec::with_capacity(count);
    while let Some(&place) = pending.last() {
        if let Some(earlier) = predecessors[place].pop() {
            pending.push(earlier);
        } else {
            pending.pop();
            if !std::mem::replace(&mut placed[place], true) {
                packs.push(code.packs[place]);
            }
        }
    }
    code.packs = packs;
}
