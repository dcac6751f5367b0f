//! Programs that are short of registers. `--verify` checks the code of each.

use super::*;
use crate::backend::fragment::machine::Kind;
use crate::{Code, Compiler, Input, Options};

/// A program that needs `count` values twice, the second time after all of them have been summed. `make` gives the
/// statements of `%v#`, with its number in place of `#`.
fn holding(count: usize, make: &str) -> Graph {
    let each = |text: &str| {
        (1..=count)
            .map(|n| text.replace('#', &n.to_string()).replace('@', &(n - 1).to_string()) + " / ")
            .collect::<String>()
    };
    let values = each(&format!("%k# = #.25 / {make} / %s# = max %s@ %v#"));
    let again = each("%m# = mul %v# %r / %t# = min %t@ %m#");
    let start = "%x = varying.0.0 / %y = varying.0.1 / %s0 = varying.0.2 / %t0 = varying.0.3";
    graph_of(&format!("{start} / {values} %r = rsq %s{count} / {again} color.0.0 = %t{count}"))
}

fn compile_with(graph: Graph, options: &Options) -> Outcome<Compiled> {
    let (interfaces, sources) = Default::default();
    compile(
        &placed(graph),
        |_, _| None,
        &Context { host: &[], interfaces: &interfaces, sources: &sources, options },
        &mut Trace::default(),
    )
}

#[test]
fn cheap_values_are_computed_again_and_not_spilled() {
    let compiled = compiled_alone(&placed(holding(24, "%v# = add %x %k#")));
    assert_eq!(compiled.program.spill_slots, 0);
    let slots = compiled.machine.insts.iter().filter(|inst| matches!(inst.kind, Kind::Alu(_))).count();
    assert!(slots >= 3 * 24 + 8, "{slots}");
}

#[test]
fn what_is_too_dear_to_repeat_spills_unless_that_is_forbidden() {
    let dear = || holding(24, "%a# = mul %x %k# / %b# = sin %a# / %c# = mul %b# %y / %v# = cos %c#");
    assert!(compile_with(dear(), &Options::default()).unwrap().program.spill_slots > 0);
    let refusal = compile_with(dear(), &Options { spill: false, ..Options::default() }).err().unwrap();
    assert_eq!(refusal.code, Code::FragmentLimit);
}

#[test]
fn a_sun_and_four_lamps_on_a_normal_map_fit_the_registers() {
    let read = |stage| std::fs::read(format!("testdata/shaders/five_lights.{stage}.spv")).unwrap();
    let (vertex, fragment) = (read("vert"), read("frag"));
    let compiled =
        Compiler::new().compile(&[Input::new("v", &vertex), Input::new("f", &fragment)], &Options::default());
    assert_eq!(compiled.unwrap().output.fragment.unwrap().spill_slots, 0);
}

#[test]
#[cfg(feature = "glsl")]
fn the_refusal_of_a_spill_names_the_line_that_holds_the_values() {
    let text = "precision mediump float; varying vec2 p; void main() { float v[24]; float most = 0.0;
        for (int i = 0; i < 24; i++) v[i] = cos(sin(p.x * float(i + 3)) * p.y);
        for (int i = 0; i < 24; i++) most = max(most, v[i]);
        for (int i = 0; i < 24; i++) most = fract(most + v[i]);
        gl_FragColor = vec4(most); }";
    let module =
        crate::Glslang::default().compile(crate::GlslSource::new(Stage::Fragment, "a.frag", text)).unwrap();
    let options = Options { spill: false, ..Options::default() };
    let error = Compiler::new().compile(&[Input::new("a", &module)], &options).unwrap_err().to_string();
    assert!(error.contains("a.frag:2 holds"), "{error}");
}
