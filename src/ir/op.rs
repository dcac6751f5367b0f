//! The operations of the IR, and their arithmetic.

use super::loops::Deferred;
use crate::model::format::{Channels, Level};
use crate::model::interface::{DriverValue, TextureKind, UniformScalar, VaryingPlace};

/// What a value computes. The comments name its operands in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of a finite f32.
    Const(u32),
    /// A value that nothing wrote. A select ignores it; anywhere else it is 0.
    Undef,
    Uniform(UniformScalar),
    Driver(DriverValue),
    /// The scalar with flat `index` of one of the interface's inputs.
    Input {
        variable: u32,
        index: u32,
    },
    /// A fragment input, once the linker has placed it.
    Varying {
        place: VaryingPlace,
        flat: bool,
    },
    /// A component of `gl_FragCoord`, the half pixel included.
    FragCoord(u8),
    FrontFacing,
    PointCoord(u8),
    /// What a target of fixed-point colours holds: an fx10 from 0 to 1.
    Destination(TargetChannel),
    /// What a target of floats holds.
    FloatDestination(TargetChannel),

    Neg,
    Abs,
    /// Clamps to 0..1.
    Sat,
    Floor,
    Fract,
    Rcp,
    Rsq,
    Sqrt,
    Log2,
    Exp2,
    Sin,
    Cos,
    Add,
    Mul,
    Min,
    Max,
    /// `a0, b0, a1, b1, ...`: the sum of two or more products, in any order.
    Dot,
    /// `a, b, t`: `a + (b - a) * t`, in any equal form.
    Mix,

    /// `a < b`, as 0 or 1.
    Lt,
    /// `a <= b`.
    Le,
    Eq,
    Ne,
    /// The operands of `Not`, `And` and `Or` are 0 or 1.
    Not,
    And,
    Or,
    /// `condition, then, otherwise`. The condition is 0 or 1, and the side not taken may be anything.
    Select,
    /// `index, v0, v1, ...`: the value that the whole number `index` names. Out of range, it is unspecified.
    Pick,

    /// `s, t` or `x, y, z`, then any bias or level: a fetch, which only `Texel` or `FloatTexel` reads.
    /// `sampler` is an index into the interface's samplers.
    Sample {
        sampler: u32,
        kind: TextureKind,
        level: Level,
        channels: Channels,
    },
    /// `sample`: one channel of a fetch of [`Channels::Fixed`], an fx10 from 0 to 1.
    Texel(u8),
    /// `sample`: one channel of any other fetch.
    FloatTexel(u8),
    /// The change across a quad in x: the mean of its two rows.
    Ddx,
    /// The change across a quad in the direction of growing `gl_FragCoord.y`.
    Ddy,

    /// Opens a loop. The values that depend on its `Carried` values, up to its `Repeat`, are its body.
    Loop,
    /// `loop, initial`: a variable of the loop.
    Carried,
    /// `loop, exit, carried0, next0, carried1, next1, ...`: closes a loop. Unless `exit` is 1, each variable
    /// takes its next value and the body runs again. Both sides of an `if` run, so the `exit` of a loop inside
    /// one is also 1 where the loop is not reached.
    Repeat,
    /// `repeat, value`: what a value of the body was when the loop ended. Only this leaves the body.
    After,

    /// `reached, goes_on, discarded, overran`: the exit of a loop as lifted, which is 1 unless the first two hold.
    /// They say that the invocation came to the loop, and that it would take another trip. The others say that it
    /// has been discarded, and that it has indexed past an array. Unrolling removes this and the next three.
    Exit,
    /// `outer, inner`: `outer * count + inner`, where `inner` is below this count. Only a `Pick` or an `Index`
    /// reads it, as its first operand.
    Index(u32),
    /// The lanes of each operand in turn: an operation that is yet to be lowered, which only `Lane` reads.
    Deferred(Deferred),
    /// `deferred`: one lane of its result.
    Lane(u8),

    /// `reached, previous, values...`: where `reached` is 1, the link after `previous` in the chain of what the source's
    /// lines did, and else `previous`. The number is that of the event. Only a graph for debuggers has it.
    Note(u32),

    /// Something that AR20 cannot do, on any operands. The number is an index into the shader's refusals.
    Opaque(u32),
}

/// One channel of the target of a colour output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TargetChannel {
    pub target: u8,
    pub channel: u8,
}

/// Where a value leaves a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Sink {
    Position(u8),
    PointSize,
    /// The scalar with flat `index` of one of the interface's outputs.
    Output {
        variable: u32,
        index: u32,
    },
    /// A vertex output, once the linker has placed it.
    Varying(VaryingPlace),
    /// A channel of a render target, clamped to 0..1 when it is stored. It replaces a fragment's `Output`.
    Color {
        target: u8,
        channel: u8,
    },
    /// A channel of a target of floats, which nothing clamps.
    FloatColor {
        target: u8,
        channel: u8,
    },
    /// The fragment is discarded if the value is 1.
    Discard,
    /// Keeps alive an `Opaque` with a side effect, such as a barrier or a storage write.
    Effect,
}

impl Op {
    /// As `==`, but decided at once where the two are of different kinds.
    #[inline]
    pub fn is(self, other: Op) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other) && self == other
    }

    /// Whether the two operands may be exchanged.
    pub fn is_commutative(self) -> bool {
        matches!(self, Op::Add | Op::Mul | Op::Min | Op::Max | Op::Eq | Op::Ne | Op::And | Op::Or)
    }

    /// The result for these operands, if it depends on nothing else.
    ///
    /// Folding and the interpreter share this one definition.
    pub fn evaluate(self, args: &[f32]) -> Option<f32> {
        let truth = |holds: bool| f32::from(u8::from(holds));
        Some(match (self, args) {
            (Op::Const(bits), []) => f32::from_bits(bits),
            (Op::Undef, []) => 0.0,
            (Op::Neg, &[a]) => -a,
            (Op::Abs, &[a]) => a.abs(),
            (Op::Sat, &[a]) => a.clamp(0.0, 1.0),
            (Op::Floor, &[a]) => a.floor(),
            (Op::Fract, &[a]) => a - a.floor(),
            (Op::Rcp, &[a]) => 1.0 / a,
            (Op::Rsq, &[a]) => (1.0 / f64::from(a).sqrt()) as f32,
            (Op::Sqrt, &[a]) => a.sqrt(),
            // `libm` gives the same bits on every machine, which the platform's functions do not.
            (Op::Log2, &[a]) => libm::log2f(a),
            (Op::Exp2, &[a]) => libm::exp2f(a),
            (Op::Sin, &[a]) => libm::sinf(a),
            (Op::Cos, &[a]) => libm::cosf(a),
            (Op::Add, &[a, b]) => a + b,
            (Op::Mul, &[a, b]) => a * b,
            (Op::Min, &[a, b]) => a.min(b),
            (Op::Max, &[a, b]) => a.max(b),
            (Op::Dot, _) => args.chunks_exact(2).map(|pair| pair[0] * pair[1]).sum(),
            (Op::Mix, &[a, b, t]) => a * (1.0 - t) + b * t,
            (Op::Lt, &[a, b]) => truth(a < b),
            (Op::Le, &[a, b]) => truth(a <= b),
            (Op::Eq, &[a, b]) => truth(a == b),
            (Op::Ne, &[a, b]) => truth(a != b),
            (Op::Not, &[a]) => truth(a == 0.0),
            (Op::And, &[a, b]) => truth(a != 0.0 && b != 0.0),
            (Op::Or, &[a, b]) => truth(a != 0.0 || b != 0.0),
            (Op::Select, &[condition, then, otherwise]) => [otherwise, then][usize::from(condition != 0.0)],
            (Op::Exit, &[reached, goes_on, ..]) => truth(reached == 0.0 || goes_on == 0.0),
            (Op::Index(count), &[outer, inner]) => outer * count as f32 + inner,
            (Op::Pick, [index, values @ ..]) => *values.get(*index as usize).or(values.last())?,
            _ => return None,
        })
    }
}
