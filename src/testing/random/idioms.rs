//! Expressions that the optimizer looks for, and that chance would seldom put together.

use spirv::{GlslStd450Op as Glsl, Op};

use super::expression::Rule;
use super::generate::Generator;
use super::tree::{FLOAT, Kind, Node, Type};

const VEC3: Type = Type::Float(3);

const ORDERS: [Op; 4] =
    [Op::FOrdLessThan, Op::FOrdLessThanEqual, Op::FOrdGreaterThan, Op::FOrdGreaterThanEqual];

pub(super) const IDIOMS: &[Rule] = &[
    |g, ty| {
        let base = if g.dice.one_in(2) { g.unit(ty) } else { Node::glsl(Glsl::FAbs, [g.expression(ty)]) };
        g.power(base)
    },
    |g, ty| {
        let cosine = dot(g.direction(), g.direction());
        let lit = g.power(Node::glsl(Glsl::FMax, [cosine, Node::constant(FLOAT, 0.0)]));
        g.swizzled(lit, ty.lanes())
    },
    |g, ty| {
        let reflected = Node::glsl(Glsl::Reflect, [Node::core(Op::FNegate, [g.direction()]), g.direction()]);
        let other = if g.dice.one_in(3) { g.expression(VEC3) } else { g.direction() };
        let cosine = dot(reflected, other);
        let shine = if g.dice.one_in(2) { cosine } else { g.power(cosine.clamped(0.0, 1.0)) };
        g.swizzled(shine, ty.lanes())
    },
    |g, ty| {
        let bent = Node::glsl(Glsl::Refract, [g.direction(), g.direction(), g.unit(FLOAT)]);
        g.swizzled(bent, ty.lanes())
    },
    |g, ty| {
        let length = Node::glsl(Glsl::Length, [g.expression(Type::Float(2))]).typed(FLOAT);
        let limit = Node::constant(FLOAT, g.dice.pick(&[0.5, 0.7, 1.0, 3.0, 7.0]));
        let sides = if g.dice.one_in(2) { [length, limit] } else { [limit, length] };
        let test = Node::core(g.dice.pick(&ORDERS), sides).typed(Type::Bool(1));
        g.chosen(test, ty)
    },
    |g, ty| {
        let (op, mut all) = (g.dice.pick(&[Op::LogicalAnd, Op::LogicalOr]), g.leaf(Type::Bool(1)));
        for _ in 0..g.dice.between(3, 5) {
            all = Node::core(op, [all, g.leaf(Type::Bool(1))]);
        }
        g.chosen(all, ty)
    },
    |g, ty| {
        let x = g.expression(ty);
        let sign = Node::glsl(Glsl::FSign, [x.clone()]);
        match g.dice.below(4) {
            0 => sign.clamped(0.0, 1.0),
            1 => Node::glsl(Glsl::FAbs, [sign]),
            2 => Node::glsl(Glsl::FMax, [sign, Node::constant(ty, 0.0)]),
            _ => Node::core(Op::FMul, [sign, x]),
        }
    },
    |g, ty| {
        let (x, step) = (g.expression(ty), g.dice.pick(&[0.25, 1.0, 3.0]));
        let whole = Node::glsl(Glsl::Floor, [x.clone().with(Op::FDiv, step)]);
        Node::core(Op::FSub, [x, whole.with(Op::FMul, step)])
    },
    |g, ty| {
        let root = Node::glsl(Glsl::Sqrt, [Node::glsl(Glsl::FAbs, [g.expression(ty)])]);
        match g.dice.one_in(2) {
            true => Node::glsl(Glsl::Floor, [root]).with(Op::FMul, 0.1),
            false => Node::core(Op::FDiv, [g.leaf(ty), root.with(Op::FMul, g.dice.pick(&[1.0, 0.3]))]),
        }
    },
    |g, ty| {
        let fog = Node::glsl(Glsl::Exp2, [g.expression(ty).clamped(-6.0, 6.0)]);
        Node::core(Op::FDiv, [g.leaf(ty), fog.with(Op::FMul, g.dice.pick(&[1.0, 3.0]))])
    },
    |g, ty| Node::glsl(g.dice.pick(&[Glsl::Asin, Glsl::Acos]), [g.expression(ty).clamped(-1.0, 1.0)]),
    |g, ty| Node::glsl(Glsl::Atan2, [g.expression(ty), g.expression(ty)]),
    |g, ty| {
        let x = g.expression(ty).with(Op::FMul, 3.0);
        let whole = Node::glsl(Glsl::Floor, [x.clone()]).with(Op::FMul, 0.125);
        Node::core(g.dice.pick(&[Op::FAdd, Op::FMul]), [whole, Node::glsl(Glsl::Fract, [x])])
    },
    |g, ty| {
        let x = g.expression(FLOAT);
        let held = if g.dice.one_in(4) { Node::glsl(Glsl::FAbs, [x]) } else { x.clamped(-1.0, 2.0) };
        let op = if g.dice.one_in(3) { Op::FOrdEqual } else { g.dice.pick(&ORDERS) };
        let test = held.with(op, g.dice.pick(&[-1.0, 0.0, 0.0, 1.0, 2.0])).typed(Type::Bool(1));
        g.chosen(test, ty)
    },
    // A light that is added if it is on.
    |g, ty| {
        let (rest, strength, is_on) = (g.expression(ty), g.expression(FLOAT), g.leaf(Type::Bool(1)));
        let light = Node::core(Op::FMul, [g.leaf(ty), g.swizzled(strength, ty.lanes())]);
        let lit = Node::core(Op::FAdd, [rest.clone(), light]);
        Node::new(Kind::Core(Op::Select), ty, [g.swizzled(is_on, ty.lanes()), lit, rest])
    },
    // The weights of an edge filter.
    |g, ty| {
        let mut sum = g.texel(ty);
        for _ in 0..g.dice.between(2, 5) {
            let tap = g.texel(ty).with(Op::FMul, g.dice.pick(&[1.0, 1.0, 2.0, 4.0, 0.25]));
            sum = Node::core(g.dice.pick(&[Op::FAdd, Op::FSub]), [sum, tap]);
        }
        sum
    },
];

fn dot(a: Node, b: Node) -> Node {
    Node::core(Op::Dot, [a, b]).typed(FLOAT)
}

impl Generator {
    fn power(&mut self, base: Node) -> Node {
        let exponent = Node::constant(base.ty, self.dice.pick(&[0.5, 2.0, 2.2, 3.0, 5.0, 8.0, 20.0, 64.0]));
        Node::glsl(Glsl::Pow, [base, exponent])
    }

    /// A unit vector, at times from a normal map.
    fn direction(&mut self) -> Node {
        let is_mapped = self.dice.one_in(4);
        Node::glsl(
            Glsl::Normalize,
            [if is_mapped { self.texel(VEC3).with(Op::FSub, 0.5) } else { self.leaf(VEC3) }],
        )
    }

    fn chosen(&mut self, test: Node, ty: Type) -> Node {
        Node::new(
            Kind::Core(Op::Select),
            ty,
            [self.swizzled(test, ty.lanes()), self.expression(ty), self.leaf(ty)],
        )
    }
}
