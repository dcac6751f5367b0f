//! The text of vertex and link instructions.

use super::fragment::with_unknown;
use super::names::LANES;
use crate::isa::link;
use crate::isa::vertex::{Dest, IDENTITY, Instruction, Operand, ScalarOp, Source, Swizzle, VectorOp};

fn swizzle(swizzle: Swizzle) -> String {
    let letters = swizzle.map(|lane| LANES[usize::from(lane)]);
    match letters {
        _ if swizzle == IDENTITY => String::new(),
        [first, ..] if letters == [first; 4] => format!(".{first}"),
        _ => format!(".{}", String::from_iter(letters)),
    }
}

fn index(instruction: &Instruction, base: u16, relative: bool) -> String {
    if relative && !instruction.zero_address {
        format!("[A0.{} + {base}]", LANES[usize::from(instruction.address_component)])
    } else {
        format!("[{base}]")
    }
}

fn operand(instruction: &Instruction, operand: Operand) -> String {
    let register = match operand.source {
        Source::Undefined => "?".to_owned(),
        Source::Temporary(number) => format!("r{number}"),
        Source::Attribute => {
            format!("v{}", index(instruction, instruction.attribute.into(), instruction.relative_attribute))
        }
        Source::Constant => {
            format!("c{}", index(instruction, instruction.constant, instruction.relative_constant))
        }
    };
    let (sign, bar) = (if operand.negate { "-" } else { "" }, if operand.abs { "|" } else { "" });
    format!("{sign}{bar}{register}{}{bar}", swizzle(operand.swizzle))
}

/// A result may go to a temporary and to the export: `r0&o[7].xy`.
fn destination(instruction: &Instruction, dest: Dest, is_vector: bool) -> String {
    let register = match dest.temporary {
        _ if is_vector && instruction.vector.writes_address() => Some("A0".to_owned()),
        temporary => temporary.map(|number| format!("r{number}")),
    };
    let export = instruction.export.filter(|_| instruction.export_vector == is_vector);
    let export =
        export.map(|base| format!("o{}", index(instruction, base.into(), instruction.relative_export)));
    let names: Vec<String> = register.into_iter().chain(export).collect();
    let name = if names.is_empty() { "_".to_owned() } else { names.join("&") };
    let lanes: String = (0..4).filter(|lane| dest.mask >> lane & 1 != 0).map(|lane| LANES[lane]).collect();
    match lanes.len() {
        0 => format!("{name}.none"),
        4 => name,
        _ => format!("{name}.{lanes}"),
    }
}

/// What the predicate asks, unless it always passes.
fn condition(instruction: &Instruction) -> Option<String> {
    let predicate = instruction.predicate;
    let flags = format!("cc{}{}", instruction.condition_register, swizzle(predicate.swizzle));
    let relation = match (predicate.less, predicate.equal, predicate.greater) {
        (true, true, true) => return None,
        (false, false, false) => return Some("never".to_owned()),
        (true, false, false) => "<",
        (true, true, false) => "<=",
        (false, true, false) => "==",
        (true, false, true) => "!=",
        (false, true, true) => ">=",
        (false, false, true) => ">",
    };
    Some(format!("if {flags} {relation} 0"))
}

/// One vertex instruction: its vector operation, its scalar operation, and what applies to both.
pub(crate) fn instruction(instruction: &Instruction) -> String {
    let &Instruction { vector, scalar, a, b, c, .. } = instruction;
    let mut operations = Vec::new();
    if matches!(vector, VectorOp::Push | VectorOp::Pop) {
        operations.push(format!("{} A0", vector.name()));
    } else if vector != VectorOp::Nop {
        let read = [a, b, c].into_iter().zip(vector.reads()).filter(|&(_, read)| read);
        let operands: String =
            read.map(|(source, _)| format!(", {}", operand(instruction, source))).collect();
        let dest = destination(instruction, instruction.vector_dest, true);
        operations.push(format!("{} {dest}{operands}", vector.name()));
    }
    let name = scalar.name();
    operations.extend(match scalar {
        ScalarOp::Nop => operations.is_empty().then(|| "idle".to_owned()),
        ScalarOp::Bra | ScalarOp::Call => Some(format!("{name} {}", instruction.target())),
        ScalarOp::Ret => Some(name.to_owned()),
        ScalarOp::Push | ScalarOp::Pop => Some(format!("{name} A0")),
        _ => {
            let dest = destination(instruction, instruction.scalar_dest, false);
            Some(format!("{name} {dest}, {}", operand(instruction, c)))
        }
    });
    let options = [
        instruction.saturate.then(|| "sat".to_owned()),
        condition(instruction).filter(|_| instruction.predicate.applied || scalar.jumps()),
        instruction.update_condition.then(|| format!("set cc{}", instruction.condition_register)),
        instruction.end.then(|| "end".to_owned()),
    ];
    let options: String = options.into_iter().flatten().map(|option| format!(" ({option})")).collect();
    with_unknown(operations.join(" | ") + &options, instruction.unknown)
}

/// One link instruction. Without an export mask, the export goes by its rank.
pub(crate) fn link(link: &link::Instruction, export_mask: u16) -> String {
    let export = (0..u16::BITS).filter(|export| export_mask >> export & 1 != 0).nth(link.rank.into());
    let export = export.map_or(format!("rank{}", link.rank), |export| format!("o[{export}]"));
    let copies = link.components.iter().enumerate().filter_map(|(lane, component)| {
        let source =
            if link.depth && lane == 0 { "depth".to_owned() } else { format!("{export}.{}", LANES[lane]) };
        let cell =
            format!("t{}.{}{}", link.row, LANES[usize::from(component.column)], component.part?.suffix());
        let mut text = format!("{cell} = {source}");
        text.extend(component.flat.then_some(" flat"));
        text.extend((component.sprite != 0).then(|| format!(" sprite{}", component.sprite)));
        text.extend(component.constant_across_width.then_some(" constant-across"));
        text.extend(component.constant_along_length.then_some(" constant-along"));
        Some(text)
    });
    let copies: Vec<String> = copies.collect();
    with_unknown(if copies.is_empty() { "idle".to_owned() } else { copies.join("; ") }, link.unknown)
}
