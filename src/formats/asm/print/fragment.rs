//! Prints the fragment language.

use super::{Section, inexpressible, plain, scattered, source_comment};
use crate::formats::asm::literal;
use crate::formats::asm::parse::{self, Parsed, Scanner};
use crate::formats::disasm::names;
use crate::isa::block::Block;
use crate::isa::fragment::{
    Dw, Interpolator, Mfu, MulDest, Multiplier, Operand, Packet, Pair, Pseq, Register, RegisterKind, Scale,
    SfuOp, Slot, Tex, WriteMask,
};
use crate::isa::number::Part;
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::{Interfaces, Stage};
use crate::model::program::{FragmentProgram, LoadSource, Program};

const OTHER_ROUTE: &str = "shorten the shader, or load the program from `--emit c` instead";

pub(super) fn print(program: &Program, stage: &FragmentProgram) -> Outcome<String> {
    let [pass] = &stage.passes[..] else {
        let error = inexpressible(format_args!("a fragment program of {} passes", stage.passes.len()));
        let limit = "one pass holds 64 EXECs, 64 MFU instructions, 64 packets and 32 uniform registers";
        return Err(error.note(limit).help(OTHER_ROUTE).into());
    };
    if stage.spill_slots > 0 {
        let error = inexpressible("the surface that this fragment program spills to");
        return Err(error.note("it needs more than the 16 registers at once").help(OTHER_ROUTE).into());
    }
    let block = Block::decode(&pass.code).map_err(|error| Diagnostic::internal("asm", error))?;
    let mut text =
        format!("alu_buffer_size = {}\npseq_to_dw_exec_nb = {}\n\n", block.rows, block.execs.len());
    text += &declarations(&program.interfaces, stage)?;
    text += ".asm\n";
    for index in 0..block.execs.len() {
        text += "EXEC\n";
        for (offset, line) in exec(&block, index, &pass.code) {
            let comment = offset.map(|offset| source_comment(&program.sources, &stage.lines, offset));
            text += &format!("    {line}{}\n", comment.unwrap_or_default());
        }
        text += ";\n";
    }
    // EXECs that share instructions each get a copy, which may no longer fit.
    let file = parse::fragment::program(&text)
        .map_err(|error| inexpressible("this schedule").note(error.message))?;
    if stage.discards && !file.discards {
        let reason = "libgrate learns of `discard` only from a write to `kill` that is not raw words";
        return Err(inexpressible("that this program discards").note(reason).into());
    }
    Ok(text)
}

fn declarations(interfaces: &Interfaces, stage: &FragmentProgram) -> Outcome<String> {
    let [mut uniforms, mut constants] = [".uniforms", ".constants"].map(Section::new);
    for load in &stage.uniforms {
        let (half, name) = (load.part.suffix(), names::load(interfaces, load.source, Some(load.part)));
        match load.source {
            LoadSource::Bits(bits) => constants.constant(load.register, half, bits, &name),
            LoadSource::Uniform(scalar) if scalar.stage != Stage::Fragment => return Err(scattered(&name)),
            _ => uniforms.name(load.register, half, &name)?,
        }
    }
    let mut units = String::new();
    for (unit, &sampler) in stage.samplers.iter().enumerate() {
        units +=
            &format!("// tex{unit} is {}\n", plain(&interfaces.fragment.samplers[sampler as usize].name));
    }
    Ok(uniforms.finish() + &constants.finish() + &units)
}

/// The lines of an EXEC, each with the offset of its instruction in `code`.
fn exec(block: &Block, index: usize, code: &[u32]) -> Vec<(Option<u32>, String)> {
    let (exec, at) = (&block.execs[index], block.layout());
    let raw = |offset: u32, count: usize| {
        code[offset as usize / 4..][..count]
            .iter()
            .map(|word| format!("{word:#010x}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let line = |label: &str, offset, words, spelled: Option<String>| {
        (Some(offset), format!("{label}: {}", spelled.unwrap_or_else(|| raw(offset, words))))
    };
    let mut lines = Vec::new();
    lines.extend((exec.pseq != Pseq::None).then(|| line("PSEQ", at.pseq(index), 1, None)));
    for number in exec.mfu.range() {
        let instruction = block.mfu[number];
        lines.push(line(
            "MFU",
            at.mfu(number),
            2,
            exact(mfu(&instruction), parse::mfu::instruction, instruction),
        ));
    }
    lines.extend(exec.tex.map(|fetch| line("TEX", at.tex(index), 1, tex(fetch))));
    for number in exec.alu.range() {
        let packet = &block.packets[number];
        lines.push((None, "ALU:".to_owned()));
        for (position, &operation) in packet.slots.iter().enumerate().filter(|(_, slot)| **slot != Slot::IDLE)
        {
            let spelled = exact(slot(&operation), parse::alu::slot, operation);
            lines.push(line(&format!("    ALU{position}"), at.slot(number, position), 2, spelled));
        }
        if let Some(values) = packet.immediates {
            let spelled = (packet.unknown == 0).then(|| immediates(packet, values));
            lines.push((None, line("    ALU3", at.slot(number, 3), 2, spelled).1));
        }
    }
    lines.extend((exec.complement != 0).then(|| (None, format!("ALU_COMPLEMENT: {:#x}", exec.complement))));
    lines.extend((exec.dw != Dw::None).then(|| line("DW", at.dw(index), 1, dw(exec.dw))));
    lines
}

/// `text`, if it reads back as `value`.
fn exact<T: PartialEq>(text: String, parse: fn(&mut Scanner) -> Parsed<T>, value: T) -> Option<String> {
    let scanner = &mut Scanner::new(&text);
    let is_exact = parse(scanner).is_ok_and(|parsed| parsed == value) && scanner.is_at_end();
    is_exact.then_some(text)
}

fn spelling<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|(_, meaning)| *meaning == value).map(|&(name, _)| name)
}

fn registers(pair: Pair, count: u8) -> String {
    (0..count).map(|step| format!("r{}", (pair.first() + step) % 4)).collect::<Vec<_>>().join(", ")
}

fn tex(tex: Tex) -> Option<String> {
    let (mnemonic, sources) = if tex.bias { ("txb", 4) } else { ("tex", 3) };
    let (result, coordinates) = (registers(tex.result, 2), registers(tex.coordinates, sources));
    let is_plain = !tex.level && !tex.feeds_fetch && !tex.second_half && tex.unknown == 0;
    is_plain.then(|| format!("{mnemonic} {result}, tex{}, {coordinates}", tex.sampler))
}

fn dw(dw: Dw) -> Option<String> {
    match dw {
        Dw::Color { target, pair } => {
            Some(format!("store rt{}, {}", Dw::SURFACES[usize::from(target)], registers(pair, 2)))
        }
        Dw::Stencil(Pair::M01) => Some("store stencil".to_owned()),
        _ => None,
    }
}

fn mfu(mfu: &Mfu) -> String {
    let mut clauses = Vec::new();
    if mfu.sfu != SfuOp::Idle {
        clauses.push(format!("sfu: {} r{}", mfu.sfu.name(), mfu.sfu_register.0));
    }
    for (index, unit) in mfu.multipliers.iter().enumerate().filter(|(_, unit)| **unit != Multiplier::IDLE) {
        let dest = unit.dest.as_row().map(|k| format!("r{k}"));
        let dest = dest.unwrap_or(if unit.dest == MulDest::WEIGHT {
            "bar".into()
        } else {
            format!("dst{}", unit.dest.0)
        });
        let [a, b] = unit.sources.map(|source| match source.as_row() {
            Some(k) => format!("r{k}"),
            None => {
                spelling(&parse::mfu::NAMED_SOURCES, source).map_or(format!("src{}", source.0), str::to_owned)
            }
        });
        clauses.push(format!("mul{index}: {dest}, {a}, {b}"));
    }
    if mfu.interpolators != Mfu::IDLE.interpolators {
        let columns = mfu.interpolators.map(|interpolator| match interpolator {
            Interpolator::Idle => "NOP".to_owned(),
            Interpolator::Fp20 { row, saturate: false } => format!("t{row}.fp20"),
            Interpolator::Fp20 { row, saturate: true } => format!("sat(t{row}.fp20)"),
            Interpolator::Fx10 { row } => format!("t{row}.fx10"),
            Interpolator::Depth { .. } => "sat(NOP)".to_owned(),
        });
        clauses.push(format!("ipl: {}", columns.join(", ")));
    }
    if clauses.is_empty() { "NOP".to_owned() } else { clauses.join("\n         ") }
}

/// All three are listed, since the others would keep the filler's bits. One that is read in halves is
/// listed in halves.
fn immediates(packet: &Packet, values: [u32; 3]) -> String {
    let mut entries = Vec::new();
    for (index, value) in (0..).zip(values) {
        let mut operands = packet.slots.iter().flat_map(|slot| [slot.a, slot.b, slot.c]);
        let in_halves =
            operands.any(|read| read.register == Register::immediate(index) && read.part != Part::Fp20);
        let halves = [(Part::Fx10Low, value), (Part::Fx10High, value >> 10)];
        for (part, code) in if in_halves { halves.to_vec() } else { vec![(Part::Fp20, value)] } {
            entries.push(format!("imm{index}{} = {}", part.suffix(), literal::spell(part, code)));
        }
    }
    entries.join(", ")
}

fn register(operand: Operand) -> String {
    let Operand { register, part, .. } = operand;
    let named = spelling(&parse::alu::NAMED_SOURCES, Operand::new(register, part));
    let file =
        parse::alu::SOURCES.iter().find(|&&(_, first, count)| (first..first + count).contains(&register.0));
    match (named, register.kind(), file) {
        (Some(name), ..) => name.to_owned(),
        (_, RegisterKind::Condition(n), _) => format!("cr{}", 2 * n + u8::from(part == Part::Fx10High)),
        (_, _, Some((prefix, first, _))) => format!("{prefix}{}{}", register.0 - first, part.suffix()),
        _ => register.to_string(),
    }
}

fn modified(operand: Operand, register: &str) -> String {
    let mut text = if operand.abs { format!("abs({register})") } else { register.to_owned() };
    text.insert_str(0, if operand.negate { "-" } else { "" });
    text.extend(operand.times_two.then_some("*2"));
    text.extend(operand.minus_one.then_some("-1"));
    text
}

fn slot(slot: &Slot) -> String {
    let mask = ["**", "l*", "*h", "lh"][slot.mask as usize];
    let dest = match slot.dest.kind() {
        RegisterKind::Kill => "kill".to_owned(),
        RegisterKind::Condition(n) => format!("cr{}", 2 * n + u8::from(slot.mask == WriteMask::Both)),
        RegisterKind::Constant => format!("lp.{mask}"),
        _ => format!("{}.{mask}", slot.dest),
    };
    let mut text =
        format!("{} {dest}", spelling(&parse::alu::OPERATIONS, (slot.op, slot.dual)).unwrap_or_default());
    text.extend(
        [slot.a, slot.b, slot.c].map(|operand| format!(", {}", modified(operand, &register(operand)))),
    );
    if let Some((d, operand)) = slot.d.zip(slot.operand_d()) {
        let register = format!("r{}{}", if d.from_c { 'C' } else { 'B' }, d.part.suffix());
        text += &format!(", {}", modified(operand, &register));
    }
    let modifiers = [
        spelling(&parse::alu::TESTS, slot.test),
        (slot.scale != Scale::None).then(|| slot.scale.name()),
        slot.saturate.then_some("sat"),
        slot.recv.then_some("this"),
        slot.send.then_some("other"),
    ];
    text.extend(modifiers.into_iter().flatten().map(|modifier| format!(" ({modifier})")));
    text
}
