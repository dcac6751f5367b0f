//! grate's three assembly languages, in which libgrate and opentegra load programs.
//!
//! [`assemble`] reads them and [`Program::to_assembly`](crate::Program::to_assembly) writes them. Where grate's
//! own assembler accepts a text but encodes something else, both refuse it.
//!
//! ```
//! use ar20c::asm::{Language, assemble};
//!
//! let text = "LINK fp20, fp20, fp20, fp20, tram0.xyzw, export1";
//! assert_eq!(assemble(Language::Link, "lnk.asm", text)?, [8, 0, 0, 0, 0xdc, 0xfe, 0, 0]);
//! # Ok::<(), ar20c::Error>(())
//! ```

mod literal;
mod parse;
mod print;
#[cfg(test)]
mod tests;

use crate::isa::to_bytes;
use crate::model::diagnostic::{Code, Diagnostic, Error, Place};

/// One of the three programs of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// The vertex program.
    Vertex,
    /// The fragment program.
    Fragment,
    /// The link program.
    Link,
}

impl Language {
    /// The usual name of a file in this language.
    pub fn file_name(self) -> &'static str {
        match self {
            Language::Vertex => "vs.asm",
            Language::Fragment => "fs.asm",
            Language::Link => "lnk.asm",
        }
    }
}

/// The bare code of `text`: vertex instructions, an AR20-BIN block or link instructions.
///
/// Declarations are checked, but bare code has no place for them. `name` is what messages call the text.
pub fn assemble(language: Language, name: &str, text: &str) -> Result<Vec<u8>, Error> {
    let words = match language {
        Language::Vertex => parse::vertex::program(text).map(|program| program.code.into_flattened()),
        Language::Fragment => parse::fragment::program(text).map(|program| program.code),
        Language::Link => parse::link::program(text).map(Vec::into_flattened),
    };
    words.map(|words| to_bytes(&words)).map_err(|error| {
        let start = text[..error.offset].rfind('\n').map_or(0, |end| end + 1);
        let place = Place {
            column: Some(text[start..error.offset].chars().count() as u32 + 1),
            excerpt: text[start..].lines().next().map(str::to_owned),
            ..Place::new(name, text[..start].matches('\n').count() as u32 + 1)
        };
        Diagnostic { place: Some(place), ..Diagnostic::error(Code::BadAssembly, error.message) }.into()
    })
}
