//! `ar20c run`: draws with the simulator.

use std::path::{Path, PathBuf};

use ar20c::bind::Recording;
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

    /// Bind the program as a driver would, and draw from those command words alone
    #[arg(long)]
    replay: bool,

    /// Draw from the command words in this file, which has the code and the uniforms; FILE only names the inputs
    #[arg(long, value_name = "WORDS", conflicts_with = "replay")]
    words: Option<PathBuf>,

    /// Also write the words of `--replay`, as `--words` reads them
    #[arg(long, value_name = "WORDS", requires = "replay")]
    dump_words: Option<PathBuf>,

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
    let recording = match &args.words {
        Some(words) => Some(Recording::from_text(&files::name(words), &files::read_text(words)?)?),
        None => args
            .replay
            .then(|| program.record(&draw))
            .transpose()
            .map_err(|error| files::about(path, error))?,
    };
    let replayed = recording.as_ref().map(|recording| program.replayed(recording)).transpose();
    let replayed =
        replayed.map_err(|error| files::about(args.words.as_ref().unwrap_or(&args.file), error))?;
    let picture = replayed.unwrap_or(program).draw(&draw).map_err(|error| files::about(path, error))?;
    let dump = args.dump_words.iter().zip(recording).map(|(to, words)| (to, words.to_string().into_bytes()));
    files::write_all(&dump.chain([(&args.output, picture.to_png())]).collect::<Vec<_>>())
}
