//! The MFU. Its results are the nearest fp20 to the exact ones, which is an assumption.

use super::word::{Content, Word};
use super::{Pixel, Row};
use crate::isa::fragment::{Interpolator, Mfu, SfuOp};
use crate::isa::number::Part;
use crate::sim::fault::{Cause, Undefined, Value};
use crate::sim::tram::Tram;

pub(super) fn run(mfu: &Mfu, pixel: &mut Pixel, row: Row, tram: &Tram) {
    if *mfu == Mfu::CUBE {
        pixel.cube_serial += 1;
        for axis in 0..3 {
            let content = Content::Cube { axis, serial: pixel.cube_serial };
            *row.word(pixel, axis) = Word::opaque(row.get(pixel, axis, Part::Fp20), content);
        }
        return;
    }
    // `bary` names no row register, and the rasteriser has the weights ready.
    if let Some(k) = mfu.sfu_register.as_row() {
        *row.word(pixel, k) = special(mfu.sfu, pixel, row, k);
    }
    let products = mfu.multipliers.map(|multiplier| {
        let k = multiplier.dest.as_row()?;
        let factor = |k| row.get(pixel, k, Part::Fp20);
        Some((k, multiplier.sources.iter().filter_map(|source| source.as_row()).map(factor).product()))
    });
    for (k, product) in products.into_iter().flatten() {
        row.word(pixel, k).set(Part::Fp20, product);
    }
    for (k, interpolator) in (0..).zip(mfu.interpolators) {
        interpolate(interpolator, pixel, row, k, tram);
    }
}

fn special(op: SfuOp, pixel: &mut Pixel, row: Row, k: u8) -> Word {
    let operand = match op.preparation() {
        Some(pre) => row.word(pixel, k).open(Content::Prepared(pre), Cause::Unprepared, row.place),
        None => row.get(pixel, k, Part::Fp20),
    };
    let negative = Undefined { cause: Cause::Negative, place: row.place };
    let non_negative: Value = operand.and_then(|x| if x < 0.0 { Err(negative) } else { Ok(x) });
    // Infinite results become the largest fp20.
    let result = match op {
        SfuOp::Idle => return *row.word(pixel, k),
        SfuOp::PreEx2 | SfuOp::PreSin | SfuOp::PreCos => return Word::opaque(operand, Content::Prepared(op)),
        SfuOp::Rcp => operand.map(f32::recip),
        SfuOp::Rsq => non_negative.map(|x| x.sqrt().recip()),
        SfuOp::Lg2 => non_negative.map(libm::log2f),
        SfuOp::Sqrt => non_negative.map(f32::sqrt),
        SfuOp::Ex2 => operand.map(libm::exp2f),
        SfuOp::Sin => operand.map(libm::sinf),
        SfuOp::Cos => operand.map(libm::cosf),
        SfuOp::Frc => operand.map(|x| x - x.floor()),
    };
    Word::new(Part::Fp20, result)
}

fn interpolate(interpolator: Interpolator, pixel: &mut Pixel, row: Row, k: u8, tram: &Tram) {
    let input = pixel.input;
    let cell = |tram_row, part| tram.interpolate(tram_row, k.into(), part, input.weights, row.place);
    let word = row.word(pixel, k);
    match interpolator {
        Interpolator::Idle => {}
        Interpolator::Fp20 { row, saturate } => {
            word.set(Part::Fp20, cell(row, Part::Fp20).map(|x| if saturate { x.clamp(0.0, 1.0) } else { x }));
        }
        Interpolator::Fx10 { row } => {
            word.set(Part::Fx10Low, cell(row, Part::Fx10Low));
            word.set(Part::Fx10High, cell(row, Part::Fx10High));
        }
        Interpolator::Depth { row } if tram.has_depth(row, k.into()) => *word = Word::from_bits(input.depth),
        Interpolator::Depth { .. } => {
            word.set(Part::Fp20, Err(Undefined { cause: Cause::EmptyCell, place: row.place }));
        }
    }
}
