//! From the files that a user names, GLSL or SPIR-V, to modules.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use super::{Compiled, Input};
use crate::frontend::glsl::{GlslSource, Glslang};
use crate::frontend::read::is_spirv;
use crate::model::diagnostic::{self, Code, Diagnostic, Error};
use crate::model::interface::Stage;
use crate::model::options::Options;

/// What [`Glslang::to_spirv`] makes of some files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translated {
    /// A module for each file, in the same order.
    pub modules: Vec<Vec<u8>>,
    /// Every file that an `#include` read, once.
    pub included: Vec<PathBuf>,
}

impl Input<'_> {
    /// The stage of this input if it is GLSL: it is not SPIR-V, and [`Input::for_stage`] or a name that ends in
    /// `.vert` or `.frag` gives it a stage.
    pub fn glsl_stage(&self) -> Option<Stage> {
        let named = match self.name.rsplit_once('.') {
            Some((_, "vert")) => Some(Stage::Vertex),
            Some((_, "frag")) => Some(Stage::Fragment),
            _ => None,
        };
        self.stage.or(named).filter(|_| !is_spirv(self.spirv))
    }
}

impl Glslang {
    /// Turns the files that [are GLSL](Input::glsl_stage) into SPIR-V, and passes the others on as they are. The name
    /// of a file is its path. A vertex and a fragment source are matched as by [`Glslang::compile_pair`].
    ///
    /// Of `options`, only those about warnings count.
    pub fn to_spirv(&self, files: &[Input], options: &Options) -> Result<Compiled<Translated>, Error> {
        let is_wide = |file: &&Input| matches!(file.spirv, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if let Some(file) = files.iter().filter(is_wide).find(|file| file.glsl_stage().is_some()) {
            let error = Diagnostic::error(Code::Glsl, "this source is in UTF-16").help("save it as UTF-8");
            return Err(error.in_module(file.name).into());
        }
        // GLSL is ASCII outside its comments, so their encoding does not matter.
        let texts: Vec<_> = files
            .iter()
            .map(|file| Some((file.glsl_stage()?, String::from_utf8_lossy(file.spirv))))
            .collect();
        let sources: Vec<GlslSource> = std::iter::zip(files, &texts)
            .filter_map(|(file, text)| {
                text.as_ref().map(|(stage, text)| GlslSource::new(*stage, file.name, text))
            })
            .collect();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.translate_all(&sources)));
        let translation = outcome.map_err(|payload| Error::from_panic(&*payload))??;
        let warnings = diagnostic::verdict(translation.warnings, options)?;
        let mut translated = translation.modules.into_iter();
        let module = |(file, text): (&Input, &Option<_>)| {
            text.as_ref().and_then(|_| translated.next()).unwrap_or_else(|| file.spirv.to_vec())
        };
        let modules = std::iter::zip(files, &texts).map(module).collect();
        Ok(Compiled { output: Translated { modules, included: translation.included }, warnings })
    }
}
