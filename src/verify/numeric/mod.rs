//! Runs the code in the simulator on made-up inputs, and compares it with the IR.
//!
//! The IR is run on intervals, so there is no tolerance to tune: a result is wrong only if no way to compute it
//! that the rule for arithmetic allows gives that result, or if it is undefined where the source is not. What is
//! ill-conditioned in the source gets a wide interval, and a [`Tally`] says how much was left narrow.

mod allowed;
mod blend;
mod bound;
mod interpret;
mod pixels;
mod spread;
#[cfg(test)]
pub(crate) mod tests;
mod trial;

use std::ops::{AddAssign, Range};

use self::interpret::{Outputs, Source};
pub(crate) use self::pixels::check as check_pixels;
use self::trial::Trial;
use crate::ir::{Graph, Sink};
use crate::model::options::Options;
use crate::model::program::VertexProgram;
use crate::sim::{self, Checked, Fault, Vertex};

/// The seeds of the inputs that `--verify` makes up: each spread twice.
pub(crate) const TRIALS: Range<u64> = 0..2 * spread::Spread::KINDS;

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
    let Some(program) = &code.program.vertex else { return Ok(()) };
    let (source, literals) = (Source::new(graph), spread::literals(&[graph]));
    for seed in seeds {
        let trial = Trial::new(&code.program.interfaces, options, &literals, seed);
        let Some(expected) = source.vertex(&trial, 0) else { continue };
        let found =
            sim::run_vertex_alone(code, &trial, |variable, index| trial.attribute(0, variable, index));
        compare_exports(&expected, found.as_ref(), program)
            .map_err(|error| format!("in {trial}, {error}"))?;
    }
    Ok(())
}

/// Every pixel of every target that a program draws in some trials, or `None` for one that is undefined.
#[cfg(test)]
pub(super) fn draw(code: &Checked, options: &Options, seeds: Range<u64>) -> Vec<Option<[u8; 4]>> {
    let mut pixels = Vec::new();
    for trial in seeds.map(|seed| Trial::new(&code.program.interfaces, options, &[0.5], seed)) {
        let machine = sim::Machine::new(code, &trial).unwrap();
        let run = |corner| machine.run_vertex(|variable, index| trial.attribute(corner, variable, index));
        let [Ok(a), Ok(b), Ok(c)] = trial.corners(run) else { continue };
        for output in 0..code.program.interfaces.fragment.outputs.len() {
            let mut target = trial.target.clone();
            target.output = output as u8;
            machine.draw_at(trial.triangle(), [&a, &b, &c], &mut target);
            pixels.extend((0..4).map(|lane| trial.pixel(lane)).map(|(x, y)| target.pixel(x, y).ok()));
        }
    }
    pixels
}

fn compare_exports(
    expected: &Outputs,
    vertex: Result<&Vertex, &Fault>,
    program: &VertexProgram,
) -> Result<(), String> {
    for &(sink, bound) in expected.0.iter().filter(|(_, bound)| bound.is_known()) {
        let place = match sink {
            Sink::Position(lane) => Some((0, lane)),
            Sink::PointSize => program.point_size_export.map(|export| (export, 0)),
            Sink::Varying(place) => {
                program.exports.iter().find(|export| export.varying == place).map(|it| (it.export, it.lane))
            }
            _ => continue,
        };
        let (export, lane) = place.ok_or_else(|| format!("{sink:?} has no export"))?;
        let found = vertex.map_err(Fault::clone).and_then(|vertex| vertex.export(export, lane.into()));
        let found = found.map_err(|fault| fault.to_string())?;
        if !bound.admits(found) {
            return Err(format!("{sink:?} is {found}, not from {} to {}", bound.low, bound.high));
        }
    }
    Ok(())
}
