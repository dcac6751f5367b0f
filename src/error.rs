//! What a refused request returns.

use std::fmt;

use crate::diagnostic::{Code, Diagnostic, Severity};

/// Why a request was refused: at least one error, with any warnings found on the way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Error {
    /// The errors and warnings, in the order in which they were found.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// Whether the compiler is at fault, and not its input.
    pub fn is_internal(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Internal)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        for (index, error) in errors.enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(formatter, "{separator}error[{}]: {}", error.code.as_str(), error.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Error { diagnostics }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        (*diagnostic).into()
    }
}
