//! The vertex processor: loops, the stack, undefined values and its rules.

use super::*;
use crate::isa::vertex::{Dest, IDENTITY, Instruction, Operand, Predicate, ScalarOp, Source, VectorOp};
use crate::model::program::{ConstantLoad, LoadSource};

const R0: Operand = Operand::new(Source::Temporary(0), IDENTITY);
const TO_R0: Dest = Dest { temporary: Some(0), mask: 0xf };
const ONE: Operand = Operand::new(Source::Constant, [0; 4]);
const LOAD: Instruction = Instruction { vector: VectorOp::Mov, vector_dest: TO_R0, ..Instruction::IDLE };
const EXPORT: Instruction = Instruction { a: R0, ..COPY_POSITION };

/// The position for the attribute (3, 4, 5, 6), with 1 in `c[0].x`.
fn run(code: &[Instruction]) -> Result<[f32; 4], String> {
    let mut program = program(&[block(1, &[(&[], &[])])]);
    let stage = program.vertex.as_mut().unwrap();
    stage.code = code.iter().map(|instruction| instruction.encode().unwrap()).collect();
    stage.constants = vec![ConstantLoad { slot: 0, component: 0, source: LoadSource::Bits(1f32.to_bits()) }];
    let position = || {
        let (checked, bindings) = (Checked::new(&program)?, Plain(Target::new(1, 1, CLEAR)));
        Machine::new(&checked, &bindings)?.run_vertex(|_, lane| 3.0 + lane as f32)?.position()
    };
    position().map_err(|fault| fault.to_string())
}

fn jump(scalar: ScalarOp, target: u8, predicate: Predicate) -> Instruction {
    let mut jump = Instruction { scalar, predicate, ..Instruction::IDLE };
    jump.set_target(target);
    jump
}

#[test]
fn a_loop_runs_until_its_condition_fails() {
    let c = Operand { negate: true, ..ONE };
    let count_down = Instruction { vector: VectorOp::Add, a: R0, c, update_condition: true, ..LOAD };
    let again = |swizzle| {
        jump(ScalarOp::Bra, 1, Predicate { swizzle, less: false, equal: false, ..Predicate::ALWAYS })
    };
    assert_eq!(run(&[LOAD, count_down, again([0; 4]), EXPORT]), Ok([0.0, 1.0, 2.0, 3.0]));
    assert!(run(&[LOAD, count_down, again(IDENTITY), EXPORT]).unwrap_err().contains("disagree"));
}

#[test]
fn a_call_returns_and_the_stack_is_bounded() {
    let go = |scalar, target| jump(scalar, target, Predicate::ALWAYS);
    assert_eq!(run(&[go(ScalarOp::Call, 2), EXPORT, LOAD, go(ScalarOp::Ret, 0)]), Ok([3.0, 4.0, 5.0, 6.0]));
    assert!(run(&[go(ScalarOp::Call, 0)]).unwrap_err().contains("overflows"));
    assert!(run(&[go(ScalarOp::Ret, 0)]).unwrap_err().contains("no return address"));
}

#[test]
fn faults_name_their_cause() {
    let zero_times = Instruction { vector: VectorOp::Mul, b: Operand::new(Source::Constant, [1; 4]), ..LOAD };
    let paired = Instruction { scalar: ScalarOp::Rcp, c: R0, ..LOAD };
    let cases: [(&[Instruction], &str); 6] = [
        (
            &[EXPORT],
            "vertex instruction 0: nothing wrote that component of r0, which leaves o[0].x undefined",
        ),
        (&[zero_times, EXPORT], "nothing was loaded into that constant"),
        (&[LOAD], "runs past its last instruction"),
        (&[LOAD, paired, EXPORT], "one unit reads what the other writes"),
        (&[Instruction { vector: VectorOp::Dph, ..EXPORT }], "not known to work"),
        (&[Instruction { export: Some(7), ..EXPORT }], "not enabled"),
    ];
    for (code, cause) in cases {
        let fault = run(code).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}
