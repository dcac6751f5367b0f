//! Lifts one entry point to the IR by partial evaluation.
//!
//! The lifter runs the shader on symbolic values: it inlines calls, keeps variables as values, follows both sides
//! of a branch that it cannot decide, and makes a region of each loop. What AR20 cannot do becomes [`Op::Opaque`], so a module
//! is refused only for what reaches an output. It takes any parsed module, uses no recursion on the input, and
//! ends because every step is charged to the budgets in [`limits`].

mod builtin;
mod cells;
mod cfg;
mod composite;
mod compute;
mod constant;
mod debug;
mod deferred;
mod divide;
mod entry;
mod expr;
mod extended;
mod flow;
mod glsl;
mod guard;
mod half;
mod image;
mod integer;
mod known;
mod leaf;
mod limits;
mod loops;
mod math;
mod matrix;
mod memory;
mod modes;
mod operator;
mod outputs;
mod precise;
mod refusal;
#[cfg(test)]
mod tests;
mod texture;
mod types;
mod unset;
mod variable;
mod watch;
mod writes;

use std::rc::Rc;

pub(crate) use constant::has_constant;
pub(crate) use entry::{is_named, pick_entries};
pub(crate) use unset::never_set;
pub(crate) use watch::Watched;

use crate::frontend::read::{EntryPoint, Id, Module, invalid};
use crate::ir::{Loops, Op, Shader, Value};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::fixed::FixedState;
use crate::model::interface::{Interface, Stage};
use crate::model::options::Options;
use crate::model::source::{Origin, SourceMap};
use crate::model::variables::Variables;
use math::Math;
use memory::Pointer;
use types::{TypeId, Types};
use watch::Mode;

/// Lifts an entry point of `module`. The graph holds dead values too, and its loops are yet to be unrolled.
///
/// If `watches`, and the module is one whose notes can wait, it also gives what the lines do.
pub(crate) fn lift(
    module: &Module<'_>,
    entry: &EntryPoint,
    options: &Options,
    sources: &mut SourceMap,
    watches: bool,
) -> Result<(Shader, Option<Watched>), Vec<Diagnostic>> {
    let mode = (watches && watch::can_wait(module)).then_some(Mode::Beside);
    lift_with(module, entry, options, sources, mode)
}

/// Lifts an entry point again, to a shader that has the notes in its own graph. `sources` has the sites of the first time.
pub(crate) fn lift_again(
    module: &Module<'_>,
    entry: &EntryPoint,
    options: &Options,
    sources: &mut SourceMap,
) -> Option<(Shader, Variables)> {
    let (mut shader, watched) = lift_with(module, entry, options, sources, Some(Mode::Again)).ok()?;
    let Watched { graph, found } = watched?;
    shader.graph = graph;
    Some((shader, found))
}

fn lift_with(
    module: &Module<'_>,
    entry: &EntryPoint,
    options: &Options,
    sources: &mut SourceMap,
    mode: Option<Mode>,
) -> Result<(Shader, Option<Watched>), Vec<Diagnostic>> {
    let math = Math::new(entry.stage, module.slot_count());
    let mut lifter = Lifter::new(module, entry, options, &math, sources);
    lifter.debug.replay = (mode == Some(Mode::Again)).then_some(1);
    lifter.watch = mode.map(watch::Watch::new);
    if let Err(error) = lifter.run() {
        let origin = error.origin.or(math.origin.get());
        return Err(vec![error.at(origin).in_stage(entry.stage)]);
    }
    let watched = lifter.end_watch();
    let (interface, mut warnings) = (lifter.interface, lifter.warnings);
    let (graph, refusals) = math.finish();
    if mode != Some(Mode::Again) {
        warnings.extend(lifter.guards.unset.warnings(&graph));
    }
    let loops = Loops { lowering: math.has_loops().then(|| Rc::new(math) as _), regions: None };
    let (stage, entry) = (entry.stage, entry.name.clone());
    Ok((Shader { stage, entry, graph, interface, refusals, warnings, loops }, watched))
}

/// What an id stands for.
#[derive(Clone, Copy, Debug, Default)]
enum Item {
    /// Not evaluated yet.
    #[default]
    Unset,
    Type(TypeId),
    Data(Data),
    Pointer(Pointer),
}

/// A value of any type, as a run of [`Lifter::scalars`]: matrices by column, without padding.
#[derive(Clone, Copy, Debug)]
struct Data {
    ty: TypeId,
    start: u32,
    len: u32,
}

impl Data {
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The state of the evaluation.
struct Lifter<'a> {
    module: &'a Module<'a>,
    entry: &'a EntryPoint,
    stage: Stage,
    modes: modes::Modes,
    options: &'a Options,
    fixed: &'a FixedState,
    /// An instruction with no decoration is computed as written.
    is_precise: bool,
    math: &'a Math,
    budget: limits::Budget,
    debug: debug::Tracker<'a>,
    watch: Option<watch::Watch>,
    types: Types,
    /// By slot. There is no recursion, so one table serves every call.
    items: Vec<Item>,
    scalars: Vec<Value>,
    subscripts: Vec<memory::Subscript>,
    variables: variable::Variables,
    /// By function, once it has been called.
    cfgs: Vec<Option<Rc<cfg::Cfg>>>,
    /// The function that is running, and its callers.
    frame: flow::Frame,
    callers: Vec<flow::Frame>,
    guards: guard::Guards,
    /// The path that is running.
    path: guard::Path,
    /// How many paths have been set aside.
    parked_paths: u32,
    nest: loops::Nest,
    /// The last statement that discards the fragment.
    discarded_at: Option<Origin>,
    interface: Interface,
    warnings: Vec<Diagnostic>,
}

impl<'a> Lifter<'a> {
    fn new(
        module: &'a Module<'a>,
        entry: &'a EntryPoint,
        options: &'a Options,
        math: &'a Math,
        sources: &'a mut SourceMap,
    ) -> Self {
        Lifter {
            module,
            entry,
            stage: entry.stage,
            modes: modes::Modes::default(),
            options,
            fixed: &options.fixed,
            is_precise: precise::by_default(module, entry),
            math,
            budget: limits::Budget::default(),
            debug: debug::Tracker::new(module, sources),
            watch: None,
            types: Types::with_capacity(module.globals.len()),
            items: vec![Item::Unset; module.slot_count()],
            scalars: Vec::with_capacity(2 * module.slot_count()),
            subscripts: Vec::new(),
            variables: variable::Variables::with_capacity(module.globals.len() / 2),
            cfgs: vec![None; module.functions.len()],
            frame: flow::Frame::default(),
            callers: Vec::new(),
            guards: guard::Guards::new(),
            path: guard::Path::default(),
            parked_paths: 0,
            nest: loops::Nest::default(),
            discarded_at: None,
            interface: Interface::default(),
            warnings: Vec::new(),
        }
    }

    fn run(&mut self) -> Outcome<()> {
        self.budget.pass_over(self.items.len())?;
        self.warnings.extend(entry::check_modes(self.module, self.entry));
        self.read_modes()?;
        for global in &self.module.globals {
            let instruction = self.module.at(global.offset);
            match instruction.op() {
                spirv::Op::Variable => self.declare_global(instruction, global.line)?,
                op if op.is_type() => self.declare_type(instruction)?,
                _ => self.specialize(instruction, self.options)?,
            }
        }
        self.list_interface()?;
        if self.watch.is_some() {
            self.watch_globals();
        }
        let finished = self.run_entry_point()?;
        self.write_outputs(finished)
    }

    #[inline]
    fn item(&self, id: Id) -> Item {
        self.module.slot(id).map_or(Item::Unset, |slot| self.items[slot])
    }

    fn set(&mut self, id: Id, item: Item) {
        if let Some(slot) = self.module.slot(id) {
            self.items[slot] = item;
        }
    }

    fn type_of(&self, id: Id) -> Outcome<TypeId> {
        match self.item(id) {
            Item::Type(ty) => Ok(ty),
            _ => Err(invalid(format!("%{id} is used as a type, but no type of that id precedes the use"))),
        }
    }

    /// The value of an id.
    fn data(&mut self, id: Id) -> Outcome<Data> {
        match self.item(id) {
            Item::Data(data) => Ok(data),
            Item::Unset => self.constant(id),
            Item::Pointer(_) => {
                let ty = self.type_of(self.module.definition(id).map_or(0, |pointer| pointer.word(1)))?;
                self.opaque_data(ty, self.math.refusal(&refusal::POINTER_VALUE), &[])
            }
            Item::Type(_) => Err(invalid(format!("the type %{id} is used as a value"))),
        }
    }

    /// The value of an id that must be one scalar.
    fn scalar(&mut self, id: Id) -> Outcome<Value> {
        let data = self.data(id)?;
        match self.scalars[data.range()] {
            [value] => Ok(value),
            _ => Err(invalid(format!("%{id} is used as a scalar, but is none"))),
        }
    }

    /// Takes the scalars from `start` to the end as a value of type `ty`.
    fn finish_data(&mut self, ty: TypeId, start: usize) -> Outcome<Data> {
        let len = self.scalars.len() - start;
        if len != self.types[ty].size as usize {
            return Err(invalid("the operands of an instruction do not match its type"));
        }
        self.budget.copy(len)?;
        self.math.check_size()?;
        Ok(Data { ty, start: start as u32, len: len as u32 })
    }

    fn new_data(&mut self, ty: TypeId, values: &[Value]) -> Outcome<Data> {
        let start = self.scalars.len();
        self.scalars.extend_from_slice(values);
        self.finish_data(ty, start)
    }

    /// A value of type `ty` with the same thing in every scalar.
    fn filled(&mut self, ty: TypeId, value: Value) -> Outcome<Data> {
        let start = self.scalars.len();
        self.scalars.resize(start + self.size_of(ty)?, value);
        self.finish_data(ty, start)
    }

    /// A value of type `ty` that cannot be compiled.
    fn opaque_data(&mut self, ty: TypeId, refusal: u32, args: &[Value]) -> Outcome<Data> {
        let start = self.scalars.len();
        for _ in 0..self.size_of(ty)? {
            self.scalars.push(self.math.opaque(refusal, args));
        }
        self.finish_data(ty, start)
    }

    /// The number of scalars in a value of this type, which must be within the limit.
    fn size_of(&self, ty: TypeId) -> Outcome<usize> {
        let size = self.types[ty].size;
        if size > limits::VALUE_SCALARS { Err(limits::value_too_large().into()) } else { Ok(size as usize) }
    }

    fn undefined(&self) -> Value {
        self.math.emit(Op::Undef, &[])
    }
}
