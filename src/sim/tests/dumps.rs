//! The seven AR20-BIN dumps that the grate wiki publishes.

use super::*;
use crate::isa::number::Part::{Fp20, Fx10High, Fx10Low};
use crate::isa::{to_bytes, to_words};
use crate::model::program::{LoadSource, UniformLoad};

/// The y offset, -8192, the y scale and 0.5, as most of the dumps have them.
const USUAL: &[(u8, Part, f32)] =
    &[(0, Fp20, -8192.0), (1, Fp20, -8192.0), (2, Fx10High, 1.0), (2, Fx10Low, 0.5)];

struct Dump {
    bytes: &'static [u8],
    /// From the symbol table, which a dump lacks.
    uniforms: &'static [(u8, Part, f32)],
    /// Of the pixel's whole coordinates: the vendor's compiler leaves out the half pixel.
    color: fn(f32, f32) -> [f32; 4],
}

macro_rules! dump {
    ($number:literal, $uniforms:expr, $color:expr) => {
        Dump {
            bytes: include_bytes!(concat!("../../../testdata/ar20-bin/example", $number, ".bin")),
            uniforms: $uniforms,
            color: $color,
        }
    };
}

const DUMPS: [Dump; 7] = [
    dump!(0, &[(0, Fx10Low, 0.5)], |_, _| [1.0, 0.0, 1.0, 0.5]),
    dump!(1, &[(0, Fx10Low, 0.5)], |_, _| [0.0, 1.0, 1.0, 0.5]),
    dump!(2, USUAL, |x, y| [x, y, 1.0, 0.5]),
    dump!(
        3,
        &[(0, Fp20, -8192.0), (1, Fp20, -8192.0), (2, Fp20, 67_108_864.0), (3, Fx10Low, 1.0)],
        |x, y| [x * x, y * y, 1.0, 0.5]
    ),
    dump!(4, USUAL, |x, y| [x + x, y + y, 1.0, 0.5]),
    dump!(5, &[(0, Fp20, -8192.0), (1, Fx10Low, 1.0)], |x, y| [x + x, y + y, x * x, y * y]),
    dump!(6, USUAL, |x, y| [x.cos(), y.cos(), 1.0, 0.5]),
];

fn decode(dump: &Dump) -> Block {
    Block::decode(&to_words(dump.bytes).unwrap()).unwrap()
}

#[test]
fn the_published_dumps_encode_back_to_their_bytes() {
    for (number, dump) in DUMPS.iter().enumerate() {
        assert_eq!(to_bytes(&decode(dump).encode().unwrap()), dump.bytes, "dump {number}");
    }
    assert_eq!(DUMPS.each_ref().map(|dump| decode(dump).cost().clocks), [1, 1, 1, 2, 2, 2, 5]);
}

#[test]
fn the_published_dumps_draw_their_expressions() {
    for (number, dump) in DUMPS.iter().enumerate() {
        let mut program = program(&[decode(dump)]);
        let load = |&(register, part, value): &(u8, Part, f32)| UniformLoad {
            register,
            part,
            source: LoadSource::Bits(part.encode(value)),
        };
        fragment(&mut program).uniforms = dump.uniforms.iter().map(load).collect();
        let target = draw(&program, &[COVERING_TRIANGLE], Target::new(8, 8, CLEAR)).unwrap();
        for (x, y) in (0..64).map(|i| (i % 8, i / 8)) {
            let expected = (dump.color)(x as f32, y as f32).map(|value| value.clamp(0.0, 1.0) * 255.0);
            let pixel = target.pixel(x, y).unwrap();
            let near = (0..4).all(|channel| (f32::from(pixel[channel]) - expected[channel]).abs() <= 1.0);
            assert!(near, "dump {number} at ({x}, {y}): {pixel:?}, not {expected:?}");
        }
    }
}
