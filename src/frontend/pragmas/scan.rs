//! Finds the pragmas that the preprocessor let through, in source text that a module embeds.

use rustc_hash::FxHashMap;

use super::condition::{self, Macro, is_word};
use super::{INCLUDES_CHECKED, KEYWORD};
use crate::model::diagnostic::Place;
use crate::model::source_text::{self, directive, without_comments};

/// Deeper includes are scanned as if they stood alone.
const MAX_INCLUDE_DEPTH: usize = 64;
/// Far more than there are kinds of pragma for all targets and samplers.
const MAX_PRAGMAS: usize = 1024;

/// Whether the preprocessor reached a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Yes,
    No,
    /// No, unless this macro was defined in a way that the module does not record.
    NotWithout(String),
    Unknown,
    /// It is no pragma but an `#include`, of a file that may have some.
    NotEmbedded,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Pragma {
    pub place: Place,
    /// What follows the keyword, or the `#include`.
    pub text: String,
    pub reach: Reach,
}

/// The pragmas of `sources`, each a path and a text. `defined` has `NAME` or `NAME=VALUE` for each `-D`.
pub(super) fn find<'a>(sources: &[(String, String)], defined: impl Iterator<Item = &'a str>) -> Vec<Pragma> {
    let definition = |text: &str| {
        let (name, body) = text.split_once('=').unwrap_or((text, ""));
        (name.to_owned(), Macro::Defined(body.to_owned()))
    };
    let macros = defined.map(definition).collect();
    let mut scanner =
        Scanner { sources, is_scanned: vec![false; sources.len()], macros, pragmas: Vec::new() };
    (0..sources.len()).for_each(|index| scanner.file(index, &Reach::Yes, 0));
    scanner.pragmas
}

struct Scanner<'a> {
    sources: &'a [(String, String)],
    is_scanned: Vec<bool>,
    macros: FxHashMap<String, Macro>,
    pragmas: Vec<Pragma>,
}

/// An open `#if`.
struct Choice {
    /// Of the running branch.
    reach: Reach,
    /// Of the point after it, where the next condition is tried.
    rest: Reach,
}

impl Scanner<'_> {
    fn file(&mut self, index: usize, outer: &Reach, depth: usize) {
        if depth > MAX_INCLUDE_DEPTH || std::mem::replace(&mut self.is_scanned[index], true) {
            return;
        }
        let (path, text) = &self.sources[index];
        let clean = without_comments(text);
        let mut open: Vec<Choice> = Vec::new();
        let mut lines = source_text::lines(&clean).zip(source_text::lines(text));
        while let Some((code, line)) = lines.next() {
            let mut joined = code.text.to_owned();
            while joined.ends_with('\\') {
                joined.pop();
                joined += lines.next().map_or("", |next| next.0.text);
            }
            let Some((name, rest)) = directive(&joined) else { continue };
            let reach = open.last().map_or(outer, |choice| &choice.reach).clone();
            let found = |text: &str, reach| {
                let place = Place::new(line.file.unwrap_or(path), line.number);
                Pragma {
                    place: Place { excerpt: Some(line.text.to_owned()), ..place },
                    text: text.trim().to_owned(),
                    reach,
                }
            };
            let has_room = self.pragmas.len() < MAX_PRAGMAS;
            match name {
                "if" => open.push(self.branch(reach, rest)),
                "ifdef" => open.push(self.branch(reach, &format!("defined {rest}"))),
                "ifndef" => open.push(self.branch(reach, &format!("!defined {rest}"))),
                "elif" | "else" => {
                    let condition = if name == "else" { "1" } else { rest };
                    let next = open.pop().map(|choice| self.branch(choice.rest, condition));
                    open.extend(next);
                }
                "endif" => drop(open.pop()),
                "define" | "undef" => self.define(name == "define", rest, &reach),
                "version" => {
                    let number = rest.split_whitespace().next().unwrap_or_default();
                    let is_es = number == "100" || rest.ends_with("es");
                    self.define(true, &format!("__VERSION__ {number}"), &reach);
                    self.define(is_es, "GL_ES 1", &reach);
                }
                "include" if matches!(reach, Reach::Yes | Reach::Unknown) => {
                    let wanted = rest.trim_matches(['"', '<', '>']).trim_start_matches(['.', '/']);
                    let is_it = |source: &(String, String)| {
                        source
                            .0
                            .strip_suffix(wanted)
                            .is_some_and(|it| it.is_empty() || it.ends_with(['/', '\\']))
                    };
                    match self.sources.iter().position(is_it) {
                        Some(index) => self.file(index, &reach, depth + 1),
                        None if has_room && !self.macros.contains_key(INCLUDES_CHECKED) => {
                            self.pragmas.push(found(rest, Reach::NotEmbedded));
                        }
                        None => {}
                    }
                }
                "pragma" if reach != Reach::No && has_room => {
                    self.pragmas.extend(rest.strip_prefix(KEYWORD).map(|text| found(text, reach)));
                }
                _ => {}
            }
        }
    }

    /// The branch under `condition`, which is tried at a point with this reach.
    fn branch(&self, tried: Reach, condition: &str) -> Choice {
        let verdict = condition::evaluate(condition, &self.macros);
        let closed = || verdict.assumed.clone().map_or(Reach::No, Reach::NotWithout);
        let (reach, rest) = match (&tried, verdict.holds) {
            (Reach::No | Reach::NotWithout(_), _) => (tried.clone(), tried),
            (_, Some(true)) => (tried, closed()),
            (_, Some(false)) => (closed(), tried),
            (_, None) => (Reach::Unknown, Reach::Unknown),
        };
        Choice { reach, rest }
    }

    fn define(&mut self, defines: bool, text: &str, reach: &Reach) {
        let (name, body) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
        let state = match reach {
            Reach::No | Reach::NotWithout(_) => return,
            Reach::Unknown | Reach::NotEmbedded => Macro::Doubtful,
            Reach::Yes if defines => Macro::Defined(body.to_owned()),
            Reach::Yes => Macro::Undefined,
        };
        self.macros.insert(name.to_owned(), state);
    }
}
