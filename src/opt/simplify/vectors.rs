//! Rules for dot products and normalized vectors.

use smallvec::SmallVec;

use super::Rewriter;
use crate::ir::{Op, Value};

type Lanes = SmallVec<[Value; 4]>;

impl Rewriter<'_> {
    /// A dot product in a form that `dot(b, a)` and `dot(a, -b)` share with it.
    pub(super) fn dot(&mut self, args: &[Value]) -> Value {
        let graph = &mut *self.graph;
        let mut args: SmallVec<[Value; 8]> = args.into();
        let mut sign = 1.0;
        for side in 0..2 {
            if args.iter().skip(side).step_by(2).all(|&lane| graph[lane].op == Op::Neg) {
                args.iter_mut().skip(side).step_by(2).for_each(|lane| *lane = graph.args(*lane)[0]);
                sign = -sign;
            }
        }
        if args[0] > args[1] {
            args.chunks_exact_mut(2).for_each(|pair| pair.swap(0, 1));
        }
        let dot = graph.add(Op::Dot, &args, self.origin);
        graph.with_const(Op::Mul, dot, sign, self.origin)
    }

    /// Whether `value` is the dot product of two unit vectors, which cannot exceed 1.
    pub(super) fn is_cosine(&self, value: Value) -> bool {
        let value = self.graph.operand_of(Op::Neg, value).unwrap_or(value);
        let side = |first: usize| {
            self.graph.args(value).iter().skip(first).step_by(2).copied().collect::<SmallVec<[Value; 4]>>()
        };
        self.cosines.contains(&value)
            || (self.graph[value].op == Op::Dot
                && self.is_unit_vector(&side(0))
                && self.is_unit_vector(&side(1)))
    }

    /// The dot product of a vector with a unit vector's reflection in another, from its products with those two. That
    /// needs neither the reflection nor any lane that is normalized. Each lane of the reflection is a difference of
    /// rounded products, so it errs as much as this does.
    pub(super) fn reflected_dot(&mut self, args: &[Value]) -> Option<Value> {
        (0..2).find_map(|side| {
            let lanes = |side: usize| args.iter().skip(side).step_by(2).copied();
            let graph = &*self.graph;
            let parts = |lane: Value| {
                let (incident, subtracted) =
                    graph.operands_of(Op::Add, lane).filter(|_| !graph[lane].precise)?;
                let (normal, twice) = graph.operands_of(Op::Mul, graph.operand_of(Op::Neg, subtracted)?)?;
                Some([incident, normal, twice])
            };
            let parts: SmallVec<[[Value; 3]; 4]> = lanes(side).map(parts).collect::<Option<_>>()?;
            let [incident, normal, twice] =
                [0, 1, 2].map(|part| parts.iter().map(|it| it[part]).collect::<Lanes>());
            let is_rounded = incident.iter().all(|&lane| graph.as_const(lane).is_none());
            (is_rounded
                && self.is_unit_vector(&incident)
                && self.is_unit_vector(&normal)
                && !(self.is_fixed)())
            .then_some(())?;
            let cosine = self.dot_of(&normal, &incident);
            twice.iter().all(|&twice| self.graph.scaled(twice) == Some((cosine, 2.0))).then_some(())?;
            let other: Lanes = lanes(1 - side).collect();
            let (direct, mirrored) = (self.dot_of(&incident, &other), self.dot_of(&normal, &other));
            let turn = self.graph.binary(Op::Mul, mirrored, twice[0], self.origin);
            let result = self.graph.sub(direct, turn, self.origin);
            if self.is_unit_vector(&other) {
                self.cosines.push(result);
            }
            Some(result)
        })
    }

    fn dot_of(&mut self, a: &[Value], b: &[Value]) -> Value {
        self.dot(&a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect::<SmallVec<[Value; 8]>>())
    }

    /// Whether `vector` is constant and no longer than 1, or is `v * rsq(dot(v, v))`.
    fn is_unit_vector(&self, vector: &[Value]) -> bool {
        let graph = &*self.graph;
        if let Some(square) =
            vector.iter().map(|&lane| graph.as_const(lane).map(|x| x * x)).sum::<Option<f32>>()
        {
            return square <= 1.0 + 4.0 * f32::EPSILON;
        }
        let parts = |lane: Value| {
            let (a, b) = graph.operands_of(Op::Mul, graph.operand_of(Op::Neg, lane).unwrap_or(lane))?;
            [(a, b), (b, a)].into_iter().find_map(|(x, scale)| Some((x, graph.operand_of(Op::Rsq, scale)?)))
        };
        let Some((_, square)) = parts(vector[0]).filter(|&(_, square)| graph[square].op == Op::Dot) else {
            return false;
        };
        let mut squared: SmallVec<[Value; 4]> =
            graph.args(square).chunks_exact(2).filter(|p| p[0] == p[1]).map(|p| p[0]).collect();
        2 * squared.len() == graph.args(square).len()
            && vector.iter().all(|&lane| {
                let found = parts(lane)
                    .and_then(|(x, other)| squared.iter().position(|&y| (y, square) == (x, other)));
                found.map(|index| squared.remove(index)).is_some()
            })
    }

    /// A lane of `normalize(texel - 0.5)` as one of `normalize(2 * texel - 1)`, whose operands are mere modifiers.
    pub(super) fn unit_texel(&mut self, lane: Value, scale: Value) -> Option<Value> {
        let (graph, origin) = (&mut *self.graph, self.origin);
        let square = graph.operand_of(Op::Rsq, scale).filter(|&square| graph[square].op == Op::Dot)?;
        let centred = |value: Value| {
            let (texel, half) = graph.operands_of(Op::Add, value)?;
            (matches!(graph[texel].op, Op::Texel(_)) && graph.as_const(half) == Some(-0.5)).then_some(texel)
        };
        let lanes = graph.args(square).iter().chain([&lane]).map(|&value| centred(value));
        let mut lanes: SmallVec<[Value; 9]> = lanes.collect::<Option<_>>()?;
        for lane in &mut lanes {
            let doubled = graph.with_const(Op::Mul, *lane, 2.0, origin);
            *lane = graph.with_const(Op::Add, doubled, -1.0, origin);
        }
        let lane = lanes.pop()?;
        let square = graph.add(Op::Dot, &lanes, graph[square].origin);
        let scale = graph.unary(Op::Rsq, square, graph[scale].origin);
        Some(graph.binary(Op::Mul, lane, scale, origin))
    }
}
