//! Random programs with lines, so that they have variables: their code is the same, and each home holds its value.

use std::ops::Range;

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use spirv::Op;

use super::{compile, emit, flags, generate, inputs, is_too_large, seeds};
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

/// The number of readings that were judged.
fn check(seed: u64) -> Result<u64, String> {
    let case = generate::case(seed);
    let (plain, options) = (emit::modules(&case), Options { verify: false, ..flags::options(&case.flags) });
    let modules = plain.each_ref().map(|module| with_lines(module));
    let [plain, program] = match [&plain, &modules].map(|it| compile(inputs(it), &case.flags, &options)) {
        [Err(error), _] if is_too_large(&error) => return Ok(0),
        both => both.map(Result::unwrap),
    };
    assert!(
        plain.vertex_code() == program.vertex_code() && plain.fragment_code() == program.fragment_code(),
        "seed {seed}"
    );
    let program = Program::from_container(&program.to_container()).map_err(|error| error.to_string())?;
    let shaders =
        Compiler::new().session(&inputs(&modules), &options, |session| session.lift_all()).unwrap().output;
    check_homes([&shaders[0], &shaders[1]], &Checked::new(&program).unwrap(), &options, seed..seed + 4)
}

fn run(seeds: Range<u64>) {
    let (mut judged, mut failures) = (0, String::new());
    for seed in seeds.clone() {
        match check(seed) {
            Ok(count) => judged += count,
            Err(error) => failures += &format!("seed {seed}: {error}\n"),
        }
    }
    println!("{judged} readings were judged");
    assert!(failures.is_empty() && judged > 1000 * seeds.count() as u64, "{failures}");
}

#[test]
fn the_homes_of_variables_hold_their_values() {
    run(0..60);
}

#[test]
#[ignore = "needs time; tools/random-programs runs it with more programs"]
fn many_homes_of_variables() {
    run(seeds(60..400));
}
