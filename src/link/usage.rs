//! Which parts of its interface a stage really uses. Only those are checked, counted and listed.

use crate::ir::{Graph, Op, Output, Sink};
use crate::model::interface::{Binding, Interface, Stage, VaryingPlace};
use crate::model::program::{CellSource, FragmentProgram, LoadSource, VertexProgram};

/// Room for the live scalars of one kind in most shaders.
const USUAL_MEMBERS: usize = 48;

/// A scalar of an interface: the index of an entry, and the flat index within it.
pub(crate) type Member = (u32, u32);

/// The live scalars and samplers of one stage. Each list is sorted and has no repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub inputs: Vec<Member>,
    pub outputs: Vec<Member>,
    pub uniforms: Vec<Member>,
    pub samplers: Vec<u32>,
}

/// One stage as the linker sees it, whether it was just lifted or comes from a container.
#[derive(Clone, Debug)]
pub(crate) struct StageView<'a> {
    pub stage: Stage,
    pub interface: &'a Interface,
    pub usage: Usage,
}

/// The entries that `members` belong to, each with its part of the list.
pub(crate) fn by_entry(members: &[Member]) -> impl Iterator<Item = (usize, &[Member])> + Clone {
    members.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0 as usize, run))
}

/// The distinct groups of `size` scalars, such as vectors or array elements, that one entry's members lie in.
pub(crate) fn groups(members: &[Member], size: u32) -> impl Iterator<Item = u32> {
    members.chunk_by(move |a, b| a.1 / size == b.1 / size).map(move |run| run[0].1 / size)
}

impl Usage {
    /// What a lifted graph needs for the outputs that `keep` accepts, and for its built-in outputs.
    pub fn of_graph(graph: &Graph, keep: impl Fn(Member) -> bool) -> Self {
        let member = |output: &Output| match output.sink {
            Sink::Output { variable, index } => Some((variable, index)),
            _ => None,
        };
        let kept = graph.outputs.iter().filter(|output| member(output).is_none_or(&keep));
        let live = graph.reached_from(kept.clone().map(|output| output.value));
        let list = || Vec::with_capacity(USUAL_MEMBERS);
        let mut usage = Usage { inputs: list(), outputs: list(), uniforms: list(), samplers: Vec::new() };
        usage.outputs.extend(kept.filter_map(member));
        for value in graph.values().filter(|&value| live[value]) {
            match graph[value].op {
                Op::Input { variable, index } => usage.inputs.push((variable, index)),
                Op::Uniform(scalar) => usage.uniforms.push((scalar.uniform, scalar.index)),
                Op::Sample { sampler, .. } => usage.samplers.push(sampler),
                _ => {}
            }
        }
        usage.sorted()
    }

    /// What a vertex stage that was compiled alone reads and writes.
    pub fn of_vertex(program: &VertexProgram, interface: &Interface) -> Self {
        let inputs = program.attributes.iter().filter_map(|attribute| {
            let size = interface.inputs.get(attribute.variable as usize)?.shape.components;
            Some((attribute.variable, attribute.column.saturating_mul(size.into())))
        });
        let outputs =
            program.exports.iter().filter_map(|export| member_at(&interface.outputs, export.varying));
        Usage {
            inputs: inputs.collect(),
            outputs: outputs.collect(),
            uniforms: uniforms(program.constants.iter().map(|load| load.source), interface),
            samplers: Vec::new(),
        }
        .sorted()
    }

    /// What a fragment stage that was compiled alone reads. Its code does not tell which `outputs` it writes.
    pub fn of_fragment(program: &FragmentProgram, interface: &Interface, outputs: Vec<Member>) -> Self {
        let inputs = program.cells.iter().filter_map(|cell| match cell.source {
            CellSource::Varying { place, .. } => member_at(&interface.inputs, place),
            _ => None,
        });
        let loads = program.uniforms.iter().chain(program.passes.iter().flat_map(|pass| &pass.reloads));
        Usage {
            inputs: inputs.collect(),
            outputs,
            uniforms: uniforms(loads.map(|load| load.source), interface),
            samplers: program.samplers.clone(),
        }
        .sorted()
    }

    fn sorted(mut self) -> Self {
        for members in [&mut self.inputs, &mut self.outputs, &mut self.uniforms] {
            members.sort_unstable();
            members.dedup();
        }
        self.samplers.sort_unstable();
        self.samplers.dedup();
        self
    }
}

/// The scalars that the application supplies: those that are loaded, and those that a host program reads.
fn uniforms(loaded: impl Iterator<Item = LoadSource>, interface: &Interface) -> Vec<Member> {
    let host = |entry: usize| match &interface.uniforms.get(entry)?.binding {
        Binding::Host { program } => Some(program),
        _ => None,
    };
    let member = |source| match source {
        LoadSource::Uniform(scalar) if host(scalar.uniform as usize).is_none() => {
            Some((scalar.uniform, scalar.index))
        }
        _ => None,
    };
    let read = (0..interface.uniforms.len()).filter_map(host).flat_map(|program| program.inputs());
    loaded.chain(read).filter_map(member).collect()
}

fn member_at(variables: &[crate::model::interface::Variable], place: VaryingPlace) -> Option<Member> {
    (0..)
        .zip(variables)
        .find_map(|(entry, variable)| Some((entry, variable.index_at(place.location, place.component)?)))
}
