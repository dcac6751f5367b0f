//! A program's debug information to and from `.debug_ar20`.
//!
//! The section holds what DWARF cannot: embedded source, on which addr2line fails, the variable behind each
//! value, and the call chain of every operation that shares an instruction.

use super::stored::Stored;
use super::{damaged, v1, variables};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Interface;
use crate::model::program::{CodeLine, Program};
use crate::model::source::{Origin, Site, SourceMap};

const USUAL_SITES: usize = 128;

/// The debug information of `program`, without the sites that nothing refers to.
pub(super) fn store(program: &Program) -> (v1::Debug, Option<variables::Payload>) {
    let sources = &program.sources;
    let mut sites = SiteTable {
        sources,
        numbers: vec![0; sources.origin_count()],
        sites: Vec::with_capacity(USUAL_SITES),
    };
    let mut lines = |lines: &[CodeLine]| {
        let store = |line: &CodeLine| v1::CodeLine {
            offset: line.offset,
            size: line.size,
            origin: sites.number(line.origin),
        };
        lines.iter().map(store).collect()
    };
    let vertex_lines = lines(program.vertex.as_ref().map_or(&[], |vertex| &vertex.lines));
    let fragment_lines = lines(program.fragment.as_ref().map_or(&[], |fragment| &fragment.lines));
    let interfaces = [&program.interfaces.vertex, &program.interfaces.fragment];
    let declarations = interfaces.into_iter().flat_map(declarations).map(|at| sites.number(at)).collect();
    let variables = variables::store(program, |origin| sites.number(origin));
    let debug = v1::Debug {
        files: Stored::store(&sources.files),
        functions: Stored::store(&sources.functions),
        variables: sources.variables.clone(),
        sites: sites.sites,
        vertex_lines,
        fragment_lines,
        declarations,
    };
    (debug, variables)
}

/// Numbers sites in the order of their first use, each call before the sites inlined at it.
struct SiteTable<'a> {
    sources: &'a SourceMap,
    /// By [`Origin::index`]; 0 until the site is stored.
    numbers: Vec<u32>,
    sites: Vec<v1::Site>,
}

impl SiteTable<'_> {
    fn number(&mut self, origin: Origin) -> u32 {
        let mut pending = smallvec::SmallVec::<[(Origin, &Site); 8]>::new();
        let mut next = origin;
        while let Some(site) = self.sources.site(next).filter(|_| self.numbers[next.index()] == 0) {
            pending.push((next, site));
            next = site.inlined_at;
        }
        for (origin, &Site { file, line, column, function, inlined_at, variable }) in
            pending.into_iter().rev()
        {
            let inlined_at = self.numbers[inlined_at.index()];
            self.sites.push(v1::Site { file, line, column, function, inlined_at, variable });
            self.numbers[origin.index()] = self.sites.len() as u32;
        }
        self.numbers[origin.index()]
    }
}

fn declarations(interface: &Interface) -> impl Iterator<Item = Origin> {
    let variables = interface.inputs.iter().chain(&interface.outputs).map(|variable| variable.origin);
    let uniforms = interface.uniforms.iter().map(|uniform| uniform.origin);
    variables.chain(uniforms).chain(interface.samplers.iter().map(|sampler| sampler.origin))
}

fn declarations_mut(interface: &mut Interface) -> impl Iterator<Item = &mut Origin> {
    let variables = interface.inputs.iter_mut().chain(&mut interface.outputs).map(|each| &mut each.origin);
    let uniforms = interface.uniforms.iter_mut().map(|uniform| &mut uniform.origin);
    variables.chain(uniforms).chain(interface.samplers.iter_mut().map(|sampler| &mut sampler.origin))
}

/// Gives `program`, which has its code, the debug information in `debug`.
pub(super) fn load(debug: v1::Debug, program: &mut Program) -> Outcome<()> {
    let sources = &mut program.sources;
    sources.files = debug.files.load();
    sources.functions = debug.functions.load();
    sources.variables = debug.variables;
    let origins = load_sites(debug.sites, sources).ok_or_else(inconsistent)?;
    let origin = |number: u32| origins.get(number as usize).copied().ok_or_else(inconsistent);

    let lines = |stored: Vec<v1::CodeLine>, words: usize| {
        let inside = |line: &v1::CodeLine| u64::from(line.offset) + u64::from(line.size) <= 4 * words as u64;
        if !stored.is_sorted_by_key(|line| line.offset) || !stored.iter().all(inside) {
            return Err(inconsistent());
        }
        let load = |line: v1::CodeLine| {
            Ok(CodeLine { offset: line.offset, size: line.size, origin: origin(line.origin)? })
        };
        stored.into_iter().map(load).collect()
    };
    if let Some(vertex) = &mut program.vertex {
        vertex.lines = lines(debug.vertex_lines, vertex.code.as_flattened().len())?;
    }
    if let Some(fragment) = &mut program.fragment {
        fragment.lines =
            lines(debug.fragment_lines, fragment.passes.iter().map(|pass| pass.code.len()).sum())?;
    }
    let interfaces = [&mut program.interfaces.vertex, &mut program.interfaces.fragment];
    for (declared, number) in interfaces.into_iter().flat_map(declarations_mut).zip(debug.declarations) {
        *declared = origin(number)?;
    }
    Ok(())
}

/// The origin for each stored number, or `None` if an index is out of range.
fn load_sites(sites: Vec<v1::Site>, sources: &mut SourceMap) -> Option<Vec<Origin>> {
    let within = |index: Option<u32>, count: usize| index.is_none_or(|index| (index as usize) < count);
    let mut definitions = sources.functions.iter().map(|function| function.defined_at.map(|(file, _)| file));
    definitions.all(|file| within(file, sources.files.len())).then_some(())?;

    let mut origins = vec![Origin::NONE];
    for v1::Site { file, line, column, function, inlined_at, variable } in sites {
        let known = within(Some(file), sources.files.len())
            && within(function, sources.functions.len())
            && within(variable, sources.variables.len());
        let inlined_at = *origins.get(inlined_at as usize).filter(|_| known)?;
        origins.push(sources.add(Site { file, line, column, function, inlined_at, variable }));
    }
    Some(origins)
}

pub(super) fn inconsistent() -> Box<crate::model::diagnostic::Diagnostic> {
    damaged("its debug information does not fit its code")
}
