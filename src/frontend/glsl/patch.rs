//! Edits the modules that glslang wrote: puts the user's names and source back, and makes locations agree.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, SourceLanguage, StorageClass};

use super::{MAIN_FILE, PREFIX};
use crate::model::interface::Variable;

const HEADER_WORDS: usize = 5;
/// The most bytes of source in one instruction, whose length has 16 bits.
const SOURCE_CHUNK: usize = 200_000;

struct Instruction {
    op: u32,
    operands: Vec<u32>,
}

impl Instruction {
    fn with_text(op: Op, operands: &[u32], text: &str) -> Self {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(bytes.len() / 4 * 4 + 4, 0);
        Instruction { op: op as u32, operands: operands.iter().copied().chain(words(&bytes)).collect() }
    }

    fn op(&self) -> Option<Op> {
        Op::from_u32(self.op)
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A module as a list of instructions.
pub(super) struct Patchable {
    header: Vec<u32>,
    instructions: Vec<Instruction>,
}

/// A variable that has a location.
pub(super) struct Located {
    id: u32,
    name: String,
    /// The number of locations that it takes.
    span: u32,
}

impl Patchable {
    /// Splits what glslang wrote on this machine, or gives `None` if that is cut short.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let all: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        let (header, mut rest) = all.split_at_checked(HEADER_WORDS)?;
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let whole;
            (whole, rest) = rest.split_at_checked((first >> 16) as usize)?;
            instructions.push(Instruction { op: first & 0xffff, operands: whole.get(1..)?.to_vec() });
        }
        Some(Patchable { header: header.to_vec(), instructions })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = self.instructions.iter().flat_map(|instruction| {
            let first = (instruction.operands.len() as u32 + 1) << 16 | instruction.op;
            std::iter::once(first).chain(instruction.operands.iter().copied())
        });
        self.header.iter().copied().chain(body).flat_map(u32::to_le_bytes).collect()
    }

    /// Takes off the prefix that the upgrade gave to names.
    pub fn restore_names(&mut self) {
        for instruction in &mut self.instructions {
            let (op, skipped) = match instruction.op() {
                Some(op @ (Op::Name | Op::String)) => (op, 1),
                Some(op @ Op::MemberName) => (op, 2),
                _ => continue,
            };
            let Some((ids, name)) = instruction.operands.split_at_checked(skipped) else { continue };
            if let Some(name) = text(name).strip_prefix(PREFIX) {
                *instruction = Instruction::with_text(op, ids, name);
            }
        }
    }

    /// Names the main file `path`, and embeds `source` as its text in place of what glslang embedded.
    pub fn set_source(&mut self, path: &str, version: u32, source: &str) {
        let is_main = |old: &Instruction| {
            old.op() == Some(Op::String) && old.operands.get(1..).map(text).as_deref() == Some(MAIN_FILE)
        };
        let Some(main) = self.instructions.iter_mut().find(|old| is_main(old)) else { return };
        let file = main.operands[0];
        *main = Instruction::with_text(Op::String, &[file], path);

        let mut in_main = false;
        self.instructions.retain(|old| match old.op() {
            Some(Op::Source) => {
                in_main = old.operands.get(2).is_none_or(|&other| other == file);
                !in_main
            }
            Some(Op::SourceContinued) => !in_main,
            _ => true,
        });
        let language = if version < 330 { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        let mut chunks = Vec::new();
        let mut rest = source;
        while chunks.is_empty() || !rest.is_empty() {
            let end =
                (0..=SOURCE_CHUNK.min(rest.len())).rfind(|&end| rest.is_char_boundary(end)).unwrap_or(0);
            let chunk = rest[..end].replace('\0', " ");
            chunks.push(match chunks.len() {
                0 => Instruction::with_text(Op::Source, &[language as u32, version, file], &chunk),
                _ => Instruction::with_text(Op::SourceContinued, &[], &chunk),
            });
            rest = &rest[end..];
        }
        let after =
            self.instructions.iter().rposition(|old| old.op() == Some(Op::String)).map_or(0, |last| last + 1);
        self.instructions.splice(after..after, chunks);
    }

    /// The variables of one storage class that have a location, in the order of their locations.
    pub fn located(&self, class: StorageClass) -> Vec<Located> {
        // Names by id; the values of constants and the spans of types; the locations of variables.
        let (mut names, mut numbers, mut locations) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        let mut found = Vec::new();
        for instruction in &self.instructions {
            let number = |id: &u32| numbers.get(id).copied().unwrap_or(1u32);
            let (id, value) = match (instruction.op(), &instruction.operands[..]) {
                (Some(Op::Name), [id, name @ ..]) => {
                    names.insert(*id, text(name));
                    continue;
                }
                (Some(Op::Decorate), &[id, kind, location]) if kind == Decoration::Location as u32 => {
                    locations.insert(id, location);
                    continue;
                }
                (Some(Op::Variable), [kind, id, storage, ..]) if *storage == class as u32 => {
                    let name = names.get(kind).or(names.get(id)).cloned().unwrap_or_default();
                    found.extend(
                        locations.get(id).map(|&at| (at, Located { id: *id, name, span: number(kind) })),
                    );
                    continue;
                }
                (Some(Op::TypePointer), [id, storage, target]) => {
                    // An interface block matches by the name of its type.
                    if let Some(name) =
                        names.get(target).filter(|_| *storage != StorageClass::UniformConstant as u32)
                    {
                        names.insert(*id, name.clone());
                    }
                    (*id, number(target))
                }
                (Some(Op::Constant | Op::SpecConstant), &[_, id, value]) => (id, value),
                (Some(Op::TypeMatrix), &[id, _, columns]) if class != StorageClass::UniformConstant => {
                    (id, columns)
                }
                (Some(Op::TypeArray), [id, element, length]) => {
                    (*id, number(element).saturating_mul(number(length)))
                }
                (Some(Op::TypeStruct), [id, members @ ..]) => {
                    (*id, members.iter().map(number).fold(0, u32::saturating_add))
                }
                _ => continue,
            };
            numbers.insert(id, value);
        }
        found.sort_by_key(|&(location, _)| location);
        found.into_iter().map(|(_, variable)| variable).collect()
    }

    fn relocate(&mut self, class: StorageClass, location: impl Fn(&str) -> u32) {
        let new: FxHashMap<u32, u32> =
            self.located(class).iter().map(|old| (old.id, location(&old.name))).collect();
        for instruction in
            self.instructions.iter_mut().filter(|instruction| instruction.op == Op::Decorate as u32)
        {
            if let [id, kind, location] = &mut instruction.operands[..]
                && *kind == Decoration::Location as u32
            {
                *location = new.get(id).copied().unwrap_or(*location);
            }
        }
    }

    /// Gives each variable of `class` the location that follows from its name.
    pub fn locate_by_name(&mut self, class: StorageClass) {
        self.relocate(class, Variable::location_for);
    }
}

/// Numbers the variables of two modules from 0, so that those of one name have one location.
pub(super) fn align(mut modules: [(&mut Patchable, StorageClass); 2]) {
    let all: Vec<Located> = modules.iter().flat_map(|(module, class)| module.located(*class)).collect();
    let mut spans = BTreeMap::new();
    for variable in &all {
        let span = spans.entry(variable.name.as_str()).or_insert(0);
        *span = variable.span.max(*span);
    }
    let mut locations = BTreeMap::new();
    let mut next = 0u32;
    for variable in &all {
        if let Some(span) = spans.remove(variable.name.as_str()) {
            locations.insert(variable.name.as_str(), next);
            next = next.saturating_add(span);
        }
    }
    for (module, class) in &mut modules {
        module.relocate(*class, |name| locations[name]);
    }
}
