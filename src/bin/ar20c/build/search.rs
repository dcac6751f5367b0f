//! Finds the pipelines that a command line names, and those below its folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ar20c::{Code, Diagnostic};

use super::jobs::{Job, Layout};
use crate::project;
use crate::sources::Plan;

/// How much of a JSON file is searched for the keys of a pipeline file.
const SNIFFED_BYTES: u64 = 1 << 20;

/// The pipelines in the order of their outputs, and what was wrong on the way to them.
pub fn find(arguments: &[PathBuf]) -> (Vec<Job<'_>>, Vec<Diagnostic>) {
    let mut search = Search::default();
    for argument in arguments {
        if argument.is_dir() {
            search.walk(argument);
        } else {
            let name = Path::new(argument.file_stem().unwrap_or_default());
            search.jobs.push(Job { name: name.into(), argument, layout: Layout::File });
        }
    }
    search.jobs.sort_unstable();
    search.jobs.dedup();
    search.drop_the_redundant();
    search.warn_of_the_unused();
    search.refuse_the_contested();
    (search.jobs, search.diagnostics)
}

#[derive(Default)]
struct Search<'a> {
    jobs: Vec<Job<'a>>,
    /// Shaders without a partner, each with the name that the partner would have.
    lone: Vec<[PathBuf; 2]>,
    diagnostics: Vec<Diagnostic>,
}

/// For each stem, whether there is a vertex and a fragment shader.
type Stems = BTreeMap<Box<Path>, [bool; 2]>;

impl<'a> Search<'a> {
    fn walk(&mut self, argument: &'a Path) {
        let before = self.jobs.len();
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            if let Err(error) = self.list(argument, &folder, &mut pending) {
                let error = Diagnostic::error(Code::Io, format!("cannot read the folder: {error}"));
                self.diagnostics.push(error.in_module(argument.join(folder).display().to_string()));
            }
        }
        if self.jobs.len() == before {
            let error = Diagnostic::error(Code::BadPipeline, "there is no pipeline below this folder").note(
                "a pipeline is NAME.vert.spv with NAME.frag.spv, a folder with vert.spv and frag.spv, \
                 NAME.vert with NAME.frag, or a pipeline file NAME.json",
            );
            let error = error.help(format!("list other shaders in a project file, {}", project::FILE_NAME));
            self.diagnostics.push(error.in_module(argument.display().to_string()));
        }
    }

    /// Adds the pipelines of one folder, and its subfolders to `pending`.
    fn list(&mut self, argument: &'a Path, folder: &Path, pending: &mut Vec<PathBuf>) -> io::Result<()> {
        let here = argument.join(folder);
        if let Some(path) = project::named_by(&here) {
            let warning = Diagnostic::warning(Code::PassedOver, "a project below a folder is not built");
            let warning = warning.help("give it to an `ar20c build` of its own");
            self.diagnostics.push(warning.in_module(path.display().to_string()));
            return Ok(());
        }
        let (mut modules, mut sources) = (Stems::new(), Stems::new());
        let first_subfolder = pending.len();
        for entry in fs::read_dir(&here)? {
            let entry = entry?;
            let (name, kind) = (PathBuf::from(entry.file_name()), entry.file_type()?);
            let (stem, extension) = (name.with_extension(""), name.extension().unwrap_or_default());
            if kind.is_dir() || kind.is_symlink() && leads_to_new_folder(&here, &name) {
                pending.push(folder.join(name));
            } else if extension == "json" && is_pipeline_file(&entry.path()) {
                self.jobs.push(Job { name: folder.join(stem).into(), argument, layout: Layout::Json });
            } else if let Some((stem, stage)) = shader_name(&stem).filter(|_| extension == "spv") {
                modules.entry(stem.into()).or_default()[stage] = true;
            } else if let Some((stem, stage)) = shader_name(&name).filter(|_| !extension.is_empty()) {
                sources.entry(stem.into()).or_default()[stage] = true;
            }
        }
        pending[first_subfolder..].sort_unstable_by(|a, b| b.cmp(a));
        // GLSL beside SPIR-V of its name, or beside `vert.spv`, is what that was made from.
        sources.retain(|stem, _| !modules.contains_key(stem) && !modules.contains_key(Path::new("")));
        for (stem, stages) in sources {
            self.add(Job { name: folder.join(stem).into(), argument, layout: Layout::Glsl }, stages);
        }
        for (stem, stages) in modules {
            let (name, layout) = match (stem.as_os_str().is_empty(), folder.as_os_str().is_empty()) {
                (false, _) => (folder.join(&stem), Layout::Pair),
                (true, false) => (folder.to_owned(), Layout::Folder),
                (true, true) => {
                    (fs::canonicalize(argument)?.file_name().unwrap_or_default().into(), Layout::Root)
                }
            };
            self.add(Job { name: name.into(), argument, layout }, stages);
        }
        Ok(())
    }

    fn add(&mut self, job: Job<'a>, stages: [bool; 2]) {
        match (stages, job.pair()) {
            ([true, false], Some([vertex, fragment])) => self.lone.push([vertex, fragment]),
            ([false, true], Some([vertex, fragment])) => self.lone.push([fragment, vertex]),
            _ => self.jobs.push(job),
        }
    }

    /// Of jobs with one name, drops those that only repeat the first: the same pipeline file, the shaders that it
    /// names, or the GLSL of its SPIR-V.
    fn drop_the_redundant(&mut self) {
        self.jobs.dedup_by(|later, first| {
            if later.name != first.name {
                return false;
            }
            match (first.pipeline_file(), later.pipeline_file()) {
                (Some(first), Some(later)) => real(&first) == real(&later),
                // A file that cannot be read fails when it is built, and must not leave the pair to be built bare.
                (Some(_), None) => {
                    shaders_of(first).is_none_or(|named| real_pair(later).any(|path| named.contains(&path)))
                        || later.layout == Layout::Glsl
                }
                _ => later.layout == Layout::Glsl && first.layout != Layout::Glsl,
            }
        });
    }

    /// Warns of shaders that nothing is built from, and of pairs that are built without a pipeline file's state.
    fn warn_of_the_unused(&mut self) {
        let mut used = BTreeSet::new();
        let mut described = BTreeMap::new();
        for job in self.jobs.iter().filter(|job| job.pipeline_file().is_some()) {
            let shaders = shaders_of(job).unwrap_or_default();
            used.extend(shaders.iter().cloned());
            if job.layout == Layout::Json {
                described.entry(shaders).or_insert(job);
            }
        }
        for [present, absent] in self.lone.iter().filter(|[present, _]| !used.contains(&real(present))) {
            let message = format!("not built, since there is no {}", absent.display());
            let warning = Diagnostic::warning(Code::LoneModule, message);
            self.diagnostics.push(warning.in_module(present.display().to_string()));
        }
        for job in self.jobs.iter().filter(|job| !described.is_empty() && job.pair().is_some()) {
            let Some(file) = described.get(&real_pair(job).collect::<Vec<_>>()) else { continue };
            let (name, other) = (job.name.display(), file.name.display());
            let message = format!("{name}.ar20 is built without the state in {}", file.label());
            let warning = Diagnostic::warning(Code::PassedOver, message)
                .note(format!("that file names the same shaders, and becomes {other}.ar20"))
                .help(format!("call it {name}.json, or build the pipeline files alone"));
            self.diagnostics.push(warning.in_module(job.label()));
        }
    }

    fn refuse_the_contested(&mut self) {
        let mut contested = Vec::new();
        for rivals in self.jobs.chunk_by(|a, b| a.name == b.name).filter(|run| run.len() > 1) {
            let (rival, name) = (rivals[1].label(), rivals[0].name.display());
            let message = format!("this pipeline and {rival} would both become {name}.ar20");
            let error = Diagnostic::error(Code::BadPipeline, message)
                .help("rename one, or build them into different folders");
            self.diagnostics.push(error.in_module(rivals[0].label()));
            contested.push(rivals[0].name.clone());
        }
        self.jobs.retain(|job| contested.binary_search(&job.name).is_err());
    }
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn real_pair(job: &Job) -> impl Iterator<Item = PathBuf> {
    job.pair().into_iter().flatten().map(|path| real(&path))
}

/// The shaders that a job's pipeline file names, the vertex shader first.
fn shaders_of(job: &Job) -> Option<Vec<PathBuf>> {
    let plan = job.plan(&Plan::default(), None).ok()?;
    Some(plan.sources.files.iter().map(|(_, path)| real(path)).collect())
}

/// Whether a JSON file is meant as a graphics pipeline. It need not be valid, nor even UTF-8: that is reported later.
fn is_pipeline_file(path: &Path) -> bool {
    let mut start = Vec::new();
    if !path.is_file()
        || File::open(path).and_then(|it| it.take(SNIFFED_BYTES).read_to_end(&mut start)).is_err()
    {
        return false;
    }
    start.retain(|&byte| byte != 0);
    let text = String::from_utf8_lossy(&start);
    let has = |key| text.contains(key);
    has("\"GraphicsPipelineState\"") || has("\"ShaderFileNames\"") && !has("\"ComputePipelineState\"")
}

/// The stem of `NAME.vert`, which is empty for `vert`, and 0 for vertex or 1 for fragment.
fn shader_name(name: &Path) -> Option<(&Path, usize)> {
    let (stem, stage) = match name.extension() {
        Some(stage) => (name.file_stem()?, stage),
        None => ("".as_ref(), name.as_os_str()),
    };
    Some((Path::new(stem), ["vert", "frag"].iter().position(|&known| stage == known)?))
}

/// Whether the link `name` leads to a folder that the path to it has not already passed through.
fn leads_to_new_folder(here: &Path, name: &Path) -> bool {
    let path = here.join(name);
    let Some(target) = path.is_dir().then(|| real(&path)) else { return false };
    !here.ancestors().any(|folder| fs::canonicalize(folder).is_ok_and(|folder| folder.starts_with(&target)))
}
