//! Encodings against words from the vendor's compiler, and round trips of arbitrary words.

use super::block::{Block, Cost};
use super::fragment::*;
use super::number::Part;
use super::{EncodeError, link, vertex};

/// `texture2D(s, t) * c`, from the vendor's compiler.
#[rustfmt::skip]
const MODULATE: [u32; 30] = [
    0x30325241, 0x4e49422d, 1, 1, 0x25410001, 0, 0x15000001, 0, 0x26010001, 1,
    0x26040002, 0x104e51ba, 0x00408204, 0x27010001, 0x430, 0x28010001, 1,
    0x28040008, 0x00012088, 0x0241f200, 0x000140a8, 0x0341f200, 0x0001a0c8, 0x0041f200, 0x0001c0e8, 0x0141f200,
    0x28060001, 0, 0x29010001, 0x00028005,
];

#[test]
fn fixed_forms_have_the_vendors_words() {
    assert_eq!(Slot::IDLE.encode(), Ok([0x000f_e7e8, 0x3e41_f200]));
    assert_eq!(Mfu::BARY.encode(), Ok([0x104e_51ba, 0]));
    assert_eq!(Mfu::PROJ.encode(), Ok([0x0868_9402, 0]));
    assert_eq!(Mfu::CUBE.encode(), Ok([0x2868_9402, 0]));
    assert_eq!(Pseq::decode(0x0124_010e), Pseq::Spill { register: 2, halves: 3, slot: 4 });
    assert_eq!(Dw::decode(0x0001_3552), Dw::Spill { register: 1, halves: 3, slot: 4 });
    assert_eq!(Dw::decode(0x0002_8019), Dw::Color { target: 2, pair: Pair::M23 });
    assert_eq!(link::Instruction::depth(2).encode(), Ok([0x401, 0xf]));
}

#[test]
fn each_surface_that_holds_no_colour_has_its_number() {
    let spill = Dw::Spill { register: 0, halves: 0, slot: 0 };
    let words = [Dw::Depth, Dw::Stencil(Pair::M01), Dw::Coverage, spill].map(|store| store.encode().unwrap());
    assert_eq!(words, [0x0001_0001, 0x0002_0409, 0x0002_008d, 0x152]);
    assert_eq!(words.map(|word| word >> 2 & 15), [0, 2, 3, 4]);
}

/// The compiler writes neither, but the vendor's code may have them.
#[test]
fn a_raw_load_into_the_low_pair_and_a_level_beside_a_bias_decode() {
    assert_eq!(Pseq::decode(0x0081_0012), Pseq::Raw { target: 0, pair: Pair::M01 });
    assert_eq!(Tex::decode(0x3400), Some(Tex { bias: true, level: true, ..Tex::default() }));
}

#[test]
fn a_vertex_instruction_has_the_vendors_words() {
    use vertex::*;
    let mad = Instruction {
        vector: VectorOp::Mad,
        vector_dest: Dest { temporary: None, mask: 0b0011 },
        a: Operand::new(Source::Attribute, [0, 1, 0, 0]),
        b: Operand::new(Source::Constant, [0; 4]),
        c: Operand::new(Source::Constant, [1; 4]),
        attribute: 1,
        constant: 4,
        export: Some(7),
        export_vector: true,
        ..Instruction::IDLE
    };
    assert_eq!(mad.encode(), Ok([0x401f_9c6c, 0x0100_4108, 0x0100_00ca, 0xa061_9f9c]));
    let jump = Instruction::decode([0x001f_8800, 0x4800_000d, 0x8106_c081, 0x6040_1ffc]);
    assert_eq!((jump.scalar, jump.target()), (ScalarOp::Bra, 11));
}

#[test]
fn a_block_decodes_to_named_operands() {
    let block = Block::decode(&MODULATE).unwrap();
    let green = block.packets[0].slots[1];
    assert_eq!((green.dest, green.mask), (Register::row(2), WriteMask::High));
    assert_eq!(green.b, Operand::new(Register::row(1), Part::Fx10High));
    assert!(block.mfu[0].has_form(Mfu::BARY));
    assert_eq!(block.cost(), Cost { clocks: 1, execs: 1, rows: 1 });
    assert_eq!(block.encode().unwrap(), MODULATE);
}

#[test]
fn the_layout_finds_each_instruction() {
    for resets_counters in [false, true] {
        let mut block = Block { resets_counters, ..Block::decode(&MODULATE).unwrap() };
        block.execs[0].pseq = Pseq::Color { target: 0, pair: Pair::M01, feeds_fetch: false };
        let (words, at) = (block.encode().unwrap(), block.layout());
        let offsets = [at.pseq(0), at.mfu(0), at.tex(0), at.slot(0, 2), at.dw(0)];
        let found = offsets.map(|offset| words[offset as usize / 4]);
        assert_eq!(found, [0x0081_0008, 0x104e_51ba, 0x430, 0x0001_a0c8, 0x0002_8005]);
        assert_eq!(at.size() as usize, 4 * words.len());
    }
}

#[test]
fn a_damaged_block_is_refused_or_kept_as_it_is() {
    for length in 0..MODULATE.len() {
        assert!(Block::decode(&MODULATE[..length]).is_err(), "{length} words");
    }
    for bit in 0..32 * MODULATE.len() {
        let mut words = MODULATE;
        words[bit / 32] ^= 1 << (bit % 32);
        if let Ok(block) = Block::decode(&words) {
            assert_eq!(block.encode().unwrap(), words, "bit {bit}");
        }
    }
}

#[test]
fn any_words_survive_a_round_trip() {
    for seed in 0..2000u32 {
        let hash = |i: usize| xxhash_rust::xxh3::xxh3_64_with_seed(&[i as u8], seed.into());
        let words: [u32; 8] = std::array::from_fn(|i| hash(i) as u32);
        let [a, b, c, d, ..] = words;
        assert_eq!(Packet::decode(&words).encode(), Ok(words));
        assert_eq!(Mfu::decode([a, b]).encode(), Ok([a, b]));
        assert_eq!(Tex::decode(a).unwrap().encode(), Ok(a));
        assert_eq!(link::Instruction::decode([a, b]).encode(), Ok([a, b]));
        assert_eq!(vertex::Instruction::decode([a, b, c, d]).encode(), Ok([a, b, c, d]));
    }
}

#[test]
fn a_value_too_wide_for_its_field_is_an_error() {
    let error = Tex { sampler: 16, ..Tex::default() }.encode().unwrap_err();
    assert_eq!(error.to_string(), "16 does not fit the 4 bits of the sampler field");
    let slot = Slot { b: Operand::new(Register(128), Part::Fp20), ..Slot::IDLE };
    assert!(matches!(slot.encode(), Err(EncodeError::TooWide { value: 128, .. })));
    let mut block = Block::new(1);
    block.push(Pseq::None, &[], None, &[Packet::IDLE; 4], Dw::None);
    assert!(matches!(block.encode(), Err(EncodeError::TooWide { value: 4, .. })));
}
