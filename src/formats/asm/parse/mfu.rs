//! An MFU instruction of the fragment language.

use super::fragment::raw_pair;
use super::{Parsed, Scanner};
use crate::isa::fragment::{
    Interpolator, Mfu, MulDest, MulSource, Multiplier, SfuOp, SfuRegister, TRAM_ROWS,
};

pub(in crate::formats::asm) const NAMED_SOURCES: [(&str, MulSource); 4] = [
    ("sfu", MulSource::SFU),
    ("bar0", MulSource::COEFFICIENTS[0]),
    ("bar1", MulSource::COEFFICIENTS[1]),
    ("#1", MulSource::ONE),
];

/// What follows `MFU:`.
pub(in crate::formats::asm) fn instruction(s: &mut Scanner) -> Parsed<Mfu> {
    if s.eat("NOP") {
        return Ok(Mfu::IDLE);
    }
    if let Some(words) = raw_pair(s)? {
        return Ok(Mfu::decode(words));
    }
    let mut mfu = Mfu::IDLE;
    if !clause(s, &mut mfu)? {
        return s.expected("`sfu:`, `mul0:`, `mul1:`, `ipl:`, `NOP` or two hex words");
    }
    for _ in 1..4 {
        clause(s, &mut mfu)?;
    }
    Ok(mfu)
}

/// Whether there was a clause.
fn clause(s: &mut Scanner, mfu: &mut Mfu) -> Parsed<bool> {
    if s.eat("sfu:") {
        let Some(op) = s.choose(SfuOp::ALL.iter().map(|&op| (op.name(), op))) else {
            return s.expected("a special function");
        };
        (mfu.sfu, mfu.sfu_register) = (op, SfuRegister(s.expect_numbered("r", 64)?));
    } else if let Some(index) = s.choose([("mul0:", 0), ("mul1:", 1)]) {
        mfu.multipliers[index] = Multiplier { dest: dest(s)?, sources: [s.next(source)?, s.next(source)?] };
    } else if s.eat("ipl:") {
        let all = [interpolator(s)?, s.next(interpolator)?, s.next(interpolator)?, s.next(interpolator)?];
        mfu.interpolators = all.map(|(interpolator, _)| interpolator);
        mfu.unknown = (0..4).filter(|&k| all[k].1).map(Mfu::saturate_bit).sum();
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn dest(s: &mut Scanner) -> Parsed<MulDest> {
    if s.eat("bar") {
        Ok(MulDest::WEIGHT)
    } else if let Some(code) = s.numbered("dst", 8)? {
        Ok(MulDest(code))
    } else {
        s.expect_numbered("r", 4).map(MulDest::row)
    }
}

fn source(s: &mut Scanner) -> Parsed<MulSource> {
    if let Some(source) = s.choose(NAMED_SOURCES) {
        Ok(source)
    } else if let Some(code) = s.numbered("src", 16)? {
        Ok(MulSource(code))
    } else {
        s.expect_numbered("r", 4).map(MulSource::row)
    }
}

/// The interpolator, and whether it has a clamp that its form has no place for.
fn interpolator(s: &mut Scanner) -> Parsed<(Interpolator, bool)> {
    let saturate = s.eat("sat");
    if saturate {
        s.expect("(")?;
    }
    let interpolator = if s.eat("NOP") {
        if saturate { Interpolator::Depth { row: 0 } } else { Interpolator::Idle }
    } else {
        let row = s.expect_numbered("t", TRAM_ROWS as u8)?;
        s.expect(".")?;
        let formats = [("fp20", Interpolator::Fp20 { row, saturate }), ("fx10", Interpolator::Fx10 { row })];
        s.choose(formats).map_or_else(|| s.expected("`fp20` or `fx10`"), Ok)?
    };
    if saturate {
        s.expect(")")?;
    }
    Ok((interpolator, saturate && matches!(interpolator, Interpolator::Fx10 { .. })))
}
