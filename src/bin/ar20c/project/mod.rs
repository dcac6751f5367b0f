//! The project file, `ar20c.toml`: an application's pipelines, their variants, and what to write of them.
//!
//! Each table of settings is a [`Layer`]. A variant is a stack of layers, and the later ones win: the defaults, the
//! command line, the pipeline, then one from each of the pipeline's tables of variants.

mod parse;

use std::path::{Path, PathBuf};

use ar20c::{Code, Diagnostic, Specialization, Stage};

use crate::emit::Form;
use crate::files;
use crate::report::Outcome;
use crate::sources::Plan;

pub const FILE_NAME: &str = "ar20c.toml";

pub struct Project {
    pub path: PathBuf,
    text: String,
    pub output: Output,
    /// The first is the defaults.
    layers: Vec<Layer>,
    pub variants: Vec<Variant>,
}

/// A specialization constant, with the offset in the file at which it is set.
type PlacedConstant = (Specialization, usize);

/// The table `[output]`.
#[derive(Default)]
pub struct Output {
    pub folder: Option<PathBuf>,
    pub forms: Vec<Form>,
    pub symbol_prefix: Option<String>,
    /// These two are relative to the output folder.
    pub archive: Option<PathBuf>,
    pub structs: Option<PathBuf>,
}

pub struct Variant {
    pub name: String,
    /// Indices of the layers above the command line.
    layers: Vec<usize>,
}

#[derive(Default)]
struct Layer {
    pipeline_file: Option<PathBuf>,
    shaders: Vec<(Stage, PathBuf)>,
    /// `None` takes a macro away.
    defines: Vec<(String, Option<String>)>,
    include_folders: Vec<PathBuf>,
    /// Names and values that `Options::set` has taken once.
    settings: Vec<(String, String)>,
    /// Each specialization constant among the settings, with its place in the text.
    constants: Vec<(Specialization, usize)>,
}

/// The project file that a command line's argument is, or is the folder of.
pub fn named_by(argument: &Path) -> Option<PathBuf> {
    if argument.is_dir() {
        let path = if argument == Path::new(".") { FILE_NAME.into() } else { argument.join(FILE_NAME) };
        path.exists().then_some(path)
    } else {
        argument.extension().is_some_and(|extension| extension == "toml").then(|| argument.to_owned())
    }
}

impl Project {
    pub fn read(path: &Path) -> Outcome<Self> {
        Ok(parse::project(path, &files::read_text(path)?)?)
    }

    /// What every variant starts from.
    pub fn defaults(&self) -> Outcome<Plan> {
        let mut plan = Plan { described_by: vec![self.path.clone()], ..Plan::default() };
        self.layers[0].apply(&mut plan)?;
        Ok(plan)
    }

    /// The plan of a variant, on top of the defaults with the command line.
    pub fn plan(&self, variant: usize, mut plan: Plan) -> Outcome<Plan> {
        self.variants[variant].layers.iter().try_for_each(|&layer| self.layers[layer].apply(&mut plan))?;
        Ok(plan)
    }

    /// Each table that sets specialization constants: those, with their places, and the variants under it.
    pub fn constants(&self) -> Vec<(&[PlacedConstant], Vec<usize>)> {
        let mut tables: Vec<_> = self.layers.iter().map(|layer| (&layer.constants[..], Vec::new())).collect();
        for (index, variant) in self.variants.iter().enumerate() {
            variant.layers.iter().chain(&[0]).for_each(|&layer| tables[layer].1.push(index));
        }
        tables.retain(|(constants, _)| !constants.is_empty());
        tables
    }

    /// An error at a byte offset in the file.
    pub fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(Code::BadProject, message).in_text(&files::name(&self.path), &self.text, at)
    }
}

impl Layer {
    fn apply(&self, plan: &mut Plan) -> Outcome {
        if let Some(path) = &self.pipeline_file {
            plan.read_pipeline_file(path)?;
        }
        let sources = &mut plan.sources;
        for (stage, path) in &self.shaders {
            sources.files.retain(|(other, _)| *other != Some(*stage));
            sources.files.push((Some(*stage), path.clone()));
        }
        sources.files.sort();
        self.defines.iter().for_each(|(name, value)| sources.glsl.define(name, value.as_deref()));
        sources.glsl.search_first(&self.include_folders);
        for (name, value) in &self.settings {
            plan.options.set(name, value).expect("the reader has checked the value");
        }
        Ok(())
    }
}
