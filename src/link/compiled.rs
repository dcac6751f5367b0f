//! Joins a vertex and a fragment stage that were compiled alone.

use super::check::check_compiled;
use super::join;
use super::usage::{StageView, Usage};
use crate::model::compiled::Compiled;
use crate::model::diagnostic::{self, Code, Diagnostic, Error};
use crate::model::interface::{Interfaces, Stage};
use crate::model::options::Options;
use crate::model::program::Program;
use crate::model::resource::{Resource, ResourceKind};

impl Program {
    /// Links two stages that were compiled alone, given in either order with the names that diagnostics give them.
    ///
    /// The interface checks are those of a compile of both, and the code stays as it is. Of `options`, only
    /// [`Options::warnings_are_errors`] and [`Options::allowed`] apply.
    pub fn link(mut stages: [(&str, Program); 2], options: &Options) -> Result<Compiled, Error> {
        stages.sort_by_key(|(_, program)| program.vertex.is_none());
        let [(vertex_name, vertex), (fragment_name, fragment)] = stages;
        let misfits: Vec<Diagnostic> =
            [(vertex_name, &vertex, Stage::Vertex), (fragment_name, &fragment, Stage::Fragment)]
                .into_iter()
                .filter_map(|(name, program, stage)| Some(program.misfit(stage)?.in_module(name)))
                .collect();
        diagnostic::verdict(misfits, &Options::default())?;

        let mut program = merged(vertex, fragment);
        let mut diagnostics = program.list_resources();
        if let (Some(vertex), Some(fragment)) = (&program.vertex, &program.fragment) {
            match join::instructions(vertex, fragment) {
                Ok(link) => program.link = link,
                Err(error) => diagnostics.push(*error),
            }
        }
        let resolve = |diagnostic: Diagnostic| {
            let name = if diagnostic.stage == Some(Stage::Vertex) { vertex_name } else { fragment_name };
            diagnostic.resolve(&program.sources, Some(name))
        };
        let warnings = diagnostic::verdict(diagnostics.into_iter().map(resolve).collect(), options)?;
        Ok(Compiled { output: program, warnings })
    }

    /// Why this cannot be linked as `stage`.
    fn misfit(&self, stage: Stage) -> Option<Diagnostic> {
        let cause = match (&self.vertex, &self.fragment) {
            (Some(_), Some(_)) => "this program is already linked",
            _ if self.detached => {
                "this stage was taken out of a linked program, so its varyings fit no other partner"
            }
            (None, _) if stage == Stage::Vertex => "both programs are fragment stages",
            (_, None) if stage == Stage::Fragment => "both programs are vertex stages",
            _ => return None,
        };
        let help = "give one vertex and one fragment stage, each from an `ar20c compile` of one module";
        Some(Diagnostic::error(Code::WrongStage, cause).help(help))
    }

    /// Lists the resources anew from the code of stages that were compiled alone, and returns their interface faults.
    pub(crate) fn list_resources(&mut self) -> Vec<Diagnostic> {
        let Interfaces { vertex, fragment } = &self.interfaces;
        let is_color = |resource: &&Resource| resource.kind == ResourceKind::Output;
        let colors = self.resources.iter().filter(is_color).flat_map(|resource| &resource.users);
        let colors = colors
            .filter(|&&(stage, entry)| stage == Stage::Fragment && (entry as usize) < fragment.outputs.len());
        let colors = colors.map(|&(_, entry)| (entry, 0)).collect();
        let views = [
            self.vertex.as_ref().map(|program| (Stage::Vertex, vertex, Usage::of_vertex(program, vertex))),
            self.fragment
                .as_ref()
                .map(|program| (Stage::Fragment, fragment, Usage::of_fragment(program, fragment, colors))),
        ];
        let views = views.into_iter().flatten().map(|(stage, interface, usage)| StageView {
            stage,
            interface,
            usage,
        });
        let checked = check_compiled(views.collect());
        self.resources = checked.resources;
        checked.diagnostics
    }
}

/// Both stages in one program, with one source map.
fn merged(mut program: Program, mut other: Program) -> Program {
    let moved = program.sources.append(other.sources);
    let interface = &mut other.interfaces.fragment;
    let origins = (other
        .fragment
        .iter_mut()
        .flat_map(|fragment| &mut fragment.lines)
        .map(|line| &mut line.origin))
    .chain(interface.inputs.iter_mut().chain(&mut interface.outputs).map(|variable| &mut variable.origin))
    .chain(interface.uniforms.iter_mut().map(|uniform| &mut uniform.origin))
    .chain(interface.samplers.iter_mut().map(|sampler| &mut sampler.origin));
    origins.for_each(|origin| *origin = moved(*origin));
    let noted = other.fragment.iter_mut().flat_map(|fragment| fragment.variables.origins_mut());
    noted.for_each(|origin| *origin = moved(*origin));
    program.fragment = other.fragment;
    program.interfaces.fragment = other.interfaces.fragment;
    program.resources.extend(other.resources);
    program
}
