//! The preprocessor alone: text in, text out.

use std::path::PathBuf;

use super::*;
use crate::frontend::glsl::es::preprocess::memory::Memory;
use crate::frontend::glsl::es::preprocess::{Preprocessed, preprocess};
use crate::frontend::glsl::es::report::Report;
use crate::frontend::glsl::es::token::Names;
use crate::frontend::glsl::es::{Request, Version};

/// The tokens of `src/main`, then its pragmas, or else the first error.
fn expand_with(text: &str, defines: &[&str], files: &[(&str, &str)]) -> String {
    let request = Request {
        source: GlslSource::new(Stage::Fragment, "src/main", text),
        defines: &defines.iter().map(|&define| define.to_owned()).collect::<Vec<_>>(),
        include_folders: &[PathBuf::from("lib")],
        files: &Memory(files),
    };
    let version = Version::of(request.source.text);
    let (mut names, mut report) = (Names::new(version), Report::new(Stage::Fragment));
    let Preprocessed { tokens, directed } = preprocess(&request, version, &mut names, &mut report);
    if report.has_errors() {
        return format!("error: {}", report.diagnostics.last().unwrap().message);
    }
    let words = tokens[..tokens.len() - 1].iter().map(|&token| names.spelling(token));
    words.chain(directed.pragmas.iter().map(|pragma| &*pragma.1)).collect::<Vec<_>>().join(" ")
}

fn expand(text: &str) -> String {
    expand_with(text, &[], &[])
}

#[test]
fn macros_expand_as_in_c() {
    for (text, expected) in [
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(x, y) x y x\nF((a, b), ) F", "( a , b ) ( a , b ) F"),
        ("#define F(x) [x]\n#define G F\nG\n(F(1))", "[ [ 1 ] ]"),
        ("#define F(a) a * G\n#define G(a) F(a)\nF(2)(9)", "2 * 9 * G"),
        ("#define F (x)\n#define E()\nF E() 1e+3+1 0xE+1", "( x ) 1e+3 + 1 0xE + 1"),
        ("#define A /* one\ntwo */ 1\n#define A  1\nA\n#undef A\nA", "1 A"),
        (
            "#version 300 es\n#define A 1\n#define J(a, b, c) a ## b ## c\nJ(A, , 2) J(, , A) J(+, =, )",
            "A2 1 +=",
        ),
    ] {
        assert_eq!(expand(text), expected, "{text}");
    }
}

#[test]
fn conditions_pick_one_group() {
    for (condition, expected) in [
        ("1 + 2 * 3 == 7 && -1 < 0 && (~0 & 0x10) >> 4 && 010 % 3 == 2", "yes"),
        ("defined GL_ES && !defined(GL_FRAGMENT_PRECISION_HIGH) && __VERSION__ == 100", "yes"),
        ("defined GL_OES_standard_derivatives && !defined GL_OES_texture_3D", "yes"),
        ("0 && UNSET / 0", "no"),
        ("UNSET", "error: `UNSET` is no macro, and GLSL ES does not read it as 0"),
        ("1 / 0", "error: this divides by 0"),
        ("1.0", "error: expected an integer of 32 bits, found `1.0`"),
        ("1 1", "error: expected the end of the directive, found `1`"),
    ] {
        assert_eq!(expand(&format!("#if {condition}\nyes\n#else\nno\n#endif")), expected, "{condition}");
    }
    assert_eq!(expand("#if 0\n#junk $\n#if ?\n#else x\n#endif\n#elif 1\na\n#elif UNSET\nb\n#endif"), "a");
    assert_eq!(expand("#extension GL_OES_texture_3D : enable\nGL_OES_texture_3D"), "1");
}

#[test]
fn bad_directives_are_refused() {
    for (text, part) in [
        ("#if 1", "no `#endif`"),
        ("#endif", "no `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", "after the `#else`"),
        ("#define A 1\n#define A 2", "defined again"),
        ("#define GL_MINE", "reserved"),
        ("#define F(a, a)", "new parameter"),
        ("#define F(a)\nF(1, 2)", "takes 1 argument, not 2"),
        ("#define F(a)\nF(1", "no `)`"),
        ("a\n#version 100", "must come before"),
        ("#version 120", "desktop GLSL 120"),
        ("#version 300", "names no version"),
        ("#extension GL_EXT_frag_depth : require", "lacks the extension"),
        ("#error not  today", "#error not today"),
        ("/* open", "no end"),
    ] {
        assert!(expand(text).starts_with("error") && expand(text).contains(part), "{text}: {}", expand(text));
    }
}

#[test]
fn lines_end_in_any_way_and_are_counted() {
    for end in ["\n", "\r", "\r\n", "\n\r"] {
        let text =
            "\u{feff}// é\n#version 300 es\n__LINE__ /*\n*/ __LI\\\nNE__\n#line 20 3\n__LINE__ __FILE__";
        assert_eq!(expand(&text.replace('\n', end)), "3 4 20 3", "{end:?}");
    }
}

#[test]
fn a_backslash_continues_a_comment_only_in_es_300() {
    assert_eq!(expand("// a \\\nb\n#define A 1 \\\n 2\nA"), "b 1 2");
    assert_eq!(expand("#version 300 es\n// a \\\nb\nc"), "c");
}

#[test]
fn options_define_macros() {
    assert_eq!(
        expand_with("#if ON\nON N F(2)\n#endif", &["ON", "N=1", "N=a=b", "F(x)=-x"], &[]),
        "a = b - 2"
    );
}

#[test]
fn only_pragmas_that_are_reached_count() {
    let text = "#define a b\n#if 0\n#pragma profilepragma no()\n#endif\n#pragma profilepragma a( 1 ) // c\n#pragma é";
    assert_eq!(expand(text), "profilepragma a( 1 )");
}

#[test]
fn an_include_is_found_beside_its_includer_first() {
    let files =
        [("lib/a", "#include \"b\"\n#include \"c\""), ("lib/b", "lib"), ("src/b", "src"), ("src/c", "c")];
    assert_eq!(expand_with("#include \"a\"\n#include \"b\"\n#include <b>", &[], &files), "lib c src lib");
    assert_eq!(expand_with("#include <c>", &[], &files), "error: cannot find the include `c`");
}

#[test]
fn a_cycle_of_includes_is_an_error_unless_a_guard_ends_it() {
    let cycle = |a: &str| expand_with("#include \"a\"", &[], &[("src/a", a), ("src/b", "b\n#include \"a\"")]);
    assert_eq!(
        cycle("#include \"b\""),
        "error: the includes form a cycle: src/a includes src/b includes src/a"
    );
    assert_eq!(cycle("#ifndef A\n#define A\na\n#include \"b\"\n#endif"), "a b");
    assert_eq!(cycle("#pragma once\na\n#include \"b\""), "a b");
}
