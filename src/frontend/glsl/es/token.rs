//! Tokens, and the table that holds each spelling once.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Version;
use super::extension::Enabled;
use super::keyword::{Keyword, Meaning, meaning};
use super::source::Span;

/// The spelling of a word, number or quoted text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Name(u32);

impl Name {
    /// The empty name.
    pub const NONE: Name = Name(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Names {
    version: Version,
    by_text: FxHashMap<Rc<str>, Name>,
    entries: Vec<(Rc<str>, Meaning)>,
}

impl Names {
    pub fn new(version: Version) -> Self {
        let by_text = FxHashMap::with_capacity_and_hasher(100, Default::default());
        let mut names = Names { version, by_text, entries: Vec::with_capacity(100) };
        names.intern("");
        names
    }

    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(&name) = self.by_text.get(text) {
            return name;
        }
        let (name, shared) = (Name(self.entries.len() as u32), Rc::<str>::from(text));
        self.entries.push((Rc::clone(&shared), meaning(text, self.version)));
        self.by_text.insert(shared, name);
        name
    }

    pub fn meaning(&self, name: Name) -> Meaning {
        self.entries[name.index()].1
    }

    /// A token as it was written, a quoted text without its quotes.
    pub fn spelling(&self, token: Token) -> &str {
        match token.kind {
            Kind::Punct(punct) => punct.text(),
            _ => &self[token.name],
        }
    }

    /// A token for a message.
    pub fn describe(&self, token: Token) -> String {
        match token.kind {
            Kind::Newline => "the end of the line".into(),
            Kind::End => "the end of the file".into(),
            Kind::Quoted => format!("`\"{}\"`", self.spelling(token)),
            _ => format!("`{}`", self.spelling(token)),
        }
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.entries[name.index()].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// A word that the preprocessor has passed on, and that the language keeps for itself.
    Keyword(Keyword),
    /// Anything that starts as a number does; the parser finds out whether it is one.
    Number,
    Punct(Punct),
    /// Text in double quotes, which only directives take.
    Quoted,
    /// A character that GLSL lacks.
    Stray,
    Newline,
    /// Follows the expansion of the macro with the token's name, which may be expanded again from there.
    MacroEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub name: Name,
    pub at: Span,
    /// Whether white space comes before it.
    pub is_spaced: bool,
    /// Whether it names a macro within that macro's own expansion, and so is never expanded.
    pub is_inert: bool,
    pub extensions: Enabled,
}

impl Token {
    pub fn new(kind: Kind, name: Name, at: Span) -> Self {
        Token { kind, name, at, is_spaced: false, is_inert: false, extensions: Enabled::default() }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == Kind::Punct(punct)
    }
}

macro_rules! punctuation {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Punct { $($name),* }

        impl Punct {
            pub fn text(self) -> &'static str {
                match self { $(Punct::$name => $text),* }
            }

            /// The longest that `bytes` start with.
            pub fn starting(bytes: &[u8]) -> Option<Punct> {
                $(if bytes.starts_with($text.as_bytes()) { return Some(Punct::$name); })*
                None
            }
        }
    };
}

// Each comes before those that it starts with, and otherwise the common ones come first.
punctuation! {
    Semicolon ";" LeftParen "(" RightParen ")" Comma "," Dot "." Equal "==" Assign "="
    LeftBrace "{" RightBrace "}" LeftBracket "[" RightBracket "]"
    StarAssign "*=" Star "*" Increment "++" PlusAssign "+=" Plus "+" Decrement "--" MinusAssign "-=" Minus "-"
    SlashAssign "/=" Slash "/" PercentAssign "%=" Percent "%"
    LeftAssign "<<=" Left "<<" LessEqual "<=" Less "<" RightAssign ">>=" Right ">>" GreaterEqual ">=" Greater ">"
    NotEqual "!=" Bang "!" And "&&" AmpersandAssign "&=" Ampersand "&" Or "||" BarAssign "|=" Bar "|"
    Xor "^^" CaretAssign "^=" Caret "^" Tilde "~" Question "?" Colon ":" Paste "##" Hash "#"
}
