//! Writes a checked shader as a SPIR-V module for OpenGL, with NonSemantic debug information.
//!
//! Variables stay variables, as glslang leaves them, and only what `main` reaches is written. Comparing or converting
//! a large array takes many instructions for few tokens, so ids are counted against a limit.

mod call;
mod debug;
mod expression;
mod operator;
mod place;
mod statement;
mod types;
mod variable;

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use smallvec::SmallVec;
use spirv::{
    AddressingModel, BuiltIn, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, Op,
};

use super::Shader;
use super::limits::IDS;
use super::report::Report;
use super::source::{Position, Span};
use super::token::Names;
use super::tree::{Direction, FunctionId, Storage, Tree, VariableId};
use super::types::Type;
use crate::frontend::glsl::locate::Locations;
use crate::frontend::pragmas;
use crate::model::interface::Stage;

type Id = spirv::Word;
type Ids = SmallVec<[Id; 4]>;

const IN_ORDER: &str = "the writer opens each function and block before it adds to it";

struct Writer<'a> {
    builder: Builder,
    tree: &'a Tree,
    names: &'a Names,
    report: &'a mut Report,
    last_id: Id,
    /// The import of GLSL.std.450.
    extended_set: Id,
    known: types::Known,
    debug: debug::State,
    variables: SecondaryMap<VariableId, Id>,
    functions: SecondaryMap<FunctionId, Id>,
    /// The inputs and outputs.
    interface: Vec<Id>,
    /// The label of the open block. There is none after a jump.
    block: Option<Id>,
    /// The variables of the open function, which go to the start of its first block.
    locals: Vec<Instruction>,
    /// Those of them that hold a constant, by that constant.
    tables: FxHashMap<Id, Id>,
    exits: statement::Exits,
}

pub(super) fn write(shader: &mut Shader, locations: &Locations) -> Vec<u8> {
    let Shader { tree, names, report, directed, version } = shader;
    let mut builder = Builder::new();
    // The first with `OpModuleProcessed`.
    builder.set_version(1, 1);
    builder.capability(Capability::Shader);
    builder.extension("SPV_KHR_non_semantic_info");
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);

    builder.module_processed(pragmas::ALL_LISTED);
    for (at, text) in &directed.pragmas {
        let Position { file, line, .. } = report.sources.position(*at);
        builder.module_processed(pragmas::list_entry(&report.sources.files[file as usize].path, line, text));
    }
    let mut writer = Writer {
        extended_set: builder.ext_inst_import("GLSL.std.450"),
        debug: debug::State::new(
            builder.ext_inst_import("NonSemantic.Shader.DebugInfo.100"),
            version.number(),
        ),
        builder,
        tree,
        names,
        report,
        last_id: 0,
        known: types::Known::default(),
        variables: SecondaryMap::new(),
        functions: SecondaryMap::new(),
        interface: Vec::new(),
        block: None,
        locals: Vec::new(),
        tables: FxHashMap::default(),
        exits: statement::Exits::default(),
    };
    writer.describe_unit();
    writer.declare_interface(locations);
    for &function in &tree.reached {
        let id = writer.id();
        writer.functions.insert(function, id);
    }
    for (index, &function) in tree.reached.iter().enumerate() {
        writer.function(function, index == 0);
    }
    writer.entry_point();
    if writer.is_full() {
        return Vec::new();
    }
    writer.builder.module().assemble().iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn references(ids: &[Id]) -> impl Iterator<Item = Operand> {
    ids.iter().map(|&id| Operand::IdRef(id))
}

impl Writer<'_> {
    fn id(&mut self) -> Id {
        self.last_id = self.builder.id();
        self.last_id
    }

    /// Whether the module is past a limit. That is then an error, and whatever else is written is thrown away.
    fn is_full(&mut self) -> bool {
        !self.report.within(self.debug.statement, self.last_id as usize, IDS) || self.report.is_stopped()
    }

    fn require(&mut self, capability: Capability) {
        let has = |instruction: &Instruction| instruction.operands == [Operand::Capability(capability)];
        if !self.builder.module_ref().capabilities.iter().any(has) {
            self.builder.capability(capability);
        }
    }

    /// Adds a type, constant or variable outside functions.
    fn global(&mut self, op: Op, ty: Option<Id>, operands: Vec<Operand>) -> Id {
        let id = self.id();
        self.builder
            .insert_types_global_values(InsertPoint::End, Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// Adds an instruction to the open block, with no line before it.
    fn append(&mut self, op: Op, result: Option<(Id, Id)>, operands: Vec<Operand>) {
        let instruction = Instruction::new(op, result.map(|it| it.0), result.map(|it| it.1), operands);
        self.builder.insert_into_block(InsertPoint::End, instruction).expect(IN_ORDER);
    }

    fn emit_with(&mut self, op: Op, ty: Id, operands: Vec<Operand>) -> Id {
        self.mark_position();
        let id = self.id();
        self.append(op, Some((ty, id)), operands);
        id
    }

    /// An instruction whose operands are all ids.
    fn emit(&mut self, op: Op, ty: impl Into<Type>, operands: &[Id]) -> Id {
        let ty = self.type_id(ty.into());
        self.emit_with(op, ty, references(operands).collect())
    }

    fn store(&mut self, pointer: Id, value: Id) {
        self.mark_position();
        self.append(Op::Store, None, references(&[pointer, value]).collect());
    }

    fn begin_block(&mut self, label: Id) {
        self.builder.begin_block(Some(label)).expect(IN_ORDER);
        self.block = Some(label);
        self.debug.forget_position();
    }

    /// Ends the open block, if there is one.
    fn end_block(&mut self, op: Op, operands: Vec<Operand>) {
        if self.block.take().is_some() {
            self.append(op, None, operands);
            self.builder.select_block(None).expect(IN_ORDER);
        }
    }

    fn jump(&mut self, label: Id) {
        self.end_block(Op::Branch, vec![Operand::IdRef(label)]);
    }

    fn start_statement(&mut self, at: Span) {
        (self.debug.statement, self.debug.position) = (at, self.report.sources.position(at));
    }

    /// An `in` parameter is passed by value, and the others as pointers to copies.
    fn parameter_type(&mut self, parameter: VariableId) -> Id {
        let variable = &self.tree.variables[parameter];
        let ty = self.type_id(variable.ty);
        if variable.storage == Storage::Parameter(Direction::In) {
            ty
        } else {
            self.pointer(spirv::StorageClass::Function, ty)
        }
    }

    fn function(&mut self, key: FunctionId, is_main: bool) {
        let (tree, id) = (self.tree, self.functions[key]);
        let function = &tree.functions[key];
        let Some(body) = &function.body else { return };
        let result = self.type_id(function.result);
        let parameters: Ids =
            function.parameters.iter().map(|&parameter| self.parameter_type(parameter)).collect();
        let ty = self.function_type(result, &parameters);
        self.builder.name(id, &self.names[function.name]);
        self.builder.begin_function(result, Some(id), FunctionControl::NONE, ty).expect(IN_ORDER);
        let given: Ids =
            parameters.iter().map(|&ty| self.builder.function_parameter(ty).expect(IN_ORDER)).collect();
        let entry = self.id();
        self.begin_block(entry);
        self.start_statement(function.at);
        self.describe_function(function, id);
        for (number, (&parameter, given)) in (1..).zip(function.parameters.iter().zip(given)) {
            if tree.variables[parameter].storage == Storage::Parameter(Direction::In) {
                let own = self.variable(parameter);
                self.describe_local(parameter, Some(number));
                self.store(own, given);
            } else {
                self.variables.insert(parameter, given);
                self.describe_local(parameter, Some(number));
            }
        }
        if is_main {
            self.initialize_globals();
        }
        self.statements(&body.statements);
        if self.block.is_some() {
            self.start_statement(body.end);
            let value = (function.result != Type::VOID).then(|| self.emit(Op::Undef, function.result, &[]));
            self.leave_function(value);
        }
        let written = self.builder.module_mut().functions.last_mut().expect(IN_ORDER);
        written.blocks[0].instructions.splice(..0, self.locals.drain(..));
        self.tables.clear();
        self.builder.end_function().expect(IN_ORDER);
    }

    fn entry_point(&mut self) {
        let (main, is_vertex) = (self.functions[self.tree.reached[0]], self.report.stage == Stage::Vertex);
        let model = if is_vertex { ExecutionModel::Vertex } else { ExecutionModel::Fragment };
        self.builder.entry_point(model, main, "main", &self.interface);
        if !is_vertex {
            self.builder.execution_mode(main, ExecutionMode::OriginLowerLeft, []);
        }
        if self.tree.variables.values().any(|variable| variable.built_in == Some(BuiltIn::FragDepth)) {
            self.builder.execution_mode(main, ExecutionMode::DepthReplacing, []);
        }
    }
}
