//! Loads the condition registers.
//!
//! A flag has the lane of the value that it records. Where a register has been idle since that value was
//! computed, the instruction that computed it records it for nothing; otherwise a move does.

use smallvec::SmallVec;

use super::{Encoder, Step};
use crate::backend::vertex::code::{GUARD, Pack};
use crate::backend::vertex::operand::{Id, LANES, Opcode, Test};
use crate::isa::vertex::{
    CONDITION_REGISTERS, Dest, IDENTITY, Instruction, Operand, Predicate, Source, VectorOp,
};

#[derive(Clone, Copy, Debug, Default)]
struct Flag {
    /// The cell whose sign it holds.
    cell: Option<Id>,
    /// The first instruction that may overwrite it.
    idle_from: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Conditions([[Flag; LANES]; CONDITION_REGISTERS]);

impl Conditions {
    /// Nothing is known at an instruction that is jumped to.
    pub fn forget(&mut self, label: usize) {
        self.0 = [[Flag { cell: None, idle_from: label }; LANES]; CONDITION_REGISTERS];
    }

    /// Forgets the flags of a cell that has been written again.
    pub fn outdate(&mut self, cell: Id) {
        self.0
            .as_flattened_mut()
            .iter_mut()
            .for_each(|flag| flag.cell = flag.cell.filter(|&held| held != cell));
    }
}

impl Encoder<'_> {
    /// Makes `instruction`, which comes next, obey the guard of `pack`.
    pub(super) fn guard(&mut self, pack: &Pack, instruction: &mut Instruction) {
        let tested = pack.column(GUARD).filter_map(|operand| operand.id());
        let cells: SmallVec<[Id; LANES]> = tested.map(|id| self.code.groups.cell(id)).collect();
        let last_use = |register: usize| self.conditions.0[register].iter().map(|flag| flag.idle_from).max();
        let options = (0..CONDITION_REGISTERS)
            .filter_map(|register| Some((register, self.recorders(register, &cells)?)));
        // Of two registers that will do, the one used last leaves the other free for a value from further back.
        let register = match options.max_by_key(|(register, steps)| (steps.is_empty(), last_use(*register))) {
            Some((register, steps)) => {
                steps.into_iter().for_each(|step| self.record(step, register));
                register
            }
            None => {
                let register = usize::from(last_use(1) < last_use(0));
                self.copy_to_flags(&cells, pack);
                self.record(self.steps.len() - 1, register);
                register
            }
        };
        let mut swizzle = [self.lane(cells[0]); LANES];
        for (&cell, lane) in cells.iter().zip(self.lanes_of(pack)) {
            swizzle[usize::from(lane)] = self.lane(cell);
            self.conditions.0[register][usize::from(self.lane(cell))] =
                Flag { cell: Some(cell), idle_from: self.steps.len() + 1 };
        }
        let (applied, holds) = (!matches!(pack.op, Opcode::Jump(_)), pack.test == Test::True);
        instruction.predicate = Predicate { applied, swizzle, less: holds, equal: !holds, greater: holds };
        instruction.condition_register = register as u8;
    }

    /// The instructions, in order, that must update `register` for it to hold `cells`, if they all can.
    fn recorders(&self, register: usize, cells: &[Id]) -> Option<SmallVec<[usize; LANES]>> {
        let flags = &self.conditions.0[register];
        let mut steps: SmallVec<[usize; LANES]> = SmallVec::new();
        for &cell in cells.iter().filter(|&&cell| flags[usize::from(self.lane(cell))].cell != Some(cell)) {
            let number = self.last_write(cell)?;
            let step = &self.steps[number];
            let is_free = flags
                .iter()
                .zip(step.results)
                .all(|(flag, result)| result.is_none() || flag.idle_from <= number);
            if !is_free || step.instruction.predicate.applied || step.instruction.update_condition {
                return None;
            }
            steps.push(number);
        }
        steps.sort_unstable();
        steps.dedup();
        Some(steps)
    }

    /// The instruction that last wrote the place of `cell`, if its vector unit wrote `cell` there.
    fn last_write(&self, cell: Id) -> Option<usize> {
        self.last_write_of(self.register(cell), self.lane(cell))
            .filter(|&number| self.steps[number].results[usize::from(self.lane(cell))] == Some(cell))
    }

    fn last_write_of(&self, temporary: Option<u8>, lane: u8) -> Option<usize> {
        let writes = |dest: Dest| dest.temporary == temporary && dest.mask >> lane & 1 == 1;
        self.steps.iter().rposition(|Step { instruction, .. }| {
            writes(instruction.scalar_dest)
                || instruction.vector != VectorOp::Arl && writes(instruction.vector_dest)
        })
    }

    /// Lets an instruction update a condition register. The lanes that the caller does not claim become unknown.
    fn record(&mut self, number: usize, register: usize) {
        let instruction = &mut self.steps[number].instruction;
        (instruction.update_condition, instruction.condition_register) = (true, register as u8);
        for (lane, result) in
            self.steps[number].results.into_iter().enumerate().filter(|(_, result)| result.is_some())
        {
            let cell = result.filter(|&cell| !self.code.groups.is_rewritten(cell));
            self.conditions.0[register][lane] = Flag { cell, idle_from: number + 1 };
        }
    }

    fn copy_to_flags(&mut self, cells: &[Id], pack: &Pack) {
        let mut results = [None; LANES];
        let mut vector_dest = Dest::default();
        for &cell in cells {
            results[usize::from(self.lane(cell))] = Some(cell);
            vector_dest.mask |= 1 << self.lane(cell);
        }
        let a = Operand::new(
            Source::Temporary(self.register(cells[0]).expect("exports are not tested")),
            IDENTITY,
        );
        let instruction = Instruction { vector: VectorOp::Mov, vector_dest, a, ..Instruction::IDLE };
        self.steps.push(Step { instruction, origins: [None, Some(pack.origin)], results });
    }
}
