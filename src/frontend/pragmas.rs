//! Reads `#pragma profilepragma`, by which the vendor's driver builds GL state into a fragment shader.
//!
//! SPIR-V keeps pragmas only as embedded source text. This is no preprocessor: comments are skipped, and a pragma
//! under `#if` is reported rather than guessed at.

use crate::frontend::glsl::{directive, without_comments};
use crate::model::diagnostic::{Code, Diagnostic, Place};
use crate::model::interface::Stage;
use crate::model::options::Options;
use crate::model::source::{SourceFile, SourceMap};

const KEYWORD: &str = "profilepragma";

/// The options with the pragmas of the embedded source applied, if there are any and `options` asks for that, and a
/// warning for each pragma that has no effect. What `options` sets wins over a pragma.
pub(crate) fn apply(sources: &SourceMap, options: &Options) -> (Option<Options>, Vec<Diagnostic>) {
    let mut asked = None;
    let mut warnings = Vec::new();
    let mut seen = Vec::new();
    for file in &sources.files {
        let Some(text) = file.text.as_deref().filter(|text| text.contains(KEYWORD)) else { continue };
        if seen.contains(&text) {
            continue;
        }
        seen.push(text);
        for pragma in find(text) {
            let outcome = if !options.pragmas {
                Err(("pragmas are not applied by default".to_owned(), "pass `--pragmas`"))
            } else if pragma.conditional {
                Err((
                    "it lies under `#if`".to_owned(),
                    "move it out of the condition, or use the matching option",
                ))
            } else {
                obey(&pragma.text, asked.get_or_insert_with(Options::default))
                    .map_err(|cause| (cause, "correct the pragma or remove it"))
            };
            warnings.extend(outcome.err().map(|(cause, help)| ignored(file, &pragma, &cause).help(help)));
        }
    }
    let merged = asked.map(|asked| Options {
        blend: options.blend.or(asked.blend),
        color_mask: std::array::from_fn(|channel| options.color_mask[channel] && asked.color_mask[channel]),
        depth_mask: options.depth_mask && asked.depth_mask,
        stencil_mask: options.stencil_mask && asked.stencil_mask,
        coverage_mask: options.coverage_mask && asked.coverage_mask,
        ..options.clone()
    });
    (merged, warnings)
}

#[derive(Debug, PartialEq, Eq)]
struct Pragma {
    line: u32,
    /// What follows the keyword.
    text: String,
    conditional: bool,
}

fn find(source: &str) -> Vec<Pragma> {
    let mut pragmas = Vec::new();
    let (mut next_line, mut depth) = (1u32, 0usize);
    for text in without_comments(source).lines() {
        let line = next_line;
        next_line = line.saturating_add(1);
        let Some((name, rest)) = directive(text) else { continue };
        match name {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "endif" => depth = depth.saturating_sub(1),
            "line" => {
                next_line = rest.split_whitespace().next().and_then(|n| n.parse().ok()).unwrap_or(next_line)
            }
            "pragma" => pragmas.extend(rest.strip_prefix(KEYWORD).map(|text| Pragma {
                line,
                text: text.trim().to_owned(),
                conditional: depth > 0,
            })),
            _ => {}
        }
    }
    pragmas
}

/// Sets what one pragma asks for, or says why not.
fn obey(text: &str, options: &mut Options) -> Result<(), String> {
    let (name, arguments) = text.split_once('(').unwrap_or((text, ")"));
    let (arguments, _) = arguments.rsplit_once(')').ok_or("it lacks its `)`")?;
    let arguments: Vec<String> = arguments.split(',').map(|text| text.split_whitespace().collect()).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mask = || match arguments[..] {
        ["false"] => Ok(false),
        ["dont_care"] => Ok(true),
        _ => Err("its argument must be `false` or `dont_care`"),
    };
    match (name.trim(), &arguments[..]) {
        ("blendoperation" | "colorwritemask", [target, ..])
            if !matches!(*target, "gl_FragColor" | "gl_FragData[0]") =>
        {
            return Err("its target must be `gl_FragColor` or `gl_FragData[0]`".into());
        }
        ("blendoperation", [_, names @ ..]) if names.len() == 6 => {
            let rule = |rule: &[&str]| match rule[0] {
                "GL_NO_OPERATION" => "GL_FUNC_ADD,GL_ONE,GL_ZERO".to_owned(),
                _ => rule.join(","),
            };
            let blend = format!("{},{}", rule(&names[..3]), rule(&names[3..])).parse();
            let blend = blend.map_err(|error: crate::ParseOptionError| error.to_string())?;
            options.blend = Some(blend).filter(|_| [names[0], names[3]] != ["GL_NO_OPERATION"; 2]);
        }
        ("blendoperation", _) => {
            return Err("it takes a target, then an equation and two factors twice".into());
        }
        ("colorwritemask", [_, channels @ ..]) => {
            let channels: Option<Vec<bool>> = channels.iter().map(|channel| channel.parse().ok()).collect();
            let channels = channels.and_then(|channels| channels.try_into().ok());
            options.color_mask = channels.ok_or("it takes a target, then `true` or `false` four times")?;
        }
        ("depthmask", _) => options.depth_mask = mask()?,
        ("stencilmask", _) => options.stencil_mask = mask()?,
        ("coveragemask", _) => options.coverage_mask = mask()?,
        _ => {
            return Err(
                "ar20c applies only blending and the colour, depth, stencil and coverage masks".into()
            );
        }
    }
    Ok(())
}

fn ignored(file: &SourceFile, pragma: &Pragma, cause: &str) -> Diagnostic {
    let name = pragma.text.split('(').next().unwrap_or_default().trim();
    let mut warning =
        Diagnostic::warning(Code::IgnoredPragma, format!("the pragma `{name}` is ignored: {cause}"));
    warning.place = Some(Place::in_file(file, pragma.line));
    warning.in_stage(Stage::Fragment)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLEND: &str = "GL_FUNC_ADD, GL_SRC_ALPHA, GL_ONE, GL_FUNC_SUBTRACT, GL_ZERO, GL_ONE";

    fn run(text: &str, options: Options) -> (Option<Options>, Vec<(u32, String)>) {
        let mut sources = SourceMap::default();
        sources.files.push(SourceFile { path: "a.frag".into(), text: Some(text.into()) });
        let (options, warnings) = apply(&sources, &options);
        (
            options,
            warnings.into_iter().map(|warning| (warning.place.unwrap().line, warning.message)).collect(),
        )
    }

    fn on() -> Options {
        Options { pragmas: true, ..Options::default() }
    }

    #[test]
    fn pragmas_become_options() {
        let text = format!(
            "#pragma profilepragma blendoperation( gl_FragColor, {BLEND}) // over\r\n\
             # pragma  profilepragma colorwritemask(gl_FragData[ 0 ], true, false, true, false)\r\n\
             #pragma profilepragma depthmask(false)\n#pragma profilepragma stencilmask(dont_care)\n\
             /*\n#pragma profilepragma coveragemask(false)\n*/\n"
        );
        let expected = Options {
            blend: BLEND.parse().ok(),
            color_mask: [true, false, true, false],
            depth_mask: false,
            ..on()
        };
        assert_eq!(run(&text, on()), (Some(expected), vec![]));
    }

    #[test]
    fn an_option_wins_over_a_pragma() {
        let options = Options { blend: "max,one,one".parse().ok(), ..on() };
        let text = format!("#pragma profilepragma blendoperation(gl_FragColor, {BLEND})");
        assert_eq!(run(&text, options.clone()).0, Some(options));
    }

    #[test]
    fn without_the_flag_a_pragma_is_a_warning() {
        let (options, warnings) =
            run("//\n#line 7\n#pragma profilepragma depthmask(false)", Options::default());
        assert_eq!(options, None);
        assert_eq!(
            warnings,
            [(7, "the pragma `depthmask` is ignored: pragmas are not applied by default".into())]
        );
    }

    #[test]
    fn doubtful_pragmas_are_warnings_and_change_nothing() {
        let text = "#pragma profilepragma depthmask(true)\n#pragma profilepragma logicop(gl_FragColor)\n\
                    #pragma profilepragma colorwritemask(gl_FragColor, false)\n\
                    #ifdef A\n#pragma profilepragma depthmask(false)\n#endif\n\
                    #pragma profilepragma blendoperation(gl_FragData[1], GL_MIN, GL_ONE, GL_ONE, GL_MIN, GL_ONE, GL_ONE)";
        let (options, warnings) = run(text, on());
        assert_eq!(options, Some(on()));
        assert_eq!(warnings.iter().map(|warning| warning.0).collect::<Vec<_>>(), [1, 2, 3, 5, 7]);
    }
}
