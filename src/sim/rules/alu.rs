//! The encodings of an ALU packet that are known to work.

use crate::isa::fragment::{
    AluOp, Operand, Packet, ROW_REGISTERS, RegisterKind, Scale, Slot, Test, WriteMask,
};
use crate::isa::number::Part;
use crate::sim::fault::{Fault, Place, require};

/// The condition registers that each row brings.
const ROW_CONDITIONS: u8 = 2;

/// `place` gives the place of a slot.
pub(super) fn check(packet: &Packet, rows: u8, place: impl Fn(usize) -> Place) -> Result<(), Fault> {
    require(packet.unknown == 0, place(3), "bits with no known meaning are set")?;
    require(!packet.slots[3].reads_immediates(), place(3), "slot 3 cannot read immediates")?;
    for (index, slot) in packet.operations().iter().enumerate() {
        let place = place(index);
        require(slot.unknown == 0, place, "bits with no known meaning are set")?;
        for operand in [slot.a, slot.b, slot.c].into_iter().chain(slot.operand_d()) {
            check_operand(operand, rows, place)?;
        }
        check_destination(slot, rows, place)?;
        check_sharing(packet, index, place)?;
    }
    Ok(())
}

fn check_operand(operand: Operand, rows: u8, place: Place) -> Result<(), Fault> {
    let fp20 = operand.part == Part::Fp20;
    require(!(fp20 && operand.minus_one), place, "minus one works only on fx10 reads")?;
    let readable = match operand.register.kind() {
        RegisterKind::Row(n) => n < rows * ROW_REGISTERS as u8,
        RegisterKind::Condition(n) => n < rows * ROW_CONDITIONS && !fp20,
        RegisterKind::Result(_) | RegisterKind::Immediate(_) | RegisterKind::Uniform(_) => true,
        RegisterKind::Constant => !fp20,
        RegisterKind::PosX | RegisterKind::PosY => fp20,
        RegisterKind::Face => operand.part == Part::Fx10Low,
        RegisterKind::Global(_) | RegisterKind::Kill | RegisterKind::Unknown => false,
    };
    if readable {
        return Ok(());
    }
    let (register, half) = (operand.register, operand.part.suffix());
    Err(Fault::new(place, format!("{register}{half} cannot be read in a program of {rows} row(s)")))
}

fn check_destination(slot: &Slot, rows: u8, place: Place) -> Result<(), Fault> {
    use WriteMask::{Both, Low, None};
    let kind = slot.dest.kind();
    let writable = match kind {
        RegisterKind::Row(n) => n < rows * ROW_REGISTERS as u8 && slot.mask != None,
        RegisterKind::Constant => true,
        RegisterKind::Condition(n) => n < rows * ROW_CONDITIONS && matches!(slot.mask, None | Both),
        RegisterKind::Kill => matches!(slot.mask, Low | Both),
        RegisterKind::Uniform(0) => slot.mask == Both,
        _ => false,
    };
    if !writable {
        let (dest, mask) = (slot.dest, slot.mask as u8);
        let message = format!("{dest} cannot be written with mask {mask} in a program of {rows} row(s)");
        return Err(Fault::new(place, message));
    }
    let plain = slot.op == AluOp::Mad && slot.test == Test::None && slot.scale == Scale::None;
    let to_register = matches!(kind, RegisterKind::Row(_) | RegisterKind::Constant) && slot.mask == Low;
    require(!slot.dual || plain && to_register, place, "`dual` is a mad with mask 1 and no test or scale")
}

/// The rules of `send` and `recv`.
fn check_sharing(packet: &Packet, index: usize, place: Place) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, place, rule);
    let slot = &packet.slots[index];
    let sums = slot.op == AluOp::Mad && !slot.dual;
    rule(!(index == 0 && slot.send), "slot 0 has nowhere to send to")?;
    rule(!(index == 0 && slot.recv && packet.immediates.is_some()), "slot 0 cannot receive from immediates")?;
    rule(!slot.recv || slot.d.is_none() && !slot.dual, "a slot that receives has no D and no `dual`")?;
    rule(sums || packet.senders(index).next().is_none(), "only a mad without `dual` can be sent to")?;
    let gives = slot.send || packet.slots[(index + 1) % 4].recv;
    let plain = sums && slot.test == Test::None && slot.scale == Scale::None && !slot.saturate;
    rule(!gives || plain, "only a mad with no test, scale, clamp or `dual` can give its product away")
}
