//! Builds composites, takes them apart, and chooses between them.

use smallvec::SmallVec;
use spirv::Op as Spv;

use super::compute::mismatch;
use super::types::TypeId;
use super::{Data, Lifter};
use crate::frontend::read::{Id, Instruction};
use crate::ir::{Op, Value};
use crate::model::diagnostic::Outcome;

/// The lane of `OpVectorShuffle` that has no source.
const UNDEFINED_LANE: u32 = u32::MAX;

impl Lifter<'_> {
    pub(super) fn part_of(
        &mut self,
        mut data: Data,
        path: impl ExactSizeIterator<Item = u32>,
    ) -> Outcome<Data> {
        self.budget.copy(path.len())?;
        for index in path {
            let (ty, offset) = self.types.part(data.ty, index)?;
            data = Data { ty, start: data.start + offset, len: self.types[ty].size };
        }
        Ok(data)
    }

    pub(super) fn construct(
        &mut self,
        ty: TypeId,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Outcome<Data> {
        let size = self.size_of(ty)?;
        self.budget.copy(instruction.len())?;
        let mut values: SmallVec<[Value; 16]> = SmallVec::new();
        for id in instruction.words_from(first) {
            let part = self.data(id)?;
            values.extend_from_slice(&self.scalars[part.range()]);
            if values.len() > size {
                break;
            }
        }
        self.new_data(ty, &values)
    }

    /// A composite whose every element is the value of `id`.
    pub(super) fn replicate(&mut self, ty: TypeId, id: Id) -> Outcome<Data> {
        let (part, size) = (self.data(id)?, self.size_of(ty)?);
        let start = self.scalars.len();
        for _ in 0..size.checked_div(part.len as usize).unwrap_or(0) {
            self.scalars.extend_from_within(part.range());
        }
        self.finish_data(ty, start)
    }

    pub(super) fn insert(&mut self, ty: TypeId, instruction: Instruction<'_>, first: usize) -> Outcome<Data> {
        let (object, whole) = (self.data(instruction.word(first))?, self.data(instruction.word(first + 1))?);
        let start = self.scalars.len();
        self.scalars.extend_from_within(whole.range());
        let copy = self.finish_data(ty, start)?;
        let part = self.part_of(copy, instruction.words_from(first + 2))?;
        let object = self.retyped(object, part.ty)?;
        self.scalars.copy_within(object.range(), part.start as usize);
        Ok(copy)
    }

    pub(super) fn shuffle(
        &mut self,
        ty: TypeId,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Outcome<Data> {
        let (a, b) = (self.expr(instruction.word(first))?, self.expr(instruction.word(first + 1))?);
        let start = self.scalars.len();
        for lane in instruction.words_from(first + 2) {
            self.scalars.push(match a.values().iter().chain(b.values()).nth(lane as usize) {
                Some(&value) => value,
                None if lane == UNDEFINED_LANE => self.undefined(),
                None => return Err(mismatch(Spv::VectorShuffle)),
            });
        }
        self.finish_data(ty, start)
    }

    pub(super) fn select(&mut self, ty: TypeId, [condition, then, otherwise]: [Id; 3]) -> Outcome<Data> {
        let (condition, then, otherwise) = (self.expr(condition)?, self.data(then)?, self.data(otherwise)?);
        let start = self.scalars.len();
        for (lane, (a, b)) in then.range().zip(otherwise.range()).enumerate() {
            let args = [condition.get(lane % condition.len()), self.scalars[a], self.scalars[b]];
            self.scalars.push(self.math.emit(Op::Select, &args));
        }
        self.finish_data(ty, start)
    }
}
