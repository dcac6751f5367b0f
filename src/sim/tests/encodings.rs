//! Fragment and link encodings that are not known to work are refused.

use super::*;
use crate::isa::fragment::{AluOp, Multiplier, OperandD, Scale, SfuOp, SfuRegister};

#[test]
fn untested_slots_are_refused() {
    let base = mov(Register::row(0), Part::Fx10Low, Operand::ONE);
    let d = Some(OperandD { from_c: true, part: Part::Fx10Low, minus_one: false, abs: false });
    let cases: [(&[Slot], &str); 12] = [
        (&[Slot { a: fp20(Register(16)), ..base }], "g0 cannot be read"),
        (&[Slot { a: fp20(Register::row(4)), ..base }], "r4 cannot be read in a program of 1 row"),
        (&[Slot { a: Operand { minus_one: true, ..fp20(Register::POSX) }, ..base }], "minus one"),
        (&[Slot { dest: Register::uniform(1), mask: WriteMask::Both, ..base }], "u1 cannot be written"),
        (&[Slot { dest: Register::condition(0), ..base }], "c0 cannot be written with mask 1"),
        (&[Slot { dual: true, mask: WriteMask::High, ..base }], "`dual` is a mad with mask 1"),
        (&[Slot { dual: true, scale: Scale::Half, ..base }], "`dual` is a mad with mask 1"),
        (&[Slot { send: true, ..base }], "slot 0 has nowhere to send to"),
        (&[base, Slot { recv: true, d, ..base }], "has no D"),
        (&[Slot { saturate: true, ..base }, Slot { recv: true, ..base }], "give its product away"),
        (&[Slot { op: AluOp::Max, ..base }, Slot { send: true, ..base }], "can be sent to"),
        (&[Slot { unknown: 1, ..base }], "no known meaning"),
    ];
    for (slots, rule) in cases {
        assert_fault(&program(&[block(1, &[(&[], &[packet(slots)])])]), rule);
    }
}

#[test]
fn untested_mfu_instructions_are_refused() {
    let rcp = Mfu::special(SfuOp::Rcp, 0);
    let square = [Multiplier::product(0, 1, 1), Multiplier::IDLE];
    for (mfu, rule) in [
        (Mfu { interpolators: INTERPOLATE.interpolators, ..rcp }, "beside interpolators"),
        (Mfu { sfu_register: SfuRegister::DIVISOR, ..rcp }, "reaches only m0 to m3"),
        (Mfu { multipliers: square, ..rcp }, "written twice"),
        (Mfu { multipliers: square, interpolators: INTERPOLATE.interpolators, ..Mfu::IDLE }, "beside it"),
        (Mfu { interpolators: [Interpolator::Depth { row: 0 }; 4], ..Mfu::IDLE }, "only interpolator 3"),
    ] {
        assert_fault(&program(&[block(1, &[(&[mfu], &[])])]), rule);
    }
}

#[test]
fn untested_links_are_refused() {
    let mut program = program(&[block(1, &[(&[], &[grey(Operand::ONE)])])]);
    for (code, rule) in [
        (&[[0, 0xc], [0, 0x4]][..], "link instruction 1: a TRAM cell is filled twice"),
        (&[[0, 0x1_000c]], "all components are flat, or none"),
        (&[[8, 0xc]], "no enabled export has this rank"),
        (&[], "1 to 32 instructions"),
    ] {
        program.link = code.to_vec();
        assert_fault(&program, rule);
    }
}
