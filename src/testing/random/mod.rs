//! Random valid programs, compiled with `--verify` and then drawn on further inputs against their IR.
//!
//! A seed gives the same program on every machine. One that fails is shrunk and written to `target/random/`.

mod direct;
mod emit;
mod expression;
mod flags;
mod flow;
mod generate;
mod idioms;
mod shrink;
mod tree;
mod variables;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use self::flags::Flag;
use self::tree::Case;
use crate::ir::Shader;
use crate::isa::number::{FP20_MAX, FP20_MIN_POSITIVE};
use crate::sim::Checked;
use crate::verify::TRIALS;
use crate::verify::numeric::{Tally, check_pixels};
use crate::{Code, Compiler, Error, Input, Options, Program};

/// How many trials follow those of `--verify`.
const MORE_TRIALS: u64 = 3;

/// The refusals that a valid program may get, for being too large.
const LIMITS: [Code; 4] = [Code::Budget, Code::VertexLimit, Code::FragmentLimit, Code::InputLimit];

/// The most failures of one kind that a run shrinks.
const MOST_SHRUNK: usize = 12;

/// The vertex and the fragment module of a random program.
pub(crate) fn modules(seed: u64) -> [Vec<u8>; 2] {
    emit::modules(&generate::case(seed))
}

/// A vertex module with more work than those of [`modules`].
pub(crate) fn vertex_module(seed: u64) -> Vec<u8> {
    let [vertex, _] = emit::modules(&generate::case_of(seed, [&[1, 2, 4, 6, 9], &[0]]));
    vertex
}

/// A module of much control flow from one vector of whole numbers to another, and a way to run it without the
/// compiler, which gives `None` where it discards.
pub(crate) fn plain(seed: u64, is_fragment: bool) -> (Vec<u8>, impl Fn([f32; 4]) -> Option<Vec<f32>>) {
    let case = generate::plain_case(seed, is_fragment);
    let [vertex, fragment] = emit::modules(&case);
    (if is_fragment { fragment } else { vertex }, move |input| direct::run(&case, is_fragment, input))
}

/// The seeds of a long run: `AR20C_PROGRAMS` from `AR20C_FIRST_SEED` on, as far as those are set.
pub(crate) fn seeds(default: Range<u64>) -> Range<u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = number("AR20C_FIRST_SEED", default.start);
    first..first + number("AR20C_PROGRAMS", default.end - default.start)
}

pub(crate) fn is_too_large(error: &Error) -> bool {
    error.diagnostics().iter().any(|it| LIMITS.contains(&it.code))
}

pub(crate) fn inputs([vertex, fragment]: &[Vec<u8>; 2]) -> [Input<'_>; 2] {
    [Input::new("vert.spv", vertex), Input::new("frag.spv", fragment)]
}

fn compile(inputs: [Input; 2], flags: &[Flag], options: &Options) -> Result<Program, Error> {
    if !flags.contains(&Flag::Apart) {
        return Ok(Compiler::new().compile(&inputs, options)?.output);
    }
    let [vertex, fragment] = inputs.map(|input| Compiler::new().compile(&[input], options));
    Ok(Program::link([("vert", vertex?.output), ("frag", fragment?.output)], options)?.output)
}

/// The program and what was judged of it, or nothing if it or one of its constants is too large for the hardware.
fn check(case: &Case) -> Result<Option<(Program, Tally)>, String> {
    let (modules, options) = (emit::modules(case), flags::options(&case.flags));
    let lifted = Compiler::new().session(&inputs(&modules), &options, |session| session.lift_all());
    let shaders = lifted.map(|lifted| lifted.output);
    let program = match compile(inputs(&modules), &case.flags, &options) {
        Err(error) if is_too_large(&error) || shaders.as_ref().is_ok_and(|it| is_beyond_fp20(&error, it)) => {
            return Ok(None);
        }
        outcome => outcome.map_err(|error| error.to_string())?,
    };
    let shaders = shaders.map_err(|error| error.to_string())?;
    let code = Checked::new(&program).map_err(|fault| fault.to_string())?;
    let first = TRIALS.end + case.variables.len() as u64;
    let tally = check_pixels([&shaders[0], &shaders[1]], &code, &options, first..first + MORE_TRIALS)?;
    Ok(Some((program, tally)))
}

/// Whether the case has a constant beyond fp20, such as that of a division by 0, and is refused for relying on its size.
fn is_beyond_fp20(error: &Error, shaders: &[Shader]) -> bool {
    let mut constants =
        shaders.iter().flat_map(|it| it.graph.values().filter_map(|value| it.graph.as_const(value)));
    error.to_string().contains("beyond the range of fp20")
        && constants.any(|k| k != 0.0 && !(FP20_MIN_POSITIVE..=FP20_MAX).contains(&k.abs()))
}

/// What stays of a failure while its program shrinks: the words of its message, without those that hold numbers.
fn kind(failure: &str) -> String {
    let errors = failure.lines().filter(|line| !line.contains("warning[") && !line.starts_with(' '));
    let words = errors.take(1).flat_map(|line| line.split(' '));
    let is_plain = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || c == '(');
    words.filter(is_plain).collect::<Vec<_>>().join(" ")
}

/// What `check` gives for each seed. Panics at the end if a program failed, after shrinking some of each kind and
/// writing their `modules`.
fn check_each<T>(
    seeds: Range<u64>,
    modules: fn(&Case) -> [Vec<u8>; 2],
    check: impl Fn(&Case, u64) -> Result<T, String>,
    mut passed: impl FnMut(T),
) {
    let mut failures = BTreeMap::<String, Vec<u64>>::new();
    for seed in seeds {
        let check = |case: &Case| {
            catch_unwind(AssertUnwindSafe(|| check(case, seed))).unwrap_or_else(|_| Err("a panic".into()))
        };
        let Err(failure) = check(&generate::case(seed)).map(&mut passed) else { continue };
        let alike = failures.entry(kind(&failure)).or_default();
        alike.push(seed);
        if alike.len() <= MOST_SHRUNK {
            let fails_alike = |case: &Case| check(case).is_err_and(|other| kind(&other) == kind(&failure));
            let case = shrink::shrink(generate::case(seed), fails_alike);
            let command = write(seed, modules(&case), &case.flags);
            println!("seed {seed}: {}\n  {command}\n", check(&case).err().unwrap_or_default().trim_end());
        }
    }
    for (kind, seeds) in &failures {
        println!("{} failed, from {:?}: {kind}", seeds.len(), &seeds[..seeds.len().min(40)]);
    }
    assert!(failures.is_empty(), "random programs failed");
}

/// Writes the modules of a seed, and gives the command that compiles them.
fn write(seed: u64, modules: [Vec<u8>; 2], flags: &[Flag]) -> String {
    let folder = Path::new("target/random").join(seed.to_string());
    std::fs::create_dir_all(&folder).unwrap();
    let mut command = String::from("ar20c compile --verify -o a.ar20");
    for (name, module) in ["vert.spv", "frag.spv"].into_iter().zip(modules) {
        std::fs::write(folder.join(name), module).unwrap();
        command += &format!(" {}", folder.join(name).display());
    }
    flags.iter().for_each(|flag| command += &format!(" {flag}"));
    command
}

/// What a run has covered.
#[derive(Debug, Default)]
struct Summary {
    compiled: u64,
    too_large: u64,
    with_spills: u64,
    with_several_passes: u64,
    with_reloads: u64,
    with_discard: u64,
    tally: Tally,
}

fn run(seeds: Range<u64>) -> Summary {
    let mut summary = Summary::default();
    let count = |outcome: Option<(Program, Tally)>| {
        let Some((program, tally)) = outcome else { return summary.too_large += 1 };
        let fragment = program.fragment.unwrap();
        summary.compiled += 1;
        summary.with_spills += u64::from(fragment.spill_slots > 0);
        summary.with_several_passes += u64::from(fragment.passes.len() > 1);
        summary.with_reloads += u64::from(fragment.passes.iter().any(|it| !it.reloads.is_empty()));
        summary.with_discard += u64::from(fragment.discards);
        summary.tally += tally;
    };
    check_each(seeds, emit::modules, |case, _| check(case), count);
    println!("{summary:#?}");
    summary
}

#[test]
fn random_programs_draw_what_their_ir_computes() {
    let summary = run(0..200);
    assert!(summary.too_large < 10 && summary.tally.judged * 2 > summary.tally.pixels, "{summary:?}");
    assert!(summary.with_spills > 0 && summary.with_several_passes > 0 && summary.with_discard > 0);
    assert!(summary.with_reloads > 0);
}

#[test]
fn verify_grants_what_the_rule_does() {
    // Plain products that overflow at a vertex, a varying that is exact there, and a source's own NaN.
    for seed in [18205, 53087, 66103, 32324] {
        check(&generate::case(seed)).unwrap();
    }
}

#[test]
#[ignore = "needs time; tools/random-programs runs it with more programs"]
fn many_random_programs() {
    run(seeds(200..700));
}
