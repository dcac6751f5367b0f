//! Takes the debug information out of a module, so that one folder serves for both measurements.
//! The criterion benchmarks and the tests share this file.

use spirv::Op;

const HEADER_WORDS: usize = 5;

/// A well-formed little-endian `module` without its lines, source text and non-semantic instructions.
pub fn debug(module: &[u8]) -> Vec<u8> {
    let (header, mut rest) = module.as_chunks::<4>().0.split_at(HEADER_WORDS);
    let mut kept = header.to_vec();
    let mut debug_sets = Vec::new();
    while let Some(&first) = rest.first() {
        let first = u32::from_le_bytes(first);
        let instruction = rest.split_off(..first as usize >> 16).expect("the module is well formed");
        let is_debug = match Op::from_u32(first & 0xffff) {
            Some(
                Op::Line | Op::NoLine | Op::String | Op::Source | Op::SourceContinued | Op::ModuleProcessed,
            ) => true,
            Some(Op::Extension) => instruction[1..].as_flattened().starts_with(b"SPV_KHR_non_semantic_info"),
            Some(Op::ExtInstImport) if instruction[2..].as_flattened().starts_with(b"NonSemantic.") => {
                debug_sets.push(instruction[1]);
                true
            }
            Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => debug_sets.contains(&instruction[3]),
            _ => false,
        };
        if !is_debug {
            kept.extend(instruction);
        }
    }
    kept.into_flattened()
}
