//! `ar20c glsl`: GLSL to SPIR-V, by way of the user's glslangValidator.

use std::path::{Path, PathBuf};

use ar20c::{GlslSource, Glslang, Stage};

use crate::files;
use crate::report::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A vertex and a fragment shader, or one shader
    #[arg(required = true, num_args = 1..=2, value_name = "SHADER")]
    shaders: Vec<PathBuf>,

    /// The folder that gets vert.spv and frag.spv
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,

    /// The stage of a single shader, if its name does not end in .vert or .frag
    #[arg(long, value_name = "vertex|fragment")]
    stage: Option<Stage>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Search this folder for #include files
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,

    /// The glslangValidator to run
    #[arg(long, value_name = "PATH", default_value = "glslangValidator")]
    glslang: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let stages = stages(&args)?;
    let mut texts = Vec::new();
    for path in &args.shaders {
        // GLSL is ASCII outside its comments, so their encoding does not matter.
        texts.push((files::name(path), String::from_utf8_lossy(&files::read(path)?).into_owned()));
    }
    let mut sources: Vec<GlslSource> =
        stages.iter().zip(&texts).map(|(&stage, (name, text))| GlslSource::new(stage, name, text)).collect();
    sources.sort_by_key(|source| source.stage);

    let mut glslang = Glslang::default();
    glslang.program = args.glslang;
    glslang.defines = args.defines;
    glslang.include_folders = args.include_folders;
    let modules = match sources[..] {
        [vertex, fragment] => glslang.compile_pair(vertex, fragment)?.to_vec(),
        _ => vec![glslang.compile(sources[0])?],
    };
    files::create_folder(&args.out)?;
    let name = |source: &GlslSource| if source.stage == Stage::Vertex { "vert.spv" } else { "frag.spv" };
    files::write_all(
        &sources.iter().map(|source| args.out.join(name(source))).zip(modules).collect::<Vec<_>>(),
    )
}

/// The stage of each shader. A pair is vertex first, unless both names say otherwise.
fn stages(args: &Args) -> Outcome<Vec<Stage>> {
    let named = |path: &Path| path.extension()?.to_str()?.parse().ok();
    match (&args.shaders[..], args.stage) {
        ([only], stage) => stage
            .or_else(|| named(only))
            .map(|stage| vec![stage])
            .ok_or_else(|| Failure::Usage("one shader needs `--stage vertex` or `--stage fragment`".into())),
        ([first, second], None)
            if (named(first), named(second)) == (Some(Stage::Fragment), Some(Stage::Vertex)) =>
        {
            Ok(vec![Stage::Fragment, Stage::Vertex])
        }
        (_, None) => Ok(vec![Stage::Vertex, Stage::Fragment]),
        (_, Some(_)) => {
            Err(Failure::Usage("`--stage` is for a single shader; a pair is VERTEX FRAGMENT".into()))
        }
    }
}
