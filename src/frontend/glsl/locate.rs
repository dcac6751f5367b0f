//! Numbers for what GLSL matches by name, since SPIR-V matches by number.

use rustc_hash::FxHashMap;

use crate::model::interface::Variable;

/// The things that are numbered apart from each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Varying,
    /// Outside blocks.
    Uniform,
    /// Its number is a binding.
    Block,
}

#[derive(Default)]
pub(super) struct Locations {
    by_name: [FxHashMap<String, u32>; 3],
    ends: [u32; 3],
}

impl Locations {
    /// Numbers `names` from 0. Each comes with the count of numbers that it takes, which `others` may raise.
    pub fn number(&mut self, class: Class, names: &[(&str, u32)], others: &[(&str, u32)]) {
        let mut spans = FxHashMap::default();
        for &(name, span) in names.iter().chain(others) {
            let widest = spans.entry(name).or_insert(0);
            *widest = span.max(*widest);
        }
        let end = &mut self.ends[class as usize];
        for (name, span) in names.iter().filter_map(|&(name, _)| spans.remove_entry(name)) {
            self.by_name[class as usize].insert(name.to_owned(), *end);
            *end = end.saturating_add(span);
        }
    }

    /// The number that a name was given, or else a large one that follows from the name alone.
    pub fn of(&self, class: Class, name: &str) -> u32 {
        self.by_name[class as usize].get(name).copied().unwrap_or_else(|| Variable::location_for(name))
    }

    /// One more than the last number that was given.
    pub fn end(&self, class: Class) -> u32 {
        self.ends[class as usize]
    }
}
