//! Counts what is live against what the hardware has.
//!
//! These are the limits that no code could get round. The back ends report those that depend on the code.

use rustc_hash::FxHashSet;

use super::describe;
use super::usage::{Member, StageView, by_entry, groups};
use crate::ir::{Graph, Op, Sink};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::source::Origin;

/// How many of the largest users a message lists.
const USERS_SHOWN: usize = 5;

struct Budget {
    /// What is counted, in the plural.
    unit: &'static str,
    limit: usize,
    note: &'static str,
    help: &'static str,
}

const ATTRIBUTES: Budget = Budget {
    unit: "attribute slots",
    limit: 16,
    note: "each vector that is read takes a slot, and so does each column of a matrix",
    help: "pack small attributes into vec4s, or pass what all vertices share as uniforms",
};

const VARYINGS: Budget = Budget {
    unit: "varying components",
    limit: 60,
    note: "the vertex processor has 15 exports of four components beside the position",
    help: "pass fewer values, and derive the others in the fragment stage",
};

const VERTEX_UNIFORMS: Budget = Budget {
    unit: "uniform components",
    limit: 1024,
    note: "the vertex processor has 256 constants of four components; an index that is not constant makes \
           every element that it can reach count",
    help: "shorten the arrays, or split the draw into several",
};

const SAMPLERS: Budget = Budget {
    unit: "samplers",
    limit: 16,
    note: "each pair of an image and a sampler that is read takes a texture unit",
    help: "combine textures in an atlas, or split the draw into several",
};

impl Budget {
    /// An error if the `users`, each an entry with its need, exceed the limit. `about` gives an entry's name and origin.
    fn check(
        &self,
        stage: Stage,
        users: impl Iterator<Item = (usize, usize)> + Clone,
        about: impl Fn(usize) -> (String, Origin),
    ) -> Option<Diagnostic> {
        let need: usize = users.clone().map(|(_, need)| need).sum();
        if need <= self.limit {
            return None;
        }
        let mut users: Vec<(usize, usize)> = users.collect();
        users.sort_by_key(|&(_, need)| std::cmp::Reverse(need));
        let (largest, origin) = about(users[0].0);
        let mut message =
            format!("the {} stage needs {need} {}, but the limit is {}", stage.name(), self.unit, self.limit);
        if users.get(1).is_none_or(|second| second.1 < users[0].1) {
            message += &format!("; {largest} takes {}", users[0].1);
        }
        let mut listed: Vec<String> = users
            .iter()
            .take(USERS_SHOWN)
            .map(|&(entry, need)| format!("{} ({need})", about(entry).0))
            .collect();
        listed.extend((users.len() > USERS_SHOWN).then(|| format!("and {} more", users.len() - USERS_SHOWN)));
        let error = Diagnostic::error(Code::Budget, message).at(origin).in_stage(stage);
        Some(error.note(format!("the largest users: {}", listed.join(", "))).note(self.note).help(self.help))
    }
}

fn sizes(members: &[Member]) -> impl Iterator<Item = (usize, usize)> + Clone {
    by_entry(members).map(|(entry, members)| (entry, members.len()))
}

/// Reports the budgets that a stage exceeds. `alone` tells that no other stage has narrowed its varyings.
pub(super) fn check(view: &StageView, graph: &Graph, alone: bool, diagnostics: &mut Vec<Diagnostic>) {
    let StageView { stage, interface, ref usage } = *view;
    let input = |entry: usize| (describe::variable(&interface.inputs[entry]), interface.inputs[entry].origin);
    let output =
        |entry: usize| (describe::variable(&interface.outputs[entry]), interface.outputs[entry].origin);
    let uniform =
        |entry: usize| (describe::uniform(&interface.uniforms[entry]), interface.uniforms[entry].origin);
    let sampler =
        |entry: usize| (describe::sampler(&interface.samplers[entry]), interface.samplers[entry].origin);
    if stage == Stage::Vertex {
        let vectors = by_entry(&usage.inputs).map(|(entry, reads)| {
            (entry, groups(reads, interface.inputs[entry].shape.components.into()).count())
        });
        diagnostics.extend(ATTRIBUTES.check(stage, vectors, input));
        diagnostics.extend(VERTEX_UNIFORMS.check(stage, sizes(&usage.uniforms), uniform));
        if usage.outputs.len() > VARYINGS.limit {
            diagnostics.extend(VARYINGS.check(stage, sizes(&exported(graph, &usage.outputs, alone)), output));
        }
    } else if stage == Stage::Fragment {
        diagnostics.extend(SAMPLERS.check(
            stage,
            usage.samplers.iter().map(|&entry| (entry as usize, 1)),
            sampler,
        ));
        if alone {
            diagnostics.extend(VARYINGS.check(stage, sizes(&usage.inputs), input));
        }
    }
}

/// The `outputs` that need an export. With the fragment stage in hand, constants and copies need none.
fn exported(graph: &Graph, outputs: &[Member], alone: bool) -> Vec<Member> {
    let mut values = FxHashSet::default();
    let needs_export = |output: &crate::ir::Output| {
        let Sink::Output { variable, index } = output.sink else { return None };
        outputs.binary_search(&(variable, index)).ok()?;
        let known = matches!(graph[output.value].op, Op::Const(_) | Op::Undef);
        (alone || !known && values.insert(output.value)).then_some((variable, index))
    };
    let mut members: Vec<Member> = graph.outputs.iter().filter_map(needs_export).collect();
    members.sort_unstable();
    members
}
