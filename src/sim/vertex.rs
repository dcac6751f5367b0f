//! The vertex processor. It computes in f32, where infinities and NaNs exist.

use std::array::from_fn;
use std::cmp::Ordering;

use smallvec::SmallVec;

use super::fault::{Cause, Fault, Place, Undefined, Value, require};
use super::{Bindings, Machine, load_bits};
use crate::isa::vertex::{
    ATTRIBUTES, Dest, EXPORTS, Instruction, Operand, STACK_DEPTH, ScalarOp, Source, TEMPORARIES, VectorOp,
};
use crate::model::interface::Stage;
use crate::model::program::VertexProgram;
use crate::model::variables::{self, File};

/// The most instructions that one vertex may execute.
const MAX_STEPS: usize = 1 << 22;

/// A register whose components may not have been written.
type Register = [Option<Value>; 4];

/// The constants up to the last one that is loaded.
pub(super) type Constants = Vec<Register>;

pub(super) fn load_constants(stage: &VertexProgram, bindings: &dyn Bindings) -> Constants {
    let count = stage.constants.iter().map(|load| usize::from(load.slot) + 1).max().unwrap_or(0);
    let mut constants = vec![[None; 4]; count];
    for load in &stage.constants {
        let value = f32::from_bits(load_bits(bindings, load.source, None));
        constants[usize::from(load.slot)][usize::from(load.component)] = Some(Ok(value));
    }
    constants
}

/// What the vertex program exported.
#[derive(Clone, Debug)]
pub(crate) struct Vertex {
    /// Its index in its draw, for those who set it.
    pub number: u32,
    exports: [Register; EXPORTS],
}

impl Vertex {
    pub(super) fn value(&self, export: usize, lane: usize, place: Place) -> Value {
        self.exports[export][lane].unwrap_or(Err(Undefined { cause: Cause::UnwrittenExport, place }))
    }

    /// One component of an export, which may be infinite or NaN.
    pub fn export(&self, export: u8, lane: usize) -> Result<f32, Fault> {
        let value = self.value(export.into(), lane, Place::Program);
        value.map_err(|undefined| undefined.reaches(format_args!("o[{export}].{}", &"xyzw"[lane..=lane])))
    }

    pub fn position(&self) -> Result<[f32; 4], Fault> {
        Ok([self.export(0, 0)?, self.export(0, 1)?, self.export(0, 2)?, self.export(0, 3)?])
    }

    /// The vertex if the link makes `number` of each NaN.
    pub fn with_nan_as(mut self, number: f32) -> Vertex {
        let values = self.exports.as_flattened_mut().iter_mut().flatten().flatten();
        values.filter(|value| value.is_nan()).for_each(|value| *value = number);
        self
    }

    /// Moves the vertex, so that a test can shade a fixed triangle with any shader's varyings.
    #[cfg(test)]
    pub fn set_position(&mut self, position: [f32; 4]) {
        self.exports[0] = position.map(|value| Some(Ok(value)));
    }
}

impl Machine<'_> {
    /// Runs the vertex program. `attribute` gives the scalar with a flat index of one of the vertex
    /// interface's inputs.
    pub fn run_vertex(&self, attribute: impl Fn(u32, u32) -> f32) -> Result<Vertex, Fault> {
        let mut processor = Processor::new(&self.constants);
        for fed in &self.vertex.attributes {
            let input = &self.code.program.interfaces.vertex.inputs[fed.variable as usize];
            let (first, size) =
                (u32::from(self.vertex.first_component(input)), u32::from(input.shape.components));
            processor.attributes[usize::from(fed.slot)] = [0, 1, 2, 3].map(|lane| {
                let default = f32::from(lane == 3);
                // What lies before the input belongs to another.
                let index = u32::checked_sub(lane, first)?;
                Some(Ok(if index < size {
                    attribute(fed.variable, fed.column * size + index)
                } else {
                    default
                }))
            });
        }
        let mut next = 0;
        let show = |processor: &Processor, step: usize| {
            self.probe.inspect(|probe| probe.step(step as u32, &|_, register| processor.number(register)));
        };
        show(&processor, 0);
        for _ in 0..MAX_STEPS {
            let past_end = || Fault::new(processor.place, "the program runs past its last instruction");
            let instruction = self.code.vertex.get(next).ok_or_else(past_end)?;
            processor.place = Place::Vertex(next as u8);
            let step = next + 1;
            next = processor.execute(instruction, step)?;
            show(&processor, step);
            if instruction.end {
                return Ok(Vertex { number: 0, exports: processor.exports });
            }
        }
        Err(Fault::new(processor.place, format!("the program has not ended after {MAX_STEPS} instructions")))
    }
}

enum Frame {
    Address(Register),
    Return(usize),
}

struct Processor<'a> {
    constants: &'a [Register],
    attributes: [Register; ATTRIBUTES],
    temporaries: [Register; TEMPORARIES],
    exports: [Register; EXPORTS],
    address: Register,
    conditions: [[Result<Ordering, Undefined>; 4]; 2],
    stack: SmallVec<[Frame; STACK_DEPTH]>,
    place: Place,
}

impl<'a> Processor<'a> {
    fn new(constants: &'a [Register]) -> Self {
        Processor {
            constants,
            attributes: [[None; 4]; ATTRIBUTES],
            temporaries: [[None; 4]; TEMPORARIES],
            exports: [[None; 4]; EXPORTS],
            address: [None; 4],
            conditions: [[Ok(Ordering::Equal); 4]; 2],
            stack: SmallVec::new(),
            place: Place::Program,
        }
    }

    /// What a probe reads.
    fn number(&self, register: variables::Register) -> f32 {
        let (file, index, lane) = register.split(Stage::Vertex);
        let registers: &[Register] = match file {
            File::Temporary => &self.temporaries,
            File::Attribute => &self.attributes,
            File::Export => &self.exports,
            _ => self.constants,
        };
        registers.get(index).and_then(|register| register[lane]?.ok()).unwrap_or(f32::NAN)
    }

    fn undefined(&self, cause: Cause) -> Undefined {
        Undefined { cause, place: self.place }
    }

    /// Executes one instruction, and gives the number of the next.
    fn execute(&mut self, instruction: &Instruction, next: usize) -> Result<usize, Fault> {
        let &Instruction { vector, scalar, vector_dest, scalar_dest, .. } = instruction;
        let passes = self.test(instruction);
        let enabled = if instruction.predicate.applied { passes } else { [Ok(true); 4] };
        let clamp = |value: Value| value.map(|x| if instruction.saturate { x.clamp(0.0, 1.0) } else { x });
        let vector_result = self.vector(instruction).map(|result| result.map(clamp));
        let scalar_result = self.scalar(instruction).map(|result| result.map(clamp));
        let export = self.export_index(instruction)?;

        // Where both units write one component, the vector result wins.
        let units = [(scalar_result, scalar_dest, false), (vector_result, vector_dest, true)];
        for (result, dest, is_vector) in units {
            let Some(result) = result else { continue };
            if is_vector && vector.writes_address() {
                write(&mut self.address, result, dest, enabled);
            } else if let Some(temporary) = dest.temporary {
                write(&mut self.temporaries[usize::from(temporary)], result, dest, enabled);
            }
            if let Some(export) = export.filter(|_| instruction.export_vector == is_vector) {
                write(&mut self.exports[export], result, dest, enabled);
            }
            if instruction.update_condition && (is_vector || vector == VectorOp::Nop) {
                self.update_condition(instruction, result, dest, enabled);
            }
        }
        if vector == VectorOp::Push || scalar == ScalarOp::Push {
            self.push(Frame::Address(self.address))?;
        } else if vector == VectorOp::Pop || scalar == ScalarOp::Pop {
            let Some(Frame::Address(address)) = self.stack.pop() else {
                return Err(Fault::new(self.place, "the top of the stack is no saved A0"));
            };
            self.address = address;
        }
        if scalar.jumps() { self.jump(instruction, passes, next) } else { Ok(next) }
    }

    fn test(&self, instruction: &Instruction) -> [Result<bool, Undefined>; 4] {
        let predicate = instruction.predicate;
        let always = predicate.less && predicate.equal && predicate.greater;
        let flags = &self.conditions[usize::from(instruction.condition_register)];
        predicate.swizzle.map(|lane| match flags[usize::from(lane)] {
            _ if always => Ok(true),
            Ok(Ordering::Less) => Ok(predicate.less),
            Ok(Ordering::Equal) => Ok(predicate.equal),
            Ok(Ordering::Greater) => Ok(predicate.greater),
            Err(undefined) => Err(undefined),
        })
    }

    fn update_condition(
        &mut self,
        instruction: &Instruction,
        result: [Value; 4],
        dest: Dest,
        enabled: [Result<bool, Undefined>; 4],
    ) {
        let unordered = self.undefined(Cause::NotANumber);
        let flags = &mut self.conditions[usize::from(instruction.condition_register)];
        for lane in written_lanes(dest, enabled) {
            flags[lane] = enabled[lane].and(result[lane]).and_then(|x| x.partial_cmp(&0.0).ok_or(unordered));
        }
    }

    fn jump(
        &mut self,
        instruction: &Instruction,
        passes: [Result<bool, Undefined>; 4],
        next: usize,
    ) -> Result<usize, Fault> {
        let taken = passes[0].map_err(|undefined| undefined.reaches("a jump"))?;
        require(passes == [Ok(taken); 4], self.place, "the four flags that a jump tests disagree")?;
        match instruction.scalar {
            _ if !taken => Ok(next),
            ScalarOp::Ret => match self.stack.pop() {
                Some(Frame::Return(caller)) => Ok(caller),
                _ => Err(Fault::new(self.place, "the top of the stack is no return address")),
            },
            ScalarOp::Call => self.push(Frame::Return(next)).map(|()| instruction.target().into()),
            _ => Ok(instruction.target().into()),
        }
    }

    fn push(&mut self, frame: Frame) -> Result<(), Fault> {
        require(self.stack.len() < STACK_DEPTH, self.place, "the stack of 8 entries overflows")?;
        self.stack.push(frame);
        Ok(())
    }

    /// `base`, plus `A0` if the index is relative. A negative sum is beyond every table.
    fn index(&self, instruction: &Instruction, base: u16, relative: bool) -> Result<usize, Undefined> {
        if !relative || instruction.zero_address {
            return Ok(base.into());
        }
        let offset = self.address[usize::from(instruction.address_component)];
        let sum = f32::from(base) + offset.unwrap_or(Err(self.undefined(Cause::UnwrittenAddress)))?;
        Ok(if sum >= 0.0 { sum as usize } else { usize::MAX })
    }

    fn export_index(&self, instruction: &Instruction) -> Result<Option<usize>, Fault> {
        let Some(base) = instruction.export else { return Ok(None) };
        let index = self.index(instruction, base.into(), instruction.relative_export);
        let index = index.map_err(|undefined| undefined.reaches("an export's number"))?;
        require(index < EXPORTS, self.place, "there are 16 exports").map(|()| Some(index))
    }

    fn read(&self, instruction: &Instruction, operand: Operand) -> [Value; 4] {
        let (table, index, cause): (&[Register], _, _) = match operand.source {
            Source::Temporary(n) => (&self.temporaries, Ok(n.into()), Cause::UnwrittenTemporary(n)),
            Source::Constant => {
                let index = self.index(instruction, instruction.constant, instruction.relative_constant);
                (self.constants, index, Cause::UnloadedConstant)
            }
            Source::Attribute | Source::Undefined => {
                let index =
                    self.index(instruction, instruction.attribute.into(), instruction.relative_attribute);
                (&self.attributes, index, Cause::UnfedAttribute)
            }
        };
        operand.swizzle.map(|lane| {
            let component = table.get(index?).and_then(|register| register[usize::from(lane)]);
            let value = component.unwrap_or(Err(self.undefined(cause)))?;
            let value = if operand.abs { value.abs() } else { value };
            Ok(if operand.negate { -value } else { value })
        })
    }

    fn vector(&self, instruction: &Instruction) -> Option<[Value; 4]> {
        use VectorOp::*;
        let (operands, reads) = ([instruction.a, instruction.b, instruction.c], instruction.vector.reads());
        let [a, b, c] =
            from_fn(|i| if reads[i] { self.read(instruction, operands[i]) } else { [Ok(0.0); 4] });
        let each = |f: fn(f32, f32, f32) -> f32| from_fn(|i| Ok(f(a[i]?, b[i]?, c[i]?)));
        let dot = |lanes: usize| [(0..lanes).map(|i| Ok(a[i]? * b[i]?)).sum(); 4];
        Some(match instruction.vector {
            Mov => a,
            Mul => each(|a, b, _| a * b),
            Add => each(|a, _, c| a + c),
            Mad => each(|a, b, c| a * b + c),
            Dp3 => dot(3),
            Dp4 => dot(4),
            Min => each(|a, b, _| a.min(b)),
            Max => each(|a, b, _| a.max(b)),
            Slt => each(|a, b, _| f32::from(a < b)),
            Sge => each(|a, b, _| f32::from(a >= b)),
            Seq => each(|a, b, _| f32::from(a == b)),
            Sgt => each(|a, b, _| f32::from(a > b)),
            Sle => each(|a, b, _| f32::from(a <= b)),
            Sne => each(|a, b, _| f32::from(a != b)),
            Frc => each(|a, _, _| a - a.floor()),
            Flr | Arl => each(|a, _, _| a.floor()),
            Arr => each(|a, _, _| a.round_ties_even()),
            Ssg => each(|a, _, _| f32::from(a > 0.0) - f32::from(a < 0.0)),
            Ara => {
                let a0 = self.address.map(|x| x.unwrap_or(Err(self.undefined(Cause::UnwrittenAddress))));
                from_fn(|i| Ok(a0[i % 2]? + a0[i % 2 + 2]?))
            }
            // The rules refuse the last five.
            Nop | Push | Pop | Dph | Dst | Sfl | Str | Txl => return None,
        })
    }

    fn scalar(&self, instruction: &Instruction) -> Option<[Value; 4]> {
        let function: fn(f32) -> f32 = match instruction.scalar {
            ScalarOp::Mov => return Some(self.read(instruction, instruction.c)),
            ScalarOp::Rcp => f32::recip,
            ScalarOp::Rsq => |x| f64::from(x).sqrt().recip() as f32,
            ScalarOp::Lg2 => libm::log2f,
            ScalarOp::Ex2 => libm::exp2f,
            ScalarOp::Sin => libm::sinf,
            ScalarOp::Cos => libm::cosf,
            _ => return None,
        };
        Some([self.read(instruction, instruction.c)[0].map(function); 4])
    }
}

/// The lanes that are written, or may be if their predicate is undefined.
fn written_lanes(dest: Dest, enabled: [Result<bool, Undefined>; 4]) -> impl Iterator<Item = usize> {
    (0..4).filter(move |&lane| dest.mask >> lane & 1 != 0 && enabled[lane] != Ok(false))
}

fn write(register: &mut Register, result: [Value; 4], dest: Dest, enabled: [Result<bool, Undefined>; 4]) {
    for lane in written_lanes(dest, enabled) {
        register[lane] = Some(enabled[lane].and(result[lane]));
    }
}
