//! What the execution modes of a vertex or fragment entry point ask, and the refusal of those that AR20 cannot give.

use spirv::{Decoration, ExecutionMode as Mode, Op, StorageClass};

use super::known::{self, Fate};
use super::{Lifter, refusal};
use crate::frontend::read::{Id, Instruction};
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::Stage;

/// The modes that change what is lifted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Modes {
    /// `gl_FragCoord` lacks the half pixel.
    pub whole_centres: bool,
    /// `gl_FragCoord.y` counts from the other edge than the driver's rows do.
    pub against_rows: bool,
    pub early_tests: bool,
    /// Outputs with an offset in a buffer are captured.
    pub captures: bool,
}

impl Lifter<'_> {
    pub(super) fn read_modes(&mut self) -> Outcome<()> {
        if !self.is_compiled() {
            return Ok(());
        }
        let module = self.module;
        for instruction in module.mode_instructions(self.entry) {
            self.budget.pass_over(module.globals.len())?;
            let mode = Mode::from_u32(instruction.word(2));
            match mode {
                Some(Mode::PixelCenterInteger) => self.modes.whole_centres = true,
                Some(Mode::OriginUpperLeft) => {
                    self.modes.against_rows = self.reads_place() && self.is_for_opengl()
                }
                Some(Mode::EarlyFragmentTests) => self.modes.early_tests = true,
                Some(Mode::Xfb) => self.modes.captures = true,
                _ => {}
            }
            if let Some(refusal) = self.mode_refusal(mode, instruction) {
                self.refuse_effect(self.math.refusal(refusal), &[]);
            }
        }
        // An empty sample mask comes before the tests.
        self.interface.early_tests = self.modes.early_tests && !self.fixed.covers_nothing;
        module
            .functions
            .iter()
            .for_each(|function| self.check_flags(Op::Function, module.at(function.offset)));
        Ok(())
    }

    /// Whether the stage is one that AR20 runs. Others are lifted only for their interface.
    pub(super) fn is_compiled(&self) -> bool {
        matches!(self.stage, Stage::Vertex | Stage::Fragment)
    }

    fn mode_refusal(&self, mode: Option<Mode>, instruction: Instruction<'_>) -> Option<Diagnostic> {
        let width = instruction.word(3);
        let cause = match mode {
            Some(Mode::DenormPreserve) => "flushes the smallest numbers to zero",
            Some(Mode::SignedZeroInfNanPreserve) => "does not keep signed zeros, infinities and NaN",
            Some(Mode::RoundingModeRTZ) => "does not round towards zero",
            Some(Mode::RoundingModeRTE) if width == 16 => "computes 16-bit floats with more bits",
            _ if mode.and_then(known::execution_mode).is_some_and(|fate| fate != Fate::Refused) => {
                return None;
            }
            _ => {
                let name = mode.map_or(instruction.word(2).to_string(), |mode| format!("{mode:?}"));
                let cause =
                    format!("AR20 cannot honour the execution mode {name} in a {} shader", self.stage.name());
                return Some(refusal::unsupported(
                    cause,
                    "remove the layout qualifier or attribute that sets it",
                ));
            }
        };
        // Any use of 64-bit floats is refused by itself.
        let is_used = width != 64 && self.globals().any(|it| it.is(Op::TypeFloat) && it.word(2) == width);
        let cause = format!("AR20 {cause}, so it cannot honour the float controls of {:?}", mode?);
        is_used.then(|| refusal::unsupported(cause, "build the shader without that execution mode"))
    }

    fn globals(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.module.globals.iter().map(|global| self.module.at(global.offset))
    }

    fn reads_place(&self) -> bool {
        let is_place = |&id: &Id| {
            self.module.decoration(id, Decoration::BuiltIn) == Some(spirv::BuiltIn::FragCoord as u32)
        };
        self.entry.interface.iter().any(is_place)
    }

    /// Whether the module shows that it is for OpenGL, whose rows count from the bottom. Every module for Vulkan has
    /// the origin at the upper left, as Vulkan's rows have.
    fn is_for_opengl(&self) -> bool {
        let is_loose = |variable: Instruction<'_>| {
            variable.is(Op::Variable)
                && variable.word(3) == StorageClass::UniformConstant as u32
                && self.module.decoration(variable.word(2), Decoration::Location).is_some()
        };
        self.globals().any(is_loose)
            || self.module.processes().iter().any(|it| it.starts_with("client opengl"))
    }

    /// Refuses an instruction whose mask has a flag of a later revision.
    pub(super) fn check_flags(&mut self, op: Op, instruction: Instruction<'_>) {
        let flags = known::unknown_flags(op, |index| instruction.word(index));
        if flags != 0 {
            let cause = format!("an Op{op:?} has the flags {flags:#x}, which ar20c does not know");
            self.refuse_effect(
                self.math.refusal(refusal::unsupported(cause, "build without the extension")),
                &[],
            );
        }
    }

    /// The first decoration of an id, or of one of its members, that keeps it from being compiled.
    pub(super) fn refused_decoration(&self, id: Id, member: Option<u32>) -> Option<u32> {
        self.module
            .decoration_numbers(id, member)
            .find(|&it| known::refuses_decoration(it) && self.is_compiled())
    }
}
