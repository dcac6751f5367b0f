//! The tokens that the three languages share. The parser says which it expects, so none needs a separator.

use crate::isa::EncodeError;
use crate::isa::number::Part;
use crate::isa::vertex::Swizzle;

/// The longest name that grate's assembler takes.
pub(in crate::formats::asm) const MAX_NAME_BYTES: usize = 253;

#[derive(Debug)]
pub(in crate::formats::asm) struct SyntaxError {
    /// The byte at which the text goes wrong.
    pub offset: usize,
    pub message: String,
}

pub(in crate::formats::asm) type Parsed<T = ()> = Result<T, SyntaxError>;

/// Always stands at the start of a token, past spaces and comments.
pub(in crate::formats::asm) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// The start of the token before that.
    previous: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Scanner { text, at: 0, previous: 0 };
        scanner.advance(0);
        scanner
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Takes a token of `length` bytes.
    fn advance(&mut self, length: usize) {
        self.previous = self.at;
        let mut rest = &self.rest()[length..];
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\n']);
            if rest.starts_with("//") {
                rest = rest.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|body| body.split_once("*/")) {
                rest = after;
            } else {
                break;
            }
        }
        self.at = self.text.len() - rest.len();
    }

    pub fn is_at_end(&self) -> bool {
        self.rest().is_empty()
    }

    /// An error at the next token.
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let message = match self.rest() {
            rest if rest.starts_with('\r') => {
                "grate's assembler refuses CRLF line ends; save the file with LF".to_owned()
            }
            rest if rest.starts_with("/*") => "the comment has no end".to_owned(),
            "" => format!("expected {what}, but the file ends"),
            _ => format!("expected {what}"),
        };
        Err(SyntaxError { offset: self.at, message })
    }

    /// An error at the token just taken.
    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.previous, message: message.into() }
    }

    pub fn require(&self, holds: bool, rule: &str) -> Parsed {
        if holds { Ok(()) } else { Err(self.error(rule)) }
    }

    pub fn encoded<T>(&self, result: Result<T, EncodeError>) -> Parsed<T> {
        result.map_err(|error| self.error(error.to_string()))
    }

    /// Whether `word` comes next, in any case.
    pub fn sees(&self, word: &str) -> bool {
        self.rest().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let found = self.sees(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    pub fn expect(&mut self, word: &str) -> Parsed {
        if self.eat(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    /// The meaning of the first of `words` that comes next.
    pub fn choose<T>(&mut self, words: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> Option<T> {
        words.into_iter().find(|(word, _)| self.eat(word.as_ref())).map(|(_, meaning)| meaning)
    }

    /// `parse`, after a comma.
    pub fn next<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(",")?;
        parse(self)
    }

    fn digits(text: &str, radix: u32) -> &str {
        &text[..text.len() - text.trim_start_matches(|c: char| c.is_digit(radix)).len()]
    }

    /// A name such as `r7` or `tex12`, if one comes next. Its number must be below `count`.
    pub fn numbered(&mut self, prefix: &str, count: u8) -> Parsed<Option<u8>> {
        let digits = if self.sees(prefix) { Self::digits(&self.rest()[prefix.len()..], 10) } else { "" };
        if digits.is_empty() {
            return Ok(None);
        }
        self.advance(prefix.len() + digits.len());
        let number = digits.parse().ok().filter(|&number| number < count && digits.len() <= 2);
        number.map(Some).ok_or_else(|| self.error(format!("expected `{prefix}0` to `{prefix}{}`", count - 1)))
    }

    pub fn expect_numbered(&mut self, prefix: &str, count: u8) -> Parsed<u8> {
        self.numbered(prefix, count)?.map_or_else(|| self.expected(&format!("`{prefix}N`")), Ok)
    }

    /// A decimal number up to `most`.
    pub fn integer(&mut self, most: u32) -> Parsed<u32> {
        let digits = Self::digits(self.rest(), 10);
        let Some(number) = digits.parse().ok().filter(|&number| number <= most) else {
            return self.expected(&format!("a number from 0 to {most}"));
        };
        self.advance(digits.len());
        Ok(number)
    }

    /// `0x` and up to `most_digits` digits, if that comes next.
    pub fn hex(&mut self, most_digits: usize) -> Parsed<Option<u32>> {
        if !self.sees("0x") {
            return Ok(None);
        }
        let digits = Self::digits(&self.rest()[2..], 16);
        self.advance(2 + digits.len());
        let word = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= most_digits);
        word.map(Some).ok_or_else(|| self.error("expected a hex number of at most 32 bits"))
    }

    /// A number with digits on both sides of its point, if one comes next.
    pub fn float(&mut self) -> Option<f32> {
        let rest = self.rest();
        let unsigned = rest.strip_prefix('-').unwrap_or(rest);
        let whole = Self::digits(unsigned, 10);
        let fraction = Self::digits(unsigned[whole.len()..].strip_prefix('.')?, 10);
        let length = rest.len() - unsigned.len() + whole.len() + 1 + fraction.len();
        let value: f64 = rest[..length].parse().ok().filter(|_| !whole.is_empty() && !fraction.is_empty())?;
        self.advance(length);
        Some(value as f32)
    }

    /// A quoted name.
    pub fn name(&mut self) -> Parsed<String> {
        let line = self.rest().strip_prefix('"').map(|rest| rest.split('\n').next().unwrap_or(rest));
        let Some((name, after)) = line.and_then(|line| line.split_once('"')) else {
            return self.expected("a name in quotes");
        };
        self.advance(name.len() + 2);
        self.require(!after.contains('"'), "grate's assembler reads a name up to the last `\"` of its line")?;
        self.require(name.len() <= MAX_NAME_BYTES, "a name has at most 253 bytes")?;
        Ok(name.to_owned())
    }

    /// `[N]` with N below `count`, if a bracket comes next.
    pub fn slot(&mut self, count: usize) -> Parsed<Option<usize>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let slot = self.integer(count as u32 - 1)?;
        self.expect("]").map(|()| Some(slot as usize))
    }

    /// `.l`, `.h` or nothing.
    pub fn part(&mut self) -> Parsed<Part> {
        if !self.eat(".") {
            return Ok(Part::Fp20);
        }
        self.choose([("l", Part::Fx10Low), ("h", Part::Fx10High)])
            .map_or_else(|| self.expected("`l` or `h`"), Ok)
    }

    /// `x`, `y`, `z` or `w`, as 0 to 3. In the vertex language, grate's assembler reads every capital as `w`.
    pub fn lane(&mut self, takes_capitals: bool) -> Parsed<u8> {
        let is_capital = self.rest().starts_with(['X', 'Y', 'Z']);
        let Some(lane) = self.choose(["x", "y", "z", "w"].into_iter().zip(0..)) else {
            return self.expected("`x`, `y`, `z` or `w`");
        };
        self.require(
            takes_capitals || !is_capital,
            "grate's assembler misreads a capital here; use lower case",
        )?;
        Ok(lane)
    }

    /// A point and four letters.
    pub fn swizzle(&mut self, takes_capitals: bool) -> Parsed<Swizzle> {
        self.expect(".")?;
        let mut swizzle = [0; 4];
        for lane in &mut swizzle {
            *lane = self.lane(takes_capitals)?;
        }
        Ok(swizzle)
    }
}
