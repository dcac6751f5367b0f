//! Compares a linked program with the two shaders as they were lifted, so that every later pass is covered.
//!
//! The vertices are drawn as a fixed triangle whatever their positions, which are compared by themselves.

use std::array::from_fn;
use std::ops::Range;

use super::bound::{Bound, Format};
use super::interpret::{self, Outputs};
use super::trial::{HEIGHT, Trial, WIDTH};
use super::{Tally, blend, compare_exports, defined};
use crate::ir::{Op, Shader, Sink};
use crate::isa::fragment::Dw;
use crate::isa::number::{FX10_MAX, FX10_STEP, fx10_to_byte, to_fx10};
use crate::model::interface::{Interfaces, Scalar, Variable};
use crate::model::options::Options;
use crate::sim::{Checked, Machine, Vertex};

/// The most that fx10 temporaries may add to a channel.
const FX10_ERROR: f64 = 1.0 / 256.0;

/// A pixel counts as judged if no channel may take more bytes than this.
const JUDGED_BYTES: usize = 8;

/// The vertex whose flat varyings a triangle takes.
const PROVOKING: usize = 2;

struct Draw<'a> {
    vertex: &'a Shader,
    fragment: &'a Shader,
    options: &'a Options,
    trial: &'a Trial<'a>,
    corners: [Outputs; 3],
}

/// Draws one triangle for each seed, and fails with the first position or pixel that is out of its bounds.
pub(crate) fn check(
    [vertex, fragment]: [&Shader; 2],
    code: &Checked,
    options: &Options,
    seeds: Range<u64>,
) -> Result<Tally, String> {
    let (mut tally, live) = (Tally::default(), vertex.graph.live());
    let interfaces = Interfaces { vertex: vertex.interface.clone(), fragment: fragment.interface.clone() };
    for seed in seeds {
        tally.pixels += u64::from(WIDTH * HEIGHT);
        let trial = &Trial::new(&interfaces, options, seed);
        let [Some(a), Some(b), Some(c)] =
            from_fn(|corner| interpret::vertex(&vertex.graph, &live, trial, corner))
        else {
            continue;
        };
        let draw = Draw { vertex, fragment, options, trial, corners: [a, b, c] };
        let bound = Trial::new(&code.program.interfaces, options, seed);
        tally.judged += draw.compare(code, &bound).map_err(|error| format!("in trial {seed}, {error}"))?;
    }
    Ok(tally)
}

/// The sink of the scalar of `variables` at a location and component.
fn sink_at(variables: &[Variable], location: u32, component: u8) -> Option<Sink> {
    let sink = |(output, variable): (&Variable, u32)| {
        Some(Sink::Output { variable, index: output.index_at(location, component)? })
    };
    variables.iter().zip(0..).find_map(sink)
}

impl Draw<'_> {
    /// The number of pixels judged. `bound` is the trial as the program's own interfaces number it.
    fn compare(&self, code: &Checked, bound: &Trial) -> Result<u64, String> {
        let machine = Machine::new(code, bound).map_err(|fault| fault.to_string())?;
        let Some(vertices) = self.run_vertices(&machine, code, bound)? else { return Ok(0) };
        let expected = self.pixels();
        let mut judged = vec![true; expected.len()];
        let outputs = &self.fragment.interface.outputs;
        for output in (0..Dw::TARGETS as u8).filter(|&n| n == 0 || sink_at(outputs, n.into(), 0).is_some()) {
            let mut target = self.trial.target.clone();
            target.output = output;
            machine.draw_at(self.trial.triangle(), vertices.each_ref(), &mut target);
            for ((x, y, outputs), judged) in expected.iter().zip(&mut judged) {
                let saw_unknown = outputs.saw_unknown || self.corners.iter().any(|corner| corner.saw_unknown);
                let (found, allowed) =
                    (defined(target.pixel(*x, *y), saw_unknown)?, self.bytes(outputs, output));
                *judged &= found.is_some() && allowed.iter().all(|bytes| bytes.len() <= JUDGED_BYTES);
                let is_wrong = |found: &[u8; 4]| (0..4).any(|i| !allowed[i].contains(&found[i].into()));
                if let Some(found) = found.filter(is_wrong) {
                    return Err(format!(
                        "pixel ({x}, {y}) of target {output} is {found:?}, not in {allowed:?}"
                    ));
                }
            }
        }
        Ok(judged.into_iter().map(u64::from).sum())
    }

    fn run_vertices(
        &self,
        machine: &Machine,
        code: &Checked,
        bound: &Trial,
    ) -> Result<Option<[Vertex; 3]>, String> {
        let mut vertices = Vec::new();
        for (corner, outputs) in self.corners.iter().enumerate() {
            let found = machine.run_vertex(|variable, index| bound.attribute(corner, variable, index));
            let Some(vertex) = defined(found, outputs.saw_unknown)? else { return Ok(None) };
            let mut expected = outputs.clone();
            for (sink, z) in &mut expected.values {
                if *sink == Sink::Position(2) && self.options.clip_z_zero_to_one {
                    *z = Format::F32.add(Format::F32.add(*z, *z), outputs.get(Sink::Position(3)).negated());
                }
            }
            code.program
                .vertex
                .iter()
                .try_for_each(|program| compare_exports(&expected, &vertex, program))?;
            vertices.push(vertex);
        }
        Ok(vertices.try_into().ok())
    }

    /// The fragment shader's outputs at each pixel.
    fn pixels(&self) -> Vec<(u32, u32, Outputs)> {
        let (graph, mut pixels) = (&self.fragment.graph, Vec::new());
        let live = graph.live();
        for (left, bottom) in (0..WIDTH).step_by(2).flat_map(|x| (0..HEIGHT).step_by(2).map(move |y| (x, y)))
        {
            let place = |lane: usize| (left + lane as u32 % 2, bottom + lane as u32 / 2);
            let quad = interpret::quad(graph, &live, self.trial, |op, lane| self.input(op, place(lane)));
            pixels.extend(
                quad.into_iter()
                    .flatten()
                    .enumerate()
                    .map(|(lane, outputs)| (place(lane).0, place(lane).1, outputs)),
            );
        }
        pixels
    }

    fn input(&self, op: Op, (x, y): (u32, u32)) -> Bound {
        let (weights, depth) = self.trial.weights(x, y);
        match op {
            Op::FrontFacing => Bound::exact(f64::from(u8::from(self.trial.front_facing))),
            Op::FragCoord(0) => Bound::exact(f64::from(x) + 0.5),
            Op::FragCoord(1) => Bound::exact(f64::from(y) + 0.5),
            // A sum of four terms, of which two cancel.
            Op::FragCoord(2) => Bound::near(depth, 1.0 / 1024.0).of_size(2.0),
            Op::FragCoord(_) => {
                Format::FP20.evaluate(Op::Rcp, &[self.interpolated(Sink::Position(3), weights)])
            }
            Op::Input { variable, index } => {
                self.varying(&self.fragment.interface.inputs[variable as usize], index, weights)
            }
            _ => Bound::UNKNOWN,
        }
    }

    fn varying(&self, input: &Variable, index: u32, weights: [f64; 3]) -> Bound {
        let (location, component) = input.place(index);
        let Some(sink) = sink_at(&self.vertex.interface.outputs, location, component) else {
            return Bound::UNKNOWN;
        };
        let bound = match self.corners[PROVOKING].get(sink) {
            flat if input.flat || input.shape.scalar != Scalar::F32 => Format::FP20.hold(flat),
            _ => self.interpolated(sink, weights),
        };
        // A varying may be merged with an equal one that the user has promised to suit fx10.
        let is_promised =
            |variable: &Variable| self.options.lowp.iter().any(|name| variable.name.starts_with(name));
        match self.fragment.interface.inputs.iter().chain(&self.vertex.interface.outputs).any(is_promised) {
            false => bound,
            true if bound.size() > FX10_MAX.into() => Bound::UNKNOWN,
            true => Bound::near(bound.value, bound.error + f64::from(FX10_STEP)).of_size(bound.size()),
        }
    }

    /// It is rounded at the vertices and again at the pixel. Work that moves to the vertices is as large as it is
    /// there, whatever cancels at the pixel.
    fn interpolated(&self, sink: Sink, weights: [f64; 3]) -> Bound {
        let corners = self.corners.each_ref().map(|corner| corner.get(sink));
        let sum = |of: fn(Bound) -> f64| (0..3).map(|i| weights[i] * of(corners[i])).sum::<f64>();
        let largest = corners.iter().map(|corner| corner.value.abs() + corner.error).fold(0.0, f64::max);
        let error = sum(|corner| corner.error + corner.size() * f64::from(f32::EPSILON));
        Format::FP20.hold(Bound::near(sum(|corner| corner.value), error).of_size(largest))
    }

    /// The bytes that each channel of a target may hold.
    fn bytes(&self, outputs: &Outputs, target: u8) -> [Range<u16>; 4] {
        const ANY: Range<u16> = 0..256;
        let discards = outputs.values.iter().filter(|&&(sink, _)| sink == Sink::Discard);
        let killed =
            discards.fold(Bound::exact(0.0), |any, &(_, kill)| Format::FP20.evaluate(Op::Or, &[any, kill]));
        let color = [0, 1, 2, 3].map(|channel| {
            sink_at(&self.fragment.interface.outputs, target.into(), channel)
                .map_or(Bound::UNKNOWN, |sink| outputs.get(sink))
        });
        let byte = |value: f64| u16::from(fx10_to_byte(to_fx10(value as f32)));
        from_fn(|channel| {
            let bound = blend::merge(color, channel, self.options, self.trial);
            let old = u16::from(self.trial.destination[channel]);
            match killed.truth() {
                Some(true) => old..old + 1,
                Some(false) if bound.is_known() => {
                    byte(bound.low() - FX10_ERROR)..byte(bound.high() + FX10_ERROR) + 1
                }
                _ => ANY,
            }
        })
    }
}
