//! Lays out text in columns, for the reports that people read.

use std::fmt::{Display, Write};
use std::ops::Range;

const GAP: &str = "  ";
/// A longer cell pushes its own row along instead of widening every row.
const MAX_WIDTH: usize = 60;

/// `text` without the control characters that a name or a line of source may hold.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A heading row and the rows below it.
pub(crate) struct Table<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
    right_aligned: Range<usize>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Table { rows: vec![headings.map(str::to_owned)], right_aligned: 0..0 }
    }

    /// Aligns `columns` as numbers.
    pub fn right_aligned(self, columns: Range<usize>) -> Self {
        Table { right_aligned: columns, ..self }
    }

    /// Adds a row. Control characters in a shader's names or source never reach the terminal.
    pub fn row(&mut self, cells: [&dyn Display; COLUMNS]) {
        self.rows.push(cells.map(|cell| printable(&cell.to_string())));
    }

    /// The table, indented below a title; nothing if it has only headings.
    pub fn indented(&self) -> String {
        let mut text = String::new();
        if self.rows.len() == 1 {
            return text;
        }
        let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_WIDTH)
        });
        for row in &self.rows {
            for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
                let _ = match self.right_aligned.contains(&column) {
                    true => write!(text, "{GAP}{cell:>width$}"),
                    false => write!(text, "{GAP}{cell:width$}"),
                };
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }
}
