//! One request: its inputs, what has been found wrong with them, and the order of the passes.
//!
//! A step reports all that it finds before it stops, so that one run shows as many errors as it can.

use std::borrow::Cow;

use super::{Input, passes, variables};
use crate::frontend::lift::{self, Watched};
use crate::frontend::pragmas;
use crate::frontend::read::{EntryPoint, Module};
use crate::ir::trace::Trace;
use crate::ir::{Graph, Op, Shader};
use crate::link;
use crate::model::compiled::Compiled;
use crate::model::diagnostic::{self, Code, Diagnostic, Error, Severity};
use crate::model::interface::{Interfaces, Stage};
use crate::model::options::{Options, SpecValue};
use crate::model::program::Program;
use crate::model::resource::Resource;
use crate::model::source::SourceMap;
use crate::opt::unroll::{Unroll, unroll};

/// A step has reported an error to its session.
#[derive(Debug)]
pub(crate) struct Stopped;

/// The state of one request.
pub(crate) struct Session<'a> {
    inputs: &'a [Input<'a>],
    options: &'a Options,
    trace: &'a mut Trace,
    pub sources: SourceMap,
    /// Errors and warnings whose origins are not yet resolved.
    pub diagnostics: Vec<Diagnostic>,
    /// The name of the input that holds each stage.
    stage_names: Vec<(Stage, &'a str)>,
    /// Whether the lifts are to note what the source's lines do, and the notes of those that have.
    watches: bool,
    watched: Vec<(Stage, Watched)>,
}

/// An entry point with its module and the name of its input.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'m> {
    pub name: &'m str,
    pub module: &'m Module<'m>,
    pub point: &'m EntryPoint,
}

impl<'a> Session<'a> {
    pub(super) fn new(inputs: &'a [Input<'a>], options: &'a Options, trace: &'a mut Trace) -> Self {
        let sources = SourceMap::default();
        Session {
            inputs,
            options,
            trace,
            sources,
            diagnostics: Vec::new(),
            stage_names: Vec::new(),
            watches: false,
            watched: Vec::new(),
        }
    }

    pub(super) fn check_disabled_passes(&mut self) -> Result<(), Stopped> {
        self.diagnostics.extend(passes::misnamed(self.options));
        self.unless_failed(())
    }

    /// The whole pipeline.
    pub(super) fn compile(&mut self) -> Result<Program, Stopped> {
        let modules = self.read()?;
        let mut entries = self.entries(&modules)?;
        self.refuse_other_stages(&entries)?;
        let (options, said_of_pragmas) = self.with_pragmas(&entries);
        self.watches = passes::runs("variables", &options) && modules.iter().any(|it| it.contents.lines);
        let mut shaders = self.lift_each(&entries, &options)?;
        if self.options.depth_only && shaders.iter().all(|shader| shader.stage == Stage::Vertex) {
            shaders.push(empty_fragment_shader());
        }

        let mut checked = self.trace.time("link", || link::check(&shaders.iter().collect::<Vec<_>>()));
        self.diagnostics.extend(checked.diagnostics);
        if let Some(stage) = self.options.stage {
            entries.retain(|entry| entry.point.stage == stage);
            shaders.retain(|shader| shader.stage == stage);
            checked.resources = self.check_alone(stage, shaders.first());
        }
        if self.has_errors() {
            self.diagnostics.extend(shaders.iter().flat_map(|shader| live_refusals(shader, &shader.graph)));
            return Err(Stopped);
        }
        self.check_lowp_names(&shaders);
        if entries.iter().any(|entry| entry.point.stage == Stage::Fragment) {
            self.diagnostics.extend(said_of_pragmas);
            self.unless_failed(())?;
        }

        let mut program = self.generate(&entries, &mut shaders, &options)?;
        program.resources = checked.resources;
        // Warnings still need the sources, and most compiles have none.
        program.sources = if self.diagnostics.is_empty() {
            std::mem::take(&mut self.sources)
        } else {
            self.sources.clone()
        };
        Ok(program)
    }

    /// The resources of the one stage that is to be compiled, which has no partner to narrow its varyings.
    fn check_alone(&mut self, stage: Stage, shader: Option<&Shader>) -> Vec<Resource> {
        let Some(shader) = shader else {
            let message = format!("a {} shader is asked for, and no input is one", stage.name());
            self.diagnostics.push(Diagnostic::error(Code::BadOption, message));
            return Vec::new();
        };
        let checked = link::check(&[shader]);
        if !self.has_errors() {
            self.diagnostics.extend(checked.diagnostics);
        }
        checked.resources
    }

    /// Reads every input and lifts the entry points that the options select.
    pub fn lift_all(&mut self) -> Result<Vec<Shader>, Stopped> {
        let modules = self.read()?;
        let entries = self.entries(&modules)?;
        let (options, _) = self.with_pragmas(&entries);
        self.lift_each(&entries, &options)
    }

    /// The options with the fragment shader's pragmas, which the lifter needs for formats, and what there is to say
    /// about those.
    fn with_pragmas(&self, entries: &[Entry]) -> (Cow<'a, Options>, Vec<Diagnostic>) {
        let fragment = entries.iter().find(|entry| entry.point.stage == Stage::Fragment);
        let (options, found) =
            fragment.map(|entry| pragmas::apply(entry.module, self.options)).unwrap_or_default();
        (options.map_or(Cow::Borrowed(self.options), Cow::Owned), found)
    }

    /// A module for each input.
    pub fn read(&mut self) -> Result<Vec<Module<'a>>, Stopped> {
        if self.inputs.is_empty() {
            self.diagnostics.push(Diagnostic::error(Code::EntryPoint, "there is no input"));
        }
        let mut modules = Vec::with_capacity(self.inputs.len());
        for input in self.inputs {
            match self.trace.time("read", || Module::parse(input.spirv)) {
                Ok(module) => modules.push(module),
                Err(error) => self.diagnostics.push(error.in_module(input.name)),
            }
        }
        self.unless_failed(modules)
    }

    /// The entry points that the options select, in the order of their stages.
    pub fn entries<'m>(&mut self, modules: &'m [Module<'a>]) -> Result<Vec<Entry<'m>>, Stopped> {
        let mut entries = Vec::new();
        for (input, module) in self.inputs.iter().zip(modules) {
            match lift::pick_entries(module, input.stage, self.options) {
                Ok(points) => {
                    self.stage_names.extend(points.iter().map(|point| (point.stage, input.name)));
                    entries.extend(points.into_iter().map(|point| Entry { name: input.name, module, point }));
                }
                Err(error) => self.diagnostics.push(error.in_module(input.name)),
            }
        }
        self.unless_failed(())?;
        entries.sort_by_key(|entry| entry.point.stage);
        for Entry { module, point, .. } in &entries {
            let summary =
                || format!("entry point {:?}, {} instructions\n", point.name, module.instructions().count());
            self.trace.dump("read", point.stage, summary);
        }
        self.check_named_in_options(&entries);
        self.unless_failed(entries)
    }

    /// Refuses an entry point or a specialization constant that no module has, which is likely a slip.
    fn check_named_in_options(&mut self, entries: &[Entry]) {
        for name in &self.options.entries {
            if !entries.iter().any(|entry| lift::is_named(entry.point, name)) {
                let names: Vec<_> = entries.iter().map(|entry| format!("`{}`", entry.point.name)).collect();
                let error = Diagnostic::error(Code::EntryPoint, format!("no entry point is called `{name}`"));
                self.diagnostics.push(error.note(format!("the inputs have {}", names.join(" and "))));
            }
        }
        // Vulkan ignores a constant that the module lacks, so only those given as text count.
        for given in
            self.options.specializations.iter().filter(|given| matches!(given.value, SpecValue::Text(_)))
        {
            let mut candidates =
                entries.iter().filter(|entry| given.stage.is_none_or(|s| s == entry.point.stage));
            if !candidates.any(|entry| lift::has_constant(entry.module, &given.constant)) {
                let owner =
                    given.stage.map_or("input".to_owned(), |stage| format!("{} shader", stage.name()));
                let message = format!("no {owner} has the specialization constant `{}`", given.constant);
                let error = Diagnostic::error(Code::BadOption, message);
                self.diagnostics.push(error.help("give the number in its `constant_id`, or its name"));
            }
        }
    }

    fn refuse_other_stages(&mut self, entries: &[Entry]) -> Result<(), Stopped> {
        for entry in
            entries.iter().filter(|entry| !matches!(entry.point.stage, Stage::Vertex | Stage::Fragment))
        {
            let message = format!("AR20 cannot run a shader of the {} stage", entry.point.stage.name());
            let error = Diagnostic::error(Code::UnsupportedStage, message)
                .note("it has a vertex processor and a fragment pipeline, and no unit for any other stage")
                .help("`check`, `reflect` and `--emit ir` take modules of every stage");
            self.diagnostics.push(error.in_stage(entry.point.stage).in_module(entry.name));
        }
        self.unless_failed(())
    }

    /// A shader for each entry.
    pub fn lift_each(&mut self, entries: &[Entry], options: &Options) -> Result<Vec<Shader>, Stopped> {
        let mut shaders = Vec::with_capacity(entries.len());
        for entry in entries {
            let found = match self.lift(entry, options) {
                Ok(mut shader) => {
                    let warnings = std::mem::take(&mut shader.warnings);
                    shaders.push(shader);
                    warnings
                }
                Err(errors) => errors,
            };
            self.diagnostics.extend(found.into_iter().map(|diagnostic| diagnostic.in_module(entry.name)));
        }
        // A shader that was lifted goes on to the interface checks, even if it came with an error.
        if shaders.len() == entries.len() { Ok(shaders) } else { Err(Stopped) }
    }

    fn lift(&mut self, entry: &Entry, options: &Options) -> Result<Shader, Vec<Diagnostic>> {
        let Session { trace, sources, watches, .. } = self;
        let (mut shader, watched) =
            trace.time("lift", || lift::lift(entry.module, entry.point, options, sources, *watches))?;
        self.watched.extend(watched.map(|watched| (shader.stage, watched)));
        trace.graph("lift", shader.stage, &shader.graph, sources);
        self.unroll(&mut shader, Unroll::default());
        Ok(shader)
    }

    fn unroll(&mut self, shader: &mut Shader, eagerness: Unroll) {
        self.trace.time("unroll", || unroll(shader, eagerness));
        self.trace.graph("unroll", shader.stage, &shader.graph, &self.sources);
    }

    fn check_lowp_names(&mut self, shaders: &[Shader]) {
        for wanted in &self.options.lowp {
            let declared = shaders.iter().map(|shader| &shader.interface).any(|interface| {
                interface.inputs.iter().any(|input| input.name == *wanted)
                    || interface.uniforms.iter().any(|uniform| uniform.name == *wanted)
            });
            if !declared {
                let message = format!("`--lowp {wanted}` names no input or uniform");
                let warning = Diagnostic::warning(Code::UnusedOption, message);
                self.diagnostics.push(warning.help("`ar20c reflect` lists the names in a module"));
            }
        }
    }

    /// Runs the back ends. While the vertex program does not fit, unrolls its loops another way.
    fn generate(
        &mut self,
        entries: &[Entry],
        shaders: &mut [Shader],
        options: &Options,
    ) -> Result<Program, Stopped> {
        let mut eagerness = Unroll::default();
        let has_variables = self.watches && !self.sources.files.is_empty();
        loop {
            shaders.iter_mut().filter(|_| has_variables).for_each(|shader| shader.graph.start_lineage());
            let of_stage = |stage| shaders.iter().find(|shader| shader.stage == stage);
            let (vertex, fragment) = (of_stage(Stage::Vertex), of_stage(Stage::Fragment));
            let interface =
                |shader: Option<&Shader>| shader.map(|shader| shader.interface.clone()).unwrap_or_default();
            let interfaces = Interfaces { vertex: interface(vertex), fragment: interface(fragment) };
            let mut found = Vec::new();
            match super::generate::generate(
                vertex,
                fragment,
                interfaces,
                &self.sources,
                options,
                self.trace,
                &mut found,
            ) {
                Ok(mut program) => {
                    let Session { trace, sources, .. } = self;
                    for stage in entries.iter().zip(&*shaders).filter(|_| has_variables) {
                        let watched =
                            self.watched.extract_if(.., |it| it.0 == stage.1.stage).next().map(|it| it.1);
                        trace.time("variables", || {
                            variables::describe(&mut program, stage, watched, eagerness, options, sources)
                        });
                    }
                    self.diagnostics.append(&mut found);
                    return Ok(program);
                }
                Err(errors) => found.extend(errors),
            }
            let too_long = found.iter().any(|error| error.code == Code::VertexLimit);
            let may_shrink = too_long && vertex.is_some_and(|shader| shader.loops.may_keep_more());
            let Some(next) = eagerness.next().filter(|_| may_shrink) else {
                self.diagnostics.append(&mut found);
                return Err(Stopped);
            };
            // The shaders are in the order of their stages, so the vertex shader is the first.
            eagerness = next;
            self.unroll(&mut shaders[0], eagerness);
        }
    }

    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn unless_failed<T>(&self, value: T) -> Result<T, Stopped> {
        if self.has_errors() { Err(Stopped) } else { Ok(value) }
    }

    /// Gives each diagnostic its place, and decides whether the request succeeded.
    pub(super) fn finish<T>(self, output: Result<T, Stopped>) -> Result<Compiled<T>, Error> {
        let resolve = |diagnostic: Diagnostic| {
            let own = self.stage_names.iter().rfind(|&&(stage, _)| Some(stage) == diagnostic.stage);
            let name = own.map(|&(_, name)| name).or(self.inputs.last().map(|input| input.name));
            diagnostic.resolve(&self.sources, name)
        };
        let diagnostics = self.diagnostics.into_iter().map(resolve).collect();
        let warnings = diagnostic::verdict(diagnostics, self.options)?;
        let output =
            output.map_err(|Stopped| Diagnostic::internal("ar20c", "a pass stopped without an error"))?;
        Ok(Compiled { output, warnings })
    }
}

/// The partner of a vertex shader that draws only depth.
fn empty_fragment_shader() -> Shader {
    Shader {
        stage: Stage::Fragment,
        entry: "main".to_owned(),
        graph: Graph::default(),
        interface: Default::default(),
        refusals: Vec::new(),
        warnings: Vec::new(),
        loops: Default::default(),
    }
}

/// Why the values that the outputs of `graph`, made from `shader`, need cannot be compiled, each cause once.
pub(crate) fn live_refusals(shader: &Shader, graph: &Graph) -> Vec<Diagnostic> {
    if shader.refusals.is_empty() {
        return Vec::new();
    }
    let live = graph.live();
    let mut needed = vec![false; shader.refusals.len()];
    for value in graph.values().filter(|&value| live[value]) {
        if let Op::Opaque(refusal) = graph[value].op {
            needed[refusal as usize] = true;
        }
    }
    let refusals = shader.refusals.iter().zip(needed).filter(|&(_, needed)| needed);
    let mut refusals: Vec<_> = refusals.map(|(refusal, _)| refusal.clone().in_stage(shader.stage)).collect();
    // Those that unrolling finds come last. Origins are numbered in the order in which the shader runs.
    refusals.sort_by_key(|refusal| refusal.origin);
    refusals
}
