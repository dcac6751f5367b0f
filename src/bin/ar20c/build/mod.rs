//! `ar20c build`: many pipelines in one run.
//!
//! Pipelines are compiled in batches, so that messages come in one order whatever the threads do, and only a batch's
//! results are held at a time.

mod jobs;
mod manifest;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ar20c::{Code, Compiler, Diagnostic, Error, Input, Options, Pipeline, Severity, Stage};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::files;
use crate::options::CompileOptions;
use crate::report::{Failure, Outcome, Reporter};
use jobs::{Inputs, Job};
use manifest::{Entry, Manifest, Recipe};

/// Enough that threads seldom wait at the end of a batch.
const BATCH_PER_THREAD: usize = 512;
/// The most failed pipelines that the summary names.
const FAILURES_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Folders to search for pairs of modules, and pipeline files in the JSON of Vulkan SC
    #[arg(required = true, value_name = "DIR|PIPELINE.json")]
    inputs: Vec<PathBuf>,

    /// The folder that gets NAME.ar20 for each pipeline
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,

    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Compile pipelines that are up to date too
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    options: CompileOptions,
}

/// The path of a module, with its stage if a pipeline file gives one.
type Module = (Option<Stage>, PathBuf);

/// What became of a pipeline that did not fail.
enum Done {
    Built { entry: Entry, warnings: Vec<Diagnostic> },
    UpToDate,
    Interrupted,
}

/// What all threads share.
struct Build<'a> {
    out: &'a Path,
    options: Options,
    /// Absent under `--force`.
    manifest: Option<&'a Manifest>,
    /// The signal that asked to stop, or 0.
    signal: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Tally {
    built: Vec<Entry>,
    up_to_date: usize,
    failed: usize,
    first_failures: Vec<String>,
    internal: bool,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let options = args.options.to_options();
    let (jobs, mut found) = jobs::find(&args.inputs);
    options.apply_to_warnings(&mut found);
    reporter.diagnostics(&found);
    if !jobs.is_empty() {
        files::create_folder(&args.out)?;
    }
    let manifest = Manifest::load(&args.out);
    let build = Build {
        out: &args.out,
        options,
        manifest: (!args.force).then_some(&manifest),
        signal: catch_signals(),
    };
    let threads =
        args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let mut tally = build.all(&jobs, threads.min(jobs.len()).max(1), reporter)?;
    let signal = build.signal.load(Ordering::Relaxed);
    tally.summary().lines().for_each(|line| reporter.remark(line));
    manifest.save_with(std::mem::take(&mut tally.built))?;
    if signal != 0 {
        // Dying of the signal tells a shell or make to stop too.
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    if tally.failed > 0
        || signal != 0
        || found.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    {
        return Err(Failure::Reported { internal: tally.internal });
    }
    Ok(())
}

/// Makes an interrupt wait for the pipelines under way, so that it leaves no temporary file and loses no work.
fn catch_signals() -> Arc<AtomicUsize> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        // Without the handler, outputs are still replaced whole or not at all.
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize);
    }
    caught
}

impl Build<'_> {
    fn is_interrupted(&self) -> bool {
        self.signal.load(Ordering::Relaxed) != 0
    }

    fn all(&self, jobs: &[Job], threads: usize, reporter: &Reporter) -> Outcome<Tally> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
            Error::from(Diagnostic::error(Code::Io, format!("cannot start {threads} threads: {error}")))
        })?;
        // The bar hides itself unless standard error is a terminal.
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pipelines, {eta} left");
        let bar = ProgressBar::new(jobs.len() as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let mut tally = Tally::default();
        for batch in jobs.chunks(BATCH_PER_THREAD * threads).take_while(|_| !self.is_interrupted()) {
            let work = batch
                .par_iter()
                .with_max_len(8)
                .map_init(Compiler::new, |compiler, job| self.one(compiler, job));
            let results: Vec<Outcome<Done>> = pool.install(|| work.inspect(|_| bar.inc(1)).collect());
            bar.suspend(|| {
                batch.iter().zip(results).for_each(|(job, result)| tally.add(job, result, reporter))
            });
        }
        bar.finish_and_clear();
        Ok(tally)
    }

    fn one(&self, compiler: &mut Compiler, job: &Job) -> Outcome<Done> {
        if self.is_interrupted() {
            return Ok(Done::Interrupted);
        }
        let (paths, options, mut warnings) = match job.inputs() {
            Inputs::Modules(paths) => {
                (paths.map(|path| (None, path)).to_vec(), self.options.clone(), Vec::new())
            }
            Inputs::PipelineFile(path) => self.read_pipeline(path)?,
        };
        let modules = paths.iter().map(|(_, path)| files::read(path)).collect::<Outcome<Vec<_>>>()?;
        let (recipe, output) = (
            Recipe::new(&job.name, &options, paths.iter().map(|module| module.0).zip(&modules)),
            job.output(self.out),
        );
        if self.manifest.is_some_and(|manifest| manifest.is_current(&recipe, &output)) {
            return Ok(Done::UpToDate);
        }
        let names: Vec<String> = paths.iter().map(|(_, path)| files::name(path)).collect();
        let input = |index: usize| {
            paths[index].0.into_iter().fold(Input::new(&names[index], &modules[index]), Input::for_stage)
        };
        let inputs: Vec<Input> = (0..paths.len()).map(input).collect();
        let compiled = compiler.compile(&inputs, &options)?;
        let container = compiled.output.to_container();
        if let Some(folder) = output.parent().filter(|folder| !folder.is_dir()) {
            files::create_folder(folder)?;
        }
        files::write(&output, &container)?;
        warnings.extend(compiled.warnings);
        Ok(Done::Built { entry: recipe.entry(&container), warnings })
    }

    /// The modules, options and warnings of a pipeline file.
    fn read_pipeline(&self, path: &Path) -> Outcome<(Vec<Module>, Options, Vec<Diagnostic>)> {
        let pipeline = Pipeline::from_json(&files::name(path), &files::read_text(path)?, &self.options)?;
        let folder = path.parent().unwrap_or(path);
        let paths = pipeline.modules.iter().map(|(stage, name)| (Some(*stage), folder.join(name))).collect();
        Ok((paths, pipeline.options, pipeline.warnings))
    }
}

impl Tally {
    fn add(&mut self, job: &Job, result: Outcome<Done>, reporter: &Reporter) {
        // Modules may be shared, so their names do not tell which pipeline a message is about.
        let report = |diagnostics: Vec<Diagnostic>| {
            for mut diagnostic in diagnostics {
                let label = job.label();
                if matches!(job.inputs(), Inputs::PipelineFile(_))
                    && diagnostic.module.as_ref() != Some(&label)
                {
                    diagnostic.notes.push(format!("in the pipeline {label}"));
                }
                diagnostic.module.get_or_insert(label);
                reporter.diagnostics(&[diagnostic]);
            }
        };
        match result {
            Ok(Done::Built { entry, warnings }) => {
                self.built.push(entry);
                report(warnings);
            }
            Ok(Done::UpToDate) => self.up_to_date += 1,
            Ok(Done::Interrupted) => {}
            Err(failure) => {
                self.failed += 1;
                self.first_failures.extend((self.failed <= FAILURES_LISTED).then(|| job.label()));
                if let Failure::Refused(error) = failure {
                    self.internal |= error.is_internal();
                    report(error.into_diagnostics());
                }
            }
        }
    }

    fn summary(&self) -> String {
        let mut text =
            format!("{} built, {} up to date, {} failed\n", self.built.len(), self.up_to_date, self.failed);
        text.extend(self.first_failures.iter().map(|label| format!("  failed: {label}\n")));
        if self.failed > FAILURES_LISTED {
            text += &format!("  and {} more\n", self.failed - FAILURES_LISTED);
        }
        text
    }
}
