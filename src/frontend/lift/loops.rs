//! Unrolls loops, or keeps them as regions of the graph.
//!
//! Every loop is first unrolled. One that does not end, or grows too much, is noted in the [`Plan`] and the
//! shader is lifted again. The plan also learns which cells such a loop changes, so that the others stay what
//! they were, constants included. It only ever gains loops and cells, so the attempts end.
//!
//! A fragment loop cannot be kept. If its counter runs past the end of an array, which is undefined, it is tried
//! once more with such paths left out. Otherwise its results are refused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Key, RETURN};
use super::guard::{Guard, Path};
use super::{Lifter, Unroll, limits};
use crate::frontend::read::{Block, invalid};
use crate::ir::{Op, Value};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;
use crate::model::source::Origin;

/// How far one loop may unroll.
#[derive(Clone, Copy)]
struct Allowance {
    trips: u32,
    /// Trips in which some invocations left.
    open_trips: u32,
    /// Trips in which no constant decided a branch, so that no constant bound is in sight.
    blind_trips: u32,
    values: usize,
}

/// A fragment loop has no other way. Its blind trips are for bounds such as `min(n, 8)`.
const FRAGMENT: Allowance =
    Allowance { trips: limits::TRIPS, open_trips: 1024, blind_trips: 128, values: limits::VALUES * 3 / 4 };
/// 256 instructions hold at most some 2000 products, and their operands are values too.
const EAGER: Allowance = Allowance { trips: 1024, open_trips: 16, blind_trips: 0, values: 4096 };
const SMALL: Allowance = Allowance { trips: 64, open_trips: 4, blind_trips: 0, values: 96 };
const NEVER: Allowance = Allowance { trips: 0, open_trips: 0, blind_trips: 0, values: 0 };

/// Why a loop is not unrolled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Unbounded,
    TooLong,
}

/// What earlier attempts found out.
#[derive(Default)]
pub(super) struct Plan {
    unroll: Unroll,
    /// By the offset of the header.
    kept: FxHashMap<u32, Reason>,
    /// The fragment loops that only the length of an array bounds.
    array_bounded: FxHashSet<u32>,
    /// By the offset of the header and the number of cells there: which cells a trip changes.
    changed_cells: FxHashMap<(u32, usize), Vec<bool>>,
    changed: bool,
}

impl Plan {
    pub fn new(unroll: Unroll) -> Self {
        Plan { unroll, ..Plan::default() }
    }

    /// Whether the plan has changed since the last call.
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }
}

/// What is known of the running loops of all calls.
#[derive(Default)]
pub(super) struct Nest {
    /// How many are kept.
    pub kept: u32,
    /// The refusal of the outermost one that a fragment shader cannot unroll.
    pub refusal: Option<u32>,
    /// How many only the length of an array bounds.
    array_bounded: u32,
    /// The accesses past the end of an array so far.
    overruns: u32,
    /// The running path has made such an access, and is to be left out.
    pub path_is_void: bool,
}

impl Nest {
    pub fn note_overrun(&mut self) {
        self.overruns += 1;
        self.path_is_void = self.array_bounded > 0;
    }
}

/// A loop that is running.
pub(super) struct Loop {
    /// The ranks of its header and its merge block.
    pub header: u32,
    pub end: u32,
    label: u32,
    origin: Origin,
    /// The guard at the start of this trip, or before a kept loop.
    guard: Guard,
    state: State,
}

enum State {
    Unrolling(Progress),
    Kept(Region),
}

struct Progress {
    spent: Allowance,
    /// The lifter's counts when the loop started.
    values: usize,
    overruns: u32,
    /// The lifter's count when this trip started.
    decided_branches: u32,
}

struct Region {
    start: Value,
    fence: Guard,
    /// The cells as the body first sees them.
    cells: Vec<Value>,
    /// The serial of the first path that was set aside inside.
    serial: u32,
    /// Why a fragment shader cannot use its results.
    refusal: Option<u32>,
}

impl Loop {
    pub fn back_edge(&self) -> Key {
        2 * self.end - 1
    }
}

fn fragment_refusal(reason: Reason) -> Diagnostic {
    let error = match reason {
        Reason::Unbounded => {
            Diagnostic::error(Code::UnboundedLoop, "this loop's trip count is not known at compile time")
                .help("loop to a constant or a specialization constant, and `break` when the work is done")
        }
        Reason::TooLong => {
            let limits = format!("{} trips and {} values", FRAGMENT.trips, FRAGMENT.values);
            Diagnostic::error(
                Code::InputLimit,
                format!("this loop is too long to unroll; the limits are {limits}"),
            )
            .help("take fewer trips, or split the work into draws")
        }
    };
    error.note("fragment programs have no branches, so every loop is unrolled")
}

impl Lifter<'_> {
    pub(super) fn start_loop(&mut self, header: u32, end: u32, block: &Block) -> Outcome<()> {
        if end <= header || self.frame.loops.last().is_some_and(|outer| end > outer.end) {
            return Err(invalid("a loop's merge block does not follow it inside the enclosing loop"));
        }
        if self.frame.loops.len() == limits::LOOP_DEPTH {
            return Err(limits::exceeded(limits::LOOP_DEPTH, "nested loops"));
        }
        let (origin, guard) = (self.debug.loop_origin(block), self.path.guard);
        self.math.origin.set(origin);
        let state = match self.plan.kept.get(&block.label) {
            Some(&reason) => State::Kept(self.open_region(block.label, reason)?),
            None => State::Unrolling(Progress {
                spent: NEVER,
                values: self.math.len(),
                overruns: self.nest.overruns,
                decided_branches: self.decided_branches,
            }),
        };
        self.nest.array_bounded += u32::from(self.plan.array_bounded.contains(&block.label));
        self.frame.loops.push(Loop { header, end, label: block.label, origin, guard, state });
        Ok(())
    }

    fn open_region(&mut self, label: u32, reason: Reason) -> Outcome<Region> {
        let (math, cells) = (self.math, &mut self.path.cells);
        self.budget.copy(cells.len())?;
        let start = math.emit(Op::Loop, &[]);
        let changed =
            self.plan.changed_cells.entry((label, cells.len())).or_insert_with(|| vec![false; cells.len()]);
        for (cell, _) in cells.iter_mut().zip(changed).filter(|(_, changed)| **changed) {
            *cell = math.emit(Op::Carried, &[start, *cell]);
        }
        let is_refused = self.stage == Stage::Fragment && self.nest.refusal.is_none();
        let refusal = is_refused.then(|| math.refusal(fragment_refusal(reason)));
        self.nest.refusal = self.nest.refusal.or(refusal);
        self.nest.kept += 1;
        self.path.guard = self.guards.fence(self.path.guard);
        Ok(Region { start, fence: self.path.guard, cells: cells.clone(), serial: self.parked_paths, refusal })
    }

    /// Every path has left the body of the innermost loop: runs it again, or ends it.
    pub(super) fn end_trip(&mut self) -> Outcome<()> {
        let Some(mut running) = self.frame.loops.pop() else { return Ok(()) };
        let again = self.take(running.back_edge(), 0)?;
        self.math.origin.set(running.origin);
        let State::Unrolling(progress) = &mut running.state else { return self.close_region(running, again) };
        let Some(path) = again else {
            if self.plan.array_bounded.contains(&running.label) {
                self.end_array_bounded(progress.spent.trips, running.origin);
            }
            return Ok(());
        };
        let spent = &mut progress.spent;
        spent.trips += 1;
        spent.open_trips += u32::from(running.guard != path.guard);
        spent.blind_trips += u32::from(progress.decided_branches == self.decided_branches);
        spent.values = self.math.len() - progress.values;
        (running.guard, progress.decided_branches) = (path.guard, self.decided_branches);
        if let Some(reason) = self.reason_to_keep(*spent) {
            let has_overrun = self.stage == Stage::Fragment && self.nest.overruns > progress.overruns;
            if !(has_overrun && reason == Reason::Unbounded && self.plan.array_bounded.insert(running.label))
            {
                self.plan.array_bounded.remove(&running.label);
                self.plan.kept.insert(running.label, reason);
            }
            self.plan.changed = true;
            return Err(fragment_refusal(reason).into());
        }
        self.unrolled_loops |= self.stage != Stage::Fragment;
        self.path = path;
        let header = running.header;
        self.frame.loops.push(running);
        self.run_block(header)
    }

    fn end_array_bounded(&mut self, trips: u32, origin: Origin) {
        self.nest.array_bounded -= 1;
        let message = format!(
            "this loop has no constant bound, so it ends with the array that it indexes, after at most {trips} trips"
        );
        if !self
            .warnings
            .iter()
            .any(|warning| warning.code == Code::AssumedBound && warning.message == message)
        {
            let warning = Diagnostic::warning(Code::AssumedBound, message).at(origin).in_stage(self.stage);
            let warning = warning.note("fragment programs have no branches, so every trip costs time");
            self.warnings.push(warning.help("state the bound, as in `i < min(count, 4)`"));
        }
    }

    fn reason_to_keep(&self, spent: Allowance) -> Option<Reason> {
        let allowed = match self.plan.unroll {
            _ if self.stage == Stage::Fragment => FRAGMENT,
            Unroll::Eager => EAGER,
            Unroll::Small => SMALL,
            Unroll::Never => NEVER,
        };
        let is_long = spent.trips > allowed.trips || spent.values > allowed.values;
        let is_unbounded = spent.open_trips > allowed.open_trips || spent.blind_trips > allowed.blind_trips;
        let has_no_bound_in_sight = is_long && spent.open_trips == spent.trips;
        if is_unbounded || has_no_bound_in_sight {
            Some(Reason::Unbounded)
        } else {
            is_long.then_some(Reason::TooLong)
        }
    }

    fn close_region(&mut self, running: Loop, again: Option<Path>) -> Outcome<()> {
        let State::Kept(region) = &running.state else { return Ok(()) };
        let math = self.math;
        let (broken, returned) =
            (self.take(2 * running.end, region.serial)?, self.take(RETURN, region.serial)?);
        // This is part of the body, so it comes before the loop's end.
        let returns = (broken.as_ref().and(returned.as_ref()))
            .map(|returned| self.guards.predicate(math, returned.guard, Some(region.fence)));
        let repeat = self.repeat(&running, region, again.as_ref());
        self.nest.kept -= 1;
        if region.refusal.is_some() {
            self.nest.refusal = None;
        }
        let after = |value: Value| {
            let after = if value > region.start { math.emit(Op::After, &[repeat, value]) } else { value };
            region.refusal.filter(|_| after != value).map_or(after, |refusal| math.opaque(refusal, &[]))
        };
        let guards = match returns {
            Some(returns) => self.guards.fork(running.guard, after(returns), running.origin),
            None if broken.is_none() && returned.is_none() => {
                if again.is_some() {
                    let error = Diagnostic::error(Code::UnboundedLoop, "this loop never ends");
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
            if let Some(Path { cells, .. }) = exit {
                self.set_aside(key, Path { guard, cells: cells.into_iter().map(after).collect() })?;
            }
        }
        Ok(())
    }

    /// Emits the end of a kept loop, and notes the cells that it should have carried.
    fn repeat(&mut self, running: &Loop, region: &Region, again: Option<&Path>) -> Value {
        let math = self.math;
        let goes_on = again.map_or(math.constant(0.0), |path| self.guards.predicate(math, path.guard, None));
        let mut args = vec![region.start, math.emit(Op::Not, &[goes_on])];
        let next_cells = again.map_or(&region.cells, |path| &path.cells);
        let changed = self.plan.changed_cells.entry((running.label, region.cells.len())).or_default();
        for ((&first, &next), changed) in region.cells.iter().zip(next_cells).zip(changed) {
            if math.op(first) == Op::Carried && math.args(first)[0] == region.start {
                args.extend([first, next]);
            } else if first != next {
                (*changed, self.plan.changed) = (true, true);
            }
        }
        math.emit(Op::Repeat, &args)
    }
}
