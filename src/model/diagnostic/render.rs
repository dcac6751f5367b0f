//! Diagnostics as text and as JSON.
//!
//! The first line is `FILE:LINE:COLUMN: error[CODE]: MESSAGE`, and every further line is indented, so that an editor
//! finds exactly one match for each diagnostic whatever names and source text it quotes.

use std::fmt::{self, Write};
use std::ops::Range;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Place, Severity};

const INDENT: &str = "  ";
/// The most inlined calls that the text lists; the JSON has them all.
const MAX_CALLS_SHOWN: usize = 8;

impl Severity {
    /// `error` or `warning`.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

impl Diagnostic {
    /// The text that [`Display`](fmt::Display) gives, with ANSI colours.
    pub fn styled(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = self.render(&mut text, true);
        text
    }

    /// The diagnostic as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::json!({
            "severity": self.severity.name(),
            "code": self.code.as_str(),
            "message": self.message,
            "stage": self.stage.map(|stage| stage.name()),
            "module": self.module,
            "place": self.place,
            "called_from": self.called_from,
            "related": self.related,
            "notes": self.notes,
            "help": self.help,
            "rendered": self.to_string(),
        })
        .to_string()
    }

    fn render(&self, out: &mut impl Write, colored: bool) -> fmt::Result {
        let (level, color) = match self.severity {
            Severity::Warning => (Level::WARNING, AnsiColor::Yellow),
            Severity::Error => (Level::ERROR, AnsiColor::BrightRed),
        };
        let bold = if colored { Style::new().bold() } else { Style::new() };
        let accent = if colored { bold.fg_color(Some(color.into())) } else { bold };
        let renderer = if colored { Renderer::styled() } else { Renderer::plain() };

        let place = self.place.as_ref().map(Place::to_string).or_else(|| self.module.clone());
        write!(out, "{bold}{}:{bold:#} ", printable(place.as_deref().unwrap_or("ar20c")))?;
        write!(out, "{accent}{}[{}]{accent:#}", self.severity.name(), self.code.as_str())?;
        write!(out, "{bold}: {}{bold:#}", printable(&self.message))?;

        let remark = |out: &mut dyn Write, kind: &str, text: &str| {
            let mut lines = text.lines().map(printable);
            write!(out, "\n{INDENT}= {bold}{kind}{bold:#}: {}", lines.next().unwrap_or_default())?;
            lines.try_for_each(|line| write!(out, "\n{INDENT}        {line}"))
        };
        if let Some(place) = &self.place {
            excerpt(out, &renderer, level, place)?;
        }
        for call in self.call_chain() {
            remark(out, "note", &call)?;
        }
        for related in &self.related {
            remark(out, "note", &format!("{}, at {}", related.message, related.place))?;
            excerpt(out, &renderer, Level::NOTE, &related.place)?;
        }
        self.notes.iter().try_for_each(|note| remark(out, "note", note))?;
        self.help.iter().try_for_each(|help| remark(out, "help", help))
    }

    /// A line for each inlined call, innermost first.
    fn call_chain(&self) -> impl Iterator<Item = String> {
        let callees = self.place.iter().chain(&self.called_from);
        let shown = callees.zip(&self.called_from).take(MAX_CALLS_SHOWN);
        let hidden = self.called_from.len().saturating_sub(MAX_CALLS_SHOWN);
        shown
            .map(|(callee, call)| match &callee.function {
                Some(name) => format!("in `{name}`, called from {call}"),
                None => format!("called from {call}"),
            })
            .chain((hidden > 0).then(|| format!("and from {hidden} more calls")))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.render(f, false)
    }
}

/// `text` with its control characters spelt out, since names from a module may hold anything.
fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { clean.extend(character.escape_default()) } else { clean.push(character) }
    }
    clean
}

fn excerpt(out: &mut impl Write, renderer: &Renderer, level: Level<'_>, place: &Place) -> fmt::Result {
    let Some(line) = place.excerpt.as_deref().filter(|line| !line.trim().is_empty()) else { return Ok(()) };
    let marked = AnnotationKind::Primary.span(marked_span(line, place.column));
    let snippet = Snippet::source(line).line_start(place.line as usize).annotation(marked);
    let text = renderer.render(&[Group::with_level(level).element(snippet)]);
    text.lines().try_for_each(|line| write!(out, "\n{INDENT}{line}"))
}

/// The bytes to underline: the word at the column, or the whole line if the column is unknown or points at nothing.
fn marked_span(line: &str, column: Option<u32>) -> Range<usize> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let pointed = column.and_then(|column| line.char_indices().nth(column.saturating_sub(1) as usize));
    match pointed {
        Some((start, first)) if is_word(first) => {
            start..line[start..].find(|next| !is_word(next)).map_or(line.len(), |length| start + length)
        }
        Some((start, first)) if !first.is_whitespace() => start..start + first.len_utf8(),
        _ => line.len() - line.trim_start().len()..line.trim_end().len(),
    }
}

#[cfg(test)]
mod tests {
    use crate::model::diagnostic::{Code, Diagnostic};
    use crate::model::source::{Function, Origin, Site, SourceFile, SourceMap};

    const SOURCE: &str = "float blur() {\n  return taps;\n}\nvoid main() { blur(); }\n";

    fn inlined(text: Option<&str>, column: u32) -> Diagnostic {
        let mut sources = SourceMap::default();
        sources.files.push(SourceFile { path: "blur.frag".into(), text: text.map(str::to_owned) });
        sources.functions.push(Function { name: "blur".into(), defined_at: None });
        let site =
            Site { file: 0, line: 4, column: 0, function: None, inlined_at: Origin::NONE, variable: None };
        let call = sources.add(site);
        let origin = sources.add(Site { line: 2, column, function: Some(0), inlined_at: call, ..site });
        let error = Diagnostic::error(Code::Unsupported, "no taps").note("why").help("how");
        error.at(origin).resolve(&sources, Some("blur.spv"))
    }

    #[test]
    fn text_has_the_place_the_excerpt_and_the_calls() {
        let expected = "\
blur.frag:2:10: error[E0202]: no taps
    |
  2 |   return taps;
    |          ^^^^
  = note: in `blur`, called from blur.frag:4
  = note: why
  = help: how";
        let diagnostic = inlined(Some(SOURCE), 10);
        assert_eq!(diagnostic.to_string(), expected);
        assert_ne!(diagnostic.styled(), expected);
        assert_eq!(anstream::adapter::strip_str(&diagnostic.styled()).to_string(), expected);
    }

    #[test]
    fn a_column_past_the_end_marks_the_line() {
        assert!(inlined(Some(SOURCE), 90).to_string().contains("|   ^^^^^^^^^^^^\n"));
    }

    #[test]
    fn a_file_stands_in_for_embedded_source() {
        let mut diagnostic = inlined(None, 10);
        diagnostic.load_excerpts(|path| (path == "blur.frag").then(|| SOURCE.replace('\n', "\r\n").into()));
        assert_eq!(diagnostic, inlined(Some(SOURCE), 10));
    }

    #[test]
    fn without_debug_information_the_place_is_the_module() {
        let warning = Diagnostic::warning(Code::Untested, "`a\nb:1: \x1b`");
        let text = warning.resolve(&SourceMap::default(), Some("a.spv")).to_string();
        assert_eq!(text, r"a.spv: warning[W0001]: `a\nb:1: \u{1b}`");
    }

    #[test]
    fn json_is_one_line_with_the_places() {
        let text = inlined(Some(SOURCE), 10).to_json();
        let json: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert!(!text.contains('\n'));
        assert_eq!((&json["code"], &json["module"]), (&"E0202".into(), &"blur.spv".into()));
        assert_eq!((&json["place"]["column"], &json["called_from"][0]["line"]), (&10.into(), &4.into()));
    }
}
