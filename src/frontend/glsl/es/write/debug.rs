//! NonSemantic.Shader.DebugInfo.100: sources, lines, scopes, types and variables, in the shape that glslang gives them.

use rspirv::dr::Operand;
use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage};

use super::{Id, Ids, Writer, references};
use crate::frontend::glsl::es::source::{Position, Span};
use crate::frontend::glsl::es::token::Name;
use crate::frontend::glsl::es::tree::{Function, VariableId};
use crate::frontend::glsl::es::types::{Base, Numeric, Scalar, Type};
use crate::frontend::read::DebugOp;

/// The most bytes of source in one instruction, whose length has 16 bits.
const SOURCE_CHUNK: usize = 200_000;

// The numbers that the instruction set gives to flags and tags.
const PUBLIC: u32 = 3;
const LOCAL: u32 = 4;
const DEFINITION: u32 = 8;
const CLASS: u32 = 0;
const STRUCTURE: u32 = 1;

#[derive(Default)]
pub(super) struct State {
    set: Id,
    /// Of the language.
    version: u32,
    unit: Id,
    /// The innermost scope, and the place that the next instruction is from.
    pub scope: Id,
    pub position: Position,
    /// The statement that is being written.
    pub statement: Span,
    /// What the open block has said of them so far.
    marked_scope: Id,
    marked_position: Position,
    /// The `DebugSource` of each file.
    sources: FxHashMap<u32, Id>,
    strings: FxHashMap<Name, Id>,
    types: FxHashMap<Type, Id>,
    /// `DebugExpression` and `DebugInfoNone`.
    singletons: [Id; 2],
}

impl State {
    pub fn new(set: Id, version: u32) -> Self {
        State { set, version, ..State::default() }
    }

    /// A scope and a line end with their block.
    pub fn forget_position(&mut self) {
        (self.marked_scope, self.marked_position) = Default::default();
    }
}

impl Writer<'_> {
    fn debug_operands(&self, op: DebugOp, ids: &[Id]) -> Vec<Operand> {
        let head = [Operand::IdRef(self.debug.set), Operand::LiteralExtInstInteger(op as u32)];
        head.into_iter().chain(references(ids)).collect()
    }

    fn debug_global(&mut self, op: DebugOp, ids: &[Id]) -> Id {
        let void = self.type_id(Type::VOID);
        self.global(Op::ExtInst, Some(void), self.debug_operands(op, ids))
    }

    fn debug_in_block(&mut self, op: DebugOp, ids: &[Id]) {
        let result = (self.type_id(Type::VOID), self.id());
        self.append(Op::ExtInst, Some(result), self.debug_operands(op, ids));
    }

    fn singleton(&mut self, op: DebugOp) -> Id {
        let index = usize::from(op == DebugOp::DebugInfoNone);
        if self.debug.singletons[index] == 0 {
            self.debug.singletons[index] = self.debug_global(op, &[]);
        }
        self.debug.singletons[index]
    }

    fn string(&mut self, name: Name) -> Id {
        *self.debug.strings.entry(name).or_insert_with(|| self.builder.string(&self.names[name]))
    }

    /// The `DebugSource` of a file.
    ///
    /// Its text goes into an `OpSource`. spirv-val holds lines against the text of a `DebugSource`, but ignores `#line`.
    fn source(&mut self, file: u32) -> Id {
        if let Some(&id) = self.debug.sources.get(&file) {
            return id;
        }
        // A string ends at a NUL, which a comment may hold.
        let (source, whole) =
            (&self.report.sources.files[file as usize], |text: &str| text.replace('\0', " "));
        let (path, mut rest) =
            (self.builder.string(whole(&source.path)), source.text.as_deref().unwrap_or_default());
        let mut chunks = std::iter::from_fn(|| {
            let chunk;
            (chunk, rest) =
                (1..=SOURCE_CHUNK.min(rest.len())).rev().find_map(|end| rest.split_at_checked(end))?;
            Some(whole(chunk))
        });
        self.builder.source(SourceLanguage::ESSL, self.debug.version, Some(path), chunks.next());
        chunks.for_each(|chunk| self.builder.source_continued(chunk));
        let id = self.debug_global(DebugOp::DebugSource, &[path]);
        self.debug.sources.insert(file, id);
        id
    }

    /// The source, line and column.
    fn place_operands(&mut self, at: Span) -> [Id; 3] {
        let Position { file, line, column, .. } = self.report.sources.position(at);
        [self.source(file), self.uint(line), self.uint(column)]
    }

    pub(super) fn describe_unit(&mut self) {
        // The versions of the debug information and of DWARF.
        let operands = [self.uint(1), self.uint(4), self.source(0), self.uint(SourceLanguage::ESSL as u32)];
        self.debug.unit = self.debug_global(DebugOp::DebugCompilationUnit, &operands);
    }

    /// Says where the next instruction is from, unless the block has said so already.
    pub(super) fn mark_position(&mut self) {
        let State { scope, position, .. } = self.debug;
        if std::mem::replace(&mut self.debug.marked_scope, scope) != scope {
            self.debug_in_block(DebugOp::DebugScope, &[scope]);
        }
        if std::mem::replace(&mut self.debug.marked_position, position) != position {
            let (line, column) = (self.uint(position.line), self.uint(position.column));
            let source = self.source(position.file);
            self.debug_in_block(DebugOp::DebugLine, &[source, line, line, column, column]);
        }
    }

    fn debug_type(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.debug.types.get(&ty) {
            return id;
        }
        let id = match ty.base {
            _ if ty.is_array() => {
                let operands = [self.debug_type(ty.element()), self.uint(ty.length)];
                self.debug_global(DebugOp::DebugTypeArray, &operands)
            }
            Base::Error | Base::Void => self.type_id(Type::VOID),
            Base::Numeric(numeric) => self.debug_numeric(numeric),
            Base::Sampler(_) => {
                let name = self.tree.structs.spell(ty, self.names);
                let [name, linkage] = [self.builder.string(&name), self.builder.string(format!("@{name}"))];
                let size = self.singleton(DebugOp::DebugInfoNone);
                self.debug_composite([name, linkage], CLASS, Span::default(), size, &[])
            }
            Base::Struct(index) => {
                let (declared, zero, mut members) = (&self.tree.structs[index], self.uint(0), Ids::new());
                for member in &declared.members {
                    let (name, ty) = (self.string(member.name), self.debug_type(member.ty));
                    let ([source, line, column], flags) = (self.place_operands(member.at), self.uint(PUBLIC));
                    members.push(self.debug_global(
                        DebugOp::DebugTypeMember,
                        &[name, ty, source, line, column, zero, zero, flags],
                    ));
                }
                let name = self.string(declared.name);
                self.debug_composite([name, name], STRUCTURE, declared.at, zero, &members)
            }
        };
        self.debug.types.insert(ty, id);
        id
    }

    fn debug_numeric(&mut self, numeric: Numeric) -> Id {
        let Some((part, count)) = Type::from(numeric).indexed() else {
            let encoding = match numeric.scalar {
                Scalar::Bool => 2,
                Scalar::Float => 3,
                Scalar::Int => 4,
                Scalar::Uint => 6,
            };
            let operands = [
                self.builder.string(numeric.scalar.name()),
                self.uint(32),
                self.uint(encoding),
                self.uint(0),
            ];
            return self.debug_global(DebugOp::DebugTypeBasic, &operands);
        };
        let (part, count) = (self.debug_type(part), self.uint(count));
        if !numeric.is_matrix() {
            return self.debug_global(DebugOp::DebugTypeVector, &[part, count]);
        }
        let is_column_major = self.scalar(Scalar::Bool, 1);
        self.debug_global(DebugOp::DebugTypeMatrix, &[part, count, is_column_major])
    }

    fn debug_composite(
        &mut self,
        [name, linkage]: [Id; 2],
        tag: u32,
        at: Span,
        size: Id,
        members: &[Id],
    ) -> Id {
        let (tag, [source, line, column], flags) =
            (self.uint(tag), self.place_operands(at), self.uint(PUBLIC));
        let head = [name, tag, source, line, column, self.debug.unit, linkage, size, flags];
        self.debug_global(DebugOp::DebugTypeComposite, &[&head, members].concat())
    }

    /// Makes a function the scope. Its first block is open.
    pub(super) fn describe_function(&mut self, function: &Function, id: Id) {
        let (flags, tree) = (self.uint(PUBLIC), self.tree);
        let mut signature = Ids::from_slice(&[flags, self.debug_type(function.result)]);
        signature.extend(
            function.parameters.iter().map(|&parameter| self.debug_type(tree.variables[parameter].ty)),
        );
        let ty = self.debug_global(DebugOp::DebugTypeFunction, &signature);
        let (name, [source, line, column]) = (self.string(function.name), self.place_operands(function.at));
        let operands = [name, ty, source, line, column, self.debug.unit, name, flags, line];
        self.debug.scope = self.debug_global(DebugOp::DebugFunction, &operands);
        self.mark_position();
        self.debug_in_block(DebugOp::DebugFunctionDefinition, &[self.debug.scope, id]);
    }

    /// Makes a block of the source the scope.
    pub(super) fn describe_block(&mut self, at: Span) {
        let [source, line, column] = self.place_operands(at);
        self.debug.scope =
            self.debug_global(DebugOp::DebugLexicalBlock, &[source, line, column, self.debug.scope]);
    }

    /// The name, type, source, line and column of a variable.
    fn variable_operands(&mut self, key: VariableId) -> [Id; 5] {
        let variable = &self.tree.variables[key];
        let [source, line, column] = self.place_operands(variable.at);
        [self.string(variable.name), self.debug_type(variable.ty), source, line, column]
    }

    pub(super) fn describe_global(&mut self, key: VariableId, id: Id) {
        let (head, flags) = (self.variable_operands(key), self.uint(DEFINITION));
        self.debug_global(
            DebugOp::DebugGlobalVariable,
            &[&head[..], &[self.debug.unit, head[0], id, flags]].concat(),
        );
    }

    /// Declares a local variable, or the parameter with this number, from 1.
    pub(super) fn describe_local(&mut self, key: VariableId, number: Option<u32>) {
        let mut operands = self.variable_operands(key).to_vec();
        operands.extend([self.debug.scope, self.uint(LOCAL)]);
        operands.extend(number.map(|number| self.uint(number)));
        let described = self.debug_global(DebugOp::DebugLocalVariable, &operands);
        let operands = [described, self.variable(key), self.singleton(DebugOp::DebugExpression)];
        self.mark_position();
        self.debug_in_block(DebugOp::DebugDeclare, &operands);
    }
}
