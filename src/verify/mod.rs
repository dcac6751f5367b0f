//! `--verify`: checks the final bytes, and shares no logic with the passes that made them.
//!
//! | Check | Against | Holds for |
//! |---|---|---|
//! | Encoding and timing rules (`sim`) | the hardware | all inputs |
//! | `symbolic`: fragment code | the selected program | all inputs |
//! | `link`: the link program | the exports and the cells | all inputs |
//! | `numeric`: vertex code | the IR after linking | made-up inputs |
//! | `numeric`: both stages together | the IR as lifted | made-up inputs |
//!
//! A failure is an internal error. No valid shader can cause one.

mod link;
pub(crate) mod numeric;
mod symbolic;
#[cfg(test)]
mod tests;

pub(crate) use self::numeric::TRIALS;
pub(crate) use self::symbolic::homes::homes;
use crate::backend::fragment::machine::Machine;
use crate::ir::{Graph, Shader};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::Interfaces;
use crate::model::options::Options;
use crate::model::program::{FragmentProgram, Program, VertexProgram};
use crate::sim::Checked;

/// Checks a vertex program against the graph that it was compiled from.
pub(crate) fn vertex(
    graph: &Graph,
    code: &VertexProgram,
    interfaces: &Interfaces,
    options: &Options,
) -> Outcome<()> {
    let program = Program { vertex: Some(code.clone()), ..Program::default() };
    decoded(program, interfaces, |checked| numeric::check_exports(graph, checked, options, TRIALS))
}

/// Checks a fragment program against what was selected for it.
pub(crate) fn fragment(machine: &Machine, code: &FragmentProgram, interfaces: &Interfaces) -> Outcome<()> {
    #[cfg(test)]
    tests::faults::SELECTED.set(machine.clone());
    let program = Program { fragment: Some(code.clone()), ..Program::default() };
    decoded(program, interfaces, |checked| {
        symbolic::check(machine, code, &checked.passes, &interfaces.fragment)
    })
}

/// Checks a linked program against its vertex and its fragment shader.
pub(crate) fn linked(
    shaders: [&Shader; 2],
    program: &Program,
    interfaces: &Interfaces,
    options: &Options,
) -> Outcome<()> {
    decoded(program.clone(), interfaces, |checked| {
        if let (Some(vertex), Some(fragment)) = (&program.vertex, &program.fragment) {
            link::check(&checked.link, vertex, fragment)?;
        }
        numeric::check_pixels(shaders, checked, options, TRIALS).map(drop)
    })
}

/// Runs `check` on the decoded program, if that keeps the hardware's rules.
fn decoded(
    program: Program,
    interfaces: &Interfaces,
    check: impl FnOnce(&Checked) -> Result<(), String>,
) -> Outcome<()> {
    let program = Program { interfaces: interfaces.clone(), ..program };
    let outcome =
        Checked::new(&program).map_err(|fault| fault.to_string()).and_then(|checked| check(&checked));
    outcome.map_err(|message| Diagnostic::internal("verify", message).into())
}
