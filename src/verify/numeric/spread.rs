//! The numbers that a trial feeds to a shader. Most spreads aim at one way in which a rewrite can go wrong.

use crate::ir::Graph;
use crate::isa::number::{FX10_STEP, round_fp20};
use crate::model::dice::Dice;
use crate::model::interface::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spread {
    Unit,
    Signed,
    /// Many are far outside the range of fx10.
    Wide,
    /// Most lie within a few steps of fp20 from this number or its negative, so that their differences cancel.
    Close(f32),
    /// Large ones beside fractions, with many that are 0 or 1, as the weights of a `mix` are at its ends.
    FarApart,
    /// Whole numbers, of which many are exact multiples of others.
    Multiples,
    /// Most uniforms are 0, or this number, and attributes lie on both sides of them: divisors vanish, and guards
    /// are at and beyond their edges.
    Edges(f32),
    /// Whatever the user has promised to suit fx10 does.
    Lowp,
}

/// The constants of some graphs that inputs may usefully be equal or close to, as magnitudes.
pub(super) fn literals(graphs: &[&Graph]) -> Vec<f32> {
    let all = graphs.iter().flat_map(|graph| graph.values().filter_map(|value| graph.as_const(value)));
    let mut literals: Vec<f32> = all.map(f32::abs).filter(|size| (0.01..=1e4).contains(size)).collect();
    literals.push(0.5);
    literals.sort_by(f32::total_cmp);
    literals.dedup();
    literals
}

impl Spread {
    /// How many seeds in a row have all the spreads.
    pub const KINDS: u64 = 8;

    /// The spread of a seed, and the width of its target, whose last two columns are drawn.
    pub fn of(seed: u64, literals: &[f32]) -> (Spread, u32) {
        let mut dice = Dice::of(seed);
        let large = &literals[literals.partition_point(|&size| size < 16.0)..];
        match seed % Spread::KINDS {
            0 => (Spread::Unit, 2),
            1 => (Spread::Signed, 2),
            2 => (Spread::Wide, 2),
            3 => (Spread::Close(62.5), 64),
            4 if large.is_empty() || seed / Spread::KINDS % 2 == 1 => (Spread::Close(1022.5), 1024),
            4 => (Spread::Close(dice.pick(large)), 1024),
            5 => (Spread::FarApart, 2),
            6 => (Spread::Multiples, 64),
            _ => (Spread::Edges(dice.pick(literals)), 2),
        }
    }

    /// Whether the three vertices are alike. Interpolation then rounds nothing, so no error of its own hides another.
    pub fn is_flat(self) -> bool {
        matches!(self, Spread::Close(_) | Spread::FarApart | Spread::Multiples)
    }

    pub fn scalar(self, kind: Scalar, is_uniform: bool, mut dice: Dice) -> f32 {
        let x = dice.below(1 << 24) as f32 / (1 << 24) as f32;
        match (kind, self) {
            (Scalar::F32, Spread::Unit) => x,
            (Scalar::F32, Spread::Signed) => 4.0 * x - 2.0,
            (Scalar::F32, Spread::Wide) => (2.0 * x - 1.0) * dice.pick(&[1.0, 4.0, 8.0, 30.0, 500.0]),
            (Scalar::F32, Spread::Close(centre)) => {
                let close = centre * (1.0 + dice.below(3) as f32 / 8192.0);
                round_fp20(dice.pick(&[close, close, close, close, close, -close, 4.0 * x, x]))
            }
            (Scalar::F32, Spread::FarApart) => {
                round_fp20(dice.pick(&[0.0, 1.0, 1.0, x, x, 1e3 * x, 3e4 * x]))
            }
            (Scalar::F32, Spread::Multiples) => {
                dice.pick(&[1.0, 3.0, 7.0, 10.0]) * dice.pick(&[-3.0, -1.0, 0.0, 1.0, 1.0, 1.0, 2.0, 21.0])
            }
            (Scalar::F32, Spread::Edges(edge)) if is_uniform => dice.pick(&[0.0, 0.0, 0.0, edge, -edge, 1.0]),
            (Scalar::F32, Spread::Edges(edge)) => (4.0 * x - 2.0) * edge.max(1.0),
            (Scalar::F32, Spread::Lowp) => (x * 256.0).floor() * FX10_STEP,
            (Scalar::Bool, _) | (_, Spread::Lowp) => (2.0 * x).floor(),
            (Scalar::I32, Spread::Wide | Spread::Multiples) => (24.0 * x).floor() - 8.0,
            (_, Spread::Close(centre)) if centre < 64.0 => centre.floor() - (3.0 * x).floor(),
            (Scalar::I32 | Scalar::U32, _) => (4.0 * x).floor(),
        }
    }
}
