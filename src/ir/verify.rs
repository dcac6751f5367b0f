//! Checks that a graph is well formed, so that no pass has to:
//!
//! - Operands precede their users, and each operation has as many as it takes.
//! - Constants are finite, and one that serves as a condition is 0 or 1.
//! - Channels and components are in range.
//! - A `Sample` is read by `Texel`s alone, a `Loop` by its `Carried`s and its `Repeat`, a `Repeat` by `After`s,
//!   a `Deferred` by `Lane`s, and an `Index` as an index.
//! - Each output is a number, and no sink but `Discard` and `Effect` is written twice.
//!
//! And among the values that an output needs:
//!
//! - Loops nest, and each is closed once.
//! - A `Carried` lies in its loop, starts from a value outside it, and gets one next value.
//! - A value that depends on a loop's variables leaves the loop only through an `After` of that loop.

use super::{DEFERRED_LANES, Graph, Op, Sink, Table, Value};
use crate::isa::fragment::Dw;
use crate::model::format::Channels;
use crate::model::interface::DriverValue;

/// Fails with the first rule that `graph` breaks.
pub(crate) fn verify(graph: &Graph) -> Result<(), String> {
    let at = |value: Value| move |rule| format!("%{} ({}): {rule}", value.index(), graph[value].op);
    graph.values().try_for_each(|value| check_value(graph, value).map_err(at(value)))?;
    check_outputs(graph)?;
    let mut loops = Loops { graph, live: graph.live(), open: Vec::new(), scopes: graph.table(None) };
    graph.values().try_for_each(|value| loops.visit(value).map_err(at(value)))?;
    let escapes = graph.outputs.iter().any(|output| loops.scopes[output.value].is_some());
    Ok(require(loops.open.is_empty() && !escapes, "an output depends on a loop without an `after`")?)
}

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(rule)
}

fn takes(op: Op, count: usize) -> bool {
    use Op::*;
    match op {
        Const(_) | Undef | Uniform(_) | Driver(_) | Input { .. } | Varying { .. } => count == 0,
        FragCoord(_) | FrontFacing | PointCoord(_) | Destination(_) | FloatDestination(_) | Loop => {
            count == 0
        }
        Neg | Abs | Sat | Floor | Fract | Rcp | Rsq | Sqrt | Log2 | Exp2 | Sin | Cos => count == 1,
        Not | Texel(_) | FloatTexel(_) | Ddx | Ddy => count == 1,
        Add | Mul | Min | Max | Lt | Le | Eq | Ne | And | Or | Carried | After => count == 2,
        Mix | Select => count == 3,
        Dot => count >= 4 && count.is_multiple_of(2),
        Repeat => count >= 2 && count.is_multiple_of(2),
        Pick => count >= 2,
        Sample { kind, level, .. } => count == kind.coordinates() + level.operands(),
        Exit => count == 4,
        Index(_) => count == 2,
        Deferred(deferred) => count == deferred.widths.into_iter().map(usize::from).sum::<usize>(),
        Lane(lane) => count == 1 && usize::from(lane) < DEFERRED_LANES,
        Note(_) => count >= 2,
        Opaque(_) => true,
    }
}

fn is_number(op: Op) -> bool {
    !matches!(op, Op::Sample { .. } | Op::Loop | Op::Repeat | Op::Deferred(_) | Op::Index(_))
}

fn check_value(graph: &Graph, value: Value) -> Result<(), &'static str> {
    let (op, args) = (graph[value].op, graph.args(value));
    require(args.iter().all(|arg| *arg < value), "an operand does not precede it")?;
    require(takes(op, args.len()), "it has the wrong number of operands")?;
    let in_range = match op {
        Op::Const(bits) => f32::from_bits(bits).is_finite(),
        Op::FragCoord(lane) | Op::Texel(lane) => lane < 4,
        Op::Destination(held) | Op::FloatDestination(held) => {
            usize::from(held.target) < Dw::TARGETS && held.channel < 4
        }
        Op::Driver(DriverValue::BlendColor(lane)) => lane < 4,
        Op::Driver(DriverValue::DepthRange(lane)) => lane < 3,
        Op::PointCoord(lane) => lane < 2,
        _ => true,
    };
    require(in_range, "its number is out of range")?;
    for (index, &arg) in args.iter().enumerate() {
        let fits = match (op, index) {
            (Op::Texel(_), _) => matches!(graph[arg].op, Op::Sample { channels: Channels::Fixed, .. }),
            (Op::FloatTexel(channel), _) => matches!(graph[arg].op, Op::Sample { channels, .. }
                if channels != Channels::Fixed && channels.place(channel).is_some()),
            (Op::Carried | Op::Repeat, 0) => graph[arg].op == Op::Loop,
            (Op::Lane(_), _) => matches!(graph[arg].op, Op::Deferred(_)),
            (Op::Pick | Op::Index(_), 0) if matches!(graph[arg].op, Op::Index(_)) => true,
            (Op::After, 0) => graph[arg].op == Op::Repeat,
            (Op::Repeat, _) if index % 2 == 0 => {
                graph[arg].op == Op::Carried && graph.args(arg)[0] == args[0]
            }
            (Op::Not | Op::And | Op::Or | Op::Exit, _) | (Op::Select, 0) | (Op::Repeat, 1) => {
                is_number(graph[arg].op) && graph.as_const(arg).is_none_or(|x| x == 0.0 || x == 1.0)
            }
            _ => is_number(graph[arg].op),
        };
        require(fits, "an operand is of the wrong kind")?;
    }
    Ok(())
}

fn check_outputs(graph: &Graph) -> Result<(), String> {
    let mut sinks = Vec::new();
    for output in &graph.outputs {
        let in_range = match output.sink {
            Sink::Position(lane) | Sink::Color { channel: lane, .. } => lane < 4,
            Sink::FloatColor { channel, .. } => channel < 4,
            _ => true,
        };
        if !in_range || output.value.index() >= graph.len() || !is_number(graph[output.value].op) {
            return Err(format!("{} is out of range or gets no number", output.sink));
        }
        sinks.extend(Some(output.sink).filter(|sink| !matches!(sink, Sink::Discard | Sink::Effect)));
    }
    sinks.sort_unstable();
    match sinks.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("{} is written twice", pair[0])),
        None => Ok(()),
    }
}

/// A loop that has begun and not ended.
struct Open {
    start: usize,
    /// The innermost other loop that its body depends on.
    outer: Option<usize>,
    variables: usize,
}

struct Loops<'a> {
    graph: &'a Graph,
    live: Table<bool>,
    open: Vec<Open>,
    /// For each value, the start of the innermost loop that it depends on.
    scopes: Table<Option<usize>>,
}

impl Loops<'_> {
    fn find(&mut self, start: usize) -> Result<&mut Open, &'static str> {
        let index = self.open.binary_search_by_key(&start, |open| open.start);
        Ok(&mut self.open[index.map_err(|_| "it reads a value of a loop that has ended")?])
    }

    fn visit(&mut self, value: Value) -> Result<(), &'static str> {
        let (index, args) = (value.index(), self.graph.args(value));
        self.scopes[value] = match self.graph[value].op {
            _ if !self.live[value] => None,
            Op::Loop => {
                self.open.push(Open { start: index, outer: None, variables: 0 });
                Some(index)
            }
            Op::Carried => {
                require(self.scopes[args[1]] < Some(args[0].index()), "it starts from its own loop")?;
                self.find(args[0].index())?.variables += 1;
                self.join(args)?
            }
            Op::Repeat => self.close(args)?,
            Op::After if self.scopes[args[1]] == Some(self.graph.args(args[0])[0].index()) => {
                self.join(&args[..1])?
            }
            _ => self.join(args)?,
        };
        Ok(())
    }

    /// The scope of a value with these operands.
    fn join(&mut self, args: &[Value]) -> Result<Option<usize>, &'static str> {
        let Some(inner) = args.iter().filter_map(|&arg| self.scopes[arg]).max() else {
            return Ok(None);
        };
        for arg in args {
            let Some(start) = self.scopes[*arg] else { continue };
            self.find(start)?;
            let open = self.find(inner)?;
            open.outer = open.outer.max(Some(start).filter(|&start| start < inner));
        }
        Ok(Some(inner))
    }

    /// The scope of the loop as a whole.
    fn close(&mut self, args: &[Value]) -> Result<Option<usize>, &'static str> {
        let needed: Vec<&[Value]> = args.chunks_exact(2).filter(|pair| self.live[pair[0]]).collect();
        self.join(&needed.concat())?;
        let open = self.open.pop().filter(|open| open.start == args[0].index());
        let open = open.ok_or("it does not close the innermost loop")?;
        let mut variables: Vec<usize> = needed[1..].iter().map(|pair| pair[0].index()).collect();
        variables.sort_unstable();
        variables.dedup();
        let each_once = variables.len() == open.variables && needed.len() == 1 + open.variables;
        require(each_once, "a variable of the loop does not get one next value").map(|()| open.outer)
    }
}
