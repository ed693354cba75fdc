//! Intervals and the flagging rule. `docs/statistics.md` gives the formulas.

mod flag;
mod interval;
mod quantile;
#[cfg(test)]
mod vectors;

pub use flag::{Status, Suspicion};
pub use interval::{Cluster, Estimate, estimate};

/// Every interval is a 95% one.
pub const ALPHA: f64 = 0.05;
