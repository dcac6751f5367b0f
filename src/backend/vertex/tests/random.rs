//! Seeded random graphs. Every value is a whole number with a known bound, so any order of evaluation gives the
//! same bits and results are compared exactly.

use super::{INPUT_BOUND, Shader, Vector};
use crate::ir::{Op, Sink, Value};
use crate::model::diagnostic::Code;
use crate::model::interface::DriverValue;
use crate::model::options::{OptLevel, Options};
use crate::model::source::Origin;
use crate::model::dice::Dice;

/// Operands are wrapped beyond this, so that sums of products of three stay exact in f32.
const LARGEST_OPERAND: f32 = 60.0;

const SMALL: f32 = INPUT_BOUND as f32;

/// A vector with a bound on its magnitude.
type Bounded = (Vector, f32);

struct Generator {
    shader: Shader,
    dice: Dice,
    /// What the next operation may read.
    pool: Vec<Bounded>,
    /// Arrays of four elements, each with the size of an element.
    tables: Vec<(Vector, usize)>,
    depth: u32,
}

impl Generator {
    /// The remainders by 4.
    fn wrap(&mut self, vector: &[Value]) -> Vector {
        let scaled = self.shader.with(Op::Mul, vector, 0.25);
        let fraction = self.shader.each(Op::Fract, &[&scaled]);
        self.shader.with(Op::Mul, &fraction, 4.0)
    }

    fn operand(&mut self, lanes: usize) -> Bounded {
        let (vector, bound) = match self.dice.below(12) {
            0 => {
                let numbers: Vec<f32> = (0..lanes).map(|_| self.dice.below(6) as f32 - 2.0).collect();
                (numbers.into_iter().map(|number| self.shader.graph.constant(number)).collect(), SMALL)
            }
            1 if lanes > 1 => {
                let split = 1 + self.dice.below(lanes - 1);
                let (a, b) = (self.operand(split), self.operand(lanes - split));
                ([a.0, b.0].concat(), a.1.max(b.1))
            }
            kind => {
                let reach = if kind < 8 { self.pool.len().min(3) } else { self.pool.len() };
                let back = self.dice.below(reach);
                let (vector, bound) = self.pool[self.pool.len() - 1 - back].clone();
                let shuffled = self.dice.below(4) == 0;
                (
                    (0..lanes)
                        .map(|lane| if shuffled { self.dice.pick(&vector) } else { vector[lane % vector.len()] })
                        .collect(),
                    bound,
                )
            }
        };
        match self.dice.below(10) {
            _ if bound > LARGEST_OPERAND => (self.wrap(&vector), SMALL),
            0 | 1 => (self.shader.each(Op::Neg, &[&vector]), bound),
            2 => (self.shader.each(Op::Abs, &[&vector]), bound),
            _ => (vector, bound),
        }
    }

    fn condition(&mut self, lanes: usize) -> Vector {
        let (a, b) = (self.operand(lanes).0, self.operand(lanes).0);
        let op = self.dice.pick(&[Op::Lt, Op::Le, Op::Eq, Op::Ne]);
        let condition = self.shader.each(op, &[&a, &b]);
        match self.dice.below(8) {
            0 => self.shader.each(Op::Not, &[&condition]),
            kind @ (1 | 2) => {
                let other = self.condition(lanes);
                self.shader.each([Op::And, Op::Or][kind - 1], &[&condition, &other])
            }
            _ => condition,
        }
    }

    fn index(&mut self) -> Value {
        let scalar = self.operand(1).0;
        if self.dice.below(2) == 0 {
            return self.wrap(&scalar)[0];
        }
        let positive = self.shader.each(Op::Abs, &[&scalar]);
        let limited = self.shader.with(Op::Min, &positive, 3.5);
        let size = self.shader.op(Op::Floor, &limited);
        if self.dice.below(2) == 0 {
            return size;
        }
        // `int(x)`, of a number above -1.
        let x = self.shader.with(Op::Add, &[size], -0.5);
        let (negative, absolute) = (self.shader.with(Op::Lt, &x, 0.0)[0], self.shader.op(Op::Abs, &x));
        let size = self.shader.op(Op::Floor, &[absolute]);
        let negated = self.shader.op(Op::Neg, &[size]);
        self.shader.op(Op::Select, &[negative, negated, size])
    }

    fn special(&mut self, a: &[Value]) -> Bounded {
        let op = self.dice.pick(&[Op::Rcp, Op::Rsq, Op::Sqrt, Op::Log2, Op::Exp2, Op::Sin, Op::Cos]);
        let limited = self.shader.with(Op::Min, a, 4.0);
        let result = self.shader.each(op, &[&limited]);
        let shifted = self.shader.with(Op::Add, &result, 0.7);
        let whole = self.shader.each(Op::Floor, &[&shifted]);
        // The side that is not taken is NaN or infinite.
        let undefined = self.shader.with(Op::Le, a, 0.0);
        (self.shader.each(Op::Select, &[&undefined, a, &whole]), LARGEST_OPERAND)
    }

    fn product(&mut self, lanes: usize) -> Bounded {
        let size = 2 + self.dice.below(3);
        let (vector, bound) = self.operand(size);
        let (matrix, elements) = match self.dice.below(4) {
            0 => ((0..size).flat_map(|_| self.operand(lanes).0).collect(), LARGEST_OPERAND),
            1 => {
                let (left, right) = (self.shader.uniform(lanes, 3, 1), self.shader.uniform(3, size, 1));
                (
                    right.chunks(3).flat_map(|column| self.shader.transform(&left, column)).collect(),
                    3.0 * SMALL * SMALL,
                )
            }
            _ => (self.shader.uniform(lanes, size, 1), SMALL),
        };
        (self.shader.transform(&matrix, &vector), size as f32 * elements * bound)
    }

    fn step(&mut self) {
        let lanes = self.dice.pick(&[1, 1, 2, 3, 3, 4, 4]);
        let ((a, x), (b, y)) = (self.operand(lanes), self.operand(lanes));
        self.shader.graph.precise = self.dice.below(12) == 0;
        let result = match self.dice.below(22) {
            0..4 => (self.shader.each(Op::Add, &[&a, &b]), x + y),
            4..7 => (self.shader.each(Op::Mul, &[&a, &b]), x * y),
            7 | 8 => {
                let (product, (c, z)) = (self.shader.each(Op::Mul, &[&a, &b]), self.operand(lanes));
                (self.shader.each(Op::Add, &[&product, &c]), x * y + z)
            }
            9 => {
                let op = self.dice.pick(&[Op::Min, Op::Max]);
                (self.shader.each(op, &[&a, &b]), x.max(y))
            }
            10 if self.dice.below(3) == 0 => {
                let (zero, negative) = (self.shader.graph.constant(0.0), self.shader.with(Op::Lt, &a, 0.0));
                let (positive, negative) =
                    (self.shader.each(Op::Lt, &[&[zero], &a]), self.shader.each(Op::Neg, &[&negative]));
                (self.shader.each(Op::Add, &[&positive, &negative]), 1.0)
            }
            10 => (self.shader.each(Op::Sat, &[&a]), 1.0),
            11 => (vec![self.shader.dot(&a, &b)], 4.0 * x * y),
            12 => {
                let (t, z) = self.operand(1);
                (self.shader.each(Op::Mix, &[&a, &b, &t]), x + (x + y) * z)
            }
            13..16 => {
                let width = self.dice.pick(&[1, lanes]);
                let condition = self.condition(width);
                (self.shader.each(Op::Select, &[&condition, &a, &b]), x.max(y))
            }
            16 => self.special(&a),
            17 => self.product(lanes),
            18 => {
                let (table, index) = (self.dice.below(self.tables.len()), self.index());
                let (array, size) = &self.tables[table];
                (self.shader.element(array, *size, index), SMALL)
            }
            19 => {
                let (array, index) = ([&a[..], &b, &b, &a].concat(), self.index());
                (self.shader.element(&array, lanes, index), x.max(y))
            }
            20 if self.depth < 2 => self.repeat(),
            _ => (self.condition(lanes), 1.0),
        };
        self.pool.push(result);
    }

    /// A loop with a counter, two variables, an exit that depends on them, and results from any of its values.
    fn repeat(&mut self) -> Bounded {
        let lanes = [1 + self.dice.below(4), 1 + self.dice.below(4)];
        let mut initial = vec![self.shader.graph.constant(0.0)];
        lanes.into_iter().for_each(|lanes| initial.extend(self.operand(lanes).0));
        let (outside, rounds) = (self.pool.len(), self.index());
        let opening = self.shader.op(Op::Loop, &[]);
        let carried = self.shader.each(Op::Carried, &[&[opening], &initial]);
        let (first, second) = carried[1..].split_at(lanes[0]);
        self.pool.extend([&carried[..1], first, second].map(|vector| (vector.to_vec(), LARGEST_OPERAND)));
        self.depth += 1;
        (0..self.dice.below(5)).for_each(|_| self.step());
        self.depth -= 1;
        let mut exit = self.shader.op(Op::Le, &[rounds, carried[0]]);
        if self.dice.below(2) == 0 {
            let early = self.condition(1)[0];
            exit = self.shader.op(Op::Or, &[exit, early]);
        }
        let mut next = self.shader.with(Op::Add, &carried[..1], 1.0);
        lanes.into_iter().for_each(|lanes| next.extend(self.operand(lanes).0));
        let result = if self.dice.below(2) == 0 { first.to_vec() } else { self.operand(4).0 };
        let pairs = carried.iter().zip(&next).flat_map(|(&carried, &next)| [carried, next]);
        let repeat =
            self.shader.op(Op::Repeat, &[opening, exit].into_iter().chain(pairs).collect::<Vector>());
        self.pool.truncate(outside);
        (self.shader.each(Op::After, &[&[repeat], &result]), LARGEST_OPERAND)
    }
}

fn generate(seed: u64) -> Shader {
    let mut generator =
        Generator { shader: Shader::default(), dice: Dice::of(seed), pool: Vec::new(), tables: Vec::new(), depth: 0 };
    generator.pool.push((vec![generator.shader.op(Op::Driver(DriverValue::InstanceIndex), &[])], SMALL));
    for _ in 0..3 {
        let sizes = [(); 3].map(|()| 1 + generator.dice.below(4));
        generator.tables.push((generator.shader.uniform(sizes[0], 1, 4), sizes[0]));
        generator.pool.push((generator.shader.uniform(sizes[1], 1, 1), SMALL));
        generator.pool.push((generator.shader.input(sizes[2]), SMALL));
    }
    let steps = generator.dice.pick(&[2, 5, 10, 20, 40]);
    (0..steps).for_each(|_| generator.step());
    let lanes = generator.dice.pick(&[0, 2, 4, 4, 4]);
    let position = generator.operand(lanes.max(1)).0;
    generator.shader.position(&position[..lanes]);
    if generator.dice.below(4) == 0 {
        let size = generator.operand(1).0[0];
        generator.shader.graph.output(Sink::PointSize, size, Origin::NONE);
    }
    for _ in 0..generator.dice.pick(&[0, 1, 2, 4, 12]) {
        let lanes = 1 + generator.dice.below(4);
        let varying = generator.operand(lanes).0;
        generator.shader.varying(&varying);
    }
    generator.shader
}

/// Checks the graphs of these seeds. Nearly all must fit.
fn check(seeds: std::ops::Range<u64>) {
    let mut refused = 0;
    for seed in seeds.clone() {
        let level = [OptLevel::O0, OptLevel::O1, OptLevel::O2][seed as usize % 3];
        let options = Options { level, whole_uniforms: seed % 4 == 0, ..Options::default() };
        match std::panic::catch_unwind(|| generate(seed).check(&options)) {
            Ok(Ok(_)) => {}
            Ok(Err(refusal)) => {
                assert_eq!(refusal.code, Code::VertexLimit, "seed {seed}");
                refused += 1;
            }
            Err(_) => panic!("seed {seed} fails"),
        }
    }
    assert!(refused * 50 <= seeds.count(), "{refused} refusals");
}

#[test]
fn random_graphs_compute_what_the_interpreter_does() {
    check(0..600);
}

#[test]
#[ignore = "needs a minute"]
fn many_more_random_graphs() {
    check(600..8000);
}
