//! The text of each fragment instruction. `row` is the row of the EXEC that runs it.

use crate::isa::fragment::{
    AluOp, Dw, Interpolator, Mfu, MulSource, Multiplier, Operand, Packet, Pair, Pseq, ROW_REGISTERS,
    RegisterKind, SfuOp, Slot, Tex,
};
use crate::model::format::Channels;
use crate::model::interface::Interfaces;
use crate::model::program::FragmentProgram;

/// The suffix of a write of no half, the low half, the high half or both.
const HALVES: [&str; 4] = [".none", ".l", ".h", ""];

/// Shows the bits that the text does not.
pub(super) fn with_unknown(text: String, unknown: impl Into<u128>) -> String {
    match unknown.into() {
        0 => text,
        bits => format!("{text} unknown({bits:#x})"),
    }
}

fn register(row: usize, k: u8) -> String {
    format!("r{}", ROW_REGISTERS * row + usize::from(k))
}

fn pair(row: usize, pair: Pair) -> String {
    format!("{} {}", register(row, pair.first()), register(row, pair.first() + 1))
}

fn operand(operand: Operand, packet: &Packet) -> String {
    let mut text = match (operand.register.kind(), packet.immediates) {
        (RegisterKind::Constant, _) if operand.part.halves() != 3 => {
            // Adding 0 turns a negated zero into a plain one.
            return (operand.modify(f32::from(operand.part.halves() - 1)) + 0.0).to_string();
        }
        (RegisterKind::Immediate(n), Some(values)) => {
            format!("#{}", operand.part.read(values[usize::from(n)]))
        }
        _ => format!("{}{}", operand.register, operand.part.suffix()),
    };
    if operand.times_two {
        text = format!("2*{text}");
    }
    if operand.minus_one {
        text += " - 1";
    }
    if operand.abs {
        text = format!("|{text}|");
    } else if operand.times_two || operand.minus_one {
        text = format!("({text})");
    }
    if operand.negate { format!("-{text}") } else { text }
}

/// One slot of a packet. `pN` is the product of slot N, and a factor 1 or a term 0 is left out.
pub(crate) fn slot(packet: &Packet, index: usize) -> String {
    let slot = &packet.slots[index];
    if *slot == Slot::IDLE {
        return "idle".to_owned();
    }
    let [a, b, c] = [slot.a, slot.b, slot.c].map(|source| operand(source, packet));
    let first = if slot.b == Operand::ONE { a.clone() } else { format!("{a}*{b}") };
    let second = match slot.operand_d() {
        _ if slot.recv => format!("p{}", (index + 3) % 4),
        Some(d) => format!("{c}*{}", operand(d, packet)),
        None => c,
    };
    let mut value = match slot.op {
        AluOp::Mad if slot.dual => format!("dual({first}, {second})"),
        AluOp::Mad if second == "0" => first,
        AluOp::Mad => format!("{first} + {second}"),
        AluOp::Min | AluOp::Max => format!("{}({first}, {second})", slot.op.name()),
        AluOp::Select => format!("{a} < 0 ? {b} : {second}"),
    };
    value.extend(packet.senders(index).map(|sender| format!(" + p{sender}")));
    let flags = [(slot.saturate, "sat"), (slot.send, "send"), (slot.dual && slot.op != AluOp::Mad, "dual")];
    let flags = flags.map(|(set, name)| if set { name } else { "" });
    for word in [slot.test.name(), slot.scale.name()].into_iter().chain(flags).filter(|word| !word.is_empty())
    {
        value = format!("{value} {word}");
    }
    with_unknown(
        format!("{}{} = {value}", slot.dest, HALVES[usize::from(slot.written_halves())]),
        slot.unknown,
    )
}

fn multiplier(multiplier: Multiplier, row: usize) -> String {
    let [a, b] = multiplier.sources.map(|source| match source.as_row() {
        Some(k) => register(row, k),
        None if source == MulSource::ONE => "1".to_owned(),
        None => format!("source{}", source.0),
    });
    let dest = multiplier.dest;
    format!("{} = {a}*{b}", dest.as_row().map_or(format!("dest{}", dest.0), |k| register(row, k)))
}

/// One MFU instruction. `tN` is row N of the TRAM.
pub(crate) fn mfu(mfu: &Mfu, row: usize) -> String {
    let mut parts = Vec::new();
    if mfu.has_form(Mfu::BARY) {
        parts.push("bary".to_owned());
    } else if mfu.has_form(Mfu::CUBE) {
        parts.push(format!("cube {} {}", pair(row, Pair::M01), register(row, 2)));
    } else {
        if mfu.sfu != SfuOp::Idle {
            let source = mfu.sfu_register;
            let source = source.as_row().map_or(format!("source{}", source.0), |k| register(row, k));
            parts.push(format!("{} {source}", mfu.sfu.name()));
        }
        let busy = mfu.multipliers.into_iter().filter(|&unit| unit != Multiplier::IDLE);
        parts.extend(busy.map(|unit| multiplier(unit, row)));
    }
    for (k, interpolator) in (0..).zip(mfu.interpolators) {
        let value = match interpolator {
            Interpolator::Idle => continue,
            Interpolator::Fp20 { row, saturate } => format!("t{row}{}", if saturate { " sat" } else { "" }),
            Interpolator::Fx10 { row } => format!("fx10 t{row}"),
            Interpolator::Depth { row } => format!("depth t{row}"),
        };
        parts.push(format!("{} = {value}", register(row, k)));
    }
    with_unknown(if parts.is_empty() { "idle".to_owned() } else { parts.join("; ") }, mfu.unknown)
}

/// The registers from `first` on that hold these channels.
fn color(row: usize, first: Pair, channels: Channels) -> String {
    (0..channels.registers()).map(|k| register(row, first.first() + k)).collect::<Vec<_>>().join(" ")
}

fn target_color(row: usize, first: Pair, target: u8, stage: &FragmentProgram) -> String {
    color(row, first, stage.surfaces[usize::from(target)].format.channels())
}

pub(crate) fn tex(tex: Tex, row: usize, stage: &FragmentProgram, interfaces: &Interfaces) -> String {
    // Bare code does not say what it samples.
    let index = stage.samplers.get(usize::from(tex.sampler));
    let sampler = index.and_then(|&index| interfaces.fragment.samplers.get(index as usize));
    let channels = sampler.map_or(Channels::Fixed, |sampler| sampler.view.format.channels(tex.second_half));
    let mut text = format!(
        "{} = unit {} at {}",
        color(row, tex.result, channels),
        tex.sampler,
        pair(row, tex.coordinates)
    );
    for (_, name) in [(tex.bias, "bias"), (tex.level, "level")].into_iter().filter(|flag| flag.0) {
        text += &format!(", {name} {}", register(row, (tex.coordinates.first() + 3) % 4));
    }
    text.extend(tex.feeds_fetch.then_some(", feeds a fetch"));
    text.extend(tex.second_half.then_some(", second half"));
    with_unknown(text, tex.unknown)
}

/// A spill of `halves` of a register. `join` puts the register and the slot in the order of the copy.
fn spill(row: usize, k: u8, halves: u8, slot: u16, join: fn(String, String) -> String) -> String {
    join(format!("{}{}", register(row, k), HALVES[usize::from(halves & 3)]), format!("spill {slot}"))
}

fn row_spill(row: usize, mask: u8, line: u16, join: fn(String, String) -> String) -> String {
    let used = (0..4).filter(|k| mask >> (2 * k) & 3 != 0);
    used.map(|k| spill(row, k, mask >> (2 * k), 4 * line + u16::from(k), join)).collect::<Vec<_>>().join("; ")
}

pub(crate) fn pseq(pseq: Pseq, row: usize, stage: &FragmentProgram) -> String {
    let load = |register, slot| format!("{register} = {slot}");
    match pseq {
        Pseq::None => "idle".to_owned(),
        Pseq::Color { target, pair: to, feeds_fetch } => {
            format!(
                "{} = old colour {target}{}",
                target_color(row, to, target, stage),
                if feeds_fetch { ", feeds a fetch" } else { "" }
            )
        }
        Pseq::Stencil(to) => format!("{}.l = stencil", register(row, to.first())),
        Pseq::Raw { target, pair: to } => format!("{} = raw pixel {target}", pair(row, to)),
        Pseq::Spill { register, halves, slot } => spill(row, register, halves, slot, load),
        Pseq::SpillRow { mask, line } => row_spill(row, mask, line, load),
        Pseq::Unknown(word) => with_unknown("load".to_owned(), word),
    }
}

pub(crate) fn dw(dw: Dw, row: usize, stage: &FragmentProgram) -> String {
    let store = |register, slot| format!("{slot} = {register}");
    match dw {
        Dw::None => "idle".to_owned(),
        Dw::Color { target, pair: from } => {
            format!("colour {target} = {}", target_color(row, from, target, stage))
        }
        Dw::LogicOp { target } => {
            format!(
                "colour {target} = logic operation on {} and {}",
                pair(row, Pair::M01),
                pair(row, Pair::M23)
            )
        }
        Dw::Depth => format!("depth = {}", register(row, 3)),
        Dw::Stencil(from) => format!("stencil = {}.l", register(row, from.first())),
        Dw::Coverage => "store coverage".to_owned(),
        Dw::Spill { register, halves, slot } => spill(row, register, halves, slot, store),
        Dw::SpillRow { mask, line } => row_spill(row, mask, line, store),
        Dw::Unknown(word) => with_unknown("store".to_owned(), word),
    }
}
