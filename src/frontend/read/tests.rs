//! The reader against rspirv's parser, and on damaged files.

use std::path::{Path, PathBuf};

use rspirv::binary::{Assemble, Consumer, ParseAction, parse_bytes};
use rspirv::dr::{self, Operand};
use spirv::{Decoration, Op};

use super::Module;
use crate::model::diagnostic::Code;

const SAMPLE: &[u8] = include_bytes!("../../../testdata/lift/precise.vert.spv");

#[derive(Default)]
struct Collector(Vec<dr::Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

fn modules_below(folder: &str) -> Vec<PathBuf> {
    let (mut folders, mut modules) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "spv") {
                modules.push(path);
            }
        }
    }
    assert!(!modules.is_empty());
    modules
}

/// Compares the two readers, if rspirv accepts the module.
fn agrees_with_rspirv(path: &Path) -> bool {
    let (bytes, mut oracle) = (std::fs::read(path).unwrap(), Collector::default());
    if parse_bytes(&bytes, &mut oracle).is_err() {
        return false;
    }
    let module = Module::parse(&bytes).unwrap();
    assert_eq!(module.instructions().count(), oracle.0.len());
    let mut entries = module.entry_points.iter();
    for (ours, theirs) in module.instructions().zip(&oracle.0) {
        assert_eq!(ours.words_from(0).collect::<Vec<_>>(), theirs.assemble());
        if let Some(id) = theirs.result_id {
            assert_eq!(module.definition(id).unwrap().offset, ours.offset);
        }
        match (theirs.class.opcode, &theirs.operands[..]) {
            (Op::Name, [Operand::IdRef(id), Operand::LiteralString(name)]) if module.slot(*id).is_some() => {
                assert_eq!(module.name(*id), *name)
            }
            (
                Op::MemberName,
                [Operand::IdRef(id), Operand::LiteralBit32(member), Operand::LiteralString(name)],
            ) => {
                assert_eq!(module.member_name(*id, *member), *name)
            }
            (Op::Decorate, [Operand::IdRef(id), Operand::Decoration(decoration), ..]) => {
                assert_eq!(module.decoration(*id, *decoration), Some(ours.word(3)))
            }
            (Op::EntryPoint, [_, _, Operand::LiteralString(name), interface @ ..]) => {
                let entry = entries.next().unwrap();
                let ids: Vec<_> = interface.iter().map(Operand::unwrap_id_ref).collect();
                assert_eq!((&entry.name, &entry.interface), (name, &ids));
            }
            _ => {}
        }
    }
    assert_eq!(module.blocks.len(), oracle.0.iter().filter(|it| it.class.opcode == Op::Label).count());
    true
}

#[test]
fn each_member_has_its_own_decorations_with_those_of_its_groups() {
    let mut builder = rspirv::dr::Builder::new();
    builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    let float = builder.type_float(32, None);
    let [pair, single] = [builder.type_struct([float, float]), builder.type_struct([float])];
    for (id, member, offset) in [(pair, 1, 4), (single, 0, 8), (pair, 2, 12), (float, 0, 16)] {
        builder.member_decorate(id, member, Decoration::Offset, [Operand::LiteralBit32(offset)]);
    }
    let group = builder.decoration_group();
    builder.decorate(group, Decoration::Flat, []);
    builder.group_member_decorate(group, [(pair, 0)]);
    let bytes: Vec<u8> = builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect();

    let module = Module::parse(&bytes).unwrap();
    let of = |id, member| module.decorations(id, member).collect::<Vec<_>>();
    assert_eq!(of(pair, Some(0)), [(Decoration::Flat, 0)]);
    assert_eq!(of(pair, Some(1)), [(Decoration::Offset, 4)]);
    assert_eq!(of(single, Some(0)), [(Decoration::Offset, 8)]);
    assert!([of(pair, None), of(pair, Some(2)), of(float, Some(0))].iter().all(Vec::is_empty));
}

#[test]
fn agrees_with_rspirv_on_the_test_shaders() {
    assert!(modules_below("testdata/shaders").iter().all(|path| agrees_with_rspirv(path)));
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn agrees_with_rspirv_on_the_corpus() {
    let modules = modules_below("../shared/corpus");
    let compared = modules.iter().filter(|path| agrees_with_rspirv(path)).count();
    assert!(10 * compared > 9 * modules.len(), "rspirv read only {compared} of {}", modules.len());
}

#[test]
fn big_endian_reads_the_same() {
    let swapped: Vec<u8> = SAMPLE.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    let (big, little) = (Module::parse(&swapped).unwrap(), Module::parse(SAMPLE).unwrap());
    assert_eq!(big.entry_points[0].name, "main");
    assert!(big.embedded_source("precise.vert").unwrap().contains("invariant gl_Position"));
    assert!(
        big.instructions()
            .flat_map(|it| it.words_from(0))
            .eq(little.instructions().flat_map(|it| it.words_from(0)))
    );
}

#[test]
fn a_module_cut_inside_its_function_is_truncated() {
    let start = 4 * Module::parse(SAMPLE).unwrap().functions[0].offset as usize;
    for length in (4..20).chain(start + 1..SAMPLE.len()) {
        let error = Module::parse(&SAMPLE[..length]).unwrap_err();
        assert!(
            error.code == Code::InvalidSpirv && error.message.contains("truncated"),
            "{length}: {error:?}"
        );
    }
}

#[test]
fn the_id_bound_sizes_nothing() {
    let mut bytes = SAMPLE.to_vec();
    bytes[12..16].fill(0xff);
    assert!(Module::parse(&bytes).unwrap().dense_slots.len() <= 1 << 13);
}

#[test]
fn other_files_are_named() {
    let files: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (b"\xef\xbb\xbf#version 450\r\n", "GLSL"),
        (b"; SPIR-V\nOpCapability Shader", "assembly"),
        (b"\t0x07230203,0x00010000", "hex"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"\0\0\0\0", "magic number"),
    ];
    for (bytes, word) in files {
        let error = Module::parse(bytes).unwrap_err();
        assert!(error.code == Code::NotSpirv && error.message.contains(word), "{error:?}");
    }
}
