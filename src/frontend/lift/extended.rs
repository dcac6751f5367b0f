//! Fetches the operands of `OpExtInst`, which may be matrices or pointers. [`glsl`] has the functions themselves.

use spirv::GlslStd450Op as Glsl;

use super::compute::mismatch;
use super::deferred::Function;
use super::expr::Expr;
use super::operator::derivative;
use super::types::TypeId;
use super::{Data, Lifter, glsl, matrix, refusal};
use crate::frontend::read::{Id, Instruction, InstructionSet};
use crate::ir::Op;
use crate::model::diagnostic::Outcome;

impl Lifter<'_> {
    /// An `OpExtInst` that has a meaning.
    pub(super) fn extended(&mut self, ty: TypeId, instruction: Instruction<'_>) -> Outcome<Data> {
        let is_glsl = self.module.set_of(instruction) == InstructionSet::Glsl;
        let Some(function) = Glsl::from_u32(instruction.word(4)).filter(|_| is_glsl) else {
            let set =
                self.module.definition(instruction.word(3)).map(|set| set.string(2)).unwrap_or_default();
            let cause = format!("AR20 has no equivalent of instruction {} of `{set}`", instruction.word(4));
            let refusal = self.math.refusal(refusal::unsupported(cause, "keep to the functions of GLSL ES"));
            return self.opaque_data(ty, refusal, &[]);
        };
        let (first, second) = (instruction.word(5), instruction.word(6));
        match function {
            _ if (Glsl::PackSnorm4x8 as u32..=Glsl::UnpackDouble2x32 as u32).contains(&(function as u32)) => {
                self.opaque_data(ty, self.math.refusal(&refusal::BIT_PATTERN), &[])
            }
            Glsl::Determinant => {
                let result = matrix::determinant(&self.matrix(first)?).ok_or_else(|| mismatch(function))?;
                self.new_data(ty, result.values())
            }
            Glsl::MatrixInverse => {
                let columns = matrix::inverse(&self.matrix(first)?).ok_or_else(|| mismatch(function))?;
                self.joined(ty, &columns)
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => {
                self.split(function, ty, first, second)
            }
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                // A pixel has one sample, at its centre.
                let pointer = self.pointer(first)?;
                let centre = self.load(pointer, ty)?;
                let x =
                    Expr::new(self.math, &self.scalars[centre.range()]).ok_or_else(|| mismatch(function))?;
                if function != Glsl::InterpolateAtOffset {
                    return Ok(centre);
                }
                let offset = self.expr(second)?;
                let moved =
                    x + derivative(Op::Ddx, x) * offset.lane(0) + derivative(Op::Ddy, x) * offset.lane(1);
                self.new_data(ty, moved.values())
            }
            _ => {
                let result =
                    Function::Glsl(function).apply(&self.operands(instruction, 5)?, self.types[ty].size);
                self.new_data(ty, result.ok_or_else(|| mismatch(function))?.values())
            }
        }
    }

    /// `modf` and `frexp`, whose second result is stored or is the second member of a struct.
    fn split(&mut self, function: Glsl, ty: TypeId, operand: Id, target: Id) -> Outcome<Data> {
        let x = self.expr(operand)?;
        let is_modf = matches!(function, Glsl::Modf | Glsl::ModfStruct);
        let (first, second) = if is_modf { glsl::split_whole(x) } else { glsl::split_exponent(x) };
        if matches!(function, Glsl::ModfStruct | Glsl::FrexpStruct) {
            return self.joined(ty, &[first, second]);
        }
        let (pointer, stored) = (self.pointer(target)?, self.new_data(ty, second.values())?);
        self.store(pointer, stored)?;
        self.new_data(ty, first.values())
    }
}
