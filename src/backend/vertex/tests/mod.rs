//! Builds graphs, compiles them, and compares the simulator's exports with the IR interpreter's outputs.

mod corpus;
#[cfg(feature = "glsl")]
mod lengths;
mod limits;
mod quality;
mod random;

use crate::ir::interpret::{Environment, run_vertex};
use crate::ir::trace::Trace;
use crate::ir::{Graph, Op, Sink, Value};
use crate::isa::vertex::{Instruction, Source, VectorOp};
use crate::model::diagnostic::Outcome;
use crate::model::dice::Dice;
use crate::model::interface::{
    Binding, DriverValue, Interfaces, Scalar, Shape, Stage, TextureKind, Uniform, UniformScalar, Variable,
    VaryingPlace,
};
use crate::model::options::Options;
use crate::model::program::{LoadSource, Program, VertexProgram};
use crate::model::source::Origin;
use crate::sim::{self, Bindings, Checked};

/// The largest magnitude of an input or a uniform. They are whole numbers, so that arithmetic is exact.
const INPUT_BOUND: u64 = 3;

const TOLERANCE: f32 = 1e-3;

type Vector = Vec<Value>;

/// A shader under construction.
#[derive(Default)]
struct Shader {
    graph: Graph,
    interfaces: Interfaces,
    varyings: u32,
    /// Its arithmetic rounds, so it gets fractions and a tolerance.
    inexact: bool,
}

fn shape(components: usize, columns: usize, elements: usize) -> Shape {
    let dimensions = (elements > 1).then_some(elements as u32).into_iter().collect();
    Shape { scalar: Scalar::F32, components: components as u8, columns: columns as u8, dimensions }
}

impl Shader {
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.graph.add(op, args, Origin::NONE)
    }

    /// `op` in each lane. A shorter operand repeats.
    fn each(&mut self, op: Op, args: &[&[Value]]) -> Vector {
        let lanes = args.iter().map(|arg| arg.len()).max().unwrap();
        (0..lanes)
            .map(|lane| self.op(op, &args.iter().map(|arg| arg[lane % arg.len()]).collect::<Vector>()))
            .collect()
    }

    fn with(&mut self, op: Op, a: &[Value], number: f32) -> Vector {
        let b = self.graph.constant(number);
        self.each(op, &[a, &[b]])
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        self.op(Op::Dot, &a.iter().zip(b).flat_map(|(&a, &b)| [a, b]).collect::<Vector>())
    }

    /// A matrix, by columns, times a vector.
    fn transform(&mut self, matrix: &[Value], vector: &[Value]) -> Vector {
        let rows = matrix.len() / vector.len();
        (0..rows)
            .map(|row| self.dot(&matrix[row..].iter().step_by(rows).copied().collect::<Vector>(), vector))
            .collect()
    }

    fn input(&mut self, components: usize) -> Vector {
        let inputs = &mut self.interfaces.vertex.inputs;
        let variable = inputs.len() as u32;
        inputs.push(Variable {
            name: String::new(),
            shape: shape(components, 1, 1),
            location: variable,
            component: 0,
            flat: false,
            patch: false,
            vertex_index: false,
            origin: Origin::NONE,
        });
        (0..components as u32).map(|index| self.op(Op::Input { variable, index }, &[])).collect()
    }

    fn uniform(&mut self, components: usize, columns: usize, elements: usize) -> Vector {
        let uniforms = &mut self.interfaces.vertex.uniforms;
        let uniform = uniforms.len() as u32;
        let (shape, binding) = (shape(components, columns, elements), Binding::Loose { location: None });
        uniforms.push(Uniform { name: String::new(), shape, binding, origin: Origin::NONE });
        let scalar = |index| Op::Uniform(UniformScalar { stage: Stage::Vertex, uniform, index });
        (0..(components * columns * elements) as u32).map(|index| self.op(scalar(index), &[])).collect()
    }

    /// Element `index` of an array whose elements have `size` scalars.
    fn element(&mut self, array: &[Value], size: usize, index: Value) -> Vector {
        let column = |first: usize| {
            [index].into_iter().chain(array[first..].iter().step_by(size).copied()).collect::<Vector>()
        };
        (0..size).map(|first| self.op(Op::Pick, &column(first))).collect()
    }

    fn position(&mut self, vector: &[Value]) {
        (0..)
            .zip(vector)
            .for_each(|(lane, &value)| self.graph.output(Sink::Position(lane), value, Origin::NONE));
    }

    fn varying(&mut self, vector: &[Value]) {
        for (component, &value) in (0..).zip(vector) {
            self.graph.output(
                Sink::Varying(VaryingPlace { location: self.varyings, component }),
                value,
                Origin::NONE,
            );
        }
        self.varyings += 1;
    }

    /// Compiles it, and panics unless the program computes what the graph does.
    fn check(&self, options: &Options) -> Outcome<VertexProgram> {
        let context = crate::ir::Context {
            host: &[],
            interfaces: &self.interfaces,
            sources: &Default::default(),
            options,
        };
        let shorter = crate::opt::shorten::shorten(&self.graph, &context.leaves(&[]));
        let vertex =
            super::compile(shorter.as_ref().unwrap_or(&self.graph), &context, &mut Trace::default())?;
        if options.whole_uniforms {
            check_for_loaders(&vertex, &self.interfaces);
        }
        let program = Program {
            vertex: Some(vertex.clone()),
            interfaces: self.interfaces.clone(),
            ..Program::default()
        };
        let checked = Checked::new(&program).unwrap();
        let agree = |found: f32, expected: f32| {
            found == expected
                || self.inexact
                    && (!expected.is_finite()
                        || (found - expected).abs() <= TOLERANCE * expected.abs().max(1.0))
        };
        for draw in (0..3).map(|seed| Draw { seed, shader: self }) {
            let expected = run_vertex(&self.graph, &draw, 0).unwrap();
            let found = sim::run_vertex_alone(&checked, &draw, |variable, index| {
                draw.leaf(Op::Input { variable, index }, 0)
            })
            .unwrap();
            let mut position = [0.0, 0.0, 0.0, 1.0];
            for output in &self.graph.outputs {
                let (export, lane) = match output.sink {
                    Sink::Position(lane) => {
                        position[usize::from(lane)] = expected[output.value];
                        continue;
                    }
                    Sink::Varying(place) => {
                        let export = vertex.exports.iter().find(|export| export.varying == place).unwrap();
                        (export.export, export.lane)
                    }
                    _ => ((vertex.export_mask & !1).trailing_zeros() as u8, 0),
                };
                assert_eq!(vertex.export_mask >> export & 1, 1);
                let (found, expected) = (found.export(export, lane.into()).unwrap(), expected[output.value]);
                assert!(agree(found, expected), "{:?} is {found}, not {expected}", output.sink);
            }
            let found = found.position().unwrap();
            assert!(found.into_iter().zip(position).all(|(a, b)| agree(a, b)), "{found:?}, not {position:?}");
        }
        Ok(vertex)
    }
}

/// Uniforms are whole, and no operand runs into a fault of the real assembler.
fn check_for_loaders(program: &VertexProgram, interfaces: &Interfaces) {
    for load in &program.constants {
        let LoadSource::Uniform(scalar) = load.source else { continue };
        let size = u32::from(interfaces.uniform(scalar).shape.components);
        let first = LoadSource::Uniform(UniformScalar { index: 0, ..scalar });
        let base = program.constants.iter().find(|load| load.source == first).unwrap().slot;
        assert_eq!(
            (load.slot - base, load.component),
            ((scalar.index / size) as u8, (scalar.index % size) as u8)
        );
        assert_eq!(program.constants.iter().filter(|other| other.slot == load.slot).count(), size as usize);
    }
    for instruction in program.code.iter().map(|&words| Instruction::decode(words)) {
        let [a, b, c] = instruction.vector.reads();
        let read =
            [(a, instruction.a), (b, instruction.b), (c || instruction.scalar.computes(), instruction.c)];
        let mut leaking = (false, false);
        for (_, operand) in read.into_iter().filter(|read| read.0) {
            let modified = operand.negate || operand.abs;
            assert!(!modified || operand.negate >= leaking.0 && operand.abs >= leaking.1);
            assert!(!(modified && operand.source == Source::Constant && instruction.relative_constant));
            leaking = (operand.negate, operand.abs);
        }
        assert_ne!(instruction.vector, VectorOp::Ssg);
    }
}

/// One set of values for the inputs and the uniforms.
struct Draw<'a> {
    seed: u64,
    shader: &'a Shader,
}

impl Environment for Draw<'_> {
    fn leaf(&self, op: Op, _: usize) -> f32 {
        let interfaces = &self.shader.interfaces;
        let scalar = match op {
            Op::Input { variable, .. } => interfaces.vertex.inputs[variable as usize].shape.scalar,
            Op::Uniform(scalar) => interfaces.uniform(scalar).shape.scalar,
            _ => Scalar::I32,
        };
        let bits = Dice::of((self.seed, op)).0;
        match (self.shader.inexact, scalar) {
            (true, Scalar::F32) => (bits % 997 + 1) as f32 / 1001.0,
            (true, _) => (bits % 2) as f32,
            (false, _) => (bits % (2 * INPUT_BOUND + 1)) as f32 - INPUT_BOUND as f32,
        }
    }

    fn sample(&self, _: u32, _: TextureKind, _: &[f32]) -> [f32; 4] {
        unreachable!("vertex programs do not sample")
    }
}

impl Bindings for Draw<'_> {
    fn uniform(&self, scalar: UniformScalar) -> f32 {
        self.leaf(Op::Uniform(scalar), 0)
    }

    fn driver(&self, value: DriverValue) -> f32 {
        self.leaf(Op::Driver(value), 0)
    }

    fn sample(&self, _: u32, _: &crate::sim::Lookup) -> Option<[f32; 4]> {
        unreachable!("vertex programs do not sample")
    }
}
