//! Defines macros and expands them, by the rules of C++.
//!
//! An expansion is put back in front of what is still to be read, with a mark at its end. The macro is not expanded
//! again before that mark. A token of a macro's body takes the place of the call, so messages point at code.

use std::rc::Rc;

use super::directive::Line;
use super::{Open, Preprocessor};
use crate::frontend::glsl::es::Version;
use crate::frontend::glsl::es::lex::{Lexer, classify};
use crate::frontend::glsl::es::limits::{MACRO_DEPTH, PARAMETERS, TOKEN_BYTES};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::{Kind, Name, Punct, Token};

pub(super) struct Macro {
    /// `None` if it is called without parentheses.
    parameters: Option<Vec<Name>>,
    body: Body,
    at: Option<Span>,
}

pub(super) enum Body {
    /// Each token with the index of the parameter that it names.
    Tokens(Vec<(Token, Option<usize>)>),
    Number(u32),
    /// `-D NAME`: 1 in a condition, and nothing in code.
    Flag,
    Line,
    File,
}

/// Tokens that are still to be expanded.
pub(super) struct Stream {
    /// The next is last.
    pending: Vec<Token>,
    /// What follows them: the files if this is `None`, or else this token for ever.
    end: Option<Token>,
    /// Whether `defined` is an operator.
    is_condition: bool,
    /// The number of macro calls in whose arguments it lies.
    depth: usize,
}

impl Stream {
    pub fn of_files() -> Self {
        Stream { pending: Vec::new(), end: None, is_condition: false, depth: 0 }
    }
}

impl Macro {
    /// Whether one may redefine the other: they differ at most in the amount of white space.
    fn is_same(&self, other: &Macro) -> bool {
        let (Body::Tokens(mine), Body::Tokens(theirs)) = (&self.body, &other.body) else {
            return matches!((&self.body, &other.body), (Body::Flag, Body::Flag))
                || matches!((&self.body, &other.body), (Body::Flag, Body::Tokens(body)) if body.is_empty());
        };
        let key = |(index, (token, _)): (usize, &(Token, _))| {
            (token.kind, token.name, token.is_spaced && index > 0)
        };
        self.parameters == other.parameters
            && mine.iter().enumerate().map(key).eq(theirs.iter().enumerate().map(key))
    }
}

impl Preprocessor<'_> {
    /// Defines a macro of the implementation.
    pub(super) fn set_macro(&mut self, name: &str, body: Body) {
        self.macros.insert(self.names.intern(name), Rc::new(Macro { parameters: None, body, at: None }));
    }

    /// `define` is `NAME` or `NAME=VALUE`.
    pub(super) fn define_from_option(&mut self, define: &str) {
        let text = define.replacen('=', " ", 1).replace(['\r', '\n'], " ");
        let lexer = Lexer::new(self.report.sources.add("<command line>", &text), self.version);
        self.open.push(Open { lexer, path: Default::default(), identity: None, outer_conditionals: 0 });
        let line = self.rest_of_line();
        self.open.pop();
        // A later option replaces an earlier one.
        if self.may_change(line[0]) {
            self.macros.remove(&line[0].name);
            if define.contains('=') || line.len() > 2 {
                return self.define(&line);
            }
            self.macros.insert(
                line[0].name,
                Rc::new(Macro { parameters: None, body: Body::Flag, at: Some(line[0].at) }),
            );
        }
    }

    /// Whether a shader may define or undefine this.
    fn may_change(&mut self, name: Token) -> bool {
        if name.kind != Kind::Word {
            self.expected("the name of a macro", name);
            return false;
        }
        let text = &self.names[name.name];
        let is_reserved =
            text.starts_with("GL_") || matches!(text, "defined" | "__LINE__" | "__FILE__" | "__VERSION__");
        if is_reserved {
            self.report
                .error(name.at, format!("the macro name `{text}` is reserved"))
                .help("choose another name");
        }
        !is_reserved
    }

    pub(super) fn undefine(&mut self, line: Line) {
        if self.may_change(line[0]) {
            self.expect_end(&line[1..]);
            self.macros.remove(&line[0].name);
        }
    }

    pub(super) fn define(&mut self, line: Line) {
        let (name, mut rest) = (line[0], &line[1..]);
        if !self.may_change(name) {
            return;
        }
        let mut parameters = None;
        if rest[0].is(Punct::LeftParen) && !rest[0].is_spaced {
            let Some((names, after)) = self.parameters(&rest[1..]) else { return };
            (parameters, rest) = (Some(names), after);
        }
        let body = &rest[..rest.len() - 1];
        if let Some(paste) = body.first().into_iter().chain(body.last()).find(|token| token.is(Punct::Paste))
        {
            self.report.error(paste.at, "`##` needs a token on each side");
            return;
        }
        let parameter = |token: &Token| {
            parameters.as_ref()?.iter().position(|&name| token.kind == Kind::Word && name == token.name)
        };
        let body = Body::Tokens(body.iter().map(|token| (*token, parameter(token))).collect());
        let new = Rc::new(Macro { parameters, body, at: Some(name.at) });
        if let Some(old) = self.macros.insert(name.name, Rc::clone(&new)).filter(|old| !old.is_same(&new)) {
            let message = format!("the macro `{}` is defined again, and differently", &self.names[name.name]);
            let remark = self.report.error(name.at, message).help("`#undef` it first");
            old.at.map(|at| remark.see(at, "the first definition"));
        }
    }

    /// The parameters that `line` starts with, and what follows their `)`.
    fn parameters<'l>(&mut self, mut line: Line<'l>) -> Option<(Vec<Name>, Line<'l>)> {
        let mut names = Vec::new();
        if line[0].is(Punct::RightParen) {
            return Some((names, &line[1..]));
        }
        loop {
            if line[0].kind != Kind::Word || names.contains(&line[0].name) {
                self.expected("the name of a new parameter", line[0]);
                return None;
            }
            names.push(line[0].name);
            self.report.within(line[0].at, names.len(), PARAMETERS).then_some(())?;
            match line[1].kind {
                Kind::Punct(Punct::Comma) => line = &line[2..],
                Kind::Punct(Punct::RightParen) => return Some((names, &line[2..])),
                _ => {
                    self.expected("`,` or `)`", line[1]);
                    return None;
                }
            }
        }
    }

    /// A line with its macros expanded, and with its end.
    pub(super) fn expand_line(&mut self, line: Line, is_condition: bool) -> Vec<Token> {
        let (tokens, end) = (&line[..line.len() - 1], line[line.len() - 1]);
        let mut expanded = self.expand_all(tokens, end, is_condition, 0);
        expanded.push(end);
        expanded
    }

    fn expand_all(&mut self, tokens: &[Token], end: Token, is_condition: bool, depth: usize) -> Vec<Token> {
        let mut expanded = Vec::with_capacity(tokens.len());
        if !self.report.within(end.at, depth, MACRO_DEPTH) || !self.spend(end.at, tokens.len()) {
            return expanded;
        }
        let mut stream =
            Stream { pending: tokens.iter().rev().copied().collect(), end: Some(end), is_condition, depth };
        loop {
            match self.next_expanded(&mut stream) {
                Token { kind: Kind::Newline | Kind::End, .. } => return expanded,
                token => expanded.push(token),
            }
        }
    }

    fn next_unexpanded(&mut self, stream: &mut Stream) -> Token {
        while let Some(mut token) = stream.pending.pop() {
            if token.kind != Kind::MacroEnd {
                token.is_inert |= token.kind == Kind::Word && self.expanding.contains(&token.name);
                return token;
            }
            self.expanding.remove(&token.name);
        }
        stream.end.unwrap_or_else(|| self.next_in_files())
    }

    pub(super) fn next_expanded(&mut self, stream: &mut Stream) -> Token {
        loop {
            let token = self.next_unexpanded(stream);
            if token.kind != Kind::Word || token.is_inert {
                return token;
            }
            if stream.is_condition && &self.names[token.name] == "defined" {
                return self.defined(token, stream);
            }
            let Some(called) = self.macros.get(&token.name).map(Rc::clone) else { return token };
            let number = match &called.body {
                Body::Number(number) => *number,
                Body::Flag if stream.is_condition => 1,
                Body::Flag => continue,
                Body::Line => self.report.sources.position(token.at).line,
                Body::File => self.report.sources.position(token.at).string,
                Body::Tokens(body) => {
                    if self.call(token, called.parameters.as_deref(), body, stream) {
                        continue;
                    }
                    return token;
                }
            };
            return self.number(number, token);
        }
    }

    fn number(&mut self, number: u32, replaced: Token) -> Token {
        Token { kind: Kind::Number, name: self.names.intern(&number.to_string()), ..replaced }
    }

    /// The value of `defined NAME` or `defined(NAME)`.
    fn defined(&mut self, operator: Token, stream: &mut Stream) -> Token {
        let first = self.next_unexpanded(stream);
        let name = if first.is(Punct::LeftParen) { self.next_unexpanded(stream) } else { first };
        if name.kind != Kind::Word {
            self.expected("the name of a macro", name);
        } else if first.is(Punct::LeftParen) {
            let close = self.next_unexpanded(stream);
            if !close.is(Punct::RightParen) {
                self.expected("`)`", close);
            }
        }
        self.number(self.macros.contains_key(&name.name).into(), operator)
    }

    /// Puts a macro's expansion in front of the stream. Returns false if `name` lacks the `(` that would make it a call.
    fn call(
        &mut self,
        name: Token,
        parameters: Option<&[Name]>,
        body: &[(Token, Option<usize>)],
        stream: &mut Stream,
    ) -> bool {
        let mut arguments = Vec::new();
        if let Some(parameters) = parameters {
            let next = self.next_unexpanded(stream);
            if !next.is(Punct::LeftParen) {
                stream.pending.push(next);
                return false;
            }
            let Some(found) = self.arguments(name, parameters.len(), stream) else { return true };
            arguments = found;
        }
        let expansion = self.substitute(name, body, &arguments, stream);
        self.expanding.insert(name.name);
        stream.pending.push(Token { kind: Kind::MacroEnd, ..name });
        stream.pending.extend(expansion.into_iter().rev());
        true
    }

    /// Reads up to the `)` of a call.
    fn arguments(&mut self, name: Token, wanted: usize, stream: &mut Stream) -> Option<Vec<Vec<Token>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0usize);
        loop {
            let token = self.next_unexpanded(stream);
            match token.kind {
                Kind::Punct(Punct::RightParen) if depth == 0 => break,
                Kind::Punct(Punct::Comma) if depth == 0 => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                Kind::Punct(Punct::LeftParen) => depth += 1,
                Kind::Punct(Punct::RightParen) => depth -= 1,
                Kind::Newline | Kind::End => {
                    self.report.error(
                        name.at,
                        format!("this call of the macro `{}` has no `)`", &self.names[name.name]),
                    );
                    return None;
                }
                _ => {}
            }
            argument.push(token);
        }
        if wanted > 0 || !arguments.is_empty() || !argument.is_empty() {
            arguments.push(argument);
        }
        if arguments.len() != wanted {
            let (text, given) = (&self.names[name.name], arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            self.report
                .error(name.at, format!("the macro `{text}` takes {wanted} argument{plural}, not {given}"));
            return None;
        }
        Some(arguments)
    }

    fn substitute(
        &mut self,
        name: Token,
        body: &[(Token, Option<usize>)],
        arguments: &[Vec<Token>],
        stream: &Stream,
    ) -> Vec<Token> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::with_capacity(body.len());
        // Whether the operand before a `##` gave a token.
        let mut has_left = false;
        for (index, &(token, parameter)) in body.iter().enumerate().filter(|(_, it)| !it.0.is(Punct::Paste)) {
            let is_paste = |index: usize| body.get(index).is_some_and(|it| it.0.is(Punct::Paste));
            let follows_paste = is_paste(index.wrapping_sub(1));
            let own = [Token { at: name.at, ..token }];
            let mut piece = match parameter {
                None => &own[..],
                Some(parameter) if follows_paste || is_paste(index + 1) => &arguments[parameter],
                Some(parameter) => expanded[parameter].get_or_insert_with(|| {
                    let end = Token::new(Kind::Newline, Name::NONE, name.at);
                    self.expand_all(&arguments[parameter], end, stream.is_condition, stream.depth + 1)
                }),
            };
            if !self.spend(name.at, piece.len().max(1)) {
                return Vec::new();
            }
            let is_joined = follows_paste && has_left;
            has_left = is_joined || !piece.is_empty();
            if let (true, Some(left), [right, rest @ ..]) = (is_joined, result.last_mut(), piece) {
                (*left, piece) = (self.paste(*left, *right), rest);
            }
            result.extend_from_slice(piece);
        }
        result
    }

    fn paste(&mut self, left: Token, right: Token) -> Token {
        if self.version == Version::Es100 {
            self.report.tolerate(left.at, "GLSL ES 1.00 has no `##`").help("write the joined name out");
        }
        let text = [self.names.spelling(left), self.names.spelling(right)].concat();
        // Each spelling is kept, so a long one costs as much as several tokens.
        if !self.report.within(left.at, text.len(), TOKEN_BYTES) || !self.spend(left.at, text.len() / 8) {
            return left;
        }
        match classify(&text) {
            (kind @ Kind::Punct(_), length) if length == text.len() => Token::new(kind, Name::NONE, left.at),
            (kind @ (Kind::Word | Kind::Number), length) if length == text.len() => {
                Token::new(kind, self.names.intern(&text), left.at)
            }
            _ => {
                self.report.error(left.at, format!("`##` gives `{text}`, which is not one token"));
                left
            }
        }
    }
}
