//! The text form of a graph.

use std::fmt::Write;

use super::{Graph, Op};
use crate::source::SourceMap;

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
        if let Some(site) = sources.site(node.origin) {
            let _ = write!(text, " ; {}:{}", sources.files[site.file as usize].path, site.line);
        }
        text.push('\n');
    }
    for output in &graph.outputs {
        let _ = writeln!(text, "{:?} = %{}", output.sink, output.value.index());
    }
    text
}
