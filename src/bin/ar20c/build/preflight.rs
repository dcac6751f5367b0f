//! What is refused for a build as a whole, before anything is written.

use std::path::PathBuf;

use ar20c::{Code, Diagnostic, Error, Specialization};
use rayon::prelude::*;

use super::jobs::Job;
use super::work::{Work, has_constant};
use super::{batch_size, manifest};
use crate::files::{self, Claims, Probe};
use crate::report::Outcome;
use crate::sources::Plan;

/// The most constants of a project that are reported as unknown.
const SLIPS_LISTED: usize = 20;
const CONSTANT_HELP: &str = "give the number in its `constant_id`, or its name";

/// Refuses an output that is an input, or the same file as another. A plan that fails is reported when it is built.
pub fn check_outputs(work: &Work, jobs: &[Job], depfile: Option<&PathBuf>) -> Outcome {
    let folder = &work.outputs.folder;
    // Only a translation tells what GLSL includes. The first batch comes last, so that the build finds its work done.
    for (index, batch) in jobs.chunks(batch_size()).rev().enumerate() {
        if index > 0 {
            work.forget();
        }
        batch.par_iter().filter_map(|job| work.plan(job).ok()).for_each(|plan| {
            plan.named_files().for_each(|path| files::protect(path));
            if plan.sources.may_be_glsl() {
                let _ = work.load(&plan);
            }
        });
    }

    let mut claims = Claims::default();
    for batch in jobs.chunks(batch_size()) {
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
    let may_have = |plan: Outcome<Plan>, given| {
        plan.and_then(|plan| work.load(&plan)).map_or(true, |modules| has_constant(&modules, given))
    };
    let mut errors = Vec::new();
    for given in given.iter().filter(|given| !jobs.par_iter().any(|job| may_have(work.plan(job), given))) {
        let owner = given.stage.map_or("pipeline".to_owned(), |stage| format!("{} shader", stage.name()));
        let message = format!("no {owner} has the specialization constant `{}`", given.constant);
        errors.push(Diagnostic::error(Code::BadOption, message).help(CONSTANT_HELP));
    }
    if let Some(project) = work.project {
        let plan = |variant| project.plan(variant, work.common.clone());
        let tables = project.constants();
        let slips = tables.par_iter().flat_map_iter(|(constants, variants)| {
            constants
                .iter()
                .filter(|(given, _)| !variants.iter().any(|&variant| may_have(plan(variant), given)))
        });
        for (given, at) in slips.collect::<Vec<_>>().into_iter().take(SLIPS_LISTED) {
            let constant = given.constant.escape_debug();
            let message =
                format!("no shader that this applies to has the specialization constant `{constant}`");
            errors.push(project.error(*at, message).help(CONSTANT_HELP));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(Error::from(errors).into()) }
}
