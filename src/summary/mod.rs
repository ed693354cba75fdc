//! From stored records to numbers and findings. Each summary is all that its reports format, and is
//! also its JSON.

mod audit;
pub mod board;
mod calibration;
mod check;
mod comparison;
mod phrases;
mod plan;

pub use audit::{
    BenchmarkSummary, GateResult, Group, Outcome, Range, Rate, Rates, Source, Standing, Summary, TrialRow, check_gates,
    namesakes, review_queue,
};
pub use calibration::{CalibrationSummary, ScoredCase, accuracy};
pub use check::{CheckSummary, Corpus, TaskRow, TaskStatus, show_experiment_command};
pub use comparison::{
    Aspect, ChangedTask, ChangedTrial, Comparison, Comparisons, Extent, Pairing, RateChange, Side, State,
};
pub use phrases::show_command;
pub use plan::{Assumed, Assumptions, AuditPlan, GapAssumptions, GapPlan, Origin, Pilot, Workload};
