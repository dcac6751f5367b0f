//! The text form of a graph, which `parse` reads back.
//!
//! ```text
//! %0 = input.1.0               scalar 0 of input 1
//! %1 = 0.5
//! %2 = precise mul %0 %1 ; a.frag:12 (half)
//! output.0.3 = %2
//! ```

use std::fmt::{self, Write};

use super::{Deferred, Graph, Op, Sink, TargetChannel};
use crate::model::format::{Channels, Level};
use crate::model::interface::{DriverValue, TextureKind, UniformScalar, VaryingPlace};
use crate::model::source::{Origin, SourceMap};

/// The most inlined calls that a comment lists.
const MAX_CALLS: usize = 4;

/// The live values of `graph`, one to a line, then its outputs.
pub(crate) fn print(graph: &Graph, sources: &SourceMap) -> String {
    let live = graph.live();
    let mut text = String::new();
    for value in graph.values().filter(|&value| live[value]) {
        let (node, args) = (&graph[value], graph.args(value));
        let _ =
            write!(text, "%{} = {}{}", value.index(), if node.precise { "precise " } else { "" }, node.op);
        // A loop may list variables that nothing needs.
        let is_needed = |index: usize| node.op != Op::Repeat || live[args[index & !1]];
        for index in (0..args.len()).filter(|&index| is_needed(index)) {
            let _ = write!(text, " %{}", args[index].index());
        }
        text += &comment(node.origin, sources);
        text.push('\n');
    }
    for output in &graph.outputs {
        let _ = writeln!(text, "{} = %{}", output.sink, output.value.index());
    }
    text
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Const(bits) => write!(f, "{:?}", f32::from_bits(bits)),
            Op::Uniform(UniformScalar { stage, uniform, index }) => {
                write!(f, "uniform.{}.{uniform}.{index}", stage.name().replace(' ', "_"))
            }
            Op::Driver(DriverValue::BlendColor(lane)) => write!(f, "driver.blend_color.{lane}"),
            Op::Driver(DriverValue::DepthRange(lane)) => write!(f, "driver.depth_range.{lane}"),
            Op::Driver(value) => write!(f, "driver.{}", snake_case(value)),
            Op::Input { variable, index } => write!(f, "input.{variable}.{index}"),
            Op::Varying { place: VaryingPlace { location, component }, flat } => {
                write!(f, "varying.{location}.{component}{}", if flat { ".flat" } else { "" })
            }
            Op::FragCoord(lane) => write!(f, "frag_coord.{lane}"),
            Op::PointCoord(lane) => write!(f, "point_coord.{lane}"),
            Op::Destination(TargetChannel { target, channel }) => write!(f, "destination.{target}.{channel}"),
            Op::FloatDestination(TargetChannel { target, channel }) => {
                write!(f, "float_destination.{target}.{channel}")
            }
            Op::Sample { sampler, kind, level, channels } => {
                let kind = match kind {
                    TextureKind::D2 => "",
                    TextureKind::Cube => ".cube",
                    TextureKind::Array => ".array",
                };
                let level = match level {
                    Level::Implicit => "",
                    Level::Bias => ".bias",
                    Level::Explicit => ".level",
                };
                write!(f, "sample.{sampler}{kind}{level}")?;
                if channels == Channels::Fixed { Ok(()) } else { write!(f, ".{}", snake_case(channels)) }
            }
            Op::Texel(channel) => write!(f, "texel.{channel}"),
            Op::FloatTexel(channel) => write!(f, "float_texel.{channel}"),
            Op::Index(count) => write!(f, "index.{count}"),
            Op::Deferred(Deferred { function, widths: [a, b, c, d] }) => {
                write!(f, "deferred.{function}.{a}{b}{c}{d}")
            }
            Op::Lane(lane) => write!(f, "lane.{lane}"),
            Op::Opaque(refusal) => write!(f, "opaque.{refusal}"),
            op => f.write_str(&snake_case(op)),
        }
    }
}

impl fmt::Display for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Sink::Position(lane) => write!(f, "position.{lane}"),
            Sink::Output { variable, index } => write!(f, "output.{variable}.{index}"),
            Sink::Varying(VaryingPlace { location, component }) => {
                write!(f, "varying.{location}.{component}")
            }
            Sink::Color { target, channel } => write!(f, "color.{target}.{channel}"),
            Sink::FloatColor { target, channel } => write!(f, "float_color.{target}.{channel}"),
            sink => f.write_str(&snake_case(sink)),
        }
    }
}

/// `front_facing` for the variant `FrontFacing`.
fn snake_case(variant: impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// ` ; a.frag:12 (texel) < a.frag:30`: the line, the variable that holds the value, and the calls that led there.
fn comment(origin: Origin, sources: &SourceMap) -> String {
    let mut text = String::new();
    for (depth, site) in sources.chain(origin).take(1 + MAX_CALLS).enumerate() {
        let separator = if depth == 0 { ';' } else { '<' };
        let _ = write!(text, " {separator} {}:{}", sources.files[site.file as usize].path, site.line);
        if let Some(variable) = site.variable.filter(|_| depth == 0) {
            let _ = write!(text, " ({})", sources.variables[variable as usize]);
        }
    }
    text.replace(char::is_control, " ")
}
