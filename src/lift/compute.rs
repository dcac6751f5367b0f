//! Evaluates the instructions that do not change the flow of control.

use smallvec::SmallVec;
use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spv};

use super::expr::Expr;
use super::matrix::{self, Matrix};
use super::types::{Kind, TypeId};
use super::{Data, Item, Lifter, glsl, integer, refusal};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::interface::{Scalar, Stage};
use crate::ir::{Op, Value};
use crate::read::{Id, Instruction, InstructionSet, invalid, signature};

/// The lane of `OpVectorShuffle` that has no source.
const UNDEFINED_LANE: u32 = u32::MAX;

fn mismatch(op: impl std::fmt::Debug) -> Box<Diagnostic> {
    invalid(format!("the operands of {op:?} have the wrong types"))
}

impl<'a> Lifter<'a> {
    pub(super) fn execute(&mut self, op: Spv, instruction: Instruction<'_>) -> Outcome<()> {
        let word = |index| instruction.word(index);
        match op {
            Spv::Nop | Spv::Phi | Spv::SelectionMerge | Spv::LoopMerge => {}
            Spv::LifetimeStart | Spv::LifetimeStop | Spv::AssumeTrueKHR => {}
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
            Spv::DemoteToHelperInvocation => self.discard()?,
            _ if signature(instruction.opcode()).result_word == 2 => self.evaluate(op, instruction)?,
            Spv::ImageWrite => self.refuse_effect(self.math.refusal(&refusal::STORAGE_IMAGE), &[]),
            _ => self.refuse_effect(self.math.refusal(refusal::of_instruction(op)), &[]),
        }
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
        self.math.graph.borrow_mut().precise =
            self.module.decoration(id, Decoration::NoContraction).is_some();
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
                // Nothing says that an unknown instruction is free of side effects.
                let refusal = self.math.refusal(refusal::of_instruction(op));
                self.refuse_effect(refusal, &[]);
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
            Spv::Bitcast => self.bitcast(ty, operand(0))?,
            Spv::Transpose | Spv::OuterProduct | Spv::MatrixTimesScalar => self.product(op, ty, operand)?,
            Spv::MatrixTimesVector | Spv::VectorTimesMatrix | Spv::MatrixTimesMatrix => {
                self.product(op, ty, operand)?
            }
            _ => {
                let result = match self.operands(instruction, first)?[..] {
                    [x] => unary(op, x),
                    [a, b] => binary(op, a, b),
                    ref more => further(op, more),
                };
                self.new_data(ty, result.ok_or_else(|| mismatch(op))?.values())?
            }
        }))
    }

    pub(super) fn expr(&mut self, id: Id) -> Outcome<Expr<'a>> {
        let data = self.data(id)?;
        Expr::new(self.math, &self.scalars[data.range()])
            .ok_or_else(|| invalid(format!("%{id} is used as a scalar or vector, but is neither")))
    }

    fn operands(&mut self, instruction: Instruction<'_>, first: usize) -> Outcome<SmallVec<[Expr<'a>; 4]>> {
        let mut operands = SmallVec::new();
        for id in instruction.words_from(first).take(4) {
            operands.push(self.expr(id)?);
        }
        Ok(operands)
    }

    fn matrix(&mut self, id: Id) -> Outcome<Matrix<'a>> {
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

    fn part_of(&mut self, mut data: Data, path: impl ExactSizeIterator<Item = u32>) -> Outcome<Data> {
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

    fn insert(&mut self, ty: TypeId, instruction: Instruction<'_>, first: usize) -> Outcome<Data> {
        let (object, whole) = (self.data(instruction.word(first))?, self.data(instruction.word(first + 1))?);
        let start = self.scalars.len();
        self.scalars.extend_from_within(whole.range());
        let copy = self.finish_data(ty, start)?;
        let part = self.part_of(copy, instruction.words_from(first + 2))?;
        let object = self.retyped(object, part.ty)?;
        self.scalars.copy_within(object.range(), part.start as usize);
        Ok(copy)
    }

    fn shuffle(&mut self, ty: TypeId, instruction: Instruction<'_>, first: usize) -> Outcome<Data> {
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

    fn select(&mut self, ty: TypeId, [condition, then, otherwise]: [Id; 3]) -> Outcome<Data> {
        let (condition, then, otherwise) = (self.expr(condition)?, self.data(then)?, self.data(otherwise)?);
        let start = self.scalars.len();
        for (lane, (a, b)) in then.range().zip(otherwise.range()).enumerate() {
            let args = [condition.get(lane % condition.len()), self.scalars[a], self.scalars[b]];
            self.scalars.push(self.math.emit(Op::Select, &args));
        }
        self.finish_data(ty, start)
    }

    fn bitcast(&mut self, ty: TypeId, id: Id) -> Outcome<Data> {
        let (data, math) = (self.data(id)?, self.math);
        let (from, to) = (self.types[data.ty], self.types[ty]);
        if (from.width, to.width) != (32, 32) || from.scalar.is_none() || to.scalar.is_none() {
            return self.opaque_data(ty, math.refusal(&refusal::BIT_PATTERN), &[]);
        }
        let result = self.expr(id)?.each(|x| {
            let cast = match (from.scalar == Some(Scalar::F32), to.scalar == Some(Scalar::F32)) {
                (true, false) => x.as_const().map(|number| math.integer(number.to_bits().cast_signed())),
                (false, true) => {
                    math.as_integer(x.value()).map(|bits| math.constant(f32::from_bits(bits as u32)))
                }
                _ => Some(x.value()),
            };
            math.expr(cast.unwrap_or_else(|| math.refuse(&refusal::BIT_PATTERN, x.values())))
        });
        self.new_data(ty, result.values())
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

    /// An `OpExtInst` that has a meaning.
    fn extended(&mut self, ty: TypeId, instruction: Instruction<'_>) -> Outcome<Data> {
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
                let result = glsl::evaluate(function, &self.operands(instruction, 5)?);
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

/// Whether [`unary`], [`binary`] or [`further`] knows the operation, or it is a bit cast or works on matrices.
fn is_arithmetic(op: Spv) -> bool {
    let between = |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(op as u32));
    between(Spv::ConvertFToU, Spv::QuantizeToF16)
        || between(Spv::Bitcast, Spv::Dot)
        || between(Spv::Any, Spv::IsInf)
        || between(Spv::LogicalEqual, Spv::FwidthCoarse)
        || matches!(op, Spv::VectorExtractDynamic | Spv::VectorInsertDynamic | Spv::Transpose)
}

fn derivative(op: Op, x: Expr<'_>) -> Expr<'_> {
    if x.math.stage == Stage::Fragment {
        return x.apply(op);
    }
    x.each(|x| x.math.expr(x.math.refuse(&refusal::DERIVATIVE, x.values())))
}

fn unary(op: Spv, x: Expr<'_>) -> Option<Expr<'_>> {
    Some(match op {
        Spv::FNegate => -x,
        Spv::SNegate => integer::negate(x),
        Spv::Not => integer::complement(x),
        Spv::LogicalNot => !x,
        Spv::Any => x.reduce(Op::Or),
        Spv::All => x.reduce(Op::And),
        // GLSL ES lets hardware without these numbers answer no.
        Spv::IsNan | Spv::IsInf => x.each(|x| x.math.number(0.0)),
        Spv::ConvertFToS => x.trunc(),
        Spv::ConvertFToU => integer::float_to_unsigned(x),
        Spv::ConvertSToF => integer::signed_to_float(x),
        Spv::ConvertUToF => integer::unsigned_to_float(x),
        Spv::FConvert | Spv::SConvert | Spv::UConvert | Spv::QuantizeToF16 => x,
        Spv::BitCount => integer::bit_count(x),
        Spv::BitReverse => integer::bit_reverse(x),
        Spv::DPdx | Spv::DPdxFine | Spv::DPdxCoarse => derivative(Op::Ddx, x),
        Spv::DPdy | Spv::DPdyFine | Spv::DPdyCoarse => derivative(Op::Ddy, x),
        Spv::Fwidth | Spv::FwidthFine | Spv::FwidthCoarse => {
            derivative(Op::Ddx, x).abs() + derivative(Op::Ddy, x).abs()
        }
        _ => return None,
    })
}

fn binary<'a>(op: Spv, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
    Some(match op {
        Spv::FAdd => a + b,
        Spv::FSub => a - b,
        Spv::FMul | Spv::VectorTimesScalar => a * b,
        Spv::FDiv => a / b,
        Spv::FMod => glsl::modulo(a, b),
        Spv::FRem => glsl::remainder(a, b),
        Spv::Dot => a.dot(b),
        Spv::IAdd | Spv::ISub | Spv::IMul | Spv::SDiv | Spv::UDiv | Spv::SRem | Spv::SMod | Spv::UMod => {
            integer::binary(op, a, b)
        }
        Spv::ShiftLeftLogical | Spv::ShiftRightLogical | Spv::ShiftRightArithmetic => {
            integer::binary(op, a, b)
        }
        Spv::BitwiseAnd | Spv::BitwiseOr | Spv::BitwiseXor => integer::binary(op, a, b),
        Spv::LogicalAnd => a & b,
        Spv::LogicalOr => a | b,
        Spv::FOrdEqual | Spv::FUnordEqual | Spv::LogicalEqual => a.equals(b),
        Spv::FOrdNotEqual | Spv::FUnordNotEqual | Spv::LogicalNotEqual => a.binary(Op::Ne, b),
        Spv::FOrdLessThan | Spv::FUnordLessThan => a.compare(Op::Lt, b),
        Spv::FOrdGreaterThan | Spv::FUnordGreaterThan => b.compare(Op::Lt, a),
        Spv::FOrdLessThanEqual | Spv::FUnordLessThanEqual => a.compare(Op::Le, b),
        Spv::FOrdGreaterThanEqual | Spv::FUnordGreaterThanEqual => b.compare(Op::Le, a),
        Spv::IEqual => integer::compare(Op::Eq, a, b),
        Spv::INotEqual => integer::compare(Op::Ne, a, b),
        Spv::SLessThan => integer::compare(Op::Lt, a, b),
        Spv::SGreaterThan => integer::compare(Op::Lt, b, a),
        Spv::SLessThanEqual => integer::compare(Op::Le, a, b),
        Spv::SGreaterThanEqual => integer::compare(Op::Le, b, a),
        Spv::ULessThan | Spv::ULessThanEqual => integer::unsigned_less(a, b, op == Spv::ULessThanEqual),
        Spv::UGreaterThan | Spv::UGreaterThanEqual => {
            integer::unsigned_less(b, a, op == Spv::UGreaterThanEqual)
        }
        Spv::VectorExtractDynamic => {
            let args: SmallVec<[Value; 5]> = b.values()[..1].iter().chain(a.values()).copied().collect();
            a.math.expr(a.math.emit(Op::Pick, &args))
        }
        _ => return None,
    })
}

/// The operations with three or four operands.
fn further<'a>(op: Spv, operands: &[Expr<'a>]) -> Option<Expr<'a>> {
    Some(match (op, operands) {
        (Spv::VectorInsertDynamic, &[vector, value, index]) => {
            let lanes = Expr::from_fn(vector.math, vector.len(), |lane| vector.math.constant(lane as f32));
            index.equals(lanes).select(value, vector)
        }
        (Spv::BitFieldSExtract | Spv::BitFieldUExtract, &[base, offset, count]) => {
            integer::extract_field(base, offset, count, op == Spv::BitFieldSExtract)
        }
        (Spv::BitFieldInsert, &[base, insert, offset, count]) => {
            integer::insert_field(base, insert, offset, count)
        }
        _ => return None,
    })
}
