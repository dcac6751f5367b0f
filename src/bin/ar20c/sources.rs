//! From the files that a user names, SPIR-V, GLSL or a pipeline file, to the modules of one program.

use std::path::{Path, PathBuf};

use ar20c::{Diagnostic, Glslang, Input, Options, Pipeline, Stage};

use crate::files;
use crate::report::{Failure, Outcome};

// How GLSL becomes SPIR-V.
#[derive(clap::Args, Clone, Default, PartialEq, Eq, Hash)]
#[command(next_help_heading = "GLSL")]
pub struct GlslOptions {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Search this folder for #include files
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,

    /// The glslangValidator to run for the versions of GLSL that need it
    #[arg(long, value_name = "PATH")]
    glslang: Option<PathBuf>,
}

/// All that the modules of a program follow from.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Sources {
    /// Each shader, with its stage if a pipeline or project file gives one.
    pub files: Vec<(Option<Stage>, PathBuf)>,
    pub glsl: GlslOptions,
}

/// What to compile, and how.
#[derive(Clone, Default)]
pub struct Plan {
    pub sources: Sources,
    pub options: Options,
    /// The project and pipeline files that say so.
    pub described_by: Vec<PathBuf>,
    /// About those files.
    pub warnings: Vec<Diagnostic>,
}

/// The SPIR-V of a program.
pub struct Modules {
    modules: Vec<(Option<Stage>, String, Vec<u8>)>,
    has_glsl_fragment: bool,
    pub included: Vec<PathBuf>,
    pub warnings: Vec<Diagnostic>,
}

impl GlslOptions {
    /// The same, as the library takes them.
    pub fn glslang(&self) -> Glslang {
        let mut glslang = Glslang::default();
        glslang.defines.clone_from(&self.defines);
        glslang.include_folders.clone_from(&self.include_folders);
        glslang.program = self.glslang.clone().unwrap_or(glslang.program);
        glslang
    }

    /// Gives a macro a new value, or with `None` takes it away.
    pub fn define(&mut self, name: &str, value: Option<&str>) {
        self.defines.retain(|define| define.split('=').next() != Some(name));
        self.defines.extend(value.map(|value| format!("{name}={value}")));
    }

    /// Puts `folders` ahead of those that are searched already.
    pub fn search_first(&mut self, folders: &[PathBuf]) {
        self.include_folders.splice(..0, folders.iter().cloned());
    }

    /// Lets `other` win over these.
    pub fn overlay(&mut self, other: &GlslOptions) {
        other.defines.iter().filter_map(|it| it.split('=').next()).for_each(|name| self.define(name, None));
        self.defines.extend_from_slice(&other.defines);
        self.search_first(&other.include_folders);
        self.glslang = other.glslang.clone().or(self.glslang.take());
    }
}

impl Sources {
    pub fn may_be_glsl(&self) -> bool {
        self.files.iter().any(|(_, path)| path.extension().is_none_or(|extension| extension != "spv"))
    }
}

impl Plan {
    /// The plan of a command line that names shaders, or one pipeline file.
    pub fn of_arguments(paths: &[PathBuf], glsl: &GlslOptions, options: Options) -> Outcome<Self> {
        let sources = Sources { files: Vec::new(), glsl: glsl.clone() };
        let mut plan = Plan { sources, options, ..Plan::default() };
        match paths {
            [path] if is_json(path) => plan.read_pipeline_file(path)?,
            _ if paths.iter().any(|path| is_json(path)) => {
                return Err(Failure::Usage("a pipeline file names its shaders, so give it alone".into()));
            }
            _ if paths.iter().filter(|path| files::is_stream(path)).count() > 1 => {
                return Err(Failure::Usage("only one input can be `-`".into()));
            }
            _ => plan.sources.files = paths.iter().map(|path| (None, path.clone())).collect(),
        }
        Ok(plan)
    }

    /// Takes the shaders and the state from a pipeline file.
    pub fn read_pipeline_file(&mut self, path: &Path) -> Outcome {
        let pipeline = Pipeline::from_json(&files::name(path), &files::read_text(path)?, &self.options)?;
        let beside = |(stage, name): &(Stage, String)| (Some(*stage), files::beside(path, name));
        self.sources.files = pipeline.modules.iter().map(beside).collect();
        self.options = pipeline.options;
        self.warnings.extend(pipeline.warnings);
        self.described_by.push(path.to_owned());
        Ok(())
    }

    /// Every file that is known to be read before any shader is.
    pub fn named_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.described_by.iter().chain(self.sources.files.iter().map(|(_, path)| path))
    }

    /// Reads the shaders, and translates those that are GLSL.
    pub fn load(&self) -> Outcome<Modules> {
        let Sources { files: paths, glsl } = &self.sources;
        let read = |(stage, path): &(_, PathBuf)| Ok((*stage, files::name(path), files::read(path)?));
        let mut modules = Modules {
            modules: paths.iter().map(read).collect::<Outcome<_>>()?,
            has_glsl_fragment: false,
            included: Vec::new(),
            warnings: Vec::new(),
        };
        // With a stage, whatever is not SPIR-V counts as GLSL, and a damaged module would get a parser's errors.
        let inputs = modules.inputs_with(|name| !name.ends_with(".spv"));
        if inputs.iter().all(|input| input.glsl_stage().is_none()) {
            return Ok(modules);
        }
        let translated = glsl.glslang().to_spirv(&inputs, &self.options)?;
        modules.has_glsl_fragment = inputs.iter().any(|input| input.glsl_stage() == Some(Stage::Fragment));
        modules.modules.iter_mut().zip(translated.output.modules).for_each(|(old, new)| old.2 = new);
        translated.output.included.iter().for_each(|path| files::protect(path));
        Ok(Modules { included: translated.output.included, warnings: translated.warnings, ..modules })
    }
}

impl Modules {
    /// The modules as the library takes them.
    pub fn inputs(&self) -> Vec<Input<'_>> {
        self.inputs_with(|_| true)
    }

    fn inputs_with(&self, keeps_stage: fn(&str) -> bool) -> Vec<Input<'_>> {
        let inputs = self.modules.iter().map(|(stage, name, bytes)| {
            let stage = stage.filter(|_| keeps_stage(name));
            stage.into_iter().fold(Input::new(name, bytes), Input::for_stage)
        });
        inputs.collect()
    }

    /// Each module with the stage that it is given as.
    pub fn contents(&self) -> impl Iterator<Item = (Option<Stage>, &[u8])> {
        self.modules.iter().map(|(stage, _, bytes)| (*stage, &bytes[..]))
    }

    /// `options` for these modules. The pragmas of a GLSL source cannot get lost, so they need no warning.
    pub fn options(&self, options: &Options) -> Options {
        let mut options = options.clone();
        options.pragmas |= self.has_glsl_fragment;
        options
    }
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
