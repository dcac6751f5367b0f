//! Runs every interface check on the stages of a program, so that one run reports all their faults.

use super::usage::{Member, StageView, Usage};
use super::{budget, resources, uniforms, varyings};
use crate::ir::Shader;
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::resource::Resource;

/// What the linker found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    pub resources: Vec<Resource>,
}

/// Checks lifted stages, in any order, against each other and against the hardware's budgets.
pub(crate) fn check(shaders: &[&Shader]) -> Checked {
    let mut shaders = shaders.to_vec();
    shaders.sort_by_key(|shader| position(shader.stage));
    let mut views: Vec<StageView> = shaders
        .iter()
        .map(|shader| StageView {
            stage: shader.stage,
            interface: &shader.interface,
            usage: Usage::of_graph(&shader.graph, |_| true),
        })
        .collect();
    let mut diagnostics = Vec::new();
    let consumed = check_interfaces(&views, &mut diagnostics);
    for (index, (view, shader)) in views.iter_mut().zip(&shaders).enumerate() {
        // Tessellation control can read its own outputs, so all of them stay live.
        if let Some(consumed) = consumed[index].as_ref().filter(|_| view.stage != Stage::TessellationControl)
        {
            let is_read = |member: Member| consumed.binary_search(&member).is_ok();
            if !view.usage.outputs.iter().copied().all(is_read) {
                view.usage = Usage::of_graph(&shader.graph, is_read);
            }
        }
        let alone = consumed[index].is_none() && (index == 0 || consumed[index - 1].is_none());
        budget::check(view, &shader.graph, alone, &mut diagnostics);
    }
    Checked { diagnostics, resources: resources::list(&views) }
}

/// Checks stages that were compiled alone, and so have met their budgets. They come in the pipeline's order.
pub(super) fn check_compiled(mut views: Vec<StageView>) -> Checked {
    let mut diagnostics = Vec::new();
    let consumed = check_interfaces(&views, &mut diagnostics);
    for (view, consumed) in views.iter_mut().zip(consumed) {
        view.usage
            .outputs
            .retain(|member| consumed.as_ref().is_none_or(|read| read.binary_search(member).is_ok()));
    }
    Checked { diagnostics, resources: resources::list(&views) }
}

/// Returns, for each stage that feeds the next, the scalars of its outputs that are read.
fn check_interfaces(views: &[StageView], diagnostics: &mut Vec<Diagnostic>) -> Vec<Option<Vec<Member>>> {
    let mut consumed = vec![None; views.len()];
    for (index, view) in views.iter().enumerate() {
        varyings::check_stage(view, diagnostics);
        uniforms::check_stage(view, diagnostics);
        let Some(previous) = index.checked_sub(1).map(|previous| &views[previous]) else { continue };
        if feeds(previous.stage, view.stage) {
            consumed[index - 1] = Some(varyings::connect(previous, view, diagnostics));
        } else if previous.stage == view.stage && view.stage != Stage::RayTracing {
            let message = format!("two inputs are {} shaders", view.stage.name());
            let error = Diagnostic::error(Code::WrongStage, message).in_stage(view.stage);
            diagnostics.push(error.help("a program has one shader for each stage"));
        }
    }
    uniforms::check_between(views, diagnostics);
    consumed
}

/// A key that sorts stages in the order in which data passes through them.
fn position(stage: Stage) -> (bool, bool, Stage) {
    (matches!(stage, Stage::Compute | Stage::RayTracing), stage == Stage::Fragment, stage)
}

/// Whether the outputs of `from` are the inputs of `to` in a pipeline with no stage between them.
fn feeds(from: Stage, to: Stage) -> bool {
    use Stage::{Fragment, Geometry, Mesh, TessellationControl, TessellationEvaluation, Vertex};
    matches!(
        (from, to),
        (Vertex, TessellationControl | TessellationEvaluation | Geometry | Fragment)
            | (TessellationControl, TessellationEvaluation)
            | (TessellationEvaluation, Geometry | Fragment)
            | (Geometry | Mesh, Fragment)
    )
}
