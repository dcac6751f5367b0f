//! The scalars of all writable variables, as one path has them.
//!
//! Paths share the pieces that neither has written, so a branch or a loop costs what it changes, not what exists.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::ir::Value;

const PIECE: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Cells {
    pieces: SmallVec<[Rc<[Value; PIECE]>; 2]>,
    len: usize,
}

impl std::ops::Index<usize> for Cells {
    type Output = Value;

    fn index(&self, cell: usize) -> &Value {
        &self.pieces[cell / PIECE][cell % PIECE]
    }
}

impl Cells {
    pub fn len(&self) -> usize {
        self.len
    }

    /// What a copy costs, or a comparison that finds nothing.
    pub fn weight(&self) -> usize {
        self.pieces.len()
    }

    pub fn get(&self, cell: usize) -> Option<Value> {
        (cell < self.len).then(|| self[cell])
    }

    pub fn set(&mut self, cell: usize, value: Value) {
        Rc::make_mut(&mut self.pieces[cell / PIECE])[cell % PIECE] = value;
    }

    pub fn extend(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            if self.len == self.pieces.len() * PIECE {
                self.pieces.push(Rc::new([value; PIECE]));
            }
            self.set(self.len, value);
            self.len += 1;
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.pieces.truncate(self.len.div_ceil(PIECE));
    }

    /// The cells, in order, that `other` lacks or has another value in.
    pub fn differences(&self, other: &Cells) -> SmallVec<[usize; 16]> {
        let (common, mut cells) = (self.len.min(other.len), SmallVec::new());
        for (number, (own, theirs)) in self.pieces.iter().zip(&other.pieces).enumerate() {
            if !Rc::ptr_eq(own, theirs) {
                let pairs = (number * PIECE..common).zip(own.iter().zip(theirs.iter()));
                cells.extend(pairs.filter(|(_, (own, theirs))| own != theirs).map(|(cell, _)| cell));
            }
        }
        cells.extend(common..self.len);
        cells
    }
}
