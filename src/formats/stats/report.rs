//! The costs of many programs, as `stats --json` writes them, and the gate that holds programs to those costs.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Stats;
use crate::formats::table::printable;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::json;
use crate::model::option_text::ParseOptionError;

const FORMAT: &str = "ar20-stats";
const VERSION: u32 = 1;

/// A cost that is compared between builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the field of that name in the statistics of a stage")]
pub enum Figure {
    Clocks,
    SpillSlots,
    Passes,
    Execs,
    Instructions,
}

impl Figure {
    /// From the one that matters most.
    pub const ALL: [Figure; 5] =
        [Figure::Clocks, Figure::SpillSlots, Figure::Passes, Figure::Execs, Figure::Instructions];

    /// Its value, if the program has its stage.
    pub fn of(self, stats: &Stats) -> Option<u32> {
        let fragment = stats.fragment.as_ref();
        match self {
            Figure::Clocks => fragment.map(|stage| stage.clocks),
            Figure::SpillSlots => fragment.map(|stage| stage.spill_slots),
            Figure::Passes => fragment.map(|stage| stage.passes),
            Figure::Execs => fragment.map(|stage| stage.execs),
            Figure::Instructions => stats.vertex.as_ref().map(|stage| stage.instructions),
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Figure::Clocks => "fragment clocks",
            Figure::SpillSlots => "spill slots",
            Figure::Passes => "passes",
            Figure::Execs => "EXECs",
            Figure::Instructions => "vertex instructions",
        }
    }
}

/// The most that one figure may be, for one program or for all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    program: Option<String>,
    figure: Figure,
    most: u32,
}

impl FromStr for Budget {
    type Err = ParseOptionError;

    /// Reads `[PROGRAM:]FIGURE=N`, or `PROGRAM=N` or `N` for clocks.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let figure = |name: &str| serde_json::from_value::<Figure>(name.replace('-', "_").into()).ok();
        let (target, most) = text.rsplit_once('=').unwrap_or(("clocks", text));
        let (program, figure) =
            match target.rsplit_once(':').and_then(|(program, name)| Some((program, figure(name)?))) {
                Some((program, figure)) => (Some(program), figure),
                None => figure(target).map_or((Some(target), Figure::Clocks), |figure| (None, figure)),
            };
        let most = most.trim().parse().map_err(|_| {
            let figures = "clocks, execs, passes, spill_slots or instructions";
            ParseOptionError(format!("expected [PROGRAM:]FIGURE=N, with a whole number and one of {figures}"))
        })?;
        Ok(Budget { program: program.map(str::to_owned), figure, most })
    }
}

/// The costs of named programs. It serializes to `ar20c stats --json`, and displays as that command's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    format: String,
    version: u32,
    programs: Vec<Row>,
    #[serde(skip)]
    is_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    pub name: String,
    #[serde(flatten)]
    pub stats: Stats,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    budget: BTreeMap<Figure, u32>,
}

/// What a gate found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// Why it fails, if it does.
    pub errors: Vec<Diagnostic>,
    /// Changes that pass, a line for each.
    pub remarks: Vec<String>,
}

impl Report {
    /// A report of these programs, with no budgets.
    pub fn new(programs: impl IntoIterator<Item = (String, Stats)>) -> Self {
        let programs = programs.into_iter().map(|(name, stats)| Row { name, stats, budget: BTreeMap::new() });
        Report { format: FORMAT.to_owned(), version: VERSION, programs: programs.collect(), is_folder: false }
    }

    /// As [`Report::new`], for names that are relative to one folder. Two such reports match by equal names alone.
    pub fn of_folder(programs: impl IntoIterator<Item = (String, Stats)>) -> Self {
        Report { is_folder: true, ..Report::new(programs) }
    }

    /// Reads what `ar20c stats --json` wrote to the file called `name`.
    pub fn from_json(name: &str, text: &str) -> Result<Self, Error> {
        let help = "write one with `ar20c stats --json`";
        let report: Report = json::parse(name, text, Code::BadOption).map_err(|error| {
            let message = format!("this is no report of costs: {}", error.message);
            Diagnostic { message, help: error.help.clone().or(Some(help.into())), ..*error }
        })?;
        if report.format != FORMAT || report.version > VERSION {
            let message = format!(
                "this is no report of costs: it is version {} of `{}`",
                report.version, report.format
            );
            return Err(Diagnostic::error(Code::BadOption, message).help(help).in_module(name).into());
        }
        Ok(report)
    }

    /// Each program of `new` with its partner here, then those here that have none.
    ///
    /// Programs match by name. If no names are equal they match without the folders that all of a report share, and
    /// two lone programs always match.
    pub(super) fn pair_with<'a>(&'a self, new: &'a Report) -> Vec<(Option<&'a Row>, Option<&'a Row>)> {
        let is_exact = self.is_folder && new.is_folder;
        if let ([old], [new], false) = (&self.programs[..], &new.programs[..], is_exact) {
            return vec![(Some(old), Some(new))];
        }
        let mut pairs = Vec::new();
        for [old_start, new_start] in [[0, 0], [self, new].map(Report::shared_folders)] {
            let by_name: BTreeMap<&str, &Row> =
                self.programs.iter().map(|row| (&row.name[old_start..], row)).collect();
            let mut alone = by_name.clone();
            pairs.clear();
            for row in &new.programs {
                alone.remove(&row.name[new_start..]);
                pairs.push((by_name.get(&row.name[new_start..]).copied(), Some(row)));
            }
            let any_match = alone.len() < by_name.len();
            pairs.extend(alone.into_values().map(|row| (Some(row), None)));
            if any_match || is_exact {
                break;
            }
        }
        pairs
    }

    /// The length of the folders that every name starts with.
    fn shared_folders(&self) -> usize {
        let Some(first) = self.programs.first() else { return 0 };
        let ends = first.name.rmatch_indices(['/', '\\']).map(|(index, _)| index + 1);
        ends.into_iter()
            .find(|&end| self.programs.iter().all(|row| row.name.starts_with(&first.name[..end])))
            .unwrap_or(0)
    }

    /// Gives the programs the budgets that they have in `baseline`, then `budgets`. One for a single program wins
    /// over one for all, and may leave out its folders and its extension.
    pub fn set_budgets(&mut self, baseline: Option<&Report>, budgets: &[Budget]) -> Result<(), Error> {
        let pairs = baseline.map_or(Vec::new(), |baseline| baseline.pair_with(self));
        let kept: Vec<_> =
            pairs.into_iter().map(|(old, _)| old.map(|row| row.budget.clone()).unwrap_or_default()).collect();
        self.programs.iter_mut().zip(kept).for_each(|(row, budget)| row.budget = budget);
        let (single, general): (Vec<&Budget>, Vec<&Budget>) =
            budgets.iter().partition(|it| it.program.is_some());
        for Budget { program, figure, most } in general.into_iter().chain(single) {
            let rows =
                self.programs.iter_mut().filter(|row| program.as_deref().is_none_or(|it| row.is_called(it)));
            if let (0, Some(program)) = (rows.map(|row| row.budget.insert(*figure, *most)).count(), program) {
                let error = Diagnostic::error(
                    Code::BadOption,
                    format!("a budget names `{program}`, which is no program"),
                );
                return Err(error
                    .note("the figures are clocks, execs, passes, spill_slots and instructions")
                    .into());
            }
        }
        Ok(())
    }

    /// Holds each figure to its budget, or else to its value in `baseline`.
    /// A program of the baseline that is missing here is an error unless `allow_missing`.
    pub fn check(&self, baseline: Option<&Report>, allow_missing: bool) -> Findings {
        let mut findings = Findings::default();
        let alone = || self.programs.iter().map(|row| (None, Some(row))).collect();
        let pairs = baseline.map_or_else(alone, |baseline| baseline.pair_with(self));
        if baseline.is_some() && pairs.iter().all(|(old, new)| old.is_none() || new.is_none()) {
            let error = Diagnostic::error(Code::Regression, "the baseline has none of these programs");
            findings.errors.push(error.help("name the files as they were named when it was written"));
            return findings;
        }
        for pair in pairs {
            match pair {
                (old, Some(new)) => {
                    if old.is_none() && baseline.is_some() {
                        findings.remarks.push(format!("{}: not in the baseline", printable(&new.name)));
                    }
                    findings.compare(old, new);
                }
                (Some(old), None) if !allow_missing => {
                    let error = Diagnostic::error(
                        Code::Regression,
                        "the baseline has this program, and it is missing",
                    );
                    findings.errors.push(
                        error.help("write a new baseline, or pass `--allow-missing`").in_module(&old.name),
                    );
                }
                _ => {}
            }
        }
        findings
    }
}

impl Row {
    fn is_called(&self, name: &str) -> bool {
        let names = [Some(self.name.as_str()), self.name.rsplit_once('.').map(|(stem, _)| stem)];
        let mut folders = names.into_iter().flatten().filter_map(|own| own.strip_suffix(name));
        folders.any(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
    }
}

impl Findings {
    fn compare(&mut self, old: Option<&Row>, new: &Row) {
        for figure in Figure::ALL {
            let (label, before) = (figure.label(), old.and_then(|row| figure.of(&row.stats)));
            let error = |message| Diagnostic::error(Code::Regression, message).in_module(&new.name);
            match (before, figure.of(&new.stats), new.budget.get(&figure)) {
                (Some(_), None, _) if matches!(figure, Figure::Clocks | Figure::Instructions) => self
                    .errors
                    .push(error(format!("the baseline has {label}, and the program lacks that stage"))),
                (_, Some(now), Some(&most)) if now > most => {
                    self.errors.push(error(format!("{label}: {now} is over the budget of {most}")))
                }
                (Some(before), Some(now), None) if now > before => {
                    self.errors.push(error(format!("{label} rose from {before} to {now}")))
                }
                (Some(before), Some(now), _) if now != before => {
                    let (name, moved) =
                        (printable(&new.name), if now < before { "fell" } else { "rose within the budget" });
                    self.remarks.push(format!("{name}: {label} {moved} from {before} to {now}"));
                }
                _ => {}
            }
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let rows = self.programs.iter().map(|row| format!("{}\n{}", printable(&row.name), row.stats));
        out.write_str(&rows.collect::<Vec<_>>().join("\n"))?;
        if self.programs.len() > 1 {
            let total = |figure: Figure| {
                let sum: u64 =
                    self.programs.iter().filter_map(|row| figure.of(&row.stats)).map(u64::from).sum();
                format!("{sum} {}", figure.label())
            };
            writeln!(
                out,
                "\nTotal: {}",
                [Figure::Clocks, Figure::Execs, Figure::Instructions].map(total).join(", ")
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::stats::FragmentStats;

    /// Programs by their name, clocks, spill slots and passes.
    fn report(rows: &[(&str, u32, u32, u32)]) -> Report {
        Report::new(rows.iter().map(|&(name, clocks, spill_slots, passes)| {
            let fragment = FragmentStats { clocks, spill_slots, passes, ..FragmentStats::default() };
            (name.to_owned(), Stats { fragment: Some(fragment), vertex: None })
        }))
    }

    fn errors(report: &Report, baseline: Option<&Report>) -> Vec<String> {
        report
            .check(baseline, false)
            .errors
            .into_iter()
            .map(|it| format!("{}: {}", it.module.unwrap(), it.message))
            .collect()
    }

    #[test]
    fn the_gate_sees_spills_passes_and_missing_programs() {
        let old = report(&[("old/a", 9, 0, 1), ("old/b", 9, 0, 1), ("old/c", 9, 0, 1)]);
        let new = report(&[("new/a", 8, 4, 1), ("new/b", 9, 0, 2), ("new/d", 99, 0, 1)]);
        let expected = [
            "new/a: spill slots rose from 0 to 4",
            "new/b: passes rose from 1 to 2",
            "old/c: the baseline has this program, and it is missing",
        ];
        assert_eq!(errors(&new, Some(&old)), expected);
        assert_eq!(new.check(Some(&old), true).errors.len(), 2);
    }

    #[test]
    fn a_budget_takes_the_place_of_the_baselines_figure_and_is_kept() {
        let mut old = report(&[("out/sky.ar20", 9, 0, 1), ("out/dark-sky.ar20", 9, 0, 1)]);
        old.set_budgets(None, &["sky:clocks=12", "10"].map(|text| text.parse().unwrap())).unwrap();
        let old = Report::from_json("old.json", &serde_json::to_string(&old).unwrap().replace("12", "12.0"))
            .unwrap();
        let mut new = report(&[("out/sky.ar20", 12, 0, 1), ("out/dark-sky.ar20", 11, 0, 1)]);
        new.set_budgets(Some(&old), &[]).unwrap();
        assert_eq!(
            errors(&new, Some(&old)),
            ["out/dark-sky.ar20: fragment clocks: 11 is over the budget of 10"]
        );
        assert!(new.set_budgets(None, &["clock=3".parse().unwrap()]).is_err());
        assert!("sky:clocks=many".parse::<Budget>().is_err());
    }
}
