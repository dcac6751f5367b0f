//! The tree of functions and inlined calls behind a stage's code, with the bytes that each covers.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::program::CodeLine;
use crate::model::source::{Origin, Site, SourceMap};

/// Deeper calls count as part of the call at this depth, since writers and readers of DWARF recurse on it.
const MAX_DEPTH: usize = 128;

/// One function, as reached through one chain of calls.
pub(super) struct Scope<'a> {
    pub function: Option<u32>,
    /// The scope that made the call, which is an earlier one, and the call. `None` for an entry point.
    pub caller: Option<(usize, &'a Site)>,
    /// Byte offsets in rising order, those of its callees included.
    pub ranges: SmallVec<[Range<u32>; 4]>,
    depth: usize,
}

/// What lies directly in a scope or in the unit, by its index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Member {
    Scope(usize),
    Declaration(usize),
}

/// The scopes of `lines`, callers first. An instruction belongs to the first of its lines that has an origin.
///
/// Also each scope and each of `declarations` with the scope that holds it, sorted. That need have no code.
pub(super) fn scopes<'a>(
    lines: &[CodeLine],
    declarations: impl Iterator<Item = Origin>,
    sources: &'a SourceMap,
) -> (Vec<Scope<'a>>, Vec<(Option<usize>, Member)>) {
    let mut tree = Tree { sources, scopes: Vec::new(), by_call: FxHashMap::default() };
    let mut covered = 0;
    for line in lines {
        let Some(site) = sources.site(line.origin) else { continue };
        let range = line.offset.max(covered)..line.offset + line.size;
        if range.is_empty() {
            continue;
        }
        covered = range.end;
        let mut next = Some(tree.scope_of(site));
        while let Some(index) = next {
            let scope = &mut tree.scopes[index];
            match scope.ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => scope.ranges.push(range.clone()),
            }
            next = scope.caller.map(|(caller, _)| caller);
        }
    }
    let owners = declarations.map(|origin| sources.site(origin).map(|site| tree.scope_of(site)));
    let mut members = Vec::with_capacity(owners.size_hint().0 + 4);
    members.extend(owners.zip((0..).map(Member::Declaration)));
    let callers = tree.scopes.iter().map(|scope| scope.caller.map(|(caller, _)| caller));
    members.extend(callers.zip((0..).map(Member::Scope)));
    members.sort_unstable();
    (tree.scopes, members)
}

struct Tree<'a> {
    sources: &'a SourceMap,
    scopes: Vec<Scope<'a>>,
    by_call: FxHashMap<(Origin, Option<u32>), usize>,
}

impl<'a> Tree<'a> {
    /// The scope that holds `site`, made with its callers if it is new.
    fn scope_of(&mut self, site: &'a Site) -> usize {
        let key = |site: &Site| (site.inlined_at, site.function);
        if let Some(&known) = self.by_call.get(&key(site)) {
            return known;
        }
        let mut missing = SmallVec::<[&Site; 8]>::new();
        let mut found = None;
        for site in std::iter::once(site).chain(self.sources.chain(site.inlined_at)) {
            found = self.by_call.get(&key(site)).copied();
            if found.is_some() {
                break;
            }
            missing.push(site);
        }
        for site in missing.into_iter().rev() {
            let depth = found.map_or(0, |caller| self.scopes[caller].depth + 1);
            if depth <= MAX_DEPTH {
                let caller = found.zip(self.sources.site(site.inlined_at));
                self.scopes.push(Scope { function: site.function, caller, ranges: SmallVec::new(), depth });
                found = Some(self.scopes.len() - 1);
            }
            self.by_call.extend(found.map(|scope| (key(site), scope)));
        }
        found.expect("an entry point's scope is never too deep")
    }
}
