//! When a result may be read within a round. The pipeline has no interlocks.

use std::ops::Range;

use super::{alu, mfu};
use crate::isa::block::Block;
use crate::isa::fragment::{
    AluOp, Interpolator, Mfu, Operand, Packet, QUAD_UNIFORMS, Register, RegisterKind, Slot,
};
use crate::isa::number::Part;
use crate::sim::fault::{Fault, Place, require};

/// The EXECs of one trip through the pipeline.
pub(super) struct Round<'a> {
    pub block: &'a Block,
    pub pass: u16,
    pub execs: Range<usize>,
    /// Whether any packet of the program writes `u0`, which takes four uniform registers for the quad.
    pub has_derivatives: bool,
}

pub(super) fn writes(packet: &Packet, register: Register) -> bool {
    packet.slots.iter().any(|slot| slot.dest == register)
}

impl Round<'_> {
    /// Checks the encoding and timing of each MFU instruction and packet.
    pub fn check(&self) -> Result<(), Fault> {
        self.check_mfu()?;
        self.check_packets()
    }

    /// The round's packets in the order in which they run, with their numbers.
    pub fn packets(&self) -> impl Iterator<Item = (usize, &Packet)> {
        let indices = self.block.execs[self.execs.clone()].iter().flat_map(|exec| exec.alu.range());
        indices.map(|index| (index, &self.block.packets[index]))
    }

    fn check_mfu(&self) -> Result<(), Fault> {
        let mut has_weights = false;
        for exec in &self.block.execs[self.execs.clone()] {
            let mut computed = 0;
            for (position, index) in exec.mfu.range().enumerate() {
                let place = Place::Mfu { pass: self.pass, index: index as u8 };
                let instruction = &self.block.mfu[index];
                let access = mfu::check(instruction, place)?;
                if instruction.has_form(Mfu::BARY) {
                    require(position == 0, place, "`bary` must be first in its EXEC")?;
                    has_weights = true;
                }
                let needs_weights = instruction
                    .interpolators
                    .iter()
                    .any(|unit| matches!(unit, Interpolator::Fp20 { .. } | Interpolator::Fx10 { .. }));
                require(has_weights || !needs_weights, place, "no `bary` of this round comes first")?;
                let rule = "the MFU can read its own special functions and products only in a later round";
                require(access.read & computed == 0, place, rule)?;
                computed = computed & !access.interpolated | access.computed;
            }
        }
        Ok(())
    }

    fn check_packets(&self) -> Result<(), Fault> {
        for exec in self.execs.clone().skip(1) {
            let [before, this] = [exec - 1, exec].map(|exec| self.block.execs[exec].alu.count);
            let place = Place::Exec { pass: self.pass, exec: exec as u8 };
            require(before > 0 || this == 0, place, "an EXEC with packets follows one without")?;
        }
        let (mut previous, mut quad_is_set) = (None, false);
        for (index, packet) in self.packets() {
            let place = |slot: usize| Place::Slot { pass: self.pass, packet: index as u8, slot: slot as u8 };
            alu::check(packet, self.block.rows, place)?;
            for (position, slot) in packet.operations().iter().enumerate() {
                for operand in live_operands(slot) {
                    if let Some(reason) = self.hazard(operand, previous, quad_is_set) {
                        let (register, half) = (operand.register, operand.part.suffix());
                        return Err(Fault::new(place(position), format!("{register}{half} {reason}")));
                    }
                }
            }
            quad_is_set |= writes(packet, Register::uniform(0));
            previous = Some(packet);
        }
        Ok(())
    }

    /// Why `operand` cannot be read in the packet after `previous`, if it cannot.
    fn hazard(&self, operand: Operand, previous: Option<&Packet>, quad_is_set: bool) -> Option<&'static str> {
        const TOO_EARLY: &str = "is read in the packet right after its write";
        match (operand.register.kind(), previous) {
            (RegisterKind::Result(_), None) => Some("is read in the first packet of a round"),
            (RegisterKind::Result(n), Some(previous)) => match previous.operations().get(usize::from(n)) {
                None => Some("is read after a packet with immediates"),
                Some(slot) => (!yields(slot, operand.part)).then_some("is not what that slot yields"),
            },
            (RegisterKind::Row(_) | RegisterKind::Condition(_), Some(previous)) => {
                let clashes = |slot: &Slot| {
                    slot.dest == operand.register && slot.written_halves() & operand.part.halves() != 0
                };
                previous.slots.iter().any(clashes).then_some(TOO_EARLY)
            }
            (RegisterKind::Uniform(n), _) if self.has_derivatives && QUAD_UNIFORMS.contains(&n) => {
                let just_set = previous.is_some_and(|previous| writes(previous, Register::uniform(0)));
                let unset = (!quad_is_set).then_some("is read before this round writes u0");
                unset.or(just_set.then_some(TOO_EARLY))
            }
            _ => None,
        }
    }
}

/// The operands whose values matter. A factor beside the constant 0 may only lend its register to D.
fn live_operands(slot: &Slot) -> impl Iterator<Item = Operand> {
    let selects = slot.op == AluOp::Select;
    let a = (selects || slot.b != Operand::ZERO).then_some(slot.a);
    let b = (selects || slot.a != Operand::ZERO).then_some(slot.b);
    let c = (!slot.recv).then_some(slot.c);
    let d = slot.operand_d().filter(|_| slot.c != Operand::ZERO);
    [a, b, c, d].into_iter().flatten()
}

/// Whether the next packet can read `part` of this slot's result.
fn yields(slot: &Slot, part: Part) -> bool {
    match slot.dest.kind() {
        RegisterKind::Condition(_) => part == Part::Fp20,
        RegisterKind::Row(_) | RegisterKind::Constant => part.halves() & !slot.written_halves() == 0,
        _ => false,
    }
}
