//! Shares out the cost of each step among the source lines of its operations.

use std::collections::BTreeMap;

use super::LineCost;
use super::schedule::{Operation, Step};
use crate::model::source::SourceMap;
use crate::model::source_text::numbered_lines;

/// A file's path and a line in it. Two stages that include one file share its lines.
pub(super) type Line<'a> = (&'a str, u32);

/// The distinct lines that an operation comes from.
pub(super) fn lines_of<'a>(operation: &Operation, sources: &'a SourceMap) -> Vec<Line<'a>> {
    let sites = operation.origins.iter().filter_map(|&origin| sources.site(origin));
    let mut lines: Vec<Line> =
        sites.map(|site| (&sources.files[site.file as usize].path[..], site.line)).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

/// The text of each line of the file at `path`, by its number.
pub(super) fn texts<'a>(sources: &'a SourceMap, path: &str) -> BTreeMap<u32, &'a str> {
    let text = sources.files.iter().filter(|file| file.path == path).find_map(|file| file.text.as_deref());
    text.into_iter().flat_map(|text| numbered_lines(text, path)).collect()
}

/// The cost of each line, in the order of the source, then the cost that has no line.
pub(super) fn costs(steps: &[Step], sources: &SourceMap) -> Vec<LineCost> {
    let mut by_line: BTreeMap<Line, LineCost> = BTreeMap::new();
    let mut unplaced = LineCost::default();
    for step in steps {
        if step.operations.is_empty() {
            unplaced.cost += f64::from(step.cost);
        }
        for operation in &step.operations {
            let lines = lines_of(operation, sources);
            let part = f64::from(step.cost) / (step.operations.len() * lines.len().max(1)) as f64;
            let charge = |row: &mut LineCost| {
                row.cost += part;
                row.operations += 1;
            };
            if lines.is_empty() {
                charge(&mut unplaced);
            }
            lines.into_iter().for_each(|line| charge(by_line.entry(line).or_default()));
        }
    }

    let mut files = BTreeMap::new();
    let placed = by_line.into_iter().map(|((path, line), row)| {
        let text = files.entry(path).or_insert_with(|| texts(sources, path)).get(&line);
        LineCost { file: Some(path.to_owned()), line, text: text.map(|text| text.trim().to_owned()), ..row }
    });
    let total: f64 = steps.iter().map(|step| f64::from(step.cost)).sum();
    let rows = placed.chain((unplaced.cost > 0.0).then_some(unplaced));
    rows.map(|row| LineCost { share: row.cost / total, ..row }).collect()
}
