//! Turns stored records into numbers and findings. Each summary is all that its reports format, and is
//! also its JSON.

mod attempt;
mod audit;
pub mod board;
mod calibration;
mod check;
mod comparison;
mod grid;
mod mend;
mod phrases;
mod plan;
mod public;
mod shared_causes;

pub use attempt::AttemptSummary;
pub use audit::{
    AuditSource, BenchmarkSummary, CorrectedRates, FaultRow, GateResult, GateStatus, GroupRates, Outcome, Rate,
    RateRange, Rates, Summary, TrialRow, ambiguous_task_ids, check_gates, review_queue,
};
pub use calibration::{CalibrationSummary, ScoredCase, accuracy};
pub use check::{
    CheckSummary, Corpus, FairnessMap, LeftOut, RequirementRow, SolutionRates, SurvivorSetApart, TaskRow, TaskStatus,
    finding_of_experiment, show_experiment_command,
};
pub use comparison::{
    ChangeKind, ChangedTask, ChangedTrial, CheckComparison, ComparedBenchmark, ComparedTask, Comparison,
    ComparisonKind, Comparisons, RateChange, SideSummary, TrialState,
};
pub use grid::{Grid, GridRow, Mark};
pub use mend::{Effect, Left, Mend, MendEvidence, MendSummary, MendedTask, Proof, Proposal, Survivor};
pub use phrases::show_command;
pub use plan::{Assumed, AssumedFrom, Assumptions, AuditPlan, AuditWorkload, GapAssumptions, GapPlan, Pilot};
