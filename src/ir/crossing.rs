//! The two graphs of a program once its varyings have places, and the scalars that cross between them.

use super::{Graph, Op, Sink, Value, VaryingFacts};
use crate::model::interface::VaryingPlace;
use crate::model::source::Origin;

/// With more locations than this, they are packed anew, so that exports and link instructions remain.
pub(crate) const MANY_LOCATIONS: usize = 12;

/// A fragment graph whose inputs are placed, and whose sinks are `Color` and `Discard`.
#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub graph: Graph,
    /// In the order of their places.
    pub varyings: Vec<VaryingFacts>,
}

/// One scalar that crosses between the stages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    pub place: VaryingPlace,
    /// In the vertex graph.
    pub value: Value,
    pub origin: Origin,
}

/// Makes `crossings` the varyings that `graph` writes.
pub(crate) fn export(graph: &mut Graph, crossings: &[Crossing]) {
    graph.outputs.retain(|output| !matches!(output.sink, Sink::Output { .. } | Sink::Varying(_)));
    for crossing in crossings {
        graph.output(Sink::Varying(crossing.place), crossing.value, crossing.origin);
    }
}

/// Drops the varyings that `placed` does not read. If the rest are in many locations, packs them four to one.
pub(crate) fn packed(mut placed: Placed, mut crossings: Vec<Crossing>) -> (Placed, Vec<Crossing>) {
    let (graph, live) = (&placed.graph, placed.graph.live());
    let mut read: Vec<(bool, VaryingPlace)> = Vec::new();
    for value in graph.values().filter(|&value| live[value]) {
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
