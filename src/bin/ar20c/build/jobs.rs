//! The pipelines of a build, each as a name and a place to find its description.

use std::path::{Path, PathBuf};

use crate::project::Project;
use crate::report::Outcome;
use crate::sources::Plan;

/// Where a pipeline's description is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// The argument is a pipeline file.
    File,
    /// The pipeline file `NAME.json`.
    Json,
    /// The argument is itself a folder with `vert.spv` and `frag.spv`.
    Root,
    /// `NAME.vert.spv` and `NAME.frag.spv`.
    Pair,
    /// `NAME/vert.spv` and `NAME/frag.spv`.
    Folder,
    /// `NAME.vert` and `NAME.frag`.
    Glsl,
    /// The argument is a project file, and this is the index of a variant in it.
    Variant(u32),
}

/// One pipeline. It is small, since all are held at once.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job<'a> {
    /// The outputs' path below the output folder, without a suffix.
    pub name: Box<Path>,
    pub layout: Layout,
    pub argument: &'a Path,
}

pub fn with_suffix(path: impl Into<PathBuf>, suffix: &str) -> PathBuf {
    let mut text = path.into().into_os_string();
    text.extend([".".as_ref(), std::ffi::OsStr::new(suffix)]);
    text.into()
}

/// A job for each variant, in the order of their names.
pub fn of_project(project: &Project) -> Vec<Job<'_>> {
    let jobs = project.variants.iter().zip(0..).map(|(variant, index)| Job {
        name: Path::new(&variant.name).into(),
        layout: Layout::Variant(index),
        argument: &project.path,
    });
    let mut jobs: Vec<Job> = jobs.collect();
    jobs.sort_unstable();
    jobs
}

impl Job<'_> {
    pub fn pipeline_file(&self) -> Option<PathBuf> {
        match self.layout {
            Layout::File => Some(self.argument.to_owned()),
            Layout::Json => Some(with_suffix(self.argument.join(&self.name), "json")),
            _ => None,
        }
    }

    /// The vertex and the fragment shader, if their names alone make them a pipeline.
    pub fn pair(&self) -> Option<[PathBuf; 2]> {
        let (stem, modules) = (self.argument.join(&self.name), ["vert.spv", "frag.spv"]);
        Some(match self.layout {
            Layout::Root => modules.map(|file| self.argument.join(file)),
            Layout::Pair => modules.map(|file| with_suffix(&stem, file)),
            Layout::Folder => modules.map(|file| stem.join(file)),
            Layout::Glsl => ["vert", "frag"].map(|file| with_suffix(&stem, file)),
            Layout::File | Layout::Json | Layout::Variant(_) => return None,
        })
    }

    /// What to compile, on top of what all jobs have in common.
    pub fn plan(&self, common: &Plan, project: Option<&Project>) -> Outcome<Plan> {
        let mut plan = common.clone();
        if let (Layout::Variant(index), Some(project)) = (self.layout, project) {
            return project.plan(index as usize, plan);
        }
        plan.sources.files.extend(self.pair().into_iter().flatten().map(|path| (None, path)));
        self.pipeline_file().map_or(Ok(()), |path| plan.read_pipeline_file(&path))?;
        Ok(plan)
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        let stem = self.argument.join(&self.name);
        match self.layout {
            Layout::File | Layout::Root => self.argument.display().to_string(),
            Layout::Json => format!("{}.json", stem.display()),
            Layout::Pair => format!("{}.*.spv", stem.display()),
            Layout::Folder => stem.display().to_string(),
            Layout::Glsl => format!("{}.{{vert,frag}}", stem.display()),
            Layout::Variant(_) => self.name.display().to_string(),
        }
    }
}
