//! The grammar, by recursive descent. The checker builds the tree from what is read here.
//!
//! A syntax error gives up the statement or declaration that it is in, and reading goes on after that.

mod declaration;
mod expression;
mod statement;

use super::check::Checker;
use super::keyword::Keyword;
use super::limits::NESTING;
use super::token::{Kind, Punct, Token};
use super::tree::Tree;

/// A syntax error has been reported.
struct GivenUp;

type Parsed<T> = Result<T, GivenUp>;

/// What encloses the cursor.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    is_in_loop: bool,
    is_in_switch: bool,
}

struct Parser<'a> {
    /// Ends with [`Kind::End`], which the cursor never passes.
    tokens: &'a [Token],
    cursor: usize,
    check: Checker<'a>,
    nesting: Nesting,
    /// The default for the matrices of uniform blocks.
    is_row_major: bool,
}

pub(super) fn parse<'a>(tokens: &'a [Token], check: Checker<'a>, is_all_invariant: bool) -> Tree {
    let mut parser = Parser { tokens, cursor: 0, check, nesting: Nesting::default(), is_row_major: false };
    while parser.peek().kind != Kind::End {
        parser.recovering(Parser::external_declaration);
    }
    parser.check.finish(tokens[tokens.len() - 1], is_all_invariant)
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.cursor]
    }

    fn ahead(&self, count: usize) -> &Token {
        &self.tokens[(self.cursor + count).min(self.tokens.len() - 1)]
    }

    fn take(&mut self) -> Token {
        let token = self.tokens[self.cursor];
        self.cursor += usize::from(token.kind != Kind::End);
        token
    }

    fn keyword(&self) -> Option<Keyword> {
        if let Kind::Keyword(keyword) = self.peek().kind { Some(keyword) } else { None }
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let is_there = self.peek().is(punct);
        self.cursor += usize::from(is_there);
        is_there
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.peek().kind == Kind::Keyword(keyword);
        self.cursor += usize::from(is_there);
        is_there
    }

    #[cold]
    fn expected(&mut self, what: &str) -> GivenUp {
        let (token, Checker { names, report, version, .. }) = (self.tokens[self.cursor], &mut self.check);
        let found = names.describe(token);
        match token.kind {
            Kind::Stray => {
                report.error(token.at, format!("GLSL has no use for the character {}", found.escape_debug()))
            }
            Kind::Keyword(Keyword::Reserved) => {
                let help = names.meaning(token.name).extended.map(|(needed, _)| needed.advice());
                let help = help.unwrap_or_else(|| "do without it, or choose another name".into());
                report.error(token.at, format!("{found} is a reserved word in {version}")).help(help)
            }
            Kind::Keyword(_) => report.error(token.at, format!("expected {what}, found the keyword {found}")),
            _ => report.error(token.at, format!("expected {what}, found {found}")),
        };
        GivenUp
    }

    fn expect(&mut self, punct: Punct) -> Parsed<Token> {
        if self.peek().is(punct) {
            Ok(self.take())
        } else {
            Err(self.expected(&format!("`{}`", punct.text())))
        }
    }

    /// A `;` that is missing at the end of a line is reported there, and costs no more than that.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        let (last, next) = (self.tokens[self.cursor - 1], self.tokens[self.cursor]);
        let line = |token: Token| self.check.report.sources.position(token.at).line;
        if line(last) == line(next) || next.is(Punct::LeftBrace) {
            return Err(self.expected("`;`"));
        }
        self.check.report.error(last.at, format!("expected `;` after {}", self.check.names.describe(last)));
        Ok(())
    }

    fn name(&mut self) -> Parsed<Token> {
        if self.peek().kind == Kind::Word { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    /// Runs `read` one level deeper. Every recursion of the parser goes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nesting.depth += 1;
        if !self.check.report.within(self.peek().at, self.nesting.depth, NESTING) {
            return Err(GivenUp);
        }
        let result = read(self);
        self.nesting.depth -= 1;
        result
    }

    /// Runs `read` in a scope of its own.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.check.scopes.open();
        let result = read(self);
        self.check.scopes.close();
        result
    }

    /// Reads one statement or declaration. If that fails, skips it; either way the cursor moves, unless it is at the end.
    fn recovering(&mut self, read: impl FnOnce(&mut Self) -> Parsed<()>) {
        let (start, nesting) = (self.cursor, self.nesting);
        let outcome = read(self);
        if self.check.report.is_stopped() {
            self.cursor = self.tokens.len() - 1;
        } else if outcome.is_err() {
            self.skip_statement(start);
        }
        self.nesting = nesting;
    }

    /// Moves to the first end of a statement that is not before the cursor, and not in braces opened since `start`.
    fn skip_statement(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.cursor, start);
        // The head of a `for` has two `;` of its own.
        let (mut braces, mut own_semicolons) = (0, 0);
        loop {
            if self.peek().is(Punct::RightBrace) && braces == 0 && self.cursor > start {
                return;
            }
            let ends = match self.take().kind {
                Kind::End => return,
                Kind::Keyword(Keyword::For) if braces == 0 => {
                    own_semicolons = 2;
                    false
                }
                Kind::Punct(Punct::LeftBrace) => {
                    (braces, own_semicolons) = (braces + 1, 0);
                    false
                }
                Kind::Punct(Punct::RightBrace) => {
                    braces = i32::max(braces - 1, 0);
                    // A struct may have a variable after it.
                    let has_variable = self.peek().kind == Kind::Word && self.ahead(1).is(Punct::Semicolon);
                    !has_variable && !self.peek().is(Punct::Semicolon)
                }
                Kind::Punct(Punct::Semicolon) => {
                    own_semicolons -= 1;
                    own_semicolons < 0
                }
                _ => false,
            };
            if ends && braces == 0 && self.cursor > failed_at && self.keyword() != Some(Keyword::Else) {
                return;
            }
        }
    }
}
