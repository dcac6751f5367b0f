//! Makes random expressions. Most are defined for all inputs, so that their results can be judged.

use std::array::from_fn;

use spirv::{GlslStd450Op as Glsl, ImageOperands, Op};

use super::generate::Generator;
use super::idioms::IDIOMS;
use super::tree::{BOOL, FLOAT, Kind, Node, Role, Type, VEC4};
use crate::model::dice::Dice;

/// Makes a float expression of a type.
pub(super) type Rule = fn(&mut Generator, Type) -> Node;

/// What an operand modifier, a result's scale, fx10 or an immediate treats specially, and a few plain numbers.
const NUMBERS: [f32; 20] = [
    0.0, 1.0, 1.0, -1.0, 0.5, 0.5, 2.0, 2.0, -2.0, 4.0, 0.25, -0.5, 1.5, 3.0, 0.1, -0.7, 0.3, 1.999, 7.3,
    100.0,
];

const ARITHMETIC: &[Rule] = &[
    |g, ty| g.core(&[Op::FAdd, Op::FSub], [ty, ty]),
    |g, ty| g.core(&[Op::FMul], [ty, ty]),
    |g, ty| Node::core(Op::FAdd, [g.core(&[Op::FMul], [ty, ty]), g.expression(ty)]),
    |g, ty| g.expression(ty).with(g.dice.pick(&[Op::FMul, Op::FAdd]), g.number()),
];

const FLOAT_RULES: &[Rule] = &[
    |g, ty| g.core(&[Op::FNegate], [ty]),
    |g, ty| g.glsl(&[Glsl::FAbs], [ty]),
    |g, ty| g.glsl(&[Glsl::FMin, Glsl::FMax], [ty, ty]),
    |g, ty| g.glsl(&[Glsl::FMix, Glsl::Fma], [ty, ty, ty]),
    |g, ty| Node::glsl(Glsl::FMix, [g.expression(ty), g.expression(ty), g.unit(ty)]),
    |g, ty| g.glsl(&[Glsl::Floor, Glsl::Fract, Glsl::Fract, Glsl::Ceil, Glsl::Trunc, Glsl::Round], [ty]),
    |g, ty| g.glsl(&[Glsl::Sin, Glsl::Cos], [ty]),
    |g, ty| g.glsl(&[Glsl::FSign, Glsl::Atan, Glsl::Tanh, Glsl::Radians, Glsl::RoundEven], [ty]),
    |g, ty| g.glsl(&[Glsl::Step, Glsl::Reflect], [ty, ty]),
    |g, ty| g.expression(ty).clamped(0.0, 1.0),
    |g, ty| g.expression(ty).clamped(g.dice.pick(&[-2.0, -1.0, 0.0]), g.dice.pick(&[0.5, 1.0, 2.0, 3.0])),
    |g, ty| g.expression(ty).with(Op::FMul, 2.0).with(Op::FSub, 1.0),
    |g, ty| Node::core(Op::FSub, [Node::constant(ty, 1.0), g.expression(ty)]),
    |g, ty| g.expression(ty).with(g.dice.pick(&[Op::FMod, Op::FDiv]), g.dice.pick(&[0.5, 2.0, 3.0])),
    |g, ty| Node::core(Op::FDiv, [g.expression(ty), g.positive(ty)]),
    |g, ty| g.core(&[Op::FDiv], [ty, ty]),
    |g, ty| Node::glsl(g.dice.pick(&[Glsl::Sqrt, Glsl::InverseSqrt, Glsl::Log2]), [g.positive(ty)]),
    |g, ty| Node::glsl(g.dice.pick(&[Glsl::Exp2, Glsl::Exp]), [g.expression(ty).clamped(-4.0, 2.0)]),
    |g, ty| Node::glsl(Glsl::Pow, [g.positive(ty), g.leaf(ty).clamped(-2.0, 3.0)]),
    |g, ty| Node::glsl(Glsl::SmoothStep, [Node::constant(ty, -0.5), g.positive(ty), g.expression(ty)]),
    |g, ty| Node { kind: Kind::Precise(g.dice.pick(&[Op::FAdd, Op::FMul])), ..g.core(&[Op::FAdd], [ty, ty]) },
    |g, ty| g.glsl(&[Glsl::Normalize], [ty]),
    |g, ty| g.of_vector(ty, |g, vector| Node { ty: FLOAT, ..g.core(&[Op::Dot], [vector, vector]) }),
    |g, ty| g.of_vector(ty, |g, vector| Node { ty: FLOAT, ..g.glsl(&[Glsl::Length], [vector]) }),
    |g, ty| g.of_vector(ty, |g, _| g.glsl(&[Glsl::Cross], [Type::Float(3); 2])),
    |g, ty| g.of_vector(ty, Generator::expression),
    |g, ty| g.of_vector(ty, Generator::transformed),
    |g, ty| g.of_vector(ty, Generator::indexed),
    Generator::constructed,
    Generator::constructed,
    Generator::selected,
    Generator::guarded,
    |g, ty| g.of_vector(ty, Generator::hazard),
    Generator::hazard,
    Generator::hazard,
    Generator::hazard,
    |g, ty| g.of_vector(ty, |g, _| Node { ty: FLOAT, ..g.core(&[Op::ConvertSToF], [Type::Int]) }),
    Generator::derivative,
    Generator::texel,
    Generator::texel,
    Generator::unit,
    Generator::unit,
    Generator::affine,
    Generator::affine,
];

/// Values from 0 to 1, which may be kept as fx10.
const UNIT_RULES: &[Rule] = &[
    Generator::texel,
    |g, ty| g.expression(ty).clamped(0.0, 1.0),
    |g, ty| Node::constant(ty, g.dice.pick(&[0.2, 0.5, 0.75, 0.9])),
    |g, ty| Node::core(Op::FMul, [g.unit(ty), g.unit(ty)]),
    |g, ty| Node::core(Op::FSub, [Node::constant(ty, 1.0), g.unit(ty)]),
    |g, ty| Node::glsl(Glsl::FMix, [g.unit(ty), g.unit(ty), g.unit(ty)]),
    |g, ty| Node::core(Op::FAdd, [g.unit(ty), g.unit(ty)]).with(Op::FMul, 0.5),
];

/// What a careless rewrite gets wrong: differences of large numbers, far-apart magnitudes, exact multiples, zero
/// divisors and guarded domains.
const HAZARDS: &[Rule] = &[
    |g, ty| Node::core(Op::FMul, [g.difference(ty), g.leaf(ty)]).with(Op::FAdd, 0.5),
    |g, ty| g.difference(ty).with(Op::FMul, g.dice.pick(&LARGE)),
    |g, ty| Node::core(Op::FAdd, [g.difference(ty), g.expression(ty)]),
    |g, ty| g.of_vector(ty, |g, ty| Node::core(Op::Dot, [g.difference(ty), g.leaf(ty)]).typed(FLOAT)),
    |g, ty| Node::glsl(Glsl::FMix, [Node::constant(ty, g.dice.pick(&LARGE)), g.leaf(ty), g.unit(ty)]),
    |g, ty| Node::core(Op::FMod, [g.leaf(ty), g.positive(ty)]),
    |g, ty| g.leaf(ty).with(Op::FMod, g.dice.pick(&[3.0, 7.0, 10.0])).with(Op::FMul, 0.1),
    |g, ty| Node::glsl(Glsl::Floor, [g.difference(ty).with(Op::FDiv, 3.0)]).with(Op::FMul, 0.1),
    |g, ty| Node::core(Op::FDiv, [g.difference(ty), g.leaf(ty)]).clamped(0.0, 1.0),
    |g, ty| Node::glsl(Glsl::SmoothStep, [g.leaf(ty), g.leaf(ty), g.leaf(ty)]),
    |g, ty| {
        let (x, truths) = (g.leaf(ty), Type::Bool(ty.lanes()));
        let is_far = Node::glsl(Glsl::Sqrt, [x.clone()]).with(Op::FOrdGreaterThan, 0.5).typed(truths);
        let either = Node::core(Op::LogicalOr, [x.with(Op::FOrdLessThan, 0.0).typed(truths), is_far]);
        Node::new(Kind::Core(Op::Select), ty, [either, g.expression(ty), g.leaf(ty)])
    },
];

const LARGE: [f32; 4] = [37.0, 300.0, 1000.0, 1e5];

/// The rules that one program uses, each as often as it is listed.
pub(super) struct Rules(Vec<Rule>);

impl Rules {
    pub fn new(dice: &mut Dice) -> Rules {
        let mut rules = ARITHMETIC.repeat(dice.between(1, 2) as usize);
        rules.extend((0..dice.pick(&[2, 4, 8, 24])).map(|_| dice.pick(FLOAT_RULES)));
        Rules(rules)
    }

    pub fn add_idioms(&mut self, dice: &mut Dice) {
        self.0.extend((0..dice.between(1, 6)).map(|_| dice.pick(IDIOMS)));
    }
}

impl Generator {
    pub fn expression(&mut self, ty: Type) -> Node {
        if self.depth == 0 || self.dice.one_in(6) {
            return self.leaf(ty);
        }
        let rule = match ty {
            Type::Int => Generator::integer,
            Type::Bool(_) => Generator::condition,
            _ => self.dice.pick(&self.rules.0),
        };
        self.deeper(rule, ty)
    }

    fn deeper(&mut self, rule: Rule, ty: Type) -> Node {
        let depth = self.depth;
        self.depth = depth.saturating_sub(1);
        let node = rule(self, ty);
        self.depth = depth;
        node
    }

    fn number(&mut self) -> f32 {
        if self.dice.one_in(4) { self.dice.below(400) as f32 / 100.0 - 2.0 } else { self.dice.pick(&NUMBERS) }
    }

    pub fn leaf(&mut self, ty: Type) -> Node {
        let found = match ty {
            Type::Bool(_) if !self.dice.one_in(4) => return self.comparison(ty),
            Type::Bool(_) => self.read(|variable| variable.ty == BOOL),
            _ if self.dice.one_in(6) => None,
            Type::Int => self.read(|variable| variable.ty == ty),
            _ => self.read(|variable| matches!(variable.ty, Type::Float(_))),
        };
        match found {
            Some(found) => self.swizzled(found, ty.lanes()),
            None if ty == Type::Int => Node::constant(ty, self.dice.below(9) as f32 - 2.0),
            None => Node::constant(ty, self.number()),
        }
    }

    /// As many lanes of `value`, often in their order.
    pub fn swizzled(&mut self, value: Node, lanes: u32) -> Node {
        let (has, in_order) = (value.ty.lanes(), self.dice.one_in(2));
        let ty = match value.ty {
            _ if has == lanes && (in_order || lanes == 1) => return value,
            Type::Bool(_) => Type::Bool(lanes),
            _ => Type::Float(lanes),
        };
        let picks = from_fn(|lane| if in_order { lane as u32 % has } else { self.dice.between(0, has - 1) });
        Node::new(Kind::Swizzle(picks), ty, [value])
    }

    /// Any number, as floats.
    pub fn converted(&mut self, value: Node, ty: Type) -> Node {
        let sides = [0.75, 0.25].map(|number| Node::constant(FLOAT, number));
        let float = match value.ty {
            Type::Int => Node::new(Kind::Core(Op::ConvertSToF), FLOAT, [value]).with(Op::FMul, 0.125),
            BOOL => Node::new(Kind::Core(Op::Select), FLOAT, [[value].as_slice(), &sides].concat()),
            _ => value,
        };
        self.swizzled(float, ty.lanes())
    }

    fn core<const N: usize>(&mut self, ops: &[Op], operands: [Type; N]) -> Node {
        Node::core(self.dice.pick(ops), operands.map(|ty| self.expression(ty)))
    }

    fn glsl<const N: usize>(&mut self, functions: &[Glsl], operands: [Type; N]) -> Node {
        Node::glsl(self.dice.pick(functions), operands.map(|ty| self.expression(ty)))
    }

    /// Applies `rule` to a vector type, and fits the result to `ty`.
    fn of_vector(&mut self, ty: Type, rule: Rule) -> Node {
        let vector = Type::Float(self.dice.between(2, 4));
        let value = rule(self, vector);
        self.swizzled(value, ty.lanes())
    }

    fn hazard(&mut self, ty: Type) -> Node {
        self.dice.pick(HAZARDS)(self, ty)
    }

    fn difference(&mut self, ty: Type) -> Node {
        let subtracted =
            if self.dice.one_in(4) { Node::constant(ty, self.dice.pick(&LARGE)) } else { self.leaf(ty) };
        Node::core(Op::FSub, [self.leaf(ty), subtracted])
    }

    fn positive(&mut self, ty: Type) -> Node {
        self.glsl(&[Glsl::FAbs], [ty]).with(Op::FAdd, self.dice.pick(&[0.25, 1.0]))
    }

    pub fn unit(&mut self, ty: Type) -> Node {
        let rule = self.dice.pick(if self.depth == 0 { &UNIT_RULES[..3] } else { UNIT_RULES });
        let lanes = self.dice.pick(&[1, ty.lanes(), ty.lanes()]);
        let value = self.deeper(rule, Type::Float(lanes));
        self.swizzled(value, ty.lanes())
    }

    /// What the linker may move to the vertex stage, or nearly so.
    fn affine(&mut self, ty: Type) -> Node {
        let [input, scale, offset] = [false, true, self.dice.one_in(2)].map(|is_uniform| {
            let found = self.read(|variable| {
                let is_input = matches!(variable.role, Role::Varying { .. } | Role::Attribute);
                matches!(variable.ty, Type::Float(_))
                    && if is_uniform { variable.role == Role::Uniform } else { is_input }
            });
            found.map_or(Node::constant(ty, 0.6), |found| self.swizzled(found, ty.lanes()))
        });
        Node::core(Op::FAdd, [Node::core(Op::FMul, [input, scale]), offset])
    }

    fn transformed(&mut self, vector: Type) -> Node {
        let matrix = self.read(|variable| variable.ty == Type::Matrix(vector.lanes())).unwrap();
        match self.expression(vector) {
            value if self.dice.one_in(3) => Node::core(Op::VectorTimesMatrix, [value, matrix]),
            value => Node::new(Kind::Core(Op::MatrixTimesVector), vector, [matrix, value]),
        }
    }

    fn indexed(&mut self, vector: Type) -> Node {
        let (value, index) = (self.expression(vector), self.index(vector.lanes()));
        match self.dice.one_in(2) {
            true => Node::new(Kind::Core(Op::VectorExtractDynamic), FLOAT, [value, index]),
            false => Node::core(Op::VectorInsertDynamic, [value, self.expression(FLOAT), index]),
        }
    }

    fn constructed(&mut self, ty: Type) -> Node {
        if ty == FLOAT {
            return self.expression(ty);
        }
        let first = self.dice.between(1, ty.lanes() - 1);
        let parts = [first, ty.lanes() - first].map(|lanes| self.expression(Type::Float(lanes)));
        Node::new(Kind::Core(Op::CompositeConstruct), ty, parts)
    }

    fn selected(&mut self, ty: Type) -> Node {
        let lanes = self.dice.pick(&[1, ty.lanes()]);
        let condition = self.expression(Type::Bool(lanes));
        let children = [self.swizzled(condition, ty.lanes()), self.expression(ty), self.expression(ty)];
        Node::new(Kind::Core(Op::Select), ty, children)
    }

    /// A select whose side not taken is undefined.
    fn guarded(&mut self, ty: Type) -> Node {
        let value = self.leaf(ty);
        let condition = Node { ty: Type::Bool(ty.lanes()), ..value.clone().with(Op::FOrdGreaterThan, 0.125) };
        let partial = Node::glsl(self.dice.pick(&[Glsl::Sqrt, Glsl::InverseSqrt, Glsl::Log2]), [value]);
        Node::new(Kind::Core(Op::Select), ty, [condition, partial, self.expression(ty)])
    }

    fn derivative(&mut self, ty: Type) -> Node {
        self.core(if self.is_fragment { &[Op::DPdx, Op::DPdy, Op::Fwidth] } else { &[Op::FNegate] }, [ty])
    }

    pub fn texel(&mut self, ty: Type) -> Node {
        if !self.is_fragment {
            return self.expression(ty).clamped(0.0, 1.0);
        }
        let (kind, lanes) = match self.dice.below(24) {
            0..3 => (Type::SamplerCube, 3),
            3..6 => (Type::SamplerArray, 3),
            6 => (Type::Sampler3D, 3),
            _ => (Type::Sampler2D, 2),
        };
        let (is_cube, is_volume) = (kind == Type::SamplerCube, kind == Type::Sampler3D);
        let (op, mut mask, rest): (_, _, &[Type]) = match self.dice.below(32) {
            0..3 if kind == Type::Sampler2D => (Op::ImageSampleProjImplicitLod, ImageOperands::NONE, &[]),
            3..6 => (Op::ImageSampleImplicitLod, ImageOperands::BIAS, &[FLOAT]),
            6..9 => (Op::ImageSampleExplicitLod, ImageOperands::LOD, &[FLOAT]),
            9 if is_cube || is_volume => {
                (Op::ImageSampleExplicitLod, ImageOperands::GRAD, &[Type::Float(3); 2])
            }
            9 => (Op::ImageSampleExplicitLod, ImageOperands::GRAD, &[Type::Float(2); 2]),
            10 if !is_cube => (Op::ImageFetch, ImageOperands::LOD, &[Type::Int]),
            11 if !is_volume => (Op::ImageGather, ImageOperands::NONE, &[]),
            12 if !is_volume => (Op::ImageSampleDrefImplicitLod, ImageOperands::NONE, &[FLOAT]),
            _ => (Op::ImageSampleImplicitLod, ImageOperands::NONE, &[]),
        };
        mask.set(ImageOperands::CONST_OFFSET, !is_cube && self.dice.one_in(24));
        let sampler = self.read(|variable| variable.ty == kind).unwrap();
        let place = Type::Float(lanes + u32::from(op == Op::ImageSampleProjImplicitLod));
        let mut children = vec![sampler, self.expression(place)];
        children.extend(rest.iter().map(|&ty| self.leaf(ty)));
        let result = if op == Op::ImageSampleDrefImplicitLod { FLOAT } else { VEC4 };
        self.swizzled(Node::new(Kind::Sample(op, mask), result, children), ty.lanes())
    }

    fn integer(&mut self, ty: Type) -> Node {
        let small = self.dice.between(1, 7) as f32;
        match if self.is_plain { self.dice.pick(&[0, 1, 5, 7]) } else { self.dice.below(10) } {
            0..2 => self.core(&[Op::IAdd, Op::ISub], [ty, ty]),
            2 => self.core(&[Op::IMul], [ty, ty]),
            3 => self.expression(ty).with(self.dice.pick(&[Op::SDiv, Op::SMod, Op::BitwiseAnd]), small),
            4 => {
                let shift = self.dice.pick(&[Op::ShiftLeftLogical, Op::ShiftRightArithmetic]);
                self.expression(ty).with(shift, small.min(3.0))
            }
            5 => self.glsl(&[Glsl::SMin, Glsl::SMax], [ty, ty]),
            6 => self.glsl(&[Glsl::SAbs, Glsl::SSign], [ty]),
            7 => self.selected(ty),
            _ => Node::new(Kind::Core(Op::ConvertFToS), ty, [self.expression(FLOAT).with(Op::FMul, small)]),
        }
    }

    fn condition(&mut self, ty: Type) -> Node {
        match self.dice.below(10) {
            0..3 => self.core(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalNotEqual], [ty, ty]),
            3 => self.core(&[Op::LogicalNot], [ty]),
            4 if ty == BOOL && !self.is_plain => {
                let vector = Type::Bool(self.dice.between(2, 4));
                Node { ty, ..self.core(&[Op::Any, Op::All], [vector]) }
            }
            _ => self.comparison(ty),
        }
    }

    fn comparison(&mut self, ty: Type) -> Node {
        use Op::*;
        let (ops, operand): (&[Op], _) = match self.dice.below(8) {
            _ if self.is_plain => (&[IEqual, INotEqual, SLessThan, SLessThan, SGreaterThanEqual], Type::Int),
            0 | 1 if ty == BOOL => (&[IEqual, INotEqual, SLessThan, SGreaterThanEqual, ULessThan], Type::Int),
            2 => (&[FOrdEqual, FUnordNotEqual, FOrdLessThanEqual], Type::Float(ty.lanes())),
            _ => (&[FOrdLessThan, FOrdGreaterThan, FOrdGreaterThanEqual], Type::Float(ty.lanes())),
        };
        Node { ty, ..self.core(ops, [operand, operand]) }
    }
}
