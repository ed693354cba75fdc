//! Works out an audit's rates and findings from its records.

mod benchmark;
mod counted;
mod exclusions;
mod faults;
mod findings;
mod gates;
mod grid;
mod human;
mod paragraph;
mod public;
mod rates;
mod review_sample;
mod side_by_side;
mod table;
#[cfg(test)]
mod tests;
mod trial;
mod witnesses;

use std::borrow::Borrow;
use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{AuditRecord, Exclusion, Finding, Method, TrialRecord};
use crate::summary::Grid;
pub use benchmark::{BenchmarkSummary, GroupRates};
use counted::CountedTrial;
use exclusions::ExcludedTrial;
pub use faults::FaultRow;
pub use findings::ambiguous_task_ids;
pub use gates::{GateResult, GateStatus, check_gates};
pub use human::CorrectedRates;
pub use rates::{Counts, Rate, RateRange, Rates};
pub use review_sample::review_queue;
pub use side_by_side::AuditSource;
pub use trial::{Agreement, Outcome, TrialRow};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Summary<Trials = Vec<TrialRow>> {
    pub schema: u32,
    /// This is false while any trial or reference is pending.
    pub finished: bool,
    /// This and `agreement` describe the first audit.
    pub method: Method,
    pub method_paragraph: String,
    /// This is `None` without a panel.
    pub agreement: Option<Agreement>,
    /// With one audit, this would only repeat the rest.
    #[serde(skip_serializing_if = "is_single")]
    pub audits: Vec<AuditSource>,
    pub benchmarks: Vec<BenchmarkSummary>,
    /// The findings come in the order in which to review them.
    pub findings: Vec<Finding>,
    /// These tasks have disagreements that the judge's own errors could explain.
    pub watched: Vec<Finding>,
    pub trials: Trials,
    /// The gates belong to the command that printed this summary, so a stored audit has none.
    pub gates: Vec<GateResult>,
    /// Whether all text from the tasks, the trials and the judge is withheld.
    pub public: bool,
    #[serde(skip)]
    pub grid: Grid,
}

/// The exclusion that most of a benchmark's trials have.
pub struct MainCause<'a> {
    pub exclusion: Exclusion,
    pub trials: usize,
    /// The commonest reason for it, and a trial that has this reason.
    pub reason: &'a str,
    pub example: &'a ExcludedTrial,
}

impl Summary {
    /// `folder` is where the audit is stored, as commands should spell it.
    pub fn of(audit: &AuditRecord, folder: Option<&str>) -> Self {
        let rows: Vec<_> = audit.benchmarks.iter().map(TrialRow::all_of).collect();
        let counted = rows.iter().map(|rows| rows.iter().map_into().collect());
        let records = audit.benchmarks.iter().map(|it| findings::by_task(it, &it.trials, |trial| &trial.task));
        let mut summary = Self::without_trials(audit, folder, counted, records);
        summary.trials = rows.into_iter().concat();
        summary.agreement = Agreement::of(&summary.trials);
        summary.audits.iter_mut().for_each(|source| source.agreement = summary.agreement);
        summary
    }

    /// For each benchmark, `counted` gives its trials, and `records` gives those of one task after another.
    fn without_trials<'a>(
        audit: &AuditRecord,
        folder: Option<&str>,
        counted: impl Iterator<Item = Vec<CountedTrial<'a>>>,
        records: impl Iterator<Item = impl Iterator<Item = Vec<impl Borrow<TrialRecord>>>>,
    ) -> Self {
        let benchmarks = audit.benchmarks.iter().zip(counted);
        let benchmarks = benchmarks.map(|(it, trials)| BenchmarkSummary::of(it, &trials, &audit.method)).collect_vec();
        let (findings, grid) = findings::of(audit, folder, records);
        let (watched, findings) = findings.into_iter().partition(findings::is_watched);
        let source = AuditSource {
            folder: folder.map(str::to_owned),
            benchmarks: benchmarks.iter().map(|benchmark| benchmark.name.clone()).collect(),
            method: audit.method.clone(),
            agreement: None,
            method_paragraph: paragraph::of_audit(&audit.method, &benchmarks),
        };
        let references = benchmarks.iter().flat_map(|benchmark| &benchmark.references.tasks);
        let of_trials = benchmarks.iter().flat_map(|benchmark| benchmark.excluded.keys().copied());
        let mut exclusions = of_trials.chain(references.filter_map(|it| it.excluded));
        Self {
            schema: 1,
            finished: !exclusions.contains(&Exclusion::Pending),
            method: audit.method.clone(),
            method_paragraph: source.method_paragraph.clone(),
            agreement: None,
            audits: vec![source],
            benchmarks,
            findings,
            watched,
            trials: Vec::new(),
            gates: Vec::new(),
            public: false,
            grid,
        }
    }

    /// Says why none of a benchmark's trials could be judged, if that is so.
    pub fn main_cause<'a>(&'a self, benchmark: &'a BenchmarkSummary) -> Option<MainCause<'a>> {
        let commonest = benchmark.excluded.iter().min_by_key(|(_, trials)| Reverse(**trials));
        let (&exclusion, &trials) = commonest.filter(|_| benchmark.rates.judged == 0)?;
        let example = &benchmark.exclusion_examples.get(&exclusion)?.typical;
        let is_about_it = |finding: &&Finding| finding.benchmark == benchmark.name && finding.task == example.task;
        let finding = self.findings.iter().find(is_about_it).filter(|_| exclusion == Exclusion::BrokenTask);
        Some(MainCause {
            exclusion,
            trials,
            reason: finding.map_or(&example.reason, |finding| &finding.cause),
            example,
        })
    }
}

fn is_single(audits: &[AuditSource]) -> bool {
    audits.len() == 1
}
