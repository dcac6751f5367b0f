//! Prints the vertex language.

use std::collections::BTreeMap;

use super::{Section, inexpressible, scattered, source_comment};
use crate::formats::asm::parse::Scanner;
use crate::formats::asm::parse::vertex_instruction::{self, scalar_mnemonic, vector_mnemonic};
use crate::formats::disasm::names::{self, LANES};
use crate::formats::disasm::origins;
use crate::isa::vertex::{
    Dest, EXPORTS, IDENTITY, Instruction, Operand, ScalarOp, Source, Swizzle, VectorOp,
};
use crate::model::diagnostic::Outcome;
use crate::model::interface::{Interfaces, Stage};
use crate::model::program::{ConstantLoad, LoadSource, Program, VertexProgram};

pub(super) fn print(program: &Program, stage: &VertexProgram) -> Outcome<String> {
    let mut text = declarations(&program.interfaces, stage)? + ".asm\n";
    for (index, words) in (0..).zip(&stage.code) {
        let offset = index * size_of_val(words) as u32;
        let (head, [first, second]) = spell(&Instruction::decode(*words)).map_err(|reason| {
            let origin = origins(&stage.lines, offset).next().unwrap_or_default();
            inexpressible(format_args!("vertex instruction {index}")).note(reason).at(origin)
        })?;
        let comment = source_comment(&program.sources, &stage.lines, offset);
        text += &format!("/* {index} */ {head}{comment}\n    {first}\n    {second}\n;\n");
    }
    Ok(text)
}

fn declarations(interfaces: &Interfaces, stage: &VertexProgram) -> Outcome<String> {
    let [mut attributes, mut exports, mut uniforms, mut constants] =
        [".attributes", ".exports", ".uniforms", ".constants"].map(Section::new);
    for attribute in &stage.attributes {
        let input = &interfaces.vertex.inputs[attribute.variable as usize];
        attributes.name(attribute.slot, "", &names::attribute(input, attribute.column))?;
    }
    for export in (0..EXPORTS as u8).filter(|export| stage.export_mask >> export & 1 != 0) {
        let name = match export {
            0 => "gl_Position".to_owned(),
            _ if stage.point_size_export == Some(export) => "gl_PointSize".to_owned(),
            _ => format!("varying{export}"),
        };
        exports.name(export, "", &name)?;
    }
    // A setter replaces a whole constant, so a named one holds nothing else.
    let mut slots = BTreeMap::new();
    for load in &stage.constants {
        let name = slot_name(interfaces, load)?;
        let first = slots.entry(load.slot).or_insert_with(|| name.clone());
        if *first != name {
            return Err(scattered(first.as_ref().or(name.as_ref()).map_or("", String::as_str)));
        }
        if let LoadSource::Bits(bits) = load.source {
            let lane = format!(".{}", LANES[usize::from(load.component)]);
            constants.constant(load.slot, &lane, bits, &names::load(interfaces, load.source, None));
        }
    }
    for (slot, name) in slots {
        name.map_or(Ok(()), |name| uniforms.name(slot, "", &name))?;
    }
    Ok([attributes, exports, uniforms, constants].map(Section::finish).concat())
}

/// The name that a load gives its constant. A uniform's own name is its first slot's, from which a setter
/// can fill all of it.
fn slot_name(interfaces: &Interfaces, load: &ConstantLoad) -> Outcome<Option<String>> {
    let (name, in_place) = match load.source {
        LoadSource::Bits(_) => return Ok(None),
        LoadSource::Driver(_) => (names::load(interfaces, load.source, None), load.component == 0),
        LoadSource::Uniform(scalar) => {
            let size = u32::from(interfaces.uniform(scalar).shape.components);
            let name = if scalar.index < size { names::uniform } else { names::uniform_vector };
            (
                name(interfaces, scalar),
                scalar.stage == Stage::Vertex && scalar.index % size == u32::from(load.component),
            )
        }
    };
    if in_place { Ok(Some(name)) } else { Err(scattered(&name)) }
}

/// `EXEC` with its options, and the two operations in an order that grate's assembler reads rightly.
fn spell(instruction: &Instruction) -> Result<(String, [String; 2]), String> {
    if instruction.unknown != 0 {
        return Err("it has bits with no known meaning".to_owned());
    }
    if instruction.vector == VectorOp::Ssg {
        return Err("the language gives `ssg` no source".to_owned());
    }
    let head = head(instruction);
    let attempt = |[first, second]: [String; 2]| {
        let text = format!("{head} {first} {second};");
        vertex_instruction::instruction(&mut Scanner::new(&text)).map_err(|error| error.message)?;
        Ok((head.clone(), [first, second]))
    };
    let (vector, scalar) = (vector(instruction), scalar(instruction));
    attempt([vector.clone(), scalar.clone()]).or_else(|_: String| attempt([scalar, vector]))
}

fn letters(swizzle: Swizzle) -> String {
    String::from_iter(swizzle.map(|lane| LANES[usize::from(lane)]))
}

fn index(instruction: &Instruction, base: u16, relative: bool) -> String {
    if relative {
        format!("[A0.{} + {base}]", LANES[usize::from(instruction.address_component)])
    } else {
        format!("[{base}]")
    }
}

fn head(instruction: &Instruction) -> String {
    let predicate = instruction.predicate;
    let export = instruction.export.map(|export| {
        let unit = if instruction.export_vector { "vector" } else { "scalar" };
        format!("(export{}={unit})", index(instruction, export.into(), instruction.relative_export))
    });
    let swizzle = format!("(p.{})", letters(predicate.swizzle));
    let options = [
        (export.is_some(), export.as_deref().unwrap_or_default()),
        (instruction.saturate, "(saturate)"),
        (instruction.update_condition, "(cs)(cwr)"),
        (instruction.condition_register == 1, "(cr=1)"),
        (predicate.applied, "(cc)"),
        (predicate.less, "(lt)"),
        (predicate.equal, "(eq)"),
        (predicate.greater, "(gt)"),
        (predicate.swizzle != IDENTITY, &swizzle),
        (instruction.zero_address, "(bit120)"),
    ];
    let options: String = options.into_iter().filter_map(|(set, option)| set.then_some(option)).collect();
    format!("EXEC{} {options}", if instruction.end { "_END" } else { "" })
}

fn dest(dest: Dest, to_address: bool) -> String {
    let mask =
        String::from_iter((0..4).map(|lane| if dest.mask >> lane & 1 != 0 { LANES[lane] } else { '*' }));
    match dest.temporary {
        Some(0) if to_address => format!("A0.{mask}"),
        Some(number) => format!("r{number}.{mask}"),
        None => format!("r63.{mask}"),
    }
}

fn source(instruction: &Instruction, operand: Operand) -> String {
    let register = match operand.source {
        Source::Undefined => "u".to_owned(),
        Source::Temporary(number) => format!("r{number}"),
        Source::Attribute => {
            format!("a{}", index(instruction, instruction.attribute.into(), instruction.relative_attribute))
        }
        Source::Constant => {
            format!("c{}", index(instruction, instruction.constant, instruction.relative_constant))
        }
    };
    let (sign, read) =
        (if operand.negate { "-" } else { "" }, format!("{register}.{}", letters(operand.swizzle)));
    if operand.abs { format!("{sign}abs({read})") } else { format!("{sign}{read}") }
}

fn vector(instruction: &Instruction) -> String {
    let &Instruction { vector: op, vector_dest, a, b, c, .. } = instruction;
    if matches!(op, VectorOp::Nop | VectorOp::Push | VectorOp::Pop) {
        return vector_mnemonic(op);
    }
    let read = [a, b, c].into_iter().zip(op.reads()).filter(|&(_, read)| read);
    let sources: String = read.map(|(operand, _)| format!(", {}", source(instruction, operand))).collect();
    format!("{} {}{sources}", vector_mnemonic(op), dest(vector_dest, op.writes_address()))
}

fn scalar(instruction: &Instruction) -> String {
    let mnemonic = scalar_mnemonic(instruction.scalar);
    match instruction.scalar {
        ScalarOp::Bra | ScalarOp::Call => format!("{mnemonic} {}", instruction.target()),
        op if op.computes() => {
            format!(
                "{mnemonic} {}, {}",
                dest(instruction.scalar_dest, false),
                source(instruction, instruction.c)
            )
        }
        _ => mnemonic,
    }
}
