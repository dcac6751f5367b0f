//! Random programs with lines, so that they have variables: their code is the same, and each home holds its value.

use std::ops::Range;

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use spirv::Op;

use super::tree::Case;
use super::{check_each, compile, emit, flags, inputs, seeds};
use crate::sim::Checked;
use crate::verify::numeric::tests::check_homes;
use crate::{Compiler, Options, Program};

/// `module` with a new line after each store.
fn with_lines(module: &[u8]) -> Vec<u8> {
    let mut module = rspirv::dr::load_bytes(module).unwrap();
    let header = module.header.as_mut().unwrap();
    let (file, mut number) = (header.bound, 0);
    header.bound += 1;
    module.debug_string_source.push(Instruction::new(
        Op::String,
        None,
        Some(file),
        vec!["random.glsl".into()],
    ));
    let mut line = || {
        number += 1;
        Instruction::new(
            Op::Line,
            None,
            None,
            vec![Operand::IdRef(file), Operand::LiteralBit32(number), Operand::LiteralBit32(0)],
        )
    };
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for instruction in std::mem::replace(&mut block.instructions, vec![line()]) {
            let is_store = instruction.class.opcode == Op::Store;
            block.instructions.extend([instruction].into_iter().chain(is_store.then(&mut line)));
        }
    }
    module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

fn modules(case: &Case) -> [Vec<u8>; 2] {
    emit::modules(case).map(|module| with_lines(&module))
}

/// The number of readings that were judged.
fn check(case: &Case, seed: u64) -> Result<u64, String> {
    let (modules, options) = (modules(case), Options { verify: false, ..flags::options(&case.flags) });
    // Whether a refusal is right is for the test of pictures to say.
    let Ok(plain) = compile(inputs(&emit::modules(case)), &case.flags, &options) else { return Ok(0) };
    let program = compile(inputs(&modules), &case.flags, &options).map_err(|error| error.to_string())?;
    if plain.vertex_code() != program.vertex_code() || plain.fragment_code() != program.fragment_code() {
        return Err("lines change the code".into());
    }
    let program = Program::from_container(&program.to_container()).map_err(|error| error.to_string())?;
    let shaders =
        Compiler::new().session(&inputs(&modules), &options, |session| session.lift_all()).unwrap().output;
    check_homes([&shaders[0], &shaders[1]], &Checked::new(&program).unwrap(), &options, seed..seed + 4)
}

fn run(seeds: Range<u64>) {
    let mut judged = 0;
    check_each(seeds.clone(), modules, check, |count| judged += count);
    println!("{judged} readings were judged");
    assert!(judged > 1000 * seeds.count() as u64);
}

#[test]
fn the_homes_of_variables_hold_their_values() {
    run(0..60);
    // Predicated writes to exports, and a negation on both sides of a loop's end.
    [191, 596, 1741, 1343]
        .into_iter()
        .for_each(|seed| assert!(check(&super::generate::case(seed), seed).unwrap() > 0));
}

#[test]
#[ignore = "needs time; tools/random-programs runs it with more programs"]
fn many_homes_of_variables() {
    run(seeds(60..400));
}
