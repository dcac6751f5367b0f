//! A program's variables to and from `.debug_ar20_variables`.
//!
//! The order and types of these fields and variants are the file format. A new variant goes at the end of its list.

use std::ops::Range;

use super::stored::{Stored, Writer, stored_enums, stored_structs};
use super::v1::{DriverValue, Scalar, UniformScalar};
use crate::isa::fragment::Dw;
use crate::model::interface::{Interface, Shape, Stage};
use crate::model::program::Program;
use crate::model::{format, variables};

/// The most scalars in a variable.
const MOST_SCALARS: u32 = 1 << 12;

/// The payload: the vertex and the fragment stage. An origin is the number of a site of `.debug_ar20`.
pub(super) type Payload = [Variables; 2];

stored_structs! {
    variables::Variables {
        types: Vec<Type>, variables: Vec<Variable>, events: Vec<Event>, values: Vec<Value>, args: Vec<u32>,
        results: Vec<Result>, steps: Vec<Range<u32>>, homes: Vec<Home>,
    };
    variables::Member { name: String, ty: u32 };
    variables::Variable { name: String, ty: u32, role: Role, origin: u32 };
    variables::Event { origin: u32, action: Action };
    variables::Value { operation: Operation, args: Range<u32> };
    variables::Home { value: u32, register: u16, steps: Range<u32> };
    variables::Result { target: Target, value: u32 };
}

stored_enums! {
    variables::Type {
        Scalar(scalar: Scalar), Vector { part: u32, count: u32 }, Matrix { part: u32, count: u32 },
        Array { part: u32, count: u32 }, Struct { name: String, members: Vec<Member> },
    };
    variables::Role { Local, Parameter, Global };
    variables::Action {
        Write { variable: u32, first: u32, ty: u32 }, Read { variable: u32 }, Branch { ty: u32 }, Return { ty: u32 },
        Discard, Print { format: String, types: Vec<u32> },
    };
    variables::Operation {
        Unknown, Note(event: u32), Const(bits: u32), Uniform(scalar: UniformScalar), Driver(value: DriverValue),
        Input { variable: u32, index: u32 }, FragCoord(axis: u8), FrontFacing, PointCoord(axis: u8),
        Sample { sampler: u32, level: Level }, Texel(channel: u8), FloatTexel(channel: u8),
        Neg, Abs, Sat, Floor, Fract, Rcp, Rsq, Sqrt, Log2, Exp2, Sin, Cos, Add, Mul, Min, Max, Dot, Mix,
        Lt, Le, Eq, Ne, Not, And, Or, Select, Pick, Ddx, Ddy, Loop, Carried, Repeat, After,
        Destination { target: u8, channel: u8 },
    };
    variables::Target { Position(lane: u8), PointSize, Output { location: u32, component: u8 }, Discard, Notes };
    format::Level { Implicit, Bias, Explicit };
}

impl Stored<variables::Register> for u16 {
    fn store(register: &variables::Register, out: &mut Writer) {
        out.put(register.0);
    }

    fn load(self) -> variables::Register {
        variables::Register(self)
    }
}

/// What the payload holds, if `program` has any variables.
pub(super) fn of_stages(program: &Program) -> Option<[&variables::Variables; 2]> {
    static NONE: variables::Variables = variables::Variables::NONE;
    let stages = [Stage::Vertex, Stage::Fragment].map(|stage| program.variables(stage).unwrap_or(&NONE));
    stages.iter().any(|stage| !stage.values.is_empty()).then_some(stages)
}

/// Gives `program`, which has its code and its sites, its variables, unless a number in them is out of range.
pub(super) fn load([vertex, fragment]: Payload, program: &mut Program) -> Option<()> {
    let sites = program.sources.origin_count();
    let checked = |stored: Variables, stage: Stage, interface: &Interface, words: usize| {
        let loaded: variables::Variables = stored.load();
        let is_sound = loaded.origins().all(|origin| origin.index() < sites)
            && loaded.steps.iter().all(|step| step.start <= step.end && step.end as usize <= 4 * words)
            && has_sound_types(&loaded)
            && has_sound_values(&loaded, stage, interface)
            && has_sound_notes(&loaded);
        is_sound.then_some(loaded)
    };
    if let Some(stage) = &mut program.vertex {
        stage.variables = checked(vertex, Stage::Vertex, &program.interfaces.vertex, 4 * stage.code.len())?;
    }
    if let Some(stage) = &mut program.fragment {
        let words = stage.passes.iter().map(|pass| pass.code.len()).sum();
        stage.variables = checked(fragment, Stage::Fragment, &program.interfaces.fragment, words)?;
    }
    Some(())
}

fn has_sound_types(all: &variables::Variables) -> bool {
    use variables::Type;
    let is_ordered = (0..).zip(&all.types).all(|(index, ty)| match *ty {
        Type::Scalar(_) => true,
        Type::Vector { part, .. } | Type::Matrix { part, .. } | Type::Array { part, .. } => part < index,
        Type::Struct { ref members, .. } => members.iter().all(|member| member.ty < index),
    });
    is_ordered
        && all.sizes().iter().all(|size| (1..=MOST_SCALARS).contains(size))
        && all.variables.iter().all(|variable| (variable.ty as usize) < all.types.len())
}

fn has_sound_values(all: &variables::Variables, stage: Stage, interface: &Interface) -> bool {
    use variables::Operation::*;
    let within = |index: u32, count: usize| (index as usize) < count;
    let holds = |shape: &Shape, index: u32| index < shape.elements().saturating_mul(shape.element_size());
    let mut next = 0;
    let are_sound = (0..).zip(&all.values).all(|(index, value)| {
        let is_next = std::mem::replace(&mut next, value.args.end) == value.args.start;
        let args = all.args.get(value.args.start as usize..value.args.end as usize).filter(|_| is_next);
        args.is_some_and(|args| args.iter().all(|&arg| arg < index))
            && match value.operation {
                Note(event) => within(event, all.events.len()) && value.args.len() >= 2,
                Uniform(scalar) => {
                    let uniform = interface.uniforms.get(scalar.uniform as usize);
                    scalar.stage == stage && uniform.is_some_and(|it| holds(&it.shape, scalar.index))
                }
                Input { variable, index } => {
                    interface.inputs.get(variable as usize).is_some_and(|it| holds(&it.shape, index))
                }
                Sample { sampler, .. } => within(sampler, interface.samplers.len()),
                Destination { target, channel } => usize::from(target) < Dw::TARGETS && channel < 4,
                Carried | After => value.args.len() == 2,
                Repeat => value.args.len() >= 2 && value.args.len().is_multiple_of(2),
                Texel(_) | FloatTexel(_) | Ddx | Ddy => value.args.len() == 1,
                _ => true,
            }
    });
    are_sound
        && all.results.iter().all(|result| within(result.value, all.values.len()))
        && all.homes.is_sorted_by_key(|home| home.value)
        && all
            .homes
            .iter()
            .all(|home| home.steps.start < home.steps.end && home.steps.end as usize <= all.steps.len())
}

/// Each note has as many values as its event's types have scalars, and those lie in its variable.
fn has_sound_notes(all: &variables::Variables) -> bool {
    use variables::Action;
    let sizes = all.sizes();
    let size = |ty: u32| sizes.get(ty as usize).map(|&size| size as usize);
    let size_of = |variable: u32| size(all.variables.get(variable as usize)?.ty);
    let count = |action: &Action| match *action {
        Action::Write { variable, first, ty } => {
            size(ty).filter(|size| Some(first as usize + size) <= size_of(variable))
        }
        Action::Read { variable } => size_of(variable),
        Action::Branch { ty } | Action::Return { ty } => size(ty),
        Action::Discard => Some(0),
        Action::Print { ref types, .. } => types.iter().map(|&ty| size(ty)).sum(),
    };
    all.notes().all(|(event, values)| count(&event.action) == Some(values.len()))
}
