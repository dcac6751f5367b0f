//! The library's entry point: runs the passes in order and turns what they find into a result.

pub(crate) mod generate;
pub(crate) mod glsl;
mod ir_text;
mod load;
mod passes;
mod session;
mod untested;
mod variables;

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

pub(crate) use session::{Session, Stopped};

use crate::formats::reflect::Reflection;
use crate::frontend::lift;
use crate::frontend::read::Module;
use crate::ir::Shader;
use crate::ir::trace::Trace;
pub(crate) use crate::model::compiled::Compiled;
use crate::model::diagnostic::Error;
use crate::model::interface::Stage;
use crate::model::options::{Options, Specialization};
use crate::model::program::Program;

/// One SPIR-V module, in either byte order.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub(crate) name: &'a str,
    pub(crate) spirv: &'a [u8],
    pub(crate) stage: Option<Stage>,
}

impl<'a> Input<'a> {
    /// A module with the name that diagnostics give it. The name has no effect on any output.
    pub fn new(name: &'a str, spirv: &'a [u8]) -> Self {
        Input { name, spirv, stage: None }
    }

    /// The module as that of one stage: it must have an entry point for it, and those of other stages are ignored.
    #[must_use]
    pub fn for_stage(self, stage: Stage) -> Self {
        Input { stage: Some(stage), ..self }
    }

    /// Whether `given` would set a specialization constant of this module. A damaged module has none.
    pub fn has_constant(&self, given: &Specialization) -> bool {
        let is_meant = |stage| [self.stage, given.stage].iter().flatten().all(|&wanted| wanted == stage);
        Module::parse(self.spirv).is_ok_and(|module| {
            module.entry_points.iter().any(|point| is_meant(point.stage))
                && lift::has_constant(&module, &given.constant)
        })
    }
}

/// The compiler. One can serve any number of requests, and no request affects the result of another.
///
/// No input makes a request panic: a fault of the compiler comes back as an [`Error`] that
/// [is internal](Error::is_internal).
///
/// ```
/// use ar20c::{Compiler, Input, OptLevel, Options};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let vertex = std::fs::read("testdata/shaders/sprite.vert.spv")?;
/// let fragment = std::fs::read("testdata/shaders/sprite.frag.spv")?;
/// let inputs = [Input::new("sprite.vert.spv", &vertex), Input::new("sprite.frag.spv", &fragment)];
///
/// let mut options = Options::default();
/// options.level = OptLevel::O2;
/// options.blend = Some("GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA".parse()?);
///
/// let program = Compiler::new().compile(&inputs, &options)?.output;
/// assert!(program.reflect().fragment.is_some_and(|fragment| fragment.reads_destination));
/// # Ok(()) }
/// ```
#[derive(Debug, Default)]
pub struct Compiler {
    trace: Trace,
}

impl Compiler {
    /// A compiler that records no dumps and no times.
    pub fn new() -> Self {
        Compiler::default()
    }

    /// Compiles a vertex shader, a fragment shader, or both, which it links. The order of `inputs` is free.
    pub fn compile(&mut self, inputs: &[Input], options: &Options) -> Result<Compiled, Error> {
        self.session(inputs, options, |session| session.compile())
    }

    /// As [`Program::to_container`], timed as the pass `container`.
    pub fn write_container(&mut self, program: &Program) -> Vec<u8> {
        self.trace.time("container", || program.to_container())
    }

    /// Runs the interface checks and budgets on modules of any stages, without compiling them.
    ///
    /// Every fault is reported, not only the first. The output lists the stages that were checked.
    pub fn check(&mut self, inputs: &[Input], options: &Options) -> Result<Compiled<Vec<Stage>>, Error> {
        self.session(inputs, options, |session| {
            let shaders = session.lift_all()?;
            session.diagnostics.extend(crate::link::check(&shaders.iter().collect::<Vec<_>>()).diagnostics);
            Ok(shaders.iter().map(|shader| shader.stage).collect())
        })
    }

    /// The interface of each entry point that `options` selects, of any stage, without compiling it.
    pub fn reflect(&mut self, input: Input, options: &Options) -> Result<Compiled<Vec<Reflection>>, Error> {
        self.session(&[input], options, |session| {
            let reflect = |shader: &Shader| {
                let resources = crate::link::check(&[shader]).resources;
                Reflection::of_shader(shader.stage, &shader.entry, &shader.interface, resources)
            };
            Ok(session.lift_all()?.iter().map(reflect).collect())
        })
    }

    /// The IR of each entry point, of any stage, as lifted. The text is for people and may change in any release.
    pub fn ir(
        &mut self,
        inputs: &[Input],
        options: &Options,
    ) -> Result<Compiled<Vec<(Stage, String)>>, Error> {
        self.session(inputs, options, |session| {
            let shaders = session.lift_all()?;
            Ok(shaders
                .iter()
                .map(|shader| (shader.stage, ir_text::shader(shader, &session.sources)))
                .collect())
        })
    }

    /// The name and purpose of each pass, in the order in which they run. They may change in any release.
    pub fn passes() -> impl Iterator<Item = (&'static str, &'static str)> {
        passes::PASSES.iter().map(|pass| (pass.name, pass.job))
    }

    /// From now on, records the program after `pass`, or after every pass for `all`.
    pub fn print_after(&mut self, pass: &str) {
        self.trace.print_after.push(pass.to_owned());
    }

    /// What has been recorded since the last call, with a heading for each dump.
    pub fn take_dumps(&mut self) -> String {
        let dumps = self.trace.dumps.drain(..);
        dumps
            .map(|dump| format!("; ---- {} after {} ----\n{}\n", dump.stage.name(), dump.pass, dump.text))
            .collect()
    }

    /// From now on, adds up the time that each pass takes.
    pub fn time_passes(&mut self) {
        self.trace.times = Some(Default::default());
    }

    /// The time of each pass since the last call; nothing unless [`Compiler::time_passes`] was called.
    pub fn take_times(&mut self) -> Vec<(&'static str, Duration)> {
        let Some(times) = self.trace.times.as_mut().map(std::mem::take) else { return Vec::new() };
        Compiler::passes().map(|(name, _)| (name, times.get(name).copied().unwrap_or_default())).collect()
    }

    /// Runs `work` on a new session, and resolves its diagnostics.
    pub(crate) fn session<T>(
        &mut self,
        inputs: &[Input],
        options: &Options,
        work: impl FnOnce(&mut Session) -> Result<T, Stopped>,
    ) -> Result<Compiled<T>, Error> {
        self.trace.verifies = options.verify;
        // All that outlives a panic is the trace, which no pass reads.
        let run = AssertUnwindSafe(|| {
            let mut session = Session::new(inputs, options, &mut self.trace);
            let output = session.check_disabled_passes().and_then(|()| work(&mut session));
            session.finish(output)
        });
        let error = match (panic::catch_unwind(run), self.trace.broken.take()) {
            (Ok(result), None) => return result,
            (_, Some(broken)) => broken.into(),
            (Err(payload), None) => Error::from_panic(&*payload),
        };
        Err(inputs.last().into_iter().fold(error, |error, input| error.in_module(input.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_comes_back_as_an_internal_error() {
        let inputs = [Input::new("a.spv", &[])];
        let outcome = Compiler::new().session::<()>(&inputs, &Options::default(), |_| panic!("slot {}", 5));
        let error = outcome.unwrap_err();
        assert!(error.is_internal());
        assert!(error.to_string().starts_with("a.spv: error[E0001]") && error.to_string().contains("slot 5"));
    }
}
