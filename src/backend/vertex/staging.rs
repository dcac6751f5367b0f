//! Frees the attribute port, so that inputs which are only passed on can move beside other work.
//!
//! An instruction reads one attribute, so `mov o7, v1` cannot join the four dots that transform `v0`. If the
//! first dot is joined by a copy of `v0` and the others read that copy, it can.

use super::code::{Code, Pack, Row};
use super::limits::ATTRIBUTES;
use super::operand::{BlockId, Home, LANES, Opcode, Operand, Term};

/// `code` with one attribute read through a temporary, if that may let it pair better.
pub(super) fn stage<'a>(code: &Code<'a>) -> Option<Code<'a>> {
    let mut readers = [0_u32; ATTRIBUTES];
    let mut passed_on = 0_u32;
    for pack in code.packs.iter().take_while(|pack| pack.block == BlockId::FIRST) {
        match attribute(pack) {
            Some(slot) if pack.op == Opcode::Mov => passed_on |= 1 << slot,
            Some(slot) => readers[usize::from(slot)] += u32::from(is_host(pack, code)),
            None => {}
        }
    }
    let gains = |&slot: &u8| readers[usize::from(slot)] > 1 && passed_on & !(1 << slot) != 0;
    let slot = (0..ATTRIBUTES as u8).filter(gains).max_by_key(|&slot| readers[usize::from(slot)])?;
    let hosts = code.packs.iter().enumerate().filter(|(_, pack)| {
        pack.block == BlockId::FIRST && attribute(pack) == Some(slot) && is_host(pack, code)
    });
    let mut hosts = hosts.map(|(place, _)| place);
    let first = hosts.next()?;

    let mut staged = code.clone();
    let mut copy = Pack::new(Opcode::Mov, BlockId::FIRST, code.packs[first].origin);
    let mut copies = [None; LANES];
    for place in hosts {
        for operand in staged.packs[place].rows_mut().iter_mut().flat_map(|row| &mut row.args) {
            let Term::Attribute { component, .. } = operand.term else { continue };
            operand.term = Term::Value(*copies[usize::from(component)].get_or_insert_with(|| {
                let mut row = Row { result: staged.groups.add(0, None), ..Row::EMPTY };
                row.args[0] = Operand::plain(operand.term);
                copy.push(row);
                staged.groups.join(copy.rows()[0].result, row.result);
                row.result
            }));
        }
    }
    staged.packs.insert(first, copy);
    Some(staged)
}

fn attribute(pack: &Pack) -> Option<u8> {
    pack.rows()[0]
        .args
        .iter()
        .find_map(|operand| if let Home::Attribute(slot) = operand.home() { Some(slot) } else { None })
}

/// Whether a move to an export could share its instruction, but for the attribute.
fn is_host(pack: &Pack, code: &Code) -> bool {
    !pack.stands_alone() && pack.op != Opcode::Mov && !pack.op.is_scalar() && !code.exports(pack)
}
