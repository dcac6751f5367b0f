//! Shares out the cost of each step among the source lines of its operations.

use std::collections::{BTreeMap, BTreeSet};

use super::schedule::{Operation, Step, Unit};
use super::{FunctionCost, LineCost, Spill, SpillPlace};
use crate::model::source::{Origin, Site, SourceMap};
use crate::model::source_text::numbered_lines;

/// A file's path and a line in it. Two stages that include one file share its lines.
pub(super) type Line<'a> = (&'a str, u32);

/// The distinct lines that an operation comes from.
pub(super) fn lines_of<'a>(operation: &Operation, sources: &'a SourceMap) -> Vec<Line<'a>> {
    let sites = operation.origins.iter().filter_map(|&origin| sources.site(origin));
    let mut lines: Vec<Line> = sites.map(|site| line_of(site, sources)).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

/// The text of each line of the file at `path`, by its number.
pub(super) fn texts<'a>(sources: &'a SourceMap, path: &str) -> BTreeMap<u32, &'a str> {
    let text = sources.files.iter().filter(|file| file.path == path).find_map(|file| file.text.as_deref());
    text.into_iter().flat_map(|text| numbered_lines(text, path)).collect()
}

pub(super) fn line_of<'a>(site: &Site, sources: &'a SourceMap) -> Line<'a> {
    (&sources.files[site.file as usize].path, site.line)
}

/// Calls `charge` with each operation, each of its lines if it has any, and that line's part of its step's cost.
fn share_out<'a>(
    steps: &[Step],
    sources: &'a SourceMap,
    mut charge: impl FnMut(&Operation, Option<Line<'a>>, f64),
) {
    for step in steps {
        for operation in &step.operations {
            let lines = lines_of(operation, sources);
            let part = f64::from(step.cost) / (step.operations.len() * lines.len().max(1)) as f64;
            if lines.is_empty() {
                charge(operation, None, part);
            }
            lines.into_iter().for_each(|line| charge(operation, Some(line), part));
        }
    }
}

/// Calls `charge` once for each distinct key along the calls that lead to `line` of an operation, with the fraction
/// of those chains of calls that pass through it and the fraction that end in it.
fn along_calls<'a, Key: Ord + Copy>(
    (operation, line): (&Operation, Line),
    sources: &'a SourceMap,
    key: impl Fn(&'a Site) -> Option<Key>,
    mut charge: impl FnMut(Key, f64, f64),
) {
    let is_here =
        |&&origin: &&Origin| sources.site(origin).is_some_and(|site| line_of(site, sources) == line);
    let weight = 1.0 / operation.origins.iter().filter(is_here).count() as f64;
    for &origin in operation.origins.iter().filter(is_here) {
        let own = sources.site(origin).and_then(&key);
        for each in sources.chain(origin).filter_map(&key).collect::<BTreeSet<Key>>() {
            charge(each, weight, if own == Some(each) { weight } else { 0.0 });
        }
    }
}

/// The cost of each line, in the order of the source, then the cost that has no line.
pub(super) fn costs(steps: &[Step], sources: &SourceMap) -> Vec<LineCost> {
    let mut by_line: BTreeMap<Line, LineCost> = BTreeMap::new();
    let idle = steps.iter().filter(|step| step.operations.is_empty()).map(|step| step.cost);
    let mut unplaced = LineCost { cost: idle.sum::<u32>().into(), ..LineCost::default() };
    share_out(steps, sources, |operation, line, part| {
        let row = line.map_or(&mut unplaced, |line| by_line.entry(line).or_default());
        row.cost += part;
        row.operations += 1;
        row.registers = row.registers.max(operation.live);
        let Some(line) = line else { return };
        along_calls(
            (operation, line),
            sources,
            |site| Some(line_of(site, sources)),
            |call, through, _| {
                let row = by_line.entry(call).or_default();
                row.with_callees += part * through;
                row.registers = row.registers.max(operation.live);
            },
        );
    });
    unplaced.with_callees = unplaced.cost;

    let mut files = BTreeMap::new();
    let placed = by_line.into_iter().map(|((path, line), row)| {
        let text = files.entry(path).or_insert_with(|| texts(sources, path)).get(&line);
        LineCost { file: Some(path.to_owned()), line, text: text.map(|text| text.trim().to_owned()), ..row }
    });
    let total: f64 = steps.iter().map(|step| f64::from(step.cost)).sum();
    let rows = placed.chain((unplaced.cost > 0.0).then_some(unplaced));
    rows.map(|row| LineCost { share: row.cost / total, ..row }).collect()
}

/// The cost of each function, the dearest first.
pub(super) fn functions(steps: &[Step], sources: &SourceMap) -> Vec<FunctionCost> {
    let mut by_name: BTreeMap<&str, FunctionCost> = BTreeMap::new();
    let name = |site: &Site| Some(sources.functions.get(site.function? as usize)?.name.as_str());
    share_out(steps, sources, |operation, line, part| {
        let Some(line) = line else { return };
        along_calls((operation, line), sources, name, |name, through, ending| {
            let row = by_name.entry(name).or_default();
            row.with_callees += part * through;
            row.cost += part * ending;
        });
    });
    let mut rows: Vec<_> =
        by_name.into_iter().map(|(name, row)| FunctionCost { name: name.to_owned(), ..row }).collect();
    rows.sort_by(|a, b| b.with_callees.total_cmp(&a.with_callees));
    rows
}

/// Each store of a spill, in the order of the code.
pub(super) fn spills(steps: &[Step], sources: &SourceMap) -> Vec<Spill> {
    let place = |&origin: &Origin| {
        let site = sources.site(origin)?;
        let variable = site.variable.map(|index| sources.variables[index as usize].clone());
        Some(SpillPlace { file: line_of(site, sources).0.to_owned(), line: site.line, variable })
    };
    let mut spills = Vec::new();
    for step in steps {
        for store in step.operations.iter().filter(|it| it.moves_spill && it.unit == Unit::Store) {
            let mut values: Vec<SpillPlace> = store.spilled.iter().filter_map(place).collect();
            values.dedup();
            let needed_at =
                store.origins.first().and_then(place).map(|it| SpillPlace { variable: None, ..it });
            spills.push(Spill { pass: step.pass as u32, exec: step.index as u32, values, needed_at });
        }
    }
    spills
}
