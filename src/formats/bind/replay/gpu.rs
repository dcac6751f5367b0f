//! The registers and instruction memories of the 3D unit, as host1x opcodes and the sequencer fill them.

use rustc_hash::FxHashMap;

use super::{Fault, Recording};
use crate::formats::bind::host1x::{self, GR3D_CLASS, HOST_CLASS};
use crate::formats::bind::sequencer::{
    COUNT, FETCH_CODE, FETCH_UNIFORMS, JUMP, RUN_AND_CONTINUE, RUN_LAST, RUN_ONLY, TABLE_COMMANDS,
};
use crate::formats::state::register;
use crate::isa::block::MAGIC;
use crate::isa::fragment::{PASS_ENTRIES, UNIFORMS};

/// Writing it starts a draw.
const DRAW: u32 = 0x123;
const FLUSH: u32 = 0x500;
/// The most commands of one batch. Each pass takes three or four.
const MAX_COMMANDS: usize = 4096;

/// A memory that is written through one register, at the word that another names.
struct Port {
    data: u32,
    index: u32,
    words: usize,
    holds: &'static str,
}

/// The fragment tables are in the order of an AR20-BIN block.
const PORTS: [Port; 10] = [
    Port {
        data: register::VERTEX_CODE,
        index: register::VERTEX_CODE_INDEX,
        words: 1024,
        holds: "vertex code",
    },
    Port {
        data: register::CONSTANTS,
        index: register::CONSTANT_INDEX,
        words: 1024,
        holds: "vertex constants",
    },
    Port { data: 0x541, index: 0x540, words: PASS_ENTRIES, holds: "PSEQ words" },
    Port { data: 0x601, index: 0x600, words: PASS_ENTRIES, holds: "MFU schedule" },
    Port { data: 0x604, index: register::MFU_COUNTER, words: 2 * PASS_ENTRIES, holds: "MFU instructions" },
    Port { data: 0x701, index: 0x700, words: PASS_ENTRIES, holds: "TEX words" },
    Port { data: 0x801, index: 0x800, words: PASS_ENTRIES, holds: "ALU schedule" },
    Port { data: 0x804, index: register::PACKET_COUNTER, words: 8 * PASS_ENTRIES, holds: "packets" },
    Port { data: 0x806, index: 0x805, words: PASS_ENTRIES, holds: "complement words" },
    Port { data: 0x901, index: 0x900, words: PASS_ENTRIES, holds: "DW words" },
];
const FIRST_FRAGMENT_PORT: usize = 2;

struct Memory {
    words: Vec<Option<u32>>,
    next: Option<usize>,
    /// The word after the last that was written.
    end: usize,
}

/// One pass, as the sequencer ran it.
pub(super) struct Loaded {
    /// As AR20-BIN.
    pub block: Vec<u32>,
    pub uniforms: [Option<u32>; UNIFORMS],
}

/// How far the channel has come in waiting for the last draw.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Done,
    InFlight,
    Signalled(u32),
}

pub(super) struct Gpu<'a> {
    recording: &'a Recording,
    class: u32,
    registers: FxHashMap<u32, u32>,
    memories: [Memory; PORTS.len()],
    work: Work,
    /// The command that the sequencer obeys next.
    command: usize,
}

impl<'a> Gpu<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let memories = PORTS.map(|port| Memory { words: vec![None; port.words], next: None, end: 0 });
        Gpu {
            recording,
            class: GR3D_CLASS,
            registers: FxHashMap::default(),
            memories,
            work: Work::Done,
            command: 0,
        }
    }

    pub fn register(&self, register: u32) -> Result<u32, Fault> {
        self.registers
            .get(&register)
            .copied()
            .ok_or_else(|| format!("register {register:#x} is never written"))
    }

    pub fn obey(&mut self, mut words: &[u32]) -> Result<(), Fault> {
        while let Some(&opcode) = words.split_off_first() {
            let (first, count) = (opcode >> 16 & 0xfff, opcode & 0xffff);
            let masked =
                |mask: u32| (0..16).filter(|bit| mask >> bit & 1 != 0).map(|bit| first + bit).collect();
            let registers: Vec<u32> = match opcode >> 28 {
                host1x::SET_CLASS => {
                    self.class = count >> 6;
                    masked(count & 0x3f)
                }
                host1x::INCR => (first..first + count).collect(),
                host1x::NONINCR => vec![first; count as usize],
                host1x::MASK => masked(count),
                host1x::IMM => {
                    self.write(first, count)?;
                    continue;
                }
                _ => return Err(format!("{opcode:08x} is not an opcode that writes registers")),
            };
            let cut_short =
                || format!("opcode {opcode:08x} needs {} more words than there are", registers.len());
            let values = words.split_off(..registers.len()).ok_or_else(cut_short)?;
            registers.iter().zip(values).try_for_each(|(&register, &value)| self.write(register, value))?;
        }
        Ok(())
    }

    fn write(&mut self, register: u32, value: u32) -> Result<(), Fault> {
        match (self.class, register) {
            // Conditions 1 and 2 both follow the last read of the TRAM.
            (GR3D_CLASS, host1x::INCREMENT_SYNCPOINT)
                if self.work != Work::Done && matches!(value >> 8, 1 | 2) =>
            {
                self.work = Work::Signalled(value & 0xff);
            }
            (HOST_CLASS, host1x::WAIT | host1x::WAIT_FROM_BASE)
                if self.work == Work::Signalled(value >> 24) =>
            {
                self.work = Work::Done;
            }
            (GR3D_CLASS, DRAW) => self.work = Work::InFlight,
            (GR3D_CLASS, register::SEQUENCER_START) => self.command = 0,
            (GR3D_CLASS, register::TRAM_SETUP)
                if self.work != Work::Done && self.register(register) != Ok(value) =>
            {
                return Err(format!("register {register:#x} changes with no wait for the draw before it"));
            }
            _ => {}
        }
        if self.class != GR3D_CLASS {
            return Ok(());
        }
        self.registers.insert(register, value);
        for (port, memory) in PORTS.iter().zip(&mut self.memories) {
            if register == port.index || register == register::EXEC_COUNTER && port.words == PASS_ENTRIES {
                (memory.next, memory.end) = (Some(value as usize % port.words), 0);
            } else if register == port.data {
                let at =
                    memory.next.ok_or_else(|| format!("no counter is reset before the {}", port.holds))?;
                memory.words[at] = Some(value);
                (memory.next, memory.end) = (Some((at + 1) % port.words), at + 1);
            }
        }
        Ok(())
    }

    fn words(&self, port: usize, count: usize) -> Result<Vec<u32>, Fault> {
        let words = self.memories[port].words.get(..count).and_then(|words| words.iter().copied().collect());
        words.ok_or_else(|| {
            format!("the first {count} words of the {} are not all written", PORTS[port].holds)
        })
    }

    /// The instructions up to the last that was written.
    pub fn vertex_code(&self) -> Result<Vec<[u32; 4]>, Fault> {
        Ok(self.words(0, self.memories[0].end.next_multiple_of(4).max(4))?.as_chunks().0.to_vec())
    }

    /// Each component that has a value, by its index.
    pub fn constants(&self) -> impl Iterator<Item = (usize, u32)> {
        self.memories[1].words.iter().enumerate().filter_map(|(index, &bits)| Some((index, bits?)))
    }

    /// The passes of a batch of pixels. Several are run twice, since each batch starts where the last one ended.
    pub fn run_sequencer(&mut self) -> Result<Vec<Loaded>, Fault> {
        if self.class != GR3D_CLASS {
            return Err("they leave the channel in another class than 3D".into());
        }
        self.register(register::SEQUENCER_START)?;
        self.register(register::QUAD_COUNTER)?;
        let mut first = self.run_batch()?;
        if first.len() > 1 {
            let second = self.run_batch()?;
            if !first.iter().map(|pass| &pass.block).eq(second.iter().map(|pass| &pass.block)) {
                return Err("the second batch of pixels runs other code than the first".into());
            }
            // A register has a value for a pass only if every batch finds the same one.
            for (pass, again) in first.iter_mut().zip(second) {
                pass.uniforms =
                    std::array::from_fn(|at| pass.uniforms[at].filter(|&it| again.uniforms[at] == Some(it)));
            }
        }
        Ok(first)
    }

    fn run_batch(&mut self) -> Result<Vec<Loaded>, Fault> {
        let mut passes = Vec::new();
        for _ in 0..MAX_COMMANDS {
            let (number, entry) = (self.command, register::SEQUENCER_TABLE + 2 * self.command as u32);
            let (word, count) = self.register(entry).map(|word| (word, (word & COUNT) as usize))?;
            self.command = (number + 1) % TABLE_COMMANDS;
            match word & !COUNT {
                FETCH_UNIFORMS | FETCH_CODE => {
                    self.obey(&self.recording.fetch(self.register(entry + 1)?, count)?)?
                }
                JUMP => self.command = (number + count) % TABLE_COMMANDS,
                RUN_AND_CONTINUE => passes.push(self.loaded(count, true)?),
                RUN_LAST if !passes.is_empty() => {
                    passes.push(self.loaded(count, true)?);
                    return Ok(passes);
                }
                RUN_ONLY if passes.is_empty() => return Ok(vec![self.loaded(count, false)?]),
                _ => return Err(format!("the sequencer cannot obey command {number}, {word:08x}")),
            }
        }
        Err("the sequencer never comes to a last pass".into())
    }

    /// The pass of `execs` EXECs that the instruction memories hold.
    fn loaded(&self, execs: usize, is_one_of_several: bool) -> Result<Loaded, Fault> {
        let rows = (self.register(register::PIXEL_PACKET)? & 3) + 1;
        let mut block = [MAGIC, [rows, execs as u32]].concat();
        if is_one_of_several {
            let counters = [register::EXEC_COUNTER, register::MFU_COUNTER, register::PACKET_COUNTER];
            counters.into_iter().for_each(|counter| host1x::incr(&mut block, counter, &[0]));
        }
        for (number, port) in PORTS.iter().enumerate().skip(FIRST_FRAGMENT_PORT) {
            let count = if port.words == PASS_ENTRIES { execs } else { self.memories[number].end };
            if count > 0 {
                host1x::nonincr(&mut block, port.data, &self.words(number, count)?);
            }
            if number == FIRST_FRAGMENT_PORT {
                host1x::incr(&mut block, FLUSH, &[self.register(FLUSH)?]);
            }
        }
        let uniforms = std::array::from_fn(|at| self.register(register::UNIFORMS + at as u32).ok());
        Ok(Loaded { block, uniforms })
    }
}
