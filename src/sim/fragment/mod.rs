//! The fragment pipeline, one 2x2 quad at a time.
//!
//! A round runs unit by unit: the loads, MFU instructions and fetches of all its EXECs, then all its
//! packets, then all its stores. The rules have refused every read that comes too early, so a result can
//! be written at once.

mod alu;
mod fetch;
mod memory;
mod mfu;
mod word;

use std::cell::Cell;
use std::ops::Range;

use super::fault::{Place, Undefined, Value};
use super::tram::Tram;
use super::{Bindings, Machine, Probe, Target, load_bits};
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, MAX_ROWS, QUAD_UNIFORMS, ROW_REGISTERS, Register, Slot, UNIFORMS};
use crate::isa::number::Part;
use crate::model::format::Surface;
use crate::model::interface::Stage;
use crate::model::program::{FragmentProgram, UniformLoad};
use crate::model::variables::File;
use word::Word;

/// The uniform registers.
pub(super) type Uniforms = [Word; UNIFORMS];

/// The uniform registers as each pass finds them.
pub(super) fn load_uniforms(stage: &FragmentProgram, bindings: &dyn Bindings) -> Vec<Uniforms> {
    let fill = |registers: &mut Uniforms, loads: &[UniformLoad]| {
        for &UniformLoad { register, part, source } in loads {
            let bits = part.place(load_bits(bindings, source, Some(part)));
            registers[usize::from(register)].copy(Word::from_bits(bits), part.halves());
        }
    };
    let clear = |registers: &mut Uniforms, loads: &[UniformLoad]| {
        loads.iter().for_each(|load| registers[usize::from(load.register)] = Word::default());
    };
    let mut registers = Uniforms::default();
    fill(&mut registers, &stage.uniforms);
    // The passes repeat for each batch of quads, so what any of them reloads is lost to the first.
    stage.passes.iter().for_each(|pass| clear(&mut registers, &pass.reloads));
    let reloaded = stage.passes.iter().map(|pass| {
        clear(&mut registers, &pass.reloads);
        fill(&mut registers, &pass.reloads);
        registers
    });
    reloaded.collect()
}

/// What the rasteriser knows of a pixel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    pub x: u32,
    /// Counted from the first row in memory.
    pub y: u32,
    pub front_facing: bool,
    /// The perspective-correct weights of the first two vertices.
    pub weights: [f32; 2],
    /// A 20-bit fraction.
    pub depth: u32,
    /// Its index on the target, if it is on it.
    pub index: Option<usize>,
}

/// What a quad reads besides its uniforms and textures.
struct Scene<'a> {
    tram: &'a Tram,
    target: &'a Target,
    surfaces: &'a [Surface; Dw::TARGETS],
    probe: Option<&'a dyn Probe>,
    steps: Cell<u32>,
}

impl Scene<'_> {
    /// Shows the registers to any probe, before a step.
    fn step(&self, quad: &[Pixel; 4], uniforms: &Uniforms) {
        let Some(probe) = self.probe else { return };
        probe.step(self.steps.replace(self.steps.get() + 1), &|lane, register| {
            let (pixel, (file, index, _)) = (&quad[lane], register.split(Stage::Fragment));
            let words: &[Word] = match file {
                File::Row => &pixel.registers,
                File::Result => &pixel.results,
                File::Condition => &pixel.conditions,
                _ => uniforms,
            };
            let number =
                words.get(index).map(|word| word.get(register.part(), Register::NONE, Place::Program));
            number.and_then(Result::ok).unwrap_or(f32::NAN)
        });
    }
}

/// What the program stored for a pixel.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Output {
    /// The last store to each colour output.
    pub colors: [Option<Result<[f32; 4], Undefined>>; Dw::TARGETS],
    pub stores_depth: bool,
    pub is_killed: bool,
    /// The first undefined value that decided whether a store happens, or took the place of a depth or stencil.
    pub undefined: Option<Undefined>,
}

struct Pixel {
    input: Input,
    registers: [Word; MAX_ROWS * ROW_REGISTERS],
    conditions: [Word; 2 * MAX_ROWS],
    /// The results of the previous packet.
    results: [Word; 4],
    spills: Vec<Word>,
    killed: Result<bool, Undefined>,
    /// Counts the cube set-ups, from 1.
    cube_serial: u32,
    output: Output,
}

impl Pixel {
    fn new(input: Input) -> Pixel {
        Pixel {
            input,
            registers: Default::default(),
            conditions: Default::default(),
            results: Default::default(),
            spills: Vec::new(),
            killed: Ok(false),
            cube_serial: 0,
            output: Output::default(),
        }
    }

    /// One kill that is certain settles the matter, whatever the others were.
    fn kill(&mut self, condition: Value) {
        match (self.killed, condition) {
            (Ok(true), _) | (_, Ok(0.0)) => {}
            (_, condition) => self.killed = condition.map(|_| true),
        }
    }
}

/// The four registers that an EXEC's load, MFU instructions, fetch and store reach.
#[derive(Clone, Copy)]
struct Row {
    index: u8,
    /// The instruction at work.
    place: Place,
}

impl Row {
    fn of(block: &Block, pass: u16, exec: usize) -> Row {
        Row { index: exec as u8 % block.rows, place: Place::Exec { pass, exec: exec as u8 } }
    }

    fn register(self, k: u8) -> Register {
        Register::row(self.index * ROW_REGISTERS as u8 + k)
    }

    fn word(self, pixel: &mut Pixel, k: u8) -> &mut Word {
        &mut pixel.registers[usize::from(self.register(k).0)]
    }

    fn get(self, pixel: &Pixel, k: u8, part: Part) -> Value {
        let register = self.register(k);
        pixel.registers[usize::from(register.0)].get(part, register, self.place)
    }
}

impl Machine<'_> {
    /// Runs every pass on the pixels of a quad, given row by row.
    pub(super) fn shade(&self, tram: &Tram, target: &Target, quad: [Input; 4]) -> [Output; 4] {
        let scene = &Scene {
            tram,
            target,
            surfaces: &self.fragment.surfaces,
            probe: self.probe,
            steps: Cell::new(0),
        };
        let mut quad = quad.map(Pixel::new);
        for ((pass, block), uniforms) in (0..).zip(&self.code.passes).zip(&self.uniforms) {
            let mut uniforms = *uniforms;
            for round in block.rounds() {
                round.clone().for_each(|exec| self.feed(block, pass, exec, &mut quad, &uniforms, scene));
                compute(block, pass, round.clone(), &mut quad, &mut uniforms, scene);
                for exec in round {
                    scene.step(&quad, &uniforms);
                    let (dw, row) = (block.execs[exec].dw, Row::of(block, pass, exec));
                    quad.iter_mut().for_each(|pixel| memory::store(dw, pixel, row, scene));
                }
            }
        }
        quad.map(|pixel| Output { is_killed: pixel.killed == Ok(true), ..pixel.output })
    }

    /// The units of one EXEC that come before the ALU.
    fn feed(
        &self,
        block: &Block,
        pass: u16,
        index: usize,
        quad: &mut [Pixel; 4],
        uniforms: &Uniforms,
        scene: &Scene,
    ) {
        let (exec, row) = (&block.execs[index], Row::of(block, pass, index));
        scene.step(quad, uniforms);
        quad.iter_mut().for_each(|pixel| memory::load(exec.pseq, pixel, row, scene));
        for index in exec.mfu.range() {
            scene.step(quad, uniforms);
            let row = Row { place: Place::Mfu { pass, index: index as u8 }, ..row };
            quad.iter_mut().for_each(|pixel| mfu::run(&block.mfu[index], pixel, row, scene.tram));
        }
        scene.step(quad, uniforms);
        if let Some(tex) = exec.tex {
            fetch::fetch(tex, quad, row, self);
        }
    }
}

/// The packets of one round. The pixels keep step, since a write to `u0` shares a value among them.
fn compute(
    block: &Block,
    pass: u16,
    round: Range<usize>,
    quad: &mut [Pixel; 4],
    uniforms: &mut Uniforms,
    scene: &Scene,
) {
    for index in block.execs[round].iter().flat_map(|exec| exec.alu.range()) {
        scene.step(quad, uniforms);
        let packet = &block.packets[index];
        let idle = packet.slots.map(|slot| slot == Slot::IDLE);
        let issue = alu::Issue { packet, idle, uniforms, pass, index: index as u8 };
        let shared = quad.each_mut().map(|pixel| issue.run(pixel));
        for (register, word) in QUAD_UNIFORMS.into_iter().zip(shared) {
            if let Some(word) = word {
                uniforms[usize::from(register)] = word;
            }
        }
    }
}
