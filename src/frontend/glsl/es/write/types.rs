//! Types and constants, each written once.

use rspirv::dr::Operand;
use rustc_hash::FxHashMap;
use spirv::{Decoration, ImageFormat, Op, StorageClass};

use super::{Id, Ids, Writer, references};
use crate::frontend::glsl::es::token::Name;
use crate::frontend::glsl::es::types::{Base, Dim, Member, Numeric, Precision, Sampler, Scalar, Type};
use crate::frontend::read::Semantic;

/// How a variable holds its value. SPIR-V allows no booleans in uniforms, so there they are unsigned integers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    Plain,
    /// A uniform outside blocks.
    Loose,
    Std140 {
        is_row_major: bool,
    },
}

impl Layout {
    pub fn of_member(self, member: &Member, is_in_block: bool) -> Layout {
        match self {
            Layout::Std140 { .. } if is_in_block => Layout::Std140 { is_row_major: member.is_row_major },
            _ => self,
        }
    }
}

#[derive(Default)]
pub(super) struct Known {
    types: FxHashMap<(Type, Layout), Id>,
    pointers: FxHashMap<(StorageClass, Id), Id>,
    functions: FxHashMap<Ids, Id>,
    images: FxHashMap<Sampler, Id>,
    scalars: FxHashMap<(Scalar, u32), Id>,
    /// By the type, then the parts.
    composites: FxHashMap<(Id, Ids), Id>,
    /// The constants that are arrays or structs, by their first scalar in the tree.
    aggregates: FxHashMap<(Type, usize), Id>,
    std140_sizes: FxHashMap<(u32, bool), u32>,
    pub has_semantics: bool,
}

impl Writer<'_> {
    /// `layout`, or `Plain` where that gives the same type.
    pub(super) fn effective(&self, ty: Type, layout: Layout) -> Layout {
        match layout {
            Layout::Plain => layout,
            Layout::Std140 { .. } if ty.numeric().is_none() => layout,
            _ if self.tree.structs.facts(ty).has_bool => Layout::Loose,
            _ => Layout::Plain,
        }
    }

    pub(super) fn type_id(&mut self, ty: Type) -> Id {
        self.stored_type(ty, Layout::Plain)
    }

    pub(super) fn stored_type(&mut self, ty: Type, layout: Layout) -> Id {
        let layout = self.effective(ty, layout);
        if let Some(&id) = self.known.types.get(&(ty, layout)) {
            return id;
        }
        let id = match ty.base {
            _ if ty.is_array() => self.array_type(ty, layout),
            Base::Error | Base::Void => self.global(Op::TypeVoid, None, Vec::new()),
            Base::Numeric(numeric) if layout == Layout::Loose => {
                self.type_id(numeric.of(Scalar::Uint).into())
            }
            Base::Numeric(numeric) => self.numeric_type(numeric),
            Base::Sampler(sampler @ Sampler { dim: Dim::External, .. }) => {
                self.type_id(Base::Sampler(Sampler { dim: Dim::Flat, ..sampler }).into())
            }
            Base::Sampler(sampler) => {
                let image = self.sampled_image(sampler);
                self.global(Op::TypeSampledImage, None, vec![Operand::IdRef(image)])
            }
            Base::Struct(index) => self.struct_type(index, layout),
        };
        self.known.types.insert((ty, layout), id);
        id
    }

    fn numeric_type(&mut self, numeric: Numeric) -> Id {
        let literal = Operand::LiteralBit32;
        let (op, operands) = match (Type::from(numeric).indexed(), numeric.scalar) {
            (Some((part, count)), _) => {
                let op = if numeric.is_matrix() { Op::TypeMatrix } else { Op::TypeVector };
                (op, vec![Operand::IdRef(self.type_id(part)), literal(count)])
            }
            (None, Scalar::Float) => (Op::TypeFloat, vec![literal(32)]),
            (None, Scalar::Bool) => (Op::TypeBool, Vec::new()),
            (None, integer) => (Op::TypeInt, vec![literal(32), literal((integer == Scalar::Int).into())]),
        };
        self.global(op, None, operands)
    }

    fn array_type(&mut self, ty: Type, layout: Layout) -> Id {
        let operands = [self.stored_type(ty.element(), layout), self.uint(ty.length)];
        let id = self.global(Op::TypeArray, None, references(&operands).collect());
        let is_of_blocks = matches!(ty.base, Base::Struct(index) if self.tree.structs[index].is_block);
        if let (Layout::Std140 { is_row_major }, false) = (layout, is_of_blocks) {
            let stride = self.std140(ty.element(), is_row_major).1.next_multiple_of(16);
            self.builder.decorate(id, Decoration::ArrayStride, [Operand::LiteralBit32(stride)]);
        }
        id
    }

    /// The alignment and size in bytes.
    fn std140(&mut self, ty: Type, is_row_major: bool) -> (u32, u32) {
        match ty.base {
            _ if ty.is_array() => {
                (16, self.std140(ty.element(), is_row_major).1.next_multiple_of(16).saturating_mul(ty.length))
            }
            Base::Numeric(it) if it.is_matrix() => {
                (16, 16 * u32::from(if is_row_major { it.rows } else { it.columns }))
            }
            Base::Numeric(it) => (4 * u32::from(it.rows.next_power_of_two()), 4 * u32::from(it.rows)),
            Base::Struct(index) => {
                if let Some(&size) = self.known.std140_sizes.get(&(index, is_row_major)) {
                    return (16, size);
                }
                let mut end = 0;
                for member in &self.tree.structs[index].members {
                    self.place_member(member.ty, is_row_major, &mut end);
                }
                self.known.std140_sizes.insert((index, is_row_major), end.next_multiple_of(16));
                (16, end.next_multiple_of(16))
            }
            _ => (4, 4),
        }
    }

    /// The offset of a member that comes after `end`, which moves past it.
    fn place_member(&mut self, ty: Type, is_row_major: bool, end: &mut u32) -> u32 {
        let (alignment, size) = self.std140(ty, is_row_major);
        let offset = end.next_multiple_of(alignment);
        *end = offset + size;
        offset
    }

    fn struct_type(&mut self, index: u32, layout: Layout) -> Id {
        let (declared, mut end) = (&self.tree.structs[index], 0);
        let layout_of = |member| layout.of_member(member, declared.is_block);
        let members: Ids =
            declared.members.iter().map(|member| self.stored_type(member.ty, layout_of(member))).collect();
        let id = self.global(Op::TypeStruct, None, references(&members).collect());
        self.name(id, declared.name);
        if declared.is_block && layout != Layout::Plain {
            self.builder.decorate(id, Decoration::Block, []);
        }
        for (number, member) in (0..).zip(&declared.members) {
            self.builder.member_name(id, number, &self.names[member.name]);
            self.qualify(id, Some(number), member.ty, member.precision, layout == Layout::Loose);
            let Layout::Std140 { is_row_major } = layout_of(member) else { continue };
            let offset = self.place_member(member.ty, is_row_major, &mut end);
            self.builder.member_decorate(id, number, Decoration::Offset, [Operand::LiteralBit32(offset)]);
            if member.ty.element().numeric().is_some_and(Numeric::is_matrix) {
                self.builder.member_decorate(
                    id,
                    number,
                    Decoration::MatrixStride,
                    [Operand::LiteralBit32(16)],
                );
                self.builder.member_decorate(
                    id,
                    number,
                    if is_row_major { Decoration::RowMajor } else { Decoration::ColMajor },
                    [],
                );
            }
        }
        id
    }

    pub(super) fn name(&mut self, id: Id, name: Name) {
        if name != Name::NONE {
            self.builder.name(id, &self.names[name]);
        }
    }

    /// Records the precision of a variable or member, and that a loose uniform's integers stand for booleans.
    pub(super) fn qualify(
        &mut self,
        id: Id,
        member: Option<u32>,
        ty: Type,
        precision: Option<Precision>,
        is_loose: bool,
    ) {
        match member {
            _ if precision.is_none_or(|it| it == Precision::High) => {}
            Some(member) => self.builder.member_decorate(id, member, Decoration::RelaxedPrecision, []),
            None => self.builder.decorate(id, Decoration::RelaxedPrecision, []),
        }
        let semantic = match ty.element().numeric().map(|numeric| numeric.scalar) {
            Some(Scalar::Bool) if is_loose => Semantic::Bool,
            Some(Scalar::Float) if precision == Some(Precision::Low) => Semantic::Lowp,
            _ => return,
        };
        if !std::mem::replace(&mut self.known.has_semantics, true) {
            self.builder.extension("SPV_GOOGLE_decorate_string");
            self.builder.extension("SPV_GOOGLE_hlsl_functionality1");
        }
        let text = [Operand::from(semantic.text())];
        match member {
            Some(member) => self.builder.member_decorate_string(id, member, Decoration::UserSemantic, text),
            None => self.builder.decorate_string(id, Decoration::UserSemantic, text),
        }
    }

    /// `sampled` is 1 for a texture and 2 for a render target.
    pub(super) fn image_type(
        &mut self,
        scalar: Scalar,
        dim: spirv::Dim,
        is_shadow: bool,
        is_array: bool,
        sampled: u32,
    ) -> Id {
        let mut operands = vec![Operand::IdRef(self.type_id(Type::vector(scalar, 1))), Operand::Dim(dim)];
        operands.extend([is_shadow.into(), is_array.into(), 0, sampled].map(Operand::LiteralBit32));
        operands.push(Operand::ImageFormat(ImageFormat::Unknown));
        self.global(Op::TypeImage, None, operands)
    }

    /// The type of the image in a sampler.
    pub(super) fn sampled_image(&mut self, sampler: Sampler) -> Id {
        let sampler =
            Sampler { dim: if sampler.dim == Dim::External { Dim::Flat } else { sampler.dim }, ..sampler };
        if let Some(&id) = self.known.images.get(&sampler) {
            return id;
        }
        let dim = match sampler.dim {
            Dim::Volume => spirv::Dim::Dim3D,
            Dim::Cube => spirv::Dim::DimCube,
            _ => spirv::Dim::Dim2D,
        };
        let id = self.image_type(sampler.scalar, dim, sampler.is_shadow, sampler.dim == Dim::Array, 1);
        self.known.images.insert(sampler, id);
        id
    }

    pub(super) fn pointer(&mut self, class: StorageClass, ty: Id) -> Id {
        if let Some(&id) = self.known.pointers.get(&(class, ty)) {
            return id;
        }
        let id = self.global(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(ty)]);
        self.known.pointers.insert((class, ty), id);
        id
    }

    pub(super) fn function_type(&mut self, result: Id, parameters: &[Id]) -> Id {
        let key: Ids = std::iter::once(result).chain(parameters.iter().copied()).collect();
        if let Some(&id) = self.known.functions.get(&key) {
            return id;
        }
        let id = self.global(Op::TypeFunction, None, references(&key).collect());
        self.known.functions.insert(key, id);
        id
    }

    pub(super) fn scalar(&mut self, scalar: Scalar, bits: u32) -> Id {
        if let Some(&id) = self.known.scalars.get(&(scalar, bits)) {
            return id;
        }
        let ty = Some(self.type_id(Type::vector(scalar, 1)));
        let id = match (scalar, bits) {
            (Scalar::Bool, 0) => self.global(Op::ConstantFalse, ty, Vec::new()),
            (Scalar::Bool, _) => self.global(Op::ConstantTrue, ty, Vec::new()),
            _ => self.global(Op::Constant, ty, vec![Operand::LiteralBit32(bits)]),
        };
        self.known.scalars.insert((scalar, bits), id);
        id
    }

    pub(super) fn uint(&mut self, number: u32) -> Id {
        self.scalar(Scalar::Uint, number)
    }

    pub(super) fn composite(&mut self, ty: Type, parts: Ids) -> Id {
        let key = (self.type_id(ty), parts);
        if let Some(&id) = self.known.composites.get(&key) {
            return id;
        }
        let id = self.global(Op::ConstantComposite, Some(key.0), references(&key.1).collect());
        self.known.composites.insert(key, id);
        id
    }

    /// A scalar or vector of all 0 or all 1.
    pub(super) fn filled(&mut self, ty: Numeric, is_one: bool) -> Id {
        let bits = if ty.scalar == Scalar::Float { f32::from(is_one).to_bits() } else { is_one.into() };
        let scalar = self.scalar(ty.scalar, bits);
        if ty.is_scalar() { scalar } else { self.composite(ty.into(), Ids::from_elem(scalar, ty.size())) }
    }

    /// The type of each part of a vector, matrix, array or struct.
    pub(super) fn parts<'t>(tree: &'t super::Tree, ty: Type) -> impl Iterator<Item = Type> + use<'t> {
        let (part, count) = ty.indexed().unwrap_or((ty, 0));
        std::iter::repeat_n(part, count as usize)
            .chain(tree.structs.members(ty).iter().map(|member| member.ty))
    }

    /// The constant whose scalars start at `start` in the tree.
    pub(super) fn constant(&mut self, ty: Type, start: usize) -> Id {
        let (tree, numeric) = (self.tree, ty.numeric());
        if let Some(numeric) = numeric.filter(|it| it.is_scalar()) {
            return self.scalar(numeric.scalar, tree.scalars[start]);
        }
        if let Some(&id) = self.known.aggregates.get(&(ty, start)) {
            return id;
        }
        let (mut parts, mut next) = (Ids::new(), start);
        for part in Self::parts(tree, ty) {
            parts.push(self.constant(part, next));
            next += tree.structs.facts(part).scalars as usize;
        }
        let id = self.composite(ty, parts);
        self.known.aggregates.extend(numeric.is_none().then_some(((ty, start), id)));
        id
    }
}
