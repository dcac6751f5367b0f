//! Runs decoded fragment code on symbolic registers.
//!
//! A round runs unit by unit: the loads, MFU instructions and fetches of all its EXECs, then its packets, then its
//! stores.

use std::array::from_fn;

use super::term::{Term, Word};
use super::{
    Expected, Found, Store, Surface, cube, destination, interpolated, loaded, neighbour, raw_pixel, texel,
};
use crate::isa::block::{Block, Exec};
use crate::isa::fragment::{
    AluOp, Dw, Interpolator, MAX_ROWS, Mfu, Operand, Packet, Pair, Pseq, QUAD_UNIFORMS, ROW_REGISTERS,
    RegisterKind, SfuOp, Slot, Test, Tex, UNIFORMS, WriteMask,
};
use crate::model::format::{Channels, Level};
use crate::model::interface::Interface;
use crate::model::program::{CellSource, FragmentProgram, Part, UniformLoad};
use crate::model::variables::File;

type Row = [Word; ROW_REGISTERS];

/// Follows the run.
pub(super) trait Observer {
    /// A load, MFU instruction, fetch, packet or store begins.
    fn step(&mut self) {}

    /// A register has this from the next step on.
    fn wrote(&mut self, _file: File, _index: usize, _word: &Word) {}
}

impl Observer for () {}

struct State<'a> {
    program: &'a FragmentProgram,
    interface: &'a Interface,
    expected: &'a Expected,
    rows: [Row; MAX_ROWS],
    conditions: [Word; 2 * MAX_ROWS],
    uniforms: [Word; UNIFORMS],
    /// The results of the previous packet.
    results: [Word; 4],
    spills: Vec<Row>,
    kills: Vec<Term>,
    found: Found,
    observer: &'a mut dyn Observer,
}

pub(super) fn run(
    program: &FragmentProgram,
    passes: &[Block],
    interface: &Interface,
    expected: &Expected,
    observer: &mut dyn Observer,
) -> Found {
    let packets: usize = passes.iter().map(|block| block.packets.len()).sum();
    let empty = [Word::UNWRITTEN; ROW_REGISTERS];
    let mut state = State {
        program,
        interface,
        expected,
        rows: [empty; MAX_ROWS],
        conditions: [Word::UNWRITTEN; 2 * MAX_ROWS],
        uniforms: [Word::UNWRITTEN; UNIFORMS],
        results: [Word::UNWRITTEN; 4],
        spills: vec![empty; (program.spill_slots as usize).div_ceil(ROW_REGISTERS)],
        kills: Vec::new(),
        found: Found { results: Vec::with_capacity(4 * packets), ..Found::default() },
        observer,
    };
    state.load_uniforms(&program.uniforms);
    // The passes repeat for each batch of quads, so what any of them reloads is lost to the first.
    program.passes.iter().for_each(|pass| state.forget_uniforms(&pass.reloads));
    state.show_uniforms(&program.uniforms);
    for (number, (pass, block)) in program.passes.iter().zip(passes).enumerate() {
        state.forget_uniforms(&pass.reloads);
        state.load_uniforms(&pass.reloads);
        state.show_uniforms(&pass.reloads);
        block.execs.chunks(block.rows.into()).for_each(|execs| state.round(number, block, execs));
    }
    state.found
}

impl State<'_> {
    fn load_uniforms(&mut self, loads: &[UniformLoad]) {
        for &UniformLoad { register, part, source } in loads {
            let word = &mut self.uniforms[usize::from(register)];
            *word = word.taking(loaded(source, part), part.halves());
        }
    }

    fn forget_uniforms(&mut self, loads: &[UniformLoad]) {
        loads.iter().for_each(|load| self.uniforms[usize::from(load.register)] = Word::UNWRITTEN);
    }

    fn show_uniforms(&mut self, loads: &[UniformLoad]) {
        for register in loads.iter().map(|load| usize::from(load.register)) {
            self.observer.wrote(File::Uniform, register, &self.uniforms[register]);
        }
    }

    /// A step that works on one row, unless it is idle.
    fn on_row(&mut self, index: usize, is_idle: bool, work: impl FnOnce(&Self, &mut Row)) {
        self.observer.step();
        if is_idle {
            return;
        }
        let mut row = self.rows[index];
        work(self, &mut row);
        for (k, word) in row.iter().enumerate().filter(|&(k, word)| *word != self.rows[index][k]) {
            self.observer.wrote(File::Row, ROW_REGISTERS * index + k, word);
        }
        self.rows[index] = row;
    }

    fn round(&mut self, pass: usize, block: &Block, execs: &[Exec]) {
        for (index, exec) in execs.iter().enumerate() {
            self.on_row(index, exec.pseq == Pseq::None, |this, row| this.load(exec.pseq, row));
            for mfu in &block.mfu[exec.mfu.range()] {
                self.on_row(index, false, |this, row| this.mfu(mfu, row));
            }
            self.on_row(index, exec.tex.is_none(), |this, row| {
                exec.tex.into_iter().for_each(|tex| this.fetch(tex, row))
            });
        }
        for index in execs.iter().flat_map(|exec| exec.alu.range()) {
            self.observer.step();
            self.packet(&block.packets[index], [pass, index]);
        }
        for (index, exec) in execs.iter().enumerate() {
            self.observer.step();
            if exec.dw != Dw::None {
                self.store(exec.dw, &{ self.rows[index] });
            }
        }
    }

    /// What the target's surface gives and takes.
    fn channels(&self, target: u8) -> Channels {
        self.program.surfaces[usize::from(target)].format.channels()
    }

    fn load(&self, pseq: Pseq, row: &mut Row) {
        match pseq {
            Pseq::Color { target, pair, feeds_fetch } => {
                fill(row, pair, &destination(target, self.channels(target), feeds_fetch));
            }
            Pseq::Raw { target, pair } => {
                let [a, b, c, d] = raw_pixel(target);
                fill(row, pair, &[Word::pair(a, b), Word::pair(c, d)]);
            }
            Pseq::Stencil(pair) => {
                let (word, stencil) = (&mut row[usize::from(pair.first())], Term::of("stencil"));
                *word = word.taking(Word::pair(stencil, stencil), Part::Fx10Low.halves());
            }
            Pseq::Spill { register, halves, slot } => {
                let (word, slot) = (&mut row[usize::from(register)], usize::from(slot));
                *word = word.taking(self.spills.as_flattened()[slot], halves);
            }
            Pseq::SpillRow { mask, line } => copy_row(row, &self.spills[usize::from(line)], mask),
            Pseq::None | Pseq::Unknown(_) => {}
        }
    }

    fn mfu(&self, mfu: &Mfu, row: &mut Row) {
        if *mfu == Mfu::CUBE {
            let results = cube(from_fn(|k| row[k].read(Part::Fp20)));
            return row[..3].copy_from_slice(&results.map(Word::fp20));
        }
        if let Some(k) = mfu.sfu_register.as_row().filter(|_| mfu.sfu != SfuOp::Idle) {
            let word = &mut row[usize::from(k)];
            *word = Word::fp20(word.read(Part::Fp20).through(mfu.sfu.name()));
        }
        let before = *row;
        for multiplier in mfu.multipliers {
            let factors = multiplier.sources.map(|source| source.as_row());
            let [a, b] = factors.map(|k| k.map_or(Term::ONE, |k| before[usize::from(k)].read(Part::Fp20)));
            multiplier.dest.as_row().into_iter().for_each(|k| row[usize::from(k)] = Word::fp20(a * b));
        }
        for ((interpolator, word), column) in mfu.interpolators.into_iter().zip(row).zip(0..) {
            *word = self.interpolate(interpolator, column).unwrap_or(*word);
        }
    }

    fn interpolate(&self, interpolator: Interpolator, column: u8) -> Option<Word> {
        let cell = |row: u8, part: Part, is_depth: bool| {
            let mut cells = self.program.cells.iter();
            let source = cells.find(|cell| (cell.row, cell.column, cell.part) == (row, column, part));
            let source =
                source.map(|cell| cell.source).filter(|&source| (source == CellSource::Depth) == is_depth);
            source.map_or_else(|| Term::of("empty cell"), interpolated)
        };
        Some(match interpolator {
            Interpolator::Idle => return None,
            Interpolator::Fp20 { row, saturate } => {
                Word::fp20(cell(row, Part::Fp20, false).finished(None, 1.0, saturate))
            }
            Interpolator::Fx10 { row } => {
                Word::dual(cell(row, Part::Fx10Low, false), cell(row, Part::Fx10High, false))
            }
            Interpolator::Depth { row } => Word::fp20(cell(row, Part::Fp20, true)),
        })
    }

    fn fetch(&self, tex: Tex, row: &mut Row) {
        let sampler = self.program.samplers[usize::from(tex.sampler)];
        let read: [Term; 4] =
            from_fn(|k| row[(usize::from(tex.coordinates.first()) + k) % 4].read(Part::Fp20));
        let entry = &self.interface.samplers[sampler as usize];
        let (count, channels) = (entry.kind.coordinates(), entry.view.format.channels(tex.second_half));
        let level = match tex {
            Tex { bias: true, .. } => Level::Bias,
            Tex { level: true, .. } => Level::Explicit,
            _ => Level::Implicit,
        };
        fill(row, tex.result, &texel(sampler, &read[..count], (level, read[3]), channels, tex.feeds_fetch));
    }

    fn operand(&self, operand: Operand, packet: &Packet) -> Term {
        let word = match operand.register.kind() {
            RegisterKind::Row(n) => self.rows.as_flattened()[usize::from(n)],
            RegisterKind::Result(n) => self.results[usize::from(n)],
            RegisterKind::Immediate(n) => {
                packet.immediates.map_or(Word::UNWRITTEN, |bits| Word::literal(bits[usize::from(n)]))
            }
            RegisterKind::Constant => Word::pair(Term::ZERO, Term::ONE),
            RegisterKind::Uniform(n) => self.uniforms[usize::from(n)],
            RegisterKind::Condition(n) => self.conditions[usize::from(n)],
            RegisterKind::PosX => Word::fp20(Term::of("posx")),
            RegisterKind::PosY => Word::fp20(Term::of("posy")),
            RegisterKind::Face => Word::pair(Term::of("face"), Term::of("beside face")),
            RegisterKind::Global(_) | RegisterKind::Kill | RegisterKind::Unknown => Word::UNWRITTEN,
        };
        word.read(operand.part).modified([operand.times_two, operand.minus_one, operand.abs, operand.negate])
    }

    /// What a slot computes: its result, and for a dual one the second product too.
    fn compute(&self, packet: &Packet, index: usize) -> (Term, Option<Term>) {
        let (slot, read) = (&packet.slots[index], |operand| self.operand(operand, packet));
        let product = |index: usize| read(packet.slots[index].a) * read(packet.slots[index].b);
        let second = match slot.recv {
            true => product((index + 3) % 4),
            false => read(slot.c) * slot.operand_d().map_or(Term::ONE, read),
        };
        let test = (slot.test != Test::None).then(|| slot.test.name());
        let finish = |term: Term| term.finished(test, slot.scale.factor(), slot.saturate);
        let joined = match slot.op {
            _ if slot.dual => return (finish(product(index)), Some(finish(second))),
            AluOp::Mad => {
                packet.senders(index).fold(product(index) + second, |sum, sender| sum + product(sender))
            }
            AluOp::Min | AluOp::Max => product(index).with(slot.op.name(), second),
            AluOp::Select => Term::of(("select", read(slot.a), read(slot.b), second)),
        };
        (finish(joined), None)
    }

    /// All slots read before any writes.
    fn packet(&mut self, packet: &Packet, [pass, number]: [usize; 2]) {
        let computed: [_; 4] = from_fn(|index| self.compute(packet, index));
        for (index, (slot, (result, second))) in packet.slots.iter().zip(computed).enumerate() {
            let only_gives = slot.send || packet.slots[(index + 1) % 4].recv;
            let is_selected = result != Term::ZERO && !only_gives && !slot.dual;
            self.found.results.push((result, is_selected.then_some([pass, number, index])));
            let word = self.write(slot, result, second);
            if word != self.results[index] {
                self.results[index] = word;
                self.observer.wrote(File::Result, index, &word);
            }
        }
    }

    /// Writes a slot's destination, and gives what the next packet reads as its result.
    fn write(&mut self, slot: &Slot, result: Term, second: Option<Term>) -> Word {
        let word = match (second, slot.mask) {
            (Some(second), _) => Word::dual(result, second),
            (_, WriteMask::Low) => Word::rounded(Part::Fx10Low, result),
            (_, WriteMask::High) => Word::rounded(Part::Fx10High, result),
            _ => Word::fp20(result),
        };
        match slot.dest.kind() {
            RegisterKind::Row(n) => {
                let register = &mut self.rows.as_flattened_mut()[usize::from(n)];
                *register = register.taking(word, slot.written_halves());
                self.observer.wrote(File::Row, n.into(), register);
            }
            RegisterKind::Condition(n) => {
                let truth =
                    if self.expected.booleans.contains(&result) { result } else { result.through("!=0") };
                let register = &mut self.conditions[usize::from(n)];
                *register = register.taking(Word::pair(truth, truth), slot.written_halves());
                self.observer.wrote(File::Condition, n.into(), register);
                return Word::fp20(truth);
            }
            RegisterKind::Uniform(_) => {
                for (corner, register) in QUAD_UNIFORMS.into_iter().enumerate() {
                    let shared = Word::fp20(neighbour(word.read(Part::Fp20), corner));
                    self.uniforms[usize::from(register)] = shared;
                    self.observer.wrote(File::Uniform, register.into(), &shared);
                }
            }
            RegisterKind::Kill => self.kills.push(result),
            _ => {}
        }
        word
    }

    fn store(&mut self, dw: Dw, row: &Row) {
        let color = |pair: Pair, channels: Channels| {
            channels.places().map(move |(_, offset, part)| row[usize::from(pair.first() + offset)].read(part))
        };
        let (surface, data) = match dw {
            Dw::Color { target, pair } => {
                (Surface::Color(target), color(pair, self.channels(target)).collect())
            }
            Dw::LogicOp { target } => {
                let halves = [Pair::M01, Pair::M23].into_iter().flat_map(|pair| color(pair, Channels::Fixed));
                (Surface::Logic(target), halves.collect())
            }
            Dw::Depth => (Surface::Depth, vec![row[3].read(Part::Fp20)]),
            Dw::Stencil(pair) => (Surface::Stencil, color(pair, Channels::Fixed).take(1).collect()),
            Dw::Coverage => (Surface::Coverage, Vec::new()),
            Dw::Spill { register, halves, slot } => {
                let saved = &mut self.spills.as_flattened_mut()[usize::from(slot)];
                *saved = saved.taking(row[usize::from(register)], halves);
                return;
            }
            Dw::SpillRow { mask, line } => return copy_row(&mut self.spills[usize::from(line)], row, mask),
            Dw::None | Dw::Unknown(_) => return,
        };
        self.kills.sort_unstable();
        self.found.stores.push(Store { surface, data, kills: self.kills.clone() });
    }
}

/// The rules have made sure that more than two words start at `m0`.
fn fill(row: &mut Row, pair: Pair, words: &[Word]) {
    row[usize::from(pair.first())..][..words.len()].copy_from_slice(words);
}

/// `mask` has the halves of each register, the first lowest.
fn copy_row(to: &mut Row, from: &Row, mask: u8) {
    *to = from_fn(|k| to[k].taking(from[k], mask >> (2 * k) & 3));
}
