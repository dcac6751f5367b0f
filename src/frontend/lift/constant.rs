//! Constants and specialization constants.
//!
//! A plain constant enters the graph at its first use, so that those of debug information never do.

use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, Op};

use super::{Data, Item, Lifter, refusal};
use crate::frontend::read::{Id, Instruction, Module, invalid, is_specialized};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::{Scalar, SpecConstant};
use crate::model::options::{Options, SpecValue};

/// Whether the module has a specialization constant with this name, or this id in decimal.
pub(crate) fn has_constant(module: &Module<'_>, constant: &str) -> bool {
    let globals = module.globals.iter().map(|global| module.at(global.offset));
    globals
        .filter(|global| {
            matches!(global.op(), Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
        })
        .any(|global| is_called(module, global.word(2), constant))
}

fn is_called(module: &Module<'_>, id: Id, constant: &str) -> bool {
    let number = module.decoration(id, Decoration::SpecId);
    number.is_some() && (number == constant.parse().ok() || module.name(id) == constant)
}

fn has_parts(op: Op) -> bool {
    matches!(
        op,
        Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT
    )
}

/// The f32 that the bits of a 16-bit float stand for.
fn widen_half(bits: u32) -> f32 {
    const EXPONENT_SHIFT: f32 = (1u128 << (127 - 15)) as f32;
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * EXPONENT_SHIFT
}

/// The bits of a value that a user wrote, as a 32-bit scalar.
fn parse(text: &str, scalar: Scalar) -> Option<u32> {
    match (scalar, text) {
        (Scalar::Bool, "true" | "1") => Some(1),
        (Scalar::Bool, "false" | "0") => Some(0),
        (Scalar::Bool, _) => None,
        (Scalar::F32, _) => text.parse::<f32>().ok().filter(|number| number.is_finite()).map(f32::to_bits),
        _ if text.starts_with("0x") => u32::from_str_radix(&text[2..], 16).ok(),
        (Scalar::I32, _) => text.parse::<i32>().ok().map(i32::cast_unsigned),
        (Scalar::U32, _) => text.parse().ok(),
    }
}

impl Lifter<'_> {
    /// The bits of an integer that is known at compile time.
    pub(super) fn integer(&mut self, id: Id) -> Outcome<Option<u32>> {
        if let Some(bits) = self.module.literal(id) {
            return Ok(Some(bits));
        }
        let value = self.scalar(id)?;
        Ok(self.math.as_integer(value).map(i32::cast_unsigned))
    }

    /// Evaluates a constant that has not been used before, and its parts first.
    pub(super) fn constant(&mut self, id: Id) -> Outcome<Data> {
        let undefined = |id| invalid(format!("%{id} is used before it is defined"));
        let mut waiting: SmallVec<[Id; 8]> = smallvec![id];
        while let Some(&next) = waiting.last() {
            if !matches!(self.item(next), Item::Unset) {
                waiting.pop();
                continue;
            }
            let instruction = self.module.definition(next).ok_or_else(|| undefined(next))?;
            let depth = waiting.len();
            if has_parts(instruction.op()) {
                self.budget.step(instruction.len())?;
                waiting
                    .extend(instruction.words_from(3).filter(|&part| matches!(self.item(part), Item::Unset)));
                // Parts precede the whole, so there is no cycle.
                if waiting[depth..].iter().any(|&part| self.module.slot(part) >= self.module.slot(next)) {
                    return Err(undefined(next));
                }
                waiting[depth..].reverse();
            }
            if waiting.len() == depth {
                let data = self.simple_constant(instruction)?.ok_or_else(|| undefined(next))?;
                self.set(next, Item::Data(data));
                self.check_decorations(next)?;
            }
        }
        match self.item(id) {
            Item::Data(data) => Ok(data),
            _ => Err(undefined(id)),
        }
    }

    /// The value of a constant whose parts have theirs.
    fn simple_constant(&mut self, instruction: Instruction<'_>) -> Outcome<Option<Data>> {
        let ty = self.type_of(instruction.word(1));
        Ok(Some(match instruction.op() {
            Op::Constant => self.number(instruction, instruction.word(3))?,
            Op::ConstantTrue => self.filled(ty?, self.math.constant(1.0))?,
            Op::ConstantFalse | Op::ConstantNull => self.filled(ty?, self.math.constant(0.0))?,
            Op::Undef => self.filled(ty?, self.undefined())?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(ty?, instruction, 3)?,
            op if has_parts(op) => self.replicate(ty?, instruction.word(3))?,
            op if op.is_constant() && !is_specialized(op) || op == Op::UntypedVariableKHR => {
                self.opaque_data(ty?, self.math.refusal(refusal::of_instruction(op)), &[])?
            }
            _ => return Ok(None),
        }))
    }

    /// The scalar with these bits, of the instruction's type.
    fn number(&mut self, instruction: Instruction<'_>, bits: u32) -> Outcome<Data> {
        let ty = self.type_of(instruction.word(1))?;
        let value = match self.types[ty].scalar {
            _ if self.types[ty].is_exotic() => self.math.refuse(&refusal::WIDE_TYPE, &[]),
            Some(Scalar::F32) if self.types[ty].width == 16 => self.math.constant(widen_half(bits)),
            Some(Scalar::F32) => self.math.constant(f32::from_bits(bits)),
            Some(Scalar::Bool) => self.math.constant(f32::from(u8::from(bits != 0))),
            _ => self.math.integer(bits.cast_signed()),
        };
        self.new_data(ty, &[value])
    }

    /// Gives a specialization constant, or an operation on such, its value.
    pub(super) fn specialize(&mut self, instruction: Instruction<'_>, options: &Options) -> Outcome<()> {
        let (id, ty) = (instruction.word(2), self.type_of(instruction.word(1))?);
        self.budget.step(1)?;
        if instruction.is(Op::SpecConstantOp) {
            let op = Op::from_u32(instruction.word(3)).unwrap_or(Op::Nop);
            let data = match self.compute(op, ty, instruction, 4)? {
                Some(data) => data,
                None => self.opaque_data(ty, self.math.refusal(refusal::of_instruction(op)), &[])?,
            };
            self.set(id, Item::Data(data));
            return Ok(());
        }
        let given = options.specializations.iter().rev().find(|given| {
            given.stage.is_none_or(|stage| stage == self.stage) && is_called(self.module, id, &given.constant)
        });
        let scalar = self.types[ty].scalar.unwrap_or(Scalar::U32);
        let default = instruction.word(3) | u32::from(instruction.is(Op::SpecConstantTrue));
        let (value, is_f32) = match given.map(|given| (&given.constant, &given.value)) {
            None => (default, false),
            Some((_, SpecValue::Bits(bits))) => (*bits, false),
            Some((name, SpecValue::Bytes(bytes))) => (low_word(name, bytes, self.types[ty].width)?, false),
            Some((name, SpecValue::Text(text))) => {
                (parse(text, scalar).ok_or_else(|| misfit(name, text, scalar))?, scalar == Scalar::F32)
            }
        };
        let data = if is_f32 {
            self.filled(ty, self.math.constant(f32::from_bits(value)))?
        } else {
            self.number(instruction, value)?
        };
        if let Some(number) = self.module.decoration(id, Decoration::SpecId) {
            let name = self.module.name(id).into_owned();
            self.budget.copy(name.len())?;
            let is_half = scalar == Scalar::F32 && self.types[ty].width == 16;
            let wide = |bits| if is_half { widen_half(bits).to_bits() } else { bits };
            let (default, value) = (wide(default), if is_f32 { value } else { wide(value) });
            self.interface.constants.push(SpecConstant { name, id: number, scalar, default, value });
        }
        self.set(id, Item::Data(data));
        Ok(())
    }
}

/// The first 32 bits of the bytes that a pipeline gives for a constant of `width` bits.
fn low_word(name: &str, bytes: &[u8], width: u32) -> Outcome<u32> {
    if bytes.len() != width as usize / 8 {
        let message = format!(
            "the specialization constant `{name}` has {} bytes, and is given another size",
            width / 8
        );
        let help = "correct the `size` of its map entry; a bool takes the 4 bytes of a `VkBool32`";
        return Err(Diagnostic::error(Code::BadOption, message).help(help).into());
    }
    Ok(bytes.iter().take(4).rfold(0, |word, &byte| word << 8 | u32::from(byte)))
}

fn misfit(name: &str, text: &str, scalar: Scalar) -> Diagnostic {
    let wanted = match scalar {
        Scalar::F32 => "a finite number",
        Scalar::I32 => "a signed 32-bit integer",
        Scalar::U32 => "an unsigned 32-bit integer",
        Scalar::Bool => "true or false",
    };
    Diagnostic::error(
        Code::BadOption,
        format!("the specialization constant `{name}` takes {wanted}, not `{text}`"),
    )
}
