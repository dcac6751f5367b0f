//! Declares variables, with their locations and qualifiers.

use rspirv::dr::{Instruction, Operand};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::types::Layout;
use super::{Id, Ids, Writer};
use crate::frontend::glsl::es::tree::{Storage, VariableId};
use crate::frontend::glsl::es::types::{Numeric, Scalar, Type};
use crate::frontend::glsl::es::{class_of, matching_name};
use crate::frontend::glsl::locate::{Class, Locations};
use crate::model::options::Options;

pub(super) fn storage(storage: Storage) -> (StorageClass, Layout) {
    match storage {
        Storage::Local | Storage::Parameter(_) => (StorageClass::Function, Layout::Plain),
        Storage::Global => (StorageClass::Private, Layout::Plain),
        Storage::Uniform => (StorageClass::UniformConstant, Layout::Loose),
        Storage::Block => (StorageClass::Uniform, Layout::Std140 { is_row_major: false }),
        Storage::Input => (StorageClass::Input, Layout::Plain),
        Storage::Output => (StorageClass::Output, Layout::Plain),
    }
}

fn operands(class: StorageClass, initializer: Option<Id>) -> Vec<Operand> {
    std::iter::once(Operand::StorageClass(class)).chain(initializer.map(Operand::IdRef)).collect()
}

impl Writer<'_> {
    fn number(&mut self, id: Id, decoration: Decoration, number: u32) {
        self.builder.decorate(id, decoration, [Operand::LiteralBit32(number)]);
    }

    fn bind(&mut self, id: Id, set: u32, binding: u32) {
        self.number(id, Decoration::DescriptorSet, set);
        self.number(id, Decoration::Binding, binding);
    }

    /// Declares all that the application sees, whether it is used or not.
    pub(super) fn declare_interface(&mut self, locations: &Locations) {
        let (tree, stage) = (self.tree, self.report.stage);
        let is_outer =
            |storage| matches!(storage, Storage::Uniform | Storage::Block | Storage::Input | Storage::Output);
        let span = |ty| tree.structs.facts(ty).vectors;
        // Attributes without a location come after all that have one.
        let ends = tree.variables.values().filter_map(|it| Some(it.location?.saturating_add(span(it.ty))));
        let (mut next_location, mut next_binding) = (ends.max().unwrap_or(0), 0u32);
        for (key, variable) in tree.variables.iter().filter(|(_, variable)| is_outer(variable.storage)) {
            let (id, name) = (self.variable(key), &self.names[matching_name(variable, tree)]);
            match (class_of(variable, stage), variable.location) {
                (Some(Class::Block), _) => self.bind(id, 0, locations.of(Class::Block, name)),
                (Some(class), _) => self.number(id, Decoration::Location, locations.of(class, name)),
                (None, Some(location)) => self.number(id, Decoration::Location, location),
                (None, None) if variable.is_predeclared => {}
                (None, None) => {
                    self.number(id, Decoration::Location, next_location);
                    next_location = next_location.saturating_add(span(variable.ty));
                }
            }
            if tree.structs.facts(variable.ty).has_sampler {
                self.bind(id, 0, next_binding.saturating_add(locations.end(Class::Block)));
                next_binding = next_binding.saturating_add(variable.ty.length.max(1));
            }
            if let Some(built_in) = variable.built_in {
                self.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
            }
            let flags = [
                (variable.is_flat, Decoration::Flat),
                (variable.is_centroid, Decoration::Centroid),
                (variable.is_invariant, Decoration::Invariant),
            ];
            for (_, decoration) in flags.into_iter().filter(|flag| flag.0) {
                self.builder.decorate(id, decoration, []);
            }
            self.interface.extend(matches!(variable.storage, Storage::Input | Storage::Output).then_some(id));
        }
    }

    /// The pointer to a variable, which is declared when it is first needed.
    pub(super) fn variable(&mut self, key: VariableId) -> Id {
        if let Some(&id) = self.variables.get(key) {
            return id;
        }
        let variable = &self.tree.variables[key];
        let (class, layout) = storage(variable.storage);
        let id = if class == StorageClass::Function {
            self.temporary(variable.ty, None)
        } else {
            let (ty, initializer) =
                (self.stored_type(variable.ty, layout), variable.initial.map(|it| self.value(it)));
            let pointer = self.pointer(class, ty);
            let id = self.global(Op::Variable, Some(pointer), operands(class, initializer));
            self.describe_global(key, id);
            id
        };
        self.name(id, variable.name);
        self.qualify(id, None, variable.ty, variable.precision, layout == Layout::Loose);
        self.variables.insert(key, id);
        id
    }

    /// A new variable of the open function.
    pub(super) fn temporary(&mut self, ty: Type, initializer: Option<Id>) -> Id {
        let ty = self.type_id(ty);
        let (pointer, id) = (self.pointer(StorageClass::Function, ty), self.id());
        self.locals.push(Instruction::new(
            Op::Variable,
            Some(pointer),
            Some(id),
            operands(StorageClass::Function, initializer),
        ));
        id
    }

    /// Gives global variables the values that are not constant: the pixels of render targets, then initializers.
    pub(super) fn initialize_globals(&mut self) {
        let (tree, mut image) = (self.tree, None);
        for (key, variable) in &tree.variables {
            let (Some(first), Some(element)) = (variable.loaded_target, variable.ty.element().numeric())
            else {
                continue;
            };
            self.start_statement(variable.at);
            let image = *image.get_or_insert_with(|| {
                self.image_type(Scalar::Float, spirv::Dim::DimSubpassData, false, false, 2)
            });
            let targets = (0..variable.ty.length.max(1)).map(|index| first.saturating_add(index));
            let pixels: Ids = targets.map(|target| self.read_target(image, target, element)).collect();
            let value = if variable.ty.is_array() {
                self.emit(Op::CompositeConstruct, variable.ty, &pixels)
            } else {
                pixels[0]
            };
            let pointer = self.variable(key);
            self.store(pointer, value);
        }
        for &(key, value) in &tree.prologue {
            self.start_statement(tree.variables[key].at);
            let (pointer, value) = (self.variable(key), self.value(value));
            self.store(pointer, value);
        }
    }

    /// The first components of the pixel under this fragment, through the input attachment that stands for a target.
    fn read_target(&mut self, image: Id, target: u32, ty: Numeric) -> Id {
        self.require(Capability::InputAttachment);
        let pointer = self.pointer(StorageClass::UniformConstant, image);
        let id = self.global(Op::Variable, Some(pointer), operands(StorageClass::UniformConstant, None));
        self.number(id, Decoration::InputAttachmentIndex, Options::TARGET_INPUT.saturating_add(target));
        self.bind(id, 1, target);
        let (loaded, here) = (
            self.emit_with(Op::Load, image, vec![Operand::IdRef(id)]),
            self.filled(Numeric::vector(Scalar::Int, 2), false),
        );
        let pixel = self.emit(Op::ImageRead, Type::VEC4, &[loaded, here]);
        self.pick(pixel, Numeric::vector(Scalar::Float, 4), &[0, 1, 2, 3][..ty.size()])
    }
}
