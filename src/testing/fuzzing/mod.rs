//! What the targets in `fuzz/` do with their bytes. Each panics on a fault. This is no part of the library's API.
//!
//! A target does not stop at the parser: whatever is accepted goes on through all that may be done with it.

#[cfg(feature = "glsl")]
mod glsl;
#[cfg(test)]
mod tests;

#[cfg(feature = "glsl")]
pub use glsl::glsl;

use crate::debug::{Debugger, View};
use crate::formats::asm::{Language, assemble};
use crate::formats::bind::{Binder, DrawState};
use crate::formats::container::loose;
use crate::formats::draw::Draw;
use crate::formats::reflect::Reflection;
use crate::ir::interpret::{Environment, run_quad, run_vertex};
use crate::ir::{self, Op};
use crate::isa::block::Block;
use crate::isa::to_words;
use crate::model::interface::{DriverValue, TextureKind, UniformScalar};
use crate::model::source::SourceMap;
use crate::sim::{Bindings, Checked, Machine, Target};
use crate::{Compiler, Container, Error, Input, OptLevel, Options, Pipeline, Program, Stage, disassemble};

const LANGUAGES: [Language; 3] = [Language::Vertex, Language::Fragment, Language::Link];

/// One module, or two end to end, through the whole compile with `--verify`. The generator word of the first
/// header, which means nothing to the compiler, picks the options.
pub fn spirv(bytes: &[u8]) {
    let magic = spirv::MAGIC_NUMBER.to_le_bytes();
    let second = bytes.chunks(4).skip(1).position(|word| word == magic);
    let (first, second) = bytes.split_at(second.map_or(bytes.len(), |index| 4 * (index + 1)));
    let inputs = [Input::new("first.spv", first), Input::new("second.spv", second)];
    let inputs = &inputs[..if second.is_empty() { 1 } else { 2 }];
    let is_set = |bit: u8| bytes.get(9).is_some_and(|byte| byte >> bit & 1 != 0);
    let options = Options {
        level: if is_set(0) { OptLevel::O0 } else { OptLevel::O1 },
        blend: "FUNC_ADD,SRC_ALPHA,ONE_MINUS_SRC_ALPHA".parse().ok().filter(|_| is_set(1)),
        whole_uniforms: is_set(2),
        pragmas: true,
        verify: true,
        ..Options::default()
    };
    let mut compiler = Compiler::new();
    if let Some(compiled) = unless_refused(compiler.compile(inputs, &options)) {
        compiled.warnings.iter().for_each(|warning| drop(warning.to_string()));
        let program = Program::from_container(&compiled.output.to_container()).expect("its container loads");
        assert_eq!(program.reflect(), compiled.output.reflect());
        use_program(&program);
    } else if unless_refused(compiler.ir(inputs, &options)).is_some() {
        unless_refused(compiler.check(inputs, &options));
        unless_refused(compiler.reflect(inputs[0], &options));
    }
}

/// A container, the parts of one, or the vendor's `.cgbin`.
pub fn container(bytes: &[u8]) {
    if Program::is_cgbin(bytes) {
        return unless_refused(Program::from_cgbin(bytes)).iter().for_each(use_program);
    }
    let whole = if Container::is_container(bytes) { None } else { loose::put_together(bytes) };
    let bytes = whole.as_deref().unwrap_or(bytes);
    let Some(container) = unless_refused(Container::parse(bytes)) else { return };
    unless_refused(Reflection::of_container(&container)).map(|reflection| reflection.to_json());
    let copy = container.to_bytes();
    assert_eq!(Container::parse(&copy).expect("its copy loads").build_id(), container.build_id());
    if let Some(program) = unless_refused(Program::from_container(bytes)) {
        unless_refused(Program::from_container(&program.to_container()));
        use_program(&program);
    }
}

/// AR20-BIN or the vendor's `.stream`, and the same bytes as bare vertex and link code.
pub fn ar20_bin(bytes: &[u8]) {
    if let Some((words, blocks)) =
        to_words(bytes).and_then(|words| Some((words.clone(), Block::decode_all(&words).ok()?)))
    {
        let encoded = blocks.iter().flat_map(|block| block.encode().expect("what decodes encodes"));
        assert_eq!(encoded.collect::<Vec<_>>(), words);
    }
    match unless_refused(Program::from_any(bytes)) {
        Some(program) => use_program(&program),
        None => LANGUAGES.into_iter().for_each(|it| drop(unless_refused(disassemble(bytes, Some(it))))),
    }
}

/// The text of the IR.
pub fn ir_text(bytes: &[u8]) {
    let Ok(graph) = ir::parse(&String::from_utf8_lossy(bytes)) else { return };
    let print = |graph| ir::print(graph, &SourceMap::default());
    // The first round numbers the values anew.
    let again = ir::parse(&print(&graph)).expect("what is printed parses");
    assert_eq!(print(&ir::parse(&print(&again)).expect("what is printed parses")), print(&again));
    let folded = graph.rebuild(|_, _, _| None);
    ir::verify(&folded).expect("folding keeps a graph well formed");
    ir::range::ranges(&folded, |_| ir::range::Range::ANY);
    if folded.values().all(|value| folded[value].op != Op::Loop) {
        run_vertex(&folded, &Halves, 0).expect("there is no loop");
        run_quad(&folded, &Halves);
    }
}

/// Each of grate's assembly languages.
pub fn assembly(bytes: &[u8]) {
    for language in LANGUAGES {
        let code = unless_refused(assemble(language, "a.asm", &String::from_utf8_lossy(bytes)));
        code.map(|code| unless_refused(disassemble(&code, Some(language))));
    }
}

/// A pipeline file, whose state is then compiled into a pair that discards and samples a texture.
pub fn pipeline(bytes: &[u8]) {
    const VERTEX: &[u8] = include_bytes!("../../../testdata/shaders/foliage.vert.spv");
    const FRAGMENT: &[u8] = include_bytes!("../../../testdata/shaders/foliage.frag.spv");
    let defaults = Options { level: OptLevel::O0, verify: true, ..Options::default() };
    let text = String::from_utf8_lossy(bytes);
    let Some(pipeline) = unless_refused(Pipeline::from_json("p.json", &text, &defaults)) else { return };
    pipeline.warnings.iter().for_each(|warning| drop(warning.to_string()));
    let input = |&(stage, _): &(Stage, String)| {
        Input::new("a.spv", if stage == Stage::Vertex { VERTEX } else { FRAGMENT }).for_stage(stage)
    };
    let inputs: Vec<Input> = pipeline.modules.iter().map(input).collect();
    if let Some(compiled) = unless_refused(Compiler::new().compile(&inputs, &pipeline.options)) {
        Program::from_container(&compiled.output.to_container()).expect("its container loads");
    }
}

/// A refusal must render, and must not be an internal error.
fn unless_refused<T>(outcome: Result<T, Error>) -> Option<T> {
    let check = |error: &Error| assert!(!error.to_string().is_empty() && !error.is_internal(), "{error}");
    outcome.inspect_err(check).ok()
}

/// Does all that a command can do with a program.
fn use_program(program: &Program) {
    let options = Options::default();
    program.reflect().to_json();
    program.line_map();
    unless_refused(program.source_listing());
    unless_refused(program.stats());
    unless_refused(crate::formats::stats::html(&[("a", program)]));
    unless_refused(program.to_assembly(&options));
    unless_refused(program.to_cgbin(&options));
    unless_refused(program.to_c_header("a"));
    if let Some(binder) = unless_refused(Binder::new(program)) {
        binder.commands(0);
        unless_refused(binder.upload(&DrawState::default(), |_| Some(0.5)));
    }
    let draw = Draw::new(2, 2);
    if let Some(debugger) = unless_refused(Debugger::new(program, &draw)) {
        let traces = [debugger.pixel(0, 0), debugger.vertex(0)].into_iter().filter_map(unless_refused);
        traces.for_each(|trace| drop((trace.to_string(), trace.to_json())));
        unless_refused(debugger.show(&View { error: true, ..View::default() }));
    }
    let Ok(code) = Checked::new(program) else { return };
    let Ok(machine) = Machine::new(&code, &Halves) else { return };
    if let Ok(vertex) = machine.run_vertex(|_, _| 0.5) {
        let corners = [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];
        machine.draw_at(corners, [&vertex; 3], &mut Target::new(2, 2, [0; 4]));
    }
}

/// Every input is one half.
struct Halves;

impl Environment for Halves {
    fn leaf(&self, _: Op, _: usize) -> f32 {
        0.5
    }

    fn sample(&self, _: u32, _: TextureKind, _: &[f32]) -> [f32; 4] {
        [0.5; 4]
    }
}

impl Bindings for Halves {
    fn uniform(&self, _: UniformScalar) -> f32 {
        0.5
    }

    fn driver(&self, _: DriverValue) -> f32 {
        0.5
    }

    fn sample(&self, _: u32, _: &crate::sim::Lookup) -> Option<[f32; 4]> {
        Some([0.5; 4])
    }
}
