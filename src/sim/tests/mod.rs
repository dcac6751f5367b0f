//! Tests of the simulator, and what tests elsewhere need to run a case of the corpus.

pub(crate) mod corpus;
mod description;
mod dumps;
mod encodings;
mod execution;
mod timing;
mod vendor;
mod vertices;

use super::{Bindings, Checked, Fault, Lookup, Machine, Target};
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, Interpolator, Mfu, Operand, Packet, Pair, Pseq, Register, Slot, WriteMask};
use crate::isa::number::Part;
use crate::isa::{link, vertex};
use crate::model::interface::{
    Descriptor, DriverValue, Sampler, Scalar, Shape, TextureKind, UniformScalar, Variable,
};
use crate::model::program::{Attribute, FragmentProgram, Pass, Program, VertexProgram};
use crate::model::source::Origin;

const SIZE: u32 = 4;
const CLEAR: [u8; 4] = [9, 9, 9, 9];
const COVERING_TRIANGLE: [[f32; 4]; 3] =
    [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];
const STORE: Dw = Dw::Color { target: 0, pair: Pair::M01 };
/// Puts the clip position in the row.
const INTERPOLATE: Mfu =
    Mfu { interpolators: [Interpolator::Fp20 { row: 0, saturate: false }; 4], ..Mfu::BARY };

fn input(name: &str, components: u8, vectors: u32) -> Variable {
    Variable {
        name: name.to_owned(),
        shape: Shape {
            scalar: Scalar::F32,
            components,
            columns: 1,
            dimensions: [vectors].into_iter().collect(),
        },
        location: 0,
        component: 0,
        flat: false,
        patch: false,
        vertex_index: false,
        origin: Origin::NONE,
    }
}

fn sampler(name: &str, kind: TextureKind) -> Sampler {
    let image = Descriptor::default();
    Sampler {
        name: name.to_owned(),
        kind,
        image,
        sampler: None,
        location: None,
        view: Default::default(),
        origin: Origin::NONE,
    }
}

/// `mov o[0], v[0]`, and the end.
const COPY_POSITION: vertex::Instruction = vertex::Instruction {
    vector: vertex::VectorOp::Mov,
    vector_dest: vertex::Dest { temporary: None, mask: 0xf },
    export: Some(0),
    export_vector: true,
    end: true,
    ..vertex::Instruction::IDLE
};

/// Links `passes` to a vertex program whose clip position is TRAM row 0. Unit 0 is 2D and unit 1 a cube.
fn program(passes: &[Block]) -> Program {
    let components = [0, 1, 2, 3].map(|column| link::Component::to(column, Part::Fp20));
    let pass = |block: &Block| {
        let code = Block { resets_counters: passes.len() > 1, ..block.clone() }.encode().unwrap();
        Pass { code, reloads: Vec::new() }
    };
    let mut program = Program {
        vertex: Some(VertexProgram {
            code: vec![COPY_POSITION.encode().unwrap()],
            attributes: vec![Attribute { variable: 0, column: 0, slot: 0 }],
            export_mask: 1,
            ..VertexProgram::default()
        }),
        link: vec![link::Instruction { components, ..link::Instruction::default() }.encode().unwrap()],
        fragment: Some(FragmentProgram {
            passes: passes.iter().map(pass).collect(),
            samplers: vec![0, 1],
            spill_slots: 4,
            reads_destination: true,
            ..FragmentProgram::default()
        }),
        ..Program::default()
    };
    program.interfaces.vertex.inputs = vec![input("position", 4, 1)];
    program.interfaces.fragment.samplers =
        vec![sampler("flat", TextureKind::D2), sampler("sky", TextureKind::Cube)];
    program
}

fn fragment(program: &mut Program) -> &mut FragmentProgram {
    program.fragment.as_mut().unwrap()
}

/// A block of EXECs that have only MFU instructions and packets, and a colour store in the last of row 0.
fn block(rows: u8, execs: &[(&[Mfu], &[Packet])]) -> Block {
    let mut block = Block::new(rows);
    for (mfu, packets) in execs {
        block.push(Pseq::None, mfu, None, packets, Dw::None);
    }
    block.execs[(execs.len() - 1) / usize::from(rows) * usize::from(rows)].dw = STORE;
    block
}

fn packet(slots: &[Slot]) -> Packet {
    let mut packet = Packet::IDLE;
    packet.slots[..slots.len()].copy_from_slice(slots);
    packet
}

fn fp20(register: Register) -> Operand {
    Operand::new(register, Part::Fp20)
}

fn mov(dest: Register, part: Part, a: Operand) -> Slot {
    Slot { dest, mask: WriteMask::of(part), a, b: Operand::ONE, ..Slot::IDLE }
}

/// Writes `a` to all four channels of `r0 r1`.
fn grey(a: Operand) -> Packet {
    let halves = [Part::Fx10Low, Part::Fx10High];
    packet(&[0, 1, 2, 3].map(|channel| mov(Register::row(channel / 2), halves[usize::from(channel % 2)], a)))
}

/// Has no uniforms. A texel is its own coordinates.
struct Plain(Target);

impl Bindings for Plain {
    fn uniform(&self, _: UniformScalar) -> f32 {
        unreachable!("these programs have no uniforms")
    }

    fn driver(&self, value: DriverValue) -> f32 {
        self.0.driver_value(value).unwrap()
    }

    fn sample(&self, _: u32, lookup: &Lookup) -> Option<[f32; 4]> {
        Some(std::array::from_fn(|channel| lookup.coordinates.get(channel).copied().unwrap_or(1.0)))
    }
}

fn draw(program: &Program, triangles: &[[[f32; 4]; 3]], mut target: Target) -> Result<Target, Fault> {
    let (checked, bindings) = (Checked::new(program)?, Plain(target.clone()));
    let machine = Machine::new(&checked, &bindings)?;
    for triangle in triangles {
        let [a, b, c] = triangle.map(|position| machine.run_vertex(|_, lane| position[lane as usize]));
        machine.draw([&a?, &b?, &c?], &mut target)?;
    }
    Ok(target)
}

/// Pixel (2, 3) of a covered target, where the clip position is (0.25, 0.75, 0, 1).
fn shade(program: &Program) -> Result<[u8; 4], Fault> {
    draw(program, &[COVERING_TRIANGLE], Target::new(SIZE, SIZE, CLEAR))?.pixel(2, 3)
}

#[track_caller]
fn assert_fault(program: &Program, expected: &str) {
    let fault = shade(program).expect_err(expected).to_string();
    assert!(fault.contains(expected), "{fault}");
}
