//! Evaluates the expression of an `#if`.

use rustc_hash::FxHashMap;

/// The most tokens that are read, those of macros included. It also bounds the recursion.
const MAX_TOKENS: usize = 256;

/// The binary operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// What is known of a macro's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Macro {
    Defined(String),
    Undefined,
    /// It was defined or undefined under a condition that could not be decided.
    Doubtful,
}

/// What an expression comes to.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Verdict {
    /// `None` if it cannot be decided from the text.
    pub holds: Option<bool>,
    /// A name that was taken as undefined because nothing that the module records defines it.
    pub assumed: Option<String>,
}

pub(super) fn evaluate(text: &str, macros: &FxHashMap<String, Macro>) -> Verdict {
    let mut parser = Parser { pending: Vec::new(), macros, assumed: None, read: 0 };
    let value = parser.push(text).and_then(|()| parser.binary(0)).filter(|_| parser.pending.is_empty());
    Verdict { holds: value.flatten().map(|number| number != 0), assumed: parser.assumed }
}

/// A number, unless it depends on what the front end predefines.
type Number = Option<i64>;

/// Its methods give `None` for text that is no expression.
struct Parser<'a> {
    /// The next token is the last.
    pending: Vec<&'a str>,
    macros: &'a FxHashMap<String, Macro>,
    assumed: Option<String>,
    read: usize,
}

pub(super) fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'a> Parser<'a> {
    /// Puts the tokens of `text` next.
    fn push(&mut self, mut text: &'a str) -> Option<()> {
        let start = self.pending.len();
        text = text.trim_start();
        while let Some(first) = text.chars().next() {
            let is_pair = |pair: &str| OPERATORS.iter().any(|level| level.contains(&pair));
            let word = text.find(|c| !is_word(c)).unwrap_or(text.len());
            let length = if text.get(..2).is_some_and(is_pair) { 2 } else { word.max(first.len_utf8()) };
            self.pending.push(&text[..length]);
            text = text[length..].trim_start();
            self.read = Some(self.read + 1).filter(|&read| read <= MAX_TOKENS)?;
        }
        self.pending[start..].reverse();
        Some(())
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.pending.pop_if(|token| wanted.contains(token))
    }

    fn binary(&mut self, level: usize) -> Option<Number> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            left = apply(operator, left, self.binary(level + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Number> {
        Some(match self.pending.pop()? {
            "!" => self.unary()?.map(|number| i64::from(number == 0)),
            "~" => self.unary()?.map(|number| !number),
            "-" => self.unary()?.map(i64::wrapping_neg),
            "+" => self.unary()?,
            "(" => (self.binary(0)?, self.take(&[")"])?).0,
            "defined" => {
                let is_bracketed = self.take(&["("]).is_some();
                let name = self.pending.pop()?;
                if is_bracketed {
                    self.take(&[")"])?;
                }
                self.definition(name).map(|body| i64::from(body.is_some()))
            }
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) => {
                let digits = digits.trim_end_matches(['u', 'U']);
                let (digits, radix) = match digits.strip_prefix("0x") {
                    Some(hexadecimal) => (hexadecimal, 16),
                    None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
                };
                Some(i64::from_str_radix(digits, radix).ok()?)
            }
            name if name.starts_with(is_word) => match self.definition(name) {
                Some(Some(body)) => self.push(body).and_then(|()| self.unary())?,
                known => known.map(|_| 0),
            },
            _ => return None,
        })
    }

    /// The body of a macro if it is defined; `None` if that cannot be known.
    fn definition(&mut self, name: &str) -> Option<Option<&'a str>> {
        match self.macros.get(name) {
            Some(Macro::Defined(body)) => Some(Some(body)),
            Some(Macro::Undefined) => Some(None),
            Some(Macro::Doubtful) => None,
            None if name.starts_with("GL_") || name.starts_with("__") || name == "VULKAN" => None,
            None => {
                self.assumed.get_or_insert_with(|| name.to_owned());
                Some(None)
            }
        }
    }
}

fn apply(operator: &str, left: Number, right: Number) -> Number {
    let either = |test: fn(i64) -> bool| left.is_some_and(test) || right.is_some_and(test);
    match operator {
        "||" if either(|number| number != 0) => return Some(1),
        "&&" if either(|number| number == 0) => return Some(0),
        _ => {}
    }
    let (a, b) = (left?, right?);
    Some(match operator {
        "||" => 0,
        "&&" => 1,
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_decided_where_the_text_allows() {
        let macros = [("TWO", "1 + 1"), ("SELF", "SELF"), ("CALL", "(x) x")];
        let macros =
            macros.map(|(name, body)| (name.to_owned(), Macro::Defined(body.into()))).into_iter().collect();
        for (text, holds) in [
            ("TWO * 3 == 4 && !(0x10 < 010)", Some(true)),
            ("defined TWO && !defined(OTHER)", Some(true)),
            ("OTHER > 0", Some(false)),
            ("defined(GL_ES) && 0", Some(false)),
            ("__VERSION__ >= 300", None),
            ("SELF", None),
            ("CALL(1)", None),
            ("1 / 0", None),
            ("1 +", None),
        ] {
            assert_eq!(evaluate(text, &macros).holds, holds, "{text}");
        }
        assert_eq!(evaluate("TWO && OTHER", &macros).assumed.as_deref(), Some("OTHER"));
    }
}
