//! GLSL ES 1.00 and 3.00 to SPIR-V.
//!
//! [`preprocess`] gives tokens. [`parse`] reads them, and [`check`] makes a typed [`tree`] of what it reads. Once the
//! stages of a program have been compared by [`pair`], [`write`] turns each tree into a module.

mod check;
mod extension;
mod keyword;
mod lex;
mod limits;
mod pair;
mod parse;
mod preprocess;
mod report;
mod source;
#[cfg(test)]
mod tests;
mod token;
mod tree;
mod types;
mod write;

use std::fmt;
use std::path::PathBuf;

pub(super) use pair::check_pair;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use preprocess::memory::Memory;
pub(crate) use preprocess::{Disk, Files};

use super::GlslSource;
use super::locate::{Class, Locations};
use crate::model::diagnostic::Diagnostic;
use crate::model::interface::Stage;
use check::Checker;
use preprocess::{Directed, Preprocessed, preprocess};
use report::Report;
use token::{Names, Punct, Token};
use tree::{Storage, Tree, Variable};
use types::Base;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Version {
    Es100,
    Es300,
    /// One for glslang.
    Later(u32),
}

impl Version {
    /// What the `#version` at the start of a text asks for. The preprocessor refuses one that names no version.
    pub fn of(text: &str) -> Version {
        let number = || {
            let directive = after_comments(text, true).strip_prefix('#')?;
            let rest = after_comments(after_comments(directive, false).strip_prefix("version")?, false);
            rest[..lex::classify(rest).1].parse().ok()
        };
        match number() {
            Some(300) => Version::Es300,
            Some(number @ 140..) => Version::Later(number),
            _ => Version::Es100,
        }
    }

    fn number(self) -> u32 {
        match self {
            Version::Es100 => 100,
            Version::Es300 => 300,
            Version::Later(number) => number,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (number, family) = (self.number(), if matches!(self, Version::Later(_)) { "" } else { " ES" });
        write!(f, "GLSL{family} {}.{:02}", number / 100, number % 100)
    }
}

/// `text` without the blanks and comments at its start, and without line ends too if it `spans_lines`.
fn after_comments(mut text: &str, spans_lines: bool) -> &str {
    loop {
        text = text
            .trim_start_matches(|c: char| c.is_whitespace() && (spans_lines || !matches!(c, '\r' | '\n')));
        text = match text.split_at_checked(2) {
            Some(("/*", rest)) => rest.split_once("*/").map_or("", |(_, after)| after),
            Some(("//", rest)) if spans_lines => rest.trim_start_matches(|c| !matches!(c, '\r' | '\n')),
            _ => return text,
        };
    }
}

/// A source, with what the preprocessor needs besides.
pub(super) struct Request<'a> {
    pub source: GlslSource<'a>,
    pub defines: &'a [String],
    pub include_folders: &'a [PathBuf],
    pub files: &'a dyn Files,
}

/// A source that has been read and checked.
pub(super) struct Shader {
    version: Version,
    tree: Tree,
    names: Names,
    report: Report,
    directed: Directed,
}

impl Shader {
    pub fn read(request: &Request, version: Version) -> Shader {
        let (mut names, mut report) = (Names::new(version), Report::new(request.source.stage));
        let Preprocessed { tokens, directed } = preprocess(request, version, &mut names, &mut report);
        let mut tree = Tree::default();
        // After an error of the preprocessor the tokens are not those that the user meant.
        if !report.has_errors() {
            let checker = Checker::new(version, &mut names, &mut report, tokens.len());
            tree = parse::parse(&tokens, checker, directed.is_all_invariant);
        }
        Shader { version, tree, names, report, directed }
    }

    pub fn has_errors(&self) -> bool {
        self.report.has_errors()
    }

    /// The variables of a class, each with the name by which it matches in the other stage.
    fn variables(&self, class: Class) -> impl Iterator<Item = (&str, &Variable)> {
        let variables =
            self.tree.variables.values().filter(move |it| class_of(it, self.report.stage) == Some(class));
        variables.map(|variable| (&self.names[matching_name(variable, &self.tree)], variable))
    }

    /// The names of a class in the order of their declarations, each with the number of locations that it takes.
    pub fn spans(&self, class: Class) -> impl Iterator<Item = (&str, u32)> {
        self.variables(class).map(move |(name, variable)| {
            let facts = self.tree.structs.facts(variable.ty);
            let span = match class {
                Class::Varying => facts.vectors,
                Class::Uniform => facts.uniform_locations,
                Class::Block => variable.ty.length.max(1),
            };
            (name, span)
        })
    }

    /// The module of a shader without errors. If that would be too large, the shader has an error afterwards.
    pub fn write(&mut self, locations: &Locations) -> Vec<u8> {
        write::write(self, locations)
    }

    /// Its errors and warnings, and the files that it included.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<PathBuf>) {
        (self.report.diagnostics, self.directed.included)
    }
}

/// How a variable is matched with the other stage, if it is.
fn class_of(variable: &Variable, stage: Stage) -> Option<Class> {
    match (variable.storage, stage) {
        _ if variable.is_predeclared => None,
        (Storage::Output, Stage::Vertex) | (Storage::Input, Stage::Fragment) => Some(Class::Varying),
        (Storage::Uniform, _) => Some(Class::Uniform),
        (Storage::Block, _) => Some(Class::Block),
        _ => None,
    }
}

/// A block goes by the name of its type.
fn matching_name(variable: &Variable, tree: &Tree) -> token::Name {
    match (variable.storage, variable.ty.base) {
        (Storage::Block, Base::Struct(index)) => tree.structs[index].name,
        _ => variable.name,
    }
}

/// What the preprocessed text of a later version shows.
#[derive(Clone, Copy)]
pub(super) struct Survey {
    /// Whether it gives any varying a location.
    pub locates_varyings: bool,
    /// Whether it says `origin_upper_left`, which means something only in OpenGL.
    pub names_origin: bool,
}

/// Preprocesses a source of a later version. It is refused only for what could keep glslang busy for ever: a cycle of
/// includes, or text past the limits.
pub(super) fn survey(request: &Request, version: Version) -> Result<Survey, Vec<Diagnostic>> {
    let (mut names, mut report) = (Names::new(version), Report::new(request.source.stage));
    report.is_lenient = true;
    let tokens = preprocess(request, version, &mut names, &mut report).tokens;
    if report.has_errors() {
        return Err(report.diagnostics);
    }
    let has = |tokens: &[Token], word| tokens.iter().any(|token| &names[token.name] == word);
    let direction = if request.source.stage == Stage::Vertex { "out" } else { "in" };
    let is_located =
        |declaration| ["layout", "location", direction].into_iter().all(|word| has(declaration, word));
    Ok(Survey {
        locates_varyings: tokens.split(|token| token.is(Punct::Semicolon)).any(is_located),
        names_origin: has(&tokens, "origin_upper_left"),
    })
}
