//! Prints diagnostics and chooses the exit status.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use ar20c::{Code, Compiled, Diagnostic, Error};
use clap::ValueEnum;

use crate::files;

const REFUSED: u8 = 1;
const USAGE: u8 = 2;
/// `EX_SOFTWARE` of `sysexits.h`.
const INTERNAL: u8 = 70;

/// The file and line of the first panic, which the payload of a caught one lacks.
static PANIC_PLACE: OnceLock<String> = OnceLock::new();

/// What a subcommand returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a subcommand stopped.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The library refused the input.
    Refused(Error),
    /// The command line is wrong in a way that its parser cannot see.
    Usage(String),
    /// The causes have been printed; `internal` tells whether the compiler was at fault.
    Reported { internal: bool },
}

impl Failure {
    /// A failure that concerns the file called `name`.
    pub fn file(name: impl Into<String>, code: Code, message: impl Into<String>) -> Self {
        Failure::Refused(Diagnostic::error(code, message).in_module(name).into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Refused(error)
    }
}

/// How diagnostics are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Text with source excerpts
    #[default]
    Human,
    /// One JSON object a line
    Json,
}

/// Writes to standard error. A failure to do so is ignored, since there is nowhere left to report it.
pub struct Reporter {
    format: MessageFormat,
}

impl Reporter {
    /// A reporter that prints in `format`.
    pub fn new(format: MessageFormat) -> Self {
        Reporter { format }
    }

    /// Prints errors and warnings.
    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let mut diagnostic = diagnostic.clone();
            // A relative name is from wherever the front end ran, which is often the module's folder.
            let module = Path::new(diagnostic.module.as_deref().unwrap_or_default()).to_owned();
            let beside = |file: &str| files::read_source(module.parent()?.join(file).to_str()?);
            diagnostic.load_excerpts(|file| files::read_source(file).or_else(|| beside(file)));
            if diagnostic.code == Code::Internal {
                diagnostic.notes.extend(PANIC_PLACE.get().map(|place| format!("panicked at {place}")));
            }
            let text = match self.format {
                MessageFormat::Human => diagnostic.styled(),
                MessageFormat::Json => diagnostic.to_json(),
            };
            self.text(&format!("{text}\n"));
        }
    }

    /// Prints the warnings of a request that succeeded, and returns its output.
    pub fn warnings<T>(&self, compiled: Compiled<T>) -> T {
        self.diagnostics(&compiled.warnings);
        compiled.output
    }

    /// Prints one line for people, unless the reader expects JSON.
    pub fn remark(&self, line: &str) {
        if self.format == MessageFormat::Human {
            self.text(&format!("{line}\n"));
        }
    }

    /// Prints text that is no diagnostic, such as a dump or a summary.
    pub fn text(&self, text: &str) {
        let _ = anstream::stderr().lock().write_all(text.as_bytes());
    }

    /// Prints a failure and returns its exit status.
    pub fn failure(&self, failure: Failure) -> u8 {
        match failure {
            Failure::Refused(error) => {
                self.diagnostics(error.diagnostics());
                if error.is_internal() { INTERNAL } else { REFUSED }
            }
            Failure::Usage(message) => {
                self.text(&format!("error: {message}\n\nFor more information, try '--help'.\n"));
                USAGE
            }
            Failure::Reported { internal: true } => INTERNAL,
            Failure::Reported { internal: false } => REFUSED,
        }
    }

    /// Runs a subcommand, and turns its outcome or its panic into an exit status.
    pub fn finish(&self, run: impl FnOnce() -> Outcome) -> ExitCode {
        let default_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANIC_PLACE.get_or_init(|| info.location().map(ToString::to_string).unwrap_or_default());
            if std::env::var_os("RUST_BACKTRACE").is_some() {
                default_hook(info);
            }
        }));
        let outcome = panic::catch_unwind(AssertUnwindSafe(run));
        let outcome = outcome.unwrap_or_else(|payload| Err(Error::from_panic(&*payload).into()));
        ExitCode::from(outcome.map_or_else(|failure| self.failure(failure), |()| 0))
    }
}
