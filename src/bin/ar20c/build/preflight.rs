//! What is refused for a build as a whole, before anything is written.

use std::path::PathBuf;

use ar20c::{Code, Diagnostic, Error, Specialization};
use rayon::prelude::*;

use super::jobs::{Job, Layout};
use super::manifest;
use super::work::{Work, has_constant};
use crate::files::{self, Claims, Probe};
use crate::report::Outcome;

/// How many pipelines' outputs are looked at in one go.
const BATCH: usize = 1024;

/// Refuses an output that is an input, or the same file as another. A plan that fails is reported when it is built.
pub fn check_outputs(work: &Work, jobs: &[Job], depfile: Option<&PathBuf>) -> Outcome {
    let folder = &work.outputs.folder;
    let plans = jobs.par_iter().filter_map(|job| work.plan(job).ok());
    plans.for_each(|plan| plan.named_files().for_each(|path| files::protect(path)));

    let mut claims = Claims::default();
    for batch in jobs.chunks(BATCH) {
        let probes = batch.par_iter().flat_map_iter(|job| {
            let targets = work.plan(job).map_or(Vec::new(), |plan| work.outputs.targets(&job.name, &plan));
            targets.into_iter().flat_map(|target| target.files).map(|file| Probe::of(folder.join(file)))
        });
        probes.collect::<Vec<_>>().into_iter().try_for_each(|probe| claims.add(probe))?;
    }
    let others = work.outputs.bundles().chain(depfile).cloned().chain([folder.join(manifest::FILE_NAME)]);
    others.map(Probe::of).try_for_each(|probe| claims.add(probe))
}

/// Refuses a specialization constant that none of the pipelines has for which it is given, since that is likely a
/// slip. `given` are those of the command line.
pub fn check_constants(work: &Work, jobs: &[Job], given: &[Specialization]) -> Outcome {
    // A pipeline that cannot be read may be the one, and fails later.
    let may_have = |job: &Job, given| {
        let modules = work.plan(job).and_then(|plan| work.load(&plan));
        modules.map_or(true, |modules| has_constant(&modules, given))
    };
    let mut errors = Vec::new();
    for given in given.iter().filter(|given| !jobs.par_iter().any(|job| may_have(job, given))) {
        let owner = given.stage.map_or("pipeline".to_owned(), |stage| format!("{} shader", stage.name()));
        let message = format!("no {owner} has the specialization constant `{}`", given.constant);
        let error = Diagnostic::error(Code::BadOption, message);
        errors.push(error.help("give the number in its `constant_id`, or its name"));
    }
    if let Some(project) = work.project {
        for (layer, given, error) in project.constants() {
            let applies = |job: &Job| matches!(job.layout, Layout::Variant(it) if project.has_layer(it as usize, layer));
            if !jobs.par_iter().any(|job| applies(job) && may_have(job, given)) {
                errors.push(error.clone());
            }
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Error::from(errors).into()) }
}
