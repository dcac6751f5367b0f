//! Runs the code in the simulator on made-up inputs, and compares it with the IR.
//!
//! The IR is run on numbers with error bounds, so there is no tolerance to tune: a result is wrong only if no
//! permitted way to compute it gives that result. What is undefined or ill-conditioned gets a wide bound, and a
//! [`Tally`] says how much was left narrow.

mod blend;
mod bound;
mod interpret;
mod pixels;
mod trial;

use std::ops::{AddAssign, Range};

use self::interpret::Outputs;
pub(crate) use self::pixels::check as check_pixels;
use self::trial::Trial;
use crate::ir::{Graph, Sink};
use crate::model::options::Options;
use crate::model::program::VertexProgram;
use crate::sim::{self, Checked, Fault, Vertex};

/// How many pixels were drawn, and how many of those had to be nearly one certain colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub pixels: u64,
    pub judged: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.pixels += other.pixels;
        self.judged += other.judged;
    }
}

/// Compares every export of a vertex program with the graph that it was compiled from, whose varyings are placed.
pub(super) fn check_exports(
    graph: &Graph,
    code: &Checked,
    options: &Options,
    seeds: Range<u64>,
) -> Result<(), String> {
    let (Some(program), live) = (&code.program.vertex, graph.live()) else { return Ok(()) };
    for seed in seeds {
        let trial = Trial::new(&code.program.interfaces, options, seed);
        let Some(expected) = interpret::vertex(graph, &live, &trial, 0) else { continue };
        let found =
            sim::run_vertex_alone(code, &trial, |variable, index| trial.attribute(0, variable, index));
        if let Some(vertex) = defined(found, expected.saw_unknown)? {
            compare_exports(&expected, &vertex, program)
                .map_err(|error| format!("in trial {seed}, {error}"))?;
        }
    }
    Ok(())
}

/// Every pixel of every target that a program draws in some trials, or `None` for one that is undefined.
#[cfg(test)]
pub(super) fn draw(code: &Checked, options: &Options, seeds: Range<u64>) -> Vec<Option<[u8; 4]>> {
    let mut pixels = Vec::new();
    for trial in seeds.map(|seed| Trial::new(&code.program.interfaces, options, seed)) {
        let machine = sim::Machine::new(code, &trial).unwrap();
        let run = |corner| machine.run_vertex(|variable, index| trial.attribute(corner, variable, index));
        let [Ok(a), Ok(b), Ok(c)] = [0, 1, 2].map(run) else { continue };
        for output in 0..code.program.interfaces.fragment.outputs.len() {
            let mut target = trial.target.clone();
            target.output = output as u8;
            machine.draw_at(trial.triangle(), [&a, &b, &c], &mut target);
            let places = (0..trial::WIDTH).flat_map(|x| (0..trial::HEIGHT).map(move |y| (x, y)));
            pixels.extend(places.map(|(x, y)| target.pixel(x, y).ok()));
        }
    }
    pixels
}

/// What the simulator gave. It may refuse only if the IR has met something undefined too.
fn defined<T>(outcome: Result<T, Fault>, saw_unknown: bool) -> Result<Option<T>, String> {
    match outcome {
        Err(_) if saw_unknown => Ok(None),
        outcome => outcome.map(Some).map_err(|fault| fault.to_string()),
    }
}

fn compare_exports(expected: &Outputs, vertex: &Vertex, program: &VertexProgram) -> Result<(), String> {
    for &(sink, bound) in expected.values.iter().filter(|(_, bound)| bound.is_known()) {
        let place = match sink {
            Sink::Position(lane) => Some((0, lane)),
            Sink::PointSize => program.point_size_export.map(|export| (export, 0)),
            Sink::Varying(place) => {
                program.exports.iter().find(|export| export.varying == place).map(|it| (it.export, it.lane))
            }
            _ => continue,
        };
        let (export, lane) = place.ok_or_else(|| format!("{sink:?} has no export"))?;
        match defined(vertex.export(export, lane.into()), expected.saw_unknown)? {
            Some(found) if !bound.admits(found) => {
                return Err(format!("{sink:?} is {found}, not {} within {:e}", bound.value, bound.error));
            }
            _ => {}
        }
    }
    Ok(())
}
