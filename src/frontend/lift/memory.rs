//! Pointers, loads and stores.
//!
//! Writable variables are runs of cells that each path carries. A load at a run-time index is one `Pick` for
//! each scalar, on one index for all subscripts; a store there is a select in every cell that it may reach.
//! Subscripts that follow from a loop are kept apart, since unrolling may make constants of some.

use smallvec::{SmallVec, smallvec};

use super::loops::Tally;
use super::types::{Kind, TypeId};
use super::{Data, Item, Lifter, limits, refusal};
use crate::frontend::read::{Id, Instruction, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Stage;

/// What a pointer points into.
#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    /// The cells of the path, with the source variable's label if debug information gives one.
    Cells(Option<u32>),
    /// A read-only variable, as an index into the externals.
    External(u32),
    /// The variable with this id, which AR20 cannot hold.
    Refused(Id),
    /// An address that was computed.
    Address,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    pub root: Root,
    pub ty: TypeId,
    /// In scalars, with every run-time subscript at 0.
    pub offset: u32,
    /// The last run-time subscript, as an index into the lifter's subscripts.
    subscript: Option<u32>,
    /// The number of the variable that it points into, if that is watched.
    pub watched: Option<u32>,
}

impl Pointer {
    /// Whether it has no run-time subscript.
    pub fn is_fixed(&self) -> bool {
        self.subscript.is_none()
    }

    pub fn new(root: Root, ty: TypeId, offset: u32) -> Self {
        Pointer { root, ty, offset, subscript: None, watched: None }
    }
}

/// A run-time index into `count` elements that are `stride` scalars apart.
#[derive(Clone, Copy)]
pub(super) struct Subscript {
    index: Value,
    count: u32,
    stride: u32,
    outer: Option<u32>,
}

type Subscripts = SmallVec<[Subscript; 4]>;

impl Lifter<'_> {
    pub(super) fn pointer(&mut self, id: Id) -> Outcome<Pointer> {
        if let Item::Pointer(pointer) = self.item(id) {
            return Ok(pointer);
        }
        let ty = self.data(id)?.ty;
        match self.types[ty].kind {
            Kind::Pointer | Kind::Other => Ok(Pointer::new(Root::Address, ty, 0)),
            _ => Err(invalid(format!("%{id} is used as a pointer, but is none"))),
        }
    }

    /// The type that the pointer `id` is declared to point to.
    pub(super) fn pointee(&self, id: Id) -> Outcome<TypeId> {
        let pointer_type =
            self.module.definition(id).and_then(|pointer| self.module.definition(pointer.word(1)));
        self.type_of(pointer_type.map_or(0, |pointer_type| pointer_type.word(3)))
    }

    pub(super) fn declare_local(&mut self, instruction: Instruction<'_>) -> Outcome<()> {
        if !self.frame.is_straight() {
            return Err(invalid("a variable is declared outside the first block of its function"));
        }
        let pointer = self.allocate(instruction)?;
        self.frame.top = self.path.cells.len();
        self.set(instruction.word(2), Item::Pointer(pointer));
        Ok(())
    }

    /// Gives a writable variable its cells.
    pub(super) fn allocate(&mut self, variable: Instruction<'_>) -> Outcome<Pointer> {
        let (id, start) = (variable.word(2), self.path.cells.len());
        let ty = self.pointee(id)?;
        let Ok(size) = self.size_of(ty) else { return Ok(Pointer::new(Root::Refused(id), ty, 0)) };
        if start + size > limits::CELLS {
            return Err(limits::exceeded(limits::CELLS, "scalars in variables"));
        }
        self.budget.copy(size)?;
        if variable.len() > 4 {
            let initial = self.data(variable.word(4))?;
            let initial = self.retyped(initial, ty)?;
            self.path.cells.extend(self.scalars[initial.range()].iter().copied());
        } else {
            let undefined = self.undefined();
            self.path.cells.extend(std::iter::repeat_n(undefined, size));
        }
        Ok(Pointer::new(Root::Cells(None), ty, start as u32))
    }

    pub(super) fn access_chain(&mut self, instruction: Instruction<'_>) -> Outcome<()> {
        let mut pointer = self.pointer(instruction.word(3))?;
        if matches!(pointer.root, Root::Cells(_) | Root::External(_)) {
            self.budget.copy(instruction.len())?;
            for id in instruction.words_from(4) {
                pointer = self.subscripted(pointer, id)?;
            }
        }
        self.set(instruction.word(2), Item::Pointer(pointer));
        Ok(())
    }

    fn subscripted(&mut self, pointer: Pointer, id: Id) -> Outcome<Pointer> {
        let index = match (self.integer(id)?, self.types.elements(pointer.ty)) {
            // Out of range is undefined, and the last element stands in.
            (Some(index), Some((_, count))) => index.min(count - 1),
            (Some(index), None) => index,
            (None, Some((ty, count))) => {
                self.budget.step(1)?;
                let (index, stride) = (self.scalar(id)?, self.types[ty].size);
                self.subscripts.push(Subscript { index, count, stride, outer: pointer.subscript });
                return Ok(Pointer { ty, subscript: Some(self.subscripts.len() as u32 - 1), ..pointer });
            }
            (None, None) => return Err(invalid("a struct is indexed by a value that is no constant")),
        };
        let (ty, offset) = self.types.part(pointer.ty, index)?;
        Ok(Pointer { ty, offset: pointer.offset.saturating_add(offset), ..pointer })
    }

    /// The run-time subscripts of a pointer, outermost first.
    fn subscripts_of(&self, pointer: Pointer) -> Subscripts {
        let links = std::iter::successors(pointer.subscript, |&link| self.subscripts[link as usize].outer);
        let mut subscripts: Subscripts = links.map(|link| self.subscripts[link as usize]).collect();
        subscripts.reverse();
        subscripts
    }

    /// The scalars that a pointer may reach.
    pub(super) fn reach(&self, pointer: Pointer) -> std::ops::Range<usize> {
        let spans =
            self.subscripts_of(pointer).into_iter().map(|it| (it.count - 1) as usize * it.stride as usize);
        let start = pointer.offset as usize;
        start..start + spans.sum::<usize>() + self.types[pointer.ty].size as usize
    }

    /// The offset that each value of the subscripts stands for, the last subscript running fastest.
    fn places(&mut self, pointer: Pointer, subscripts: &[Subscript]) -> Outcome<Vec<u32>> {
        let mut offsets = vec![pointer.offset];
        for subscript in subscripts {
            let reach =
                (offsets.len() as u64 * u64::from(subscript.count)) * u64::from(self.types[pointer.ty].size);
            if reach > u64::from(limits::VALUE_SCALARS) {
                return Err(too_far());
            }
            self.budget.copy(reach as usize)?;
            let elements =
                |&outer: &u32| (0..subscript.count).map(move |element| outer + element * subscript.stride);
            offsets = offsets.iter().flat_map(elements).collect();
            // A fragment loop with no other bound ends with its array.
            if self.nest.depth > 0 && self.stage == Stage::Fragment && self.math.follows_loop(subscript.index)
            {
                let index = self.math.expr(subscript.index);
                self.add_to(Tally::Overran, (index.lt(0.0) | index.ge(subscript.count as f32)).value());
            }
        }
        Ok(offsets)
    }

    fn follow_loop(&self, subscripts: &[Subscript]) -> bool {
        subscripts.iter().any(|subscript| self.math.follows_loop(subscript.index))
    }

    /// One index for all subscripts.
    fn joint_index(&self, subscripts: &[Subscript]) -> Value {
        let (math, keeps_apart) = (self.math, self.follow_loop(subscripts));
        subscripts[1..].iter().fold(subscripts[0].index, |outer, inner| match keeps_apart {
            true => math.emit(Op::Index(inner.count), &[outer, inner.index]),
            false => (math.expr(outer) * inner.count as f32 + math.expr(inner.index)).value(),
        })
    }

    /// A loop may read the start of a uniform array that is too long to list. Shortens its subscript, and gives
    /// the condition that the access is to what is left.
    fn shorten(&self, subscripts: &mut [Subscript], size: u32) -> Option<Value> {
        let reach =
            subscripts.iter().fold(u64::from(size), |reach, it| reach.saturating_mul(it.count.into()));
        let of_loop = subscripts.iter_mut().filter(|it| self.math.follows_loop(it.index));
        let longest = of_loop.max_by_key(|it| it.count).filter(|_| reach > limits::VALUE_SCALARS.into())?;
        longest.count =
            (u64::from(limits::VALUE_SCALARS / 2) / (reach / u64::from(longest.count))).max(1) as u32;
        Some(self.math.expr(longest.index).lt(longest.count as f32).value())
    }

    /// Loads a value of type `ty`.
    pub(super) fn load(&mut self, pointer: Pointer, ty: TypeId) -> Outcome<Data> {
        if let Some(refusal) = self.refusal_of(pointer.root, false) {
            return self.opaque_data(ty, refusal, &[]);
        }
        let (start, size) = (self.scalars.len(), self.size_of(pointer.ty)? as u32);
        if pointer.subscript.is_none() || size == 0 {
            for offset in 0..size {
                let value = self.read(pointer.root, pointer.offset + offset)?;
                if matches!(pointer.root, Root::Cells(_))
                    && self.guards.unset.is_partial(self.math, pointer.offset + offset, value)
                {
                    let (guard, scalar) = (self.path.guard, self.scalars.len());
                    let under = (self.guards.predicate(self.math, guard), self.guards.depth(guard));
                    self.guards.unset.read(pointer.offset + offset, scalar, under, self.math.origin.get());
                }
                self.scalars.push(value);
            }
            return self.finish_data(ty, start);
        }
        let mut subscripts = self.subscripts_of(pointer);
        let is_listed = self.shorten(&mut subscripts, size);
        let (offsets, index) = (self.places(pointer, &subscripts)?, self.joint_index(&subscripts));
        let mut choices = Vec::with_capacity(offsets.len() * size as usize);
        for place in offsets.iter().flat_map(|&offset| offset..offset + size) {
            choices.push(self.read(pointer.root, place)?);
        }
        for scalar in 0..size as usize {
            let mut args: SmallVec<[Value; 16]> = smallvec![index];
            args.extend(choices[scalar..].iter().step_by(size as usize).copied());
            let (math, picked) = (self.math, self.math.emit(Op::Pick, &args));
            let or_refused =
                |is_listed| math.emit(Op::Select, &[is_listed, picked, math.refuse(*too_far(), &[])]);
            self.scalars.push(is_listed.map_or(picked, or_refused));
        }
        self.finish_data(ty, start)
    }

    fn read(&mut self, root: Root, offset: u32) -> Outcome<Value> {
        match root {
            Root::External(external) => self.read_external(external as usize, offset),
            _ => self.path.cells.get(offset as usize).ok_or_else(dangling),
        }
    }

    pub(super) fn store(&mut self, pointer: Pointer, data: Data) -> Outcome<()> {
        if let Some(refusal) = self.refusal_of(pointer.root, true) {
            let values: SmallVec<[Value; 4]> = self.scalars[data.range()].iter().take(4).copied().collect();
            self.refuse_effect(refusal, &values);
            return Ok(());
        }
        let Root::Cells(label) = pointer.root else { return Err(invalid("a read-only variable is written")) };
        let data = self.retyped(data, pointer.ty)?;
        self.budget.copy(data.len as usize)?;
        if let Some(label) = label {
            self.debug.label(self.math, &self.scalars[data.range()], label);
        }
        if pointer.subscript.is_none() || data.len == 0 {
            return self.write(pointer.offset, data, None);
        }
        let subscripts = self.subscripts_of(pointer);
        let offsets = self.places(pointer, &subscripts)?;
        let joint = (!self.follow_loop(&subscripts)).then(|| self.math.expr(self.joint_index(&subscripts)));
        for (number, offset) in (0..).zip(offsets) {
            let is_here = match joint {
                Some(index) => index.compare(Op::Eq, number as f32).value(),
                None => self.each_names(&subscripts, number),
            };
            self.write(offset, data, Some(is_here))?;
        }
        self.math.check_size()
    }

    /// Whether the subscripts name the place with this number, as a test of each.
    fn each_names(&self, subscripts: &[Subscript], mut number: u32) -> Value {
        let mut all = self.math.number(1.0);
        for subscript in subscripts.iter().rev() {
            all = all & self.math.expr(subscript.index).equals((number % subscript.count) as f32);
            number /= subscript.count;
        }
        all.value()
    }

    fn write(&mut self, offset: u32, data: Data, condition: Option<Value>) -> Outcome<()> {
        let (range, cells) = (offset as usize..(offset + data.len) as usize, &mut self.path.cells);
        if range.end > cells.len() {
            return Err(dangling());
        }
        for (cell, scalar) in range.clone().zip(data.range()) {
            let value = self.scalars[scalar];
            self.guards.unset.write(cell, value, scalar, cell >= self.variables.written_at.len());
            let chosen = |condition| self.math.emit(Op::Select, &[condition, value, cells[cell]]);
            cells.set(cell, condition.map_or(value, chosen));
        }
        if let Some(origins) = self.variables.written_at.get_mut(range) {
            origins.fill(self.math.origin.get());
        }
        Ok(())
    }

    fn refusal_of(&self, root: Root, writes: bool) -> Option<u32> {
        match root {
            Root::Cells(_) | Root::External(_) => None,
            Root::Refused(variable) => Some(self.math.refusal(self.variable_refusal(variable, writes))),
            Root::Address => Some(self.math.refusal(&refusal::POINTER_VALUE)),
        }
    }
}

fn too_far() -> Box<crate::model::diagnostic::Diagnostic> {
    limits::exceeded(limits::VALUE_SCALARS as usize, "scalars behind a run-time index")
}

fn dangling() -> Box<crate::model::diagnostic::Diagnostic> {
    invalid("a pointer is used after its function has returned")
}
