//! Reads `#pragma profilepragma`, by which the vendor's driver builds GL state into a fragment shader.
//!
//! SPIR-V keeps pragmas only as embedded source text, from before the preprocessor ran. So [`scan`] follows its
//! conditions again, and a pragma under one that cannot be decided is refused rather than guessed at. Our own
//! front end spares us that with a [`list`].

mod condition;
mod list;
mod scan;

#[cfg(feature = "glsl")]
pub(crate) use list::{ALL_LISTED, list_entry};

use crate::frontend::read::Module;
use crate::isa::fragment::Dw;
use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::options::Options;
use scan::{Pragma, Reach};

pub(crate) const KEYWORD: &str = "profilepragma";

/// A macro by which a run of glslang records that no file which it left out of the module has a pragma.
pub(crate) const INCLUDES_CHECKED: &str = "AR20C_INCLUDES_CHECKED";

/// The options with the pragmas of a fragment module applied, if it has any, and what there is to say about them.
/// What `options` sets wins over a pragma.
pub(crate) fn apply(module: &Module<'_>, options: &Options) -> (Option<Options>, Vec<Diagnostic>) {
    if let Some(pragmas) = list::listed(module) {
        return if pragmas.is_empty() { (None, Vec::new()) } else { obey_all(&pragmas, options) };
    }
    let sources = module.embedded_sources();
    if !options.pragmas && !sources.iter().any(|(_, text)| text.contains(KEYWORD)) {
        return (None, Vec::new());
    }
    let processes = module.processes();
    let defined = processes.iter().filter_map(|process| process.strip_prefix("define-macro "));
    obey_all(&scan::find(&sources, defined), options)
}

fn obey_all(pragmas: &[Pragma], options: &Options) -> (Option<Options>, Vec<Diagnostic>) {
    let (mut asked, mut found, mut first_obeyed) = (Options::default(), Vec::new(), None);
    for pragma in pragmas {
        let ignored = |cause: String| {
            Diagnostic::warning(
                Code::IgnoredPragma,
                format!("the pragma `{}` is ignored: {cause}", pragma.name()),
            )
        };
        let diagnostic = match &pragma.reach {
            Reach::No => continue,
            Reach::NotEmbedded => {
                let message =
                    format!("the module does not embed {}, so any pragma there is lost", pragma.text);
                Diagnostic::warning(Code::IgnoredPragma, message)
                    .note("glslang 12 leaves included files out under `-gVS`")
                    .help("build with `-g`, or give ar20c the GLSL itself")
            }
            Reach::Yes => match obey(&pragma.text, &mut asked) {
                Ok(()) => {
                    first_obeyed.get_or_insert(pragma);
                    continue;
                }
                Err(cause) => ignored(cause).help("correct the pragma or remove it"),
            },
            Reach::NotWithout(name) => ignored(format!("the module records no definition of `{name}`"))
                .help("if the front end was given one, pass the option that the pragma stands for"),
            Reach::Unknown => {
                let message =
                    format!("the pragma `{}` lies under an `#if` that cannot be decided", pragma.name());
                Diagnostic::error(Code::Unsupported, message)
                    .note("the module holds the source as it was before the preprocessor ran")
                    .help("test only your own macros there, or replace the pragma with the matching option")
            }
        };
        found.push(pragma.locate(diagnostic));
    }
    let Some(first) = first_obeyed else { return (None, found) };
    let merged = merged(options, asked);
    if !options.pragmas && merged != *options {
        let message =
            format!("the pragma `{}` takes effect only while the module embeds its source", first.name());
        let warning = Diagnostic::warning(Code::EmbeddedPragma, message)
            .note("a build without `-g` or `-gVS`, or a stripped module, would draw another picture")
            .help("pass the matching option instead, or `--pragmas` if the source is always embedded");
        found.push(first.locate(warning));
    }
    (Some(merged), found)
}

/// `options` with what pragmas have `asked` for where it is silent. A channel is written only if both allow it.
fn merged(options: &Options, asked: Options) -> Options {
    let mut merged = Options {
        depth_mask: options.depth_mask && asked.depth_mask,
        stencil_mask: options.stencil_mask && asked.stencil_mask,
        coverage_mask: options.coverage_mask && asked.coverage_mask,
        ..options.clone()
    };
    let is_new = |format: &&(String, _)| !options.sampler_formats.contains(format);
    merged.sampler_formats.splice(..0, asked.sampler_formats.iter().filter(is_new).cloned());
    for (own, asked) in merged.targets.iter_mut().zip(asked.targets) {
        own.format = own.format.or(asked.format.filter(|format| format.is_float()));
        own.blend = own.blend.or(asked.blend.filter(|blend| blend.is_some() && options.blend.is_none()));
        own.logic_op = own.logic_op.or(asked.logic_op.filter(|_| options.logic_op.is_none()));
        let before = own.color_mask.unwrap_or(options.color_mask);
        let both =
            asked.color_mask.map(|mask| std::array::from_fn(|channel| mask[channel] && before[channel]));
        own.color_mask = both.filter(|&both| both != before).or(own.color_mask);
    }
    merged
}

impl Pragma {
    fn name(&self) -> &str {
        self.text.split('(').next().unwrap_or_default().trim()
    }

    fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.place = Some(self.place.clone());
        diagnostic.in_stage(Stage::Fragment)
    }
}

/// Sets what one pragma asks for, or says why not.
fn obey(text: &str, options: &mut Options) -> Result<(), String> {
    let (name, arguments) = text.split_once('(').unwrap_or((text, ")"));
    let (arguments, _) = arguments.rsplit_once(')').ok_or("it lacks its `)`")?;
    let arguments: Vec<String> = arguments.split(',').map(|text| text.split_whitespace().collect()).collect();
    set(name.trim(), &arguments.iter().map(String::as_str).collect::<Vec<_>>(), options)
}

/// `value` for the colour output that a pragma calls `gl_FragData[n]`, and the vendor's driver `COLn`.
fn for_target(name: &str, value: &str) -> Result<String, &'static str> {
    let indexed = name.strip_prefix("gl_FragData[").and_then(|rest| rest.strip_suffix(']'));
    let number = if name == "gl_FragColor" { Some("0") } else { indexed.or(name.strip_prefix("COL")) };
    match number.and_then(|number| number.parse::<usize>().ok()) {
        Some(number @ ..Dw::TARGETS) => Ok(format!("{number}={value}")),
        _ => Err("its target must be `gl_FragColor`, or `gl_FragData[0]` to `gl_FragData[7]`"),
    }
}

/// Sets the state that the vendor's compiler has under this name, as a pragma or as a `-po` option.
pub(crate) fn set(name: &str, arguments: &[&str], options: &mut Options) -> Result<(), String> {
    let (option, value) = option_for(name, arguments)?;
    options.set(option, &value).map_err(|error| error.to_string())
}

/// The name and the value of the option that stands for such state.
fn option_for(name: &str, arguments: &[&str]) -> Result<(&'static str, String), &'static str> {
    let mask = || match arguments {
        ["false"] => Ok("false".to_owned()),
        ["dont_care"] => Ok("true".to_owned()),
        _ => Err("its argument must be `false` or `dont_care`"),
    };
    let digit = |text: &&str| text.parse::<bool>().ok().map(|is_on| if is_on { '1' } else { '0' });
    Ok(match (name, arguments) {
        ("blendoperation", [output, names @ ..]) if matches!(names.len(), 3 | 6) => {
            let is_off = |rule: &[&str]| rule[0] == "GL_NO_OPERATION";
            let rules = names
                .chunks(3)
                .flat_map(|rule| if is_off(rule) { &["FUNC_ADD", "ONE", "ZERO"] } else { rule });
            let blend = rules.copied().collect::<Vec<_>>().join(",");
            ("target-blend", for_target(output, if names.chunks(3).all(is_off) { "none" } else { &blend })?)
        }
        ("blendoperation", _) => {
            return Err("it takes a target, then an equation and two factors once or twice");
        }
        ("colorwritemask", [output, channels @ ..]) => {
            let digits = channels.iter().map(digit).collect::<Option<String>>().filter(|it| it.len() == 4);
            (
                "target-mask",
                for_target(output, &digits.ok_or("it takes a target, then `true` or `false` four times")?)?,
            )
        }
        ("logicop", [output]) => ("target-logic-op", for_target(output, "dynamic")?),
        ("logicop", _) => return Err("it takes a target"),
        ("drawbufferformat", [output, format]) => ("target-format", for_target(output, format)?),
        ("drawbufferformat", _) => return Err("it takes a target and a format"),
        ("samplerformat", [sampler, format]) => ("sampler-format", format!("{sampler}={format}")),
        ("samplerformat", _) => return Err("it takes a sampler and a format"),
        ("depthmask", _) => ("depth-mask", mask()?),
        ("stencilmask", _) => ("stencil-mask", mask()?),
        ("coveragemask", _) => ("coverage-mask", mask()?),
        _ => return Err("ar20c applies only blending, logic operations, formats and masks"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLEND: &str = "GL_FUNC_ADD, GL_SRC_ALPHA, GL_ONE, GL_FUNC_SUBTRACT, GL_ZERO, GL_ONE";
    const NO_DEPTH: &str = "#pragma profilepragma depthmask(false)";

    /// Runs on a main file that may include `lib/state.glsl`, under `-DMODE=2`.
    fn run_with(text: &str, included: &str, options: Options) -> (Option<Options>, Vec<(u32, Code)>) {
        let sources = [("a.frag".into(), text.into()), ("lib/state.glsl".into(), included.into())];
        let (options, found) = obey_all(&scan::find(&sources, ["MODE=2"].into_iter()), &options);
        (options, found.into_iter().map(|it| (it.place.unwrap().line, it.code)).collect())
    }

    fn run(text: &str, options: Options) -> (Option<Options>, Vec<(u32, Code)>) {
        run_with(text, "", options)
    }

    fn on() -> Options {
        Options { pragmas: true, ..Options::default() }
    }

    #[test]
    fn pragmas_become_options() {
        let text = format!(
            "#pragma profilepragma blendoperation( gl_FragColor, \\\r\n {BLEND}) // over\r\n\
             # pragma  profilepragma colorwritemask(gl_FragData[ 1 ], true, false, true, false)\r\n\
             #pragma profilepragma logicop(gl_FragData[2])\n#pragma profilepragma samplerformat(sky, half_float)\n\
             #pragma profilepragma drawbufferformat(gl_FragData[3], half_float_packed)\n\
             #pragma profilepragma depthmask(false)\n#pragma profilepragma stencilmask(dont_care)\n\
             /*\n#pragma profilepragma coveragemask(false)\n*/\n"
        );
        let mut expected = Options { depth_mask: false, ..on() };
        for (name, value) in [
            ("target-blend", &*format!("0={BLEND}")),
            ("target-mask", "1=RB"),
            ("target-logic-op", "2=dynamic"),
            ("target-format", "3=half_float_packed"),
            ("sampler-format", "sky=half_float"),
        ] {
            expected.set(name, value).unwrap();
        }
        assert_eq!(run(&text, on()), (Some(expected), vec![]));
    }

    #[test]
    fn an_option_wins_over_a_pragma() {
        let options = Options { blend: "max,one,one".parse().ok(), ..Options::default() };
        let text = format!("#pragma profilepragma blendoperation(gl_FragColor, {BLEND})");
        assert_eq!(run(&text, options.clone()), (Some(options), vec![]));
    }

    #[test]
    fn without_the_flag_a_pragma_takes_effect_with_a_warning() {
        let (options, warnings) = run(&format!("//\n#line 7\n{NO_DEPTH}"), Options::default());
        assert!(!options.unwrap().depth_mask);
        assert_eq!(warnings, [(7, Code::EmbeddedPragma)]);
    }

    #[test]
    fn conditions_and_includes_are_followed() {
        let obeyed = (Some(Options { depth_mask: false, ..on() }), vec![]);
        let under = |head: &str| run(&format!("{head}\n{NO_DEPTH}\n#endif"), on());
        assert_eq!(under("#if MODE == 1\n#elif MODE == 2"), obeyed);
        assert_eq!(under("#version 310 es\n#ifdef GL_ES"), obeyed);
        assert_eq!(under("#if MODE\n#else"), (None, vec![]));
        assert_eq!(under("#ifdef GLOW"), (None, vec![(2, Code::IgnoredPragma)]));
        assert_eq!(under("#ifdef GL_EXT_any"), (None, vec![(2, Code::Unsupported)]));
        let guarded = format!("#ifndef STATE\n#define STATE\n#if FLAT\n{NO_DEPTH}\n#endif\n#endif");
        assert_eq!(run_with("#define FLAT 1\n#include \"state.glsl\"\n#undef FLAT", &guarded, on()), obeyed);
    }

    #[test]
    fn an_include_that_the_module_lacks_is_a_warning() {
        let text = "#if 0\n#include \"dead.glsl\"\n#endif\n#include \"state.glsl\"\n#include \"lost.glsl\"";
        assert_eq!(run(text, on()), (None, vec![(5, Code::IgnoredPragma)]));
        assert_eq!(run(&format!("#define {INCLUDES_CHECKED}\n{text}"), on()), (None, vec![]));
    }

    #[test]
    fn wrong_pragmas_are_warnings_and_change_nothing() {
        let text = "#pragma profilepragma depthmask(true)\n#pragma profilepragma glow(gl_FragColor)\n\
                    #pragma profilepragma colorwritemask(gl_FragColor, false)";
        assert_eq!(run(text, on()), (None, [1, 2, 3].map(|line| (line, Code::IgnoredPragma)).to_vec()));
    }
}
