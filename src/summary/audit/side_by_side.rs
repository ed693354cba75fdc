//! Joins several audits in one summary, in which each benchmark keeps its own figures.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Agreement, BenchmarkSummary, Summary, TrialRow, findings, paragraph};
use crate::model::{AuditRecord, Method};

/// The folder and the method of one of a summary's audits.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AuditSource {
    pub folder: Option<String>,
    /// The benchmarks' names as they appear in the summary.
    pub benchmarks: Vec<String>,
    pub method: Method,
    pub agreement: Option<Agreement>,
    pub method_paragraph: String,
}

impl Summary {
    /// Takes each audit with its folder, which is added to the names of benchmarks that share a name.
    pub fn side_by_side(audits: &[(&AuditRecord, &str)]) -> Option<Self> {
        let benchmarks = audits.iter().flat_map(|(audit, _)| &audit.benchmarks);
        let repeated: HashSet<_> = benchmarks.map(|benchmark| benchmark.name.as_str()).duplicates().collect();
        let summaries = audits.iter().map(|(audit, folder)| {
            let mut summary = Self::of(audit, Some(folder));
            summary.rename(|name| {
                if repeated.contains(name.as_str()) {
                    *name = format!("{name} ({folder})");
                }
            });
            summary
        });
        summaries.reduce(Self::join)
    }

    pub fn benchmarks_of<'a>(&'a self, source: &'a AuditSource) -> impl Iterator<Item = &'a BenchmarkSummary> + Clone {
        self.benchmarks.iter().filter(|benchmark| source.benchmarks.contains(&benchmark.name))
    }

    pub fn trials_of<'a>(&'a self, source: &'a AuditSource) -> impl Iterator<Item = &'a TrialRow> + Clone {
        self.trials.iter().filter(|trial| source.benchmarks.contains(&trial.benchmark))
    }

    fn rename(&mut self, rename: impl Fn(&mut String)) {
        self.benchmarks.iter_mut().for_each(|benchmark| rename(&mut benchmark.name));
        self.findings.iter_mut().chain(&mut self.watched).for_each(|finding| rename(&mut finding.benchmark));
        self.trials.iter_mut().for_each(|trial| rename(&mut trial.benchmark));
        self.grid.tasks.iter_mut().for_each(|task| rename(&mut task.benchmark));
        self.method_paragraph = paragraph::of_audit(&self.method, &self.benchmarks);
        for source in &mut self.audits {
            source.benchmarks.iter_mut().for_each(&rename);
            source.method_paragraph.clone_from(&self.method_paragraph);
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.finished &= other.finished;
        self.method_paragraph = format!("{}\n\n{}", self.method_paragraph, other.method_paragraph);
        self.audits.extend(other.audits);
        self.benchmarks.extend(other.benchmarks);
        self.trials.extend(other.trials);
        self.grid.tasks.extend(other.grid.tasks);
        for (findings, more) in [(&mut self.findings, other.findings), (&mut self.watched, other.watched)] {
            findings.extend(more);
            findings::rank(findings);
        }
        self
    }
}
