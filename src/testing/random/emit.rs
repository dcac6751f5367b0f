//! Writes one stage of a random program as SPIR-V, in the form that glslang gives without optimizing.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionModel, FunctionControl, ImageOperands, Op, StorageClass, Word};

use super::generate::is_output;
use super::tree::{BOOL, Case, FLOAT, Kind, Node, Role, Type, Variable, name};

struct Emitter<'a> {
    case: &'a Case,
    is_fragment: bool,
    builder: Builder,
    glsl: Word,
    types: FxHashMap<Type, Word>,
    constants: FxHashMap<(Type, u32), Word>,
    /// The variables that have been declared.
    declared: FxHashMap<usize, Word>,
    interface: Vec<Word>,
    /// The functions that are called and not yet written.
    pending: Vec<(Word, &'a Node)>,
    break_to: Option<Word>,
    continue_to: Option<Word>,
}

/// The vertex and the fragment module.
pub(super) fn modules(case: &Case) -> [Vec<u8>; 2] {
    [false, true].map(|is_fragment| {
        let mut builder = Builder::new();
        builder.set_version(1, 0);
        builder.capability(spirv::Capability::Shader);
        builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let emitter = Emitter {
            case,
            is_fragment,
            glsl: builder.ext_inst_import("GLSL.std.450"),
            builder,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            declared: FxHashMap::default(),
            interface: Vec::new(),
            pending: Vec::new(),
            break_to: None,
            continue_to: None,
        };
        emitter.module().into_iter().flat_map(u32::to_le_bytes).collect()
    })
}

impl<'a> Emitter<'a> {
    fn module(mut self) -> Vec<u32> {
        // Every input of the fragment stage needs its partner, whatever shrinking has left of the stores.
        for (index, variable) in self.case.variables.iter().enumerate() {
            if matches!(variable.role, Role::Varying { .. }) && !self.is_fragment {
                self.variable(index);
            }
        }
        let (main, void) = (self.builder.id(), self.ty(Type::Void));
        let signature = self.builder.type_function(void, []);
        self.pending.push((main, &self.case.stages[usize::from(self.is_fragment)]));
        while let Some((id, body)) = self.pending.pop() {
            self.builder.begin_function(void, Some(id), FunctionControl::NONE, signature).unwrap();
            self.builder.begin_block(None).unwrap();
            if self.statement(body) {
                self.builder.ret().unwrap();
            }
            self.builder.end_function().unwrap();
        }
        let model = if self.is_fragment { ExecutionModel::Fragment } else { ExecutionModel::Vertex };
        self.builder.entry_point(model, main, "main", self.interface);
        if self.is_fragment {
            self.builder.execution_mode(main, spirv::ExecutionMode::OriginLowerLeft, []);
        }
        self.builder.module().assemble()
    }

    fn ty(&mut self, ty: Type) -> Word {
        if let Some(&id) = self.types.get(&ty) {
            return id;
        }
        let part = match ty {
            Type::Float(2..) | Type::Sampler2D | Type::SamplerCube | Type::SamplerArray | Type::Sampler3D => {
                self.ty(FLOAT)
            }
            Type::Bool(2..) => self.ty(BOOL),
            Type::Matrix(size) => self.ty(Type::Float(size)),
            _ => 0,
        };
        let builder = &mut self.builder;
        let id = match ty {
            Type::Void => builder.type_void(),
            FLOAT => builder.type_float(32, None),
            BOOL => builder.type_bool(),
            Type::Int => builder.type_int(32, 1),
            Type::Float(lanes) | Type::Bool(lanes) => builder.type_vector(part, lanes),
            Type::Matrix(size) => builder.type_matrix(part, size),
            Type::Sampler2D | Type::SamplerCube | Type::SamplerArray | Type::Sampler3D => {
                let image = image_type(builder, part, ty);
                builder.type_sampled_image(image)
            }
        };
        *self.types.entry(ty).or_insert(id)
    }

    fn constant(&mut self, ty: Type, number: f32) -> Word {
        if let Some(&id) = self.constants.get(&(ty, number.to_bits())) {
            return id;
        }
        let type_id = self.ty(ty);
        let id = match ty {
            FLOAT => self.builder.constant_bit32(type_id, number.to_bits()),
            Type::Int => self.builder.constant_bit32(type_id, number as i32 as u32),
            BOOL if number == 0.0 => self.builder.constant_false(type_id),
            BOOL => self.builder.constant_true(type_id),
            _ => {
                let lane = self.constant(if matches!(ty, Type::Bool(_)) { BOOL } else { FLOAT }, number);
                self.builder.constant_composite(type_id, vec![lane; ty.lanes() as usize])
            }
        };
        *self.constants.entry((ty, number.to_bits())).or_insert(id)
    }

    fn class(&self, role: Role) -> StorageClass {
        match (role, is_output(role, self.is_fragment)) {
            (Role::Uniform, _) => StorageClass::UniformConstant,
            (_, Some(true)) => StorageClass::Output,
            (_, Some(false)) => StorageClass::Input,
            (_, None) => StorageClass::Private,
        }
    }

    fn variable(&mut self, index: usize) -> Word {
        if let Some(&id) = self.declared.get(&index) {
            return id;
        }
        let Variable { role, ty, length } = self.case.variables[index];
        let (class, mut pointee) = (self.class(role), self.ty(ty));
        if let Some(length) = length {
            let length = self.constant(Type::Int, length as f32);
            pointee = self.builder.type_array(pointee, length);
        }
        let pointer = self.builder.type_pointer(None, class, pointee);
        let zero = (role == Role::Local).then(|| self.builder.constant_null(pointee));
        let id = self.builder.id();
        let operands = [Operand::StorageClass(class)].into_iter().chain(zero.map(Operand::IdRef)).collect();
        let declaration = Instruction::new(Op::Variable, Some(pointer), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, declaration);
        self.decorate(index, id);
        self.interface.extend(matches!(class, StorageClass::Input | StorageClass::Output).then_some(id));
        *self.declared.entry(index).or_insert(id)
    }

    fn decorate(&mut self, index: usize, id: Word) {
        let Variable { role, ty, .. } = self.case.variables[index];
        let is_alike =
            |other: &&Variable| std::mem::discriminant(&other.role) == std::mem::discriminant(&role);
        let earlier = self.case.variables[..index].iter().filter(is_alike);
        let place = [Operand::LiteralBit32(earlier.map(|other| other.length.unwrap_or(1)).sum())];
        match (role, ty) {
            (Role::BuiltIn(which), _) => {
                return self.builder.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(which)]);
            }
            (Role::Local, _) => {}
            (_, Type::Sampler2D | Type::SamplerCube | Type::SamplerArray | Type::Sampler3D) => {
                self.builder.decorate(id, Decoration::Binding, place)
            }
            _ => self.builder.decorate(id, Decoration::Location, place),
        }
        if role == (Role::Varying { flat: true }) {
            self.builder.decorate(id, Decoration::Flat, []);
        }
        self.builder.name(id, name(index));
    }

    fn pointer(&mut self, variable: usize, index: Option<&Node>) -> Word {
        let base = self.variable(variable);
        let Some(index) = index.map(|index| self.expression(index)) else { return base };
        let Variable { role, ty, .. } = self.case.variables[variable];
        let (class, element) = (self.class(role), self.ty(ty));
        let pointer = self.builder.type_pointer(None, class, element);
        self.builder.access_chain(pointer, None, base, [index]).unwrap()
    }

    fn instruction(&mut self, op: Op, ty: Type, operands: impl IntoIterator<Item = Operand>) -> Word {
        let (ty, id) = (self.ty(ty), self.builder.id());
        let instruction = Instruction::new(op, Some(ty), Some(id), operands.into_iter().collect());
        self.builder.insert_into_block(InsertPoint::End, instruction).unwrap();
        id
    }

    fn expression(&mut self, node: &Node) -> Word {
        if let Kind::Load(variable) = node.kind {
            let pointer = self.pointer(variable, node.children.first());
            return self.instruction(Op::Load, node.ty, [Operand::IdRef(pointer)]);
        }
        let mut operands: Vec<Operand> =
            node.children.iter().map(|child| Operand::IdRef(self.expression(child))).collect();
        match node.kind {
            Kind::Constant(number) => self.constant(node.ty, number),
            Kind::Swizzle(picks) => {
                let lanes = node.ty.lanes() as usize;
                let (op, copies, picks) = match (node.children[0].ty.lanes(), lanes) {
                    (1, _) => (Op::CompositeConstruct, lanes, &picks[..0]),
                    (_, 1) => (Op::CompositeExtract, 1, &picks[..1]),
                    _ => (Op::VectorShuffle, 2, &picks[..lanes]),
                };
                let picks = picks.iter().copied().map(Operand::LiteralBit32);
                self.instruction(op, node.ty, std::iter::repeat_n(operands.remove(0), copies).chain(picks))
            }
            Kind::Core(op) => self.instruction(op, node.ty, operands),
            Kind::Precise(op) => {
                let id = self.instruction(op, node.ty, operands);
                self.builder.decorate(id, Decoration::NoContraction, []);
                id
            }
            Kind::Glsl(function) => {
                let head = [Operand::IdRef(self.glsl), Operand::LiteralExtInstInteger(function as u32)];
                self.instruction(Op::ExtInst, node.ty, head.into_iter().chain(operands))
            }
            Kind::Sample(op, mask) => self.sample(node, op, mask, operands.into_iter().collect()),
            _ => unreachable!("a statement is void"),
        }
    }

    fn sample(&mut self, node: &Node, op: Op, mask: ImageOperands, mut operands: Vec<Operand>) -> Word {
        let (sampler, float, int) = (node.children[0].ty, self.ty(FLOAT), self.ty(Type::Int));
        let axes = if sampler == Type::Sampler3D { 3 } else { 2 };
        if op == Op::ImageFetch {
            let image = image_type(&mut self.builder, float, sampler);
            let whole = self.builder.type_vector(int, node.children[1].ty.lanes());
            let [sampled, place] = [0, 1].map(|index| operands[index].unwrap_id_ref());
            operands[0] = Operand::IdRef(self.builder.image(image, None, sampled).unwrap());
            operands[1] = Operand::IdRef(self.builder.convert_f_to_s(whole, None, place).unwrap());
        }
        if op == Op::ImageGather {
            operands.push(Operand::IdRef(self.constant(Type::Int, 1.0)));
        }
        if mask.contains(ImageOperands::CONST_OFFSET) {
            let steps = [1.0, -2.0, 3.0].map(|step| self.constant(Type::Int, step));
            let offset = self.builder.type_vector(int, axes);
            operands.push(Operand::IdRef(
                self.builder.constant_composite(offset, steps.into_iter().take(axes as usize)),
            ));
        }
        if !mask.is_empty() {
            let has_third = matches!(op, Op::ImageGather | Op::ImageSampleDrefImplicitLod);
            operands.insert(2 + usize::from(has_third), Operand::ImageOperands(mask));
        }
        self.instruction(op, node.ty, operands)
    }

    /// Whether control goes on after it.
    fn statement(&mut self, node: &'a Node) -> bool {
        let children = &node.children[..];
        match node.kind {
            Kind::Block => return children.iter().all(|child| self.statement(child)),
            Kind::Store(variable) => {
                let (value, pointer) =
                    (self.expression(&children[0]), self.pointer(variable, children.get(1)));
                self.builder.store(pointer, value, None, []).unwrap();
            }
            Kind::If => self.selection(children),
            Kind::Switch => self.switch(children),
            Kind::Loop { tests_last } => self.repeat(tests_last, children),
            Kind::Call => {
                let function = self.builder.id();
                self.pending.push((function, &children[0]));
                self.instruction(Op::FunctionCall, Type::Void, [Operand::IdRef(function)]);
            }
            Kind::Break | Kind::Continue => {
                let target = if node.kind == Kind::Break { self.break_to } else { self.continue_to };
                target.into_iter().for_each(|target| self.builder.branch(target).unwrap());
            }
            Kind::Return => self.builder.ret().unwrap(),
            Kind::Discard => self.builder.kill().unwrap(),
            _ => unreachable!("an expression is not void"),
        }
        self.builder.selected_block().is_some()
    }

    /// Writes `body` from `label` on, and goes to `next` after it.
    fn arm(&mut self, label: Word, body: &'a Node, next: Word) {
        self.builder.begin_block(Some(label)).unwrap();
        if self.statement(body) {
            self.builder.branch(next).unwrap();
        }
    }

    fn selection(&mut self, children: &'a [Node]) {
        let condition = self.expression(&children[0]);
        let [then, otherwise, merge] = [(); 3].map(|()| self.builder.id());
        self.builder.selection_merge(merge, spirv::SelectionControl::NONE).unwrap();
        self.builder.branch_conditional(condition, then, otherwise, []).unwrap();
        self.arm(then, &children[1], merge);
        self.arm(otherwise, &children[2], merge);
        self.builder.begin_block(Some(merge)).unwrap();
    }

    fn switch(&mut self, children: &'a [Node]) {
        let (selector, cases) = (self.expression(&children[0]), &children[1..]);
        let labels: Vec<Word> = children.iter().map(|_| self.builder.id()).collect();
        let (default, merge) = (labels[cases.len() - 1], labels[cases.len()]);
        let targets = (0..).map(Operand::LiteralBit32).zip(labels[..cases.len() - 1].iter().copied());
        self.builder.selection_merge(merge, spirv::SelectionControl::NONE).unwrap();
        self.builder.switch(selector, default, targets).unwrap();
        let outer = self.break_to.replace(merge);
        cases.iter().zip(labels.windows(2)).for_each(|(case, pair)| self.arm(pair[0], case, pair[1]));
        self.break_to = outer;
        self.builder.begin_block(Some(merge)).unwrap();
    }

    fn repeat(&mut self, tests_last: bool, children: &'a [Node]) {
        let [header, test, body, step, merge] = [(); 5].map(|()| self.builder.id());
        let branch_if = |this: &mut Self, target| {
            let goes_on = this.expression(&children[0]);
            this.builder.branch_conditional(goes_on, target, merge, []).unwrap();
        };
        self.builder.branch(header).unwrap();
        self.builder.begin_block(Some(header)).unwrap();
        self.builder.loop_merge(merge, step, spirv::LoopControl::NONE, []).unwrap();
        self.builder.branch(if tests_last { body } else { test }).unwrap();
        if !tests_last {
            self.builder.begin_block(Some(test)).unwrap();
            branch_if(self, body);
        }
        let outer = (self.break_to.replace(merge), self.continue_to.replace(step));
        self.arm(body, &children[1], step);
        (self.break_to, self.continue_to) = outer;
        self.builder.begin_block(Some(step)).unwrap();
        self.statement(&children[2]);
        if tests_last {
            branch_if(self, header)
        } else {
            self.builder.branch(header).unwrap()
        }
        self.builder.begin_block(Some(merge)).unwrap();
    }
}

fn image_type(builder: &mut Builder, float: Word, sampler: Type) -> Word {
    let dim = match sampler {
        Type::SamplerCube => spirv::Dim::DimCube,
        Type::Sampler3D => spirv::Dim::Dim3D,
        _ => spirv::Dim::Dim2D,
    };
    builder.type_image(
        float,
        dim,
        0,
        (sampler == Type::SamplerArray).into(),
        0,
        1,
        spirv::ImageFormat::Unknown,
        None,
    )
}
