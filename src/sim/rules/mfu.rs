//! The MFU instructions that are known to work, alone and one after another.

use crate::isa::fragment::{Interpolator, Mfu, MulSource, Multiplier, SfuOp};
use crate::sim::fault::{Fault, Place, require};

/// The registers of its row that an instruction touches, with `mk` in bit `k`.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    /// What the special function and the multipliers read.
    pub read: u8,
    /// What they write.
    pub computed: u8,
    pub interpolated: u8,
}

/// Checks one instruction by itself.
pub(super) fn check(mfu: &Mfu, place: Place) -> Result<Access, Fault> {
    let rule = |holds, rule| require(holds, place, rule);
    rule(mfu.unknown == 0, "bits with no known meaning are set")?;
    let mut interpolated = 0;
    for (k, interpolator) in mfu.interpolators.iter().enumerate() {
        let is_depth = matches!(interpolator, Interpolator::Depth { .. });
        rule(k == 3 || !is_depth, "only interpolator 3 loads the depth")?;
        interpolated |= u8::from(*interpolator != Interpolator::Idle) << k;
    }
    if mfu.has_form(Mfu::BARY) {
        return Ok(Access { interpolated, ..Access::default() });
    }
    let alone = mfu.sfu == SfuOp::Idle || interpolated == 0;
    rule(alone, "no special function but `bary` is known to work beside interpolators")?;
    if *mfu == Mfu::CUBE {
        return Ok(Access { read: 0b0111, computed: 0b0111, interpolated });
    }

    let outside_row = || Fault::new(place, "outside `bary` and `cube`, the MFU reaches only m0 to m3");
    let operand = 1 << mfu.sfu_register.as_row().ok_or_else(outside_row)?;
    let special = if mfu.sfu == SfuOp::Idle { 0 } else { operand };
    let mut access = Access { read: special, computed: special, interpolated };
    for multiplier in mfu.multipliers.iter().filter(|&&multiplier| multiplier != Multiplier::IDLE) {
        for source in multiplier.sources.into_iter().filter(|&source| source != MulSource::ONE) {
            access.read |= 1 << source.as_row().ok_or_else(outside_row)?;
        }
        let dest = 1 << multiplier.dest.as_row().ok_or_else(outside_row)?;
        rule(access.computed & dest == 0, "a register is written twice")?;
        access.computed |= dest;
    }
    let apart = (access.read | access.computed) & interpolated == 0;
    rule(apart, "an interpolator writes a register of a multiplier beside it")?;
    Ok(access)
}
