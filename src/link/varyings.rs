//! Checks inputs and outputs: within a stage, and from one stage to the next.
//!
//! They match by location and component alone. Names serve messages, and one warning.

use rustc_hash::FxHashMap;

use super::describe::{type_name, variable as name};
use super::usage::{Member, StageView, by_entry};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::{Stage, Variable};

/// A location as a number that sorts. Patch variables have locations of their own.
fn key(variable: &Variable, location: u32) -> u64 {
    u64::from(variable.patch) << 40 | u64::from(location)
}

fn start(variable: &Variable) -> u64 {
    key(variable, variable.location)
}

fn end(variable: &Variable) -> u64 {
    start(variable) + u64::from(variable.shape.vectors())
}

/// Finds the variable at a location and component, in a time that does not depend on the lengths of arrays.
struct Coverage<'a> {
    variables: &'a [Variable],
    /// For each variable in the order of their locations: its start, and for each component the variable that
    /// reaches furthest among those so far.
    steps: Vec<(u64, [Option<u32>; 4])>,
}

impl<'a> Coverage<'a> {
    /// Covers the variables that `counts` accepts. `clash` gets each that starts inside another, and that other.
    fn new(
        variables: &'a [Variable],
        counts: impl Fn(u32) -> bool,
        mut clash: impl FnMut(&Variable, &Variable),
    ) -> Self {
        let at = |entry: u32| &variables[entry as usize];
        let mut order: Vec<u32> =
            (0..variables.len() as u32).filter(|&entry| !at(entry).vertex_index && counts(entry)).collect();
        order.sort_by_key(|&entry| start(at(entry)));
        let mut furthest = [None; 4];
        let mut steps = Vec::with_capacity(order.len());
        for entry in order {
            let variable = at(entry);
            let mut covering = None;
            for slot in
                furthest.iter_mut().skip(variable.component.into()).take(variable.shape.components.into())
            {
                let earlier = slot.map(at);
                covering = covering.or(earlier.filter(|&earlier| end(earlier) > start(variable)));
                if earlier.is_none_or(|earlier| end(earlier) < end(variable)) {
                    *slot = Some(entry);
                }
            }
            if let Some(earlier) = covering {
                clash(variable, earlier);
            }
            steps.push((start(variable), furthest));
        }
        Coverage { variables, steps }
    }

    /// The scalar that lies where the scalar `index` of `input` does.
    fn find(&self, input: &Variable, index: u32) -> Option<Member> {
        let (location, component) = input.place(index);
        let step = self.steps.partition_point(|step| step.0 <= key(input, location)).checked_sub(1)?;
        let entry = (*self.steps[step].1.get(usize::from(component))?)?;
        let variable = &self.variables[entry as usize];
        Some((entry, variable.index_at(location, component).filter(|_| variable.patch == input.patch)?))
    }
}

/// Reports overlaps and misplaced qualifiers among the inputs and outputs of one stage.
pub(super) fn check_stage(view: &StageView, diagnostics: &mut Vec<Diagnostic>) {
    let stage = view.stage;
    // OpenGL lets attributes share a location as long as only one is read.
    let counts_as_input = |entry| {
        stage != Stage::Vertex || view.usage.inputs.binary_search_by_key(&entry, |read| read.0).is_ok()
    };
    Coverage::new(&view.interface.inputs, counts_as_input, |later, earlier| {
        diagnostics.push(overlap(stage, "input", later, earlier));
    });
    Coverage::new(
        &view.interface.outputs,
        |_| true,
        |later, earlier| {
            diagnostics.push(overlap(stage, "output", later, earlier));
        },
    );
    let sides = [
        ("input", &view.interface.inputs, Stage::TessellationEvaluation),
        ("output", &view.interface.outputs, Stage::TessellationControl),
    ];
    for (side, variables, has_patches) in sides {
        let misplaced = variables.iter().filter(|variable| variable.patch && stage != has_patches);
        diagnostics.extend(misplaced.map(|variable| misplaced_patch(stage, side, variable)));
    }
}

/// Reports the inputs of `consumer` that `producer` does not feed, and returns the scalars of `producer` that are read.
pub(super) fn connect(
    producer: &StageView,
    consumer: &StageView,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Member> {
    let outputs = &producer.interface.outputs;
    let coverage = Coverage::new(outputs, |_| true, |_, _| {});
    let mut by_name: Option<FxHashMap<&str, &Variable>> = None;
    let mut consumed = Vec::with_capacity(consumer.usage.inputs.len());
    for (entry, reads) in by_entry(&consumer.usage.inputs) {
        let input = &consumer.interface.inputs[entry];
        let first = consumed.len();
        consumed.extend(reads.iter().filter_map(|&(_, index)| coverage.find(input, index)));
        let mut sources = consumed[first..].iter().map(|&(output, _)| &outputs[output as usize]);
        let complete = sources.len() == reads.len();
        let mistyped = sources.clone().find(|output| output.shape.scalar != input.shape.scalar);
        let source =
            sources.next().or_else(|| coverage.find(input, 0).map(|(first, _)| &outputs[first as usize]));
        let mut namesake = || {
            let all =
                by_name.get_or_insert_with(|| outputs.iter().map(|output| (&*output.name, output)).collect());
            all.get(&*input.name).copied().filter(|_| !input.name.is_empty())
        };
        let pair = Pair { from: producer.stage, to: consumer.stage, input };
        let fault = match (source, mistyped) {
            // The misplaced qualifier has its own error.
            _ if input.patch && consumer.stage != Stage::TessellationEvaluation => None,
            (None, _) => Some(pair.unmatched(namesake())),
            (_, Some(output)) => Some(pair.mistyped(output)),
            (Some(output), _) if !complete => Some(pair.too_small(output)),
            (Some(output), _) if output.name != input.name => {
                namesake().map(|meant| pair.crossed(output, meant))
            }
            (Some(output), _) => pair.declared_larger(output),
        };
        diagnostics.extend(fault.map(|fault| fault.at(input.origin).in_stage(consumer.stage)));
    }
    consumed.sort_unstable();
    consumed
}

fn overlap(stage: Stage, side: &str, later: &Variable, earlier: &Variable) -> Diagnostic {
    let message = format!(
        "the {} {side}s {} and {} overlap at location {}, component {}",
        stage.name(),
        name(earlier),
        name(later),
        later.location,
        later.component.max(earlier.component)
    );
    let mut error = Diagnostic::error(Code::Overlap, message).at(later.origin).in_stage(stage);
    if earlier.shape.vectors() > 1 {
        let last = earlier.location.saturating_add(earlier.shape.vectors() - 1);
        let (name, kind) = (name(earlier), type_name(&earlier.shape));
        error = error.note(format!(
            "{name} has the type {kind}, so it takes locations {} to {last}",
            earlier.location
        ));
    }
    error.see(earlier.origin, name(earlier)).help("give one of them another `location` or `component`")
}

fn misplaced_patch(stage: Stage, side: &str, variable: &Variable) -> Diagnostic {
    let message = format!("the {} {side} {} has the qualifier `patch`", stage.name(), name(variable));
    Diagnostic::error(Code::WrongStage, message)
        .at(variable.origin)
        .in_stage(stage)
        .note("only outputs of tessellation control and inputs of tessellation evaluation can be per patch")
        .help("remove the qualifier")
}

/// An input, with the stages on either side of it.
struct Pair<'a> {
    from: Stage,
    to: Stage,
    input: &'a Variable,
}

impl Pair<'_> {
    fn subject(&self) -> String {
        format!("the {} input {}", self.to.name(), name(self.input))
    }

    fn unmatched(&self, namesake: Option<&Variable>) -> Diagnostic {
        let (from, location) = (self.from.name(), self.input.location);
        if namesake.is_none() && location == Variable::location_for(&self.input.name) {
            let message =
                format!("{} is read, but the {from} stage has no output of that name", self.subject());
            return Diagnostic::error(Code::Unmatched, message)
                .help(format!("declare it in the {from} stage"));
        }
        let kind = if self.input.patch { "patch output" } else { "output" };
        let message =
            format!("{} is read, but the {from} stage has no {kind} at location {location}", self.subject());
        let error = Diagnostic::error(Code::Unmatched, message);
        match namesake {
            Some(output) if output.patch != self.input.patch => error
                .see(output.origin, "the output of this name")
                .help("declare it with `patch` in both stages, or in neither"),
            Some(output) => error
                .see(output.origin, "the output of this name")
                .note(format!(
                    "stages match by location, not by name, and that output has location {}",
                    output.location
                ))
                .help("give both the same `location` and `component`"),
            None => {
                error.help(format!("declare it in the {from} stage with `layout(location = {location})`"))
            }
        }
    }

    /// A message that sets the input's type against that of the output.
    fn types(&self, output: &Variable) -> String {
        format!(
            "{} has the type {}, but the {} output {} has the type {}",
            self.subject(),
            type_name(&self.input.shape),
            self.from.name(),
            name(output),
            type_name(&output.shape)
        )
    }

    fn mistyped(&self, output: &Variable) -> Diagnostic {
        Diagnostic::error(Code::Mismatch, self.types(output))
            .see(output.origin, "the output")
            .help("declare it with one type in both stages")
    }

    fn too_small(&self, output: &Variable) -> Diagnostic {
        self.mistyped(output).note(format!("the {} stage reads parts that no output covers", self.to.name()))
    }

    /// `output` has the input's name, and feeds all that is read of it.
    fn declared_larger(&self, output: &Variable) -> Option<Diagnostic> {
        let (wanted, given) = (&self.input.shape, &output.shape);
        let is_larger = wanted.components > given.components || wanted.vectors() > given.vectors();
        (is_larger && !output.name.is_empty()).then(|| {
            Diagnostic::warning(Code::DoubtfulInterface, self.types(output))
                .see(output.origin, "the output")
                .note("the parts that are missing are not read, but other linkers refuse this")
                .help("declare it with one type in both stages")
        })
    }

    fn crossed(&self, output: &Variable, meant: &Variable) -> Diagnostic {
        let message = format!(
            "{} gets the {} output {}, not the output {} at location {}",
            self.subject(),
            self.from.name(),
            name(output),
            name(meant),
            meant.location
        );
        Diagnostic::warning(Code::DoubtfulInterface, message)
            .see(output.origin, format!("the output with location {}", self.input.location))
            .note("stages match by location, and glslang's `--auto-map-locations` numbers each stage alone")
            .help("give the varyings explicit locations, or declare them in one order in both stages")
    }
}
