//! Writes the line table of one unit.
//!
//! Bytes that no source line accounts for get line 0. Where operations of several lines share an instruction,
//! each gets a row, and the main one comes last, because that is the row that tools report.

use std::ops::Range;

use gimli::constants::*;
use smallvec::{SmallVec, smallvec};

use super::DIRECTORY;
use super::bytes::{ADDRESS_BYTES, Bytes};
use crate::model::program::CodeLine;
use crate::model::source::{Site, SourceMap};

/// The advances of the line that a special opcode can make.
const LINE_ADVANCES: Range<i64> = -5..9;
/// The number of operands of each standard opcode. The special opcodes follow them.
const STANDARD_OPERANDS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u8 = STANDARD_OPERANDS.len() as u8 + 1;

/// The files that a unit names. The first is its main file.
pub(super) struct Files {
    /// The index of each in the sources, and for each of those its number here.
    named: SmallVec<[u32; 4]>,
    numbers: SmallVec<[Option<u32>; 4]>,
}

impl Files {
    pub fn new(main: u32, sources: &SourceMap) -> Files {
        let mut files = Files { named: SmallVec::new(), numbers: smallvec![None; sources.files.len()] };
        files.number(main);
        files
    }

    pub fn number(&mut self, file: u32) -> u32 {
        *self.numbers[file as usize].get_or_insert_with(|| {
            self.named.push(file);
            self.named.len() as u32 - 1
        })
    }
}

/// Appends the table for the code at `addresses`. `files` has those that the unit's entries name.
pub(super) fn write(
    out: &mut Bytes,
    addresses: Range<u32>,
    lines: &[CodeLine],
    mut files: Files,
    sources: &SourceMap,
) {
    for site in lines.iter().filter_map(|line| sources.site(line.origin)) {
        files.number(site.file);
    }
    let table = out.open_table();
    header(out, &files, sources);
    out.extend(&[0, 1 + ADDRESS_BYTES, DW_LNE_set_address.0]);
    out.word(addresses.start);
    // A sequence starts in file 1, which need not exist, and which binutils takes for file 0. So name one.
    out.extend(&[DW_LNS_set_file.0, 0]);
    Rows { out, files, offset: 0, file: 0, line: 1, column: 0 }.all(lines, addresses.len() as u32, sources);
    out.close(table);
}

fn header(out: &mut Bytes, files: &Files, sources: &SourceMap) {
    let start = out.open();
    // Addresses count bytes, an instruction is one operation, and every row is a statement.
    out.extend(&[1, 1, 1, LINE_ADVANCES.start as u8, LINE_ADVANCES.count() as u8, FIRST_SPECIAL]);
    out.extend(&STANDARD_OPERANDS);
    let [path, directory] = [DW_LNCT_path, DW_LNCT_directory_index].map(|field| field.0 as u8);
    let [string, number] = [DW_FORM_string, DW_FORM_udata].map(|form| form.0 as u8);
    out.extend(&[1, path, string, 1]);
    out.string(DIRECTORY);
    out.extend(&[2, path, string, directory, number]);
    out.unsigned(files.named.len() as u32);
    for &file in &files.named {
        out.string(&sources.files[file as usize].path);
        out.byte(0);
    }
    out.close(start);
}

/// A line program, with the registers of its last row.
struct Rows<'a> {
    out: &'a mut Bytes,
    files: Files,
    offset: u32,
    file: u32,
    line: u32,
    column: u32,
}

impl Rows<'_> {
    fn all(mut self, lines: &[CodeLine], size: u32, sources: &SourceMap) {
        self.row(0, None);
        let place = |site: &Site| (site.file, site.line, site.column);
        let (mut covered, mut current) = (0, None);
        for instruction in lines.chunk_by(|a, b| a.offset == b.offset) {
            for (line, site) in instruction.iter().rev().filter_map(|x| Some((x, sources.site(x.origin)?))) {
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
        if covered < size {
            self.row(covered, None);
        }
        self.standard(DW_LNS_advance_pc, size - self.offset);
        self.out.extend(&[0, 1, DW_LNE_end_sequence.0]);
    }

    fn standard(&mut self, opcode: DwLns, operand: u32) {
        self.out.byte(opcode.0);
        self.out.unsigned(operand);
    }

    fn row(&mut self, offset: u32, site: Option<&Site>) {
        let (file, line, column) =
            site.map_or((self.file, 0, 0), |site| (self.files.number(site.file), site.line, site.column));
        if file != self.file {
            self.standard(DW_LNS_set_file, file);
        }
        if column != self.column {
            self.standard(DW_LNS_set_column, column);
        }
        let mut lines = i64::from(line) - i64::from(self.line);
        if !LINE_ADVANCES.contains(&lines) {
            self.out.byte(DW_LNS_advance_line.0);
            self.out.signed(std::mem::take(&mut lines));
        }
        let (in_place, bytes) = (FIRST_SPECIAL + (lines - LINE_ADVANCES.start) as u8, offset - self.offset);
        let special = u8::try_from(u64::from(in_place) + u64::from(bytes) * LINE_ADVANCES.count() as u64);
        if special.is_err() {
            self.standard(DW_LNS_advance_pc, bytes);
        }
        self.out.byte(special.unwrap_or(in_place));
        (self.offset, self.file, self.line, self.column) = (offset, file, line, column);
    }
}
