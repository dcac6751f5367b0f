//! The time from GLSL text to a `.cgbin`, over the time from SPIR-V.
//!
//! ```text
//! AR20C_BENCH_DIR=../shared/corpus/apps cargo bench --bench glsl
//! ```
//!
//! Each folder in that one is a case, with GLSL ES in `vendor/vert.glsl` and `vendor/frag.glsl`, and the same shaders in
//! `vert.spv` and `frag.spv`. Without the variable, three small shaders are timed against their own modules.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ar20c::{Compiler, GlslSource, Glslang, Input, Options, Stage};

/// Each time is the best of this many runs.
const RUNS: usize = 7;

struct Shader {
    stage: Stage,
    text: String,
    spirv: Vec<u8>,
}

fn translate(stage: Stage, text: &str) -> Option<Vec<u8>> {
    // No program has an empty name, so a version that needs glslangValidator is left out.
    let mut glslang = Glslang::default();
    glslang.program = PathBuf::new();
    glslang.compile(GlslSource::new(stage, "shader", text)).ok()
}

/// What `CgDrv_Compile` does with a module.
fn cgbin(spirv: &[u8]) -> Option<Vec<u8>> {
    let mut options = Options::default();
    (options.pragmas, options.whole_uniforms) = (true, true);
    let program = Compiler::new().compile(&[Input::new("shader", spirv)], &options).ok()?.output;
    Some(program.to_cgbin(&options).ok()?.output)
}

fn cases(folder: &Path) -> Vec<Shader> {
    let mut shaders = Vec::new();
    for case in fs::read_dir(folder).expect("AR20C_BENCH_DIR is a folder").flatten().map(|entry| entry.path())
    {
        for (stage, name) in [(Stage::Vertex, "vert"), (Stage::Fragment, "frag")] {
            let text = fs::read_to_string(case.join(format!("vendor/{name}.glsl")));
            if let (Ok(text), Ok(spirv)) = (text, fs::read(case.join(format!("{name}.spv")))) {
                shaders.push(Shader { stage, text, spirv });
            }
        }
    }
    shaders
}

fn own() -> Vec<Shader> {
    let sources = [
        (Stage::Vertex, include_str!("../testdata/glsl/tour100.vs")),
        (
            Stage::Vertex,
            "attribute vec4 position; uniform mat4 model; void main() { gl_Position = model * position; }",
        ),
        (
            Stage::Fragment,
            "uniform sampler2D image; varying lowp vec2 uv; void main() { gl_FragColor = texture2D(image, uv); }",
        ),
    ];
    let shader = |(stage, text): (Stage, &str)| {
        Some(Shader { stage, text: text.into(), spirv: translate(stage, text)? })
    };
    sources.into_iter().filter_map(shader).collect()
}

/// The seconds from SPIR-V, from text, and of the front end alone. They take turns, so that a busy machine slows all.
fn time(shader: &Shader) -> Option<[f64; 3]> {
    let mut best = [f64::INFINITY; 3];
    for _ in 0..RUNS {
        let start = Instant::now();
        black_box(cgbin(&shader.spirv)?);
        let from_spirv = start.elapsed();
        let spirv = translate(shader.stage, &shader.text)?;
        let front_end = start.elapsed() - from_spirv;
        black_box(cgbin(&spirv)?);
        let times = [from_spirv, start.elapsed() - from_spirv, front_end];
        best = std::array::from_fn(|index| best[index].min(times[index].as_secs_f64()));
    }
    Some(best)
}

fn main() {
    let shaders = std::env::var_os("AR20C_BENCH_DIR").map_or_else(own, |folder| cases(Path::new(&folder)));
    let times: Vec<[f64; 3]> = shaders.iter().filter_map(time).collect();
    assert!(!times.is_empty(), "no shader compiles");
    let mean = |index: usize| 1e6 * times.iter().map(|time| time[index]).sum::<f64>() / times.len() as f64;
    let mut ratios: Vec<f64> = times.iter().map(|time| time[1] / time[0]).collect();
    ratios.sort_by(f64::total_cmp);
    let geometric = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("{} of {} shaders compile by both routes", times.len(), shaders.len());
    println!(
        "mean: {:.0} us from SPIR-V, {:.0} us from text, {:.0} us of it in the front end",
        mean(0),
        mean(1),
        mean(2)
    );
    println!(
        "text over SPIR-V: {:.2} in total, {geometric:.2} geometric mean, {:.2} median, {:.2} at worst",
        mean(1) / mean(0),
        ratios[ratios.len() / 2],
        ratios[ratios.len() - 1]
    );
}
