//! The operations of the IR to and from those that containers hold.

use smallvec::SmallVec;

use crate::ir::{Graph, Op, TargetChannel, Value};
use crate::model::format::Channels;
use crate::model::interface::Interface;
use crate::model::source::Origin;
use crate::model::variables::{Operation, Variables};

/// The graph of a stage's source, with the value there of each of the variables' values.
pub(crate) fn graph_of(variables: &Variables, interface: &Interface) -> (Graph, Vec<Value>) {
    let (mut graph, mut values) = (Graph::with_capacity(variables.values.len()), Vec::<Value>::new());
    for (number, described) in (0..).zip(&variables.values) {
        let args: SmallVec<[Value; 8]> =
            variables.args(number).iter().map(|&arg| values[arg as usize]).collect();
        values.push(graph.intern(loaded(described.operation, interface), &args, Origin::NONE));
    }
    (graph, values)
}

macro_rules! conversions {
    ($($name:ident $(($item:ident))? $({ $($field:ident),* })?),*) => {
        pub(super) fn stored(op: Op) -> Operation {
            match op {
                $(Op::$name $(($item))? $({ $($field),* })? => Operation::$name $(($item))? $({ $($field),* })?,)*
                Op::Sample { sampler, level, .. } => Operation::Sample { sampler, level },
                Op::Destination(TargetChannel { target, channel })
                | Op::FloatDestination(TargetChannel { target, channel }) => Operation::Destination { target, channel },
                _ => Operation::Unknown,
            }
        }

        fn loaded(operation: Operation, interface: &Interface) -> Op {
            match operation {
                $(Operation::$name $(($item))? $({ $($field),* })? => Op::$name $(($item))? $({ $($field),* })?,)*
                // Which channels a fetch carries, and the format of a target, matter only to the back end.
                Operation::Sample { sampler, level } => {
                    Op::Sample { sampler, kind: interface.samplers[sampler as usize].kind, level, channels: Channels::Fixed }
                }
                Operation::Destination { target, channel } => Op::FloatDestination(TargetChannel { target, channel }),
                Operation::Unknown => Op::Undef,
            }
        }
    };
}

conversions! {
    Note(event), Const(bits), Uniform(scalar), Driver(value), Input { variable, index }, FragCoord(axis), FrontFacing,
    PointCoord(axis), Texel(channel), FloatTexel(channel), Neg, Abs, Sat, Floor, Fract, Rcp, Rsq, Sqrt, Log2, Exp2, Sin,
    Cos, Add, Mul, Min, Max, Dot, Mix, Lt, Le, Eq, Ne, Not, And, Or, Select, Pick, Ddx, Ddy, Loop, Carried, Repeat, After
}
