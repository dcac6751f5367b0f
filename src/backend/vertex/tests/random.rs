//! Random programs whose work is all in the vertex stage, compiled with `--verify`.

use super::check_for_loaders;
use crate::model::options::{OptLevel, Options};
use crate::testing::random;
use crate::{Compiler, Input};

/// Nearly all must fit.
fn check(seeds: std::ops::Range<u64>) {
    let mut refused = 0;
    for seed in seeds.clone() {
        let level = [OptLevel::O0, OptLevel::O1, OptLevel::O2][seed as usize % 3];
        let options = Options { level, whole_uniforms: seed % 4 == 0, verify: true, ..Options::default() };
        match Compiler::new().compile(&[Input::new("vert.spv", &random::vertex_module(seed))], &options) {
            Ok(compiled) if options.whole_uniforms => {
                check_for_loaders(&compiled.output.vertex.unwrap(), &compiled.output.interfaces);
            }
            Ok(_) => {}
            Err(error) if random::is_too_large(&error) => refused += 1,
            Err(error) => panic!("seed {seed}: {error}"),
        }
    }
    assert!(refused * 20 <= seeds.count(), "{refused} refusals");
}

#[test]
fn random_vertex_programs_compute_what_their_ir_does() {
    check(0..200);
}

#[test]
#[ignore = "needs a minute"]
fn many_random_vertex_programs() {
    check(random::seeds(200..3000));
}
