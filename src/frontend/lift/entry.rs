//! Chooses entry points, and checks their execution modes.

use spirv::ExecutionMode as Mode;

use crate::frontend::read::{EntryPoint, Module};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;
use crate::model::options::Options;

/// The most entry points that a message names.
const NAMES_SHOWN: usize = 8;

/// Modes of which an entry point may have one, and what they set.
const EXCLUSIVE_MODES: [(&[Mode], &str); 5] = [
    (&[Mode::OriginUpperLeft, Mode::OriginLowerLeft], "origin"),
    (&[Mode::DepthGreater, Mode::DepthLess, Mode::DepthUnchanged], "depth layout"),
    (&[Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd], "spacing"),
    (&[Mode::VertexOrderCw, Mode::VertexOrderCcw], "vertex order"),
    (&[Mode::Triangles, Mode::Quads, Mode::Isolines], "primitive"),
];

/// The entry points to compile, at most one for each stage.
///
/// One that [`Options::entries`] names wins in its stage. Stages that AR20 lacks are left out if there is a
/// vertex or fragment entry point, unless they are named. With `only`, every other stage is left out.
pub(crate) fn pick_entries<'m>(
    module: &'m Module<'_>,
    only: Option<Stage>,
    options: &Options,
) -> Outcome<Vec<&'m EntryPoint>> {
    let all = &module.entry_points;
    let named = |entry: &EntryPoint| options.entries.iter().any(|name| is_named(entry, name));
    let runs = |stage: Stage| matches!(stage, Stage::Vertex | Stage::Fragment);
    let mut stages: Vec<Stage> = all.iter().map(|entry| entry.stage).collect();
    stages.sort_unstable();
    stages.dedup();
    if stages.is_empty() {
        let error = Diagnostic::error(Code::EntryPoint, "the module has no entry point");
        return Err(error.help("link it into a shader with spirv-link").into());
    }
    if let Some(only) = only {
        if !stages.contains(&only) {
            let message = format!(
                "the module is given as the {} stage, but it is a {} shader",
                only.name(),
                stages[0].name()
            );
            return Err(Diagnostic::error(Code::EntryPoint, message).into());
        }
        stages = vec![only];
    }
    let any_runs = stages.iter().any(|&stage| runs(stage));
    let named_runs = all.iter().any(|entry| named(entry) && runs(entry.stage));
    let mut picked = Vec::new();
    for stage in stages {
        let mut candidates: Vec<&EntryPoint> = all.iter().filter(|entry| entry.stage == stage).collect();
        let has_named = candidates.iter().any(|entry| named(entry));
        if !runs(stage) && any_runs && (!has_named || named_runs) {
            continue;
        }
        candidates.retain(|entry| !has_named || named(entry));
        match candidates[..] {
            [entry] => picked.push(entry),
            _ => return Err(ambiguous(stage, &candidates).into()),
        }
    }
    Ok(picked)
}

/// Whether `NAME` or `STAGE:NAME` means this entry point.
pub(crate) fn is_named(entry: &EntryPoint, name: &str) -> bool {
    let in_stage =
        |(stage, name): (&str, &str)| stage.parse().ok() == Some(entry.stage) && name == entry.name;
    name == entry.name || name.split_once(':').is_some_and(in_stage)
}

fn ambiguous(stage: Stage, candidates: &[&EntryPoint]) -> Diagnostic {
    let names: Vec<String> =
        candidates.iter().take(NAMES_SHOWN).map(|entry| format!("`{}`", entry.name)).collect();
    let message =
        format!("the module has {} {} entry points: {}", candidates.len(), stage.name(), names.join(", "));
    Diagnostic::error(Code::EntryPoint, message).help("choose one with --entry NAME")
}

/// The errors in an entry point's execution modes. They do not stop the lifting.
pub(super) fn check_modes(module: &Module<'_>, entry: &EntryPoint) -> Vec<Diagnostic> {
    let has = |mode: &&Mode| module.execution_modes(entry).any(|(other, _)| other == **mode);
    let mut messages = Vec::new();
    for (group, what) in EXCLUSIVE_MODES {
        let mut present = group.iter().filter(has);
        match (present.next(), present.next()) {
            (Some(a), Some(b)) => {
                messages.push(format!("the execution modes {a:?} and {b:?} both set the {what}"))
            }
            (Some(mode), None) if !suits(*mode, entry.stage) => messages
                .push(format!("the execution mode {mode:?} does not suit the {} stage", entry.stage.name())),
            _ => {}
        }
    }
    let error = |message| Diagnostic::error(Code::WrongStage, message).in_stage(entry.stage);
    messages
        .into_iter()
        .map(|message| error(message).help("remove the layout qualifier that does not apply"))
        .collect()
}

fn suits(mode: Mode, stage: Stage) -> bool {
    match mode {
        Mode::OriginUpperLeft | Mode::OriginLowerLeft => stage == Stage::Fragment,
        Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged => stage == Stage::Fragment,
        _ => !matches!(stage, Stage::Vertex | Stage::Fragment),
    }
}
