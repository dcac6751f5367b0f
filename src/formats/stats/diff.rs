//! What a change did to each of a set of programs, and on which lines.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::report::{Figure, Report, Row};
use super::{LineCost, Stats};
use crate::formats::table::{Table, printable};

/// A line whose cost moved by less would print as 0.00.
const LEAST_CHANGE: f64 = 0.005;
/// The most lines that the text lists for one stage of a program; the JSON has them all.
const LINES_SHOWN: usize = 10;

/// How two reports differ. It serializes to `ar20c stats --diff --json`, and displays as that command's text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    format: &'static str,
    version: u32,
    /// The programs that cost more, the worst first.
    pub hurt: Vec<Change>,
    /// The programs that cost less, the best first.
    pub helped: Vec<Change>,
    /// The names of the programs that only the new report has.
    pub gained: Vec<String>,
    /// The names of the programs that only the old report has.
    pub lost: Vec<String>,
    /// The names of the programs whose figures are the same.
    pub unchanged: Vec<String>,
    /// The sums over the programs that both have.
    pub totals: Vec<FigureChange>,
}

/// What changed in one program.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its name in the new report.
    pub name: String,
    /// The figures that changed, in the order of [`Figure::ALL`]. The first decides whether it was helped or hurt.
    pub figures: Vec<FigureChange>,
    /// The lines whose cost changed, by stage, the largest change first.
    pub lines: Vec<LineChange>,
}

/// One figure, before and after. That of a missing stage is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub struct FigureChange {
    pub figure: Figure,
    pub old: u64,
    pub new: u64,
}

/// The cost of one line, before and after.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LineChange {
    /// `fragment`, whose costs are clocks, or `vertex`, whose costs are instructions.
    pub stage: &'static str,
    /// The file, or `None` for the cost that no line accounts for.
    pub file: Option<String>,
    /// Its number in the old source, if it had code there.
    pub old_line: Option<u32>,
    /// Its number in the new source, if it has code there.
    pub line: Option<u32>,
    /// Its old cost.
    pub old: f64,
    /// Its new cost.
    pub new: f64,
    /// Its text, if the source is at hand.
    pub text: Option<String>,
}

impl Diff {
    /// Compares two reports. Programs match by name, unless each report has only one.
    pub fn new(old: &Report, new: &Report) -> Self {
        let pairs = old.pair_with(new);
        let both: Vec<(&Row, &Row)> = pairs.iter().filter_map(|&(old, new)| old.zip(new)).collect();
        let total = |figure| {
            let sum = |rows: &mut dyn Iterator<Item = &Row>| rows.map(|row| value(figure, &row.stats)).sum();
            FigureChange {
                figure,
                old: sum(&mut both.iter().map(|it| it.0)),
                new: sum(&mut both.iter().map(|it| it.1)),
            }
        };
        let name = |row: &Row| row.name.clone();
        let (same, changed): (Vec<Change>, _) =
            both.iter().map(|(old, new)| Change::new(old, new)).partition(|change| change.figures.is_empty());
        let (mut hurt, mut helped): (Vec<Change>, Vec<Change>) =
            changed.into_iter().partition(|change| change.figures[0].new > change.figures[0].old);
        for changes in [&mut hurt, &mut helped] {
            changes.sort_by_key(|it| {
                (it.figures[0].figure, u64::MAX - it.figures[0].new.abs_diff(it.figures[0].old))
            });
        }
        Diff {
            format: "ar20-stats-diff",
            version: 1,
            hurt,
            helped,
            gained: pairs
                .iter()
                .filter(|pair| pair.0.is_none())
                .filter_map(|pair| pair.1)
                .map(name)
                .collect(),
            lost: pairs.iter().filter(|pair| pair.1.is_none()).filter_map(|pair| pair.0).map(name).collect(),
            unchanged: same.into_iter().map(|change| change.name).collect(),
            totals: Figure::ALL.into_iter().map(total).collect(),
        }
    }
}

fn value(figure: Figure, stats: &Stats) -> u64 {
    figure.of(stats).unwrap_or(0).into()
}

impl Change {
    fn new(old: &Row, new: &Row) -> Self {
        let figures = Figure::ALL.map(|it| FigureChange {
            figure: it,
            old: value(it, &old.stats),
            new: value(it, &new.stats),
        });
        let stages = ["fragment", "vertex"].into_iter().zip(old.stats.lines()).zip(new.stats.lines());
        Change {
            name: new.name.clone(),
            figures: figures.into_iter().filter(|change| change.old != change.new).collect(),
            lines: stages.flat_map(|((stage, old), new)| line_changes(stage, old, new)).collect(),
        }
    }
}

/// An edit moves the lines below it, so lines match by their text where both sides have that. Of those left, lines
/// with one number are taken for one line that was edited.
fn line_changes(stage: &'static str, old: &[LineCost], new: &[LineCost]) -> Vec<LineChange> {
    if [old, new].iter().any(|side| side.iter().all(|line| line.file.is_none())) {
        return Vec::new();
    }
    let mut partners: Vec<Option<usize>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    // Two builds may lie in different folders, and a variant may have another name altogether.
    type Key<'a> = Option<(Option<&'a str>, Option<&'a str>, u32)>;
    fn file_name(line: &LineCost) -> Option<&str> {
        line.file.as_deref()?.rsplit(['/', '\\']).next()
    }
    let keys: [for<'a> fn(&'a LineCost) -> Key<'a>; 4] = [
        |line| Some((file_name(line), Some(line.text.as_deref()?), line.line)),
        |line| Some((file_name(line), Some(line.text.as_deref()?), 0)),
        |line| Some((None, Some(line.text.as_deref()?), 0)),
        |line| Some((file_name(line), None, line.line)),
    ];
    for key in keys {
        let mut free: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
        (0..old.len())
            .rev()
            .filter(|&it| !is_taken[it])
            .for_each(|it| free.entry(key(&old[it])).or_default().push(it));
        free.remove(&None);
        for (partner, line) in partners.iter_mut().zip(new).filter(|it| it.0.is_none()) {
            *partner = free.get_mut(&key(line)).and_then(Vec::pop);
            partner.iter().for_each(|&index| is_taken[index] = true);
        }
    }

    let change = |old: Option<&LineCost>, new: Option<&LineCost>| {
        let shown = new.or(old)?;
        let [old_line, line] = [old, new].map(|side| side.map(|it| it.line).filter(|&number| number != 0));
        let [old, new] = [old, new].map(|side| side.map_or(0.0, |it| it.cost));
        let (file, text) = (shown.file.clone(), shown.text.clone());
        ((new - old).abs() >= LEAST_CHANGE).then_some(LineChange {
            stage,
            file,
            old_line,
            line,
            old,
            new,
            text,
        })
    };
    let kept =
        partners.iter().zip(new).map(|(partner, line)| change(partner.map(|index| &old[index]), Some(line)));
    let gone = old.iter().zip(is_taken).filter(|it| !it.1).map(|it| change(Some(it.0), None));
    let mut changes: Vec<LineChange> = kept.chain(gone).flatten().collect();
    changes.sort_by(|a, b| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    changes
}

impl Display for FigureChange {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {} -> {}", self.figure.label(), self.old, self.new)?;
        if self.old != 0 && self.old != self.new {
            write!(out, " ({:+.1}%)", 100.0 * (self.new as f64 / self.old as f64 - 1.0))?;
        }
        Ok(())
    }
}

fn listed<'a>(figures: impl IntoIterator<Item = &'a FigureChange>) -> String {
    figures.into_iter().map(FigureChange::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Change {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}: {}", printable(&self.name), listed(&self.figures))?;
        for lines in self.lines.chunk_by(|a, b| a.stage == b.stage) {
            let unit = if lines[0].stage == "fragment" { "clocks" } else { "instr." };
            let mut table = Table::new([unit, "old", "new", "line", "source"]).right_aligned(0..3);
            for LineChange { file, old_line, line, old, new, text, .. } in lines.iter().take(LINES_SHOWN) {
                let place = match (file, line, old_line) {
                    (Some(file), Some(line), _) => format!("{file}:{line}"),
                    (Some(file), None, Some(line)) => format!("{file}:{line} (old)"),
                    _ => "(none)".to_owned(),
                };
                let figures = [format!("{:+.2}", new - old), format!("{old:.2}"), format!("{new:.2}")];
                table.row([
                    &figures[0],
                    &figures[1],
                    &figures[2],
                    &place,
                    &text.as_deref().unwrap_or_default(),
                ]);
            }
            out.write_str(&table.indented())?;
            if lines.len() > LINES_SHOWN {
                writeln!(out, "  and {} more lines", lines.len() - LINES_SHOWN)?;
            }
        }
        Ok(())
    }
}

impl Display for Diff {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (verdict, changes) in [("hurt", &self.hurt), ("helped", &self.helped)] {
            changes.iter().try_for_each(|change| writeln!(out, "{verdict}: {change}"))?;
        }
        for (verdict, names) in [("gained", &self.gained), ("lost", &self.lost)] {
            names.iter().try_for_each(|name| writeln!(out, "{verdict}: {}", printable(name)))?;
        }
        let [helped, hurt, gained, lost, unchanged] =
            [self.helped.len(), self.hurt.len(), self.gained.len(), self.lost.len(), self.unchanged.len()];
        writeln!(out, "{helped} helped, {hurt} hurt, {gained} gained, {lost} lost, {unchanged} unchanged")?;
        if helped + hurt + unchanged > 0 {
            writeln!(out, "Total: {}", listed(self.totals.iter().filter(|total| total.old + total.new > 0)))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(file: &str, rows: &[(u32, &str, f64)]) -> Vec<LineCost> {
        let row = |&(line, text, cost): &(u32, &str, f64)| LineCost {
            file: Some(file.into()),
            line,
            cost,
            text: Some(text.to_owned()).filter(|text| !text.is_empty()),
            ..LineCost::default()
        };
        rows.iter().map(row).collect()
    }

    fn changes(old: &[LineCost], new: &[LineCost]) -> Vec<(Option<u32>, Option<u32>, f64)> {
        line_changes("fragment", old, new).iter().map(|it| (it.old_line, it.line, it.new - it.old)).collect()
    }

    #[test]
    fn a_line_that_only_moved_is_no_change() {
        let old = lines("old/a.frag", &[(3, "a = b;", 1.0), (4, "c = d;", 2.0), (5, "e = f;", 0.5)]);
        let new = lines("new/a.frag", &[(3, "glow();", 4.0), (4, "a = b;", 1.0), (5, "c = d;", 1.0)]);
        assert_eq!(
            changes(&old, &new),
            [(None, Some(3), 4.0), (Some(4), Some(5), -1.0), (Some(5), None, -0.5)]
        );
    }

    #[test]
    fn without_text_lines_match_by_number() {
        let (old, new) =
            (lines("a.frag", &[(3, "", 1.0), (4, "", 2.0)]), lines("a.frag", &[(3, "", 1.0), (4, "x", 3.0)]));
        assert_eq!(changes(&old, &new), [(Some(4), Some(4), 1.0)]);
        assert_eq!(changes(&old, &[]), []);
    }
}
