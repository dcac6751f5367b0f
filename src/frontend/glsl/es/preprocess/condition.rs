//! The integer expressions of `#if`, `#elif` and `#line`.

use super::Preprocessor;
use super::directive::Line;
use crate::frontend::glsl::es::lex;
use crate::frontend::glsl::es::limits::NESTING;
use crate::frontend::glsl::es::token::{Kind, Punct};
use crate::frontend::glsl::es::tree::Binary;

/// Where in an expression an operand lies.
#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// False in the operand that `&&` or `||` skips, which may name anything and divide by 0.
    counts: bool,
}

impl Preprocessor<'_> {
    /// Whether a condition holds. One with an error does not.
    pub(super) fn condition(&mut self, line: Line) -> bool {
        let expanded = self.expand_line(line, true);
        let mut rest = &expanded[..];
        self.evaluate(&mut rest).inspect(|_| self.expect_end(rest)).is_some_and(|value| value != 0)
    }

    /// Takes an expression from the front of `line`.
    pub(super) fn evaluate(&mut self, line: &mut Line) -> Option<i32> {
        self.binary(line, 0, Context { depth: 0, counts: true })
    }

    fn binary(&mut self, line: &mut Line, weakest: u8, context: Context) -> Option<i32> {
        let mut left = self.operand(line, context)?;
        loop {
            let token = line[0];
            let operator =
                Binary::written(token.kind).filter(|&it| it.precedence() >= weakest && it != Binary::Xor);
            let Some(operator) = operator else { return Some(left) };
            *line = &line[1..];
            let is_skipped = operator == Binary::And && left == 0 || operator == Binary::Or && left != 0;
            let inner = Context { depth: context.depth + 1, counts: context.counts && !is_skipped };
            let right = self.binary(line, operator.precedence() + 1, inner)?;
            if matches!(operator, Binary::Divide | Binary::Remainder) && right == 0 && context.counts {
                self.report.error(token.at, "this divides by 0");
                return None;
            }
            left = operator.on_integers(left, right);
        }
    }

    fn operand(&mut self, line: &mut Line, context: Context) -> Option<i32> {
        let (token, inner) = (line[0], Context { depth: context.depth + 1, ..context });
        self.report.within(token.at, context.depth, NESTING).then_some(())?;
        if line.len() > 1 {
            *line = &line[1..];
        }
        let text = &self.names[token.name];
        match token.kind {
            Kind::Punct(Punct::Plus) => return self.operand(line, inner),
            Kind::Punct(Punct::Minus) => return self.operand(line, inner).map(i32::wrapping_neg),
            Kind::Punct(Punct::Tilde) => return self.operand(line, inner).map(|value| !value),
            Kind::Punct(Punct::Bang) => return self.operand(line, inner).map(|value| (value == 0).into()),
            Kind::Punct(Punct::LeftParen) => {
                let value = self.binary(line, 0, inner)?;
                if line[0].is(Punct::RightParen) {
                    *line = &line[1..];
                    return Some(value);
                }
                self.expected("`)`", line[0]);
            }
            Kind::Word if !context.counts || self.report.is_lenient => return Some(0),
            Kind::Word => {
                self.report
                    .error(token.at, format!("`{text}` is no macro, and GLSL ES does not read it as 0"))
                    .help(format!("define it, or test it with `defined({text})`"));
            }
            Kind::Number => match lex::integer(text.strip_suffix(['u', 'U']).unwrap_or(text)) {
                Some(value) => return Some(value.cast_signed()),
                None => self.expected("an integer of 32 bits", token),
            },
            _ => self.expected("an integer", token),
        }
        None
    }
}
