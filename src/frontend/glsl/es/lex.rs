//! Splits one text into the tokens that the preprocessor reads.

use std::rc::Rc;

use super::Version;
use super::limits::TOKEN_BYTES;
use super::report::Report;
use super::source::Span;
use super::token::{Kind, Name, Names, Punct, Token};

const CONTINUATION: &str = "\\\n";

pub(super) struct Lexer {
    /// With continued lines joined.
    text: Rc<str>,
    start: Span,
    offset: usize,
    version: Version,
    /// The offsets at which lines were joined, and the number of them that lie behind.
    joints: Vec<usize>,
    passed_joints: usize,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The length of what the preprocessor takes as a number.
fn number_length(bytes: &[u8]) -> usize {
    let is_hex = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let continues = |pair: &[u8]| match *pair {
        [b'e' | b'E', b'+' | b'-'] => !is_hex,
        _ => is_word(pair[1]) || pair[1] == b'.',
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

/// The kind and length of the token that `text` starts with.
pub(super) fn classify(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    match bytes {
        [] => (Kind::End, 0),
        [b'\n', ..] => (Kind::Newline, 1),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [first, ..] if is_word(*first) => {
            (Kind::Word, bytes.iter().take_while(|&&byte| is_word(byte)).count())
        }
        [b'"', rest @ ..] => match rest.iter().position(|byte| matches!(byte, b'"' | b'\n' | 0)) {
            Some(length) if rest[length] == b'"' => (Kind::Quoted, length + 2),
            _ => (Kind::Stray, 1),
        },
        _ => match Punct::starting(bytes) {
            Some(punct) => (Kind::Punct(punct), punct.text().len()),
            None => (Kind::Stray, text.chars().next().map_or(1, char::len_utf8)),
        },
    }
}

impl Lexer {
    pub fn new((mut text, start): (Rc<str>, Span), version: Version) -> Self {
        let mut joints = Vec::new();
        if text.contains('\\') {
            let found = text.match_indices(CONTINUATION).enumerate();
            joints.extend(found.map(|(earlier, (offset, _))| offset - earlier * CONTINUATION.len()));
            text = text.replace(CONTINUATION, "").into();
        }
        Lexer { text, start, offset: 0, version, joints, passed_joints: 0 }
    }

    /// Moves past the joints up to the cursor, and says whether there were any.
    fn pass_joints(&mut self) -> bool {
        let before = self.passed_joints;
        while self.joints.get(self.passed_joints).is_some_and(|&joint| joint <= self.offset) {
            self.passed_joints += 1;
        }
        self.passed_joints > before
    }

    fn here(&self) -> Span {
        Span(self.start.0 + (self.offset + self.passed_joints * CONTINUATION.len()) as u32)
    }

    pub fn next(&mut self, names: &mut Names, report: &mut Report) -> Token {
        let before = self.offset;
        loop {
            let blanks = self.text.as_bytes()[self.offset..].iter();
            self.offset += blanks.take_while(|byte| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c)).count();
            if self.pass_joints() && self.version == Version::Es100 {
                let last = self.passed_joints - 1;
                let backslash = Span(self.start.0 + (self.joints[last] + last * CONTINUATION.len()) as u32);
                report
                    .tolerate(backslash, "GLSL ES 1.00 has no line continuation")
                    .help("write it as one line");
            }
            match self.text.as_bytes()[self.offset..] {
                [b'/', b'*', ..] => self.skip_block_comment(report),
                [b'/', b'/', ..] => {
                    if let Some(end) = self.skip_line_comment() {
                        return end;
                    }
                }
                _ => break,
            }
        }
        let (rest, at) = (&self.text[self.offset..], self.here());
        let (kind, length) = classify(rest);
        let name = match kind {
            _ if !report.within(at, length, TOKEN_BYTES) => Name::NONE,
            Kind::Word | Kind::Number | Kind::Stray => names.intern(&rest[..length]),
            Kind::Quoted => names.intern(&rest[1..length - 1]),
            _ => Name::NONE,
        };
        let is_spaced = self.offset > before;
        self.offset += length;
        Token { is_spaced, ..Token::new(kind, name, at) }
    }

    fn skip_block_comment(&mut self, report: &mut Report) {
        let length = self.text[self.offset + 2..].find("*/");
        if length.is_none() {
            report.error(self.here(), "this comment has no end").help("close it with `*/`");
        }
        self.offset = length.map_or(self.text.len(), |length| self.offset + length + 4);
        self.pass_joints();
    }

    /// In ES 1.00 a backslash does not continue a comment. Where one ends this comment, gives the end of its line.
    fn skip_line_comment(&mut self) -> Option<Token> {
        let joint = self.joints.get(self.passed_joints).copied().filter(|_| self.version == Version::Es100);
        let within = &self.text[self.offset..joint.unwrap_or(self.text.len())];
        let length = within.find('\n');
        self.offset += length.unwrap_or(within.len());
        if joint.is_some() && length.is_none() {
            let end = Token::new(Kind::Newline, Name::NONE, self.here());
            self.passed_joints += 1;
            return Some(end);
        }
        self.pass_joints();
        None
    }
}

/// The value of an integer literal without its suffix; `None` if it is malformed or has more than 32 bits.
pub(super) fn integer(text: &str) -> Option<u32> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', _, ..] => (&text[1..], 8),
        _ => (text, 10),
    };
    u32::from_str_radix(digits, radix).ok()
}
