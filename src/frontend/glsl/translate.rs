//! Sends each source to its front end, and makes the two stages of a program agree on their locations.

use std::path::PathBuf;

use super::es::{self, Files, Request, Shader, Version};
use super::locate::{Class, Locations};
use super::{GlslSource, Glslang, Translation, external};
use crate::model::diagnostic::{Code, Diagnostic, Error, Severity};
use crate::model::interface::Stage;

/// A source that has been read.
enum Unit {
    Own(Box<Shader>),
    External(external::Module),
    Refused(Vec<Diagnostic>),
}

impl Unit {
    fn is_sound(&self) -> bool {
        match self {
            Unit::Own(shader) => !shader.has_errors(),
            Unit::External(_) => true,
            Unit::Refused(_) => false,
        }
    }

    /// The names of a class whose locations are ours to choose, each with the number that it takes.
    fn spans(&self, class: Class) -> Vec<(&str, u32)> {
        match self {
            Unit::Own(shader) => shader.spans(class).collect(),
            Unit::External(module) if class == Class::Varying => module.open_varyings().collect(),
            _ => Vec::new(),
        }
    }

    fn write(&mut self, locations: &Locations) -> Vec<u8> {
        match self {
            Unit::Own(shader) => shader.write(locations),
            Unit::External(module) => module.take_located(locations),
            Unit::Refused(_) => Vec::new(),
        }
    }

    fn finish(self) -> (Vec<Diagnostic>, Vec<PathBuf>) {
        match self {
            Unit::Own(shader) => shader.finish(),
            Unit::External(module) => (module.warnings, module.included),
            Unit::Refused(diagnostics) => (diagnostics, Vec::new()),
        }
    }
}

fn alone(unit: &mut Unit) -> Vec<u8> {
    let mut locations = Locations::default();
    for class in [Class::Uniform, Class::Block] {
        locations.number(class, &unit.spans(class), &[]);
    }
    unit.write(&locations)
}

fn together(vertex: &mut Unit, fragment: &mut Unit) -> [Vec<u8>; 2] {
    if let (Unit::Own(vertex), Unit::Own(fragment)) = (&*vertex, &mut *fragment) {
        es::check_pair(vertex, fragment);
    }
    let mut locations = Locations::default();
    for class in [Class::Uniform, Class::Block] {
        locations.number(class, &[vertex.spans(class), fragment.spans(class)].concat(), &[]);
    }
    // An input that has no output keeps the location of its name, by which the linker knows what to say.
    let (outputs, inputs) = (vertex.spans(Class::Varying), fragment.spans(Class::Varying));
    let has_own_locations = matches!(&*vertex, Unit::External(module) if module.locates_varyings);
    locations.number(Class::Varying, if has_own_locations { &inputs } else { &outputs }, &inputs);
    [vertex.write(&locations), fragment.write(&locations)]
}

impl Glslang {
    fn read(&self, source: GlslSource, files: &dyn Files) -> Unit {
        if !matches!(source.stage, Stage::Vertex | Stage::Fragment) {
            let message = format!("AR20 has no {} stage", source.stage.name());
            return Unit::Refused(vec![
                Diagnostic::error(Code::UnsupportedStage, message).in_module(source.path),
            ]);
        }
        let request =
            Request { source, defines: &self.defines, include_folders: &self.include_folders, files };
        match Version::of(source.text) {
            later @ Version::Later(_) => es::survey(&request, later)
                .and_then(|survey| external::compile(self, source, survey))
                .map_or_else(Unit::Refused, Unit::External),
            version => Unit::Own(Box::new(Shader::read(&request, version))),
        }
    }

    /// Two sources of different stages are one program. Any others are each translated alone.
    pub(crate) fn translate_with(
        &self,
        sources: &[GlslSource],
        files: &dyn Files,
    ) -> Result<Translation, Error> {
        let mut units: Vec<Unit> = sources.iter().map(|&source| self.read(source, files)).collect();
        let is_sound = units.iter().all(Unit::is_sound);
        let modules = match (sources, &mut units[..]) {
            _ if !is_sound => Vec::new(),
            ([first, second], [a, b]) if first.stage < second.stage => together(a, b).into(),
            ([first, second], [a, b]) if first.stage > second.stage => {
                together(b, a).into_iter().rev().collect()
            }
            (_, units) => units.iter_mut().map(alone).collect(),
        };
        let mut translation = Translation { modules, ..Translation::default() };
        for (diagnostics, included) in units.into_iter().map(Unit::finish) {
            translation.warnings.extend(diagnostics);
            for path in included {
                if !translation.included.contains(&path) {
                    translation.included.push(path);
                }
            }
        }
        // Both stages may have failed to start glslang.
        translation.warnings.dedup();
        if translation.warnings.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Error::new(translation.warnings));
        }
        Ok(translation)
    }
}
