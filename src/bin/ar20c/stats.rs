//! `ar20c stats`: what programs cost, and whether that is more than it was.

use std::fs;
use std::path::{Path, PathBuf};

use ar20c::stats::{Budget, Diff, Page, Report};
use ar20c::{Code, Program};
use serde::Serialize;

use crate::report::{Failure, Outcome, Reporter};
use crate::{files, run};

#[derive(clap::Args)]
pub struct Args {
    /// Containers, bare AR20-BIN, the vendor's containers, or folders with containers below them
    #[arg(value_name = "FILE", required_unless_present = "diff")]
    files: Vec<PathBuf>,

    /// Print JSON, which `--baseline` and `--diff` read
    #[arg(long)]
    json: bool,

    /// Share out the cost among lines and functions, with live registers and the place of each spill
    #[arg(long)]
    by_line: bool,

    /// Also write a page on which source and schedule light each other up
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,

    /// Put this draw on the page, where a click on a pixel shows its trace; give one for all programs, or one for each
    #[arg(long, value_name = "DRAW.json", requires = "html")]
    draw: Vec<PathBuf>,

    /// Fail if a program is missing, or takes more clocks, EXECs, passes, spill slots or vertex instructions than in
    /// this earlier `--json` output
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,

    /// Let programs of the baseline be missing
    #[arg(long, requires = "baseline")]
    allow_missing: bool,

    /// Fail above N, in place of the baseline's figure: clocks, execs, passes, spill_slots or instructions
    #[arg(long, value_name = "[PROGRAM:]FIGURE=N")]
    budget: Vec<Budget>,

    /// Say which programs and lines a change helped and hurt; each side is a program, a folder or `--json` output
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["files", "html", "baseline", "budget"])]
    diff: Vec<PathBuf>,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    if let [old, new] = &args.diff[..] {
        // A source file on the disk is the new one.
        let diff = Diff::new(&read_side(old, false)?, &read_side(new, true)?);
        return files::print(if args.json { to_json(&diff) } else { diff.to_string() });
    }
    let read_baseline = |path| Outcome::Ok(Report::from_json(&files::name(path), &files::read_text(path)?)?);
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let mut paths = Vec::new();
    for path in &args.files {
        paths.extend(if path.is_dir() { containers_below(path)? } else { vec![path.clone()] });
    }

    if args.draw.len() > 1 && args.draw.len() != paths.len() {
        return Err(Failure::Usage(format!(
            "give `--draw` once, or once for each of the {} programs",
            paths.len()
        )));
    }

    let (mut rows, mut page) = (Vec::new(), Page::default());
    for (index, path) in paths.iter().enumerate() {
        let program = open(path, &files::read(path)?, args.by_line || args.html.is_some())?;
        let stats = program.stats().map_err(|error| files::about(path, error))?;
        rows.push((files::name(path), if args.by_line { stats } else { stats.without_lines() }));
        if let Some(draw) = args.draw.get(index).or(args.draw.first()) {
            let (draw, _) = run::read_draw(Some(draw), path)?;
            page.add_with_draw(&files::name(path), &program, &draw)?;
        } else if args.html.is_some() {
            page.add(&files::name(path), &program)?;
        }
    }
    let mut report = Report::new(rows);
    report.set_budgets(baseline.as_ref(), &args.budget)?;

    if let Some(path) = &args.html {
        files::write(path, page.to_string())?;
    }
    if !args.html.as_deref().is_some_and(files::is_stream) {
        files::print(if args.json { to_json(&report) } else { report.to_string() })?;
    }
    let findings = report.check(baseline.as_ref(), args.allow_missing);
    findings.remarks.iter().for_each(|remark| reporter.remark(remark));
    if findings.errors.is_empty() { Ok(()) } else { Err(Failure::Refused(findings.errors.into())) }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("all keys are strings") + "\n"
}

fn open(path: &Path, bytes: &[u8], with_sources: bool) -> Outcome<Program> {
    let mut program = Program::from_any(bytes).map_err(|error| files::about(path, error))?;
    if with_sources {
        program.load_sources(files::read_source);
    }
    Ok(program)
}

/// The costs of one side of a comparison.
fn read_side(path: &Path, with_sources: bool) -> Outcome<Report> {
    let measure = |path: &Path, bytes: &[u8]| {
        open(path, bytes, with_sources)?.stats().map_err(|error| files::about(path, error))
    };
    if path.is_dir() {
        let row = |file: PathBuf| {
            Ok((files::name(file.strip_prefix(path).unwrap_or(&file)), measure(&file, &files::read(&file)?)?))
        };
        return Ok(Report::of_folder(
            containers_below(path)?.into_iter().map(row).collect::<Outcome<Vec<_>>>()?,
        ));
    }
    let bytes = files::read(path)?;
    match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => Ok(Report::from_json(&files::name(path), text)?),
        _ => Ok(Report::new([(files::name(path), measure(path, &bytes)?)])),
    }
}

/// Each `.ar20` below a folder, in the order of their paths. Links to folders are not followed.
fn containers_below(root: &Path) -> Outcome<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        let unreadable =
            |error| Failure::file(files::name(&folder), Code::Io, format!("cannot read the folder: {error}"));
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().map_err(unreadable)?.is_dir() {
                pending.push(entry.path());
            } else if entry.path().extension().is_some_and(|extension| extension == "ar20") {
                found.push(entry.path());
            }
        }
    }
    if found.is_empty() {
        return Err(Failure::file(files::name(root), Code::Io, "there is no `.ar20` file below this folder"));
    }
    found.sort_unstable();
    Ok(found)
}
