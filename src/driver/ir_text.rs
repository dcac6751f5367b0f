//! The text of `--emit ir`: a shader's graph, after comments that say what its indices stand for.

use std::fmt::Write;

use crate::ir::{self, Shader};
use crate::model::source::SourceMap;

pub(super) fn shader(shader: &Shader, sources: &SourceMap) -> String {
    let mut text = format!("; {} shader, entry point {:?}\n", shader.stage.name(), shader.entry);
    let interface = &shader.interface;
    legend(&mut text, "input", interface.inputs.iter().map(|input| &input.name));
    legend(&mut text, "output", interface.outputs.iter().map(|output| &output.name));
    legend(&mut text, "uniform", interface.uniforms.iter().map(|uniform| &uniform.name));
    legend(&mut text, "sampler", interface.samplers.iter().map(|sampler| &sampler.name));
    legend(&mut text, "opaque", shader.refusals.iter().map(|refusal| &refusal.message));
    text + &ir::print(&shader.graph, sources)
}

fn legend<'a>(text: &mut String, kind: &str, names: impl Iterator<Item = &'a String>) {
    for (index, name) in names.enumerate() {
        let _ = writeln!(text, "; {kind} {index}: {}", name.replace(char::is_control, " "));
    }
}
