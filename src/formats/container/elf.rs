//! Named sections to and from little-endian ELF32.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, SectionHeader};

use super::damaged;
use crate::formats::archive::Archive;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};

const WORD: u32 = 4;
const NAMES: &str = ".shstrtab";
/// A note's three header words and its owner, `GNU`.
const NOTE_HEADER_BYTES: usize = 16;

/// One section of a [`Container`](super::Container).
#[derive(Clone, Debug)]
pub struct Section<'a> {
    name: &'a str,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    address: u32,
    alignment: u32,
    data: Cow<'a, [u8]>,
}

impl<'a> Section<'a> {
    /// The name, such as `.ar20.fragment`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The address that debug information gives to the first byte, or 0 if the section holds no stage's code.
    pub fn address(&self) -> u32 {
        self.address
    }

    /// The contents.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// Whether it holds debug information, which the program does not need in order to run.
    pub fn is_debug(&self) -> bool {
        self.name.starts_with(".debug_")
    }

    pub(super) fn is_compressed(&self) -> bool {
        self.flags.contains(elf::SHF_COMPRESSED)
    }

    pub(super) fn bytes(name: &'a str, data: Cow<'a, [u8]>) -> Self {
        Section { name, kind: elf::SHT_PROGBITS, flags: Default::default(), address: 0, alignment: 1, data }
    }

    pub(super) fn words(name: &'a str, data: Vec<u8>) -> Self {
        Section { alignment: WORD, ..Section::bytes(name, data.into()) }
    }

    pub(super) fn code(name: &'a str, address: u32, data: Vec<u8>) -> Self {
        Section { flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR, address, ..Section::words(name, data) }
    }

    pub(super) fn build_id(name: &'a str, id: &[u8; 16]) -> Self {
        let owner = *b"GNU\0";
        let header = [owner.len() as u32, id.len() as u32, elf::NT_GNU_BUILD_ID.0].map(u32::to_le_bytes);
        Section { kind: elf::SHT_NOTE, ..Section::words(name, [header.as_flattened(), &owner, id].concat()) }
    }
}

/// What a section of one GNU note says.
pub(super) fn note_description(note: &[u8]) -> Option<&[u8]> {
    note.get(NOTE_HEADER_BYTES..)
}

/// The file: its header, each section's data, the names, and the section headers.
pub(super) fn write(sections: &[Section]) -> Vec<u8> {
    let encoder = Encoder::new(LE, false, elf::EM_NONE);
    let mut names = Vec::with_capacity(16 * sections.len());
    names.push(0);
    let mut add_name = |name: &str| {
        let offset = names.len() as u32;
        names.extend_from_slice(name.as_bytes());
        names.push(0);
        offset
    };

    let mut end = encoder.file_header_size();
    let mut headers = Vec::with_capacity(sections.len() + 1);
    for section in sections {
        let header = SectionHeader {
            sh_name: add_name(section.name),
            sh_type: section.kind,
            sh_flags: section.flags,
            sh_addr: section.address.into(),
            sh_offset: end.next_multiple_of(section.alignment.into()),
            sh_size: section.data.len() as u64,
            sh_addralign: section.alignment.into(),
            ..SectionHeader::default()
        };
        end = header.sh_offset + header.sh_size;
        headers.push(header);
    }
    let sh_name = add_name(NAMES);
    let sh_size = names.len() as u64;
    headers.push(SectionHeader { sh_name, sh_offset: end, sh_size, ..encoder.strtab_section_header() });

    let layout = FileHeaderLayout {
        e_shoff: (end + sh_size).next_multiple_of(WORD.into()),
        section_num: headers.len() as u32 + 1,
        shstrtab_index: headers.len() as u32,
        ..FileHeaderLayout::default()
    };
    let size = layout.e_shoff + u64::from(layout.section_num) * encoder.section_header_size();
    let mut file = Vec::with_capacity(size as usize);
    // An executable, since the addresses are final. No machine number is registered for AR20.
    let header = FileHeader { e_type: elf::ET_EXEC, e_machine: elf::EM_NONE, ..FileHeader::default() };
    encoder.file_header(&mut file, &header, &layout).expect("the layout is consistent");
    for (header, data) in headers.iter().zip(sections.iter().map(Section::data).chain([&names[..]])) {
        file.resize(header.sh_offset as usize, 0);
        file.extend_from_slice(data);
    }
    file.resize(layout.e_shoff as usize, 0);
    encoder.null_section_header(&mut file, &layout);
    headers.iter().for_each(|header| encoder.section_header(&mut file, header));
    file
}

/// The sections that hold data of their own. String and symbol tables are left out.
pub(super) fn read(bytes: &[u8]) -> Outcome<Vec<Section<'_>>> {
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err(foreign(bytes));
    }
    let class_and_order = bytes.get(4..6).ok_or_else(|| damaged("it ends inside its header"))?;
    if class_and_order != [elf::ELFCLASS32.0, elf::ELFDATA2LSB.0] {
        return Err(other_elf());
    }
    let table = elf::FileHeader32::<LE>::parse(bytes).and_then(|header| header.sections(LE, bytes));
    let table = table.map_err(|error| damaged(format_args!("it is cut short or overwritten ({error})")))?;

    let mut sections = Vec::new();
    let mut unclaimed = bytes.len();
    for header in
        table.iter().filter(|header| [elf::SHT_PROGBITS, elf::SHT_NOTE].contains(&header.sh_type(LE)))
    {
        let name = str::from_utf8(table.section_name(LE, header).map_err(damaged)?).map_err(damaged)?;
        let data = header.data(LE, bytes).map_err(damaged)?;
        // Sections that share bytes would let a small file grow without bound when it is written again.
        unclaimed =
            unclaimed.checked_sub(name.len() + data.len()).ok_or_else(|| damaged("its sections overlap"))?;
        sections.push(Section {
            name,
            kind: header.sh_type(LE),
            flags: header.sh_flags(LE),
            address: header.sh_addr(LE),
            alignment: if header.sh_addralign(LE) >= WORD { WORD } else { 1 },
            data: data.into(),
        });
    }
    Ok(sections)
}

/// The refusal of an ELF file that ar20c did not write.
pub(super) fn other_elf() -> Box<Diagnostic> {
    let message = "this ELF file is not an ar20c container: it has no `.ar20.reflect` section";
    Box::new(Diagnostic::error(Code::BadContainer, message))
}

/// The refusal of a file that is not ELF, naming the kinds that are easily mistaken for a container.
fn foreign(bytes: &[u8]) -> Box<Diagnostic> {
    let refuse =
        |what| Diagnostic::error(Code::BadContainer, format!("this is {what}, not an ar20c container"));
    let spirv = [spirv::MAGIC_NUMBER.to_le_bytes(), spirv::MAGIC_NUMBER.to_be_bytes()];
    Box::new(if bytes.is_empty() {
        refuse("an empty file")
    } else if spirv.iter().any(|magic| bytes.starts_with(magic)) {
        refuse("a SPIR-V module").help("compile it first, with `ar20c compile`")
    } else if Archive::is_archive(bytes) {
        refuse("an archive").help("use the `.ar20` file that `ar20c build` wrote for the program")
    } else if bytes.starts_with(b"AR20-BIN") {
        refuse("bare fragment code").help("compile without `--emit bin`")
    } else {
        refuse("a file of another kind").note("a container is an ELF file that `ar20c compile` wrote")
    })
}
