//! Writes the place of one scalar as a DWARF expression.

use gimli::constants::*;

use super::bytes::{Bytes, Reference};
use super::locations::Token;
use crate::model::variables::Operation;

/// So many registers and small numbers have opcodes of their own.
const SHORT_FORMS: u32 = 32;

/// `float` is the type that expressions compute in.
pub(super) fn write(out: &mut Bytes, tokens: &[Token], float: Reference) {
    let mut stack = Stack { out, float };
    match *tokens {
        [Token::Register(register)] => return stack.numbered(DW_OP_reg0, DW_OP_regx, register.0.into()),
        [Token::Constant(bits)] => {
            out.extend(&[DW_OP_implicit_value.0, size_of_val(&bits) as u8]);
            return out.word(bits);
        }
        _ => {}
    }
    for &token in tokens {
        match token {
            Token::Register(register) => {
                stack.with(DW_OP_regval_type, register.0.into());
                stack.out.unsigned(float.0);
            }
            Token::Constant(bits) => stack.number(f32::from_bits(bits)),
            Token::Apply(operation) => stack.apply(operation),
        }
    }
    out.byte(DW_OP_stack_value.0);
}

struct Stack<'a> {
    out: &'a mut Bytes,
    float: Reference,
}

impl Stack<'_> {
    /// A whole number times powers of two, since LLVM cannot read `DW_OP_const_type`.
    fn number(&mut self, number: f32) {
        let (fraction, exponent) = libm::frexpf(number.abs());
        let significand = (fraction * (1 << f32::MANTISSA_DIGITS) as f32) as u32;
        let spare = if significand == 0 { 0 } else { significand.trailing_zeros() };
        let mut exponent =
            if significand == 0 { 0 } else { exponent + spare as i32 - f32::MANTISSA_DIGITS as i32 };
        self.whole(significand >> spare);
        while exponent != 0 {
            let part = exponent.clamp(-30, 30);
            self.whole(1 << part.abs());
            self.run(&[if part < 0 { DW_OP_div } else { DW_OP_mul }]);
            exponent -= part;
        }
        if number < 0.0 {
            self.run(&[DW_OP_neg]);
        }
    }

    fn whole(&mut self, number: u32) {
        self.numbered(DW_OP_lit0, DW_OP_constu, number);
        self.with(DW_OP_convert, self.float.0);
    }

    fn run(&mut self, operations: &[DwOp]) {
        operations.iter().for_each(|operation| self.out.byte(operation.0));
    }

    fn with(&mut self, operation: DwOp, operand: u32) {
        self.out.byte(operation.0);
        self.out.unsigned(operand);
    }

    /// An operation that has a short form for each small `number`, from `first` on.
    fn numbered(&mut self, first: DwOp, general: DwOp, number: u32) {
        if number < SHORT_FORMS { self.out.byte(first.0 + number as u8) } else { self.with(general, number) }
    }

    fn compare(&mut self, comparison: DwOp) {
        self.run(&[comparison]);
        self.with(DW_OP_convert, self.float.0);
    }

    /// Pops a truth. Of the two values below it, keeps the lower if that holds, and else the upper.
    fn choose(&mut self) {
        // The branch skips one byte.
        self.out.extend(&[DW_OP_bra.0, 1, 0, DW_OP_swap.0, DW_OP_drop.0]);
    }

    fn apply(&mut self, operation: Operation) {
        match operation {
            Operation::Neg => self.run(&[DW_OP_neg]),
            Operation::Abs => self.run(&[DW_OP_abs]),
            Operation::Add => self.run(&[DW_OP_plus]),
            Operation::Mul | Operation::And => self.run(&[DW_OP_mul]),
            Operation::Lt => self.compare(DW_OP_lt),
            Operation::Le => self.compare(DW_OP_le),
            Operation::Eq => self.compare(DW_OP_eq),
            Operation::Ne => self.compare(DW_OP_ne),
            Operation::Rcp | Operation::Not => {
                self.number(1.0);
                self.run(&[DW_OP_swap, if operation == Operation::Rcp { DW_OP_div } else { DW_OP_minus }]);
            }
            Operation::Min | Operation::Max | Operation::Or => {
                self.run(&[
                    DW_OP_over,
                    DW_OP_over,
                    if operation == Operation::Min { DW_OP_lt } else { DW_OP_gt },
                ]);
                self.choose();
            }
            Operation::Sat => {
                for (bound, operation) in [(0.0, Operation::Max), (1.0, Operation::Min)] {
                    self.number(bound);
                    self.apply(operation);
                }
            }
            Operation::Select => {
                self.run(&[DW_OP_rot, DW_OP_rot]);
                self.number(0.0);
                self.run(&[DW_OP_ne]);
                self.choose();
            }
            // A `Mix`: from `a, b, t` through `a, t, b * t` and `b * t, a, t` to the sum.
            _ => {
                self.run(&[DW_OP_dup, DW_OP_rot, DW_OP_mul, DW_OP_rot]);
                self.number(1.0);
                self.run(&[DW_OP_swap, DW_OP_minus, DW_OP_mul, DW_OP_plus]);
            }
        }
    }
}
