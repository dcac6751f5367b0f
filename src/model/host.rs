//! Terms of uniforms alone, which the binder computes on the host once a draw.
//!
//! To the back ends the results are one more uniform, an array of floats whose binding holds the program. So they
//! are placed, loaded and stored like any other. `runtime/ar20_runtime.c` has the same arithmetic, and a test
//! compares the two.

use std::f64::consts::TAU;

use crate::model::interface::{Binding, DriverValue, Interfaces, Scalar, Shape, Uniform, UniformScalar};
use crate::model::program::LoadSource;
use crate::model::source::Origin;

/// Straight-line code on f32. Each step has one value, which later steps name by its position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct HostProgram {
    /// At most [`HostProgram::MAX_STEPS`].
    pub steps: Vec<HostStep>,
    /// The step behind each scalar of the uniform. There is at least one.
    pub results: Vec<u16>,
}

/// One value of a [`HostProgram`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum HostStep {
    /// A scalar that the application supplies; never the result of a host program.
    Uniform(UniformScalar),
    Driver(DriverValue),
    /// The bits of an f32.
    Constant(u32),
    /// An operation on earlier steps. The operands that it does not read are 0.
    Apply {
        op: HostOp,
        a: u16,
        b: u16,
        c: u16,
    },
}

/// An operation whose result is rounded to f32. The order is that of the C runtime's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HostOp {
    /// `-a`.
    Neg,
    /// `a` without its sign.
    Abs,
    /// The greatest whole number that is not above `a`.
    Floor,
    /// `1 / a`.
    Rcp,
    /// `1 / sqrt(a)`.
    Rsq,
    /// The square root of `a`.
    Sqrt,
    /// The logarithm of `a` to base 2.
    Log2,
    /// 2 to the power of `a`.
    Exp2,
    /// The sine of `a` radians.
    Sin,
    /// The cosine of `a` radians.
    Cos,
    /// `a + b`.
    Add,
    /// `a * b`.
    Mul,
    /// `b` if it is less than `a`, else `a`.
    Min,
    /// `b` if it is greater than `a`, else `a`.
    Max,
    /// 1 if `a < b`, else 0.
    Lt,
    /// 1 if `a <= b`, else 0.
    Le,
    /// 1 if `a == b`, else 0.
    Eq,
    /// 1 if `a != b`, else 0.
    Ne,
    /// `b` if `a` is not 0, else `c`.
    Select,
}

impl HostOp {
    /// The result. Every NaN is the same one, so that all hosts upload the same bits.
    pub fn evaluate(self, [a, b, c]: [f32; 3]) -> f32 {
        let wide = f64::from(a);
        let result = match self {
            HostOp::Neg => -a,
            HostOp::Abs => a.abs(),
            HostOp::Floor => a.floor(),
            HostOp::Rcp => 1.0 / a,
            HostOp::Rsq => (1.0 / wide.sqrt()) as f32,
            HostOp::Sqrt => a.sqrt(),
            HostOp::Log2 => libm::log2(wide) as f32,
            HostOp::Exp2 => libm::exp2(wide) as f32,
            HostOp::Sin => sine_of_turns(wide / TAU),
            HostOp::Cos => sine_of_turns(wide / TAU + 0.25),
            HostOp::Add => a + b,
            HostOp::Mul => a * b,
            HostOp::Min => [a, b][usize::from(b < a)],
            HostOp::Max => [a, b][usize::from(b > a)],
            HostOp::Lt => f32::from(a < b),
            HostOp::Le => f32::from(a <= b),
            HostOp::Eq => f32::from(a == b),
            HostOp::Ne => f32::from(a != b),
            HostOp::Select => [c, b][usize::from(a != 0.0)],
        };
        if result.is_nan() { f32::from_bits(0x7fc0_0000) } else { result }
    }
}

/// Reduces the angle in a way that a runtime without a mathematics library can repeat exactly.
fn sine_of_turns(turns: f64) -> f32 {
    let part = turns - (turns + 0.5).floor();
    // The sum above can round up to the next whole number.
    let part = if part < -0.5 { part + 1.0 } else { part };
    let folded = if part.abs() > 0.25 { 0.5f64.copysign(part) - part } else { part };
    libm::sin(folded * TAU) as f32
}

impl HostProgram {
    /// The C runtime keeps the values on its stack.
    pub const MAX_STEPS: usize = 1024;
    /// The name of the uniform, which no source can declare.
    pub const NAME: &str = "@host";

    /// The entry for a stage's [`Interface::uniforms`](crate::model::interface::Interface::uniforms).
    pub fn into_uniform(self) -> Uniform {
        let dimensions = [self.results.len() as u32].into_iter().collect();
        Uniform {
            name: HostProgram::NAME.to_owned(),
            shape: Shape { scalar: Scalar::F32, components: 1, columns: 1, dimensions },
            binding: Binding::Host { program: self },
            origin: Origin::NONE,
        }
    }

    /// The uniforms and driver values that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = LoadSource> {
        self.steps.iter().filter_map(|step| match *step {
            HostStep::Uniform(scalar) => Some(LoadSource::Uniform(scalar)),
            HostStep::Driver(value) => Some(LoadSource::Driver(value)),
            HostStep::Constant(_) | HostStep::Apply { .. } => None,
        })
    }

    /// The value of each step, given that of each of [`HostProgram::inputs`].
    pub fn run(&self, mut input: impl FnMut(LoadSource) -> f32) -> Vec<f32> {
        let mut values: Vec<f32> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match *step {
                HostStep::Uniform(scalar) => input(LoadSource::Uniform(scalar)),
                HostStep::Driver(value) => input(LoadSource::Driver(value)),
                HostStep::Constant(bits) => f32::from_bits(bits),
                HostStep::Apply { op, a, b, c } => op.evaluate([a, b, c].map(|at| values[usize::from(at)])),
            });
        }
        values
    }

    /// Whether it is within the limit, and names only steps that come earlier.
    pub fn is_sound(&self) -> bool {
        let earlier = |(at, step): (usize, &HostStep)| match *step {
            HostStep::Apply { a, b, c, .. } => usize::from(a.max(b).max(c)) < at,
            _ => true,
        };
        self.steps.len() <= HostProgram::MAX_STEPS
            && self.steps.iter().enumerate().all(earlier)
            && self.results.iter().all(|&step| usize::from(step) < self.steps.len())
    }
}

impl Interfaces {
    /// The program that computes what `source` loads, if the host does, with the step that gives it.
    pub fn host_result(&self, source: LoadSource) -> Option<(&HostProgram, u16)> {
        let LoadSource::Uniform(scalar) = source else { return None };
        let Binding::Host { program } = &self.uniform(scalar).binding else { return None };
        Some((program, program.results[scalar.index as usize]))
    }

    /// The value that `source` loads. `supplied` is asked only for what the application or the driver knows.
    pub fn value(&self, source: LoadSource, mut supplied: impl FnMut(LoadSource) -> f32) -> f32 {
        match self.host_result(source) {
            Some((program, step)) => program.run(supplied)[usize::from(step)],
            None => supplied(source),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_computes_from_its_inputs() {
        let apply = |op, a, b| HostStep::Apply { op, a, b, c: 0 };
        let steps = vec![
            HostStep::Driver(DriverValue::InstanceIndex),
            HostStep::Constant(7f32.to_bits()),
            apply(HostOp::Add, 0, 1),
            apply(HostOp::Rsq, 2, 0),
        ];
        let mut program = HostProgram { steps, results: vec![3] };
        assert_eq!(program.run(|_| 9.0), [9.0, 7.0, 16.0, 0.25]);
        assert!(program.is_sound());
        program.steps[2] = apply(HostOp::Add, 0, 2);
        assert!(!program.is_sound());
    }

    #[test]
    fn sines_are_accurate_far_from_zero() {
        for angle in [1e-20f32, -0.5, 2.0, 3.2, -5.0, 1000.5, 86_400.25] {
            let [sine, cosine] = [HostOp::Sin, HostOp::Cos].map(|op| op.evaluate([angle, 0.0, 0.0]));
            assert!((sine / libm::sinf(angle) - 1.0).abs() < 1e-6, "{angle}");
            assert!((cosine / libm::cosf(angle) - 1.0).abs() < 1e-6, "{angle}");
        }
    }
}
