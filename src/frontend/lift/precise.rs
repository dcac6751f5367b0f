//! Which instructions must be computed as written. The rule for arithmetic allows these only exact rewrites.

use spirv::{Decoration, ExecutionMode, FPFastMathMode as Fast};

use crate::frontend::read::{EntryPoint, Id, Module};
use crate::model::interface::Stage;

/// Whether a fast-math mask withholds something that the optimizer takes for granted.
fn is_strict(mask: u32) -> bool {
    let mask = Fast::from_bits_retain(mask);
    let needed = Fast::NOT_NAN | Fast::NOT_INF | Fast::ALLOW_CONTRACT | Fast::ALLOW_REASSOC;
    !mask.contains(Fast::FAST) && !mask.contains(needed)
}

/// Whether an instruction with no decoration is precise.
pub(super) fn by_default(module: &Module<'_>, entry: &EntryPoint) -> bool {
    let by_mode = module.execution_modes(entry).any(|(mode, instruction)| match mode {
        ExecutionMode::ContractionOff | ExecutionMode::SignedZeroInfNanPreserve => true,
        ExecutionMode::FPFastMathDefault => module.literal(instruction.word(4)).is_none_or(is_strict),
        _ => false,
    });
    // A shader that looks for NaN must find that of `x * 0.0` too.
    by_mode || (entry.stage == Stage::Vertex && module.contents.tests_of_nan)
}

/// Whether the instruction with the result `id` is precise.
pub(super) fn is_precise(module: &Module<'_>, id: Id, by_default: bool) -> bool {
    if module.annotation_count(id) == 0 {
        return by_default;
    }
    module.decoration(id, Decoration::NoContraction).is_some()
        || module.decoration(id, Decoration::FPFastMathMode).map_or(by_default, is_strict)
}
