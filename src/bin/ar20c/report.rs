//! Prints diagnostics and chooses the exit status.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use ar20c::{Code, Diagnostic, Error, Severity};
use clap::ValueEnum;

const REFUSED: u8 = 1;
const USAGE: u8 = 2;
/// `EX_SOFTWARE` of `sysexits.h`.
const INTERNAL: u8 = 70;

/// What a subcommand returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a subcommand stopped.
#[derive(Debug)]
pub enum Failure {
    /// The library refused the input.
    Refused(Error),
    /// Something is wrong with a file as a whole.
    File { name: String, code: Code, message: String },
    /// The command line is wrong in a way that its parser cannot see.
    Usage(String),
    /// The causes have been printed; `internal` tells whether the compiler was at fault.
    Reported { internal: bool },
}

impl Failure {
    /// A failure that concerns the file called `name`.
    pub fn file(name: impl Into<String>, code: Code, message: impl Into<String>) -> Self {
        Failure::File { name: name.into(), code, message: message.into() }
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
            let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
            self.text(&format!("{severity}[{}]: {}\n", diagnostic.code.as_str(), diagnostic.message));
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
            Failure::File { name, code, message } => {
                self.text(&format!("{name}: error[{}]: {message}\n", code.as_str()));
                REFUSED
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
        ExitCode::from(match panic::catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(())) => 0,
            Ok(Err(failure)) => self.failure(failure),
            // The panic hook has printed the cause.
            Err(_) => INTERNAL,
        })
    }
}
