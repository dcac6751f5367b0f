//! Tests of the fragment back end, on graphs written as text. Random programs and `--verify` check that its code is
//! right; these check that it is short, and that its formats are sound.

mod exhaustive;
mod formats;
mod hasten;
mod pressure;
mod quality;

use super::*;
use crate::ir::Op;
use crate::ir::VaryingFacts;
use crate::ir::range::Range;

/// A graph whose statements are separated by `/`.
fn graph_of(text: &str) -> Graph {
    crate::ir::parse(&text.replace('/', "\n")).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// `statements` for each of the four lanes, with the lane in place of `#`.
fn lanes(statements: &str) -> String {
    (0..4).map(|lane| statements.replace('#', &lane.to_string()) + " / ").collect()
}

/// `graph`, of whose varyings nothing is known.
fn placed(graph: Graph) -> Placed {
    let facts = |value| match graph[value].op {
        Op::Varying { place, .. } => {
            Some(VaryingFacts { place, range: Range::ANY, lowp: false, hinted: false, uniform: false })
        }
        _ => None,
    };
    let mut varyings: Vec<VaryingFacts> = graph.values().filter_map(facts).collect();
    varyings.sort_by_key(|facts| facts.place);
    Placed { graph, varyings }
}

/// Runs `work` with the default options and no uniforms.
fn in_context<T>(work: impl FnOnce(&Context) -> T) -> T {
    let (interfaces, sources, options) = Default::default();
    work(&Context { host: &[], interfaces: &interfaces, sources: &sources, options: &options })
}

fn compiled_alone(placed: &Placed) -> Compiled {
    in_context(|context| compile(placed, |_, _| None, context, &mut Trace::default()).unwrap())
}

fn cost_of(program: &FragmentProgram) -> crate::isa::block::Cost {
    let [pass] = &program.passes[..] else { panic!("a small program has one pass") };
    crate::isa::block::Block::decode(&pass.code).unwrap().cost()
}
