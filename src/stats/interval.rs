//! Computes confidence intervals for a rate whose trials are clustered by task.

use schemars::JsonSchema;
use serde::Serialize;

use super::quantile;
use crate::model::Interval;

/// One task's trials. They share a verifier, so the task is the unit of evidence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cluster {
    pub events: usize,
    pub trials: usize,
}

impl Cluster {
    pub fn share(&self) -> f64 {
        self.events as f64 / self.trials as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Estimate {
    pub rate: Option<f64>,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub const UNKNOWN: Self = Self { rate: None, low: 0.0, high: 1.0 };

    pub(super) fn with_margins(rate: f64, below: f64, above: f64) -> Self {
        Self { rate: Some(rate), low: (rate - below).max(0.0), high: (rate + above).min(1.0) }
    }

    fn around(rate: f64, (low, high): (f64, f64)) -> Self {
        let low = if rate == 0.0 { 0.0 } else { low.min(rate) };
        Self { rate: Some(rate), low, high: if rate == 1.0 { 1.0 } else { high.max(rate) } }
    }
}

/// Trials of one task that each stand for `weight` trials: one over their chance of selection.
#[derive(Clone, Copy, Debug)]
pub struct Stratum {
    pub weight: f64,
    pub events: usize,
    pub trials: usize,
}

/// Returns `None` if a task has more events than trials, or if `alpha` is not a probability.
pub fn estimate(method: Interval, clusters: &[Cluster], alpha: f64) -> Option<Estimate> {
    let sample = Sample::new(clusters.iter().map(|task| (task.events as f64, task.trials as f64)), alpha)?;
    let Some(rate) = sample.rate else { return Some(Estimate::UNKNOWN) };
    let exact = |size: f64| clopper_pearson(rate * size, (1.0 - rate) * size, alpha);
    let limits = match method {
        Interval::Padded => return Some(sample.padded(sample.trials, alpha)),
        Interval::KornGraubard => exact(sample.effective_size(rate, alpha)),
        Interval::ClopperPearson => exact(sample.trials),
        Interval::Wilson => wilson(rate, sample.trials, alpha),
    };
    Some(Estimate::around(rate, limits))
}

/// Returns the padded interval for each task's possibly fractional events and trials, with an effective size up to
/// `max_size`.
pub fn fractional(tasks: &[(f64, f64)], max_size: f64, alpha: f64) -> Option<Estimate> {
    Some(Sample::new(tasks.iter().copied(), alpha)?.padded(max_size, alpha))
}

/// Returns the padded interval for each task's strata, or `None` for impossible counts or a weight that is not
/// positive.
pub fn weighted(tasks: &[Vec<Stratum>], alpha: f64) -> Option<Estimate> {
    let strata = || tasks.iter().flatten();
    if !strata().all(|stratum| stratum.weight > 0.0 && stratum.events <= stratum.trials) {
        return None;
    }
    let moment = |power| strata().map(|stratum| stratum.weight.powi(power) * stratum.trials as f64).sum::<f64>();
    let add = |(events, trials), stratum: &Stratum| {
        (events + stratum.weight * stratum.events as f64, trials + stratum.weight * stratum.trials as f64)
    };
    let tasks: Vec<_> = tasks.iter().map(|task| task.iter().fold((0.0, 0.0), add)).collect();
    fractional(&tasks, moment(1).powi(2) / moment(2), alpha)
}

/// What the padded interval needs to know about a sample, whether observed or planned.
pub(super) struct Totals {
    pub rate: f64,
    pub trials: f64,
    /// The size of the task that a random trial belongs to.
    pub task_size: f64,
    /// The upper limit on the effective sample size, in independent trials.
    pub max_size: f64,
}

impl Totals {
    /// For each limit, adds half an imagined task at that extreme and fits a beta distribution.
    /// `spread` says how far the tasks stray from a common rate.
    pub fn padded(&self, spread: impl Fn(f64) -> f64, alpha: f64) -> Estimate {
        let limit = |extreme: f64, q| {
            let (a, b) = self.shapes(&spread, extreme);
            quantile::beta(q, a, b)
        };
        Estimate::around(self.rate, (limit(0.0, alpha / 2.0), limit(1.0, 1.0 - alpha / 2.0)))
    }

    /// Returns the shapes of the beta distribution for the limit towards `extreme`, which is 0 or 1.
    pub fn shapes(&self, spread: impl Fn(f64) -> f64, extreme: f64) -> (f64, f64) {
        let total = self.trials + self.task_size / 2.0;
        let p = (self.rate * self.trials + extreme * self.task_size / 2.0) / total;
        let spread = spread(p) + (self.task_size * (extreme - p)).powi(2) / 2.0;
        let n = (p * (1.0 - p) * total * total / spread).min(self.max_size * total / self.trials);
        (p * n, (1.0 - p) * n)
    }
}

struct Sample {
    /// Each task's events and trials.
    tasks: Vec<(f64, f64)>,
    trials: f64,
    rate: Option<f64>,
}

impl Sample {
    fn new(tasks: impl Iterator<Item = (f64, f64)>, alpha: f64) -> Option<Self> {
        let mut tasks: Vec<_> = tasks.collect();
        if !(alpha > 0.0 && alpha < 1.0 && tasks.iter().all(|(events, trials)| (0.0..=*trials).contains(events))) {
            return None;
        }
        tasks.retain(|(_, trials)| *trials > 0.0);
        let (events, trials) = tasks.iter().fold((0.0, 0.0), |sum, task| (sum.0 + task.0, sum.1 + task.1));
        Some(Self { tasks, trials, rate: (trials > 0.0).then(|| events / trials) })
    }

    /// Returns how far the tasks stray from a common rate `p`.
    fn spread(&self, p: f64) -> f64 {
        self.tasks.iter().map(|(events, trials)| (events - p * trials).powi(2)).sum()
    }

    fn padded(&self, max_size: f64, alpha: f64) -> Estimate {
        let Some(rate) = self.rate else { return Estimate::UNKNOWN };
        let task_size = self.tasks.iter().map(|(_, trials)| trials * trials).sum::<f64>() / self.trials;
        Totals { rate, trials: self.trials, task_size, max_size }.padded(|p| self.spread(p), alpha)
    }

    /// Returns Korn and Graubard's effective sample size, which is zero for a single task because it has no variance.
    fn effective_size(&self, p: f64, alpha: f64) -> f64 {
        let (k, n) = (self.tasks.len() as f64, self.trials);
        if k < 2.0 {
            return 0.0;
        }
        let variance = k / (k - 1.0) * self.spread(p) / (n * n);
        let size = if variance > 0.0 { n.min(p * (1.0 - p) / variance) } else { n };
        let t = |freedom| quantile::student(1.0 - alpha / 2.0, freedom);
        size * (t(n - 1.0) / t(k - 1.0)).powi(2)
    }
}

pub(super) fn clopper_pearson(events: f64, others: f64, alpha: f64) -> (f64, f64) {
    (quantile::beta(alpha / 2.0, events, others + 1.0), quantile::beta(1.0 - alpha / 2.0, events + 1.0, others))
}

fn wilson(p: f64, n: f64, alpha: f64) -> (f64, f64) {
    let z = quantile::normal(1.0 - alpha / 2.0);
    let centre = p + z * z / (2.0 * n);
    let margin = z * (p * (1.0 - p) / n + z * z / (4.0 * n * n)).sqrt();
    let scale = 1.0 + z * z / n;
    ((centre - margin) / scale, (centre + margin) / scale)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_interval_is_ordered_and_holds_its_rate(tasks in prop::collection::vec((0..4usize, 0..40usize), 1..12)) {
            let clusters: Vec<_> = tasks.iter().map(|&(events, others)| Cluster { events, trials: events + others }).collect();
            for method in [Interval::Padded, Interval::KornGraubard, Interval::ClopperPearson, Interval::Wilson] {
                let Estimate { rate, low, high } = estimate(method, &clusters, 0.05).unwrap();
                let rate = rate.unwrap_or(0.5);
                prop_assert!(0.0 <= low && low <= rate && rate <= high && high <= 1.0 && low < high);
            }
        }
    }
}
