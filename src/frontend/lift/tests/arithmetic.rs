//! The lowerings of integers, functions and matrices, against Rust's own arithmetic.

use spirv::{GlslStd450Op as Glsl, Op as Spv};

use crate::frontend::lift::expr::Expr;
use crate::frontend::lift::math::Math;
use crate::frontend::lift::{divide, glsl, integer, matrix};
use crate::ir::range::Range;
use crate::ir::{Graph, Op, Value};
use crate::model::dice::Dice;
use crate::model::interface::Stage;

/// How a machine might round.
#[derive(Clone, Copy, Debug)]
struct Machine {
    stage: Stage,
    /// What is added to the dropped bits before they go: a half to round to nearest, 0 towards zero.
    carry: u32,
    /// The error of a reciprocal that is not exact, in its last places.
    rcp_error: i32,
}

const EXACT: Machine = Machine { stage: Stage::Vertex, carry: 0, rcp_error: 0 };
const MACHINES: [Machine; 5] = [
    Machine { stage: Stage::Fragment, carry: 512, rcp_error: 1 },
    Machine { stage: Stage::Fragment, carry: 512, rcp_error: -1 },
    Machine { stage: Stage::Fragment, carry: 0, rcp_error: 0 },
    Machine { stage: Stage::Vertex, carry: 0, rcp_error: 2 },
    Machine { stage: Stage::Vertex, carry: 0, rcp_error: -2 },
];

impl Machine {
    /// The manual's range of exact integers.
    fn limit(self) -> i32 {
        if self.stage == Stage::Fragment { 8191 } else { (1 << 20) - 1 }
    }

    fn run(self, graph: &Graph, inputs: &[f32]) -> Vec<f32> {
        let place = if self.stage == Stage::Fragment { 1024 } else { 1 };
        let mut values: Vec<f32> = Vec::new();
        for value in graph.values() {
            let args: Vec<f32> = graph.args(value).iter().map(|arg| values[arg.index()]).collect();
            let op = graph[value].op;
            let exact = if let Op::Input { index, .. } = op {
                inputs[index as usize]
            } else {
                op.evaluate(&args).unwrap_or(f32::NAN)
            };
            let carry = if matches!(op, Op::Const(_)) { place / 2 } else { self.carry };
            let error =
                if op == Op::Rcp && exact.to_bits() << 9 != 0 { self.rcp_error * place as i32 } else { 0 };
            values.push(f32::from_bits((exact.to_bits() + carry).wrapping_add_signed(error) & !(place - 1)));
        }
        values
    }
}

fn input(math: &Math, first: usize, len: usize) -> Expr<'_> {
    Expr::from_fn(math, len, |lane| math.leaf(Op::Input { variable: 0, index: (first + lane) as u32 }))
}

/// A function of two scalars, lowered once.
fn lowered(
    machine: Machine,
    lower: impl for<'a> Fn(Expr<'a>, Expr<'a>) -> Expr<'a>,
) -> impl Fn(f32, f32) -> f32 {
    let math = Math::new(machine.stage, 0);
    let result: Value = lower(input(&math, 0, 1), input(&math, 1, 1)).value();
    let (graph, _) = math.finish();
    move |a, b| machine.run(&graph, &[a, b])[result.index()]
}

fn signed(random: &mut Dice, limit: i32) -> i32 {
    random.below(2 * limit as usize + 1) as i32 - limit
}

#[test]
fn division_is_exact_on_machines_that_round_badly() {
    let floor_modulo = |a: i32, b: i32| (a % b + b) % b;
    type Exact = fn(i32, i32) -> i32;
    let operations: [(Spv, Exact); 3] =
        [(Spv::SDiv, |a, b| a / b), (Spv::SRem, |a, b| a % b), (Spv::SMod, floor_modulo)];
    let mut random = Dice::of(1);
    for (machine, (op, expected)) in
        MACHINES.into_iter().flat_map(|machine| operations.map(|it| (machine, it)))
    {
        let by_variable = lowered(machine, |a, b| integer::binary(op, a, b));
        for b in [1, 2, 3, -3, 5, 6, 7, -8, 10, 41, 255, 1000, machine.limit()] {
            let by_constant = lowered(machine, |a, _| integer::binary(op, a, a.math.number(b as f32)));
            let small = lowered(machine, |a, _| {
                integer::binary(op, a.max(-1024.0).min(1024.0), a.math.number(b as f32))
            });
            for round in 0..120 {
                // The hard cases are beside the multiples, and the large ones most of all.
                let near = if round < 40 {
                    (machine.limit() - round * 3) * (round % 2 * 2 - 1)
                } else {
                    signed(&mut random, machine.limit())
                };
                let a = (near / b * b + signed(&mut random, 1)).clamp(-machine.limit(), machine.limit());
                let found = [by_variable(a as f32, b as f32), by_constant(a as f32, 0.0)];
                assert_eq!(found, [expected(a, b) as f32; 2], "{op:?} {a} {b} on {machine:?}");
                assert_eq!(
                    small((a % 1025) as f32, 0.0),
                    expected(a % 1025, b) as f32,
                    "{op:?} {a} {b} on {machine:?}"
                );
            }
        }
    }
}

#[test]
fn masks_and_shifts_match_twos_complement() {
    let mut random = Dice::of(2);
    for machine in MACHINES {
        for round in 0..200 {
            let (a, mask, amount) = (
                signed(&mut random, machine.limit() / 2),
                signed(&mut random, machine.limit() / 2),
                round % 12,
            );
            let with = |op, a: i32, b: i32| {
                lowered(machine, |x, _| integer::binary(op, x, x.math.expr(x.math.integer(b))))(a as f32, 0.0)
            };
            let both = |op, a: i32, b: i32| {
                lowered(machine, |x, y| integer::binary(op, x, y.max(0.0).min(255.0)))(a as f32, b as f32)
            };
            let pairs = [
                (with(Spv::BitwiseAnd, a, mask), a & mask),
                (with(Spv::BitwiseOr, a, mask), a | mask),
                (with(Spv::BitwiseXor, a, mask), a ^ mask),
                (with(Spv::BitwiseAnd, a.abs(), i32::MAX), a.abs()),
                (with(Spv::ShiftRightArithmetic, a, amount), a >> amount),
                (with(Spv::ShiftRightLogical, a, 28), (a.cast_unsigned() >> 28) as i32),
                (with(Spv::ShiftLeftLogical, a >> amount, amount), a >> amount << amount),
                (both(Spv::ShiftRightArithmetic, a, amount), a >> amount),
                (both(Spv::BitwiseXor, a, mask & 255), a ^ (mask & 255)),
            ];
            for (index, (found, expected)) in pairs.into_iter().enumerate() {
                assert_eq!(found, expected as f32, "row {index}: {a} {mask} {amount} on {machine:?}");
            }
        }
    }
}

#[test]
fn bit_functions_and_unsigned_comparisons_match_twos_complement() {
    let machine = MACHINES[0];
    let functions = [
        Box::new(lowered(machine, |x, _| integer::bit_count(x))) as Box<dyn Fn(f32, f32) -> f32>,
        Box::new(lowered(machine, |x, _| integer::lowest_bit(x))),
        Box::new(lowered(machine, |x, _| integer::highest_bit(x, true))),
        Box::new(lowered(machine, |x, _| integer::highest_bit(x, false))),
        Box::new(lowered(machine, |x, y| integer::unsigned_less(x, y, false))),
        Box::new(lowered(machine, |x, _| {
            integer::extract_field(x, x.math.number(2.0), x.math.number(4.0), true)
        })),
        Box::new(lowered(machine, |x, y| {
            integer::insert_field(x, y, x.math.number(2.0), x.math.number(4.0))
        })),
    ];
    let mut random = Dice::of(3);
    for a in (-9i32..9).chain((-8191..8192).step_by(61)) {
        let (b, highest) = (signed(&mut random, 8191), |x: i32| 31 - x.leading_zeros() as i32);
        let expected = [
            a.count_ones() as i32,
            if a == 0 { -1 } else { a.trailing_zeros() as i32 },
            highest(a.max(!a)),
            highest(a),
            i32::from(a.cast_unsigned() < b.cast_unsigned()),
            a << 26 >> 28,
            a & !0x3c | (b & 15) << 2,
        ];
        assert_eq!(
            functions.each_ref().map(|it| it(a as f32, b as f32)),
            expected.map(|it| it as f32),
            "{a} {b}"
        );
    }
}

#[test]
fn constants_fold_in_32_bits_and_are_refused_only_at_run_time() {
    let math = Math::new(Stage::Fragment, 0);
    let wide = math.expr(math.integer(0x9e37_79b9_u32.cast_signed()));
    let product = integer::binary(Spv::IMul, wide, wide);
    let top = integer::binary(Spv::ShiftRightLogical, product, math.number(24.0));
    assert_eq!(top.as_const(), Some((0x9e37_79b9_u32.wrapping_pow(2) >> 24) as f32));
    let scaled = integer::binary(Spv::IMul, input(&math, 0, 1), math.number(1_664_525.0));
    assert!(matches!(math.op(math.args(scaled.value())[1]), Op::Opaque(_)));
}

#[test]
fn functions_are_as_accurate_as_the_manual_says() {
    type Row = (Glsl, fn(f32) -> f32, f32, f32);
    let rows: [Row; 14] = [
        (Glsl::Asin, f32::asin, -1.0, 1.0),
        (Glsl::Acos, f32::acos, -1.0, 1.0),
        (Glsl::Atan, f32::atan, -20.0, 20.0),
        (Glsl::Tan, f32::tan, -1.0, 1.0),
        (Glsl::Sinh, f32::sinh, -3.0, 3.0),
        (Glsl::Cosh, f32::cosh, -3.0, 3.0),
        (Glsl::Tanh, f32::tanh, -100.0, 100.0),
        (Glsl::Asinh, f32::asinh, -9.0, 9.0),
        (Glsl::Acosh, f32::acosh, 1.0, 9.0),
        (Glsl::Atanh, f32::atanh, -0.9, 0.9),
        (Glsl::Log, f32::ln, 0.01, 9.0),
        (Glsl::Ceil, f32::ceil, -4.0, 4.0),
        (Glsl::Trunc, f32::trunc, -4.0, 4.0),
        (Glsl::RoundEven, f32::round_ties_even, -4.0, 4.0),
    ];
    for (function, expected, low, high) in rows {
        let found = lowered(EXACT, |x, _| glsl::evaluate(function, &[x]).unwrap());
        for x in (0..=256).map(|step| low + (high - low) * step as f32 / 256.0) {
            assert!((found(x, 0.0) - expected(x)).abs() < 5e-5, "{function:?} {x}: {}", found(x, 0.0));
        }
    }
    let atan2 = lowered(EXACT, |y, x| glsl::evaluate(Glsl::Atan2, &[y, x]).unwrap());
    for angle in (-31..=31).map(|step| step as f32 / 10.0) {
        assert!((atan2(3.0 * angle.sin(), 3.0 * angle.cos()) - angle).abs() < 2e-5, "{angle}");
    }
    for exponent in [0.0, 0.5, -0.5, 1.0, 1.5, 2.2, -3.0, 5.0, 7.0, 8.0, 100.0] {
        let pow = lowered(EXACT, |x, _| glsl::evaluate(Glsl::Pow, &[x, x.math.number(exponent)]).unwrap());
        assert!((pow(1.1, 0.0) / 1.1f32.powf(exponent) - 1.0).abs() < 1e-5, "{exponent}");
    }
}

#[test]
fn float_remainders_and_rounded_quotients_are_exact_beside_multiples() {
    for (machine, y) in
        MACHINES.into_iter().flat_map(|it| [3.0, 5.0, 7.0, -10.0, 2.5, 13.0, 360.0].map(|y| (it, y)))
    {
        type Function = for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>;
        type Reference = fn(f32, f32) -> f32;
        let functions: [(Function, Reference); 4] = [
            (divide::modulo, |x, y| x - y * (x / y).floor()),
            (|x, y| divide::floor(divide::quotient(x, y)), |x, y| (x / y).floor()),
            (|x, y| divide::quotient(x, y).trunc(), |x, y| (x / y).trunc()),
            (|x, y| divide::fract(divide::quotient(x, y)).equals(0.0), |x, y| f32::from(x % y == 0.0)),
        ];
        for (index, (function, expected)) in functions.into_iter().enumerate() {
            let (by_variable, by_constant) =
                (lowered(machine, function), lowered(machine, |x, _| function(x, x.math.number(y))));
            for x in (-20..20)
                .flat_map(|times| [0.0, -0.5, 0.5].map(|off| (times * times * times / 400) as f32 * y + off))
            {
                let found = [by_variable(x, y), by_constant(x, 0.0)];
                assert_eq!(found, [expected(x, y); 2], "row {index}: {x} {y} on {machine:?}");
            }
        }
    }
}

#[test]
fn a_float_remainder_stays_below_its_divisor_and_is_exact_for_the_widest_dividends() {
    for y in [1.0, 5.0, 7.0, 0.3] {
        let modulo = lowered(MACHINES[0], |x, _| divide::modulo(x, x.math.number(y)));
        for x in [-1e-7, 1e6, -3e8] {
            assert!((0.0..y).contains(&modulo(x, 0.0)), "{x} {y}");
        }
        for x in [7377.0, 16383.0, 20000.0].into_iter().filter(|_| y >= 1.0) {
            assert_eq!(modulo(x, 0.0), x % y, "{x} {y}");
        }
    }
}

#[test]
fn unsigned_numbers_near_the_top_divide_and_convert() {
    for (machine, b) in MACHINES.into_iter().flat_map(|it| [1, 3, 7, 16, 100, 1001, 4093].map(|b| (it, b))) {
        let by_variable = lowered(machine, |a, b| integer::binary(Spv::UMod, a, b));
        let by_constant = lowered(machine, |a, _| integer::binary(Spv::UMod, a, a.math.number(b as f32)));
        for a in [-1i32, -2, -1000, 0, 999] {
            let found = [by_variable(a as f32, b as f32), by_constant(a as f32, 0.0)];
            assert_eq!(found, [(a.cast_unsigned() % b) as f32; 2], "{a} {b} on {machine:?}");
        }
    }
    let quotient = lowered(MACHINES[0], |a, b| integer::binary(Spv::UDiv, a, b));
    assert_eq!([quotient(-1.0, -2.0), quotient(-2.0, -1.0), quotient(5.0, -1.0)], [1.0, 0.0, 0.0]);
    assert!((quotient(-1.0, 3.0) / (u32::MAX / 3) as f32 - 1.0).abs() < 1e-3);
    assert_eq!(lowered(MACHINES[0], |a, _| integer::unsigned_to_float(a))(-1.0, 0.0), u32::MAX as f32);
}

#[test]
fn high_bits_are_right_or_refused() {
    let with = |op, x: Expr<'_>, number: u32| {
        x.math.op(integer::binary(op, x, x.math.expr(x.math.integer(number.cast_signed()))).value())
    };
    let math = Math::new(Stage::Fragment, 0);
    let word = input(&math, 0, 1).abs();
    assert!(matches!(with(Spv::BitwiseAnd, word, 0x8000), Op::Opaque(_)));
    assert!(matches!(with(Spv::ShiftRightLogical, word, 16), Op::Opaque(_)));
    for a in [-8000i32, -9, -1, 0, 5, 8, 255, 8191] {
        let run = |steps: &[(Spv, i32)]| {
            lowered(MACHINES[0], |x, _| {
                let step =
                    |x, &(op, b): &(Spv, i32)| integer::binary(op, x, Expr::lane(x, 0).math.number(b as f32));
                steps.iter().fold(x.max(-8191.0).min(8191.0), step)
            })(a as f32, 0.0)
        };
        let pairs = [
            (run(&[(Spv::BitwiseAnd, 0x8000)]), a & 0x8000),
            (run(&[(Spv::BitwiseAnd, 0xff00)]), a & 0xff00),
            (run(&[(Spv::BitwiseAnd, i32::MIN)]), a & i32::MIN),
            (run(&[(Spv::ShiftRightArithmetic, 31)]), a >> 31),
            (run(&[(Spv::ShiftRightLogical, 31)]), i32::from(a < 0)),
            (run(&[(Spv::ShiftLeftLogical, 28), (Spv::ShiftRightArithmetic, 28)]), a << 28 >> 28),
            (run(&[(Spv::ShiftLeftLogical, 24), (Spv::ShiftRightLogical, 24)]), a & 255),
        ];
        for (index, (found, expected)) in pairs.into_iter().enumerate() {
            assert_eq!(found, expected as f32, "row {index}: {a}");
        }
    }
}

#[test]
fn a_vertex_finds_nan_and_infinity_and_precise_keeps_them() {
    let test = |op| {
        lowered(EXACT, move |x, y| {
            x.math.graph.borrow_mut().precise = true;
            let product = if op == Spv::IsNan { x / y * 0.0 } else { x / y };
            crate::frontend::lift::operator::unary(op, product).unwrap()
        })
    };
    let (is_nan, is_inf) = (test(Spv::IsNan), test(Spv::IsInf));
    assert_eq!(
        [is_nan(1.0, 0.0), is_nan(1.0, 2.0), is_inf(-1.0, 0.0), is_inf(1.0, 2.0)],
        [1.0, 0.0, 1.0, 0.0]
    );
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let numbers = [2.0, 1.0, 0.5, -1.0, 0.0, 3.0, 1.0, 2.0, -2.0, 1.0, 4.0, 0.5, 1.0, -1.0, 2.0, 5.0];
    for (size, determinant) in [(2, -2.5), (3, -12.0), (4, 174.25)] {
        let math = Math::new(Stage::Vertex, 0);
        let columns: Vec<_> = (0..size).map(|column| input(&math, column * size, size)).collect();
        let inverse = matrix::inverse(&columns).unwrap();
        let product: Vec<_> = inverse.iter().map(|&column| matrix::times_vector(&columns, column)).collect();
        let found = matrix::determinant(&columns).unwrap().value();
        let values = EXACT.run(&math.graph.borrow(), &numbers);
        assert_eq!(values[found.index()], determinant);
        for (column, row) in (0..size * size).map(|index| (index / size, index % size)) {
            assert!((values[product[column].get(row).index()] - f32::from(column == row)).abs() < 1e-5);
        }
    }
}

#[test]
fn an_unsigned_uniform_equals_the_all_ones_constant() {
    let is_all_ones = lowered(MACHINES[0], |x, _| {
        x.math.assume(x.value(), Range::whole(0.0, f32::INFINITY));
        integer::compare(Op::Eq, x, x.math.expr(x.math.integer(-1)))
    });
    assert_eq!([u32::MAX, 7].map(|x| is_all_ones(x as f32, 0.0)), [1.0, 0.0]);
}
