//! Declares global variables, and reads those that come from outside the shader.

use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use super::image::Handle;
use super::leaf::{Leaf, Role, is_varying};
use super::memory::{Pointer, Root};
use super::types::{Kind, TypeId, UNSIZED};
use super::{Item, Lifter, limits, refusal};
use crate::frontend::read::{Id, Instruction};
use crate::ir::range::Range;
use crate::ir::{Op, Value};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::{DriverValue, Scalar, Stage, UniformScalar};
use crate::model::source::Origin;

/// The most leaves of one uniform variable that are listed before they are used.
const LISTED_LEAVES: usize = 1024;

pub(super) struct Variables {
    pub externals: Vec<External>,
    pub handles: Vec<Handle>,
    /// For each cell of a global variable, the last statement that wrote it.
    pub written_at: Vec<Origin>,
}

impl Variables {
    pub fn with_capacity(variables: usize) -> Self {
        let written_at = Vec::with_capacity(4 * variables);
        Variables { externals: Vec::with_capacity(variables), handles: Vec::new(), written_at }
    }
}

/// An input, output, uniform or sampler variable.
pub(super) struct External {
    pub id: Id,
    pub class: StorageClass,
    /// Without the array over the vertices of a primitive.
    pub ty: TypeId,
    /// The length of that array.
    pub vertices: Option<u32>,
    /// The first cell of an output.
    pub first_cell: u32,
    /// Its declaration, or else its first use.
    pub origin: Origin,
    /// The leaves found so far, in order.
    pub leaves: SmallVec<[Leaf; 2]>,
}

impl Lifter<'_> {
    /// `line` is the offset of an `OpLine` that belongs to the variable, or 0.
    pub(super) fn declare_global(&mut self, instruction: Instruction<'_>, line: u32) -> Outcome<()> {
        let id = instruction.word(2);
        let ty = self.pointee(id)?;
        self.budget.step(1)?;
        let is_readable = self.types[ty].size <= limits::EXTERNAL_SCALARS && !self.is_storage_buffer(id);
        let class = StorageClass::from_u32(instruction.word(3)).unwrap_or(StorageClass::Generic);
        let pointer = match class {
            StorageClass::Private if self.refused_decoration(id, None).is_some() => {
                Pointer::new(Root::Refused(id), ty, 0)
            }
            StorageClass::Private | StorageClass::Output => self.allocate(instruction)?,
            StorageClass::Input
            | StorageClass::Uniform
            | StorageClass::UniformConstant
            | StorageClass::PushConstant
                if is_readable =>
            {
                // A load cannot stop halfway to evaluate the initializer.
                instruction
                    .words_from(4)
                    .take(1)
                    .try_for_each(|initializer| self.data(initializer).map(drop))?;
                Pointer::new(Root::External(self.variables.externals.len() as u32), ty, 0)
            }
            _ => Pointer::new(Root::Refused(id), ty, 0),
        };
        self.set(id, Item::Pointer(pointer));
        self.variables.written_at.resize(self.path.cells.len(), Origin::NONE);
        if class != StorageClass::Private && !matches!(pointer.root, Root::Refused(_)) {
            let arrayed = self.types.elements(ty).filter(|_| self.is_per_vertex(id, class, ty));
            let (ty, vertices) = arrayed.map_or((ty, None), |(element, count)| (element, Some(count)));
            let origin = self.debug.declaration(id, line);
            let (first_cell, leaves) = (pointer.offset, SmallVec::new());
            self.variables.externals.push(External { id, class, ty, vertices, first_cell, origin, leaves });
        }
        Ok(())
    }

    /// The type of a variable without its arrays.
    fn element_type(&self, variable: Id) -> Option<Id> {
        let mut ty = self.pointee(variable).ok()?;
        while let Kind::Array(element, _) = self.types[ty].kind {
            ty = element;
        }
        Some(self.types[ty].id)
    }

    fn is_storage_buffer(&self, variable: Id) -> bool {
        self.module.definition(variable).is_some_and(|it| it.word(3) == StorageClass::StorageBuffer as u32)
            || self
                .element_type(variable)
                .and_then(|ty| self.module.decoration(ty, Decoration::BufferBlock))
                .is_some()
    }

    fn is_per_vertex(&self, id: Id, class: StorageClass, ty: TypeId) -> bool {
        let stage_has_them = match self.stage {
            Stage::TessellationControl => is_varying(class),
            Stage::TessellationEvaluation | Stage::Geometry => class == StorageClass::Input,
            Stage::Mesh => class == StorageClass::Output,
            Stage::Fragment => self.module.decoration(id, Decoration::PerVertexKHR).is_some(),
            _ => false,
        };
        let has_patch_members = |block| self.module.member_decoration(block, 0, Decoration::Patch).is_some();
        stage_has_them
            && matches!(self.types[ty].kind, Kind::Array(..))
            && self.module.decoration(id, Decoration::Patch).is_none()
            && !self.element_type(id).is_some_and(has_patch_members)
    }

    /// Why a variable with [`Root::Refused`] cannot be read or written.
    pub(super) fn variable_refusal(&self, id: Id, writes: bool) -> Diagnostic {
        if let Some(decoration) = self.refused_decoration(id, None) {
            return refusal::of_decoration(decoration);
        }
        let names = [Some(id), self.element_type(id)].map(|id| self.module.name(id.unwrap_or(0)));
        let name =
            names.iter().find(|name| !name.is_empty()).map_or(format!("%{id}"), |name| format!("`{name}`"));
        let class = self.module.definition(id).and_then(|variable| StorageClass::from_u32(variable.word(3)));
        let is_unsized =
            self.pointee(id).is_ok_and(|ty| matches!(self.types[ty].kind, Kind::Array(_, UNSIZED)));
        let (cause, remedy) = match class.unwrap_or(StorageClass::Generic) {
            _ if self.is_storage_buffer(id) && writes => (
                format!("AR20 cannot write to the storage buffer {name}"),
                "write the result to a render target",
            ),
            _ if self.is_storage_buffer(id) => (
                format!("AR20 cannot read the storage buffer {name}"),
                "use a uniform block, attributes or a texture",
            ),
            _ if is_unsized => (format!("the array {name} has no fixed length"), "give it a length"),
            StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Input => {
                return limits::value_too_large();
            }
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => (
                format!("the uniform {name} exceeds the limit of {} scalars", limits::EXTERNAL_SCALARS),
                "use smaller arrays of a fixed length",
            ),
            class => {
                (format!("AR20 has no {class:?} storage for {name}"), "use uniforms, inputs and outputs")
            }
        };
        refusal::unsupported(cause, remedy)
    }

    /// Lists what the entry point declares. In a module of several, uniforms are listed only when they are used.
    pub(super) fn list_interface(&mut self) -> Outcome<()> {
        let is_alone = self.module.entry_points.len() == 1;
        for index in 0..self.variables.externals.len() {
            let External { id, class, ty, .. } = self.variables.externals[index];
            self.budget.pass_over(self.entry.interface.len())?;
            let is_ours = if is_varying(class) { self.entry.interface.contains(&id) } else { is_alone };
            if !is_ours {
                continue;
            }
            let mut offset = 0;
            while offset < self.types[ty].size && self.variables.externals[index].leaves.len() < LISTED_LEAVES
            {
                offset = self.leaf(index, offset)?.next;
            }
        }
        Ok(())
    }

    /// Gives a leaf that has no declaration line the line of a use.
    pub(super) fn note_use(&mut self, role: Role, at: Origin) {
        let origin = match role {
            Role::Input(index) => &mut self.interface.inputs[index as usize].origin,
            Role::Output(index) => &mut self.interface.outputs[index as usize].origin,
            Role::Uniform(index) => &mut self.interface.uniforms[index as usize].origin,
            _ => return,
        };
        *origin = origin.or(at);
    }

    /// Records what the initializer of a uniform, if it has one, gives the scalar at `offset`.
    fn note_initial_value(
        &mut self,
        external: usize,
        offset: u32,
        key: (u32, u32),
        scalar: Scalar,
    ) -> Outcome<()> {
        let declaration = self.module.definition(self.variables.externals[external].id);
        let Some(declaration) = declaration.filter(|it| it.len() > 4) else { return Ok(()) };
        let initial = self.data(declaration.word(4))?;
        let number = self.scalars[initial.range()].get(offset as usize).and_then(|&value| match scalar {
            Scalar::F32 | Scalar::Bool => self.math.as_const(value),
            Scalar::I32 => self.math.as_integer(value).map(|it| it as f32),
            Scalar::U32 => self.math.as_integer(value).map(|it| it.cast_unsigned() as f32),
        });
        // JSON has no infinity, and neither has fragment code.
        let number = number.filter(|it| !it.is_nan()).map(|it| it.clamp(f32::MIN, f32::MAX));
        self.interface.initial_values.extend(number.map(|number| (key, number.to_bits())));
        Ok(())
    }

    /// The scalar at `offset` of an input, uniform or sampler variable.
    pub(super) fn read_external(&mut self, external: usize, offset: u32) -> Outcome<Value> {
        let (math, here) = (self.math, self.math.origin.get());
        let variable = &mut self.variables.externals[external];
        variable.origin = variable.origin.or(here);
        let (size, is_per_vertex) = (self.types[variable.ty].size, variable.vertices.is_some());
        let (vertex, offset) = if is_per_vertex { (offset / size, offset % size) } else { (0, offset) };
        let leaf = self.leaf(external, offset)?;
        self.note_use(leaf.role, here);
        if let Some(refusal) = leaf.obstacle() {
            return Ok(math.refuse(refusal, &[]));
        }
        let index = offset - leaf.start;
        let (value, scalar) = match leaf.role {
            Role::Input(variable) => {
                let input = &self.interface.inputs[variable as usize];
                (
                    math.leaf(Op::Input { variable, index }),
                    if input.vertex_index { Scalar::U32 } else { input.shape.scalar },
                )
            }
            Role::Uniform(uniform) => (
                math.leaf(Op::Uniform(UniformScalar { stage: self.stage, uniform, index })),
                self.interface.uniforms[uniform as usize].shape.scalar,
            ),
            Role::Handle(handle) => (math.constant(handle as f32), Scalar::F32),
            Role::BuiltIn(built_in) => (self.read_built_in(built_in, index), Scalar::F32),
            Role::DepthRange(index) => (math.leaf(Op::Driver(DriverValue::DepthRange(index))), Scalar::F32),
            Role::Output(_) | Role::Unusable => (self.undefined(), Scalar::F32),
        };
        if let Role::Uniform(uniform) = leaf.role {
            self.note_initial_value(external, offset, (uniform, index), scalar)?;
        }
        match scalar {
            Scalar::F32 => {}
            Scalar::I32 => math.assume(value, Range::INTEGER),
            Scalar::U32 => math.assume(value, Range::whole(0.0, f32::INFINITY)),
            Scalar::Bool => math.assume(value, Range::BOOLEAN),
        }
        Ok(if is_per_vertex {
            math.refuse(&refusal::PER_VERTEX, &[value, math.constant(vertex as f32)])
        } else {
            value
        })
    }
}
