//! Computes the interval of a difference from the intervals of its two terms, by the MOVER method.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Estimate, fractional};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Difference {
    pub difference: Option<f64>,
    pub low: f64,
    pub high: f64,
}

/// How many of one task's trials became events, and how many stopped being events.
#[derive(Clone, Copy, Debug, Default)]
pub struct PairedCounts {
    pub gained: usize,
    pub lost: usize,
    pub trials: usize,
}

impl Difference {
    pub const UNKNOWN: Self = Self { difference: None, low: -1.0, high: 1.0 };

    /// Returns `a` minus `b`, for independent samples.
    pub fn between(a: Estimate, b: Estimate) -> Self {
        Self::correlated(a, b, 0.0)
    }

    /// Returns the rate after minus the rate before, on the same trials, or `None` if a task has more changes than
    /// trials.
    pub fn paired(tasks: &[PairedCounts], alpha: f64) -> Option<Self> {
        if tasks.iter().any(|task| task.gained + task.lost > task.trials) {
            return None;
        }
        let side = |events: fn(&PairedCounts) -> usize| -> Vec<_> {
            tasks.iter().map(|task| (events(task) as f64, task.trials as f64)).collect()
        };
        let trials = tasks.iter().map(|task| task.trials as f64).sum();
        Self::net(&side(|task| task.gained), &side(|task| task.lost), trials, alpha)
    }

    pub fn excludes_zero(&self) -> bool {
        self.low > 0.0 || self.high < 0.0
    }

    /// Gains minus losses, each given as [`fractional`] takes them.
    pub(super) fn net(gains: &[(f64, f64)], losses: &[(f64, f64)], max_size: f64, alpha: f64) -> Option<Self> {
        let (gain, loss) = (fractional(gains, max_size, alpha)?, fractional(losses, max_size, alpha)?);
        let residuals = |tasks: &[(f64, f64)], overall: Estimate| -> Vec<_> {
            tasks.iter().map(|(events, trials)| events - overall.rate.unwrap_or(0.0) * trials).collect()
        };
        // A positive correlation is ignored, because it would narrow the interval on the evidence of a few tasks.
        let r = correlation(&residuals(gains, gain), &residuals(losses, loss)).min(0.0);
        let net = Self::correlated(gain, loss, r);
        Some(Self { low: net.low.max(-1.0), high: net.high.min(1.0), ..net })
    }

    pub(super) fn correlated(a: Estimate, b: Estimate, r: f64) -> Self {
        let Some((p, q)) = a.rate.zip(b.rate) else { return Self::UNKNOWN };
        let (below, above) = (joint_margin(p - a.low, b.high - q, r), joint_margin(a.high - p, q - b.low, r));
        Self { difference: Some(p - q), low: p - q - below, high: p - q + above }
    }
}

/// Returns the margin of a difference whose terms have the margins `x` and `y` and the correlation `r`.
pub(super) fn joint_margin(x: f64, y: f64, r: f64) -> f64 {
    (x * x + y * y - 2.0 * r * x * y).max(0.0).sqrt()
}

/// Returns the correlation of two lists of residuals, or zero if either does not vary.
pub(super) fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (aa, bb) = (dot(a, a), dot(b, b));
    if aa.min(bb) < 1e-18 { 0.0 } else { dot(a, b) / (aa * bb).sqrt() }
}
