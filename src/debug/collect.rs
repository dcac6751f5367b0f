//! Joins the graph of a watching lift to the homes that a back end found for the values of the graph that it compiled.

use super::operation::stored;
use crate::ir::{Graph, Op, Shader, Sink, Table, Value};
use crate::isa::vertex::Instruction;
use crate::model::interface::{Interface, Stage};
use crate::model::program::{LoadSource, VertexProgram};
use crate::model::variables::{self, File, Home, Operation, Register, Target, Variables};

/// How the graph with the notes is related to the one that was compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinship {
    /// It begins with the same values.
    Copy,
    /// It is made from one module in the same way, so a value of one is that of the other which has the same operation
    /// on the same operands. Where they differ, a value merely has no home.
    Twin,
}

/// Completes `found`, which has what the lift of `graph` noted. `located` has the steps of the code that was
/// compiled from `compiled`, and homes for the positions of its values.
pub(crate) fn collect(
    mut found: Variables,
    graph: &Graph,
    compiled: &Shader,
    kinship: Kinship,
    located: Variables,
) -> Variables {
    let live = graph.live();
    let twins = (kinship == Kinship::Twin).then(|| twins(graph, &live, &compiled.graph));
    found.values.reserve(graph.len());
    found.args.reserve(3 * graph.len());
    found.homes.reserve(located.homes.len() + graph.len() / 2);
    let mut numbers: Table<u32> = Table::with_capacity(graph.len());
    for value in graph.values().filter(|&value| live[value]) {
        let (number, start, op) = (found.values.len() as u32, found.args.len() as u32, graph[value].op);
        match op {
            Op::Repeat => found.args.extend(live_args(graph, &live, value).map(|arg| numbers[arg])),
            _ => found.args.extend(graph.args(value).iter().map(|&arg| numbers[arg])),
        }
        found.values.push(variables::Value { operation: stored(op), args: start..found.args.len() as u32 });
        numbers.insert(value, number);
        let twin = twins.as_ref().map_or(Some(&value), |twins| twins.get(value));
        for home in twin.map_or(&[][..], |twin| located.homes(twin.index() as u32)) {
            found.homes.push(Home { value: number, ..home.clone() });
        }
    }
    found.results.reserve(graph.outputs.len());
    found.results.extend(graph.outputs.iter().filter_map(|output| {
        Some(variables::Result {
            target: target(output.sink, &compiled.interface)?,
            value: numbers[output.value],
        })
    }));
    Variables { steps: located.steps, ..found }
}

fn target(sink: Sink, interface: &Interface) -> Option<Target> {
    Some(match sink {
        Sink::Position(lane) => Target::Position(lane),
        Sink::PointSize => Target::PointSize,
        Sink::Output { variable, index } => {
            let (location, component) = interface.outputs[variable as usize].place(index);
            Target::Output { location, component }
        }
        Sink::Discard => Target::Discard,
        // Any other effect has been refused.
        Sink::Effect => Target::Notes,
        _ => return None,
    })
}

/// The operands of a value, without the variables of a loop that are not `live`.
fn live_args(graph: &Graph, live: &Table<bool>, value: Value) -> impl Iterator<Item = Value> {
    let (args, is_repeat) = (graph.args(value), graph[value].op == Op::Repeat);
    (0..args.len()).filter(move |index| !is_repeat || live[args[index & !1]]).map(|index| args[index])
}

/// For the `live` values of `graph`, the equal value of `other`.
///
/// The parts of loops that the shader's outputs need are paired in their order, and checked where a loop closes.
fn twins(graph: &Graph, live: &Table<bool>, other: &Graph) -> Table<Value> {
    let is_part =
        |graph: &Graph, value: Value| matches!(graph[value].op, Op::Loop | Op::Carried | Op::Repeat);
    let needs = graph.values().any(|value| is_part(graph, value)).then(|| {
        let outputs = graph.outputs.iter().filter(|output| output.sink != Sink::Effect);
        (graph.reached_from(outputs.map(|output| output.value)), other.live())
    });
    let (mut twins, mut args) = (Table::with_capacity(graph.len()), Vec::new());
    let mut parts =
        other.values().filter(|&value| is_part(other, value) && needs.as_ref().is_some_and(|it| it.1[value]));
    let mut first_loop = None;
    for value in graph.values().filter(|&value| live[value]) {
        let op = graph[value].op;
        let Some((needed, other_needed)) = needs.as_ref().filter(|_| is_part(graph, value)) else {
            args.clear();
            args.extend(graph.args(value).iter().map_while(|&arg| twins.get(arg).copied()));
            let is_whole = args.len() == graph.args(value).len() && !matches!(op, Op::Opaque(_));
            twins.extend(is_whole.then(|| other.find(op, &args)).flatten().map(|twin| (value, twin)));
            continue;
        };
        if !needed[value] {
            continue;
        }
        let first = *first_loop.get_or_insert(value);
        let own = live_args(graph, needed, value).map(|arg| twins.get(arg).copied());
        match parts.next() {
            Some(twin) if other[twin].op == op && own.eq(live_args(other, other_needed, twin).map(Some)) => {
                twins.insert(value, twin);
            }
            _ => {
                twins.retain(|value, _| value < first);
                break;
            }
        }
    }
    twins
}

/// Makes each home of a vertex program, which starts after the instruction that writes it, last as long as it holds.
pub(crate) fn follow_vertex_code(variables: &mut Variables, program: &VertexProgram) {
    let code: Vec<Instruction> = program.code.iter().map(|&words| Instruction::decode(words)).collect();
    // A last step of no bytes sees what the last instruction wrote.
    let (count, bytes) = (code.len() as u32, size_of::<[u32; 4]>() as u32);
    variables.steps = (0..=count).map(|step| step * bytes..(step + 1).min(count) * bytes).collect();
    let jumps: Vec<(u32, u32)> = (0..)
        .zip(&code)
        .filter(|it| it.1.scalar.jumps())
        .map(|(at, jump)| (at, jump.target().into()))
        .collect();
    for home in &mut variables.homes {
        let (start, (file, index, lane)) = (home.steps.start, home.register.split(Stage::Vertex));
        let overwrites = |instruction: &Instruction| {
            [(instruction.vector_dest, true), (instruction.scalar_dest, false)].iter().any(
                |&(dest, is_vector)| {
                    let export = instruction.export.filter(|_| instruction.export_vector == is_vector);
                    let written = if file == File::Export { export } else { dest.temporary };
                    written == Some(index as u8) && dest.mask >> lane & 1 != 0
                },
            )
        };
        let last =
            code[start as usize..].iter().position(overwrites).map_or(count, |later| start + later as u32);
        // It is lost where a jump arrives from before it was written, or from after it was overwritten.
        let arrivals = jumps.iter().filter(|&&(from, to)| to >= start && (from + 1 < start || from >= last));
        home.steps.end = arrivals.map(|jump| jump.1).fold(last + 1, u32::min);
    }
    variables.homes.retain(|home| !home.steps.is_empty());
    variables.homes.sort_by_key(|home| home.value);
}

/// Gives the attributes and uniforms among `variables` the registers that a driver fills for `program`.
pub(crate) fn add_vertex_inputs(variables: &mut Variables, program: &VertexProgram, interface: &Interface) {
    let loads: rustc_hash::FxHashMap<LoadSource, Register> = (program.constants.iter().rev())
        .map(|load| (load.source, Register::new(File::Constant, load.slot.into(), load.component.into())))
        .collect();
    let register = |operation: Operation| match operation {
        Operation::Uniform(scalar) => loads.get(&LoadSource::Uniform(scalar)).copied(),
        Operation::Driver(value) => loads.get(&LoadSource::Driver(value)).copied(),
        Operation::Input { variable, index } => {
            let input = &interface.inputs[variable as usize];
            let (first, size) =
                (u32::from(program.first_component(input)), u32::from(input.shape.components));
            let fed = program
                .attributes
                .iter()
                .find(|fed| (fed.variable, fed.column) == (variable, index / size))?;
            Some(Register::new(File::Attribute, fed.slot.into(), (first + index % size) as usize))
        }
        _ => None,
    };
    let steps = 0..variables.steps.len() as u32;
    for (value, described) in (0..).zip(&variables.values) {
        if let Some(register) = register(described.operation) {
            variables.homes.push(Home { value, register, steps: steps.clone() });
        }
    }
    variables.homes.sort_by_key(|home| (home.value, home.steps.start));
}
