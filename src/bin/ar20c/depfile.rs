//! Tells a build system which files a run has read.
//!
//! A path is escaped so that its reader takes it as one name. One that the format has no spelling for is refused,
//! since a rule that is misread would leave an output stale, or run part of a name as a command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ar20c::{Code, Diagnostic};
use clap::ValueEnum;

use crate::files;
use crate::report::{Failure, Outcome};

/// Words that Make takes as directives at the start of a line, or straight after a rule's colon.
const DIRECTIVES: &str = "define undefine endef export unexport override private include -include sinclude load \
                          -load vpath ifdef ifndef ifeq ifneq else endif";

#[derive(clap::Args)]
#[command(next_help_heading = "Build systems")]
pub struct DepfileOptions {
    /// Write every file that was read as a rule for Make, Ninja or CMake
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,

    /// Write one rule with this target, in place of a rule for each output
    #[arg(long, value_name = "NAME", requires = "depfile")]
    depfile_target: Option<PathBuf>,

    /// Who reads the depfile
    #[arg(long, value_name = "READER", default_value = "make", requires = "depfile")]
    depfile_format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Make; Ninja and CMake read it too
    Make,
    /// Ninja, even where a path has `=` or `[`, which Make needs escaped
    Ninja,
    /// Cargo, from a build script's standard output
    Cargo,
}

/// Outputs, and the files that they follow from.
pub struct Rule {
    pub targets: Vec<PathBuf>,
    pub prerequisites: Vec<PathBuf>,
}

impl DepfileOptions {
    /// The depfile with its path, if one is asked for. `arguments` are the inputs that the command line names.
    pub fn render(&self, rules: &[Rule], arguments: &[PathBuf]) -> Outcome<Option<(PathBuf, Vec<u8>)>> {
        let Some(path) = &self.depfile else { return Ok(None) };
        let format = self.depfile_format;
        let all = once_each(rules.iter().flat_map(|rule| &rule.prerequisites));
        let mut text = Vec::new();
        if format == Format::Cargo {
            for file in all {
                text.extend([b"cargo::rerun-if-changed=", &format.name(file, false)?[..], b"\n"].concat());
            }
            return Ok(Some((path.clone(), text)));
        }
        match &self.depfile_target {
            Some(target) => format.rule(std::slice::from_ref(target), &all, &mut text)?,
            None if rules.iter().flat_map(|rule| &rule.targets).any(|target| files::is_stream(target)) => {
                let message = "a rule needs a file as its target, so `-` needs `--depfile-target`";
                return Err(Failure::Usage(message.into()));
            }
            None => {
                for rule in rules {
                    format.rule(&rule.targets, &once_each(&rule.prerequisites), &mut text)?;
                }
            }
        }
        // Without an empty rule, Make stops when a file is gone that nothing includes any more.
        for file in all.into_iter().filter(|file| !arguments.contains(file)) {
            format.rule(std::slice::from_ref(file), &[], &mut text)?;
        }
        Ok(Some((path.clone(), text)))
    }
}

fn once_each<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<&'a PathBuf> {
    let mut seen = BTreeSet::new();
    paths.into_iter().filter(|path| !files::is_stream(path) && seen.insert(*path)).collect()
}

impl Format {
    fn rule(self, targets: &[PathBuf], prerequisites: &[&PathBuf], text: &mut Vec<u8>) -> Outcome {
        let targets = targets.iter().map(|target| self.name(target, true)).collect::<Outcome<Vec<_>>>()?;
        text.extend(targets.join(&b' '));
        // `&:` groups targets.
        text.extend(if text.ends_with(b"&") { &b" :"[..] } else { b":" });
        for file in prerequisites {
            text.push(b' ');
            text.extend(self.name(file, false)?);
        }
        text.push(b'\n');
        Ok(())
    }

    fn name(self, path: &Path, is_target: bool) -> Outcome<Vec<u8>> {
        let bytes = path.as_os_str().as_encoded_bytes();
        if let Some(cause) = self.lacks(bytes) {
            let message = format!("a depfile cannot name {path:?}, because of its {cause}");
            let error = Diagnostic::error(Code::Inexpressible, message).help("rename the file or its folder");
            return Err(Failure::Refused(error.into()));
        }
        if self == Format::Cargo {
            return Ok(bytes.to_vec());
        }
        let is_make = self == Format::Make;
        let is_directive = DIRECTIVES.split(' ').any(|word| word.as_bytes() == bytes);
        let mut name = if is_make && is_directive { b"./".to_vec() } else { Vec::new() };
        for &byte in bytes {
            let is_escaped =
                b" #:".contains(&byte) || is_make && (b"*?[".contains(&byte) || is_target && byte == b'%');
            match byte {
                // A pattern is the one spelling that Make does not take for a home folder.
                b'~' if is_make && matches!(&name[..], b"" | b"./") => name.extend(b"[~]"),
                b'$' => name.extend(b"$$"),
                // Make looks for an assignment before it expands or unescapes anything.
                b'=' if is_make => name.extend(b"$(firstword =)"),
                _ if is_escaped => {
                    let backslashes = name.iter().rev().take_while(|&&byte| byte == b'\\').count();
                    name.extend(std::iter::repeat_n(b'\\', backslashes + 1).chain([byte]));
                }
                _ => name.push(byte),
            }
        }
        Ok(name)
    }

    /// What in a path the format has no spelling for.
    fn lacks(self, path: &[u8]) -> Option<String> {
        let unreadable: &[u8] = match self {
            Format::Make => b";|",
            Format::Ninja => b";|`<>^",
            Format::Cargo => b"",
        };
        if let Some(&byte) = path.iter().find(|byte| byte.is_ascii_control() || unreadable.contains(byte)) {
            return Some(format!("`{}`", byte.escape_ascii()));
        }
        match self {
            Format::Cargo => str::from_utf8(path).is_err().then(|| "bytes that are not UTF-8".into()),
            _ if path.ends_with(b"\\") => Some("last backslash".into()),
            Format::Make if path.ends_with(b")") && path.contains(&b'(') => {
                Some("brackets, which mean a member of a library to Make".into())
            }
            _ => None,
        }
    }
}
