//! The host1x words that bind a linked program and load its uniforms, so that a driver needs no knowledge of
//! the instruction memories or of the number formats.
//!
//! The words are for a channel whose class is already 3D (`0x60`). They are planned once, here; the C runtime reads
//! the same plan from the container.

mod buffers;
mod commands;
mod gather;
pub(crate) mod header;
pub(crate) mod host1x;
mod replay;
pub(crate) mod sequencer;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod uploads;

pub use buffers::Buffer;
pub use replay::Recording;

use crate::formats::reflect::{Resolver, Source, UniformScalar};
use crate::formats::state;
use crate::isa::fragment::POSITION_OFFSET;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::{LoadSource, Program};
use commands::Bind;
use gather::Gather;
use uploads::Template;

/// Makes the command words for one program.
///
/// ```
/// use ar20c::bind::{Binder, Channel, DrawState};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
/// let binder = Binder::new(&program)?;
/// let mut channel = Channel::new(Some(22), 3);
/// let bind = binder.bind(&mut channel);
/// assert!(bind.memory.is_empty(), "a program of one pass needs no GPU memory");
///
/// let zeros = [0u8; 256];
/// let buffers = vec![&zeros[..]; binder.buffers().len()];
/// let upload = binder.upload_buffers(&DrawState::default(), &buffers)?;
/// let stream = [bind.words, upload.words].concat();
/// # assert!(!stream.is_empty());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Binder {
    bind: Bind,
    template: Commands,
    by_buffer: Gather,
    buffers: Vec<Buffer>,
    by_value: Gather,
    /// Each uniform among the values of `by_value`, or else its position among the draw state's.
    values: Vec<Result<UniformScalar, usize>>,
    parking_bytes: u32,
    spill_bytes: u32,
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

/// What the driver knows of its channel. Keep one for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Channel {
    /// The GPU address of [`Commands::memory`]. Like the next two, it is a multiple of 32.
    pub memory: u32,
    /// The GPU address of [`Binder::parking_bytes`] bytes, which programs can share.
    pub parking: u32,
    /// The GPU address of [`Binder::spill_bytes`] bytes, which programs can share.
    pub spill: u32,
    /// Bits 15 to 17 of register `0x343`: the front face and culling.
    pub culling: u32,
    /// Register `0x402`, as it would be for a program that does not discard.
    pub stencil_control: u32,
    /// Register `0x403`, likewise.
    pub depth_control: u32,
    /// Whether the target's first row in memory is its top: a GL window, or any target of a Vulkan-style driver.
    pub top_row_first: bool,
    /// The value in register `0xe21`, or 0 if that is not known. A bind that changes it waits for earlier draws.
    pub tram_setup: u32,
    /// The syncpoint that this wait increments. Without one the driver must make its own wait.
    pub syncpoint: Option<u8>,
    /// The wait base that it counts from.
    pub wait_base: u8,
    /// The increments since the base, so count your own here too.
    pub wait_offset: u16,
}

impl Channel {
    /// No addresses, no culling, and the depth and stencil tests off.
    pub fn new(syncpoint: Option<u8>, wait_base: u8) -> Self {
        Channel {
            memory: 0,
            parking: 0,
            spill: 0,
            culling: 0,
            stencil_control: 0x48,
            depth_control: 0x710,
            top_row_first: false,
            tram_setup: 0,
            syncpoint,
            wait_base,
            wait_offset: 0,
        }
    }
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
    /// In the order of [`gather::driver_slot`].
    fn values(&self) -> [f32; 13] {
        let ([red, green, blue, alpha], [near, far]) = (self.blend_color, self.depth_range);
        let (scale, offset) = match self.flipped_height {
            Some(height) => (-1.0, POSITION_OFFSET + height as f32 - 1.0),
            None => (1.0, -POSITION_OFFSET),
        };
        let [instance, base_instance, draw] =
            [self.instance_index, self.base_instance, self.draw_index].map(|number| number as f32);
        let base_vertex = self.base_vertex as f32;
        [
            red,
            green,
            blue,
            alpha,
            near,
            far,
            far - near,
            scale,
            offset,
            instance,
            base_vertex,
            base_instance,
            draw,
        ]
    }
}

impl Binder {
    /// Prepares to bind `program`, which must have both stages.
    pub fn new(program: &Program) -> Result<Self, Error> {
        let Some(fragment) = program.fragment.as_ref().filter(|_| program.is_linked()) else {
            let error =
                Diagnostic::error(Code::Inexpressible, "only a program with both stages can be bound");
            let help =
                "compile a vertex and a fragment module together, or a vertex module with `--depth-only`";
            return Err(error.help(help).into());
        };
        let (template, resolver) = (Template::new(program), Resolver::new(program));
        let (by_buffer, buffers) = buffers::by_buffer(program, &template);
        let (by_value, values) = buffers::by_value(program, &template);
        let resolve = |(source, _)| match source {
            LoadSource::Uniform(scalar) => Ok(resolver.uniform(scalar)),
            LoadSource::Driver(value) => Err(gather::driver_slot(value)),
            LoadSource::Bits(_) => unreachable!("literals leave no gap"),
        };
        Ok(Binder {
            bind: Bind::new(program, &template),
            template: template.commands,
            by_buffer,
            buffers,
            by_value,
            values: values.into_iter().map(resolve).collect(),
            parking_bytes: state::parking_bytes(fragment),
            spill_bytes: state::spill_bytes(fragment),
        })
    }

    /// The size of the buffer in which pixels wait between passes; 0 for a program of one pass.
    pub fn parking_bytes(&self) -> u32 {
        self.parking_bytes
    }

    /// The size of the buffer that the program spills to, or 0.
    pub fn spill_bytes(&self) -> u32 {
        self.spill_bytes
    }

    /// What [`Binder::upload_buffers`] reads.
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    /// The words that load the code and set each register that follows from the program. An upload must follow.
    ///
    /// The length of [`Commands::memory`] does not depend on `channel`.
    pub fn bind(&self, channel: &mut Channel) -> Commands {
        let before = std::mem::replace(&mut channel.tram_setup, self.bind.tram_setup());
        let waits = channel.syncpoint.is_some() && before != channel.tram_setup;
        channel.wait_offset = channel.wait_offset.wrapping_add(waits.into());
        let mut commands = self.bind.filled(channel);
        commands.words.drain(..if waits { 0 } else { self.bind.wait_words });
        commands
    }

    /// The part of [`Binder::bind`] that needs no state of the driver's but the `address` of [`Commands::memory`],
    /// with culling off.
    ///
    /// The driver must then wait before register `0xe21` changes, and write the addresses of the parking and spill
    /// buffers, the depth and stencil registers and the corners of sprites.
    pub fn commands(&self, address: u32) -> Commands {
        let mut commands = self.bind.filled(&Channel { memory: address, ..Channel::new(None, 0) });
        commands.words.drain(..self.bind.own_start);
        commands
    }

    /// `value` with the bits that the program needs in `register`. Use it for what you write to `0x343`, `0x402` or
    /// `0x403` while the program is bound.
    pub fn merge_register(&self, register: u32, value: u32) -> u32 {
        let row = self.bind.state.iter().find(|row| row.register == register);
        row.map_or(value, |row| value & !row.mask | row.value)
    }

    /// The words that load the vertex constants and fragment uniforms, literals included, before a draw.
    ///
    /// `buffers` has the little-endian bytes of each of [`Binder::buffers`].
    pub fn upload_buffers(&self, state: &DrawState, buffers: &[&[u8]]) -> Result<Commands, Error> {
        for (index, Buffer { name, size, .. }) in self.buffers.iter().enumerate() {
            let given = buffers.get(index).map_or(0, |bytes| bytes.len());
            if given < *size as usize {
                let message =
                    format!("buffer {index}, which holds `{name}`, needs {size} bytes and has {given}");
                return Err(Diagnostic::error(Code::BadOption, message).into());
            }
        }
        let mut commands = self.template.clone();
        self.by_buffer.follow(buffers, state, &mut commands);
        Ok(commands)
    }

    /// As [`Binder::upload_buffers`], for uniforms that are kept by name. It is many times slower.
    ///
    /// `uniform` gives each scalar that the program reads, an integer as its float and a bool as 0 or 1. It is an
    /// error for it to give `None`.
    pub fn upload(
        &self,
        state: &DrawState,
        mut uniform: impl FnMut(&UniformScalar) -> Option<f32>,
    ) -> Result<Commands, Error> {
        let missing = |scalar: &UniformScalar| {
            Diagnostic::error(
                Code::BadOption,
                format!("no value was given for {}", Source::Uniform(scalar.clone())),
            )
        };
        let mut bytes = Vec::with_capacity(4 * self.values.len());
        for value in &self.values {
            let value = match value {
                Ok(scalar) => uniform(scalar).or(scalar.initial).ok_or_else(|| missing(scalar))?,
                Err(slot) => state.values()[*slot],
            };
            bytes.extend(value.to_le_bytes());
        }
        let mut commands = self.template.clone();
        self.by_value.follow(&[&bytes], state, &mut commands);
        Ok(commands)
    }
}

/// One word of some [`Commands`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub in_memory: bool,
    pub index: usize,
}

impl Place {
    fn of(self, commands: &mut Commands) -> &mut u32 {
        if self.in_memory { &mut commands.memory[self.index] } else { &mut commands.words[self.index] }
    }
}
