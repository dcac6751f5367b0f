//! What a request returns beside its warnings.

use super::diagnostic::Diagnostic;
use super::program::Program;

/// The result of a request that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled<T = Program> {
    /// What was asked for.
    pub output: T,
    /// What may not do what its author meant.
    pub warnings: Vec<Diagnostic>,
}
