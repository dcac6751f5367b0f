//! Compares a linked program with the two shaders as they were lifted, so that every later pass is covered.
//!
//! The vertices are drawn as a fixed triangle whatever their positions, which are compared by themselves.

use std::ops::Range;

use super::allowed::Allowed;
use super::bound::{Bound, Format};
use super::interpret::{Outputs, Source};
use super::trial::Trial;
use super::{Tally, compare_exports, spread};
use crate::ir::{Op, Shader, Sink, Value};
use crate::isa::fragment::Dw;
use crate::isa::number::{FP20_MAX, FX10_MAX, FX10_STEP};
use crate::model::interface::{Interfaces, Scalar, Variable};
use crate::model::options::Options;
use crate::sim::{Bindings, Checked, Machine};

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
    let (mut tally, sources) = (Tally::default(), [&vertex.graph, &fragment.graph].map(Source::new));
    let interfaces = Interfaces { vertex: vertex.interface.clone(), fragment: fragment.interface.clone() };
    let literals = spread::literals(&[&vertex.graph, &fragment.graph]);
    for seed in seeds {
        tally.pixels += 4;
        let [trial, bound] =
            &[&interfaces, &code.program.interfaces].map(|it| Trial::new(it, options, &literals, seed));
        let [Some(a), Some(b), Some(c)] = trial.corners(|corner| sources[0].vertex(trial, corner)) else {
            continue;
        };
        let draw = Draw { vertex, fragment, options, trial, corners: [a, b, c] };
        let Some(expected) = sources[1].quad(trial, &|op, lane| draw.input(op, lane)) else { continue };
        match draw.compare(&expected, code, bound) {
            Ok(judged) => tally.judged += judged,
            Err(_) if draw.has_huge_product() => {}
            Err(error) => return Err(format!("in {trial}, {error}")),
        }
    }
    Ok(tally)
}

/// The outputs of the three vertices in one trial, of the four pixels, and of pixels that would lie on the vertices.
#[cfg(test)]
pub(super) fn expect(
    [vertex, fragment]: [&Shader; 2],
    options: &Options,
    trial: &Trial,
) -> Option<([Outputs; 3], [Outputs; 4], [Outputs; 4])> {
    let [a, b, c] = trial.corners(|corner| Source::new(&vertex.graph).vertex(trial, corner));
    let draw = Draw { vertex, fragment, options, trial, corners: [a?, b?, c?] };
    let source = Source::new(&fragment.graph);
    let quad = source.quad(trial, &|op, lane| draw.input(op, lane))?;
    let on_vertices = source.quad(trial, &|op, lane| match op {
        Op::Input { variable, index } => {
            let weights = std::array::from_fn(|corner| f64::from(u8::from(corner == lane % 3)));
            draw.varying(&fragment.interface.inputs[variable as usize], index, weights)
        }
        _ => draw.input(op, lane),
    })?;
    Some((draw.corners, quad, on_vertices))
}

/// The sink of the scalar of `variables` at a location and component.
pub(super) fn sink_at(variables: &[Variable], location: u32, component: u8) -> Option<Sink> {
    let sink = |(output, variable): (&Variable, u32)| {
        Some(Sink::Output { variable, index: output.index_at(location, component)? })
    };
    variables.iter().zip(0..).find_map(sink)
}

impl Draw<'_> {
    /// The number of pixels judged. `bound` is the trial as the program's own interfaces number it.
    fn compare(&self, expected: &[Outputs; 4], code: &Checked, bound: &Trial) -> Result<u64, String> {
        let machine = Machine::new(code, bound).map_err(|fault| fault.to_string())?;
        let vertices = bound
            .corners(|corner| machine.run_vertex(|variable, index| bound.attribute(corner, variable, index)));
        for (outputs, vertex) in self.corners.iter().zip(&vertices) {
            let mut programs = code.program.vertex.iter();
            programs
                .try_for_each(|program| compare_exports(&self.clipped(outputs), vertex.as_ref(), program))?;
        }
        let [Ok(a), Ok(b), Ok(c)] = vertices else { return Ok(0) };
        // The source's own NaN reaches a pixel as a number that nobody knows, so the colour must be right for any.
        let has_nan = self.corners.iter().flat_map(|corner| &corner.0).any(|(_, bound)| !bound.is_known());
        let [a, b, c] = &[a, b, c].map(|it| if has_nan { it.with_nan_as(self.trial.wild()) } else { it });
        let mut judged = [true; 4];
        let outputs = &self.fragment.interface.outputs;
        for output in (0..Dw::TARGETS as u8).filter(|&n| n == 0 || sink_at(outputs, n.into(), 0).is_some()) {
            let mut target = self.trial.target.clone();
            target.output = output;
            machine.draw_at(self.trial.triangle(), [a, b, c], &mut target);
            for (lane, outputs) in expected.iter().enumerate() {
                let ((x, y), allowed) = (self.trial.pixel(lane), self.allowed(outputs, output));
                judged[lane] &= allowed.iter().all(|it| it.is_some_and(Allowed::is_narrow));
                match target.color(output, x, y) {
                    Ok(found) => {
                        let wrong = |i: usize| Some((i, allowed[i].filter(|it| !it.admits(found[i]))?));
                        if let Some((channel, allowed)) = (0..4).find_map(wrong) {
                            let found = found[channel];
                            return Err(format!(
                                "channel {channel} of pixel ({x}, {y}) of target {output} is {found}, not {allowed}"
                            ));
                        }
                    }
                    Err(fault) if allowed.iter().all(Option::is_some) => {
                        return Err(fault.to_string());
                    }
                    _ => {}
                }
            }
        }
        Ok(judged.into_iter().map(u64::from).sum())
    }

    /// Whether a varying times a uniform overflows at a vertex, as it then does in the pixels near that. Such inputs
    /// break what the rule assumes.
    fn has_huge_product(&self) -> bool {
        let Shader { graph, interface, .. } = self.fragment;
        let size = |factors: [Value; 2]| {
            let (Op::Uniform(scalar), Op::Input { variable, index }) = factors.map(|it| graph[it].op).into()
            else {
                return None;
            };
            let (location, component) = interface.inputs[variable as usize].place(index);
            let sink = sink_at(&self.vertex.interface.outputs, location, component)?;
            let corners = self.corners.iter().map(|corner| corner.get(sink)).filter(|it| it.is_known());
            Some(
                corners.map(|it| it.sealed().size()).fold(0.0, f64::max)
                    * f64::from(self.trial.uniform(scalar).abs()),
            )
        };
        let products = graph.values().filter(|&value| matches!(graph[value].op, Op::Mul | Op::Dot));
        let mut pairs = products.flat_map(|value| graph.args(value).chunks_exact(2));
        pairs.any(|pair| size([pair[0], pair[1]]).or(size([pair[1], pair[0]])) > Some(FP20_MAX.into()))
    }

    /// The outputs of a vertex, with its depth in OpenGL's clip space.
    fn clipped(&self, outputs: &Outputs) -> Outputs {
        let mut clipped = outputs.clone();
        for (sink, z) in &mut clipped.0 {
            if *sink == Sink::Position(2) && self.options.clip_z_zero_to_one {
                *z = Format::F32.add(Format::F32.add(*z, *z), outputs.get(Sink::Position(3)).negated());
            }
        }
        clipped
    }

    fn input(&self, op: Op, lane: usize) -> Bound {
        let ((x, y), (weights, depth)) = (self.trial.pixel(lane), self.trial.weights(lane));
        match op {
            Op::FrontFacing => Bound::exact(f64::from(u8::from(self.trial.front_facing))),
            Op::FragCoord(0) => Bound::exact(f64::from(x) + 0.5),
            Op::FragCoord(1) => Bound::exact(f64::from(y) + 0.5),
            // A sum of four terms, of which two cancel.
            Op::FragCoord(2) => Bound::near(depth, 1.0 / 1024.0).of_size(2.0),
            Op::FragCoord(_) => {
                Format::FP20.evaluate(Op::Rcp, &[self.interpolated(Sink::Position(3), weights)])
            }
            Op::Destination(held) | Op::FloatDestination(held) => {
                self.trial.loaded(held.target)[usize::from(held.channel)]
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
            flat if input.flat || input.shape.scalar != Scalar::F32 => Format::FP20.hold(flat.sealed()),
            _ => self.interpolated(sink, weights),
        };
        // A varying may be merged with an equal one that the user has promised to suit fx10.
        let is_promised =
            |variable: &Variable| self.options.lowp.iter().any(|name| variable.name.starts_with(name));
        match self.fragment.interface.inputs.iter().chain(&self.vertex.interface.outputs).any(is_promised) {
            false => bound,
            true if self.corners.iter().any(|corner| corner.get(sink).size() > FX10_MAX.into()) => {
                Bound::UNKNOWN
            }
            true => bound.widened(FX10_STEP.into()),
        }
    }

    /// It is rounded at the vertices and again at the pixel, and so is work that moves to the vertices.
    fn interpolated(&self, sink: Sink, weights: [f64; 3]) -> Bound {
        let corners = self.corners.each_ref().map(|corner| corner.get(sink));
        let held = corners.map(|corner| Format::FP20.hold(corner.sealed()));
        if held[0].value().is_some() && held == [held[0]; 3] {
            return held[0];
        }
        // Moved work is rounded there even where the varying itself happens to be exact.
        let held =
            held.map(|corner| if corner.value().is_some() { Format::FP20.inexact(corner) } else { corner });
        let sum = |of: fn(Bound) -> f64| (0..3).map(|i| weights[i] * of(held[i])).sum::<f64>();
        let largest = corners.into_iter().map(Bound::size).fold(0.0, f64::max);
        match held.into_iter().reduce(Bound::or).unwrap_or(Bound::UNKNOWN) {
            any if !(any.high - any.low).is_finite() => any.or(any.negated()),
            _ => {
                let blended = Bound::between(sum(|corner| corner.low), sum(|corner| corner.high));
                // Weights and moved work are f32.
                Format::FP20.hold(blended.widened(4.0 * largest * f64::from(f32::EPSILON)))
            }
        }
    }

    /// What each channel of a target may hold, unless it is undefined.
    fn allowed(&self, outputs: &Outputs, target: u8) -> [Option<Allowed>; 4] {
        let discards = outputs.0.iter().filter(|&&(sink, _)| sink == Sink::Discard);
        let killed =
            discards.fold(Bound::exact(0.0), |any, &(_, kill)| Format::FP20.evaluate(Op::Or, &[any, kill]));
        let color = [0, 1, 2, 3].map(|channel| {
            sink_at(&self.fragment.interface.outputs, target.into(), channel)
                .map_or(Bound::UNKNOWN, |sink| outputs.get(sink))
        });
        Allowed::of(color, killed, target, &self.options.target(target), self.trial)
    }
}
