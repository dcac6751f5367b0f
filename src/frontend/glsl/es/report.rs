//! Collects the errors and warnings of one shader.

use super::limits::{Limit, MESSAGES};
use super::source::{Sources, Span};
use crate::model::diagnostic::{Code, Diagnostic, Related};
use crate::model::interface::Stage;

pub(super) struct Report {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    pub stage: Stage,
    /// Whether only what stops the reading counts, because another compiler will judge the rest.
    pub is_lenient: bool,
    errors: usize,
    is_stopped: bool,
}

/// The message just made, to which more can be added. It is absent if there are too many already.
pub(super) struct Remark<'a>(Option<&'a mut Diagnostic>, &'a Sources);

impl Remark<'_> {
    pub fn help(mut self, help: impl Into<String>) -> Self {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.help = Some(help.into());
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.notes.push(note.into());
        }
        self
    }

    /// Points at a second place; `message` says what is there.
    pub fn see(self, at: Span, message: &str) -> Self {
        let sources = self.1;
        self.see_in(sources, at, message)
    }

    /// As [`Remark::see`], for a place in another shader.
    pub fn see_in(mut self, sources: &Sources, at: Span, message: &str) -> Self {
        if let Some(diagnostic) = &mut self.0 {
            diagnostic.related.push(Related { message: message.into(), place: sources.place(at) });
        }
        self
    }
}

impl Report {
    pub fn new(stage: Stage) -> Self {
        let (sources, diagnostics) = Default::default();
        Report { sources, diagnostics, stage, is_lenient: false, errors: 0, is_stopped: false }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether there is no point in reading on.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    #[cold]
    pub fn error(&mut self, at: Span, message: impl Into<String>) -> Remark<'_> {
        self.error_with(Code::Glsl, at, message)
    }

    pub fn error_with(&mut self, code: Code, at: Span, message: impl Into<String>) -> Remark<'_> {
        if self.is_lenient {
            return Remark(None, &self.sources);
        }
        let is_last = self.errors + 1 == MESSAGES;
        let remark = self.refuse(at, Diagnostic::error(code, message), is_last);
        if is_last { remark.note(format!("ar20c stops after {MESSAGES} errors")) } else { remark }
    }

    /// An error after which nothing more is read.
    #[cold]
    pub fn fatal(&mut self, at: Span, message: impl Into<String>) -> Remark<'_> {
        self.refuse(at, Diagnostic::error(Code::Glsl, message), true)
    }

    /// Whether `count` is within the limit. If not, that is an error after which nothing more is read.
    #[inline]
    pub fn within(&mut self, at: Span, count: usize, limit: Limit) -> bool {
        if count > limit.0 {
            self.exceed(at, limit);
        }
        count <= limit.0
    }

    #[cold]
    fn exceed(&mut self, at: Span, Limit(most, unit): Limit) {
        let message = format!("the shader exceeds the limit of {most} {unit}");
        self.refuse(at, Diagnostic::error(Code::InputLimit, message), true)
            .help("make it smaller or simpler");
    }

    /// Warns of what the specification forbids and ar20c takes. Each message is given once.
    #[cold]
    pub fn tolerate(&mut self, at: Span, message: impl Into<String>) -> Remark<'_> {
        let warning = Diagnostic::warning(Code::NonStandardGlsl, message);
        let is_new = !self.diagnostics.iter().any(|earlier| earlier.message == warning.message);
        let is_wanted = is_new && !self.is_lenient && self.diagnostics.len() - self.errors < MESSAGES;
        self.add(at, Some(warning).filter(|_| is_wanted && !self.is_stopped))
    }

    fn refuse(&mut self, at: Span, error: Diagnostic, stops: bool) -> Remark<'_> {
        let error = Some(error).filter(|_| !self.is_stopped);
        self.errors += usize::from(error.is_some());
        self.is_stopped |= stops;
        self.add(at, error)
    }

    fn add(&mut self, at: Span, diagnostic: Option<Diagnostic>) -> Remark<'_> {
        let Some(mut diagnostic) = diagnostic else { return Remark(None, &self.sources) };
        diagnostic.place = Some(self.sources.place(at));
        self.diagnostics.push(diagnostic.in_stage(self.stage).in_module(&*self.sources.files[0].path));
        Remark(self.diagnostics.last_mut(), &self.sources)
    }
}
