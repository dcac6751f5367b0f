//! Lays out the constants, so that each instruction finds all that it reads in one of them.
//!
//! A block is a run of constants, as high as its highest column. The largest needs are placed first, and each
//! need goes to the block that already holds most of it.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::layout::{Columns, Layout};
use super::limits::{CONSTANTS, Excess, Resource};
use super::operand::{ColumnId, FREE_BANK, LANES, Term};
use crate::model::program::{ConstantLoad, LoadSource};
use crate::model::source::Origin;
use index_vec::Idx;

/// What takes one lane of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Item {
    Literal(u32),
    Column(ColumnId),
}

type Items = SmallVec<[Item; LANES]>;

#[derive(Clone, Debug)]
struct Block {
    base: usize,
    height: usize,
    items: Items,
    /// The [`signature`] of the items.
    signature: u64,
}

impl Block {
    fn may_hold(&self, signature: u64) -> bool {
        self.signature & signature == signature
    }
}

/// One bit for each item, so that most blocks that lack one are passed over without a search.
fn signature(items: impl IntoIterator<Item = Item>) -> u64 {
    let bit = |item| match item {
        Item::Literal(bits) => bits % 61,
        Item::Column(column) => column.index() as u32 % u64::BITS,
    };
    items.into_iter().fold(0, |bits, item| bits | 1 << bit(item))
}

/// The layout of a program's constants.
pub(super) struct Constants<'a> {
    columns: &'a Columns,
    layout: &'a Layout,
    blocks: Vec<Block>,
    /// The first constant that no block takes.
    end: usize,
}

fn item(term: Term) -> Option<Item> {
    match term {
        Term::Literal(bits) => Some(Item::Literal(bits)),
        Term::Constant { column, .. } => Some(Item::Column(column)),
        _ => None,
    }
}

impl<'a> Constants<'a> {
    /// Finds room for each of `needs`, which are the terms that one instruction reads.
    pub fn new<'b>(
        columns: &'a Columns,
        layout: &'a Layout,
        needs: impl Iterator<Item = (&'b [Term], Origin)>,
    ) -> Result<Self, Excess> {
        let end = if let Layout::Whole(whole) = layout { whole.slots } else { 0 };
        let mut constants = Constants { columns, layout, blocks: Vec::with_capacity(16), end };
        let mut wanted: Vec<(usize, Items, Origin)> = Vec::with_capacity(32);
        for (terms, origin) in needs {
            let items: Items = match (terms.first(), layout) {
                (None, _) => continue,
                (Some(&Term::Constant { bank, .. }), Layout::Whole(_)) if bank != FREE_BANK => continue,
                (Some(&Term::Constant { bank, .. }), Layout::Tight) => {
                    columns.in_bank(bank).map(Item::Column).collect()
                }
                _ => terms.iter().copied().filter_map(item).collect(),
            };
            wanted.push((items.iter().map(|&item| constants.height(item)).max().unwrap_or(1), items, origin));
        }
        wanted.sort_by_key(|(height, items, _)| Reverse((*height, items.len())));
        let mut overflow = Origin::NONE;
        for (height, items, origin) in wanted {
            constants.place(height, &items);
            if constants.end > CONSTANTS {
                overflow = overflow.or(origin);
            }
        }
        if constants.end > CONSTANTS {
            return Err(Resource::Constants.exceeded(constants.end, overflow));
        }
        // Tables come first. Leave room for the row before the first one, which `loads` fills.
        if end == 0
            && constants.end < CONSTANTS
            && constants.blocks.first().is_some_and(|block| block.height > 1)
        {
            constants.blocks.iter_mut().for_each(|block| block.base += 1);
        }
        Ok(constants)
    }

    fn height(&self, item: Item) -> usize {
        match item {
            Item::Literal(_) => 1,
            Item::Column(column) => self.columns.entries(column).len(),
        }
    }

    /// Every block is at least `height` high, since the highest needs come first.
    fn place(&mut self, height: usize, items: &[Item]) {
        let missing = |block: &Block| items.iter().filter(|item| !block.items.contains(item)).count();
        let signature = signature(items.iter().copied());
        let open =
            self.blocks.iter_mut().filter(|block| block.items.len() < LANES || block.may_hold(signature));
        let fitting = open.map(|block| (missing(block), block));
        match fitting.filter(|(missing, block)| block.items.len() + missing <= LANES).min_by_key(|fit| fit.0)
        {
            Some((_, block)) => {
                block.signature |= signature;
                for item in items {
                    if !block.items.contains(item) {
                        block.items.push(*item);
                    }
                }
            }
            None => {
                self.blocks.push(Block { base: self.end, height, items: items.into(), signature });
                self.end += height;
            }
        }
    }

    /// The constant that holds one of the needs, and the lane of each of its terms.
    pub fn find(&self, terms: &[Term]) -> Option<(u16, [u8; LANES])> {
        let mut lanes = [0; LANES];
        if let (Layout::Whole(whole), &Term::Constant { bank, .. }) = (self.layout, terms.first()?)
            && bank != FREE_BANK
        {
            for (lane, &term) in lanes.iter_mut().zip(terms) {
                let Term::Constant { column, .. } = term else { return None };
                *lane = whole.place(self.columns.entries(column)[0])?.1;
            }
            return Some((bank.index() as u16 - 1, lanes));
        }
        let signature = signature(terms.iter().copied().filter_map(item));
        self.blocks.iter().filter(|block| block.may_hold(signature)).find_map(|block| {
            for (lane, &term) in lanes.iter_mut().zip(terms) {
                *lane = block.items.iter().position(|&held| Some(held) == item(term))? as u8;
            }
            Some((block.base as u16, lanes))
        })
    }

    /// What the driver loads, in the order of the constants.
    pub fn loads(&self) -> Vec<ConstantLoad> {
        let (mut loads, reserved) = match self.layout {
            Layout::Whole(whole) => (whole.loads.clone(), whole.slots),
            _ => (Vec::with_capacity(LANES * self.end), 0),
        };
        let mut margins = Vec::new();
        for block in &self.blocks {
            for (component, &item) in (0..).zip(&block.items) {
                let load = |slot: usize, source| ConstantLoad { slot: slot as u8, component, source };
                match item {
                    Item::Literal(bits) => loads.push(load(block.base, LoadSource::Bits(bits))),
                    Item::Column(column) => {
                        let entries = (block.base..).zip(self.columns.entries(column));
                        loads.extend(entries.map(|(slot, &source)| load(slot, source)));
                    }
                }
                // A loop's last round reads one entry too far and ignores it. That should still be a number.
                if self.height(item) > 1 {
                    let rows = [block.base.wrapping_sub(1), block.base + self.height(item)];
                    let rows = rows.into_iter().filter(|row| (reserved..CONSTANTS).contains(row));
                    margins.extend(rows.map(|row| load(row, LoadSource::Bits(0))));
                }
            }
        }
        loads.append(&mut margins);
        loads.sort_by_key(|load| (load.slot, load.component));
        loads.dedup_by_key(|load| (load.slot, load.component));
        loads
    }
}
