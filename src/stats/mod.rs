//! Intervals, differences, corrections, scores and plans. `docs/statistics.md` gives the formulas.

mod audited;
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
pub use correction::{Cell, ReviewedTask, corrected};
pub use difference::{Difference, Shift};
pub use interval::{Cluster, Estimate, Stratum, estimate, fractional};
pub use leaderboard::{cost_per_solve, lead, pass_at_k, rerun_margin, score};
pub use planning::{Design, MOST_TASKS, tasks_for_gap};

/// Every interval is a 95% one.
pub const ALPHA: f64 = 0.05;
