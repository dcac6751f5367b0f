//! Expressions.

use super::{Parsed, Parser};
use crate::frontend::glsl::es::keyword::Keyword;
use crate::frontend::glsl::es::lex;
use crate::frontend::glsl::es::limits::ARGUMENTS;
use crate::frontend::glsl::es::token::{Kind, Punct, Token};
use crate::frontend::glsl::es::tree::{Arguments, Binary, ExprId, Unary};
use crate::frontend::glsl::es::types::Type;

/// The operator of a compound assignment, or `None` inside for `=`.
fn assignment_operator(kind: Kind) -> Option<Option<Binary>> {
    let Kind::Punct(punct) = kind else { return None };
    Some(Some(match punct {
        Punct::Assign => return Some(None),
        Punct::PlusAssign => Binary::Add,
        Punct::MinusAssign => Binary::Subtract,
        Punct::StarAssign => Binary::Multiply,
        Punct::SlashAssign => Binary::Divide,
        Punct::PercentAssign => Binary::Remainder,
        Punct::LeftAssign => Binary::ShiftLeft,
        Punct::RightAssign => Binary::ShiftRight,
        Punct::AmpersandAssign => Binary::BitAnd,
        Punct::BarAssign => Binary::BitOr,
        Punct::CaretAssign => Binary::BitXor,
        _ => return None,
    }))
}

fn step_operator(kind: Kind) -> Option<Binary> {
    match kind {
        Kind::Punct(Punct::Increment) => Some(Binary::Add),
        Kind::Punct(Punct::Decrement) => Some(Binary::Subtract),
        _ => None,
    }
}

fn unary_operator(kind: Kind) -> Option<Unary> {
    match kind {
        Kind::Punct(Punct::Plus) => Some(Unary::Plus),
        Kind::Punct(Punct::Minus) => Some(Unary::Negate),
        Kind::Punct(Punct::Bang) => Some(Unary::Not),
        Kind::Punct(Punct::Tilde) => Some(Unary::Complement),
        _ => None,
    }
}

/// The type and bits of a number, and whether it has a suffix.
fn literal(text: &str) -> Option<(Type, u32, bool)> {
    if text.starts_with("0x") || text.starts_with("0X") || !text.contains(['.', 'e', 'E']) {
        let unsigned = text.strip_suffix(['u', 'U']);
        let ty = if unsigned.is_some() { Type::UINT } else { Type::INT };
        return Some((ty, lex::integer(unsigned.unwrap_or(text))?, unsigned.is_some()));
    }
    let bare = text.strip_suffix(['f', 'F']);
    Some((Type::FLOAT, bare.unwrap_or(text).parse::<f32>().ok()?.to_bits(), bare.is_some()))
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut value = self.assignment()?;
        while self.peek().is(Punct::Comma) {
            let (comma, next) = (self.take(), self.assignment()?);
            value = self.check.sequence(value, next, comma.at);
        }
        Ok(value)
    }

    /// An expression without commas.
    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        self.nested(|it| {
            let left = it.binary(0)?;
            if it.peek().is(Punct::Question) {
                let (question, yes) = (it.take(), it.expression()?);
                it.expect(Punct::Colon)?;
                let no = it.assignment()?;
                return Ok(it.check.conditional(left, yes, no, question.at));
            }
            let Some(operator) = assignment_operator(it.peek().kind) else { return Ok(left) };
            let (token, value) = (it.take(), it.assignment()?);
            Ok(it.check.assign(operator, token, left, value))
        })
    }

    /// Operands joined by operators that bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> Parsed<ExprId> {
        let mut left = self.unary()?;
        while let Some(operator) = Binary::written(self.peek().kind).filter(|it| it.precedence() >= weakest) {
            let (token, right) = (self.take(), self.nested(|it| it.binary(operator.precedence() + 1))?);
            left = self.check.binary(operator, token, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<ExprId> {
        if let Some(operator) = unary_operator(self.peek().kind) {
            let (token, operand) = (self.take(), self.nested(Self::unary)?);
            return Ok(self.check.unary(operator, token, operand));
        }
        if let Some(operator) = step_operator(self.peek().kind) {
            let (token, target) = (self.take(), self.nested(Self::unary)?);
            return Ok(self.check.step(operator, token, target, false));
        }
        let primary = self.primary()?;
        self.postfixes(primary)
    }

    fn postfixes(&mut self, mut value: ExprId) -> Parsed<ExprId> {
        loop {
            value = if self.eat(Punct::Dot) {
                let field = self.name()?;
                if &self.check.names[field.name] == "length" && self.eat(Punct::LeftParen) {
                    self.expect(Punct::RightParen)?;
                    self.check.length(value, field.at)
                } else {
                    self.check.field(value, field)
                }
            } else if self.peek().is(Punct::LeftBracket) {
                let (bracket, index) = (self.take(), self.expression()?);
                self.expect(Punct::RightBracket)?;
                self.check.index(value, index, bracket.at)
            } else if let Some(operator) = step_operator(self.peek().kind) {
                let token = self.take();
                self.check.step(operator, token, value, true)
            } else {
                return Ok(value);
            };
        }
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let token = *self.peek();
        if let Some(base) = self.type_name() {
            self.take();
            let ty = self.array_of(base.into())?;
            if ty.is_array() {
                self.check.needs_es_300(token.at, "constructors of arrays");
            }
            let arguments = self.arguments()?;
            return Ok(self.check.construct(ty, arguments, token.at));
        }
        match token.kind {
            Kind::Word => {
                self.take();
                if !self.peek().is(Punct::LeftParen) {
                    return Ok(self.check.name(token));
                }
                let arguments = self.arguments()?;
                Ok(self.check.call(token, arguments))
            }
            Kind::Number => {
                self.take();
                Ok(self.number(token))
            }
            Kind::Keyword(truth @ (Keyword::True | Keyword::False)) => {
                self.take();
                Ok(self.check.constant(Type::BOOL, &[(truth == Keyword::True).into()], token.at))
            }
            Kind::Punct(Punct::LeftParen) => {
                self.take();
                let value = self.expression()?;
                self.expect(Punct::RightParen).map(|_| value)
            }
            _ => Err(self.expected("an expression")),
        }
    }

    fn number(&mut self, token: Token) -> ExprId {
        let text = &self.check.names[token.name];
        let Some((ty, bits, has_suffix)) = literal(text) else {
            return self.check.refuse(token.at, format!("`{text}` is not a number of 32 bits"));
        };
        if ty == Type::UINT {
            self.check.needs_es_300(token.at, "unsigned integers");
        } else if has_suffix && self.check.is_es_100() {
            self.check.report.tolerate(token.at, "GLSL ES 1.00 has no suffix `f`").help("remove it");
        }
        self.check.constant(ty, &[bits], token.at)
    }

    /// A list in parentheses, which may be `(void)`.
    fn arguments(&mut self) -> Parsed<Arguments> {
        let (open, mut arguments) = (self.expect(Punct::LeftParen)?, Arguments::new());
        if self.eat_empty_list() {
            return Ok(arguments);
        }
        loop {
            arguments.push(self.assignment()?);
            if !self.eat(Punct::Comma) {
                self.check.report.within(open.at, arguments.len(), ARGUMENTS);
                return self.expect(Punct::RightParen).map(|_| arguments);
            }
        }
    }
}
