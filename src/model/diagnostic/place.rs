//! Turns the origins that passes know into places that a caller can show.

use serde::Serialize;

use super::Diagnostic;
use crate::frontend::glsl::directive;
use crate::model::source::{Site, SourceFile, SourceMap};

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file, as the module's debug information names it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, where the module records one.
    pub column: Option<u32>,
    /// The function that holds the line, where the module records it.
    pub function: Option<String>,
    /// The text of the line, from embedded source or [`Diagnostic::load_excerpts`].
    pub excerpt: Option<String>,
}

/// Another place that bears on a diagnostic, such as the second of two declarations that disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Related {
    /// What is there.
    pub message: String,
    /// Where it is.
    pub place: Place,
}

impl Place {
    /// A line of a file, of which nothing else is known.
    pub(crate) fn new(file: impl Into<String>, line: u32) -> Self {
        Place { file: file.into(), line, column: None, function: None, excerpt: None }
    }

    /// A line of a file that a module names, with its text if the module embeds that.
    pub(crate) fn in_file(file: &SourceFile, line: u32) -> Self {
        Place {
            excerpt: file.text.as_deref().and_then(|text| line_of(text, line)),
            ..Place::new(&file.path, line)
        }
    }

    fn of(site: &Site, sources: &SourceMap) -> Option<Self> {
        let file = sources.files.get(site.file as usize)?;
        let function = site.function.and_then(|index| sources.functions.get(index as usize));
        Some(Place {
            column: (site.column != 0).then_some(site.column),
            function: function.map(|function| function.name.clone()),
            ..Place::in_file(file, site.line)
        })
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

/// Each line of `text` with the number that a compiler gives it, which after a `#line` directive is not its
/// position. Of two lines with one number, the later is the one meant.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let mut next = 1u32;
    text.trim_start_matches('\u{feff}').lines().filter_map(move |line| {
        let (number, directive) = (next, line_directive(line));
        next = directive.unwrap_or(number.saturating_add(1));
        directive.is_none().then_some((number, line))
    })
}

fn line_of(text: &str, wanted: u32) -> Option<String> {
    numbered_lines(text).filter(|&(number, _)| number == wanted).last().map(|(_, line)| line.to_owned())
}

/// The number that `#line N` gives the line after it.
fn line_directive(line: &str) -> Option<u32> {
    let (_, arguments) = directive(line).filter(|&(name, _)| name == "line")?;
    arguments.split_whitespace().next()?.parse().ok()
}

impl Diagnostic {
    /// Fills the public places from the origins. `module` names the input that the diagnostic is about.
    pub(crate) fn resolve(mut self, sources: &SourceMap, module: Option<&str>) -> Self {
        let mut chain =
            sources.chain(std::mem::take(&mut self.origin)).filter_map(|site| Place::of(site, sources));
        if let Some(place) = chain.next() {
            self.place = Some(place);
            self.called_from = chain.collect();
        }
        for (origin, message) in std::mem::take(&mut self.related_origins) {
            if let Some(place) = sources.site(origin).and_then(|site| Place::of(site, sources)) {
                self.related.push(Related { message, place });
            }
        }
        self.module = self.module.or(module.map(str::to_owned));
        self
    }

    /// Fills in the excerpts that the module did not embed. `read` gives the bytes of a file that a place names.
    pub fn load_excerpts(&mut self, mut read: impl FnMut(&str) -> Option<Vec<u8>>) {
        let related = self.related.iter_mut().map(|related| &mut related.place);
        let places = self.place.iter_mut().chain(&mut self.called_from).chain(related);
        for place in places.filter(|place| place.excerpt.is_none()) {
            place.excerpt =
                read(&place.file).and_then(|bytes| line_of(&String::from_utf8_lossy(&bytes), place.line));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::line_of;

    #[test]
    fn lines_are_found_as_a_compiler_numbers_them() {
        assert_eq!(line_of("\u{feff}one\r\ntwo\r\n", 1).as_deref(), Some("one"));
        assert_eq!(line_of("one\r\ntwo\r\n", 2).as_deref(), Some("two"));
        assert_eq!(line_of("one\ntwo\n", 3), None);
        assert_eq!(line_of("one\ntwo\n", 0), None);
        assert_eq!(line_of("// preamble\n#line 1\none\n# line 70000 2\nfar\n", 1).as_deref(), Some("one"));
        assert_eq!(line_of("one\n# line 70000 2\nfar\n", 70000).as_deref(), Some("far"));
    }
}
