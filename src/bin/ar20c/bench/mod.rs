//! `ar20c bench`: how fast the compiler is on the user's own modules.
//!
//! Times are also given in P, the time that rspirv's streaming parser takes on the same modules in the same
//! process, which makes figures from different machines comparable.

mod cases;
mod summary;

use std::hint::black_box;
use std::panic;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ar20c::{Code, Compiler, Error, Options};
use serde::Serialize;

use crate::files;
use crate::options::CompileOptions;
use crate::report::{Failure, Outcome, Reporter};
use cases::Case;
use summary::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with modules at any depth; NAME.vert.spv pairs with NAME.frag.spv, and vert.spv with frag.spv
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// How often to time each case; the shortest time counts
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,

    #[command(flatten)]
    options: CompileOptions,
}

/// The times of one case, in microseconds.
#[derive(Serialize)]
struct Measured {
    name: String,
    modules: usize,
    instructions: u64,
    parse_us: f64,
    /// From SPIR-V bytes to container bytes.
    compile_us: f64,
    /// `compile_us` in P.
    ratio: f64,
    /// In the order of [`Compiler::passes`].
    #[serde(serialize_with = "summary::by_pass")]
    passes_us: Vec<f64>,
}

#[derive(Serialize)]
struct Skipped {
    name: String,
    reason: String,
}

pub fn run(args: Args, reporter: &Reporter) -> Outcome {
    let refuse = |code, message| Failure::file(files::name(&args.folder), code, message);
    let cases = cases::find(&args.folder)
        .map_err(|error| refuse(Code::Io, format!("cannot read the folder: {error}")))?;
    let options = args.options.to_options();
    let (mut measured, mut skipped) = (Vec::new(), Vec::new());
    for case in cases {
        let reason = match measure(&case, &options, args.repeat) {
            Ok(Some(times)) => {
                measured.push(times);
                continue;
            }
            Ok(None) => "rspirv cannot parse it".to_owned(),
            Err(error) if error.is_internal() => return Err(error.into()),
            Err(error) => error.to_string().lines().next().unwrap_or_default().to_owned(),
        };
        reporter.remark(&format!("skipped {}: {reason}", case.name));
        skipped.push(Skipped { name: case.name, reason });
    }
    if measured.is_empty() {
        return Err(refuse(Code::BadOption, "the folder has no `.spv` module that compiles".to_owned()));
    }
    let report = Report::new(measured, skipped);
    files::print(if args.json { report.to_json() } else { report.to_string() })
}

fn measure(case: &Case, options: &Options, repeat: u32) -> Result<Option<Measured>, Error> {
    let inputs = case.inputs();
    let compile = |compiler: &mut Compiler| {
        compiler.compile(&inputs, options).map(|compiled| compiler.write_container(&compiled.output))
    };
    // The whole is timed apart from its passes, so that it does not pay for their clocks.
    let (mut plain, mut timed) = (Compiler::new(), Compiler::new());
    timed.time_passes();
    compile(&mut plain)?;
    // rspirv panics on some modules that it should only reject.
    let Ok(Some(instructions)) = panic::catch_unwind(|| case.parse()) else { return Ok(None) };

    let (mut parse_us, mut compile_us) = (f64::INFINITY, f64::INFINITY);
    let mut passes_us = vec![f64::INFINITY; Compiler::passes().count()];
    for _ in 0..repeat {
        parse_us = parse_us.min(time(|| case.parse()));
        compile_us = compile_us.min(time(|| compile(&mut plain)));
        compile(&mut timed)?;
        for (least, (_, taken)) in passes_us.iter_mut().zip(timed.take_times()) {
            *least = least.min(microseconds(taken));
        }
    }
    let (name, modules, ratio) = (case.name.clone(), case.modules.len(), compile_us / parse_us);
    Ok(Some(Measured { name, modules, instructions, parse_us, compile_us, ratio, passes_us }))
}

fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    microseconds(start.elapsed().max(Duration::from_nanos(1)))
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}
