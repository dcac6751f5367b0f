//! The limits that make lifting end quickly on any module. Each is far above what fits the hardware.

use crate::model::diagnostic::{Code, Diagnostic, Outcome};

/// Instructions that are evaluated, after inlining. Debug instructions do not count.
const STEPS: usize = 1 << 20;
/// Scalars that are copied or compared.
const COPIES: usize = 1 << 24;
/// Instructions and table entries that are only looked at, debug instructions among them.
const PASSED_OVER: usize = 1 << 27;
/// Values in the graph, dead ones included.
pub(super) const VALUES: usize = 1 << 16;
/// Scalars in one value or writable variable.
pub(super) const VALUE_SCALARS: u32 = 1 << 14;
/// Scalars in all the writable variables that exist at one time.
pub(super) const CELLS: usize = 1 << 16;
/// Scalars in one uniform or input variable.
pub(super) const EXTERNAL_SCALARS: u32 = 1 << 24;
/// Entries of the interface.
pub(super) const INTERFACE_ENTRIES: usize = 1 << 14;
/// Nested calls.
pub(super) const CALL_DEPTH: usize = 256;
/// Nested loops, with calls inlined.
pub(super) const LOOP_DEPTH: usize = 64;
/// Nested types.
pub(super) const TYPE_DEPTH: u32 = 255;
/// Paths of one function that wait for their block: nested selections, cases, returns and breaks.
pub(super) const WAITING_PATHS: usize = 4096;

/// What has been spent so far.
#[derive(Default)]
pub(super) struct Budget {
    steps: usize,
    copies: usize,
    passed_over: usize,
}

impl Budget {
    /// Charges the evaluation of `count` instructions.
    #[inline]
    pub fn step(&mut self, count: usize) -> Outcome<()> {
        self.steps += count;
        if self.steps > STEPS { Err(exceeded(STEPS, "instructions")) } else { Ok(()) }
    }

    #[inline]
    pub fn copy(&mut self, scalars: usize) -> Outcome<()> {
        self.copies += scalars;
        if self.copies > COPIES { Err(exceeded(COPIES, "copies of scalars")) } else { Ok(()) }
    }

    #[inline]
    pub fn pass_over(&mut self, count: usize) -> Outcome<()> {
        self.passed_over += count;
        if self.passed_over > PASSED_OVER { Err(exceeded(PASSED_OVER, "lookups")) } else { Ok(()) }
    }
}

/// The shader has more than `limit` of `what`.
#[cold]
pub(super) fn exceeded(limit: usize, what: &str) -> Box<Diagnostic> {
    let message = format!("with its calls inlined, the shader exceeds the limit of {limit} {what}");
    Box::new(
        Diagnostic::error(Code::InputLimit, message).help("shorten the shader, or split the work into draws"),
    )
}

pub(super) fn value_too_large() -> Diagnostic {
    Diagnostic::error(
        Code::InputLimit,
        format!("a value or variable exceeds the limit of {VALUE_SCALARS} scalars"),
    )
    .help("use a smaller array, or keep the data in a texture")
}
