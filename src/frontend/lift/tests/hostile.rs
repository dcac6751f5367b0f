//! Damaged and oversized modules give a diagnostic, never a panic.

use rspirv::binary::Assemble;
use rspirv::dr::Builder;
use spirv::FunctionControl;

use super::shaders::MODULES;
use super::{Unroll, lifted_with};
use crate::frontend::read::Module;
use crate::model::diagnostic::Code;
use crate::model::dice::Dice;
use crate::model::options::Options;

#[test]
fn changed_operands_are_lifted_or_refused() {
    let mut random = Dice::of(4);
    let (mut accepted, mut refused) = (0, 0);
    for original in MODULES {
        let module = Module::parse(original).unwrap();
        let instructions: Vec<_> =
            module.instructions().filter(|&it| module.debug_op(it).is_none()).collect();
        for _ in 0..100 {
            let mut words = original.as_chunks::<4>().0.to_vec();
            for _ in 0..=random.below(3) {
                let [target, donor] = [(); 2].map(|()| instructions[random.below(instructions.len())]);
                let index = random.below(target.len());
                let word = match random.below(4) {
                    _ if index == 0 => target.word(0) & !0xffff | donor.opcode(),
                    0 => [0, 1, 5, u32::MAX][random.below(4)],
                    _ => donor.word(index),
                };
                words[target.offset as usize + index] = word.to_le_bytes();
            }
            match lifted_with(words.as_flattened(), &Options::default(), Unroll::Small) {
                Ok(_) => accepted += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(accepted > 50 && refused > 50, "{accepted} accepted and {refused} refused");
}

/// Each function calls the next `calls` times. The last calls the first if `is_ring`.
fn call_chain(length: usize, calls: usize, is_ring: bool) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    let ids: Vec<u32> = (0..length).map(|_| builder.id()).collect();
    for (index, &id) in ids.iter().enumerate() {
        builder.begin_function(void, Some(id), FunctionControl::NONE, signature).unwrap();
        builder.begin_block(None).unwrap();
        for _ in (0..calls).filter(|_| is_ring || index + 1 < length) {
            builder.function_call(void, None, ids[(index + 1) % length], []).unwrap();
        }
        builder.ret().unwrap();
        builder.end_function().unwrap();
    }
    builder.entry_point(spirv::ExecutionModel::Vertex, ids[0], "main", []);
    builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn calls_are_limited() {
    let outcome = |bytes: Vec<u8>| {
        lifted_with(&bytes, &Options::default(), Unroll::Eager).err().map(|error| error.code)
    };
    assert_eq!(outcome(call_chain(256, 1, false)), None);
    assert_eq!(outcome(call_chain(300, 1, false)), Some(Code::InputLimit));
    assert_eq!(outcome(call_chain(3, 1, true)), Some(Code::InvalidSpirv));
}
