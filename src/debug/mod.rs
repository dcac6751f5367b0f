//! Shows what the source's lines computed for one pixel or vertex, in the machine code and in f32.
//!
//! ```
//! use ar20c::debug::Debugger;
//! use ar20c::draw::Draw;
//! use ar20c::{Compiler, Input, Options};
//!
//! let vertex = std::fs::read("testdata/shaders/planet.vert.spv")?;
//! let fragment = std::fs::read("testdata/shaders/planet.frag.spv")?;
//! let inputs = [Input::new("planet.vert.spv", &vertex), Input::new("planet.frag.spv", &fragment)];
//! let program = Compiler::new().compile(&inputs, &Options::default())?.output;
//!
//! let draw = Draw::new(32, 32);
//! let trace = Debugger::new(&program, &draw)?.pixel(12, 20)?;
//! assert!(trace.steps.iter().any(|step| step.name.as_deref() == Some("radius2")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod collect;
mod operation;
mod page;
mod picture;
mod replay;
mod steps;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use self::collect::{Kinship, add_vertex_inputs, collect, follow_vertex_code};
#[cfg(test)]
pub(crate) use self::operation::graph_of;
pub use self::picture::View;
use self::replay::{Number, Replay, Source};
use self::steps::Describer;
use crate::formats::draw::{Draw, Picture, Scene};
pub use crate::formats::trace::{Kind, Outcome, Step, Trace};
use crate::ir::Op;
use crate::isa::fragment::Dw;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::interface::Stage;
use crate::model::program::Program;
use crate::model::variables::{Operation, Target, Variables};
use crate::sim::{Probe, Quad, Vertex};

/// A draw that has been made, and of which any pixel or vertex can be traced.
pub struct Debugger<'a> {
    program: &'a Program,
    draw: &'a Draw,
    scene: Scene<'a>,
    vertex: Describer<'a>,
    fragment: Describer<'a>,
    /// What shaded each pixel, by its `gl_FragCoord`, row by row.
    visits: Vec<Option<Visit>>,
    /// The vertices that have been run again, by their numbers.
    corners: RefCell<FxHashMap<u32, Rc<Corner>>>,
}

/// The last quad that stored a pixel, or else the last that discarded it.
#[derive(Clone)]
struct Visit {
    quad: Rc<Quad>,
    is_stored: bool,
}

struct Recorder {
    visits: RefCell<Vec<Option<Visit>>>,
    /// The colour outputs whose targets the source reads.
    targets: Vec<u8>,
}

impl Probe for Recorder {
    fn targets(&self) -> &[u8] {
        &self.targets
    }

    fn quad(&self, quad: &Quad, stored: [Option<bool>; 4]) {
        let (quad, mut visits) = (Rc::new(quad.clone()), self.visits.borrow_mut());
        for (pixel, stored) in quad.pixels.iter().zip(stored) {
            let Some((index, is_stored)) = pixel.index.zip(stored) else { continue };
            if is_stored || !visits[index].as_ref().is_some_and(|visit| visit.is_stored) {
                visits[index] = Some(Visit { quad: Rc::clone(&quad), is_stored });
            }
        }
    }
}

/// A vertex in the simulator, and the results of its source.
struct Corner {
    vertex: Vertex,
    results: Vec<(Target, Number)>,
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::BadDraw, message)
}

fn endless() -> Diagnostic {
    Diagnostic::error(Code::Simulation, "a loop takes too many trips to trace")
}

impl<'a> Debugger<'a> {
    /// Makes the draw. It fails as [`Program::draw`] does, but not for an undefined pixel.
    pub fn new(program: &'a Program, draw: &'a Draw) -> Result<Self, Error> {
        static NONE: Variables = Variables::NONE;
        let mut scene = Scene::new(program, draw)?;
        let values = &program.variables(Stage::Fragment).unwrap_or(&NONE).values;
        let is_read = |&output: &u8| {
            values
                .iter()
                .any(|it| matches!(it.operation, Operation::Destination { target, .. } if target == output))
        };
        let recorder = Recorder {
            visits: RefCell::new(vec![None; draw.size[0] as usize * draw.size[1] as usize]),
            targets: (0..Dw::TARGETS as u8).filter(is_read).collect(),
        };
        scene.render(Some(&recorder))?;
        let interfaces =
            [(Stage::Vertex, &program.interfaces.vertex), (Stage::Fragment, &program.interfaces.fragment)];
        let [vertex, fragment] = interfaces.map(|(stage, interface)| {
            Describer::new(
                &program.sources,
                Source::new(stage, program.variables(stage).unwrap_or(&NONE), interface),
            )
        });
        let (visits, corners) = (recorder.visits.into_inner(), RefCell::default());
        Ok(Debugger { program, draw, scene, vertex, fragment, visits, corners })
    }

    /// The picture, with its undefined pixels marked.
    pub fn picture(&self) -> Picture {
        self.scene.picture()
    }

    /// The trace of a pixel, counted from the top left of the picture. It costs a run of one quad.
    pub fn pixel(&self, x: u32, y: u32) -> Result<Trace, Error> {
        let [width, height] = self.draw.size;
        if x >= width || y >= height {
            return Err(refusal(format!(
                "pixel {x},{y} is outside the picture, which is {width} by {height}"
            ))
            .into());
        }
        self.require_variables(&self.fragment)?;
        let (mut trace, row) = (Trace { pixel: Some([x, y]), ..Trace::default() }, self.draw.window_row(y));
        let Some(visit) = self.visit(x, row) else { return Ok(trace) };
        let (replay, lane) = (self.replay_quad(&visit.quad)?, (x % 2 + row % 2 * 2) as usize);
        trace.vertices = visit.quad.vertices.into();
        trace.vertices.dedup();
        trace.outcome = if visit.is_stored { Outcome::Drawn } else { Outcome::Discarded };
        trace.reference = Some(self.color(&replay, lane).map(|number| number.reference));
        let result =
            self.scene.target.color(self.draw.output, x, row).map_err(|fault| self.scene.explain(&fault));
        Ok(finished(trace, result, self.fragment.steps(&replay, lane)))
    }

    /// The trace of the vertex with this index.
    pub fn vertex(&self, number: u32) -> Result<Trace, Error> {
        if !self.scene.mesh.has_vertex(number) {
            return Err(refusal(format!("the draw has no vertex {number}")).into());
        }
        self.require_variables(&self.vertex)?;
        let (vertex, replay) = self.replay_vertex(number)?;
        let position = [0, 1, 2, 3]
            .map(|lane| replay.result(Target::Position(lane), 0).map_or(f32::NAN, |it| it.reference));
        let trace = Trace {
            vertices: vec![number],
            outcome: Outcome::Drawn,
            reference: Some(position),
            ..Trace::default()
        };
        let result = vertex.position().map_err(|fault| self.scene.explain(&fault));
        Ok(finished(trace, result, self.vertex.steps(&replay, 0)))
    }

    fn require_variables(&self, stage: &Describer) -> Result<(), Error> {
        if !stage.source.variables.values.is_empty() {
            return Ok(());
        }
        let message =
            format!("the program has no variables of a {} shader to show", stage.source.stage.name());
        let help = "compile GLSL, or SPIR-V from `glslangValidator -gVS`, and do not strip the container";
        Err(refusal(message).help(help).into())
    }

    fn visit(&self, x: u32, row: u32) -> Option<&Visit> {
        self.visits[row as usize * self.draw.size[0] as usize + x as usize].as_ref()
    }

    /// What the shader writes to the output that the draw shows.
    fn color(&self, replay: &Replay<4>, lane: usize) -> [Number; 4] {
        let channel =
            |component| replay.result(Target::Output { location: self.draw.output.into(), component }, lane);
        [0, 1, 2, 3].map(|component| channel(component).unwrap_or(Number::both(f32::from(component == 3))))
    }

    fn replay_vertex(&self, number: u32) -> Result<(Vertex, Replay<'_, 1>), Error> {
        let reader = self.vertex.source.reader();
        let vertex = self.scene.run_vertex(number, &reader)?;
        let leaf = |op: Op, _| match op {
            Op::Input { variable, index } => Number::both(self.scene.attribute(number, variable, index)),
            _ => Number::UNKNOWN,
        };
        Ok((vertex, reader.replay(&self.scene.inputs, &leaf).ok_or_else(endless)?))
    }

    fn corner(&self, number: u32) -> Result<Rc<Corner>, Error> {
        if let Some(known) = self.corners.borrow().get(&number) {
            return Ok(Rc::clone(known));
        }
        let (vertex, replay) = self.replay_vertex(number)?;
        let targets = self.vertex.source.variables.results.iter().map(|result| result.target);
        let results = targets.filter_map(|target| Some((target, replay.result(target, 0)?))).collect();
        Ok(Rc::clone(self.corners.borrow_mut().entry(number).or_insert(Rc::new(Corner { vertex, results }))))
    }

    fn replay_quad(&self, quad: &Quad) -> Result<Replay<'_, 4>, Error> {
        let [a, b, c] = quad.vertices.map(|number| self.corner(number));
        let (corners, reader) = ([a?, b?, c?], self.fragment.source.reader());
        let vertices = corners.each_ref().map(|corner| &corner.vertex);
        self.scene.machine(Some(&reader))?.shade_again(quad, vertices);
        let leaf = |op: Op, lane: usize| {
            let pixel = &quad.pixels[lane];
            let interpolated = |target: Target, [first, second]: [f32; 2]| {
                let at = |corner: &Corner| {
                    corner.results.iter().find(|it| it.0 == target).map_or(Number::UNKNOWN, |it| it.1)
                };
                let [a, b, c] = corners.each_ref().map(|corner| at(corner));
                Number::from_fn(|side| {
                    side(&c) + first * (side(&a) - side(&c)) + second * (side(&b) - side(&c))
                })
            };
            match op {
                Op::Input { variable, index } => {
                    let input = &self.program.interfaces.fragment.inputs[variable as usize];
                    let (location, component) = input.place(index);
                    interpolated(
                        Target::Output { location, component },
                        if input.flat { [0.0; 2] } else { pixel.weights },
                    )
                }
                Op::FragCoord(0) => Number::both(pixel.x as f32 + 0.5),
                Op::FragCoord(1) => Number::both(pixel.y as f32 + 0.5),
                Op::FragCoord(2) => Number::both(pixel.depth as f32 / (1 << 20) as f32),
                Op::FragCoord(_) => {
                    Number::from_fn(|side| side(&interpolated(Target::Position(3), pixel.weights)).recip())
                }
                Op::FloatDestination(held) => {
                    let old = quad.old_colors.iter().find(|old| old.0 == held.target);
                    old.map_or(Number::UNKNOWN, |old| Number::both(old.1[lane][usize::from(held.channel)]))
                }
                Op::FrontFacing => Number::both(pixel.front_facing.into()),
                Op::PointCoord(axis) => match (quad.sprite, axis) {
                    (None, _) => Number::UNKNOWN,
                    (Some(false), 1..) => Number::both(1.0 - pixel.weights[1]),
                    _ => Number::both(pixel.weights[usize::from(axis != 0)]),
                },
                _ => Number::UNKNOWN,
            }
        };
        Ok(reader.replay(&self.scene.inputs, &leaf).ok_or_else(endless)?)
    }
}

/// `trace` with its steps, and with its result or why that is undefined.
fn finished(trace: Trace, result: Result<[f32; 4], Diagnostic>, steps: Vec<Step>) -> Trace {
    let trace = Trace { first_parting: steps.iter().position(|step| step.parts), steps, ..trace };
    match result {
        Ok(result) => Trace { result: Some(result), ..trace },
        Err(fault) => {
            let place = fault
                .place
                .as_ref()
                .map_or(String::new(), |place| format!("{}:{}: ", place.file, place.line));
            Trace { outcome: Outcome::Undefined, explanation: Some(place + &fault.message), ..trace }
        }
    }
}
