//! The lengths of common idioms, each checked for its result too.

use super::{Shader, Vector};
use crate::ir::{Op, Value};
use crate::isa::vertex::{Instruction, VectorOp};
use crate::model::options::Options;

fn length(build: impl FnOnce(&mut Shader)) -> usize {
    let mut shader = Shader::default();
    build(&mut shader);
    shader.check(&Options { whole_uniforms: true, ..Options::default() }).unwrap();
    shader.check(&Options::default()).unwrap().code.len()
}

fn extended(shader: &mut Shader, vector: &[Value], numbers: &[f32]) -> Vector {
    vector.iter().copied().chain(numbers.iter().map(|&number| shader.graph.constant(number))).collect()
}

fn matrix_product(shader: &mut Shader, left: &[Value], right: &[Value]) -> Vector {
    right.chunks(4).flat_map(|column| shader.transform(left, column)).collect()
}

#[test]
fn a_missing_position_is_one_move() {
    assert_eq!(length(|_| {}), 1);
}

#[test]
fn a_short_attribute_supplies_its_own_zero_and_one() {
    let build = |shader: &mut Shader| {
        let input = shader.input(2);
        let position = extended(shader, &input, &[0.0, 1.0]);
        shader.position(&position);
    };
    assert_eq!(length(build), 1);
}

#[test]
fn the_translation_of_a_matrix_moves_beside_a_varying() {
    let build = |shader: &mut Shader| {
        let (input, coordinates, matrix) = (shader.input(3), shader.input(2), shader.uniform(4, 4, 1));
        let point = extended(shader, &input, &[1.0]);
        let position = shader.transform(&matrix, &point);
        shader.position(&position);
        shader.varying(&coordinates);
    };
    assert_eq!(length(build), 4);
}

#[test]
fn a_chain_of_matrices_is_applied_to_the_vector() {
    for (count, from_left) in [(2, true), (3, true), (3, false), (4, true)] {
        let build = |shader: &mut Shader| {
            let mut matrix = shader.uniform(4, 4, 1);
            for _ in 1..count {
                let other = shader.uniform(4, 4, 1);
                let (left, right) = if from_left { (&matrix, &other) } else { (&other, &matrix) };
                matrix = matrix_product(shader, left, right);
            }
            let input = shader.input(4);
            let position = shader.transform(&matrix, &input);
            shader.position(&position);
        };
        assert_eq!(length(build), 4 * count);
    }
}

#[test]
fn different_operations_share_a_mad() {
    let build = |shader: &mut Shader| {
        let (input, step) = (shader.input(2), shader.uniform(1, 1, 1)[0]);
        let (left, right) =
            (shader.graph.sub(input[0], step, Default::default()), shader.op(Op::Add, &[input[0], step]));
        shader.position(&[left, input[1], right, input[1]]);
    };
    assert_eq!(length(build), 1);
}

#[test]
fn unrelated_scalars_share_lanes_and_an_export() {
    let build = |shader: &mut Shader| {
        let input = shader.input(4);
        for component in input {
            let (scale, limit) = (shader.uniform(1, 1, 1)[0], shader.uniform(1, 1, 1)[0]);
            let product = shader.op(Op::Mul, &[component, scale]);
            let limited = shader.op(Op::Min, &[product, limit]);
            shader.varying(&[limited]);
        }
    };
    assert_eq!(length(build), 3);
}

#[test]
fn a_select_overwrites_its_default_in_place() {
    let build = |shader: &mut Shader| {
        let (input, scale) = (shader.input(4), shader.uniform(4, 1, 1));
        let scaled = shader.each(Op::Mul, &[&input, &scale]);
        let (condition, raised) =
            (shader.with(Op::Lt, &scaled[..1], 2.0), shader.with(Op::Add, &scaled, 1.0));
        let selected = shader.each(Op::Select, &[&condition, &raised, &scaled]);
        shader.position(&selected);
    };
    assert_eq!(length(build), 3);
}

#[test]
fn four_indices_take_one_arl() {
    let mut shader = Shader::default();
    let (input, table) = (shader.input(4), shader.uniform(4, 1, 4));
    let indices = shader.each(Op::Abs, &[&input]);
    let elements: Vec<Vector> = indices.iter().map(|&index| shader.element(&table, 4, index)).collect();
    let sum = elements.into_iter().reduce(|sum, element| shader.each(Op::Add, &[&sum, &element])).unwrap();
    shader.position(&sum);
    let program = shader.check(&Options::default()).unwrap();
    let is_arl = |words: &&[u32; 4]| Instruction::decode(**words).vector == VectorOp::Arl;
    assert_eq!((program.code.iter().filter(is_arl).count(), program.code.len()), (1, 5));
}

#[test]
fn a_loop_updates_its_variables_in_place() {
    let build = |shader: &mut Shader| {
        let (input, rounds) = (shader.input(4), shader.uniform(1, 1, 1)[0]);
        let initial = extended(shader, &input, &[0.0]);
        let opening = shader.op(Op::Loop, &[]);
        let carried = shader.each(Op::Carried, &[&[opening], &initial]);
        let exit = shader.op(Op::Le, &[rounds, carried[4]]);
        let next = [shader.each(Op::Mul, &[&carried[..4], &input]), shader.with(Op::Add, &carried[4..], 1.0)]
            .concat();
        let pairs = carried.iter().zip(next).flat_map(|(&carried, next)| [carried, next]);
        let repeat = shader.op(Op::Repeat, &[opening, exit].into_iter().chain(pairs).collect::<Vector>());
        let result = shader.each(Op::After, &[&[repeat], &carried[..4]]);
        shader.position(&result);
    };
    assert_eq!(length(build), 7);
}

#[test]
fn other_outputs_do_not_change_the_operations_of_the_position() {
    for precise in [false, true] {
        let operations = |with_varyings: bool| {
            let mut shader = Shader::default();
            let (input, view, model) = (shader.input(4), shader.uniform(4, 4, 1), shader.uniform(4, 4, 1));
            let matrix = matrix_product(&mut shader, &view, &model);
            let position = shader.transform(&matrix, &input);
            shader.position(&position);
            if precise {
                shader.graph.make_precise(position);
            }
            if with_varyings {
                matrix.chunks(4).for_each(|column| shader.varying(column));
            }
            let code = shader.check(&Options::default()).unwrap().code;
            let positions =
                code.into_iter().map(Instruction::decode).filter(|instruction| instruction.export == Some(0));
            positions.map(|instruction| instruction.vector).collect::<Vec<_>>()
        };
        assert_eq!(operations(false), if precise { vec![VectorOp::Mad] } else { vec![VectorOp::Dp4; 4] });
        assert_eq!(operations(true), operations(false));
    }
}

#[test]
fn literals_of_operations_in_a_row_combine() {
    let build = |shader: &mut Shader| {
        let mut vector = shader.input(4);
        for (op, number) in [(Op::Mul, 3.0), (Op::Mul, 5.0), (Op::Add, 1.0), (Op::Add, 2.0), (Op::Mul, 0.5)] {
            vector = shader.with(op, &vector, number);
        }
        shader.position(&vector);
    };
    assert_eq!(length(build), 1);
}

#[test]
fn adding_and_subtracting_a_large_number_still_rounds() {
    let build = |shader: &mut Shader| {
        let mut vector = shader.input(4);
        for (op, number) in [(Op::Mul, 0.3), (Op::Add, 12_582_912.0), (Op::Add, -12_582_912.0)] {
            vector = shader.with(op, &vector, number);
        }
        shader.position(&vector);
    };
    assert_eq!(length(build), 2);
}

#[test]
fn a_scalar_is_computed_in_each_lane_that_exports_it() {
    let build = |shader: &mut Shader| {
        let input = shader.input(1);
        let limited = shader.with(Op::Max, &input, 0.0)[0];
        shader.position(&[limited; 4]);
    };
    assert_eq!(length(build), 1);
}

#[test]
fn blended_matrices_are_summed_by_columns() {
    let build = |shader: &mut Shader| {
        let (point, indices, weights) = (shader.input(4), shader.input(4), shader.input(4));
        let (bones, indices) = (shader.uniform(4, 4, 4), shader.each(Op::Abs, &[&indices]));
        let mut blend = vec![shader.graph.constant(0.0)];
        for (index, weight) in indices.into_iter().zip(weights) {
            let bone = shader.element(&bones, 16, index);
            let weighted = shader.each(Op::Mul, &[&bone, &[weight]]);
            blend = shader.each(Op::Add, &[&blend, &weighted]);
        }
        let position = shader.transform(&blend, &point);
        shader.position(&position);
    };
    assert_eq!(length(build), 1 + 16 + 4);
}

#[test]
fn inputs_are_passed_on_beside_the_dots_of_another() {
    let build = |shader: &mut Shader| {
        let mut position = shader.input(4);
        for _ in 0..2 {
            let (matrix, passed) = (shader.uniform(4, 4, 1), shader.input(4));
            position = shader.transform(&matrix, &position);
            shader.varying(&passed);
        }
        shader.position(&position);
    };
    assert_eq!(length(build), 8);
}
