//! Warnings for what rests on the vendor compiler's output alone.

use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::program::FragmentProgram;

/// The most passes that an open driver has run.
const TESTED_PASSES: usize = 7;

pub(super) fn warnings(program: &FragmentProgram) -> impl Iterator<Item = Diagnostic> + use<> {
    let warning = |message: String, help, origin| {
        Diagnostic::warning(Code::Untested, message).help(help).at(origin).in_stage(Stage::Fragment)
    };
    let spills = (program.spill_slots > 0).then(|| {
        let message = format!(
            "the program spills to {} slots in memory, which no open driver has run",
            program.spill_slots
        );
        warning(message, "keep fewer values alive at once: there are 16 registers", program.first_spill())
            .note(
                "this line needs the first value that is spilled; `ar20c stats --by-line` lists every spill",
            )
    });
    let passes = (program.passes.len() > TESTED_PASSES).then(|| {
        let message = format!(
            "the program has {} passes, and no open driver has run more than {TESTED_PASSES}",
            program.passes.len()
        );
        warning(message, "shorten the shader, or read fewer uniforms", program.start_of_pass(TESTED_PASSES))
    });
    [spills, passes].into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use crate::driver::{Compiler, Input};
    use crate::model::compiled::Compiled;
    use crate::model::diagnostic::{Code, Diagnostic, Error};
    use crate::model::options::Options;
    use crate::testing::testdata::files;

    fn compile(module: &str, settings: &[(&str, &str)]) -> Result<Compiled, Error> {
        let mut options = Options::default();
        settings.iter().for_each(|(name, value)| options.set(name, value).unwrap());
        Compiler::new().compile(&[Input::new(module, &files(module).remove(0).1)], &options)
    }

    /// The code, place and excerpt of each warning.
    fn places(warnings: &[Diagnostic]) -> Vec<String> {
        let shown = |warning: &Diagnostic| {
            let place = warning.place.as_ref().unwrap();
            let excerpt =
                place.excerpt.as_ref().unwrap().split_whitespace().take(2).collect::<Vec<_>>().join(" ");
            format!("{} {}:{} {excerpt}", warning.code.as_str(), place.file, place.line)
        };
        warnings.iter().map(shown).collect()
    }

    #[test]
    fn warnings_have_the_line_and_text_that_directives_give() {
        let pasted = compile("messages/pasted.frag.spv", &[]).unwrap();
        let expected = [
            "W0010 pasted.frag:4 #pragma profilepragma",
            "W0015 sprites.glsl:4 return fract(sin(gl_PointCoord)",
        ];
        assert_eq!(places(&pasted.warnings), expected);
        assert!(pasted.output.reflect().fragment.unwrap().reads_destination);
        let crowded = compile("stats/crowded.frag.spv", &[]).unwrap();
        assert_eq!(places(&crowded.warnings), ["W0001 crowded.frag:20 state ="]);
    }

    #[test]
    fn a_warning_that_is_allowed_is_no_error() {
        let strict = [("warnings-are-errors", "true"), ("allow", "W0015"), ("allow", "w0010")];
        assert_eq!(compile("messages/pasted.frag.spv", &strict).unwrap().warnings, []);
        let error = compile("messages/pasted.frag.spv", &strict[..2]).unwrap_err();
        assert_eq!(error.diagnostics().iter().map(|it| it.code).collect::<Vec<_>>(), [Code::EmbeddedPragma]);
        assert!(Options::default().set("allow", "E0202").is_err());
    }
}
