//! Tests of the lifter, which run its graphs in the IR interpreter.

mod arithmetic;
mod corpus;
mod flow;
mod hostile;
mod known;
mod loops;
mod shaders;

use super::{lift, pick_entries};
use crate::frontend::read::Module;
use crate::ir::interpret::{Environment, run_vertex};
use crate::ir::{Op, Shader, Sink};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::TextureKind;
use crate::model::options::Options;
use crate::model::source::SourceMap;
use crate::opt::unroll::{self, Unroll};

/// The live part of a module's first entry point, unrolled.
fn lifted_with(bytes: &[u8], options: &Options, unroll: Unroll) -> Outcome<(Shader, SourceMap)> {
    let module = Module::parse(bytes)?;
    let entry = pick_entries(&module, None, options)?[0];
    let mut sources = SourceMap::default();
    let (mut shader, _) =
        lift(&module, entry, options, &mut sources, false).map_err(|mut all| all.remove(0))?;
    assert_eq!(crate::ir::verify(&shader.graph), Ok(()));
    unroll::unroll(&mut shader, unroll);
    assert_eq!(crate::ir::verify(&shader.graph), Ok(()));
    Ok((Shader { graph: shader.graph.rebuild(|_, _, _| None), ..shader }, sources))
}

fn lifted(bytes: &[u8]) -> (Shader, SourceMap) {
    lifted_with(bytes, &Options::default(), Unroll::Eager).unwrap()
}

/// The refusals that the outputs depend on.
fn live_refusals(shader: &Shader) -> Vec<&Diagnostic> {
    let is_live =
        |index: usize| shader.graph.values().any(|value| shader.graph[value].op == Op::Opaque(index as u32));
    shader
        .refusals
        .iter()
        .enumerate()
        .filter(|&(index, _)| is_live(index))
        .map(|(_, refusal)| refusal)
        .collect()
}

fn count(shader: &Shader, is_counted: impl Fn(Op) -> bool) -> usize {
    shader.graph.values().filter(|&value| is_counted(shader.graph[value].op)).count()
}

/// Inputs count through `inputs`. A uniform's scalar is its flat index, and a texel is its sampler's number.
struct Inputs<'a>(&'a [f32]);

impl Environment for Inputs<'_> {
    fn leaf(&self, op: Op, _: usize) -> f32 {
        match op {
            Op::Input { index, .. } => self.0[index as usize],
            Op::Uniform(scalar) => scalar.index as f32,
            _ => panic!("{op:?} has no value"),
        }
    }

    fn sample(&self, sampler: u32, _: TextureKind, _: &[f32]) -> [f32; 4] {
        [sampler as f32; 4]
    }
}

/// The outputs for one input vector, or `None` if the shader discards.
fn run(shader: &Shader, inputs: &[f32]) -> Option<Vec<f32>> {
    let values = run_vertex(&shader.graph, &Inputs(inputs), 0).expect("loops end");
    let outputs = shader.graph.outputs.iter().map(|output| (output.sink, values[output.value]));
    let is_kept = outputs.clone().all(|output| output != (Sink::Discard, 1.0));
    is_kept.then(|| outputs.filter(|output| output.0 != Sink::Discard).map(|output| output.1).collect())
}
