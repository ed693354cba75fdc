//! Scores agents with every attempted task counting the same, where a [`Cluster`]'s events are its passes.

use super::difference::correlation;
use super::interval::weighted;
use super::{Cluster, Difference, Estimate, Stratum, fractional, quantile};

/// Estimates pass@1, or returns `None` if a task has more passes than trials.
pub fn score(tasks: &[Cluster], alpha: f64) -> Option<Estimate> {
    let stratum = |&Cluster { events, trials }| vec![Stratum { weight: 1.0 / trials as f64, events, trials }];
    weighted(&attempted(tasks)?.iter().map(stratum).collect::<Vec<_>>(), alpha)
}

/// Returns the chance that at least one of `k` trials passes, which is unknown if a task has fewer than `k`.
pub fn pass_at_k(tasks: &[Cluster], k: usize, alpha: f64) -> Option<Estimate> {
    let tasks = attempted(tasks)?;
    if k == 0 || tasks.iter().any(|task| task.trials < k) {
        return Some(Estimate::UNKNOWN);
    }
    let all_fail = |task: &Cluster| -> f64 {
        let fails = task.trials - task.events;
        (0..k).map(|drawn| fails.saturating_sub(drawn) as f64 / (task.trials - drawn) as f64).product()
    };
    let chances: Vec<_> = tasks.iter().map(|task| (1.0 - all_fail(task), 1.0)).collect();
    fractional(&chances, equal_weight_size(tasks.iter().map(|task| task.trials)) / k as f64, alpha)
}

/// Returns how far the score may move if the same tasks are run again, or `None` unless each has at least two trials.
pub fn rerun_margin(tasks: &[Cluster], alpha: f64) -> Option<f64> {
    let tasks = attempted(tasks).filter(|tasks| !tasks.is_empty() && tasks.iter().all(|task| task.trials > 1))?;
    let variance: f64 = tasks.iter().map(|task| task.share() * (1.0 - task.share()) / (task.trials - 1) as f64).sum();
    Some(quantile::normal(1.0 - alpha / 2.0) * variance.sqrt() / tasks.len() as f64)
}

/// Returns the first configuration's score minus the second's, on the tasks that both ran.
pub fn lead(tasks: &[(Cluster, Cluster)], alpha: f64) -> Option<Difference> {
    if tasks.iter().any(|(a, b)| a.events > a.trials || b.events > b.trials) {
        return None;
    }
    let shared: Vec<_> = tasks.iter().filter(|(a, b)| a.trials > 0 && b.trials > 0).collect();
    let side = |sign: f64| Vec::from_iter(shared.iter().map(|(a, b)| ((sign * (a.share() - b.share())).max(0.0), 1.0)));
    let size = equal_weight_size(shared.iter().map(|(a, b)| a.trials.min(b.trials)));
    Difference::net(&side(1.0), &side(-1.0), size, alpha)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostPerSolve {
    pub cost: f64,
    /// The limits are `None` if there is only one task or nothing was spent.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// Takes each task's total cost, failures included. Returns `None` if nothing was solved or a cost is missing.
pub fn cost_per_solve(tasks: &[(Cluster, Option<f64>)], alpha: f64) -> Option<CostPerSolve> {
    let tasks = tasks.iter().filter(|(task, _)| task.trials > 0);
    let (tasks, costs): (Vec<_>, Vec<_>) =
        tasks.map(|&(task, cost)| Some((task, cost? / task.trials as f64))).collect::<Option<_>>()?;
    let score = score(&tasks, alpha)?;
    let rate = score.rate.filter(|rate| *rate > 0.0)?;
    let k = tasks.len() as f64;
    let mean = costs.iter().sum::<f64>() / k;
    let cost = mean / rate;
    if tasks.len() < 2 || mean <= 0.0 {
        return Some(CostPerSolve { cost, low: None, high: None });
    }
    let errors: Vec<_> = costs.iter().map(|cost| cost / mean - 1.0).collect();
    let deviation = (errors.iter().map(|error| error * error).sum::<f64>() / (k * (k - 1.0))).sqrt();
    let margin = quantile::student(1.0 - alpha / 2.0, k - 1.0) * deviation;
    // On a log scale the ratio is a difference.
    let ratio = Difference::correlated(
        Estimate { rate: Some(mean.ln()), low: mean.ln() - margin, high: mean.ln() + margin },
        Estimate { rate: Some(rate.ln()), low: score.low.ln(), high: score.high.ln() },
        correlation(&errors, &tasks.iter().map(|task| task.share() - rate).collect::<Vec<_>>()),
    );
    Some(CostPerSolve { cost, low: Some(ratio.low.exp()), high: Some(ratio.high.exp()) })
}

fn attempted(tasks: &[Cluster]) -> Option<Vec<Cluster>> {
    let is_valid = tasks.iter().all(|task| task.events <= task.trials);
    is_valid.then(|| tasks.iter().copied().filter(|task| task.trials > 0).collect())
}

/// Returns the effective sample size, in independent trials, when tasks of these sizes get equal weight.
pub(super) fn equal_weight_size(sizes: impl ExactSizeIterator<Item = usize>) -> f64 {
    (sizes.len() as f64).powi(2) / sizes.map(|size| 1.0 / size as f64).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rerun_margin_needs_two_trials_of_each_task() {
        let task = |events, trials| Cluster { events, trials };
        // Only the first task varies: 1.959964 * sqrt(0.25 / 3) / 2.
        let margin = rerun_margin(&[task(2, 4), task(4, 4), task(0, 0)], 0.05).unwrap();
        assert!((margin - 0.282896).abs() < 1e-6, "{margin}");
        assert_eq!(rerun_margin(&[task(2, 4), task(1, 1)], 0.05), None);
        assert_eq!(rerun_margin(&[], 0.05), None);
    }
}
