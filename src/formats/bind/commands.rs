//! The words that load a program's code and set its registers, with a gap for all that the driver decides.
//!
//! They come in three parts: the wait for earlier draws, the registers that need the driver's state, and those that
//! follow from the program alone.

use super::sequencer::{self, Base, FETCH_CODE, RUN_ONLY, Tables};
use super::uploads::Template;
use super::{Channel, Commands, Place, host1x};
use crate::formats::state::{self, StateRegister, register};
use crate::isa::block::HEADER_WORDS;
use crate::isa::link::Instruction;
use crate::model::program::{FragmentProgram, Program, VertexProgram};

/// The bits of the link set-up that every driver sets, and those of the front face and culling.
const LINK_SETUP_FIXED: u32 = 0xb8e0_0000;
const CULLING: u32 = 7 << 15;

/// A value of the driver's. The order is that of the C runtime's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Memory,
    Parking,
    Spill,
    Culling,
    Stencil,
    Depth,
    MaxT,
    MinT,
    Syncpoint,
    Wait,
}

impl Input {
    fn of(self, channel: &Channel) -> u32 {
        let syncpoint = channel.syncpoint.map_or(0, u32::from);
        match self {
            Input::Memory => channel.memory,
            Input::Parking => channel.parking,
            Input::Spill => channel.spill,
            Input::Culling => channel.culling,
            Input::Stencil => channel.stencil_control,
            Input::Depth => channel.depth_control,
            Input::MaxT => f32::from(channel.top_row_first).to_bits(),
            Input::MinT => f32::from(!channel.top_row_first).to_bits(),
            Input::Syncpoint => syncpoint,
            Input::Wait => {
                syncpoint << 24 | u32::from(channel.wait_base) << 16 | u32::from(channel.wait_offset)
            }
        }
    }
}

/// Adds some bits of an input to a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fill {
    pub place: Place,
    pub input: Input,
    pub mask: u32,
}

/// The bind words of one program.
#[derive(Clone, Debug, Default)]
pub(super) struct Bind {
    pub commands: Commands,
    pub fills: Vec<Fill>,
    /// Where the first part ends, and where the third starts.
    pub wait_words: usize,
    pub own_start: usize,
    /// Each register that the program has a say in.
    pub state: Vec<StateRegister>,
}

impl Bind {
    /// Without both stages there are no words, and the memory has only the reloads.
    pub fn new(program: &Program, uploads: &Template) -> Self {
        let mut bind = Bind::default();
        bind.commands.memory.clone_from(&uploads.commands.memory);
        let (Some(vertex), Some(fragment), true) = (&program.vertex, &program.fragment, program.is_linked())
        else {
            return bind;
        };
        bind.state = state::modes(vertex, fragment);
        bind.state.extend(state::registers(vertex, fragment, &program.link));
        let code: usize = fragment.passes.iter().take(1).map(|pass| pass.code.len()).sum();
        bind.commands.words.reserve(64 + 4 * vertex.code.len() + 2 * program.link.len() + code);
        bind.fills.reserve(8);

        bind.wait();
        bind.wait_words = bind.commands.words.len();
        bind.shared_state(fragment);
        bind.own_start = bind.commands.words.len();
        bind.geometry(vertex, &program.link);
        bind.fragment(fragment, uploads);
        bind
    }

    /// The value of the register whose change must wait for earlier draws.
    pub fn tram_setup(&self) -> u32 {
        self.row(register::TRAM_SETUP).map_or(0, |row| row.value)
    }

    /// All the words, for a channel in this state.
    pub fn filled(&self, channel: &Channel) -> Commands {
        let mut commands = self.commands.clone();
        for fill in &self.fills {
            let word = fill.place.of(&mut commands);
            *word = word.wrapping_add(fill.input.of(channel) & fill.mask);
        }
        commands
    }

    fn row(&self, register: u32) -> Option<StateRegister> {
        self.state.iter().copied().find(|row| row.register == register)
    }

    /// Leaves a gap in the word that lies `back` words before the end so far.
    fn fill(&mut self, back: usize, input: Input, mask: u32) {
        let place = Place { in_memory: false, index: self.commands.words.len() - back };
        self.fills.push(Fill { place, input, mask });
    }

    fn write(&mut self, register: u32, value: u32) {
        host1x::incr(&mut self.commands.words, register, &[value]);
    }

    /// Writes those of `registers` that the program sets.
    fn write_rows(&mut self, registers: &[u32]) {
        for &register in registers {
            if let Some(row) = self.row(register) {
                self.write(register, row.value);
            }
        }
    }

    /// Primitives in flight have their rows of the TRAM, so its division must not change under them.
    fn wait(&mut self) {
        host1x::nonincr(&mut self.commands.words, host1x::INCREMENT_SYNCPOINT, &[host1x::READS_DONE]);
        self.fill(1, Input::Syncpoint, 0xff);
        host1x::set_class(&mut self.commands.words, host1x::HOST_CLASS);
        host1x::nonincr(&mut self.commands.words, host1x::WAIT_FROM_BASE, &[0]);
        self.fill(1, Input::Wait, u32::MAX);
        host1x::set_class(&mut self.commands.words, host1x::GR3D_CLASS);
    }

    fn shared_state(&mut self, fragment: &FragmentProgram) {
        let buffers = [
            (state::parking_bytes(fragment) > 0).then_some((register::PARKING_ADDRESS, Input::Parking)),
            (fragment.spill_slots > 0).then_some((register::SPILL_ADDRESS, Input::Spill)),
        ];
        // Both are written for every program, to undo what one that discards has cleared.
        let tests = [(register::STENCIL_CONTROL, Input::Stencil), (register::DEPTH_CONTROL, Input::Depth)];
        for (register, input) in buffers.into_iter().flatten().chain(tests) {
            let (mask, value) = self.row(register).map_or((0, 0), |row| (row.mask, row.value));
            self.write(register, value);
            self.fill(1, input, !mask);
        }
        if state::reads_point_coord(fragment) {
            host1x::incr(&mut self.commands.words, register::SPRITE_CORNERS, &[1f32.to_bits(), 0, 0, 0]);
            self.fill(3, Input::MaxT, u32::MAX);
            self.fill(1, Input::MinT, u32::MAX);
        }
    }

    fn geometry(&mut self, vertex: &VertexProgram, link: &[[u32; 2]]) {
        host1x::imm(&mut self.commands.words, register::VERTEX_CODE_INDEX, 0);
        host1x::nonincr(&mut self.commands.words, register::VERTEX_CODE, vertex.code.as_flattened());
        let links = self.row(register::LINK_SETUP).map_or(0, |row| row.value);
        self.write(register::LINK_SETUP, LINK_SETUP_FIXED | links);
        self.fill(1, Input::Culling, CULLING);
        // Link programs from assembly text, and from release 0.1, can lack the flags.
        let flagged = |&words| Instruction::decode(words).with_primitive_flags().encode().unwrap_or(words);
        let link: Vec<u32> = link.iter().flat_map(flagged).collect();
        host1x::incr(&mut self.commands.words, register::LINK_CODE, &link);
        self.write_rows(&[
            register::TRAM_SETUP,
            register::VERTEX_IO,
            register::POINT_SETUP,
            register::POINT_SIZE,
        ]);
    }

    fn fragment(&mut self, fragment: &FragmentProgram, uploads: &Template) {
        self.write_rows(&[register::LATE_WRITES, register::SPILL_FORMAT, register::PIXEL_PACKET]);
        let clear = |bind: &mut Bind, registers: &[u32]| {
            registers.iter().for_each(|&register| host1x::imm(&mut bind.commands.words, register, 0));
        };
        if let [only] = &fragment.passes[..] {
            clear(self, &[register::SEQUENCER_START, register::QUAD_COUNTER]);
            self.write_rows(&[register::SEQUENCER_SETUP]);
            clear(self, &[register::EXEC_COUNTER, register::MFU_COUNTER, register::PACKET_COUNTER]);
            self.write(register::SEQUENCER_TABLE, RUN_ONLY | sequencer::execs(only));
            self.write_rows(&[register::EXECS_BEFORE_STORE]);
            self.commands.words.extend(&only.code[HEADER_WORDS..]);
        } else {
            clear(self, &[register::QUAD_COUNTER]);
            self.write_rows(&[register::SEQUENCER_SETUP, register::EXECS_BEFORE_STORE]);
            let fetch = self.lay_out(fragment, uploads);
            host1x::incr(&mut self.commands.words, register::SEQUENCER_TABLE, &fetch);
            self.fill(1, Input::Memory, u32::MAX);
            clear(self, &[register::SEQUENCER_START]);
        }
    }

    /// Puts the code and the tables in memory after the reloads. Returns the command that fetches the first table.
    fn lay_out(&mut self, fragment: &FragmentProgram, uploads: &Template) -> [u32; 2] {
        let tables = Tables::new(&fragment.passes, &uploads.reload_words);
        let memory = &mut self.commands.memory;
        let code_start = memory.len();
        fragment.passes.iter().for_each(|pass| memory.extend(&pass.code));
        let tables_start = memory.len();
        memory.extend(&tables.words);
        for &(index, base) in &tables.addresses {
            let start = match base {
                Base::Reloads => 0,
                Base::Code => code_start,
                Base::Tables => tables_start,
            };
            let place = Place { in_memory: true, index: tables_start + index };
            memory[place.index] += 4 * start as u32;
            self.fills.push(Fill { place, input: Input::Memory, mask: u32::MAX });
        }
        [FETCH_CODE | tables.first_words as u32, 4 * tables_start as u32]
    }
}
