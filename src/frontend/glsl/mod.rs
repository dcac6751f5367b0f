//! Turns GLSL into SPIR-V: ES 1.00 and 3.00 in the process, and later versions with the user's glslangValidator.
//!
//! This is the only part of the library that starts a process or touches a file.

#[cfg(feature = "glsl")]
mod es;
#[cfg(feature = "glsl")]
mod external;
#[cfg(feature = "glsl")]
mod locate;
#[cfg(feature = "glsl")]
mod translate;

use std::path::PathBuf;

#[cfg(all(feature = "glsl", any(test, feature = "fuzzing")))]
pub(crate) use es::Memory;

use crate::model::diagnostic::{Diagnostic, Error};
use crate::model::interface::Stage;

/// The text of one shader.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GlslSource<'a> {
    /// [`Stage::Vertex`] or [`Stage::Fragment`].
    pub stage: Stage,
    /// The file's path: debug information records it, and `#include` looks beside it.
    pub path: &'a str,
    /// GLSL ES 1.00, which is assumed without a `#version`, ES 3.00, or any version that glslang turns into SPIR-V.
    pub text: &'a str,
}

impl<'a> GlslSource<'a> {
    /// A source from its three parts.
    pub fn new(stage: Stage, path: &'a str, text: &'a str) -> Self {
        GlslSource { stage, path, text: text.strip_prefix('\u{feff}').unwrap_or(text) }
    }
}

/// How to turn GLSL into SPIR-V. Start from [`Glslang::default`] and set fields.
///
/// GLSL ES 1.00 and 3.00 are translated in the process; only later versions need glslangValidator. Without the Cargo
/// feature `glsl`, every source is refused.
///
/// ```
/// use ar20c::{GlslSource, Glslang, Stage};
///
/// let source = GlslSource::new(Stage::Fragment, "red.frag", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }");
/// # #[cfg(feature = "glsl")]
/// let spirv: Vec<u8> = Glslang::default().compile(source)?;
/// # Ok::<(), ar20c::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Glslang {
    /// The executable for later versions; by default `glslangValidator` on the search path.
    pub program: PathBuf,
    /// Macros, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Folders for `#include`, after that of the file that includes.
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
    /// The SPIR-V of one stage, with debug information and its source embedded. [`Glslang::to_spirv`] gives the
    /// warnings too.
    ///
    /// A varying without a location gets one from its name, so that it matches in any other stage compiled this way.
    pub fn compile(&self, source: GlslSource) -> Result<Vec<u8>, Error> {
        Ok(self.translate_all(&[source])?.modules.remove(0))
    }

    /// The SPIR-V of a vertex and a fragment stage, in that order. Varyings without locations are matched by name.
    pub fn compile_pair(&self, vertex: GlslSource, fragment: GlslSource) -> Result<[Vec<u8>; 2], Error> {
        let mut modules = self.translate_all(&[vertex, fragment])?.modules;
        Ok([modules.remove(0), modules.remove(0)])
    }

    #[cfg(feature = "glsl")]
    pub(crate) fn translate_all(&self, sources: &[GlslSource]) -> Result<Translation, Error> {
        self.translate_with(sources, &es::Disk)
    }

    #[cfg(not(feature = "glsl"))]
    pub(crate) fn translate_all(&self, sources: &[GlslSource]) -> Result<Translation, Error> {
        let Some(source) = sources.first() else { return Ok(Translation::default()) };
        let error =
            Diagnostic::error(crate::model::diagnostic::Code::Glsl, "this build of ar20c takes only SPIR-V");
        Err(error.in_module(source.path).help("build it with the Cargo feature `glsl`").into())
    }
}
