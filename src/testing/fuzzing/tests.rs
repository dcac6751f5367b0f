//! The inputs that the fuzzers start from, and those on which they once found a fault.

use std::path::Path;

use super::*;
use crate::testing::random;
use crate::testing::testdata::files;

type Entry = fn(&[u8]);

const TARGETS: &[(&str, Entry)] = &[
    ("spirv", spirv),
    ("container", container),
    ("ar20_bin", ar20_bin),
    ("ir_text", ir_text),
    ("assembly", assembly),
    ("pipeline", pipeline),
    #[cfg(feature = "glsl")]
    ("glsl", glsl),
];

/// Sound inputs, each with its target: the files of `testdata/`, and all forms of some random programs.
fn seeds(programs: u64) -> Vec<(&'static str, Vec<u8>)> {
    let mut seeds = Vec::new();
    for (target, part) in [
        ("spirv", ".spv"),
        ("container", ".ar20"),
        ("ar20_bin", ".bin"),
        ("ir_text", ".ir"),
        ("pipeline", ".pipeline.json"),
    ] {
        seeds.extend(files(part).into_iter().map(|(_, bytes)| (target, bytes)));
    }
    if cfg!(feature = "glsl") {
        for ((_, vertex), (_, fragment)) in files(".vs").into_iter().zip(files(".fs")) {
            seeds.push(("glsl", [&vertex[..], &fragment].join(&0)));
            seeds.extend([("glsl", vertex), ("glsl", fragment)]);
        }
        let including =
            "#include \"a\"\nvoid main() { A; }\0#include <a>\0#pragma once\nfloat x = B(1);\0A=x++";
        seeds.push(("glsl", including.into()));
    }
    let lit = ["shaders/lit.vert.spv", "shaders/lit.frag.spv"].map(|name| files(name).remove(0).1);
    let options = Options { whole_uniforms: true, ..Options::default() };
    for modules in (0..programs).map(random::modules).chain([lit]) {
        seeds.push(("spirv", modules.concat()));
        let inputs = modules.each_ref().map(|module| Input::new("a.spv", module));
        for inputs in [&inputs[..1], &inputs[1..], &inputs] {
            let texts = Compiler::new().ir(inputs, &options).unwrap().output;
            seeds.extend(texts.into_iter().map(|(_, text)| ("ir_text", text.into_bytes())));
            let Ok(compiled) = Compiler::new().compile(inputs, &options) else { continue };
            let (program, whole) = (&compiled.output, compiled.output.to_container());
            seeds.extend([("container", loose::take_apart(&whole)), ("container", whole)]);
            seeds.extend(program.to_cgbin(&options).map(|cgbin| ("container", cgbin.output)));
            let code = [program.fragment_code(), program.vertex_code(), program.link_code()];
            seeds.extend(
                code.into_iter()
                    .flatten()
                    .chain(program.to_stream(&Default::default()).map(|it| it.output))
                    .map(|it| ("ar20_bin", it)),
            );
            let texts = program.to_assembly(&options).into_iter().flat_map(|texts| texts.output);
            seeds.extend(texts.map(|(_, text)| ("assembly", text.into_bytes())));
        }
    }
    seeds
}

#[test]
fn every_target_passes_its_seeds_and_its_past_findings() {
    let seeds = seeds(3);
    for &(name, target) in TARGETS {
        let own: Vec<_> = seeds.iter().filter(|(owner, _)| *owner == name).collect();
        assert!(!own.is_empty(), "{name} has no seed");
        own.into_iter().for_each(|(_, seed)| target(seed));
        for (path, finding) in files(&format!("findings/{name}/")) {
            println!("{path}");
            target(&finding);
        }
    }
}

#[test]
fn the_parts_of_a_container_load_as_the_whole_does() {
    let whole = files("v1.ar20").remove(0).1;
    let again = loose::put_together(&loose::take_apart(&whole)).unwrap();
    assert_eq!(Program::from_container(&again).unwrap(), Program::from_container(&whole).unwrap());
}

#[test]
#[ignore = "needs a folder to write to; tools/fuzz runs it"]
fn the_seeds_are_written() {
    for (target, seed) in seeds(24) {
        let folder = Path::new("target/fuzz/seeds").join(target);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&seed))), seed).unwrap();
    }
    assert_eq!(Path::new("target/fuzz/seeds").read_dir().unwrap().count(), TARGETS.len());
}
