//! `ar20c stats`: what programs cost, and whether that is more than it was.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ar20c::stats::{self, Stats};
use ar20c::{Code, Diagnostic, Program};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::report::{Failure, Outcome, Reporter};

const FORMAT: &str = "ar20-stats";
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// Containers, bare AR20-BIN, or the vendor's containers
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Print JSON, which `--baseline` reads
    #[arg(long)]
    json: bool,

    /// Share out the cost among the source lines
    #[arg(long)]
    by_line: bool,

    /// Also write a page on which source and schedule light each other up
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,

    /// Fail if a program takes more clocks, EXECs or vertex instructions than in this earlier `--json` output
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Report {
    format: String,
    version: u32,
    programs: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    stats: Stats,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    files::keep_inputs(args.files.iter().chain(&args.baseline), &args.html)?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let mut report = Report { format: FORMAT.to_owned(), version: VERSION, programs: Vec::new() };
    let mut for_page: Vec<Program> = Vec::new();
    for path in &args.files {
        let mut program =
            Program::from_any(&files::read(path)?).map_err(|error| files::about(path, error))?;
        if args.by_line || args.html.is_some() {
            program.load_sources(files::read_source);
        }
        let stats = program.stats().map_err(|error| files::about(path, error))?;
        let stats = if args.by_line { stats } else { stats.without_lines() };
        report.programs.push(Row { name: files::name(path), stats });
        for_page.extend(args.html.is_some().then_some(program));
    }

    if let Some(path) = &args.html {
        let names = report.programs.iter().map(|row| row.name.as_str());
        files::write(path, stats::html(&names.zip(&for_page).collect::<Vec<_>>())?)?;
    }
    if !args.html.as_deref().is_some_and(files::is_stream) {
        files::print(if args.json { report.to_json() } else { report.to_text() })?;
    }
    baseline.map_or(Ok(()), |baseline| compare(&baseline, &report, reporter))
}

/// The costs that a baseline holds a program to.
fn gated(stats: &Stats) -> [(&'static str, Option<u32>); 3] {
    [
        ("fragment clocks", stats.fragment.as_ref().map(|fragment| fragment.clocks)),
        ("EXECs", stats.fragment.as_ref().map(|fragment| fragment.execs)),
        ("vertex instructions", stats.vertex.as_ref().map(|vertex| vertex.instructions)),
    ]
}

impl Report {
    fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }

    fn to_text(&self) -> String {
        let rows = self.programs.iter().map(|row| format!("{}\n{}", row.name, row.stats));
        let mut text = rows.collect::<Vec<_>>().join("\n");
        if self.programs.len() > 1 {
            let totals = gated(&Stats::default()).into_iter().enumerate().map(|(index, (what, _))| {
                let total: u32 = self.programs.iter().filter_map(|row| gated(&row.stats)[index].1).sum();
                format!("{total} {what}")
            });
            let _ = writeln!(text, "\nTotal: {}", totals.collect::<Vec<_>>().join(", "));
        }
        text
    }
}

fn read_baseline(path: &Path) -> Outcome<Report> {
    let refuse = |cause: String| {
        let error = Diagnostic::error(Code::BadOption, format!("the baseline cannot be used: {cause}"));
        files::about(path, error.help("write one with `ar20c stats --json`").into())
    };
    let report: Report =
        serde_json::from_str(&files::read_text(path)?).map_err(|error| refuse(error.to_string()))?;
    if report.format != FORMAT || report.version > VERSION {
        return Err(refuse(format!("it is version {} of `{}`", report.version, report.format)));
    }
    Ok(report)
}

/// Reports each change. Programs are matched by name, unless both sides have only one.
fn compare(baseline: &Report, report: &Report, reporter: &Reporter) -> Outcome {
    let lone = baseline.programs.len() == 1 && report.programs.len() == 1;
    let (mut matched, mut worse) = (0, 0);
    for row in &report.programs {
        let Some(old) = baseline.programs.iter().find(|old| lone || old.name == row.name) else {
            reporter.remark(&format!("{}: not in the baseline", row.name));
            continue;
        };
        matched += 1;
        for ((what, old), (_, new)) in gated(&old.stats).into_iter().zip(gated(&row.stats)) {
            match old.zip(new) {
                Some((old, new)) if new > old => {
                    let error =
                        Diagnostic::error(Code::Regression, format!("{what} rose from {old} to {new}"));
                    reporter.diagnostics(&[error.in_module(&row.name)]);
                    worse += 1;
                }
                Some((old, new)) if new < old => {
                    reporter.remark(&format!("{}: {what} fell from {old} to {new}", row.name))
                }
                _ => {}
            }
        }
    }
    if matched == 0 {
        let error = Diagnostic::error(Code::Regression, "the baseline has none of these programs");
        return Err(Failure::Refused(
            error.help("name the files as they were named when it was written").into(),
        ));
    }
    if worse == 0 { Ok(()) } else { Err(Failure::Reported { internal: false }) }
}
