//! Evaluates the instructions that do not change the flow of control.

use smallvec::SmallVec;
use spirv::Op as Spv;

use super::deferred::Function;
use super::expr::Expr;
use super::matrix::{self, Matrix};
use super::memory::{Pointer, Root};
use super::operator::is_arithmetic;
use super::types::{Kind, TypeId};
use super::{Data, Item, Lifter, known, precise, refusal};
use crate::frontend::read::{Id, Instruction, invalid, signature};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::Scalar;

pub(super) fn mismatch(op: impl std::fmt::Debug) -> Box<Diagnostic> {
    invalid(format!("the operands of {op:?} have the wrong types"))
}

impl<'a> Lifter<'a> {
    pub(super) fn execute(&mut self, op: Spv, instruction: Instruction<'_>) -> Outcome<()> {
        let word = |index| instruction.word(index);
        self.check_flags(op, instruction);
        match op {
            Spv::Nop | Spv::Phi | Spv::SelectionMerge | Spv::LoopMerge => {}
            Spv::LifetimeStart | Spv::LifetimeStop | Spv::AssumeTrueKHR => {}
            // These order accesses to shared memory, each of which is refused by itself.
            Spv::MemoryBarrier | Spv::BeginInvocationInterlockEXT | Spv::EndInvocationInterlockEXT => {}
            Spv::ControlBarrier if self.is_compiled() => {}
            Spv::Variable => self.declare_local(instruction)?,
            Spv::AccessChain | Spv::InBoundsAccessChain => self.access_chain(instruction)?,
            Spv::Load => {
                let (ty, pointer) = (self.type_of(word(1))?, self.pointer(word(3))?);
                let data = self.load(pointer, ty)?;
                self.set(word(2), Item::Data(data));
            }
            Spv::Store => {
                let (pointer, data) = (self.pointer(word(1))?, self.data(word(2))?);
                self.store(pointer, data)?;
            }
            Spv::CopyMemory => {
                let (target, source) = (self.pointer(word(1))?, self.pointer(word(2))?);
                let ty = self.pointee(word(2))?;
                let data = self.load(source, ty)?;
                self.store(target, data)?;
            }
            Spv::CopyObject | Spv::ExpectKHR => {
                let item = self.operand(word(3))?;
                self.set(word(2), item);
            }
            Spv::DemoteToHelperInvocation => {
                self.nest.has_demoted = true;
                self.discard();
            }
            _ if signature(instruction.opcode()).result_word == 2 => self.evaluate(op, instruction)?,
            Spv::ImageWrite => self.refuse_effect(self.math.refusal(&refusal::STORAGE_IMAGE), &[]),
            _ => self.refuse_effect(self.math.refusal(refusal::of_instruction(op)), &[]),
        }
        if signature(instruction.opcode()).result_word == 2 {
            self.check_decorations(word(2))?;
        }
        Ok(())
    }

    /// Makes a result that has a decoration that cannot be honoured a value that cannot be compiled.
    pub(super) fn check_decorations(&mut self, id: Id) -> Outcome<()> {
        match self.module.annotation_count(id) {
            0 => return Ok(()),
            count => self.budget.pass_over(count)?,
        }
        let Some(decoration) = self.refused_decoration(id, None) else { return Ok(()) };
        let item = match self.item(id) {
            Item::Data(data) => Item::Data(self.opaque_data(
                data.ty,
                self.math.refusal(refusal::of_decoration(decoration)),
                &[],
            )?),
            Item::Pointer(pointer) => Item::Pointer(Pointer::new(Root::Refused(id), pointer.ty, 0)),
            other => other,
        };
        self.set(id, item);
        Ok(())
    }

    /// A pointer or a value.
    pub(super) fn operand(&mut self, id: Id) -> Outcome<Item> {
        match self.item(id) {
            pointer @ Item::Pointer(_) => Ok(pointer),
            _ => self.data(id).map(Item::Data),
        }
    }

    /// An instruction with a result.
    fn evaluate(&mut self, op: Spv, instruction: Instruction<'_>) -> Outcome<()> {
        let (ty, id) = (self.type_of(instruction.word(1))?, instruction.word(2));
        self.budget.pass_over(self.module.annotation_count(id))?;
        self.math.graph.borrow_mut().precise = precise::is_precise(self.module, id, self.is_precise);
        let data = match op {
            Spv::ExtInst | Spv::ExtInstWithForwardRefsKHR => Some(self.extended(ty, instruction)?),
            _ => match self.compute(op, ty, instruction, 3)? {
                None => self.image_instruction(op, ty, instruction)?,
                computed => computed,
            },
        };
        self.math.graph.borrow_mut().precise = false;
        let data = match data {
            Some(data) => data,
            None => {
                let refusal = self.math.refusal(refusal::of_instruction(op));
                // The grammar is searched from its start.
                self.budget.pass_over(op as usize)?;
                let takes_pointer =
                    instruction.leading_ids().any(|id| matches!(self.item(id), Item::Pointer(_)));
                if !self.is_compiled() || known::has_side_effect(op, takes_pointer) {
                    self.refuse_effect(refusal, &[]);
                }
                self.opaque_data(ty, refusal, &[])?
            }
        };
        self.set(id, Item::Data(data));
        Ok(())
    }

    /// The result of a pure operation whose operands start at word `first`; `None` for other operations.
    pub(super) fn compute(
        &mut self,
        op: Spv,
        ty: TypeId,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Outcome<Option<Data>> {
        let operand = |index: usize| instruction.word(first + index);
        Ok(Some(match op {
            Spv::Undef => self.filled(ty, self.undefined())?,
            Spv::CompositeConstruct => self.construct(ty, instruction, first)?,
            Spv::CompositeConstructReplicateEXT => self.replicate(ty, operand(0))?,
            Spv::CompositeExtract => {
                let whole = self.data(operand(0))?;
                let part = self.part_of(whole, instruction.words_from(first + 1))?;
                self.retyped(part, ty)?
            }
            Spv::CompositeInsert => self.insert(ty, instruction, first)?,
            Spv::CopyLogical => self.data(operand(0)).and_then(|data| self.retyped(data, ty))?,
            Spv::VectorShuffle => self.shuffle(ty, instruction, first)?,
            Spv::Select => self.select(ty, [operand(0), operand(1), operand(2)])?,
            Spv::ArrayLength => {
                let pointer = self.pointer(operand(0))?;
                self.load(pointer, ty)?
            }
            _ if !is_arithmetic(op) => return Ok(None),
            _ if self.types[ty].is_exotic() => {
                self.opaque_data(ty, self.math.refusal(&refusal::WIDE_TYPE), &[])?
            }
            Spv::QuantizeToF16 => self.round_to_half(op, ty, instruction.word(2), operand(0))?,
            Spv::FConvert if self.types[ty].width == 16 => {
                self.round_to_half(op, ty, instruction.word(2), operand(0))?
            }
            Spv::Bitcast => self.bitcast(ty, operand(0))?,
            Spv::Transpose | Spv::OuterProduct | Spv::MatrixTimesScalar => self.product(op, ty, operand)?,
            Spv::MatrixTimesVector | Spv::VectorTimesMatrix | Spv::MatrixTimesMatrix => {
                self.product(op, ty, operand)?
            }
            _ => {
                let result =
                    Function::Core(op).apply(&self.operands(instruction, first)?, self.types[ty].size);
                self.new_data(ty, result.ok_or_else(|| mismatch(op))?.values())?
            }
        }))
    }

    pub(super) fn expr(&mut self, id: Id) -> Outcome<Expr<'a>> {
        let data = self.data(id)?;
        Expr::new(self.math, &self.scalars[data.range()])
            .ok_or_else(|| invalid(format!("%{id} is used as a scalar or vector, but is neither")))
    }

    pub(super) fn operands(
        &mut self,
        instruction: Instruction<'_>,
        first: usize,
    ) -> Outcome<SmallVec<[Expr<'a>; 4]>> {
        let mut operands = SmallVec::new();
        for id in instruction.words_from(first).take(4) {
            operands.push(self.expr(id)?);
        }
        Ok(operands)
    }

    pub(super) fn matrix(&mut self, id: Id) -> Outcome<Matrix<'a>> {
        let data = self.data(id)?;
        let Kind::Matrix(column, _) = self.types[data.ty].kind else {
            return Err(invalid(format!("%{id} is used as a matrix, but is none")));
        };
        let columns = self.scalars[data.range()].chunks(self.types[column].size as usize);
        Ok(columns.filter_map(|column| Expr::new(self.math, column)).collect())
    }

    pub(super) fn joined(&mut self, ty: TypeId, parts: &[Expr<'_>]) -> Outcome<Data> {
        let start = self.scalars.len();
        parts.iter().for_each(|part| self.scalars.extend_from_slice(part.values()));
        self.finish_data(ty, start)
    }

    pub(super) fn retyped(&self, data: Data, ty: TypeId) -> Outcome<Data> {
        if data.len == self.types[ty].size {
            Ok(Data { ty, ..data })
        } else {
            Err(mismatch("an instruction"))
        }
    }

    fn bitcast(&mut self, ty: TypeId, id: Id) -> Outcome<Data> {
        let (data, math) = (self.data(id)?, self.math);
        let (from, to) = (self.types[data.ty], self.types[ty]);
        if (from.width, to.width) != (32, 32) || from.scalar.is_none() || to.scalar.is_none() {
            return self.opaque_data(ty, math.refusal(&refusal::BIT_PATTERN), &[]);
        }
        let x = self.expr(id)?;
        let result = match (from.scalar == Some(Scalar::F32), to.scalar == Some(Scalar::F32)) {
            (true, false) => Function::ToBits.apply(&[x], to.size),
            (false, true) => Function::FromBits.apply(&[x], to.size),
            _ => Some(x),
        };
        self.new_data(ty, result.ok_or_else(|| mismatch(Spv::Bitcast))?.values())
    }

    fn product(&mut self, op: Spv, ty: TypeId, operand: impl Fn(usize) -> Id) -> Outcome<Data> {
        let (a, b) = (operand(0), operand(1));
        let columns: Matrix<'a> = match op {
            Spv::Transpose => matrix::transpose(&self.matrix(a)?),
            Spv::MatrixTimesVector => {
                std::iter::once(matrix::times_vector(&self.matrix(a)?, self.expr(b)?)).collect()
            }
            Spv::VectorTimesMatrix => {
                std::iter::once(matrix::vector_times(self.expr(a)?, &self.matrix(b)?)).collect()
            }
            Spv::MatrixTimesScalar => {
                let (columns, factor) = (self.matrix(a)?, self.expr(b)?);
                columns.iter().map(|&column| column * factor).collect()
            }
            Spv::OuterProduct => {
                let (column, row) = (self.expr(a)?, self.expr(b)?);
                (0..row.len()).map(|lane| column * row.lane(lane)).collect()
            }
            _ => {
                let (left, right) = (self.matrix(a)?, self.matrix(b)?);
                right.iter().map(|&column| matrix::times_vector(&left, column)).collect()
            }
        };
        self.joined(ty, &columns)
    }
}
