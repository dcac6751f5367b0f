//! Writes DWARF 5: for each stage one unit, with a line table, the tree of inlined calls and the variables.
//!
//! Bytes that no source line accounts for get line 0. Where operations of several lines share an instruction,
//! each gets a row, and the main one comes last, because that is the row that tools report.

pub(crate) mod locations;
mod scopes;
mod variables;

use std::ops::Range;

use gimli::write::{
    self, Address, AttributeValue as Value, Dwarf, EndianVec, FileId, LineProgram, LineString, RangeList,
    Sections, Unit, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

use super::{FRAGMENT_ADDRESS, Section, VERTEX_ADDRESS};
use crate::model::program::{CodeLine, Program};
use crate::model::source::{Origin, Site, SourceMap};
use crate::model::variables::{Role, Variables};
use scopes::Scope;

const ENCODING: Encoding = Encoding { address_size: 4, format: Format::Dwarf32, version: 5 };
const PRODUCER: &str = concat!("ar20c ", env!("CARGO_PKG_VERSION"));
/// Paths stand as the modules give them, relative to wherever the shaders were built.
const DIRECTORY: &str = ".";

/// Appends the `.debug_*` sections of `program`.
pub(super) fn write(program: &Program, sections: &mut Vec<Section>) {
    let mut dwarf = Dwarf::new();
    let mut add = |address: u32, words: usize, lines: &[CodeLine], variables| {
        if let Some(unit) = unit(address..address + 4 * words as u32, lines, variables, &program.sources) {
            dwarf.units.add(unit);
        }
    };
    if let Some(vertex) = &program.vertex {
        add(VERTEX_ADDRESS, vertex.code.as_flattened().len(), &vertex.lines, &vertex.variables);
    }
    if let Some(fragment) = &program.fragment {
        add(
            FRAGMENT_ADDRESS,
            fragment.passes.iter().map(|pass| pass.code.len()).sum(),
            &fragment.lines,
            &fragment.variables,
        );
    }
    let mut written = Sections::new(EndianVec::new(LittleEndian));
    let keep = |id: gimli::SectionId, data: &mut EndianVec<LittleEndian>| {
        if !data.slice().is_empty() {
            sections.push(Section::bytes(id.name(), data.take().into()));
        }
        Ok(())
    };
    dwarf.write(&mut written).and_then(|()| written.for_each_mut(keep)).expect("the units are well formed");
}

/// The unit for the code at `addresses`, unless none of it has a line.
fn unit(
    addresses: Range<u32>,
    lines: &[CodeLine],
    variables: &Variables,
    sources: &SourceMap,
) -> Option<Unit> {
    let locals =
        variables.variables.iter().map(|it| if it.role == Role::Global { Origin::NONE } else { it.origin });
    let (scopes, owners) = scopes::scopes(lines, locals, sources);
    // The last instruction is the stage's own: code that moved in from the other stage only feeds it.
    let main_site = lines.iter().rev().find_map(|line| sources.chain(line.origin).last())?;
    let main_file = text(&sources.files[main_site.file as usize].path);
    let (directory, name) = (LineString::String(DIRECTORY.into()), LineString::String(main_file.clone()));
    let table = LineProgram::new(ENCODING, LineEncoding::default(), directory, None, name, None);

    let mut writer = UnitWriter {
        unit: Unit::new(ENCODING, table),
        sources,
        files: vec![None; sources.files.len()],
        functions: vec![None; sources.functions.len()],
    };
    let root = writer.unit.get_mut(writer.unit.root());
    root.reserve(7);
    root.set(gimli::DW_AT_producer, Value::String(PRODUCER.into()));
    // DWARF 5 has no code for a shading language, and C's is the nearest.
    root.set(gimli::DW_AT_language, Value::Language(gimli::DW_LANG_C99));
    root.set(gimli::DW_AT_name, Value::String(main_file));
    root.set(gimli::DW_AT_comp_dir, Value::String(DIRECTORY.into()));
    root.set(gimli::DW_AT_low_pc, Value::Address(Address::Constant(addresses.start.into())));
    root.set(gimli::DW_AT_high_pc, Value::Udata(addresses.len() as u64));
    writer.line_table(addresses, main_site.file, lines);
    let entries = writer.scopes(&scopes);
    writer.variables(variables, |index| owners[index].map(|scope| entries[scope]));
    Some(writer.unit)
}

/// A DWARF string ends at its first zero byte.
fn text(text: &str) -> Vec<u8> {
    text.split('\0').next().unwrap_or_default().into()
}

struct UnitWriter<'a> {
    unit: Unit,
    sources: &'a SourceMap,
    /// The files and inlined functions that the unit has so far, by their index in `sources`.
    files: Vec<Option<FileId>>,
    functions: Vec<Option<UnitEntryId>>,
}

impl UnitWriter<'_> {
    fn file(&mut self, index: u32) -> FileId {
        *self.files[index as usize].get_or_insert_with(|| {
            let table = &mut self.unit.line_program;
            let name = LineString::String(text(&self.sources.files[index as usize].path));
            table.add_file(name, table.default_directory(), None)
        })
    }

    fn line_table(&mut self, addresses: Range<u32>, main_file: u32, lines: &[CodeLine]) {
        self.unit.line_program.begin_sequence(Some(Address::Constant(addresses.start.into())));
        // A sequence starts in file 1, which need not exist, and which binutils takes for file 0. So name one.
        self.unit.line_program.row().file = self.file(main_file);
        self.row(0, None);
        let place = |site: &Site| (site.file, site.line, site.column);
        let (mut covered, mut current) = (0, None);
        for instruction in lines.chunk_by(|a, b| a.offset == b.offset) {
            for (line, site) in
                instruction.iter().rev().filter_map(|x| Some((x, self.sources.site(x.origin)?)))
            {
                if line.offset > covered && current.is_some() {
                    self.row(covered, None);
                    current = None;
                }
                // A row that the next one supersedes is still needed: it alone gives its line this address.
                if current != Some(place(site)) || instruction.len() > 1 && covered <= line.offset {
                    self.row(line.offset, Some(site));
                    current = Some(place(site));
                }
                covered = covered.max(line.offset + line.size);
            }
        }
        if (covered as usize) < addresses.len() {
            self.row(covered, None);
        }
        self.unit.line_program.end_sequence(addresses.len() as u64);
    }

    fn row(&mut self, offset: u32, site: Option<&Site>) {
        if let Some(site) = site {
            self.unit.line_program.row().file = self.file(site.file);
        }
        let row = self.unit.line_program.row();
        row.address_offset = offset.into();
        (row.line, row.column) = site.map_or((0, 0), |site| (site.line.into(), site.column.into()));
        self.unit.line_program.generate_row();
    }

    fn scopes(&mut self, scopes: &[Scope]) -> Vec<UnitEntryId> {
        let mut entries = Vec::with_capacity(scopes.len());
        for scope in scopes {
            let entry = match scope.caller {
                Some((caller, call)) => self.inlined_call(entries[caller], scope.function, call),
                None => self.subprogram(scope.function),
            };
            let offsets = |range: &Range<u32>| write::Range::OffsetPair {
                begin: range.start.into(),
                end: range.end.into(),
            };
            if !scope.ranges.is_empty() {
                let ranges = self.unit.ranges.add(RangeList(scope.ranges.iter().map(offsets).collect()));
                self.unit.get_mut(entry).set(gimli::DW_AT_ranges, Value::RangeListRef(ranges));
            }
            entries.push(entry);
        }
        entries
    }

    fn subprogram(&mut self, function: Option<u32>) -> UnitEntryId {
        let id = self.unit.add(self.unit.root(), gimli::DW_TAG_subprogram);
        let Some(function) = function.map(|index| &self.sources.functions[index as usize]) else { return id };
        self.unit.get_mut(id).set(gimli::DW_AT_name, Value::String(text(&function.name)));
        if let Some((file, line)) = function.defined_at {
            let file = self.file(file);
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_decl_file, Value::FileIndex(Some(file)));
            entry.set(gimli::DW_AT_decl_line, Value::Udata(line.into()));
        }
        id
    }

    /// The entry that all inlined calls of a function refer to.
    fn abstract_function(&mut self, function: u32) -> UnitEntryId {
        if let Some(id) = self.functions[function as usize] {
            return id;
        }
        let id = self.subprogram(Some(function));
        self.unit.get_mut(id).set(gimli::DW_AT_inline, Value::Inline(gimli::DW_INL_inlined));
        *self.functions[function as usize].insert(id)
    }

    fn inlined_call(&mut self, caller: UnitEntryId, function: Option<u32>, call: &Site) -> UnitEntryId {
        let callee = function.map(|function| self.abstract_function(function));
        let file = self.file(call.file);
        let id = self.unit.add(caller, gimli::DW_TAG_inlined_subroutine);
        let entry = self.unit.get_mut(id);
        entry.reserve(5);
        if let Some(callee) = callee {
            entry.set(gimli::DW_AT_abstract_origin, Value::UnitRef(callee));
        }
        entry.set(gimli::DW_AT_call_file, Value::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_call_line, Value::Udata(call.line.into()));
        if call.column != 0 {
            entry.set(gimli::DW_AT_call_column, Value::Udata(call.column.into()));
        }
        id
    }
}
