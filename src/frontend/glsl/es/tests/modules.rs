//! What the modules hold besides their code.

use std::process::Command;

use spirv::{Decoration, Op};

use super::*;
use crate::frontend::read::{DebugOp, Module, Semantic};
use crate::testing::testdata::files;

fn tour(version: u32) -> Translation {
    let [vertex, fragment] = ["vs", "fs"]
        .map(|end| String::from_utf8(files(&format!("tour{version}.{end}")).remove(0).1).unwrap());
    translate_pair(&vertex, &fragment).unwrap_or_else(|error| panic!("{error}"))
}

/// A decoration of the variable with this name.
fn decoration(module: &[u8], name: &str, decoration: Decoration) -> Option<u32> {
    let module = Module::parse(module).unwrap();
    let named = module.instructions().find(|it| it.is(Op::Name) && it.string(2) == name).unwrap();
    module.decoration(named.word(1), decoration)
}

#[test]
fn the_tours_have_no_warnings_and_are_lifted() {
    for translation in [tour(100), tour(300)] {
        assert_eq!(translation.warnings, []);
        let inputs: Vec<Input> =
            translation.modules.iter().map(|module| Input::new("a.spv", module)).collect();
        Compiler::new().ir(&inputs, &Options::default()).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn the_tours_are_valid_spirv() {
    let folder = tempfile::tempdir().unwrap();
    for module in [tour(100).modules, tour(300).modules].concat() {
        std::fs::write(folder.path().join("a.spv"), module).unwrap();
        let output = Command::new("spirv-val").arg(folder.path().join("a.spv")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_pair_is_numbered_from_0_by_name() {
    let vertex = "varying mat2 a; varying vec2 b; uniform vec2 p[3], q; attribute mat3 m; attribute vec2 n; void main() {}";
    let fragment = "precision highp float; varying vec2 b; varying mat2 a; uniform vec2 r, q; void main() {}";
    let modules = translate_pair(vertex, fragment).unwrap().modules;
    let locations = |module: &[u8], names: [&str; 4]| {
        names.map(|name| decoration(module, name, Decoration::Location).unwrap())
    };
    assert_eq!(locations(&modules[0], ["a", "b", "q", "n"]), [0, 2, 3, 3]);
    assert_eq!(locations(&modules[1], ["a", "b", "q", "r"]), [0, 2, 3, 4]);
}

#[test]
fn qualifiers_become_decorations() {
    let module = &tour(100).modules[0];
    assert!(
        decoration(module, "id", Decoration::Flat).is_some()
            && decoration(module, "taps", Decoration::Flat).is_none()
    );
    assert!(decoration(module, "taps", Decoration::Invariant).is_some());
    assert!(Semantic::Lowp.starts_with(decoration(module, "shade", Decoration::UserSemantic).unwrap()));
    assert!(Semantic::Bool.starts_with(decoration(module, "flips", Decoration::UserSemantic).unwrap()));
}

#[test]
fn a_bool_uniform_is_reflected_as_one() {
    let fragment = "struct S { bvec2 on; }; uniform S s; uniform bool b; void main() { gl_FragColor = vec4(s.on, b, 1); }";
    let resources = serde_json::to_value(program(QUAD, fragment).reflect()).unwrap()["resources"].take();
    let type_of =
        |name| resources.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["type"].clone();
    assert_eq!([type_of("s.on"), type_of("b")], ["bvec2", "bool"]);
}

#[test]
fn locals_and_parameters_are_described() {
    let text =
        "float f(float x,\n out int y) {\n { float z = x; return z; } }\nvoid main() { int n; f(1.0, n); }";
    let bytes = translate(Stage::Vertex, text).unwrap().modules.remove(0);
    let module = Module::parse(&bytes).unwrap();
    let declared = module.instructions().filter(|&it| module.debug_op(it) == Some(DebugOp::DebugDeclare));
    let describe = |declare: crate::frontend::read::Instruction| {
        let local = module.definition(declare.word(5)).unwrap();
        let scope = module.debug_op(module.definition(local.word(10)).unwrap()).unwrap();
        let [line, number] = [8, 12].map(|index| module.literal(local.word(index)));
        format!("{} {line:?} {scope:?} {number:?}", module.string(local.word(5)).unwrap())
    };
    let expected = [
        "n Some(4) DebugFunction None",
        "x Some(1) DebugFunction Some(1)",
        "y Some(2) DebugFunction Some(2)",
        "z Some(3) DebugLexicalBlock None",
    ];
    assert_eq!(declared.map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn a_long_source_is_embedded_whole() {
    let text = format!("// {}\nvoid main() {{}}\n", "é".repeat(150_000));
    let bytes = translate(Stage::Vertex, &text).unwrap().modules.remove(0);
    assert!(Module::parse(&bytes).unwrap().embedded_source("a.glsl") == Some(text));
}
