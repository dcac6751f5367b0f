//! Proposes work to move from the fragment to the vertex stage. The fragment back end prices each proposal.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use smallvec::SmallVec;

use super::cost::Cost;
use super::mobility::{Mobility, mobilities};
use super::regroup::regroup;
use super::rule::Rule;
use crate::ir::crossing::{self, Crossing, Placed};
use crate::ir::range::Range;
use crate::ir::{Context, Graph, Op, Table, Value, VaryingFacts};
use crate::isa::number::FP20_MAX;
use crate::model::interface::VaryingPlace;
use crate::model::source::Origin;

/// The most scalars that may cross once work has moved. The TRAM has 64 cells, and copies need some.
const MOST_CROSSINGS: usize = 48;

/// The most constants and uniforms that cross for the sake of fetches.
const MOST_COORDINATES: usize = 8;

/// Which values a proposal moves: the least work, in slots, that an affine and a flat one must save.
/// The first nearly always wins, so the others are for where it costs too many registers, or too much of the vertex stage.
const POLICIES: [(u32, u32); 4] = [(1, 1), (1, 4), (1, u32::MAX), (u32::MAX, 1)];

/// A program with some of its fragment work moved.
pub(crate) struct Proposal {
    pub fragment: Placed,
    /// Set once the vertex stage has had no room for it.
    pub is_withdrawn: Cell<bool>,
    /// The instructions of its vertex program, once those have turned out far more than was estimated.
    pub vertex_length: Cell<Option<usize>>,
    frontier: Vec<Value>,
    /// Each value of the regrouped graph that crosses, with its place.
    moved: Vec<(Value, VaryingPlace)>,
}

/// The analysis behind a set of proposals.
pub(crate) struct Motion<'a> {
    /// The fragment graph, regrouped so that what can move is together.
    graph: Cow<'a, Graph>,
    rule: Rule,
    varyings: &'a [VaryingFacts],
    mobility: Table<Mobility>,
    worths: Table<u32>,
    /// For each policy, what it proposes, unless that is nothing new.
    proposals: [OnceCell<Option<Proposal>>; POLICIES.len()],
}

/// For each movable value, about how many slots computing it takes.
fn worths(graph: &Graph, mobility: &Table<Mobility>) -> Table<u32> {
    let mut worths = graph.table(0u32);
    for value in graph.values().filter(|&value| mobility[value] != Mobility::Fixed) {
        let args = graph.args(value);
        let own = match graph[value].op {
            Op::Mul if args.iter().any(|&arg| graph.as_const(arg).is_some_and(|k| k.abs() == 2.0)) => {
                u32::from(mobility[value] == Mobility::Affine)
            }
            _ => Cost::of(graph, value).work(),
        };
        worths[value] = args.iter().fold(own, |sum, &arg| sum.saturating_add(worths[arg])).min(1000);
    }
    worths
}

/// Whether `value` is a sign, a magnitude or `1 - x` of a colour, which its readers get for free.
fn is_modifier(graph: &Graph, ranges: &Table<Range>, value: Value) -> bool {
    matches!(graph[value].op, Op::Neg | Op::Abs | Op::Not)
        || graph.subtracted_from_one(value).is_some_and(|x| ranges[x].is_within(0.0, 1.0))
}

/// The constants and uniforms that are coordinates of a fetch which needs nothing else from the ALU. As flat
/// varyings they spare it a round.
fn fixed_coordinates(graph: &Graph, mobility: &Table<Mobility>, live: &Table<bool>) -> Vec<Value> {
    let fetches = graph.values().filter(|&value| live[value] && is_early_fetch(graph, mobility, value));
    let is_fixed = |arg: &&Value| matches!(graph[**arg].op, Op::Const(_) | Op::Uniform(_));
    let mut all: Vec<Value> = fetches.flat_map(|fetch| graph.args(fetch)).filter(is_fixed).copied().collect();
    all.sort_unstable();
    all.dedup();
    all.truncate(MOST_COORDINATES);
    all
}

fn is_early_fetch(graph: &Graph, mobility: &Table<Mobility>, value: Value) -> bool {
    matches!(graph[value].op, Op::Sample { .. })
        && graph.args(value).iter().all(|&arg| mobility[arg] != Mobility::Fixed)
}

/// The values that a policy moves: the last movable ones on each path to an output, with the most worth.
fn frontier(
    graph: &Graph,
    mobility: &Table<Mobility>,
    ranges: &Table<Range>,
    worths: &Table<u32>,
    (affine, flat): (u32, u32),
    room: usize,
) -> Vec<Value> {
    let mut stays = graph.table(false);
    graph.outputs.iter().for_each(|output| stays[output.value] = true);
    let mut moved = Vec::new();
    let mut varyings = 0;
    for value in graph.values().rev() {
        if !stays[value] {
            continue;
        }
        let least = if mobility[value] == Mobility::Affine { affine } else { flat };
        if worths[value] >= least && !is_modifier(graph, ranges, value) {
            moved.push(value);
        } else {
            varyings += usize::from(matches!(graph[value].op, Op::Varying { .. }));
            graph.args(value).iter().for_each(|&arg| stays[arg] = true);
        }
    }
    if varyings + moved.len() + MOST_COORDINATES <= MOST_CROSSINGS {
        moved.extend(fixed_coordinates(graph, mobility, &stays));
    }
    if varyings + moved.len() > MOST_CROSSINGS {
        moved.sort_by_key(|&value| (std::cmp::Reverse(worths[value]), value));
        moved.truncate(room);
    }
    moved.sort_by_key(|&value| (mobility[value] != Mobility::Affine, value));
    moved
}

impl<'a> Motion<'a> {
    /// What could move out of `placed`, if anything could.
    pub fn new(placed: &'a Placed, context: &Context) -> Option<Self> {
        let leaves = context.leaves(&placed.varyings);
        let graph = regroup(&placed.graph, &leaves, true).map_or(Cow::Borrowed(&placed.graph), Cow::Owned);
        let rule = Rule::new(&graph, |op| leaves.range(op));
        let mobility = mobilities(&graph, &leaves, &rule);
        let worths = worths(&graph, &mobility);
        graph.values().find(|&value| worths[value] > 0 || is_early_fetch(&graph, &mobility, value))?;
        Some(Motion {
            graph,
            varyings: &placed.varyings,
            rule,
            mobility,
            worths,
            proposals: Default::default(),
        })
    }

    /// The ways to move work, the most promising first. Each is made when it is first asked for.
    pub fn proposals(&self) -> impl Iterator<Item = &Proposal> {
        let make = |index: usize| {
            let Motion { graph, varyings, rule, mobility, worths, proposals } = self;
            let room = MOST_CROSSINGS.saturating_sub(varyings.len());
            let moved = frontier(graph, mobility, &rule.ranges, worths, POLICIES[index], room);
            let mut earlier = proposals[..index].iter().filter_map(|cell| cell.get()?.as_ref());
            let is_new = !moved.is_empty() && !earlier.any(|proposal| proposal.frontier == moved);
            is_new.then(|| propose(graph, varyings, moved, mobility, rule))
        };
        let all = (0..POLICIES.len())
            .filter_map(move |index| self.proposals[index].get_or_init(|| make(index)).as_ref());
        all.filter(|proposal| !proposal.is_withdrawn.get())
    }

    /// `vertex` with the work of a proposal added, and exporting what that proposal reads.
    pub fn vertex_graph(&self, proposal: &Proposal, vertex: &Graph, crossings: &[Crossing]) -> Graph {
        let mut vertex = vertex.clone();
        let needed = self.graph.reached_from(proposal.moved.iter().map(|&(value, _)| value));
        let mut map = self.graph.table(Value::default());
        for value in self.graph.values().filter(|&value| needed[value]) {
            let node = &self.graph[value];
            let args: SmallVec<[Value; 8]> = self.graph.args(value).iter().map(|&arg| map[arg]).collect();
            map[value] = match node.op {
                Op::Varying { place, .. } => {
                    crossings[crossings.partition_point(|crossing| crossing.place < place)].value
                }
                op => in_f32(&mut vertex, op, args, (&self.rule, self.graph.args(value)), node.origin),
            };
        }
        // A coordinate that overflows fetches nothing of use in the source either.
        let outputs = self.graph.outputs.iter().map(|output| output.value);
        let is_computed_with =
            self.graph.reached_until(outputs, |value| matches!(self.graph[value].op, Op::Sample { .. }));
        let exported = |&(old, place): &(Value, VaryingPlace)| {
            let (mut value, origin, range) = (map[old], self.graph[old].origin, self.rule.range_across(old));
            // What becomes of an overflow on its way through the link is unknown.
            if range.size() == FP20_MAX && is_computed_with[old] {
                // The clamp keeps a reciprocal finite by itself.
                let divisor =
                    self.graph.operand_of(Op::Rcp, old).filter(|&x| !may_be_minus_zero(&self.graph, x));
                value = divisor.map_or(value, |x| vertex.unary(Op::Rcp, map[x], origin));
                value = saturated(&mut vertex, value, range, origin);
            }
            Crossing { place, value, origin }
        };
        let exports: Vec<Crossing> = proposal.moved.iter().map(exported).collect();
        crossing::export(&mut vertex, &exports);
        vertex
    }
}

/// `value`, held within fp20 at each end of `range` that reaches so far.
fn saturated(graph: &mut Graph, value: Value, range: Range, origin: Origin) -> Value {
    let ends = [(Op::Min, range.high, FP20_MAX), (Op::Max, -range.low, -FP20_MAX)];
    let ends = ends.into_iter().filter(|end| end.1 >= FP20_MAX);
    ends.fold(value, |value, (op, _, limit)| graph.with_const(op, value, limit, origin))
}

/// Whether f32 can make -0 of `value`, whose reciprocal has the other sign than in fp20.
fn may_be_minus_zero(graph: &Graph, value: Value) -> bool {
    let is_given = |value: Value| matches!(graph[value].op, Op::Const(_) | Op::Uniform(_));
    match graph[value].op {
        Op::Add => !graph.args(value).iter().any(|&term| is_given(term)),
        op => op != Op::Abs && !is_given(value),
    }
}

/// A fragment's operation for a processor that has infinities and NaN. fp20 saturates instead, and its 0 times anything
/// is 0, so each result is kept finite. `old` has the operands as `rule` knows them.
pub(super) fn in_f32(
    graph: &mut Graph,
    op: Op,
    mut args: SmallVec<[Value; 8]>,
    (rule, old): (&Rule, &[Value]),
    origin: Origin,
) -> Value {
    /// It changes no number that fp20 holds, and the square of its reciprocal is still finite.
    const TINY: f32 = 1e-18;
    /// The exponent at which fp20 overflows.
    const OVERFLOW: f32 = 33.0;
    let first = old.first().map_or(Range::ANY, |&arg| rule.ranges[arg]);
    let must_saturate = |&index: &usize| match op {
        Op::Mul | Op::Dot => rule.must_saturate(old[index], old[index ^ 1]),
        Op::Mix if index == 2 => rule.must_saturate(old[2], old[0]) || rule.must_saturate(old[2], old[1]),
        op => op == Op::Mix && rule.must_saturate(old[index], old[2]),
    };
    for index in (0..old.len()).filter(must_saturate) {
        if !matches!(graph[args[index]].op, Op::Const(_) | Op::Rsq | Op::Exp2 | Op::Log2) {
            args[index] = saturated(graph, args[index], rule.ranges[old[index]], origin);
        }
    }
    if matches!(op, Op::Sqrt | Op::Rsq | Op::Log2) && !first.is_natural() {
        args[0] = graph.unary(Op::Abs, args[0], origin);
    }
    match op {
        Op::Rcp | Op::Rsq if first.least() == 0.0 => {
            // Among the terms of a sum it would be lost.
            graph.precise = graph[args[0]].op != Op::Mul && !graph.args(args[0]).is_empty();
            args[0] = graph.with_const(Op::Add, args[0], TINY, origin);
            graph.precise = false;
        }
        Op::Exp2 if first.high > OVERFLOW => args[0] = graph.with_const(Op::Min, args[0], OVERFLOW, origin),
        // A fragment's selects clamp an index.
        Op::Pick => {
            let above = graph.with_const(Op::Max, args[0], 0.0, origin);
            args[0] = graph.with_const(Op::Min, above, (args.len() - 2) as f32, origin);
        }
        _ => {}
    }
    let result = graph.add(op, &args, origin);
    if op == Op::Log2 && first.least() == 0.0 {
        graph.with_const(Op::Max, result, -FP20_MAX, origin)
    } else {
        result
    }
}

/// `graph` with a varying in place of each of `moved`. The varyings that it still reads count as moved too.
fn propose(
    graph: &Graph,
    varyings: &[VaryingFacts],
    moved: Vec<Value>,
    mobility: &Table<Mobility>,
    rule: &Rule,
) -> Proposal {
    let mut places: Table<Option<VaryingPlace>> = graph.table(None);
    moved.iter().for_each(|&value| places[value] = Some(VaryingPlace { location: 0, component: 0 }));
    let stays =
        graph.reached_until(graph.outputs.iter().map(|output| output.value), |value| places[value].is_some());
    let place_of =
        |value: Value| if let Op::Varying { place, .. } = graph[value].op { Some(place) } else { None };
    let mut kept: Vec<(VaryingPlace, Value)> =
        graph.values().filter(|&v| stays[v]).filter_map(|v| Some((place_of(v)?, v))).collect();
    kept.sort_unstable();
    // Locations are numbered anew. What shared one still does, unless there would be too many.
    let locations = kept.chunk_by(|a, b| a.0.location == b.0.location).count() + moved.len().div_ceil(4);
    let group = |place: VaryingPlace| {
        if locations < crossing::MANY_LOCATIONS { u64::from(place.location) } else { 0 }
    };
    let all = kept
        .iter()
        .map(|&(place, value)| (group(place), value))
        .chain(moved.iter().map(|&value| (u64::MAX, value)));
    let (mut crossings, mut facts) = (Vec::new(), Vec::new());
    let (mut next, mut last_group) = (0u32, None);
    for (group, value) in all.filter(|&(_, value)| stays[value]) {
        if last_group.replace(group) != Some(group) {
            next = next.next_multiple_of(4);
        }
        let place = VaryingPlace { location: next / 4, component: (next % 4) as u8 };
        let old = place_of(value).and_then(|old| varyings.iter().find(|facts| facts.place == old));
        let range = rule.range_across(value);
        facts.push(VaryingFacts {
            place,
            lowp: old.is_some_and(|old| old.lowp),
            hinted: old.is_some_and(|old| old.hinted),
            uniform: mobility[value] == Mobility::Uniform,
            range: Range { whole: range.whole && mobility[value] != Mobility::Affine, ..range },
        });
        crossings.push((value, place));
        places[value] = Some(place);
        next += 1;
    }
    let varying = |new: &mut Graph, old: Value, origin| {
        let flat = mobility[old] != Mobility::Affine;
        Some(new.add(Op::Varying { place: places[old]?, flat }, &[], origin))
    };
    let graph = graph.rebuild_where(&stays, |new, old, args, _| match graph[old].op {
        // The ALU still reads a constant or a uniform that crosses for a fetch.
        Op::Const(_) | Op::Uniform(_) => None,
        op if is_early_fetch(graph, mobility, old) => {
            let origin = graph[old].origin;
            let args = graph.args(old).iter().zip(args);
            let args: SmallVec<[Value; 4]> =
                args.map(|(&old, &arg)| varying(new, old, origin).unwrap_or(arg)).collect();
            Some(new.add(op, &args, origin))
        }
        _ => varying(new, old, graph[old].origin),
    });
    let fragment = Placed { graph, varyings: facts };
    Proposal {
        fragment,
        is_withdrawn: Cell::new(false),
        vertex_length: Cell::new(None),
        frontier: moved,
        moved: crossings,
    }
}
