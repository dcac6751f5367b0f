//! Sums up the times of all cases.

use std::fmt::{self, Display, Formatter};

use ar20c::Compiler;
use serde::{Serialize, Serializer};

use super::{Measured, Skipped};

#[derive(Serialize)]
pub(super) struct Report {
    format: &'static str,
    version: u32,
    cases: Vec<Measured>,
    skipped: Vec<Skipped>,
    summary: Summary,
}

/// The ratios are in P, over the cases.
#[derive(Serialize)]
struct Summary {
    geometric_mean: f64,
    median: f64,
    p90: f64,
    p98: f64,
    max: f64,
    modules_per_second: f64,
    instructions_per_second: f64,
    /// The mean over the cases of each pass's share of the whole, so that no one large case decides it.
    #[serde(serialize_with = "by_pass")]
    pass_shares: Vec<f64>,
}

/// One number for each pass, as an object.
pub(super) fn by_pass<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Compiler::passes().map(|(name, _)| name).zip(numbers))
}

impl Report {
    /// There is at least one case.
    pub fn new(cases: Vec<Measured>, skipped: Vec<Skipped>) -> Self {
        let sum = |of: &dyn Fn(&Measured) -> f64| cases.iter().map(of).sum::<f64>();
        let mean = |of: &dyn Fn(&Measured) -> f64| sum(of) / cases.len() as f64;
        let mut ratios: Vec<f64> = cases.iter().map(|case| case.ratio).collect();
        ratios.sort_by(f64::total_cmp);
        let percentile = |percent: usize| ratios[(percent * ratios.len()).div_ceil(100) - 1];
        let seconds = sum(&|case| case.compile_us) / 1e6;
        let share = |pass: usize| mean(&|case| case.passes_us[pass] / case.compile_us);
        let summary = Summary {
            geometric_mean: mean(&|case| case.ratio.ln()).exp(),
            median: percentile(50),
            p90: percentile(90),
            p98: percentile(98),
            max: percentile(100),
            modules_per_second: sum(&|case| case.modules as f64) / seconds,
            instructions_per_second: sum(&|case| case.instructions as f64) / seconds,
            pass_shares: (0..Compiler::passes().count()).map(share).collect(),
        };
        Report { format: "ar20-bench", version: 1, cases, skipped, summary }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{:>12} {:>10} {:>11} {:>7}  case", "instructions", "parse us", "compile us", "P")?;
        for Measured { name, instructions, parse_us, compile_us, ratio, .. } in &self.cases {
            writeln!(out, "{instructions:12} {parse_us:10.1} {compile_us:11.1} {ratio:7.2}  {name}")?;
        }
        let Summary { geometric_mean, median, p90, p98, max, pass_shares, .. } = &self.summary;
        writeln!(out, "\n{:10} {:>6} {:>7}", "pass", "share", "P")?;
        let outside = ("other", (1.0 - pass_shares.iter().sum::<f64>()).max(0.0));
        let names = Compiler::passes().map(|(name, _)| name);
        for (name, share) in names.zip(pass_shares.iter().copied()).chain([outside]) {
            writeln!(out, "{name:10} {:5.1}% {:7.2}", 100.0 * share, share * geometric_mean)?;
        }
        writeln!(
            out,
            "\n{} cases, {} skipped; P is rspirv's parse of the same modules",
            self.cases.len(),
            self.skipped.len()
        )?;
        writeln!(
            out,
            "geometric mean {geometric_mean:.2} P; median {median:.2}, 90% within {p90:.2}, 98% within {p98:.2}, most {max:.2}"
        )?;
        let (modules, instructions) = (self.summary.modules_per_second, self.summary.instructions_per_second);
        writeln!(out, "{modules:.0} modules and {instructions:.0} instructions a second")
    }
}
