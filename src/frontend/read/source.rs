//! The source text that a module embeds, and what it records of how that was built.

use std::borrow::Cow;
use std::string::FromUtf8Error;

use spirv::Op;

use super::{DebugOp, Id, Module};
use crate::model::source_text;

/// SPIR-V 1.0 has no `OpModuleProcessed`, so glslang puts each before the text as a comment.
const PROCESS_COMMENT: &str = "// OpModuleProcessed ";

impl Module<'_> {
    /// The embedded text of the file with this path, or else the lines that `#line` gives it in another.
    pub fn embedded_source(&self, path: &str) -> Option<String> {
        let named = self.sources.iter().filter(|&&offset| self.source_path(offset) == path);
        let own = named.filter_map(|&offset| self.source_text(offset)).next();
        own.or_else(|| {
            let mut texts = self.embedded_sources().into_iter().filter(|(_, text)| text.contains(path));
            texts.find_map(|(_, text)| source_text::lines_given_to(&text, path))
        })
    }

    /// The path and text of each file that is embedded.
    pub fn embedded_sources(&self) -> Vec<(String, String)> {
        let (mut sources, mut bytes) = (Vec::new(), 0);
        for &offset in &self.sources {
            let Some(text) = self.source_text(offset) else { continue };
            let source = (self.source_path(offset).into_owned(), text);
            bytes += source.0.len() + source.1.len();
            if !sources.contains(&source) {
                sources.push(source);
            }
            // Files can share one string, but real text is never longer than the module.
            if bytes > 2 * 4 * self.words.len() {
                break;
            }
        }
        sources
    }

    /// The text of each `OpModuleProcessed`.
    pub fn recorded_processes(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.processes.iter().map(|&offset| self.at(offset).string(1))
    }

    /// What the front end was told, such as `client opengl100` or `define-macro FOG=1`.
    pub fn processes(&self) -> Vec<String> {
        let mut all: Vec<String> = self.recorded_processes().map(Cow::into_owned).collect();
        for (_, text) in self.embedded_sources() {
            all.extend(text.lines().map_while(|line| line.strip_prefix(PROCESS_COMMENT)).map(str::to_owned));
        }
        all
    }

    fn source_path(&self, offset: u32) -> Cow<'_, str> {
        let source = self.at(offset);
        self.string(source.word(if source.is(Op::Source) { 3 } else { 5 })).unwrap_or_default()
    }

    fn source_text(&self, offset: u32) -> Option<String> {
        let source = self.at(offset);
        let rest = self.instructions_from(source.end());
        let piece = |id: Id| self.definition(id).filter(|text| text.is(Op::String)).map(|text| text.bytes(2));
        // A piece may end inside a character, so the bytes are joined before they are decoded.
        let mut bytes = Vec::new();
        if source.is(Op::Source) {
            bytes.extend_from_slice(source.bytes(4));
            rest.take_while(|next| next.is(Op::SourceContinued)).for_each(|next| bytes.extend(next.bytes(1)));
        } else {
            bytes.extend_from_slice(piece(source.word(6))?);
            for next in rest.take_while(|&next| self.debug_op(next) == Some(DebugOp::DebugSourceContinued)) {
                bytes.extend_from_slice(piece(next.word(5))?);
                // Pieces can share one string, but real text is never longer than the module.
                if bytes.len() > 4 * self.words.len() {
                    return None;
                }
            }
        }
        let repaired = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
        (!bytes.is_empty()).then(|| String::from_utf8(bytes).unwrap_or_else(repaired))
    }
}
