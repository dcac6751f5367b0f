//! Moves the terms that depend on uniforms alone into a program for the host, which runs it once a draw.
//!
//! The graph reads the results as the elements of one more uniform. The host computes in f32, so it only drops
//! roundings. Terms stay where they are once the program is full.

use smallvec::SmallVec;

use super::motion::in_f32;
use super::rule::Rule;
use crate::ir::range::Range;
use crate::ir::{Graph, Leaves, Op, Sink, Table, Value};
use crate::model::host::{HostOp, HostProgram, HostStep};
use crate::model::interface::{Binding, Interfaces, Stage, UniformScalar};
use crate::model::source::Origin;

/// A graph without its uniform terms.
pub(crate) struct Hoisted {
    pub graph: Graph,
    /// With the uniform that holds the results.
    pub interfaces: Interfaces,
    /// Of each result.
    pub ranges: Vec<Range>,
}

/// Moves the uniform terms of `graph`, which is of `stage`, if it has any.
pub(crate) fn hoist(graph: &Graph, stage: Stage, leaves: &Leaves) -> Option<Hoisted> {
    let is_uniform =
        graph.tabulate(|value, earlier: &Table<bool>| match (graph[value].op, graph.args(value)) {
            (Op::Uniform(scalar), _) => {
                !matches!(leaves.interfaces.uniform(scalar).binding, Binding::Host { .. })
            }
            (op, []) => matches!(op, Op::Const(_) | Op::Undef | Op::Driver(_)),
            (op, args) => {
                let is_pure = op.evaluate(&[0.0; 3][..args.len().min(3)]).is_some();
                is_pure && !graph[value].precise && args.iter().all(|&arg| earlier[arg])
            }
        });
    // A sign or a magnitude is free, and so is a test against zero.
    let is_free = |value: Value| match (graph[value].op, graph.args(value)) {
        (Op::Ne | Op::Eq, &[a, b]) => graph.args(a).is_empty() && graph.as_const(b) == Some(0.0),
        (op, args) => args.is_empty() || matches!(op, Op::Neg | Op::Abs | Op::Not),
    };
    let is_term = |value: Value| is_uniform[value] && !is_free(value);
    let stays = graph.reached_until(graph.outputs.iter().map(|output| output.value), is_term);
    graph.values().find(|&value| stays[value] && is_term(value))?;

    let rule = Rule::new(graph, |op| leaves.range(op));
    // The terms as the host computes them, as the outputs of a graph of their own.
    let mut terms = graph.clone();
    terms.outputs.clear();
    let mut moved: Vec<Value> = graph.values().filter(|&value| stays[value] && is_term(value)).collect();
    moved.iter().for_each(|&value| terms.output(Sink::Effect, value, Origin::NONE));
    let terms = terms.rebuild(|new, old, args| {
        let is_converted = stage == Stage::Fragment && !args.is_empty();
        is_converted.then(|| in_f32(new, graph[old].op, args.into(), (&rule, graph.args(old)), Origin::NONE))
    });
    let program = program_of(&terms)?;
    moved.truncate(program.results.len());

    let mut interfaces = leaves.interfaces.clone();
    let uniforms =
        &mut if stage == Stage::Vertex { &mut interfaces.vertex } else { &mut interfaces.fragment }.uniforms;
    let uniform = uniforms.len() as u32;
    uniforms.push(program.into_uniform());
    let index_of = |value: Value| moved.binary_search(&value).ok();
    let stays =
        graph.reached_until(graph.outputs.iter().map(|output| output.value), |it| index_of(it).is_some());
    let hoisted = graph.rebuild_where(&stays, |new, old, _, _| {
        let (index, origin) = (index_of(old)? as u32, graph[old].origin);
        let result = new.add(Op::Uniform(UniformScalar { stage, uniform, index }), &[], origin);
        Some(if graph[old].boolean { new.with_const(Op::Ne, result, 0.0, origin) } else { result })
    });
    let ranges = moved.iter().map(|&value| rule.range_across(value)).collect();
    Some(Hoisted { graph: hoisted, interfaces, ranges })
}

/// The program for as many of the outputs of `terms` as it has room for.
fn program_of(terms: &Graph) -> Option<HostProgram> {
    let (mut program, live) = (HostProgram::default(), terms.live());
    let mut steps: Table<u16> = Table::new();
    for value in terms.values().filter(|&value| live[value]) {
        let args: SmallVec<[u16; 8]> = terms.args(value).iter().map(|&arg| steps[arg]).collect();
        let Some(step) = Writer(&mut program.steps).operation(terms[value].op, &args) else { break };
        steps.insert(value, step);
    }
    program.results = terms.outputs.iter().map_while(|output| steps.get(output.value).copied()).collect();
    program.steps.truncate(usize::from(*program.results.iter().max()?) + 1);
    Some(program)
}

/// Appends steps, and gives `None` once there is no room.
struct Writer<'a>(&'a mut Vec<HostStep>);

impl Writer<'_> {
    fn push(&mut self, step: HostStep) -> Option<u16> {
        let known = self.0.iter().position(|&known| known == step).unwrap_or(self.0.len());
        (known < HostProgram::MAX_STEPS).then_some(())?;
        self.0.extend((known == self.0.len()).then_some(step));
        Some(known as u16)
    }

    fn apply(&mut self, op: HostOp, args: &[u16]) -> Option<u16> {
        let [a, b, c] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        self.push(HostStep::Apply { op, a, b, c })
    }

    fn with(&mut self, op: HostOp, a: u16, number: f32) -> Option<u16> {
        let b = self.push(HostStep::Constant(number.to_bits()))?;
        self.apply(op, &[a, b])
    }

    fn operation(&mut self, op: Op, args: &[u16]) -> Option<u16> {
        macro_rules! same {
            ($($name:ident)*) => { match op { $(Op::$name => Some(HostOp::$name),)* _ => None } };
        }
        match (op, args) {
            (Op::Uniform(scalar), _) => self.push(HostStep::Uniform(scalar)),
            (Op::Driver(value), _) => self.push(HostStep::Driver(value)),
            (_, []) => self.push(HostStep::Constant(op.evaluate(&[])?.to_bits())),
            (Op::And, _) => self.apply(HostOp::Min, args),
            (Op::Or, _) => self.apply(HostOp::Max, args),
            (Op::Not, &[a]) => self.with(HostOp::Eq, a, 0.0),
            (Op::Sat, &[a]) => self.with(HostOp::Max, a, 0.0).and_then(|a| self.with(HostOp::Min, a, 1.0)),
            (Op::Fract, &[a]) => {
                let negated =
                    self.apply(HostOp::Floor, &[a]).and_then(|floor| self.apply(HostOp::Neg, &[floor]))?;
                self.apply(HostOp::Add, &[a, negated])
            }
            (Op::Mix, &[a, b, t]) => {
                let rest =
                    self.apply(HostOp::Neg, &[t]).and_then(|negated| self.with(HostOp::Add, negated, 1.0))?;
                self.operation(Op::Dot, &[a, rest, b, t])
            }
            (Op::Dot, _) => {
                let first = self.apply(HostOp::Mul, &args[..2])?;
                args[2..].chunks_exact(2).try_fold(first, |sum, pair| {
                    self.apply(HostOp::Mul, pair).and_then(|product| self.apply(HostOp::Add, &[sum, product]))
                })
            }
            (Op::Pick, &[index, first, ref rest @ ..]) => {
                rest.iter().zip(1..).try_fold(first, |picked, (&next, at)| {
                    let is_before = self.with(HostOp::Lt, index, at as f32)?;
                    self.apply(HostOp::Select, &[is_before, picked, next])
                })
            }
            _ => self.apply(
                same!(Neg Abs Floor Rcp Rsq Sqrt Log2 Exp2 Sin Cos Add Mul Min Max Lt Le Eq Ne Select)?,
                args,
            ),
        }
    }
}
