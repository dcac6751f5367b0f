//! The forms in which tools write one shader draw alike: the code of each is checked against the IR of the plain one.

use std::path::Path;

use crate::sim::Checked;
use crate::testing::{random, testdata, tools};
use crate::verify::numeric::{Tally, check_pixels};
use crate::{Compiler, Options};

fn optimized(module: &[u8]) -> Vec<u8> {
    tools::optimized(module, &["-O"]).expect("spirv-opt takes it")
}

/// Nothing is judged of a form that is too large for the hardware.
fn compare(plain: &[Vec<u8>; 2], form: &[Vec<u8>; 2]) -> Result<Tally, String> {
    let options = Options::default();
    let program = match Compiler::new().compile(&random::inputs(form), &options) {
        Err(error) if random::is_too_large(&error) => return Ok(Tally::default()),
        outcome => outcome.map_err(|error| error.to_string())?.output,
    };
    let lifted = Compiler::new().session(&random::inputs(plain), &options, |session| session.lift_all());
    let shaders = lifted.unwrap().output;
    check_pixels([&shaders[0], &shaders[1]], &Checked::new(&program).unwrap(), &options, 0..6)
}

/// The two sources of each pair in the gallery that is written for Vulkan.
fn gallery() -> Vec<[String; 2]> {
    let cases = std::fs::read_to_string("testdata/gallery/cases.toml").unwrap();
    let pair = |(fragment, _): (String, _)| {
        let name = Path::new(&fragment).file_stem()?.to_str()?;
        let table = cases.split(&format!("[{name}]")).nth(1).and_then(|rest| rest.split("\n[").next());
        let partner = table.and_then(|table| table.split("vertex = \"").nth(1)?.split('"').next());
        let vertex = format!("testdata/gallery/{}.vert", partner.unwrap_or(name));
        let is_for_vulkan = !table.is_some_and(|table| table.contains("flavour"));
        (fragment.ends_with(".frag") && is_for_vulkan).then(|| [vertex, fragment.clone()])
    };
    testdata::files("gallery/").into_iter().filter_map(pair).collect()
}

#[test]
#[ignore = "needs glslangValidator and spirv-opt"]
fn plain_debug_and_optimized_forms_draw_alike() {
    let mut tally = Tally::default();
    for sources in gallery() {
        let [plain, debug] = [&["-V"][..], &["-V", "-gVS"]].map(|arguments| {
            sources
                .each_ref()
                .map(|source| tools::output_of("glslangValidator", arguments, source.as_ref()).expect(source))
        });
        for form in [&plain, &debug, &plain.each_ref().map(|module| optimized(module))] {
            let judged = compare(&plain, form).unwrap_or_else(|error| panic!("{}: {error}", sources[1]));
            assert!(judged.pixels > 0, "{} does not fit", sources[1]);
            tally += judged;
        }
    }
    println!("{tally:?}");
    assert!(tally.judged * 3 > tally.pixels, "{tally:?}");
}

#[test]
#[ignore = "needs spirv-opt"]
fn random_programs_draw_alike_after_spirv_opt() {
    let (mut tally, mut failures) = (Tally::default(), String::new());
    for seed in random::seeds(0..150) {
        let plain = random::modules(seed);
        match compare(&plain, &plain.each_ref().map(|module| optimized(module))) {
            Ok(judged) => tally += judged,
            Err(error) => failures += &format!("seed {seed}: {error}\n"),
        }
    }
    println!("{tally:?}");
    assert!(failures.is_empty() && tally.judged * 2 > tally.pixels, "{failures}");
}
