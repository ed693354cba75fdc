//! A rate put right by people who reviewed a random sample of the judge's verdicts.

use super::{Estimate, fractional, quantile};

/// Trials with one result from the verifier and one verdict from the judge.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    pub trials: usize,
    pub reviewed: usize,
    /// Reviewed trials in which the person found the verifier wrong.
    pub wrong: usize,
}

/// One task's passes, for the false-positive rate, or its fails, for the false-negative rate.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReviewedTask {
    /// The judge says that the verifier is wrong.
    pub disagree: Cell,
    pub agree: Cell,
    /// All its judged trials, passes and fails alike.
    pub trials: usize,
}

/// A cell that nobody reviewed takes the judge's word, and all the doubt. `None` when counts contradict each other.
pub fn corrected(tasks: &[ReviewedTask], alpha: f64) -> Option<Estimate> {
    if !tasks.iter().all(ReviewedTask::is_consistent) {
        return None;
    }
    let disagree = Pool::of(tasks.iter().map(|task| task.disagree), 1.0, alpha);
    let agree = Pool::of(tasks.iter().map(|task| task.agree), 0.0, alpha);
    let expected =
        |task: &ReviewedTask| (disagree.wrong_in(task.disagree) + agree.wrong_in(task.agree), task.trials as f64);
    let trials: f64 = tasks.iter().map(|task| task.trials as f64).sum();
    let base = fractional(&tasks.iter().map(expected).collect::<Vec<_>>(), trials, alpha)?;
    let Some(rate) = base.rate else { return Some(base) };
    let margin = |base: f64, limit: fn(&Pool) -> f64| {
        let doubt = |pool: &Pool| pool.leverage * ((limit(pool) - pool.share) / trials).powi(2);
        ((base - rate).powi(2) + doubt(&disagree) + doubt(&agree)).sqrt()
    };
    Some(Estimate {
        rate: Some(rate),
        low: (rate - margin(base.low, |pool| pool.low)).max(0.0),
        high: (rate + margin(base.high, |pool| pool.high)).min(1.0),
    })
}

impl ReviewedTask {
    fn is_consistent(&self) -> bool {
        let nested = |cell: Cell| cell.wrong <= cell.reviewed && cell.reviewed <= cell.trials;
        nested(self.disagree) && nested(self.agree) && self.disagree.trials + self.agree.trials <= self.trials
    }
}

/// One cell over all tasks: the share of it in which the verifier is wrong.
struct Pool {
    share: f64,
    low: f64,
    high: f64,
    /// Its trials, times those not reviewed.
    leverage: f64,
}

impl Pool {
    fn of(cells: impl Iterator<Item = Cell> + Clone, by_the_judge: f64, alpha: f64) -> Self {
        let sum = |count: fn(Cell) -> usize| cells.clone().map(count).sum::<usize>() as f64;
        let (trials, reviewed, wrong) = (sum(|cell| cell.trials), sum(|cell| cell.reviewed), sum(|cell| cell.wrong));
        Self {
            share: if reviewed > 0.0 { wrong / reviewed } else { by_the_judge },
            low: quantile::beta(alpha / 2.0, wrong, reviewed - wrong + 1.0),
            high: quantile::beta(1.0 - alpha / 2.0, wrong + 1.0, reviewed - wrong),
            leverage: trials * (trials - reviewed),
        }
    }

    fn wrong_in(&self, cell: Cell) -> f64 {
        cell.wrong as f64 + self.share * (cell.trials - cell.reviewed) as f64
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
