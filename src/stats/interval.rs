use serde::Serialize;

use super::quantile;
use crate::model::Interval;

/// One task's trials. They share a verifier, so the task is the unit of evidence.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    pub events: usize,
    pub trials: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub rate: Option<f64>,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub const UNKNOWN: Self = Self { rate: None, low: 0.0, high: 1.0 };
}

/// `None` when a task has more events than trials, or `alpha` is no probability.
pub fn estimate(method: Interval, clusters: &[Cluster], alpha: f64) -> Option<Estimate> {
    if !(alpha > 0.0 && alpha < 1.0) || clusters.iter().any(|task| task.events > task.trials) {
        return None;
    }
    let tasks = clusters.iter().filter(|task| task.trials > 0);
    let tasks: Vec<_> = tasks.map(|task| (task.events as f64, task.trials as f64)).collect();
    if tasks.is_empty() {
        return Some(Estimate::UNKNOWN);
    }
    let (events, trials) = tasks.iter().fold((0.0, 0.0), |sum, task| (sum.0 + task.0, sum.1 + task.1));
    let sample = Sample { tasks, events, trials };
    let rate = sample.rate();
    let (low, high) = match method {
        Interval::Padded => (sample.padded(0.0, alpha / 2.0), sample.padded(1.0, 1.0 - alpha / 2.0)),
        Interval::KornGraubard => clopper_pearson(rate, sample.effective_size(alpha), alpha),
        Interval::ClopperPearson => clopper_pearson(rate, trials, alpha),
        Interval::Wilson => wilson(rate, trials, alpha),
    };
    Some(Estimate {
        rate: Some(rate),
        low: if events == 0.0 { 0.0 } else { low.min(rate) },
        high: if events == trials { 1.0 } else { high.max(rate) },
    })
}

struct Sample {
    /// Events and trials.
    tasks: Vec<(f64, f64)>,
    events: f64,
    trials: f64,
}

impl Sample {
    fn rate(&self) -> f64 {
        self.events / self.trials
    }

    /// How far the tasks stray from a common rate `p`.
    fn spread(&self, p: f64) -> f64 {
        self.tasks.iter().map(|(events, trials)| (events - p * trials).powi(2)).sum()
    }

    /// Adds half an imagined task whose rate is `extreme`, and fits a beta distribution.
    fn padded(&self, extreme: f64, q: f64) -> f64 {
        let size = self.tasks.iter().map(|(_, trials)| trials * trials).sum::<f64>() / self.trials;
        let total = self.trials + size / 2.0;
        let p = (self.events + extreme * size / 2.0) / total;
        let spread = self.spread(p) + (size * (extreme - p)).powi(2) / 2.0;
        let n = (p * (1.0 - p) * total * total / spread).min(total);
        quantile::beta(q, p * n, (1.0 - p) * n)
    }

    /// Korn and Graubard's number of independent trials that would say as much. One task says nothing.
    fn effective_size(&self, alpha: f64) -> f64 {
        let (k, n, p) = (self.tasks.len() as f64, self.trials, self.rate());
        if k < 2.0 {
            return 0.0;
        }
        let variance = k / (k - 1.0) * self.spread(p) / (n * n);
        let size = if variance > 0.0 { n.min(p * (1.0 - p) / variance) } else { n };
        let t = |freedom| quantile::student(1.0 - alpha / 2.0, freedom);
        size * (t(n - 1.0) / t(k - 1.0)).powi(2)
    }
}

fn clopper_pearson(p: f64, n: f64, alpha: f64) -> (f64, f64) {
    let (events, others) = (p * n, (1.0 - p) * n);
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
