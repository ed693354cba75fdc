//! The random sample that people review, and which of their labels may correct the rates.
//!
//! Each cell's trials stand in a seeded order, and labels count from its start up to the first trial
//! that has none. So neither skipping, nor stopping, nor a re-run that moves trials between cells
//! lets anybody choose which trials count.

use serde::Serialize;

use super::Outcome;
use crate::model::{BenchmarkRecord, Digest, TrialRecord, Verdict, display_as_serialized};

pub const CELLS: [Outcome; 4] =
    [Outcome::TruePositive, Outcome::FalsePositive, Outcome::TrueNegative, Outcome::FalseNegative];

/// What a labelled trial gives to the corrected rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sampled {
    Outside,
    #[serde(untagged)]
    As(Verdict),
}

display_as_serialized!(Sampled);

/// Up to `size` trials from each cell, as positions in `benchmarks` and in their trials. The order
/// says nothing of the cells, and yet keeps the order within each.
pub fn review_queue(benchmarks: &[BenchmarkRecord], size: usize) -> Vec<(usize, usize)> {
    let mut queue = Vec::new();
    for (index, benchmark) in benchmarks.iter().enumerate() {
        for cell in CELLS {
            let drawn: Vec<_> = ranked(benchmark, cell).into_iter().take(size).collect();
            let mut turns: Vec<_> = drawn.iter().map(|(_, trial)| lot("turn", benchmark, trial)).collect();
            turns.sort();
            queue.extend(turns.into_iter().zip(drawn.iter().map(|(at, _)| (index, *at))));
        }
    }
    queue.sort();
    queue.into_iter().map(|(_, place)| place).collect()
}

/// Every judged trial has a label, so that nothing was chosen.
pub fn is_complete(benchmark: &BenchmarkRecord) -> bool {
    benchmark.trials.iter().all(|trial| !trial.reviews.0.is_empty() || Outcome::of_trial(trial) == Outcome::Excluded)
}

/// For each trial; `None` for one without a label.
pub fn sampled(benchmark: &BenchmarkRecord) -> Vec<Option<Sampled>> {
    let is_complete = is_complete(benchmark);
    let without_drawing = |trial: &TrialRecord| {
        let latest = trial.reviews.verdict()?;
        let label = trial.reviews.declared().or(is_complete.then(|| trial.reviews.drawn().unwrap_or(latest)));
        Some(label.filter(|_| Outcome::of_trial(trial) != Outcome::Excluded).map_or(Sampled::Outside, Sampled::As))
    };
    let mut labels: Vec<_> = benchmark.trials.iter().map(without_drawing).collect();
    if benchmark.trials.iter().any(|trial| trial.reviews.drawn().is_some()) {
        for cell in CELLS {
            for (at, verdict) in
                ranked(benchmark, cell).iter().map_while(|(at, trial)| Some((*at, trial.reviews.drawn()?)))
            {
                labels[at] = Some(Sampled::As(verdict));
            }
        }
    }
    labels
}

fn ranked(benchmark: &BenchmarkRecord, cell: Outcome) -> Vec<(usize, &TrialRecord)> {
    let mut trials: Vec<_> =
        benchmark.trials.iter().enumerate().filter(|(_, trial)| Outcome::of_trial(trial) == cell).collect();
    trials.sort_by_cached_key(|(_, trial)| lot("review", benchmark, trial));
    trials
}

fn lot(purpose: &str, benchmark: &BenchmarkRecord, trial: &TrialRecord) -> Digest {
    Digest::of_parts([purpose, &benchmark.sampling.seed.to_string(), &benchmark.name, &trial.task, &trial.id])
}
