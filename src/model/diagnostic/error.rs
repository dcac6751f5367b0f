//! The library's one error type.

use std::fmt;

use super::{Code, Diagnostic, Severity};
use crate::model::options::Options;

/// Why an input was refused: every error that was found, with the warnings beside them.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// At least one of `diagnostics` is an error.
    pub(crate) fn new(diagnostics: Vec<Diagnostic>) -> Self {
        Error { diagnostics }
    }

    /// The internal error for the payload of a caught panic.
    pub fn from_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Diagnostic::internal("ar20c", text).into()
    }

    /// The errors and warnings, in the order in which they were found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// As [`Error::diagnostics`], by value.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// Whether the fault is the compiler's own and not the input's.
    pub fn is_internal(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Internal)
    }

    /// Names the input file in each diagnostic that has none yet.
    #[must_use]
    pub fn in_module(mut self, module: &str) -> Self {
        for diagnostic in &mut self.diagnostics {
            diagnostic.module.get_or_insert_with(|| module.to_owned());
        }
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Error::new(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Error::new(diagnostics)
    }
}

impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Error::from(*diagnostic)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&texts.join("\n"))
    }
}

impl std::error::Error for Error {}

impl Options {
    /// Drops the warnings that are allowed, and makes the others errors if that is asked for.
    pub fn apply_to_warnings(&self, diagnostics: &mut Vec<Diagnostic>) {
        let is_warning = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Warning;
        diagnostics.retain(|diagnostic| !is_warning(diagnostic) || !self.allowed.contains(&diagnostic.code));
        for warning in diagnostics.iter_mut().filter(|it| self.warnings_are_errors && is_warning(it)) {
            warning.severity = Severity::Error;
            warning.notes.push(format!(
                "`-Werror` makes this warning an error, unless `-A {}` allows it",
                warning.code.as_str()
            ));
        }
    }
}

/// The warnings, or all of `diagnostics` as a refusal if one of them is an error.
pub(crate) fn verdict(mut diagnostics: Vec<Diagnostic>, options: &Options) -> Result<Vec<Diagnostic>, Error> {
    options.apply_to_warnings(&mut diagnostics);
    if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        return Err(Error::new(diagnostics));
    }
    Ok(diagnostics)
}
