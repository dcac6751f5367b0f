//! `ar20c build`: many pipelines in one run.
//!
//! Pipelines are compiled in batches, so that messages come in one order whatever the threads do, and only a batch's
//! results are held at a time.

mod bundle;
mod jobs;
mod manifest;
mod memo;
mod outputs;
mod preflight;
mod search;
mod tally;
mod work;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ar20c::{Code, Compiler, Diagnostic, Error, Severity};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::depfile::DepfileOptions;
use crate::options::CompileOptions;
use crate::project::{self, Project};
use crate::report::{Failure, Outcome, Reporter};
use crate::sources::{GlslOptions, Plan};
use jobs::Job;
use manifest::{Manifest, Recipe};
use outputs::OutputOptions;
use tally::Tally;
use work::Work;

/// Enough that threads seldom wait at the end of a batch.
const BATCH_PER_THREAD: usize = 512;

#[derive(clap::Args)]
pub struct Args {
    /// A project file; or folders to search for pipelines, and pipeline files in the JSON of Vulkan SC
    #[arg(value_name = "ar20c.toml|DIR|PIPELINE.json", default_value = project::FILE_NAME)]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    outputs: OutputOptions,

    /// The number of threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Compile pipelines that are up to date too
    #[arg(long)]
    force: bool,

    /// Name each pipeline that is built
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    depfile: DepfileOptions,

    #[command(flatten)]
    glsl: GlslOptions,

    #[command(flatten)]
    options: CompileOptions,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let project = args.project()?;
    let outputs = args.outputs.resolve(project.as_ref())?;
    let mut common = project.as_ref().map_or(Ok(Plan::default()), Project::defaults)?;
    common.options = args.options.over(common.options);
    common.sources.glsl.overlay(&args.glsl);

    let (jobs, mut found) = match &project {
        Some(project) => (jobs::of_project(project), Vec::new()),
        None => search::find(&args.inputs),
    };
    common.options.apply_to_warnings(&mut found);
    reporter.diagnostics(&found);
    let is_whole = found.iter().all(|diagnostic| diagnostic.severity != Severity::Error);

    let work = Work {
        project: project.as_ref(),
        common,
        outputs: &outputs,
        compiler: Recipe::of_compiler(),
        manifest: (!args.force).then(|| Manifest::load(&outputs.folder)),
        wants_rules: args.depfile.depfile.is_some(),
        translations: Default::default(),
        programs: Default::default(),
    };
    let pool = args.pool(jobs.len())?;
    pool.install(|| {
        if !jobs.is_empty() {
            preflight::check_constants(&work, &jobs, &args.options.to_options().specializations)?;
        }
        preflight::check_outputs(&work, &jobs, args.depfile.depfile.as_ref())
    })?;
    let signal = catch_signals();
    let tally = pool.install(|| args.build_all(&work, &jobs, &signal, reporter));
    tally.summarize(reporter);
    if (1..tally.built).contains(&work.programs.computed()) && tally.failed == 0 {
        reporter
            .remark(&format!("  equal variants shared their work: {} compiled", work.programs.computed()));
    }
    manifest::record(&outputs.folder, tally.entries)?;

    let signal = signal.load(Ordering::Relaxed);
    if signal != 0 {
        // Dying of the signal tells a shell or make to stop too.
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    if tally.failed > 0 || signal != 0 || !is_whole {
        return Err(Failure::Reported { internal: tally.internal });
    }
    bundle::write(&outputs, &tally.containers, &args.depfile, tally.rules, &args.inputs)
}

/// How many pipelines the threads of the present pool take on in one go.
fn batch_size() -> usize {
    BATCH_PER_THREAD * rayon::current_num_threads()
}

/// Makes an interrupt wait for the pipelines under way, so that it leaves no temporary file and loses no work.
/// The result is the signal that asked to stop, or 0.
fn catch_signals() -> Arc<AtomicUsize> {
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [SIGINT, SIGTERM] {
        // Without the handler, outputs are still replaced whole or not at all.
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize);
    }
    caught
}

impl Args {
    fn project(&self) -> Outcome<Option<Project>> {
        match self.inputs.iter().find_map(|input| project::named_by(input)) {
            None => Ok(None),
            Some(path) if self.inputs.len() > 1 => {
                Err(Failure::Usage(format!("the project `{}` must be the only input", path.display())))
            }
            Some(path) if path.as_os_str() == project::FILE_NAME && !path.exists() => {
                Err(Failure::Usage(format!(
                    "there is no `{}` here; name a project file, a folder or a pipeline file",
                    project::FILE_NAME
                )))
            }
            Some(path) => Project::read(&path).map(Some),
        }
    }

    fn pool(&self, jobs: usize) -> Result<rayon::ThreadPool, Error> {
        let wanted = self.jobs.or_else(|| std::thread::available_parallelism().ok());
        let threads = wanted.map_or(1, NonZeroUsize::get).min(jobs).max(1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot start {threads} threads: {error}")).into()
        })
    }

    fn build_all(&self, work: &Work, jobs: &[Job], signal: &AtomicUsize, reporter: &Reporter) -> Tally {
        let goes_on = || signal.load(Ordering::Relaxed) == 0;
        // The bar hides itself unless standard error is a terminal.
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pipelines, {eta} left");
        let bar = ProgressBar::new(jobs.len() as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let mut tally = Tally::default();
        for batch in jobs.chunks(batch_size()).take_while(|_| goes_on()) {
            let update = |compiler: &mut Compiler, job| goes_on().then(|| work.update(compiler, job));
            let results = batch.par_iter().with_max_len(8).map_init(Compiler::new, update);
            let results: Vec<_> = results.inspect(|_| bar.inc(1)).collect();
            work.forget();
            bar.suspend(|| {
                for (job, result) in
                    batch.iter().zip(results).filter_map(|(job, result)| Some((job, result?)))
                {
                    if self.verbose && result.as_ref().is_ok_and(|done| !done.entries.is_empty()) {
                        reporter.remark(&format!("built {}", job.name.display()));
                    }
                    tally.add(job, result, reporter);
                }
            });
        }
        bar.finish_and_clear();
        tally
    }
}
