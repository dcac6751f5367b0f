//! Names what a file is when it is not SPIR-V, and how to get SPIR-V from it.

use crate::model::diagnostic::{Code, Diagnostic};

/// How much of a file is searched for telling words.
const SAMPLE_BYTES: usize = 4096;

const COMPILE_IT: &str = "compile the shader first: glslangValidator -V shader.frag -o shader.frag.spv";

const NAME_IT: &str = "end its name in .vert or .frag, or translate it first with `ar20c glsl`";

/// First bytes, what they mean, and the way on.
const MAGIC_NUMBERS: [(&[u8], &str, &str); 7] = [
    (b"\x1f\x8b", "a gzip file", "unpack it with gunzip"),
    (b"PK\x03\x04", "a zip archive", "unpack it"),
    (b"DXBC", "a DirectX container (DXBC or DXIL)", "give dxc the option -spirv"),
    (b"MTLB", "a Metal library", COMPILE_IT),
    (b"\x7fELF", "an ELF file, such as a compiled program", "give the module that it was compiled from"),
    (b"AR20-BIN", "compiled AR20 fragment code", "give the module that it was compiled from"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the real file with `git lfs pull`"),
];

/// Words in a text, what they mean, and the way on. The first row that matches counts.
const TELLING_WORDS: [(&[&str], &str, &str); 6] = [
    (
        &["0x07230203"],
        "SPIR-V written as hex text or a C array",
        "write binary: leave out glslang's -x or --vn",
    ),
    (&["OpCapability", "; SPIR-V"], "SPIR-V assembly text", "assemble it with spirv-as"),
    (&["// Module Version"], "the text listing of glslang -H", "give the file that glslang writes with -o"),
    (&["@vertex", "@fragment"], "WGSL source text", "translate it to SPIR-V with naga or tint"),
    (&["SV_", "cbuffer"], "HLSL source text", "compile it with dxc -spirv"),
    (&["#version", "void main", "gl_"], "GLSL source text", NAME_IT),
];

/// The refusal of bytes that lack the magic number.
pub(super) fn not_spirv(bytes: &[u8]) -> Diagnostic {
    let (what, help) = identify(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    Diagnostic::error(Code::NotSpirv, format!("not a SPIR-V module: this is {what}")).help(help)
}

fn identify(sample: &[u8]) -> (&'static str, &'static str) {
    if sample.is_empty() {
        return ("an empty file", "check the step that should have written it");
    }
    if let Some(&(_, what, help)) = MAGIC_NUMBERS.iter().find(|row| sample.starts_with(row.0)) {
        return (what, help);
    }
    if sample.contains(&0) {
        return ("binary data without SPIR-V's magic number", COMPILE_IT);
    }
    let text = String::from_utf8_lossy(sample);
    let known = TELLING_WORDS.iter().find(|row| row.0.iter().any(|word| text.contains(word)));
    known.map_or(("text", COMPILE_IT), |&(_, what, help)| (what, help))
}
