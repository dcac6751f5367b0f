//! Lays a program out as lines: the byte offset in the stage's code, the words, the unit and the text.

use super::bare::damaged;
use super::notes::{self, Sources};
use super::{fragment, names, vertex};
use crate::isa::block::{Block, Cost};
use crate::isa::fragment::{Dw, Pseq, Slot};
use crate::isa::{self, link};
use crate::model::diagnostic::Error;
use crate::model::program::{CodeLine, FragmentProgram, Program, UniformLoad, VertexProgram};

/// The column, within an instruction's text, at which its notes start.
const NOTE_COLUMN: usize = 48;

fn count(number: usize, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { plural })
}

pub(super) struct Listing<'a> {
    program: &'a Program,
    sources: Option<Sources<'a>>,
    /// The line table of the stage at hand.
    lines: &'a [CodeLine],
    /// The source lines above the previous instruction.
    shown: Vec<String>,
    text: String,
}

/// One pass of a fragment program.
struct PassCode<'a> {
    block: &'a Block,
    words: &'a [u32],
    /// Its byte offset in the stage's code.
    start: u32,
    /// What the uniform registers hold while it runs.
    loads: &'a [UniformLoad],
}

impl<'a> Listing<'a> {
    pub fn new(program: &'a Program, sources: Option<Sources<'a>>) -> Self {
        Listing { program, sources, lines: &[], shown: Vec::new(), text: String::new() }
    }

    pub fn finish(mut self) -> Result<String, Error> {
        if let Some(stage) = &self.program.vertex {
            self.vertex(stage);
        }
        if !self.program.link.is_empty() {
            self.link();
        }
        if let Some(stage) = &self.program.fragment {
            self.fragment(stage)?;
        }
        Ok(self.text)
    }

    /// Names and source are the user's, and must not steer a terminal.
    fn line(&mut self, line: &str) {
        self.text.extend(line.trim_end().chars().map(|c| if c.is_control() { ' ' } else { c }));
        self.text.push('\n');
    }

    fn heading(&mut self, heading: &str, lines: &'a [CodeLine]) {
        self.text.extend((!self.text.is_empty()).then_some('\n'));
        self.line(heading);
        self.lines = lines;
        self.shown.clear();
    }

    fn instruction(&mut self, offset: u32, words: &str, text: &str, mut notes: Vec<String>) {
        if let Some(sources) = &mut self.sources {
            let mut lines = Vec::new();
            for origin in notes::origins(self.lines, offset) {
                lines.extend(sources.line(origin).filter(|line| !lines.contains(line)));
                notes.extend(sources.variable(origin).filter(|name| !notes.contains(name)));
            }
            if lines.is_empty() && !self.shown.is_empty() {
                self.line("  ; (no source line)");
            } else if lines != self.shown {
                lines.iter().for_each(|line| self.line(&format!("  ; {line}")));
            }
            self.shown = lines;
        }
        let notes = if notes.is_empty() { String::new() } else { format!(" ; {}", notes.join(", ")) };
        self.line(&format!("    {offset:04x}  {words:17}  {text:NOTE_COLUMN$}{notes}"));
    }

    fn vertex(&mut self, stage: &'a VertexProgram) {
        let interfaces = &self.program.interfaces;
        self.heading(&format!("vertex: {}", count(stage.code.len(), "instruction")), &stage.lines);
        for attribute in &stage.attributes {
            let name =
                names::attribute(&interfaces.vertex.inputs[attribute.variable as usize], attribute.column);
            self.line(&format!("  v[{}] = {name}", attribute.slot));
        }
        for slot in 0..isa::vertex::CONSTANTS as u16 {
            let loads = notes::constant(stage, slot, 0xf, interfaces);
            if !loads.is_empty() {
                self.line(&format!("  {}", loads.join(", ")));
            }
        }
        for (index, words) in (0..).zip(&stage.code) {
            let instruction = isa::vertex::Instruction::decode(*words);
            let lanes = if instruction.relative_constant { 0 } else { notes::constant_lanes(&instruction) };
            let notes = notes::constant(stage, instruction.constant, lanes, interfaces);
            let text = format!("{index:3}  {}", vertex::instruction(&instruction));
            self.instruction(index * size_of_val(words) as u32, &hex(words), &text, notes);
        }
    }

    fn link(&mut self) {
        let program = self.program;
        self.heading(&format!("link: {}", count(program.link.len(), "instruction")), &[]);
        let export_mask = program.vertex.as_ref().map_or(0, |stage| stage.export_mask);
        for (index, words) in (0..).zip(&program.link) {
            let text =
                format!("{index:3}  {}", vertex::link(&link::Instruction::decode(*words), export_mask));
            self.instruction(index * size_of_val(words) as u32, &hex(words), &text, Vec::new());
        }
    }

    fn fragment(&mut self, stage: &'a FragmentProgram) -> Result<(), Error> {
        let interfaces = &self.program.interfaces;
        let blocks: Result<Vec<Block>, _> =
            stage.passes.iter().map(|pass| Block::decode(&pass.code)).collect();
        let blocks = blocks.map_err(damaged)?;
        let Cost { clocks, execs, rows } =
            blocks.iter().fold(Cost::default(), |sum, block| sum + block.cost());
        let sizes = [
            (clocks as usize, "clock"),
            (execs as usize, "EXEC"),
            (rows as usize, "row"),
            (blocks.len(), "pass"),
        ];
        let sizes = sizes.map(|(number, noun)| count(number, noun));
        self.heading(&format!("fragment: {}", sizes.join(", ")), &stage.lines);
        for (unit, &sampler) in stage.samplers.iter().enumerate() {
            let sampler = &interfaces.fragment.samplers[sampler as usize];
            self.line(&format!("  unit {unit} = {} ({})", sampler.name, sampler.kind.name()));
        }
        stage
            .uniforms
            .iter()
            .for_each(|load| self.line(&format!("  {}", notes::uniform_load(load, interfaces))));

        let (mut start, mut loads) = (0, stage.uniforms.clone());
        for (index, (pass, block)) in stage.passes.iter().zip(&blocks).enumerate() {
            if blocks.len() > 1 {
                self.heading(&format!("pass {index}: {}", count(block.execs.len(), "EXEC")), &stage.lines);
            }
            loads.retain(|load| pass.reloads.iter().all(|reload| reload.register != load.register));
            for reload in &pass.reloads {
                self.line(&format!("  reload {}", notes::uniform_load(reload, interfaces)));
                loads.push(*reload);
            }
            let code = PassCode { block, words: &pass.code, start, loads: &loads };
            (0..block.execs.len()).for_each(|exec| self.exec(&code, exec));
            start += block.layout().size();
        }
        Ok(())
    }

    fn exec(&mut self, pass: &PassCode, index: usize) {
        let (block, interfaces) = (pass.block, &self.program.interfaces);
        let (exec, at, rows) = (&block.execs[index], block.layout(), usize::from(block.rows));
        let (row, Some(stage)) = (index % rows, &self.program.fragment) else { return };
        let heading = format!("  EXEC {index}: round {}, row {row}", index / rows);
        self.line(&fragment::with_unknown(heading, exec.complement | exec.mfu.unknown | exec.alu.unknown));
        let mut put = |offset: u32, words: usize, unit: &str, text: String, notes| {
            let words = hex(&pass.words[offset as usize / 4..][..words]);
            self.instruction(pass.start + offset, &words, &format!("{unit:8} {text}"), notes);
        };
        if exec.pseq != Pseq::None {
            put(at.pseq(index), 1, "pseq", fragment::pseq(exec.pseq, row, stage), Vec::new());
        }
        for number in exec.mfu.range() {
            put(
                at.mfu(number),
                2,
                &format!("mfu {number}"),
                fragment::mfu(&block.mfu[number], row),
                Vec::new(),
            );
        }
        if let Some(tex) = exec.tex {
            put(at.tex(index), 1, "tex", fragment::tex(tex, row, stage, interfaces), Vec::new());
        }
        for number in exec.alu.range() {
            let packet = &block.packets[number];
            let is_spacer = packet.slots == [Slot::IDLE; 4];
            for (position, slot) in packet.operations().iter().enumerate() {
                if *slot != Slot::IDLE || is_spacer && position == 0 {
                    let (unit, text) = (format!("alu {number}.{position}"), fragment::slot(packet, position));
                    put(
                        at.slot(number, position),
                        2,
                        &unit,
                        text,
                        notes::slot_uniforms(slot, pass.loads, interfaces),
                    );
                }
            }
        }
        if exec.dw != Dw::None {
            put(at.dw(index), 1, "dw", fragment::dw(exec.dw, row, stage), Vec::new());
        }
    }
}

fn hex(words: &[u32]) -> String {
    words.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ")
}
