//! `ar20c run`: draws with the simulator.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use ar20c::bind::Recording;
use ar20c::debug::{Debugger, View};
use ar20c::draw::Draw;

use crate::files;
use crate::report::{Failure, Outcome, Reporter};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("view").multiple(true).conflicts_with_all(["replay", "words"]))]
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

    /// Draw a variable of the fragment shader: the last value that it gets, or that this line gives it
    #[arg(long, value_name = "NAME[:LINE]", group = "view")]
    show: Option<String>,

    /// Draw how far the colour, or the variable of `--show`, is from an f32 reference
    #[arg(long, group = "view")]
    error: bool,

    /// The numbers that black and white stand for [default: 0,1, or 0,0.0625 with --error]
    #[arg(long, value_name = "LOW,HIGH", requires = "view", allow_hyphen_values = true, value_parser = pair::<f32>)]
    range: Option<[f32; 2]>,

    /// Where to write the picture; `-` is standard output
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
}

/// Two numbers with a comma between them.
pub fn pair<T: FromStr>(text: &str) -> Result<[T; 2], &'static str> {
    let numbers =
        text.split_once(',').and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    numbers.ok_or("expected two numbers with a comma between them")
}

/// The draw in the file at `draw`, or the default one for the container at `program`, and the path that messages name.
pub fn read_draw<'a>(draw: Option<&'a Path>, program: &'a Path) -> Outcome<(Draw, &'a Path)> {
    let (path, text) = (draw.unwrap_or(program), draw.map_or(Ok("{}".to_owned()), files::read_text)?);
    let folder = path.parent().unwrap_or(Path::new(""));
    let read = |file: &str| match files::read(&folder.join(file)) {
        Err(Failure::Refused(error)) => Err(error),
        outcome => Ok(outcome.expect("reading a file fails only with a diagnostic")),
    };
    Ok((Draw::from_json(&files::name(path), &text, read)?, path))
}

impl Args {
    fn view(&self) -> Option<View> {
        let mut view = View::default();
        (view.variable, view.error, view.range) = (self.show.clone(), self.error, self.range);
        let split = self.show.as_deref().and_then(|text| text.rsplit_once(':'));
        if let Some((name, Ok(line))) = split.map(|(name, line)| (name, line.parse())) {
            (view.variable, view.line) = (Some(name.to_owned()), Some(line));
        }
        (view.variable.is_some() || view.error).then_some(view)
    }
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    files::keep_inputs(args.draw.iter().chain([&args.file]), [&args.output])?;
    let program = files::read_program(&args.file)?;
    let (draw, path) = read_draw(args.draw.as_deref(), &args.file)?;
    if let Some(view) = args.view() {
        let debugger = Debugger::new(&program, &draw).map_err(|error| files::about(path, error))?;
        let (image, range) = debugger.show(&view).map_err(|error| files::about(&args.file, error))?;
        reporter.remark(&match range {
            Some([_, most]) if view.error => format!("the greatest distance from f32 is {most}"),
            Some([least, most]) => format!("the values go from {least} to {most}"),
            None => "no pixel has a value".to_owned(),
        });
        return files::write(&args.output, image.to_png());
    }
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
    let picture = replayed.unwrap_or(program).picture(&draw).map_err(|error| files::about(path, error))?;
    let dump = args.dump_words.iter().zip(recording).map(|(to, words)| (to, words.to_string().into_bytes()));
    files::write_all(&dump.chain([(&args.output, picture.image.to_png())]).collect::<Vec<_>>())?;
    picture.undefined.map_or(Ok(()), |error| Err(files::about(path, error)))
}
