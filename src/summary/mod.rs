//! From stored records to numbers and findings. Each summary is all that its reports format, and is
//! also its JSON.

mod audit;
pub mod board;
mod calibration;
mod check;
mod comparison;
mod controls;
mod phrases;
mod plan;

pub use audit::{
    AuditSource, BenchmarkSummary, Finding, GateResult, GateStatus, GroupRates, HeldWitness, Outcome, Rate, RateRange,
    Rates, Summary, TrialRow, check_gates, namesakes, review_queue,
};
pub use calibration::{CalibrationSummary, ScoredCase, accuracy};
pub use check::{CheckFinding, CheckSummary, Corpus, Status, TaskRow};
pub use comparison::{
    ChangeKind, ChangedTask, ChangedTrial, ComparedBenchmark, Comparison, ComparisonKind, Comparisons, RateChange,
    SideSummary, TrialState,
};
pub use controls::faults as control_faults;
pub use phrases::show_command;
pub use plan::{Assumed, AssumedFrom, Assumptions, AuditPlan, AuditWorkload, GapAssumptions, GapPlan, Pilot};
