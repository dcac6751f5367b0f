//! The vertex language's sections.

use std::collections::BTreeMap;

use super::{Parsed, Scanner, vertex_instruction};
use crate::isa::vertex::{ATTRIBUTES, CONSTANTS, EXPORTS, MAX_INSTRUCTIONS};

/// The most digits of a hex number.
const HEX_DIGITS: usize = 8;

/// The name of each slot that has one.
type Names = BTreeMap<usize, String>;

/// All that a file says.
#[derive(Default)]
pub(in crate::formats::asm) struct VertexFile {
    pub code: Vec<[u32; 4]>,
    pub attributes: Names,
    pub exports: Names,
    pub uniforms: Names,
    /// By slot and component.
    pub constants: BTreeMap<(usize, u8), u32>,
}

pub(in crate::formats::asm) fn program(text: &str) -> Parsed<VertexFile> {
    let (s, mut file, mut code) = (&mut Scanner::new(text), VertexFile::default(), Vec::new());
    while !s.is_at_end() {
        let sections = [
            (".attributes", (&mut file.attributes, ATTRIBUTES)),
            (".exports", (&mut file.exports, EXPORTS)),
            (".uniforms", (&mut file.uniforms, CONSTANTS)),
        ];
        if let Some((names, count)) = s.choose(sections) {
            declare(s, names, count)?;
        } else if s.eat(".constants") {
            constants(s, &mut file.constants)?;
        } else if s.eat(".asm") {
            while s.sees("EXEC") {
                code.push(vertex_instruction::instruction(s)?);
                s.require(code.len() <= MAX_INSTRUCTIONS, "a vertex program has at most 256 instructions")?;
            }
        } else {
            return s.expected("a section, or an entry of the section above");
        }
    }
    // libgrate ends the program there whether or not the text says so.
    let Some(last) = code.last_mut() else { return s.expected("`.asm` and at least one `EXEC`") };
    last.end = true;
    let code = code.iter().map(|instruction| s.encoded(instruction.encode()));
    Ok(VertexFile { code: code.collect::<Parsed<_>>()?, ..file })
}

fn declare(s: &mut Scanner, names: &mut Names, count: usize) -> Parsed {
    while let Some(slot) = s.slot(count)? {
        s.expect("=")?;
        let name = s.name()?;
        s.require(names.insert(slot, name).is_none(), "this slot already has a name")?;
        s.expect(";")?;
    }
    Ok(())
}

fn constants(s: &mut Scanner, constants: &mut BTreeMap<(usize, u8), u32>) -> Parsed {
    while let Some(slot) = s.slot(CONSTANTS)? {
        s.expect(".")?;
        let component = s.lane(false)?;
        s.expect("=")?;
        let bits = s.hex(HEX_DIGITS)?.or_else(|| s.float().map(f32::to_bits));
        let bits = bits.map_or_else(|| s.integer(u32::MAX), Ok)?;
        s.require(constants.insert((slot, component), bits).is_none(), "this component already has a value")?;
        s.expect(";")?;
    }
    Ok(())
}
