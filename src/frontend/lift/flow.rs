//! Runs blocks, branches and calls.
//!
//! A branch sets its path aside at the target, and the lowest target always runs next, so every path into a block
//! has arrived when it starts. Values that cross an edge (phis, results that leave a loop, a returned value) ride
//! at the end of the path's cells, and are joined like variables.

use std::rc::Rc;

use smallvec::SmallVec;
use spirv::Op as Spv;

use super::cfg::{self, Cfg};
use super::deferred::Function;
use super::guard::Path;
use super::loops::Loop;
use super::types::TypeId;
use super::{Item, Lifter, debug, limits, refusal};
use crate::frontend::read::{Block, Id, Instruction, InstructionSet, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};

/// Where a path waits. Block `n` is `2n`, and the back edge of the loop that ends at block `n` is just before it.
pub(super) type Key = u32;

pub(super) const RETURN: Key = Key::MAX;

pub(super) struct Waiting {
    pub key: Key,
    /// How many paths were set aside before it.
    pub serial: u32,
    pub path: Path,
}

/// One call.
#[derive(Default)]
pub(super) struct Frame {
    function: Id,
    return_type: TypeId,
    pub cfg: Rc<Cfg>,
    /// Highest key first; among equal keys, the latest first.
    pub waiting: Vec<Waiting>,
    pub loops: Vec<Loop>,
    /// The cells of the callers, and of those together with this call's variables.
    base: usize,
    pub top: usize,
    /// The running block.
    rank: u32,
    /// The offset of the `OpFunctionCall`, and the caller's debug state.
    call: u32,
    caller: debug::Context,
}

impl Frame {
    /// Whether the running path is the only one of this call, now and in any later trip.
    pub fn is_straight(&self) -> bool {
        self.waiting.is_empty() && self.loops.is_empty()
    }
}

impl Lifter<'_> {
    /// Runs the entry point, and says whether any path reaches its end.
    pub(super) fn run_entry_point(&mut self) -> Outcome<bool> {
        self.call(self.entry.function, None)?;
        loop {
            let key = self.frame.waiting.last().map_or(RETURN, |waiting| waiting.key);
            if self.frame.loops.last().is_some_and(|innermost| key >= innermost.back_edge()) {
                self.end_loop()?;
                continue;
            }
            let path = self.take(key, 0)?;
            let arrived = path.is_some();
            self.path = path.unwrap_or_default();
            if key != RETURN {
                self.start_block(key / 2)?;
                continue;
            }
            let callee = std::mem::replace(&mut self.frame, self.callers.pop().unwrap_or_default());
            if self.callers.is_empty() {
                return Ok(arrived);
            }
            self.debug.context = callee.caller;
            if arrived {
                let call = self.module.at(callee.call);
                self.receive(call, callee.base)?;
                self.path.cells.truncate(callee.base);
                self.run_from(call.end())?;
            }
        }
    }

    /// Joins the paths that have waited at `key` since the one with this serial.
    pub(super) fn take(&mut self, key: Key, serial: u32) -> Outcome<Option<Path>> {
        let waiting = &mut self.frame.waiting;
        let start = waiting.partition_point(|waiting| waiting.key > key);
        let count = waiting[start..]
            .iter()
            .take_while(|waiting| waiting.key == key && waiting.serial >= serial)
            .count();
        let arrivals = &waiting[start..start + count];
        if count > 1 {
            let work = arrivals.iter().map(|it| it.path.cells.len() / 4 + self.guards.depth(it.path.guard));
            self.budget.copy(work.sum())?;
        }
        let paths = waiting.drain(start..start + count).rev().map(|waiting| waiting.path);
        self.guards.join_all(self.math, paths)
    }

    pub(super) fn set_aside(&mut self, key: Key, path: Path) -> Outcome<()> {
        let waiting = &mut self.frame.waiting;
        if waiting.len() >= limits::WAITING_PATHS {
            return Err(limits::exceeded(limits::WAITING_PATHS, "nested branches, cases and loop exits"));
        }
        let place = waiting.partition_point(|waiting| waiting.key > key);
        self.budget.pass_over(waiting.len() - place)?;
        waiting.insert(place, Waiting { key, serial: self.parked_paths, path });
        self.parked_paths += 1;
        Ok(())
    }

    /// Starts a function with the running path.
    fn call(&mut self, id: Id, call: Option<Instruction<'_>>) -> Outcome<()> {
        let module = self.module;
        let index = module
            .function_index(id)
            .ok_or_else(|| invalid(format!("%{id} is called, but is no function")))?;
        let function = &module.functions[index as usize];
        self.check_call(id, function.blocks.is_empty())?;
        let cfg = match &self.cfgs[index as usize] {
            Some(cfg) => Rc::clone(cfg),
            None => {
                let cfg = Rc::new(Cfg::new(module, function)?);
                self.budget.pass_over(cfg.work)?;
                Rc::clone(self.cfgs[index as usize].insert(cfg))
            }
        };
        let mut arguments = call.into_iter().flat_map(|call| call.words_from(4));
        for instruction in module.instructions_from(function.offset).take_while(|it| !it.is(Spv::Label)) {
            self.budget.pass_over(1)?;
            if instruction.is(Spv::FunctionParameter) {
                let argument = arguments.next().ok_or_else(|| invalid("a call has too few arguments"))?;
                let item = self.operand(argument)?;
                self.set(instruction.word(2), item);
            }
        }
        let base = self.path.cells.len();
        let frame = Frame {
            function: id,
            return_type: self.type_of(module.at(function.offset).word(1))?,
            cfg,
            base,
            top: base,
            call: call.map_or(0, |call| call.offset),
            caller: self.debug.enter(id),
            ..Frame::default()
        };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        let path = std::mem::take(&mut self.path);
        self.set_aside(0, path)
    }

    fn check_call(&mut self, id: Id, is_external: bool) -> Outcome<()> {
        let name = || match self.module.name(id) {
            name if name.is_empty() => format!("%{id}"),
            name => format!("`{}`", debug::plain_name(&name)),
        };
        self.budget.pass_over(self.callers.len())?;
        if is_external {
            let cause = format!("the function {} is called, but this module does not define it", name());
            return Err(refusal::unsupported(cause, "join the modules with spirv-link").into());
        }
        if self.callers.iter().chain([&self.frame]).any(|frame| frame.function == id) {
            let message = format!("the function {} is recursive, which shaders may not be", name());
            return Err(Diagnostic::error(Code::InvalidSpirv, message).help("write it as a loop").into());
        }
        if self.callers.len() > limits::CALL_DEPTH {
            return Err(limits::exceeded(limits::CALL_DEPTH, "nested calls"));
        }
        Ok(())
    }

    /// Starts a block that a forward edge has reached.
    fn start_block(&mut self, rank: u32) -> Outcome<()> {
        let block = self.frame.cfg.block(self.module, rank);
        if let Some(end) = self.frame.cfg.loop_end(self.module, &block) {
            self.start_loop(rank, end, &block)?;
        }
        self.run_block(rank)
    }

    /// The phis of a block, then the instructions whose results leave the loop that it ends.
    fn crossing(&mut self, rank: u32, block: &Block) -> Outcome<SmallVec<[(u32, bool); 8]>> {
        let mut crossing = SmallVec::new();
        if block.last_phi != 0 {
            self.budget.pass_over((block.last_phi - block.label) as usize)?;
            let head =
                self.module.instructions_from(block.label).take_while(|it| it.offset <= block.last_phi);
            crossing.extend(head.filter(|it| it.is(Spv::Phi)).map(|phi| (phi.offset, true)));
        }
        crossing.extend(self.frame.cfg.escaping(rank).map(|offset| (offset, false)));
        self.budget.step(crossing.len())?;
        Ok(crossing)
    }

    fn run_block(&mut self, rank: u32) -> Outcome<()> {
        let (module, block) = (self.module, self.frame.cfg.block(self.module, rank));
        let crossing = self.crossing(rank, &block)?;
        let mut cell = self.frame.top;
        let instructions = crossing.iter().map(|&(offset, _)| module.at(offset));
        for instruction in instructions.clone().filter(|&it| !cfg::is_pointer(module, it)) {
            cell = self.receive(instruction, cell)?;
        }
        for pointer in instructions.filter(|&it| cfg::is_pointer(module, it)) {
            // On an edge that bypasses the loop the operands may not exist, and then nothing uses the pointer.
            if self.execute(pointer.op(), pointer).is_err() {
                self.set(pointer.word(2), Item::Unset);
            }
        }
        self.path.cells.truncate(self.frame.top);
        self.frame.rank = rank;
        self.debug.context.position = block.position;
        self.run_from(module.at(block.label).end())
    }

    /// Gives an instruction its result from the cells that start at `cell`, and returns their end.
    fn receive(&mut self, instruction: Instruction<'_>, cell: usize) -> Outcome<usize> {
        let ty = self.type_of(instruction.word(1))?;
        let (start, end) = (self.scalars.len(), cell + self.size_of(ty)?);
        self.scalars.extend((cell..end).map_while(|cell| self.path.cells.get(cell)));
        let data = self.finish_data(ty, start)?;
        self.set(instruction.word(2), Item::Data(data));
        Ok(end)
    }

    /// Runs the rest of the block, or up to a call.
    fn run_from(&mut self, mut offset: u32) -> Outcome<()> {
        let module = self.module;
        let block = self.frame.cfg.block(module, self.frame.rank);
        loop {
            let instruction = module.at(offset);
            let op = instruction.op();
            offset = instruction.end();
            let is_extended = matches!(op, Spv::ExtInst | Spv::ExtInstWithForwardRefsKHR);
            if matches!(op, Spv::Line | Spv::NoLine)
                || is_extended
                    && matches!(module.set_of(instruction), InstructionSet::Debug | InstructionSet::Ignored)
            {
                self.budget.pass_over(1)?;
                self.follow_debug(instruction);
                continue;
            }
            self.math.origin.set(self.debug.origin());
            self.budget.step(1)?;
            self.math.check_size()?;
            match op {
                _ if instruction.offset == block.terminator => {
                    self.watch.is_some().then(|| self.note(instruction));
                    return self.terminate(op, instruction, &block);
                }
                Spv::FunctionCall => return self.call(instruction.word(3), Some(instruction)),
                _ => self.execute(op, instruction)?,
            }
            self.watch.is_some().then(|| self.note(instruction));
        }
    }

    fn terminate(&mut self, op: Spv, instruction: Instruction<'_>, block: &Block) -> Outcome<()> {
        let from = self.module.at(block.label).word(1);
        let word = |index| instruction.word(index);
        match op {
            Spv::Branch => return self.leave(from, word(1)),
            Spv::BranchConditional => {
                let condition = self.scalar(word(1))?;
                let is_left = word(2) == word(3) || self.branch_if(condition, from, word(2))?;
                return if is_left { self.leave(from, word(3)) } else { Ok(()) };
            }
            Spv::Switch => return self.switch(instruction, from),
            Spv::Return | Spv::ReturnValue => {
                let ty = self.frame.return_type;
                let result = if op == Spv::Return { self.new_data(ty, &[])? } else { self.data(word(1))? };
                let result = self.retyped(result, ty)?;
                let mut path = std::mem::take(&mut self.path);
                path.cells.truncate(self.frame.base);
                path.cells.extend(self.scalars[result.range()].iter().copied());
                return self.set_aside(RETURN, path);
            }
            Spv::Kill | Spv::TerminateInvocation => self.discard(),
            Spv::Unreachable => {}
            _ => self.refuse_effect(self.math.refusal(refusal::of_instruction(op)), &[]),
        }
        self.guards.release(self.path.guard);
        Ok(())
    }

    /// Sends the invocations for which `condition` holds to `target`, and says whether any are left.
    fn branch_if(&mut self, condition: Value, from: Id, target: Id) -> Outcome<bool> {
        let known = self.math.as_const(condition).or((self.math.op(condition) == Op::Undef).then_some(0.0));
        if let Some(number) = known {
            if number != 0.0 {
                self.leave(from, target)?;
            }
            return Ok(number == 0.0);
        }
        self.budget.copy(self.path.cells.weight())?;
        let [taken, left] = self.guards.fork(self.path.guard, condition, self.math.origin.get());
        self.path.guard = left;
        self.follow(Path { guard: taken, cells: self.path.cells.clone() }, from, target)?;
        Ok(true)
    }

    fn switch(&mut self, instruction: Instruction<'_>, from: Id) -> Outcome<()> {
        let (selector, default) = (self.expr(instruction.word(1))?, instruction.word(2));
        self.budget.step(instruction.len())?;
        let cfg = Rc::clone(&self.frame.cfg);
        let mut cases: Vec<(u32, Id)> =
            cfg::cases(self.module, instruction).filter(|case| case.1 != default).collect();
        cases.sort_by_key(|case| cfg.rank(self.module, case.1));
        for group in cases.chunk_by(|a, b| a.1 == b.1) {
            let literals = group.iter().map(|case| self.math.expr(self.math.integer(case.0.cast_signed())));
            let tests =
                literals.filter_map(|literal| Function::Core(Spv::IEqual).apply(&[selector, literal], 1));
            let condition = tests.fold(self.math.number(0.0), |any, test| any | test);
            if !self.branch_if(condition.value(), from, group[0].1)? {
                return Ok(());
            }
        }
        self.leave(from, default)
    }

    /// Sends the running path to `target`.
    fn leave(&mut self, from: Id, target: Id) -> Outcome<()> {
        let path = std::mem::take(&mut self.path);
        self.follow(path, from, target)
    }

    fn follow(&mut self, mut path: Path, from: Id, target: Id) -> Outcome<()> {
        let (module, rank) = (self.module, self.frame.cfg.rank(self.module, target));
        let key = match self.frame.loops.last() {
            Some(innermost) if rank == innermost.header => innermost.back_edge(),
            innermost if rank > self.frame.rank && innermost.is_none_or(|it| rank <= it.end) => 2 * rank,
            _ => return Err(invalid(format!("the branch to %{target} is not structured control flow"))),
        };
        let block = self.frame.cfg.block(module, rank);
        for (offset, is_phi) in self.crossing(rank, &block)? {
            let instruction = module.at(offset);
            if cfg::is_pointer(module, instruction) {
                continue;
            }
            let ty = self.type_of(instruction.word(1))?;
            let data = if is_phi {
                self.budget.pass_over(instruction.len())?;
                let incoming = instruction.pairs_from(3).find(|pair| pair.1 == from);
                self.data(
                    incoming
                        .ok_or_else(|| invalid(format!("a phi has no value for the edge from %{from}")))?
                        .0,
                )?
            } else if let Item::Data(data) = self.item(instruction.word(2)) {
                data
            } else {
                self.filled(ty, self.undefined())?
            };
            let data = self.retyped(data, ty)?;
            self.budget.copy(data.len as usize)?;
            path.cells.extend(self.scalars[data.range()].iter().copied());
        }
        self.set_aside(key, path)
    }
}
