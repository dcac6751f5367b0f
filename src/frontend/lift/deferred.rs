//! Operations whose lowering waits for the unroller, and the builder that then lowers them.
//!
//! Whatever a loop computes may turn out to be a constant, or to have a narrow range, once the loop is unrolled.
//! So an operation on such a value is lowered at once only if it is the same for all operands.

use std::cell::RefCell;

use smallvec::SmallVec;
use spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::expr::Expr;
use super::math::Math;
use super::{glsl, operator, refusal};
use crate::frontend::read::invalid;
use crate::ir::range::Range;
use crate::ir::{Builder, DEFERRED_LANES, Deferred, Graph, Lowering, Op, Value};
use crate::model::diagnostic::Diagnostic;

/// Where the numbers of GLSL.std.450 start, past every opcode, and those of the two bit casts.
const FIRST_GLSL: u16 = 0x8000;
const TO_BITS: u16 = 0xc000;
const FROM_BITS: u16 = 0xc001;

/// An operation from scalars and vectors to one of them.
#[derive(Clone, Copy)]
pub(super) enum Function {
    Core(Spv),
    Glsl(Glsl),
    /// A bit cast from float to integer, and back.
    ToBits,
    FromBits,
}

impl Function {
    fn number(self) -> u16 {
        match self {
            Function::Core(op) => op as u16,
            Function::Glsl(function) => FIRST_GLSL + function as u16,
            Function::ToBits => TO_BITS,
            Function::FromBits => FROM_BITS,
        }
    }

    fn numbered(number: u16) -> Option<Function> {
        match number {
            TO_BITS => Some(Function::ToBits),
            FROM_BITS => Some(Function::FromBits),
            FIRST_GLSL.. => Glsl::from_u32((number - FIRST_GLSL).into()).map(Function::Glsl),
            _ => Spv::from_u32(number.into()).map(Function::Core),
        }
    }

    /// Whether its lowering never asks what is known of the operands.
    fn is_plain(self) -> bool {
        match self {
            Function::Core(op) => {
                matches!(
                    op,
                    Spv::FNegate | Spv::FAdd | Spv::FSub | Spv::FMul | Spv::VectorTimesScalar | Spv::Dot
                ) || matches!(op, Spv::LogicalNot | Spv::LogicalAnd | Spv::LogicalOr | Spv::Any | Spv::All)
            }
            Function::Glsl(function) => matches!(function, Glsl::FAbs | Glsl::FMin | Glsl::FMax),
            Function::ToBits | Function::FromBits => false,
        }
    }

    fn lower<'a>(self, operands: &[Expr<'a>]) -> Option<Expr<'a>> {
        let cast = |x: Expr<'a>, known: fn(Expr<'a>) -> Option<Value>| {
            x.each(|x| {
                x.math.expr(known(x).unwrap_or_else(|| x.math.refuse(&refusal::BIT_PATTERN, x.values())))
            })
        };
        match (self, operands) {
            (Function::Core(op), &[x]) => operator::unary(op, x),
            (Function::Core(op), &[a, b]) => operator::binary(op, a, b),
            (Function::Core(op), more) => operator::further(op, more),
            (Function::Glsl(function), _) => glsl::evaluate(function, operands),
            (Function::ToBits, &[x]) => {
                Some(cast(x, |x| Some(x.math.integer(x.as_const()?.to_bits().cast_signed()))))
            }
            (Function::FromBits, &[x]) => Some(cast(x, |x| {
                Some(x.math.constant(f32::from_bits(x.math.as_integer(x.value())?.cast_unsigned())))
            })),
            _ => None,
        }
    }

    /// The result, which should have this many lanes, or `None` if the operands do not suit the function.
    pub fn apply<'a>(self, operands: &[Expr<'a>], lanes: u32) -> Option<Expr<'a>> {
        let (math, values) = (operands.first()?.math, operands.iter().flat_map(Expr::values));
        if !math.has_loops() || self.is_plain() || !values.clone().any(|&value| math.follows_loop(value)) {
            return self.lower(operands);
        }
        let widths = std::array::from_fn(|index| operands.get(index).map_or(0, |it| it.len() as u8));
        let args: SmallVec<[Value; 16]> = values.copied().collect();
        let deferred = math.emit(Op::Deferred(Deferred { function: self.number(), widths }), &args);
        let lane = |lane: usize| math.emit(Op::Lane(lane as u8), &[deferred]);
        (1..=DEFERRED_LANES).contains(&(lanes as usize)).then(|| Expr::from_fn(math, lanes as usize, lane))
    }
}

impl Lowering for Math {
    fn builder(&self) -> Box<dyn Builder + '_> {
        Box::new(Copier { lifted: self, math: self.successor() })
    }

    fn needs_constants(&self, deferred: Deferred) -> bool {
        match Function::numbered(deferred.function) {
            Some(Function::Core(op)) => {
                let is_comparison =
                    (Spv::IEqual as u32..=Spv::FUnordGreaterThanEqual as u32).contains(&(op as u32));
                !is_comparison
                    && !matches!(
                        op,
                        Spv::IAdd | Spv::ISub | Spv::FDiv | Spv::FMod | Spv::ConvertSToF | Spv::ConvertFToS
                    )
            }
            Some(Function::Glsl(function)) => function == Glsl::Ldexp,
            _ => true,
        }
    }
}

/// The graph that the unroller builds, beside what was known of the lifted one.
struct Copier<'a> {
    lifted: &'a Math,
    math: Math,
}

impl Copier<'_> {
    /// Builds on behalf of `old`.
    fn standing_for<T>(&self, from: &Graph, old: Value, build: impl FnOnce(&Math) -> T) -> T {
        self.math.origin.set(from[old].origin);
        self.math.graph.borrow_mut().precise = from[old].precise;
        let built = build(&self.math);
        self.math.graph.borrow_mut().precise = false;
        built
    }
}

impl Builder for Copier<'_> {
    fn graph(&self) -> &RefCell<Graph> {
        &self.math.graph
    }

    fn range(&self, value: Value) -> Range {
        self.math.bounds(value)
    }

    fn copy(&self, from: &Graph, old: Value, args: &[Value]) -> Value {
        self.standing_for(from, old, |math| math.copy_of(self.lifted, old, from[old].op, args))
    }

    fn lower(&self, from: &Graph, old: Value, mut args: &[Value]) -> [Value; DEFERRED_LANES] {
        self.standing_for(from, old, |math| {
            let Op::Deferred(Deferred { function, widths }) = from[old].op else {
                unreachable!("it is deferred")
            };
            let operand = |&width: &u8| Expr::new(math, args.split_off(..usize::from(width))?);
            let operands: SmallVec<[Expr<'_>; DEFERRED_LANES]> = widths.iter().map_while(operand).collect();
            let result = Function::numbered(function).and_then(|function| function.lower(&operands));
            let mismatch =
                || math.refuse(*invalid("the operands of an instruction have the wrong types"), &[]);
            let result = result.unwrap_or_else(|| math.expr(mismatch()));
            std::array::from_fn(|lane| result.get(lane))
        })
    }

    fn refuse(&self, diagnostic: Diagnostic) -> Value {
        self.math.origin.set(diagnostic.origin);
        self.math.refuse(diagnostic, &[])
    }

    fn finish(self: Box<Self>) -> (Graph, Vec<Diagnostic>) {
        self.math.finish()
    }
}
