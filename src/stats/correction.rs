//! Corrects an error rate with human reviews of a random sample of the judge's verdicts.

use super::interval::clopper_pearson;
use super::{Estimate, fractional};

/// Counts the trials in one cell of the table of verifier results against judge verdicts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    pub trials: usize,
    pub reviewed: usize,
    /// Reviewed trials in which the person found the verifier wrong.
    pub wrong: usize,
}

impl Cell {
    /// Tells whether the counts of a task's two cells fit inside each other and inside its number of `trials`.
    pub(super) fn are_consistent([a, b]: [Self; 2], trials: usize) -> bool {
        [a, b].iter().all(|cell| cell.wrong <= cell.reviewed && cell.reviewed <= cell.trials)
            && a.trials + b.trials <= trials
    }

    /// Returns the errors that reviews found, plus those that `rate` predicts among the trials not reviewed.
    pub(super) fn expected_wrong(self, rate: f64) -> f64 {
        self.wrong as f64 + rate * (self.trials - self.reviewed) as f64
    }
}

/// One task's passes, for the false-positive rate, or its fails, for the false-negative rate.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReviewedTask {
    /// The trials in which the judge says that the verifier is wrong.
    pub disagree: Cell,
    pub agree: Cell,
    /// All the task's judged trials, both passes and fails.
    pub trials: usize,
}

/// A cell with no reviews keeps the judge's verdict and widens the interval. Inconsistent counts give `None`.
pub fn corrected(tasks: &[ReviewedTask], alpha: f64) -> Option<Estimate> {
    if !tasks.iter().all(|task| Cell::are_consistent([task.disagree, task.agree], task.trials)) {
        return None;
    }
    let disagree = PooledCell::of(tasks.iter().map(|task| task.disagree), 1.0, alpha);
    let agree = PooledCell::of(tasks.iter().map(|task| task.agree), 0.0, alpha);
    let wrong =
        |task: &ReviewedTask| task.disagree.expected_wrong(disagree.share) + task.agree.expected_wrong(agree.share);
    let trials: f64 = tasks.iter().map(|task| task.trials as f64).sum();
    let base = fractional(&Vec::from_iter(tasks.iter().map(|task| (wrong(task), task.trials as f64))), trials, alpha)?;
    let Some(rate) = base.rate else { return Some(base) };
    let margin = |base: f64, limit: fn(&PooledCell) -> f64| {
        let doubt = |pool: &PooledCell| pool.leverage * ((limit(pool) - pool.share) / trials).powi(2);
        ((base - rate).powi(2) + doubt(&disagree) + doubt(&agree)).sqrt()
    };
    Some(Estimate::with_margins(rate, margin(base.low, |pool| pool.low), margin(base.high, |pool| pool.high)))
}

/// The share of one cell, pooled over all tasks, in which the verifier is wrong.
struct PooledCell {
    share: f64,
    low: f64,
    high: f64,
    /// The cell's trials times its unreviewed trials, which scales the share's uncertainty.
    leverage: f64,
}

impl PooledCell {
    fn of(cells: impl Iterator<Item = Cell> + Clone, by_the_judge: f64, alpha: f64) -> Self {
        let sum = |count: fn(Cell) -> usize| cells.clone().map(count).sum::<usize>() as f64;
        let (trials, reviewed, wrong) = (sum(|cell| cell.trials), sum(|cell| cell.reviewed), sum(|cell| cell.wrong));
        let share = if reviewed > 0.0 { wrong / reviewed } else { by_the_judge };
        let (low, high) = clopper_pearson(wrong, reviewed - wrong, alpha);
        Self { share, low, high, leverage: trials * (trials - reviewed) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_contradict_each_other_are_refused() {
        let task = |trials, reviewed, wrong| ReviewedTask {
            disagree: Cell { trials, reviewed, wrong },
            agree: Cell::default(),
            trials: 4,
        };
        assert_eq!(corrected(&[task(2, 2, 1)], 0.05).unwrap().rate, Some(0.25));
        for task in [task(2, 1, 2), task(2, 3, 1), task(5, 1, 0)] {
            assert_eq!(corrected(&[task], 0.05), None);
        }
        assert_eq!(corrected(&[], 0.05), Some(Estimate::UNKNOWN));
    }
}
