//! Types, with their sizes in scalars. A type's parts precede it, so nothing here recurses.

use spirv::Op;

use super::{Item, Lifter, limits};
use crate::frontend::read::{Id, Instruction, invalid};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Scalar;

/// An index into [`Types`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TypeId(u32);

/// The length of an array that has none, and the size of a type that is too large to count.
pub(super) const UNSIZED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    Scalar,
    Vector(TypeId, u32),
    Matrix(TypeId, u32),
    Array(TypeId, u32),
    /// A run of [`Types::members`].
    Struct {
        first: u32,
        count: u32,
    },
    /// One scalar, which holds the number of a handle.
    Image,
    Sampler,
    /// Two scalars: the image and the sampler.
    SampledImage(TypeId),
    Pointer,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Type {
    pub id: Id,
    pub kind: Kind,
    pub size: u32,
    /// The scalar of a number, vector or matrix, or of an array of those.
    pub scalar: Option<Scalar>,
    /// The bits of that scalar.
    pub width: u32,
    /// The locations that it takes as an input or output.
    pub locations: u32,
    /// The locations that it takes as a loose uniform.
    pub uniform_locations: u32,
    depth: u32,
}

impl Type {
    /// Whether floats cannot stand in for its numbers. They can for 16-bit floats.
    pub fn is_exotic(&self) -> bool {
        self.width != 32 && (self.width, self.scalar) != (16, Some(Scalar::F32))
    }
}

/// A member of a struct, with the sums of the members before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub ty: TypeId,
    pub offset: u32,
    pub location: u32,
    pub uniform_location: u32,
}

pub(super) struct Types {
    types: Vec<Type>,
    members: Vec<Member>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Types {
    pub fn with_capacity(types: usize) -> Self {
        Types { types: Vec::with_capacity(types), members: Vec::with_capacity(types) }
    }

    /// The members of a struct; none for other types.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first, count } => &self.members[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// The element type and length of a vector, matrix or array.
    pub fn elements(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty].kind {
            Kind::Vector(element, count) | Kind::Matrix(element, count) | Kind::Array(element, count) => {
                Some((element, count))
            }
            _ => None,
        }
    }

    /// The type and scalar offset of one part of a composite.
    pub fn part(&self, ty: TypeId, index: u32) -> Outcome<(TypeId, u32)> {
        let part = match self.elements(ty) {
            Some((element, count)) => {
                (index < count).then(|| (element, index.saturating_mul(self[element].size)))
            }
            None => self.members(ty).get(index as usize).map(|member| (member.ty, member.offset)),
        };
        part.ok_or_else(|| invalid(format!("the type %{} has no part {index}", self[ty].id)))
    }

    fn push(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId(self.types.len() as u32 - 1)
    }
}

fn simple(id: Id, kind: Kind, size: u32) -> Type {
    Type { id, kind, size, scalar: None, width: 32, locations: 1, uniform_locations: 1, depth: 0 }
}

impl Lifter<'_> {
    pub(super) fn declare_type(&mut self, instruction: Instruction<'_>) -> Outcome<()> {
        let id = instruction.word(1);
        let number = |scalar, width| Type { scalar: Some(scalar), width, ..simple(id, Kind::Scalar, 1) };
        let ty = match instruction.op() {
            Op::TypeVoid => simple(id, Kind::Void, 0),
            Op::TypeBool => number(Scalar::Bool, 32),
            Op::TypeInt if instruction.word(3) == 0 => number(Scalar::U32, instruction.word(2)),
            Op::TypeInt => number(Scalar::I32, instruction.word(2)),
            // A further operand names an encoding other than IEEE 754's.
            Op::TypeFloat => number(Scalar::F32, if instruction.len() > 3 { 0 } else { instruction.word(2) }),
            Op::TypeVector | Op::TypeMatrix => self.vector_or_matrix(instruction)?,
            Op::TypeArray | Op::TypeRuntimeArray => self.array(instruction)?,
            Op::TypeStruct => self.structure(instruction)?,
            Op::TypeImage => simple(id, Kind::Image, 1),
            Op::TypeSampler => simple(id, Kind::Sampler, 1),
            Op::TypeSampledImage => simple(id, Kind::SampledImage(self.type_of(instruction.word(2))?), 2),
            Op::TypePointer => simple(id, Kind::Pointer, 1),
            _ => simple(id, Kind::Other, 1),
        };
        if ty.depth > limits::TYPE_DEPTH {
            return Err(limits::exceeded(limits::TYPE_DEPTH as usize, "nested types"));
        }
        let ty = self.types.push(ty);
        self.set(id, Item::Type(ty));
        Ok(())
    }

    fn vector_or_matrix(&self, instruction: Instruction<'_>) -> Outcome<Type> {
        let (id, part, count) =
            (instruction.word(1), self.type_of(instruction.word(2))?, instruction.word(3));
        let inner = self.types[part];
        let (kind, locations) = match (instruction.op(), inner.kind, count) {
            (Op::TypeVector, Kind::Scalar, 2..=4) => (Kind::Vector(part, count), 1),
            (Op::TypeMatrix, Kind::Vector(..), 2..=4) => (Kind::Matrix(part, count), count),
            _ => return Err(invalid(format!("the type %{id} is no vector or matrix of 2 to 4 parts"))),
        };
        Ok(Type { id, kind, size: inner.size * count, locations, depth: inner.depth + 1, ..inner })
    }

    fn array(&mut self, instruction: Instruction<'_>) -> Outcome<Type> {
        let (id, element) = (instruction.word(1), self.part_type(instruction.word(2))?);
        let count = if instruction.is(Op::TypeArray) { self.integer(instruction.word(3))? } else { None };
        let (count, inner) = (count.unwrap_or(UNSIZED), self.types[element]);
        if count == 0 {
            return Err(invalid(format!("the array type %{id} has a length of 0")));
        }
        Ok(Type {
            id,
            kind: Kind::Array(element, count),
            size: inner.size.saturating_mul(count),
            locations: inner.locations.saturating_mul(count),
            uniform_locations: inner.uniform_locations.saturating_mul(count),
            depth: inner.depth + 1,
            ..inner
        })
    }

    fn structure(&mut self, instruction: Instruction<'_>) -> Outcome<Type> {
        let kind =
            Kind::Struct { first: self.types.members.len() as u32, count: instruction.len() as u32 - 2 };
        let mut whole = Type { locations: 0, uniform_locations: 0, ..simple(instruction.word(1), kind, 0) };
        self.budget.step(instruction.len())?;
        for id in instruction.words_from(2) {
            let ty = self.part_type(id)?;
            let (offset, location, uniform_location) = (whole.size, whole.locations, whole.uniform_locations);
            self.types.members.push(Member { ty, offset, location, uniform_location });
            let inner = self.types[ty];
            whole.size = offset.saturating_add(inner.size);
            whole.locations = location.saturating_add(inner.locations);
            whole.uniform_locations = uniform_location.saturating_add(inner.uniform_locations);
            whole.depth = whole.depth.max(inner.depth + 1);
        }
        Ok(whole)
    }

    /// The type of a member or element. Only a pointer may be defined after its use.
    fn part_type(&mut self, id: Id) -> Outcome<TypeId> {
        self.type_of(id).or_else(|error| match self.module.definition(id) {
            Some(later) if later.is(Op::TypePointer) => Ok(self.types.push(simple(id, Kind::Pointer, 1))),
            _ => Err(error),
        })
    }
}
