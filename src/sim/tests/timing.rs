//! Each timing rule, with the nearest program that keeps it.

use super::*;
use crate::isa::fragment::{Multiplier, SfuOp, Test};

const R2: Register = Register::row(2);
const A0: Register = Register::result(0);
const WHITE: Result<[u8; 4], Fault> = Ok([255; 4]);

fn set(dest: Register, part: Part) -> Packet {
    packet(&[mov(dest, part, Operand::ONE)])
}

fn one_exec(packets: &[Packet]) -> Program {
    program(&[block(1, &[(&[], packets)])])
}

#[test]
fn a_register_is_readable_two_packets_after_its_write() {
    let (write, read) = (set(R2, Part::Fp20), grey(fp20(R2)));
    assert_eq!(shade(&one_exec(&[write, Packet::IDLE, read])), WHITE);
    assert_fault(
        &one_exec(&[write, read]),
        "packet 1, slot 0: r2 is read in the packet right after its write",
    );
}

#[test]
fn the_distance_counts_packets_within_a_round() {
    let execs: [(&[Mfu], &[Packet]); 2] = [(&[], &[set(R2, Part::Fp20)]), (&[], &[grey(fp20(R2))])];
    assert_eq!(shade(&program(&[block(1, &execs)])), WHITE);
    assert_fault(&program(&[block(2, &execs)]), "right after its write");
}

#[test]
fn the_halves_of_a_register_are_timed_apart() {
    let read =
        |part| one_exec(&[set(R2, Part::Fx10Low), set(R2, Part::Fx10High), grey(Operand::new(R2, part))]);
    assert_eq!(shade(&read(Part::Fx10Low)), WHITE);
    assert_fault(&read(Part::Fx10High), "r2.h is read in the packet right after");
}

#[test]
fn a_condition_is_timed_like_a_register() {
    let (write, read) =
        (set(Register::condition(1), Part::Fp20), grey(Operand::new(Register::condition(1), Part::Fx10High)));
    assert_eq!(shade(&one_exec(&[write, Packet::IDLE, read])), WHITE);
    assert_fault(&one_exec(&[write, read]), "c1.h is read in the packet right after");
}

#[test]
fn a_result_crosses_execs_but_not_rounds() {
    let execs: [(&[Mfu], &[Packet]); 2] =
        [(&[], &[set(Register::NONE, Part::Fp20)]), (&[], &[grey(fp20(A0))])];
    assert_eq!(shade(&program(&[block(2, &execs)])), WHITE);
    assert_fault(&program(&[block(1, &execs)]), "a0 is read in the first packet of a round");
}

#[test]
fn an_fx10_result_has_only_the_half_that_was_written() {
    let read = |part| one_exec(&[set(R2, Part::Fx10High), grey(Operand::new(A0, part))]);
    assert_eq!(shade(&read(Part::Fx10High)), WHITE);
    assert_fault(&read(Part::Fx10Low), "a0.l is not what that slot yields");
    assert_fault(&read(Part::Fp20), "a0 is not what that slot yields");
}

#[test]
fn immediates_yield_no_result() {
    let load = packet(&[mov(R2, Part::Fp20, fp20(Register::immediate(0)))]);
    let load = Packet { immediates: Some([0x3e000, 0, 0]), ..load };
    assert_eq!(shade(&one_exec(&[load, grey(fp20(A0))])), WHITE);
    assert_fault(&one_exec(&[load, grey(fp20(Register::result(3)))]), "after a packet with immediates");
}

#[test]
fn packets_start_in_the_first_exec_of_a_round() {
    let white = [grey(Operand::ONE)];
    assert_eq!(shade(&program(&[block(2, &[(&[], &white), (&[], &[])])])), WHITE);
    assert_fault(
        &program(&[block(2, &[(&[], &[]), (&[], &white)])]),
        "an EXEC with packets follows one without",
    );
    assert_fault(&program(&[block(2, &[(&[], &white)])]), "a multiple of the rows");
}

#[test]
fn weights_last_for_one_round() {
    let interpolate = Mfu { interpolators: INTERPOLATE.interpolators, ..Mfu::IDLE };
    let read = |w| [grey(fp20(Register::row(w)))];
    assert_eq!(shade(&program(&[block(2, &[(&[Mfu::BARY], &read(7)), (&[interpolate], &[])])])), WHITE);
    assert_fault(&program(&[block(1, &[(&[Mfu::BARY], &[]), (&[interpolate], &read(3))])]), "no `bary`");
    assert_fault(&program(&[block(1, &[(&[Mfu::IDLE, INTERPOLATE], &read(3))])]), "first in its EXEC");
}

#[test]
fn the_mfu_reads_its_own_result_in_a_later_round() {
    let read = [grey(fp20(Register::row(3)))];
    let root = Mfu::special(SfuOp::Sqrt, 3);
    let square = Mfu { multipliers: [Multiplier::product(3, 3, 3), Multiplier::IDLE], ..Mfu::IDLE };
    for first in [root, square] {
        assert_eq!(shade(&program(&[block(1, &[(&[INTERPOLATE, first], &[]), (&[root], &read)])])), WHITE);
        assert_fault(&program(&[block(1, &[(&[INTERPOLATE, first, root], &read)])]), "only in a later round");
    }
}

#[test]
fn the_mfu_does_not_see_packets_of_its_own_round() {
    let execs: [(&[Mfu], &[Packet]); 2] =
        [(&[], &[set(R2, Part::Fp20)]), (&[Mfu::special(SfuOp::Rcp, 2)], &[grey(fp20(R2))])];
    assert_eq!(shade(&program(&[block(1, &execs)])), WHITE);
    let r6 = Register::row(6);
    let early = [(&[][..], &[grey(fp20(r6)), set(r6, Part::Fp20)][..]), (execs[1].0, &[])];
    assert_fault(&program(&[block(2, &early)]), "MFU instruction 0: nothing wrote r6");
}

#[test]
fn a_quads_values_are_readable_two_packets_on_in_the_same_round() {
    let (share, read) = (set(Register::uniform(0), Part::Fp20), grey(fp20(Register::uniform(24))));
    assert_eq!(shade(&one_exec(&[share, Packet::IDLE, read])), WHITE);
    assert_fault(&one_exec(&[share, read]), "u24 is read in the packet right after");
    assert_fault(&program(&[block(1, &[(&[], &[share]), (&[], &[read])])]), "before this round writes u0");
}

#[test]
fn a_spill_is_loadable_in_the_next_round() {
    let spill = |rows: u8| {
        let last = usize::from(rows) - 1;
        let mut block = block(rows, &[(&[], &[set(R2, Part::Fp20)]), (&[], &[])]);
        block.execs[0].dw = Dw::Spill { register: 2, halves: 3, slot: 1 };
        block.execs[1].pseq = Pseq::Spill { register: 3, halves: 3, slot: 1 };
        block.push(Pseq::None, &[], None, &[grey(fp20(Register::row(4 * last as u8 + 3)))], STORE);
        block.execs[1].dw = Dw::None;
        block.push(Pseq::None, &[], None, &[], Dw::None);
        program(&[block])
    };
    assert_eq!(shade(&spill(1)), WHITE);
    assert_fault(&spill(2), "nothing wrote r7");
}

#[test]
fn the_colour_is_loaded_before_it_is_stored() {
    let mut copy = Block::new(1);
    copy.push(Pseq::Color { target: 0, pair: Pair::M01, feeds_fetch: false }, &[], None, &[], STORE);
    assert_eq!(shade(&program(&[copy.clone()])), Ok(CLEAR));
    assert_fault(
        &program(&[copy.clone(), copy]),
        "pass 1, EXEC 0: the colour is loaded after a colour store",
    );
}

#[test]
fn late_stores_follow_the_same_kills_as_the_colour() {
    let kill = [packet(&[Slot { test: Test::Greater, ..mov(Register::KILL, Part::Fp20, Operand::ZERO) }])];
    let with_coverage_in = |exec: usize| {
        let mut block = block(1, &[(&[], &[]), (&[], &kill), (&[], &[grey(Operand::ONE)])]);
        block.execs[exec].dw = Dw::Coverage;
        let mut program = program(&[block]);
        fragment(&mut program).discards = true;
        program
    };
    assert_eq!(shade(&with_coverage_in(1)), WHITE);
    assert_fault(&with_coverage_in(0), "after the same kills");
}
