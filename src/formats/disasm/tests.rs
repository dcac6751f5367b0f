//! The text of instructions whose meaning is known from the vendor's output.

use super::{disassemble, fragment, vertex};
use crate::formats::asm::Language;
use crate::isa::fragment::{Mfu, Packet, Slot};
use crate::isa::{self, link, to_bytes};
use crate::sim::tests::corpus;

#[test]
fn a_published_dump_is_listed_with_its_offsets() {
    let listing = disassemble(include_bytes!("../../../testdata/ar20-bin/example5.bin"), None).unwrap();
    let expected = "\
fragment: 2 clocks, 2 EXECs, 2 rows, 1 pass
  EXEC 0: round 0, row 0
    004c  00017200 3f41c000  alu 0.0  r2 = posx + #-8192
    0054  0003f240 42420000  alu 0.1  r7 = posy*u1.l + u0
    005c  0001f200 3801d000  alu 0.2  r3 = posx*#-8192 + #67108864
    009c  00028005           dw       colour 0 = r2 r3
  EXEC 1: round 0, row 1
    006c  0001b200 3001a000  alu 1.0  r3.l = posx*a0 + a2
    0074  00012600 3f49f200  alu 1.1  r2.l = a0*2
    007c  00014640 3f49f200  alu 1.2  r2.h = a1*2
    0084  0001c640 3201f200  alu 1.3  r3.h = a1*a1
";
    assert_eq!(listing, expected);
}

#[test]
fn instructions_show_their_modifiers() {
    let slot = |words| fragment::slot(&Packet { slots: [Slot::decode(words); 4], ..Packet::IDLE }, 0);
    assert_eq!(slot([0x0001_2088, 0x03d0_0215]), "r2.l = r2.l*-(r1.h - 1) + r0.l*r1.h");
    assert_eq!(slot([0x00a6_60ea, 0x3f42_0200]), "kill = -r3.h + u0.l >0");
    assert_eq!(fragment::mfu(&Mfu::PROJ, 1), "rcp r6; r4 = r6*r4; r5 = r6*r5");
    let copy = link::Instruction::decode([0x10, 0x0095]);
    assert_eq!(vertex::link(&copy, 0x181), "t0.y.l = o[8].x; t0.y.h = o[8].y");
    for (words, text) in [
        ([0x001f_8800, 0x4800_000d, 0x8106_c081, 0x6040_1ffc], "bra 11 (if cc0.x == 0)"),
        ([0x0000_1c6c, 0x0100_100d, 0x8086_c083, 0x6061_fffe], "mad r0, r0, v[0], c[A0.x + 1]"),
        ([0x201f_dc6c, 0x0480_9000, 0x0095_40c3, 0x6041_1ffc], "sgt _.x, r0.x, c[9].y (set cc0)"),
    ] {
        assert_eq!(vertex::instruction(&isa::vertex::Instruction::decode(words)), text);
    }
}

#[test]
fn any_words_are_listed_or_refused() {
    let noise: Vec<u32> = (0..4000u32).map(|i| xxhash_rust::xxh3::xxh3_64(&i.to_le_bytes()) as u32).collect();
    for language in [Language::Vertex, Language::Link] {
        assert!(disassemble(&to_bytes(&noise), Some(language)).unwrap().contains("unknown(0x"));
    }
    let mut dump = *include_bytes!("../../../testdata/ar20-bin/example6.bin");
    let mut listed = 0;
    for bit in 0..8 * dump.len() {
        dump[bit / 8] ^= 1 << (bit % 8);
        listed += usize::from(disassemble(&dump, None).is_ok());
        dump[bit / 8] ^= 1 << (bit % 8);
    }
    assert!(listed > dump.len());
    assert!(disassemble(b"", None).is_err() && disassemble(b"", Some(Language::Vertex)).is_err());
}

#[test]
#[ignore = "needs ../shared"]
fn every_vendor_stream_is_listed_with_nothing_unknown() {
    let files = corpus::cases()
        .into_iter()
        .flat_map(|case| ["vert", "frag"].map(|s| case.join(format!("vendor/{s}.stream"))));
    let files: Vec<_> = files.filter(|file| file.exists()).collect();
    assert!(!files.is_empty());
    for file in files {
        let listing = disassemble(&std::fs::read(&file).unwrap(), None).unwrap();
        assert!(!listing.contains("unknown"), "{}:\n{listing}", file.display());
    }
}
