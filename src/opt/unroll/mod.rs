//! Unrolls the loops of a lifted graph, or keeps them for the vertex processor to run.
//!
//! The pass copies the live values to a new graph, and a loop's body once for each trip. Constants fold on the
//! way, and deferred operations are lowered, so that afterwards there is no `Deferred`, `Lane`, `Index` or `Exit`.
//! A fragment loop that does not end within its allowance gives `Opaque` results. It changes no value, except that
//! it takes a counter's steps to survive rounding.
//!
//! Each loop is given up at most once, and all work is counted, so the pass ends on any graph. Its recursion
//! follows the nesting of loops, which the lifter limits.

mod facts;
mod linear;
mod regions;
#[cfg(test)]
mod tests;
mod trips;

use std::cell::RefMut;

use smallvec::SmallVec;

use crate::ir::{Builder, DEFERRED_LANES, Graph, Op, Output, Shader, Sink, Table, Value};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::source::Origin;
use facts::Facts;
use linear::Sums;
use regions::{Leaving, Region, Regions, Step};
use trips::Reason;

/// Past these totals, no loop gets a second trip: values that were copied, and values that this added.
const MOST_STEPS: usize = 1 << 24;
const MOST_VALUES: usize = 1 << 18;

/// About the operations of 128 vertex instructions.
const HALF_A_PROGRAM: usize = 360;

/// How eagerly loops unroll outside the fragment stage, where they must.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Unroll {
    /// Every loop with a constant bound, but for one that would take half a vertex program and loses nothing else
    /// by being kept.
    #[default]
    Usual,
    /// Every loop with a constant bound that might fit a vertex program.
    Eager,
    /// Only loops that unroll to a few instructions.
    Small,
    /// No loop that repeats.
    Never,
}

impl Unroll {
    /// The next setting to try when the program does not fit.
    pub fn next(self) -> Option<Unroll> {
        match self {
            Unroll::Usual => Some(Unroll::Eager),
            Unroll::Eager => Some(Unroll::Small),
            Unroll::Small => Some(Unroll::Never),
            Unroll::Never => None,
        }
    }

    fn allowance(self) -> Allowance {
        match self {
            // 256 instructions hold at most some 2000 products, and their operands are values too.
            Unroll::Usual | Unroll::Eager => {
                Allowance { trips: 1024, open_trips: 16, blind_trips: 0, values: 4096 }
            }
            Unroll::Small => Allowance { trips: 64, open_trips: 4, blind_trips: 0, values: 96 },
            Unroll::Never => Allowance::NONE,
        }
    }
}

/// How far one loop may unroll.
#[derive(Clone, Copy)]
struct Allowance {
    trips: u32,
    /// Trips in which some invocations may leave.
    open_trips: u32,
    /// Trips that show no sign of an end.
    blind_trips: u32,
    values: usize,
}

impl Allowance {
    const NONE: Allowance = Allowance { trips: 0, open_trips: 0, blind_trips: 0, values: 0 };
    /// A fragment loop has no other way.
    const FRAGMENT: Allowance =
        Allowance { trips: 4096, open_trips: 4096, blind_trips: 128, values: 1 << 16 };

    fn exceeds(self, allowed: Allowance) -> bool {
        self.trips > allowed.trips || self.open_trips > allowed.open_trips || self.values > allowed.values
    }
}

/// Replaces the graph of a shader with loops. It may be called again while [`crate::ir::Loops::may_keep_more`].
pub(crate) fn unroll(shader: &mut Shader, eagerness: Unroll) {
    let Some(lowering) = shader.loops.lowering.take() else { return };
    let old = shader.loops.regions.take().unwrap_or_else(|| std::mem::take(&mut shader.graph));
    let (builder, regions) = (lowering.builder(), Regions::new(&old, &*lowering));
    let must_unroll = shader.stage == Stage::Fragment;
    let active = builder.graph().borrow_mut().boolean(true);
    let mut unroller = Unroller {
        old: &old,
        regions: &regions,
        builder: &*builder,
        must_unroll,
        allowance: if must_unroll { Allowance::FRAGMENT } else { eagerness.allowance() },
        keeps_long_loops: !must_unroll && eagerness == Unroll::Usual,
        map: Table::with_capacity(old.len()),
        lanes: Table::new(),
        given_up: vec![None; regions.loops.len()],
        sums: Sums::default(),
        active,
        steps: 0,
        has_repeated: false,
        warnings: &mut shader.warnings,
    };
    unroller.run(&regions.top, &[]);
    unroller.copy_outputs();
    let may_keep_more = unroller.has_repeated && !must_unroll;
    (shader.graph, shader.refusals) = builder.finish();
    if may_keep_more {
        (shader.loops.lowering, shader.loops.regions) = (Some(lowering), Some(old));
    }
}

struct Unroller<'a> {
    old: &'a Graph,
    regions: &'a Regions,
    builder: &'a dyn Builder,
    must_unroll: bool,
    allowance: Allowance,
    keeps_long_loops: bool,
    /// The latest copy of each old value, and the lanes of that of each `Deferred`.
    map: Table<Value>,
    lanes: Table<[Value; DEFERRED_LANES]>,
    /// For each loop, why an attempt to unroll it failed.
    given_up: Vec<Option<Reason>>,
    sums: Sums,
    /// Whether an invocation is still in all the unrolled loops around this place.
    active: Value,
    steps: usize,
    /// A loop of more than one trip was unrolled, or could have been.
    has_repeated: bool,
    warnings: &'a mut Vec<Diagnostic>,
}

impl<'a> Unroller<'a> {
    fn graph(&self) -> RefMut<'a, Graph> {
        self.builder.graph().borrow_mut()
    }

    fn is_spent(&self) -> bool {
        self.steps > MOST_STEPS || self.graph().len() > MOST_VALUES
    }

    /// The copy of an old value. One without operands is copied when it is first needed.
    fn get(&mut self, old: Value) -> Value {
        if let Some(&new) = self.map.get(old) {
            return new;
        }
        let new = self.builder.copy(self.old, old, &[]);
        self.map.insert(old, new);
        new
    }

    /// Copies a body. `tests` are in order.
    fn run(&mut self, body: &[Step], mut tests: &[Value]) {
        self.steps += body.len();
        for &step in body {
            match step {
                Step::Value(old) => {
                    let mut new = self.copy(old);
                    if tests.first() == Some(&old) {
                        tests = &tests[1..];
                        let known = Facts::new(self.builder).decide(&mut self.sums, new);
                        new = known.map_or(new, |holds| self.graph().boolean(holds));
                    }
                    self.map.insert(old, new);
                }
                Step::Loop(number) => self.run_loop(number),
            }
        }
    }

    fn copy(&mut self, value: Value) -> Value {
        let (old, node) = (self.old, self.old[value]);
        let args = old.args(value);
        match node.op {
            Op::Lane(lane) => return self.lane(value, lane),
            Op::Pick => return self.pick(value),
            _ => {}
        }
        let args: SmallVec<[Value; 8]> = args.iter().map(|&arg| self.get(arg)).collect();
        if let Op::Deferred(_) = node.op {
            let lanes = self.builder.lower(old, value, &args);
            self.lanes.insert(value, lanes);
            return lanes[0];
        }
        self.builder.copy(old, value, &args)
    }

    /// One result of a deferred operation. A store may have labelled it with its variable.
    fn lane(&mut self, value: Value, lane: u8) -> Value {
        let (deferred, mut new) = (self.old.args(value)[0], self.graph());
        let result = self.lanes[deferred][usize::from(lane)];
        if new[result].origin == self.old[deferred].origin && !new.args(result).is_empty() {
            new.set_origin(result, self.old[value].origin);
        }
        result
    }

    /// A `Pick`, among only those entries that its constant subscripts leave.
    fn pick(&mut self, pick: Value) -> Value {
        let (old, origin) = (self.old, self.old[pick].origin);
        let (mut index, entries) = (old.args(pick)[0], &old.args(pick)[1..]);
        // Each subscript with its count and its stride, innermost first.
        let mut subscripts: SmallVec<[(Value, usize, usize); 4]> = SmallVec::new();
        let mut stride = 1;
        while let (Op::Index(count), &[outer, inner]) = (old[index].op, old.args(index)) {
            subscripts.push((inner, count as usize, stride));
            (index, stride) = (outer, stride * count as usize);
        }
        subscripts.push((index, entries.len() / stride, stride));

        let (mut index, mut places) = (None, SmallVec::<[usize; 1]>::from_elem(0, 1));
        for &(subscript, count, stride) in subscripts.iter().rev() {
            let (subscript, mut new) = (self.get(subscript), self.graph());
            if let Some(number) = new.as_const(subscript) {
                places.iter_mut().for_each(|place| *place += (number as usize).min(count - 1) * stride);
                continue;
            }
            index = Some(index.map_or(subscript, |outer| {
                let scaled = new.with_const(Op::Mul, outer, count as f32, origin);
                new.binary(Op::Add, scaled, subscript, origin)
            }));
            places = places.iter().flat_map(|&outer| (0..count).map(move |it| outer + it * stride)).collect();
        }
        let Some(index) = index else { return self.get(entries[places[0]]) };
        self.steps += places.len();
        let args: Vec<Value> =
            [index].into_iter().chain(places.iter().map(|&it| self.get(entries[it]))).collect();
        self.builder.copy(old, pick, &args)
    }

    fn run_loop(&mut self, number: usize) {
        let region = &self.regions.loops[number];
        let known = self.given_up[number];
        let Some(reason) = known.or_else(|| self.unroll(region).err()) else { return };
        self.given_up[number] = Some(reason);
        if !self.must_unroll && reason != Reason::Endless {
            return self.keep(region);
        }
        if known.is_some() {
            // What the body computes without its variables may be read after it.
            self.start(region);
            self.run(&region.body, &[]);
        }
        let refused = |_| self.builder.refuse(refusal(reason).at(region.origin));
        let results: Vec<Value> = region.leaving.iter().map(refused).collect();
        self.leave(region, &results);
    }

    /// Goes on after a loop, given what has left it.
    fn leave(&mut self, region: &Region, results: &[Value]) {
        for (leaving, &result) in region.leaving.iter().zip(results) {
            // What no exit wants may still be read after the loop, if it is the same in every trip.
            if leaving.wanted.is_none() || self.graph()[result].op != Op::Undef {
                self.map.insert(leaving.value, result);
            }
        }
        self.run(&region.tail, &[]);
        for &after in &region.afters {
            let result = self.get(regions::given(self.old, after).0);
            self.map.insert(after, result);
        }
    }

    /// Whether the loop starts with a short test that the first trip is known to pass.
    fn takes_first_trip(&mut self, region: &Region) -> bool {
        let Some(head) = &region.head else { return false };
        self.start(region);
        self.run(head, &[]);
        let goes_on = self.get(region.goes_on);
        self.graph().as_const(goes_on) == Some(1.0)
    }

    /// Gives the variables their first values.
    fn start(&mut self, region: &Region) {
        for variable in &region.variables {
            let initial = self.get(variable.initial);
            self.map.insert(variable.carried, initial);
        }
    }

    /// Copies a loop as a loop. Where it can, a trip ends with the test of the next one, which saves a jump.
    fn keep(&mut self, region: &Region) {
        let origin = region.origin;
        let is_turned = self.takes_first_trip(region);
        let start = self.graph().add(Op::Loop, &[], origin);
        let changing = || region.variables.iter().filter(|variable| variable.next != variable.carried);
        for variable in &region.variables {
            let mut value = self.get(variable.initial);
            if variable.next != variable.carried {
                value = self.builder.copy(self.old, variable.carried, &[start, value]);
            }
            self.map.insert(variable.carried, value);
        }
        self.run(&region.body, &[]);
        let pairs: Vec<[Value; 2]> = changing().map(|it| [self.get(it.carried), self.get(it.next)]).collect();
        if let (Some(head), true) = (&region.head, is_turned) {
            for (variable, &[_, next]) in changing().zip(&pairs) {
                self.map.insert(variable.carried, next);
            }
            self.run(head, &[]);
        }
        // Invocations that are not here must not wait for a loop that works on values which mean nothing to them.
        let exit = self.exit(region);
        let is_here = self.logic(Op::And, self.active, exit.reached, origin);
        let goes_on = self.logic(Op::And, is_here, exit.goes_on, origin);
        let mut args = vec![start, self.graph().unary(Op::Not, goes_on, origin)];
        args.extend(pairs.as_flattened());
        let values: SmallVec<[Value; 8]> =
            region.leaving.iter().map(|leaving| self.get(leaving.value)).collect();
        let repeat = self.graph().add(Op::Repeat, &args, origin);
        let after = |(leaving, value): (&Leaving, Value)| {
            let mut new = self.graph();
            new.precise = self.old[leaving.value].precise;
            let after = if value > start { new.add(Op::After, &[repeat, value], origin) } else { value };
            new.precise = false;
            after
        };
        let results: Vec<Value> = region.leaving.iter().zip(values).map(after).collect();
        self.leave(region, &results);
    }

    /// Leaves out what only trips that never run would have written, or would have been refused for.
    fn copy_outputs(&mut self) {
        for output in &self.old.outputs {
            let (value, mut new) = (self.get(output.value), self.graph());
            let is_unset = |value: Value| new[value].op == Op::Undef;
            let is_idle = match (output.sink, new[value].op) {
                (Sink::Effect, Op::Opaque(_)) => {
                    new.args(value).first().is_some_and(|&written| is_unset(written))
                        && self.old[self.old.args(output.value)[0]].op != Op::Undef
                }
                (Sink::Effect, op) => matches!(op, Op::Const(_)),
                _ => is_unset(value),
            };
            new.outputs.extend((!is_idle).then_some(Output { value, ..*output }));
        }
    }

    fn warn_of_array_bound(&mut self, trips: u32, origin: Origin) {
        let message = format!(
            "this loop has no constant bound, so it ends with the array that it indexes, after at most {trips} trips"
        );
        if !self.warnings.iter().any(|warning| warning.origin == origin && warning.message == message) {
            let warning =
                Diagnostic::warning(Code::AssumedBound, message).at(origin).in_stage(Stage::Fragment);
            let warning = warning.note("fragment programs have no branches, so every trip costs time");
            self.warnings.push(warning.help("state the bound, as in `i < min(count, 4)`"));
        }
    }
}

fn refusal(reason: Reason) -> Diagnostic {
    let error = match reason {
        Reason::Endless => {
            return Diagnostic::error(Code::UnboundedLoop, "this loop never ends")
                .help("give it a condition that becomes false");
        }
        Reason::Unbounded => {
            Diagnostic::error(Code::UnboundedLoop, "this loop's trip count is not known at compile time").help(
                "cap the count, as in `i < min(count, 8)`, or loop to a constant and `break` when the work is done",
            )
        }
        Reason::TooLong => {
            let Allowance { trips, values, .. } = Allowance::FRAGMENT;
            let message = format!("this loop is too long to unroll; the limits are {trips} trips and {values} values");
            Diagnostic::error(Code::InputLimit, message).help("take fewer trips, or split the work into draws")
        }
    };
    error.note("fragment programs have no branches, so every loop is unrolled")
}
