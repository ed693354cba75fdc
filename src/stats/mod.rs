//! Computes intervals, differences, corrections, scores and sample sizes by the formulas in `docs/statistics.md`.

mod audited;
mod clear_order;
mod correction;
mod difference;
mod flag;
mod interval;
mod leaderboard;
mod planning;
mod quantile;
#[cfg(test)]
mod vectors;

pub use audited::{AuditedTask, audited_score};
pub use clear_order::clear_order;
pub use correction::{Cell, ReviewedTask, corrected};
pub use difference::{Difference, PairedCounts};
pub use interval::{Cluster, Estimate, Stratum, estimate, fractional};
pub use leaderboard::{cost_per_solve, lead, pass_at_k, rerun_margin, score};
pub use planning::{AuditDesign, MOST_TASKS, tasks_for_gap};

/// The significance level, which makes every interval a 95% interval.
pub const ALPHA: f64 = 0.05;
