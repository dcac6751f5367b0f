//! From lifted shaders to a [`Program`]: pipeline state, the link, and both back ends.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::passes::runs;
use super::session::live_refusals;
use super::untested;
use crate::backend::fragment::{self, Compiled, Offer};
use crate::backend::vertex::price::Handicap;
use crate::backend::vertex::{self, price};
use crate::frontend::lift::never_set;
use crate::ir::crossing::{self, Crossing, Placed};
use crate::ir::trace::Trace;
use crate::ir::{Context, Graph, Leaves, Shader};
use crate::link::{join, place};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::{Interfaces, Stage};
use crate::model::options::Options;
use crate::model::program::{FragmentProgram, Program, VertexProgram};
use crate::model::source::SourceMap;
use crate::opt::host::{Hoisted, hoist};
use crate::opt::motion::Motion;
use crate::opt::regroup::regroup;
use crate::opt::running::run_results;
use crate::opt::shorten::shorten;
use crate::opt::simplify::simplify;
use crate::opt::{magnitudes, outputs};
use crate::verify;

/// Compiles one stage alone, or two together. The program's sources are left to the caller.
pub(crate) fn generate(
    vertex: Option<&Shader>,
    fragment: Option<&Shader>,
    interfaces: Interfaces,
    sources: &SourceMap,
    options: &Options,
    trace: &mut Trace,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Program, Vec<Diagnostic>> {
    // The stores that a discard needs take the place of the early writes, which these tests keep.
    let without_stores =
        || Options { depth_mask: false, stencil_mask: false, coverage_mask: false, ..options.clone() };
    let early = interfaces.fragment.early_tests.then(without_stores);
    let options = early.as_ref().unwrap_or(options);
    let hoisted = OnceCell::new();
    let context = Context { interfaces: &interfaces, sources, options, host: &[] };
    let mut job = Job { context, trace, with_host: None };
    let vertex =
        vertex.map(|shader| (shader, job.trace.time("optimize", || outputs::vertex(shader, options))));
    let fragment = fragment
        .map(|shader| Ok((shader, job.trace.time("optimize", || outputs::fragment(shader, options))?)));
    let fragment = fragment.transpose().map_err(alone)?;
    for (shader, graph) in vertex.iter().chain(&fragment) {
        job.trace.graph("optimize", shader.stage, graph, sources);
        warnings.extend(never_set(graph).map(|warning| warning.in_stage(shader.stage)));
    }
    let mut program = Program::default();
    match (vertex, fragment) {
        (Some((vertex_shader, mut vertex)), Some((fragment_shader, fragment))) => {
            let (placed, crossings) =
                job.trace.time("link", || place::together(&vertex, &fragment, &job.context));
            crossing::export(&mut vertex, &crossings);
            job.trace.graph("link", Stage::Vertex, &vertex, sources);
            refuse_opaque(&[(vertex_shader, &vertex), (fragment_shader, &placed.graph)])?;
            let placed = job.simplified(placed, warnings).map_err(alone)?;
            let placed = job.hosted(placed, &hoisted);
            program = job.linked(&vertex, &placed, &crossings).map_err(alone)?;
            let shaders = [vertex_shader, fragment_shader];
            let interfaces = job.with_host.clone();
            let interfaces = interfaces.as_ref().unwrap_or(context.interfaces);
            job.verify(|| verify::linked(shaders, &program, interfaces, options)).map_err(alone)?;
        }
        (Some((shader, mut graph)), None) => {
            let crossings = place::written(&graph, &interfaces.vertex);
            crossing::export(&mut graph, &crossings);
            job.trace.graph("link", Stage::Vertex, &graph, sources);
            refuse_opaque(&[(shader, &graph)])?;
            program.vertex = Some(job.vertex(&graph).map_err(alone)?);
        }
        (None, Some((shader, graph))) => {
            let placed = job.trace.time("link", || place::alone(&graph, &job.context));
            refuse_opaque(&[(shader, &placed.graph)])?;
            let placed = job.simplified(placed, warnings).map_err(alone)?;
            let placed = job.hosted(placed, &hoisted);
            let placed = job.regrouped(&placed).unwrap_or(placed);
            program.fragment = Some(job.fragment(&placed, |_, _| None).map_err(alone)?.program);
        }
        (None, None) => {}
    }
    warnings.extend(program.fragment.iter().flat_map(untested::warnings));
    Ok(Program { interfaces: job.with_host.unwrap_or(interfaces), ..program })
}

fn alone(diagnostic: Box<Diagnostic>) -> Vec<Diagnostic> {
    vec![*diagnostic]
}

/// Reports each thing that an output needs and the hardware cannot do.
fn refuse_opaque(stages: &[(&Shader, &Graph)]) -> Result<(), Vec<Diagnostic>> {
    let refusals: Vec<_> = stages.iter().flat_map(|(shader, graph)| live_refusals(shader, graph)).collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

struct Job<'a> {
    context: Context<'a>,
    trace: &'a mut Trace,
    /// The interfaces with the uniforms that the host computes, once there are any.
    with_host: Option<Interfaces>,
}

impl<'a> Job<'a> {
    fn verify(&mut self, check: impl FnOnce() -> Outcome<()>) -> Outcome<()> {
        if self.context.options.verify { self.trace.time("verify", check) } else { Ok(()) }
    }

    /// Runs an optional pass on a fragment graph. The pass gives `None` if it changes nothing.
    fn optional(
        &mut self,
        name: &'static str,
        placed: &Placed,
        pass: impl FnOnce(&Graph, &Leaves) -> Option<Graph>,
    ) -> Option<Placed> {
        if !runs(name, self.context.options) {
            return None;
        }
        let graph = self.trace.time(name, || pass(&placed.graph, &self.context.leaves(&placed.varyings)));
        self.trace.graph(
            name,
            Stage::Fragment,
            graph.as_ref().unwrap_or(&placed.graph),
            self.context.sources,
        );
        Some(Placed { graph: graph?, varyings: placed.varyings.clone() })
    }

    fn simplified(&mut self, placed: Placed, warnings: &mut Vec<Diagnostic>) -> Outcome<Placed> {
        self.trace.graph("link", Stage::Fragment, &placed.graph, self.context.sources);
        let placed = self.optional("running", &placed, |graph, _| run_results(graph)).unwrap_or(placed);
        let simplified = self.optional("simplify", &placed, |graph, leaves| Some(simplify(graph, leaves)));
        let Placed { graph, varyings } = simplified.unwrap_or(placed);
        let leaves = self.context.leaves(&varyings);
        let graph =
            self.trace.time("magnitudes", || magnitudes::fit(&graph, &leaves, warnings))?.unwrap_or(graph);
        self.trace.graph("magnitudes", Stage::Fragment, &graph, self.context.sources);
        Ok(Placed { graph, varyings })
    }

    /// Moves the uniform terms of a graph to the host, if that is asked for.
    fn hoist(&mut self, graph: &Graph, stage: Stage, leaves: &Leaves) -> Option<Hoisted> {
        let Context { sources, options, .. } = self.context;
        (options.host_uniforms && !options.whole_uniforms).then_some(())?;
        let hoisted = self.trace.time("host", || {
            let gathers = stage == Stage::Fragment && runs("regroup", options);
            hoist(
                gathers.then(|| regroup(graph, leaves, true)).flatten().as_ref().unwrap_or(graph),
                stage,
                leaves,
            )
        });
        self.trace.graph("host", stage, hoisted.as_ref().map_or(graph, |it| &it.graph), sources);
        hoisted
    }

    /// `placed` without what the host computes. Later passes find that in `store`.
    fn hosted(&mut self, placed: Placed, store: &'a OnceCell<Hoisted>) -> Placed {
        let leaves = self.context.leaves(&placed.varyings);
        let Some(hoisted) = self.hoist(&placed.graph, Stage::Fragment, &leaves) else { return placed };
        let Hoisted { graph, interfaces, ranges } = store.get_or_init(|| hoisted);
        self.context = Context { interfaces, host: ranges, ..self.context };
        self.with_host = Some(interfaces.clone());
        Placed { graph: graph.clone(), ..placed }
    }

    fn regrouped(&mut self, placed: &Placed) -> Option<Placed> {
        self.optional("regroup", placed, |graph, leaves| regroup(graph, leaves, false))
    }

    /// Dumps the listing of a program of one stage.
    fn dump_code(&mut self, stage: Stage, program: impl FnOnce() -> Program) {
        let Context { interfaces, sources, .. } = self.context;
        self.trace.dump("encode", stage, || {
            let program = Program { interfaces: interfaces.clone(), sources: sources.clone(), ..program() };
            program.listing().unwrap_or_else(|error| error.to_string())
        });
    }

    /// The host's results take constants, so a program that has no room for them does without.
    fn vertex(&mut self, graph: &Graph) -> Outcome<VertexProgram> {
        if let Some(hoisted) = self.hoist(graph, Stage::Vertex, &self.context.leaves(&[])) {
            let context = Context { interfaces: &hoisted.interfaces, ..self.context };
            match (Job { context, trace: self.trace, with_host: None }).vertex_code(&hoisted.graph, graph) {
                Err(error) if error.code != Code::Internal => {}
                result => return result.inspect(|_| self.with_host = Some(hoisted.interfaces)),
            }
        }
        self.vertex_code(graph, graph)
    }

    /// The code of `graph`, which must compute what `meant` does.
    fn vertex_code(&mut self, graph: &Graph, meant: &Graph) -> Outcome<VertexProgram> {
        let Context { interfaces, sources, options, .. } = self.context;
        let leaves = self.context.leaves(&[]);
        let shorter =
            runs("simplify", options).then(|| self.trace.time("simplify", || shorten(graph, &leaves)));
        let shorter = shorter.map(|shorter| shorter.map_or(Cow::Borrowed(graph), Cow::Owned));
        shorter.iter().for_each(|shorter| self.trace.graph("simplify", Stage::Vertex, shorter, sources));
        let program = vertex::compile(shorter.as_deref().unwrap_or(graph), &self.context, self.trace)?;
        self.dump_code(Stage::Vertex, || Program { vertex: Some(program.clone()), ..Program::default() });
        self.verify(|| verify::vertex(meant, &program, interfaces, options))?;
        Ok(program)
    }

    fn fragment<'p>(
        &mut self,
        placed: &'p Placed,
        offer: impl FnMut(usize, &mut Trace) -> Option<Offer<'p>>,
    ) -> Outcome<Compiled> {
        let mut compiled = fragment::compile(placed, offer, &self.context, self.trace)?;
        self.dump_code(Stage::Fragment, || Program {
            fragment: Some(compiled.program.clone()),
            ..Program::default()
        });
        let interfaces = self.context.interfaces;
        self.verify(|| verify::fragment(&compiled.machine, &compiled.program, interfaces))?;
        if let Some(values) = &compiled.values {
            let homes = self.trace.time("variables", || {
                verify::homes(&values.machine, &values.operands, &compiled.program, &interfaces.fragment)
            });
            compiled.program.variables = homes.unwrap_or_default();
        }
        Ok(compiled)
    }

    /// Compiles both stages, with whatever work is best moved. A proposal that the vertex stage has no room for
    /// is withdrawn, so moving never causes a refusal.
    fn linked(&mut self, vertex: &Graph, placed: &Placed, crossings: &[Crossing]) -> Outcome<Program> {
        let (context, options) = (self.context, self.context.options);
        let may_move = options.cross_stage && !options.whole_uniforms && runs("motion", options);
        let regrouped = self.regrouped(placed);
        let unmoved = regrouped.as_ref().unwrap_or(placed);
        let motion: OnceCell<Option<Motion>> = OnceCell::new();
        let proposal = |index: usize| {
            let motion = motion.get_or_init(|| may_move.then(|| Motion::new(placed, &context))?).as_ref()?;
            Some((motion, motion.proposals().nth(index)?))
        };
        let length = OnceCell::new();
        loop {
            // The vertex graph of each offer. They are asked for in turn.
            let mut graphs = Vec::new();
            let compiled = self.fragment(unmoved, |index, trace| {
                trace.time("motion", || {
                    let (motion, proposal) = proposal(index)?;
                    let graph = motion.vertex_graph(proposal, vertex, crossings);
                    let before = *length.get_or_init(|| price::estimate(vertex));
                    let mut after = price::estimate(&graph);
                    after.instructions = proposal.vertex_length.get().unwrap_or(after.instructions);
                    graphs.push((graph, after));
                    Some(Offer { placed: &proposal.fragment, handicap: Handicap::new(before, after) })
                })
            })?;
            let Some((_, proposal)) = compiled.proposal.checked_sub(1).and_then(proposal) else {
                if may_move {
                    self.trace.graph("motion", Stage::Fragment, &unmoved.graph, context.sources);
                }
                return join(self.vertex(vertex)?, compiled.program);
            };
            let (graph, estimate) = graphs.swap_remove(compiled.proposal - 1);
            self.trace.graph("motion", Stage::Fragment, &proposal.fragment.graph, context.sources);
            self.trace.graph("motion", Stage::Vertex, &graph, context.sources);
            let with_host = self.with_host.clone();
            match self.vertex(&graph) {
                Ok(code) if code.code.len() > price::most_expected(estimate) => {
                    proposal.vertex_length.set(Some(code.code.len()));
                    self.with_host = with_host;
                }
                Err(error) if error.code != Code::Internal => proposal.is_withdrawn.set(true),
                result => return join(result?, compiled.program),
            }
        }
    }
}

fn join(vertex: VertexProgram, fragment: FragmentProgram) -> Outcome<Program> {
    let link = join::instructions(&vertex, &fragment)?;
    Ok(Program { vertex: Some(vertex), fragment: Some(fragment), link, ..Program::default() })
}
