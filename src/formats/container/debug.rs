//! A program's debug information to and from `.debug_ar20`.
//!
//! The section holds what DWARF cannot: embedded source, on which addr2line fails, the variable behind each
//! value, and the call chain of every operation that shares an instruction.

use super::stored::{Stored, seal_with_sites};
use super::{DEBUG, Section, VARIABLES, damaged, v1, variables};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Interface;
use crate::model::program::{CodeLine, Program};
use crate::model::source::{Origin, Site, SourceMap};
use crate::model::variables::Variables;

/// Appends the sections of lines and variables, without the sites that nothing refers to.
pub(super) fn write(program: &Program, sections: &mut Vec<Section>) {
    let sources = &program.sources;
    let lines = [
        program.vertex.as_ref().map_or(&[][..], |vertex| &vertex.lines),
        program.fragment.as_ref().map_or(&[], |fragment| &fragment.lines),
    ];
    let interfaces = [&program.interfaces.vertex, &program.interfaces.fragment];
    let declared = || interfaces.into_iter().flat_map(declarations);
    let described = variables::of_stages(program);

    let count = sources.origin_count();
    let mut table = SiteTable { sources, numbers: vec![0; count], sites: Vec::with_capacity(count) };
    lines.into_iter().flatten().for_each(|line| table.add(line.origin));
    declared().for_each(|origin| table.add(origin));
    described.into_iter().flatten().flat_map(Variables::origins).for_each(|origin| table.add(origin));

    // The fields of `v1::Debug`.
    let debug = seal_with_sites(&table.numbers, |out| {
        Vec::<v1::SourceFile>::store(&sources.files, out);
        Vec::<v1::Function>::store(&sources.functions, out);
        out.put(&sources.variables);
        out.list(table.sites.iter().copied(), v1::Site::store);
        lines.into_iter().for_each(|lines| out.list(lines.iter(), v1::CodeLine::store));
        out.put(declared().count());
        declared().for_each(|origin| u32::store(&origin, out));
    });
    sections.push(Section::bytes(DEBUG, debug.into()));
    if let Some(stages) = described {
        let bytes = seal_with_sites(&table.numbers, |out| {
            stages.into_iter().for_each(|stage| variables::Variables::store(stage, out));
        });
        sections.push(Section::bytes(VARIABLES, bytes.into()));
    }
}

/// Numbers sites in the order of their first use, each call before the sites inlined at it.
struct SiteTable<'a> {
    sources: &'a SourceMap,
    /// By [`Origin::index`]; 0 until the site is stored.
    numbers: Vec<u32>,
    sites: Vec<&'a Site>,
}

impl SiteTable<'_> {
    fn add(&mut self, origin: Origin) {
        let mut pending = smallvec::SmallVec::<[(Origin, &Site); 8]>::new();
        let mut next = origin;
        while let Some(site) = self.sources.site(next).filter(|_| self.numbers[next.index()] == 0) {
            pending.push((next, site));
            next = site.inlined_at;
        }
        while let Some((origin, site)) = pending.pop() {
            self.sites.push(site);
            self.numbers[origin.index()] = self.sites.len() as u32;
        }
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
    load_sites(debug.sites.load(), sources).ok_or_else(inconsistent)?;
    let count = sources.origin_count();
    let is_known = |origin: Origin| origin.index() < count;

    let lines = |stored: Vec<v1::CodeLine>, words: usize| {
        let lines: Vec<CodeLine> = stored.load();
        let is_sound = |line: &CodeLine| {
            is_known(line.origin) && u64::from(line.offset) + u64::from(line.size) <= 4 * words as u64
        };
        let are_sound = lines.is_sorted_by_key(|line| line.offset) && lines.iter().all(is_sound);
        are_sound.then_some(lines).ok_or_else(inconsistent)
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
        *declared = Some(Origin::at(number)).filter(|&origin| is_known(origin)).ok_or_else(inconsistent)?;
    }
    Ok(())
}

/// Adds the sites, unless an index is out of range.
fn load_sites(sites: Vec<Site>, sources: &mut SourceMap) -> Option<()> {
    let within = |index: Option<u32>, count: usize| index.is_none_or(|index| (index as usize) < count);
    let mut definitions = sources.functions.iter().map(|function| function.defined_at.map(|(file, _)| file));
    definitions.all(|file| within(file, sources.files.len())).then_some(())?;

    for site in sites {
        let is_sound = within(Some(site.file), sources.files.len())
            && within(site.function, sources.functions.len())
            && within(site.variable, sources.variables.len())
            && site.inlined_at.index() < sources.origin_count();
        sources.add(is_sound.then_some(site)?);
    }
    Some(())
}

pub(super) fn inconsistent() -> Box<crate::model::diagnostic::Diagnostic> {
    damaged("its debug information does not fit its code")
}
