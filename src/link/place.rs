//! Places the varyings: turns a vertex shader's outputs and a fragment shader's inputs into `Varying` sinks and
//! values that agree.
//!
//! With both stages in hand, a varying that the fragment shader does not read is dropped, a constant one becomes
//! that constant, and two with the same value become one.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use crate::ir::crossing::{Crossing, Placed, packed};
use crate::ir::range::{Range, ranges};
use crate::ir::{Context, Graph, Op, Output, Sink, Table, Value, VaryingFacts};
use crate::model::interface::{Interface, Scalar, VaryingPlace};

/// With more uniforms than this, a fragment shader has no registers for copies of the vertex shader's.
const MANY_UNIFORMS: usize = 16;

fn place_of(interface_variable: &crate::model::interface::Variable, index: u32) -> VaryingPlace {
    let (location, component) = interface_variable.place(index);
    VaryingPlace { location, component }
}

/// Every varying that a vertex shader writes, at the place that its source gives it.
pub(crate) fn written(graph: &Graph, interface: &Interface) -> Vec<Crossing> {
    let crossing = |&Output { sink, value, origin }: &Output| match sink {
        Sink::Output { variable, index } => {
            Some(Crossing { place: place_of(&interface.outputs[variable as usize], index), value, origin })
        }
        _ => None,
    };
    let mut crossings = Vec::with_capacity(graph.outputs.len());
    crossings.extend(graph.outputs.iter().filter_map(crossing));
    crossings
}

/// A fragment graph that reads its inputs at the places that its source gives them.
pub(crate) fn alone(graph: &Graph, context: &Context) -> Placed {
    let mut varyings = Vec::new();
    let graph = graph.rebuild(|new, old, _| {
        let Op::Input { variable, index } = graph[old].op else { return None };
        let input = &context.interfaces.fragment.inputs[variable as usize];
        let (place, is_float) = (place_of(input, index), input.shape.scalar == Scalar::F32);
        let range = if is_float { Range::ANY } else { Range::INTEGER };
        let lowp = context.options.lowp.contains(&input.name);
        let hinted = context.interfaces.fragment.lowp_inputs.contains(&variable);
        varyings.push(VaryingFacts { place, range, lowp, hinted, uniform: false });
        Some(new.add(Op::Varying { place, flat: input.flat || !is_float }, &[], graph[old].origin))
    });
    varyings.sort_by_key(|facts| facts.place);
    Placed { graph, varyings }
}

/// A fragment graph that reads what `vertex` writes, and the scalars that cross, in the order of their places.
pub(crate) fn together(vertex: &Graph, fragment: &Graph, context: &Context) -> (Placed, Vec<Crossing>) {
    let mut written = written(vertex, &context.interfaces.vertex);
    written.sort_by_key(|crossing| crossing.place);
    let written_at = |place| {
        let up_to = &written[..written.partition_point(|crossing| crossing.place <= place)];
        up_to.last().filter(|crossing| crossing.place == place)
    };
    // Most varyings are attributes that are passed on, which need no analysis of the graph.
    let leaves = context.leaves(&[]);
    let analyses = LazyCell::new(|| (ranges(vertex, |op| leaves.range(op)), uniform_values(vertex)));
    let facts_of = |value: Value| match vertex[value].op {
        op @ Op::Input { .. } => (leaves.range(op), false),
        _ => (analyses.0[value], analyses.1[value]),
    };
    let takes_uniforms = context.options.cross_stage
        && !context.options.whole_uniforms
        && fragment.values().filter(|&value| matches!(fragment[value].op, Op::Uniform(_))).count()
            <= MANY_UNIFORMS;
    let mut known: FxHashMap<(Value, bool), Value> =
        FxHashMap::with_capacity_and_hasher(written.len(), Default::default());
    let mut read: Vec<(Crossing, VaryingFacts)> = Vec::with_capacity(written.len());
    let graph = fragment.rebuild(|new, old, _| {
        let Op::Input { variable, index } = fragment[old].op else { return None };
        let input = &context.interfaces.fragment.inputs[variable as usize];
        let (place, origin) = (place_of(input, index), fragment[old].origin);
        let Some(&crossing) = written_at(place) else { return Some(new.constant(0.0)) };
        match vertex[crossing.value].op {
            op @ (Op::Const(_) | Op::Undef) => return Some(new.add(op, &[], origin)),
            op @ Op::Uniform(_) if takes_uniforms => return Some(new.add(op, &[], origin)),
            _ => {}
        }
        let (range, is_uniform) = facts_of(crossing.value);
        let uniform = context.options.cross_stage && is_uniform;
        let flat = input.flat || input.shape.scalar != Scalar::F32 || uniform;
        Some(*known.entry((crossing.value, flat)).or_insert_with(|| {
            let range = Range { whole: input.shape.scalar != Scalar::F32 || (flat && range.whole), ..range };
            let lowp = context.options.lowp.contains(&input.name);
            let hinted = context.interfaces.fragment.lowp_inputs.contains(&variable);
            read.push((crossing, VaryingFacts { place, range, lowp, hinted, uniform }));
            new.add(Op::Varying { place, flat }, &[], origin)
        }))
    });
    read.sort_by_key(|(crossing, _)| crossing.place);
    let (crossings, varyings) = read.into_iter().unzip();
    packed(Placed { graph, varyings }, crossings)
}

/// For each value of a vertex graph, whether it is the same for all vertices of a draw.
fn uniform_values(graph: &Graph) -> Table<bool> {
    graph.tabulate(|value, uniform| match (graph[value].op, graph.args(value)) {
        (op, []) => matches!(op, Op::Const(_) | Op::Undef | Op::Uniform(_)),
        (_, args) => args.iter().all(|&arg| uniform[arg]),
    })
}
