//! Turns a replay into the steps of a trace.

use rustc_hash::FxHashMap;

use super::replay::{Number, Replay, Source};
use crate::formats::trace::{Kind, Step, printf};
use crate::link::describe::type_name;
use crate::model::source::{Origin, SourceMap};
use crate::model::source_text::numbered_lines;
use crate::model::variables::{Action, Member, Type, Variables};

/// The machine and the reference part where they are further apart than this, times the reference if that is larger
/// than 1. It is two steps of a colour.
const PARTING: f32 = 2.0 / 255.0;

fn parts(number: &Number) -> bool {
    let allowed = PARTING * number.reference.abs().max(1.0);
    number.reference.is_finite()
        && ((number.machine - number.reference).abs() > allowed || number.machine.is_nan())
}

/// The path from a variable of type `whole` to the part of type `ty` that starts at its scalar `first`.
fn path(all: &Variables, sizes: &[u32], mut whole: u32, mut first: u32, ty: u32) -> String {
    let mut path = String::new();
    while whole != ty {
        match all.types[whole as usize] {
            Type::Scalar(_) => break,
            Type::Vector { part, .. } | Type::Matrix { part, .. } | Type::Array { part, .. } => {
                let (size, is_vector) =
                    (sizes[part as usize], matches!(all.types[whole as usize], Type::Vector { .. }));
                path += &match ["x", "y", "z", "w"].get(first as usize).filter(|_| is_vector) {
                    Some(lane) => format!(".{lane}"),
                    None => format!("[{}]", first / size),
                };
                (whole, first) = (part, first % size);
            }
            Type::Struct { ref members, .. } => {
                let mut members = members.iter();
                let holds = |member: &&Member| {
                    first.checked_sub(sizes[member.ty as usize]).map(|rest| first = rest).is_none()
                };
                let Some(member) = members.find(holds) else { break };
                path += &format!(".{}", member.name);
                whole = member.ty;
            }
        }
    }
    path
}

/// What the steps of one stage are made with.
pub(super) struct Describer<'a> {
    sources: &'a SourceMap,
    pub source: Source<'a>,
    sizes: Vec<u32>,
    /// The text of each line, by its file and its number.
    lines: FxHashMap<(u32, u32), &'a str>,
}

impl<'a> Describer<'a> {
    pub fn new(sources: &'a SourceMap, source: Source<'a>) -> Self {
        let lines = (0..).zip(&sources.files).flat_map(|(index, file)| {
            let lines = numbered_lines(file.text.as_deref().unwrap_or_default(), &file.path);
            lines.map(move |(number, text)| ((index, number), text))
        });
        Describer { sources, sizes: source.variables.sizes(), source, lines: lines.collect() }
    }

    /// What a write's step is called. The members of a block without a name go by their own.
    pub fn name(&self, action: &Action) -> Option<String> {
        let &Action::Write { variable, first, ty } = action else { return None };
        let (all, variable) = (self.source.variables, &self.source.variables.variables[variable as usize]);
        let name = variable.name.clone() + &path(all, &self.sizes, variable.ty, first, ty);
        Some(name.trim_start_matches('.').to_owned())
    }

    /// Each input that the source reads, with its scalars up to the last that it reads.
    pub fn inputs<const LANES: usize>(&self, replay: &Replay<LANES>, lane: usize) -> Vec<(u32, Vec<Number>)> {
        let mut scalars: Vec<_> = self.source.inputs().collect();
        scalars.sort_unstable();
        let input = |scalars: &[(u32, u32, _)]| {
            let mut numbers = Vec::new();
            for &(_, index, value) in scalars.iter().filter(|scalar| scalar.1 < 256) {
                numbers.resize(index as usize, Number::UNKNOWN);
                numbers.push(replay.value(value, lane));
            }
            (scalars[0].0, numbers)
        };
        scalars.chunk_by(|a, b| a.0 == b.0).map(input).collect()
    }

    /// The inputs, and then what the lines did up to any discard.
    pub fn steps<const LANES: usize>(&self, replay: &Replay<LANES>, lane: usize) -> Vec<Step> {
        let (all, mut steps) = (self.source.variables, Vec::new());
        for (variable, numbers) in self.inputs(replay, lane) {
            let input = &self.source.interface.inputs[variable as usize];
            let step = self.step(Kind::Input, input.origin, &numbers);
            steps.push(Step { name: Some(input.name.clone()), ty: Some(type_name(&input.shape)), ..step });
        }
        for (event, numbers) in replay.events(lane) {
            let event = &all.events[event];
            let (kind, ty) = match event.action {
                Action::Read { .. } => continue,
                Action::Write { ty, .. } => (Kind::Write, Some(ty)),
                Action::Branch { ty } => (Kind::Branch, Some(ty)),
                Action::Return { ty } => (Kind::Return, Some(ty)),
                Action::Discard => (Kind::Discard, None),
                Action::Print { .. } => (Kind::Print, None),
            };
            let mut step = self.step(kind, event.origin, numbers);
            (step.name, step.ty) = (self.name(&event.action), ty.map(|ty| all.type_name(ty)));
            if let Action::Print { format, types } = &event.action {
                let mut rest = &step.machine[..];
                let arguments =
                    types.iter().filter_map(|&ty| rest.split_off(..self.sizes[ty as usize] as usize));
                step.text = Some(printf(format, arguments));
            }
            steps.push(step);
        }
        steps
    }

    fn step(&self, kind: Kind, origin: Origin, numbers: &[Number]) -> Step {
        let site = self.sources.site(origin);
        let function = site.and_then(|site| site.function);
        Step {
            kind,
            file: site.map(|site| self.sources.files[site.file as usize].path.clone()),
            line: site.map(|site| site.line).filter(|&line| line != 0),
            source: site
                .and_then(|site| self.lines.get(&(site.file, site.line)))
                .map(|&text| text.to_owned()),
            function: function.map(|index| self.sources.functions[index as usize].name.clone()),
            depth: self.sources.chain(origin).count().saturating_sub(1) as u32,
            name: None,
            ty: None,
            machine: numbers.iter().map(|number| number.machine).collect(),
            reference: numbers.iter().map(|number| number.reference).collect(),
            registers: numbers.iter().map(|number| Some(number.register?.name(self.source.stage))).collect(),
            parts: numbers.iter().any(parts),
            text: None,
        }
    }
}
