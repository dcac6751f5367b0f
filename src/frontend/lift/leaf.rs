//! Takes a global variable apart into leaves, and enters each into the interface.
//!
//! The leaves are its numeric arrays, vectors and matrices, and its single images and samplers. One is found by
//! walking down the type to a scalar's offset, so a huge array of structs costs only the elements that are used.

use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, StorageClass};

use super::refusal::{self, Refusal};
use super::types::{Kind, TypeId};
use super::variable::External;
use super::{Lifter, limits};
use crate::frontend::read::{Semantic, invalid};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::fixed::SamplerNeed;
use crate::model::interface::{Binding, Descriptor, Layout, Scalar, Shape, Stage, Uniform, Variable};
use crate::model::source::Origin;

/// Of a longer array of structs or samplers, only the start is listed before it is used.
const LISTED_ELEMENTS: u32 = 64;

/// The scalars `start..end` of a variable.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub start: u32,
    pub end: u32,
    /// Where listing goes on.
    pub next: u32,
    pub role: Role,
    /// Why it cannot be used, although it is declared.
    pub refusal: Option<&'static Refusal>,
    /// The number of a decoration that cannot be honoured.
    pub decoration: Option<u32>,
    pub invariant: bool,
}

impl Leaf {
    /// Why it cannot be read or written, if it cannot.
    #[inline]
    pub fn obstacle(&self) -> Option<Diagnostic> {
        self.refusal.map(Diagnostic::from).or_else(|| self.decoration.map(refusal::of_decoration))
    }
}

/// What a leaf is. The numbers are indices into the interface, or into the handles.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Input(u32),
    Output(u32),
    Uniform(u32),
    Handle(u32),
    BuiltIn(u32),
    DepthRange(u8),
    Unusable,
}

/// What is gathered on the way down to a leaf.
#[derive(Default)]
pub(super) struct Walk {
    pub ty: TypeId,
    start: u32,
    skip_to: u32,
    pub name: String,
    pub descriptor: Descriptor,
    pub location: Option<u32>,
    /// The index of an input attachment.
    pub attachment: Option<u32>,
    layout: Layout,
    component: u32,
    built_in: Option<u32>,
    /// Whether its unsigned integers stand for booleans.
    is_bool: bool,
    is_lowp: bool,
    flat: bool,
    patch: bool,
    invariant: bool,
    has_offset: bool,
    refusal: Option<&'static Refusal>,
    decoration: Option<u32>,
}

impl Walk {
    fn decorate(&mut self, (decoration, operand): (Decoration, u32)) {
        match decoration {
            Decoration::Location => self.location = Some(operand),
            Decoration::Component => self.component = operand,
            Decoration::DescriptorSet => self.descriptor.set = operand,
            Decoration::Binding => self.descriptor.binding = operand,
            Decoration::Offset => {
                (self.layout.offset, self.has_offset) = (self.layout.offset.saturating_add(operand), true)
            }
            Decoration::InputAttachmentIndex => self.attachment = Some(operand),
            Decoration::MatrixStride => self.layout.matrix_stride = operand,
            Decoration::RowMajor => self.layout.row_major = true,
            Decoration::ColMajor => self.layout.row_major = false,
            Decoration::BuiltIn => self.built_in = Some(operand),
            Decoration::UserSemantic => {
                self.is_bool |= Semantic::Bool.starts_with(operand);
                self.is_lowp |= Semantic::Lowp.starts_with(operand);
            }
            Decoration::Flat => self.flat = true,
            Decoration::Patch => self.patch = true,
            Decoration::Invariant => self.invariant = true,
            Decoration::NoPerspective => self.refusal = Some(&refusal::NO_PERSPECTIVE),
            Decoration::PerVertexKHR => self.refusal = Some(&refusal::PER_VERTEX),
            Decoration::Index if operand != 0 => self.refusal = Some(&refusal::SECOND_SOURCE),
            _ => {}
        }
    }

    fn advance(&mut self, locations: u32) {
        self.location = self.location.map(|location| location.saturating_add(locations));
    }
}

pub(super) fn is_varying(class: StorageClass) -> bool {
    matches!(class, StorageClass::Input | StorageClass::Output)
}

impl Lifter<'_> {
    /// The leaf that holds the scalar at `offset` of an external.
    #[inline]
    pub(super) fn leaf(&mut self, external: usize, offset: u32) -> Outcome<Leaf> {
        let leaves = &self.variables.externals[external].leaves;
        let place = leaves.partition_point(|leaf| leaf.end <= offset);
        match leaves.get(place).filter(|leaf| leaf.start <= offset) {
            Some(&leaf) => Ok(leaf),
            None => self.add_leaf(external, offset, place),
        }
    }

    fn add_leaf(&mut self, external: usize, offset: u32, place: usize) -> Outcome<Leaf> {
        self.budget.pass_over(self.variables.externals[external].leaves.len() - place)?;
        let mut walk = self.walk(external, offset)?;
        let (start, end) = (walk.start, walk.start + self.types[walk.ty].size);
        let role = self.register(external, &mut walk)?;
        let leaf = Leaf {
            start,
            end,
            next: end.max(walk.skip_to),
            role,
            refusal: walk.refusal,
            decoration: walk.decoration,
            invariant: walk.invariant,
        };
        self.variables.externals[external].leaves.insert(place, leaf);
        Ok(leaf)
    }

    fn walk(&mut self, external: usize, offset: u32) -> Outcome<Walk> {
        let External { id, class, ty, .. } = self.variables.externals[external];
        let mut walk = Walk { ty, name: self.module.name(id).into_owned(), ..Walk::default() };
        self.module.decorations(id, None).for_each(|decoration| walk.decorate(decoration));
        walk.decoration = self.refused_decoration(id, None);
        let mut in_struct = false;
        loop {
            let (outer, within) = (self.types[walk.ty], offset - walk.start);
            // A step may search all the annotations of a struct, and it copies a name.
            self.budget.pass_over(
                self.module.annotation_count(outer.id) + self.module.annotation_count(id) + walk.name.len(),
            )?;
            walk.decoration = walk.decoration.or_else(|| self.refused_decoration(outer.id, None));
            match outer.kind {
                Kind::Struct { .. } => {
                    self.enter_member(&mut walk, within, is_varying(class));
                    in_struct = true;
                }
                Kind::Array(element, count) if outer.scalar.is_none() => {
                    let inner = self.types[element];
                    let index = within / inner.size;
                    if count > LISTED_ELEMENTS && index > 0 {
                        walk.skip_to = walk.skip_to.max(walk.start + outer.size);
                    }
                    if !in_struct {
                        walk.descriptor.element = walk.descriptor.element * count + index;
                    }
                    let stride =
                        self.module.decoration(outer.id, Decoration::ArrayStride).filter(|_| in_struct);
                    walk.layout.offset =
                        walk.layout.offset.saturating_add(stride.unwrap_or(0).saturating_mul(index));
                    let locations = if is_varying(class) { inner.locations } else { inner.uniform_locations };
                    walk.advance(locations.saturating_mul(index));
                    if !walk.name.is_empty() {
                        walk.name.push_str(&format!("[{index}]"));
                    }
                    (walk.ty, walk.start) = (element, walk.start + index * inner.size);
                }
                _ => return Ok(walk),
            }
        }
    }

    fn enter_member(&self, walk: &mut Walk, within: u32, is_varying: bool) {
        let (id, members) = (self.types[walk.ty].id, self.types.members(walk.ty));
        let index = members.partition_point(|member| member.offset <= within) - 1;
        let member = members[index];
        walk.advance(if is_varying { member.location } else { member.uniform_location });
        self.module.decorations(id, Some(index as u32)).for_each(|decoration| walk.decorate(decoration));
        walk.decoration = walk.decoration.or_else(|| self.refused_decoration(id, Some(index as u32)));
        match (walk.name.is_empty(), &*self.module.member_name(id, index as u32)) {
            (true, name) => walk.name.push_str(name),
            (false, "") => walk.name.push_str(&format!("._{index}")),
            (false, name) => walk.name.extend([".", name]),
        }
        (walk.ty, walk.start) = (member.ty, walk.start + member.offset);
    }

    /// The shape of a numeric leaf. Its array strides go into the walk's layout.
    fn shape(&self, walk: &mut Walk, scalar: Scalar) -> Shape {
        let mut shape = Shape { scalar, components: 1, columns: 1, dimensions: SmallVec::new() };
        let mut ty = walk.ty;
        while let Some((element, count)) = self.types.elements(ty) {
            match self.types[ty].kind {
                Kind::Vector(..) => shape.components = count as u8,
                Kind::Matrix(..) => shape.columns = count as u8,
                _ => {
                    shape.dimensions.push(count);
                    let stride = self.module.decoration(self.types[ty].id, Decoration::ArrayStride);
                    walk.layout.array_strides.push(stride.unwrap_or(0));
                }
            }
            ty = element;
        }
        shape
    }

    /// Enters a leaf into the interface.
    fn register(&mut self, external: usize, walk: &mut Walk) -> Outcome<Role> {
        let External { class, origin, .. } = self.variables.externals[external];
        let (ty, interface) = (self.types[walk.ty], &self.interface);
        let entries = interface.inputs.len() + interface.outputs.len() + interface.uniforms.len();
        if entries + self.variables.handles.len() >= limits::INTERFACE_ENTRIES {
            return Err(limits::exceeded(
                limits::INTERFACE_ENTRIES,
                "inputs, outputs, uniforms and samplers",
            ));
        }
        self.budget.copy(walk.name.len())?;
        let Some(scalar) = ty.scalar else {
            if matches!(ty.kind, Kind::Image | Kind::Sampler | Kind::SampledImage(_)) {
                walk.refusal = match self.fixed.sampler(walk.descriptor) {
                    Some(SamplerNeed::YcbcrConversion) => Some(&refusal::YCBCR),
                    Some(SamplerNeed::Reduction) => Some(&refusal::REDUCTION),
                    Some(SamplerNeed::Unnormalized) | None => None,
                };
                return Ok(Role::Handle(self.add_handle(walk, origin)));
            }
            walk.refusal = Some(&refusal::POINTER_VALUE);
            return Ok(Role::Unusable);
        };
        let is_bool = walk.is_bool && scalar == Scalar::U32 && class == StorageClass::UniformConstant;
        let shape = self.shape(walk, if is_bool { Scalar::Bool } else { scalar });
        if ty.is_exotic() {
            walk.refusal = Some(&refusal::WIDE_TYPE);
        }
        if is_varying(class) {
            return self.register_varying(class, walk, shape, origin);
        }
        if ty.width != 32 {
            walk.refusal = Some(&refusal::NARROW_UNIFORM);
            return Ok(Role::Unusable);
        }
        // SPIR-V has no built-in for this, so a front end declares it as the uniform that GLSL says it is.
        let member = walk.name.rsplit_once('.').filter(|it| it.0.ends_with("gl_DepthRange")).map(|it| it.1);
        if let Some(index) = ["near", "far", "diff"].iter().position(|&name| Some(name) == member) {
            return Ok(Role::DepthRange(index as u8));
        }
        let layout = std::mem::take(&mut walk.layout);
        let binding = match class {
            StorageClass::Uniform => Binding::Block { descriptor: walk.descriptor, layout },
            StorageClass::PushConstant => Binding::Push { layout },
            _ => Binding::Loose { location: walk.location },
        };
        // The line of a block does not show which member is meant, so a member takes that of its first use.
        let origin = if matches!(binding, Binding::Loose { .. }) { origin } else { Origin::NONE };
        self.interface.uniforms.push(Uniform {
            name: std::mem::take(&mut walk.name),
            shape,
            binding,
            origin,
        });
        Ok(Role::Uniform(self.interface.uniforms.len() as u32 - 1))
    }

    fn register_varying(
        &mut self,
        class: StorageClass,
        walk: &mut Walk,
        shape: Shape,
        origin: Origin,
    ) -> Outcome<Role> {
        let is_input = class == StorageClass::Input;
        if !is_input && walk.has_offset && self.modes.captures {
            walk.refusal = Some(&refusal::FEEDBACK);
        }
        let vertex_index = is_input
            && self.stage == Stage::Vertex
            && matches!(
                walk.built_in.and_then(BuiltIn::from_u32),
                Some(BuiltIn::VertexIndex | BuiltIn::VertexId)
            );
        if let Some(built_in) = walk.built_in.filter(|_| !vertex_index) {
            return Ok(Role::BuiltIn(built_in));
        }
        if walk.component.saturating_add(shape.components.into()) > 4 {
            return Err(invalid(format!("the components of `{}` do not fit its location", walk.name))
                .at(origin)
                .into());
        }
        let is_integer = shape.scalar != Scalar::F32;
        let is_interpolation = walk.refusal.is_some_and(|it| *it == refusal::NO_PERSPECTIVE);
        match (self.stage == Stage::Fragment, is_input) {
            (true, false) if is_integer => walk.refusal = Some(&refusal::INTEGER_TARGET),
            (true, true) => {}
            // Only the qualifier of the fragment stage's input counts.
            _ if is_interpolation => walk.refusal = None,
            _ => {}
        }
        if walk.refusal.is_some_and(|it| *it == refusal::SECOND_SOURCE) {
            return Ok(Role::Unusable);
        }
        let list = if is_input { &mut self.interface.inputs } else { &mut self.interface.outputs };
        list.push(Variable {
            name: std::mem::take(&mut walk.name),
            shape,
            location: walk.location.unwrap_or(0),
            component: walk.component as u8,
            flat: walk.flat || is_integer && is_input && self.stage == Stage::Fragment,
            patch: walk.patch,
            vertex_index,
            origin,
        });
        let index = list.len() as u32 - 1;
        self.interface.lowp_inputs.extend((is_input && walk.is_lowp).then_some(index));
        Ok(if is_input { Role::Input(index) } else { Role::Output(index) })
    }
}
