//! What is known of the values that a shader reads: uniforms, attributes and varyings.

use super::Op;
use super::range::Range;
use crate::isa::number::{FX10_MAX, FX10_MIN};
use crate::model::interface::{Binding, DriverValue, Interfaces, Scalar, Stage, Uniform, VaryingPlace};
use crate::model::options::Options;
use crate::model::source::SourceMap;

/// What a pass reads besides the graphs.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub interfaces: &'a Interfaces,
    pub sources: &'a SourceMap,
    pub options: &'a Options,
    /// The range of each value that the host computes for the fragment stage.
    pub host: &'a [Range],
}

impl<'a> Context<'a> {
    pub fn leaves(&self, varyings: &'a [VaryingFacts]) -> Leaves<'a> {
        Leaves { interfaces: self.interfaces, options: self.options, host: self.host, varyings }
    }
}

/// What the linker knows of a varying.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VaryingFacts {
    pub place: VaryingPlace,
    pub range: Range,
    /// The user promises that it suits fx10.
    pub lowp: bool,
    /// Its source calls it `lowp`, which promises nothing.
    pub hinted: bool,
    /// The vertex shader computes it from uniforms alone.
    pub uniform: bool,
}

/// What is known of the values that a shader reads.
#[derive(Clone, Copy)]
pub(crate) struct Leaves<'a> {
    pub interfaces: &'a Interfaces,
    pub options: &'a Options,
    host: &'a [Range],
    /// In the order of their places.
    pub varyings: &'a [VaryingFacts],
}

impl Leaves<'_> {
    pub fn varying(&self, place: VaryingPlace) -> Option<&VaryingFacts> {
        self.varyings
            .binary_search_by_key(&place, |facts| facts.place)
            .ok()
            .map(|index| &self.varyings[index])
    }

    /// Whether it can be loaded as fx10 at no cost that the user has not accepted.
    pub fn is_lowp(&self, op: Op) -> bool {
        match op {
            Op::Uniform(scalar) => {
                let uniform = self.interfaces.uniform(scalar);
                uniform.shape.scalar == Scalar::Bool || self.options.lowp.contains(&uniform.name)
            }
            Op::Input { variable, .. } => {
                self.options.lowp.contains(&self.interfaces.vertex.inputs[variable as usize].name)
            }
            Op::Varying { place, .. } => self.varying(place).is_some_and(|facts| facts.lowp),
            _ => false,
        }
    }

    /// The range of a uniform, a vertex input or a varying.
    pub fn range(&self, op: Op) -> Range {
        let scalar = match op {
            Op::Driver(
                DriverValue::InstanceIndex
                | DriverValue::BaseVertex
                | DriverValue::BaseInstance
                | DriverValue::DrawIndex,
            ) => return Range::INTEGER,
            Op::Varying { place, .. } if !self.is_lowp(op) => {
                return self.varying(place).map_or(Range::ANY, |facts| facts.range);
            }
            Op::Uniform(scalar) => match self.interfaces.uniform(scalar) {
                Uniform { binding: Binding::Host { .. }, .. } if scalar.stage == Stage::Fragment => {
                    return self.host[scalar.index as usize];
                }
                uniform => uniform.shape.scalar,
            },
            Op::Input { variable, .. } => self.interfaces.vertex.inputs[variable as usize].shape.scalar,
            _ => Scalar::F32,
        };
        match scalar {
            Scalar::Bool => Range::BOOLEAN,
            Scalar::I32 | Scalar::U32 => Range::INTEGER,
            Scalar::F32 if self.is_lowp(op) => Range::new(FX10_MIN, FX10_MAX),
            Scalar::F32 => Range::ANY,
        }
    }
}
