//! Notes what the source's lines do, in a graph that is for debuggers and never becomes code.
//!
//! Each store to a named variable, branch, return, discard and `debugPrintfEXT` adds an [`Op::Note`] to one chain.
//! Loops carry the chain like a variable, so the unroller copies the notes for each trip, and running the graph
//! and walking the chain back gives just the events that happened.
//!
//! No note may influence the code. In most modules the notes wait until the lift is over, and are then added to a copy
//! of its graph. The others are lifted a second time.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op as Spv;

use super::guard::Guard;
use super::loops::Tally;
use super::memory::Root;
use super::types::{Kind, TypeId};
use super::{Data, Item, Lifter, limits};
use crate::frontend::read::{DebugOp, Id, Instruction, Module};
use crate::ir::{Graph, Op, Sink, Value};
use crate::model::source::Origin;
use crate::model::variables::{Action, Event, Member, Role, Type, Variable, Variables};

/// A variable of up to this many scalars is noted whole, whatever part of it is written.
const SMALL: u32 = 16;

/// A store of more scalars than this is not noted, and a variable of many more is not watched.
const MOST_NOTED: u32 = 256;
const MOST_WATCHED: u32 = 4096;

/// The most types inside each other, and the most bytes of a name or a format.
const MOST_DEPTH: u32 = 16;
const MOST_TEXT: usize = 1024;

/// Room for the variables and the events of most shaders.
const USUAL_VARIABLES: usize = 8;
const USUAL_EVENTS: usize = 16;

/// A graph with the chain of notes as its last output, and the types, variables and events that those refer to.
pub(crate) struct Watched {
    pub graph: Graph,
    pub found: Variables,
}

/// Which lift a watch is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// That whose graph becomes code. The notes wait, and their graph begins with all the values of that one.
    Beside,
    /// One of its own, in which each note joins the graph at once.
    Again,
}

/// Whether the notes of a module can wait. A loop must carry them, and an operand that only a note reads would add
/// its constants to the graph.
pub(super) fn can_wait(module: &Module) -> bool {
    !module.contents.loops && !module.contents.idle_operands
}

/// What has been noted so far.
pub(super) struct Watch {
    mode: Mode,
    found: Variables,
    /// For each event, the guard of its path and a range of `noted`.
    notes: Vec<(Guard, Range<usize>)>,
    noted: Vec<Value>,
    /// For each variable: its first cell, its type, and the values that it was last noted to have.
    places: Vec<(u32, TypeId, SmallVec<[Value; 4]>)>,
    /// By the id of the type.
    types: FxHashMap<Id, Option<u32>>,
    /// The variables that `DebugValue`s describe, by their `DebugLocalVariable` and their call.
    described: FxHashMap<(Id, Origin), u32>,
    /// Locals go by their `OpName`, as nothing declares them.
    names_locals: bool,
}

impl Watch {
    pub fn new(mode: Mode) -> Watch {
        let found = Variables {
            types: Vec::with_capacity(USUAL_VARIABLES),
            variables: Vec::with_capacity(USUAL_VARIABLES),
            events: Vec::with_capacity(USUAL_EVENTS),
            ..Variables::NONE
        };
        Watch {
            mode,
            found,
            notes: Vec::with_capacity(USUAL_EVENTS),
            noted: Vec::with_capacity(4 * USUAL_EVENTS),
            places: Vec::with_capacity(USUAL_VARIABLES),
            types: FxHashMap::with_capacity_and_hasher(USUAL_VARIABLES, Default::default()),
            described: FxHashMap::default(),
            names_locals: false,
        }
    }

    fn is_full(&self) -> bool {
        self.notes.len().max(self.places.len()) > limits::VALUES
    }
}

fn short(text: &str) -> String {
    if text.len() <= MOST_TEXT { text.to_owned() } else { text.chars().take(MOST_TEXT).collect() }
}

impl Lifter<'_> {
    fn watch(&mut self) -> &mut Watch {
        self.watch.as_mut().expect("only a lift that watches takes notes")
    }

    /// Gives up a watch that has noted too much, after which the stage has no variables.
    fn unless_full(&mut self) -> Option<()> {
        self.watch.take_if(|watch| watch.is_full()).is_none().then_some(())
    }

    /// Starts to watch, once the global variables have their cells.
    pub(super) fn watch_globals(&mut self) {
        let module = self.module;
        self.watch().names_locals = module.debug_function(self.entry.function).is_none();
        let mut externals = 0;
        for global in module.globals.iter().filter(|global| module.at(global.offset).is(Spv::Variable)) {
            let id = module.at(global.offset).word(2);
            let known = self.variables.externals.get(externals).filter(|it| it.id == id).map(|it| it.origin);
            externals += usize::from(known.is_some());
            if matches!(self.item(id), Item::Pointer(pointer) if matches!(pointer.root, Root::Cells(_))) {
                let origin =
                    known.unwrap_or_else(|| self.debug.aside(|debug| debug.declaration(id, global.line)));
                self.watch_cells(id, &module.name(id), Role::Global, origin);
            }
        }
    }

    /// Takes the graph with the notes. A lift whose graph becomes code keeps that as it is.
    pub(super) fn end_watch(&mut self) -> Option<Watched> {
        let mut plain = Graph::default();
        if self.watch.as_ref()?.mode == Mode::Beside {
            let events = self.watch().notes.len();
            let copy = self.math.graph.borrow().with_room(events + 2);
            plain = self.math.graph.replace(copy);
            (0..events).for_each(|event| self.link_note(event));
        }
        let last = self.tally(Tally::Notes);
        let mut graph = self.math.graph.replace(plain);
        graph.output(Sink::Effect, last, Origin::NONE);
        Some(Watched { graph, found: self.watch.take()?.found })
    }

    /// Notes an instruction that has run, or a terminator that is about to.
    pub(super) fn note(&mut self, instruction: Instruction<'_>) -> Option<()> {
        self.unless_full()?;
        let (module, origin) = (self.module, self.math.origin.get());
        match instruction.op() {
            Spv::Variable if self.watch().names_locals => {
                // glslang passes each argument in a variable of this name.
                let name = Some(module.name(instruction.word(2))).filter(|name| name != "param")?;
                self.watch_cells(instruction.word(2), &name, Role::Local, origin)?;
            }
            Spv::Store | Spv::CopyMemory => self.note_write(instruction.word(1), origin)?,
            Spv::Load => {
                let (variable, first, ty) = self.watched(instruction.word(3))?;
                let values = self.cells(first, Some(self.types[ty].size).filter(|&size| size <= SMALL)?)?;
                if self.watch().places[variable as usize].2 != values {
                    self.add_note(Action::Read { variable }, origin, &values);
                    self.watch().places[variable as usize].2 = values;
                }
            }
            op @ (Spv::BranchConditional | Spv::Switch | Spv::ReturnValue) => {
                let (ty, values) = self.operand_to_note(instruction.word(1))?;
                let action =
                    if op == Spv::ReturnValue { Action::Return { ty } } else { Action::Branch { ty } };
                self.add_note(action, origin, &values);
            }
            Spv::Kill | Spv::TerminateInvocation | Spv::DemoteToHelperInvocation => {
                self.add_note(Action::Discard, origin, &[]);
            }
            _ => {}
        }
        Some(())
    }

    /// Notes an instruction that has no effect on results.
    pub(super) fn note_debug(&mut self, op: Option<DebugOp>, instruction: Instruction<'_>) -> Option<()> {
        let module = self.module;
        let Some(op @ (DebugOp::DebugDeclare | DebugOp::DebugValue)) = op else {
            return if module.contents.idle_operands { self.note_print(instruction) } else { None };
        };
        self.unless_full()?;
        let (described, id) = (instruction.word(5), instruction.word(6));
        let local = module.definition(described);
        let local = local.filter(|&it| module.debug_op(it) == Some(DebugOp::DebugLocalVariable))?;
        let (name, (origin, call)) = (module.string(local.word(5))?, self.debug.local_origin(local)?);
        // Only a parameter has the last operand, its number.
        let role = if local.len() > 12 { Role::Parameter } else { Role::Local };
        if let Item::Pointer(_) = self.item(id) {
            self.watch_cells(id, &name, role, origin)?;
            return if role == Role::Parameter { self.note_write(id, origin) } else { None };
        }
        // Further operands would pick a part of the variable.
        (op == DebugOp::DebugValue && instruction.len() <= 8).then_some(())?;
        let (ty, values) = self.operand_to_note(id)?;
        let watch = self.watch();
        let variable = *watch.described.entry((described, call)).or_insert_with(|| {
            watch.found.variables.push(Variable { name: short(&name), ty, role, origin });
            watch.places.push(Default::default());
            watch.places.len() as u32 - 1
        });
        (watch.found.variables[variable as usize].ty == ty).then_some(())?;
        let here = self.debug.aside(|debug| debug.line_origin()).or(origin);
        self.add_note(Action::Write { variable, first: 0, ty }, here, &values);
        Some(())
    }

    fn note_print(&mut self, instruction: Instruction<'_>) -> Option<()> {
        let set = self.module.definition(instruction.word(3)).filter(|_| instruction.len() > 5)?;
        (set.is(Spv::ExtInstImport) && set.string(2) == "NonSemantic.DebugPrintf").then_some(())?;
        let format = short(&self.module.string(instruction.word(5))?);
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for id in instruction.words_from(6).take(MOST_NOTED as usize) {
            let (ty, scalars) = self.operand_to_note(id)?;
            types.push(ty);
            values.extend(scalars);
        }
        let origin = self.debug.aside(|debug| debug.line_origin());
        self.add_note(Action::Print { format, types }, origin, &values);
        Some(())
    }

    /// Makes the cells behind the pointer `id` a variable.
    fn watch_cells(&mut self, id: Id, name: &str, role: Role, origin: Origin) -> Option<()> {
        let Item::Pointer(mut pointer) = self.item(id) else { return None };
        let is_block = matches!(self.types[pointer.ty].kind, Kind::Struct { .. }) && role == Role::Global;
        (matches!(pointer.root, Root::Cells(_)) && pointer.is_fixed() && (is_block || !name.is_empty()))
            .then_some(())?;
        let ty = self.watched_type(pointer.ty, MOST_DEPTH)?;
        let watch = self.watch();
        pointer.watched = Some(watch.places.len() as u32);
        watch.found.variables.push(Variable { name: short(name), ty, role, origin });
        watch.places.push((pointer.offset, pointer.ty, SmallVec::new()));
        self.set(id, Item::Pointer(pointer));
        Some(())
    }

    /// The variable that the pointer `id` points into, with its first cell and its type.
    fn watched(&mut self, id: Id) -> Option<(u32, u32, TypeId)> {
        let Item::Pointer(pointer) = self.item(id) else { return None };
        let variable = pointer.watched?;
        self.watch().places.get(variable as usize).map(|place| (variable, place.0, place.1))
    }

    fn cells(&self, first: u32, count: u32) -> Option<SmallVec<[Value; 4]>> {
        (count <= MOST_NOTED).then_some(())?;
        let mut values = SmallVec::new();
        for cell in first..first + count {
            values.push(self.path.cells.get(cell as usize)?);
        }
        Some(values)
    }

    fn note_write(&mut self, id: Id, origin: Origin) -> Option<()> {
        let (Item::Pointer(pointer), (variable, start, whole)) = (self.item(id), self.watched(id)?) else {
            return None;
        };
        let is_small =
            self.types[whole].size <= SMALL && !matches!(self.types[whole].kind, Kind::Struct { .. });
        let (first, ty) =
            if is_small || !pointer.is_fixed() { (start, whole) } else { (pointer.offset, pointer.ty) };
        let (values, ty) = (self.cells(first, self.types[ty].size)?, self.watched_type(ty, MOST_DEPTH)?);
        values.iter().find(|&&value| self.math.op(value) != Op::Undef)?;
        self.add_note(Action::Write { variable, first: first.checked_sub(start)?, ty }, origin, &values);
        self.watch().places[variable as usize].2 = values;
        Some(())
    }

    fn operand_to_note(&mut self, id: Id) -> Option<(u32, SmallVec<[Value; 4]>)> {
        let data: Data = self.data(id).ok().filter(|data| data.len <= MOST_NOTED)?;
        Some((self.watched_type(data.ty, MOST_DEPTH)?, SmallVec::from_slice(&self.scalars[data.range()])))
    }

    fn add_note(&mut self, action: Action, origin: Origin, values: &[Value]) {
        let guard = self.path.guard;
        let watch = self.watch();
        let (event, start) = (watch.notes.len(), watch.noted.len());
        watch.found.events.push(Event { origin, action });
        watch.noted.extend_from_slice(values);
        watch.notes.push((guard, start..watch.noted.len()));
        if watch.mode == Mode::Again {
            self.link_note(event);
        }
    }

    /// Adds the note of an event to the chain.
    fn link_note(&mut self, event: usize) {
        let (guard, values) = self.watch().notes[event].clone();
        let head = [self.guards.predicate(self.math, guard), self.tally(Tally::Notes)];
        let mut args: SmallVec<[Value; 8]> = SmallVec::from_slice(&head);
        args.extend_from_slice(&self.watch().noted[values]);
        self.set_tally(Tally::Notes, self.math.emit_at(Op::Note(event as u32), &args, Origin::NONE));
    }

    /// The number of a type that is all numbers.
    fn watched_type(&mut self, ty: TypeId, depth: u32) -> Option<u32> {
        let (described, depth) = (self.types[ty], depth.checked_sub(1)?);
        if let Some(&known) = self.watch().types.get(&described.id) {
            return known;
        }
        let mut new = || {
            (1..=MOST_WATCHED).contains(&described.size).then_some(())?;
            Some(match described.kind {
                Kind::Scalar => Type::Scalar(described.scalar?),
                Kind::Vector(part, count) => Type::Vector { part: self.watched_type(part, depth)?, count },
                Kind::Matrix(part, count) => Type::Matrix { part: self.watched_type(part, depth)?, count },
                Kind::Array(part, count) => Type::Array { part: self.watched_type(part, depth)?, count },
                Kind::Struct { count, .. } => {
                    let member = |index: u32| {
                        let name = short(&self.module.member_name(described.id, index));
                        Some(Member {
                            name,
                            ty: self.watched_type(self.types.part(ty, index).ok()?.0, depth)?,
                        })
                    };
                    let members = (0..count).map(member).collect::<Option<_>>()?;
                    Type::Struct { name: short(&self.module.name(described.id)), members }
                }
                _ => return None,
            })
        };
        let (new, watch) = (new(), self.watch());
        let number = new.map(|new| {
            watch.found.types.push(new);
            watch.found.types.len() as u32 - 1
        });
        *watch.types.entry(described.id).or_insert(number)
    }
}
