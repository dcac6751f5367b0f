//! The pass that finds where the finished code keeps the source's variables.

use super::session::Entry;
use crate::debug::{self, Kinship};
use crate::frontend::lift::{self, Watched};
use crate::ir::Shader;
use crate::model::interface::{Interface, Stage};
use crate::model::options::Options;
use crate::model::program::Program;
use crate::model::source::SourceMap;
use crate::model::variables::Variables;
use crate::opt::unroll::{Unroll, unroll};

/// Gives the stage of `program` that was compiled from `shader` its variables.
///
/// Unless its lift was `watched`, it lifts the entry point again, with notes. If those pass a limit of the lifter, the
/// stage has no variables.
pub(super) fn describe(
    program: &mut Program,
    (entry, shader): (&Entry, &Shader),
    watched: Option<Watched>,
    eagerness: Unroll,
    options: &Options,
    sources: &mut SourceMap,
) {
    let describe = |located: Variables| {
        if let Some(Watched { graph, found }) = watched {
            return debug::collect(found, &graph, shader, Kinship::Copy, located);
        }
        let again = lift::lift_again(entry.module, entry.point, options, sources);
        let again = again.filter(|(again, _)| number_alike(&again.interface, &shader.interface));
        let Some((mut again, found)) = again else { return Variables::NONE };
        unroll(&mut again, eagerness);
        debug::collect(found, &again.graph, shader, Kinship::Twin, located)
    };
    match (shader.stage, &mut program.vertex, &mut program.fragment) {
        (Stage::Vertex, Some(code), _) => {
            let mut located = std::mem::take(&mut code.variables);
            debug::follow_vertex_code(&mut located, code);
            let mut variables = describe(located);
            debug::add_vertex_inputs(&mut variables, code, &shader.interface);
            code.variables = variables;
        }
        (Stage::Fragment, _, Some(code)) => code.variables = describe(std::mem::take(&mut code.variables)),
        _ => {}
    }
}

/// Whether two lifts of one entry point have met the same uniforms, inputs, outputs and samplers.
fn number_alike(a: &Interface, b: &Interface) -> bool {
    a.uniforms
        .iter()
        .map(|it| (&it.binding, &it.name))
        .eq(b.uniforms.iter().map(|it| (&it.binding, &it.name)))
        && a.inputs.iter().map(|it| it.location).eq(b.inputs.iter().map(|it| it.location))
        && a.outputs.iter().map(|it| it.location).eq(b.outputs.iter().map(|it| it.location))
        && a.samplers.iter().map(|it| it.image).eq(b.samplers.iter().map(|it| it.image))
}
