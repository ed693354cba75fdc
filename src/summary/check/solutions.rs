//! Counts what the verifiers made of the solutions that a model wrote. These are never pooled with real trials.

use schemars::JsonSchema;
use serde::Serialize;

use crate::checks::part;
use crate::model::{CheckedTask, ExperimentRecord, ExperimentResult, Interval, Ruling};
use crate::stats::Cluster;
use crate::summary::Rate;

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct SolutionCounts {
    pub wrong: usize,
    pub wrong_passed: usize,
    pub right: usize,
    pub right_failed: usize,
    pub left_out: LeftOut,
}

/// The solutions that count in no rate, by their cause.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct LeftOut {
    /// The model's reply could not be used, or changed nothing.
    pub unusable: usize,
    pub did_not_build: usize,
    /// The verifier gave no result, or two that differ.
    pub no_result: usize,
    /// The judge was unsure, or no witness proved the fault.
    pub unproven: usize,
}

impl LeftOut {
    pub fn total(&self) -> usize {
        self.unusable + self.did_not_build + self.no_result + self.unproven
    }
}

impl SolutionCounts {
    pub fn of<'a>(tasks: impl IntoIterator<Item = &'a CheckedTask>) -> Self {
        let mut counts = Self::default();
        let experiments = tasks.into_iter().flat_map(|task| &task.experiments);
        for ExperimentRecord { ruling, result, .. } in experiments.filter(|it| it.part == part::SOLUTIONS) {
            match (ruling, result) {
                (_, ExperimentResult::Pending) => {}
                (Some(Ruling::Unusable), _) => counts.left_out.unusable += 1,
                (_, ExperimentResult::DidNotBuild) => counts.left_out.did_not_build += 1,
                (None, _) | (_, ExperimentResult::Inconclusive) => counts.left_out.no_result += 1,
                (Some(Ruling::Unproven), _) => counts.left_out.unproven += 1,
                (Some(Ruling::Wrong), _) => {
                    counts.wrong += 1;
                    counts.wrong_passed += usize::from(*result == ExperimentResult::Passed);
                }
                (Some(Ruling::Right), _) => {
                    counts.right += 1;
                    counts.right_failed += usize::from(*result == ExperimentResult::Failed);
                }
            }
        }
        counts
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SolutionRates {
    /// The number of tasks with at least one solution that counts.
    pub tasks: usize,
    /// The share of the wrong solutions that passed.
    pub wrong_passed: Rate,
    /// The share of the right solutions that failed.
    pub right_failed: Rate,
    pub left_out: LeftOut,
}

impl SolutionRates {
    pub fn of(tasks: &[&CheckedTask]) -> Self {
        let by_task: Vec<_> = tasks.iter().map(|&task| SolutionCounts::of([task])).collect();
        let rate = |cluster: fn(&SolutionCounts) -> Cluster| {
            Rate::of(by_task.iter().map(cluster).filter(|task| task.trials > 0), Interval::default())
        };
        Self {
            tasks: by_task.iter().filter(|counts| counts.wrong + counts.right > 0).count(),
            wrong_passed: rate(|counts| Cluster { events: counts.wrong_passed, trials: counts.wrong }),
            right_failed: rate(|counts| Cluster { events: counts.right_failed, trials: counts.right }),
            left_out: SolutionCounts::of(tasks.iter().copied()).left_out,
        }
    }
}
