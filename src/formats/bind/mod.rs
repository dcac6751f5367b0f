//! The host1x words that bind a linked program and load its uniforms, so that a driver needs no knowledge of
//! the instruction memories or of the number formats.
//!
//! The words are for a channel whose class is already 3D (`0x60`).

mod commands;
mod header;
mod host1x;
mod uploads;

use crate::formats::reflect::{Source, UniformScalar};
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::Program;
use commands::Relocatable;
use uploads::Template;

/// Makes the command words for one program.
///
/// ```
/// use ar20c::bind::{Binder, DrawState};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
/// let binder = Binder::new(&program)?;
/// let bind = binder.commands(0);
/// assert!(bind.memory.is_empty(), "a program of one pass needs no GPU memory");
///
/// let buffer = [0u8; 256];
/// let upload = binder.upload(&DrawState::default(), |scalar| scalar.read(&buffer))?;
/// let stream = [bind.words, upload.words].concat();
/// # assert!(!stream.is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Binder {
    bind: Relocatable,
    template: Template,
}

/// Words for the channel, and words that they expect in GPU memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commands {
    /// host1x opcodes and their data.
    pub words: Vec<u32>,
    /// What to copy to the start of the program's GPU memory first. Only a program of several passes has any.
    pub memory: Vec<u32>,
}

/// The driver's state that programs can read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DrawState {
    /// The blend colour.
    pub blend_color: [f32; 4],
    /// The near and far ends of the depth range.
    pub depth_range: [f32; 2],
    /// The target's height, if `gl_FragCoord.y` must count from its last row in memory, as in a GL window.
    pub flipped_height: Option<u32>,
    /// `gl_InstanceIndex`.
    pub instance_index: u32,
    /// `gl_BaseVertex`.
    pub base_vertex: i32,
    /// `gl_BaseInstance`.
    pub base_instance: u32,
    /// `gl_DrawID`.
    pub draw_index: u32,
}

impl Default for DrawState {
    fn default() -> Self {
        DrawState {
            blend_color: [0.0; 4],
            depth_range: [0.0, 1.0],
            flipped_height: None,
            instance_index: 0,
            base_vertex: 0,
            base_instance: 0,
            draw_index: 0,
        }
    }
}

impl DrawState {
    fn value(&self, name: &str, index: u8) -> Option<f32> {
        use crate::isa::fragment::POSITION_OFFSET;
        let [near, far] = self.depth_range;
        let (scale, offset) = match self.flipped_height {
            Some(height) => (-1.0, POSITION_OFFSET + height as f32 - 1.0),
            None => (1.0, -POSITION_OFFSET),
        };
        match name {
            "blend_color" => self.blend_color.get(usize::from(index)).copied(),
            "depth_range" => [near, far, far - near].get(usize::from(index)).copied(),
            "window_y_scale" => Some(scale),
            "window_y_offset" => Some(offset),
            "instance_index" => Some(self.instance_index as f32),
            "base_vertex" => Some(self.base_vertex as f32),
            "base_instance" => Some(self.base_instance as f32),
            "draw_index" => Some(self.draw_index as f32),
            _ => None,
        }
    }
}

impl Binder {
    /// Prepares to bind `program`, which must have both stages.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let reflection = program.reflect();
        let (Some(vertex), Some(link), Some(fragment)) =
            (&reflection.vertex, &reflection.link, &reflection.fragment)
        else {
            let error =
                Diagnostic::error(Code::Inexpressible, "only a program with both stages can be bound");
            return Err(error
                .help("compile a vertex and a fragment module together, or use `ar20c link`")
                .into());
        };
        let template = Template::new(Some(vertex), Some(fragment));
        Ok(Binder { bind: commands::bind(vertex, link, fragment, &reflection.state, &template), template })
    }

    /// The words that load the code and set the program's registers, with culling off.
    ///
    /// `address` is where the GPU will find [`Commands::memory`], whose length does not depend on it. For a program
    /// of several passes the driver must also point register `0xe2a` at a parking buffer, or the GPU hangs.
    pub fn commands(&self, address: u32) -> Commands {
        let mut commands = self.bind.commands.clone();
        for &place in &self.bind.addresses {
            let word = place.of(&mut commands);
            *word = word.wrapping_add(address);
        }
        commands
    }

    /// The words that load the vertex constants and fragment uniforms, literals included, before a draw.
    ///
    /// `uniform` gives each scalar that the program reads, an integer as its float and a bool as 0 or 1. It is an
    /// error for it to give `None`.
    pub fn upload(
        &self,
        state: &DrawState,
        mut uniform: impl FnMut(&UniformScalar) -> Option<f32>,
    ) -> Result<Commands, Error> {
        let mut commands = self.template.commands.clone();
        for patch in &self.template.patches {
            let value = match &patch.source {
                Source::Uniform(scalar) => uniform(scalar),
                Source::Driver { driver, index } => state.value(driver, *index),
                Source::Bits { .. } => continue,
            };
            let missing =
                || Diagnostic::error(Code::BadOption, format!("no value was given for {}", patch.source));
            *patch.place.of(&mut commands) |= patch.encode(value.ok_or_else(missing)?);
        }
        Ok(commands)
    }
}

/// One word of some [`Commands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    in_memory: bool,
    index: usize,
}

impl Place {
    fn of(self, commands: &mut Commands) -> &mut u32 {
        if self.in_memory { &mut commands.memory[self.index] } else { &mut commands.words[self.index] }
    }
}
