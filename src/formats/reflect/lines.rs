//! The source line of each byte offset in a program's bare code, for loaders that keep no container.

use serde::Serialize;

use crate::model::program::{CodeLine, Program};

#[derive(Serialize)]
struct LineMap<'a> {
    format: &'static str,
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    vertex: Option<Vec<Row<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fragment: Option<Vec<Row<'a>>>,
}

#[derive(Serialize, PartialEq)]
struct Row<'a> {
    offset: u32,
    size: u32,
    file: &'a str,
    line: u32,
}

impl Program {
    /// JSON that gives the file and line of each instruction, by its byte offset in [`Program::vertex_code`] or
    /// [`Program::fragment_code`].
    pub fn line_map(&self) -> String {
        let rows = |lines: &[CodeLine]| {
            let row = |&CodeLine { offset, size, origin }| {
                let site = self.sources.site(origin)?;
                Some(Row {
                    offset,
                    size,
                    file: &self.sources.files[site.file as usize].path,
                    line: site.line,
                })
            };
            let mut rows: Vec<Row> = lines.iter().filter_map(row).collect();
            rows.dedup();
            rows
        };
        let map = LineMap {
            format: "ar20-line-map",
            version: 1,
            vertex: self.vertex.as_ref().map(|vertex| rows(&vertex.lines)),
            fragment: self.fragment.as_ref().map(|fragment| rows(&fragment.lines)),
        };
        serde_json::to_string_pretty(&map).expect("all keys are strings")
    }
}
