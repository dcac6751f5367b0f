//! Reads the text of a project file. No key is ignored, and every refusal has its line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ar20c::{Diagnostic, Error, Options, Stage};
use clap::ValueEnum;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Layer, Output, Project, Variant};
use crate::emit::Form;
use crate::files;

const VERSION: &str = "1";
const MAX_VARIANTS: usize = 100_000;
const MAX_TABLES_OF_VARIANTS: usize = 32;
/// Leaves room for the longest suffix in a file name of 255 bytes.
const MAX_NAME_BYTES: usize = 200;

const TOP_KEYS: [&str; 4] = ["version", "output", "defaults", "pipeline"];
const OUTPUT_KEYS: [&str; 5] = ["folder", "emit", "archive", "structs", "symbol-prefix"];
const LAYER_KEYS: [&str; 5] = ["vertex", "fragment", "pipeline-file", "define", "include"];

type Value<'a> = Spanned<DeValue<'a>>;
type Parsed<T = ()> = Result<T, Error>;

/// A key of a table, with its value.
#[derive(Clone, Copy)]
struct Entry<'a> {
    key: &'a str,
    /// Where the key is.
    at: usize,
    value: &'a Value<'a>,
}

struct Reader {
    project: Project,
    /// Each variant's name in lower case, since some file systems see no difference.
    names: BTreeMap<String, usize>,
}

pub(super) fn project(path: &Path, text: &str) -> Parsed<Project> {
    let layers = vec![Layer::default()];
    let project = Project {
        path: path.to_owned(),
        text: text.to_owned(),
        output: Output::default(),
        layers,
        variants: Vec::new(),
    };
    let mut reader = Reader { project, names: BTreeMap::new() };
    let root = DeTable::parse(text).map_err(|error| {
        let message = format!("the file is not valid TOML: {}", error.message());
        reader.error(error.span().map_or(0, |Range { start, .. }| start), message)
    })?;
    reader.root(&entries(root.get_ref()))?;
    Ok(reader.project)
}

fn entries<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let entries = table.iter().map(|(key, value)| Entry { key: key.get_ref(), at: key.span().start, value });
    let mut entries: Vec<Entry> = entries.collect();
    entries.sort_by_key(|entry| entry.at);
    entries
}

impl<'a> Entry<'a> {
    /// An entry for each item of a list, or this one if it is no list.
    fn items(self) -> Vec<Entry<'a>> {
        let item = |value: &'a Value<'a>| Entry { at: value.span().start, value, ..self };
        self.value.get_ref().as_array().map_or(vec![self], |items| items.iter().map(item).collect())
    }
}

impl Reader {
    fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        self.project.error(at, message)
    }

    fn wrong<T>(&self, entry: Entry, expected: &str) -> Parsed<T> {
        Err(self.error(entry.at, format!("`{}` must be {expected}", entry.key.escape_debug())).into())
    }

    fn unknown<T>(&self, entry: Entry, known: impl IntoIterator<Item = &'static str>) -> Parsed<T> {
        let error = self.error(entry.at, format!("there is no key `{}` here", entry.key.escape_debug()));
        Err(error.help(format!("use one of {}", Vec::from_iter(known).join(", "))).into())
    }

    fn table<'a>(&self, entry: Entry<'a>) -> Parsed<Vec<Entry<'a>>> {
        entry.value.get_ref().as_table().map_or_else(|| self.wrong(entry, "a table"), |it| Ok(entries(it)))
    }

    fn string<'a>(&self, entry: Entry<'a>) -> Parsed<&'a str> {
        entry.value.get_ref().as_str().map_or_else(|| self.wrong(entry, "a string"), Ok)
    }

    fn path(&self, entry: Entry) -> Parsed<PathBuf> {
        Ok(files::beside(&self.project.path, self.string(entry)?))
    }

    /// A value as the command line would spell it. A float keeps its point, which matters to GLSL.
    fn scalar(&self, entry: Entry) -> Parsed<String> {
        Ok(match entry.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(value) => value.to_string(),
            DeValue::Float(number) => number.as_str().to_owned(),
            DeValue::Integer(number) => match i64::from_str_radix(number.as_str(), number.radix()) {
                Ok(number) => number.to_string(),
                Err(_) => return self.wrong(entry, "a number of at most 64 bits"),
            },
            _ => return self.wrong(entry, "a string, a number, `true` or `false`"),
        })
    }

    fn root(&mut self, root: &[Entry]) -> Parsed {
        let get = |key| root.iter().copied().find(|entry| entry.key == key);
        // First, since a later version may have keys that this one lacks.
        if let Some(version) = get("version")
            && self.scalar(version)? != VERSION
        {
            return self.wrong(version, &format!("{VERSION} for this release of ar20c"));
        }
        if let Some(&other) = root.iter().find(|entry| !TOP_KEYS.contains(&entry.key)) {
            return self.unknown(other, TOP_KEYS);
        }
        if let Some(output) = get("output") {
            self.project.output = self.output(output)?;
        }
        if let Some(defaults) = get("defaults") {
            self.project.layers[0] = self.layer(&self.table(defaults)?, &[])?;
        }
        for pipeline in get("pipeline").map_or(Ok(Vec::new()), |all| self.table(all))? {
            self.pipeline(pipeline)?;
        }
        if self.project.variants.is_empty() {
            let help = "add a table such as `[pipeline.sprite]`, with the keys `vertex` and `fragment`";
            return Err(self.error(0, "the project has no pipeline").help(help).into());
        }
        Ok(())
    }

    fn output(&self, table: Entry) -> Parsed<Output> {
        let mut output = Output::default();
        for entry in self.table(table)? {
            match entry.key {
                "folder" => output.folder = Some(self.path(entry)?),
                "emit" => {
                    output.forms = entry.items().into_iter().map(|it| self.form(it)).collect::<Parsed<_>>()?
                }
                "archive" => output.archive = Some(self.string(entry)?.into()),
                "structs" => output.structs = Some(self.string(entry)?.into()),
                "symbol-prefix" => output.symbol_prefix = Some(self.string(entry)?.into()),
                _ => return self.unknown(entry, OUTPUT_KEYS),
            }
        }
        Ok(output)
    }

    fn form(&self, entry: Entry) -> Parsed<Form> {
        Form::from_str(self.string(entry)?, false).or_else(|_| {
            let values = Form::value_variants().iter().filter_map(Form::to_possible_value);
            let names: Vec<String> = values.map(|value| value.get_name().to_owned()).collect();
            self.wrong(entry, &format!("a list of some of {}", names.join(", ")))
        })
    }

    /// Reads a table of settings. `also` are keys that the caller reads.
    fn layer(&self, entries: &[Entry], also: &[&'static str]) -> Parsed<Layer> {
        let mut layer = Layer::default();
        for &entry in entries.iter().filter(|entry| !also.contains(&entry.key)) {
            match entry.key {
                "vertex" => layer.shaders.push((Stage::Vertex, self.path(entry)?)),
                "fragment" => layer.shaders.push((Stage::Fragment, self.path(entry)?)),
                "pipeline-file" => layer.pipeline_file = Some(self.path(entry)?),
                "define" => {
                    layer.defines =
                        self.table(entry)?.into_iter().map(|it| self.define(it)).collect::<Parsed<_>>()?
                }
                "include" => {
                    layer.include_folders =
                        entry.items().into_iter().map(|it| self.path(it)).collect::<Parsed<_>>()?
                }
                key if Options::names().any(|name| name == key) => self.option(entry, &mut layer)?,
                _ => {
                    return self
                        .unknown(entry, also.iter().copied().chain(LAYER_KEYS).chain(Options::names()));
                }
            }
        }
        Ok(layer)
    }

    fn define(&self, entry: Entry) -> Parsed<(String, Option<String>)> {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !entry.key.chars().all(is_word) || !entry.key.starts_with(|c: char| !c.is_ascii_digit()) {
            return self.wrong(entry, "the name of a macro");
        }
        let value = match entry.value.get_ref().as_bool() {
            Some(defined) => defined.then(|| "1".to_owned()),
            None => Some(self.scalar(entry)?),
        };
        if value.as_ref().is_some_and(|value| value.contains(['\n', '\r'])) {
            return self.wrong(entry, "one line");
        }
        Ok((entry.key.to_owned(), value))
    }

    /// A list stands for an option that is repeated, and a table for one that takes `NAME=VALUE`.
    fn option(&self, entry: Entry, layer: &mut Layer) -> Parsed {
        let mut values = Vec::new();
        match entry.value.get_ref().as_table() {
            Some(table) => {
                for pair in entries(table) {
                    values.push((pair.at, format!("{}={}", pair.key, self.scalar(pair)?)));
                }
            }
            None => {
                for item in entry.items() {
                    values.push((item.at, self.scalar(item)?));
                }
            }
        }
        for (at, value) in values {
            let mut options = Options::default();
            let refuse = |cause| self.error(at, format!("`{}` cannot be {value:?}: {cause}", entry.key));
            options.set(entry.key, &value).map_err(refuse)?;
            layer.constants.extend(options.specializations.pop().map(|given| (given, at)));
            layer.settings.push((entry.key.to_owned(), value));
        }
        Ok(())
    }

    fn push(&mut self, layer: Layer) -> usize {
        self.project.layers.push(layer);
        self.project.layers.len() - 1
    }

    fn check_name(&self, entry: Entry) -> Parsed {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if entry.key.chars().all(is_plain) {
            return Ok(());
        }
        let message = format!("the name {:?} may have only ASCII letters, digits, `_` and `-`", entry.key);
        Err(self.error(entry.at, message).note("it names files and C symbols").into())
    }

    fn pipeline(&mut self, pipeline: Entry) -> Parsed {
        self.check_name(pipeline)?;
        if pipeline.key.is_empty() {
            return Err(self.error(pipeline.at, "a pipeline needs a name").into());
        }
        let entries = self.table(pipeline)?;
        let base = self.push(self.layer(&entries, &["variants"])?);
        let mut variants = vec![Variant { name: pipeline.key.to_owned(), layers: vec![base] }];
        for axis in entries.iter().filter(|entry| entry.key == "variants").flat_map(|entry| entry.items()) {
            variants = self.combine(&variants, axis)?;
        }
        variants.into_iter().try_for_each(|variant| self.add(variant, pipeline.at))
    }

    /// Each of `variants` with each choice in the table `axis`.
    fn combine(&mut self, variants: &[Variant], axis: Entry) -> Parsed<Vec<Variant>> {
        let choices = self.table(axis)?;
        if choices.is_empty() {
            return self.wrong(axis, "a table with at least one variant");
        }
        if variants[0].layers.len() > MAX_TABLES_OF_VARIANTS {
            return self.wrong(axis, &format!("a list of at most {MAX_TABLES_OF_VARIANTS} tables"));
        }
        if self.project.variants.len() + variants.len().saturating_mul(choices.len()) > MAX_VARIANTS {
            let error =
                self.error(axis.at, format!("the project exceeds the limit of {MAX_VARIANTS} variants"));
            return Err(error.note("each table of variants multiplies those before it").into());
        }
        let mut combined = Vec::new();
        for choice in choices {
            self.check_name(choice)?;
            let layer = self.push(self.layer(&self.table(choice)?, &[])?);
            let dash = if choice.key.is_empty() { "" } else { "-" };
            combined.extend(variants.iter().map(|variant| Variant {
                name: [&variant.name, dash, choice.key].concat(),
                layers: [&variant.layers[..], &[layer]].concat(),
            }));
        }
        Ok(combined)
    }

    fn add(&mut self, variant: Variant, at: usize) -> Parsed {
        let Project { layers, variants, .. } = &self.project;
        let name = &variant.name;
        let has_shader =
            |&layer: &usize| !layers[layer].shaders.is_empty() || layers[layer].pipeline_file.is_some();
        let fault = if name.len() > MAX_NAME_BYTES {
            format!("the name of a variant exceeds the limit of {MAX_NAME_BYTES} characters")
        } else if !variant.layers.iter().chain(&[0]).any(has_shader) {
            format!("`{name}` has no shader: it needs `vertex` and `fragment`, or `pipeline-file`")
        } else if let Some(other) = self.names.insert(name.to_ascii_lowercase(), variants.len()) {
            format!("two variants would be written to one file: `{}` and `{name}`", variants[other].name)
        } else {
            self.project.variants.push(variant);
            return Ok(());
        };
        Err(self.error(at, fault).into())
    }
}
