//! A draw in the simulator, from its inputs to its picture.

use super::inputs::{Inputs, find};
use super::mesh::Mesh;
use super::{Draw, Image, invalid};
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::Program;
use crate::sim::{Checked, Fault, Machine, Probe, Target, Vertex};

/// The colour that marks an undefined pixel: magenta.
pub const UNDEFINED_COLOR: [u8; 4] = [255, 0, 255, 255];

/// The most causes of undefined pixels that one picture reports.
const MOST_CAUSES: usize = 8;

/// What a draw shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// Its undefined pixels are [`UNDEFINED_COLOR`], or black in a picture of depths.
    pub image: Image,
    /// If there are any: for each instruction at which they start, why, and how many there are.
    pub undefined: Option<Error>,
}

/// A program with all that it is drawn with and into.
pub(crate) struct Scene<'a> {
    program: &'a Program,
    draw: &'a Draw,
    checked: Checked<'a>,
    pub inputs: Inputs,
    pub mesh: Mesh<'a>,
    pub target: Target,
}

impl<'a> Scene<'a> {
    pub fn new(program: &'a Program, draw: &'a Draw) -> Result<Self, Error> {
        if program.vertex.is_none() {
            let help = "compile a vertex and a fragment module together, or use `ar20c link`";
            return Err(invalid("only a program with a vertex stage can draw").help(help).into());
        }
        let checked =
            Checked::new(program).map_err(|fault| Diagnostic::error(Code::Simulation, fault.to_string()))?;
        let target = draw.target(program)?;
        let (inputs, mesh) = (Inputs::new(program, draw, &target)?, Mesh::new(program, draw)?);
        Ok(Scene { program, draw, checked, inputs, mesh, target })
    }

    /// The error for a fault, at the line of its instruction.
    pub fn explain(&self, fault: &Fault) -> Diagnostic {
        let error = Diagnostic::error(Code::Simulation, fault.to_string());
        error.at(self.checked.origin(fault.place)).resolve(&self.program.sources, None)
    }

    pub fn machine<'m>(&'m self, probe: Option<&'m dyn Probe>) -> Result<Machine<'m>, Error> {
        Ok(Machine::new(&self.checked, &self.inputs).map_err(|fault| self.explain(&fault))?.with_probe(probe))
    }

    pub fn render(&mut self, probe: Option<&dyn Probe>) -> Result<(), Error> {
        let machine = Machine::new(&self.checked, &self.inputs);
        let outcome =
            machine.and_then(|machine| self.mesh.render(&machine.with_probe(probe), &mut self.target));
        Ok(outcome.map_err(|fault| self.explain(&fault))?)
    }

    pub fn run_vertex(&self, number: u32, probe: &dyn Probe) -> Result<Vertex, Error> {
        Ok(self.mesh.run_vertex(&self.machine(Some(probe))?, number).map_err(|fault| self.explain(&fault))?)
    }

    /// A scalar of an input at a vertex, whether or not the code reads it. It is NaN if the draw has none.
    pub fn attribute(&self, vertex: u32, variable: u32, index: u32) -> f32 {
        let input = &self.program.interfaces.vertex.inputs[variable as usize];
        if input.vertex_index || self.mesh.feeds(variable) {
            return self.mesh.scalar(vertex, variable, index);
        }
        let given = find(&self.draw.attributes, &input.name, &[]);
        let scalars = given.and_then(|all| all.get(vertex as usize).or(all.first()));
        scalars.and_then(|scalars| scalars.get(index as usize)).copied().unwrap_or(f32::NAN)
    }

    pub fn picture(&self) -> Picture {
        // The first fault at each place, its pixel in the picture, and how many pixels have one there.
        let mut causes: Vec<(Fault, [u32; 2], usize)> = Vec::new();
        let image = self.draw.shown(self.program, &self.target, &mut |fault, pixel| match causes
            .iter()
            .position(|cause| cause.0.place == fault.place)
        {
            Some(known) => causes[known].2 += 1,
            None => causes.extend((causes.len() < MOST_CAUSES).then_some((fault, pixel, 1))),
        });
        let explain = |(fault, [x, y], count): &(Fault, [u32; 2], usize)| {
            let error = self.explain(fault).note(format!("this leaves {count} pixel(s) undefined"));
            error.help(format!("`ar20c debug --pixel {x},{y}` shows the lines that lead there"))
        };
        Picture {
            image,
            undefined: (!causes.is_empty()).then(|| causes.iter().map(explain).collect::<Vec<_>>().into()),
        }
    }
}
