//! `ar20c debug`: the lines and variables of one pixel or vertex.

use std::path::PathBuf;

use ar20c::debug::Debugger;

use crate::report::Outcome;
use crate::{files, run};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Args {
    /// A container that was compiled with debug information; `-` is standard input
    file: PathBuf,

    /// The size, uniforms, attributes and textures; the default is one triangle that covers 256 by 256 pixels
    #[arg(long, value_name = "DRAW.json")]
    draw: Option<PathBuf>,

    /// The pixel to trace, counted from the top left of the picture that `run` draws
    #[arg(long, value_name = "X,Y", group = "subject", value_parser = run::pair::<u32>)]
    pixel: Option<[u32; 2]>,

    /// The vertex to trace, by its index
    #[arg(long, value_name = "N", group = "subject")]
    vertex: Option<u32>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut program = files::read_program(&args.file)?;
    program.load_sources(files::read_source);
    let (draw, path) = run::read_draw(args.draw.as_deref(), &args.file)?;
    let debugger = Debugger::new(&program, &draw).map_err(|error| files::about(path, error))?;
    let trace = match args.pixel {
        Some([x, y]) => debugger.pixel(x, y),
        None => debugger.vertex(args.vertex.unwrap_or_default()),
    };
    let trace = trace.map_err(|error| files::about(&args.file, error))?;
    files::print(if args.json { trace.to_json() } else { trace.to_string() })
}
