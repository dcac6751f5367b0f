//! Statements.

use rustc_hash::FxHashMap;

use super::{Nesting, Parsed, Parser};
use crate::frontend::glsl::es::check::Declared;
use crate::frontend::glsl::es::keyword::Keyword;
use crate::frontend::glsl::es::limits::CASES;
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::{Kind, Punct, Token};
use crate::frontend::glsl::es::tree::{Arm, Body, Case, ExprId, Loop, Statement, VariableId};
use crate::frontend::glsl::es::types::Type;
use crate::model::interface::Stage;

impl Parser<'_> {
    /// Statements in braces, in the scope that is open.
    pub(super) fn braced(&mut self) -> Parsed<Body> {
        self.expect(Punct::LeftBrace)?;
        let mut statements = Vec::new();
        while !self.is_at_closing_brace() {
            self.recovering(|it| it.statement(&mut statements));
        }
        Ok(Body { statements, end: self.expect(Punct::RightBrace)?.at })
    }

    pub(super) fn is_at_closing_brace(&self) -> bool {
        matches!(self.peek().kind, Kind::Punct(Punct::RightBrace) | Kind::End)
    }

    /// Adds nothing for an empty statement, and one for each variable of a declaration.
    fn statement(&mut self, list: &mut Vec<Statement>) -> Parsed<()> {
        let at = self.peek().at;
        let statement = self.nested(|it| {
            Ok(Some(match it.peek().kind {
                Kind::Punct(Punct::LeftBrace) => Statement::Block(at, it.scoped(Self::braced)?.statements),
                Kind::Keyword(Keyword::If) => it.selection()?,
                Kind::Keyword(Keyword::For | Keyword::While) => it.scoped(Self::loop_with_head)?,
                Kind::Keyword(Keyword::Do) => it.do_loop()?,
                Kind::Keyword(Keyword::Switch) => it.scoped(Self::switch)?,
                Kind::Keyword(Keyword::Break | Keyword::Continue | Keyword::Discard | Keyword::Return) => {
                    it.jump()?
                }
                _ => return it.simple_statement(list).map(|()| None),
            }))
        })?;
        list.extend(statement);
        Ok(())
    }

    fn simple_statement(&mut self, list: &mut Vec<Statement>) -> Parsed<()> {
        if self.is_at_declaration() {
            return self.declaration(list);
        }
        if !self.peek().is(Punct::Semicolon) {
            list.push(Statement::Expression(self.peek().at, self.expression()?));
        }
        self.semicolon()
    }

    /// The one statement that a condition or a loop governs. Braces open no further scope.
    fn governed(&mut self) -> Parsed<Statement> {
        let (at, mut list) = (self.peek().at, Vec::new());
        if self.peek().is(Punct::LeftBrace) {
            list = self.braced()?.statements;
        } else {
            self.statement(&mut list)?;
        }
        Ok(Statement::Block(at, list))
    }

    fn test(&mut self) -> Parsed<ExprId> {
        let (at, value) = (self.peek().at, self.expression()?);
        self.check.condition(self.check.ty(value), at);
        Ok(value)
    }

    fn test_in_parentheses(&mut self) -> Parsed<ExprId> {
        self.expect(Punct::LeftParen)?;
        let test = self.test()?;
        self.expect(Punct::RightParen).map(|_| test)
    }

    fn selection(&mut self) -> Parsed<Statement> {
        let mut arms = Vec::new();
        while self.keyword() == Some(Keyword::If) {
            let (at, condition) = (self.take().at, self.test_in_parentheses()?);
            arms.push(Arm { at, condition, body: self.scoped(Self::governed)? });
            if !self.eat_keyword(Keyword::Else) {
                return Ok(Statement::If(arms, None));
            }
        }
        Ok(Statement::If(arms, Some(Box::new(self.scoped(Self::governed)?))))
    }

    fn loop_body(&mut self) -> Parsed<Statement> {
        let outside = std::mem::replace(&mut self.nesting.is_in_loop, true);
        let body = self.governed();
        self.nesting.is_in_loop = outside;
        body
    }

    /// The test of a `for` or `while`, which may declare a variable.
    fn loop_test(&mut self) -> Parsed<(ExprId, Option<VariableId>)> {
        if !self.is_at_declaration() {
            return Ok((self.test()?, None));
        }
        let (qualifiers, ty, name) = (self.qualifiers()?, self.specifier()?, self.name()?);
        let (assign, value) = (self.expect(Punct::Assign)?, self.assignment()?);
        self.check.condition(ty, name.at);
        Ok((
            value,
            self.check.declare(Declared { qualifiers: &qualifiers, ty, name }, Some((assign.at, value))),
        ))
    }

    /// `for` or `while`. The head and the body share one scope.
    fn loop_with_head(&mut self) -> Parsed<Statement> {
        let (Token { kind, at, .. }, mut list) = (self.take(), Vec::new());
        self.expect(Punct::LeftParen)?;
        let (condition, step) = if kind == Kind::Keyword(Keyword::While) {
            (Some(self.loop_test()?), None)
        } else {
            self.simple_statement(&mut list)?;
            let condition = (!self.peek().is(Punct::Semicolon)).then(|| self.loop_test()).transpose()?;
            self.expect(Punct::Semicolon)?;
            (condition, (!self.peek().is(Punct::RightParen)).then(|| self.expression()).transpose()?)
        };
        self.expect(Punct::RightParen)?;
        let body = self.loop_body()?;
        list.push(Statement::Loop(Box::new(Loop { at, condition, step, body, tests_first: true })));
        Ok(Statement::Block(at, list))
    }

    fn do_loop(&mut self) -> Parsed<Statement> {
        let (at, body) = (self.take().at, self.scoped(Self::loop_body)?);
        if !self.eat_keyword(Keyword::While) {
            return Err(self.expected("`while`"));
        }
        let condition = Some((self.test_in_parentheses()?, None));
        self.semicolon()?;
        Ok(Statement::Loop(Box::new(Loop { at, condition, step: None, body, tests_first: false })))
    }

    fn switch(&mut self) -> Parsed<Statement> {
        let at = self.take().at;
        self.expect(Punct::LeftParen)?;
        let selector = self.expression()?;
        let mut ty = self.check.ty(selector);
        if !matches!(ty, Type::INT | Type::UINT | Type::ERROR) {
            self.check.refuse(at, format!("`switch` takes an integer, and this is {}", self.check.spell(ty)));
            ty = Type::ERROR;
        }
        self.expect(Punct::RightParen)?;
        self.expect(Punct::LeftBrace)?;
        let outside = self.nesting;
        self.nesting = Nesting { is_in_switch: true, ..outside };
        let (mut cases, mut seen, mut follows_label) = (Vec::<Case>::new(), FxHashMap::default(), false);
        while !self.is_at_closing_brace() {
            let is_label = matches!(self.keyword(), Some(Keyword::Case | Keyword::Default));
            if is_label && !follows_label {
                cases.push(Case { labels: Vec::new(), body: Vec::new() });
            }
            follows_label = is_label;
            self.recovering(|it| match cases.last_mut() {
                Some(case) if is_label => it.label(ty, &mut seen).map(|label| case.labels.push(label)),
                Some(case) => it.statement(&mut case.body),
                None => Err(it.expected("`case` or `default`")),
            });
        }
        self.nesting = outside;
        if follows_label {
            self.expected("a statement after the last label");
        }
        self.expect(Punct::RightBrace).map(|_| Statement::Switch(at, selector, cases))
    }

    fn label(&mut self, selector: Type, seen: &mut FxHashMap<Option<u32>, Span>) -> Parsed<Option<u32>> {
        let (token, mut label) = (self.take(), None);
        if token.kind == Kind::Keyword(Keyword::Case) {
            let value = self.expression()?;
            let ty = self.check.ty(value);
            label = self.check.tree.constant(value).filter(|_| ty == selector).map(|value| value[0]);
            if label.is_none() {
                if !ty.is_error() && !selector.is_error() {
                    self.check.refuse(
                        token.at,
                        format!("a label must be a constant {}", self.check.spell(selector)),
                    );
                }
                return self.expect(Punct::Colon).map(|_| None);
            }
        }
        if let Some(first) = seen.insert(label, token.at) {
            self.check.report.error(token.at, "the switch already has this label").see(first, "the first");
        }
        self.check.report.within(token.at, seen.len(), CASES);
        self.expect(Punct::Colon).map(|_| label)
    }

    fn jump(&mut self) -> Parsed<Statement> {
        let (token, Nesting { is_in_loop, is_in_switch, .. }) = (self.take(), self.nesting);
        let (statement, is_allowed, place) = match token.kind {
            Kind::Keyword(Keyword::Break) => {
                (Statement::Break(token.at), is_in_loop || is_in_switch, "a loop or switch")
            }
            Kind::Keyword(Keyword::Continue) => (Statement::Continue(token.at), is_in_loop, "a loop"),
            Kind::Keyword(Keyword::Discard) => (
                Statement::Discard(token.at),
                self.check.report.stage == Stage::Fragment,
                "a fragment shader",
            ),
            _ => {
                let value = (!self.peek().is(Punct::Semicolon)).then(|| self.expression()).transpose()?;
                self.check.check_return(value, token.at);
                (Statement::Return(token.at, value), true, "")
            }
        };
        if !is_allowed {
            self.check.refuse(token.at, format!("{} must be in {place}", self.check.names.describe(token)));
        }
        self.semicolon().map(|()| statement)
    }
}
