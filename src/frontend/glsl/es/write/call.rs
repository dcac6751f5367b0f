//! Calls of the shader's own functions and of built-in ones.

use rspirv::dr::Operand;
use spirv::{Capability, GlslStd450Op as Std, ImageOperands, Op};

use super::{Id, Ids, Writer, references};
use crate::frontend::glsl::es::tree::{
    Access, Direction, ExprId, FunctionId, Intrinsic, Level, Lookup, Storage,
};
use crate::frontend::glsl::es::types::{Base, Numeric, Scalar, Type};
use crate::model::interface::Stage;

impl Writer<'_> {
    /// An argument for `out` or `inout` is a copy, which is written back after the call, so two never alias.
    pub(super) fn call(&mut self, key: FunctionId, arguments: &[ExprId]) -> Id {
        let (tree, mut operands, mut results) =
            (self.tree, Ids::from_slice(&[self.functions[key]]), Vec::new());
        for (&parameter, &argument) in tree.functions[key].parameters.iter().zip(arguments) {
            let parameter = &tree.variables[parameter];
            if parameter.storage == Storage::Parameter(Direction::In) {
                operands.push(self.value(argument));
                continue;
            }
            let (place, copy) = (self.place(argument), self.temporary(parameter.ty, None));
            if parameter.storage == Storage::Parameter(Direction::InOut) {
                let value = self.load(&place);
                self.store(copy, value);
            }
            operands.push(copy);
            results.push((place, copy, parameter.ty));
        }
        let result = self.emit(Op::FunctionCall, tree.functions[key].result, &operands);
        for (place, copy, ty) in results {
            let value = self.emit(Op::Load, ty, &[copy]);
            self.save(&place, value);
        }
        result
    }

    fn extended(&mut self, function: Std, ty: Numeric, arguments: &[Id]) -> Id {
        let head = [Operand::IdRef(self.extended_set), Operand::LiteralExtInstInteger(function as u32)];
        let ty = self.type_id(ty.into());
        self.emit_with(Op::ExtInst, ty, head.into_iter().chain(references(arguments)).collect())
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Numeric, arguments: &[ExprId]) -> Id {
        if let (Intrinsic::Extended(Std::Modf), &[x, whole]) = (intrinsic, arguments) {
            let (x, place, copy) = (self.value(x), self.place(whole), self.temporary(ty.into(), None));
            let (fraction, whole) =
                (self.extended(Std::Modf, ty, &[x, copy]), self.emit(Op::Load, ty, &[copy]));
            self.save(&place, whole);
            return fraction;
        }
        // Where a function has vectors and scalars among its arguments, a scalar stands for a vector.
        let spreads = arguments.len() > 1 && intrinsic != Intrinsic::Extended(Std::Refract);
        let spread = |&argument: &ExprId| {
            let value = self.value(argument);
            if spreads { self.splat(value, self.numeric(argument), ty.rows) } else { value }
        };
        let (values, first): (Ids, _) = (arguments.iter().map(spread).collect(), self.numeric(arguments[0]));
        match intrinsic {
            Intrinsic::Extended(function) => self.extended(function, ty, &values),
            Intrinsic::Core(Op::Dot) if first.is_scalar() => self.emit(Op::FMul, ty, &values),
            Intrinsic::Core(op) => self.emit(op, ty, &values),
            Intrinsic::Each(operator) => {
                self.componentwise(operator, [(values[0], first), (values[1], first)], ty)
            }
            Intrinsic::Select => self.emit(Op::Select, ty, &[values[2], values[1], values[0]]),
        }
    }

    pub(super) fn lookup(&mut self, lookup: Lookup, ty: Type, arguments: &[ExprId]) -> Id {
        let Base::Sampler(sampler) = self.ty(arguments[0]).base else {
            unreachable!("a lookup starts with its sampler")
        };
        let values: Ids = arguments.iter().map(|&argument| self.value(argument)).collect();
        let (mut fixed, given) = (Ids::from_slice(&values[..2]), self.numeric(arguments[1]));
        if matches!(lookup.access, Access::Texel | Access::Size) {
            let image = self.sampled_image(sampler);
            fixed[0] = self.emit_with(Op::Image, image, vec![Operand::IdRef(values[0])]);
        }
        if lookup.access == Access::Size {
            self.require(Capability::ImageQuery);
            return self.emit(Op::ImageQuerySizeLod, ty, &fixed);
        }
        // The reference of a comparison follows the coordinates, and the divisor is last.
        let (count, is_projective) = (sampler.dim.coordinates(), lookup.access == Access::Projective);
        let lanes: Vec<u8> = (0..count).chain(is_projective.then_some(given.rows - 1)).collect();
        fixed[1] = self.pick(values[1], given, &lanes);
        fixed.extend(sampler.is_shadow.then(|| self.pick(values[1], given, &[count])));

        // The operands go in the order of their flags, so the bias comes first and the offset last.
        let mut optional = Ids::from_slice(&values[2..]);
        let mut flags = match lookup.level {
            Level::Explicit => ImageOperands::LOD,
            Level::Gradients => ImageOperands::GRAD,
            Level::Implicit if lookup.has_bias => {
                optional.rotate_right(1);
                ImageOperands::BIAS
            }
            Level::Implicit if self.report.stage == Stage::Fragment => ImageOperands::NONE,
            Level::Implicit => {
                optional.insert(0, self.scalar(Scalar::Float, 0));
                ImageOperands::LOD
            }
        };
        let op = match (
            flags.intersects(ImageOperands::LOD | ImageOperands::GRAD),
            is_projective,
            sampler.is_shadow,
        ) {
            _ if lookup.access == Access::Texel => Op::ImageFetch,
            (false, false, false) => Op::ImageSampleImplicitLod,
            (false, false, true) => Op::ImageSampleDrefImplicitLod,
            (false, true, false) => Op::ImageSampleProjImplicitLod,
            (false, true, true) => Op::ImageSampleProjDrefImplicitLod,
            (true, false, false) => Op::ImageSampleExplicitLod,
            (true, false, true) => Op::ImageSampleDrefExplicitLod,
            (true, true, false) => Op::ImageSampleProjExplicitLod,
            (true, true, true) => Op::ImageSampleProjDrefExplicitLod,
        };
        flags.set(ImageOperands::CONST_OFFSET, lookup.has_offset);
        let mask = (!flags.is_empty()).then_some(Operand::ImageOperands(flags));
        let ty = self.type_id(ty);
        self.emit_with(op, ty, references(&fixed).chain(mask).chain(references(&optional)).collect())
    }
}
