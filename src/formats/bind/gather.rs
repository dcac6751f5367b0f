//! Plans how an upload fills its gaps: runs of scalars from the application's buffers, then single steps for the
//! driver's values and for host programs. The library follows the plan here, and the C runtime follows the same one.

use super::uploads::{Patch, Template};
use super::{Commands, DrawState, Place};
use crate::isa::number::Part;
use crate::model::host::{HostOp, HostProgram, HostStep};
use crate::model::interface::{DriverValue, Interfaces, Scalar};
use crate::model::program::LoadSource;

pub(super) const SCALAR_BYTES: u32 = 4;

/// Where a scalar lies among the buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub buffer: u32,
    pub offset: u32,
    pub scalar: Scalar,
}

/// `rows` times `width` scalars, which lie evenly apart and go to consecutive words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub from: Location,
    pub to: Place,
    pub part: Option<Part>,
    pub width: u32,
    pub rows: u32,
    /// The bytes from one scalar of a row to the next. It is not 4 where the compiler has transposed a matrix.
    pub pitch: u32,
    /// The bytes, and the words, from one row to the next.
    pub from_step: u32,
    pub to_step: u32,
}

/// What a step does with its value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Read(Location),
    Driver(DriverValue),
    Constant(u32),
    Apply(HostOp, [u16; 3]),
    /// Stores it; all the others set it.
    Write(Place, Option<Part>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Gather {
    pub runs: Vec<Run>,
    /// Each with the number of its value.
    pub steps: Vec<(u16, Action)>,
}

impl Gather {
    /// `locate` is asked for each value that is supplied, with its gap unless a host program reads it. It may leave
    /// a driver's value to the draw state, by giving `None`.
    pub fn new(
        template: &Template,
        interfaces: &Interfaces,
        mut locate: impl FnMut(LoadSource, Option<&Patch>) -> Option<Location>,
    ) -> Self {
        let mut gather = Gather::default();
        let mut rows: Vec<(RowKey, Run)> = Vec::new();
        let mut results = Vec::new();
        for patch in &template.patches {
            if let Some((program, step)) = interfaces.host_result(patch.source) {
                results.push((program, step, patch));
            } else if let Some(from) = locate(patch.source, Some(patch)) {
                let single = Run {
                    from,
                    to: patch.place,
                    part: patch.part,
                    width: 1,
                    rows: 1,
                    pitch: SCALAR_BYTES,
                    from_step: 0,
                    to_step: 0,
                };
                if !rows.last_mut().is_some_and(|(_, row)| row.widen(&single)) {
                    rows.push((row_key(patch, interfaces), single));
                }
            } else {
                gather.steps.push((0, read(patch.source, None)));
                gather.steps.push((0, Action::Write(patch.place, patch.part)));
            }
        }
        rows.sort_by_key(|&(key, _)| key);
        for (_, row) in rows {
            if !gather.runs.last_mut().is_some_and(|run| run.lengthen(&row)) {
                gather.runs.push(row);
            }
        }
        while let Some(&(program, ..)) = results.first() {
            gather.host_program(program, |source| locate(source, None));
            let own = results.extract_if(.., |result| std::ptr::eq(result.0, program));
            gather.steps.extend(own.map(|(_, step, patch)| (step, Action::Write(patch.place, patch.part))));
        }
        gather
    }

    fn host_program(
        &mut self,
        program: &HostProgram,
        mut locate: impl FnMut(LoadSource) -> Option<Location>,
    ) {
        let mut input = |source| read(source, locate(source));
        self.steps.extend((0..).zip(program.steps.iter().map(|step| match *step {
            HostStep::Uniform(scalar) => input(LoadSource::Uniform(scalar)),
            HostStep::Driver(value) => input(LoadSource::Driver(value)),
            HostStep::Constant(bits) => Action::Constant(bits),
            HostStep::Apply { op, a, b, c } => Action::Apply(op, [a, b, c]),
        })));
    }

    /// Fills the gaps in `commands`. Each buffer must hold all that was located in it.
    pub fn follow(&self, buffers: &[&[u8]], state: &DrawState, commands: &mut Commands) {
        for run in &self.runs {
            let words = if run.to.in_memory { &mut commands.memory } else { &mut commands.words };
            let bytes = buffers[run.from.buffer as usize];
            for row in 0..run.rows {
                let from = &bytes[(run.from.offset + row * run.from_step) as usize..];
                let to = &mut words[run.to.index + (row * run.to_step) as usize..][..run.width as usize];
                let scalars = from.windows(SCALAR_BYTES as usize).step_by(run.pitch as usize);
                let pairs =
                    to.iter_mut().zip(scalars.map(|bytes| u32::from_le_bytes(bytes.as_chunks().0[0])));
                match (run.from.scalar, run.part) {
                    (Scalar::F32, None) => pairs.for_each(|(word, bits)| *word = bits),
                    (scalar, part) => {
                        pairs.for_each(|(word, bits)| *word |= encode(part, value(scalar, bits)))
                    }
                }
            }
        }
        let mut values = vec![0.0; self.steps.len().min(HostProgram::MAX_STEPS)];
        for &(number, action) in &self.steps {
            values[usize::from(number)] = match action {
                Action::Read(Location { buffer, offset, scalar }) => value(
                    scalar,
                    u32::from_le_bytes(buffers[buffer as usize][offset as usize..].as_chunks().0[0]),
                ),
                Action::Driver(value) => state.values()[driver_slot(value)],
                Action::Constant(bits) => f32::from_bits(bits),
                Action::Apply(op, operands) => op.evaluate(operands.map(|at| values[usize::from(at)])),
                Action::Write(place, part) => {
                    *place.of(commands) |= encode(part, values[usize::from(number)]);
                    continue;
                }
            };
        }
    }
}

fn read(source: LoadSource, location: Option<Location>) -> Action {
    match (location, source) {
        (Some(location), _) => Action::Read(location),
        (None, LoadSource::Driver(value)) => Action::Driver(value),
        (None, _) => unreachable!("each uniform lies in a buffer, and literals leave no gap"),
    }
}

/// Brings together the rows that are the same part of each element of an array, as those lie evenly apart.
type RowKey = (bool, Option<(u32, u32, u32)>);

fn row_key(patch: &Patch, interfaces: &Interfaces) -> RowKey {
    let LoadSource::Uniform(scalar) = patch.source else { return (patch.place.in_memory, None) };
    let within = scalar.index % interfaces.uniform(scalar).shape.element_size();
    (patch.place.in_memory, Some((scalar.stage as u32, scalar.uniform, within)))
}

impl Run {
    /// The bytes and the words from the start of this to the start of `next`, if they differ in nothing else.
    fn distance_to(&self, next: &Run) -> Option<(u32, u32)> {
        let kind = |run: &Run| (run.from.buffer, run.from.scalar, run.part, run.to.in_memory);
        let words = next.to.index.checked_sub(self.to.index).filter(|_| kind(self) == kind(next))?;
        Some((next.from.offset.checked_sub(self.from.offset)?, words as u32))
    }

    /// Takes in one more scalar, if it continues the row.
    fn widen(&mut self, next: &Run) -> bool {
        let Some((bytes, _)) =
            self.distance_to(next).filter(|&(bytes, words)| bytes > 0 && words == self.width)
        else {
            return false;
        };
        if self.width == 1 {
            self.pitch = bytes;
        }
        let continues = self.pitch.checked_mul(self.width) == Some(bytes);
        self.width += u32::from(continues);
        continues
    }

    /// Takes in one more row, if it keeps the steps.
    fn lengthen(&mut self, next: &Run) -> bool {
        let Some((bytes, words)) =
            self.distance_to(next).filter(|_| (self.width, self.pitch) == (next.width, next.pitch))
        else {
            return false;
        };
        if self.rows == 1 {
            (self.from_step, self.to_step) = (bytes, words);
        }
        let steps = (self.from_step.checked_mul(self.rows), self.to_step.checked_mul(self.rows));
        let continues = steps == (Some(bytes), Some(words));
        self.rows += u32::from(continues);
        continues
    }
}

fn value(scalar: Scalar, bits: u32) -> f32 {
    match scalar {
        Scalar::F32 => f32::from_bits(bits),
        Scalar::I32 => bits.cast_signed() as f32,
        Scalar::U32 => bits as f32,
        Scalar::Bool => f32::from(bits != 0),
    }
}

/// The bits that `value` adds to its word.
fn encode(part: Option<Part>, value: f32) -> u32 {
    part.map_or(value.to_bits(), |part| part.place(part.encode(value)))
}

/// The position of a value in [`DrawState::values`], and its code in the C runtime.
pub(super) fn driver_slot(value: DriverValue) -> usize {
    match value {
        DriverValue::BlendColor(channel) => channel.into(),
        DriverValue::DepthRange(component) => 4 + usize::from(component),
        DriverValue::WindowYScale => 7,
        DriverValue::WindowYOffset => 8,
        DriverValue::InstanceIndex => 9,
        DriverValue::BaseVertex => 10,
        DriverValue::BaseInstance => 11,
        DriverValue::DrawIndex => 12,
    }
}
