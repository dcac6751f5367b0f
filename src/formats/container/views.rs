//! `.ar20.formats`: how texture units and colour surfaces must be set up, where that is not the default.

use super::stored::{Stored, seal};
use super::{damaged, v1};
use crate::model::diagnostic::Outcome;
use crate::model::program::Program;

/// The section, unless it would be empty.
pub(super) fn section(program: &Program) -> Option<Vec<u8>> {
    fn unusual<T: Default + PartialEq>(all: impl Iterator<Item = T>) -> Vec<(T, u32)> {
        all.zip(0..).filter(|(each, _)| *each != T::default()).collect()
    }
    let views = unusual(program.interfaces.fragment.samplers.iter().map(|sampler| sampler.view));
    let surfaces = unusual(program.fragment.iter().flat_map(|stage| stage.surfaces));
    (!views.is_empty() || !surfaces.is_empty()).then(|| {
        seal(|out| {
            Vec::<(v1::View, u32)>::store(&views, out);
            Vec::<(v1::Surface, u32)>::store(&surfaces, out);
        })
    })
}

pub(super) fn load(stored: v1::Formats, program: &mut Program) -> Outcome<()> {
    let out_of_range = || damaged("a format belongs to no sampler or colour output");
    for (view, index) in stored.views {
        program.interfaces.fragment.samplers.get_mut(index as usize).ok_or_else(out_of_range)?.view =
            view.load();
    }
    let Some(fragment) = &mut program.fragment else { return Ok(()) };
    for (surface, output) in stored.surfaces {
        *fragment.surfaces.get_mut(output as usize).ok_or_else(out_of_range)? = surface.load();
    }
    Ok(())
}
