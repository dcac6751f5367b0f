//! The later versions of GLSL, which go to the user's glslangValidator as they are.
//!
//! Its module is kept as it is too, with one exception. glslang numbers the varyings of each stage alone, and has no
//! option to match them by name. So where a source gives no locations, ours replace those that glslang chose.

mod run;

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::es::Survey;
use super::locate::{Class, Locations};
use super::{GlslSource, Glslang};
use crate::frontend::read;
use crate::model::diagnostic::Diagnostic;
use crate::model::interface::Stage;
use run::{Client, Runner};

/// What glslang made of a source.
pub(super) struct Module {
    bytes: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
    pub included: Vec<PathBuf>,
    pub locates_varyings: bool,
    /// Empty if the source locates them.
    varyings: Vec<Varying>,
}

struct Varying {
    name: String,
    /// The number of locations that it takes.
    span: u32,
    location: u32,
    /// The index of the word that holds the location.
    word: usize,
}

/// Vulkan's rules come first, relaxed so that they take OpenGL's loose uniforms too. OpenGL's own serve for a source
/// that those refuse, or would change.
pub(super) fn compile(
    glslang: &Glslang,
    source: GlslSource,
    survey: Survey,
) -> Result<Module, Vec<Diagnostic>> {
    let runner = Runner::new(glslang, source)?;
    let mut outcome = runner.compile(Client::Vulkan)?;
    let is_changed = outcome.as_ref().is_ok_and(loses_meaning);
    if outcome.is_err() || is_changed || survey.names_origin {
        outcome = match (runner.compile(Client::OpenGl)?, outcome) {
            (Err(mut errors), _) if is_changed => {
                let note = "Vulkan's rules would lose a uniform's initializer or the samplers in an array of structs, \
                            so OpenGL's apply";
                errors.iter_mut().for_each(|error| error.notes.push(note.into()));
                Err(errors)
            }
            (Err(_), first) => first,
            (second, _) => second,
        };
    }
    let mut module = outcome?;
    module.locates_varyings = survey.locates_varyings;
    if !survey.locates_varyings {
        let parsed =
            read::Module::parse(&module.bytes).map_err(|error| vec![error.in_module(source.path)])?;
        let class = if source.stage == Stage::Vertex { StorageClass::Output } else { StorageClass::Input };
        module.varyings = varyings(&parsed, class);
    }
    Ok(module)
}

/// Whether Vulkan's relaxed rules have dropped an initializer, or have taken an array of structs apart. glslang 16
/// makes a variable of each sampler in one, and then reads the first whatever the index.
fn loses_meaning(module: &Module) -> bool {
    let is_element = |it: read::Instruction| {
        it.is(Op::Name) && it.bytes(2).contains(&b'[') && !it.bytes(2).contains(&b'(')
    };
    module.warnings.iter().any(|warning| warning.message.contains("Ignoring initializer"))
        || read::Module::parse(&module.bytes).is_ok_and(|parsed| parsed.instructions().any(is_element))
}

/// The variables of a storage class that have a location, in the order of their locations.
fn varyings(module: &read::Module, class: StorageClass) -> Vec<Varying> {
    // By id: the word of a location; the value of a constant or the span of a type; the name of a block.
    let (mut words, mut numbers, mut blocks) =
        (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut found = Vec::new();
    for instruction in module.instructions() {
        let word = |index| instruction.word(index);
        let number = |id: u32| numbers.get(&id).copied().unwrap_or(1u32);
        let (id, value) = match instruction.op() {
            Op::Decorate if word(2) == Decoration::Location as u32 => {
                words.insert(word(1), (instruction.offset as usize + 3, word(3)));
                continue;
            }
            Op::Variable if word(3) == class as u32 => {
                // An interface block matches by the name of its type.
                let name = module.name(blocks.get(&word(1)).copied().unwrap_or(word(2))).into_owned();
                let span = number(word(1));
                found.extend(words.get(&word(2)).map(|&(word, location)| Varying {
                    name,
                    span,
                    location,
                    word,
                }));
                continue;
            }
            Op::TypePointer => {
                blocks.extend(module.decoration(word(3), Decoration::Block).map(|_| (word(1), word(3))));
                (word(1), number(word(3)))
            }
            Op::Constant | Op::SpecConstant => (word(2), word(3)),
            Op::TypeMatrix => (word(1), word(3)),
            Op::TypeArray => (word(1), number(word(2)).saturating_mul(number(word(3)))),
            Op::TypeStruct => (word(1), instruction.words_from(2).map(number).fold(0, u32::saturating_add)),
            _ => continue,
        };
        numbers.insert(id, value);
    }
    found.sort_by_key(|varying| varying.location);
    found
}

impl Module {
    fn new(bytes: Vec<u8>, warnings: Vec<Diagnostic>, included: Vec<PathBuf>) -> Self {
        Module { bytes, warnings, included, locates_varyings: false, varyings: Vec::new() }
    }

    /// The varyings whose locations the source leaves open, each with the number that it takes.
    pub fn open_varyings(&self) -> impl Iterator<Item = (&str, u32)> {
        self.varyings.iter().map(|varying| (&*varying.name, varying.span))
    }

    /// The module, with those varyings at `locations`.
    pub fn take_located(&mut self, locations: &Locations) -> Vec<u8> {
        for varying in &self.varyings {
            // glslang has written it on this machine.
            self.bytes[4 * varying.word..][..4]
                .copy_from_slice(&locations.of(Class::Varying, &varying.name).to_ne_bytes());
        }
        std::mem::take(&mut self.bytes)
    }
}
