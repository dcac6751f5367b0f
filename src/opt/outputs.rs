//! Applies the pipeline's state to what a shader writes: clip depth, colour targets, blending, logic operations
//! and colour masks.

use super::blend::Blender;
use crate::ir::{Graph, Op, Shader, Sink, Value};
use crate::isa::fragment::Dw;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::format::LogicOp;
use crate::model::interface::{Scalar, Stage};
use crate::model::options::{Options, TargetState};
use crate::model::source::Origin;

/// A vertex shader's graph, with its position in OpenGL's clip space.
pub(crate) fn vertex(shader: &Shader, options: &Options) -> Graph {
    let mut graph = shader.graph.clone();
    let find =
        |graph: &Graph, lane| graph.outputs.iter().position(|output| output.sink == Sink::Position(lane));
    if let Some(index) = find(&graph, 2).filter(|_| options.clip_z_zero_to_one) {
        let z = graph.outputs[index];
        let w = match find(&graph, 3) {
            Some(index) => graph.outputs[index].value,
            None => graph.constant(1.0),
        };
        graph.precise = graph[z.value].precise;
        let doubled = graph.with_const(Op::Mul, z.value, 2.0, z.origin);
        graph.outputs[index].value = graph.sub(doubled, w, z.origin);
        graph.precise = false;
    }
    graph
}

/// A fragment shader's graph, whose sinks are the colours that its targets get and its discard.
pub(crate) fn fragment(shader: &Shader, options: &Options) -> Outcome<Graph> {
    let mut graph = shader.graph.clone();
    let mut colors = [[None; 4]; Dw::TARGETS];
    for output in std::mem::take(&mut graph.outputs) {
        match output.sink {
            Sink::Output { variable, index } => {
                let (target, channel) = target_of(shader, variable, index)?;
                colors[target][channel] =
                    Some((output.value, output.origin)).filter(|_| graph[output.value].op != Op::Undef);
            }
            Sink::Discard if graph.as_const(output.value) == Some(0.0) => {}
            _ => graph.outputs.push(output),
        }
    }
    for (channels, target) in colors.into_iter().zip(0..) {
        let Some(origin) = channels.iter().flatten().map(|&(_, origin)| origin).reduce(Origin::or) else {
            continue;
        };
        let state = options.target(target);
        let stored = state.format.channels().list();
        if state.logic_op == Some(LogicOp::NoOp)
            || !stored.iter().any(|&channel| state.color_mask[usize::from(channel)])
        {
            continue;
        }
        let color = [0, 1, 2, 3]
            .map(|channel| channels[channel].map_or_else(|| graph.boolean(channel == 3), |(value, _)| value));
        for &channel in stored {
            let origin = channels[usize::from(channel)].map_or(origin, |(_, own)| own.or(origin));
            let value = merged(&mut graph, color, (target, channel), &state, origin)?;
            match state.format.is_float() {
                true => graph.output(Sink::FloatColor { target, channel }, value, origin),
                // The store clamps.
                false => graph.output(
                    Sink::Color { target, channel },
                    graph.operand_of(Op::Sat, value).unwrap_or(value),
                    origin,
                ),
            }
        }
    }
    Ok(graph)
}

/// What the store gets for a channel of a target.
fn merged(
    graph: &mut Graph,
    color: [Value; 4],
    (target, channel): (u8, u8),
    state: &TargetState,
    origin: Origin,
) -> Outcome<Value> {
    let (new, format) = (color[usize::from(channel)], state.format);
    let old = |graph: &mut Graph| graph.destination(target, format, channel, origin);
    let inverse = |graph: &mut Graph, value| {
        let one = graph.constant(1.0);
        graph.sub(one, value, origin)
    };
    if !state.color_mask[usize::from(channel)] {
        // The store puts every channel through the logic operation, so it needs the operand that changes nothing.
        return match state.surface().logic_op {
            None => Ok(old(graph)),
            Some(LogicOp::Xor | LogicOp::Or | LogicOp::AndInverted) => Ok(graph.constant(0.0)),
            Some(LogicOp::And | LogicOp::Equivalent | LogicOp::OrInverted) => Ok(graph.constant(1.0)),
            Some(op) => Err(unmaskable(op, target).at(origin).into()),
        };
    }
    Ok(match (state.logic_op, state.blend) {
        (Some(op @ (LogicOp::Clear | LogicOp::Set)), _) => graph.boolean(op == LogicOp::Set),
        (Some(LogicOp::CopyInverted), _) => inverse(graph, new),
        (Some(LogicOp::Invert), _) => {
            let old = old(graph);
            inverse(graph, old)
        }
        (_, Some(blend)) => Blender { graph, blend, target, format, color, origin }.channel(channel),
        (_, None) => new,
    })
}

fn unmaskable(op: LogicOp, target: u8) -> Diagnostic {
    let (cause, help) = match op {
        LogicOp::Dynamic => {
            ("a logic operation that is not known yet".to_owned(), "name the operation with `--logic-op`")
        }
        _ => (
            format!("the logic operation `{op}`"),
            "write all four channels, or use two draws with `invert` and another operation",
        ),
    };
    Diagnostic::error(Code::Unsupported, format!("colour output {target} has both a colour mask and {cause}"))
        .note("AR20 has no write mask, and puts every channel through the operation")
        .help(help)
        .in_stage(Stage::Fragment)
}

fn target_of(shader: &Shader, variable: u32, index: u32) -> Outcome<(usize, usize)> {
    let output = &shader.interface.outputs[variable as usize];
    let (location, component) = output.place(index);
    let refusal = |code, message: String, help| {
        Err(Diagnostic::error(code, message).help(help).at(output.origin).in_stage(Stage::Fragment).into())
    };
    if output.shape.scalar != Scalar::F32 {
        let message = format!(
            "the output `{}` is an integer, but render targets hold only fractions from 0 to 1",
            output.name
        );
        return refusal(Code::Unsupported, message, "write the integer divided by 255.0 to a float output");
    }
    if location as usize >= Dw::TARGETS || component > 3 {
        let message = format!(
            "the output `{}` is at location {location}, but there are {} render targets",
            output.name,
            Dw::TARGETS
        );
        return refusal(Code::Budget, message, "number the colour outputs from 0");
    }
    Ok((location as usize, component.into()))
}
