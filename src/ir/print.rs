//! The text form of a graph.

use std::fmt::Write;

use super::{Graph, Op};
use crate::source::{Origin, SourceMap};

/// The most inlined calls that a comment lists.
const MAX_CALLS: usize = 4;

/// The live values of `graph`, one to a line, then its outputs.
pub(crate) fn print(graph: &Graph, sources: &SourceMap) -> String {
    let live = graph.live();
    let mut text = String::new();
    for value in graph.values().filter(|value| live[value.index()]) {
        let node = &graph[value];
        let _ = match node.op {
            Op::Const(bits) => write!(text, "%{} = {:?}", value.index(), f32::from_bits(bits)),
            op => write!(text, "%{} = {op:?}", value.index()),
        };
        for arg in graph.args(value) {
            let _ = write!(text, " %{}", arg.index());
        }
        text += &comment(node.origin, sources);
        text.push('\n');
    }
    for output in &graph.outputs {
        let _ = writeln!(text, "{:?} = %{}", output.sink, output.value.index());
    }
    text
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
