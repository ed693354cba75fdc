//! Draws the random sample that people review, and decides which of their labels may correct the rates.
//!
//! The trials of each cell (TP, FP, TN, FN) have a seeded order, and labels count only up to the first unlabelled
//! trial. Nobody can therefore choose which trials count by skipping, stopping or re-running.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::Outcome;
use crate::model::{BenchmarkRecord, Digest, TrialRecord, Verdict, display_as_serialized};

pub const CELLS: [Outcome; 4] =
    [Outcome::TruePositive, Outcome::FalsePositive, Outcome::TrueNegative, Outcome::FalseNegative];

/// How a labelled trial counts in the corrected rates: not at all, or with a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SampleLabel {
    Outside,
    #[serde(untagged)]
    As(Verdict),
}

display_as_serialized!(SampleLabel);

/// Draws up to `size` trials from each cell, as indexes of a benchmark and of a trial in it.
/// The cells are interleaved at random, so that a trial's position does not reveal its cell.
pub fn review_queue(benchmarks: &[BenchmarkRecord], size: usize) -> Vec<(usize, usize)> {
    let mut queue = Vec::new();
    for (index, benchmark) in benchmarks.iter().enumerate() {
        for cell in CELLS {
            let drawn = ranked(benchmark, cell).take(size).collect_vec();
            let turns = drawn.iter().map(|(_, trial)| sort_key("turn", benchmark, trial)).sorted();
            queue.extend(turns.zip(drawn.iter().map(|(at, _)| (index, *at))));
        }
    }
    queue.into_iter().sorted().map(|(_, place)| place).collect()
}

/// Tells whether every judged trial has a label, in which case all labels count because none was chosen.
pub fn is_complete(benchmark: &BenchmarkRecord) -> bool {
    benchmark.trials.iter().all(|trial| !trial.reviews.0.is_empty() || Outcome::of_trial(trial) == Outcome::Excluded)
}

/// Returns how each of the benchmark's trials counts, with `None` for one without a label.
pub fn sampled(benchmark: &BenchmarkRecord) -> Vec<Option<SampleLabel>> {
    let is_complete = is_complete(benchmark);
    let without_drawing = |trial: &TrialRecord| {
        let latest = trial.reviews.verdict()?;
        let label = trial.reviews.declared().or(is_complete.then(|| trial.reviews.drawn().unwrap_or(latest)));
        let is_judged = Outcome::of_trial(trial) != Outcome::Excluded;
        Some(label.filter(|_| is_judged).map_or(SampleLabel::Outside, SampleLabel::As))
    };
    let mut labels: Vec<_> = benchmark.trials.iter().map(without_drawing).collect();
    if benchmark.trials.iter().any(|trial| trial.reviews.drawn().is_some()) {
        for cell in CELLS {
            for (at, verdict) in ranked(benchmark, cell).map_while(|(at, trial)| Some((at, trial.reviews.drawn()?))) {
                labels[at] = Some(SampleLabel::As(verdict));
            }
        }
    }
    labels
}

fn ranked(benchmark: &BenchmarkRecord, cell: Outcome) -> impl Iterator<Item = (usize, &TrialRecord)> {
    let trials = benchmark.trials.iter().enumerate().filter(|(_, trial)| Outcome::of_trial(trial) == cell);
    trials.sorted_by_cached_key(|(_, trial)| sort_key("review", benchmark, trial))
}

fn sort_key(purpose: &str, benchmark: &BenchmarkRecord, trial: &TrialRecord) -> Digest {
    Digest::of_parts([purpose, &benchmark.sampling.seed.to_string(), &benchmark.name, &trial.task, &trial.id])
}
