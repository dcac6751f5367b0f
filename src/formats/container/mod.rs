//! The program container: little-endian ELF32 with DWARF 5.
//!
//! Standard tools read the ELF and DWARF. The library reads its own two sections, `.ar20.reflect` and
//! `.debug_ar20`, which are versioned and checksummed, and guarantees that every index in a [`Program`] that it
//! returns is in range.

mod debug;
mod declared;
pub(crate) mod dwarf;
mod elf;
mod load;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod loose;
mod stored;
#[cfg(test)]
mod tests;
mod v1;
pub(crate) mod validate;
mod variables;
mod views;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

pub use elf::Section;

use crate::formats::bind::table;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::Program;
use stored::Stored;

const VERTEX: &str = ".ar20.vertex";
const FRAGMENT: &str = ".ar20.fragment";
const LINK: &str = ".ar20.link";
const REFLECT: &str = ".ar20.reflect";
const CONSTANTS: &str = ".ar20.constants";
const DECLARED: &str = ".ar20.declared";
const FORMATS: &str = ".ar20.formats";
/// What the C runtime reads. It follows from the other sections.
const BIND: &str = ".ar20.bind";
const BUILD_ID: &str = ".note.gnu.build-id";
/// Named like a DWARF section so that every tool's `--strip-debug` removes it.
const DEBUG: &str = ".debug_ar20";
const VARIABLES: &str = ".debug_ar20_variables";

/// The stages have separate memories, but debuggers need each address to name one instruction.
const VERTEX_ADDRESS: u32 = 0x1_0000;
const FRAGMENT_ADDRESS: u32 = 0x10_0000;

/// The sections of a container, for tools that take one apart. To use the program in it, call
/// [`Program::from_container`].
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let bytes = std::fs::read("testdata/containers/v1.ar20")?;
/// let mut container = ar20c::Container::parse(&bytes)?;
/// container.retain(|section| !section.is_debug());
/// assert!(container.to_bytes().len() < bytes.len());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Container<'a> {
    sections: Vec<Section<'a>>,
}

impl<'a> Container<'a> {
    /// Whether `bytes` begin as a container does.
    pub fn is_container(bytes: &[u8]) -> bool {
        bytes.starts_with(&object::elf::ELFMAG)
    }

    /// Splits a container into its sections, and refuses it if it is damaged or of a newer format.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let container = Container { sections: elf::read(bytes)? };
        container.program()?;
        Ok(container)
    }

    /// The sections, in the order of the file.
    pub fn sections(&self) -> &[Section<'a>] {
        &self.sections
    }

    /// The section called `name`.
    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name() == name)
    }

    /// The hash of the code and reflection, which stripping keeps.
    pub fn build_id(&self) -> Option<&[u8]> {
        elf::note_description(self.section(BUILD_ID)?.data())
    }

    /// Removes the sections for which `keep` is false. `.ar20.bind` goes with any code, of which it has a copy.
    pub fn retain(&mut self, mut keep: impl FnMut(&Section<'a>) -> bool) {
        let removed: Vec<Section> = self.sections.extract_if(.., |section| !keep(section)).collect();
        if removed.iter().any(|section| [VERTEX, FRAGMENT, LINK].contains(&section.name())) {
            self.sections.retain(|section| section.name() != BIND);
        }
    }

    /// Writes the words for the C runtime anew, which containers of release 0.1 lack. The other sections stay as they
    /// are, and so does a container of one stage.
    pub fn upgrade(&mut self) -> Result<(), Error> {
        let program = self.program()?;
        if program.is_linked() {
            self.sections.retain(|section| section.name() != BIND);
            let place = self.sections.iter().position(|section| section.name() == BUILD_ID);
            self.sections
                .insert(place.unwrap_or(self.sections.len()), Section::words(BIND, table::section(&program)));
        }
        Ok(())
    }

    /// The container with the section `name` alone, beside the reflection and build ID that make it valid.
    pub fn extract(&self, name: &str) -> Option<Self> {
        self.section(name)?;
        let mut part = self.clone();
        part.sections
            .retain(|section| [name, REFLECT, DECLARED, FORMATS, BUILD_ID].contains(&section.name()));
        Some(part)
    }

    /// The container as a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        elf::write(&self.sections)
    }

    /// The stages whose code is present, which may be none.
    pub(crate) fn program(&self) -> Result<Program, Error> {
        Ok(load::program(self)?)
    }
}

impl Program {
    /// The program as a container, with DWARF if its modules had debug information.
    pub fn to_container(&self) -> Vec<u8> {
        let code = [self.vertex_code(), self.fragment_code(), self.link_code()];
        let checksums = code.each_ref().map(|code| code.as_deref().map(xxh3_64));
        let reflection = stored::seal(|out| v1::Reflection::store(self, checksums, out));
        let formats = views::section(self);
        let declared = declared::store(self).map(|declared| stored::seal(|out| out.put(declared)));
        // The reflection holds the code's checksums, so its hash covers both.
        let build_id = [&formats, &declared]
            .into_iter()
            .flatten()
            .fold(xxh3_128(&reflection), |id, part| id ^ xxh3_128(part))
            .to_be_bytes();

        let [vertex, fragment, link] = code;
        let mut sections = Vec::with_capacity(16);
        sections.extend(vertex.map(|code| Section::code(VERTEX, VERTEX_ADDRESS, code)));
        sections.extend(fragment.map(|code| Section::code(FRAGMENT, FRAGMENT_ADDRESS, code)));
        sections.extend(link.map(|code| Section::words(LINK, code)));
        sections.push(Section::words(REFLECT, reflection));
        let constants = [&self.interfaces.vertex.constants, &self.interfaces.fragment.constants];
        if constants.iter().any(|list| !list.is_empty()) {
            let store = |out: &mut stored::Writer| {
                constants.into_iter().for_each(|list| Vec::<v1::SpecConstant>::store(list, out));
            };
            sections.push(Section::words(CONSTANTS, stored::seal(store)));
        }
        sections.extend(declared.map(|declared| Section::words(DECLARED, declared)));
        sections.extend(formats.map(|formats| Section::words(FORMATS, formats)));
        sections.extend(self.is_linked().then(|| Section::words(BIND, table::section(self))));
        sections.push(Section::build_id(BUILD_ID, &build_id));
        if !self.sources.files.is_empty() {
            dwarf::write(self, &mut sections);
            debug::write(self, &mut sections);
        }
        elf::write(&sections)
    }

    /// The program in a container of this or any earlier release.
    ///
    /// ```
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
    /// assert!(program.is_linked());
    /// assert!(ar20c::Program::from_container(b"not a container").is_err());
    /// # Ok(()) }
    /// ```
    pub fn from_container(bytes: &[u8]) -> Result<Program, Error> {
        let program = Container { sections: elf::read(bytes)? }.program()?;
        let lacking = match (&program.vertex, &program.fragment) {
            (None, None) => "the code of any stage",
            (Some(_), Some(_)) if program.link.is_empty() => "its link program",
            _ => return Ok(program),
        };
        let message = format!("the container lacks {lacking}");
        Err(Diagnostic::error(Code::BadContainer, message).note("a section was removed from it").into())
    }

    /// Whether the program has both stages, and so can draw.
    pub fn is_linked(&self) -> bool {
        !self.link.is_empty()
    }

    /// The vertex instructions: four little-endian words each, the most significant word first.
    pub fn vertex_code(&self) -> Option<Vec<u8>> {
        self.vertex.as_ref().map(|vertex| bytes_of([vertex.code.as_flattened()]))
    }

    /// The fragment program as AR20-BIN, one block for each pass.
    pub fn fragment_code(&self) -> Option<Vec<u8>> {
        self.fragment.as_ref().map(|fragment| bytes_of(fragment.passes.iter().map(|pass| &pass.code[..])))
    }

    /// The link instructions: two little-endian words each.
    pub fn link_code(&self) -> Option<Vec<u8>> {
        self.is_linked().then(|| bytes_of([self.link.as_flattened()]))
    }
}

fn bytes_of<'a>(runs: impl IntoIterator<Item = &'a [u32]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for words in runs {
        bytes.extend(words.iter().map(|word| word.to_le_bytes()));
    }
    bytes.into_flattened()
}

/// The refusal of a container that contradicts itself.
fn damaged(cause: impl std::fmt::Display) -> Box<Diagnostic> {
    let error = Diagnostic::error(Code::BadContainer, format!("the container is damaged: {cause}"));
    Box::new(error.help("compile it again from its SPIR-V modules"))
}
