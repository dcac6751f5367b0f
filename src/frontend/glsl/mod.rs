//! Turns GLSL into SPIR-V by running the user's glslangValidator. This is the only part of the library that starts a
//! process or touches a file.

mod patch;
mod run;
mod text;
mod upgrade;

use std::path::{Path, PathBuf};

use spirv::StorageClass;

use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::interface::Stage;
use crate::model::source_text::without_comments;
use patch::Patchable;

/// What glslang calls the source on its standard input.
const MAIN_FILE: &str = "stdin";
/// Goes before the user's names while glslang sees them.
const PREFIX: &str = "AR20C";

/// The text of one shader.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GlslSource<'a> {
    /// [`Stage::Vertex`] or [`Stage::Fragment`].
    pub stage: Stage,
    /// The file's path: debug information records it, and `#include` looks beside it.
    pub path: &'a str,
    /// GLSL ES 1.00, which is assumed without a `#version`, or any version that glslang turns into SPIR-V.
    pub text: &'a str,
}

impl<'a> GlslSource<'a> {
    /// A source from its three parts.
    pub fn new(stage: Stage, path: &'a str, text: &'a str) -> Self {
        GlslSource { stage, path, text: text.strip_prefix('\u{feff}').unwrap_or(text) }
    }

    /// Whether the locations of its varyings are left to the tools.
    fn leaves_locations_open(&self) -> bool {
        let keyword = if self.stage == Stage::Vertex { "out" } else { "in" };
        let has = |statement: &str, word: &str| text::tokens(statement).any(|token| token == word);
        let is_explicit = |statement: &str| {
            has(statement, "layout") && has(statement, "location") && has(statement, keyword)
        };
        !without_comments(self.text).split(';').any(is_explicit)
    }
}

/// How to run glslangValidator. Start from [`Glslang::default`] and set fields.
///
/// ```no_run
/// use ar20c::{GlslSource, Glslang, Stage};
///
/// let source = GlslSource::new(Stage::Fragment, "red.frag", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }");
/// let spirv: Vec<u8> = Glslang::default().compile(source)?;
/// # Ok::<(), ar20c::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Glslang {
    /// The executable; by default `glslangValidator` on the search path.
    pub program: PathBuf,
    /// Macros, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Folders for `#include`, after that of the source.
    pub include_folders: Vec<PathBuf>,
}

impl Default for Glslang {
    fn default() -> Self {
        Glslang { program: "glslangValidator".into(), defines: Vec::new(), include_folders: Vec::new() }
    }
}

/// The modules of some sources, in their order.
#[derive(Default)]
pub(crate) struct Translation {
    pub modules: Vec<Vec<u8>>,
    pub included: Vec<PathBuf>,
    pub warnings: Vec<Diagnostic>,
}

impl Glslang {
    pub(crate) fn translate_all(&self, sources: &[GlslSource]) -> Result<Translation, Error> {
        let modules = match *sources {
            [first, second] if first.stage < second.stage => self.compile_pair(first, second)?.into(),
            [first, second] if first.stage > second.stage => {
                self.compile_pair(second, first)?.into_iter().rev().collect()
            }
            _ => sources.iter().map(|&source| self.compile(source)).collect::<Result<_, _>>()?,
        };
        Ok(Translation { modules, ..Translation::default() })
    }

    /// The SPIR-V of one stage, with debug information and its source embedded.
    ///
    /// A varying without a location gets one from its name, so that it matches in any other stage compiled this way.
    pub fn compile(&self, source: GlslSource) -> Result<Vec<u8>, Error> {
        let mut module = self.translate(source)?;
        if source.leaves_locations_open() {
            module.locate_by_name(if source.stage == Stage::Vertex {
                StorageClass::Output
            } else {
                StorageClass::Input
            });
        }
        Ok(module.to_bytes())
    }

    /// The SPIR-V of a vertex and a fragment stage, in that order. Varyings without locations are matched by name.
    pub fn compile_pair(&self, vertex: GlslSource, fragment: GlslSource) -> Result<[Vec<u8>; 2], Error> {
        let (mut first, mut second) = match (self.translate(vertex), self.translate(fragment)) {
            (Ok(first), Ok(second)) => (first, second),
            (first, second) => {
                let errors = [first.err(), second.err()].into_iter().flatten();
                let mut diagnostics: Vec<Diagnostic> = errors.flat_map(Error::into_diagnostics).collect();
                diagnostics.dedup();
                return Err(Error::new(diagnostics));
            }
        };
        if vertex.leaves_locations_open() && fragment.leaves_locations_open() {
            patch::align([(&mut first, StorageClass::Output), (&mut second, StorageClass::Input)]);
        }
        if [vertex, fragment].iter().all(|source| upgrade::version(source.text) == Some(100)) {
            patch::align([
                (&mut first, StorageClass::UniformConstant),
                (&mut second, StorageClass::UniformConstant),
            ]);
        }
        Ok([first.to_bytes(), second.to_bytes()])
    }

    fn translate(&self, source: GlslSource) -> Result<Patchable, Error> {
        let beside = Path::new(source.path).parent().filter(|folder| !folder.as_os_str().is_empty());
        // glslang searches the folder that it was given last first.
        let folders = self.include_folders.iter().rev().map(PathBuf::as_path).chain(beside);
        let mut arguments: Vec<_> = folders.map(|folder| run::joined("-I", folder)).collect();
        arguments.extend(self.defines.iter().map(|define| run::joined("-D", define)));
        let run = run::Runner::new(&self.program, source)?;
        let version = upgrade::version(source.text).unwrap_or(0);
        let (mut module, embedded) = match version {
            100 => {
                let preprocessed = run.preprocess(&upgrade::for_preprocessor(source.text), &arguments)?;
                let upgraded = upgrade::upgrade(&preprocessed, source.stage);
                let mut module = run.compile(&upgraded.text, &["-G".into()])?;
                module.restore_names();
                (module, upgrade::embedded(source.text, &upgraded.pragmas))
            }
            110..=130 => {
                let message = format!("desktop GLSL {version} cannot be turned into SPIR-V");
                let help = "use GLSL ES 1.00 (`#version 100`), GLSL ES 3.00 or later, or GLSL 1.40 or later";
                return Err(Diagnostic::error(Code::Glsl, message).in_module(source.path).help(help).into());
            }
            _ => {
                // Vulkan's rules, relaxed so that they take OpenGL's loose uniforms too.
                arguments.extend(["-V".into(), "-R".into()]);
                let text =
                    if version == 300 { upgrade::es_300_as_310(source.text) } else { source.text.into() };
                (run.compile(&text, &arguments)?, source.text.to_owned())
            }
        };
        module.set_source(source.path, version, &embedded);
        Ok(module)
    }
}
