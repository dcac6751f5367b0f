//! `ar20c glsl`: GLSL to SPIR-V.

use std::path::{Path, PathBuf};

use ar20c::{Input, Options, Stage};

use crate::files;
use crate::options::WarningOptions;
use crate::report::{Failure, Outcome, Reporter};
use crate::sources::GlslOptions;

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

    #[command(flatten)]
    warnings: WarningOptions,

    #[command(flatten)]
    glsl: GlslOptions,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let stages = stages(&args)?;
    let texts = args.shaders.iter().map(|path| Ok((files::name(path), files::read(path)?)));
    let texts = texts.collect::<Outcome<Vec<_>>>()?;
    let inputs: Vec<Input> = stages
        .iter()
        .zip(&texts)
        .map(|(&stage, (name, text))| Input::new(name, text).for_stage(stage))
        .collect();
    let options = args.warnings.over(Options::default());
    let translated = reporter.warnings(args.glsl.glslang().to_spirv(&inputs, &options)?);
    translated.included.iter().for_each(|path| files::protect(path));

    files::create_folder(&args.out)?;
    let path = |&stage: &Stage| args.out.join(if stage == Stage::Vertex { "vert.spv" } else { "frag.spv" });
    files::write_all(&stages.iter().map(path).zip(translated.modules).collect::<Vec<_>>())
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
