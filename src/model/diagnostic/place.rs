//! Turns the origins that passes know into places that a caller can show.

use serde::Serialize;

use super::Diagnostic;
use crate::model::source::{Site, SourceFile, SourceMap};
use crate::model::source_text::numbered_lines;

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
            excerpt: file.text.as_deref().and_then(|text| line_of(text, &file.path, line)),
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

fn line_of(text: &str, path: &str, wanted: u32) -> Option<String> {
    numbered_lines(text, path).filter(|&(number, _)| number == wanted).last().map(|(_, line)| line.to_owned())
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
            place.excerpt = read(&place.file)
                .and_then(|bytes| line_of(&String::from_utf8_lossy(&bytes), &place.file, place.line));
        }
    }
}
