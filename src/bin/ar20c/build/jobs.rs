//! Finds the pipelines that a command line names.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ar20c::{Code, Diagnostic};

const VERTEX: &str = "vert.spv";
const FRAGMENT: &str = "frag.spv";

/// Where a pipeline's description is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// The argument is a pipeline file.
    File,
    /// The argument is itself a folder with `vert.spv` and `frag.spv`.
    Root,
    /// `NAME.vert.spv` and `NAME.frag.spv`.
    Pair,
    /// `NAME/vert.spv` and `NAME/frag.spv`.
    Folder,
}

/// One pipeline. It is small, since all are held at once.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job<'a> {
    /// The output's path below the output folder, without `.ar20`.
    pub name: Box<Path>,
    argument: &'a Path,
    form: Form,
}

/// What a job compiles.
pub enum Inputs<'a> {
    PipelineFile(&'a Path),
    Modules([PathBuf; 2]),
}

fn with_suffix(path: PathBuf, suffix: &str) -> PathBuf {
    let mut text = path.into_os_string();
    text.extend([".".as_ref(), std::ffi::OsStr::new(suffix)]);
    text.into()
}

impl Job<'_> {
    pub fn inputs(&self) -> Inputs<'_> {
        let module = |file: &str| match self.form {
            Form::Pair => with_suffix(self.argument.join(&self.name), file),
            Form::Folder => self.argument.join(&self.name).join(file),
            Form::Root | Form::File => self.argument.join(file),
        };
        if self.form == Form::File {
            Inputs::PipelineFile(self.argument)
        } else {
            Inputs::Modules([VERTEX, FRAGMENT].map(module))
        }
    }

    pub fn output(&self, folder: &Path) -> PathBuf {
        with_suffix(folder.join(&self.name), "ar20")
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        match self.form {
            Form::File | Form::Root => self.argument.display().to_string(),
            Form::Pair => format!("{}.*.spv", self.argument.join(&self.name).display()),
            Form::Folder => self.argument.join(&self.name).display().to_string(),
        }
    }
}

/// The pipelines in the order of their outputs, and what was wrong on the way to them.
pub fn find(arguments: &[PathBuf]) -> (Vec<Job<'_>>, Vec<Diagnostic>) {
    let mut search = Search { jobs: Vec::new(), diagnostics: Vec::new() };
    for argument in arguments {
        if !argument.is_dir() {
            let name = Path::new(argument.file_stem().unwrap_or_default());
            search.jobs.push(Job { name: name.into(), argument, form: Form::File });
            continue;
        }
        let before = search.jobs.len();
        search.walk(argument);
        if search.jobs.len() == before {
            let error = Diagnostic::error(Code::BadPipeline, "there is no pipeline below this folder").note(
                "a pipeline is NAME.vert.spv with NAME.frag.spv, or a folder with vert.spv and frag.spv",
            );
            let error = error.help("name pipeline files themselves, as in `ar20c build pipelines/*.json`");
            search.diagnostics.push(error.in_module(argument.display().to_string()));
        }
    }
    let Search { mut jobs, mut diagnostics } = search;
    jobs.sort_unstable();
    jobs.dedup();
    let mut contested = Vec::new();
    for rivals in jobs.chunk_by(|a, b| a.name == b.name).filter(|run| run.len() > 1) {
        let message = format!(
            "this pipeline and {} would both become {}.ar20",
            rivals[1].label(),
            rivals[0].name.display()
        );
        let error = Diagnostic::error(Code::BadPipeline, message)
            .help("rename one, or build them into different folders");
        diagnostics.push(error.in_module(rivals[0].label()));
        contested.push(rivals[0].name.clone());
    }
    jobs.retain(|job| contested.binary_search(&job.name).is_err());
    (jobs, diagnostics)
}

struct Search<'a> {
    jobs: Vec<Job<'a>>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Search<'a> {
    fn walk(&mut self, argument: &'a Path) {
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            if let Err(error) = self.list(argument, &folder, &mut pending) {
                let error = Diagnostic::error(Code::Io, format!("cannot read the folder: {error}"));
                self.diagnostics.push(error.in_module(argument.join(folder).display().to_string()));
            }
        }
    }

    /// Adds the pipelines of one folder, and its subfolders to `pending`.
    fn list(&mut self, argument: &'a Path, folder: &Path, pending: &mut Vec<PathBuf>) -> io::Result<()> {
        let here = argument.join(folder);
        // For each stem, whether there is a vertex and a fragment module.
        let mut stems: BTreeMap<Box<Path>, [bool; 2]> = BTreeMap::new();
        let first_subfolder = pending.len();
        for entry in fs::read_dir(&here)? {
            let entry = entry?;
            let (name, kind) = (PathBuf::from(entry.file_name()), entry.file_type()?);
            if kind.is_dir() || kind.is_symlink() && leads_to_new_folder(&here, &name) {
                pending.push(folder.join(name));
            } else if let Some((stem, stage)) = module_name(&name) {
                stems.entry(stem.into()).or_default()[stage] = true;
            }
        }
        pending[first_subfolder..].sort_unstable_by(|a, b| b.cmp(a));
        for (stem, stages) in stems {
            let (name, form) = match (stem.as_os_str().is_empty(), folder.as_os_str().is_empty()) {
                (false, _) => (folder.join(&stem), Form::Pair),
                (true, false) => (folder.to_owned(), Form::Folder),
                (true, true) => {
                    (fs::canonicalize(argument)?.file_name().unwrap_or_default().into(), Form::Root)
                }
            };
            let job = Job { name: name.into(), argument, form };
            match (stages, job.inputs()) {
                ([has_vertex, has_fragment], Inputs::Modules(modules)) if has_vertex != has_fragment => {
                    let [present, absent] =
                        [has_fragment, has_vertex].map(|index| modules[usize::from(index)].display());
                    let warning = Diagnostic::warning(
                        Code::LoneModule,
                        format!("not built, since there is no {absent}"),
                    );
                    self.diagnostics.push(warning.in_module(present.to_string()));
                }
                _ => self.jobs.push(job),
            }
        }
        Ok(())
    }
}

/// The stem of a module's file name, which is empty for `vert.spv`, and 0 for vertex or 1 for fragment.
fn module_name(name: &Path) -> Option<(&Path, usize)> {
    let inner = Path::new(name.file_stem()?);
    let (stem, stage) = inner
        .extension()
        .map_or(("".as_ref(), inner.as_os_str()), |stage| (inner.file_stem().unwrap_or_default(), stage));
    let stage = ["vert", "frag"].iter().position(|&known| stage == known)?;
    (name.extension()? == "spv").then_some((Path::new(stem), stage))
}

/// Whether the link `name` leads to a folder that the path to it has not already passed through.
fn leads_to_new_folder(here: &Path, name: &Path) -> bool {
    let Ok(target) = fs::canonicalize(here.join(name)) else { return false };
    let is_below_target =
        |folder: &Path| fs::canonicalize(folder).is_ok_and(|folder| folder.starts_with(&target));
    target.is_dir() && !here.ancestors().any(is_below_target)
}
