//! Lists a program's resources, and gives its loose uniforms their locations.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::{sampler_type, type_name};
use super::uniforms::identity;
use super::usage::{Member, StageView, Usage, by_entry, groups};
use crate::model::interface::{Binding, Sampler, Stage, Uniform, Variable};
use crate::model::resource::{Resource, ResourceKind};

/// Every live resource once: the inputs and outputs of each stage, then the uniforms, then the samplers.
pub(super) fn list(views: &[StageView]) -> Vec<Resource> {
    let live_entries = |view: &StageView| {
        let Usage { inputs, outputs, uniforms, samplers } = &view.usage;
        [inputs, outputs, uniforms].map(|members| by_entry(members).count()).iter().sum::<usize>()
            + samplers.len()
    };
    let mut rows = Vec::with_capacity(views.iter().map(live_entries).sum());
    for view in views {
        let sides = [
            (ResourceKind::Input, &view.interface.inputs, &view.usage.inputs),
            (ResourceKind::Output, &view.interface.outputs, &view.usage.outputs),
        ];
        for (kind, variables, used) in sides {
            rows.extend(
                by_entry(used)
                    .map(|(entry, _)| variable_row(kind, &variables[entry], (view.stage, entry as u32))),
            );
        }
    }
    let mut loose = list_uniforms(views, &mut rows);
    for view in views {
        // The views of one texture through one sampler are one resource.
        let mut seen = FxHashSet::default();
        for &entry in &view.usage.samplers {
            let sampler = &view.interface.samplers[entry as usize];
            if !seen.insert((&sampler.name, sampler.image, sampler.sampler, sampler.location)) {
                continue;
            }
            loose.extend(sampler.location.map(|_| (rows.len(), 1)));
            rows.push(sampler_row(sampler, (view.stage, entry)));
        }
    }
    assign_locations(views, &mut rows, &loose);
    rows
}

fn row(name: &str, kind: ResourceKind, type_name: String, user: (Stage, u32)) -> Resource {
    Resource {
        name: name.to_owned(),
        kind,
        type_name,
        users: vec![user],
        location: None,
        component: None,
        descriptor: None,
        offset: None,
        referenced: None,
    }
}

fn variable_row(kind: ResourceKind, variable: &Variable, user: (Stage, u32)) -> Resource {
    Resource {
        location: (!variable.vertex_index).then_some(variable.location),
        component: (variable.component != 0).then_some(variable.component),
        ..row(&variable.name, kind, type_name(&variable.shape), user)
    }
}

fn sampler_row(sampler: &Sampler, user: (Stage, u32)) -> Resource {
    Resource {
        location: sampler.location,
        descriptor: Some((sampler.image.set, sampler.image.binding)),
        ..row(&sampler.name, ResourceKind::Sampler, sampler_type(sampler), user)
    }
}

fn uniform_row(uniform: &Uniform, reads: &[Member], user: (Stage, u32)) -> Resource {
    let shape = &uniform.shape;
    let mut row = row(&uniform.name, ResourceKind::Uniform, type_name(shape), user);
    row.referenced = (!shape.dimensions.is_empty()).then(|| groups(reads, shape.element_size()).collect());
    match &uniform.binding {
        Binding::Block { descriptor, layout } => {
            (row.descriptor, row.offset) = (Some((descriptor.set, descriptor.binding)), Some(layout.offset));
        }
        Binding::Push { layout } => row.offset = Some(layout.offset),
        Binding::Loose { location } => row.location = *location,
        Binding::TextureSize { image, .. } | Binding::SamplerState { image, .. } => {
            row.descriptor = Some((image.set, image.binding))
        }
        Binding::Host { .. } => {}
    }
    row
}

/// Adds a row for each uniform. Returns the rows of the loose ones, with the number of locations that each takes.
fn list_uniforms(views: &[StageView], rows: &mut Vec<Resource>) -> Vec<(usize, u32)> {
    let mut loose = Vec::new();
    let mut earlier = FxHashMap::default();
    let may_share = views.iter().filter(|view| !view.usage.uniforms.is_empty()).count() > 1;
    for view in views {
        for (entry, reads) in by_entry(&view.usage.uniforms) {
            let uniform = &view.interface.uniforms[entry];
            let new = uniform_row(uniform, reads, (view.stage, entry as u32));
            let index = identity(uniform)
                .filter(|_| may_share)
                .map_or(rows.len(), |key| *earlier.entry(key).or_insert(rows.len()));
            let shared = |old: &Resource| {
                old.type_name == new.type_name && old.users.iter().all(|&(stage, _)| stage != view.stage)
            };
            if rows.get(index).is_some_and(shared) {
                merge(&mut rows[index], new);
                continue;
            }
            if matches!(uniform.binding, Binding::Loose { .. }) {
                loose.push((rows.len(), uniform.shape.elements()));
            }
            rows.push(new);
        }
    }
    loose
}

/// Joins a second stage's use of a uniform to its row.
fn merge(row: &mut Resource, other: Resource) {
    row.users.extend(other.users);
    row.location = row.location.or(other.location);
    row.offset = row.offset.filter(|&offset| Some(offset) == other.offset);
    if let (Some(elements), Some(more)) = (&mut row.referenced, other.referenced) {
        elements.extend(more);
        elements.sort_unstable();
        elements.dedup();
    }
}

/// Ranges of locations, sorted, none touching another.
#[derive(Default)]
struct Taken(Vec<Range<u64>>);

impl Taken {
    /// Takes `count` locations from `start`, and tells whether all were free.
    fn take(&mut self, start: u32, count: u32) -> bool {
        let new = u64::from(start)..u64::from(start) + u64::from(count);
        let first = self.0.partition_point(|old| old.end < new.start);
        let touching = first..self.0.partition_point(|old| old.start <= new.end);
        let neighbours = &self.0[touching.clone()];
        let free = neighbours.iter().all(|old| old.end == new.start || old.start == new.end);
        let joined = neighbours.iter().fold(new, |all, old| all.start.min(old.start)..all.end.max(old.end));
        self.0.splice(touching, [joined]);
        free
    }

    /// Takes the first hole of `count` locations.
    fn fill(&mut self, count: u32) -> Option<u32> {
        let mut start = 0;
        for range in &self.0 {
            if start + u64::from(count) <= range.start {
                break;
            }
            start = range.end;
        }
        let start = u32::try_from(start).ok()?;
        self.take(start, count);
        Some(start)
    }
}

/// Keeps the explicit locations of the `loose` rows, and puts the others in the holes.
///
/// Where two stages give one location to different uniforms, as glslang's automatic numbering does, the later one
/// counts as having none. One without a name keeps its location even so, as nothing else tells what it is.
fn assign_locations(views: &[StageView], rows: &mut [Resource], loose: &[(usize, u32)]) {
    let mut taken = Taken::default();
    let mut homeless = Vec::new();
    for &(index, count) in loose {
        let row = &rows[index];
        if !row.location.is_some_and(|start| taken.take(start, count) || row.name.is_empty()) {
            homeless.push((index, count));
        }
    }
    if homeless.is_empty() {
        return;
    }
    // As in OpenGL, an explicit location stays reserved when its uniform is not live.
    for uniform in views.iter().flat_map(|view| &view.interface.uniforms) {
        if let Binding::Loose { location: Some(start) } = uniform.binding {
            taken.take(start, uniform.shape.elements());
        }
    }
    for (index, count) in homeless {
        rows[index].location = taken.fill(count);
    }
}

#[cfg(test)]
mod tests {
    use super::Taken;

    #[test]
    fn holes_are_filled_first_fit() {
        let mut taken = Taken::default();
        assert!(taken.take(0, 1) && taken.take(5, 1) && taken.take(2, 1));
        assert_eq!([3, 2, 1, 1].map(|count| taken.fill(count)), [6, 3, 1, 9].map(Some));
        assert!(!taken.take(9, 2) && taken.take(11, u32::MAX));
        assert_eq!(taken.fill(1), None);
    }
}
