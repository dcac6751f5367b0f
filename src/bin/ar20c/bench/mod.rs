//! `ar20c bench`: how fast the compiler is on the user's own modules.
//!
//! Times are also given in P, the time that rspirv's streaming parser takes on the same modules in the same
//! process, which makes figures from different machines comparable.

mod cases;
mod strip;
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

#[derive(Serialize)]
struct Measured {
    name: String,
    modules: usize,
    #[serde(flatten)]
    as_built: Times,
    /// Without debug information, which adds more to P than to a compile.
    stripped: Times,
}

/// The times of one case in one form, in microseconds.
#[derive(Serialize)]
struct Times {
    instructions: u64,
    parse_us: f64,
    /// From SPIR-V bytes to container bytes.
    compile_us: f64,
    /// `compile_us` in P.
    ratio: f64,
    /// naga's SPIR-V reader, if this build has it and it takes the modules.
    #[serde(skip_serializing_if = "Option::is_none")]
    naga_us: Option<f64>,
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
    let Some(as_built) = measure_form(case, options, repeat)? else { return Ok(None) };
    let Some(stripped) = measure_form(&case.stripped(), options, repeat)? else { return Ok(None) };
    Ok(Some(Measured { name: case.name.clone(), modules: case.modules.len(), as_built, stripped }))
}

fn measure_form(case: &Case, options: &Options, repeat: u32) -> Result<Option<Times>, Error> {
    // The whole is timed apart from its passes, so that it does not pay for their clocks.
    let (mut plain, mut timed) = (Compiler::new(), Compiler::new());
    timed.time_passes();
    case.compile(&mut plain, options)?;
    // rspirv panics on some modules that it should only reject.
    let Ok(Some(instructions)) = panic::catch_unwind(|| case.parse()) else { return Ok(None) };

    let (mut parse_us, mut compile_us) = (f64::INFINITY, f64::INFINITY);
    let mut passes_us = vec![f64::INFINITY; Compiler::passes().count()];
    for _ in 0..repeat {
        parse_us = parse_us.min(time(|| case.parse()));
        compile_us = compile_us.min(time(|| case.compile(&mut plain, options)));
        case.compile(&mut timed, options)?;
        for (least, (_, taken)) in passes_us.iter_mut().zip(timed.take_times()) {
            *least = least.min(microseconds(taken));
        }
    }
    let (ratio, naga_us) = (compile_us / parse_us, measure_naga(case, repeat));
    Ok(Some(Times { instructions, parse_us, compile_us, ratio, naga_us, passes_us }))
}

#[cfg(feature = "bench-naga")]
fn measure_naga(case: &Case, repeat: u32) -> Option<f64> {
    let is_read = panic::catch_unwind(|| case.read_with_naga()).unwrap_or(false);
    is_read.then(|| (0..repeat).map(|_| time(|| case.read_with_naga())).fold(f64::INFINITY, f64::min))
}

#[cfg(not(feature = "bench-naga"))]
fn measure_naga(_: &Case, _: u32) -> Option<f64> {
    None
}

fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    microseconds(start.elapsed().max(Duration::from_nanos(1)))
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}
