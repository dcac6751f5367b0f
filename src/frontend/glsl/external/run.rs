//! Starts glslangValidator, and turns what it prints into diagnostics.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io};

use super::Module;
use crate::frontend::glsl::{GlslSource, Glslang};
use crate::frontend::pragmas::{INCLUDES_CHECKED, KEYWORD};
use crate::model::diagnostic::{Code, Diagnostic, Place, Severity};
use crate::model::interface::Stage;
use crate::model::source::SourceFile;

/// glslang's exit statuses for a source that it refuses: while compiling, and while linking.
const REFUSED: [i32; 2] = [2, 3];

/// Whose rules glslang applies.
#[derive(Clone, Copy)]
pub(super) enum Client {
    Vulkan,
    OpenGl,
}

/// A module, or why glslang refused the source.
pub(super) type Verdict = Result<Module, Vec<Diagnostic>>;

/// An option with its value attached, as glslang wants them.
fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([option.as_ref(), value.as_ref()])
}

/// A temporary folder that goes when this does.
///
/// The `tempfile` crate would leave a handle to the main thread behind, which valgrind reports in a C caller.
struct Scratch {
    path: PathBuf,
    name: String,
}

impl Scratch {
    fn new() -> io::Result<Self> {
        let name = format!("ar20c-{:016x}", RandomState::new().hash_one(std::process::id()));
        let (path, mut builder) = (path::absolute(std::env::temp_dir())?.join(&name), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.create(&path).map(|()| Scratch { path, name })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Runs glslang for one source.
pub(super) struct Runner<'a> {
    source: GlslSource<'a>,
    scratch: Scratch,
    program: PathBuf,
    /// Where it runs, unless that is the current folder.
    folder: Option<PathBuf>,
    /// The source, as glslang is to name it.
    file: String,
    arguments: Vec<OsString>,
}

impl<'a> Runner<'a> {
    pub fn new(glslang: &Glslang, source: GlslSource<'a>) -> Result<Self, Vec<Diagnostic>> {
        Runner::prepare(glslang, source).map_err(|error| {
            vec![Diagnostic::error(
                Code::Io,
                format!("cannot write a temporary file for glslangValidator: {error}"),
            )]
        })
    }

    fn prepare(glslang: &Glslang, source: GlslSource<'a>) -> io::Result<Self> {
        let (scratch, path) = (Scratch::new()?, Path::new(source.path));
        let (mut program, mut includes) = (glslang.program.clone(), glslang.include_folders.clone());
        let (mut folder, mut file) = (None, source.path);
        let is_saved = path.is_file()
            && fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes) == source.text);
        // Text from memory, or from a file with a byte order mark, which older releases refuse, goes by a copy.
        if !is_saved {
            file = path.file_name().and_then(OsStr::to_str).unwrap_or("source");
            let copies = folder.insert(scratch.path.join("source"));
            fs::create_dir(&copies).and_then(|()| fs::write(copies.join(file), source.text))?;
            includes.insert(0, path.parent().unwrap_or(Path::new("")).into());
            let here = std::env::current_dir()?;
            includes.iter_mut().for_each(|include| *include = here.join(&include));
            if program.components().count() > 1 {
                program = here.join(program);
            }
        }
        let stage = if source.stage == Stage::Vertex { "vert" } else { "frag" };
        let mut arguments: Vec<OsString> =
            ["-S", stage, "--auto-map-locations", "--auto-map-bindings"].map(Into::into).into();
        // glslang searches the folder that it was given last first.
        arguments.extend(includes.iter().rev().map(|include| joined("-I", include)));
        arguments.extend(glslang.defines.iter().map(|define| joined("-D", define)));
        arguments.push(joined("-D", INCLUDES_CHECKED));
        let file = if file.starts_with('-') { format!("./{file}") } else { file.to_owned() };
        Ok(Runner { source, scratch, program, folder, file, arguments })
    }

    /// The outer error is that glslang could not be started.
    pub fn compile(&self, client: Client) -> Result<Verdict, Vec<Diagnostic>> {
        let (mut output, mut module) = self.run(client, "-gVS")?;
        // Older releases lack NonSemantic debug information, and glslang 12 crashes while writing some of it. glslang 16
        // puts its command line and folder there, so that no two runs would give the same bytes.
        // glslang 12 also leaves out included files, and their pragmas with them.
        let has =
            |bytes: &[u8], text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
        let has_pragma = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| has(&bytes, KEYWORD));
        let is_usable = match &module {
            Some(bytes) => !has(bytes, &self.scratch.name) && !self.included().iter().any(has_pragma),
            None => output.status.code().is_some_and(|code| REFUSED.contains(&code)),
        };
        if !is_usable {
            (output, module) = self.run(client, "-g")?;
        }
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].join(&b'\n')).into_owned();
        let mut found = self.diagnostics(&log);
        if let Some(bytes) = module {
            return Ok(Ok(Module::new(bytes, found, self.included())));
        }
        if !found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            let message = format!("`{}` gave no module ({})", self.program.display(), output.status);
            let said =
                log.lines().map(str::trim).filter(|line| !line.is_empty() && *line != self.file).take(5);
            found.push(
                said.fold(
                    Diagnostic::error(Code::Glsl, message).in_module(self.source.path),
                    Diagnostic::note,
                ),
            );
        }
        Ok(Err(found))
    }

    fn run(&self, client: Client, debug: &str) -> Result<(Output, Option<Vec<u8>>), Vec<Diagnostic>> {
        let (module, mut command) = (self.scratch.path.join("module.spv"), Command::new(&self.program));
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        match client {
            Client::Vulkan => command.args(["-V", "-R"]),
            Client::OpenGl => command.arg("-G"),
        };
        command.args(&self.arguments).arg(debug).arg("--depfile").arg(self.scratch.path.join("depfile"));
        let output = command.arg("-o").arg(&module).arg(&self.file).stdin(Stdio::null()).output().map_err(|error| {
            let help = "install glslang (`apt install glslang-tools` on Debian and Ubuntu, `brew install glslang`, \
                        or the Vulkan SDK), or name it with `--glslang PATH`";
            let error = Diagnostic::error(Code::Glsl, format!("cannot run `{}`: {error}", self.program.display()));
            vec![error.note("only GLSL ES 1.00 and 3.00 are translated without it").help(help)]
        })?;
        let bytes = fs::read(&module).ok().filter(|_| output.status.success());
        Ok((output, bytes))
    }

    /// The includes of the last run.
    fn included(&self) -> Vec<PathBuf> {
        let rule = fs::read(self.scratch.path.join("depfile")).unwrap_or_default();
        let words = words_of_rule(&String::from_utf8_lossy(&rule));
        words.into_iter().skip(1).filter(|word| *word != self.file).map(PathBuf::from).collect()
    }

    /// A diagnostic for each error and warning that glslang printed.
    fn diagnostics(&self, log: &str) -> Vec<Diagnostic> {
        let is_summary =
            |line: &&str| line.contains("compilation terminated") || line.contains(" compilation errors");
        let mut found: Vec<Diagnostic> =
            log.lines().filter(|line| !is_summary(line)).filter_map(|line| self.diagnostic(line)).collect();
        found.dedup();
        if found.iter().any(|it| it.severity == Severity::Error && it.place.is_some()) {
            // The others only say that nothing could be linked.
            found.retain(|diagnostic| diagnostic.place.is_some());
        }
        found
    }

    /// Reads `ERROR: FILE:LINE: 'TOKEN' : MESSAGE`, or the same of a warning. The place may be missing.
    fn diagnostic(&self, line: &str) -> Option<Diagnostic> {
        let (severity, text) = line.split_once(": ")?;
        let located = text.split_once(": ").and_then(|(place, message)| {
            let (file, line) = place.rsplit_once(':')?;
            Some((file, line.parse().ok()?, message))
        });
        let message = located.map_or(text, |(_, _, message)| message).trim().trim_start_matches("'' :");
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut diagnostic = match severity {
            "ERROR" => Diagnostic::error(Code::Glsl, message),
            "WARNING" => Diagnostic::warning(Code::NonStandardGlsl, message),
            _ => return None,
        };
        diagnostic.place = located.map(|(file, line, _)| {
            if file != self.file && file != "0" {
                return Place::new(file, line);
            }
            Place::in_file(
                &SourceFile { path: self.source.path.into(), text: Some(self.source.text.into()) },
                line,
            )
        });
        Some(diagnostic.in_stage(self.source.stage).in_module(self.source.path))
    }
}

/// The target of a Make rule as glslang escapes it, with its colon, and then each file.
fn words_of_rule(rule: &str) -> Vec<String> {
    let (mut words, mut word, mut characters) = (Vec::new(), String::new(), rule.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' | '$' => word.extend(characters.next()),
            ' ' | '\r' | '\n' => words.extend((!word.is_empty()).then(|| std::mem::take(&mut word))),
            _ => word.push(character),
        }
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_loses_its_escapes() {
        let words = super::words_of_rule("out.spv: a.frag my\\ files/b\\#$$.glsl\n");
        assert_eq!(words, ["out.spv:", "a.frag", "my files/b#$.glsl"]);
    }
}
