//! Built-in variables: those that AR20 has, those that it lacks, and those of another stage.

use spirv::BuiltIn;

use super::{Lifter, refusal};
use crate::ir::range::Range;
use crate::ir::{Op, Sink, Value};
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::{DriverValue, Stage};

/// The stages that have a built-in; empty if it is not tied to any that matter here.
fn stages(built_in: BuiltIn) -> &'static [Stage] {
    use BuiltIn as B;
    use Stage::{
        Compute, Fragment, Geometry, Mesh, Task, TessellationControl, TessellationEvaluation, Vertex,
    };
    match built_in {
        B::Position | B::PointSize => &[Vertex, TessellationControl, TessellationEvaluation, Geometry, Mesh],
        B::VertexId | B::VertexIndex | B::InstanceIndex | B::BaseVertex | B::BaseInstance => &[Vertex],
        B::FragCoord | B::PointCoord | B::FrontFacing | B::FragDepth | B::HelperInvocation => &[Fragment],
        B::SampleId | B::SamplePosition | B::SampleMask => &[Fragment],
        B::TessCoord => &[TessellationEvaluation],
        B::TessLevelInner | B::TessLevelOuter | B::PatchVertices => {
            &[TessellationControl, TessellationEvaluation]
        }
        B::InvocationId => &[TessellationControl, Geometry],
        B::NumWorkgroups | B::WorkgroupId | B::LocalInvocationId => &[Compute, Task, Mesh],
        B::GlobalInvocationId | B::LocalInvocationIndex => &[Compute, Task, Mesh],
        _ => &[],
    }
}

/// Why a built-in cannot be used in a stage.
pub(super) fn refusal(number: u32, stage: Stage) -> Diagnostic {
    let Some(built_in) = BuiltIn::from_u32(number) else {
        return refusal::unsupported(
            format!("AR20 has no built-in variable {number}"),
            "pass it as a uniform",
        );
    };
    if let Some(owner) = stages(built_in).first().filter(|_| !stages(built_in).contains(&stage)) {
        let (owner, stage) = (owner.name(), stage.name());
        let message = format!("gl_{built_in:?} belongs to the {owner} stage, not to the {stage} stage");
        return Diagnostic::error(Code::WrongStage, message).help("pass the value as a uniform or a varying");
    }
    let remedy = match built_in {
        BuiltIn::FragDepth => "set the depth in the vertex shader, through gl_Position.z",
        BuiltIn::ClipDistance | BuiltIn::CullDistance => {
            "pass the distance as a varying, and discard below 0"
        }
        BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::ViewIndex => "draw once for each target",
        BuiltIn::PrimitiveId => "pass the number as a flat varying",
        _ => "pass the value as a uniform or an attribute",
    };
    refusal::unsupported(format!("AR20 has no gl_{built_in:?}"), remedy)
}

/// Where one scalar of a built-in output goes, if AR20 has it.
pub(super) fn sink(number: u32, index: u32, stage: Stage) -> Option<Sink> {
    match (BuiltIn::from_u32(number)?, index) {
        _ if stage == Stage::Fragment => None,
        (BuiltIn::Position, 0..4) => Some(Sink::Position(index as u8)),
        (BuiltIn::PointSize, 0) => Some(Sink::PointSize),
        _ => None,
    }
}

impl Lifter<'_> {
    /// One scalar of a built-in input.
    pub(super) fn read_built_in(&self, number: u32, index: u32) -> Value {
        let math = self.math;
        match (self.stage, BuiltIn::from_u32(number), index) {
            (Stage::Vertex, Some(BuiltIn::InstanceIndex | BuiltIn::InstanceId), 0) => {
                let value = math.leaf(Op::Driver(DriverValue::InstanceIndex));
                math.assume(value, Range::whole(0.0, f32::INFINITY));
                value
            }
            (Stage::Vertex, Some(BuiltIn::BaseVertex), 0) => math.leaf(Op::Driver(DriverValue::BaseVertex)),
            (Stage::Vertex, Some(BuiltIn::BaseInstance), 0) => {
                math.leaf(Op::Driver(DriverValue::BaseInstance))
            }
            (Stage::Vertex, Some(BuiltIn::DrawIndex), 0) => math.leaf(Op::Driver(DriverValue::DrawIndex)),
            (Stage::Fragment, Some(BuiltIn::FragCoord), 1) if self.modes.against_rows => {
                math.refuse(&refusal::UPPER_ORIGIN, &[])
            }
            (Stage::Fragment, Some(BuiltIn::FragCoord), 0..4) => {
                let value = math.leaf(Op::FragCoord(index as u8));
                if index < 2 && self.modes.whole_centres { (math.expr(value) - 0.5).value() } else { value }
            }
            (Stage::Fragment, Some(BuiltIn::FrontFacing), 0) => math.leaf(Op::FrontFacing),
            (Stage::Fragment, Some(BuiltIn::PointCoord), 0..2) => math.leaf(Op::PointCoord(index as u8)),
            // A pixel has one sample, at its centre.
            (Stage::Fragment, Some(BuiltIn::SampleId), 0) => math.constant(0.0),
            (Stage::Fragment, Some(BuiltIn::SamplePosition), 0..2) => math.constant(0.5),
            (Stage::Fragment, Some(BuiltIn::SampleMask), _) => math.constant(f32::from(index == 0)),
            // A fragment is one pixel, and there is one device.
            (Stage::Fragment, Some(BuiltIn::ShadingRateKHR), 0) => math.constant(0.0),
            (Stage::Fragment, Some(BuiltIn::FragSizeEXT | BuiltIn::FragInvocationCountEXT), _) => {
                math.constant(1.0)
            }
            (Stage::Vertex | Stage::Fragment, Some(BuiltIn::DeviceIndex), 0) => math.constant(0.0),
            _ => math.refuse(refusal(number, self.stage), &[]),
        }
    }
}

impl Lifter<'_> {
    /// For a write of `gl_SampleMask`, whether it turns the one sample off.
    pub(super) fn masks_out(&self, number: u32, index: u32, value: Value) -> Option<Value> {
        let math = self.math;
        (self.stage == Stage::Fragment && number == BuiltIn::SampleMask as u32).then(|| {
            match math.as_integer(value) {
                _ if index > 0 => math.constant(0.0),
                Some(bits) => math.constant(f32::from(bits & 1 == 0)),
                None => (math.expr(value) * 0.5).fract().lt(0.25).value(),
            }
        })
    }

    /// Whether writing `value` to a built-in that AR20 lacks does what leaving it unwritten would.
    pub(super) fn is_idle_write(&self, number: u32, value: Value) -> bool {
        match BuiltIn::from_u32(number) {
            // naga gives every member of gl_PerVertex a null initializer, and a distance of 0 clips nothing.
            Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) => {
                self.math.as_const(value).is_some_and(|it| it >= 0.0)
            }
            Some(BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::PrimitiveShadingRateKHR) => {
                self.stage == Stage::Vertex && self.math.as_const(value) == Some(0.0)
            }
            Some(BuiltIn::FragDepth) => self.modes.early_tests || self.math.op(value) == Op::FragCoord(2),
            _ => false,
        }
    }
}
