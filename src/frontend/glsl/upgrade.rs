//! Rewrites GLSL ES 1.00, which glslang does not turn into SPIR-V, as GLSL 4.50, which it does.
//!
//! glslang preprocesses the source as ES 1.00 first, so only words are left to change, and every line keeps its number.
//! Each name of the user's gets a prefix, which [`patch`](super::patch) takes off again. That keeps it clear of all the
//! keywords and functions of later versions without a list of them.

use std::fmt::Write;

use super::text::{directive, is_identifier, tokens, without_comments};
use super::{MAIN_FILE, PREFIX};
use crate::model::interface::Stage;

/// The keywords and built-in functions of ES 1.00 that mean the same in 4.50.
const UNCHANGED: &str = "\
    const uniform break continue do for while if else in out inout float int void bool true false lowp mediump highp \
    precision invariant discard return mat2 mat3 mat4 vec2 vec3 vec4 ivec2 ivec3 ivec4 bvec2 bvec3 bvec4 sampler2D \
    sampler3D samplerCube sampler2DShadow struct main radians degrees sin cos tan asin acos atan pow exp log exp2 log2 \
    sqrt inversesqrt abs sign floor ceil fract mod min max clamp mix step smoothstep length distance dot cross normalize \
    faceforward reflect refract matrixCompMult lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all \
    not dFdx dFdy fwidth";

/// Extensions whose macros glslang defines, though AR20 lacks them. A shader that tests for one must take its other path.
const ABSENT_EXTENSIONS: [&str; 4] =
    ["GL_EXT_frag_depth", "GL_EXT_shader_texture_lod", "GL_EXT_shadow_samplers", "GL_OES_texture_3D"];

/// The number in a source's `#version`, which is 100 where it has none.
pub(super) fn version(source: &str) -> Option<u32> {
    match without_comments(source).lines().filter_map(directive).find(|&(name, _)| name == "version") {
        Some((_, rest)) => rest.split_whitespace().next()?.parse().ok(),
        None => Some(100),
    }
}

/// ES 1.00 source, made ready for glslang's preprocessor.
pub(super) fn for_preprocessor(source: &str) -> String {
    let mut text =
        format!("#version 100\n#extension GL_GOOGLE_include_directive : enable\n#line 1 \"{MAIN_FILE}\"\n");
    for line in without_comments(source).lines() {
        match directive(line) {
            Some(("version", _)) => {}
            Some(("if" | "ifdef" | "ifndef" | "elif", _)) => {
                for token in tokens(line) {
                    text.extend(
                        ABSENT_EXTENSIONS.contains(&token).then_some(PREFIX).into_iter().chain([token]),
                    );
                }
            }
            _ => text.push_str(line),
        }
        text.push('\n');
    }
    text
}

/// ES 3.00 as ES 3.10, the first version that glslang turns into SPIR-V, and of which it is a subset.
pub(super) fn es_300_as_310(source: &str) -> String {
    let raise = |line: &str| match directive(line) {
        Some(("version", _)) => line.replacen("300", "310", 1),
        _ => line.to_owned(),
    };
    source.split_inclusive('\n').map(raise).collect()
}

/// What [`upgrade`] gives.
pub(super) struct Upgraded {
    pub text: String,
    /// The `profilepragma`s that the preprocessor let through, each with its line if that is in the main file.
    pub pragmas: Vec<(Option<u32>, String)>,
}

/// Preprocessed ES 1.00 as 4.50.
pub(super) fn upgrade(preprocessed: &str, stage: Stage) -> Upgraded {
    let mut body = String::with_capacity(2 * preprocessed.len());
    let mut pragmas = Vec::new();
    let (mut next_line, mut in_main_file) = (1u32, true);
    for line in preprocessed.lines() {
        let number = next_line;
        next_line = number.saturating_add(1);
        match directive(line) {
            Some(("line", rest)) => {
                let (target, file) = rest.split_once(' ').unwrap_or((rest, ""));
                next_line = target.parse().unwrap_or(next_line);
                in_main_file =
                    if file.starts_with('"') { file.trim_matches('"') == MAIN_FILE } else { in_main_file };
                body.push_str(line);
            }
            // Some releases print a pragma without its spaces.
            Some(("pragma", rest)) => match rest.split_whitespace().collect::<String>().as_str() {
                "STDGLinvariant(all)" => body.push_str("#pragma STDGL invariant(all)"),
                other => pragmas.extend(
                    other
                        .strip_prefix("profilepragma")
                        .map(|text| (in_main_file.then_some(number), text.to_owned())),
                ),
            },
            Some(_) => {}
            None => tokens(line).for_each(|token| translate(token, stage, &mut body)),
        }
        body.push('\n');
    }
    Upgraded { text: prelude(&body) + &body, pragmas }
}

fn translate(token: &str, stage: Stage, out: &mut String) {
    let is_swizzle =
        || ["xyzw", "rgba", "stpq"].iter().any(|set| token.chars().all(|letter| set.contains(letter)));
    out.push_str(match token {
        "attribute" if stage == Stage::Vertex => "in",
        "attribute" => "attribute",
        "varying" if stage == Stage::Vertex => "out",
        "varying" => "in",
        "samplerExternalOES" => "sampler2D",
        "texture2D" | "texture3D" | "textureCube" | "shadow2DEXT" => "texture",
        "texture2DProj" | "texture3DProj" | "shadow2DProjEXT" => "textureProj",
        "texture2DLod" | "texture2DLodEXT" | "texture3DLod" | "textureCubeLod" | "textureCubeLodEXT" => {
            "textureLod"
        }
        "texture2DProjLod" | "texture2DProjLodEXT" | "texture3DProjLod" => "textureProjLod",
        "texture2DGradEXT" | "textureCubeGradEXT" => "textureGrad",
        "texture2DProjGradEXT" => "textureProjGrad",
        "gl_FragDepthEXT" => "gl_FragDepth",
        "gl_MaxVertexAttribs" | "gl_MaxTextureImageUnits" | "gl_MaxCombinedTextureImageUnits" => "16",
        "gl_MaxVertexUniformVectors" => "256",
        "gl_MaxVaryingVectors" => "15",
        "gl_MaxVertexTextureImageUnits" => "0",
        "gl_MaxDrawBuffers" => "1",
        "gl_FragColor" | "gl_FragData" if stage == Stage::Fragment => return out.extend([PREFIX, token]),
        "gl_DepthRange" | "gl_DepthRangeParameters" => return out.extend([PREFIX, token]),
        _ if !is_identifier(token) || token.starts_with("gl_") || is_swizzle() => token,
        _ if UNCHANGED.split(' ').any(|word| word == token) => token,
        _ => return out.extend([PREFIX, token]),
    });
}

/// The declarations of those built-in variables in `body` that 4.50 lacks.
fn prelude(body: &str) -> String {
    let mut text = String::from("#version 450\n#extension GL_GOOGLE_cpp_style_line_directive : enable\n");
    let uses = |name: &str| body.contains(&format!("{PREFIX}{name}"));
    if uses("gl_FragColor") {
        let _ = writeln!(text, "layout(location = 0) out vec4 {PREFIX}gl_FragColor;");
    }
    if uses("gl_FragData") {
        let index =
            |after: &str| after.trim_start().strip_prefix('[')?.split(']').next()?.trim().parse::<u8>().ok();
        let highest = body.split("gl_FragData").skip(1).filter_map(index).max().unwrap_or(0);
        let _ =
            writeln!(text, "layout(location = 0) out vec4 {PREFIX}gl_FragData[{}];", u32::from(highest) + 1);
    }
    if uses("gl_DepthRange") {
        let _ = writeln!(
            text,
            "struct {PREFIX}gl_DepthRangeParameters {{ float {PREFIX}near, {PREFIX}far, {PREFIX}diff; }};"
        );
        let _ = writeln!(text, "uniform {PREFIX}gl_DepthRangeParameters {PREFIX}gl_DepthRange;");
    }
    text
}

/// The source to embed in the module: the user's own, so that excerpts show what was written.
///
/// Whoever reads the pragmas there has no preprocessor. So those under `#if` go, and `pragmas`, which are the ones in
/// force, are restated at the end unless they still stand in their lines.
pub(super) fn embedded(source: &str, pragmas: &[(Option<u32>, String)]) -> String {
    let mut text = String::with_capacity(source.len());
    let (mut depth, mut standing) = (0usize, Vec::new());
    let bare = without_comments(source);
    for ((number, line), bare) in (1..).zip(source.lines()).zip(bare.lines().chain(std::iter::repeat(""))) {
        match directive(bare) {
            Some(("if" | "ifdef" | "ifndef", _)) => depth += 1,
            Some(("endif", _)) => depth = depth.saturating_sub(1),
            Some(("pragma", _)) if depth == 0 => standing.push(Some(number)),
            Some(("pragma", rest)) if rest.starts_with("profilepragma") => {
                // Comments stay, since one may go on in the next line.
                let (start, end) = (bare.len() - bare.trim_start().len(), bare.trim_end().len());
                text.extend([&line[..start], "/* pragma */", &line[end..], "\n"]);
                continue;
            }
            _ => {}
        }
        text.extend([line, "\n"]);
    }
    let mut restated: Vec<_> = pragmas.iter().filter(|(line, _)| !standing.contains(line)).collect();
    restated.sort_by_key(|(line, _)| line.is_some());
    for (line, pragma) in restated {
        text.extend(line.map(|line| format!("#line {line}\n")));
        let _ = writeln!(text, "#pragma profilepragma {pragma}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_behind_comments() {
        assert_eq!(version("/*\n#version 450\n*/ void main() {}"), Some(100));
        assert_eq!(version("// a\r\n # version 310 es\r\n"), Some(310));
    }

    #[test]
    fn words_change_and_lines_stay() {
        let source = "#version 100\n#line 1 \"stdin\"\n#extension A : enable\nvarying vec2 uv;\n\
                      #pragma profilepragmadepthmask(false)\n  gl_FragData[2] = texture2D(texture, uv.ts * 1.e3);\n";
        let upgraded = upgrade(source, Stage::Fragment);
        let expected = "out vec4 AR20Cgl_FragData[3];\n\n#line 1 \"stdin\"\n\nin vec2 AR20Cuv;\n\n  \
                        AR20Cgl_FragData[2] = texture(AR20Ctexture, AR20Cuv.ts * 1.e3);\n";
        assert!(upgraded.text.ends_with(expected), "{}", upgraded.text);
        assert_eq!(upgraded.pragmas, [(Some(3), "depthmask(false)".into())]);
    }

    #[test]
    fn only_pragmas_in_force_are_embedded() {
        let source =
            "#if A\r\n#pragma profilepragma a() /* é\r\n*/\r\n#else\r\n#pragma profilepragma b()\r\n#endif";
        let expected =
            "#if A\n/* pragma */ /* é\n*/\n#else\n/* pragma */\n#endif\n#line 5\n#pragma profilepragma b()\n";
        assert_eq!(embedded(source, &[(Some(5), "b()".into())]), expected);
        let plain = "//\n#pragma profilepragma a( 1 )\n";
        assert_eq!(embedded(plain, &[(Some(2), "a(1)".into())]), plain);
    }
}
