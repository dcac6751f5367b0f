//! The link language.

use super::{Parsed, Scanner};
use crate::isa::fragment::TRAM_ROWS;
use crate::isa::link::{Component, Instruction, MAX_INSTRUCTIONS};
use crate::isa::number::Part;
use crate::isa::vertex::EXPORTS;

pub(in crate::formats::asm) const FORMATS: [(&str, Option<Part>); 4] = [
    ("NOP", None),
    ("fx10.l", Some(Part::Fx10Low)),
    ("fx10.h", Some(Part::Fx10High)),
    ("fp20", Some(Part::Fp20)),
];

pub(in crate::formats::asm) fn program(text: &str) -> Parsed<Vec<[u32; 2]>> {
    let (s, mut code) = (&mut Scanner::new(text), Vec::new());
    while code.is_empty() || !s.is_at_end() {
        s.expect("LINK")?;
        s.require(code.len() < MAX_INSTRUCTIONS, "a link program has at most 32 instructions")?;
        let mut components = [component(s)?, s.next(component)?, s.next(component)?, s.next(component)?];
        let row = s.next(|s| s.expect_numbered("tram", TRAM_ROWS as u8))?;
        for (component, column) in components.iter_mut().zip(s.swizzle(true)?) {
            component.column = column;
        }
        let rank = s.next(|s| s.expect_numbered("export", EXPORTS as u8))?;
        let depth = s.eat("(");
        if depth {
            s.expect("z")?;
            s.expect(")")?;
        }
        code.push(s.encoded(Instruction { rank, row, depth, components, unknown: 0 }.encode())?);
    }
    Ok(code)
}

fn component(s: &mut Scanner) -> Parsed<Component> {
    let Some(part) = s.choose(FORMATS) else { return s.expected("`fp20`, `fx10.l`, `fx10.h` or `NOP`") };
    let mut component = Component { part, ..Component::default() };
    while s.eat("(") {
        let Component { flat, constant_across_width, constant_along_length, .. } = &mut component;
        match s.choose([("dis", flat), ("cw", constant_across_width), ("cl", constant_along_length)]) {
            Some(flag) => *flag = true,
            None => return s.expected("`dis`, `cw` or `cl`"),
        }
        s.expect(")")?;
    }
    Ok(component)
}
