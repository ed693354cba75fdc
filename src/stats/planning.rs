//! Works out how many tasks a wanted precision takes.

use super::interval::Totals;
use super::{Estimate, quantile};

pub const MOST_TASKS: usize = 1_000_000;

/// What an audit is expected to be like.
#[derive(Clone, Copy, Debug)]
pub struct AuditDesign {
    pub trials_per_task: usize,
    pub rate: f64,
    /// The correlation of errors within a task: 0 if they strike at random, 1 if a verifier errs always or never.
    pub correlation: f64,
}

impl AuditDesign {
    pub fn interval(&self, tasks: usize, alpha: f64) -> Estimate {
        let Self { rate, correlation, .. } = *self;
        let task_size = self.trials_per_task as f64;
        let trials = tasks as f64 * task_size;
        if trials == 0.0 {
            return Estimate::UNKNOWN;
        }
        let scatter = trials * rate * (1.0 - rate) * (1.0 + (task_size - 1.0) * correlation);
        let spread = |p: f64| scatter + trials * task_size * (rate - p).powi(2);
        Totals { rate, trials, task_size, max_size: trials }.padded(spread, alpha)
    }

    /// Finds the fewest tasks whose interval is at most `width` wide, or `None` if [`MOST_TASKS`] are too few.
    pub fn tasks_for(&self, width: f64, alpha: f64) -> Option<usize> {
        let suffice = |tasks| {
            let Estimate { low, high, .. } = self.interval(tasks, alpha);
            high - low <= width
        };
        let (mut too_few, mut enough) = (1, MOST_TASKS);
        while enough - too_few > 1 {
            let middle = usize::midpoint(too_few, enough);
            if suffice(middle) { enough = middle } else { too_few = middle }
        }
        suffice(enough).then_some(enough)
    }
}

/// Counts the shared tasks that show a `gap` between two scores with chance `power`, when the gap on one task has
/// standard deviation `deviation`. Returns `None` if [`MOST_TASKS`] are too few.
pub fn tasks_for_gap(gap: f64, deviation: f64, power: f64, alpha: f64) -> Option<usize> {
    if !(gap > 0.0 && (0.0..=1.0).contains(&power) && (0.0..=1.0).contains(&alpha)) {
        return None;
    }
    let z = quantile::normal(1.0 - alpha / 2.0) + quantile::normal(power);
    let tasks = ((z * deviation / gap).powi(2) + 2.0 / gap).ceil();
    (tasks <= MOST_TASKS as f64).then_some(tasks as usize)
}
