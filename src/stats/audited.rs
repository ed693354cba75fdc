//! Corrects a leaderboard score for the verifier's errors, using an audit of some of its trials.

use super::difference::correlation;
use super::interval::weighted;
use super::leaderboard::equal_weight_size;
use super::{Cell, Estimate, Stratum, fractional};

/// One configuration's trials of one task. A cell's `reviewed` are those that the audit judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct AuditedTask {
    pub passes: Cell,
    pub fails: Cell,
    /// This total includes failures that the verifier did not cause, such as an agent's timeout.
    pub trials: usize,
}

/// Returns [`Estimate::UNKNOWN`] if nothing was audited, and `None` if the counts contradict each other.
pub fn audited_score(tasks: &[AuditedTask], alpha: f64) -> Option<Estimate> {
    if !tasks.iter().all(|task| Cell::are_consistent([task.passes, task.fails], task.trials)) {
        return None;
    }
    let tasks: Vec<_> = tasks.iter().copied().filter(|task| task.trials > 0).collect();
    if tasks.iter().all(|task| task.audited() == 0) {
        return Some(Estimate::UNKNOWN);
    }
    let passes = ErrorRate::among(&tasks, |task| task.passes, alpha)?;
    let fails = ErrorRate::among(&tasks, |task| task.fails, alpha)?;
    let share = |task: &AuditedTask| {
        let correct =
            task.passes.trials as f64 - task.passes.expected_wrong(passes.rate) + task.fails.expected_wrong(fails.rate);
        ((correct / task.trials as f64).clamp(0.0, 1.0), 1.0)
    };
    let shares: Vec<_> = tasks.iter().map(share).collect();
    let base = fractional(&shares, equal_weight_size(tasks.iter().map(|task| task.trials)), alpha)?;
    let rate = base.rate?;
    // The two errors are correlated: on a hard task, both passes and fails hold fewer correct patches than usual.
    let r = (-correlation(&passes.residuals, &fails.residuals)).max(0.0);
    let margin = |limit: f64, [a, b]: [f64; 2]| ((limit - rate).powi(2) + a * a + b * b + 2.0 * r * a * b).sqrt();
    let below = margin(base.low, [passes.could_be_more, fails.could_be_less]);
    Some(Estimate::with_margins(rate, below, margin(base.high, [passes.could_be_less, fails.could_be_more])))
}

impl AuditedTask {
    fn audited(&self) -> usize {
        self.passes.reviewed + self.fails.reviewed
    }
}

/// How often the verifier is wrong among passes or among fails, and how far that rate's uncertainty moves the score.
struct ErrorRate {
    rate: f64,
    could_be_less: f64,
    could_be_more: f64,
    /// For each audited task, how many more errors it has than the rate predicts.
    residuals: Vec<f64>,
}

impl ErrorRate {
    fn among(tasks: &[AuditedTask], cell: fn(&AuditedTask) -> Cell, alpha: f64) -> Option<Self> {
        // Every task counts the same in a score, however many of its trials were audited.
        let stratum = |task: &AuditedTask| {
            vec![Stratum { weight: 1.0 / task.audited() as f64, events: cell(task).wrong, trials: cell(task).reviewed }]
        };
        let strata: Vec<_> = tasks.iter().filter(|task| task.audited() > 0).map(stratum).collect();
        let Estimate { rate, low, high } = weighted(&strata, alpha)?;
        let rate = rate.unwrap_or(0.0);
        let mean_share = |count: fn(Cell) -> usize| {
            tasks.iter().map(|task| count(cell(task)) as f64 / task.trials as f64).sum::<f64>() / tasks.len() as f64
        };
        // The audited trials are subtracted, because the interval over tasks already includes their variance.
        let leverage = (mean_share(|cell| cell.trials).powi(2) - mean_share(|cell| cell.reviewed).powi(2)).sqrt();
        let residual = |task: &Stratum| task.weight * (task.events as f64 - rate * task.trials as f64);
        let residuals = strata.iter().flatten().map(residual).collect();
        Some(Self { rate, could_be_less: leverage * (rate - low), could_be_more: leverage * (high - rate), residuals })
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::stats::{ALPHA, Cluster, score};

    #[derive(Clone, Copy, Debug)]
    struct Scenario {
        tasks: usize,
        /// The fewest and the most trials that a task has.
        trials: (usize, usize),
        /// The share of tasks that are audited, and the most trials audited in each.
        audited: (f64, usize),
        true_score: f64,
        /// The chances that a wrong patch passes and that a right one fails.
        errors: (f64, f64),
        /// The share of verifiers that make all the errors of a kind.
        faulty: f64,
    }

    impl Scenario {
        fn task(&self, is_audited: bool, rng: &mut Rng) -> AuditedTask {
            // This draws from a beta distribution whose mean is the true score.
            let ease = rng.f64().powf(1.0 / self.true_score - 1.0);
            let mut chance = |mean: f64| {
                let faulty = self.faulty.max(mean);
                if rng.f64() < faulty { mean / faulty } else { 0.0 }
            };
            let (lenient, strict) = (chance(self.errors.0), chance(self.errors.1));
            let mut task = AuditedTask { trials: rng.usize(self.trials.0..=self.trials.1), ..Default::default() };
            for trial in 0..task.trials {
                let is_correct = rng.f64() < ease;
                let is_wrong = rng.f64() < if is_correct { strict } else { lenient };
                let cell = if is_correct == is_wrong { &mut task.fails } else { &mut task.passes };
                let is_seen = is_audited && trial < self.audited.1;
                cell.trials += 1;
                cell.reviewed += usize::from(is_seen);
                cell.wrong += usize::from(is_seen && is_wrong);
            }
            task
        }

        /// Returns how often the audited and the recorded interval cover the true score, and the audited one's mean
        /// width.
        fn coverage(&self, runs: usize) -> [f64; 3] {
            let (mut rng, mut sums) = (Rng::with_seed(1), [0.0; 3]);
            let audited = (self.tasks as f64 * self.audited.0).ceil() as usize;
            for _ in 0..runs {
                let tasks: Vec<_> = (0..self.tasks).map(|task| self.task(task < audited, &mut rng)).collect();
                let recorded: Vec<_> =
                    tasks.iter().map(|task| Cluster { events: task.passes.trials, trials: task.trials }).collect();
                let (audited, recorded) = (audited_score(&tasks, ALPHA).unwrap(), score(&recorded, ALPHA).unwrap());
                let covers = |estimate: Estimate| f64::from((estimate.low..=estimate.high).contains(&self.true_score));
                let run = [covers(audited), covers(recorded), audited.high - audited.low];
                sums.iter_mut().zip(run).for_each(|(sum, value)| *sum += value);
            }
            sums.map(|sum| sum / runs as f64)
        }
    }

    #[test]
    fn the_interval_covers_the_true_score_where_the_recorded_one_does_not() {
        for (audited, faulty) in [((0.3, 4), 0.0), ((1.0, 1), 0.5), ((0.3, 2), 1.0)] {
            let scenario =
                Scenario { tasks: 100, trials: (4, 4), audited, true_score: 0.7, errors: (0.15, 0.4), faulty };
            let [audited, recorded, width] = scenario.coverage(400);
            assert!(audited >= 0.93 && recorded < 0.1 && width < 0.35, "{scenario:?}: {audited} {recorded} {width}");
        }
    }

    /// Prints the rows behind the table in `docs/board.md`.
    #[test]
    #[ignore = "takes minutes"]
    fn the_interval_covers_the_true_score_over_a_grid() {
        let mut worst: f64 = 1.0;
        for (tasks, trials) in [10, 30, 113, 500].into_iter().flat_map(|n| [(1, 1), (4, 4), (1, 8)].map(|m| (n, m))) {
            for audited in [(0.1, 8), (0.3, 3), (1.0, 1), (1.0, 8)] {
                for errors in [(0.01, 0.02), (0.3, 0.05), (0.15, 0.4)] {
                    for (true_score, faulty) in [(0.2, 0.0), (0.2, 1.0), (0.7, 0.0), (0.7, 0.5)] {
                        let scenario = Scenario { tasks, trials, audited, true_score, errors, faulty };
                        let coverage = scenario.coverage(2000);
                        println!("{scenario:?} {coverage:?}");
                        worst = worst.min(coverage[0]);
                    }
                }
            }
        }
        assert!(worst >= 0.93, "{worst}");
    }

    fn task(passes: [usize; 3], fails: [usize; 3]) -> AuditedTask {
        let cell = |[trials, reviewed, wrong]: [usize; 3]| Cell { trials, reviewed, wrong };
        AuditedTask { passes: cell(passes), fails: cell(fails), trials: 4 }
    }

    #[test]
    fn a_whole_audit_gives_the_score_of_its_verdicts() {
        let audited = audited_score(&[task([3, 3, 1], [1, 1, 0]), task([0, 0, 0], [4, 4, 3])], ALPHA).unwrap();
        let judged = score(&[2, 3].map(|events| Cluster { events, trials: 4 }), ALPHA).unwrap();
        assert_eq!(audited.rate, Some(0.625));
        assert!((audited.low - judged.low).abs() + (audited.high - judged.high).abs() < 1e-9);
    }

    #[test]
    fn what_was_not_audited_is_in_doubt() {
        let estimate = |task| audited_score(&[task; 50], ALPHA);
        assert_eq!(estimate(task([2, 0, 0], [2, 0, 0])), Some(Estimate::UNKNOWN));
        let only_passes = estimate(task([2, 2, 1], [2, 0, 0])).unwrap();
        assert!(only_passes.rate == Some(0.25) && only_passes.high > 0.75);
        assert_eq!(estimate(task([2, 3, 0], [2, 0, 0])), None);
    }
}
