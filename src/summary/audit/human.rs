//! Measures the judge against human labels, and corrects the rates with them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::review_sample::{self, CELLS, SampleLabel};
use super::{CountedTrial, Outcome, TrialRow};
use crate::model::{BenchmarkRecord, Queue, Review, Reviews, Verdict};
use crate::stats::{self, ALPHA, Estimate, ReviewedTask};

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorrectedRates {
    pub false_positive: Estimate,
    pub false_negative: Estimate,
    /// How many trials of the random sample the reviewers decided.
    pub reviewed: usize,
    /// How many of those the judge decided the same way.
    pub agreed: usize,
    /// The agreement with each cell weighted by its size, or `None` while a cell has no review.
    pub agreement: Option<f64>,
    pub cells: [ReviewedCell; 4],
    /// Whether every judged trial has a label.
    pub complete: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ReviewedCell {
    pub outcome: Outcome,
    pub trials: usize,
    pub reviewed: usize,
    pub agreed: usize,
}

impl CorrectedRates {
    /// Returns `None` until a trial of the random sample is decided.
    pub fn of<'a>(
        benchmark: &BenchmarkRecord,
        trials: impl Iterator<Item = impl Into<CountedTrial<'a>>> + Clone,
    ) -> Option<Self> {
        let cells = CELLS.map(|outcome| {
            let rows = trials.clone().map(|trial| trial.into().row).filter(|row| row.outcome == outcome);
            let matches = rows.clone().filter_map(|row| Some(decided(row)? == row.judge?.correct()?));
            let (reviewed, agreed) = (matches.clone().count(), matches.filter(|same| *same).count());
            ReviewedCell { outcome, trials: rows.count(), reviewed, agreed }
        });
        let sum = |count: fn(&ReviewedCell) -> usize| cells.iter().map(count).sum::<usize>();
        let expected_agreements = |cell: &ReviewedCell| {
            (cell.reviewed > 0).then(|| cell.trials as f64 * cell.agreed as f64 / cell.reviewed as f64)
        };
        let expected: Option<f64> = cells.iter().filter(|cell| cell.trials > 0).map(expected_agreements).sum();
        let (reviewed, agreed) = (sum(|cell| cell.reviewed), sum(|cell| cell.agreed));
        let agreement = expected.map(|expected| expected / sum(|cell| cell.trials) as f64);
        let complete = review_sample::is_complete(benchmark);
        (reviewed > 0).then(|| {
            let (false_positive, false_negative) = (Self::rate(trials.clone(), true), Self::rate(trials, false));
            Self { false_positive, false_negative, reviewed, agreed, agreement, cells, complete }
        })
    }

    /// Returns the corrected false-positive rate if `passed`, and otherwise the false-negative rate.
    pub fn rate<'a>(trials: impl Iterator<Item = impl Into<CountedTrial<'a>>>, passed: bool) -> Estimate {
        let mut tasks = BTreeMap::<_, ReviewedTask>::new();
        for CountedTrial { task, row, .. } in trials.map(Into::into).filter(|it| it.row.outcome != Outcome::Excluded) {
            let task = tasks.entry(task).or_default();
            task.trials += 1;
            if row.passed() == Some(passed) {
                let cell = if row.outcome.is_disagreement() { &mut task.disagree } else { &mut task.agree };
                cell.trials += 1;
                cell.reviewed += usize::from(decided(row).is_some());
                cell.wrong += usize::from(decided(row) == Some(!passed));
            }
        }
        stats::corrected(&Vec::from_iter(tasks.into_values()), ALPHA).unwrap_or(Estimate::UNKNOWN)
    }
}

/// Tells whether the patch is correct according to its label in the random sample, if it has one.
fn decided(row: &TrialRow) -> Option<bool> {
    let SampleLabel::As(verdict) = row.human_sample? else { return None };
    verdict.correct()
}

/// Counts the labelled trials in ways that show how far the labels can be trusted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LabelCounts {
    pub reviewers: BTreeSet<String>,
    pub labelled: usize,
    /// These trials are not in the random sample.
    pub outside: usize,
    /// These trials of `outside` were drawn, but come after one that has no label.
    pub waiting: usize,
    /// These trials of the random sample were marked unsure, or their reviewers tied.
    pub unsure: usize,
    /// On these trials a reviewer changed their decision after seeing the verdicts.
    pub revised: usize,
    /// A reviewer saw these trials in the flagged queue before they were drawn.
    pub seen_before: usize,
    /// Several reviewers decided these trials in the random queue.
    pub shared: usize,
    /// On these trials of `shared`, all reviewers agreed.
    pub unanimous: usize,
    /// The prompt or patch of these trials has changed since their review.
    pub lapsed: usize,
}

impl LabelCounts {
    pub fn of(benchmark: &BenchmarkRecord, trials: &[CountedTrial]) -> Option<Self> {
        let labelled: Vec<_> = trials.iter().map(|trial| trial.row).filter(|row| row.human.is_some()).collect();
        let lapsed = benchmark.trials.iter().filter(|trial| trial.has_lapsed_review).count();
        let count = |holds: &dyn Fn(&TrialRow) -> bool| labelled.iter().filter(|row| holds(row)).count();
        let drawn_and = |holds: fn(&Reviews, &Review) -> bool| {
            count(&|row| row.reviews.first_drawn().iter().any(|drawn| holds(&row.reviews, drawn)))
        };
        let is_shared = |row: &TrialRow| row.reviews.first_drawn().len() > 1;
        let is_agreed = |row: &TrialRow| row.reviews.first_drawn().iter().map(|review| review.verdict).all_equal();
        let is_outside = |row: &TrialRow| row.human_sample == Some(SampleLabel::Outside);
        (labelled.len() + lapsed > 0).then(|| Self {
            reviewers: labelled
                .iter()
                .flat_map(|row| &row.reviews.0)
                .map(|review| &review.reviewer)
                .unique()
                .cloned()
                .collect(),
            labelled: labelled.len(),
            outside: count(&is_outside),
            waiting: count(&|row| is_outside(row) && row.outcome != Outcome::Excluded && row.reviews.drawn().is_some()),
            unsure: count(&|row| row.human_sample == Some(SampleLabel::As(Verdict::Unsure))),
            revised: drawn_and(|all, drawn| {
                all.by(&drawn.reviewer).next_back().is_some_and(|last| last.verdict != drawn.verdict)
            }),
            seen_before: drawn_and(|all, drawn| {
                all.by(&drawn.reviewer).next().is_some_and(|first| first.queue == Queue::Flagged)
            }),
            shared: count(&is_shared),
            unanimous: count(&|row| is_shared(row) && is_agreed(row)),
            lapsed,
        })
    }
}
