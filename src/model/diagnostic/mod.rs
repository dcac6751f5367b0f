//! Errors and warnings, as data.

mod code;
mod error;
mod place;
mod render;

pub use code::Code;
pub use error::Error;
pub(crate) use error::verdict;
pub use place::{Place, Related};

use crate::model::interface::Stage;
use crate::model::source::Origin;

/// Whether a diagnostic stops the compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The program is compiled, but may not do what was meant.
    Warning,
    /// The input is refused.
    Error,
}

/// One error or warning: its place, its cause and a way out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the compile.
    pub severity: Severity,
    /// The stable code.
    pub code: Code,
    /// The cause, in one line.
    pub message: String,
    /// Background, such as the hardware limit behind a refusal.
    pub notes: Vec<String>,
    /// A way round.
    pub help: Option<String>,
    /// The stage whose module it is about.
    pub stage: Option<Stage>,
    /// The input that it is about, as the caller named it.
    pub module: Option<String>,
    /// The source line, if debug information gives one.
    pub place: Option<Place>,
    /// The calls that led to `place`, innermost first.
    pub called_from: Vec<Place>,
    /// Other places that bear on it.
    pub related: Vec<Related>,
    /// Passes know places only as origins; the driver resolves them before a caller sees them.
    pub(crate) origin: Origin,
    pub(crate) related_origins: Vec<(Origin, String)>,
}

/// What a pass returns. The box keeps the successful path small.
pub(crate) type Outcome<T> = Result<T, Box<Diagnostic>>;

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: message.into(),
            notes: Vec::new(),
            help: None,
            stage: None,
            module: None,
            place: None,
            called_from: Vec::new(),
            related: Vec::new(),
            origin: Origin::NONE,
            related_origins: Vec::new(),
        }
    }

    /// A warning with no place yet.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(code, message) }
    }

    /// A broken invariant of the compiler's own, found in `pass`.
    pub(crate) fn internal(pass: &str, message: impl std::fmt::Display) -> Self {
        Diagnostic::error(Code::Internal, format!("internal error in `{pass}`: {message}"))
            .help("this is a fault of ar20c; please report it with the input modules")
    }

    pub(crate) fn at(self, origin: Origin) -> Self {
        Diagnostic { origin, ..self }
    }

    pub(crate) fn in_stage(self, stage: Stage) -> Self {
        Diagnostic { stage: Some(stage), ..self }
    }

    /// Points at a second place; `message` says what is there.
    pub(crate) fn see(mut self, origin: Origin, message: impl Into<String>) -> Self {
        self.related_origins.push((origin, message.into()));
        self
    }

    /// Names the input file that it is about.
    #[must_use]
    pub fn in_module(self, module: impl Into<String>) -> Self {
        Diagnostic { module: Some(module.into()), ..self }
    }

    /// Places it at a byte offset in the text of the file called `name`.
    #[must_use]
    pub fn in_text(self, name: &str, text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let place = Place {
            column: Some(before[start..].chars().count() as u32 + 1),
            excerpt: text[start..].lines().next().map(str::to_owned),
            ..Place::new(name, before.matches('\n').count() as u32 + 1)
        };
        Diagnostic { place: Some(place), ..self.in_module(name) }
    }

    /// Adds a line of background.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Gives the way round.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Diagnostic { help: Some(help.into()), ..self }
    }
}
