//! Programs at the limits of the hardware fit, and those beyond are refused with the need and the limit.

use super::{Shader, Vector};
use crate::ir::Op;
use crate::model::diagnostic::Code;
use crate::model::options::Options;

fn refusal(shader: &Shader) -> String {
    let diagnostic = shader.check(&Options::default()).unwrap_err();
    assert_eq!(diagnostic.code, Code::VertexLimit);
    assert!(diagnostic.help.is_some());
    diagnostic.message
}

/// A chain of `length` operations that nothing can shorten.
fn chain(length: usize) -> Shader {
    let mut shader = Shader::default();
    let mut vector = shader.input(4);
    for step in 0..length {
        vector = shader.with([Op::Min, Op::Max][step % 2], &vector, [2.0, -2.0][step % 2]);
    }
    shader.position(&vector);
    shader
}

#[test]
fn instructions() {
    assert_eq!(chain(256).check(&Options::default()).unwrap().code.len(), 256);
    assert_eq!(refusal(&chain(257)), "the vertex program needs 257 instructions; the limit is 256");
    assert!(refusal(&chain(2000)).contains("about 2000 instructions"));
    assert!(refusal(&chain(20_000)).contains("instructions"));
}

/// `count` vectors, and their greatest. If `twice`, all of them are read again after that.
fn wide(count: usize, twice: bool) -> Shader {
    let mut shader = Shader::default();
    let input = shader.input(4);
    let vectors: Vec<Vector> =
        (0..count).map(|step| shader.with(Op::Add, &input, step as f32 + 1.0)).collect();
    let mut result = input;
    for op in [Op::Max, Op::Min].into_iter().take(1 + usize::from(twice)) {
        vectors.iter().for_each(|vector| result = shader.each(op, &[&result, vector]));
    }
    shader.position(&result);
    shader
}

#[test]
fn temporaries() {
    assert_eq!(wide(120, false).check(&Options::default()).unwrap().code.len(), 240);
    wide(31, true).check(&Options::default()).unwrap();
    assert_eq!(refusal(&wide(40, true)), "the vertex program needs 41 temporary registers; the limit is 32");
}

/// Reads an array of `elements` at an index that is computed, once for each of `swizzles`.
fn table(components: usize, elements: usize, swizzles: &[&[usize]]) -> Shader {
    let mut shader = Shader::default();
    let (input, array) = (shader.input(1), shader.uniform(components, 1, elements));
    let small = shader.each(Op::Abs, &[&input]);
    let index = shader.with(Op::Mul, &small, ((elements - 1) / 3) as f32)[0];
    let element = shader.element(&array, components, index);
    for swizzle in swizzles {
        shader.varying(&swizzle.iter().map(|&lane| element[lane]).collect::<Vector>());
    }
    shader
}

#[test]
fn constants() {
    table(4, 255, &[&[0, 1], &[2, 3], &[0, 2], &[1, 3]]).check(&Options::default()).unwrap();
    table(1, 1000, &[&[0]]).check(&Options::default()).unwrap();
    assert!(refusal(&table(4, 300, &[&[0, 1, 2, 3]])).contains("constant vectors"));
}

#[test]
fn uniforms_are_not_repeated_when_constants_run_out() {
    let mut shader = table(4, 250, &[&[0, 1, 2, 3]]);
    let (mut vector, uniforms) = (shader.input(4), shader.uniform(4, 1, 3));
    for step in 0..24 {
        let mixed = [1, 5, 7, 11].map(|stride| uniforms[(step * stride + step / 12 + stride) % 12]);
        vector = shader.each([Op::Min, Op::Max][step % 2], &[&vector, &mixed]);
    }
    shader.position(&vector);
    shader.check(&Options::default()).unwrap();
}

#[test]
fn exports() {
    let with_varyings = |count: usize, components: usize| {
        let mut shader = Shader::default();
        for _ in 0..count {
            let uniform = shader.uniform(components, 1, 1);
            shader.varying(&uniform);
        }
        shader
    };
    assert_eq!(with_varyings(15, 4).check(&Options::default()).unwrap().export_mask, u16::MAX);
    with_varyings(30, 2).check(&Options::default()).unwrap();
    assert!(refusal(&with_varyings(16, 4)).contains("17 output vectors"));
}

#[test]
fn attributes() {
    let mut shader = Shader::default();
    let inputs: Vec<Vector> = (0..17).map(|_| shader.input(4)).collect();
    let sum = inputs.into_iter().reduce(|sum, input| shader.each(Op::Add, &[&sum, &input])).unwrap();
    shader.position(&sum);
    assert_eq!(refusal(&shader), "the vertex program needs 17 attributes; the limit is 16");
}
