//! Checks uniforms and samplers: those that clash within a stage, and those that two stages declare differently.

use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::{self, sampler_type, type_name};
use super::usage::{StageView, by_entry};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::{Binding, Descriptor, Sampler, Uniform};
use crate::model::source::Origin;

/// What two stages must agree in to mean one uniform.
///
/// glslang may number locations, and lay out its default block, for each stage alone. So a uniform with a name goes
/// by that name within its block, and only one without goes by its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Identity<'a> {
    Named {
        name: &'a str,
        block: Option<(u32, u32, u32)>,
    },
    /// Stages may declare different ranges of the push constants under one name.
    Push {
        name: &'a str,
        offset: u32,
    },
    InBlock {
        block: (u32, u32, u32),
        offset: u32,
    },
    AtLocation(u32),
    SizeOf {
        name: &'a str,
        image: (u32, u32, u32),
        location: Option<u32>,
    },
    StateOf {
        name: &'a str,
        image: (u32, u32, u32),
        sampler: Option<(u32, u32, u32)>,
        location: Option<u32>,
    },
}

fn place(descriptor: Descriptor) -> (u32, u32, u32) {
    (descriptor.set, descriptor.binding, descriptor.element)
}

/// The identity of a uniform, if it has a name or a place.
pub(super) fn identity(uniform: &Uniform) -> Option<Identity<'_>> {
    Some(match (uniform.name.as_str(), &uniform.binding) {
        (_, Binding::Host { .. }) => return None,
        (name, Binding::Push { layout }) => Identity::Push { name, offset: layout.offset },
        (name, &Binding::TextureSize { image, location }) => {
            Identity::SizeOf { name, image: place(image), location }
        }
        (name, &Binding::SamplerState { image, sampler, location }) => {
            Identity::StateOf { name, image: place(image), sampler: sampler.map(place), location }
        }
        ("", Binding::Block { descriptor, layout }) => {
            Identity::InBlock { block: place(*descriptor), offset: layout.offset }
        }
        ("", Binding::Loose { location }) => Identity::AtLocation((*location)?),
        (name, Binding::Block { descriptor, .. }) => {
            Identity::Named { name, block: Some(place(*descriptor)) }
        }
        (name, Binding::Loose { .. }) => Identity::Named { name, block: None },
    })
}

fn live_uniforms<'a>(view: &'a StageView) -> impl Iterator<Item = &'a Uniform> {
    by_entry(&view.usage.uniforms).map(|(entry, _)| &view.interface.uniforms[entry])
}

fn live_samplers<'a>(view: &'a StageView) -> impl Iterator<Item = &'a Sampler> {
    view.usage.samplers.iter().map(|&entry| &view.interface.samplers[entry as usize])
}

/// Reports the uniforms that two stages both use, under one name, with different types.
pub(super) fn check_between(views: &[StageView], diagnostics: &mut Vec<Diagnostic>) {
    if views.iter().filter(|view| !view.usage.uniforms.is_empty()).count() < 2 {
        return;
    }
    let mut seen = FxHashMap::default();
    for view in views {
        for uniform in live_uniforms(view).filter(|uniform| !uniform.name.is_empty()) {
            let &mut (stage, first) = seen.entry(identity(uniform)).or_insert((view.stage, uniform));
            if stage != view.stage && first.shape != uniform.shape {
                let message = format!(
                    "the uniform `{}` has the type {} in the {} stage, but {} in the {} stage",
                    uniform.name,
                    type_name(&uniform.shape),
                    view.stage.name(),
                    type_name(&first.shape),
                    stage.name()
                );
                let error =
                    Diagnostic::error(Code::Mismatch, message).at(uniform.origin).in_stage(view.stage);
                let error = error.see(first.origin, format!("the {} stage's declaration", stage.name()));
                diagnostics
                    .push(error.help("declare it with one type in both stages, or rename one of them"));
            }
        }
    }
}

/// Reports the live uniforms and samplers of one stage that share a location or a binding.
pub(super) fn check_stage(view: &StageView, diagnostics: &mut Vec<Diagnostic>) {
    let first = diagnostics.len();
    check_locations(view, diagnostics);
    check_bindings(view, diagnostics);
    diagnostics[first..].iter_mut().for_each(|diagnostic| diagnostic.stage = Some(view.stage));
}

/// The explicit locations of a loose uniform or a sampler: one for each array element.
#[derive(Clone, Copy)]
struct Span<'a> {
    start: u32,
    end: u64,
    name: &'a str,
    origin: Origin,
}

fn check_locations(view: &StageView, diagnostics: &mut Vec<Diagnostic>) {
    let span = |start, count: u32, name, origin| Span {
        start,
        end: u64::from(start) + u64::from(count),
        name,
        origin,
    };
    let uniforms = live_uniforms(view).filter_map(|uniform| match uniform.binding {
        Binding::Loose { location } => {
            Some(span(location?, uniform.shape.elements(), &*uniform.name, uniform.origin))
        }
        _ => None,
    });
    // The views of one texture share its location.
    let mut seen = FxHashSet::default();
    let samplers = live_samplers(view)
        .filter(|sampler| seen.insert((&sampler.name, sampler.image, sampler.location)))
        .filter_map(|sampler| Some(span(sampler.location?, 1, &*sampler.name, sampler.origin)));
    let mut spans: Vec<Span> = uniforms.chain(samplers).collect();
    spans.sort_by_key(|span| span.start);
    let name = |span: Span| describe::named_or(span.name, || format!("location {}", span.start));
    let mut furthest: Option<Span> = None;
    for span in spans {
        if let Some(earlier) = furthest.filter(|earlier| earlier.end > span.start.into()) {
            let message = format!(
                "the uniforms {} and {} overlap at location {}",
                name(earlier),
                name(span),
                span.start
            );
            let mut error =
                Diagnostic::error(Code::Overlap, message).at(span.origin).see(earlier.origin, name(earlier));
            if earlier.end - 1 > earlier.start.into() {
                error = error.note(format!(
                    "{} takes locations {} to {}",
                    name(earlier),
                    earlier.start,
                    earlier.end - 1
                ));
            }
            diagnostics.push(error.help("give one of them another `location`"));
        }
        furthest = furthest.filter(|earlier| earlier.end >= span.end).or(Some(span));
    }
}

fn check_bindings(view: &StageView, diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = FxHashMap::default();
    // In OpenGL a sampler with a location gets its unit at run time, and its binding is only the first value.
    for sampler in live_samplers(view).filter(|sampler| sampler.location.is_none()) {
        let first: &Sampler = seen.entry(place(sampler.image)).or_insert(sampler);
        if (first.kind, first.view.layers) != (sampler.kind, sampler.view.layers) {
            let message = format!(
                "the {} {} and the {} {} are both read, and both have set {}, binding {}",
                sampler_type(first),
                describe::sampler(first),
                sampler_type(sampler),
                describe::sampler(sampler),
                sampler.image.set,
                sampler.image.binding
            );
            let error = Diagnostic::error(Code::Overlap, message).at(sampler.origin);
            let error = error
                .see(first.origin, describe::sampler(first))
                .note("one binding holds one kind of texture");
            diagnostics.push(error.help("give one of them another `binding`"));
        }
    }
}
