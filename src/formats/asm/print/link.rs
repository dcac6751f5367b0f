//! Prints the link language.

use super::inexpressible;
use crate::formats::asm::parse::link::{FORMATS, program};
use crate::formats::disasm::names::LANES;
use crate::isa::link::{Component, Instruction};
use crate::model::diagnostic::Outcome;

pub(super) fn print(code: &[[u32; 2]]) -> Outcome<String> {
    let text: String = code.iter().map(|&words| instruction(&Instruction::decode(words))).collect();
    if program(&text).is_ok_and(|assembled| assembled == code) {
        return Ok(text);
    }
    let error = inexpressible("this link program")
        .note("it has no spelling for the sprite coordinates of `gl_PointCoord`");
    Err(error.help("load the program from `--emit c` instead").into())
}

fn instruction(link: &Instruction) -> String {
    let formats = link.components.map(component).join(", ");
    let columns = String::from_iter(link.components.map(|component| LANES[usize::from(component.column)]));
    let depth = if link.depth { " (z)" } else { "" };
    format!("LINK {formats}, tram{}.{columns}, export{}{depth}\n", link.row, link.rank)
}

fn component(component: Component) -> String {
    let format = FORMATS.iter().filter(|(_, part)| *part == component.part).map(|&(name, _)| name);
    let flags = [
        component.flat.then_some("(dis)"),
        component.constant_across_width.then_some("(cw)"),
        component.constant_along_length.then_some("(cl)"),
    ];
    format.chain(flags.into_iter().flatten()).collect()
}
