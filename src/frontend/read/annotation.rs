//! Names and decorations, hung on the ids and struct members that they are about.

use std::borrow::Cow;

use spirv::{Decoration, Op};

use super::parse::limit;
use super::{Id, Module};
use crate::model::diagnostic::Outcome;

/// The most names and decorations of one id and its members.
const MAX_OF_ID: u32 = 1 << 13;
/// The most names and decorations in all, with groups applied.
const MAX_IN_ALL: usize = 1 << 20;

/// A name or a decoration, in a list for each id and for each member.
#[derive(Clone, Copy, Debug)]
pub(super) struct Annotation {
    /// `None` for a name.
    decoration: Option<u32>,
    /// The decoration's first operand, or the offset of the naming instruction.
    operand: u32,
    next: u32,
}

impl Module<'_> {
    /// Records the instructions at `offsets`. One whose target does not exist is dropped.
    pub(super) fn annotate(&mut self, offsets: &[u32]) -> Outcome<()> {
        self.annotations.reserve(offsets.len());
        for &offset in offsets {
            let instruction = self.at(offset);
            let word = |index| instruction.word(index);
            let (member, decoration, operand) = match instruction.op() {
                Op::Name => (None, None, offset),
                Op::MemberName => (Some(word(2)), None, offset),
                Op::Decorate | Op::DecorateId | Op::DecorateString => (None, Some(word(2)), word(3)),
                Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                    (Some(word(2)), Some(word(3)), word(4))
                }
                _ => {
                    self.apply_group(offset)?;
                    continue;
                }
            };
            self.attach(word(1), member, decoration, operand)?;
        }
        Ok(())
    }

    fn apply_group(&mut self, offset: u32) -> Outcome<()> {
        let instruction = self.at(offset);
        let mut targets: Vec<(Id, Option<u32>)> = if instruction.is(Op::GroupDecorate) {
            instruction.words_from(2).map(|target| (target, None)).collect()
        } else {
            instruction.pairs_from(2).map(|(target, member)| (target, Some(member))).collect()
        };
        // Each target that is left counts towards the limits, which so bound the work.
        targets.retain(|&(target, _)| self.slot(target).is_some());
        if targets.is_empty() {
            return Ok(());
        }
        let group: Vec<_> = self
            .annotations(instruction.word(1), None)
            .filter(|it| it.decoration.is_some())
            .copied()
            .collect();
        for (target, member) in targets {
            for annotation in &group {
                self.attach(target, member, annotation.decoration, annotation.operand)?;
            }
        }
        Ok(())
    }

    fn attach(&mut self, id: Id, member: Option<u32>, decoration: Option<u32>, operand: u32) -> Outcome<()> {
        let Some(slot) = self.slot(id) else { return Ok(()) };
        self.definitions[slot].annotation_count += 1;
        if self.definitions[slot].annotation_count > MAX_OF_ID || self.annotations.len() >= MAX_IN_ALL {
            let limits = format!("{MAX_OF_ID} for one id and {MAX_IN_ALL} in all");
            return Err(limit(format!(
                "the module has too many names and decorations; the limits are {limits}"
            )));
        }
        let mut nowhere = 0;
        let first = match member.map(|member| self.member_index(slot, member)) {
            None => &mut self.definitions[slot].annotations,
            Some(Some(index)) => &mut self.member_annotations[index],
            Some(None) => &mut nowhere,
        };
        self.annotations.push(Annotation { decoration, operand, next: *first });
        *first = self.annotations.len() as u32;
        Ok(())
    }

    /// The place of a member in `member_annotations`, if `slot` holds a struct that has it.
    fn member_index(&self, slot: usize, member: u32) -> Option<usize> {
        let declaration = self.in_slot(slot);
        let exists = declaration.is(Op::TypeStruct) && (member as usize) < declaration.len() - 2;
        exists.then(|| (self.definitions[slot].index + member) as usize)
    }

    /// The names and decorations of an id, or of one of its members, last first.
    #[inline]
    fn annotations(&self, id: Id, member: Option<u32>) -> impl Iterator<Item = &Annotation> {
        let first = self.slot(id).and_then(|slot| match member {
            None => Some(self.definitions[slot].annotations),
            Some(member) => Some(self.member_annotations[self.member_index(slot, member)?]),
        });
        let get = |link: u32| self.annotations.get((link as usize).wrapping_sub(1));
        std::iter::successors(first.and_then(get), move |annotation| get(annotation.next))
    }

    #[inline]
    fn annotation(&self, id: Id, member: Option<u32>, decoration: Option<u32>) -> Option<u32> {
        self.annotations(id, member).find(|it| it.decoration == decoration).map(|it| it.operand)
    }

    /// The number of names and decorations of an id and its members, which bounds the length of a search.
    pub fn annotation_count(&self, id: Id) -> usize {
        self.slot(id).map_or(0, |slot| self.definitions[slot].annotation_count as usize)
    }

    /// The name of an id; empty if it has none.
    pub fn name(&self, id: Id) -> Cow<'_, str> {
        self.annotation(id, None, None).map_or(Cow::Borrowed(""), |offset| self.at(offset).string(2))
    }

    /// The name of a struct's member; empty if it has none.
    pub fn member_name(&self, id: Id, member: u32) -> Cow<'_, str> {
        self.annotation(id, Some(member), None).map_or(Cow::Borrowed(""), |offset| self.at(offset).string(3))
    }

    /// The first operand of a decoration of an id, or 0 if it takes none. Decoration groups are applied.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.annotation(id, None, Some(decoration as u32))
    }

    /// As [`Module::decoration`], for a struct's member.
    pub fn member_decoration(&self, id: Id, member: u32, decoration: Decoration) -> Option<u32> {
        self.annotation(id, Some(member), Some(decoration as u32))
    }

    /// The number of each decoration of an id, or of one of its members, known or not.
    pub fn decoration_numbers(&self, id: Id, member: Option<u32>) -> impl Iterator<Item = u32> {
        self.annotations(id, member).filter_map(|annotation| annotation.decoration)
    }

    /// Each decoration of an id, or of one of its members, with its first operand.
    pub fn decorations(&self, id: Id, member: Option<u32>) -> impl Iterator<Item = (Decoration, u32)> {
        self.annotations(id, member).filter_map(|annotation| {
            Some((Decoration::from_u32(annotation.decoration?)?, annotation.operand))
        })
    }
}
