//! The one list of passes.
//!
//! [`Session`](super::Session) runs those up to the interface checks, and [`generate`](super::generate) the rest.
//! A back end repeats its own four while it searches. Each pass is timed and dumped under its name. Under `--verify`
//! a graph is checked after the pass that made it, and machine code after `encode`.

use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::options::{OptLevel, Options};

/// A step of a compile.
pub(super) struct Pass {
    pub name: &'static str,
    pub job: &'static str,
    /// For a pass that can be left out, the least level that runs it.
    optional_from: Option<OptLevel>,
}

/// Declares the passes in their order. `from LEVEL` makes one optional.
macro_rules! passes {
    (@job $job:literal) => { $job };
    (@job $job:literal $level:ident) => { concat!($job, " (optional)") };
    (@level) => { None };
    (@level $level:ident) => { Some(OptLevel::$level) };
    ($($name:literal $(from $level:ident)?: $job:literal,)*) => {
        /// Every pass, in the order in which they run.
        pub(super) const PASSES: &[Pass] = &[$(Pass {
            name: $name,
            job: passes!(@job $job $($level)?),
            optional_from: passes!(@level $($level)?),
        }),*];
    };
}

passes! {
    "read": "split and index the SPIR-V words",
    "lift": "inline calls, turn variables into scalar SSA values and loops into regions",
    "unroll": "unroll each loop, or keep it for the vertex processor",
    "optimize": "apply blending and masks, and drop what no output needs",
    "link": "check the interface, and place the varyings",
    "running" from O0: "give a run of early exits one running result",
    "simplify" from O0: "rewrite operations into cheaper ones, as far as the rule for arithmetic allows",
    "magnitudes": "replace or refuse the constants that fp20 cannot hold",
    "host": "with --host-uniforms, leave terms of uniforms alone to the host",
    "regroup" from O1: "factor sums of products",
    "motion" from O1: "move fragment work to the vertex stage where that saves a clock",
    "legalize": "rewrite into operations that the hardware has",
    "select": "choose machine operations and number formats",
    "schedule": "order the operations and assign registers",
    "encode": "write the machine code",
    "verify": "decode the machine code and check it against the IR",
    "variables" from O0: "find where the code keeps the variables of a module with debug information",
    "container": "write the ELF container and its DWARF",
}

/// Whether the optional pass `name` is to run.
pub(super) fn runs(name: &str, options: &Options) -> bool {
    let least = PASSES.iter().find(|pass| pass.name == name).and_then(|pass| pass.optional_from);
    least.is_some_and(|least| options.level >= least)
        && !options.disabled_passes.iter().any(|off| off == name)
}

/// The refusal of each disabled pass that is unknown or needed.
pub(super) fn misnamed(options: &Options) -> impl Iterator<Item = Diagnostic> {
    let optional = || PASSES.iter().filter(|pass| pass.optional_from.is_some()).map(|pass| pass.name);
    options.disabled_passes.iter().filter(move |name| !optional().any(|known| known == *name)).map(
        move |name| {
            Diagnostic::error(Code::BadOption, format!("there is no optional pass called `{name}`"))
                .help(format!("these can be left out: {}", optional().collect::<Vec<_>>().join(", ")))
        },
    )
}

#[cfg(test)]
mod tests {
    use crate::{Code, Compiler, Input, Options};

    /// The dumps of a lit shader, which gives every optional pass something to do.
    fn dumps(disabled: &[&str]) -> Result<String, crate::Error> {
        let modules =
            ["vert", "frag"].map(|stage| std::fs::read(format!("testdata/shaders/lit.{stage}.spv")).unwrap());
        let disabled_passes = disabled.iter().map(|&name| name.into()).collect();
        let mut compiler = Compiler::new();
        compiler.print_after("all");
        let inputs = [Input::new("v", &modules[0]), Input::new("f", &modules[1])];
        compiler.compile(&inputs, &Options { disabled_passes, host_uniforms: true, ..Options::default() })?;
        Ok(compiler.take_dumps())
    }

    #[test]
    fn each_pass_that_makes_a_program_dumps_it_unless_it_is_off() {
        let all = dumps(&[]).unwrap();
        for pass in
            super::PASSES.iter().filter(|pass| !matches!(pass.name, "verify" | "variables" | "container"))
        {
            let heading = format!("fragment after {} ", pass.name);
            assert!(all.contains(&heading), "{heading}");
            match dumps(&[pass.name]) {
                Ok(text) => assert!(pass.optional_from.is_some() && !text.contains(&heading), "{heading}"),
                Err(error) => {
                    assert!(pass.optional_from.is_none() && error.diagnostics()[0].code == Code::BadOption)
                }
            }
        }
    }
}
