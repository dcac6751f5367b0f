//! DWARF's encodings, written straight to the bytes of a section.
//!
//! gimli's writer builds a tree of entries first, which took a tenth of the time of a whole compile.

use gimli::{DwAt, DwForm, DwTag};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

pub(super) const VERSION: u16 = 5;
pub(super) const ADDRESS_BYTES: u8 = 4;

/// The bytes of a section, or of a part of one.
#[derive(Default)]
pub(super) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn with_capacity(bytes: usize) -> Self {
        Bytes(Vec::with_capacity(bytes))
    }

    /// The offset of the next byte.
    pub fn offset(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    #[inline]
    pub fn word(&mut self, word: u32) {
        self.extend(&word.to_le_bytes());
    }

    /// An unsigned LEB128.
    #[inline]
    pub fn unsigned(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    /// A signed LEB128.
    pub fn signed(&mut self, mut number: i64) {
        while !(-0x40..0x40).contains(&number) {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8 & 0x7f);
    }

    /// A string, which ends at its first zero byte.
    pub fn string(&mut self, text: &str) {
        let length = text.bytes().position(|byte| byte == 0).unwrap_or(text.len());
        self.extend(&text.as_bytes()[..length]);
        self.byte(0);
    }

    /// Leaves room for the length of what follows, and gives the offset for [`Bytes::close`].
    pub fn open(&mut self) -> u32 {
        self.word(0);
        self.offset()
    }

    pub fn close(&mut self, start: u32) {
        let length = (self.offset() - start).to_le_bytes();
        self.0[start as usize - length.len()..start as usize].copy_from_slice(&length);
    }

    /// Opens the part that a unit has in a section of line tables or of lists.
    pub fn open_table(&mut self) -> u32 {
        let start = self.open();
        self.extend(&VERSION.to_le_bytes());
        // There are no segments.
        self.extend(&[ADDRESS_BYTES, 0]);
        start
    }
}

/// A section of range lists or of location lists. A unit has a table there once it has a list.
#[derive(Default)]
pub(super) struct Lists {
    pub bytes: Bytes,
    table: Option<u32>,
    /// The offsets of that table's lists, by the hash of their bytes.
    known: FxHashMap<u64, u32>,
}

impl Lists {
    /// Room for the lists of most programs.
    const USUAL_BYTES: usize = 1000;

    /// The offset of a new list.
    pub fn start_list(&mut self) -> u32 {
        if self.table.is_none() {
            self.bytes.0.reserve(Self::USUAL_BYTES);
            self.table = Some(self.bytes.open_table());
            // Entries name their lists by offset, so there is no array of those.
            self.bytes.word(0);
        }
        self.bytes.offset()
    }

    /// The offset of the list that has been written from `start`, which gives way to an equal one before it.
    ///
    /// An argument that is passed down through many calls has the same list in each.
    pub fn end_list(&mut self, start: u32) -> u32 {
        let list = &self.bytes.0[start as usize..];
        let earlier = *self.known.entry(xxh3_64(list)).or_insert(start);
        if earlier == start || !self.bytes.0[earlier as usize..start as usize].starts_with(list) {
            return start;
        }
        self.bytes.0.truncate(start as usize);
        earlier
    }

    pub fn end_unit(&mut self) {
        self.known.clear();
        self.table.take().into_iter().for_each(|start| self.bytes.close(start));
    }
}

/// `.debug_info`, and the abbreviations that all its units share.
pub(super) struct Info {
    pub bytes: Bytes,
    /// The bytes of each abbreviation, the last lowest: a tag, whether it has children, and up to seven attributes
    /// with their forms. Every number that is used here takes one byte, and so does the count of their combinations.
    abbreviations: Vec<u128>,
    unit: u32,
}

impl Info {
    pub fn new() -> Self {
        Info { bytes: Bytes::with_capacity(1000), abbreviations: Vec::with_capacity(16), unit: 0 }
    }

    /// Starts a unit, and gives the offset for [`Bytes::close`].
    pub fn open_unit(&mut self) -> u32 {
        self.unit = self.bytes.offset();
        let start = self.bytes.open();
        self.bytes.extend(&VERSION.to_le_bytes());
        self.bytes.extend(&[gimli::DW_UT_compile.0, ADDRESS_BYTES]);
        self.bytes.word(0);
        start
    }

    /// Starts an entry. If it has children, they follow it up to [`Info::end_children`].
    pub fn entry(&mut self, tag: DwTag, has_children: bool) -> Entry<'_> {
        let start = self.bytes.offset();
        self.bytes.byte(0);
        Entry { info: self, start, abbreviation: u128::from(tag.0) << 8 | u128::from(has_children) }
    }

    pub fn end_children(&mut self) {
        self.bytes.byte(0);
    }

    /// `.debug_abbrev`.
    pub fn abbreviations(&self) -> Bytes {
        let mut bytes = Bytes::with_capacity(20 * self.abbreviations.len());
        for (code, abbreviation) in (1..).zip(&self.abbreviations) {
            bytes.byte(code);
            bytes.extend(&abbreviation.to_be_bytes()[abbreviation.leading_zeros() as usize / 8..]);
            bytes.extend(&[0, 0]);
        }
        bytes.byte(0);
        bytes
    }
}

/// The offset of an entry in its unit.
#[derive(Clone, Copy)]
pub(super) struct Reference(pub u32);

/// An entry that is getting its attributes.
#[must_use]
pub(super) struct Entry<'a> {
    info: &'a mut Info,
    start: u32,
    abbreviation: u128,
}

impl Entry<'_> {
    #[inline]
    fn attribute(&mut self, name: DwAt, form: DwForm) -> &mut Bytes {
        self.abbreviation = self.abbreviation << 16 | u128::from(name.0 << 8 | form.0);
        &mut self.info.bytes
    }

    pub fn string(&mut self, name: DwAt, text: &str) {
        self.attribute(name, gimli::DW_FORM_string).string(text);
    }

    pub fn number(&mut self, name: DwAt, number: impl Into<u32>) {
        self.attribute(name, gimli::DW_FORM_udata).unsigned(number.into());
    }

    pub fn address(&mut self, name: DwAt, address: u32) {
        self.attribute(name, gimli::DW_FORM_addr).word(address);
    }

    /// An offset in another section.
    pub fn offset(&mut self, name: DwAt, offset: u32) {
        self.attribute(name, gimli::DW_FORM_sec_offset).word(offset);
    }

    pub fn reference(&mut self, name: DwAt, to: Reference) {
        self.attribute(name, gimli::DW_FORM_ref4).word(to.0);
    }

    pub fn end(self) -> Reference {
        let known = &mut self.info.abbreviations;
        let index = known.iter().position(|&it| it == self.abbreviation).unwrap_or_else(|| {
            known.push(self.abbreviation);
            known.len() - 1
        });
        self.info.bytes.0[self.start as usize] = index as u8 + 1;
        Reference(self.start - self.info.unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_lists_are_shared_within_a_unit_only() {
        let add = |lists: &mut Lists, list: &[u8]| {
            let start = lists.start_list();
            lists.bytes.extend(list);
            lists.end_list(start)
        };
        let mut lists = Lists::default();
        assert_eq!([[1, 0], [2, 0], [1, 0], [3, 0]].map(|list| add(&mut lists, &list)), [12, 14, 12, 16]);
        lists.end_unit();
        assert_eq!(add(&mut lists, &[1, 0]), 30);
    }

    #[test]
    fn gimli_reads_the_numbers_back() {
        for number in [0, 1, 63, 64, 127, 128, 8191, 8192, 16384, u32::MAX] {
            let mut bytes = Bytes::default();
            bytes.unsigned(number);
            let signed = [i64::from(number), -i64::from(number), -i64::from(number) - 1];
            signed.into_iter().for_each(|number| bytes.signed(number));
            let mut reader = gimli::EndianSlice::new(&bytes.0, gimli::LittleEndian);
            assert_eq!(gimli::leb128::read::unsigned(&mut reader), Ok(number.into()));
            assert_eq!(signed.map(|_| gimli::leb128::read::signed(&mut reader)), signed.map(Ok));
        }
    }
}
