//! Writes DWARF 5: for each stage one unit, with a line table, the tree of inlined calls and the variables.
//!
//! Entries are written once and in order, each after those that it refers to: the types, the inlined functions,
//! the entry points with all that is inside them, and the globals.

mod bytes;
mod expression;
mod lines;
pub(crate) mod locations;
mod scopes;
mod variables;

use std::ops::Range;

use gimli::SectionId;
use gimli::constants::*;

use self::bytes::{Bytes, Entry, Info, Lists, Reference};
use self::lines::Files;
use self::scopes::Scope;
use self::variables::Describer;
use super::{FRAGMENT_ADDRESS, Section, VERTEX_ADDRESS};
use crate::model::program::{CodeLine, Program};
use crate::model::source::{Function, Origin, SourceMap};
use crate::model::variables::{Role, Variables};

const PRODUCER: &str = concat!("ar20c ", env!("CARGO_PKG_VERSION"));
/// Paths stand as the modules give them, relative to wherever the shaders were built.
const DIRECTORY: &str = ".";

/// Appends the `.debug_*` sections of `program`.
pub(super) fn write(program: &Program, sections: &mut Vec<Section>) {
    let mut out = Sections {
        info: Info::new(),
        lines: Bytes::with_capacity(512),
        ranges: Lists::default(),
        locations: Lists::default(),
    };
    let mut add = |address: u32, words: usize, lines: &[CodeLine], variables| {
        out.unit(address..address + 4 * words as u32, lines, variables, &program.sources);
    };
    if let Some(vertex) = &program.vertex {
        add(VERTEX_ADDRESS, vertex.code.as_flattened().len(), &vertex.lines, &vertex.variables);
    }
    if let Some(fragment) = &program.fragment {
        let words = fragment.passes.iter().map(|pass| pass.code.len()).sum();
        add(FRAGMENT_ADDRESS, words, &fragment.lines, &fragment.variables);
    }
    if out.info.bytes.offset() == 0 {
        return;
    }
    let written = [
        (SectionId::DebugAbbrev, out.info.abbreviations()),
        (SectionId::DebugLine, out.lines),
        (SectionId::DebugRngLists, out.ranges.bytes),
        (SectionId::DebugLocLists, out.locations.bytes),
        (SectionId::DebugInfo, out.info.bytes),
    ];
    for (id, Bytes(data)) in written.into_iter().filter(|(_, bytes)| bytes.offset() > 0) {
        sections.push(Section::bytes(id.name(), data.into()));
    }
}

struct Sections {
    info: Info,
    lines: Bytes,
    ranges: Lists,
    locations: Lists,
}

impl Sections {
    /// Adds the unit for the code at `addresses`, unless none of it has a line.
    fn unit(
        &mut self,
        addresses: Range<u32>,
        lines: &[CodeLine],
        variables: &Variables,
        sources: &SourceMap,
    ) {
        // The last instruction is the stage's own: code that moved in from the other stage only feeds it.
        let Some(main) = lines.iter().rev().find_map(|line| sources.chain(line.origin).last()) else {
            return;
        };
        let start = self.info.open_unit();
        let mut root = self.info.entry(DW_TAG_compile_unit, true);
        root.string(DW_AT_producer, PRODUCER);
        // DWARF 5 has no code for a shading language, and C's is the nearest.
        root.number(DW_AT_language, DW_LANG_C99.0);
        root.string(DW_AT_name, &sources.files[main.file as usize].path);
        root.string(DW_AT_comp_dir, DIRECTORY);
        root.address(DW_AT_low_pc, addresses.start);
        root.number(DW_AT_high_pc, addresses.len() as u32);
        root.offset(DW_AT_stmt_list, self.lines.offset());
        root.end();

        let locals = variables
            .variables
            .iter()
            .map(|it| if it.role == Role::Global { Origin::NONE } else { it.origin });
        let (scopes, members) = scopes::scopes(lines, locals, sources);
        let mut unit = Unit {
            describer: Describer::new(variables, &mut self.info),
            out: self,
            sources,
            files: Files::new(main.file, sources),
            functions: vec![None; sources.functions.len()],
            scopes: &scopes,
            members: &members,
        };
        unit.inlined_functions();
        unit.members(unit.members_of(None));
        let files = unit.files;
        self.info.end_children();
        self.info.bytes.close(start);
        self.ranges.end_unit();
        self.locations.end_unit();
        lines::write(&mut self.lines, addresses, lines, files, sources);
    }
}

/// A unit whose entries are being written.
struct Unit<'a> {
    out: &'a mut Sections,
    sources: &'a SourceMap,
    files: Files,
    /// The entry that all inlined calls of a function refer to, by its index in `sources`.
    functions: Vec<Option<Reference>>,
    scopes: &'a [Scope<'a>],
    members: &'a [(Option<usize>, scopes::Member)],
    describer: Option<Describer<'a>>,
}

impl<'a> Unit<'a> {
    fn inlined_functions(&mut self) {
        for index in self.scopes.iter().filter_map(|scope| scope.caller.and(scope.function)) {
            self.functions[index as usize].get_or_insert_with(|| {
                let mut entry = self.out.info.entry(DW_TAG_subprogram, false);
                describe_function(&mut entry, &self.sources.functions[index as usize], &mut self.files);
                entry.number(DW_AT_inline, DW_INL_inlined.0);
                entry.end()
            });
        }
    }

    fn members_of(&self, scope: Option<usize>) -> &'a [(Option<usize>, scopes::Member)] {
        let rest = &self.members[self.members.partition_point(|member| member.0 < scope)..];
        &rest[..rest.partition_point(|member| member.0 == scope)]
    }

    /// Its depth is limited with that of the scopes.
    fn members(&mut self, members: &[(Option<usize>, scopes::Member)]) {
        for &(owner, member) in members {
            match member {
                scopes::Member::Scope(index) => self.scope(index),
                scopes::Member::Declaration(index) => self.variable(index, owner.is_some()),
            }
        }
    }

    fn scope(&mut self, index: usize) {
        let (scope, members) = (&self.scopes[index], self.members_of(Some(index)));
        let tag = if scope.caller.is_some() { DW_TAG_inlined_subroutine } else { DW_TAG_subprogram };
        let mut entry = self.out.info.entry(tag, !members.is_empty());
        let function = scope.function.map(|index| index as usize);
        if let Some((_, call)) = scope.caller {
            if let Some(callee) = function.and_then(|index| self.functions[index]) {
                entry.reference(DW_AT_abstract_origin, callee);
            }
            entry.number(DW_AT_call_file, self.files.number(call.file));
            entry.number(DW_AT_call_line, call.line);
            if call.column != 0 {
                entry.number(DW_AT_call_column, call.column);
            }
        } else if let Some(index) = function {
            describe_function(&mut entry, &self.sources.functions[index], &mut self.files);
        }
        if !scope.ranges.is_empty() {
            entry.offset(DW_AT_ranges, self.out.ranges.start_list());
            let list = &mut self.out.ranges.bytes;
            for range in &scope.ranges {
                list.byte(DW_RLE_offset_pair.0);
                list.unsigned(range.start);
                list.unsigned(range.end);
            }
            list.byte(DW_RLE_end_of_list.0);
        }
        entry.end();
        if !members.is_empty() {
            self.members(members);
            self.out.info.end_children();
        }
    }
}

fn describe_function(entry: &mut Entry, function: &Function, files: &mut Files) {
    entry.string(DW_AT_name, &function.name);
    if let Some((file, line)) = function.defined_at {
        entry.number(DW_AT_decl_file, files.number(file));
        entry.number(DW_AT_decl_line, line);
    }
}
