//! Whole pipelines, for what decides the length of a vertex program before it reaches this back end.

use crate::isa::vertex::{Instruction, ScalarOp};
use crate::model::program::Program;
use crate::{Compiler, GlslSource, Glslang, Input, Options, Stage};

const PASS_ON: &str = "a = position.yzwx; b = extra;";

/// Compiles and verifies two bodies of `main`.
fn compile(vertex: &str, fragment: &str, cross_stage: bool) -> Program {
    let head = "#version 300 es\nprecision highp float;";
    let vertex = format!(
        "{head} uniform vec4 waves[200]; in vec4 position, extra; out vec4 a, b;
        void main() {{ gl_Position = position; {vertex} }}"
    );
    let fragment =
        format!("{head} uniform vec4 u[8]; in vec4 a, b; out vec4 color; void main() {{ {fragment} }}");
    let modules = [(Stage::Vertex, "a.vert", &vertex), (Stage::Fragment, "a.frag", &fragment)]
        .map(|(stage, name, text)| Glslang::default().compile(GlslSource::new(stage, name, text)).unwrap());
    let inputs = [Input::new("a.vert", &modules[0]), Input::new("a.frag", &modules[1])];
    Compiler::new()
        .compile(&inputs, &Options { cross_stage, verify: true, ..Options::default() })
        .unwrap()
        .output
}

/// The instructions of the vertex program, and how many of them jump.
fn length(program: &Program) -> (usize, usize) {
    let code = &program.vertex.as_ref().unwrap().code;
    let jumps = code.iter().filter(|&&word| Instruction::decode(word).scalar == ScalarOp::Bra);
    (code.len(), jumps.count())
}

fn waves(count: usize, index: &str) -> (usize, usize) {
    let body = format!(
        "a = extra; b = extra;
        for (int i = 0; i < {count}; i++) a += waves[{index}] * sin(dot(waves[{index}], position));"
    );
    length(&compile(&body, "color = a;", false))
}

#[test]
fn a_long_loop_is_kept_with_one_jump() {
    assert_eq!(waves(8, "i").1, 0);
    let (instructions, jumps) = waves(60, "i");
    assert!(instructions <= 12 && jumps == 1, "{instructions} instructions, {jumps} jumps");
}

#[test]
fn a_loop_that_needs_its_constants_is_unrolled() {
    assert_eq!(waves(60, "(i * 7) & 63").1, 0);
}

#[test]
fn a_chain_of_constant_factors_is_collected_before_it_moves() {
    let filter = "color = a; for (int i = 0; i < 40; i++) color = color.yzwx * 0.9 + b * 0.1;";
    let instructions = length(&compile(PASS_ON, filter, true)).0;
    assert!(instructions <= 7, "{instructions} instructions");
}

#[test]
fn work_moves_only_if_it_pays_for_its_instructions() {
    let added = |fragment: &str| {
        let [moved, unmoved] =
            [true, false].map(|cross_stage| length(&compile(PASS_ON, fragment, cross_stage)).0);
        moved.saturating_sub(unmoved)
    };
    let weighted =
        "color = u[0] * a.x + u[1] * a.y + u[2] * a.z + u[3] * a.w + u[4] * b.x + u[5] * b.y + u[6] * b.z;";
    assert!(added(weighted) >= 4);
    // Scalar work on uniforms fits idle slots beside the sines, and would take an instruction for each step.
    let beside = "float k = u[0].x; color = a;
        for (int i = 0; i < 12; i++) { color = sin(color.yzwx); k = max(k * k, u[1].x) * u[1].y; }
        color *= k;";
    assert_eq!(added(beside), 0);
}
