//! Compile speed, beside rspirv's streaming parser and naga's SPIR-V reader on the same modules.
//!
//! ```text
//! cargo bench                                  # testdata/shaders
//! cargo bench --features bench-naga            # with naga
//! AR20C_BENCH_DIR=my/shaders cargo bench       # any folder of modules
//! ```

#[path = "../../src/bin/ar20c/bench/cases.rs"]
mod cases;
mod growing;
#[path = "../../src/bin/ar20c/bench/strip.rs"]
mod strip;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ar20c::{Compiler, Options};
use criterion::{BenchmarkId, Criterion, Throughput};

use cases::Case;

/// The number of taps in each shader of the growing series.
const SIZES: [u32; 5] = [4, 12, 40, 120, 400];

/// How many of the slowest cases are timed alone.
const TAIL: usize = 3;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20)
        .configure_from_args();

    let testdata = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("testdata/shaders");
    let folder = std::env::var_os("AR20C_BENCH_DIR").map_or_else(testdata, PathBuf::from);
    let mut cases = cases::find(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    cases.retain(|case| compile(&mut Compiler::new(), case).is_some() && case.parse().is_some());
    assert!(!cases.is_empty(), "{} has no module that compiles", folder.display());
    let stripped: Vec<Case> = cases.iter().map(Case::stripped).collect();

    for (form, cases) in [("as-built", &cases), ("stripped", &stripped)] {
        let modules = cases.iter().map(|case| case.modules.len() as u64).sum();
        whole(&mut criterion, &format!("{form}/modules"), cases, modules);
        whole(&mut criterion, &format!("{form}/instructions"), cases, instructions(cases));
        passes(&mut criterion, &format!("{form}/passes"), cases);
        for case in tail(cases) {
            let (name, alone) = (format!("{form}/tail/{}", case.name), std::slice::from_ref(case));
            whole(&mut criterion, &name, alone, instructions(alone));
        }
        #[cfg(feature = "bench-naga")]
        beside_naga(&mut criterion, &format!("{form}/beside-naga"), cases);
    }
    series(&mut criterion);
    criterion.final_summary();
}

fn compile(compiler: &mut Compiler, case: &Case) -> Option<Vec<u8>> {
    case.compile(compiler, &Options::default()).ok()
}

/// The cases that take the most P, by the best of a few runs.
fn tail(cases: &[Case]) -> Vec<&Case> {
    fn best<T>(mut work: impl FnMut() -> T) -> f64 {
        let once = |_| {
            let start = Instant::now();
            black_box(work());
            start.elapsed().as_secs_f64()
        };
        (0..3).map(once).fold(f64::INFINITY, f64::min)
    }
    let mut compiler = Compiler::new();
    let ratio = |case| (best(|| compile(&mut compiler, case)) / best(|| case.parse()), case);
    let mut ranked: Vec<(f64, &Case)> = cases.iter().map(ratio).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(TAIL).map(|(_, case)| case).collect()
}

fn compile_all(compiler: &mut Compiler, cases: &[Case]) {
    for case in cases {
        black_box(compile(compiler, case).expect("the case compiles"));
    }
}

fn instructions(cases: &[Case]) -> u64 {
    cases.iter().filter_map(Case::parse).sum()
}

fn whole(criterion: &mut Criterion, name: &str, cases: &[Case], elements: u64) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(elements));
    group.bench_function("rspirv-parse", |bencher| bencher.iter(|| instructions(cases)));
    let mut compiler = Compiler::new();
    group.bench_function("ar20c", |bencher| bencher.iter(|| compile_all(&mut compiler, cases)));
}

/// naga refuses combined image samplers and some debug information, and a refusal is quick. So all three are timed
/// on just the modules that it reads, each as a program of its own.
#[cfg(feature = "bench-naga")]
fn beside_naga(criterion: &mut Criterion, name: &str, cases: &[Case]) {
    let read = Case::read_with_naga;
    let modules = cases.iter().flat_map(|case| &case.modules);
    let mut alone: Vec<Case> =
        modules.map(|module| Case { name: name.into(), modules: vec![module.clone()] }).collect();
    let all = alone.len();
    alone.retain(|case| read(case) && compile(&mut Compiler::new(), case).is_some());
    eprintln!("{name}: {} of {all} modules", alone.len());
    if !alone.is_empty() {
        let elements = instructions(&alone);
        whole(criterion, name, &alone, elements);
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(elements));
        group.bench_function("naga-read", |bencher| bencher.iter(|| alone.iter().all(read)));
    }
}

fn passes(criterion: &mut Criterion, name: &str, cases: &[Case]) {
    let mut compiler = Compiler::new();
    compiler.time_passes();
    let mut time = |pass: usize, repeats: u64| {
        (0..repeats).for_each(|_| compile_all(&mut compiler, cases));
        compiler.take_times()[pass].1
    };
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(instructions(cases)));
    // Criterion sizes a run by the time that it is told, and each sample here runs all the other passes too.
    group.warm_up_time(Duration::from_millis(10)).measurement_time(Duration::from_millis(100));
    for (index, (pass, _)) in Compiler::passes().enumerate() {
        if !time(index, 1).is_zero() {
            group.bench_function(pass, |bencher| bencher.iter_custom(|repeats| time(index, repeats)));
        }
    }
}

/// The time for each instruction should stay level as the shader grows.
fn series(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("growing");
    for taps in SIZES {
        let cases = [Case { name: format!("{taps} taps"), modules: vec![growing::filter(taps)] }];
        let mut compiler = Compiler::new();
        group.throughput(Throughput::Elements(instructions(&cases)));
        group.bench_function(BenchmarkId::new("rspirv-parse", taps), |bencher| {
            bencher.iter(|| instructions(&cases))
        });
        group.bench_function(BenchmarkId::new("ar20c", taps), |bencher| {
            bencher.iter(|| compile_all(&mut compiler, &cases));
        });
    }
}
