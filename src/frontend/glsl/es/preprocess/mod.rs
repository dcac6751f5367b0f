//! The preprocessor: from a text and its includes to the tokens that the parser reads.
//!
//! It ends because every token that it reads or copies is counted, and includes are counted too.

mod condition;
mod directive;
mod include;
mod macros;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod memory;

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use include::{Disk, Files};

use super::extension::{Enabled, Extensions};
use super::lex::Lexer;
use super::limits::{SOURCE_BYTES, TOKENS};
use super::report::Report;
use super::source::Span;
use super::token::{Kind, Name, Names, Punct, Token};
use super::{Request, Version};
use macros::{Body, Macro, Stream};

/// What the preprocessor makes of a source.
pub(super) struct Preprocessed {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    pub directed: Directed,
}

/// What the directives said besides which tokens count.
#[derive(Default)]
pub(super) struct Directed {
    /// The text after `#pragma` of each `profilepragma` in force.
    pub pragmas: Vec<(Span, String)>,
    /// Whether `#pragma STDGL invariant(all)` is in force.
    pub is_all_invariant: bool,
    pub included: Vec<PathBuf>,
}

/// A file that is being read.
struct Open {
    lexer: Lexer,
    path: PathBuf,
    /// What tells the file from others, whatever path led to it.
    identity: Option<PathBuf>,
    /// The number of conditionals that were open at its start.
    outer_conditionals: usize,
}

/// An `#if` whose `#endif` has not come yet.
struct Conditional {
    at: Span,
    is_active: bool,
    /// Whether no later group can be active.
    is_decided: bool,
    has_else: bool,
}

struct Preprocessor<'a> {
    request: &'a Request<'a>,
    version: Version,
    names: &'a mut Names,
    report: &'a mut Report,
    /// The innermost is last.
    open: Vec<Open>,
    is_at_line_start: bool,
    /// Whether anything but comments has been read, and whether anything but directives has.
    has_begun: bool,
    has_code: bool,
    conditionals: Vec<Conditional>,
    macros: FxHashMap<Name, Rc<Macro>>,
    /// The macros whose expansions are being read.
    expanding: FxHashSet<Name>,
    /// The files that `#pragma once` has marked.
    read_once: FxHashSet<PathBuf>,
    includes: usize,
    spent_tokens: usize,
    extensions: Enabled,
    directed: Directed,
}

pub(super) fn preprocess(
    request: &Request,
    version: Version,
    names: &mut Names,
    report: &mut Report,
) -> Preprocessed {
    let source = request.source;
    let is_small = source.text.len() <= SOURCE_BYTES.0;
    let lexer = Lexer::new(report.sources.add(source.path, if is_small { source.text } else { "" }), version);
    report.within(Span(0), source.text.len(), SOURCE_BYTES);
    let mut preprocessor = Preprocessor {
        request,
        version,
        names,
        report,
        open: vec![Open { lexer, path: source.path.into(), identity: None, outer_conditionals: 0 }],
        is_at_line_start: true,
        has_begun: false,
        has_code: false,
        conditionals: Vec::new(),
        macros: FxHashMap::default(),
        expanding: FxHashSet::default(),
        read_once: FxHashSet::default(),
        includes: 0,
        spent_tokens: 0,
        extensions: Enabled::default(),
        directed: Directed::default(),
    };
    preprocessor.predefine();
    request.defines.iter().for_each(|define| preprocessor.define_from_option(define));
    let tokens = preprocessor.run(source.text.len().min(1 << 16) / 3);
    Preprocessed { tokens, directed: preprocessor.directed }
}

impl Preprocessor<'_> {
    fn predefine(&mut self) {
        self.set_macro("__LINE__", Body::Line);
        self.set_macro("__FILE__", Body::File);
        self.set_macro("__VERSION__", Body::Number(self.version.number()));
        match self.version {
            Version::Es100 => self.set_macro("GL_ES", Body::Number(1)),
            // ES 3.00 has no way to deny `highp`.
            Version::Es300 | Version::Later(310 | 320) => {
                self.set_macro("GL_ES", Body::Number(1));
                self.set_macro("GL_FRAGMENT_PRECISION_HIGH", Body::Number(1));
            }
            Version::Later(_) => {}
        }
        if let Version::Later(_) = self.version {
            self.set_macro("VULKAN", Body::Number(100));
        }
        Extensions::predefined(self.version).for_each(|name| self.set_macro(name, Body::Number(1)));
    }

    fn run(&mut self, expected: usize) -> Vec<Token> {
        let (mut tokens, mut stream) = (Vec::with_capacity(expected), Stream::of_files());
        loop {
            let mut token = self.next_expanded(&mut stream);
            token.extensions = self.extensions;
            if token.kind == Kind::Word {
                let keyword = self.names.meaning(token.name).under(self.extensions.usable);
                token.kind = keyword.map_or(Kind::Word, Kind::Keyword);
            }
            tokens.push(token);
            if token.kind == Kind::End {
                return tokens;
            }
        }
    }

    /// Counts tokens, and says whether the work may go on.
    fn spend(&mut self, at: Span, tokens: usize) -> bool {
        self.spent_tokens += tokens;
        self.report.within(at, self.spent_tokens, TOKENS) && !self.report.is_stopped()
    }

    fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.is_active)
    }

    /// The next token of the innermost file.
    fn lex(&mut self) -> Token {
        let innermost = self.open.len() - 1;
        let token = self.open[innermost].lexer.next(self.names, self.report);
        let cost = usize::from(token.kind != Kind::Newline);
        if self.spend(token.at, cost) { token } else { Token::new(Kind::End, Name::NONE, token.at) }
    }

    /// The next token that is neither part of a directive nor left out by one.
    fn next_in_files(&mut self) -> Token {
        loop {
            let token = self.lex();
            let starts_line = std::mem::replace(&mut self.is_at_line_start, token.kind == Kind::Newline);
            match token.kind {
                Kind::Newline => {}
                Kind::Punct(Punct::Hash) if starts_line => {
                    self.directive(token.at);
                    (self.is_at_line_start, self.has_begun) = (true, true);
                }
                Kind::End => {
                    let outer = self.open[self.open.len() - 1].outer_conditionals;
                    for conditional in self.conditionals.drain(outer..) {
                        self.report.error(conditional.at, "this conditional has no `#endif`");
                    }
                    if self.open.len() == 1 {
                        return token;
                    }
                    self.open.pop();
                    self.is_at_line_start = true;
                }
                _ if self.is_active() => {
                    (self.has_begun, self.has_code) = (true, true);
                    return token;
                }
                _ => {}
            }
        }
    }
}
