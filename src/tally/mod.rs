//! From an audit's records to its numbers and findings. Every report formats this one [`Summary`],
//! which is also the JSON output.

mod benchmark;
mod calibration;
mod check;
mod comparison;
mod controls;
mod corpus;
mod findings;
mod gates;
mod plan;
mod rates;
#[cfg(test)]
mod tests;
mod trial;

use serde::Serialize;

use crate::model::{Audit, Exclusion, Method};
pub use benchmark::{BenchmarkSummary, Group};
pub use calibration::{CalibrationSummary, ScoredCase, accuracy};
pub use check::{CheckFinding, CheckSummary, Status, TaskRow};
pub use comparison::{
    Aspect, ChangedTask, ChangedTrial, Comparison, Comparisons, Extent, Pairing, RateChange, Side, State,
};
pub use controls::faults as control_faults;
pub use corpus::Corpus;
pub use findings::Finding;
pub use gates::{GateResult, Standing, check_gates};
pub use plan::{Assumed, Assumptions, AuditPlan, GapAssumptions, GapPlan, Origin, Pilot, Workload};
pub use rates::{Range, Rate, Rates};
pub use trial::{Agreement, Outcome, TrialRow};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub schema: u32,
    /// False while any trial is pending.
    pub finished: bool,
    pub method: Method,
    /// `None` without a panel.
    pub agreement: Option<Agreement>,
    pub benchmarks: Vec<BenchmarkSummary>,
    /// In the order in which to review them.
    pub findings: Vec<Finding>,
    /// Tasks with disagreements that the judge's own errors could explain.
    pub watched: Vec<Finding>,
    pub trials: Vec<TrialRow>,
    /// Of the command that printed this; a stored audit has none.
    pub gates: Vec<GateResult>,
}

impl Summary {
    /// `folder` is where the audit is stored, as commands should spell it.
    pub fn of(audit: &Audit, folder: Option<&str>) -> Self {
        let rows: Vec<Vec<_>> = audit
            .benchmarks
            .iter()
            .map(|benchmark| benchmark.trials.iter().map(|trial| TrialRow::of(&benchmark.name, trial)).collect())
            .collect();
        let benchmarks = audit
            .benchmarks
            .iter()
            .zip(&rows)
            .map(|(benchmark, rows)| BenchmarkSummary::of(benchmark, rows, &audit.method))
            .collect();
        let trials: Vec<_> = rows.into_iter().flatten().collect();
        let (findings, watched) = findings::of(audit, folder);
        Self {
            schema: 1,
            finished: trials.iter().all(|trial| trial.excluded != Some(Exclusion::Pending)),
            method: audit.method.clone(),
            agreement: Agreement::of(&trials),
            benchmarks,
            findings,
            watched,
            trials,
            gates: Vec::new(),
        }
    }
}
