//! The fuzz target of the GLSL front end.

use std::path::PathBuf;

use super::unless_refused;
use crate::frontend::glsl::Memory;
use crate::{Code, Compiler, GlslSource, Glslang, Input, Options, Stage};

/// Up to four texts with a NUL between them: a vertex shader, a fragment shader, the include `a` and a `-D`. One text
/// serves as both stages. Each stage is translated alone, and then both as a pair; the lifter must find no fault in a
/// module.
pub fn glsl(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let parts: Vec<&str> = text.splitn(4, '\0').collect();
    let part = |index: usize| parts.get(index).copied();
    let sources = [(Stage::Vertex, 0), (Stage::Fragment, 1)]
        .map(|(stage, index)| GlslSource::new(stage, stage.name(), part(index).unwrap_or(&text)));
    // No program has an empty name, so later versions end after their preprocessing.
    let glslang = Glslang {
        program: PathBuf::new(),
        defines: part(3).map(str::to_owned).into_iter().collect(),
        ..Glslang::default()
    };
    let files = Memory(&[("a", part(2).unwrap_or_default())]);
    let is_sound = sources.map(|source| {
        let Some(translation) = unless_refused(glslang.translate_with(&[source], &files)) else {
            return false;
        };
        translation.warnings.iter().for_each(|warning| drop(warning.to_string()));
        if let Err(error) =
            Compiler::new().check(&[Input::new("a.spv", &translation.modules[0])], &Options::default())
        {
            let is_ours = error.diagnostics().iter().any(|diagnostic| diagnostic.code == Code::InvalidSpirv);
            assert!(!is_ours && !error.is_internal(), "{error}");
        }
        true
    });
    if is_sound == [true; 2] {
        unless_refused(glslang.translate_with(&sources, &files));
    }
}
