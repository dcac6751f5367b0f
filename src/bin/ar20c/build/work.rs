//! Brings the files of one pipeline up to date.

use std::path::PathBuf;
use std::sync::Arc;

use ar20c::{Compiled, Compiler, Diagnostic, Error, Options, SpecValue, Specialization};

use super::jobs::Job;
use super::manifest::{Entry, Manifest, Recipe};
use super::memo::Memo;
use super::outputs::Outputs;
use crate::depfile::Rule;
use crate::emit::{Form, Request};
use crate::files;
use crate::project::Project;
use crate::report::Outcome;
use crate::sources::{Modules, Plan, Sources};

/// What all threads share.
pub struct Work<'a> {
    pub project: Option<&'a Project>,
    /// What the command line and a project's defaults say.
    pub common: Plan,
    pub outputs: &'a Outputs,
    pub compiler: Recipe,
    /// Absent under `--force`.
    pub manifest: Option<Manifest>,
    pub wants_rules: bool,
    pub translations: Memo<(Sources, String), Outcome<Arc<Modules>>>,
    /// Only the variants of a project share these: other pipelines are seldom equal.
    pub programs: Programs,
}

type Programs = Memo<Recipe, Result<Arc<Compiled>, Error>>;

/// What became of a pipeline that did not fail.
#[derive(Default)]
pub struct Done {
    /// One for each file that was written; none if all were up to date.
    pub entries: Vec<Entry>,
    pub warnings: Vec<Diagnostic>,
    /// For the archive and the structs.
    pub container: Option<Vec<u8>>,
    /// For the depfile.
    pub rule: Option<Rule>,
}

/// Whether one of the modules has the constant that `given` is for.
pub fn has_constant(modules: &Modules, given: &Specialization) -> bool {
    modules.inputs().iter().any(|input| input.has_constant(given))
}

impl Work<'_> {
    pub fn plan(&self, job: &Job) -> Outcome<Plan> {
        job.plan(&self.common, self.project)
    }

    pub fn load(&self, plan: &Plan) -> Outcome<Arc<Modules>> {
        let load = || plan.load().map(Arc::new);
        if !plan.sources.may_be_glsl() {
            return load();
        }
        let Options { warnings_are_errors, allowed, .. } = &plan.options;
        self.translations.get((plan.sources.clone(), format!("{warnings_are_errors} {allowed:?}")), load)
    }

    /// Lets go of the shared work, so that memory does not grow with the project.
    pub fn forget(&self) {
        self.translations.forget();
        self.programs.forget();
    }

    pub fn update(&self, compiler: &mut Compiler, job: &Job) -> Outcome<Done> {
        let plan = self.plan(job)?;
        let modules = self.load(&plan)?;
        let mut options = modules.options(&plan.options);
        options
            .specializations
            .retain(|given| !matches!(given.value, SpecValue::Text(_)) || has_constant(&modules, given));

        let (folder, symbol) = (&self.outputs.folder, self.outputs.symbol(&job.name));
        let (inputs, own) = (modules.inputs(), Programs::default());
        let programs = if self.project.is_some() { &self.programs } else { &own };
        let targets = self.outputs.targets(&job.name, &plan);
        let (mut done, mut stale) = (Done::default(), Vec::new());
        for target in &targets {
            let request = Request { form: target.form, stage: target.stage, symbol: &symbol };
            let needed = request.options(&options);
            let program_recipe = self.compiler.with(&needed, &modules);
            let recipe =
                program_recipe.and(if matches!(target.form, Form::C | Form::Structs) { &symbol } else { "" });
            let is_bundled = target.form == Form::Elf && self.outputs.bundles().next().is_some();

            let current = |file: &PathBuf| self.manifest.as_ref()?.current(recipe, folder, file);
            if let Some(mut contents) = target.files.iter().map(current).collect::<Option<Vec<_>>>() {
                done.container = done.container.or(contents.pop().filter(|_| is_bundled));
                continue;
            }
            let parts = if target.form == Form::Ir {
                request.ir(compiler, &inputs, &options, &mut done.warnings)?
            } else {
                let compiled =
                    programs.get(program_recipe, || compiler.compile(&inputs, &needed).map(Arc::new))?;
                done.warnings.extend_from_slice(&compiled.warnings);
                request.render(compiler, &compiled.output, &options, &mut done.warnings)?
            };
            for (file, (_, bytes)) in target.files.iter().zip(parts) {
                done.entries.push(recipe.entry(file, &bytes));
                done.container = done.container.or_else(|| is_bundled.then(|| bytes.clone()));
                stale.push((folder.join(file), bytes));
            }
        }
        if !stale.is_empty() {
            done.warnings.splice(..0, modules.warnings.iter().cloned());
            files::write_with_folders(&stale)?;
        }
        // A misspelt key changes no output, so these are given even if all is up to date.
        done.warnings.splice(..0, plan.warnings.iter().cloned());
        done.rule = self.wants_rules.then(|| Rule {
            targets: targets.iter().flat_map(|target| &target.files).map(|file| folder.join(file)).collect(),
            prerequisites: plan.named_files().chain(&modules.included).cloned().collect(),
        });
        Ok(done)
    }
}
