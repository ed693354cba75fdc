//! Several audits in one summary. Nothing is pooled: each benchmark keeps its own figures.

use std::collections::HashMap;

use serde::Serialize;

use super::{Agreement, BenchmarkSummary, Summary, TrialRow, findings, paragraph};
use crate::model::{Audit, Method};

/// One of a summary's audits.
#[derive(Debug, Serialize)]
pub struct Source {
    pub folder: Option<String>,
    /// As the summary names them.
    pub benchmarks: Vec<String>,
    pub method: Method,
    pub agreement: Option<Agreement>,
    pub method_paragraph: String,
}

impl Summary {
    /// Each audit comes with its folder, which is added to a benchmark's name where two have the same.
    pub fn side_by_side(audits: &[(&Audit, &str)]) -> Option<Self> {
        let mut namesakes = HashMap::<_, usize>::new();
        for benchmark in audits.iter().flat_map(|(audit, _)| &audit.benchmarks) {
            *namesakes.entry(benchmark.name.clone()).or_default() += 1;
        }
        let summaries = audits.iter().map(|(audit, folder)| {
            let mut summary = Self::of(audit, Some(folder));
            summary.rename(|name| {
                if namesakes.get(name).is_some_and(|&n| n > 1) {
                    *name = format!("{name} ({folder})");
                }
            });
            summary
        });
        summaries.reduce(Self::join)
    }

    pub fn benchmarks_of<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a BenchmarkSummary> + Clone {
        self.benchmarks.iter().filter(|benchmark| source.benchmarks.contains(&benchmark.name))
    }

    pub fn trials_of<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a TrialRow> + Clone {
        self.trials.iter().filter(|trial| source.benchmarks.contains(&trial.benchmark))
    }

    fn rename(&mut self, rename: impl Fn(&mut String)) {
        self.benchmarks.iter_mut().for_each(|benchmark| rename(&mut benchmark.name));
        self.findings.iter_mut().chain(&mut self.watched).for_each(|finding| rename(&mut finding.benchmark));
        self.trials.iter_mut().for_each(|trial| rename(&mut trial.benchmark));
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
        for (findings, more) in [(&mut self.findings, other.findings), (&mut self.watched, other.watched)] {
            findings.extend(more);
            findings::rank(findings);
        }
        self
    }
}
