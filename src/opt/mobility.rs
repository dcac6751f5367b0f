//! Which fragment values the vertex stage could compute instead.
//!
//! One that is the same over a primitive can travel flat, since interpolation need not keep it exact. One that is
//! affine in the smooth varyings can be interpolated itself: clamps, products of two varyings, and flat times
//! smooth are not affine.

use super::rule::{Rule, signs_shown};
use crate::ir::{Graph, Leaves, Op, Table};

/// How freely a value can move to the vertex stage, from the most free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mobility {
    /// It depends on constants and uniforms alone.
    Uniform,
    /// It is the same over a primitive.
    Flat,
    /// It is an affine function of smooth varyings.
    Affine,
    Fixed,
}

impl Mobility {
    /// That of a sum.
    pub fn plus(self, other: Mobility) -> Mobility {
        match (self.min(other), self.max(other)) {
            (Mobility::Flat, Mobility::Affine) => Mobility::Fixed,
            (_, least_free) => least_free,
        }
    }

    /// That of a product.
    pub fn times(self, other: Mobility) -> Mobility {
        if (self, other) == (Mobility::Affine, Mobility::Affine) { Mobility::Fixed } else { self.plus(other) }
    }
}

/// The mobility of every value of a placed fragment graph.
pub(crate) fn mobilities(graph: &Graph, leaves: &Leaves, rule: &Rule) -> Table<Mobility> {
    let shown = signs_shown(graph);
    let mut all: Table<Mobility> = Table::with_capacity(graph.len());
    for value in graph.values() {
        let (node, args) = (&graph[value], graph.args(value));
        let of = |index: usize| all[args[index]];
        let sum_from = |first: usize| (first..args.len()).map(of).fold(Mobility::Uniform, Mobility::plus);
        let may_overflow = |x: usize, factor: usize| {
            of(x) == Mobility::Affine && shown[value] && !rule.may_interpolate(args[x], args[factor])
        };
        let not_affine = |mobility| if mobility == Mobility::Affine { Mobility::Fixed } else { mobility };
        all.insert(
            value,
            match node.op {
                Op::Const(_) | Op::Undef | Op::Uniform(_) | Op::Driver(_) => Mobility::Uniform,
                Op::Varying { place, .. } if leaves.varying(place).is_some_and(|facts| facts.uniform) => {
                    Mobility::Uniform
                }
                Op::Varying { flat: true, .. } => Mobility::Flat,
                Op::Varying { .. } => Mobility::Affine,
                Op::Sample { .. } | Op::Ddx | Op::Ddy => Mobility::Fixed,
                _ if args.is_empty() || node.precise => Mobility::Fixed,
                Op::Mul | Op::Dot if (0..args.len()).any(|x| may_overflow(x, x ^ 1)) => Mobility::Fixed,
                Op::Mix if may_overflow(2, 0) || may_overflow(2, 1) => Mobility::Fixed,
                Op::Neg | Op::Add => sum_from(0),
                Op::Mul | Op::Dot => (0..args.len())
                    .step_by(2)
                    .map(|pair| of(pair).times(of(pair + 1)))
                    .fold(Mobility::Uniform, Mobility::plus),
                Op::Mix => of(0).plus(of(1)).times(of(2)),
                Op::Select | Op::Pick => not_affine(of(0)).times(sum_from(1)),
                _ => not_affine(sum_from(0)),
            },
        );
    }
    all
}
