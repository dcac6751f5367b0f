//! Sums up the times of all cases.

use std::fmt::{self, Display, Formatter};

use ar20c::Compiler;
use serde::{Serialize, Serializer};

use super::{Measured, Skipped, Times};

/// How many of the slowest cases are named.
const TAIL: usize = 5;

#[derive(Serialize)]
pub(super) struct Report {
    format: &'static str,
    version: u32,
    cases: Vec<Measured>,
    skipped: Vec<Skipped>,
    summary: Summary,
    stripped_summary: Summary,
}

/// The ratios are in P, over the cases.
#[derive(Serialize)]
struct Summary {
    geometric_mean: f64,
    median: f64,
    p90: f64,
    p98: f64,
    max: f64,
    slowest: Vec<Slow>,
    modules_per_second: f64,
    instructions_per_second: f64,
    /// The mean over the cases of each pass's share of the whole, so that no one large case decides it.
    #[serde(serialize_with = "by_pass")]
    pass_shares: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    beside_naga: Option<BesideNaga>,
}

#[derive(Serialize)]
struct Slow {
    name: String,
    ratio: f64,
}

/// Geometric means in P, over just the cases that naga reads.
#[derive(Serialize)]
struct BesideNaga {
    cases: usize,
    naga: f64,
    ar20c: f64,
}

/// One number for each pass, as an object.
pub(super) fn by_pass<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Compiler::passes().map(|(name, _)| name).zip(numbers))
}

fn geometric_mean(numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = numbers.len() as f64;
    (numbers.map(f64::ln).sum::<f64>() / count).exp()
}

impl Summary {
    fn of(cases: &[Measured], form: fn(&Measured) -> &Times) -> Self {
        let sum = |of: &dyn Fn(&Times) -> f64| cases.iter().map(form).map(of).sum::<f64>();
        let mut ranked: Vec<&Measured> = cases.iter().collect();
        ranked.sort_by(|a, b| form(a).ratio.total_cmp(&form(b).ratio));
        let percentile = |percent: usize| form(ranked[(percent * ranked.len()).div_ceil(100) - 1]).ratio;
        let slow = |case: &&Measured| Slow { name: case.name.clone(), ratio: form(case).ratio };
        let seconds = sum(&|times| times.compile_us) / 1e6;
        let share = |pass: usize| sum(&|times| times.passes_us[pass] / times.compile_us) / cases.len() as f64;
        let both = |times: &Times| Some((times.naga_us? / times.parse_us, times.ratio));
        let both: Vec<(f64, f64)> = cases.iter().map(form).filter_map(both).collect();
        Summary {
            geometric_mean: geometric_mean(cases.iter().map(|case| form(case).ratio)),
            median: percentile(50),
            p90: percentile(90),
            p98: percentile(98),
            max: percentile(100),
            slowest: ranked.iter().rev().take(TAIL).map(slow).collect(),
            modules_per_second: cases.iter().map(|case| case.modules as f64).sum::<f64>() / seconds,
            instructions_per_second: sum(&|times| times.instructions as f64) / seconds,
            pass_shares: (0..Compiler::passes().count()).map(share).collect(),
            beside_naga: (!both.is_empty()).then(|| BesideNaga {
                cases: both.len(),
                naga: geometric_mean(both.iter().map(|ratios| ratios.0)),
                ar20c: geometric_mean(both.iter().map(|ratios| ratios.1)),
            }),
        }
    }

    /// Each pass's share, and then that of the rest.
    fn shares(&self) -> impl Iterator<Item = f64> {
        self.pass_shares.iter().copied().chain([(1.0 - self.pass_shares.iter().sum::<f64>()).max(0.0)])
    }
}

impl Report {
    /// There is at least one case.
    pub fn new(cases: Vec<Measured>, skipped: Vec<Skipped>) -> Self {
        let summary = Summary::of(&cases, |case| &case.as_built);
        let stripped_summary = Summary::of(&cases, |case| &case.stripped);
        Report { format: "ar20-bench", version: 1, cases, skipped, summary, stripped_summary }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Summary { geometric_mean, median, p90, p98, max, .. } = self;
        writeln!(
            out,
            "  geometric mean {geometric_mean:.2} P; median {median:.2}, 90% within {p90:.2}, 98% within {p98:.2}, most {max:.2}"
        )?;
        let (modules, instructions) = (self.modules_per_second, self.instructions_per_second);
        writeln!(out, "  {modules:.0} modules and {instructions:.0} instructions a second")?;
        let slowest: Vec<_> = self.slowest.iter().map(|it| format!("{} {:.1}", it.name, it.ratio)).collect();
        writeln!(out, "  slowest: {}", slowest.join(", "))?;
        self.beside_naga.as_ref().map_or(Ok(()), |BesideNaga { cases, naga, ar20c }| {
            writeln!(out, "  naga reads {cases} cases in {naga:.2} P, which ar20c compiles in {ar20c:.2} P")
        })
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "instructions   parse us  compile us       P  stripped P  case")?;
        for Measured { name, as_built, stripped, .. } in &self.cases {
            let Times { instructions, parse_us, compile_us, ratio, .. } = as_built;
            let stripped = stripped.ratio;
            writeln!(
                out,
                "{instructions:12} {parse_us:10.1} {compile_us:11.1} {ratio:7.2} {stripped:11.2}  {name}"
            )?;
        }
        writeln!(out, "\npass          share       P  stripped P")?;
        let (built, stripped) = (&self.summary, &self.stripped_summary);
        let names = Compiler::passes().map(|(name, _)| name).chain(["other"]);
        for (name, (share, other)) in names.zip(built.shares().zip(stripped.shares())) {
            let (part, stripped_part) = (share * built.geometric_mean, other * stripped.geometric_mean);
            writeln!(out, "{name:12} {:5.1}% {part:7.2} {stripped_part:11.2}", 100.0 * share)?;
        }
        let (cases, skipped) = (self.cases.len(), self.skipped.len());
        writeln!(out, "\n{cases} cases, {skipped} skipped; P is rspirv's parse of the same modules")?;
        write!(out, "As built:\n{built}Stripped of debug information:\n{stripped}")
    }
}
