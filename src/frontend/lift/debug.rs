//! Turns `OpLine` and NonSemantic debug information into origins.
//!
//! Nothing here can fail or touch the operations of the graph: what is invalid gives no line.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op;

use super::math::Math;
use super::memory::{Pointer, Root};
use super::{Item, Lifter};
use crate::frontend::read::{Block, DebugOp, Id, Instruction, Module, Position};
use crate::ir::Value;
use crate::model::source::{Function, Origin, Site, SourceFile, SourceMap};

/// The longest chain of scopes or inlined calls that is followed.
const MAX_CHAIN: usize = 64;
/// Past these, further places get no line.
const MAX_SITES: usize = 1 << 21;
const MAX_FILES: usize = 1024;
/// The most bytes of names and source text that one shader records.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// Where in the source the running function is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Context {
    pub position: Position,
    function: Id,
    called_at: Origin,
}

pub(super) struct Tracker<'a> {
    module: &'a Module<'a>,
    sources: &'a mut SourceMap,
    pub context: Context,
    /// The last context that was asked for, and its origin.
    cached: (Context, Origin),
    /// The last origin that was labelled, the label and the result.
    labelled: (Origin, u32, Origin),
    /// The index in the source map of each file name, function and variable, by its id.
    files: FxHashMap<Id, u32>,
    functions: FxHashMap<Id, u32>,
    variables: FxHashMap<Id, u32>,
    inlined_calls: FxHashMap<(Id, Origin), Origin>,
    /// The offset of the `DebugGlobalVariable` of each variable.
    globals: FxHashMap<Id, u32>,
    text_bytes: usize,
    /// In a second lift, which finds the sites of the first again in their order: the index of the next to look at.
    pub replay: Option<u32>,
    /// The site that is asked for is one that the first lift may not have.
    is_aside: bool,
}

/// A function's name without the signature that glslang appends.
pub(super) fn plain_name(name: &str) -> &str {
    name.split('(').next().unwrap_or(name)
}

impl<'a> Tracker<'a> {
    pub fn new(module: &'a Module<'a>, sources: &'a mut SourceMap) -> Self {
        Tracker {
            module,
            sources,
            context: Context::default(),
            cached: Default::default(),
            labelled: Default::default(),
            files: FxHashMap::default(),
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
            inlined_calls: FxHashMap::default(),
            globals: module
                .debug_globals
                .iter()
                .map(|&offset| (module.at(offset).word(12), offset))
                .collect(),
            text_bytes: 0,
            replay: None,
            is_aside: false,
        }
    }

    pub fn has_lines(&self) -> bool {
        !self.files.is_empty()
    }

    /// Enters a function from the current line, and returns the context to go back to.
    pub fn enter(&mut self, function: Id) -> Context {
        let called_at = self.origin();
        std::mem::replace(&mut self.context, Context { position: Position::default(), function, called_at })
    }

    /// The origin of the running instruction. One without a line counts as part of the call that led to it.
    #[inline]
    pub fn origin(&mut self) -> Origin {
        if self.cached.0 != self.context {
            self.cached = (self.context, self.locate(self.context).unwrap_or(self.context.called_at));
        }
        self.cached.1
    }

    /// The origin of the loop that starts with this block.
    pub fn loop_origin(&mut self, header: &Block) -> Origin {
        self.context.position = header.position;
        for instruction in self.module.instructions_from(header.label).take(MAX_CHAIN) {
            if instruction.offset < header.terminator {
                self.move_to(instruction);
            }
        }
        self.origin()
    }

    fn move_to(&mut self, instruction: Instruction<'_>) {
        self.context.position.follow(self.module.debug_op(instruction), instruction);
    }

    /// Where a global variable is declared. `line` is the offset of an `OpLine` that belongs to it, or 0.
    pub fn declaration(&mut self, variable: Id, line: u32) -> Origin {
        let declared = self.globals.get(&variable).map(|&offset| self.module.at(offset)).and_then(|global| {
            let (file, line) = (self.source_file(global.word(7))?, self.module.literal(global.word(8))?);
            self.site((file, line, 0), None, Origin::NONE)
        });
        declared
            .or_else(|| self.place(line).and_then(|place| self.site(place, None, Origin::NONE)))
            .unwrap_or_default()
    }

    fn locate(&mut self, context: Context) -> Option<Origin> {
        let place = self.place(context.position.line)?;
        let (function, called_at) = self.scope(context);
        self.site(place, function, called_at)
    }

    /// Finds an origin that only a watch asks for.
    pub fn aside<T>(&mut self, find: impl FnOnce(&mut Self) -> T) -> T {
        self.is_aside = true;
        let found = find(self);
        self.is_aside = false;
        found
    }

    /// The origin of the running line.
    pub fn line_origin(&mut self) -> Origin {
        self.locate(self.context).unwrap_or_default()
    }

    /// Where a `DebugLocalVariable` is declared, and the call that it belongs to.
    pub fn local_origin(&mut self, local: Instruction<'_>) -> Option<(Origin, Origin)> {
        self.aside(|this| {
            let (function, inlined_at) = this.scope(this.context);
            // glslang 12 gives parameters line 0.
            let declared = this.module.literal(local.word(8)).filter(|&line| line != 0);
            let line = declared.or_else(|| Some(this.place(this.context.position.line)?.1)).unwrap_or(0);
            let site = Site {
                file: this.source_file(local.word(7))?,
                line,
                column: 0,
                function,
                inlined_at,
                variable: None,
            };
            (this.sources.origin_count() < MAX_SITES).then(|| (this.sources.add(site), inlined_at))
        })
    }

    /// The function that is running, and its call.
    fn scope(&mut self, context: Context) -> (Option<u32>, Origin) {
        let scope = (context.position.scope != 0).then(|| self.module.at(context.position.scope));
        let inlined =
            scope.map(|scope| scope.word(6)).filter(|&id| self.debug(id, DebugOp::DebugInlinedAt).is_some());
        // Outside inlined code the function is known, whatever the scope claims.
        match (scope, inlined) {
            (Some(scope), Some(call)) => {
                (self.scope_function(scope.word(5)), self.inlined_call(call, context))
            }
            _ => (self.own_function(context), context.called_at),
        }
    }

    fn site(
        &mut self,
        (file, line, column): (u32, u32, u32),
        function: Option<u32>,
        inlined_at: Origin,
    ) -> Option<Origin> {
        let site = Site { file, line, column, function, inlined_at, variable: None };
        if let Some(next) = self.replay.filter(|_| line != 0) {
            let count = self.sources.origin_count() as u32;
            let end = if self.is_aside { count.min(next.saturating_add(MAX_CHAIN as u32)) } else { count };
            let found = (next..end).find(|&index| self.sources.site(Origin::at(index)) == Some(&site));
            if !self.is_aside {
                self.replay = Some(found.map_or(u32::MAX, |index| index + 1));
            }
            if let Some(index) = found {
                return Some(Origin::at(index));
            }
        }
        (line != 0 && self.sources.origin_count() < MAX_SITES).then(|| self.sources.add(site))
    }

    /// The file, line and column of an `OpLine` or `DebugLine`.
    fn place(&mut self, offset: u32) -> Option<(u32, u32, u32)> {
        let line = (offset != 0).then(|| self.module.at(offset))?;
        if line.is(Op::Line) {
            return Some((self.file(line.word(1))?, line.word(2), line.word(3)));
        }
        let number = |index| self.module.literal(line.word(index));
        let (first, column) = (number(6)?, number(8).unwrap_or(0));
        Some((self.source_file(line.word(5))?, first, column))
    }

    fn debug(&self, id: Id, op: DebugOp) -> Option<Instruction<'a>> {
        self.module.definition(id).filter(|&instruction| self.module.debug_op(instruction) == Some(op))
    }

    /// Text to record, while the total is within the limit.
    fn text(&mut self, read: impl FnOnce(&'a Module<'a>) -> Option<String>) -> Option<String> {
        let text = (self.text_bytes < MAX_TEXT_BYTES).then(|| read(self.module))??;
        self.text_bytes += text.len();
        Some(text)
    }

    fn source_file(&mut self, source: Id) -> Option<u32> {
        self.file(self.debug(source, DebugOp::DebugSource)?.word(5))
    }

    fn file(&mut self, name: Id) -> Option<u32> {
        if let Some(&index) = self.files.get(&name) {
            return Some(index);
        }
        if self.files.len() == MAX_FILES {
            return None;
        }
        let path = self.text(|module| Some(module.string(name)?.into_owned()))?;
        let file = SourceFile { text: self.text(|module| module.embedded_source(&path)), path };
        let index = index_in(&mut self.sources.files, file);
        self.files.insert(name, index);
        Some(index)
    }

    /// The `DebugFunction` that a scope lies in.
    fn enclosing_function(&self, mut scope: Id) -> Option<Instruction<'a>> {
        for _ in 0..MAX_CHAIN {
            let instruction = self.module.definition(scope)?;
            scope = match self.module.debug_op(instruction)? {
                DebugOp::DebugFunction => return Some(instruction),
                DebugOp::DebugLexicalBlock => instruction.word(8),
                DebugOp::DebugLexicalBlockDiscriminator => instruction.word(7),
                _ => return None,
            };
        }
        None
    }

    fn scope_function(&mut self, scope: Id) -> Option<u32> {
        let described = self.enclosing_function(scope)?;
        self.function(described.word(2), Some(described))
    }

    /// The running `OpFunction`.
    fn own_function(&mut self, context: Context) -> Option<u32> {
        if let Some(&index) = self.functions.get(&context.function) {
            return Some(index);
        }
        let described = self.module.debug_function(context.function);
        self.function(context.function, described.and_then(|id| self.debug(id, DebugOp::DebugFunction)))
    }

    fn function(&mut self, id: Id, described: Option<Instruction<'a>>) -> Option<u32> {
        if let Some(&index) = self.functions.get(&id) {
            return Some(index);
        }
        let name = self.text(|module| {
            let name = described.and_then(|it| module.string(it.word(5))).unwrap_or_else(|| module.name(id));
            Some(if name.is_empty() { format!("%{id}") } else { plain_name(&name).to_owned() })
        })?;
        let defined_at =
            described.and_then(|it| Some((self.source_file(it.word(7))?, self.module.literal(it.word(8))?)));
        let index = index_in(
            &mut self.sources.functions,
            Function { name, defined_at: defined_at.filter(|at| at.1 != 0) },
        );
        self.functions.insert(id, index);
        Some(index)
    }

    /// The origin of a call that an optimizer inlined into the running function.
    fn inlined_call(&mut self, id: Id, context: Context) -> Origin {
        if let Some(&origin) = self.inlined_calls.get(&(id, context.called_at)) {
            return origin;
        }
        let call = |id| self.debug(id, DebugOp::DebugInlinedAt);
        let chain: SmallVec<[_; 4]> =
            std::iter::successors(call(id), |inner| call(inner.word(7))).take(MAX_CHAIN).collect();
        let mut origin = context.called_at;
        for call in chain.into_iter().rev() {
            origin = match self.inlined_calls.get(&(call.word(2), context.called_at)) {
                Some(&known) => known,
                None => self.call_site(call, origin).unwrap_or(origin),
            };
            self.inlined_calls.insert((call.word(2), context.called_at), origin);
        }
        origin
    }

    fn call_site(&mut self, call: Instruction<'_>, outer: Origin) -> Option<Origin> {
        let scope = self.module.definition(call.word(6))?;
        let source = if self.module.debug_op(scope)? == DebugOp::DebugFunction {
            scope.word(7)
        } else {
            scope.word(5)
        };
        let place = (self.source_file(source)?, self.module.literal(call.word(5))?, 0);
        let function = self.scope_function(call.word(6));
        self.site(place, function, outer)
    }

    /// The label of a `DebugLocalVariable`.
    fn variable(&mut self, id: Id) -> Option<u32> {
        if let Some(&index) = self.variables.get(&id) {
            return Some(index);
        }
        let name = self.debug(id, DebugOp::DebugLocalVariable)?.word(5);
        let name = self.text(|module| Some(module.string(name)?.into_owned()))?;
        self.sources.variables.push(name);
        let index = self.sources.variables.len() as u32 - 1;
        self.variables.insert(id, index);
        Some(index)
    }

    /// Labels the computed values that have no label yet.
    pub fn label(&mut self, math: &Math, values: &[Value], label: u32) {
        let mut graph = math.graph.borrow_mut();
        for &value in values.iter().take(MAX_CHAIN) {
            let old = graph[value].origin;
            let Some(&site) = self.sources.site(old).filter(|site| site.variable.is_none()) else { continue };
            if graph.args(value).is_empty() || self.sources.origin_count() >= MAX_SITES {
                continue;
            }
            if (self.labelled.0, self.labelled.1) != (old, label) {
                self.labelled = (old, label, self.sources.add(Site { variable: Some(label), ..site }));
            }
            graph.set_origin(value, self.labelled.2);
        }
    }
}

/// The index of an item, which is added unless one of the latest equals it.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let start = list.len().saturating_sub(MAX_FILES);
    let index = list[start..].iter().position(|old| *old == item).map_or(list.len(), |index| start + index);
    if index == list.len() {
        list.push(item);
    }
    index as u32
}

impl Lifter<'_> {
    /// Takes note of an instruction that has no effect on results.
    pub(super) fn follow_debug(&mut self, instruction: Instruction<'_>) {
        let op = self.module.debug_op(instruction);
        self.debug.context.position.follow(op, instruction);
        if self.watch.is_some() {
            self.note_debug(op, instruction);
        }
        if !matches!(op, Some(DebugOp::DebugDeclare | DebugOp::DebugValue)) || self.debug.replay.is_some() {
            return;
        }
        let (id, Some(label)) = (instruction.word(6), self.debug.variable(instruction.word(5))) else {
            return;
        };
        match self.item(id) {
            Item::Pointer(mut pointer @ Pointer { root: Root::Cells(_), .. }) => {
                pointer.root = Root::Cells(Some(label));
                self.set(id, Item::Pointer(pointer));
            }
            Item::Data(data) => self.debug.label(self.math, &self.scalars[data.range()], label),
            _ => {}
        }
    }
}
