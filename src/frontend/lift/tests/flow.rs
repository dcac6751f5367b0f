//! Random structured programs, run directly and through the lifter.

use super::{Unroll, lifted_with, live_refusals, run};
use crate::model::dice::Dice;
use crate::model::options::Options;
use crate::testing::{random, tools};

fn check(seed: u64, transform: impl Fn(Vec<u8>) -> Vec<u8>) {
    let (mut dice, is_fragment) = (Dice(seed), seed.is_multiple_of(2));
    let (module, run_directly) = random::plain(seed, is_fragment);
    let bytes = transform(module);
    for &unroll in &[Unroll::Eager, Unroll::Small, Unroll::Never][..if is_fragment { 1 } else { 3 }] {
        let (shader, _) = lifted_with(&bytes, &Options::default(), unroll)
            .unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        assert_eq!(live_refusals(&shader).first(), None, "seed {seed}");
        for _ in 0..12 {
            let input = [(); 4].map(|()| dice.below(8) as f32);
            assert_eq!(run(&shader, &input), run_directly(input), "seed {seed}, {unroll:?}");
        }
    }
}

#[test]
fn random_control_flow_computes_what_it_says() {
    random::seeds(0..120).for_each(|seed| check(seed, |bytes| bytes));
}

#[test]
#[ignore = "needs spirv-opt"]
fn random_control_flow_survives_phis_and_merged_returns() {
    const PASSES: [&str; 9] = [
        "--wrap-opkill",
        "--eliminate-dead-branches",
        "--merge-return",
        "--inline-entry-points-exhaustive",
        "--eliminate-dead-functions",
        "--private-to-local",
        "--ssa-rewrite",
        "--eliminate-dead-code-aggressive",
        "--merge-blocks",
    ];
    let optimized = std::cell::Cell::new(0);
    let optimize = |bytes: Vec<u8>| {
        tools::optimized(&bytes, &PASSES).inspect(|_| optimized.set(optimized.get() + 1)).unwrap_or(bytes)
    };
    (1000..1300).for_each(|seed| check(seed, optimize));
    assert!(optimized.get() >= 280, "spirv-opt took only {} of 300 programs", optimized.get());
}
