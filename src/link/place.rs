//! Places the varyings: turns a vertex shader's outputs and a fragment shader's inputs into `Varying` sinks and
//! values that agree.
//!
//! With both stages in hand, a varying that the fragment shader does not read is dropped, a constant one becomes
//! that constant, and two with the same value become one.

use rustc_hash::FxHashMap;

use crate::fragment::{Context, Placed, VaryingFacts};
use crate::interface::{Interface, Scalar, VaryingPlace};
use crate::ir::range::{Range, ranges};
use crate::ir::{Graph, Op, Output, Sink, Value};
use crate::source::Origin;

/// With more locations than this, they are packed anew, so that exports and link instructions remain.
pub(super) const MANY_LOCATIONS: usize = 12;

/// With more uniforms than this, a fragment shader has no registers for copies of the vertex shader's.
const MANY_UNIFORMS: usize = 16;

/// One scalar that crosses between the stages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub place: VaryingPlace,
    /// In the vertex graph.
    pub value: Value,
    pub origin: Origin,
}

fn place_of(interface_variable: &crate::interface::Variable, index: u32) -> VaryingPlace {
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
    graph.outputs.iter().filter_map(crossing).collect()
}

/// Makes `crossings` the varyings that `graph` writes.
pub(crate) fn export(graph: &mut Graph, crossings: &[Crossing]) {
    graph.outputs.retain(|output| !matches!(output.sink, Sink::Output { .. } | Sink::Varying(_)));
    for crossing in crossings {
        graph.output(Sink::Varying(crossing.place), crossing.value, crossing.origin);
    }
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
        varyings.push(VaryingFacts { place, range, lowp, uniform: false });
        Some(new.add(Op::Varying { place, flat: input.flat || !is_float }, &[], graph[old].origin))
    });
    varyings.sort_by_key(|facts| facts.place);
    Placed { graph, varyings }
}

/// A fragment graph that reads what `vertex` writes, and the scalars that cross, in the order of their places.
pub(crate) fn together(vertex: &Graph, fragment: &Graph, context: &Context) -> (Placed, Vec<Crossing>) {
    let written: FxHashMap<VaryingPlace, Crossing> = written(vertex, &context.interfaces.vertex)
        .into_iter()
        .map(|crossing| (crossing.place, crossing))
        .collect();
    let leaves = context.leaves(&[]);
    let ranges = ranges(vertex, |op| leaves.range(op));
    let is_uniform = uniform_values(vertex);
    let takes_uniforms = context.options.cross_stage
        && !context.options.whole_uniforms
        && fragment.values().filter(|&value| matches!(fragment[value].op, Op::Uniform(_))).count()
            <= MANY_UNIFORMS;
    let mut known: FxHashMap<(Value, bool), Value> = FxHashMap::default();
    let mut read: Vec<(Crossing, VaryingFacts)> = Vec::new();
    let graph = fragment.rebuild(|new, old, _| {
        let Op::Input { variable, index } = fragment[old].op else { return None };
        let input = &context.interfaces.fragment.inputs[variable as usize];
        let (place, origin) = (place_of(input, index), fragment[old].origin);
        let Some(&crossing) = written.get(&place) else { return Some(new.constant(0.0)) };
        match vertex[crossing.value].op {
            op @ (Op::Const(_) | Op::Undef) => return Some(new.add(op, &[], origin)),
            op @ Op::Uniform(_) if takes_uniforms => return Some(new.add(op, &[], origin)),
            _ => {}
        }
        let uniform = context.options.cross_stage && is_uniform[crossing.value.index()];
        let flat = input.flat || input.shape.scalar != Scalar::F32 || uniform;
        Some(*known.entry((crossing.value, flat)).or_insert_with(|| {
            let range = ranges[crossing.value.index()];
            let range = Range { whole: input.shape.scalar != Scalar::F32 || (flat && range.whole), ..range };
            read.push((
                crossing,
                VaryingFacts { place, range, lowp: context.options.lowp.contains(&input.name), uniform },
            ));
            new.add(Op::Varying { place, flat }, &[], origin)
        }))
    });
    read.sort_by_key(|(crossing, _)| crossing.place);
    let (crossings, varyings) = read.into_iter().unzip();
    packed(Placed { graph, varyings }, crossings)
}

/// For each value of a vertex graph, whether it is the same for all vertices of a draw.
fn uniform_values(graph: &Graph) -> Vec<bool> {
    let mut uniform = Vec::with_capacity(graph.len());
    for value in graph.values() {
        uniform.push(match (graph[value].op, graph.args(value)) {
            (op, []) => matches!(op, Op::Const(_) | Op::Undef | Op::Uniform(_)),
            (_, args) => args.iter().all(|arg| uniform[arg.index()]),
        });
    }
    uniform
}

/// Drops the varyings that `placed` does not read. If the rest are in many locations, packs them four to one.
pub(crate) fn packed(mut placed: Placed, mut crossings: Vec<Crossing>) -> (Placed, Vec<Crossing>) {
    let (graph, live) = (&placed.graph, placed.graph.live());
    let mut read: Vec<(bool, VaryingPlace)> = Vec::new();
    for value in graph.values().filter(|value| live[value.index()]) {
        if let Op::Varying { place, flat } = graph[value].op {
            read.push((flat, place));
        }
    }
    read.sort_unstable();
    let rank = |place: VaryingPlace| {
        read.binary_search(&(false, place)).or_else(|_| read.binary_search(&(true, place))).ok()
    };
    crossings.retain(|crossing| rank(crossing.place).is_some());
    placed.varyings.retain(|facts| rank(facts.place).is_some());
    if crossings.chunk_by(|a, b| a.place.location == b.place.location).count() <= MANY_LOCATIONS {
        return (placed, crossings);
    }
    let moved = |place: VaryingPlace| {
        rank(place)
            .map_or(place, |rank| VaryingPlace { location: rank as u32 / 4, component: rank as u8 % 4 })
    };
    crossings.iter_mut().for_each(|crossing| crossing.place = moved(crossing.place));
    crossings.sort_by_key(|crossing| crossing.place);
    placed.varyings.iter_mut().for_each(|facts| facts.place = moved(facts.place));
    placed.varyings.sort_by_key(|facts| facts.place);
    let graph = graph.rebuild(|new, old, _| match graph[old].op {
        Op::Varying { place, flat } => {
            Some(new.add(Op::Varying { place: moved(place), flat }, &[], graph[old].origin))
        }
        _ => None,
    });
    (Placed { graph, ..placed }, crossings)
}
