//! Runs the source of one stage twice over: in f32, and as the machine code did.
//!
//! The machine's number for a value is what the simulator had in the value's home. Where the code keeps no such
//! value, it is computed from the machine's numbers for its operands, and rounded to the stage's format.

use std::array::from_fn;
use std::cell::RefCell;

use smallvec::SmallVec;

use super::operation::graph_of;
use crate::formats::draw::Inputs;
use crate::ir::interpret::{self, Arithmetic};
use crate::ir::{Graph, Op, Table, Value};
use crate::isa::number::{round_fp20, round_fx10};
use crate::model::format::SamplerFormat;
use crate::model::interface::{Interface, Stage};
use crate::model::program::LoadSource;
use crate::model::variables::{Action, Register, Target, Variables};
use crate::sim::{Bindings, Lookup, Probe, Read};

/// One scalar. What is undefined or unknown is NaN.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Number {
    pub machine: f32,
    pub reference: f32,
    /// Where the machine's number was read.
    pub register: Option<Register>,
}

impl Number {
    pub const UNKNOWN: Number = Number::both(f32::NAN);

    pub const fn both(number: f32) -> Number {
        Number { machine: number, reference: number, register: None }
    }

    /// `of` the machine's numbers, and of the reference's.
    pub fn from_fn(of: impl Fn(fn(&Number) -> f32) -> f32) -> Number {
        Number { machine: of(|it| it.machine), reference: of(|it| it.reference), register: None }
    }
}

/// A stage, ready to be run.
pub(super) struct Source<'a> {
    pub stage: Stage,
    pub variables: &'a Variables,
    pub interface: &'a Interface,
    graph: Graph,
    all: Table<bool>,
    /// The value in `graph` of each of the variables' values.
    values: Vec<Value>,
    /// The step at which to read each value and where, in the order of the steps.
    readings: Vec<(u32, Value, Register)>,
}

/// Takes the readings of a [`Source`] while the simulator runs its code.
pub(super) struct Reader<'a> {
    source: &'a Source<'a>,
    found: RefCell<Table<(Register, [f32; 4])>>,
}

impl Probe for Reader<'_> {
    fn step(&self, step: u32, read: Read) {
        let readings = &self.source.readings;
        let now = readings[readings.partition_point(|it| it.0 < step)..].iter().take_while(|it| it.0 == step);
        let mut found = self.found.borrow_mut();
        found.extend(
            now.map(|&(_, value, register)| (value, (register, from_fn(|lane| read(lane, register))))),
        );
    }
}

/// An event that happened, after the one with the number `previous`. They are numbered from 1.
struct Link {
    event: u32,
    previous: usize,
    values: SmallVec<[Number; 4]>,
}

/// What a run has computed, for each of its lanes.
pub(super) struct Replay<'a, const LANES: usize> {
    source: &'a Source<'a>,
    values: Table<[Number; LANES]>,
    links: Vec<Link>,
}

struct Run<'a> {
    graph: &'a Graph,
    stage: Stage,
    interface: &'a Interface,
    inputs: &'a Inputs,
    leaf: &'a dyn Fn(Op, usize) -> Number,
    readings: Table<(Register, [f32; 4])>,
    links: RefCell<Vec<Link>>,
}

impl<'a> Source<'a> {
    pub fn new(stage: Stage, variables: &'a Variables, interface: &'a Interface) -> Self {
        let (graph, values) = graph_of(variables, interface);
        let (mut readings, mut open_loops) = (Vec::new(), 0);
        for (number, &value) in (0..).zip(&values) {
            let op = graph[value].op;
            open_loops += i32::from(op == Op::Loop) - i32::from(op == Op::Repeat);
            // In a loop that the code runs, a register has another value on each trip.
            let is_read = open_loops == 0 && !matches!(op, Op::Const(_) | Op::Undef);
            let home = variables.homes(number).first().filter(|_| is_read);
            readings.extend(home.map(|home| (home.steps.start, value, home.register)));
        }
        readings.sort_unstable();
        Source { stage, variables, interface, all: graph.table(true), graph, values, readings }
    }

    pub fn reader(&'a self) -> Reader<'a> {
        Reader { source: self, found: RefCell::default() }
    }

    /// The scalars of the inputs that the source reads, each with the index of its variable and its own.
    pub fn inputs(&self) -> impl Iterator<Item = (u32, u32, Value)> {
        self.graph.values().filter_map(|value| match self.graph[value].op {
            Op::Input { variable, index } => Some((variable, index, value)),
            _ => None,
        })
    }
}

impl<'a> Reader<'a> {
    /// Runs the source beside the readings. `leaf` gives a lane's inputs. `None` if a loop does not end.
    pub fn replay<const LANES: usize>(
        self,
        inputs: &Inputs,
        leaf: &dyn Fn(Op, usize) -> Number,
    ) -> Option<Replay<'a, LANES>> {
        let source = self.source;
        let run = Run {
            graph: &source.graph,
            stage: source.stage,
            interface: source.interface,
            inputs,
            leaf,
            readings: self.found.into_inner(),
            links: RefCell::default(),
        };
        let values = interpret::run(&source.graph, &source.all, &run, from_fn(|lane| lane)).ok()?;
        Some(Replay { source, values, links: run.links.into_inner() })
    }
}

impl<const LANES: usize> Replay<'_, LANES> {
    pub fn value(&self, value: Value, lane: usize) -> Number {
        self.values[value][lane]
    }

    pub fn result(&self, target: Target, lane: usize) -> Option<Number> {
        let result = self.source.variables.results.iter().rfind(|result| result.target == target)?;
        Some(self.value(self.source.values[result.value as usize], lane))
    }

    /// The events that happened in a lane of the machine, in order, each with its values. A discard is the last.
    pub fn events(&self, lane: usize) -> Vec<(usize, &[Number])> {
        let link = |number: usize| self.links.get(number.checked_sub(1)?);
        let last = self.result(Target::Notes, lane).and_then(|last| link(last.machine as usize));
        let chain = std::iter::successors(last, |later| link(later.previous));
        let mut events: Vec<_> = chain.map(|link| (link.event as usize, &link.values[..])).collect();
        events.reverse();
        let discard =
            events.iter().position(|it| self.source.variables.events[it.0].action == Action::Discard);
        events.truncate(discard.map_or(events.len(), |index| index + 1));
        events
    }
}

impl Run<'_> {
    fn rounded(&self, number: f32) -> f32 {
        if self.stage == Stage::Fragment && !number.is_nan() { round_fp20(number) } else { number }
    }
}

impl Arithmetic for Run<'_> {
    type Number = Number;

    const MOST_REPEATS: usize = 1 << 16;

    fn operation(&self, _: Value, op: Op, args: &[Number], lane: usize) -> Number {
        let mut number = match (op, args) {
            (Op::Note(event), [reached, previous, values @ ..]) => {
                let mut links = self.links.borrow_mut();
                if reached.machine != 1.0 {
                    return *previous;
                }
                let previous = (previous.machine as usize).min(links.len());
                links.push(Link { event, previous, values: values.into() });
                return Number::both(links.len() as f32);
            }
            (Op::Undef, _) => Number::UNKNOWN,
            (Op::Uniform(scalar), _) => Number::both(self.inputs.value(LoadSource::Uniform(scalar))),
            (Op::Driver(value), _) => Number::both(self.inputs.value(LoadSource::Driver(value))),
            (
                Op::Input { .. }
                | Op::FragCoord(_)
                | Op::FrontFacing
                | Op::PointCoord(_)
                | Op::FloatDestination(_),
                _,
            ) => (self.leaf)(op, lane),
            _ => Number::from_fn(|side| {
                op.evaluate(&args.iter().map(side).collect::<SmallVec<[f32; 8]>>()).unwrap_or(f32::NAN)
            }),
        };
        // A select changes nothing, and must not round a link's number.
        if op != Op::Select {
            number.machine = self.rounded(number.machine);
        }
        number
    }

    fn texel(&self, fetch: Op, lanes: &[&[Number]], lane: usize, channel: Op) -> Number {
        let (Op::Sample { sampler, kind, level, .. }, Op::Texel(index) | Op::FloatTexel(index)) =
            (fetch, channel)
        else {
            return Number::UNKNOWN;
        };
        let mut texel = Number::from_fn(|side| {
            let at = |lane: usize, index: usize| lanes[lane % lanes.len()].get(index).map_or(0.0, side);
            let change =
                |[a, b, c, d]: [usize; 4]| from_fn(|i| (at(b, i) - at(a, i) + at(d, i) - at(c, i)) / 2.0);
            let place: [f32; 3] = from_fn(|index| at(lane, index));
            let lookup = Lookup {
                coordinates: &place[..kind.coordinates()],
                gradients: Some([change([0, 1, 2, 3]), change([0, 2, 1, 3])]),
                level,
                operand: at(lane, kind.coordinates()),
            };
            let texel = place.iter().all(|it| it.is_finite()).then(|| self.inputs.sample(sampler, &lookup));
            texel.flatten().map_or(f32::NAN, |texel| texel[usize::from(index) % 4])
        });
        if matches!(channel, Op::Texel(_)) && !texel.machine.is_nan() {
            texel.machine = round_fx10(texel.machine);
            // The two bytes of a depth are joined as the unit gives them.
            if self.interface.samplers[sampler as usize].view.format == SamplerFormat::Depth16 {
                texel.reference =
                    if texel.reference.is_nan() { f32::NAN } else { round_fx10(texel.reference) };
            }
        }
        texel
    }

    fn derivative(&self, [[a, b], [c, d]]: [[Number; 2]; 2]) -> Number {
        let change = Number::from_fn(|side| (side(&b) - side(&a) + side(&d) - side(&c)) / 2.0);
        Number { machine: self.rounded(change.machine), ..change }
    }

    fn truth(number: Number) -> Option<bool> {
        Some(number.machine != 0.0)
    }

    fn settled(&self, value: Value, lane: usize, number: Number) -> Number {
        let Some(&(register, read)) = self.readings.get(value) else { return number };
        // A varying has no reference if the vertex stage came without its source.
        let reference = if matches!(self.graph[value].op, Op::Input { .. }) && number.reference.is_nan() {
            read[lane]
        } else {
            number.reference
        };
        Number { machine: read[lane], reference, register: Some(register) }
    }
}
