//! Which files a build writes, and what they are called.

use std::path::{Path, PathBuf};

use ar20c::Stage;
use ar20c::asm::Language;
use clap::ValueEnum;

use super::jobs::with_suffix;
use crate::emit::Form;
use crate::project::Project;
use crate::report::{Failure, Outcome};
use crate::sources::Plan;

#[derive(clap::Args)]
pub struct OutputOptions {
    /// The folder that gets NAME.ar20 for each pipeline; a project file has a default
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// What to write of each pipeline [default: elf]
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    emit: Vec<Form>,

    /// What comes before a pipeline's name in its C symbol, for `--emit c`
    #[arg(long, value_name = "TEXT")]
    symbol_prefix: Option<String>,

    /// Also write all containers, stripped, to one file that can be searched by name
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,

    /// Also write a C header with a struct for each uniform block
    #[arg(long, value_name = "FILE.h")]
    structs: Option<PathBuf>,
}

/// What the command line and the project file together ask for.
pub struct Outputs {
    pub folder: PathBuf,
    forms: Vec<Form>,
    symbol_prefix: String,
    pub archive: Option<PathBuf>,
    pub structs: Option<PathBuf>,
}

/// One form of one pipeline.
pub struct Target {
    pub form: Form,
    pub stage: Option<Stage>,
    /// Relative to the output folder, and in the order in which the form gives them.
    pub files: Vec<PathBuf>,
}

impl OutputOptions {
    pub fn resolve(&self, project: Option<&Project>) -> Outcome<Outputs> {
        let table = project.map(|project| &project.output);
        let default =
            |project: &Project| project.output.folder.clone().unwrap_or(project.path.with_file_name("build"));
        let Some(folder) = self.out.clone().or(project.map(default)) else {
            return Err(Failure::Usage("`--out DIR` is needed, unless the input is a project file".into()));
        };
        let inside = |file: &Option<PathBuf>| file.as_ref().map(|file| folder.join(file));
        let archive = self.archive.clone().or_else(|| inside(&table?.archive));
        let structs = self.structs.clone().or_else(|| inside(&table?.structs));
        let mut forms =
            table.filter(|_| self.emit.is_empty()).map_or(&self.emit, |table| &table.forms).clone();
        // The containers are what a later run makes these two from.
        if forms.is_empty() || archive.is_some() || structs.is_some() {
            forms.push(Form::Elf);
        }
        forms.sort_unstable();
        forms.dedup();
        let symbol_prefix =
            self.symbol_prefix.clone().or_else(|| table?.symbol_prefix.clone()).unwrap_or_default();
        Ok(Outputs { folder, forms, symbol_prefix, archive, structs })
    }
}

impl Outputs {
    /// The files that are made from all pipelines together.
    pub fn bundles(&self) -> impl Iterator<Item = &PathBuf> {
        self.archive.iter().chain(&self.structs)
    }

    /// A pipeline's name in C.
    pub fn symbol(&self, name: &Path) -> String {
        self.symbol_prefix.clone()
            + &name.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }

    pub fn targets(&self, name: &Path, plan: &Plan) -> Vec<Target> {
        let has =
            |stage| plan.sources.files.iter().any(|(given, _)| given.is_none_or(|given| given == stage));
        let (vertex, fragment) = (has(Stage::Vertex), has(Stage::Fragment));
        let mut targets = Vec::new();
        for &form in &self.forms {
            let suffix = match form {
                Form::Elf => "ar20".to_owned(),
                Form::C => "h".to_owned(),
                Form::Structs => "structs.h".to_owned(),
                _ => form.to_possible_value().map_or(String::new(), |value| value.get_name().to_owned()),
            };
            if form.holds_one_stage() {
                let stages = [(Stage::Vertex, "vert"), (Stage::Fragment, "frag")];
                targets.extend(stages.into_iter().filter(|&(stage, _)| has(stage)).map(|(stage, short)| {
                    Target {
                        form,
                        stage: Some(stage),
                        files: vec![with_suffix(name, &format!("{short}.{suffix}"))],
                    }
                }));
                continue;
            }
            let mut files = vec![with_suffix(name, &suffix)];
            if form == Form::Asm {
                let parts = [
                    (Language::Vertex, vertex),
                    (Language::Fragment, fragment),
                    (Language::Link, vertex && fragment),
                ];
                files = parts
                    .iter()
                    .filter(|part| part.1)
                    .map(|part| files[0].join(part.0.file_name()))
                    .collect();
            }
            targets.push(Target { form, stage: None, files });
        }
        targets
    }
}
