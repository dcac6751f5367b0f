//! Makes each loop a region of the graph. Its body runs once, on variables that stand for any trip.
//!
//! Whether a loop is unrolled, and whether it ends at all, is for `opt::unroll` to find out.

use super::cells::Cells;
use super::flow::{Key, RETURN};
use super::guard::{Guard, Path};
use super::{Lifter, limits};
use crate::frontend::read::{Block, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::source::Origin;

/// Something that has happened on any path so far. A path that causes it adds to it under its own condition, so it
/// is no cell and needs no joins, but a loop carries it. Each starts as 0.
#[derive(Clone, Copy)]
pub(super) enum Tally {
    /// The fragment is discarded.
    Discarded,
    /// A loop has indexed past an array.
    Overran,
    /// The sum of the `Opaque`s of side effects that only some trips have.
    Effects,
    /// The last `Note`, in a lift that watches.
    Notes,
}

/// What is known of the loops of all calls.
#[derive(Default)]
pub(super) struct Nest {
    /// How many are running.
    pub depth: usize,
    /// `None` stands for 0.
    tallies: [Option<Value>; 4],
    /// A discarded fragment may go on, for the sake of its neighbours' derivatives.
    pub has_demoted: bool,
}

/// A loop that is running.
pub(super) struct Loop {
    /// The ranks of its header and its merge block.
    pub header: u32,
    pub end: u32,
    origin: Origin,
    /// The guard before the loop and its predicate, and the guard at the start of a trip.
    guard: Guard,
    reached: Value,
    fence: Guard,
    start: Value,
    /// The cells before the loop, and as the body first sees them.
    before: Cells,
    first: Cells,
    /// The tallies as the body first sees them.
    tallies: [Value; 4],
    /// The serial of the first path that was set aside inside.
    serial: u32,
}

impl Loop {
    pub fn back_edge(&self) -> Key {
        2 * self.end - 1
    }
}

impl Lifter<'_> {
    pub(super) fn tally(&self, tally: Tally) -> Value {
        self.nest.tallies[tally as usize].unwrap_or_else(|| self.math.constant(0.0))
    }

    pub(super) fn set_tally(&mut self, tally: Tally, value: Value) {
        self.nest.tallies[tally as usize] = Some(value);
    }

    /// Adds `value` to a tally, for the invocations on the running path.
    pub(super) fn add_to(&mut self, tally: Tally, value: Value) {
        let (math, here) = (self.math, self.guards.predicate(self.math, self.path.guard));
        let added = math.emit(Op::Select, &[here, value, math.constant(0.0)]);
        let op = if matches!(tally, Tally::Effects) { Op::Add } else { Op::Or };
        self.set_tally(tally, math.emit(op, &[self.tally(tally), added]));
    }

    pub(super) fn start_loop(&mut self, header: u32, end: u32, block: &Block) -> Outcome<()> {
        if end <= header || self.frame.loops.last().is_some_and(|outer| end > outer.end) {
            return Err(invalid("a loop's merge block does not follow it inside the enclosing loop"));
        }
        if self.nest.depth == limits::LOOP_DEPTH {
            return Err(limits::exceeded(limits::LOOP_DEPTH, "nested loops"));
        }
        let (math, origin, guard) = (self.math, self.debug.loop_origin(block), self.path.guard);
        math.origin.set(origin);
        if self.nest.depth == 0 {
            self.nest.tallies[Tally::Overran as usize] = None;
        }
        let reached = self.guards.predicate(math, guard);
        let tallies =
            [Tally::Discarded, Tally::Overran, Tally::Effects, Tally::Notes].map(|tally| self.tally(tally));
        let written = self.written_cells(header..end.min(self.frame.cfg.len()))?;
        self.budget.copy(self.path.cells.weight())?;
        let (before, start) = (self.path.cells.clone(), math.open_loop());
        // The header's phis ride after the variables.
        for cell in written.into_iter().chain(self.frame.top..before.len()) {
            self.path.cells.set(cell, math.emit(Op::Carried, &[start, before[cell]]));
        }
        let tallies = tallies.map(|tally| math.emit(Op::Carried, &[start, tally]));
        self.nest.tallies = tallies.map(Some);
        self.nest.depth += 1;
        self.path.guard = self.guards.fence(guard);
        let (fence, first, serial) = (self.path.guard, self.path.cells.clone(), self.parked_paths);
        self.frame.loops.push(Loop {
            header,
            end,
            origin,
            guard,
            reached,
            fence,
            start,
            before,
            first,
            tallies,
            serial,
        });
        math.check_size()
    }

    /// Closes the innermost loop, whose body every path has left.
    pub(super) fn end_loop(&mut self) -> Outcome<()> {
        let Some(running) = self.frame.loops.pop() else { return Ok(()) };
        let math = self.math;
        let again = self.take(running.back_edge(), 0)?;
        let (mut broken, mut returned) =
            (self.take(2 * running.end, running.serial)?, self.take(RETURN, running.serial)?);
        math.origin.set(running.origin);
        // This is part of the body, so it comes before the loop's end.
        let returns = (broken.as_ref().and(returned.as_ref()))
            .map(|returned| self.guards.predicate_below(math, returned.guard, running.fence));
        for (exit, is_return) in [(&mut broken, false), (&mut returned, true)] {
            if let (Some(exit), Some(returns)) = (exit, returns) {
                self.want_only(&running, again.as_ref(), &mut exit.cells, returns, is_return);
            }
        }
        let (repeat, unchanged) = self.repeat(&running, again.as_ref())?;
        self.nest.depth -= 1;
        let after = |value: Value| match value {
            _ if value < running.start => value,
            _ if unchanged.binary_search(&value).is_ok() => math.args(value)[1],
            _ => math.emit(Op::After, &[repeat, value]),
        };
        self.nest.tallies = self.nest.tallies.map(|tally| tally.map(after));
        let guards = match returns {
            Some(returns) => self.guards.fork(running.guard, after(returns), running.origin),
            None if broken.is_none() && returned.is_none() => {
                if again.is_some() {
                    let error = Diagnostic::error(Code::UnboundedLoop, "this loop never ends");
                    self.path.guard = running.guard;
                    self.refuse_effect(
                        math.refusal(error.help("give it a condition that becomes false")),
                        &[],
                    );
                }
                self.guards.release(running.guard);
                return Ok(());
            }
            None => [running.guard; 2],
        };
        for (key, exit, guard) in [(RETURN, returned, guards[0]), (2 * running.end, broken, guards[1])] {
            let Some(Path { mut cells, .. }) = exit else { continue };
            for cell in cells.differences(&running.before) {
                cells.set(cell, after(cells[cell]));
            }
            self.set_aside(key, Path { guard, cells })?;
        }
        math.check_size()
    }

    /// Says of the cells of one way out that they matter only where `flag` is `wanted`. A select would fold.
    fn want_only(&self, running: &Loop, again: Option<&Path>, cells: &mut Cells, flag: Value, wanted: bool) {
        let unset = self.undefined();
        for cell in cells.differences(&running.before) {
            let value = cells[cell];
            let is_unchanged = running.first.get(cell) == Some(value)
                && again.is_none_or(|path| path.cells.get(cell) == Some(value));
            if value > running.start && !is_unchanged && !self.math.args(value).is_empty() {
                cells.set(
                    cell,
                    self.math
                        .emit(Op::Pick, &if wanted { [flag, unset, value] } else { [flag, value, unset] }),
                );
            }
        }
    }

    /// The `Repeat` of a loop, and in order the variables that no trip changes.
    fn repeat(&mut self, running: &Loop, again: Option<&Path>) -> Outcome<(Value, Vec<Value>)> {
        let (math, never) = (self.math, self.math.constant(0.0));
        let goes_on =
            again.map_or(never, |path| self.guards.predicate_below(math, path.guard, running.fence));
        let discarded = if self.nest.has_demoted { never } else { self.tally(Tally::Discarded) };
        let exit = math.emit(Op::Exit, &[running.reached, goes_on, discarded, self.tally(Tally::Overran)]);

        let (first, next) = (&running.first, again.map_or(&running.first, |path| &path.cells));
        self.budget.copy(3 * first.weight())?;
        let carried = first.differences(&running.before);
        if next.len() != first.len()
            || next.differences(first).iter().any(|cell| carried.binary_search(cell).is_err())
        {
            return Err(invalid("a loop writes through a pointer that it was not given"));
        }
        let tallies = running.tallies.into_iter().zip(self.nest.tallies.into_iter().flatten());
        let pairs = carried.iter().map(|&cell| (first[cell], next[cell])).chain(tallies);
        let unchanged = pairs.clone().filter(|pair| pair.0 == pair.1).map(|pair| pair.0).collect();
        let args: Vec<Value> =
            [running.start, exit].into_iter().chain(pairs.flat_map(<[Value; 2]>::from)).collect();
        Ok((math.emit(Op::Repeat, &args), unchanged))
    }
}
