//! Checks the homes of variables: at every step of one, its register must hold what the source gives for its value.

use std::cell::RefCell;
use std::ops::Range;

use super::bound::Bound;
use super::interpret::Outputs;
use super::pixels::{expect, sink_at};
use super::spread;
use super::trial::Trial;
use crate::debug::graph_of;
use crate::ir::{Op, Shader, Sink};
use crate::model::interface::Stage;
use crate::model::options::Options;
use crate::model::source::Origin;
use crate::model::variables::{Home, Target, Variables};
use crate::sim::{Checked, Machine, Probe, Read};

/// What fx10 and rewrites that ranges bound may move a colour by, and so the values that lead to one.
const BOUNDED_ERROR: f64 = 2.0 / 256.0;

/// `shader` with the graph of its variables. Its first outputs are the values of the homes that it gives.
fn source<'a>(shader: &Shader, variables: &'a Variables) -> (Shader, Vec<&'a Home>) {
    let (mut graph, values) = graph_of(variables, &shader.interface);
    let depths = graph.tabulate(|value, earlier| {
        let before = value.index().checked_sub(1).map_or(0, |index| earlier[graph.values_from(index)[0]]);
        before + i32::from(graph[value].op == Op::Loop) - i32::from(graph[value].op == Op::Repeat)
    });
    let homes: Vec<&Home> =
        variables.homes.iter().filter(|home| depths[values[home.value as usize]] == 0).collect();
    homes.iter().for_each(|home| graph.output(Sink::Effect, values[home.value as usize], Origin::NONE));
    for result in &variables.results {
        let sink = match result.target {
            Target::Position(lane) => Some(Sink::Position(lane)),
            Target::Output { location, component } => sink_at(&shader.interface.outputs, location, component),
            _ => None,
        };
        sink.into_iter().for_each(|sink| graph.output(sink, values[result.value as usize], Origin::NONE));
    }
    (Shader { graph, ..shader.clone() }, homes)
}

struct Inspector<'a> {
    stage: Stage,
    variables: &'a Variables,
    homes: &'a [&'a Home],
    lanes: &'a [Outputs],
    /// The steps of a vertex program that follow a jump, which its probe does not number as addresses.
    skipped: &'a [u32],
    /// How many readings had a narrow bound, or the first that was outside its own.
    outcome: RefCell<Result<u64, String>>,
}

impl Probe for Inspector<'_> {
    fn step(&self, step: u32, read: Read) {
        let open = self
            .homes
            .iter()
            .enumerate()
            .filter(|it| it.1.steps.contains(&step) && !self.skipped.contains(&step));
        for ((index, home), (lane, outputs)) in
            open.flat_map(|home| self.lanes.iter().enumerate().map(move |it| (home, it)))
        {
            let slack = if self.stage == Stage::Fragment { BOUNDED_ERROR } else { 0.0 };
            let (bound, found): (Bound, _) = (outputs.0[index].1.widened(slack), read(lane, home.register));
            match &mut *self.outcome.borrow_mut() {
                Ok(count) if bound.admits(found) => {
                    *count += u64::from(bound.high - bound.low < 0.05 * bound.size().max(1.0))
                }
                outcome @ Ok(_) => {
                    let (stage, register) = (self.stage.name(), home.register.name(self.stage));
                    *outcome = Err(format!(
                        "at step {step} of the {stage} stage, {register} is {found}, and value {} ({:?}) is from {} to {}",
                        home.value,
                        self.variables.values[home.value as usize].operation,
                        bound.low,
                        bound.high
                    ));
                }
                Err(_) => {}
            }
        }
    }
}

/// The number of readings that had to be nearly one certain number.
pub(crate) fn check_homes(
    shaders: [&Shader; 2],
    code: &Checked,
    options: &Options,
    seeds: Range<u64>,
) -> Result<u64, String> {
    let [vertex, fragment] =
        shaders.map(|shader| source(shader, code.program.variables(shader.stage).unwrap()));
    let literals = spread::literals(&shaders.map(|shader| &shader.graph));
    let jumps: Vec<u32> = (1..).zip(&code.vertex).filter(|it| it.1.scalar.jumps()).map(|it| it.0).collect();
    let mut count = 0;
    for seed in seeds {
        let trial = Trial::new(&code.program.interfaces, options, &literals, seed);
        let Some((corners, mut quad, on_vertices)) = expect([&vertex.0, &fragment.0], options, &trial) else {
            continue;
        };
        // The rule lets moved work overflow at a vertex if a pixel there would too. That bends it in the whole triangle.
        for (index, (_, bound)) in on_vertices.iter().flat_map(|outputs| outputs.0.iter().enumerate()) {
            if bound.low.is_infinite() || bound.high.is_infinite() {
                quad.iter_mut().for_each(|outputs| outputs.0[index].1 = Bound::UNKNOWN);
            }
        }
        // The simulator takes the rows of a quad in memory order.
        quad.rotate_left(if trial.target.flipped { 2 } else { 0 });
        let machine = || Machine::new(code, &trial).unwrap();
        let run = |machine: &Machine, corner| {
            machine.run_vertex(|variable, index| trial.attribute(corner, variable, index))
        };
        let [Ok(a), Ok(b), Ok(c)] = trial.corners(|corner| run(&machine(), corner)) else { continue };
        let [a, b, c] = [a, b, c].map(|vertex| vertex.with_nan_as(trial.wild()));
        let inspector = |stage, homes, lanes, skipped| {
            let variables = code.program.variables(stage).unwrap();
            Inspector { stage, variables, homes, lanes, skipped, outcome: Ok(0).into() }
        };
        let inspectors = [
            inspector(Stage::Vertex, &vertex.1, &corners[..1], &jumps),
            inspector(Stage::Fragment, &fragment.1, &quad, &[]),
        ];
        run(&machine().with_probe(Some(&inspectors[0])), 0).unwrap();
        machine().with_probe(Some(&inspectors[1])).draw_at(
            trial.triangle(),
            [&a, &b, &c],
            &mut trial.target.clone(),
        );
        for inspector in inspectors {
            count += inspector.outcome.into_inner().map_err(|error| format!("in {trial}, {error}"))?;
        }
    }
    Ok(count)
}
