//! `ar20c run`: draws with the simulator.

use std::path::{Path, PathBuf};

use ar20c::draw::Draw;

use crate::files;
use crate::report::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A container with both stages; `-` is standard input
    file: PathBuf,

    /// The size, uniforms, attributes and textures; the default is one triangle that covers 256 by 256 pixels
    #[arg(long, value_name = "DRAW.json")]
    draw: Option<PathBuf>,

    /// Where to write the picture; `-` is standard output
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    files::keep_inputs(args.draw.iter().chain([&args.file]), [&args.output])?;
    let program = files::read_program(&args.file)?;
    let path = args.draw.as_deref().unwrap_or(&args.file);
    let text = args.draw.as_deref().map_or(Ok("{}".to_owned()), files::read_text)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let read = |file: &str| match files::read(&folder.join(file)) {
        Err(Failure::Refused(error)) => Err(error),
        outcome => Ok(outcome.expect("reading a file fails only with a diagnostic")),
    };
    let draw = Draw::from_json(&files::name(path), &text, read)?;
    let picture = program.draw(&draw).map_err(|error| files::about(path, error))?;
    files::write(&args.output, picture.to_png())
}
