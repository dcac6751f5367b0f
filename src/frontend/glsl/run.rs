//! Starts glslangValidator, and turns what it prints into diagnostics.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::patch::Patchable;
use super::{GlslSource, MAIN_FILE, PREFIX};
use crate::model::diagnostic::{Code, Diagnostic, Error, Place};
use crate::model::interface::Stage;
use crate::model::source::SourceFile;

/// glslang's exit statuses for a source that it refuses: while compiling, and while linking.
const REFUSED: [i32; 2] = [2, 3];

/// An option with its value attached, as glslang wants them.
pub(super) fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([option.as_ref(), value.as_ref()])
}

/// A temporary folder that goes when this does.
///
/// The `tempfile` crate would leave a handle to the main thread behind, which valgrind reports in a C caller.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> io::Result<Self> {
        let path = std::env::temp_dir()
            .join(format!("ar20c-{:016x}", RandomState::new().hash_one(std::process::id())));
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.create(&path).map(|()| Scratch(path))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Runs glslang for one source.
pub(super) struct Runner<'a> {
    program: &'a Path,
    source: GlslSource<'a>,
    stage: &'static str,
    scratch: Scratch,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a Path, source: GlslSource<'a>) -> Result<Self, Error> {
        let stage = match source.stage {
            Stage::Vertex => "vert",
            Stage::Fragment => "frag",
            other => {
                let message = format!("AR20 has no {} stage", other.name());
                return Err(Diagnostic::error(Code::UnsupportedStage, message).in_module(source.path).into());
            }
        };
        Ok(Runner { program, source, stage, scratch: Scratch::new().map_err(scratch_failed)? })
    }

    pub fn preprocess(&self, text: &str, arguments: &[OsString]) -> Result<String, Error> {
        let output = self.run(text, arguments.iter().map(OsString::as_os_str).chain(["-E".as_ref()]))?;
        if !output.status.success() {
            return Err(self.refusal(&output));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn compile(&self, text: &str, arguments: &[OsString]) -> Result<Patchable, Error> {
        let module = self.scratch.0.join("module.spv");
        let with_debug = |debug: &str| {
            let fixed = ["--auto-map-locations", "--auto-map-bindings", debug, "-o"].map(OsStr::new);
            self.run(text, arguments.iter().map(OsString::as_os_str).chain(fixed).chain([module.as_os_str()]))
        };
        let mut output = with_debug("-gV")?;
        // Older releases lack NonSemantic debug information, and glslang 12 crashes while writing some of it.
        if !output.status.code().is_some_and(|code| code == 0 || REFUSED.contains(&code)) {
            output = with_debug("-g")?;
        }
        let bytes = fs::read(&module).ok().filter(|_| output.status.success());
        bytes.and_then(|bytes| Patchable::parse(&bytes)).ok_or_else(|| self.refusal(&output))
    }

    fn run<'b>(&self, text: &str, arguments: impl Iterator<Item = &'b OsStr>) -> Result<Output, Error> {
        // A file and not a pipe, so that a glslang that stops early raises no signal in the caller's process.
        let path = self.scratch.0.join("source");
        let input = fs::write(&path, text).and_then(|()| File::open(&path)).map_err(scratch_failed)?;
        let mut command = Command::new(self.program);
        command.args(["--stdin", "-S", self.stage]).args(arguments).stdin(input).output().map_err(|error| {
            let message = format!("cannot run `{}`: {error}", self.program.display());
            let help = "install glslang (`apt install glslang-tools` on Debian and Ubuntu, `brew install glslang`, \
                        or the Vulkan SDK), or name it with `--glslang PATH`";
            Diagnostic::error(Code::Glsl, message).help(help).into()
        })
    }

    /// A diagnostic for each error that glslang printed.
    fn refusal(&self, output: &Output) -> Error {
        let log = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].join(&b'\n'))
            .replace(PREFIX, "");
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
        let is_summary =
            |text: &&str| text.contains("compilation terminated") || text.contains(" compilation errors");
        let mut found: Vec<Diagnostic> =
            errors.filter(|text| !is_summary(text)).map(|text| self.error(text)).collect();
        found.dedup();
        if found.iter().any(|error| error.place.is_some()) {
            // The others only say that nothing could be linked.
            found.retain(|error| error.place.is_some());
        }
        if found.is_empty() {
            let message = format!("`{}` gave no module ({})", self.program.display(), output.status);
            let said =
                log.lines().map(str::trim).filter(|line| !line.is_empty() && *line != MAIN_FILE).take(5);
            found.push(said.fold(Diagnostic::error(Code::Glsl, message), Diagnostic::note));
        }
        Error::new(found).in_module(self.source.path)
    }

    /// Reads `FILE:LINE: 'TOKEN' : MESSAGE`, or takes the text whole.
    fn error(&self, text: &str) -> Diagnostic {
        let located = text.split_once(": ").and_then(|(place, message)| {
            let (file, line) = place.rsplit_once(':')?;
            Some((file, line.parse().ok()?, message))
        });
        let message = located.map_or(text, |(_, _, message)| message).trim().trim_start_matches("'' :");
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut error = Diagnostic::error(Code::Glsl, message).in_stage(self.source.stage);
        error.place = located.map(|(file, line, _)| match file {
            MAIN_FILE | "0" => Place::in_file(
                &SourceFile { path: self.source.path.into(), text: Some(self.source.text.into()) },
                line,
            ),
            included => Place::new(included, line),
        });
        error
    }
}

fn scratch_failed(error: io::Error) -> Error {
    Diagnostic::error(Code::Io, format!("cannot write a temporary file for glslangValidator: {error}")).into()
}
