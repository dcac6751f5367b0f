//! A strict simulator of the vertex processor, the link program and the fragment pipeline.
//!
//! It needs only machine code and its tables, and shares no logic with the compiler. [`Checked::new`]
//! refuses a program that breaks an encoding or timing rule. A [`Machine`] then runs it, and follows
//! undefined values: one is an error only once it reaches a position, a jump, a kill or a store.
//!
//! ```text
//! let checked = Checked::new(&program)?;
//! let machine = Machine::new(&checked, &bindings)?;
//! let vertex = machine.run_vertex(|variable, index| ...)?;
//! machine.draw(&[a, b, c], &mut target)?;
//! let rgba = target.color(0, x, y)?;
//! ```

mod fault;
mod fragment;
mod image;
mod probe;
mod raster;
mod rules;
mod shapes;
mod target;
#[cfg(test)]
pub(crate) mod tests;
mod texture;
mod tram;
mod unit;
mod vertex;

use std::sync::LazyLock;

pub(crate) use fault::Fault;
pub use image::Image;
pub(crate) use probe::{Probe, Quad, Read};
pub(crate) use rules::Checked;
pub(crate) use target::Target;
pub use texture::{Filter, Texture, Wrap};
pub(crate) use unit::Lookup;
pub(crate) use vertex::Vertex;

use crate::isa::number::Part;
use crate::model::interface::{DriverValue, UniformScalar};
use crate::model::program::{FragmentProgram, LoadSource, VertexProgram};
use fault::Place;

/// What the application and the driver supply to a draw.
pub(crate) trait Bindings {
    /// A uniform's scalar, with an int or a bool converted to a float.
    fn uniform(&self, scalar: UniformScalar) -> f32;

    /// [`Target::driver_value`] gives those that follow from the target.
    fn driver(&self, value: DriverValue) -> f32;

    /// The filtered texel of one of the fragment interface's samplers. `None` only if that needs gradients and the
    /// lookup has none.
    fn sample(&self, sampler: u32, lookup: &Lookup) -> Option<[f32; 4]>;
}

/// The code that a load puts in `part` of a fragment uniform, or with no part in a vertex constant.
fn load_bits(bindings: &dyn Bindings, source: LoadSource, part: Option<Part>) -> u32 {
    let value = match source {
        LoadSource::Uniform(scalar) => bindings.uniform(scalar),
        LoadSource::Driver(value) => bindings.driver(value),
        LoadSource::Bits(bits) => return bits,
    };
    part.map_or(value.to_bits(), |part| part.encode(value))
}

/// A program with its constants and uniforms loaded.
pub(crate) struct Machine<'a> {
    /// Leaves out the rounding of texels to fx10. No compiler can avoid that rounding, so a test uses this to
    /// tell it from a fault.
    pub exact_texels: bool,
    code: &'a Checked<'a>,
    vertex: &'a VertexProgram,
    fragment: &'a FragmentProgram,
    bindings: &'a dyn Bindings,
    probe: Option<&'a dyn Probe>,
    constants: vertex::Constants,
    /// The uniform registers as each pass finds them.
    uniforms: Vec<fragment::Uniforms>,
}

impl<'a> Machine<'a> {
    /// A vertex stage without a fragment stage draws depth alone.
    pub fn new(code: &'a Checked<'a>, bindings: &'a dyn Bindings) -> Result<Self, Fault> {
        static NO_FRAGMENT: LazyLock<FragmentProgram> = LazyLock::new(FragmentProgram::default);
        let Some(vertex) = &code.program.vertex else {
            return Err(Fault::new(Place::Program, "only a program with a vertex stage can run"));
        };
        let fragment = code.program.fragment.as_ref().unwrap_or(&NO_FRAGMENT);
        let constants = vertex::load_constants(vertex, bindings);
        let uniforms = fragment::load_uniforms(fragment, bindings);
        Ok(Machine {
            exact_texels: false,
            probe: None,
            code,
            vertex,
            fragment,
            bindings,
            constants,
            uniforms,
        })
    }
}

/// Runs the vertex stage of a program that need not have a fragment stage.
pub(crate) fn run_vertex_alone(
    code: &Checked,
    bindings: &dyn Bindings,
    attribute: impl Fn(u32, u32) -> f32,
) -> Result<Vertex, Fault> {
    Machine::new(code, bindings)?.run_vertex(attribute)
}
