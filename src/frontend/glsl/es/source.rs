//! The texts of one shader, and the way from a token to its file, line and column.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::model::diagnostic::Place;

/// Past this many bytes into a line, a column counts bytes and not characters, which would take too long.
const COUNTED_COLUMNS: usize = 1024;

/// The start of a token, as an offset into all the texts laid end to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span(pub u32);

/// A place as `#line` directives number it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Position {
    /// An index into [`Sources::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// The value of `__FILE__`.
    pub string: u32,
}

/// A file that positions name. One that only `#line` names has no text.
pub(super) struct File {
    pub path: Rc<str>,
    pub text: Option<Rc<str>>,
}

/// One reading of a file.
struct Text {
    text: Rc<str>,
    start: u32,
    is_ascii: bool,
    line_starts: Vec<u32>,
    /// Each is the index of a line, and the position of that line. The first is for line 0.
    numberings: Vec<(usize, Position)>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<File>,
    by_path: FxHashMap<Rc<str>, u32>,
    texts: Vec<Text>,
    /// The bytes of all texts.
    pub size: usize,
}

/// `text` without a byte order mark, and with each line end, which may be CR, LF or both in either order, as LF.
fn with_plain_line_ends(text: &str) -> Rc<str> {
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    if !rest.contains('\r') {
        return rest.into();
    }
    let mut plain = String::with_capacity(rest.len());
    while let Some(end) = rest.find(['\r', '\n']) {
        plain.extend([&rest[..end], "\n"]);
        let is_pair = rest[end..].starts_with("\r\n") || rest[end..].starts_with("\n\r");
        rest = &rest[end + 1 + usize::from(is_pair)..];
    }
    (plain + rest).into()
}

impl Sources {
    /// Adds a text. Gives it back as it is to be read, with the span of its first byte.
    pub fn add(&mut self, path: &str, text: &str) -> (Rc<str>, Span) {
        let (text, start, file) = (with_plain_line_ends(text), self.size as u32, self.file(path));
        self.files[file as usize].text.get_or_insert_with(|| Rc::clone(&text));
        let ends = text.match_indices('\n').map(|(end, _)| end as u32 + 1);
        self.texts.push(Text {
            text: Rc::clone(&text),
            start,
            is_ascii: text.is_ascii(),
            line_starts: std::iter::once(0).chain(ends).collect(),
            numberings: vec![(0, Position { file, line: 1, ..Position::default() })],
        });
        // The end of a text has a span of its own.
        self.size += text.len() + 1;
        (text, Span(start))
    }

    /// The index of the file with this path.
    pub fn file(&mut self, path: &str) -> u32 {
        let path: Rc<str> = path.into();
        *self.by_path.entry(Rc::clone(&path)).or_insert_with(|| {
            self.files.push(File { path, text: None });
            self.files.len() as u32 - 1
        })
    }

    /// Gives `position` to the line after that of `at`.
    pub fn renumber(&mut self, at: Span, position: Position) {
        let (text, line) = self.line_of(at);
        self.texts[text].numberings.push((line + 1, position));
    }

    /// The indices of the text and of the line.
    fn line_of(&self, at: Span) -> (usize, usize) {
        let index = self.texts.partition_point(|text| text.start <= at.0) - 1;
        let text = &self.texts[index];
        (index, text.line_starts.partition_point(|&start| start <= at.0 - text.start) - 1)
    }

    pub fn position(&self, at: Span) -> Position {
        let (text, line) = self.line_of(at);
        let text = &self.texts[text];
        let (first, numbered) = text.numberings[text.numberings.partition_point(|it| it.0 <= line) - 1];
        let before = text.line_starts[line] as usize..(at.0 - text.start) as usize;
        let column = match text.text.get(before.clone()) {
            Some(before) if !text.is_ascii && before.len() < COUNTED_COLUMNS => before.chars().count(),
            _ => before.len(),
        };
        Position {
            line: numbered.line.saturating_add((line - first) as u32),
            column: column as u32 + 1,
            ..numbered
        }
    }

    /// The place for a message, with the line that the user wrote.
    pub fn place(&self, at: Span) -> Place {
        let (Position { file, line, column, .. }, (text, index)) = (self.position(at), self.line_of(at));
        let text = &self.texts[text];
        let excerpt = text.text[text.line_starts[index] as usize..].lines().next().map(str::to_owned);
        Place { column: Some(column), excerpt, ..Place::new(&*self.files[file as usize].path, line) }
    }
}
