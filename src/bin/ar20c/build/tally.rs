//! Collects what became of each pipeline, in the order of their names, and reports it.

use std::collections::HashSet;

use ar20c::{Code, Diagnostic};

use super::jobs::{Job, Layout};
use super::manifest::Entry;
use super::work::Done;
use crate::depfile::Rule;
use crate::report::{Failure, Outcome, Reporter};

/// The most failed pipelines that the summary names.
const FAILURES_LISTED: usize = 20;

#[derive(Default)]
pub struct Tally {
    pub entries: Vec<Entry>,
    pub containers: Vec<(String, Vec<u8>)>,
    pub rules: Vec<Rule>,
    pub built: usize,
    up_to_date: usize,
    pub failed: usize,
    first_failures: Vec<String>,
    pub internal: bool,
    /// What has been said of this pipeline, or in a project of any: one slip is in every variant of its shader.
    said: HashSet<String>,
}

impl Tally {
    pub fn add(&mut self, job: &Job, result: Outcome<Done>, reporter: &Reporter) {
        let diagnostics = match result {
            Ok(done) => {
                *if done.entries.is_empty() { &mut self.up_to_date } else { &mut self.built } += 1;
                self.entries.extend(done.entries);
                self.rules.extend(done.rule);
                let name = || job.name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                self.containers.extend(done.container.map(|container| (name(), container)));
                done.warnings
            }
            Err(failure) => {
                self.failed += 1;
                self.first_failures.extend((self.failed <= FAILURES_LISTED).then(|| job.label()));
                match failure {
                    Failure::Refused(error) => error.into_diagnostics(),
                    Failure::Usage(message) => vec![Diagnostic::error(Code::Io, message)],
                    Failure::Reported { .. } => Vec::new(),
                }
            }
        };
        self.internal |= diagnostics.iter().any(|diagnostic| diagnostic.code == Code::Internal);
        self.report(job, diagnostics, reporter);
    }

    fn report(&mut self, job: &Job, diagnostics: Vec<Diagnostic>, reporter: &Reporter) {
        let is_variant = matches!(job.layout, Layout::Variant(_));
        if !is_variant {
            self.said.clear();
        }
        for mut diagnostic in diagnostics.into_iter().filter(|it| self.said.insert(it.to_json())) {
            // Shaders may be shared, so their names do not tell which pipeline a message is about.
            let label = job.label();
            if (is_variant || job.pipeline_file().is_some())
                && diagnostic.module.as_ref().is_some_and(|it| *it != label)
            {
                diagnostic.notes.push(format!("in the pipeline {label}"));
            }
            diagnostic.module.get_or_insert(label);
            reporter.diagnostics(&[diagnostic]);
        }
    }

    pub fn summarize(&self, reporter: &Reporter) {
        reporter
            .remark(&format!("{} built, {} up to date, {} failed", self.built, self.up_to_date, self.failed));
        self.first_failures.iter().for_each(|label| reporter.remark(&format!("  failed: {label}")));
        if self.failed > FAILURES_LISTED {
            reporter.remark(&format!("  and {} more", self.failed - FAILURES_LISTED));
        }
    }
}
