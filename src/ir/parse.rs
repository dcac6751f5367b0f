//! Reads the text that `print` writes, so that a dump can be pasted into a test.
//!
//! A value may have any name after its `%`. Nothing is folded, but equal values become one. Comments, and so
//! origins, are dropped. The result has passed `verify`.

use rustc_hash::FxHashMap;

use super::{Deferred, Graph, Op, Sink, TargetChannel, Value};
use crate::model::format::{Channels, Level};
use crate::model::interface::{DriverValue, Stage, TextureKind, UniformScalar, VaryingPlace};
use crate::model::source::Origin;

/// The graph of `text`, or what is wrong with it.
pub(crate) fn parse(text: &str) -> Result<Graph, String> {
    let mut parser = Parser::default();
    for (line, number) in text.lines().zip(1..) {
        let words: Vec<&str> = line.split(';').take(1).flat_map(str::split_whitespace).collect();
        parser.line(&words).map_err(|cause| format!("line {number}: {cause}"))?;
    }
    parser.graph.precise = false;
    super::verify(&parser.graph).map(|()| parser.graph)
}

#[derive(Default)]
struct Parser<'a> {
    graph: Graph,
    names: FxHashMap<&'a str, Value>,
}

impl<'a> Parser<'a> {
    fn line(&mut self, words: &[&'a str]) -> Result<(), String> {
        match *words {
            [] => Ok(()),
            [name, "=", "precise", op, ref args @ ..] if name.starts_with('%') => {
                self.define(name, true, op, args)
            }
            [name, "=", op, ref args @ ..] if name.starts_with('%') => self.define(name, false, op, args),
            [word, "=", name] => {
                let sink = sink(word).ok_or_else(|| format!("`{word}` is no output"))?;
                self.graph.output(sink, self.value(name)?, Origin::NONE);
                Ok(())
            }
            _ => Err("expected `%name = operation %operand ...` or `output = %name`".into()),
        }
    }

    fn value(&self, name: &str) -> Result<Value, String> {
        self.names.get(name).copied().ok_or_else(|| format!("`{name}` is not defined above"))
    }

    fn define(&mut self, name: &'a str, precise: bool, word: &str, args: &[&str]) -> Result<(), String> {
        let op = op(word).ok_or_else(|| format!("`{word}` is no operation"))?;
        let args: Vec<Value> = args.iter().map(|arg| self.value(arg)).collect::<Result<_, _>>()?;
        self.graph.precise = precise;
        let earlier = self.names.insert(name, self.graph.intern(op, &args, Origin::NONE));
        earlier.map_or(Ok(()), |_| Err(format!("`{name}` is defined twice")))
    }
}

/// The first two numbers among the parts of a word. A missing one is 0.
fn numbers(word: &str) -> [u32; 2] {
    let mut numbers = word.split('.').filter_map(|part| part.parse().ok());
    [(); 2].map(|()| numbers.next().unwrap_or(0))
}

/// The operation that prints as `word`. The printer alone knows the spellings, so the two cannot disagree.
fn op(word: &str) -> Option<Op> {
    use {DriverValue::*, Op::*, Stage::*};
    if let Ok(number) = word.parse::<f32>() {
        return Some(Const(number.to_bits()));
    }
    let [first, index] = numbers(word);
    let (lane, place) = (first as u8, VaryingPlace { location: first, component: index as u8 });
    let held = TargetChannel { target: lane, channel: index as u8 };
    let indexed = [
        Input { variable: first, index },
        Varying { place, flat: word.ends_with(".flat") },
        Destination(held),
        FloatDestination(held),
        Index(first),
        Op::Deferred(self::Deferred {
            function: first as u16,
            widths: [1000, 100, 10, 1].map(|unit| (index / unit % 10) as u8),
        }),
    ];
    let with_lane = [Texel, FloatTexel, FragCoord, PointCoord, Lane].map(|op| op(lane));
    let arithmetic = [Add, Mul, Neg, Min, Max, Dot, Mix, Abs, Sat, Floor, Fract];
    let special = [Rcp, Rsq, Sqrt, Log2, Exp2, Sin, Cos, Ddx, Ddy, FrontFacing, Undef, Opaque(first)];
    let control = [Lt, Le, Eq, Ne, Not, And, Or, Select, Pick, Loop, Carried, Repeat, After, Exit];
    let stages = [Vertex, Fragment, TessellationControl, TessellationEvaluation, Geometry];
    let uniforms = stages.into_iter().chain([Compute, Task, Mesh, RayTracing]);
    let uniforms = uniforms.map(|stage| Uniform(UniformScalar { stage, uniform: first, index }));
    let state = [BlendColor(lane), DepthRange(lane), WindowYScale, WindowYOffset];
    let driver = state.into_iter().chain([InstanceIndex, BaseVertex, BaseInstance, DrawIndex]).map(Driver);
    let all = [&arithmetic[..], &indexed, &with_lane, &control, &special].concat();
    all.into_iter().chain(uniforms).chain(driver).chain(samples(first)).find(|op| op.to_string() == word)
}

/// Every form of a fetch through one sampler.
fn samples(sampler: u32) -> impl Iterator<Item = Op> {
    use Channels::*;
    [TextureKind::D2, TextureKind::Cube, TextureKind::Array].into_iter().flat_map(move |kind| {
        [Level::Implicit, Level::Bias, Level::Explicit].into_iter().flat_map(move |level| {
            [Fixed, RedGreen, BlueAlpha, RedAlpha, Rgb].map(|channels| Op::Sample {
                sampler,
                kind,
                level,
                channels,
            })
        })
    })
}

fn sink(word: &str) -> Option<Sink> {
    let [first, index] = numbers(word);
    let sinks = [
        Sink::Position(first as u8),
        Sink::PointSize,
        Sink::Output { variable: first, index },
        Sink::Varying(VaryingPlace { location: first, component: index as u8 }),
        Sink::Color { target: first as u8, channel: index as u8 },
        Sink::FloatColor { target: first as u8, channel: index as u8 },
        Sink::Discard,
        Sink::Effect,
    ];
    sinks.into_iter().find(|sink| sink.to_string() == word)
}
