//! Times passes, collects their dumps and verifies their IR, so that passes do none of that themselves.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::ir::{self, Graph};
use crate::model::diagnostic::Diagnostic;
use crate::model::interface::Stage;
use crate::model::source::SourceMap;

/// The text of a program after one pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dump {
    pub pass: &'static str,
    pub stage: Stage,
    pub text: String,
}

/// What a caller asked to observe, and what has been observed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    /// The passes to dump; `all` stands for every one.
    pub print_after: Vec<String>,
    pub dumps: Vec<Dump>,
    /// The time spent in each pass, if timing is on.
    pub times: Option<FxHashMap<&'static str, Duration>>,
    /// Whether to verify the IR after each pass.
    pub verifies: bool,
    /// The first pass that left broken IR. It explains whatever goes wrong later.
    pub broken: Option<Diagnostic>,
}

impl Trace {
    /// Runs `work` and adds its time to `pass`.
    pub fn time<T>(&mut self, pass: &'static str, work: impl FnOnce() -> T) -> T {
        let Some(times) = &mut self.times else { return work() };
        let start = Instant::now();
        let result = work();
        *times.entry(pass).or_default() += start.elapsed();
        result
    }

    /// Verifies and dumps the graph that `pass` has made, as far as either was asked for.
    pub fn graph(&mut self, pass: &'static str, stage: Stage, graph: &Graph, sources: &SourceMap) {
        self.dump(pass, stage, || ir::print(graph, sources));
        if self.verifies && self.broken.is_none() {
            let fault = self.time("verify", || ir::verify(graph)).err();
            self.broken = fault.map(|fault| Diagnostic::internal(pass, fault).in_stage(stage));
        }
    }

    /// Records the text of `stage` after `pass`, if it was asked for.
    pub fn dump(&mut self, pass: &'static str, stage: Stage, text: impl FnOnce() -> String) {
        if self.print_after.iter().any(|name| name == pass || name == "all") {
            self.dumps.push(Dump { pass, stage, text: text() });
        }
    }
}
