//! The rules of link programs.

use crate::isa::fragment::TRAM_ROWS;
use crate::isa::link::{Instruction, MAX_INSTRUCTIONS};
use crate::sim::fault::{Fault, Place, require};

pub(super) fn check(code: &[[u32; 2]], export_mask: u16) -> Result<Vec<Instruction>, Fault> {
    let fits = (1..=MAX_INSTRUCTIONS).contains(&code.len());
    require(fits, Place::Program, "a link program has 1 to 32 instructions")?;
    let code: Vec<_> = code.iter().copied().map(Instruction::decode).collect();
    let mut filled = [[0; 4]; TRAM_ROWS];
    for (index, link) in code.iter().enumerate() {
        let rule = |holds, rule| require(holds, Place::Link(index as u8), rule);
        let components = &link.components;
        rule(link.is_established(), "bits with no known meaning are set")?;
        rule(usize::from(link.row) < TRAM_ROWS, "the interpolators reach only TRAM rows 0 to 15")?;
        rule(u32::from(link.rank) < export_mask.count_ones(), "no enabled export has this rank")?;
        rule(components.iter().all(|c| c.flat == components[0].flat), "all components are flat, or none")?;
        let depth = Instruction::depth(link.row);
        let is_depth = link.rank == depth.rank && components[0] == depth.components[0];
        rule(!link.depth || is_depth, "the depth goes from rank 0 to column 3, as fp20")?;
        for component in components {
            let Some(part) = component.part else { continue };
            let cell = &mut filled[usize::from(link.row)][usize::from(component.column)];
            rule(*cell & part.halves() == 0, "a TRAM cell is filled twice")?;
            *cell |= part.halves();
        }
    }
    Ok(code)
}
